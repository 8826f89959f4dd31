//! Keeping a run in step with a list that the user owns, such as a plan or a todo list.
//!
//! The workflow notices what the user has edited, and writes the status cells. What an edit means for a task, and what
//! a task's cell should say, is decided here.

use anyhow::Result;

use super::backlog::Backlog;
use super::run::Run;
use crate::model::{Event, Reason, Spec, Stage, State, Statuses, Task, TaskStatus};
use crate::plan::PlanStatus;

/// What the worker of a task that has landed before is told, where the user has said nothing.
const OPEN_AGAIN: &str = "This todo is open again. Finish it as it now stands, notes included.";

/// What the user has done to one task of their list.
pub enum ListEdit {
    /// The run does not have it yet.
    Added(Box<Spec>, PlanStatus),
    /// Its cell has a new status. Since git may have put that there, it never has work done again.
    Marked(PlanStatus),
    /// It is to be worked now, whatever became of it before.
    Chosen,
    /// It depends on this task, which will not be finished for now.
    WaitsOn(String),
}

impl Run {
    /// Records the edits, each with its task's ID.
    pub fn take_edits(&self, edits: Vec<(String, ListEdit)>) -> Result<()> {
        // A task that is no longer cancelled first goes back to where it stood, which may be a decision.
        self.update(|state| {
            let mut events = Vec::new();
            for (id, edit) in &edits {
                if let (Some(task), ListEdit::Marked(mark)) = (state.find(id), edit)
                    && matches!(task.stage, Stage::Aside(Reason::Cancelled))
                    && *mark != PlanStatus::Cancelled
                {
                    events.push(Event::Undone { id: id.clone() });
                }
            }
            Ok(events)
        })?;
        self.update(|state| {
            let statuses = Statuses::new(state);
            let mut events = Vec::new();
            for (id, edit) in edits {
                match (state.find(&id), edit) {
                    // [`Self::take_specs`] queues a new task that is open.
                    (None, ListEdit::Added(mut spec, status)) => {
                        if let Some(reason) = set_aside_as(status) {
                            // It gets its check when it is opened, which is when a check is vetted.
                            spec.check = None;
                            events.extend([Event::Queued(*spec), Event::SetAside { id, reason }]);
                        }
                    }
                    (Some(task), ListEdit::Marked(mark))
                        if mark != list_status(&statuses, task) =>
                    {
                        events.extend(effect_of_mark(task, mark));
                    }
                    (Some(task), ListEdit::Chosen) if can_be_queued_again(task) => {
                        let is_unexplained = task.landing.is_some() && task.words.is_empty();
                        let word = is_unexplained.then(|| OPEN_AGAIN.to_owned());
                        events.push(Event::Requeued { id, word });
                    }
                    (Some(task), ListEdit::WaitsOn(other)) if task.is_queued() => {
                        let reason = Reason::WaitsOn(other);
                        events.push(Event::SetAside { id, reason });
                    }
                    _ => {}
                }
            }
            Ok(events)
        })
    }

    /// Queues the new tasks, and gives the open ones the description that the list has now.
    /// A task in hand that now asks for something else is recalled, to be worked in its new form.
    pub fn take_specs(&self, listed: Vec<Spec>) -> Result<()> {
        let state = self.state()?;
        let statuses = Statuses::new(&state);
        let mut specs = Vec::new();
        for spec in listed {
            match state.find(&spec.id) {
                None => specs.push(spec),
                Some(task) if task.is_in_hand() && demands(&spec) != demands(&task.spec) => {
                    let id = task.id().to_owned();
                    let is_at_work = |state: &State| {
                        state
                            .in_hand()
                            .any(|it| it.id() == spec.id && !it.is_recalled())
                    };
                    self.record_if(is_at_work, Event::Recalled { id, reason: None })?;
                }
                Some(task) if list_status(&statuses, task).is_closed() => {}
                Some(task) if matches!(task.stage, Stage::Aside(Reason::HeldInPlan)) => {}
                Some(task) => specs.push(with_settled_grade(spec, task)),
            }
        }
        Backlog::of(self).enqueue(specs)
    }

    /// Counts a landed task as only partly done if `listed` is not what it was worked from.
    pub fn demote_if_edited(&self, task: &Task, listed: Spec, why: String) -> Result<()> {
        if with_settled_grade(listed, task) == task.spec {
            return Ok(());
        }
        self.record(Event::Demoted {
            id: task.id().to_owned(),
            reason: Reason::Partial(why),
        })
    }

    /// Notes that the list has the news of these tasks, and which status that gave each. One that has moved on
    /// meanwhile still has news.
    pub fn mark_filed(&self, filed: &[(&Task, PlanStatus)]) -> Result<()> {
        self.update(|state| {
            let mut events = Vec::new();
            for &(task, status) in filed {
                let (id, status) = (task.id().to_owned(), Some(status));
                if state.task(&id)?.revision == task.revision {
                    events.push(Event::Filed { id, status });
                }
            }
            Ok(events)
        })
    }
}

/// What a task's cell should say.
pub fn list_status(statuses: &Statuses, task: &Task) -> PlanStatus {
    match statuses.of(task) {
        status if status.is_done() => PlanStatus::Done,
        TaskStatus::Running => PlanStatus::Running,
        TaskStatus::Cancelled => PlanStatus::Cancelled,
        TaskStatus::Queued => PlanStatus::Pending,
        // Nothing has gone wrong with a task that only waits.
        _ if task.is_queued() => PlanStatus::Pending,
        _ => PlanStatus::Blocked,
    }
}

fn effect_of_mark(task: &Task, mark: PlanStatus) -> Option<Event> {
    use Reason::{DoneByUser, Dropped, HeldInPlan, Reverted};
    let id = task.id().to_owned();
    match (&task.stage, set_aside_as(mark)) {
        // Only an answer changes what is finished, or what an answer has settled.
        (Stage::Landed | Stage::Aside(DoneByUser | Dropped | Reverted), _) => None,
        (Stage::Aside(HeldInPlan), None) => Some(Event::Requeued { id, word: None }),
        (_, None) => None,
        _ if task.is_recalled() => None,
        (_, reason) if task.is_in_hand() => Some(Event::Recalled { id, reason }),
        (_, Some(reason)) => Some(Event::SetAside { id, reason }),
    }
}

fn can_be_queued_again(task: &Task) -> bool {
    match task.stage {
        Stage::Queued => task.accepted,
        // Only another check opens it.
        Stage::Aside(Reason::CheckRefused { .. }) => false,
        _ => !task.is_in_hand(),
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

fn demands(spec: &Spec) -> (&str, &Option<String>, &str) {
    (&spec.title, &spec.check, &spec.acceptance)
}

/// The user's answer has settled whatever the list's grade was waiting for.
fn with_settled_grade(mut listed: Spec, task: &Task) -> Spec {
    if task.words.iter().any(|word| word != OPEN_AGAIN) {
        listed.grade = task.spec.grade;
    }
    listed
}
