//! What the formats of records share.

use std::collections::HashMap;

use anyhow::{Result, bail};
use serde_json::{Deserializer, Value};

use crate::plan::context::PlanContext;
use crate::plan::draft::Draft;
use crate::plan::markup::plain;
use crate::plan::parsed::Plan;
use crate::plan::status::{Dialect, StatusReading};
use crate::plan::task::{PlanStatus, PlanTask, Shape};
use crate::plan::warning::Warning;
use crate::plan::{reader, wording};
use crate::sys::text::one_line;

/// A plan while its records are read.
#[derive(Default)]
pub struct Records {
    /// The file that is being read.
    pub file: String,
    pub context: PlanContext,
    pub drafts: Vec<Draft>,
    warnings: Vec<Warning>,
    /// JSON values do not say where they came from, so a record's line is found by its title.
    lines: HashMap<String, usize>,
}

impl Records {
    pub fn in_json(text: &str, file: &str) -> Self {
        let mut lines = HashMap::new();
        for (line, number) in text.lines().zip(1..) {
            if let Some((_, after_key)) = line.split_once("\"title\":")
                && let Some(Ok(title)) = Deserializer::from_str(after_key).into_iter().next()
            {
                lines.entry(title).or_insert(number);
            }
        }
        Self {
            file: file.to_owned(),
            lines,
            ..Self::default()
        }
    }

    /// A task from the keys that every format has: `id`, `title` and `description`.
    pub fn task(&self, record: &Value) -> Result<PlanTask> {
        let (id, title) = (one_line(&text(&record["id"])), text(&record["title"]));
        let line = self.lines.get(&title).copied().unwrap_or(1);
        if title.is_empty() {
            bail!(wording::untitled(&self.file, &record.to_string()));
        }
        Ok(PlanTask {
            id: (!id.is_empty()).then_some(id),
            title: one_line(&plain(&title)),
            details: text(&record["description"]),
            line,
            shape: Shape::Record,
            ..PlanTask::default()
        })
    }

    /// Reads a status in the words that Markdown plans use.
    pub fn status(&mut self, word: &Value, line: usize) -> PlanStatus {
        let word = text(word);
        match Dialect::default().read(&word) {
            StatusReading::Blank => PlanStatus::Pending,
            StatusReading::Known(status, _) => status,
            StatusReading::Unknown => {
                self.warn(wording::unknown_status(line, &word));
                PlanStatus::Blocked
            }
        }
    }

    pub fn warn(&mut self, mut warning: Warning) {
        warning.file.clone_from(&self.file);
        self.warnings.push(warning);
    }

    pub fn add(&mut self, mut task: PlanTask) {
        // Old records often name others that are long gone, and that must not stop a run.
        if task.status.is_closed() {
            task.depends.clear();
        }
        self.drafts.push(Draft {
            task,
            ..Draft::default()
        });
    }

    pub fn into_plan(self) -> Result<Plan> {
        Ok(Plan {
            context: self.context,
            ..reader::link(self.drafts, "", &self.file, self.warnings)?
        })
    }
}

/// Agents write these files by hand, so an ID may be a number and a text may be a list. A missing value is empty.
pub fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.trim().to_owned(),
        Value::Array(items) => {
            let lines: Vec<_> = items
                .iter()
                .map(|item| format!("- {}", text(item)))
                .collect();
            lines.join("\n")
        }
        // The ID `3.0` is the ID `3`.
        Value::Number(number) if number.is_f64() => number.as_f64().unwrap_or_default().to_string(),
        other => other.to_string(),
    }
}

/// A lone value counts as a list of one.
pub fn items(value: &Value) -> &[Value] {
    match value {
        Value::Null => &[],
        Value::Array(items) => items,
        one => std::slice::from_ref(one),
    }
}

pub fn ids(list: &Value) -> Vec<String> {
    let mut ids: Vec<_> = items(list).iter().map(text).collect();
    ids.retain(|id| !id.is_empty());
    ids
}

/// A lower number goes first, and a record with none goes last.
pub fn priority(record: &Value) -> i64 {
    let written = text(&record["priority"]);
    written.trim_start_matches('P').parse().unwrap_or(i64::MAX)
}

pub fn add_paragraph(text: &mut String, paragraph: &str) {
    if !text.is_empty() && !paragraph.is_empty() {
        text.push_str("\n\n");
    }
    text.push_str(paragraph);
}
