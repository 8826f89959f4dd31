//! Work on files that the user has not committed, such as today's note, or that git ignores.
//!
//! The worker starts from a commit that has them on top of the branch's tip, and that is itself on no branch. What it
//! does to them is checked with the rest, but is kept out of the task's commit: a draft or an ignored report must not be
//! pushed by accident. `tao apply` merges it into the files on the disk, which stay as uncommitted as they were.

use std::collections::BTreeMap;
use std::fs;

use anyhow::Result;
use serde::Serialize;

use super::run::{Run, slug};
use crate::model::{Attempt, Event, LocalChange, Spec};
use crate::syntax::paths;
use crate::sys::file::{self, MAX_TEXT_BYTES};
use crate::sys::git::{Git, Oid};
use crate::sys::name;
use crate::workspace::snapshot;

/// The message by which such a starting commit is known.
const WITH_NOTES: &str = "The user's uncommitted notes";

/// Each file's path, and the blob that it holds.
type Blobs = BTreeMap<String, Oid>;

/// The commit for a task's worker to start from: `tip`, with `notes` as they are on the disk and the local changes of
/// earlier tasks.
pub(super) fn start_for(run: &Run, id: &str, tip: Oid, mut notes: Vec<String>) -> Result<Oid> {
    let (state, git) = (run.state()?, run.git());
    let mut earlier: Vec<&LocalChange> = state.local_changes.iter().collect();
    earlier.retain(|change| {
        change.id == id || state.unapplied_local_changes().any(|it| it == *change)
    });
    notes.retain(|path| may_enter_git(&git, path));
    notes.extend(earlier.iter().flat_map(|change| change.paths.clone()));
    if notes.is_empty() {
        return Ok(tip);
    }
    let mut blobs = store(&git, &notes)?;
    for change in earlier {
        merge(&git, &mut blobs, change)?;
    }
    git.commit_tree(&tree_with(&git, &tip, &blobs)?, &[&tip], WITH_NOTES)
}

/// Adds to a worker's `tree` those of its `ignored` files that the task is to deliver, and takes them off that list.
pub(super) fn add_deliverables(
    run: &Run,
    spec: &Spec,
    worktree: &Git,
    tree: Oid,
    ignored: &mut Vec<String>,
) -> Result<Oid> {
    let git = run.git();
    let mut blobs = Blobs::new();
    for path in ignored.iter() {
        if is_ignored_deliverable(&git, spec, path) && may_enter_git(worktree, path) {
            blobs.insert(
                path.clone(),
                blob_of(&git, &fs::read(worktree.file(path))?, path)?,
            );
        }
    }
    if blobs.is_empty() {
        return Ok(tree);
    }
    ignored.retain(|path| !blobs.contains_key(path));
    tree_with(&git, &tree, &blobs)
}

/// The part of an attempt that stays out of its commit.
pub(super) fn part_of(run: &Run, spec: &Spec, attempt: &Attempt) -> Result<Option<LocalChange>> {
    let (git, Attempt { base, commit, .. }) = (run.git(), attempt);
    let mut paths = git.changed_paths(base, commit, "A")?;
    paths.retain(|path| is_ignored_deliverable(&git, spec, path));
    if git.run(&[
        "log",
        "-1",
        "--no-show-signature",
        "--format=%s",
        base,
        "--",
    ])? == WITH_NOTES
    {
        let notes = git.changed_paths(&format!("{base}^"), base, "AM")?;
        let changed = git.changed_paths(base, commit, "MDT")?;
        paths.extend(changed.into_iter().filter(|path| notes.contains(path)));
    }
    if paths.is_empty() {
        return Ok(None);
    }
    Ok(Some(LocalChange {
        id: spec.id.clone(),
        before: base.clone(),
        after: commit.clone(),
        paths,
    }))
}

/// A file that `tao apply` wrote and did not commit.
#[derive(Debug, Serialize)]
pub struct WrittenFile {
    pub path: String,
    /// The user had changed the file since the worker saw it, so it holds the lines of both, or lies beside theirs.
    pub was_edited_meanwhile: bool,
}

/// Writes into the checkout the local changes of the tasks named, or of all. It cannot conflict.
pub(super) fn apply(run: &Run, checkout: &Git, ids: &[String]) -> Result<Vec<WrittenFile>> {
    let state = run.state()?;
    let mut written: Vec<WrittenFile> = Vec::new();
    for change in state.unapplied_local_changes() {
        if !ids.is_empty() && !ids.contains(&change.id) {
            continue;
        }
        let mut blobs = store(checkout, &change.paths)?;
        for file in merge(checkout, &mut blobs, change)? {
            let as_path = name::to_path(&format!("--path={}", file.path));
            let show = [
                "cat-file".into(),
                "--filters".into(),
                as_path,
                blobs[&file.path].to_string().into(),
            ];
            file::write(&checkout.file(&file.path), checkout.feed(&show, b"")?)?;
            match written.iter_mut().find(|earlier| earlier.path == file.path) {
                Some(earlier) => earlier.was_edited_meanwhile |= file.was_edited_meanwhile,
                None => written.push(file),
            }
        }
        run.record(Event::LocalChangeApplied(change.after.clone()))?;
    }
    Ok(written)
}

/// Makes `change` to the files as `blobs` has them, and returns those that it touched. Nothing of the user's is lost.
fn merge(git: &Git, blobs: &mut Blobs, change: &LocalChange) -> Result<Vec<WrittenFile>> {
    let mut touched = Vec::new();
    for path in &change.paths {
        let version = |commit: &Oid| git.resolve(&format!("{commit}:{path}"));
        // A file that the worker deleted stays.
        let (before, Some(after)) = (version(&change.before)?, version(&change.after)?) else {
            continue;
        };
        let users = blobs
            .get(path)
            .filter(|&now| Some(now) != before.as_ref() && *now != after);
        let was_edited_meanwhile = users.is_some();
        let (path, blob) = match users {
            None => (path.clone(), after),
            Some(users) if paths::is_document(path) => (
                path.clone(),
                union(git, path, [Some(users), before.as_ref(), Some(&after)])?,
            ),
            Some(_) => (name_beside(git, path, &change.id), after),
        };
        blobs.insert(path.clone(), blob);
        touched.push(WrittenFile {
            path,
            was_edited_meanwhile,
        });
    }
    Ok(touched)
}

/// Merges the user's version, the common one and the worker's. Where they clash, as when both add to the end of a note,
/// it keeps the lines of both.
fn union(git: &Git, path: &str, versions: [Option<&Oid>; 3]) -> Result<Oid> {
    let scratch = tempfile::tempdir()?;
    let mut command = ["merge-file", "--stdout", "--union"]
        .map(Into::into)
        .to_vec();
    for (number, blob) in versions.into_iter().enumerate() {
        let content = match blob {
            Some(blob) => git.feed(&["cat-file", "blob", blob], b"")?,
            None => Vec::new(),
        };
        let copy = scratch.path().join(number.to_string());
        fs::write(&copy, content)?;
        command.push(copy);
    }
    blob_of(git, &git.feed(&command, b"")?, path)
}

/// A free name such as `prices.T003.csv`.
fn name_beside(git: &Git, path: &str, id: &str) -> String {
    let extension = paths::extension(path);
    let mut name = path.to_owned();
    loop {
        name = match name.strip_suffix(&format!(".{extension}")) {
            Some(stem) => format!("{stem}.{}.{extension}", slug(id)),
            None => format!("{name}.{}", slug(id)),
        };
        if !git.file(&name).exists() {
            return name;
        }
    }
}

/// Prose, or a file that the task names or whose folder it names. Any other ignored file may be what a test left behind.
fn is_ignored_deliverable(git: &Git, spec: &Spec, path: &str) -> bool {
    let (request, file_name) = (spec.describe(), paths::file_name(path));
    let folder = &path[..path.len() - file_name.len()];
    let is_in_named_folder =
        !folder.is_empty() && request.contains(folder) && paths::is_document_or_data(path);
    let is_named =
        request.contains(path) || (file_name.contains('.') && request.contains(file_name));
    let is_ignored = ["check-ignore", "--quiet", "--no-index", "--", path];
    (paths::is_prose(path) || is_named || is_in_named_folder)
        && git.ask(&is_ignored).is_ok_and(|yes| yes.is_some())
}

/// Whether a file is an ordinary one, of a size to keep a copy of, and holds no secret.
fn may_enter_git(git: &Git, path: &str) -> bool {
    let metadata = fs::symlink_metadata(git.file(path));
    metadata.is_ok_and(|file| file.is_file() && file.len() <= MAX_TEXT_BYTES)
        && !snapshot::is_secret(git, path)
}

/// Stores those of these files that are in the checkout, as `git add` would.
fn store(git: &Git, paths: &[String]) -> Result<Blobs> {
    let present: Vec<&String> = paths
        .iter()
        .filter(|path| git.file(path).is_file())
        .collect();
    let mut blobs = Blobs::new();
    // Windows takes a command line of 32,000 characters.
    for batch in present.chunks(100) {
        let mut command = ["hash-object", "-w", "--"].map(Into::into).to_vec();
        command.extend(batch.iter().map(|path| name::to_path(path)));
        for (path, blob) in batch.iter().zip(git.run(&command)?.lines()) {
            blobs.insert((*path).clone(), Oid::new(blob));
        }
    }
    Ok(blobs)
}

/// `path` picks the conversions that apply, such as that of line ends.
fn blob_of(git: &Git, content: &[u8], path: &str) -> Result<Oid> {
    let blob = git.feed(&["hash-object", "-w", "--stdin", "--path", path], content)?;
    Ok(Oid::new(String::from_utf8(blob)?.trim()))
}

fn tree_with(git: &Git, tree: &str, blobs: &Blobs) -> Result<Oid> {
    let entries = blobs
        .iter()
        .map(|(path, blob)| format!("100644 {blob}\t{path}"));
    git.with_entries(tree, &Vec::from_iter(entries))
}
