//! One line of `tao doctor`.

use std::ffi::OsStr;

use serde::Serialize;

use crate::agent;
use crate::sys::process;
use crate::sys::text::{Language, Phrase, say};

#[derive(Serialize)]
pub struct Requirement {
    name: &'static str,
    state: Readiness,
    detail: Phrase,
    fix: Option<Phrase>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Readiness {
    Ok,
    /// tao works, with less.
    Warning,
    Missing,
}

impl Requirement {
    pub fn ok(name: &'static str, detail: impl Into<Phrase>) -> Self {
        Self {
            name,
            state: Readiness::Ok,
            detail: detail.into(),
            fix: None,
        }
    }

    pub fn missing(name: &'static str, detail: impl Into<Phrase>, fix: impl Into<Phrase>) -> Self {
        Self {
            name,
            state: Readiness::Missing,
            detail: detail.into(),
            fix: Some(fix.into()),
        }
    }

    pub fn optional(self) -> Self {
        Self {
            state: Readiness::Warning,
            ..self
        }
    }

    pub fn is_missing(&self) -> bool {
        self.state == Readiness::Missing
    }

    pub fn say(&self, language: Language) -> String {
        let mark = match self.state {
            Readiness::Ok => '✓',
            Readiness::Warning => '!',
            Readiness::Missing => '✗',
        };
        let mut text = format!("{mark} {:9}{}", self.name, self.detail.say(language));
        if let Some(fix) = &self.fix {
            let (indent, fix) = (" ".repeat(11), fix.say(language));
            text += &say!(language, "\n{indent}fix: {fix}", "\n{indent}解决：{fix}");
        }
        text
    }
}

/// What `--version` prints, if the program starts.
pub fn version_of(program: impl AsRef<OsStr>) -> Option<String> {
    agent::version(process::command(program)).ok()
}
