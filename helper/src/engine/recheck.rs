//! Checking landed tasks again in a worktree that is set up from nothing, as a fresh clone would be.

use std::collections::BTreeMap;
use std::{mem, thread};

use anyhow::{Context, Result};
use serde::Serialize;

use super::branch::WorkBranch;
use super::checker::{self, Checker};
use super::run::{Run, RunLock};
use crate::model::{Event, Outcome, Reason, Receipt, State, Task};
use crate::proof::{self, CheckRunner, Reuse};
use crate::sys::git::Oid;
use crate::workspace::Worktree;

/// No task is ever given these slots.
const CLEAN_SLOT: usize = 0;
const SECOND_CLEAN_SLOT: usize = 98;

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
    let _lock = run.lock(RunLock::Recheck)?;
    let clean = CleanWorktree::new(run, CLEAN_SLOT, &|| false);
    clean.worktree.remove()?;
    let mut rechecks = Vec::new();
    for task in run.state()?.tasks() {
        let (Outcome::Verified, Some(commit)) = (task.outcome(), task.commit()) else {
            continue;
        };
        let (mut receipts, mut failed, mut flaky) = (Vec::new(), None, None);
        for landed in grounds(task) {
            let tried = clean.check(&landed.command, commit, Reuse::Never, &[landed])?;
            if !proof::holds(&tried.last, landed) {
                failed.get_or_insert(tried.last.clone());
            } else if clean.blames_for_flakiness(task, &tried)? {
                flaky.get_or_insert(tried.last.clone());
            }
            receipts.push(tried.last);
        }
        rechecks.push(Recheck {
            id: task.id().to_owned(),
            holds: failed.is_none() && flaky.is_none(),
            flaky: failed.is_none() && flaky.is_some(),
            receipts,
        });
        if let Some(receipt) = failed.or(flaky) {
            demote(run, task, Reason::Rechecked(receipt.into()))?;
        }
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
    let _lock = run.lock(RunLock::Recheck)?;
    let clean = CleanWorktree::new(run, CLEAN_SLOT, cancelled);
    let tip = WorkBranch::of(run).tip()?;
    let mut failed = Vec::new();
    for (command, tasks) in checks {
        let landed: Vec<&Receipt> = tasks.iter().map(|(_, landed)| *landed).collect();
        let tried = clean.check(command, &tip, Reuse::Allowed, &landed)?;
        // A failure that joined a suite's old ones at some landing has been charged to that task already.
        let is_known =
            last_landed(&state, command).is_some_and(|last| proof::holds(&tried.last, last));
        let mut broken = Vec::new();
        for (task, landed) in tasks {
            let holds = proof::holds(&tried.last, landed) || (is_known && landed.is_red());
            if !holds {
                broken.push((task, landed));
            } else if clean.blames_for_flakiness(task, &tried)? {
                demote(run, task, Reason::Rechecked(tried.last.clone().into()))?;
            }
        }
        failed.push((tried.last, broken));
    }
    // Only now, since tracing takes the worktree off the tip.
    for (failure, tasks) in failed {
        trace(&clean, failure, &tasks)?;
    }
    clean.worktree.remove()?;
    run.record(Event::CheckedWhole)
}

/// Runs checks on what is about to be the tip, so that [`check_tip`] finds them done. The project's check is the long
/// one, so the others get a worktree of their own beside it.
pub(super) fn run_in_advance(
    run: &Run,
    project_check: Option<&str>,
    tip: &Oid,
    cancelled: &(dyn Fn() -> bool + Sync),
) -> Result<()> {
    let _lock = run.lock(RunLock::Recheck)?;
    let state = run.state()?;
    let mut others = Vec::from_iter(checks_in_force(&state).into_keys());
    others.retain(|command| Some(*command) != project_check);
    thread::scope(|scope| {
        scope.spawn(|| {
            let second = CleanWorktree::new(run, SECOND_CLEAN_SLOT, cancelled);
            second.run_each(&others, tip).and(second.worktree.remove())
        });
        CleanWorktree::new(run, CLEAN_SLOT, cancelled).run_each(project_check.as_slice(), tip)
    })
}

/// The runs that a task's ✅ rests on. Of a suite with old failures, it rests on there being no new ones.
pub(super) fn grounds(task: &Task) -> impl Iterator<Item = &Receipt> {
    let receipts = task
        .landing
        .iter()
        .flat_map(|landing| &landing.evidence.receipts);
    // Its own check may read its local files, which no clone has.
    let can_be_repeated = |receipt: &Receipt| {
        task.local_files.is_empty() || task.spec.check.as_ref() != Some(&receipt.command)
    };
    receipts.filter(move |receipt| {
        (receipt.passed() || receipt.is_partly_red()) && can_be_repeated(receipt)
    })
}

/// What a check showed when it last let a commit land.
fn last_landed<'a>(state: &'a State, command: &str) -> Option<&'a Receipt> {
    let tasks = state
        .commits
        .iter()
        .rev()
        .filter_map(|(id, _)| state.find(id));
    tasks
        .flat_map(grounds)
        .find(|receipt| receipt.command == command)
}

/// Each check that a ✅ rests on, with those tasks in the order in which they landed, and what it showed then.
fn checks_in_force(state: &State) -> BTreeMap<&str, Vec<(&Task, &Receipt)>> {
    let mut checks: BTreeMap<&str, Vec<(&Task, &Receipt)>> = BTreeMap::new();
    for (id, commit) in &state.commits {
        // A standing run's applied tasks are the user's now, and would grow without end.
        if state.header.workflow.is_standing() && state.is_applied(commit) {
            continue;
        }
        if let Some(task) = state.find(id)
            && task.outcome() == Outcome::Verified
            && task.commit() == Some(commit)
        {
            for receipt in grounds(task) {
                checks
                    .entry(&receipt.command)
                    .or_default()
                    .push((task, receipt));
            }
        }
    }
    checks
}

/// Finds, by bisection, the first of `tasks` at whose own commit a check fails, and demotes it and those after it.
/// If there is none, a later task broke the check for them all.
fn trace(clean: &CleanWorktree, at_tip: Receipt, tasks: &[(&Task, &Receipt)]) -> Result<()> {
    let (mut passing, mut failing) = (0, tasks.len());
    let mut first_failure = None;
    while passing < failing {
        let middle = (passing + failing) / 2;
        let (task, landed) = tasks[middle];
        let commit = task.commit().context("a ✅ has no commit")?;
        let receipt = if clean.run.git().tree_of(commit)? == at_tip.tree {
            at_tip.clone()
        } else {
            clean
                .check(&at_tip.command, commit, Reuse::Allowed, &[landed])?
                .last
        };
        if proof::holds(&receipt, landed) {
            passing = middle + 1;
        } else {
            failing = middle;
            first_failure = Some(receipt);
        }
    }
    let Some(receipt) = first_failure else {
        for (task, _) in tasks {
            demote(clean.run, task, Reason::BrokenLater(at_tip.clone().into()))?;
        }
        return Ok(());
    };
    let (culprit, _) = tasks[failing];
    demote(clean.run, culprit, Reason::Rechecked(receipt.into()))?;
    for (task, _) in &tasks[failing + 1..] {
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
    failed_first: Option<Receipt>,
}

/// A worktree that no worker has touched, made anew for each commit that is checked in it.
struct CleanWorktree<'a> {
    run: &'a Run,
    worktree: Worktree<'a>,
    cancelled: &'a dyn Fn() -> bool,
}

impl<'a> CleanWorktree<'a> {
    /// The caller holds [`RunLock::Recheck`].
    fn new(run: &'a Run, slot: usize, cancelled: &'a dyn Fn() -> bool) -> Self {
        Self {
            run,
            worktree: run.worktree(slot),
            cancelled,
        }
    }

    /// Only for the passes that it leaves in memory.
    fn run_each(&self, commands: &[&str], commit: &Oid) -> Result<()> {
        for command in commands {
            let (mut checker, tree) = self.checker_at(commit)?;
            checker.run(command, &tree, Reuse::Allowed)?;
        }
        Ok(())
    }

    /// It is tried again if it does worse than any of the runs in `landed`.
    fn check(
        &self,
        command: &str,
        commit: &Oid,
        reuse: Reuse,
        landed: &[&Receipt],
    ) -> Result<Tries> {
        let (mut checker, tree) = self.checker_at(commit)?;
        let mut last = checker.run(command, &tree, reuse)?;
        let mut failed_first = None;
        if !landed.iter().all(|landed| proof::holds(&last, landed))
            && let Some(second) = checker.second_try(&last)?
        {
            failed_first = Some(mem::replace(&mut last, second));
        }
        Ok(Tries { last, failed_first })
    }

    /// Whether a check that held needed a second try, for a test that the task touched. Any other is named as the project's.
    fn blames_for_flakiness(&self, task: &Task, tried: &Tries) -> Result<bool> {
        let (Some(first), Some(commit)) = (&tried.failed_first, task.commit()) else {
            return Ok(false);
        };
        let Some(tests) = proof::untouched_flakes_of(
            &self.run.git(),
            commit,
            task.spec.check.as_deref(),
            first,
            &tried.last,
        )?
        else {
            return Ok(true);
        };
        checker::note_flaky(self.run, tests)?;
        Ok(false)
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
