//! Claude Code as a headless worker.

pub mod account;
mod events;
pub mod sandbox;
mod worker;

pub use events::ClaudeEvents;
pub use worker::{ask, open_transcript};
