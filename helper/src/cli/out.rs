//! Printing an answer or an error, and the exit code that goes with it.

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use serde::Serialize;
use serde_json::json;

use crate::host;
use crate::sys::language;
use crate::sys::problem::{self, Problem};
use crate::sys::text::{Language, Phrase, say};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Done = 0,
    No = 1,
    Usage = 2,
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Out {
    pub json: bool,
}

impl Out {
    /// Prints one value, as its text or as its JSON.
    pub fn show(self, answer: &(impl Serialize + Display)) -> Result<Exit> {
        self.verdict(answer, true)
    }

    /// As [`Self::show`], for an answer that can be "no".
    pub fn verdict(self, answer: &(impl Serialize + Display), yes: bool) -> Result<Exit> {
        print(if self.json {
            serde_json::to_string(answer)?
        } else {
            answer.to_string()
        });
        Ok(if yes { Exit::Done } else { Exit::No })
    }

    pub fn error(self, error: &anyhow::Error) -> Exit {
        let (code, next) = diagnose(error, host::sandbox::around_this_command);
        if self.json {
            print(json!({ "error": format!("{error:#}"), "code": code, "next": next }).to_string());
        }
        tell(|language| {
            let message = problem::say(error, language);
            say!(language, "error: {message}", "错误：{message}")
        });
        if let Some(next) = next {
            tell(|language| {
                let next = next.say(language);
                say!(language, "next: {next}", "下一步：{next}")
            });
        }
        if code == Problem::USAGE {
            Exit::Usage
        } else {
            Exit::No
        }
    }
}

/// An error's code and next step. Inside a chat's sandbox, one that tao did not foresee is nearly always a write that
/// was denied. Only then is `find_sandbox` asked, since it tries a write of its own.
fn diagnose(
    error: &anyhow::Error,
    find_sandbox: fn() -> Option<Problem>,
) -> (&'static str, Option<Phrase>) {
    if let Some(problem) = error.downcast_ref::<Problem>() {
        return (problem.code, problem.next.clone());
    }
    find_sandbox().map_or(("failed", None), |problem| (problem.code, problem.next))
}

/// Reports a command line that clap refused, or prints the help that it asked for.
pub fn usage(error: &clap::Error) -> Exit {
    let _ = error.print();
    if !error.use_stderr() {
        return Exit::Done;
    }
    if std::env::args_os().any(|argument| argument == "--json") {
        print(
            json!({ "error": error.to_string(), "code": Problem::USAGE, "next": "tao --help" })
                .to_string(),
        );
    }
    Exit::Usage
}

/// Writes a line to stderr, in the command's language.
pub fn tell(line: impl FnOnce(Language) -> String) {
    let _ = writeln!(io::stderr(), "{}", line(language::of_the_command()));
}

/// A closed pipe is the reader's choice, not a failure.
fn print(mut text: String) {
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
    let _ = io::stdout().write_all(text.as_bytes());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_unforeseen_error_looks_for_a_sandbox() {
        let foreseen = Problem::new("no_task", "no such task").into();
        assert_eq!(diagnose(&foreseen, || panic!("it looked")).0, "no_task");
        let denied = anyhow::anyhow!("read-only file system");
        assert_eq!(diagnose(&denied, || None).0, "failed");
        let sandbox = || Some(Problem::new("sandboxed", "in a sandbox"));
        assert_eq!(diagnose(&denied, sandbox).0, "sandboxed");
    }
}
