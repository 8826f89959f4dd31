//! Which files a task changes. Their lines are in `patch.rs`, and are read one file at a time.

use std::iter::zip;
use std::path::Path;

use anyhow::Result;
use serde::Serialize;

use crate::engine::Run;
use crate::syntax::paths;
use crate::sys::git::{ChangeKind, Git, Oid};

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

fn changed_files(git: &Git, before: &str, after: &str) -> Result<Vec<DiffFile>> {
    let mut files = Vec::new();
    for (change, counts) in zip(git.changes(before, after)?, git.line_counts(before, after)?) {
        let [old_mode, new_mode] = change.entries.map(|entry| Some(entry?.mode));
        let (added, removed) = counts.unwrap_or_default();
        files.push(DiffFile {
            is_generated: paths::is_foreign(&change.path) || paths::is_lockfile(&change.path),
            path: change.path,
            old_path: match change.kind {
                ChangeKind::Renamed { from } => Some(from),
                _ => None,
            },
            old_mode,
            new_mode,
            added,
            removed,
            is_binary: counts.is_none(),
        });
    }
    // Each folder's own files stay together, as the list shows them.
    files.sort_by_cached_key(|file| Path::new(&file.path).parent().map(Path::to_owned));
    Ok(files)
}
