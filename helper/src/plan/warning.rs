//! What the reader has to say about a file that it could still read.

use std::fmt;

use serde::Serialize;

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Warning {
    pub file: String,
    pub line: usize,
    pub kind: WarningKind,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum WarningKind {
    Cycle,
    /// Two tasks have one ID, and it matters which is meant.
    DuplicateId,
    /// Plain numbers start again in another section, and nothing depends on them.
    RepeatedNumber,
    UnknownDependency,
    UnknownStatus,
    UnknownGrade,
    UnknownKind,
    /// Two places give one task different statuses.
    ConflictingStatus,
    ExtraCell,
    /// A fence or comment hides the rest of the file.
    Unclosed,
}

impl WarningKind {
    pub fn stops_a_run(self) -> bool {
        matches!(self, Self::Cycle | Self::DuplicateId)
    }

    /// A warning of this kind. The reader fills in its file at the end.
    pub(super) fn at(self, line: usize, message: impl Into<String>) -> Warning {
        Warning {
            file: String::new(),
            line,
            kind: self,
            message: message.into(),
        }
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {}", self.file, self.line, self.message)
    }
}
