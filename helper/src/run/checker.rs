//! Running checks on exact trees, in a worktree, and remembering the results.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::{fmt, fs};

use anyhow::{Result, bail};
use serde::Serialize;

use super::{Event, Run, Worktree};
use crate::proof::{Bench, Receipt, Reuse};
use crate::report::{Outcome, Reason};
use crate::sys::file::{self, Lock};
use crate::sys::git::Oid;
use crate::sys::process::End;
use crate::sys::text::Language;

/// The error of a step that was cut short by a stop. It leaves the task as it was.
#[derive(Debug)]
pub struct Cancelled;

impl fmt::Display for Cancelled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the run was stopped")
    }
}

impl std::error::Error for Cancelled {}

pub struct Checker<'a> {
    run: &'a Run,
    worktree: &'a Worktree<'a>,
    log: PathBuf,
    cancelled: &'a dyn Fn() -> bool,
    /// The commit to check out for a tree, so that a check which asks git sees the truth.
    commits: HashMap<Oid, Oid>,
    pub set_up_failure: Option<Receipt>,
}

impl<'a> Checker<'a> {
    /// The caller holds the worktree's lock, and its work is saved.
    pub fn new(run: &'a Run, worktree: &'a Worktree<'a>, log: &str, cancelled: &'a dyn Fn() -> bool) -> Self {
        Self { run, worktree, log: run.log_path(log), cancelled, commits: HashMap::new(), set_up_failure: None }
    }

    pub fn tree_of(&mut self, commit: &Oid) -> Result<Oid> {
        let tree = self.run.git().tree_of(commit)?;
        self.commits.insert(tree.clone(), commit.clone());
        Ok(tree)
    }

    /// Runs a check, and once more if it fails.
    fn insist(&mut self, command: &str, tree: &Oid, reuse: Reuse) -> Result<(Receipt, bool)> {
        let first = self.run(command, tree, reuse)?;
        if first.passed() { Ok((first, false)) } else { Ok((self.run(command, tree, Reuse::Never)?, true)) }
    }
}

impl Bench for Checker<'_> {
    fn run(&mut self, command: &str, tree: &Oid, reuse: Reuse) -> Result<Receipt> {
        let mut hasher = DefaultHasher::new();
        command.hash(&mut hasher);
        let memory = self.run.receipts_dir().join(format!("{tree}-{:x}.json", hasher.finish()));
        let remembered = || {
            serde_json::from_slice::<Receipt>(&fs::read(&memory).ok()?)
                .ok()
                .filter(|receipt| receipt.command == command)
        };
        if let Some(receipt) = matches!(reuse, Reuse::Allowed).then(remembered).flatten() {
            return Ok(receipt);
        }
        let commit = match self.commits.get(tree) {
            Some(commit) => commit.clone(),
            None => self.run.git().commit_tree(tree, &[], "A tree under test")?,
        };
        self.worktree.switch_to(&commit)?;
        self.set_up_failure = self.worktree.provision(&commit, Some(&self.log), self.cancelled)?;
        let receipt = self.worktree.run(command, tree.clone(), Some(&self.log), self.cancelled)?;
        self.worktree.sweep()?;
        if receipt.end == End::Cancelled {
            bail!(Cancelled);
        }
        // Running out of time may say more about the machine than about the tree.
        if matches!(receipt.end, End::Exit(_)) {
            file::write_derived(&memory, serde_json::to_vec(&receipt)?)?;
        }
        Ok(receipt)
    }
}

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
        let results =
            self.receipts.iter().map(|receipt| format!("`{}` {}", receipt.command, receipt.summary(Language::En)));
        write!(f, "{} {verdict}: {}", self.id, results.collect::<Vec<_>>().join("; "))
    }
}

impl Run {
    fn receipts_dir(&self) -> PathBuf {
        self.dir.join("receipts")
    }

    /// A result is good only while the machine is as it was, and the user may have mended it since.
    pub(super) fn forget_receipts(&self) {
        let _ = fs::remove_dir_all(self.receipts_dir());
    }

    /// Runs each distinct ✅ check on the final tip, and demotes the tasks that later ones broke.
    /// The caller holds the landing lock.
    pub(super) fn check_the_whole(&self, cancelled: &dyn Fn() -> bool) -> Result<()> {
        let state = self.state()?;
        let waiting: HashSet<&String> = state.unapplied().map(|(id, _)| id).collect();
        let tasks =
            state.tasks.iter().filter(|task| task.outcome() == Outcome::Verified && waiting.contains(&task.spec.id));
        let tasks: Vec<_> = tasks.collect();
        if tasks.is_empty() {
            return Ok(());
        }
        let (tip, worktree) = (self.tip()?, self.worktree(1));
        let _worktree = worktree.lock()?;
        worktree.start_at(&tip)?;
        let mut checker = Checker::new(self, &worktree, "final", cancelled);
        let tree = checker.tree_of(&tip)?;
        let mut results: HashMap<&str, Receipt> = HashMap::new();
        for task in tasks {
            for receipt in task.passed_checks().filter(|receipt| receipt.tree != tree) {
                if !results.contains_key(receipt.command.as_str()) {
                    results.insert(&receipt.command, checker.insist(&receipt.command, &tree, Reuse::Allowed)?.0);
                }
                if let Some(broken) = results.get(receipt.command.as_str()).filter(|now| !now.passed()) {
                    self.record(Event::Demoted {
                        id: task.id().to_owned(),
                        reason: Reason::BrokenLater(broken.clone().into()),
                    })?;
                    break;
                }
            }
        }
        Ok(())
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
        for task in self.state()?.tasks.iter().filter(|task| task.outcome() == Outcome::Verified) {
            let Some(commit) = task.commit() else { continue };
            worktree.start_at(commit)?;
            let mut checker = Checker::new(self, worktree, "recheck", &|| false);
            let tree = checker.tree_of(commit)?;
            let tries = task.passed_checks().map(|receipt| checker.insist(&receipt.command, &tree, Reuse::Never));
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

impl super::Task {
    fn passed_checks(&self) -> impl Iterator<Item = &Receipt> {
        self.landing.iter().flat_map(|landing| &landing.evidence.receipts).filter(|receipt| receipt.passed())
    }
}
