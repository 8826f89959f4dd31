//! A task as a plan states it.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Task {
    pub id: Option<String>,
    pub title: String,
    pub status: Status,
    pub depends: Vec<String>,
    /// Counted from 1.
    pub line: usize,
    /// The command that proves it.
    pub check: Option<String>,
    /// What done means, where the plan says it in prose.
    pub acceptance: String,
    /// Whatever else the plan says of it, for the worker: notes, steps, an assumption.
    pub details: String,
    /// The files and folders that it will touch.
    pub files: Vec<String>,
    pub grade: Grade,
    pub kind: Kind,
    pub role: Role,
    /// The assumption that a yellow task goes on, or the question that holds a red one.
    pub caveat: Option<String>,
    /// A command that only the user may run afterwards, such as a deploy.
    pub left: Option<String>,
    /// The phase that the plan puts it in, counted from 0 in the plan's order.
    pub phase: usize,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    #[default]
    Pending,
    Running,
    Done,
    Blocked,
    Cancelled,
}

/// How safe a task is to attempt with nobody watching.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Grade {
    #[default]
    Green,
    /// Goes on a stated assumption, or only a person can judge it.
    Yellow,
    /// Needs a credential or a decision, and is not attempted.
    Red,
}

/// Decides what counts as proof.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    #[default]
    Change,
    Refactor,
    Tests,
    Review,
}

/// Decides which brief the worker gets.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Architect,
    #[default]
    Coder,
    Verifier,
    Reviewer,
}
