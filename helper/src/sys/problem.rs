//! An error that the reader can act on.

use std::fmt;

/// A failure with a stable `code` for scripts and, where there is one, the step that gets past it.
///
/// It travels inside `anyhow::Error`; the command line finds it there and prints `next` as the hint.
#[derive(Debug)]
pub struct Problem {
    pub code: &'static str,
    pub message: String,
    pub next: Option<String>,
}

impl Problem {
    /// The code of a command line that cannot be right, which exits 2 where other problems exit 1.
    pub const USAGE: &str = "usage";

    pub fn new(code: &'static str, message: impl Into<String>) -> Self {
        Self {
            code,
            message: message.into(),
            next: None,
        }
    }

    pub fn next(self, step: impl Into<String>) -> Self {
        Self {
            next: Some(step.into()),
            ..self
        }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Problem {}
