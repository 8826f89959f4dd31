//! An error that the reader can act on.

use std::fmt;

use super::text::{Language, Phrase};

/// A failure with a stable `code` for scripts and, where there is one, the step that gets past it.
///
/// It travels inside `anyhow::Error`; the command line finds it there and prints `next` as the hint.
/// People read it in their language. JSON, logs and agents get the English.
#[derive(Debug)]
pub struct Problem {
    pub code: &'static str,
    pub message: Phrase,
    pub next: Option<Phrase>,
}

impl Problem {
    /// The code of a command line that cannot be right, which exits 2 where other problems exit 1.
    pub const USAGE: &str = "usage";

    pub fn new(code: &'static str, message: impl Into<Phrase>) -> Self {
        Self {
            code,
            message: message.into(),
            next: None,
        }
    }

    pub fn next(self, step: impl Into<Phrase>) -> Self {
        Self {
            next: Some(step.into()),
            ..self
        }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message.english)
    }
}

impl std::error::Error for Problem {}

/// An error with its causes, each in `language` if it is a [`Problem`].
pub fn say(error: &anyhow::Error, language: Language) -> String {
    let mut causes = Vec::new();
    for cause in error.chain() {
        causes.push(match cause.downcast_ref::<Problem>() {
            Some(problem) => problem.message.say(language).to_owned(),
            None => cause.to_string(),
        });
    }
    causes.join(language.pick(": ", "："))
}

/// An error on one line, with the step that gets past it.
pub fn with_next_step(error: &anyhow::Error, language: Language) -> String {
    let message = say(error, language);
    match error
        .downcast_ref::<Problem>()
        .and_then(|it| it.next.as_ref())
    {
        Some(next) => format!("{message} → {}", next.say(language)),
        None => message,
    }
}
