//! The user's word on a task: do it again, keep it, drop it or revert it.

use anyhow::{Result, bail};

use super::branch::WorkBranch;
use super::chat::Chat;
use super::run::{Run, RunLock};
use super::{lifecycle, recheck};
use crate::model::{Event, Reason, Stage, State, Task};
use crate::sys::git::Merge;
use crate::sys::problem::Problem;

#[derive(Debug, Clone)]
pub enum Ruling {
    /// Queue the task and its dependants again, with these words for the worker, and perhaps another check.
    Redo {
        word: String,
        check: Option<String>,
    },
    /// Leave it as it is, and take it off the decision queue.
    Accept,
    Drop,
}

/// Records a ruling, and returns the tasks that it queued again.
pub fn rule(run: &Run, id: &str, ruling: Ruling) -> Result<Vec<String>> {
    Chat::require_the_user("an answer")?;
    let state = run.state()?;
    let task = state.task(id)?;
    if task.is_in_hand() {
        bail!(Problem::new(
            "in_hand",
            format!("task {id} is being worked on")
        ));
    }
    match ruling {
        Ruling::Redo { word, check } => return redo(run, task, word, check),
        Ruling::Accept => run.record(Event::Accepted { id: id.to_owned() })?,
        Ruling::Drop if task.commit().is_some() => revert(run, id)?,
        Ruling::Drop => run.record(Event::SetAside {
            id: id.to_owned(),
            reason: Reason::Dropped,
        })?,
    }
    Ok(Vec::new())
}

fn redo(run: &Run, task: &Task, word: String, check: Option<String>) -> Result<Vec<String>> {
    let mut spec = task.spec.clone();
    spec.check = check.or(spec.check);
    if let Some(check) = &spec.check
        && !run.project.allows(check)
    {
        let message = format!("the check `{check}` breaks an iron rule");
        bail!(Problem::new("refused", message).next("give another with --check"));
    }
    let mut queued = vec![spec.id.clone()];
    run.update(|state| {
        let mut events = Vec::new();
        if spec != task.spec {
            events.push(Event::Queued(spec));
        }
        events.push(Event::Requeued {
            id: task.id().to_owned(),
            word: Some(word),
        });
        for dependant in state.dependants(task.id()) {
            let id = dependant.id().to_owned();
            match dependant.stage {
                Stage::Queued => {}
                Stage::Landed | Stage::Blocked => events.push(Event::Requeued {
                    id: id.clone(),
                    word: None,
                }),
                _ => continue,
            }
            queued.push(id);
        }
        Ok(events)
    })?;
    Ok(queued)
}

/// Undoes a task with one more commit on the work branch. `tao apply` then leaves the task out, or carries the undoing.
pub fn revert(run: &Run, id: &str) -> Result<()> {
    Chat::require_the_user("reverting")?;
    let landing = run.lock(RunLock::Landing)?;
    let (state, git, branch) = (run.state()?, run.git(), WorkBranch::of(run));
    let (task, tip) = (state.task(id)?, branch.tip()?);
    if matches!(task.stage, Stage::Aside(Reason::Reverted)) {
        return Ok(());
    }
    if task.is_in_hand() || state.commits.iter().all(|(owner, _)| owner != id) {
        bail!(Problem::new(
            "not_landed",
            format!("task {id} has no finished commit to revert")
        ));
    }
    branch.require_not_checked_out()?;
    let Merge { tree, conflicts } = branch.without_task(id, git.tree_of(&tip)?)?;
    if !conflicts.is_empty() {
        bail!(later_work_in_the_way(&state, id, &conflicts));
    }
    let commit = git.commit_tree(
        &tree,
        &[&tip],
        &format!("revert: {}\n\nTao-Task: {id}", task.spec.title),
    )?;
    branch.move_tip(&tip, &commit)?;

    let mut events = vec![Event::Reverted {
        id: id.to_owned(),
        commit,
    }];
    for dependant in state.dependants(id) {
        if dependant.is_landed() {
            events.push(Event::Demoted {
                id: dependant.id().to_owned(),
                reason: Reason::RestsOnReverted(id.to_owned()),
            });
        }
    }
    run.update(|_| Ok(events))?;
    // An open run checks its tip when it ends.
    if !state.is_open() {
        recheck::check_tip(run, &|| false)?;
    }
    drop(landing);
    lifecycle::tidy(run)
}

fn later_work_in_the_way(state: &State, id: &str, paths: &[String]) -> Problem {
    let owners = state.commits.iter().rev().map(|(owner, _)| owner.as_str());
    let later: Vec<&str> = owners.take_while(|owner| *owner != id).collect();
    let message = format!(
        "later tasks changed the same lines of {}; nothing was reverted",
        paths.join(", ")
    );
    Problem::new("conflict", message).next(format!(
        "revert the one in the way first, among {}",
        later.join(", ")
    ))
}
