//! Where a workflow has its say in the engine's steps.

use anyhow::Result;

use super::run::Run;
use crate::model::{Evidence, Task};
use crate::sys::git::Oid;

/// A commit that has passed its checks and is about to join the branch.
pub struct Candidate<'a> {
    pub task: &'a Task,

    pub tip: &'a Oid,
    pub commit: &'a Oid,
    pub evidence: &'a Evidence,
}

/// Each method's default has no say.
pub trait Policy: Sync {
    /// Asked whenever a worker could start; the place to queue new tasks. After a no, the driver returns once idle.
    fn may_start(&self, _run: &Run) -> Result<bool> {
        Ok(true)
    }

    /// Asked ten times a second. A yes ends the workers and checks, keeps their work and leaves the run open.
    fn is_interrupted(&self) -> bool {
        false
    }

    /// The most that the next worker may spend, on top of the run's own budget.
    fn allowance_usd(&self) -> Option<f64> {
        None
    }

    /// Markdown to add to a task's brief.
    fn guidance(&self, _task: &Task) -> Result<String> {
        Ok(String::new())
    }

    /// The files of the checkout that a task's worker gets as they are on the disk, although they are not committed.
    fn uncommitted_notes(&self, _task: &Task) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// The files that must exist once a task is done, given those that its attempt has changed.
    fn files_asked_for(&self, _task: &Task, _changed: &[String]) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// A reason to fail the attempt, although its checks pass.
    fn objection(&self, _candidate: &Candidate) -> Result<Option<String>> {
        Ok(None)
    }

    /// Called by the headless driver after anything may have changed.
    fn observe(&self, _run: &Run) -> Result<()> {
        Ok(())
    }
}

/// The policy of a run that needs none.
pub struct DefaultPolicy;

impl Policy for DefaultPolicy {}
