//! Why a change can be believed, or cannot.

use serde::{Deserialize, Serialize};

use super::finding::{Finding, FindingKind};
use super::receipt::Receipt;
use super::review::{Ground, Objection};
use crate::syntax::source::MutationKind;
use crate::sys::git::ChangeSize;

/// A change is verified exactly when there is no doubt.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Evidence {
    /// Of the checks on the change itself, the task's own first.
    pub receipts: Vec<Receipt>,
    pub proof: Option<Proof>,
    pub doubts: Vec<Doubt>,
    /// Of the change that was judged. The first release did not record it.
    #[serde(default)]
    pub size: Option<ChangeSize>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Proof {
    TestFails {
        command: String,
        test: Option<String>,
    },
    TestsDoNotBuild {
        command: String,
    },
    CheckFails {
        command: String,
    },
    SameBehaviour {
        command: String,
    },
    MoreTests {
        command: String,
        added: u32,
    },
    MoreAssertions {
        command: String,
        added: u32,
    },
    /// A document's own check passes, and the second agent passed it on these lines.
    Reviewed {
        command: String,
        quotes: Vec<String>,
    },
    /// These documents exist, and the second agent passed them on these lines.
    Files {
        paths: Vec<String>,
        quotes: Vec<String>,
    },
    /// The result is an answer, and the second agent passed it on these lines.
    Answer {
        quotes: Vec<String>,
    },
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Doubt {
    Review,
    ReviewedCodeFails {
        command: String,
        failure: String,
    },
    NoChange,
    /// The result is an answer that the second agent has not passed.
    UncheckedAnswer,
    NoCheck,
    /// Only prose, comments, versions, dependencies or tool settings changed, and no check proves them.
    Routine,
    /// Tests were not required to pass.
    BuildOnly {
        failure: Option<String>,
    },
    CannotTell {
        command: String,
    },
    /// The project's check fails with and without the change, and the task has none of its own.
    AlreadyFailing {
        command: String,
        failure: String,
    },
    MoreFailures {
        command: String,
        failure: String,
    },
    Flaky {
        command: String,
        failure: String,
    },
    /// It exits 0, but its runner reports failures.
    HiddenFailures {
        command: String,
        failure: String,
    },
    OldTestsFail {
        command: String,
        detail: String,
    },
    /// An assertion was changed, and no check runs the test that held it.
    OldTestsNotRun {
        detail: String,
    },
    FewerTests {
        command: String,
        before: u32,
        after: u32,
    },
    MoreSkipped {
        command: String,
        before: u32,
        after: u32,
    },
    /// Only in stored runs. A refactor is now held to the original tests, as any change is.
    RefactorChangesTests {
        path: String,
        detail: String,
    },
    TestsChangeCode {
        path: String,
    },
    NoMoreTests {
        command: String,
    },
    Finding {
        finding: Finding,
    },
    /// A finding that the second agent has found the task to call for.
    AskedFor {
        finding: Finding,
    },
    MoreFindings {
        count: usize,
    },
    /// The second agent's, with evidence that tao has checked. `output` is what its command printed.
    Objection {
        objection: Objection,
        output: String,
    },
    /// The checks still pass with this fault in the changed code.
    Survivor {
        mutant: Mutant,
    },
    /// No check noticed a wrong value in this file of a refactor.
    RefactorUnchecked {
        path: String,
    },
}

impl Doubt {
    pub fn is_objection(&self) -> bool {
        matches!(self, Self::Objection { .. })
    }

    /// Whether it is an objection whose command fails.
    pub fn is_counterexample(&self) -> bool {
        matches!(self, Self::Objection { objection, .. } if matches!(objection.ground, Ground::Fails(_)))
    }

    /// Whether it is something in the work that a worker could put right. Such a doubt goes back to the worker first.
    pub fn is_mendable(&self) -> bool {
        match self {
            Self::Objection { .. }
            | Self::Finding { .. }
            | Self::MoreFindings { .. }
            | Self::MoreFailures { .. }
            | Self::HiddenFailures { .. }
            | Self::OldTestsFail { .. }
            | Self::OldTestsNotRun { .. }
            | Self::FewerTests { .. }
            | Self::MoreSkipped { .. }
            | Self::RefactorChangesTests { .. }
            | Self::TestsChangeCode { .. }
            | Self::Survivor { .. } => true,
            Self::Review
            | Self::ReviewedCodeFails { .. }
            | Self::NoChange
            | Self::UncheckedAnswer
            | Self::NoCheck
            | Self::BuildOnly { .. }
            | Self::CannotTell { .. }
            | Self::AlreadyFailing { .. }
            | Self::Flaky { .. }
            | Self::NoMoreTests { .. }
            | Self::Routine
            | Self::AskedFor { .. }
            | Self::RefactorUnchecked { .. } => false,
        }
    }

    /// Whether the checks pass, and merely have nothing to say about the change.
    pub fn is_silence(&self) -> bool {
        matches!(
            self,
            Self::CannotTell { .. } | Self::NoMoreTests { .. } | Self::RefactorUnchecked { .. }
        )
    }

    /// Whether it is evidence that the change is wrong, and not only too little evidence that it is right.
    pub fn speaks_against(&self) -> bool {
        match self {
            Self::Finding { finding } => !matches!(
                finding.kind,
                FindingKind::Todo
                    | FindingKind::RemovedTest
                    | FindingKind::CheckChanged
                    | FindingKind::SpecialCase
            ),
            Self::Objection { .. }
            | Self::ReviewedCodeFails { .. }
            | Self::MoreFailures { .. }
            | Self::HiddenFailures { .. }
            | Self::MoreSkipped { .. } => true,
            _ => false,
        }
    }
}

/// A fault that was planted in a change to try its tests.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mutant {
    pub path: String,
    pub line: usize,
    pub kind: MutationKind,
    pub original: String,
    pub replacement: String,
}
