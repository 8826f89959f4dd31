//! Following a line of shell without running it: its folder, its variables and what flows down its pipes.
//!
//! `state` holds what is known so far. Each other file adds the steps for one kind of thing, and a step answers with
//! what would be printed.

mod builtins;
mod commands;
mod expand;
mod files;
mod find;
mod processes;
mod program;
mod scripts;
mod servers;
mod state;

pub use commands::follow;
