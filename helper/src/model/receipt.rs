//! What one run of a check showed.

use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

use crate::sys::git::Oid;
use crate::sys::process::End;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Receipt {
    pub command: String,
    pub tree: Oid,
    pub end: End,
    pub millis: u64,
    /// `None` when no known test runner spoke.
    pub tests: Option<Counts>,
    /// The part of the output that explains how it ended.
    pub output: String,
    /// The first few failing tests, by name.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failing: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
    /// It failed, and spoke of a port, a database or a lock that something else holds.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub collided: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    pub passed: u32,
    pub failed: u32,
    pub skipped: u32,
    /// Without `-v`, `go test` tells only of packages.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub packages: bool,
}

/// Why a check did not pass, where the reason is not a failing test.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// Something does not compile or import.
    Build,
    /// The runner found no test to run.
    NoTests,
}

impl Counts {
    pub fn ran(self) -> u32 {
        self.passed.saturating_add(self.failed)
    }
}

impl AddAssign for Counts {
    fn add_assign(&mut self, more: Self) {
        self.passed = self.passed.saturating_add(more.passed);
        self.failed = self.failed.saturating_add(more.failed);
        self.skipped = self.skipped.saturating_add(more.skipped);
    }
}

impl Receipt {
    /// It exited 0, and if it is a test run, it ran a test.
    pub fn passed(&self) -> bool {
        self.end.is_success() && self.cause != Some(Cause::NoTests)
    }

    /// It failed, and not merely for want of tests to run.
    pub fn is_red(&self) -> bool {
        !self.end.is_success() && self.cause != Some(Cause::NoTests)
    }

    /// It failed, yet some of its tests passed: the suite can run here.
    pub fn is_partly_red(&self) -> bool {
        self.is_red() && self.counts().passed > 0
    }

    /// The failing tests, or the whole check where its runner names none.
    pub fn what_failed(&self) -> Vec<String> {
        if self.failing.is_empty() {
            return vec![self.command.clone()];
        }
        self.failing.clone()
    }

    /// All zero when no known test runner spoke.
    pub fn counts(&self) -> Counts {
        self.tests.unwrap_or_default()
    }

    pub fn failures(&self) -> u32 {
        self.counts().failed
    }

    /// `None` unless the runner counts single tests.
    pub fn tests_passed(&self) -> Option<u32> {
        self.tests
            .filter(|tests| !tests.packages)
            .map(|tests| tests.passed)
    }
}
