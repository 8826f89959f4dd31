//! What a command is for, and how well it would serve as a check.

use serde::Deserialize;

use super::words::{mentions, parts};
use crate::syntax::scan::is_listed;

const NEVER_NAMES: &str = "publish deploy upload watch bench benchmark benchmarks fix bless update";
const SPECIAL_NAMES: &str = "e2e integration browser browsers playwright cypress selenium docker nightly miri fuzz wasm \
    android ios windows cross sanitizer sanitizers asan valgrind downstream ecosystem smoke acceptance perf release";
pub const TEST_NAMES: &str = "test tests spec specs unit unittest runtests";
const STATIC_NAMES: &str = "lint typecheck types tsc check checks verify validate vet clippy";

/// Words that pick no suite among others.
const PLAIN_NAMES: &str = "build ci all run only type format fmt";

/// A command that could be a check, run from `folder`, which is relative to the root.
pub struct FoundCheck {
    pub command: String,
    pub folder: String,
    pub purpose: Purpose,
    pub fit: Fit,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    Test,
    Static,
    Build,
}

/// How well a command serves as the check on a developer's machine, best first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fit {
    #[default]
    Whole,
    /// Probably right, but there may be a plainer way.
    Likely,
    /// Covers a part, or needs a tool that set-up does not bring.
    Partial,
    /// One suite among several.
    OneSuite,
    /// Needs a browser, a service, another toolchain or the like.
    Special,
    /// Publishes, rewrites files, watches, benchmarks, skips the tests or cannot run.
    Never,
}

#[derive(Clone, Copy, Default)]
pub struct Rating {
    pub purpose: Option<Purpose>,
    pub fit: Fit,
    /// Worse where it picks one suite, as `test:site` does. A plainly named script around it is taken to add the others.
    pub scope: Fit,
}

impl Rating {
    /// Takes in another command that runs with this one.
    pub fn add(&mut self, other: Self) {
        self.purpose = self.purpose.into_iter().chain(other.purpose).min();
        self.limit(other.fit);
        self.scope = self.scope.max(other.scope);
    }

    pub fn limit(&mut self, at_best: Fit) {
        self.fit = self.fit.max(at_best);
    }

    /// Adds what a script's name tells. A name gives the purpose only where the content gave none.
    pub fn named(mut self, name: &str) -> Self {
        let is_plain = |part| {
            [TEST_NAMES, STATIC_NAMES, PLAIN_NAMES]
                .iter()
                .any(|list| is_listed(part, list))
        };
        self.scope = match self.purpose {
            _ if parts(name).all(is_plain) => Fit::Whole,
            Some(_) => Fit::OneSuite,
            None => Fit::Special,
        };
        let by_name = [
            (STATIC_NAMES, Purpose::Static),
            (TEST_NAMES, Purpose::Test),
            ("build", Purpose::Build),
        ];
        if let Some(&(_, by_name)) = by_name.iter().find(|(list, _)| mentions(name, list)) {
            self.purpose = match self.purpose {
                None | Some(Purpose::Build) => Some(by_name),
                // A build may well check types on its way.
                Some(Purpose::Static) if by_name == Purpose::Build => Some(by_name),
                by_content => by_content,
            };
        }
        self.limit(fit_of_name(name));
        if mentions(name, NEVER_NAMES) {
            self.limit(Fit::Never);
        }
        self
    }
}

/// What the name of a job or script says about where it can run.
pub fn fit_of_name(name: &str) -> Fit {
    if mentions(name, SPECIAL_NAMES) {
        Fit::Special
    } else {
        Fit::Whole
    }
}
