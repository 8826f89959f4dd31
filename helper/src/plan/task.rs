//! A task as a plan states it.

use std::borrow::Cow;
use std::ops::Range;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct PlanTask {
    pub id: Option<String>,
    pub title: String,
    pub status: PlanStatus,
    /// As the file gives them, so one may name no task here. `Plan::numbered` leaves those out.
    pub depends: Vec<String>,
    /// The tasks that it comes after by the plan's order alone, as places in `Plan::tasks`, from 0.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub follows: Vec<usize>,
    /// Counted from 1.
    pub line: usize,
    /// The command that proves it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub check: Option<String>,
    /// What done means, where the plan says it in prose.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub acceptance: String,
    /// Whatever else the plan says of it, for the worker: notes, steps, an assumption.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub details: String,
    /// The files and folders that it will touch.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
    pub grade: Grade,
    pub kind: TaskKind,
    pub role: WorkerRole,
    /// The assumption that a yellow task goes on, or the question that holds a red one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub caveat: Option<String>,
    /// A command that only the user may run afterwards, such as a deploy.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub left: Option<String>,
    /// The phase that the plan puts it in, counted from 0 in the plan's order.
    pub phase: usize,
    pub shape: Shape,
    #[serde(skip)]
    pub source: TaskSpans,
}

impl PlanTask {
    /// The places where the file gives this field.
    pub fn spans_of(&self, field: TaskField) -> impl Iterator<Item = &FieldSpan> {
        self.source
            .fields
            .iter()
            .filter(move |span| span.field == field)
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Shape {
    #[default]
    Table,
    Checklist,
    Heading,
    List,
    /// An entry in another tool's format.
    Record,
}

/// Whether a plain numbered or bulleted list counts as tasks, in a file that has no other shape.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Lists {
    #[default]
    Ignore,
    AsTasks,
}

/// Where the parts of a task are in the text, in bytes.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct TaskSpans {
    /// Empty, at the place for one, when the task has no ID.
    pub id: Range<usize>,
    pub title: Range<usize>,
    pub fields: Vec<FieldSpan>,
    /// The checkboxes of a checklist item's steps that are still to do.
    pub open_steps: Vec<Range<usize>>,
    /// Where a new `key: value` line goes. A table row has no such place.
    pub new_field: Option<NewFieldPlace>,
    /// The status that it has when it states none: its section's, or cancelled if its title is struck out.
    pub implied: PlanStatus,
}

/// The end of the line that a new one follows, and the new line's indent.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct NewFieldPlace {
    pub at: usize,
    pub indent: usize,
}

/// Where the file gives one of a task's fields.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FieldSpan {
    pub field: TaskField,
    pub value: Range<usize>,
    pub form: FieldForm,
}

impl FieldSpan {
    /// The value exactly as `file` has it.
    pub fn written<'a>(&self, file: &'a str) -> &'a str {
        &file[self.value.clone()]
    }

    /// The value as Markdown. In a table, `\|` stands for a bar, even in code.
    pub fn text<'a>(&self, file: &'a str) -> Cow<'a, str> {
        let value = self.written(file);
        if matches!(self.form, FieldForm::Cell { .. }) && value.contains("\\|") {
            value.replace("\\|", "|").into()
        } else {
            value.into()
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FieldForm {
    /// A table cell, with its column's name at these bytes.
    Cell { header: (usize, usize) },
    /// The value of a `key: value` line, or free text.
    Line,
    /// A part of the title's line.
    Inline,
    /// A checkbox, brackets included.
    Box,
}

/// What a column or a `key: value` line holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TaskField {
    Id,
    Title,
    Status,
    Depends,
    Check,
    Acceptance,
    Files,
    Grade,
    Kind,
    Role,
    Caveat,
    Left,
    Details,
    Notes,
    Phase,
    Priority,
    Source,
    Created,
    /// Anything else.
    Other,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PlanStatus {
    #[default]
    Pending,
    Running,
    Done,
    Blocked,
    Cancelled,
}

impl PlanStatus {
    pub fn name(self) -> &'static str {
        match self {
            Self::Pending => "pending",
            Self::Running => "running",
            Self::Done => "done",
            Self::Blocked => "blocked",
            Self::Cancelled => "cancelled",
        }
    }

    pub fn is_closed(self) -> bool {
        matches!(self, Self::Done | Self::Cancelled)
    }
}

/// How safe a task is to attempt with nobody watching.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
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
pub enum TaskKind {
    #[default]
    Change,
    Refactor,
    Tests,
    Review,
}

/// Decides which brief the worker gets.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum WorkerRole {
    Architect,
    #[default]
    Coder,
    Verifier,
    Reviewer,
    /// Proposes what follows a finished plan. No row can have this role.
    Planner,
}

impl WorkerRole {
    pub fn name(self) -> &'static str {
        match self {
            Self::Architect => "architect",
            Self::Coder => "coder",
            Self::Verifier => "verifier",
            Self::Reviewer => "reviewer",
            Self::Planner => "planner",
        }
    }
}
