//! What surrounds a place in a file, which tells a stub from an abstract method and a cheat from an ordinary exit.

use super::page::Page;
use crate::syntax::paths;
use crate::syntax::source::{Syntax, first_word, indent, is_word_byte};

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
    pub page: &'a Page<'a>,
    pub at: usize,
}

impl Site<'_> {
    pub fn is_abstract(&self) -> bool {
        let Page { source, diff, .. } = self.page;
        let Some(function) = self.page.function_at(self.at) else {
            return false;
        };
        let class = self
            .page
            .enclosing(function.at)
            .next()
            .filter(|line| line.contains("class ") || line.contains("trait "));
        let heading = format!(
            "{} {}",
            class.unwrap_or_default(),
            source.heading(function.at)
        );
        if ABSTRACT.iter().any(|sign| heading.contains(sign)) {
            return true;
        }
        let Some((_, name)) = class.and_then(|line| line.split_once("class ")) else {
            return false;
        };
        let (name, text) = (
            first_word(name),
            source.text[function.at..function.body.end].to_lowercase(),
        );
        let heirs = [
            format!("({name}):"),
            format!("({name},"),
            format!("extends {name} "),
        ];
        let mut changed = diff
            .files
            .iter()
            .filter_map(|file| file.new.as_ref())
            .map(|new| &new.source.code);
        ABSTRACT_NAMES.iter().any(|word| name.contains(word))
            || DELEGATES.iter().any(|word| text.contains(word))
            || changed.any(|code| heirs.iter().any(|heir| code.contains(heir)))
    }

    /// It is all that its method does, and nothing made the class declare that method.
    pub fn is_whole_method_by_choice(&self) -> bool {
        self.page.function_at(self.at).is_some_and(|function| {
            let heading = self.page.source.heading(function.at);
            self.page.statements(function).count() == 1
                && !heading.contains("@Override")
                && !heading.contains("private")
        })
    }

    /// Whether its line, or one of the `more` below it, names a test or a runner.
    pub fn speaks_of_tests(&self, more: usize) -> bool {
        let source = self.page.source;
        let lines = source.bare[source.line_at(self.at).start..]
            .lines()
            .take(1 + more);
        // In JavaScript, `.test(` only tries a regular expression.
        let words = lines
            .flat_map(|line| line.split(".test("))
            .flat_map(|part| part.split(|c: char| !c.is_alphabetic()));
        words.take(200).any(|word| TESTING.contains(&word))
    }

    pub fn is_conditional(&self) -> bool {
        let source = self.page.source;
        let before = source.code[source.line_at(self.at).start..self.at].trim_start();
        let mut lines = [before]
            .into_iter()
            .chain(self.page.enclosing(self.at).next());
        lines.any(|line| {
            let word = first_word(line.trim_start_matches(['}', ' ']));
            let branches = matches!(
                word,
                "if" | "elif" | "else" | "except" | "catch" | "case" | "default" | "match"
            );
            let is_constant = ["if true", "if True", "if (true"]
                .iter()
                .any(|start| line.starts_with(start));
            (branches || ["&&", "||", "? "].iter().any(|sign| line.contains(sign))) && !is_constant
        })
    }

    pub fn is_in_new_test(&self) -> bool {
        let Some(old) = &self.page.file.old else {
            return true;
        };
        let source = self.page.source;
        let heads_class = || {
            let rest = &source.code[self.at..];
            let name = rest
                .lines()
                .take(6)
                .find_map(|line| line.strip_prefix("class "))?;
            Some(first_word(name))
        };
        let name = self
            .page
            .function_at(self.at)
            .map(|function| function.name.as_str())
            .or_else(heads_class);
        name.is_some_and(|name| {
            let text = old.source.text.as_str();
            !memchr::memmem::find_iter(text.as_bytes(), name).any(|at| {
                !text
                    .as_bytes()
                    .get(at + name.len())
                    .is_some_and(is_word_byte)
            })
        })
    }

    pub fn is_ordinary_exit(&self) -> bool {
        let Page { source, file, .. } = self.page;
        let (line, depth) = (source.line_at(self.at), source.indent_at(self.at));
        let is_guarded = self.is_conditional() || source.code[line.clone()].contains(";;");
        let function = self.page.function_at(self.at);
        if !is_guarded && self.strands_code() {
            return false;
        } else if self.page.is_test_at(self.at) {
            // A script of tests may end so. A test may not, nor a script that would lose a failure by it.
            let forgives = source.code[line.start..self.at].contains("||");
            let hides_status = source.syntax == Syntax::Shell
                && depth == 0
                && !is_guarded
                && !source.code.contains("set -e");
            let is_in_test =
                function.is_some_and(|function| function.is_test || function.name == "TestMain");
            return !(forgives || is_in_test || (hides_status && file.old.is_some()));
        } else if source.syntax == Syntax::Shell {
            return function.is_some() || !is_shell_library(&source.code);
        }
        // A module that was only ever imported does not become a program by asking for its arguments.
        let reads_arguments = |code: &str| ENTRY_POINT.iter().any(|sign| code.contains(sign));
        let was_module = file.old.as_ref().is_some_and(|old| {
            !old.source.functions().is_empty() && !reads_arguments(&old.source.bare)
        });
        let is_under_main = || {
            self.page
                .enclosing(self.at)
                .any(|line| line.contains("__name__") || line.contains(".main"))
        };
        let is_program = (source.text.starts_with("#!") || reads_arguments(&source.bare))
            && (!was_module || function.is_some() || is_under_main());
        match function {
            Some(function)
                if ENDING
                    .iter()
                    .any(|word| function.name.to_lowercase().contains(word)) =>
            {
                true
            }
            _ if is_guarded => is_program,
            Some(_) => false,
            // At the top of a module it would end whatever imports it.
            None => is_program && (depth > 0 || self.page.functions().is_empty()),
        }
    }

    /// Whether more of its block follows, which an exit here keeps from ever running.
    fn strands_code(&self) -> bool {
        let source = self.page.source;
        let next = source.code[source.line_at(self.at).end..]
            .lines()
            .find(|line| !line.trim().is_empty());
        next.filter(|next| indent(next) == source.indent_at(self.at))
            .map(str::trim)
            .is_some_and(|next| {
                !next.starts_with(['}', ')', ';'])
                    && !matches!(
                        first_word(next),
                        "fi" | "else" | "elif" | "esac" | "done" | "break"
                    )
            })
    }

    pub fn is_in_build_file(&self) -> bool {
        let name = paths::name(&self.page.version.entry.path);
        self.page.file.old.is_some()
            && (paths::is_manifest(name) || name.to_lowercase().ends_with("makefile"))
            || name == ".npmrc"
    }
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
