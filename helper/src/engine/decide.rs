//! The user's word on a task: do it again, keep it, drop it or revert it.

use anyhow::{Result, bail};

use super::{Chat, Run};
use crate::model::{Event, Phase, Reason, Spec, Stage, State};
use crate::sys::file::Lock;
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

impl Run {
    /// Records a ruling, and returns the tasks that it queued again.
    pub fn rule(&self, id: &str, ruling: Ruling) -> Result<Vec<String>> {
        Chat::require_the_user("an answer")?;
        let state = self.state()?;
        let task = state.task(id)?;
        if task.is_in_hand() {
            bail!(Problem::new(
                "in_hand",
                format!("task {id} is being worked on")
            ));
        }
        let id = id.to_owned();
        let (word, check) = match ruling {
            Ruling::Accept => return self.record(Event::Accepted { id }).map(|()| Vec::new()),
            Ruling::Drop if task.commit().is_some() => {
                return self.revert(&id).map(|()| Vec::new());
            }
            Ruling::Drop => {
                return self
                    .record(Event::SetAside {
                        id,
                        reason: Reason::Dropped,
                    })
                    .map(|()| Vec::new());
            }
            Ruling::Redo { word, check } => (word, check),
        };
        let spec = Spec {
            check: check.or_else(|| task.spec.check.clone()),
            ..task.spec.clone()
        };
        if let Some(check) = spec
            .check
            .as_ref()
            .filter(|check| !self.project.allows(check))
        {
            bail!(
                Problem::new(
                    "refused",
                    format!("the check `{check}` breaks an iron rule")
                )
                .next("give another with --check")
            );
        }
        let mut queued = vec![id.clone()];
        self.update(|state| {
            let mut events: Vec<Event> = (spec != task.spec)
                .then_some(Event::Queued(spec))
                .into_iter()
                .collect();
            events.push(Event::Requeued {
                id: id.clone(),
                word: Some(word.clone()),
            });
            for dependant in state
                .dependants(&id)
                .into_iter()
                .filter(|task| matches!(task.stage, Stage::Queued | Stage::Landed | Stage::Blocked))
            {
                queued.push(dependant.id().to_owned());
                if !matches!(dependant.stage, Stage::Queued) {
                    events.push(Event::Requeued {
                        id: dependant.id().to_owned(),
                        word: None,
                    });
                }
            }
            Ok(events)
        })?;
        Ok(queued)
    }

    /// Undoes a task with one more commit on the work branch. `tao apply` then leaves the task out, or carries the undoing.
    pub fn revert(&self, id: &str) -> Result<()> {
        Chat::require_the_user("reverting")?;
        let landing = Lock::wait(&self.lock_path("landing"))?;
        let (state, git, tip) = (self.state()?, self.git(), self.tip()?);
        let task = state.task(id)?;
        if matches!(task.stage, Stage::Aside(Reason::Reverted)) {
            return Ok(());
        }
        if task.is_in_hand() || state.commits.iter().all(|(owner, _)| owner != id) {
            bail!(Problem::new(
                "not_landed",
                format!("task {id} has no finished commit to revert")
            ));
        }
        self.require_branch_free()?;
        let Merge { tree, conflicts } = self.without_task(id, git.tree_of(&tip)?)?;
        if !conflicts.is_empty() {
            bail!(later_work_in_the_way(&state, id, &conflicts));
        }
        let commit = git.commit_tree(
            &tree,
            &[&tip],
            &format!("revert: {}\n\nTao-Task: {id}", task.spec.title),
        )?;
        self.advance(&tip, &commit)?;
        let landed = state
            .dependants(id)
            .into_iter()
            .filter(|task| matches!(task.stage, Stage::Landed));
        let demoted = landed.map(|task| Event::Demoted {
            id: task.id().to_owned(),
            reason: Reason::RestsOnReverted(id.to_owned()),
        });
        self.update(|_| {
            Ok([Event::Reverted {
                id: id.to_owned(),
                commit,
            }]
            .into_iter()
            .chain(demoted)
            .collect())
        })?;
        // An open run's worktrees are in use, and it checks the whole when it ends.
        if state.phase != Phase::Open {
            self.check_the_whole(&|| false)?;
        }
        drop(landing);
        self.tidy()
    }
}

fn later_work_in_the_way(state: &State, id: &str, paths: &[String]) -> Problem {
    let later: Vec<&str> = state
        .commits
        .iter()
        .rev()
        .map(|(owner, _)| owner.as_str())
        .take_while(|owner| *owner != id)
        .collect();
    Problem::new(
        "conflict",
        format!(
            "later tasks changed the same lines of {}; nothing was reverted",
            paths.join(", ")
        ),
    )
    .next(format!(
        "revert the one in the way first, among {}",
        later.join(", ")
    ))
}
