//! Worktrees and pull requests talk it over, starting from facts, and end with a tested merge plan.

mod activity;
pub mod facts;
pub mod prs;
pub mod room;
pub mod trial;
mod work;
pub mod worktrees;

use std::path::{Path, PathBuf};

pub use activity::Window;

/// Inside the git directory that all worktrees share, so that they find one room and none gains a file.
fn state_folder(common_dir: &Path) -> PathBuf {
    common_dir.join("tao/standup")
}
