//! Worktrees and pull requests talk it over, starting from facts, and end with a tested merge that can be delivered.

mod activity;
mod display;
pub mod facts;
pub mod prs;
pub mod room;
mod store;
pub mod trial;
pub mod wording;
mod work;
pub mod worktrees;

pub use activity::Window;
