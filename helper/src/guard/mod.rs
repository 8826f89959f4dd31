//! Command text, to what it would do, to allow or refuse.
//!
//! `walk` follows a line of shell without running it, `table` says what each program does (from the files in
//! `tools/`), and `places` says who may touch which path.

mod code;
mod code_tokens;
mod dry_run;

mod network;
mod packages;
mod places;
mod rule;
mod scope;
pub mod secrets;
mod statements;
mod table;
mod tool_call;
mod walk;

pub use rule::Refusal;
pub use scope::Scope;
pub use tool_call::{judge, judge_check, knows_tool, only_reads};
