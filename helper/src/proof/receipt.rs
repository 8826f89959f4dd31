//! What one run of a check showed.

use serde::{Deserialize, Serialize};

use crate::sys::git::Oid;
use crate::sys::process::End;
use crate::sys::text::Language;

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

impl Receipt {
    /// It exited 0, and if it is a test run, it ran a test.
    pub fn passed(&self) -> bool {
        self.end.is_success() && self.cause != Some(Cause::NoTests)
    }

    pub(super) fn failures(&self) -> u32 {
        self.tests.map_or(0, |tests| tests.failed)
    }

    pub fn summary(&self, language: Language) -> String {
        let said = match (self.end, self.cause, self.tests) {
            (End::TimedOut | End::Idle, ..) => language.pick("timed out", "超时"),
            (End::Cancelled, ..) => language.pick("stopped", "已中止"),
            (End::Signalled, ..) => language.pick("killed by a signal", "被信号终止"),
            (_, Some(Cause::Build), _) => language.pick("does not build", "无法构建"),
            (_, Some(Cause::NoTests), _) => language.pick("no test ran", "没有运行任何测试"),
            (End::Exit(code), None, Some(tests)) if code == 0 || tests.failed > 0 => return tally(tests, language),
            (End::Exit(code), ..) => return format!("{} {code}", language.pick("exit", "退出码")),
        };
        said.to_owned()
    }
}

fn tally(tests: Counts, language: Language) -> String {
    let parts =
        [(tests.failed, "failed", "失败"), (tests.passed, "passed", "通过"), (tests.skipped, "skipped", "跳过")];
    let said = parts.iter().filter(|(count, ..)| *count > 0).map(|&(count, english, chinese)| {
        let unit = match (tests.packages, count) {
            (false, _) => language.pick("", "个"),
            (true, 1) => language.pick("package ", "个包"),
            (true, _) => language.pick("packages ", "个包"),
        };
        format!("{count} {unit}{}", language.pick(english, chinese))
    });
    said.collect::<Vec<_>>().join(language.pick(", ", "，"))
}
