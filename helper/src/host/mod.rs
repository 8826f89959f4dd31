//! Living inside Claude Code: the install, and its hook events.

pub mod setup;
