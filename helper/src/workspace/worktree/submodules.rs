//! Submodules in a worktree, however deep: filled from the user's copies, and never part of a task's commit.

use std::path::Path;

use anyhow::Result;

use super::handle::Worktree;
use super::repository;
use crate::sys::git::Git;

impl Worktree<'_> {
    /// Puts each submodule that the user has checked out at its recorded commit, with no network.
    pub(super) fn update_submodules(&self) -> Result<()> {
        update(&self.git(), &self.project.root)
    }

    /// What has been changed inside submodules, as a patch from the worktree's root. No commit here can hold it.
    pub fn submodule_patch(&self) -> Result<Vec<u8>> {
        changes(&self.git(), "")
    }
}

/// `users` is the user's copy of the repository that `parent` runs in.
fn update(parent: &Git, users: &Path) -> Result<()> {
    for (section, path) in submodules(parent)? {
        let source = users.join(&path);
        if source.join(".git").exists() {
            let settings = [
                "protocol.file.allow=always".to_owned(),
                format!("{section}.url={}", source.display()),
                format!("{section}.active=true"),
            ];
            let git = settings.into_iter().fold(parent.clone(), Git::with_setting);
            git.run(&[
                "submodule",
                "--quiet",
                "update",
                "--force",
                "--checkout",
                "--",
                &path,
            ])?;
        }
        if let Some(submodule) = git_in(parent, &path) {
            submodule.run(&["clean", "-ffdq"])?;
            repository::refuse_pushes(&submodule)?;
            update(&submodule, &source)?;
        }
    }
    Ok(())
}

/// `prefix` leads from the worktree's root to `parent`.
fn changes(parent: &Git, prefix: &str) -> Result<Vec<u8>> {
    let mut patch = Vec::new();
    for (_, path) in submodules(parent)? {
        if let Some(submodule) = git_in(parent, &path) {
            let prefix = format!("{prefix}{path}/");
            submodule.ask(&["add", "--all", "--ignore-errors"])?;
            let (from, to) = (
                format!("--src-prefix=a/{prefix}"),
                format!("--dst-prefix=b/{prefix}"),
            );
            let diff = [
                "diff-index",
                "--cached",
                "--patch",
                "--binary",
                &from,
                &to,
                "HEAD",
            ];
            patch.extend(submodule.feed(&diff, b"")?);
            patch.extend(changes(&submodule, &prefix)?);
        }
    }
    Ok(patch)
}

/// Each one's section of `.gitmodules`, and its path.
fn submodules(git: &Git) -> Result<Vec<(String, String)>> {
    if !git.dir().join(".gitmodules").exists() {
        return Ok(Vec::new());
    }
    let entries = git
        .ask(&[
            "config",
            "--null",
            "--file=.gitmodules",
            "--get-regexp",
            r"\.path$",
        ])?
        .unwrap_or_default();
    let entries = entries
        .split('\0')
        .filter_map(|entry| entry.split_once('\n'));
    // The file is the worker's to edit, so each path must lead further in.
    let inside = entries.filter(|(_, path)| {
        !path.starts_with('/') && !path.contains("..") && Path::new(path).file_name().is_some()
    });
    Ok(inside
        .map(|(key, path)| (key.trim_end_matches(".path").to_owned(), path.to_owned()))
        .collect())
}

fn git_in(parent: &Git, path: &str) -> Option<Git> {
    let folder = parent.dir().join(path);
    (folder.join(".git").is_file() && !folder.is_symlink()).then(|| Git::at(folder))
}
