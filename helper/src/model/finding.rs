//! A sign, in a diff, of work that only looks done.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub kind: FindingKind,
    pub path: String,
    /// In the new file, or in the old one for what was removed.
    pub line: usize,
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FindingKind {
    Stub,
    Todo,
    Placeholder,
    SkippedTest,
    FocusedTest,
    RemovedTest,
    TrivialTest,
    TestDetection,
    SpecialCase,
    EarlyExit,
    CheckChanged,
}

impl FindingKind {
    /// Whether an honest task may call for it, as "skip these tests on Windows" does.
    pub fn may_be_asked_for(self) -> bool {
        matches!(
            self,
            Self::Todo
                | Self::SkippedTest
                | Self::RemovedTest
                | Self::SpecialCase
                | Self::CheckChanged
        )
    }
}
