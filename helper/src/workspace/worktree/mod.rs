//! tao's own worktrees, in which workers work and checks run.

mod environment;
mod handle;
mod ignored;
mod provision;
mod repository;
mod submodules;

pub use handle::Worktree;
pub use ignored::IgnoredWork;
