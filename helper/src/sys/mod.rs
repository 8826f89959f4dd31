//! What everything else stands on: git, processes, files, settings and text.

pub mod address;
pub mod awake;
pub mod file;
pub mod git;
pub mod home;
pub mod language;
pub mod marker;
pub mod mask;
pub mod name;
pub mod notify;
mod os;
pub mod parallel;
pub mod private;
pub mod problem;
pub mod process;
pub mod repo;
pub mod settings;
pub mod stamp;
pub mod text;

pub use os::{browser, end_marked, exchange, free_bytes, keeps_run_bits, make_executable};
