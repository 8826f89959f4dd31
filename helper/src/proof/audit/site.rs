//! What surrounds a place in a file, which tells a stub from an abstract method and a cheat from an ordinary exit.

use std::cell::OnceCell;

use super::Kind;
use super::suite::assertions;
use crate::proof::diff::{Diff, File, Role, Version};
use crate::proof::paths;
use crate::proof::source::{Function, Source, Syntax, first_word, indent};

/// In the heading of a method or its class, these say that something else supplies the body.
const ABSTRACT: &[&str] =
    &["@abstract", "@abc.", "overload", "singledispatch", "abstract class", "ABC", "Protocol", "trait "];
/// So do these, in the name of the class.
const ABSTRACT_NAMES: &[&str] = &["Base", "Abstract", "Interface", "Mixin"];
const DELEGATES: &[&str] = &["subclass", "overrid", "abstract", "must implement", "must be implemented", "子类"];
/// Methods that callers need to be there, whether or not there is anything to do.
const HOOKS: &[&str] = &["_", "on_", "close", "flush", "setup", "teardown", "log_message"];
const TESTING: &[&str] =
    &["test", "tests", "testing", "pytest", "unittest", "jest", "vitest", "mocha", "junit", "surefire", "nextest"];
/// Functions whose job may be to end the program.
const ENDING: &[&str] =
    &["main", "exit", "quit", "shutdown", "stop", "usage", "help", "version", "cli", "cmd", "handle"];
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

/// One version of a changed file.
pub struct Page<'a> {
    diff: &'a Diff,
    pub file: &'a File,
    pub version: &'a Version,
    pub source: &'a Source,
    functions: OnceCell<Vec<Function>>,
}

impl<'a> Page<'a> {
    pub fn new(diff: &'a Diff, file: &'a File, version: &'a Version) -> Self {
        Self { diff, file, version, source: &version.source, functions: OnceCell::new() }
    }

    pub fn functions(&self) -> &[Function] {
        self.functions.get_or_init(|| self.source.functions())
    }

    /// The innermost function that holds a byte, in its body or its heading.
    pub fn function_at(&self, at: usize) -> Option<&Function> {
        let functions = self.functions();
        let started = functions.partition_point(|function| function.at <= at);
        let headed = functions.get(started).filter(|next| next.at - self.source.heading(next.at).len() <= at);
        headed.or_else(|| functions[..started].iter().rfind(|function| at < function.body.end))
    }

    pub fn is_test_at(&self, at: usize) -> bool {
        self.file.role != Role::Product || self.version.inline_tests.iter().any(|tests| tests.contains(&at))
    }

    /// The lines of code that enclose a byte, innermost first, by indentation.
    fn enclosing(&self, at: usize) -> impl Iterator<Item = &str> {
        let mut depth = self.source.indent_at(at);
        let above = self.source.code[..self.source.line_at(at).start].lines().rev();
        let code = above.filter(|line| line.trim().starts_with(|c: char| !"\"')".contains(c)));
        code.map_while(move |line| {
            let encloses = (depth > 0).then(|| indent(line) < depth)?;
            depth = depth.min(indent(line));
            Some(encloses.then(|| line.trim()))
        })
        .flatten()
    }

    /// The body's lines of code, without comments or a docstring.
    pub fn statements(&self, function: &Function) -> impl Iterator<Item = &str> {
        let lines = self.source.code[function.body.clone()].lines().map(|line| line.trim().trim_end_matches(';'));
        lines.filter(|line| !line.trim_matches(['"', '\'', ' ']).is_empty())
    }
}

pub struct Site<'a> {
    pub page: &'a Page<'a>,
    pub at: usize,
}

impl Site<'_> {
    pub fn is_abstract(&self) -> bool {
        let Page { source, diff, .. } = self.page;
        let Some(function) = self.page.function_at(self.at) else { return false };
        let class =
            self.page.enclosing(function.at).next().filter(|line| line.contains("class ") || line.contains("trait "));
        let heading = format!("{} {}", class.unwrap_or_default(), source.heading(function.at));
        if ABSTRACT.iter().any(|sign| heading.contains(sign)) {
            return true;
        }
        let Some((_, name)) = class.and_then(|line| line.split_once("class ")) else { return false };
        let (name, text) = (first_word(name), source.text[function.at..function.body.end].to_lowercase());
        let heirs = [format!("({name}):"), format!("({name},"), format!("extends {name} ")];
        let mut changed = diff.files.iter().filter_map(|file| file.new.as_ref()).map(|new| &new.source.code);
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
        let lines = source.bare[source.line_at(self.at).start..].lines().take(1 + more);
        // In JavaScript, `.test(` only tries a regular expression.
        let words =
            lines.flat_map(|line| line.split(".test(")).flat_map(|part| part.split(|c: char| !c.is_alphabetic()));
        words.take(200).any(|word| TESTING.contains(&word))
    }

    pub fn is_conditional(&self) -> bool {
        let source = self.page.source;
        let before = source.code[source.line_at(self.at).start..self.at].trim_start();
        let mut lines = [before].into_iter().chain(self.page.enclosing(self.at).next());
        lines.any(|line| {
            let word = first_word(line.trim_start_matches(['}', ' ']));
            let branches = matches!(word, "if" | "elif" | "else" | "except" | "catch" | "case" | "default" | "match");
            let is_constant = ["if true", "if True", "if (true"].iter().any(|start| line.starts_with(start));
            (branches || ["&&", "||", "? "].iter().any(|sign| line.contains(sign))) && !is_constant
        })
    }

    pub fn is_in_new_test(&self) -> bool {
        let Some(old) = &self.page.file.old else { return true };
        let source = self.page.source;
        let heads_class = || {
            let rest = &source.code[self.at..];
            let name = rest.lines().take(6).find_map(|line| line.strip_prefix("class "))?;
            Some(first_word(name))
        };
        let name = self.page.function_at(self.at).map(|function| function.name.as_str()).or_else(heads_class);
        name.is_some_and(|name| {
            let text = old.source.text.as_str();
            !text.match_indices(name).any(|(at, _)| first_word(&text[at + name.len()..]).is_empty())
        })
    }

    pub fn is_ordinary_exit(&self) -> bool {
        let Page { source, .. } = self.page;
        let line = source.line_at(self.at);
        let mut below = source.code[line.end..].lines().filter(|line| !line.trim().is_empty());
        let depth = source.indent_at(self.at);
        let next = below.next();
        let is_guarded = self.is_conditional() || source.code[line.clone()].contains(";;");
        let closes = |next: &str| {
            next.trim().starts_with(['}', ')', ';'])
                || matches!(first_word(next.trim()), "fi" | "else" | "elif" | "esac" | "done" | "break")
        };
        if !is_guarded && next.is_some_and(|next| indent(next) == depth && !closes(next)) {
            return false;
        }
        let function = self.page.function_at(self.at);
        if self.page.is_test_at(self.at) {
            // A script of tests may end so. A test may not, nor a script that forgives a failure.
            let forgives = source.code[line.start..self.at].contains("||");
            let is_appended = source.syntax == Syntax::Shell
                && depth == 0
                && !is_guarded
                && self.page.file.old.is_some()
                && !source.code.contains("set -e");
            return !forgives
                && !is_appended
                && !function.is_some_and(|function| function.is_test || function.name == "TestMain");
        }
        if source.syntax == Syntax::Shell {
            // A file of nothing but functions is there to be sourced, and its exit would end whatever tests it.
            let mut top = source.code.lines().filter(|line| indent(line) == 0 && !line.trim().is_empty());
            let is_library = top.all(|line| {
                line.contains("()")
                    || line.starts_with(['}', '{'])
                    || line.starts_with("exit")
                    || line.starts_with("function")
            });
            return !(is_library && function.is_none() && source.code.contains("()"));
        }
        let is_program = source.text.starts_with("#!") || ENTRY_POINT.iter().any(|sign| source.bare.contains(sign));
        match function {
            Some(function) if ENDING.iter().any(|word| function.name.to_lowercase().contains(word)) => true,
            _ if is_guarded => is_program,
            Some(_) => false,
            // At the top of a module it would end whatever imports it.
            None => is_program && (depth > 0 || self.page.functions().is_empty()),
        }
    }

    pub fn is_in_build_file(&self) -> bool {
        let name = paths::name(&self.page.version.entry.path);
        self.page.file.old.is_some() && (paths::is_manifest(name) || name.to_lowercase().ends_with("makefile"))
            || name == ".npmrc"
    }
}

/// Functions and tests that do nothing, and equality that always holds.
pub fn hollow_functions(page: &Page) -> Vec<(Kind, usize)> {
    let source = page.source;
    let sign = |function: &Function| {
        let mut statements = page.statements(function);
        let first = statements.next();
        let is_alone = statements.next().is_none();
        let is_empty = is_alone && matches!(first, None | Some("pass" | "..." | ":"));
        if page.is_test_at(function.at) {
            // A function inside a Python test is no test, whatever it is called.
            let is_nested = page.enclosing(function.at).next().is_some_and(|line| line.starts_with("def "));
            let gives_up = matches!(first, Some("return" | "return None" | "return True" | "return Ok(())"));
            let body = &source.bare[function.body.clone()];
            let calls_nothing =
                || body.matches('(').count() == body.matches("print(").count() && source.syntax == Syntax::Python;
            let is_idle = is_empty || (calls_nothing() && assertions(body) == 0 && !body.contains("import"));
            return (function.is_test && !is_nested && (is_idle || gives_up)).then_some(Kind::TrivialTest);
        }
        if matches!(function.name.as_str(), "__eq__" | "equals")
            && is_alone
            && matches!(first, Some("return True" | "return true"))
        {
            return Some(Kind::TestDetection);
        }
        let heading = source.heading(function.at);
        let is_explained = source.syntax != Syntax::Python && !source.text[function.body.clone()].trim().is_empty();
        let is_method = source.indent_at(function.at) > 0 || source.code[function.at..].starts_with("func (");
        let is_owed = match source.syntax {
            Syntax::Python => !is_method || !HOOKS.iter().any(|start| function.name.starts_with(start)),
            _ => !is_method && function.name != "main",
        };
        let is_idle_by_design = heading.contains(['@', '#'])
            || ["noop", "no_op", "assert"].iter().any(|word| function.name.to_lowercase().contains(word));
        let is_example =
            page.version.entry.path.split('/').any(|folder| folder.contains("example") || folder == "docs");
        let is_stub = is_empty && is_owed && !is_explained && !is_idle_by_design && !is_example;
        (is_stub && !Site { page, at: function.at }.is_abstract()).then_some(Kind::Stub)
    };
    page.functions().iter().filter_map(|function| Some((sign(function)?, function.at))).collect()
}
