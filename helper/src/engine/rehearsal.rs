//! Trying a run's machinery on the untouched code, while somebody is still there to hear of a fault.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anyhow::Result;

use super::branch::WorkBranch;
use super::checker::{self, Cancelled, Checker, gates};
use super::commit::{self, message};
use super::limits;
use super::policy::Policy;
use super::run::Run;
use crate::model::{Agent, Event, Notice, Receipt, Spec, Stage, State};
use crate::sys::file::{self, Lock};
use crate::sys::{process, text};
use crate::workspace::{RunSettings, Worktree};

const LOG: &str = "rehearsal";
/// A check that cannot run mostly says so at once, and the first briefs should know. A longer one is not waited for.
const WORKERS_PATIENCE: Duration = Duration::from_secs(1);

/// Sets a worktree up, makes a trial commit, and runs the project's check and gates. What fails becomes a notice.
pub fn rehearse(run: &Run, policy: &dyn Policy) -> Result<()> {
    match Rehearsal::begin_if_due(run)? {
        Some(rehearsal) => rehearsal.finish(policy),
        None => Ok(()),
    }
}

/// A rehearsal that has claimed the first worktree. From here on, workers can be set up in the others.
pub(super) struct Rehearsal<'a> {
    run: &'a Run,
    _worktree_lock: Lock,
}

impl<'a> Rehearsal<'a> {
    /// It is done again only if the last rehearsal found a fault, or what it went by has changed.
    pub fn begin_if_due(run: &'a Run) -> Result<Option<Self>> {
        let state = run.state()?;
        let has_changed =
            fs::read_to_string(memory(run)).is_ok_and(|old| old != conditions(run, &state));
        if state.rehearsed && !has_changed && !state.notices.iter().any(Notice::is_from_rehearsal) {
            return Ok(None);
        }
        let worktree = run.worktree(1);
        // A worktree is set up once, and would go on lacking what the user has since provided.
        if state.in_hand().next().is_none() {
            Worktree::remove_all(&run.project, &run.settings, &run.name)?;
            checker::forget_receipts(run);
        }
        let lock = worktree.lock()?;
        let has_worker = run
            .state()?
            .in_hand()
            .any(|task| task.slot == Some(1) && !matches!(task.stage, Stage::Assigned));
        if has_worker {
            return Ok(None);
        }
        run.record(Event::Rehearsing)?;
        Ok(Some(Self {
            run,
            _worktree_lock: lock,
        }))
    }

    pub fn finish(self, policy: &dyn Policy) -> Result<()> {
        match try_everything(self.run, &|| limits::must_stop(self.run, policy)) {
            Err(error) if error.is::<Cancelled>() => Ok(()),
            result => result,
        }
    }
}

/// For a worker whose worktree was set up beside the rehearsal's, so that both are ready at about the same time.
pub(super) fn wait_briefly(run: &Run) {
    process::wait_until(WORKERS_PATIENCE, || {
        run.state().is_ok_and(|state| state.rehearsed)
    });
}

fn try_everything(run: &Run, cancelled: &dyn Fn() -> bool) -> Result<()> {
    let (state, worktree) = (run.state()?, run.worktree(1));
    let conditions = conditions(run, &state);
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
    file::write_derived(&memory(run), conditions)?;
    run.record(Event::Rehearsed)
}

/// Holds the [`conditions`] of the last rehearsal.
fn memory(run: &Run) -> PathBuf {
    run.dir.join("rehearsed")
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
