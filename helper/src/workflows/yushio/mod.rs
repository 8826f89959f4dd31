//! Recurring work with guardrails, and the sweep for drift between memory, docs and code.
//!
//! A loop is one standing run that gains a task each round. The host's scheduler starts the rounds.
//! A round goes `begin`, `take`, the maker's `brief`, the checker's `review` and `verdict`, `land`, `end`.
//! A script may edit the worktree itself, and needs only `begin`, `land` and `end`.

mod begin;
pub mod compare;
mod draft;
mod end;
mod guardrails;
mod land;
mod migration;
mod policy;
pub mod propose;
mod setup;
mod stall;
mod state;
mod status;
mod sweep;
mod views;
mod wording;

pub use setup::{InitOptions, Yushio, home, note};
pub use state::Section;
pub use sweep::{Sweep, memory_folder};
