//! The commands in a shell script, as a tree.
//!
//! tao asks what could run, never in which case, so every branch and loop is kept as a plain group.

use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;

/// Stands in a value for whatever only running the command would tell.
pub const UNKNOWN: &str = "\u{fffc}";

pub type Script = Vec<Pipeline>;
pub type Pipeline = Vec<ShellCommand>;

pub struct ShellCommand {
    pub kind: CommandKind,
    pub redirects: Vec<Redirect>,
}

pub enum CommandKind {
    Simple {
        words: Vec<Word>,
        /// Where it stands in the text, with its redirections.
        span: Range<usize>,
        /// The words from this one on are a trusted line, or part of one.
        trusted_from: Option<usize>,
    },
    Group(Script),
    Subshell(Script),
    For {
        name: String,
        words: Vec<Word>,
        body: Script,
    },
    Function {
        name: String,
        body: Rc<ShellCommand>,
    },
    /// Words that are expanded and not run, as in `[[ ]]`.
    Test(Vec<Word>),
}

pub enum Redirect {
    Read(Word),
    Write {
        target: Word,
        stdout: bool,
        appends: bool,
        trusted: bool,
    },
    /// A here-string, or a heredoc, whose text is met only after the end of its line.
    Feed(Rc<OnceCell<Word>>),
}

#[derive(Default)]
pub struct Word(pub Vec<Part>);

pub enum Part {
    Text {
        text: String,
        quoted: bool,
    },
    /// `$name`, or `${name…}` with an operator such as `:-` and the word after it.
    Variable {
        name: String,
        operator: &'static str,
        operand: Word,
        quoted: bool,
    },
    /// `$(…)` or backticks.
    Output {
        script: Script,
        quoted: bool,
    },
    /// `<(…)` or `>(…)`.
    Pipe(Script),
    /// `$((…))`.
    Sum(Word),
    /// The `(…)` of an array.
    List(Vec<Word>),
}

impl ShellCommand {
    /// `> FILE` alone, or after `:` or `true`.
    pub fn does_nothing(&self) -> bool {
        let is_no_op = |word: &Word| matches!(word.start(), ":" | "true");
        matches!(&self.kind, CommandKind::Simple { words, .. } if words.iter().all(is_no_op))
    }
}

impl Word {
    pub fn assigns(&self) -> bool {
        assigned_name(self.start()).is_some()
    }

    /// The text before its first quote or substitution.
    fn start(&self) -> &str {
        match self.0.first() {
            Some(Part::Text {
                text,
                quoted: false,
            }) => text,
            _ => "",
        }
    }

    pub(super) fn push(&mut self, more: &str, quoted: bool) {
        match self.0.last_mut() {
            Some(Part::Text { text, quoted: was }) if *was == quoted => text.push_str(more),
            _ => self.0.push(Part::Text {
                text: more.to_owned(),
                quoted,
            }),
        }
    }
}

/// The variable that `NAME=…`, `NAME+=…` or `NAME[…]=…` sets.
pub fn assigned_name(text: &str) -> Option<&str> {
    let name = text.split_once('=')?.0.split(['+', '[']).next()?;
    let is_name = name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(in_name);
    is_name.then_some(name)
}

pub(super) fn in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}
