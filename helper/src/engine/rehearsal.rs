//! Trying a run's machinery on the untouched code, while somebody is still there to hear of a fault.

use anyhow::Result;

use super::checker::{Cancelled, Checker};
use super::{Policy, Run};
use crate::model::{Agent, Event, Notice, Stage};
use crate::proof::{CheckRunner, Reuse};

impl Run {
    /// Sets a worktree up, runs the project's check and makes a trial commit. What fails becomes a notice.
    pub fn rehearse(&self, policy: &dyn Policy) -> Result<()> {
        match self.try_everything(policy) {
            Err(error) if error.is::<Cancelled>() => Ok(()),
            result => result,
        }
    }

    fn try_everything(&self, policy: &dyn Policy) -> Result<()> {
        let worktree = self.worktree(1);
        let _worktree = worktree.lock()?;
        let state = self.state()?;
        // A worker that got there first has the worktree.
        if state.rehearsed
            || state
                .in_hand()
                .any(|task| task.slot == Some(1) && !matches!(task.stage, Stage::Assigned))
        {
            return Ok(());
        }
        let (tip, cancelled) = (self.tip()?, || self.must_stop(policy));
        let notice = |notice| self.record(Event::Noticed(notice));
        worktree.start_at(&tip)?;
        if let Some(receipt) = worktree
            .provision(&tip, Some(&self.log_path("rehearsal")), &cancelled)?
            .filter(|_| !cancelled())
        {
            notice(Notice::SetUpFailed(receipt.into()))?;
        }
        let mut checker = Checker::new(self, &worktree, "rehearsal", &cancelled);
        let tree = checker.tree_of(&tip)?;
        if let Err(failure) = self.commit(
            &worktree,
            &tip,
            &tree,
            "chore: rehearse a commit\n",
            &cancelled,
        )? {
            notice(Notice::TrialCommitFailed(failure))?;
        }
        if let Some(check) = &state.terms.check {
            let receipt = checker.run(check, &tree, Reuse::Allowed)?;
            if !receipt.end.is_success() {
                notice(Notice::CheckAlreadyFails(receipt.into()))?;
            }
        }
        self.record(Event::Rehearsed)
    }

    /// Workers get the host's sandbox if the project's check, which passes outside it, passes inside too.
    pub(super) fn rehearse_sandbox(&self, agent: &Agent, policy: &dyn Policy) -> Result<()> {
        let state = self.state()?;
        if state.sandboxed.is_some() || !self.settings.sandbox || !agent.can_sandbox() {
            return Ok(());
        }
        let (tip, worktree, cancelled) = (self.tip()?, self.worktree(1), || self.must_stop(policy));
        let _worktree = worktree.lock()?;
        worktree.start_at(&tip)?;
        worktree.provision(&tip, Some(&self.log_path("rehearsal")), &cancelled)?;
        let fails_anyway = state
            .notices
            .iter()
            .any(|notice| matches!(notice, Notice::CheckAlreadyFails(_)));
        let check = state
            .terms
            .check
            .as_deref()
            .filter(|_| !fails_anyway)
            .unwrap_or("true");
        let prepare = |command: &mut std::process::Command| worktree.set_environment(command);
        let passes = agent.rehearse_sandboxed(
            &worktree.path,
            check,
            &prepare,
            self.settings.check_limit,
            &cancelled,
        );
        worktree.sweep()?;
        if cancelled() {
            return Ok(());
        }
        self.update(|_| {
            Ok([Event::Sandboxed(passes)]
                .into_iter()
                .chain((!passes).then_some(Event::Noticed(Notice::NotSandboxed)))
                .collect())
        })
    }
}
