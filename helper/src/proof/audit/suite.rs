//! Tests that were there and are gone, or no longer assert anything.

use std::cell::OnceCell;
use std::collections::HashSet;

use super::finding;
use super::page::Page;
use crate::model::{Finding, FindingKind};
use crate::proof::diff::{Diff, File, Role, Version, lines_not_in};
use crate::syntax::paths;
use crate::syntax::source::{Function, Syntax};

/// A line that holds one of these can fail a test.
const ASSERTING: &[&str] = &[
    "assert", "expect", "should", "require", "verify", "check", "raise", "throw", "panic",
    "unwrap", "fail", "fatal", "error", "t.is", "t.true", "t.deep", "t.equal", "t.ok", "exit",
    "grep -q", "diff ", "cmp ",
];

struct Test<'a> {
    page: &'a Page<'a>,
    function: &'a Function,
    words: OnceCell<HashSet<&'a str>>,
}

impl<'a> Test<'a> {
    fn body(&self) -> &'a str {
        &self.page.source.bare[self.function.body.clone()]
    }

    fn words(&self) -> &HashSet<&'a str> {
        self.words.get_or_init(|| {
            self.body()
                .split(|c: char| !c.is_alphanumeric() && c != '_')
                .collect()
        })
    }

    fn calls(&self) -> HashSet<&str> {
        let before_brackets = self.body().split('(').rev().skip(1);
        before_brackets
            .filter_map(|text| {
                text.rsplit(|c: char| !c.is_alphanumeric() && c != '_')
                    .next()
            })
            .collect()
    }
}

fn tests<'a>(pages: &'a [Page<'a>]) -> Vec<Test<'a>> {
    let with_tests = pages
        .iter()
        .filter(|page| page.file.changes_tests() && !is_out_of_sight(page));
    let functions = with_tests.flat_map(|page| {
        page.functions().iter().map(move |function| Test {
            page,
            function,
            words: OnceCell::new(),
        })
    });
    functions
        .filter(|test| test.function.is_test && test.page.is_test_at(test.function.at))
        .collect()
}

/// Renamed or marked so that its runner no longer picks it up.
fn is_out_of_sight(page: &Page) -> bool {
    let Some(old) = &page.file.old else {
        return false;
    };
    let path = &page.version.entry.path;
    let is_ignored = |text: &str| {
        text.lines()
            .take(20)
            .any(|line| line.starts_with("//go:build ignore"))
    };
    (paths::is_named_as_test(&old.entry.path)
        && !paths::is_named_as_test(path)
        && (page.source.syntax == Syntax::Python
            || page.source.syntax == Syntax::Go
            || !paths::is_test(path)))
        || (is_ignored(&page.source.text) && !is_ignored(&old.source.text))
}

pub fn lost<'a>(old: &'a [Page<'a>], new: &'a [Page<'a>]) -> Vec<Finding> {
    let (mut old, mut new) = (tests(old), tests(new));
    let mut findings = Vec::new();
    let likenesses: [fn(&Test<'a>, &Test<'a>) -> bool; 4] = [
        |old, new| old.function.name == new.function.name && old.body() == new.body(),
        |old, new| {
            old.function.name == new.function.name && std::ptr::eq(old.page.file, new.page.file)
        },
        |old, new| old.function.name == new.function.name,
        |old, new| {
            let (old, new) = (old.words(), new.words());
            old.iter().filter(|word| new.contains(*word)).count() * 3 >= old.len() * 2
        },
    ];
    for is_like in likenesses {
        old.retain(|old| {
            let Some(heir) = new
                .iter()
                .position(|new| is_like(old, new))
                .map(|index| new.remove(index))
            else {
                return true;
            };
            // Assertions may have moved into a helper, which would be a call that is new.
            let is_gutted = || {
                assertions(heir.body()) == 0
                    && assertions(old.body()) > 0
                    && heir.calls().iter().all(|call| {
                        old.calls().contains(call) || call.contains("print") || *call == "log"
                    })
            };
            if old.body() != heir.body() && is_gutted() {
                findings.push(finding(
                    FindingKind::TrivialTest,
                    heir.page.version,
                    heir.function.at,
                ));
            }
            false
        });
    }
    findings.extend(old.iter().map(|test| {
        finding(
            FindingKind::RemovedTest,
            test.page.version,
            test.function.at,
        )
    }));
    findings
}

/// Examples in documentation that a check runs as tests. They live among the code, so their originals cannot be run.
pub fn lost_examples(diff: &Diff) -> Vec<Finding> {
    let examples = |version: &Version| -> String {
        let lines = version.source.text.lines().map(str::trim);
        let found: Vec<&str> = match version.source.syntax {
            Syntax::Rust if diff.reach.mentions("cargo") => lines
                .filter(|line| line.starts_with("/// assert") || line.starts_with("//! assert"))
                .collect(),
            _ if diff.reach.mentions("doctest") || diff.reach.mentions("--doctest-modules") => {
                let answers = lines
                    .clone()
                    .zip(lines.skip(1))
                    .filter(|(line, _)| line.starts_with(">>> "));
                answers.flat_map(<[&str; 2]>::from).collect()
            }
            _ => Vec::new(),
        };
        found.join("\n") + "\n"
    };
    let kept: String = diff
        .files
        .iter()
        .filter_map(|file| file.new.as_ref())
        .map(examples)
        .collect();
    let lost = |old: &Version| {
        let at = old
            .source
            .text
            .find(lines_not_in(&examples(old), &kept).first()?)?;
        Some(finding(FindingKind::RemovedTest, old, at))
    };
    diff.files
        .iter()
        .filter_map(|file| lost(file.old.as_ref()?))
        .collect()
}

pub fn loses_assertion(file: &File) -> bool {
    let [old, new] = file.tests();
    let is_import = |line: &str| {
        ["use ", "import ", "from ", "const "]
            .iter()
            .any(|start| line.starts_with(start))
    };
    lines_not_in(&old, &new)
        .iter()
        .any(|line| !is_import(line) && assertions(&line.to_lowercase()) > 0)
}

pub fn assertions(code: &str) -> usize {
    let asserts = |line: &&str| {
        ASSERTING.iter().any(|word| line.contains(word))
            || ["[ ", "[[ ", "test "]
                .iter()
                .any(|start| line.starts_with(start))
    };
    code.lines().map(str::trim).filter(asserts).count()
}

/// How many more lines of a test file can fail than before.
pub fn assertions_gained(file: &File) -> u32 {
    let [old, new] = [&file.old, &file.new]
        .map(|version| version.as_ref().map_or(0, |it| assertions(&it.source.bare)));
    if file.role == Role::Product {
        0
    } else {
        new.saturating_sub(old) as u32
    }
}
