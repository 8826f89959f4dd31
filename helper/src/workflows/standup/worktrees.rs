//! The user's worktrees, and when each last saw work.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use jiff::Timestamp;
use serde::Serialize;

use super::activity::{self, ActiveList, Window};
use crate::sys::git::{Git, Oid};
use crate::sys::repo::Repo;
use crate::sys::text::Phrase;
use crate::sys::{marker, parallel};

pub struct Checkout {
    /// Its branch, or when it has none, its folder's name.
    pub name: String,
    pub path: PathBuf,
    /// `None` before the first commit.
    pub head: Option<Oid>,
    pub detached: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct WorktreeRow {
    pub branch: String,
    pub path: PathBuf,
    pub current: bool,
    pub detached: bool,
    pub last_activity: Option<String>,
    pub last_activity_ms: i64,
    pub age: Phrase,
}

/// Those active within `window`, newest first.
pub fn list(repo: &Repo, window: Window) -> Result<ActiveList<WorktreeRow>> {
    let checkouts = checkouts(&repo.git())?;
    let committed = commit_times(&repo.git(), &checkouts)?;
    let edited = parallel::map(&checkouts, Checkout::last_edit);
    let mut rows = Vec::new();
    for (checkout, edited) in checkouts.into_iter().zip(edited) {
        let last = edited.max(checkout.head.and_then(|head| committed.get(&head).copied()));
        if window.holds(last) {
            rows.push(WorktreeRow {
                branch: checkout.name,
                current: checkout.path == repo.root,
                path: checkout.path,
                detached: checkout.detached,
                last_activity: last.map(activity::iso),
                last_activity_ms: activity::milliseconds(last),
                age: activity::age(last),
            });
        }
    }
    rows.sort_by_key(|row| Reverse(row.last_activity_ms));
    Ok(ActiveList(rows))
}

/// The main checkout first. Bare repositories, folders that are gone and tao's own are left out.
pub(super) fn checkouts(git: &Git) -> Result<Vec<Checkout>> {
    let answer = git.run(&["worktree", "list", "--porcelain", "-z"])?;
    let mut checkouts: Vec<_> = answer.split("\0\0").filter_map(parse_checkout).collect();
    // Some tools give every detached worktree the repository's name, each in a folder of its own.
    let names: Vec<_> = checkouts.iter().map(|it| it.name.clone()).collect();
    for checkout in checkouts.iter_mut().filter(|checkout| checkout.detached) {
        if names.iter().filter(|name| **name == checkout.name).count() > 1 {
            let above = last_name(checkout.path.parent().unwrap_or(&checkout.path));
            checkout.name = format!("{above}/{}", checkout.name);
        }
    }
    Ok(checkouts)
}

/// One record of `git worktree list`.
fn parse_checkout(record: &str) -> Option<Checkout> {
    let field = |label: &str| record.split('\0').find_map(|line| line.strip_prefix(label));
    let path = dunce::canonicalize(field("worktree ")?).ok()?;
    if marker::is_tao_worktree(&path) || field("prunable").is_some() {
        return None;
    }
    // git detaches HEAD during a rebase, but the worktree still belongs to its branch.
    let rebased = field("detached").and_then(|_| before_rebase(&path));
    let (branch, head) = match &rebased {
        Some((branch, head)) => (branch.trim().strip_prefix("refs/heads/"), head.trim()),
        None => (field("branch refs/heads/"), field("HEAD ")?),
    };
    Some(Checkout {
        name: branch.map_or_else(|| last_name(&path), str::to_owned),
        path,
        head: head.contains(|digit| digit != '0').then(|| Oid::new(head)),
        detached: branch.is_none(),
    })
}

/// The ref and the commit that a stopped rebase started from.
fn before_rebase(path: &Path) -> Option<(String, String)> {
    let git_dir = Repo::at(path)?.git_dir;
    let folders = ["rebase-merge", "rebase-apply"].map(|folder| git_dir.join(folder));
    let folder = folders.iter().find(|folder| folder.exists())?;
    let read = |name| fs::read_to_string(folder.join(name)).ok();
    read("head-name").zip(read("orig-head"))
}

impl Checkout {
    /// The files that are staged, changed or untracked. A repository that lies inside is none.
    pub fn uncommitted(&self) -> Result<Vec<String>> {
        // Threads only get in each other's way when several worktrees are read at once.
        let args = [
            "-c",
            "core.preloadIndex=false",
            "status",
            "--porcelain",
            "-z",
            "--untracked-files=all",
            "--no-renames",
            "--ignore-submodules=dirty",
        ];
        let entries = Git::at(&self.path).list(&args)?;
        let files = entries.iter().filter(|entry| !entry.ends_with('/'));
        Ok(files.map(|entry| entry[3..].to_owned()).collect())
    }

    /// A deleted file dates from the last change to the folder that held it.
    fn last_edit(&self) -> Option<Timestamp> {
        let modified = |path: &Path| fs::symlink_metadata(path).ok()?.modified().ok();
        let files = self.uncommitted().ok()?;
        let times = files
            .iter()
            .filter_map(|file| self.path.join(file).ancestors().find_map(modified));
        times.max()?.try_into().ok()
    }
}

/// When each checkout's last commit was made, by its hash.
fn commit_times(git: &Git, checkouts: &[Checkout]) -> Result<HashMap<Oid, Timestamp>> {
    // `HEAD` is there for a repository with no commit, since git wants at least one revision.
    let mut args = vec![
        "rev-list",
        "--no-walk",
        "--timestamp",
        "--ignore-missing",
        "HEAD",
    ];
    args.extend(
        checkouts
            .iter()
            .filter_map(|checkout| checkout.head.as_deref()),
    );
    args.push("--");
    let mut times = HashMap::new();
    for line in git.run(&args)?.lines() {
        if let Some((seconds, hash)) = line.split_once(' ') {
            times.insert(Oid::new(hash), Timestamp::from_second(seconds.parse()?)?);
        }
    }
    Ok(times)
}

/// The last part of a path.
pub(super) fn last_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().display().to_string()
}
