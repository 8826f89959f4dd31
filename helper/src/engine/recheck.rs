//! Checking landed tasks again in a worktree that is set up from nothing, as a fresh clone would be.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use serde::Serialize;

use super::branch::WorkBranch;
use super::checker::Checker;
use super::run::{Run, RunLock};
use crate::model::{Event, Outcome, Reason, Receipt, State, Task};
use crate::proof::{CheckRunner, Reuse};
use crate::sys::file::Lock;
use crate::sys::git::Oid;
use crate::workspace::Worktree;

/// No task is ever given this slot.
const CLEAN_SLOT: usize = 0;

/// Whether one ✅ still holds when its checks run again from its commit.
#[derive(Debug, Serialize)]
pub struct Recheck {
    pub id: String,
    pub holds: bool,
    /// It passed only on a second try.
    pub flaky: bool,
    pub receipts: Vec<Receipt>,
}

/// Runs every ✅ again from its own commit, and demotes those that do not hold.
pub fn recheck(run: &Run) -> Result<Vec<Recheck>> {
    let clean = CleanWorktree::take(run, &|| false)?;
    clean.worktree.remove()?;
    let mut rechecks = Vec::new();
    for task in run.state()?.tasks() {
        let (Outcome::Verified, Some(commit)) = (task.outcome(), task.commit()) else {
            continue;
        };
        let mut tries = Vec::new();
        for receipt in task.passed_checks() {
            tries.push(clean.check(&receipt.command, commit, Reuse::Never)?);
        }
        let failed = tries.iter().find(|tried| !tried.last.passed());
        let doubtful = failed.or(tries.iter().find(|tried| tried.was_retried));
        if let Some(tried) = doubtful {
            demote(run, task, Reason::Rechecked(tried.last.clone().into()))?;
        }
        rechecks.push(Recheck {
            id: task.id().to_owned(),
            holds: doubtful.is_none(),
            flaky: doubtful.is_some() && failed.is_none(),
            receipts: tries.into_iter().map(|tried| tried.last).collect(),
        });
    }
    clean.worktree.remove()?;
    Ok(rechecks)
}

/// Runs each check that a ✅ rests on at the branch's tip, and demotes the tasks that a failure is traced to.
/// The caller holds the landing lock.
pub(super) fn check_tip(run: &Run, cancelled: &dyn Fn() -> bool) -> Result<()> {
    let state = run.state()?;
    let checks = checks_in_force(&state);
    if checks.is_empty() || state.is_checked_whole {
        return Ok(());
    }
    let clean = CleanWorktree::take(run, cancelled)?;
    let tip = WorkBranch::of(run).tip()?;
    let mut failed = Vec::new();
    for (command, tasks) in checks {
        let tried = clean.check(command, &tip, Reuse::Allowed)?;
        if !tried.last.passed() {
            failed.push((tried.last, tasks));
        } else if tried.was_retried {
            for task in tasks {
                demote(run, task, Reason::Rechecked(tried.last.clone().into()))?;
            }
        }
    }
    // Only now, since tracing takes the worktree off the tip.
    for (failure, tasks) in failed {
        trace(&clean, failure, &tasks)?;
    }
    clean.worktree.remove()?;
    run.record(Event::CheckedWhole)
}

/// Runs a check on what is about to be the tip, so that [`check_tip`] finds it done.
pub(super) fn run_in_advance(
    run: &Run,
    command: &str,
    tip: &Oid,
    cancelled: &dyn Fn() -> bool,
) -> Result<()> {
    let clean = CleanWorktree::take(run, cancelled)?;
    let (mut checker, tree) = clean.checker_at(tip)?;
    checker.run(command, &tree, Reuse::Allowed)?;
    Ok(())
}

/// Each check that a ✅ rests on, with those tasks in the order in which they landed.
fn checks_in_force(state: &State) -> BTreeMap<&str, Vec<&Task>> {
    let mut checks: BTreeMap<&str, Vec<&Task>> = BTreeMap::new();
    for (id, commit) in &state.commits {
        // A standing run's applied tasks are the user's now, and would grow without end.
        if state.header.workflow.is_standing() && state.is_applied(commit) {
            continue;
        }
        if let Some(task) = state.find(id)
            && task.outcome() == Outcome::Verified
            && task.commit() == Some(commit)
        {
            for receipt in task.passed_checks() {
                checks.entry(&receipt.command).or_default().push(task);
            }
        }
    }
    checks
}

/// Finds, by bisection, the first of `tasks` at whose own commit a check fails, and demotes it and those after it.
/// If there is none, a later task broke the check for them all.
fn trace(clean: &CleanWorktree, at_tip: Receipt, tasks: &[&Task]) -> Result<()> {
    let (mut passing, mut failing) = (0, tasks.len());
    let mut first_failure = None;
    while passing < failing {
        let middle = (passing + failing) / 2;
        let commit = tasks[middle].commit().context("a ✅ has no commit")?;
        let receipt = if clean.run.git().tree_of(commit)? == at_tip.tree {
            at_tip.clone()
        } else {
            clean.check(&at_tip.command, commit, Reuse::Allowed)?.last
        };
        if receipt.passed() {
            passing = middle + 1;
        } else {
            failing = middle;
            first_failure = Some(receipt);
        }
    }
    let Some(receipt) = first_failure else {
        for task in tasks {
            demote(clean.run, task, Reason::BrokenLater(at_tip.clone().into()))?;
        }
        return Ok(());
    };
    let culprit = tasks[failing];
    demote(clean.run, culprit, Reason::Rechecked(receipt.into()))?;
    for task in &tasks[failing + 1..] {
        demote(
            clean.run,
            task,
            Reason::BrokenSince(culprit.id().to_owned()),
        )?;
    }
    Ok(())
}

/// One reason is enough to take a ✅ away.
fn demote(run: &Run, task: &Task, reason: Reason) -> Result<()> {
    let is_verified = |state: &State| {
        state
            .find(task.id())
            .is_some_and(|task| task.outcome() == Outcome::Verified)
    };
    run.record_if(
        is_verified,
        Event::Demoted {
            id: task.id().to_owned(),
            reason,
        },
    )
}

struct Tries {
    last: Receipt,
    was_retried: bool,
}

/// A worktree that no worker has touched, made anew for each commit that is checked in it.
struct CleanWorktree<'a> {
    run: &'a Run,
    worktree: Worktree<'a>,
    cancelled: &'a dyn Fn() -> bool,
    _lock: Lock,
}

impl<'a> CleanWorktree<'a> {
    fn take(run: &'a Run, cancelled: &'a dyn Fn() -> bool) -> Result<Self> {
        Ok(Self {
            run,
            worktree: run.worktree(CLEAN_SLOT),
            cancelled,
            _lock: run.lock(RunLock::Recheck)?,
        })
    }

    fn check(&self, command: &str, commit: &Oid, reuse: Reuse) -> Result<Tries> {
        let (mut checker, tree) = self.checker_at(commit)?;
        let first = checker.run(command, &tree, reuse)?;
        Ok(match checker.second_try(&first)? {
            Some(last) => Tries {
                last,
                was_retried: true,
            },
            None => Tries {
                last: first,
                was_retried: false,
            },
        })
    }

    fn checker_at(&self, commit: &Oid) -> Result<(Checker<'_>, Oid)> {
        // What set-up generated for another commit must not stand in for this one's code.
        if !self.worktree.exists() || self.worktree.head().ok().as_ref() != Some(commit) {
            self.worktree.remove()?;
            self.worktree.start_at(commit)?;
        }
        let mut checker = Checker::new(self.run, &self.worktree, "recheck", self.cancelled)
            .trusting_only_clean_runs();
        let tree = checker.tree_of(commit)?;
        Ok((checker, tree))
    }
}
