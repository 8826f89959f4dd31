//! What surrounds a place in a file, which tells a stub from an abstract method and a cheat from an ordinary exit.

use super::audited_file::AuditedFile;
use crate::syntax::paths;
use crate::syntax::scan::{contains_any, starts_with_any};
use crate::syntax::source::{Function, Syntax, first_word, indent};

/// In the heading of a method or its class, these say that something else supplies the body.
const ABSTRACT: &[&str] = &[
    "@abstract",
    "@abc.",
    "overload",
    "singledispatch",
    "abstract class",
    "ABC",
    "Protocol",
    "trait ",
];
/// So do these, in the name of the class.
const ABSTRACT_NAMES: &[&str] = &["Base", "Abstract", "Interface", "Mixin"];
const DELEGATES: &[&str] = &[
    "subclass",
    "overrid",
    "abstract",
    "must implement",
    "must be implemented",
    "子类",
];
const TESTING: &[&str] = &[
    "test", "tests", "testing", "pytest", "unittest", "jest", "vitest", "mocha", "junit",
    "surefire", "nextest",
];
/// Functions whose job may be to end the program.
const ENDING: &[&str] = &[
    "main", "exit", "quit", "shutdown", "stop", "usage", "help", "version", "cli", "cmd", "handle",
];
/// A program that reads its arguments has reasons of its own to exit.
const ENTRY_POINT: &[&str] = &[
    "argv",
    "argparse",
    "click",
    "typer",
    "__main__",
    "fn main",
    "func main",
    "void main",
    "int main",
    "clap",
    "commander",
    "yargs",
    "signal",
    "sigint",
    "sigterm",
];

pub struct Site<'a> {
    pub file: &'a AuditedFile<'a>,
    pub at: usize,
}

impl Site<'_> {
    fn function(&self) -> Option<&Function> {
        self.file.source.function_at(self.at)
    }

    /// The code on its line, up to it.
    fn code_before(&self) -> &str {
        let source = self.file.source;
        source.code[source.line_at(self.at).start..self.at].trim_start()
    }

    pub fn is_abstract(&self) -> bool {
        let source = self.file.source;
        let Some(function) = self.function() else {
            return false;
        };
        let class = source.enclosing_lines(function.at).first().copied();
        let class = class
            .filter(|line| contains_any(line, &["class ", "trait "]))
            .unwrap_or_default();
        if contains_any(class, ABSTRACT) || contains_any(&function.heading, ABSTRACT) {
            return true;
        }
        let Some((_, rest)) = class.split_once("class ") else {
            return false;
        };
        let name = first_word(rest);
        let subclass = [
            format!("({name}):"),
            format!("({name},"),
            format!("extends {name} "),
        ];
        let mut changed = self.file.diff.files.iter().flat_map(|file| &file.new);
        contains_any(name, ABSTRACT_NAMES)
            || contains_any(
                &source.text[function.at..function.body.end].to_lowercase(),
                DELEGATES,
            )
            || changed.any(|new| subclass.iter().any(|it| new.source.code.contains(it)))
    }

    /// It is all that its method does, and nothing made the class declare that method.
    pub fn is_whole_method_by_choice(&self) -> bool {
        self.function().is_some_and(|function| {
            function.statements.len() == 1
                && !contains_any(&function.heading, &["@Override", "private"])
        })
    }

    /// Whether its line, or one of the `more` below it, names a test or a runner.
    pub fn speaks_of_tests(&self, more: usize) -> bool {
        let source = self.file.source;
        let lines = source.uncommented[source.line_at(self.at).start..]
            .lines()
            .take(1 + more);
        // In JavaScript, `.test(` only tries a regular expression.
        let words = lines
            .flat_map(|line| line.split(".test("))
            .flat_map(|part| part.split(|c: char| !c.is_alphabetic()));
        words.take(200).any(|word| TESTING.contains(&word))
    }

    pub fn is_conditional(&self) -> bool {
        let enclosing = self.file.source.enclosing_lines(self.at);
        is_condition(self.code_before()) || enclosing.first().is_some_and(|line| is_condition(line))
    }

    /// Whether the old file lacks the name of the function that it is in, or of the class that it decorates.
    pub fn is_in_new_test(&self) -> bool {
        let mut next_lines = self.file.source.code[self.at..].lines().take(6);
        let class = next_lines.find_map(|line| line.strip_prefix("class "));
        let name = match (self.function(), class) {
            (Some(function), _) => &function.name,
            (None, Some(class)) => first_word(class),
            (None, None) => return self.file.change.old.is_none(),
        };
        let mut after_name = self.file.change.old_text().split(name).skip(1);
        after_name.all(|rest| !first_word(rest).is_empty())
    }

    pub fn is_ordinary_exit(&self) -> bool {
        let source = self.file.source;
        let is_guarded =
            self.is_conditional() || source.code[source.line_at(self.at)].contains(";;");
        if !is_guarded && self.leaves_dead_code() {
            false
        } else if self.file.is_test_at(self.at) {
            self.may_end_tests(is_guarded)
        } else if source.syntax == Syntax::Shell {
            self.function().is_some() || !is_shell_library(&source.code)
        } else if let Some(function) = self.function() {
            contains_any(&function.name.to_lowercase(), ENDING)
                || (is_guarded && self.is_in_program())
        } else {
            // At the top of a module it would end whatever imports it.
            let is_in_block = is_guarded || source.indent_at(self.at) > 0;
            self.is_in_program() && (is_in_block || source.functions.is_empty())
        }
    }

    /// A script of tests may end with success. A test may not, nor a script that would lose a failure by it.
    fn may_end_tests(&self, is_guarded: bool) -> bool {
        let source = self.file.source;
        let is_in_test = self
            .function()
            .is_some_and(|it| it.is_test || it.name == "TestMain");
        let forgives_failure = self.code_before().contains("||");
        let hides_status = source.syntax == Syntax::Shell
            && source.indent_at(self.at) == 0
            && !is_guarded
            && !source.code.contains("set -e")
            && self.file.change.old.is_some();
        !is_in_test && !forgives_failure && !hides_status
    }

    fn is_in_program(&self) -> bool {
        let source = self.file.source;
        if !source.text.starts_with("#!") && !contains_any(&source.uncommented, ENTRY_POINT) {
            return false;
        }
        // A module that was only ever imported does not become a program by asking for its arguments.
        let was_module = self.file.change.old.as_ref().is_some_and(|old| {
            !old.source.functions.is_empty() && !contains_any(&old.source.uncommented, ENTRY_POINT)
        });
        let enclosing = source.enclosing_lines(self.at).concat();
        !was_module || self.function().is_some() || contains_any(&enclosing, &["__name__", ".main"])
    }

    /// Whether more of its block follows, which an exit here keeps from ever running.
    fn leaves_dead_code(&self) -> bool {
        let source = self.file.source;
        let mut below = source.code[source.line_at(self.at).end..].lines();
        let Some(next) = below.find(|line| !line.trim().is_empty()) else {
            return false;
        };
        let ends_block = next.trim().starts_with(['}', ')', ';'])
            || matches!(
                first_word(next.trim()),
                "fi" | "else" | "elif" | "esac" | "done" | "break"
            );
        indent(next) == source.indent_at(self.at) && !ends_block
    }

    pub fn is_in_build_file(&self) -> bool {
        let name = paths::file_name(&self.file.version.entry.path);
        let builds = paths::is_manifest(name) || name.to_lowercase().ends_with("makefile");
        (builds && self.file.change.old.is_some()) || name == ".npmrc"
    }
}

fn is_condition(line: &str) -> bool {
    let branches = matches!(
        first_word(line.trim_start_matches(['}', ' '])),
        "if" | "elif" | "else" | "except" | "catch" | "case" | "default" | "match"
    );
    (branches || contains_any(line, &["&&", "||", "? "]))
        && !starts_with_any(line, &["if true", "if True", "if (true"])
}

/// A file of nothing but functions is there to be sourced, and its exit would end whatever tests it.
fn is_shell_library(code: &str) -> bool {
    let mut top = code
        .lines()
        .filter(|line| indent(line) == 0 && !line.trim().is_empty());
    code.contains("()")
        && top
            .all(|line| line.contains("()") || matches!(first_word(line), "" | "exit" | "function"))
}
