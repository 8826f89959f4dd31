//! What the loop's commands answer with. This is also their JSON.

use std::path::PathBuf;

use serde::Serialize;

use super::guardrails::LoopCounts;
use crate::model::{Outcome, Receipt, State, Task};
use crate::plan::TaskKind;
use crate::report::{Decision, Entry};
use crate::sys::git::Oid;
use crate::sys::text::{self, Language, Phrase};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RoundStep {
    /// Between rounds.
    Resting,
    /// The check is running, for triage or on the draft.
    Running,
    Choose,
    Make,
    Review,
    Land,
    End,
}

#[derive(Debug, Serialize)]
pub struct YushioStatus {
    #[serde(rename = "loop")]
    pub name: Option<String>,
    /// The names of the project's other loops.
    pub other_loops: Vec<String>,
    pub goal: String,
    pub branch: String,
    pub step: RoundStep,
    /// The number of the round under way, and the folder where its draft is made.
    pub round: Option<u32>,
    pub worktree: Option<PathBuf>,
    /// The title of this round's work, when it is a task that the user has answered.
    pub answered: Option<String>,
    /// What the round must do and why, when it has nothing to choose.
    pub given_work: Option<Phrase>,
    #[serde(flatten)]
    pub counts: LoopCounts,
    pub check: Option<String>,
    /// The check on the branch's tip, as this round found it.
    pub triage: Option<Receipt>,
    #[serde(flatten)]
    pub result: Option<DraftResult>,
    pub inbox: Vec<String>,
    pub watch: Vec<String>,
    pub decisions: Vec<Decision>,
    /// Commits that wait for `tao apply`.
    pub unapplied: usize,
    /// Files in which the user's branch conflicts with the loop's, so that it has not been taken in.
    pub diverged: Vec<String>,
    /// Why the next round will not start.
    pub stop: Option<Phrase>,
    pub next: Phrase,
    /// Set by one `init` on a machine that lacks the base Yushio skill.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub suggests_base_skill: bool,
    #[serde(skip)]
    pub file: String,
    #[serde(skip)]
    pub language: Language,
}

/// What became of a round's draft.
#[derive(Debug, Serialize)]
pub struct DraftResult {
    pub outcome: Outcome,
    pub commit: Option<Oid>,
    pub reasons: Vec<String>,
    /// The ref that holds a draft which did not land.
    pub kept: Option<String>,
    /// Commands that only the user may run.
    pub left: Vec<String>,
    /// It is a review that was carried out, which leaves nothing to commit.
    #[serde(skip)]
    pub is_finished_review: bool,
}

/// The answer of a command that has only a line to say.
#[derive(Debug, Serialize)]
pub struct YushioReply {
    #[serde(flatten)]
    pub json: serde_json::Value,
    #[serde(skip)]
    pub text: String,
}

impl YushioStatus {
    /// Whether the round's draft went to the inbox.
    pub fn is_refused(&self) -> bool {
        self.result
            .as_ref()
            .is_some_and(|result| result.commit.is_none() && !result.is_finished_review)
    }
}

impl DraftResult {
    pub fn of(state: &State, task: &Task) -> Self {
        let entry = Entry::new(state, task);
        let mut reasons = Vec::new();
        for remark in entry.reasons {
            reasons.push(match &remark.detail {
                Some(detail) => format!("{} {}", remark.text, text::last_part(detail, 400)),
                None => remark.text,
            });
        }
        reasons.extend(entry.findings);
        Self {
            is_finished_review: task.is_landed() && task.spec.kind == TaskKind::Review,
            outcome: entry.outcome,
            // A task that was sent back and has failed still has its earlier commit.
            commit: entry.commit.filter(|_| task.is_landed()),
            reasons,
            kept: entry.kept,
            left: entry.left.into_iter().map(|left| left.command).collect(),
        }
    }
}
