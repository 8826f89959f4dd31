//! What the sweep reports.

use serde::Serialize;

use super::history::CommitIndex;
use super::pages::DocPage;
use crate::sys::git::Oid;
use crate::sys::text::{Phrase, clip};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ReferenceKind {
    DerivesFrom,
    MemoryIndex,
    Link,
    Path,
    Script,
    Identifier,
    RelativeDate,
}

/// How surely a reference means the thing that went, whatever page it is on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Confidence {
    /// The thing may live on elsewhere, or be the reader's.
    Low,
    Normal,
    /// A full path of several parts.
    High,
}

#[derive(Debug, Clone, Serialize)]
pub struct StaleReference {
    pub kind: ReferenceKind,
    pub path: String,
    pub line: usize,
    /// The stale reference, as the page has it.
    pub text: String,
    /// The line that holds it.
    pub quote: String,
    pub evidence: Phrase,
    pub commit: Option<Oid>,
    pub moved_to: Option<String>,
    /// When it became stale. `None` if it never held.
    #[serde(skip)]
    pub(super) stale_since: Option<CommitIndex>,
    #[serde(skip)]
    pub(super) confidence: Confidence,
}

impl StaleReference {
    /// `text` is at `offset` in the page.
    pub(super) fn new(kind: ReferenceKind, page: &DocPage, offset: usize, text: &str) -> Self {
        Self {
            kind,
            path: page.path.clone(),
            line: page.line_number(offset),
            text: text.into(),
            quote: clip(page.line(offset), 400).into(),
            evidence: "".into(),
            commit: None,
            moved_to: None,
            stale_since: None,
            confidence: Confidence::Normal,
        }
    }

    pub(super) fn doubtful_if(mut self, is_doubtful: bool) -> Self {
        if is_doubtful {
            self.confidence = Confidence::Low;
        }
        self
    }

    pub(super) fn because(mut self, evidence: Phrase) -> Self {
        self.evidence = evidence;
        self
    }
}
