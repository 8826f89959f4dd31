//! What a worktree holds besides the commit: installed dependencies and copied files. None of it is ever committed.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::handle::Worktree;
use crate::model::Receipt;
use crate::sys::file;
use crate::sys::git::Oid;
use crate::sys::process::{self, Watch};
use crate::workspace::{check, discover};

/// In the worktree's `.git`: what the last set-up did, and the folders in which its checks run.
const PROVISIONS: &str = "tao-provisions.json";
const CHECK_FOLDERS: &str = "tao-check-folders";

/// What the last set-up did.
#[derive(Serialize, Deserialize)]
pub(super) struct Provisions {
    commit: Oid,
    commands: Vec<String>,
    /// A pattern for each path that it added.
    pub added: BTreeSet<String>,
    /// The paths that it made from the project's own code, and that so hold for `commit` alone.
    #[serde(default)]
    generated: Vec<String>,
    /// The files copied from the checkout, and when each was last written.
    #[serde(default)]
    copied: BTreeMap<String, Option<SystemTime>>,
    /// What it left in the tools' caches, such as a downloaded browser.
    #[serde(default)]
    pub cached: Vec<PathBuf>,
    failure: Option<Receipt>,
}

impl Worktree<'_> {
    /// From now on set-up covers the packages that `check` changes into, as in a monorepo.
    pub fn expect_check(&self, check: &str) -> Result<()> {
        let known = self.check_folders();
        for folder in discover::folders_entered(&self.path, check) {
            if !known.contains(&folder) {
                let mut list = file::open_for_append(&self.repository.dir.join(CHECK_FOLDERS))?;
                writeln!(list, "{folder}")?;
            }
        }
        Ok(())
    }

    fn check_folders(&self) -> Vec<String> {
        let list = fs::read_to_string(self.repository.dir.join(CHECK_FOLDERS));
        list.unwrap_or_default().lines().map(String::from).collect()
    }

    /// Sets the worktree up for `commit`, which it holds, unless the last set-up still serves.
    /// Returns the set-up command that failed, now or last time.
    pub fn provision(
        &self,
        commit: &Oid,
        log: Option<&Path>,
        cancelled: &dyn Fn() -> bool,
    ) -> Result<Option<Receipt>> {
        let commands = match &self.settings.setup {
            Some(commands) => commands.clone(),
            None => discover::setup(&self.path, &self.check_folders()),
        };
        let mut added = BTreeSet::new();
        if let Some(mut old) = self.provisions() {
            if old.commands == commands && self.still_serves(&old, commit)? {
                return Ok(old.failure);
            }
            self.remove_generated(&mut old)?;
            added = old.added;
        }
        let copied = self.copy_included()?;
        let there_before = self.untracked()?;
        let mut failure = None;
        for command in &commands {
            let mut receipt =
                self.supervise(self.shell(command), command, commit.clone(), log, cancelled)?;
            if !receipt.end.is_success() {
                receipt
                    .command
                    .truncate(command.find('\n').unwrap_or(command.len()));
                failure = Some(receipt);
                break;
            }
        }
        let mut new = self.untracked()?;
        new.retain(|path| !there_before.contains(path));
        let build_folders = self.build_folders()?;
        let generated = self.generated_among(&new, &build_folders)?;
        let patterns: Vec<String> = new
            .iter()
            .chain(&build_folders)
            .map(|path| pattern_for(path))
            .collect();
        file::open_for_append(&self.repository.ignore_file())?
            .write_all(format!("{}\n", patterns.join("\n")).as_bytes())?;
        if !commands.is_empty() {
            self.switch_to(commit)?;
        }
        if !cancelled() {
            added.extend(patterns);
            added.extend(copied.iter().map(|path| pattern_for(path)));
            self.store(&Provisions {
                commit: commit.clone(),
                commands,
                added,
                generated,
                copied: copied
                    .into_iter()
                    .map(|path| (path.clone(), self.last_written(&path)))
                    .collect(),
                cached: self.tool_caches()?,
                failure: failure.clone(),
            })?;
        }
        Ok(failure)
    }

    fn still_serves(&self, old: &Provisions, commit: &Oid) -> Result<bool> {
        if !self.edited_copies(old).is_empty() {
            return Ok(false);
        }
        if old.commands.is_empty() || old.commit == *commit {
            return Ok(true);
        }
        let changed = self.git().changed_paths(&old.commit, commit, "ADMT")?;
        // There is no telling which files a generator reads.
        let is_input = |path: &String| !old.generated.is_empty() || discover::is_setup_input(path);
        Ok(!changed.iter().any(is_input))
    }

    /// Sweeps away what the last set-up generated, and has the next one run even if this one is cut short.
    fn remove_generated(&self, old: &mut Provisions) -> Result<()> {
        for path in old.generated.drain(..) {
            old.added.remove(&pattern_for(&path));
        }
        old.commands.clear();
        old.cached.clear();
        self.store(old)?;
        self.sweep()
    }

    /// The files from `.worktreeinclude` that are no longer as set-up left them.
    pub(super) fn edited_copies(&self, provisions: &Provisions) -> Vec<String> {
        let mut edited = provisions.copied.clone();
        edited.retain(|path, written| self.last_written(path) != *written);
        edited.into_keys().collect()
    }

    fn last_written(&self, path: &str) -> Option<SystemTime> {
        fs::symlink_metadata(self.file(path)).ok()?.modified().ok()
    }

    pub fn set_up_failure(&self) -> Option<Receipt> {
        self.provisions()?.failure
    }

    /// Runs a check on what the worktree holds, which the receipt will name as `tree`.
    pub fn run(
        &self,
        line: &str,
        tree: Oid,
        log: Option<&Path>,
        cancelled: &dyn Fn() -> bool,
    ) -> Result<Receipt> {
        let mut shell = self.shell(line);
        // Without it, test runners watch, write snapshots, or test the user's dev server in place of this tree.
        shell.env("CI", "true");
        self.supervise(shell, line, tree, log, cancelled)
    }

    fn shell(&self, line: &str) -> Command {
        let mut shell = process::shell(line, &self.path);
        self.set_environment(&mut shell);
        shell
    }

    fn supervise(
        &self,
        mut shell: Command,
        line: &str,
        tree: Oid,
        log: Option<&Path>,
        cancelled: &dyn Fn() -> bool,
    ) -> Result<Receipt> {
        let watch = Watch {
            total: Some(self.settings.check_limit),
            idle: Some(self.settings.idle_limit),
            log,
            end_strays: true,
            cancelled: Some(cancelled),
            ..Watch::default()
        };
        check::run(&mut shell, line, tree, watch)
    }

    /// What the index does not know, ignored or not.
    fn untracked(&self) -> Result<Vec<String>> {
        self.git()
            .list(&["ls-files", "-z", "--others", "--directory"])
    }

    /// The `target` folder of each crate and Maven module.
    fn build_folders(&self) -> Result<Vec<String>> {
        let mut folders = self.folders_with(&["Cargo.toml", "pom.xml"])?;
        if !folders.is_empty() && self.is_cargo_configured_to_share() {
            folders.push(String::new());
        }
        Ok(folders
            .into_iter()
            .map(|folder| folder + "target/")
            .collect())
    }

    pub(super) fn provisions(&self) -> Option<Provisions> {
        serde_json::from_slice(&fs::read(self.repository.dir.join(PROVISIONS)).ok()?).ok()
    }

    fn store(&self, provisions: &Provisions) -> Result<()> {
        file::write_derived(
            &self.repository.dir.join(PROVISIONS),
            serde_json::to_vec(provisions)?,
        )
    }

    /// Copies the ignored files that the checkout's `.worktreeinclude` lists, and returns them.
    fn copy_included(&self) -> Result<Vec<String>> {
        let mut copied = Vec::new();
        let root = &self.project.root;
        if !root.join(".worktreeinclude").is_file() {
            return Ok(copied);
        }
        let list = |rule: &str| {
            self.project
                .git()
                .list(&["ls-files", "-z", "--others", "--ignored", rule])
        };
        let ignored = list("--exclude-standard")?;
        for path in list("--exclude-from=.worktreeinclude")?
            .iter()
            .filter(|path| ignored.binary_search(path).is_ok())
        {
            let (source, copy) = (root.join(path), self.path.join(path));
            if source.is_file() {
                fs::create_dir_all(copy.parent().unwrap_or(&self.path))?;
                // A worker may have put a link here, to the very file that is copied.
                let _ = fs::remove_file(&copy);
                fs::copy(source, copy)?;
                copied.push(path.clone());
            }
        }
        Ok(copied)
    }
}

/// The ignore pattern that matches exactly this path.
fn pattern_for(path: &str) -> String {
    let escape = |c: char| {
        if r"\*?[ ".contains(c) {
            format!("\\{c}")
        } else {
            c.to_string()
        }
    };
    format!("/{}", path.chars().map(escape).collect::<String>())
}
