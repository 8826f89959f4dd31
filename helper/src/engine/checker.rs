//! Running checks on exact trees, in a worktree, and remembering the results.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::{fmt, fs};

use anyhow::{Result, bail};

use super::Run;
use crate::model::Receipt;
use crate::proof::{CheckRunner, Reuse};
use crate::sys::file;
use crate::sys::git::Oid;
use crate::sys::process::End;
use crate::workspace::Worktree;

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
    has_run: bool,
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
            cancelled,
            commits: HashMap::new(),
            has_run: false,
            not_rebuilt: Vec::new(),
            set_up_failure: None,
        }
    }

    /// Says which commit to check out for a tree.
    pub fn know(&mut self, tree: &Oid, commit: &Oid) {
        self.commits.insert(tree.clone(), commit.clone());
    }

    pub fn tree_of(&mut self, commit: &Oid) -> Result<Oid> {
        let tree = self.run.git().tree_of(commit)?;
        self.know(&tree, commit);
        Ok(tree)
    }

    /// Runs a check, and once more if it fails. Also says whether it did.
    pub fn insist(&mut self, command: &str, tree: &Oid, reuse: Reuse) -> Result<(Receipt, bool)> {
        let first = self.run(command, tree, reuse)?;
        if first.passed() {
            Ok((first, false))
        } else {
            Ok((self.run(command, tree, Reuse::Never)?, true))
        }
    }
}

/// The next worker must not find what the last check left.
impl Drop for Checker<'_> {
    fn drop(&mut self) {
        if self.has_run {
            let _ = self.worktree.sweep();
        }
    }
}

impl CheckRunner for Checker<'_> {
    fn run(&mut self, command: &str, tree: &Oid, reuse: Reuse) -> Result<Receipt> {
        let mut hasher = DefaultHasher::new();
        command.hash(&mut hasher);
        let memory = self
            .run
            .receipts_dir()
            .join(format!("{tree}-{:x}.json", hasher.finish()));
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
        self.worktree.sweep()?;
        self.has_run = true;
        self.set_up_failure = self
            .worktree
            .provision(&commit, Some(&self.log), self.cancelled)?;
        let receipt = self
            .worktree
            .run(command, tree.clone(), Some(&self.log), self.cancelled)?;
        self.not_rebuilt
            .retain(|path| !self.worktree.file(path).exists());
        if receipt.end == End::Cancelled {
            bail!(Cancelled);
        }
        // A failure may say more about the machine than about the tree, and must not serve later as a proof or an excuse.
        if receipt.passed() {
            file::write_derived(&memory, serde_json::to_vec(&receipt)?)?;
        }
        Ok(receipt)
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
}
