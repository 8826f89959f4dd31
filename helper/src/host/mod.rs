//! Living inside Claude Code: the install, and its hook events.

pub mod hook;
pub mod sandbox;
pub mod setup;
