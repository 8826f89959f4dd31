//! A delivered task on its way through the landing queue, and the ways in which that can end.

use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result};

use crate::engine::policy::Policy;
use crate::engine::run::Run;
use crate::engine::{limits, local_files};
use crate::model::{
    Answer, Attempt, Failure, Landing, Left, LeftBecause, LocalChange, Mode, Reason, Setback, Task,
};
use crate::sys::git::Oid;
use crate::sys::text::shell_word;
use crate::workspace::Worktree;

/// Beyond the slots of the widest run.
const TAKING_SLOT: usize = 99;

pub struct Delivery<'a> {
    pub run: &'a Run,
    pub policy: &'a dyn Policy,
    pub mode: Mode,
    pub task: Task,
    pub attempt: Attempt,
    /// The part of the attempt that stays out of its commit.
    pub local: Option<LocalChange>,
    /// Empty when the worker gave none.
    pub answer: Answer,
    /// What its commit is built on: the branch's tip, or the commit of a task ahead of it in the queue.
    pub parent: Oid,
    /// Set once a task ahead of it has failed, which makes `parent` void.
    pub is_discarded: AtomicBool,
    /// The user is taking the attempt, so it is neither held nor sent back, and the run need not be open.
    pub taken: Option<Taken>,
}

#[derive(Clone, Copy)]
pub struct Taken {
    pub without_check: bool,
}

impl<'a> Delivery<'a> {
    pub fn new(
        run: &'a Run,
        policy: &'a dyn Policy,
        mode: Mode,
        task: &Task,
        parent: Oid,
    ) -> Result<Self> {
        let attempt = task
            .attempt
            .clone()
            .context("a delivered task has no attempt")?;
        let mut local = None;
        if run.state()?.header.workflow.takes_work_that_is_not_code() {
            local = local_files::part_of(run, &task.spec, &attempt)?;
        }
        Ok(Self {
            run,
            policy,
            mode,
            attempt,
            local,
            answer: task.answer.clone().unwrap_or_default(),
            task: task.clone(),
            parent,
            is_discarded: AtomicBool::new(false),
            taken: None,
        })
    }

    pub fn worktree(&self) -> Worktree<'a> {
        match self.taken {
            // Its own may have gone to another task since.
            Some(_) => self.run.worktree(TAKING_SLOT),
            None => self.run.worktree_of(&self.task),
        }
    }

    /// The task's own check, if the user is taking the attempt without it.
    pub fn waived_check(&self) -> Option<&str> {
        let is_waived = self.taken.is_some_and(|taken| taken.without_check);
        self.task.spec.check.as_deref().filter(|_| is_waived)
    }

    pub fn is_cancelled(&self) -> bool {
        if self.taken.is_some() {
            return false;
        }
        self.is_discarded.load(Ordering::Relaxed)
            || limits::must_stop_task(self.run, self.policy, self.task.id())
    }

    /// The command that brings the user the files which the worker saved under ignored names.
    pub fn ignored_files(&self) -> Left {
        let folder = self.run.ignored_work(self.task.id()).folder;
        let command = format!("cp -Rn {}/. .", shell_word(&folder.to_string_lossy()));
        Left {
            command,
            why: LeftBecause::Ignored,
        }
    }
}

/// What is to become of a delivery, provided that every task ahead of it lands.
pub enum Destination {
    Branch(Landing),
    /// Back to its worker, or on its last try to the user.
    Back(Setback),
    Aside(Reason),
}

impl Destination {
    pub fn failed(failure: Failure) -> Self {
        Self::Back(Setback::Failed(failure))
    }
}
