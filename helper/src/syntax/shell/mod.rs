//! Shell text, read as bash: its commands, their words, and what a table of programs says of their arguments.

mod args;
mod command;
mod flat;
mod parser;
pub mod table;
mod tree;
mod word;

pub use args::Args;
pub use command::parse;
pub use flat::commands;
pub use tree::{CommandKind, Part, Redirect, Script, ShellCommand, UNKNOWN, Word, assigned_name};
