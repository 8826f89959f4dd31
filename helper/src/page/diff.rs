//! Which files a task changes. Their lines are in `patch.rs`, and are read one file at a time.

use std::path::Path;

use anyhow::{Result, bail};
use serde::Serialize;

use crate::engine::Run;
use crate::syntax::paths;
use crate::sys::git::{Git, Oid};

/// The difference between two trees.
#[derive(Serialize)]
pub struct DiffPart {
    source: DiffSource,
    before: Oid,
    after: Oid,
    files: Vec<DiffFile>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
enum DiffSource {
    /// All that the task has on the work branch.
    Branch,
    /// One of its commits, where they cannot be shown as one.
    Commit,
    /// Its work that is on no branch.
    Attempt,
    /// What it did to files that the checkout has uncommitted or ignored.
    Local,
}

#[derive(Serialize)]
struct DiffFile {
    path: String,
    /// Where a renamed file was.
    old_path: Option<String>,
    /// As git writes them, such as `100644`; `None` on the side that has no such file.
    old_mode: Option<String>,
    new_mode: Option<String>,
    added: usize,
    removed: usize,
    is_binary: bool,
    is_generated: bool,
}

pub fn of_task(run: &Run, id: &str) -> Result<Vec<DiffPart>> {
    let (state, git) = (run.state()?, run.git());
    let task = state.task(id)?;
    let commits: Vec<&Oid> = state.commits_of(id).collect();
    let mut parts = Vec::new();
    if let Some(attempt) = task.kept_attempt() {
        let (base, commit) = (attempt.base.clone(), &attempt.commit);
        parts.push(DiffPart::new(&git, DiffSource::Attempt, base, commit)?);
    }
    // The commits of a reverted task add up to nothing, so they are shown one by one.
    if task.commit().is_some()
        && let Some((last, earlier)) = commits.split_last()
        && let Some(before) = without_commits(&git, parent_tree(&git, last)?, earlier)?
    {
        parts.push(DiffPart::new(&git, DiffSource::Branch, before, last)?);
    } else {
        for commit in commits {
            let before = parent_tree(&git, commit)?;
            parts.push(DiffPart::new(&git, DiffSource::Commit, before, commit)?);
        }
    }
    for change in state.local_changes.iter().filter(|change| change.id == id) {
        let before = change.before.clone();
        let mut part = DiffPart::new(&git, DiffSource::Local, before, &change.after)?;
        part.files.retain(|file| change.paths.contains(&file.path));
        parts.push(part);
    }
    Ok(parts)
}

fn parent_tree(git: &Git, commit: &Oid) -> Result<Oid> {
    git.tree_of(&format!("{commit}^"))
}

/// Other tasks' commits may lie between a task's own, so those are undone one by one. `None` when that conflicts.
fn without_commits(git: &Git, mut tree: Oid, commits: &[&Oid]) -> Result<Option<Oid>> {
    for commit in commits.iter().rev() {
        let merge = git.replay(&tree, commit, &format!("{commit}^"))?;
        if !merge.conflicts.is_empty() {
            return Ok(None);
        }
        tree = merge.tree;
    }
    Ok(Some(tree))
}

impl DiffPart {
    fn new(git: &Git, source: DiffSource, before: Oid, after: &Oid) -> Result<Self> {
        Ok(Self {
            source,
            files: changed_files(git, &before, after)?,
            before,
            after: after.clone(),
        })
    }
}

/// git lists every file's modes and names, and then every file's counts in the same order.
fn changed_files(git: &Git, before: &str, after: &str) -> Result<Vec<DiffFile>> {
    let list = [
        "diff-tree",
        "-r",
        "-z",
        "--find-renames",
        "--raw",
        "--numstat",
    ];
    let fields = git.list(&[&list[..], &[before, after]].concat())?;
    let mut fields = fields.into_iter().peekable();
    let mut files = Vec::new();
    while let Some(record) = fields.next_if(|field| field.starts_with(':')) {
        let [old_mode, new_mode, _, _, status] = Vec::from_iter(record[1..].split(' '))[..] else {
            bail!("git diff-tree printed {record}");
        };
        let mode = |mode: &str| Some(mode.to_owned()).filter(|mode| mode != "000000");
        let old_path = if status.starts_with('R') {
            fields.next()
        } else {
            None
        };
        let path = fields.next().unwrap_or_default();
        files.push(DiffFile {
            is_generated: paths::is_foreign(&path) || paths::is_lockfile(&path),
            path,
            old_path,
            old_mode: mode(old_mode),
            new_mode: mode(new_mode),
            added: 0,
            removed: 0,
            is_binary: false,
        });
    }
    for file in &mut files {
        let record = fields.next().unwrap_or_default();
        let mut counts = record.split('\t').map(|count| count.parse().ok());
        match (counts.next().flatten(), counts.next().flatten()) {
            (Some(added), Some(removed)) => (file.added, file.removed) = (added, removed),
            _ => file.is_binary = true,
        }
        // A rename's two names follow its counts.
        if file.old_path.is_some() {
            fields.nth(1);
        }
    }
    // Each folder's own files stay together, as the list shows them.
    files.sort_by_cached_key(|file| Path::new(&file.path).parent().map(Path::to_owned));
    Ok(files)
}
