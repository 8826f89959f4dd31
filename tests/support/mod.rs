//! Shared by the tests and the benchmark, each of which uses a part.
#![allow(dead_code, unused_imports)]

pub mod browser;
pub mod hosts;
mod language;
mod sandbox;

pub use language::assert_chinese;
pub use sandbox::*;
