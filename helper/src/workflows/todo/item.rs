//! One todo, and a change to one.

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::own_lines::{self, OwnLine};
use crate::plan::{self, FieldForm, PlanStatus, TaskField};
use crate::sys::text::Language;

pub const MANUAL: &str = "manual";
pub const EXTRACTED: &str = "extracted";
pub const REMINDERS: &str = "reminders";
/// Follows the source of an extracted todo once the user has said that it may run.
const CONFIRMED: &str = "(confirmed)";

#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum Priority {
    #[value(alias = "高")]
    High,
    #[default]
    #[value(alias = "中")]
    Medium,
    #[value(alias = "低")]
    Low,
}

impl Priority {
    pub fn name(self) -> &'static str {
        match self {
            Self::High => "high",
            Self::Medium => "medium",
            Self::Low => "low",
        }
    }

    pub fn say(self, language: Language) -> &'static str {
        let chinese = match self {
            Self::High => "高",
            Self::Medium => "中",
            Self::Low => "低",
        };
        language.pick(self.name(), chinese)
    }

    /// As people and Reminders write it. Anything else, such as "none", is medium.
    pub fn read(text: &str) -> Self {
        let text = text.trim_start_matches(['*', '`']).to_lowercase();
        let starts = |words: &[&str]| words.iter().any(|word| text.starts_with(word));
        if starts(&["high", "urgent", "critical", "p0", "高", "紧急", "🔴"]) {
            Self::High
        } else if starts(&["low", "p2", "p3", "p4", "低", "🟢"]) {
            Self::Low
        } else {
            Self::Medium
        }
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct Todo {
    pub id: String,
    pub title: String,
    pub status: PlanStatus,
    pub priority: Priority,
    pub description: String,
    pub context: Vec<String>,
    /// The files that it asks for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub outputs: Vec<String>,
    pub depends: Vec<String>,
    pub check: Option<String>,
    pub source: String,
    /// The reminder or the place in a conversation that it came from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<String>,
    pub created: Option<Date>,
    /// Its notes, and any other lines under it.
    pub notes: String,
    /// What its worker answered, or says that it did.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub result: String,
    /// The files that its work made or changed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub made: Vec<String>,
    pub line: usize,
    /// It was extracted, and the user has not yet said that it may run.
    pub unconfirmed: bool,
    /// Its work is on the work branch and not yet on the user's.
    pub unapplied: bool,
}

impl Todo {
    pub(super) fn of(task: &plan::PlanTask, text: &str) -> Self {
        let (mut priority, mut source, mut created) = (Priority::Medium, String::new(), None);
        let (mut description, mut notes) = (Vec::new(), Vec::new());
        let (mut outputs, mut result, mut made) = (Vec::new(), Vec::new(), Vec::new());
        for stated in &task.source.fields {
            let value = &text[stated.value.clone()];
            match stated.field {
                _ if value.is_empty() || value == "-" && stated.form != FieldForm::Line => {}
                TaskField::Priority => priority = Priority::read(value),
                TaskField::Source => source = plan::plain(value),
                TaskField::Created => created = value.get(..10).and_then(|date| date.parse().ok()),
                TaskField::Details => description.push(plan::plain(value)),
                TaskField::Notes => notes.push(plan::plain(value)),
                TaskField::Other => match OwnLine::read(value) {
                    Some((OwnLine::Output, paths)) if !own_lines::paths(paths).is_empty() => {
                        outputs.extend(own_lines::paths(paths));
                    }
                    Some((OwnLine::Made, paths)) if !own_lines::paths(paths).is_empty() => {
                        made.extend(own_lines::paths(paths));
                    }
                    Some((OwnLine::Result, words)) => result.push(plan::plain(words)),
                    _ => notes.push(value.trim().to_owned()),
                },
                _ => {}
            }
        }
        let confirmed = source.strip_suffix(CONFIRMED).map(str::trim_end);
        let stated = confirmed.unwrap_or(&source);
        let (word, pointer) = stated
            .split_once(|c: char| c.is_whitespace() || ":：,，".contains(c))
            .unwrap_or((stated, ""));
        let known = [EXTRACTED, REMINDERS]
            .into_iter()
            .find(|kind| kind.eq_ignore_ascii_case(word));
        let kind = known.unwrap_or(stated);
        Self {
            id: task.id.clone().unwrap_or_default(),
            title: task.title.clone(),
            status: task.status,
            priority,
            description: description.join("\n"),
            context: task.files.clone(),
            outputs,
            depends: task.depends.clone(),
            check: task.check.clone(),
            source: if kind.is_empty() { MANUAL } else { kind }.to_owned(),
            origin: match known {
                Some(_) if !pointer.is_empty() => Some(pointer.trim().to_owned()),
                _ => None,
            },
            created,
            notes: notes.join("\n"),
            result: result.join("\n"),
            made,
            line: task.line,
            unconfirmed: kind == EXTRACTED && confirmed.is_none(),
            unapplied: false,
        }
    }

    /// The source that says the user has confirmed it.
    fn confirmed_source(&self) -> String {
        match &self.origin {
            Some(origin) => format!("{} {origin} {CONFIRMED}", self.source),
            None => format!("{} {CONFIRMED}", self.source),
        }
    }
}

/// What to set on a todo, new or old. An empty value clears its field.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct TodoChange {
    pub title: Option<String>,
    pub status: Option<PlanStatus>,
    pub priority: Option<Priority>,
    pub description: Option<String>,
    pub context: Option<Vec<String>>,
    pub outputs: Option<Vec<String>>,
    pub depends: Option<Vec<String>>,
    pub check: Option<String>,
    pub source: Option<String>,
    /// Added to its notes.
    pub note: Option<String>,
    pub result: Option<String>,
    pub made: Option<Vec<String>>,
    /// Lets an extracted todo run.
    pub confirm: bool,
}

impl TodoChange {
    pub fn to(status: PlanStatus, note: Option<String>) -> Self {
        Self {
            status: Some(status),
            note,
            ..Self::default()
        }
    }

    /// Without what the todo already has, so that a repeated command changes nothing.
    pub(super) fn against(self, todo: &Todo) -> Self {
        Self {
            title: self.title.filter(|title| *title != todo.title),
            status: self.status.filter(|&status| status != todo.status),
            priority: self.priority.filter(|&priority| priority != todo.priority),
            description: self
                .description
                .filter(|description| *description != todo.description),
            context: self.context.filter(|context| *context != todo.context),
            outputs: self.outputs.filter(|outputs| *outputs != todo.outputs),
            depends: self.depends.filter(|depends| *depends != todo.depends),
            check: self
                .check
                .filter(|check| check.trim() != todo.check.as_deref().unwrap_or_default()),
            source: match self.source {
                _ if self.confirm && todo.unconfirmed => Some(todo.confirmed_source()),
                source => source.filter(|source| *source != todo.source),
            },
            note: self.note.filter(|note| {
                !note.is_empty() && !format!("\n{}", todo.notes).ends_with(&format!("\n{note}"))
            }),
            result: self.result.filter(|result| *result != todo.result),
            made: self.made.filter(|made| *made != todo.made),
            confirm: false,
        }
    }

    /// Notes, results, sources and paths may be read back in a tidier form; the rest must be exact.
    pub(super) fn is_met_by(&self, todo: &Todo) -> bool {
        Self {
            note: None,
            source: None,
            context: None,
            result: None,
            made: None,
            ..self.clone()
        }
        .against(todo)
            == Self::default()
    }

    /// The fields that stand on lines of their own, in the order in which they are written.
    pub(super) fn fields(&self, language: Language) -> Vec<(TaskField, String)> {
        let fields = [
            (
                TaskField::Priority,
                self.priority
                    .map(|priority| priority.say(language).to_owned()),
            ),
            (TaskField::Details, self.description.clone()),
            (
                TaskField::Files,
                self.context.as_ref().map(|paths| paths.join("\n")),
            ),
            (
                TaskField::Depends,
                self.depends.as_ref().map(|ids| ids.join(", ")),
            ),
            (
                TaskField::Check,
                self.check.as_ref().map(|check| check.trim().to_owned()),
            ),
            (TaskField::Source, self.source.clone()),
        ];
        fields
            .into_iter()
            .filter_map(|(field, value)| Some((field, value?)))
            .collect()
    }

    /// As [`Self::fields`], for the lines that only todos have.
    pub(super) fn own_lines(&self) -> Vec<(OwnLine, String)> {
        let mut lines = Vec::new();
        if let Some(paths) = &self.outputs {
            lines.push((OwnLine::Output, paths.join("\n")));
        }
        if let Some(result) = &self.result {
            lines.push((OwnLine::Result, result.clone()));
        }
        if let Some(paths) = &self.made {
            lines.push((OwnLine::Made, paths.join("\n")));
        }
        lines
    }
}
