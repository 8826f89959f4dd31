//! Where work is done and checked: the project, its worktrees, their set-up, and finding and running checks.

pub mod check;
mod credentials;
pub mod discover;
mod location;
mod output;
mod project;
mod settings;
pub mod snapshot;
mod worktree;

pub use location::is_writable;
pub use project::Project;
pub use settings::RunSettings;
pub use worktree::{IgnoredWork, Worktree};
