//! A task's commit: its message, and making it with the project's hooks.

mod hooks;
pub mod message;

pub use hooks::with_hooks;
