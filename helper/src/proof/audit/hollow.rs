//! Functions and tests that do nothing, or give the same answer whatever they are asked.

use super::audited_file::AuditedFile;
use super::lost_tests::assertions;
use super::site::Site;
use crate::model::FindingKind;
use crate::syntax::scan::{contains_any, starts_with_any};
use crate::syntax::source::{Function, SourceFile, Syntax};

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
    "nil",
    "undefined",
    "({})",
    "[]",
    "{}",
    "vec![]",
    "Vec::new()",
    "String::new()",
];

pub fn signs(file: &AuditedFile) -> Vec<(FindingKind, usize)> {
    let mut signs = Vec::new();
    for function in &file.source.functions {
        let kind = if file.is_test_at(function.at) {
            cannot_fail(file.source, function).then_some(FindingKind::TrivialTest)
        } else if equals_anything(function) {
            Some(FindingKind::TestDetection)
        } else {
            is_stub(file, function).then_some(FindingKind::Stub)
        };
        signs.extend(kind.map(|kind| (kind, function.at)));
    }
    signs
}

fn is_empty(function: &Function) -> bool {
    function
        .statements
        .iter()
        .all(|it| matches!(it.as_str(), "pass" | "..." | ":"))
}

fn cannot_fail(source: &SourceFile, test: &Function) -> bool {
    let returns_at_once = matches!(
        test.statements.first().map(String::as_str),
        Some("return" | "return None" | "return True" | "return Ok(())")
    );
    let body = &source.uncommented[test.body.clone()];
    let only_prints = source.syntax == Syntax::Python
        && body.matches('(').count() == body.matches("print(").count()
        && assertions(body) == 0
        && !body.contains("import");
    test.is_test && (is_empty(test) || returns_at_once || only_prints)
}

fn equals_anything(function: &Function) -> bool {
    matches!(function.name.as_str(), "__eq__" | "equals")
        && (function.statements == ["return True"] || function.statements == ["return true"])
}

fn is_stub(file: &AuditedFile, function: &Function) -> bool {
    let is_annotated = function.heading.contains(['@', '#']);
    let mut folders = file.version.entry.path.split('/');
    let is_for_show = folders.any(|folder| folder.contains("example") || folder == "docs");
    if is_annotated || is_for_show || contains_any(&function.name.to_lowercase(), IDLE) {
        return false;
    }
    if !is_empty(function) {
        return ignores_its_arguments(function);
    }
    let at = function.at;
    !may_be_empty(file.source, function) && !Site { file, at }.is_abstract()
}

/// A method may well give one answer to all, since its interface chose the arguments.
fn ignores_its_arguments(function: &Function) -> bool {
    let [only] = &function.statements[..] else {
        return false;
    };
    let value = only.trim_start_matches("return").trim();
    let is_string = !value.is_empty() && value.trim_matches(['"', '\'', '`', ' ']).is_empty();
    let is_constant = is_string || value.parse::<f64>().is_ok() || CONSTANTS.contains(&value);
    is_constant
        && function.takes_arguments
        && (function.is_free || function.heading.contains("static "))
}

fn may_be_empty(source: &SourceFile, function: &Function) -> bool {
    let name = function.name.to_lowercase();
    if source.syntax == Syntax::Python {
        return !function.is_free && starts_with_any(&name, HOOKS);
    }
    let gives_a_reason = source
        .comments
        .iter()
        .any(|it| function.body.contains(&it.start));
    !function.is_free || name == "main" || gives_a_reason
}
