//! Recurring work with guardrails, and the sweep for drift between memory, docs and code.
//!
//! Each loop is one standing run that gains a task each round. The host's scheduler starts the rounds.
//! A round goes `begin`, `take`, the maker's `brief`, the checker's `review` and `verdict`, `land`, `end`.
//! A script may edit the worktree itself, and needs only `begin`, `land` and `end`.

mod begin;
pub mod compare;
mod draft;
mod end;
mod guardrails;
mod inbox;
mod items;
mod land;
mod lines;
mod migration;
mod place;
mod policy;
pub mod propose;
mod refusals;
mod related;
mod setup;
mod specs;
mod stall;
mod state;
mod status;
mod sweep;
mod sweep_wording;
mod views;
mod wording;

pub use items::{close, note};
pub use lines::Section;
pub use place::LoopPlace;
pub use propose::PROPOSAL_EXAMPLE;
pub use setup::{InitOptions, Yushio};
pub use specs::SweepScope;
pub use sweep::Sweep;
