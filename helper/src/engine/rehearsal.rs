//! Trying a run's machinery on the untouched code, while somebody is still there to hear of a fault.

use std::fs;
use std::process::Command;

use anyhow::Result;

use super::branch::WorkBranch;
use super::checker::{self, Cancelled, Checker, gates};
use super::commit::{self, message};
use super::limits;
use super::policy::Policy;
use super::run::Run;
use crate::model::{Agent, Event, Notice, Receipt, Spec, Stage, State};
use crate::sys::{file, text};
use crate::workspace::{RunSettings, Worktree};

const LOG: &str = "rehearsal";

/// Sets a worktree up, makes a trial commit, and runs the project's check and gates. What fails becomes a notice.
/// It is done again only if the last rehearsal found a fault, or what it went by has changed.
pub fn rehearse(run: &Run, policy: &dyn Policy) -> Result<()> {
    rehearse_announcing(run, policy, &|| {})
}

/// As [`rehearse`], and calls `check_begins` when only the project's check and its gates are left.
pub(super) fn rehearse_announcing(
    run: &Run,
    policy: &dyn Policy,
    check_begins: &dyn Fn(),
) -> Result<()> {
    match try_everything(run, &|| limits::must_stop(run, policy), check_begins) {
        Err(error) if error.is::<Cancelled>() => Ok(()),
        result => result,
    }
}

fn try_everything(run: &Run, cancelled: &dyn Fn() -> bool, check_begins: &dyn Fn()) -> Result<()> {
    let state = run.state()?;
    let (memory, conditions) = (run.dir.join("rehearsed"), conditions(run, &state));
    let has_changed = fs::read_to_string(&memory).is_ok_and(|old| old != conditions);
    if state.rehearsed && !has_changed && !state.notices.iter().any(Notice::is_from_rehearsal) {
        return Ok(());
    }
    let worktree = run.worktree(1);
    // A worktree is set up once, and would go on lacking what the user has since provided.
    if (has_changed || worktree.set_up_failure().is_some()) && state.in_hand().next().is_none() {
        Worktree::remove_all(&run.project, &run.settings, &run.name)?;
        checker::forget_receipts(run);
    }
    let _lock = worktree.lock()?;
    let state = run.state()?;
    let has_worker = state
        .in_hand()
        .any(|task| task.slot == Some(1) && !matches!(task.stage, Stage::Assigned));
    if has_worker {
        return Ok(());
    }
    run.record(Event::Rehearsing)?;
    let tip = WorkBranch::of(run).tip()?;
    worktree.start_at(&tip)?;
    let mut failure = worktree.provision(&tip, Some(&run.log_path(LOG)), cancelled)?;
    if let Some(receipt) = &failure
        && !cancelled()
    {
        run.record(Event::Noticed(Notice::SetUpFailed(receipt.clone().into())))?;
    }
    let mut checker = Checker::new(run, &worktree, LOG, cancelled);
    let tree = checker.tree_of(&tip)?;
    let trial = Spec {
        id: LOG.to_owned(),
        title: "Rehearse a commit".to_owned(),
        ..Spec::default()
    };
    let messages =
        message::candidates(run, &tip, &trial, "This commit only tries the hooks.", &[])?;
    if let Err(failure) = commit::with_hooks(run, &worktree, &tip, &tree, &messages, cancelled)? {
        run.record(Event::Noticed(Notice::TrialCommitFailed(failure)))?;
    }
    check_begins();
    if let Some(check) = &state.terms.check {
        let receipt = checker.run_steadily(check, &tree)?;
        if !receipt.end.is_success() {
            run.record(Event::Noticed(Notice::CheckAlreadyFails(
                receipt.clone().into(),
            )))?;
            failure = Some(receipt);
        }
    }
    if let Some(receipt) = failure.filter(Receipt::is_red) {
        let missing = run.project.uncopied_inputs(&receipt.output)?;
        if !missing.is_empty() {
            run.record(Event::Noticed(Notice::IgnoredMissing(missing)))?;
        }
    }
    gates::rehearse(run, &mut checker, &tree)?;
    file::write_derived(&memory, conditions)?;
    run.record(Event::Rehearsed)
}

/// A digest of what decides how worktrees are set up and checked.
fn conditions(run: &Run, state: &State) -> String {
    let included = fs::read_to_string(run.project.root.join(".worktreeinclude")).ok();
    let RunSettings {
        setup,
        keep_env,
        commit_subject,
        ..
    } = &run.settings;
    let checks = (&state.terms.check, gates::all(run));
    text::digest(&format!(
        "{:?}",
        (checks, included, setup, keep_env, commit_subject)
    ))
}

/// Whether workers must wait to hear if they get the host's sandbox.
pub(super) fn is_sandbox_undecided(run: &Run, state: &State, agent: &Agent) -> bool {
    state.sandboxed.is_none() && run.settings.sandbox && agent.can_sandbox()
}

/// Workers get the host's sandbox if the project's check, which passes outside it, passes inside too.
pub(super) fn rehearse_sandbox(run: &Run, agent: &Agent, policy: &dyn Policy) -> Result<()> {
    let state = run.state()?;
    if !is_sandbox_undecided(run, &state, agent) {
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
