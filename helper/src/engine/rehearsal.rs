//! Trying a run's machinery on the untouched code, while somebody is still there to hear of a fault.

use std::process::Command;

use anyhow::Result;

use super::branch::WorkBranch;
use super::checker::{Cancelled, Checker};
use super::policy::Policy;
use super::run::Run;
use super::{commit, limits};
use crate::model::{Agent, Event, Notice, Stage};
use crate::proof::{CheckRunner, Reuse};

const LOG: &str = "rehearsal";

/// Sets a worktree up, makes a trial commit and runs the project's check. What fails becomes a notice.
pub fn rehearse(run: &Run, policy: &dyn Policy) -> Result<()> {
    match try_everything(run, &|| limits::must_stop(run, policy)) {
        Err(error) if error.is::<Cancelled>() => Ok(()),
        result => result,
    }
}

fn try_everything(run: &Run, cancelled: &dyn Fn() -> bool) -> Result<()> {
    let worktree = run.worktree(1);
    let _lock = worktree.lock()?;
    let state = run.state()?;
    let has_worker = state
        .in_hand()
        .any(|task| task.slot == Some(1) && !matches!(task.stage, Stage::Assigned));
    if state.rehearsed || has_worker {
        return Ok(());
    }
    let tip = WorkBranch::of(run).tip()?;
    worktree.start_at(&tip)?;
    if let Some(receipt) = worktree.provision(&tip, Some(&run.log_path(LOG)), cancelled)?
        && !cancelled()
    {
        run.record(Event::Noticed(Notice::SetUpFailed(receipt.into())))?;
    }
    let mut checker = Checker::new(run, &worktree, LOG, cancelled);
    let tree = checker.tree_of(&tip)?;
    if let Err(failure) = commit::with_hooks(
        run,
        &worktree,
        &tip,
        &tree,
        "chore: rehearse a commit\n",
        cancelled,
    )? {
        run.record(Event::Noticed(Notice::TrialCommitFailed(failure)))?;
    }
    if let Some(check) = &state.terms.check {
        let receipt = checker.run(check, &tree, Reuse::Allowed)?;
        if !receipt.end.is_success() {
            run.record(Event::Noticed(Notice::CheckAlreadyFails(receipt.into())))?;
        }
    }
    run.record(Event::Rehearsed)
}

/// Workers get the host's sandbox if the project's check, which passes outside it, passes inside too.
pub(super) fn rehearse_sandbox(run: &Run, agent: &Agent, policy: &dyn Policy) -> Result<()> {
    let state = run.state()?;
    if state.sandboxed.is_some() || !run.settings.sandbox || !agent.can_sandbox() {
        return Ok(());
    }
    let (tip, worktree) = (WorkBranch::of(run).tip()?, run.worktree(1));
    let cancelled = || limits::must_stop(run, policy);
    let _lock = worktree.lock()?;
    worktree.start_at(&tip)?;
    worktree.provision(&tip, Some(&run.log_path(LOG)), &cancelled)?;
    let check = match &state.terms.check {
        Some(check) if state.failing_project_check().is_none() => check,
        _ => "true",
    };
    let prepare = |command: &mut Command| worktree.set_environment(command);
    let passes = agent.rehearse_sandboxed(
        &worktree.path,
        check,
        &prepare,
        run.settings.check_limit,
        &cancelled,
    );
    worktree.sweep()?;
    if cancelled() {
        return Ok(());
    }
    if !passes {
        run.record(Event::Noticed(Notice::NotSandboxed))?;
    }
    run.record(Event::Sandboxed(passes))
}
