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

pub(super) struct Checkout {
    /// Its branch, or when it has none, its folder's name.
    pub name: String,
    pub path: PathBuf,
    /// `None` before the first commit.
    pub head: Option<Oid>,
    pub detached: bool,
}

/// What git keeps in a checkout's own folder while an operation waits to be finished.
const REBASES: [&str; 2] = ["rebase-merge", "rebase-apply"];
const MERGES: [&str; 3] = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD"];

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
        let last = edited.max(
            checkout
                .head
                .and_then(|head| committed.get(&*head).copied()),
        );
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
    let names: Vec<_> = checkouts
        .iter()
        .map(|checkout| checkout.name.clone())
        .collect();
    for Checkout {
        name,
        path,
        detached,
        ..
    } in &mut checkouts
    {
        if *detached && names.iter().filter(|other| *other == name).count() > 1 {
            *name = format!("{}/{name}", folder_name(path.parent().unwrap_or(path)));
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
        name: branch.map_or_else(|| folder_name(&path), str::to_owned),
        path,
        head: head.contains(|digit| digit != '0').then(|| Oid::new(head)),
        detached: branch.is_none(),
    })
}

/// The ref and the commit that a stopped rebase started from.
fn before_rebase(path: &Path) -> Option<(String, String)> {
    let git_dir = Repo::at(path)?.git_dir;
    let read = |name| {
        REBASES
            .iter()
            .find_map(|folder| fs::read_to_string(git_dir.join(folder).join(name)).ok())
    };
    read("head-name").zip(read("orig-head"))
}

/// The name of the current checkout. On a branch, this starts no process.
pub(super) fn own_name(repo: &Repo) -> Option<String> {
    let head = fs::read_to_string(repo.git_dir.join("HEAD")).ok()?;
    // With the reftable format, that file names a placeholder.
    if let Some(branch) = head.trim_end().strip_prefix("ref: refs/heads/")
        && branch != ".invalid"
    {
        return Some(branch.into());
    }
    let mut all = checkouts(&repo.git()).ok()?.into_iter();
    Some(all.find(|own| own.path == repo.root)?.name)
}

impl Checkout {
    /// The files that are staged, changed or untracked, and apart from them, the repositories that lie inside.
    pub fn uncommitted(&self) -> Result<(Vec<String>, Vec<String>)> {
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
        Ok(entries
            .iter()
            .filter_map(|entry| entry.get(3..).map(str::to_owned))
            .partition(|path| !path.ends_with('/')))
    }

    /// Whether git has stopped in the middle of a merge, a rebase or the like.
    pub fn is_midway(&self) -> bool {
        Repo::at(&self.path).is_some_and(|repo| {
            REBASES
                .iter()
                .chain(&MERGES)
                .any(|name| repo.git_dir.join(name).exists())
        })
    }

    /// A deleted file dates from the last change to the folder that held it.
    fn last_edit(&self) -> Option<Timestamp> {
        let modified = |path: &Path| fs::symlink_metadata(path).ok()?.modified().ok();
        let (files, _) = self.uncommitted().ok()?;
        let times = files
            .iter()
            .filter_map(|file| self.path.join(file).ancestors().find_map(modified));
        times.max()?.try_into().ok()
    }
}

fn commit_times(git: &Git, checkouts: &[Checkout]) -> Result<HashMap<String, Timestamp>> {
    let heads: String = checkouts
        .iter()
        .filter_map(|checkout| Some(format!("{}\n", checkout.head.as_ref()?)))
        .collect();
    let answer = git.feed(
        &[
            "rev-list",
            "--no-walk",
            "--timestamp",
            "--ignore-missing",
            "--stdin",
        ],
        heads.as_bytes(),
    )?;
    let read = |line: &str| {
        let (seconds, hash) = line.split_once(' ')?;
        Some((
            hash.to_owned(),
            Timestamp::from_second(seconds.parse().ok()?).ok()?,
        ))
    };
    Ok(String::from_utf8_lossy(&answer)
        .lines()
        .filter_map(read)
        .collect())
}

fn folder_name(path: &Path) -> String {
    path.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

/// Inside the git directory that all worktrees share, so that they find one room and none gains a file.
pub(super) fn state_folder(common_dir: &Path) -> PathBuf {
    common_dir.join("tao/standup")
}
