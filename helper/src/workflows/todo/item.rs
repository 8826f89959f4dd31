//! One todo, and a change to one.

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::own_lines::{self, OwnLine, OwnLineReader};
use crate::plan::{self, FieldForm, PlanStatus, TaskField};
use crate::sys::git::Oid;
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
    pub fn say(self, language: Language) -> &'static str {
        match self {
            Self::High => language.pick("high", "高"),
            Self::Medium => language.pick("medium", "中"),
            Self::Low => language.pick("low", "低"),
        }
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

#[derive(Clone, Default, Serialize)]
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
    /// Its latest commit, as the work branch has it now.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<Oid>,
}

impl Todo {
    pub(super) fn of(task: &plan::PlanTask, text: &str) -> Self {
        let mut todo = Self {
            id: task.id.clone().unwrap_or_default(),
            title: task.title.clone(),
            status: task.status,
            context: task.files.clone(),
            depends: task.depends.clone(),
            check: task.check.clone(),
            source: MANUAL.to_owned(),
            line: task.line,
            ..Self::default()
        };
        let (mut description, mut notes) = (Vec::new(), Vec::new());
        let mut reader = OwnLineReader::default();
        for stated in &task.source.fields {
            let value = stated.written(text);
            let is_blank = value.is_empty() || value == "-" && stated.form != FieldForm::Line;
            match stated.field {
                TaskField::Other => match reader.read(value) {
                    Some((OwnLine::Result, words)) => todo.result += &words,
                    Some((kind, paths)) if !own_lines::paths(&paths).is_empty() => match kind {
                        OwnLine::Made => todo.made.extend(own_lines::paths(&paths)),
                        _ => todo.outputs.extend(own_lines::paths(&paths)),
                    },
                    _ if is_blank => {}
                    _ => notes.push(value.trim().to_owned()),
                },
                _ if is_blank => {}
                TaskField::Priority => todo.priority = Priority::read(value),
                TaskField::Source => todo.read_source(&plan::plain(value)),
                TaskField::Created => {
                    todo.created = value.get(..10).and_then(|date| date.parse().ok())
                }
                TaskField::Details => description.push(plan::plain(value)),
                TaskField::Notes => notes.push(plan::plain(value)),
                _ => {}
            }
        }
        // The end of its last line.
        todo.result.pop();
        todo.description = description.join("\n");
        todo.notes = notes.join("\n");
        todo
    }

    /// Such as `extracted log.md:12 (confirmed)`.
    fn read_source(&mut self, written: &str) {
        let stated = written.trim_end_matches(CONFIRMED).trim_end();
        let (word, origin) = stated
            .split_once(|c: char| c.is_whitespace() || ":：,，".contains(c))
            .unwrap_or((stated, ""));
        self.source = word.to_lowercase();
        if [EXTRACTED, REMINDERS].contains(&&*self.source) {
            self.origin = (!origin.is_empty()).then(|| origin.trim().to_owned());
        } else {
            self.source = stated.to_owned();
        }
        self.unconfirmed = self.source == EXTRACTED && !written.ends_with(CONFIRMED);
    }
}

/// What to set on a todo, new or old. An empty value clears its field.
#[derive(Clone, Default, PartialEq)]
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
    pub(super) fn against(mut self, todo: &Todo) -> Self {
        fn unless<T: PartialEq>(new: Option<T>, old: &T) -> Option<T> {
            new.filter(|new| new != old)
        }
        if self.confirm && todo.unconfirmed {
            let parts = [Some(EXTRACTED), todo.origin.as_deref(), Some(CONFIRMED)];
            self.source = Some(Vec::from_iter(parts.into_iter().flatten()).join(" "));
        }
        let is_last_note = |note: &str| format!("\n{}", todo.notes).ends_with(&format!("\n{note}"));
        Self {
            title: unless(self.title, &todo.title),
            status: unless(self.status, &todo.status),
            priority: unless(self.priority, &todo.priority),
            description: unless(self.description, &todo.description),
            context: unless(self.context, &todo.context),
            outputs: unless(self.outputs, &todo.outputs),
            depends: unless(self.depends, &todo.depends),
            check: unless(self.check, &todo.check.clone().unwrap_or_default()),
            source: unless(self.source, &todo.source),
            note: self
                .note
                .filter(|note| !note.is_empty() && !is_last_note(note)),
            result: unless(self.result, &todo.result),
            made: unless(self.made, &todo.made),
            confirm: false,
        }
    }

    /// Notes, results, sources and paths may be read back in a tidier form; the rest must be exact.
    pub(super) fn is_met_by(&self, todo: &Todo) -> bool {
        let mut unmet = self.clone().against(todo);
        (
            unmet.note,
            unmet.source,
            unmet.context,
            unmet.result,
            unmet.made,
        ) = Default::default();
        unmet == Self::default()
    }

    /// The fields that stand on lines of their own, in the order in which they are written.
    pub(super) fn fields(&self, language: Language) -> impl Iterator<Item = (TaskField, String)> {
        given([
            (
                TaskField::Priority,
                self.priority.map(|it| it.say(language).to_owned()),
            ),
            (TaskField::Details, self.description.clone()),
            (TaskField::Files, joined(&self.context, "\n")),
            (TaskField::Depends, joined(&self.depends, ", ")),
            (TaskField::Check, self.check.clone()),
            (TaskField::Source, self.source.clone()),
        ])
    }

    /// As [`Self::fields`], for the lines that only todos have.
    pub(super) fn own_lines(&self) -> impl Iterator<Item = (OwnLine, String)> {
        given([
            (OwnLine::Output, joined(&self.outputs, "\n")),
            (OwnLine::Result, self.result.clone()),
            (OwnLine::Made, joined(&self.made, "\n")),
        ])
    }
}

fn joined(items: &Option<Vec<String>>, separator: &str) -> Option<String> {
    items.as_ref().map(|items| items.join(separator))
}

fn given<Key>(
    values: impl IntoIterator<Item = (Key, Option<String>)>,
) -> impl Iterator<Item = (Key, String)> {
    values
        .into_iter()
        .filter_map(|(key, value)| Some((key, value?)))
}
