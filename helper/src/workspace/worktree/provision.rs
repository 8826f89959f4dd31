//! What a worktree holds besides the commit: installed dependencies and copied files. None of it is ever committed.

use std::collections::BTreeSet;
use std::fs;
use std::io::Write;
use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::handle::Worktree;
use crate::model::Receipt;
use crate::sys::file;
use crate::sys::git::Oid;
use crate::sys::process::{self, Watch};
use crate::workspace::{check, discover};

/// What the last set-up did.
#[derive(Serialize, Deserialize)]
struct Provisions {
    commit: Oid,
    commands: Vec<String>,
    /// A pattern for each path that it added.
    added: BTreeSet<String>,
    failure: Option<Receipt>,
}

impl Worktree<'_> {
    /// Sets the worktree up for `commit`, which it holds, unless that is done and no lockfile has changed since.
    /// Returns the set-up command that failed, now or last time.
    pub fn provision(
        &self,
        commit: &Oid,
        log: Option<&Path>,
        cancelled: &dyn Fn() -> bool,
    ) -> Result<Option<Receipt>> {
        let commands = self
            .settings
            .setup
            .clone()
            .unwrap_or_else(|| discover::setup(&self.path));
        let old = self.provisions();
        if let Some(old) = old.as_ref().filter(|old| old.commands == commands)
            && (commands.is_empty() || !self.inputs_differ(&old.commit, commit)?)
        {
            return Ok(old.failure.clone());
        }
        let mut own = self.copy_included()?;
        own.extend(self.build_folders()?);
        let there_before = self.untracked()?;
        let mut failure = None;
        for command in &commands {
            let mut receipt = self.run(command, commit.clone(), log, cancelled)?;
            if !receipt.end.is_success() {
                receipt
                    .command
                    .truncate(command.find('\n').unwrap_or(command.len()));
                failure = Some(receipt);
                break;
            }
        }
        let new: Vec<String> = self
            .untracked()?
            .iter()
            .filter(|path| !there_before.contains(path))
            .map(|path| pattern_for(path))
            .collect();
        file::open_for_append(&self.repository.ignore_file())?
            .write_all(format!("{}\n", new.join("\n")).as_bytes())?;
        if !commands.is_empty() {
            self.switch_to(commit)?;
        }
        if !cancelled() {
            let added = old
                .into_iter()
                .flat_map(|old| old.added)
                .chain(new)
                .chain(own.iter().map(|path| pattern_for(path)))
                .collect();
            let provisions = Provisions {
                commit: commit.clone(),
                commands,
                added,
                failure: failure.clone(),
            };
            file::write_derived(
                &self.repository.dir.join("tao-provisions.json"),
                serde_json::to_vec(&provisions)?,
            )?;
        }
        Ok(failure)
    }

    pub fn set_up_failure(&self) -> Option<Receipt> {
        self.provisions()?.failure
    }

    /// Runs a check or a set-up command on what the worktree holds, which the receipt will name as `tree`.
    pub fn run(
        &self,
        line: &str,
        tree: Oid,
        log: Option<&Path>,
        cancelled: &dyn Fn() -> bool,
    ) -> Result<Receipt> {
        let mut shell = process::shell(line, &self.path);
        self.set_environment(&mut shell);
        let (total, idle) = (
            Some(self.settings.check_limit),
            Some(self.settings.idle_limit),
        );
        check::run(
            &mut shell,
            line,
            tree,
            Watch {
                total,
                idle,
                log,
                end_strays: true,
                cancelled: Some(cancelled),
                ..Watch::default()
            },
        )
    }

    /// What the index does not know, ignored or not.
    fn untracked(&self) -> Result<Vec<String>> {
        self.git()
            .list(&["ls-files", "-z", "--others", "--directory"])
    }

    /// The `target` folder of each crate and Maven module.
    fn build_folders(&self) -> Result<Vec<String>> {
        let manifests = self.git().list(&[
            "ls-files",
            "-z",
            ":(glob)**/Cargo.toml",
            ":(glob)**/pom.xml",
        ])?;
        Ok(manifests
            .iter()
            .map(|manifest| {
                format!(
                    "{}target/",
                    &manifest[..manifest.rfind('/').map_or(0, |slash| slash + 1)]
                )
            })
            .collect())
    }

    /// A pattern for each path that belongs here although no commit has it.
    pub(super) fn provisioned(&self) -> BTreeSet<String> {
        self.provisions()
            .map(|provisions| provisions.added)
            .unwrap_or_default()
    }

    fn provisions(&self) -> Option<Provisions> {
        serde_json::from_slice(&fs::read(self.repository.dir.join("tao-provisions.json")).ok()?)
            .ok()
    }

    fn inputs_differ(&self, one: &Oid, other: &Oid) -> Result<bool> {
        let changed = || {
            self.git()
                .list(&["diff-tree", "-r", "-z", "--name-only", one, other])
        };
        Ok(one != other && changed()?.iter().any(|path| discover::is_setup_input(path)))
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
