//! The one reader of each language that tao must understand.

pub mod changelog;
pub mod fence;
pub mod paths;
pub mod recipes;
pub mod scan;
pub mod shell;
pub mod source;
