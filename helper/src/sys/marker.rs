//! Telling tao's worktrees from other folders.

use std::fs;
use std::path::{Path, PathBuf};

/// The file that makes a folder one of tao's worktrees. It holds the path of the checkout that it serves.
pub const WORKTREE_MARKER: &str = ".git/tao-checkout";
/// Where tao 0.1 made its worktrees, under a checkout's root. They have no marker.
pub const OLD_WORKTREES: &str = ".claude/worktrees";
pub const WORKTREE_PREFIX: &str = "tao-";

/// The checkout that `folder` serves, if it is the top of one of tao's worktrees.
pub fn checkout_served_by(folder: &Path) -> Option<PathBuf> {
    if let Ok(checkout) = fs::read_to_string(folder.join(WORKTREE_MARKER)) {
        return Some(checkout.into());
    }
    let is_old = folder.parent()?.ends_with(OLD_WORKTREES)
        && folder.file_name()?.to_str()?.starts_with(WORKTREE_PREFIX);
    folder
        .ancestors()
        .nth(3)
        .filter(|_| is_old)
        .map(PathBuf::from)
}

pub fn is_tao_worktree(folder: &Path) -> bool {
    checkout_served_by(folder).is_some()
}
