//! Running git in one folder.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use anyhow::{Result, bail};

use crate::sys::problem::Problem;
use crate::sys::text::phrase;
use crate::sys::{name, process};

/// Settings that keep git from leaving a process behind, waiting for a passphrase or balking at a line end.
const QUIET: [&str; 7] = [
    "core.safecrlf=false",
    "gc.auto=0",
    "maintenance.auto=false",
    "core.fsmonitor=false",
    "core.quotePath=false",
    "commit.gpgSign=false",
    "submodule.recurse=false",
];

/// The environment in which git commits in tao's own name.
pub const TAO_IDENTITY: [(&str, &str); 4] = [
    ("GIT_AUTHOR_NAME", "tao"),
    ("GIT_AUTHOR_EMAIL", "tao@localhost"),
    ("GIT_COMMITTER_NAME", "tao"),
    ("GIT_COMMITTER_EMAIL", "tao@localhost"),
];

/// git in one folder.
#[derive(Debug, Clone)]
pub struct Git {
    pub(super) dir: PathBuf,
    env: Vec<(String, OsString)>,
    settings: Vec<String>,
}

impl Git {
    pub fn at(dir: impl Into<PathBuf>) -> Self {
        Self {
            dir: dir.into(),
            env: Vec::new(),
            settings: Vec::new(),
        }
    }

    /// For a folder whose git directory is kept elsewhere.
    pub fn with_git_dir(&self, git_dir: &Path) -> Self {
        self.with("GIT_DIR", git_dir)
            .with("GIT_WORK_TREE", &self.dir)
    }

    /// The same repository through another index file, which leaves the real one alone.
    pub fn with_index(&self, index: &Path) -> Self {
        self.with("GIT_INDEX_FILE", index)
    }

    /// With a `key=value` on top of the user's configuration.
    pub fn with_setting(mut self, setting: impl Into<String>) -> Self {
        self.settings.push(setting.into());
        self
    }

    pub(super) fn with(&self, name: &str, value: impl AsRef<OsStr>) -> Self {
        let mut git = self.clone();
        git.env.push((name.to_owned(), value.as_ref().to_owned()));
        git
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// git as the user has configured it.
    fn plain_command(&self) -> Command {
        let mut command = process::command("git");
        command
            .current_dir(&self.dir)
            .envs(self.env.iter().cloned());
        command
    }

    /// A git command that runs the project's hooks, and so needs [`process::supervise`].
    pub fn command_with_hooks(&self) -> Command {
        let mut command = self.plain_command();
        command.env("GIT_OPTIONAL_LOCKS", "0");
        for setting in QUIET
            .into_iter()
            .chain(self.settings.iter().map(String::as_str))
        {
            command.args(["-c", setting]);
        }
        command
    }

    /// A git command that runs no hooks.
    pub fn command(&self, args: &[impl AsRef<OsStr>]) -> Command {
        let mut command = self.command_with_hooks();
        command.args(["-c", "core.hooksPath=/dev/null"]).args(args);
        command
    }

    /// What git printed, less the final newline. Any failure is an error.
    pub fn run(&self, args: &[impl AsRef<OsStr>]) -> Result<String> {
        self.feed(args, b"").map(|bytes| printed(&bytes))
    }

    /// As [`Self::run`] with `input` on stdin, and the output untouched.
    pub fn feed(&self, args: &[impl AsRef<OsStr>], input: &[u8]) -> Result<Vec<u8>> {
        Ok(self.output(args, input, 0)?.stdout)
    }

    /// For the commands that say "no" by exiting 1.
    pub fn ask(&self, args: &[impl AsRef<OsStr>]) -> Result<Option<String>> {
        let output = self.output(args, b"", 1)?;
        Ok(output.status.success().then(|| printed(&output.stdout)))
    }

    /// The fields of a command that was given `-z`. File names among them are as [`name`] holds them.
    pub fn list(&self, args: &[impl AsRef<OsStr>]) -> Result<Vec<String>> {
        Ok(name::from_bytes(&self.feed(args, b"")?)
            .split_terminator('\0')
            .map(str::to_owned)
            .collect())
    }

    /// A setting as the user has it, without the overrides that tao's other calls carry.
    pub fn configured(&self, query: &[&str]) -> Result<Option<String>> {
        let output = process::capture(self.plain_command().arg("config").args(query), b"")?;
        Ok(output.status.success().then(|| printed(&output.stdout)))
    }

    /// Untracked folders that are repositories of their own, which git cannot add as files.
    pub fn nested_repositories(&self) -> Result<Vec<String>> {
        let mut untracked = self.list(&["ls-files", "-z", "--others", "--exclude-standard"])?;
        untracked.retain(|path| path.ends_with('/'));
        Ok(untracked)
    }

    /// Where a file that git has named is.
    pub fn file(&self, path: &str) -> PathBuf {
        self.dir.join(name::to_path(path))
    }

    /// The checked-out branch; `None` when HEAD is detached.
    pub fn branch(&self) -> Result<Option<String>> {
        Ok(Some(self.run(&["branch", "--show-current"])?).filter(|name| !name.is_empty()))
    }

    /// Any exit code above `highest_code` is an error.
    pub(super) fn output(
        &self,
        args: &[impl AsRef<OsStr>],
        input: &[u8],
        highest_code: i32,
    ) -> Result<Output> {
        let output = process::capture(&mut self.command(args), input)?;
        if output
            .status
            .code()
            .is_some_and(|code| (0..=highest_code).contains(&code))
        {
            return Ok(output);
        }
        let (verb, complaint) = (args[0].as_ref().display(), printed(&output.stderr));
        let message = phrase!(
            "git {verb} failed: {complaint}",
            "git {verb} 失败：{complaint}"
        );
        bail!(Problem::new("git", message))
    }
}

pub(super) fn printed(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes)
        .trim_end_matches('\n')
        .to_owned()
}
