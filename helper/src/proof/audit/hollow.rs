//! Functions and tests that do nothing, or give the same answer whatever they are asked.

use super::page::Page;
use super::site::Site;
use super::suite::assertions;
use crate::model::FindingKind;
use crate::syntax::source::{Function, Syntax};

/// Python methods that callers need to be there, whether or not there is anything to do.
const HOOKS: &[&str] = &[
    "_",
    "on_",
    "close",
    "flush",
    "setup",
    "teardown",
    "log_message",
];
/// A function with one of these in its name is empty on purpose.
const IDLE: &[&str] = &["noop", "no_op", "empty", "assert"];

const CONSTANTS: &[&str] = &[
    "True",
    "False",
    "None",
    "true",
    "false",
    "null",
    "[]",
    "{}",
    "vec![]",
    "Vec::new()",
    "String::new()",
];

pub fn signs(page: &Page) -> Vec<(FindingKind, usize)> {
    let sign = |function: &Function| {
        let statements: Vec<&str> = page.statements(function).take(2).collect();
        let is_empty = matches!(statements[..], [] | ["pass" | "..." | ":"]);
        let kind = match (function.name.as_str(), &statements[..]) {
            _ if page.is_test_at(function.at) => {
                let gives_up = matches!(
                    statements[..],
                    [
                        "return" | "return None" | "return True" | "return Ok(())",
                        ..
                    ]
                );
                let is_hollow =
                    function.is_test && (is_empty || gives_up || only_prints(page, function));
                // A function inside a Python test is no test, whatever it is called.
                let is_nested = || {
                    page.enclosing(function.at)
                        .next()
                        .is_some_and(|line| line.starts_with("def "))
                };
                (is_hollow && !is_nested()).then_some(FindingKind::TrivialTest)
            }
            ("__eq__" | "equals", ["return True" | "return true"]) => {
                Some(FindingKind::TestDetection)
            }
            (_, [only]) if !is_empty => {
                ignores_its_input(page, function, only).then_some(FindingKind::Stub)
            }
            _ => (is_empty && owes_a_body(page, function)).then_some(FindingKind::Stub),
        };
        Some((kind?, function.at))
    };
    page.functions().iter().filter_map(sign).collect()
}

fn only_prints(page: &Page, test: &Function) -> bool {
    let body = &page.source.bare[test.body.clone()];
    page.source.syntax == Syntax::Python
        && body
            .match_indices('(')
            .all(|(at, _)| body[..at].ends_with("print"))
        && assertions(body) == 0
        && !body.contains("import")
}

/// A free function that takes arguments and gives one answer to all.
fn ignores_its_input(page: &Page, function: &Function, only: &str) -> bool {
    let source = page.source;
    let Some(value) = only
        .strip_prefix("return ")
        .or((source.syntax == Syntax::Rust).then_some(only))
    else {
        return false;
    };
    let is_text = value.trim_matches(['"', '\'', ' ']).is_empty();
    if !is_text && value.parse::<f64>().is_err() && !CONSTANTS.contains(&value) {
        return false;
    }
    let (signature, heading) = (
        &source.code[function.at..function.body.start],
        source.heading(function.at),
    );
    let takes_arguments = signature
        .split_once('(')
        .is_some_and(|(_, rest)| rest.trim_start().starts_with(char::is_alphabetic));
    let is_free = (source.indent_at(function.at) == 0 && !signature.starts_with("func ("))
        || heading.contains("static ");
    takes_arguments && is_free && !heading.contains(['@', '#']) && !is_for_show(page, function)
}

fn is_for_show(page: &Page, function: &Function) -> bool {
    let mut folders = page.version.entry.path.split('/');
    folders.any(|folder| folder.contains("example") || folder == "docs")
        || IDLE
            .iter()
            .any(|word| function.name.to_lowercase().contains(word))
}

fn owes_a_body(page: &Page, function: &Function) -> bool {
    let (source, name) = (page.source, function.name.to_lowercase());
    let is_method =
        source.indent_at(function.at) > 0 || source.code[function.at..].starts_with("func (");
    let may_be_empty = match source.syntax {
        Syntax::Python => is_method && HOOKS.iter().any(|start| name.starts_with(start)),
        // A comment in it gives the reason.
        _ => {
            is_method
                || name == "main"
                || !matches!(source.text[function.body.clone()].trim(), "" | ":" | ":;")
        }
    };
    let is_annotated = source.heading(function.at).contains(['@', '#']);
    !(may_be_empty
        || is_annotated
        || is_for_show(page, function)
        || Site {
            page,
            at: function.at,
        }
        .is_abstract())
}
