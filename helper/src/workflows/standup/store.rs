//! Where standup keeps its files and refs.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::sys::git::{Git, Oid};

pub const REFS: &str = "refs/tao/standup";

/// Inside the git directory that all worktrees share, so that they find one room and none gains a file.
pub fn path(common_dir: &Path, name: &str) -> PathBuf {
    common_dir.join("tao/standup").join(name)
}

/// Puts a commit under one of standup's refs, and returns the ref's full name.
pub fn keep(git: &Git, name: &str, commit: &Oid) -> Result<String> {
    let kept = format!("{REFS}/{name}");
    git.run(&["update-ref", &kept, commit])?;
    Ok(kept)
}
