//! Code that knows about its tests: it names their runner, or singles out their very inputs.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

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

/// Where new code singles out a value that the new tests hold, and that neither the old code nor the request knew.
pub fn special_cases(old: &[AuditedFile], new: &[AuditedFile], request: &str) -> Vec<Finding> {
    let inputs = new_test_values(old, new);
    if inputs.is_empty() {
        return Vec::new();
    }
    let explained = explanations(new, request);
    let old_code: String = old.iter().map(|file| file.version.product()).collect();
    let is_unexplained = |word: &str| {
        word.chars().count() > 2
            && word.contains(char::is_alphanumeric)
            && !old_code.contains(word)
            && !explained.contains(&word.to_lowercase())
    };
    let mut findings = Vec::new();
    for file in new {
        for value in written_values(file.source) {
            let is_special = if file.is_test_at(value.at) {
                false
            } else if inputs.contains(value.text)
                && let Some(comparison) = value.comparison(file.source)
            {
                is_particular(&value, comparison, &explained)
            } else if value.is_string && value.is_searched_for(file.source) {
                plain_words(value.text).into_iter().any(|word| {
                    is_unexplained(word) && inputs.iter().any(|input| input.contains(word))
                })
            } else {
                value.is_in_a_table() && inputs.contains(value.text) && is_unexplained(value.text)
            };
            if is_special {
                let line = file.source.line_at(value.at);
                findings.push(file.version.finding(FindingKind::SpecialCase, line.start));
            }
        }
    }
    findings
}

/// The values on the tests' new lines, less those that the old code held.
fn new_test_values<'a>(old: &'a [AuditedFile], new: &'a [AuditedFile]) -> HashSet<&'a str> {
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
    if inputs.is_empty() {
        return inputs;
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
    inputs
}

/// The request, and the change's prose and comments, in lower case. A word that they name is a keyword, not an example.
fn explanations(files: &[AuditedFile], request: &str) -> String {
    let mut text = request.to_owned();
    for file in files {
        let source = file.source;
        if paths::is_prose(file.change.path()) {
            text += &source.text;
        }
        for comment in &source.comments {
            if !file.is_test_at(comment.start) {
                text += &source.text[comment.clone()];
            }
        }
    }
    text.to_lowercase()
}

/// The runs of letters and digits in a prefix or a pattern, outside its escapes and classes.
fn plain_words(pattern: &str) -> Vec<&str> {
    static PIECE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\\+.|\[[^\]]*\]|\(\?P?<\w+>|([\p{L}\d]+)").unwrap());
    let words = PIECE
        .captures_iter(pattern)
        .filter_map(|piece| piece.get(1));
    words.map(|word| word.as_str()).collect()
}

/// Whether it looks like one input among many, and not like a boundary, a delimiter or a keyword.
fn is_particular(value: &WrittenValue, comparison: &str, explained: &str) -> bool {
    let text = value.text;
    if !value.is_string {
        let is_boundary = text
            .parse()
            .is_ok_and(|number: f64| [0.0, 1.0, 2.0].contains(&number));
        return !is_boundary && !contains_any(comparison, SIZES);
    }
    let is_word = text.chars().all(|c| c.is_alphabetic() || "-_".contains(c));
    let is_keyword = is_word && explained.contains(&text.to_lowercase());
    text.len() > 2 && text.contains(char::is_alphanumeric) && !is_keyword
}
