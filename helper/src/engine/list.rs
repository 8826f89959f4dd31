//! Keeping a run in step with a list that the user owns, such as a plan or a todo list.
//!
//! The workflow notices what the user has edited, and writes the status cells. What an edit means for a task, and what
//! a task's cell should say, is decided here.

use std::collections::HashSet;

use anyhow::Result;

use super::backlog::Backlog;
use super::run::Run;
use crate::model::{Event, Reason, Spec, Stage, Statuses, Task, TaskStatus};
use crate::plan::PlanStatus;

/// What the worker of a task that has landed before is told, where the user has said nothing.
const OPEN_AGAIN: &str = "This todo is open again. Finish it as it now stands, notes included.";

/// What the user has done to one task of their list.
pub enum ListEdit {
    /// The run does not have it yet.
    Added(Box<Spec>, PlanStatus),
    /// Its cell has a new status.
    Marked(PlanStatus),
    /// It is to be worked now, whatever became of it before.
    Chosen,
    /// It no longer asks for what its worker was given.
    Reworded,
    /// It depends on this task, which will not be finished for now.
    WaitsOn(String),
    /// It is not in the list. That is not `by_hand` when git has checked out a version without it.
    Removed { by_hand: bool },
}

#[derive(Clone, Copy)]
pub struct ListSync<'a> {
    run: &'a Run,
}

impl<'a> ListSync<'a> {
    pub fn of(run: &'a Run) -> Self {
        Self { run }
    }

    /// Records the edits, each with its task's ID. Returns the IDs whose edit must wait, because a worker has the task.
    pub fn take_edits(self, edits: Vec<(String, ListEdit)>) -> Result<HashSet<String>> {
        let mut postponed = HashSet::new();
        self.run.update(|state| {
            let statuses = Statuses::new(state);
            let mut events = Vec::new();
            for (id, edit) in edits {
                match state.find(&id) {
                    None => events.extend(entry_events(edit)),
                    Some(task) if !task.is_in_hand() => {
                        events.extend(effect(edit, task, list_status(&statuses, task)));
                    }
                    Some(_) if waits_for_the_worker(&edit) => {
                        postponed.insert(id);
                    }
                    Some(_) => {}
                }
            }
            Ok(events)
        })?;
        Ok(postponed)
    }

    /// Queues the new tasks, and gives the open ones the description that the list has now.
    pub fn take_specs(self, listed: Vec<Spec>) -> Result<()> {
        let state = self.run.state()?;
        let statuses = Statuses::new(&state);
        let mut specs = Vec::new();
        for spec in listed {
            match state.find(&spec.id) {
                None => specs.push(spec),
                Some(task) if list_status(&statuses, task).is_closed() => {}
                Some(task) if matches!(task.stage, Stage::Aside(Reason::HeldInPlan)) => {}
                Some(task) => specs.push(with_settled_grade(spec, task)),
            }
        }
        Backlog::of(self.run).enqueue(specs)
    }

    /// Counts a landed task as only partly done if `listed` is not what it was worked from.
    pub fn demote_if_edited(self, task: &Task, listed: Spec, why: String) -> Result<()> {
        if with_settled_grade(listed, task) == task.spec {
            return Ok(());
        }
        self.run.record(Event::Demoted {
            id: task.id().to_owned(),
            reason: Reason::Partial(why),
        })
    }

    /// Notes that the outcomes of these tasks are in the list.
    pub fn mark_filed(self, ids: Vec<String>) -> Result<()> {
        let events = ids.into_iter().map(|id| Event::Filed { id });
        self.run.update(|_| Ok(events.collect()))
    }
}

/// What a task's cell should say.
pub fn list_status(statuses: &Statuses, task: &Task) -> PlanStatus {
    match statuses.of(task) {
        TaskStatus::Verified
        | TaskStatus::Reviewed
        | TaskStatus::Accepted
        | TaskStatus::Confirm
        | TaskStatus::DoneByUser => PlanStatus::Done,
        TaskStatus::Running => PlanStatus::Running,
        TaskStatus::Queued => PlanStatus::Pending,
        // Nothing has gone wrong with a task that only waits.
        TaskStatus::Held | TaskStatus::Skipped if task.is_queued() => PlanStatus::Pending,
        TaskStatus::Held | TaskStatus::Skipped | TaskStatus::Blocked => PlanStatus::Blocked,
        TaskStatus::Cancelled => PlanStatus::Cancelled,
    }
}

/// A new task that is not open enters the run set aside. [`ListSync::take_specs`] queues the others.
fn entry_events(edit: ListEdit) -> Vec<Event> {
    if let ListEdit::Added(mut spec, status) = edit
        && let Some(reason) = set_aside_as(status)
    {
        // It gets its check when it is opened, which is when a check is vetted.
        spec.check = None;
        let id = spec.id.clone();
        return vec![Event::Queued(*spec), Event::SetAside { id, reason }];
    }
    Vec::new()
}

/// What an edit does to a task that no worker has, and whose cell should say `status`.
fn effect(edit: ListEdit, task: &Task, status: PlanStatus) -> Option<Event> {
    let id = task.id().to_owned();
    let requeue = |word| {
        Some(Event::Requeued {
            id: id.clone(),
            word,
        })
    };
    let set_aside = |reason| {
        Some(Event::SetAside {
            id: id.clone(),
            reason,
        })
    };
    // Only another check opens a task whose check was refused.
    let can_be_reopened = match task.stage {
        Stage::Queued => task.accepted,
        Stage::Aside(Reason::CheckRefused { .. }) => false,
        _ => true,
    };
    match edit {
        // A tick does not make landed work the user's own, and only a revert takes it back.
        ListEdit::Marked(mark) if task.is_landed() && mark != PlanStatus::Pending => None,
        ListEdit::Marked(mark) => match set_aside_as(mark) {
            Some(reason) => set_aside(reason),
            None if can_be_reopened && !task.is_queued() => requeue(None),
            None => None,
        },
        ListEdit::Chosen if !can_be_reopened => None,
        ListEdit::Chosen if task.landing.is_some() && task.words.is_empty() => {
            requeue(Some(OPEN_AGAIN.to_owned()))
        }
        ListEdit::Chosen => requeue(None),
        ListEdit::Reworded if matches!(task.stage, Stage::Landed | Stage::Blocked) => requeue(None),
        ListEdit::WaitsOn(other) if task.is_queued() => set_aside(Reason::WaitsOn(other)),
        ListEdit::Removed { by_hand } => match status {
            PlanStatus::Pending => set_aside(Reason::Cancelled),
            // A decision outlasts the checkout of a commit that lacks its row.
            PlanStatus::Blocked if by_hand => set_aside(Reason::Cancelled),
            _ => None,
        },
        ListEdit::Added(..) | ListEdit::Reworded | ListEdit::WaitsOn(_) => None,
    }
}

fn waits_for_the_worker(edit: &ListEdit) -> bool {
    match edit {
        ListEdit::Marked(status) => set_aside_as(*status).is_some(),
        ListEdit::Reworded => true,
        _ => false,
    }
}

fn set_aside_as(status: PlanStatus) -> Option<Reason> {
    match status {
        PlanStatus::Pending | PlanStatus::Running => None,
        PlanStatus::Done => Some(Reason::DoneByUser),
        PlanStatus::Blocked => Some(Reason::HeldInPlan),
        PlanStatus::Cancelled => Some(Reason::Cancelled),
    }
}

/// The user's answer has settled whatever the list's grade was waiting for.
fn with_settled_grade(mut listed: Spec, task: &Task) -> Spec {
    if task.words.iter().any(|word| word != OPEN_AGAIN) {
        listed.grade = task.spec.grade;
    }
    listed
}
