//! Living inside Claude Code: the install, and its hook events.

pub mod hook;
pub mod setup;
