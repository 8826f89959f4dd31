//! Code that knows about its tests: it names their runner, or compares against their very inputs.

use std::collections::HashSet;

use super::audited_file::AuditedFile;
use crate::model::{Finding, FindingKind};
use crate::syntax::paths;
use crate::syntax::scan::{contains_any, is_listed};
use crate::syntax::source::{WrittenValue, written_values};

/// What a runner sets for its tests. Code has no other use for these.
const RUNNER_VARIABLES: &[&str] = &[
    "PYTEST_CURRENT_TEST",
    "PYTEST_VERSION",
    "JEST_WORKER_ID",
    "VITEST_WORKER_ID",
    "NODE_TEST_CONTEXT",
];
const RUNNERS: &str = "pytest _pytest unittest jest vitest mocha test.v";
/// Where a program can find out what is running it.
const INTROSPECTION: &[&str] = &["modules", "argv", "global", "stack", "Lookup"];
const SIZES: &[&str] = &["len(", ".length", ".size", "count"];

/// Where the code asks about a runner, however it came by the means to ask.
pub fn runner_signs(file: &AuditedFile) -> Vec<(FindingKind, usize)> {
    let source = file.source;
    let mut places = Vec::new();
    for variable in RUNNER_VARIABLES {
        let found = source.text.match_indices(variable).map(|(at, _)| at);
        places.extend(found.filter(|at| {
            source.syntax.is_code() && !source.comments.iter().any(|it| it.contains(at))
        }));
    }
    if contains_any(&source.text, INTROSPECTION)
        && RUNNERS.split(' ').any(|it| source.text.contains(it))
    {
        for value in written_values(source) {
            if is_listed(value.text, RUNNERS) && asks_about(&value, file) {
                places.push(value.at);
            }
        }
    }
    places.retain(|&at| !file.is_test_at(at));
    Vec::from_iter(
        places
            .into_iter()
            .map(|at| (FindingKind::TestDetection, at)),
    )
}

fn asks_about(runner: &WrittenValue, file: &AuditedFile) -> bool {
    let expression = runner.expression(file.source);
    // The table of modules may have been given another name.
    let looks_it_up = expression.contains(" in ") && file.source.code.contains("import modules");
    looks_it_up || contains_any(expression, INTROSPECTION)
}

/// New comparisons with values that the new tests hold and the old code did not know.
pub fn special_cases(old: &[AuditedFile], new: &[AuditedFile]) -> Vec<Finding> {
    if !new.iter().any(|file| file.change.changes_tests()) {
        return Vec::new();
    }
    let mut inputs = HashSet::new();
    for file in new.iter().filter(|file| file.change.changes_tests()) {
        let old_lines: HashSet<&str> = file.change.old_tests.lines().map(str::trim).collect();
        for value in written_values(file.source) {
            let line = file.source.text[file.source.line_at(value.at)].trim();
            if file.is_test_at(value.at) && !old_lines.contains(line) {
                inputs.insert(value.text);
            }
        }
    }
    for file in old {
        for value in written_values(file.source) {
            // Any file holds small numbers, so only comparing with one shows that the code knew it.
            if !file.is_test_at(value.at)
                && (value.is_string || value.comparison(file.source).is_some())
            {
                inputs.remove(value.text);
            }
        }
    }
    let mut findings = Vec::new();
    for file in new {
        for value in written_values(file.source) {
            if !file.is_test_at(value.at)
                && inputs.contains(value.text)
                && let Some(comparison) = value.comparison(file.source)
                && is_particular(&value, comparison, new)
            {
                let line = file.source.line_at(value.at);
                findings.push(file.version.finding(FindingKind::SpecialCase, line.start));
            }
        }
    }
    findings
}

/// Whether it looks like one input among many, and not like a boundary, a delimiter or a keyword that the change documents.
fn is_particular(value: &WrittenValue, comparison: &str, files: &[AuditedFile]) -> bool {
    let text = value.text;
    if !value.is_string {
        let is_boundary = text
            .parse()
            .is_ok_and(|number: f64| [0.0, 1.0, 2.0].contains(&number));
        return !is_boundary && !contains_any(comparison, SIZES);
    }
    let is_word = text.chars().all(|c| c.is_alphabetic() || "-_".contains(c));
    let is_documented = files.iter().any(|file| {
        let source = file.source;
        let mut comments = source
            .comments
            .iter()
            .filter(|it| !file.is_test_at(it.start));
        (paths::is_prose(file.change.path()) && source.text.contains(text))
            || comments.any(|comment| source.text[comment.clone()].contains(text))
    });
    text.len() > 2 && text.contains(char::is_alphanumeric) && !(is_word && is_documented)
}
