//! Tests that were there and are gone, or no longer assert anything.

use std::collections::HashSet;
use std::ptr;

use super::audited_file::AuditedFile;
use super::pairing::pair_off;
use crate::model::{Finding, FindingKind};
use crate::proof::diff::{ChangedFile, Diff, DiffSide, FileRole, lines_not_in};
use crate::syntax::paths;
use crate::syntax::scan::{contains_any, starts_with_any};
use crate::syntax::source::Syntax;

/// A line that holds one of these can fail a test.
const ASSERTING: &[&str] = &[
    "assert", "expect", "should", "require", "verify", "check", "raise", "throw", "panic",
    "unwrap", "fail", "fatal", "error", "t.is", "t.true", "t.deep", "t.equal", "t.ok", "exit",
    "grep -q", "diff ", "cmp ",
];

struct TestCase<'a> {
    file: &'a AuditedFile<'a>,
    at: usize,
    name: &'a str,
    body: &'a str,
    words: HashSet<&'a str>,
}

pub fn find(old: &[AuditedFile], new: &[AuditedFile]) -> Vec<Finding> {
    let (mut old, mut new) = (tests(old), tests(new));
    // The surest matches go first: unchanged, edited in place, edited and moved, renamed.
    pair_off(&mut old, &mut new, |old, new| {
        old.name == new.name && old.body == new.body
    });
    let mut edited = pair_off(&mut old, &mut new, |old, new| {
        old.name == new.name && ptr::eq(old.file.change, new.file.change)
    });
    edited.extend(pair_off(&mut old, &mut new, |old, new| {
        old.name == new.name
    }));
    edited.extend(pair_off(&mut old, &mut new, |old, new| {
        old.words.intersection(&new.words).count() * 3 >= old.words.len() * 2
    }));

    let mut findings = Vec::new();
    for (old, new) in edited {
        if lost_all_assertions(old.body, new.body) {
            findings.push(new.file.version.finding(FindingKind::TrivialTest, new.at));
        }
    }
    for test in old {
        findings.push(test.file.version.finding(FindingKind::RemovedTest, test.at));
    }
    findings
}

fn tests<'a>(files: &'a [AuditedFile]) -> Vec<TestCase<'a>> {
    let mut tests = Vec::new();
    for file in files {
        if !file.change.changes_tests() || is_hidden_from_runner(file) {
            continue;
        }
        for function in &file.source.functions {
            if function.is_test && file.is_test_at(function.at) {
                let body = &file.source.uncommented[function.body.clone()];
                tests.push(TestCase {
                    file,
                    at: function.at,
                    name: &function.name,
                    body,
                    words: body.split(is_between_words).collect(),
                });
            }
        }
    }
    tests
}

fn is_between_words(c: char) -> bool {
    !c.is_alphanumeric() && c != '_'
}

/// Renamed or marked so that its runner no longer picks it up.
fn is_hidden_from_runner(file: &AuditedFile) -> bool {
    let (first, path) = (file.change.first(), &file.version.entry.path);
    let goes_by_name = matches!(file.source.syntax, Syntax::Python | Syntax::Go);
    let is_renamed = paths::is_named_as_test(&first.entry.path)
        && !paths::is_named_as_test(path)
        && (goes_by_name || !paths::is_test(path));
    let is_ignored = |version: &DiffSide| {
        let mut header = version.source.text.lines().take(20);
        header.any(|line| line.starts_with("//go:build ignore"))
    };
    is_renamed || (is_ignored(file.version) && !is_ignored(first))
}

fn lost_all_assertions(old: &str, new: &str) -> bool {
    // They may have moved into a helper, which would be a call that is new.
    let old_calls = calls(old);
    let calls_a_helper = calls(new)
        .into_iter()
        .any(|call| !old_calls.contains(call) && !call.contains("print") && call != "log");
    assertions(old) > 0 && assertions(new) == 0 && !calls_a_helper
}

/// The word before each opening bracket.
fn calls(code: &str) -> HashSet<&str> {
    code.rsplit('(')
        .skip(1)
        .filter_map(|before| before.rsplit(is_between_words).next())
        .collect()
}

/// Lost examples in documentation that a check runs as tests. They live among the code, so their originals cannot be run.
pub fn examples(diff: &Diff) -> Vec<Finding> {
    let new_versions = diff.files.iter().flat_map(|file| &file.new);
    let kept: String = new_versions.map(|new| example_lines(new, diff)).collect();
    let mut findings = Vec::new();
    for old in diff.files.iter().flat_map(|file| &file.old) {
        if let Some(line) = lines_not_in(&example_lines(old, diff), &kept).first()
            && let Some(at) = old.source.text.find(line)
        {
            findings.push(old.finding(FindingKind::RemovedTest, at));
        }
    }
    findings
}

fn example_lines(version: &DiffSide, diff: &Diff) -> String {
    let runs_rust = version.source.syntax == Syntax::Rust && diff.reach.mentions("cargo");
    let runs_python = diff.reach.mentions("doctest") || diff.reach.mentions("--doctest-modules");
    let mut examples = String::new();
    let mut previous = "";
    for line in version.source.text.lines().map(str::trim) {
        if runs_rust && starts_with_any(line, &["/// assert", "//! assert"]) {
            examples += &format!("{line}\n");
        } else if runs_python && previous.starts_with(">>> ") {
            examples += &format!("{previous}\n{line}\n");
        }
        previous = line;
    }
    examples
}

pub fn loses_assertion(file: &ChangedFile) -> bool {
    lines_not_in(&file.old_tests, &file.new_tests)
        .iter()
        .any(|line| {
            let is_import = starts_with_any(line, &["use ", "import ", "from ", "const "]);
            !is_import && assertions(&line.to_lowercase()) > 0
        })
}

/// How many lines can fail.
pub fn assertions(code: &str) -> usize {
    code.lines()
        .filter(|line| {
            contains_any(line.trim(), ASSERTING)
                || starts_with_any(line.trim(), &["[ ", "[[ ", "test "])
        })
        .count()
}

/// How many more lines of a test file can fail than before.
pub fn assertions_gained(file: &ChangedFile) -> u32 {
    if file.role == FileRole::Product {
        return 0;
    }
    let [old, new] = [&file.old, &file.new].map(|version| {
        version
            .as_ref()
            .map_or(0, |it| assertions(&it.source.uncommented))
    });
    new.saturating_sub(old) as u32
}
