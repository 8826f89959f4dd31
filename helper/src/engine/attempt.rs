//! One attempt at a task: its worktree made ready, and its work taken back, whichever way it went.

use anyhow::{Result, bail};

use super::{Policy, Run, slug};
use crate::model::{
    Answer, Attempt, Event, Failure, Left, LeftBecause, Phase, Setback, Stage, Task,
};
use crate::sys::file;
use crate::sys::git::Oid;
use crate::sys::problem::Problem;
use crate::sys::text::shell_word;
use crate::workspace::{IgnoredWork, Worktree};

const FAILURES_THAT_BLOCK: usize = 2;

impl Run {
    pub fn worktree_of(&self, task: &Task) -> Worktree<'_> {
        self.worktree(task.slot.unwrap_or(1))
    }

    /// Where the files are kept that a task's workers saved under ignored names.
    pub(super) fn ignored_work(&self, id: &str) -> IgnoredWork {
        IgnoredWork {
            folder: self.dir.join("ignored").join(slug(id)),
        }
    }

    /// Whether work in progress should be dropped now: the run was stopped, or its time is up.
    pub(super) fn must_stop(&self, policy: &dyn Policy) -> bool {
        policy.is_interrupted()
            || self
                .state()
                .is_ok_and(|state| state.phase != Phase::Open || state.is_past_deadline())
    }

    /// Puts the branch's tip in an assigned task's worktree, set up, with the task's earlier attempt on top where that helps.
    pub fn prepare(&self, id: &str, policy: &dyn Policy) -> Result<()> {
        let worktree = self.worktree_of(self.state()?.task(id)?);
        let _worktree = worktree.lock()?;
        let state = self.state()?;
        let task = state.task(id)?;
        match task.stage {
            Stage::Assigned => {}
            Stage::Working { .. } => return Ok(()),
            _ => bail!(Problem::new(
                "not_in_hand",
                format!("task {id} has not been handed out")
            )),
        }
        let base = self.tip()?;
        worktree.start_at(&base)?;
        worktree.provision(&base, Some(&self.log_path(id)), &|| self.must_stop(policy))?;
        if let Some(attempt) = task.attempt_to_carry() {
            let carried = self.git().replay(&base, &attempt.base, &attempt.commit)?;
            if carried.conflicts.is_empty() {
                worktree.lay_unstaged(&carried.tree)?;
                self.ignored_work(id).restore(&worktree)?;
            }
        }
        self.update_if(
            id,
            |stage| matches!(stage, Stage::Assigned),
            |_| {
                vec![Event::Prepared {
                    id: id.to_owned(),
                    base,
                }]
            },
        )
    }

    /// Takes a worker's tree and answer. From here on the work is under a ref, and only needs landing.
    pub fn deliver(&self, id: &str, answer: Option<Answer>) -> Result<()> {
        let worktree = self.worktree_of(self.state()?.task(id)?);
        let _worktree = worktree.lock()?;
        let state = self.state()?;
        let task = state.task(id)?;
        let Stage::Working { base } = &task.stage else {
            return Ok(());
        };
        let attempt = self.save(task, base, &worktree)?;
        let answered = answer.map(|answer| Event::Answered {
            id: id.to_owned(),
            answer,
        });
        let events = answered
            .into_iter()
            .chain([Event::Delivered {
                id: id.to_owned(),
                attempt,
            }])
            .collect();
        self.update_if(
            id,
            |stage| matches!(stage, Stage::Working { .. }),
            |_| events,
        )?;
        // Only now: the end of a command that it left running wakes a chat's worker, which must find its task gone.
        worktree.end_processes();
        Ok(())
    }

    /// Takes a task from its worker and keeps the work. A second failure blocks it; all else queues it again.
    pub fn set_back(&self, id: &str, setback: Setback) -> Result<()> {
        let worktree = self.worktree_of(self.state()?.task(id)?);
        let _worktree = worktree.lock()?;
        let state = self.state()?;
        let task = state.task(id)?;
        let mut events = Vec::new();
        if task.is_in_hand() {
            worktree.end_processes();
        }
        if let Stage::Working { base } = &task.stage
            && let Ok(attempt) = self.save(task, base, &worktree)
        {
            worktree.switch_to(base)?;
            events.push(Event::Delivered {
                id: id.to_owned(),
                attempt,
            });
        }
        self.update_if(id, Stage::is_in_hand, |task| {
            events.into_iter().chain([task.after(setback)]).collect()
        })
    }

    /// Takes back every task whose worker is gone, or is about to be.
    pub(super) fn reclaim(&self) -> Result<()> {
        for task in self.state()?.in_hand() {
            match task.stage {
                Stage::Delivered => {}
                _ if task.answer.is_some() && self.deliver(task.id(), None).is_ok() => {}
                _ => self.set_back(task.id(), Setback::Interrupted)?,
            }
        }
        Ok(())
    }

    fn save(&self, task: &Task, base: &Oid, worktree: &Worktree) -> Result<Attempt> {
        let git = self.git();
        let message = format!(
            "attempt {} at task {}: {}",
            task.starts,
            task.id(),
            task.spec.title
        );
        let patch = worktree.submodule_patch()?;
        if !patch.is_empty() {
            let path = self
                .log_path(task.id())
                .with_extension(format!("{}.patch", task.starts));
            file::write(&path, patch)?;
            let left = Left {
                command: format!("git apply {}", shell_word(&path.to_string_lossy())),
                why: LeftBecause::Submodule,
            };
            self.record(Event::Left {
                id: Some(task.id().to_owned()),
                left,
            })?;
        }
        let tree = worktree.stage_since(base)?;
        let ignored = worktree.ignored_work(&task.spec.describe())?;
        self.ignored_work(task.id()).keep(worktree, &ignored)?;
        let commit = git.commit_tree(&tree, &[base], &message)?;
        let kept = format!("refs/tao/{}/{}-{}", self.name, slug(task.id()), task.starts);
        let _ = std::fs::remove_file(self.project.common_dir().join(format!("{kept}.lock")));
        git.run(&["update-ref", &kept, &commit])?;
        Ok(Attempt {
            base: base.clone(),
            commit,
            kept,
            is_empty: tree == git.tree_of(base)?,
            ignored,
        })
    }

    /// Records `events` only if the task is still at the stage that they are for.
    pub(super) fn update_if(
        &self,
        id: &str,
        expected: impl Fn(&Stage) -> bool,
        events: impl FnOnce(&Task) -> Vec<Event>,
    ) -> Result<()> {
        self.update(|state| {
            let task = state.task(id)?;
            Ok(if expected(&task.stage) {
                events(task)
            } else {
                Vec::new()
            })
        })
    }
}

impl Task {
    /// The earlier work to go on from. A new worker after an interruption cannot know what state that work is in,
    /// so it starts clean and is told where to look.
    pub(super) fn attempt_to_carry(&self) -> Option<&Attempt> {
        match self.setback.as_ref()? {
            Setback::Conflict(_) => None,
            Setback::Interrupted | Setback::ApiError if self.session.is_none() => None,
            _ => self.attempt.as_ref(),
        }
    }

    /// The event that a setback comes to.
    pub(super) fn after(&self, setback: Setback) -> Event {
        let id = self.id().to_owned();
        match setback {
            Setback::Conflict(paths) if self.conflicts.is_some() => {
                self.after(Setback::Failed(Failure::Conflict(paths)))
            }
            Setback::Failed(failure)
                if matches!(failure, Failure::GaveUp(_))
                    || self.failures.len() + 1 >= FAILURES_THAT_BLOCK =>
            {
                Event::Blocked { id, failure }
            }
            setback => Event::Returned { id, setback },
        }
    }
}
