//! Reading what test runners print, in bounded memory.
//!
//! To add a runner, add its lines to [`LINES`], and a sample of its output to `tests/proof/runners/`.

use std::borrow::Cow;
use std::sync::{LazyLock, OnceLock};
use std::time::Duration;

use regex::{Regex, RegexSet};

use self::LineMeaning::*;
use crate::model::{Cause, Counts, Receipt};
use crate::sys::git::Oid;
use crate::sys::process::{End, Tail};
use crate::sys::text;

/// Each pattern is tried on each line, trimmed and without its colours or its package's label. Every match counts, from the top down.
#[rustfmt::skip]
const LINES: &[(LineMeaning, &str)] = &[
    // cargo
    (Tally, r"^test result: (.*)"),
    (FailingTest, r"^test ([^ ]+|.*::.*) \.\.\. FAILED"),
    (StartOfFailure, r"^(error\[|---- )"),
    (NoTests, "error: no test target named"),
    (NoBuild, "error: could not compile"),
    (IgnoredExample, r" \(line .*\) \.\.\. ignored$"),
    // nextest, which calls every test that a filter leaves out skipped
    (StartOfEcho, "^Starting .* across "),
    (EndOfEcho, r"^Summary \["),
    (Tally, r"^Summary \[.* run: (.*?)(?:, [0-9]+ skipped)?$"),
    (NoTests, "error: no tests to run"),
    // pytest
    (Tally, r"^[= ]*([0-9]+ .*) in [0-9.]+s(?: |=|$)"),
    (FailingTest, "^FAILED ([^ ]+|.*?::.*?) - "),
    (FailingTest, "^FAILED (.*::.*)"),
    (NoTests, "no tests ran in |ERROR: file or directory not found|ERROR: not found: "),
    (NoBuild, "ImportError|ModuleNotFoundError|IndentationError|ERROR collecting"),
    (StartOfFailure, r"^Traceback \("),
    // unittest
    (Total, "^Ran ([0-9]+) tests? in "),
    (OutOfTotal, "^(?:OK|FAILED|NO TESTS)(.*)"),
    (NamesNoTest, r"unittest\.loader\._FailedTest"),
    (FailingTest, r"^(?:FAIL|ERROR): ([^ ]+) \("),
    (NoSuchTest, "^AttributeError: .*attribute '[Tt]est"),
    // jest and vitest
    (Tally, "^Tests[: ] +([0-9]+ .*)"),
    (NamesNoTest, "^● (Console|Test suite failed to run)$"),
    (FailingTest, "^● (.*)"),
    (FailingTest, "^FAIL  (.* > .*)"),
    (StartOfFailure, "^● "),
    (NoTests, "No tests found|No test files found"),
    (NoBuild, "Test suite failed to run|Failed Suites"),
    // node:test and tape. Linters print the cross too, but give no time.
    (Tally, "^[#ℹ] ([a-z]+ +[0-9]+)$"),
    (FailingTest, "^not ok [0-9 -]*(.*)"),
    (FailingTest, r"^✖ (.*) \(.*ms\)$"),
    (StartOfFailure, "^not ok "),
    (NoTests, "Could not find '/"),
    (NoBuild, "Cannot find module|ERR_MODULE_NOT_FOUND|error TS"),
    // mocha
    (Tally, r"^([0-9]+ (?:passing \(|failing$|pending$))"),
    // ava
    (Tally, "^([0-9]+ tests? [a-z]+)$"),
    (NoTests, "t find any (matching tests|files to test)"),
    // go test
    (GoTest, "^--- (PASS|FAIL|SKIP): "),
    (GoPackage, r"^((?:ok  |FAIL|\?   )\t.*)"),
    (FailingTest, r"^--- FAIL: ([^ ]+) \("),
    (StartOfFailure, "^--- FAIL"),
    (NoTests, r"\[no test files\]|\[no tests to run\]"),
    (NoBuild, r"\[(build|setup) failed\]|\.go:.*: undefined:"),
    // JUnit, alone or under Maven or Gradle, and PHPUnit
    (Total, r"(?:Tests run:|^Tests:) ([0-9]+)(?:, +[A-Za-z ]+: [0-9]+)+\.?$"),
    (OutOfTotal, "(?:Tests run:|^Tests:) [0-9]+,(.*)"),
    (Total, r"^OK \(([0-9]+) test"),
    (OutOfTotal, r"^OK \("),
    (NoTests, r"No tests (to run\.|matching pattern|were executed|executed!)"),
    (NoBuild, r"COMPILATION ERROR|Compilation failed|\.java:.*: error:"),
    // RSpec
    (Total, "^([0-9]+) examples?, "),
    (OutOfTotal, "^[0-9]+ examples?, (.*?)(?: occurred outside.*)?$"),
    (NoBuild, "occurred outside of examples"),
    // Other compilers and interpreters
    (NoBuild, r"SyntaxError|[Ss]yntax error|\.c:.*: error:"),
    // Servers, databases and locks
    (Collision, "EADDRINUSE|AddrInUse|BindException|[Aa]ddress (already )?in use|Only one usage of each socket address"),
    (Collision, "[Pp]ort [0-9]* ?is already |:[0-9]+/? is already used|container name .* is already in use"),
    (Collision, "database is locked|is being accessed by other users|database .* already exists"),
    (Collision, "([Cc]ould not|[Uu]nable to|[Ff]ailed to) (acquire|obtain|get) (a |the )?lock|[Aa]nother .* is already running"),
];

/// What a line says. "It" is the first group of the line's pattern.
#[derive(Clone, Copy)]
enum LineMeaning {
    /// It holds counts, such as `3 passed, 1 failed` or `Failures: 1`. [`counts_for`] has the words.
    Tally,
    /// It is how many tests there were. An `OutOfTotal` must follow, on this line or a later one.
    /// Use these two where the passes are not counted in plain words, as in `10/12 passed; 1 failed`.
    Total,
    /// It holds the counts of those in the `Total` that did not pass.
    OutOfTotal,
    /// It is a test's name. Only the first such match on a line counts.
    FailingTest,
    /// The line only looks like a `FailingTest`.
    NamesNoTest,
    /// What follows explains a failure, and is kept however long the run goes on.
    StartOfFailure,
    /// The runner had nothing to run.
    NoTests,
    /// Something did not compile or import.
    NoBuild,
    /// Something else holds a port, a database or a lock that the check needs.
    Collision,
    /// The runner was given a name that it cannot find, and counts that as one failed test.
    NoSuchTest,
    /// An example in the documentation that is only to be read, and that the runner counts as skipped.
    IgnoredExample,
    /// Between these two, a runner repeats another runner's tallies.
    StartOfEcho,
    EndOfEcho,
    /// It is the result of one test, which `go test` gives for passes only with `-v`.
    GoTest,
    /// It is the result of a whole package.
    GoPackage,
}

const FAILURE_BYTES: usize = 2000;
const SUCCESS_BYTES: usize = 400;
const LINE_CHARS: usize = 300;
const MAX_NAMES: usize = 100;

#[derive(Default)]
pub struct OutputReader {
    tests: Option<Counts>,
    total: Option<u32>,
    go_tests: Counts,
    go_packages: Option<Counts>,
    ignored_examples: u32,
    is_echoing: bool,
    no_tests: bool,
    no_such_test: bool,
    no_build: bool,
    collided: bool,
    failing: Vec<String>,
    /// The output from the first failure on, which a long run scrolls out of the tail.
    first_failure: Option<String>,
    tail: Option<Tail>,
}

impl OutputReader {
    /// Takes whole lines. Only those that may mean something, or that will be shown, are looked at one by one.
    pub fn read(&mut self, lines: &str) {
        let lines = text::without_colours(lines);
        let mut rest = &*lines;
        loop {
            if self.unfinished_failure().is_none() {
                rest = from_first_telling_line(rest);
            }
            let Some((line, after)) = rest.split_once('\n') else {
                break;
            };
            self.read_line(&as_displayed(line));
            rest = after;
        }
        self.keep_the_end(&lines);
    }

    fn keep_the_end(&mut self, lines: &str) {
        let (mut last_lines, mut bytes) = (Vec::new(), 0);
        for line in lines.lines().rev().map(as_displayed) {
            bytes += line.len() + 1;
            last_lines.push(line);
            if bytes > FAILURE_BYTES {
                break;
            }
        }
        let tail = self.tail.get_or_insert_with(|| Tail::new(FAILURE_BYTES));
        for line in last_lines.iter().rev() {
            tail.push_line(line);
        }
    }

    /// The first failure's text, while it has room for more.
    fn unfinished_failure(&mut self) -> Option<&mut String> {
        let failure = self.first_failure.as_mut()?;
        (failure.len() < FAILURE_BYTES / 2).then_some(failure)
    }

    fn read_line(&mut self, line: &str) {
        let mut is_named = false;
        for (meaning, it) in meanings(without_label(line).trim()) {
            match meaning {
                Tally | OutOfTotal if self.is_echoing => {}
                Tally => {
                    if let Some(counts) = tally(it) {
                        *self.tests.get_or_insert_default() += counts;
                    }
                }
                Total => self.total = it.parse().ok(),
                OutOfTotal => self.add_out_of_total(tally(it).unwrap_or_default()),
                FailingTest if is_named || self.failing.len() >= MAX_NAMES => {}
                FailingTest => {
                    is_named = true;
                    if !self.failing.iter().any(|known| known == it) {
                        self.failing.push(it.to_owned());
                    }
                }
                NamesNoTest => is_named = true,
                StartOfFailure => _ = self.first_failure.get_or_insert_default(),
                NoTests => self.no_tests = true,
                NoBuild => self.no_build = true,
                Collision => self.collided = true,
                NoSuchTest => self.no_such_test = true,
                IgnoredExample => self.ignored_examples += 1,
                StartOfEcho => self.is_echoing = true,
                EndOfEcho => self.is_echoing = false,
                GoTest => self.go_tests += counts_for(&it.to_lowercase(), 1).unwrap_or_default(),
                GoPackage => {
                    let ran_tests = !it.contains("[no test") && !it.ends_with("failed]");
                    *self.go_packages.get_or_insert_default() += Counts {
                        passed: u32::from(ran_tests && it.starts_with("ok")),
                        failed: u32::from(ran_tests && it.starts_with("FAIL")),
                        ..Counts::default()
                    };
                }
            }
        }
        if let Some(failure) = self.unfinished_failure() {
            failure.extend([line, "\n"]);
        }
    }

    fn add_out_of_total(&mut self, mut counts: Counts) {
        if let Some(total) = self.total.take() {
            // One test may fail in several subtests, and a suite that does not load fails with no test at all.
            counts.failed = counts.failed.min(total.max(1));
            counts.passed = total
                .saturating_sub(counts.failed)
                .saturating_sub(counts.skipped);
            *self.tests.get_or_insert_default() += counts;
        }
    }

    pub fn into_receipt(
        mut self,
        command: &str,
        tree: Oid,
        end: End,
        elapsed: Duration,
    ) -> Receipt {
        self.no_tests |= end == End::Exit(5) && command.contains("pytest");
        let tests = self.counts();
        let tail = self.tail.take().map(Tail::into_string).unwrap_or_default();
        let output = match &self.first_failure {
            _ if end.is_success() => text::last_part(&tail, SUCCESS_BYTES).to_owned(),
            Some(failure) if !tail.contains(failure) => {
                format!("{failure}…\n{}", text::last_part(&tail, FAILURE_BYTES / 2))
            }
            _ => tail,
        };
        Receipt {
            command: command.to_owned(),
            tree,
            end,
            millis: elapsed.as_millis() as u64,
            tests,
            output,
            cause: self.cause(tests, end),
            failing: self.failing,
            collided: self.collided && !end.is_success(),
        }
    }

    fn counts(&self) -> Option<Counts> {
        if self.tests.is_none() && self.go_packages.is_none() && !self.no_tests {
            return None;
        }
        let mut counts = self.tests.unwrap_or_default();
        if let Some(packages) = self.go_packages {
            let is_verbose = self.go_tests.passed + self.go_tests.skipped > 0;
            counts += if is_verbose { self.go_tests } else { packages };
            counts.packages = !is_verbose && self.tests.is_none();
        }
        counts.skipped = counts.skipped.saturating_sub(self.ignored_examples);
        Some(counts)
    }

    fn cause(&self, tests: Option<Counts>, end: End) -> Option<Cause> {
        // A test that loaded and then failed may well print a `SyntaxError`. A file that did not load has a path for a name.
        let test_failed = self
            .failing
            .iter()
            .any(|name| name.contains("::") || !name.starts_with('/'));
        if self.no_build && !test_failed && !end.is_success() {
            return Some(Cause::Build);
        }
        let Counts { passed, failed, .. } = tests?;
        let not_found = u32::from(self.no_such_test && !test_failed);
        (passed == 0 && failed <= not_found).then_some(Cause::NoTests)
    }
}

/// Skips, in one search, the lines that no row of [`LINES`] can match.
fn from_first_telling_line(lines: &str) -> &str {
    static ANY: LazyLock<Regex> = LazyLock::new(|| {
        // Without its anchors, a pattern also finds its line behind a label or an indent.
        let mut patterns = Vec::new();
        for (_, pattern) in LINES {
            patterns.push(pattern.trim_matches(['^', '$']).replace("|^", "|"));
        }
        Regex::new(&format!("(?m){}", patterns.join("|"))).unwrap()
    });
    let Some(end) = ANY.shortest_match(lines) else {
        return "";
    };
    &lines[lines[..end].rfind('\n').map_or(0, |newline| newline + 1)..]
}

/// The rows of [`LINES`] that a line matches, each with its first group.
fn meanings(line: &str) -> impl Iterator<Item = (LineMeaning, &str)> {
    // A pattern is compiled on its own only once it has matched.
    static ANY: LazyLock<RegexSet> =
        LazyLock::new(|| RegexSet::new(LINES.iter().map(|(_, pattern)| pattern)).unwrap());
    static EACH: [OnceLock<Regex>; LINES.len()] = [const { OnceLock::new() }; LINES.len()];
    ANY.matches(line).into_iter().filter_map(move |row| {
        let (meaning, pattern) = LINES[row];
        let groups = EACH[row]
            .get_or_init(|| Regex::new(pattern).unwrap())
            .captures(line)?;
        Some((meaning, groups.get(1).map_or("", |it| it.as_str())))
    })
}

/// The sum of phrases such as `3 passed`, `Failures: 1` and `skipped=2`. `None` if none of them is about tests.
fn tally(phrases: &str) -> Option<Counts> {
    let mut sum = None;
    for phrase in phrases.to_lowercase().split([',', ';', '|', '.', '(', ')']) {
        let (mut count, mut label) = (None, Vec::new());
        for word in phrase.split([' ', ':', '=']) {
            match word.parse() {
                Ok(number) => count = Some(number),
                Err(_) if matches!(word, "" | "test" | "tests") => {}
                Err(_) => label.push(word),
            }
        }
        if let Some(counts) = count.and_then(|count| counts_for(&label.join(" "), count)) {
            *sum.get_or_insert_default() += counts;
        }
    }
    sum
}

fn counts_for(label: &str, count: u32) -> Option<Counts> {
    let mut counts = Counts::default();
    match label {
        "passed" | "pass" | "passing" | "xpassed" => counts.passed = count,
        "deselected" | "total" => {}
        // A linter's "0 errors" is no run of zero tests.
        _ if count == 0 => return None,
        "failed" | "fail" | "failing" | "failure" | "failures" | "error" | "errors"
        | "cancelled" | "timed out" => counts.failed = count,
        "skipped" | "skip" | "ignored" | "todo" | "pending" | "xfailed" | "expected failures"
        | "incomplete" => counts.skipped = count,
        _ => return None,
    }
    Some(counts)
}

/// Drops the label that a workspace's runner puts before each line of a package: `packages/a test: ` from pnpm and bun,
/// `a:test: ` from turbo, `[a]: ` from yarn, `[0] ` from concurrently and `@scope/a: ` from lerna.
fn without_label(line: &str) -> &str {
    static LABEL: LazyLock<Regex> = LazyLock::new(|| {
        let script = "(?:test|unit|spec|check|coverage|ci)[a-z0-9:-]*";
        let package = "[a-zA-Z0-9@./_-]+";
        Regex::new(&format!(
            r"^(?:{package}[ :]{script}:|\[[^ \]]+\]:?|@{package}:) "
        ))
        .unwrap()
    });
    &line[LABEL.find(line).map_or(0, |label| label.end())..]
}

/// The start of the line, without what a carriage return wrote over, and without the padding of a very wide table.
fn as_displayed(line: &str) -> Cow<'_, str> {
    const PADDING: &str = "                                                ";
    let line = line.rsplit('\r').next().unwrap_or(line);
    if !line.contains(PADDING) {
        return text::clip(line, LINE_CHARS);
    }
    let cells = line
        .split(PADDING)
        .map(str::trim)
        .filter(|cell| !cell.is_empty());
    text::clip(&Vec::from_iter(cells).join("  "), LINE_CHARS)
        .into_owned()
        .into()
}
