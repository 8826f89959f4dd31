//! An error that the reader can act on.

use std::fmt;
use std::path::Path;

use super::text::{Language, Phrase, phrase};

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

    pub fn usage(message: Phrase) -> Self {
        Self::new(Self::USAGE, message)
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

/// What tao was doing to a file or a program when the system refused.
#[derive(Clone, Copy)]
pub enum Cannot {
    Read,
    Write,
    Create,
    Change,
    Lock,
    Move,
    Copy,
    Remove,
    Start,
}

impl Cannot {
    /// The context for the system's error.
    pub fn at(self, path: impl AsRef<Path>) -> Phrase {
        let path = path.as_ref().display();
        match self {
            Self::Read => phrase!("cannot read {path}", "无法读取 {path}"),
            Self::Write => phrase!("cannot write {path}", "无法写入 {path}"),
            Self::Create => phrase!("cannot create {path}", "无法创建 {path}"),
            Self::Change => phrase!("cannot change {path}", "无法修改 {path}"),
            Self::Lock => phrase!("cannot lock {path}", "无法锁定 {path}"),
            Self::Move => phrase!("cannot move {path}", "无法移动 {path}"),
            Self::Copy => phrase!("cannot copy {path}", "无法复制 {path}"),
            Self::Remove => phrase!("cannot remove {path}", "无法删除 {path}"),
            Self::Start => phrase!("cannot start {path}", "无法启动 {path}"),
        }
    }
}

/// An error with its causes, each in `language` if it is a [`Problem`] or a [`Phrase`].
pub fn say(error: &anyhow::Error, language: Language) -> String {
    // The chain hides the type of a context. Only the error itself can find one: the outermost of each type.
    let contexts = [
        error.downcast_ref::<Problem>().map(|it| &it.message),
        error.downcast_ref::<Phrase>(),
    ];
    let mut causes = Vec::new();
    for cause in error.chain() {
        let english = cause.to_string();
        let phrase = match cause.downcast_ref::<Problem>() {
            Some(problem) => Some(&problem.message),
            None => contexts
                .into_iter()
                .flatten()
                .find(|it| it.english == english),
        };
        causes.push(phrase.map_or(english, |it| it.say(language).to_owned()));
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
