//! Running the checks of landed tasks again: all together on the tip, or each from its own commit.

use std::collections::{HashMap, HashSet};
use std::fmt;

use anyhow::Result;
use serde::Serialize;

use super::Run;
use super::checker::Checker;
use crate::model::{Event, Outcome, Reason, Receipt, Task};
use crate::proof::Reuse;
use crate::sys::file::Lock;
use crate::sys::text::Language;
use crate::workspace::Worktree;

/// Whether one ✅ still holds when its checks run again from its commit.
#[derive(Debug, Serialize)]
pub struct Recheck {
    pub id: String,
    pub holds: bool,
    /// It passed only on a second try.
    pub flaky: bool,
    pub receipts: Vec<Receipt>,
}

impl fmt::Display for Recheck {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verdict = match (self.holds, self.flaky) {
            (true, _) => "holds",
            (_, true) => "flaky",
            _ => "fails",
        };
        let results = self
            .receipts
            .iter()
            .map(|receipt| format!("`{}` {}", receipt.command, receipt.summary(Language::En)));
        write!(
            f,
            "{} {verdict}: {}",
            self.id,
            results.collect::<Vec<_>>().join("; ")
        )
    }
}

impl Run {
    /// Runs each distinct ✅ check on the final tip, and demotes the tasks that later ones broke.
    /// The caller holds the landing lock.
    pub(super) fn check_the_whole(&self, cancelled: &dyn Fn() -> bool) -> Result<()> {
        let state = self.state()?;
        // A standing run's applied tasks are the user's now, and would grow without end.
        let waiting: HashSet<&String> = state.unapplied().map(|(id, _)| id).collect();
        let is_ours = |id: &String| !state.header.workflow.is_standing() || waiting.contains(id);
        let tasks: Vec<_> = state
            .tasks
            .iter()
            .filter(|task| task.outcome() == Outcome::Verified && is_ours(&task.spec.id))
            .collect();
        if tasks.is_empty() || state.is_checked_whole {
            return Ok(());
        }
        let (tip, worktree) = (self.tip()?, self.worktree(1));
        let _worktree = worktree.lock()?;
        worktree.start_at(&tip)?;
        let mut checker = Checker::new(self, &worktree, "final", cancelled);
        let tree = checker.tree_of(&tip)?;
        let mut results: HashMap<&str, (Receipt, bool)> = HashMap::new();
        for task in tasks {
            for receipt in task.passed_checks().filter(|receipt| receipt.tree != tree) {
                if !results.contains_key(receipt.command.as_str()) {
                    results.insert(
                        &receipt.command,
                        checker.insist(&receipt.command, &tree, Reuse::Allowed)?,
                    );
                }
                if let Some((now, true)) = results.get(receipt.command.as_str()) {
                    let reason = if now.passed() {
                        Reason::Rechecked
                    } else {
                        Reason::BrokenLater
                    };
                    self.record(Event::Demoted {
                        id: task.id().to_owned(),
                        reason: reason(now.clone().into()),
                    })?;
                    break;
                }
            }
        }
        self.record(Event::CheckedWhole)
    }

    /// Runs every ✅ again from its commit in a new worktree, and demotes those that do not hold.
    pub fn recheck(&self) -> Result<Vec<Recheck>> {
        let _one_at_a_time = Lock::wait(&self.lock_path("recheck"))?;
        let worktree = self.worktree(0);
        worktree.remove()?;
        let rechecks = self.recheck_in(&worktree);
        worktree.remove()?;
        rechecks
    }

    fn recheck_in(&self, worktree: &Worktree) -> Result<Vec<Recheck>> {
        let mut rechecks = Vec::new();
        for task in self
            .state()?
            .tasks
            .iter()
            .filter(|task| task.outcome() == Outcome::Verified)
        {
            let Some(commit) = task.commit() else {
                continue;
            };
            worktree.start_at(commit)?;
            let mut checker = Checker::new(self, worktree, "recheck", &|| false);
            let tree = checker.tree_of(commit)?;
            let tries = task
                .passed_checks()
                .map(|receipt| checker.insist(&receipt.command, &tree, Reuse::Never));
            let tries = tries.collect::<Result<Vec<_>>>()?;
            let failed = tries.iter().find(|(receipt, _)| !receipt.passed());
            let doubtful = failed.or(tries.iter().find(|(_, retried)| *retried));
            if let Some((receipt, _)) = doubtful {
                self.record(Event::Demoted {
                    id: task.id().to_owned(),
                    reason: Reason::Rechecked(receipt.clone().into()),
                })?;
            }
            let (holds, flaky) = (doubtful.is_none(), doubtful.is_some() && failed.is_none());
            rechecks.push(Recheck {
                id: task.id().to_owned(),
                holds,
                flaky,
                receipts: tries.into_iter().map(|(receipt, _)| receipt).collect(),
            });
        }
        Ok(rechecks)
    }
}

impl Task {
    fn passed_checks(&self) -> impl Iterator<Item = &Receipt> {
        self.landing
            .iter()
            .flat_map(|landing| &landing.evidence.receipts)
            .filter(|receipt| receipt.passed())
    }
}
