//! The one way by which a user's uncommitted files enter a commit. New files that look like secrets stay out.

use std::fs::{self, File};
use std::io::Read;

use anyhow::Result;

use super::credentials;
use crate::sys::git::{Git, Oid};
use crate::sys::name;

/// How much of each file is searched. A file of credentials is small, and a data set may be gigabytes.
const BYTES_SEARCHED: u64 = 1 << 20;

/// A checkout as it is, without ignored files, nested repositories and secrets.
pub struct Snapshot {
    pub tree: Oid,
    /// The new files that were left out.
    pub secrets: Vec<String>,
}

impl Snapshot {
    /// It changes neither the files nor the index.
    pub fn take(git: &Git) -> Result<Self> {
        let scratch = tempfile::tempdir()?;
        let git = git.with_index_copy(&scratch.path().join("index"))?;

        // A careless `git add .` is not yet a choice to commit a secret.
        let mut secrets = git.list(&[
            "diff-index",
            "--cached",
            "-z",
            "--name-only",
            "--diff-filter=A",
            "HEAD",
            "--",
        ])?;
        secrets.retain(|path| is_secret(&git, path));
        git.feed(
            &["update-index", "--force-remove", "-z", "--stdin"],
            &name::nul_terminated(&secrets),
        )?;

        secrets.extend(stage_all(&git)?);
        secrets.sort();
        secrets.dedup();
        Ok(Self {
            tree: git.write_tree_since("HEAD")?,
            secrets,
        })
    }
}

/// As `git add --all`, but for the untracked secrets, which it returns.
pub(super) fn stage_all(git: &Git) -> Result<Vec<String>> {
    git.run(&["add", "--update"])?;
    let (secrets, others): (Vec<_>, Vec<_>) = untracked_files(git)?
        .into_iter()
        .partition(|path| is_secret(git, path));
    git.feed(
        &[
            "update-index",
            "--add",
            "--remove",
            "--replace",
            "-z",
            "--stdin",
        ],
        &name::nul_terminated(&others),
    )?;
    Ok(secrets)
}

pub fn untracked_secrets(git: &Git) -> Result<Vec<String>> {
    let mut files = untracked_files(git)?;
    files.retain(|path| is_secret(git, path));
    Ok(files)
}

fn untracked_files(git: &Git) -> Result<Vec<String>> {
    let mut paths = git.list(&["ls-files", "-z", "--others", "--exclude-standard"])?;
    // A nested repository is listed as a folder.
    paths.retain(|path| !path.ends_with('/'));
    Ok(paths)
}

pub fn is_secret(git: &Git, path: &str) -> bool {
    let file = git.file(path);
    // Of a link, git stores only where it points.
    if !fs::symlink_metadata(&file).is_ok_and(|it| it.is_file()) {
        return false;
    }
    if credentials::is_named_as_secret(path) {
        return true;
    }
    let mut content = Vec::new();
    let read = File::open(file).and_then(|it| it.take(BYTES_SEARCHED).read_to_end(&mut content));
    read.is_ok() && credentials::holds_secret(path, &content)
}
