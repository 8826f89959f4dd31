//! Running checks on exact trees in a worktree, and remembering the passes.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};
use std::{fmt, fs};

use anyhow::{Result, bail};

use super::sharing::{self, Company};
use crate::engine::run::Run;
use crate::model::{Event, Notice, Receipt, State};
use crate::proof::{CheckRunner, Reuse};
use crate::sys::file::{self, Lock};
use crate::sys::git::Oid;
use crate::sys::process::End;
use crate::sys::text;
use crate::workspace::Worktree;

const MORE_TRIES_FOR_FLAKY_TESTS: usize = 3;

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
    /// Where the receipts of passes are remembered.
    receipts: PathBuf,
    cancelled: &'a dyn Fn() -> bool,
    /// The commit to check out for a tree, so that a check which asks git sees the truth.
    commits: HashMap<Oid, Oid>,
    has_run: bool,
    /// For the check in hand, where it has less time than the settings give.
    limit: Option<Duration>,
    /// Ignored files of the worker's that no check has made again. One that a check makes is output, not work.
    pub not_rebuilt: Vec<String>,
    pub set_up_failure: Option<Receipt>,
}

impl<'a> Checker<'a> {
    /// The caller holds the worktree's lock, and its work is saved.
    pub fn new(
        run: &'a Run,
        worktree: &'a Worktree<'a>,
        log: &str,
        cancelled: &'a dyn Fn() -> bool,
    ) -> Self {
        Self {
            run,
            worktree,
            log: run.log_path(log),
            receipts: receipts_dir(run),
            cancelled,
            commits: HashMap::new(),
            has_run: false,
            limit: None,
            not_rebuilt: Vec::new(),
            set_up_failure: None,
        }
    }

    /// For a worktree that no worker has touched. A pass in any other says nothing about this one.
    pub fn trusting_only_clean_runs(mut self) -> Self {
        self.receipts.push("clean");
        self
    }

    /// A commit's tree. Checks on that tree will have the commit checked out.
    pub fn tree_of(&mut self, commit: &Oid) -> Result<Oid> {
        let tree = self.run.git().tree_of(commit)?;
        self.commits.insert(tree.clone(), commit.clone());
        Ok(tree)
    }

    /// Runs a check that no task's tests are part of, so that any flakiness in it is the project's.
    pub fn run_steadily(&mut self, command: &str, tree: &Oid) -> Result<Receipt> {
        let first = self.run(command, tree, Reuse::Allowed)?;
        let Some(second) = self.second_try(&first)? else {
            return Ok(first);
        };
        if second.passed() {
            self.note_flaky(first.what_failed())?;
        }
        Ok(second)
    }

    /// Runs a check beside the run's other work, and again without it if they collide.
    fn run_beside_others(
        &mut self,
        command: &str,
        tree: &Oid,
        company: Company,
    ) -> Result<Receipt> {
        let turn = sharing::take_turn(self.run, company)?;
        let receipt = self.run_afresh(command, tree)?;
        drop(turn);
        let (run, cancelled) = (self.run, self.cancelled);
        sharing::settle_collision(run, receipt, cancelled, &mut || {
            self.run_afresh(command, tree)
        })
    }

    fn run_afresh(&mut self, command: &str, tree: &Oid) -> Result<Receipt> {
        let commit = match self.commits.get(tree) {
            Some(commit) => commit.clone(),
            None => self.run.git().commit_tree(tree, &[], "A tree under test")?,
        };
        self.worktree.switch_to(&commit)?;
        self.worktree.sweep()?;
        self.worktree.expect_check(command)?;
        self.has_run = true;
        self.set_up_failure = self
            .worktree
            .provision(&commit, Some(&self.log), self.cancelled)?;
        let started = Instant::now();
        let is_late = || self.limit.is_some_and(|limit| started.elapsed() > limit);
        let must_end = || is_late() || (self.cancelled)();
        let mut receipt = self
            .worktree
            .run(command, tree.clone(), Some(&self.log), &must_end)?;
        if receipt.end == End::Cancelled && is_late() {
            receipt.end = End::TimedOut;
        }
        self.not_rebuilt
            .retain(|path| !self.worktree.file(path).exists());
        if receipt.end == End::Cancelled {
            bail!(Cancelled);
        }
        Ok(receipt)
    }
}

impl CheckRunner for Checker<'_> {
    fn run_within(&mut self, command: &str, tree: &Oid, limit: Duration) -> Result<Receipt> {
        self.limit = Some(limit);
        let receipt = self.run(command, tree, Reuse::Allowed);
        self.limit = None;
        receipt
    }

    fn run(&mut self, command: &str, tree: &Oid, reuse: Reuse) -> Result<Receipt> {
        let memory = self
            .receipts
            .join(format!("{tree}-{}.json", text::digest(command)));
        // A candidate's tree is the next one's base. Whichever asks second waits for the first's answer.
        let _one_at_a_time = Lock::wait(&memory.with_extension("lock"))?;
        if matches!(reuse, Reuse::Allowed)
            && let Ok(bytes) = fs::read(&memory)
            && let Ok(receipt) = serde_json::from_slice::<Receipt>(&bytes)
            && receipt.command == command
        {
            return Ok(receipt);
        }
        let receipt = self.run_beside_others(command, tree, Company::Allowed)?;
        // A failure may say more about the machine than about the tree, and must not serve later as a proof or an excuse.
        if receipt.passed() {
            file::write_derived(&memory, serde_json::to_vec(&receipt)?)?;
        }
        Ok(receipt)
    }

    fn second_try(&mut self, first: &Receipt) -> Result<Option<Receipt>> {
        // A build error, a hang or a missing program would only come again.
        let is_lasting = first.cause.is_some()
            || matches!(first.end, End::TimedOut | End::Idle | End::Exit(126 | 127));
        if first.passed() || is_lasting {
            return Ok(None);
        }
        // No other check runs meanwhile, since a collision does not always say that it is one.
        let mut last = self.run_beside_others(&first.command, &first.tree, Company::None)?;
        let known = flaky_tests(&*self.run.state()?);
        for _ in 0..MORE_TRIES_FOR_FLAKY_TESTS {
            let may_be_chance =
                |test: &String| known.contains(test) || !first.failing.contains(test);
            if last.passed() || last.failing.is_empty() || !last.failing.iter().all(may_be_chance) {
                break;
            }
            last = self.run_beside_others(&first.command, &first.tree, Company::None)?;
        }
        Ok(Some(last))
    }

    fn note_flaky(&mut self, tests: Vec<String>) -> Result<()> {
        note_flaky(self.run, tests)
    }
}

/// Adds to the project's flaky tests, which the report names once.
pub fn note_flaky(run: &Run, mut tests: Vec<String>) -> Result<()> {
    run.update(|state| {
        tests.extend(flaky_tests(state));
        tests.sort();
        tests.dedup();
        Ok(vec![Event::Noticed(Notice::Flaky(tests))])
    })
}

fn flaky_tests(state: &State) -> Vec<String> {
    for notice in &state.notices {
        if let Notice::Flaky(tests) = notice {
            return tests.clone();
        }
    }
    Vec::new()
}

/// The next worker must not find what the last check left.
impl Drop for Checker<'_> {
    fn drop(&mut self) {
        if self.has_run {
            let _ = self.worktree.sweep();
        }
    }
}

/// A result is good only while the machine is as it was, and the user may have changed it since.
pub fn forget_receipts(run: &Run) {
    let _ = fs::remove_dir_all(receipts_dir(run));
}

fn receipts_dir(run: &Run) -> PathBuf {
    run.dir.join("receipts")
}
