//! What a todo is told of its task: a status, a note and a result.

use anyhow::Result;

use super::item::{Todo, TodoChange};
use super::wording;
use crate::engine::Run;
use crate::model::{Reason, Stage, State, Task};
use crate::plan::PlanStatus;
use crate::report::Entry;
use crate::sys::git::ChangeKind;
use crate::sys::text::say;

/// The most paths that are written on a todo.
const MOST_FILES_LISTED: usize = 20;

pub fn has_news(task: &Task) -> bool {
    !task.filed || task.filed_as != Some(status(task))
}

/// What a task's todo should say.
pub fn status(task: &Task) -> PlanStatus {
    match task.stage {
        _ if task.is_in_hand() => PlanStatus::Running,
        _ if is_complete(task) => PlanStatus::Done,
        Stage::Aside(Reason::DoneByUser) => PlanStatus::Done,
        Stage::Aside(Reason::Cancelled | Reason::Dropped | Reason::Reverted) => {
            PlanStatus::Cancelled
        }
        Stage::Blocked | Stage::Aside(Reason::Held(_)) => PlanStatus::Blocked,
        _ => PlanStatus::Pending,
    }
}

/// Whether a task's todo is done: a result has landed, and it is the whole work or the user has accepted it.
pub fn is_complete(task: &Task) -> bool {
    let mut reasons = task.landing.iter().flat_map(|landing| &landing.reasons);
    has_a_result(task) && (task.accepted || !reasons.any(|it| matches!(it, Reason::Partial(_))))
}

fn has_a_result(task: &Task) -> bool {
    task.is_landed()
        && (task.commit().is_some() || !task.local_files.is_empty() || task.is_answer())
}

/// Whether a worker has had its go at it, with whatever result.
pub fn has_an_outcome(task: &Task) -> bool {
    matches!(
        task.stage,
        Stage::Landed | Stage::Blocked | Stage::Aside(Reason::Held(_) | Reason::Api(_))
    )
}

pub fn change(run: &Run, state: &State, task: &Task, todo: &Todo) -> Result<TodoChange> {
    let mut change = TodoChange::default();
    if takes_the_status(todo, task) {
        change.status = Some(status(task));
    }
    if task.filed {
        return Ok(change);
    }
    let language = state.terms.language;
    if has_an_outcome(task) {
        change.note = Some(wording::outcome_note(&Entry::new(state, task), language));
    } else if task.is_queued() && task.displaced.is_some() {
        change.note = Some(say!(
            language,
            "Its work no longer fits on your commits. The next run resolves the conflict.",
            "它的成果与你的提交冲突，下次执行时会解决。"
        ));
    }
    // Resolving a conflict lands a todo again, and says nothing new of its result.
    let is_told = !todo.result.is_empty() && (todo.status.is_closed() || task.conflicts.is_some());
    if has_a_result(task) && !is_told {
        change.made = Some(files_made(run, state, task)?);
        change.result = match &task.answer {
            Some(answer) if task.is_answer() => Some(answer.text.clone()),
            answer => answer.as_ref().map(|it| it.summary().unwrap_or_default()),
        };
    }
    Ok(change)
}

fn takes_the_status(todo: &Todo, task: &Task) -> bool {
    let is_at_work = task.is_in_hand() || matches!(task.filed_as, None | Some(PlanStatus::Running));
    match task.stage {
        // It came from the list, where the user may have changed it again.
        Stage::Aside(Reason::DoneByUser | Reason::Cancelled) => false,
        // The tick is that of tao 0.1.0, for work that has left the branch since.
        Stage::Queued if task.filed_as.is_none() && task.displaced.is_some() => true,
        // tao 0.1.0 recorded no status. It has written this one, or had none to write.
        _ if task.filed_as.is_none() && (task.filed || task.starts == 0) => false,
        // What the user closes during a run stays closed. Only their own answer, or a conflict, opens it again.
        _ if is_at_work && todo.status.is_closed() && task.filed_as != Some(todo.status) => false,
        _ => task.is_queued() || task.filed_as != Some(status(task)),
    }
}

/// The files that a task has added or changed, in its commits and outside them.
fn files_made(run: &Run, state: &State, task: &Task) -> Result<Vec<String>> {
    let mut made = task.local_files.clone();
    // A redone task's earlier commits count for as long as they wait to be applied with the last.
    let waiting = state
        .commits_of(task.id())
        .filter(|commit| !state.is_applied(commit));
    for commit in waiting.chain(task.commit()) {
        for change in run.git().changes(&format!("{commit}^"), commit)? {
            match change.kind {
                ChangeKind::Deleted => made.remove(&change.path),
                _ => made.insert(change.path),
            };
        }
    }
    Ok(made.into_iter().take(MOST_FILES_LISTED).collect())
}
