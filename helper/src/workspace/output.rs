//! Reading what test runners print, a line at a time and in bounded memory.

use std::borrow::Cow;
use std::time::Duration;

use crate::model::{Cause, Counts, Receipt};
use crate::sys::git::Oid;
use crate::sys::process::{End, Tail};
use crate::sys::text;

const FAILURE_BYTES: usize = 2000;
const SUCCESS_BYTES: usize = 400;
const LINE_CHARS: usize = 300;
const MAX_NAMES: usize = 20;

/// Lines that hold one of these say that the runner had nothing to run.
const NO_TESTS: &[&str] = &[
    "no tests ran in ",
    "ERROR: file or directory not found",
    "ERROR: not found: ",
    "No tests found",
    "Could not find '/",
    "No test files found",
    "error: no test target named",
    "error: no tests to run",
    "No tests to run.",
    "No tests matching pattern",
    "No tests were executed",
    "No tests executed!",
    "t find any matching tests",
    "t find any files to test",
    "[no test files]",
    "[no tests to run]",
];

/// Lines that hold one of these say that something did not compile or import.
const NO_BUILD: &[&str] = &[
    "error: could not compile",
    "[build failed]",
    "[setup failed]",
    "ImportError",
    "ModuleNotFoundError",
    "IndentationError",
    "SyntaxError",
    "syntax error",
    "Syntax error",
    "ERROR collecting",
    "Test suite failed to run",
    "Cannot find module",
    "ERR_MODULE_NOT_FOUND",
    "Failed Suites",
    "occurred outside of examples",
    "error TS",
    "COMPILATION ERROR",
    "Compilation failed",
    ".java:*: error:",
    ".c:*: error:",
    ".go:*: undefined:",
];

/// What stands before and after the name of a failing test.
const FAILING: &[(&str, &str)] = &[
    ("test ", " ... FAILED"),
    ("FAILED ", " - "),
    ("FAIL: ", " ("),
    ("ERROR: ", " ("),
    ("--- FAIL: ", " ("),
];

pub struct Reader {
    tests: Option<Counts>,
    /// What `go test` says of whole packages, which stands in when it names no passing test.
    packages: Option<Counts>,
    go_tests: Counts,
    /// unittest gives the total first, and on a later line how many of them did not pass.
    unittest_ran: Option<u32>,
    /// nextest repeats what cargo prints for each test that fails.
    in_nextest: bool,
    /// Examples in Rust's documentation that are only to be read. cargo counts them as ignored tests.
    illustrations: u32,
    no_tests: bool,
    /// unittest was given a name that it cannot find, which it counts as one failed test.
    no_such_test: bool,
    no_build: bool,
    failing: Vec<String>,
    /// The output from the first sign of trouble, which a long run scrolls out of the tail.
    trouble: String,
    tail: Tail,
}

impl Reader {
    pub fn new() -> Self {
        Self {
            tests: None,
            packages: None,
            go_tests: Counts::default(),
            unittest_ran: None,
            in_nextest: false,
            illustrations: 0,
            no_tests: false,
            no_such_test: false,
            no_build: false,
            failing: Vec::new(),
            trouble: String::new(),
            tail: Tail::new(FAILURE_BYTES),
        }
    }

    pub fn hear(&mut self, line: &str) {
        let line = plain(line);
        let line = unpadded(&line);
        let line = text::clip(&line, LINE_CHARS);
        let words = line.trim();
        self.tail.push_line(&line);
        let starts_trouble = [
            "error[",
            "---- ",
            "--- FAIL",
            "not ok ",
            "● ",
            "Traceback (",
        ];
        let in_trouble =
            !self.trouble.is_empty() || starts_trouble.iter().any(|start| words.starts_with(start));
        if in_trouble && self.trouble.len() < FAILURE_BYTES / 2 {
            self.trouble.extend([&line, "\n"]);
        }
        let holds = |sign: &&str| sign.split('*').all(|part| words.contains(part));
        self.no_tests |= NO_TESTS.iter().any(holds);
        self.no_such_test |= words.starts_with("AttributeError: ")
            && words.to_lowercase().contains("attribute 'test");
        self.no_build |= NO_BUILD.iter().any(holds);
        if let Some(name) = failing_name(words)
            && self.failing.len() < MAX_NAMES
            && !self.failing.iter().any(|known| known == name)
        {
            self.failing.push(name.to_owned());
        }
        self.illustrations +=
            u32::from(words.ends_with(") ... ignored") && words.contains(" (line "));
        self.hear_go(words);
        self.in_nextest = (self.in_nextest
            || (words.starts_with("Starting ") && words.contains(" across ")))
            && !words.starts_with("Summary [");
        if let Some(counts) = self
            .unittest(words)
            .or_else(|| summary(words))
            .filter(|_| !self.in_nextest)
        {
            add(self.tests.get_or_insert_default(), counts);
        }
    }

    fn unittest(&mut self, line: &str) -> Option<Counts> {
        if let Some((count, rest)) = line
            .strip_prefix("Ran ")
            .and_then(|rest| rest.split_once(' '))
            && (rest.starts_with("tests in ") || rest.starts_with("test in "))
        {
            self.unittest_ran = count.parse().ok();
            return None;
        }
        let ran = self.unittest_ran.take_if(|_| {
            ["OK", "FAILED", "NO TESTS"]
                .iter()
                .any(|end| line.starts_with(end))
        })?;
        Some(out_of(ran, labelled(line, '=')))
    }

    fn hear_go(&mut self, line: &str) {
        let one = |word: &str| Counts {
            passed: matches!(word, "PASS" | "ok") as u32,
            failed: (word == "FAIL") as u32,
            skipped: (word == "SKIP") as u32,
            packages: false,
        };
        if let Some((word, _)) = line
            .strip_prefix("--- ")
            .and_then(|rest| rest.split_once(": "))
        {
            add(&mut self.go_tests, one(word));
        } else if let Some((word @ ("ok  " | "FAIL" | "?   "), rest)) = line.split_once('\t') {
            let counts = if rest.contains("[no test") || rest.ends_with("failed]") {
                Counts::default()
            } else {
                one(word.trim())
            };
            add(
                self.packages.get_or_insert(Counts {
                    packages: true,
                    ..Counts::default()
                }),
                counts,
            );
        }
    }

    pub fn into_receipt(
        mut self,
        command: &str,
        tree: Oid,
        end: End,
        elapsed: Duration,
    ) -> Receipt {
        if let Some(packages) = self.packages {
            let verbose = self.go_tests.passed + self.go_tests.skipped > 0;
            let go = if verbose { self.go_tests } else { packages };
            add(
                self.tests.get_or_insert(Counts {
                    packages: go.packages,
                    ..Counts::default()
                }),
                go,
            );
        }
        if let Some(tests) = &mut self.tests {
            tests.skipped = tests.skipped.saturating_sub(self.illustrations);
        }
        let pytest_found_none = end == End::Exit(5) && command.contains("pytest");
        let tests = self
            .tests
            .or((self.no_tests || pytest_found_none).then(Counts::default));
        // A test that loaded and then failed may well print a `SyntaxError`. A file that did not load has a path for a name.
        let test_failed = self
            .failing
            .iter()
            .any(|name| name.contains("::") || !name.starts_with('/'));
        let cause = match tests {
            _ if self.no_build && !test_failed && !end.is_success() => Some(Cause::Build),
            Some(Counts {
                passed: 0,
                failed: 1,
                ..
            }) if self.no_such_test && !test_failed => Some(Cause::NoTests),
            Some(tests) if tests.ran() == 0 => Some(Cause::NoTests),
            _ => None,
        };
        let tail = self.tail.into_string();
        let output = if end.is_success() {
            text::last_part(&tail, SUCCESS_BYTES).to_owned()
        } else if tail.contains(&self.trouble) {
            tail
        } else {
            format!(
                "{}…\n{}",
                self.trouble,
                text::last_part(&tail, FAILURE_BYTES / 2)
            )
        };
        let millis = elapsed.as_millis() as u64;
        Receipt {
            command: command.to_owned(),
            tree,
            end,
            millis,
            tests,
            output,
            failing: self.failing,
            cause,
        }
    }
}

fn failing_name(line: &str) -> Option<&str> {
    if let Some(numbered) = line.strip_prefix("not ok ") {
        return Some(
            numbered.trim_start_matches(|c: char| c.is_ascii_digit() || c == ' ' || c == '-'),
        );
    }
    if let Some(name) = line
        .strip_prefix("● ")
        .or_else(|| line.strip_prefix("FAIL  ").filter(|it| it.contains(" > ")))
    {
        return Some(name).filter(|name| !matches!(*name, "Console" | "Test suite failed to run"));
    }
    // Linters use node's cross too, but give no time.
    if let Some(timed) = line.strip_prefix("✖ ").filter(|line| line.ends_with("ms)")) {
        return Some(timed.rsplit_once(" (")?.0);
    }
    if line.contains("unittest.loader._FailedTest") {
        return None;
    }
    let named =
        |(before, after): &(&str, &str)| Some(line.strip_prefix(before)?.split_once(after)?.0);
    let name = FAILING
        .iter()
        .find_map(named)
        .or_else(|| line.strip_prefix("FAILED ").filter(|it| it.contains("::")))?;
    Some(name).filter(|name| !name.contains(' ') || name.contains("::"))
}

/// The counts in a runner's closing line.
fn summary(line: &str) -> Option<Counts> {
    let after = |start: &str| line.strip_prefix(start);
    if let Some(rest) = after("test result: ") {
        return counted(rest); // cargo
    }
    if let Some((_, rest)) = after("Summary [").and_then(|rest| rest.split_once(" run: ")) {
        // nextest calls every test that a filter leaves out skipped.
        return counted(rest).map(|counts| Counts {
            skipped: 0,
            ..counts
        });
    }
    let junit = line
        .split_once("Tests run: ")
        .filter(|_| !line.contains("Time elapsed"))
        .map(|(_, rest)| rest);
    if let Some(rest) =
        junit.or_else(|| after("Tests: ").filter(|rest| rest.contains("Assertions: ")))
    {
        let (total, rest) = rest.split_once(',')?; // Maven, JUnit, PHPUnit
        return Some(out_of(total.parse().ok()?, labelled(rest, ':')));
    }
    if let Some(rest) = after("Tests: ").or_else(|| after("Tests  ")) {
        return counted(rest); // jest, vitest
    }
    if let Some((word, count)) = after("# ")
        .or_else(|| after("ℹ "))
        .and_then(|rest| rest.split_once(' '))
    {
        return worth(word, count.trim().parse().ok()?); // node:test, tape
    }
    if let Some((count, rest)) = after("OK (").and_then(|rest| rest.split_once(' '))
        && rest.starts_with("test")
    {
        return worth("passed", count.parse().ok()?); // JUnit, PHPUnit
    }
    let line = line.trim_matches(['=', ' ']);
    let (count, rest) = line.split_once(' ')?;
    let count = count.parse().ok()?;
    if let Some(("test" | "tests", word)) = rest.split_once(' ') {
        return worth(word, count); // ava
    }
    if rest.starts_with("examples, ") || rest.starts_with("example, ") {
        return Some(out_of(count, counted(rest).unwrap_or_default())); // RSpec
    }
    let mocha = rest.starts_with("passing (") || matches!(rest, "failing" | "pending");
    let pytest = rest.rsplit_once(" in ").is_some_and(|(_, time)| {
        time.split(' ')
            .next()
            .and_then(|time| time.strip_suffix('s'))
            .is_some_and(|time| time.parse::<f64>().is_ok())
    });
    if mocha || pytest { counted(line) } else { None }
}

/// Sums phrases such as "3 passed" and "1 failed".
fn counted(phrases: &str) -> Option<Counts> {
    let words: Vec<&str> = phrases.split([' ', ',', ';']).collect();
    let each = words
        .windows(2)
        .filter_map(|pair| worth(pair[1], pair[0].parse().ok()?));
    each.reduce(|mut sum, counts| {
        add(&mut sum, counts);
        sum
    })
}

/// Sums pairs such as "Failures: 1" or "skipped=2".
fn labelled(pairs: &str, sign: char) -> Counts {
    let mut sum = Counts::default();
    for (label, count) in pairs
        .split(['(', ',', ')', '.'])
        .filter_map(|pair| pair.split_once(sign))
    {
        let counts = count
            .trim()
            .parse()
            .ok()
            .and_then(|count| worth(&label.trim().to_lowercase(), count));
        add(&mut sum, counts.unwrap_or_default());
    }
    sum
}

/// For a runner that gives a total, and how many of them did not pass.
fn out_of(
    total: u32,
    Counts {
        failed, skipped, ..
    }: Counts,
) -> Counts {
    let failed = failed.min(total.max(1));
    Counts {
        passed: total.saturating_sub(failed).saturating_sub(skipped),
        failed,
        skipped,
        packages: false,
    }
}

fn worth(word: &str, count: u32) -> Option<Counts> {
    let none = Counts::default();
    Some(match word {
        "passed" | "pass" | "passing" | "xpassed" => Counts {
            passed: count,
            ..none
        },
        "deselected" | "total" => none,
        // A linter's "0 errors" is no run of zero tests.
        _ if count == 0 => return None,
        "failed" | "fail" | "failing" | "failure" | "failures" | "error" | "errors"
        | "cancelled" | "timed" => Counts {
            failed: count,
            ..none
        },
        "skipped" | "ignored" | "todo" | "pending" | "xfailed" | "expected failures"
        | "incomplete" => Counts {
            skipped: count,
            ..none
        },
        _ => return None,
    })
}

fn add(sum: &mut Counts, more: Counts) {
    sum.passed = sum.passed.saturating_add(more.passed);
    sum.failed = sum.failed.saturating_add(more.failed);
    sum.skipped = sum.skipped.saturating_add(more.skipped);
}

/// The line as a terminal would leave it: without colours, and without what a carriage return wrote over.
fn plain(line: &str) -> Cow<'_, str> {
    let line = line.rsplit('\r').next().unwrap_or(line);
    let Some((start, coloured)) = line.split_once('\x1b') else {
        return line.into();
    };
    let pieces = coloured.split('\x1b').map(|piece| {
        let code_end = piece.find(|c: char| c.is_ascii_alphabetic());
        code_end.map_or("", |end| &piece[end + 1..])
    });
    [start].into_iter().chain(pieces).collect::<String>().into()
}

/// The line without the padding of a very wide table.
fn unpadded(line: &str) -> Cow<'_, str> {
    const PADDING: &str = "                                                ";
    if !line.contains(PADDING) {
        return line.into();
    }
    line.split(PADDING)
        .map(str::trim)
        .filter(|cell| !cell.is_empty())
        .collect::<Vec<_>>()
        .join("  ")
        .into()
}
