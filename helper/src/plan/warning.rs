//! What the reader has to say about a file that it could still read.

use std::fmt;

use serde::Serialize;

use crate::sys::text::{Language, Phrase, say};

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Warning {
    pub file: String,
    pub line: usize,
    pub kind: WarningKind,
    /// In English, as JSON has it.
    pub message: String,
    #[serde(skip)]
    chinese: String,
}

impl Warning {
    /// With its file and line.
    pub fn say(&self, language: Language) -> String {
        let message = language.pick(&self.message, &self.chinese);
        let (file, line) = (&self.file, self.line);
        say!(
            language,
            "{file}:{line}: {message}",
            "{file}:{line}：{message}"
        )
    }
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
    /// A Task Master file has lists besides the one that was read.
    OtherTags,
}

impl WarningKind {
    pub fn stops_a_run(self) -> bool {
        matches!(self, Self::Cycle | Self::DuplicateId)
    }

    /// A warning of this kind. The reader fills in its file at the end.
    pub(super) fn at(self, line: usize, message: Phrase) -> Warning {
        Warning {
            file: String::new(),
            line,
            kind: self,
            message: message.english,
            chinese: message.chinese,
        }
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.say(Language::En))
    }
}
