//! What is to be proved.

use std::time::Duration;

use super::approval;
use crate::model::{Cause, Receipt};
use crate::plan::TaskKind;
use crate::sys::git::Oid;

/// That the step from one tree to another does a task.
#[derive(Debug, Clone, Copy)]
pub struct TaskClaim<'a> {
    pub before: &'a Oid,
    pub after: &'a Oid,
    pub kind: TaskKind,
    pub task_check: Option<&'a str>,
    pub project_check: Option<&'a str>,
    pub rigour: Rigour,
    /// The task in the user's words: the plan's, and then their answers.
    pub request: &'a str,
    /// The second agent has found that what was asked for needs old tests to change.
    pub outdates_old_tests: bool,
    pub mutants: MutantBudget,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct MutantBudget {
    pub count: usize,
    /// No mutant is started after this.
    pub time: Duration,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Rigour {
    Full,
    /// Only a check that does not build fails the change. Nothing is proved.
    BuildOnly,
}

impl TaskClaim<'_> {
    pub(super) fn changes_nothing(&self) -> bool {
        self.before == self.after
    }

    pub(super) fn may_change_tests(&self) -> bool {
        approval::allows_changing_tests(self.request).unwrap_or(self.outdates_old_tests)
    }

    /// The checks to run, the task's own first.
    pub(super) fn checks(&self) -> Vec<&str> {
        let mut checks = Vec::from_iter(self.task_check);
        // Only the task's own check can show that doing nothing left something undone.
        if self.project_check != self.task_check && !self.changes_nothing() {
            checks.extend(self.project_check);
        }
        checks
    }

    /// Whether a run is good enough for this rigour.
    pub(super) fn accepts(&self, run: &Receipt) -> bool {
        match self.rigour {
            Rigour::Full => run.passed(),
            Rigour::BuildOnly => run.cause != Some(Cause::Build),
        }
    }
}
