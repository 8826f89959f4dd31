//! Changing a plan in place: only the bytes of what changes, in the file's own words.

use std::ops::Range;

use super::marks::{checkbox, leading_mark, split_mark};
use super::markup::{self, bare};
use super::outline::NewItemPlace;
use super::parsed::Plan;
use super::status::StatusReading;
use super::task::{FieldForm, FieldSpan, PlanStatus, PlanTask, Shape, TaskField};
use super::title::TitleLine;
use super::warning::WarningKind;
use super::words;
use crate::syntax::scan::span;
use crate::sys::text::{Language, code_span, say};

/// An example for `Dialect::spell`, which makes it write a lower-case English word with no mark.
const A_PLAIN_WORD: &str = "x";

/// Changes to the text that a plan was read from, applied together by [`Self::finish`].
pub struct PlanEdit<'a> {
    text: &'a str,
    plan: &'a Plan,
    newline: &'static str,
    changes: Vec<(Range<usize>, String)>,
    has_added_item: bool,
}

impl<'a> PlanEdit<'a> {
    pub fn new(text: &'a str, plan: &'a Plan) -> Self {
        let first_end = text.find(['\r', '\n']).map_or("", |at| &text[at..]);
        let newline = ["\r\n", "\r"]
            .into_iter()
            .find(|end| first_end.starts_with(end))
            .unwrap_or("\n");
        Self {
            text,
            plan,
            newline,
            changes: Vec::new(),
            has_added_item: false,
        }
    }

    /// False when the task has no place for a status: a row with no such column, or an item of a plain list.
    pub fn status(&mut self, task: &PlanTask, status: PlanStatus) -> bool {
        if task.status == status {
            return true;
        }
        // With a step left open, the task would not read as done.
        if status == PlanStatus::Done {
            for step in &task.source.open_steps {
                self.changes.push((step.clone(), self.checkbox_for(status)));
            }
        }
        let dialect = &self.plan.dialect;
        let mut is_stated = false;
        for place in task.spans_of(TaskField::Status) {
            let old = self.old_status(place);
            let new = self.new_status(task, status, place.form, old);
            is_stated |=
                dialect.read(&new) != StatusReading::Blank || status == task.source.implied;
            self.replace_status(old, new);
        }
        if !is_stated && task.shape != Shape::List && task.source.new_field.is_some() {
            self.add(
                task,
                TaskField::Status,
                &dialect.spell(status, A_PLAIN_WORD),
            );
            return true;
        }
        is_stated
    }

    /// The part of a field that gives the status. A remark after it is kept.
    fn old_status(&self, place: &FieldSpan) -> &'a str {
        let value = place.written(self.text);
        if place.form == FieldForm::Box {
            return value;
        }
        match self.plan.dialect.read(value) {
            StatusReading::Known(_, spelling) => spelling,
            StatusReading::Blank => leading_mark(value.trim_start_matches(['-', ' ', '`']))
                .map_or(value, |(empty_box, _)| empty_box),
            StatusReading::Unknown => bare(value),
        }
    }

    fn new_status(
        &self,
        task: &PlanTask,
        status: PlanStatus,
        form: FieldForm,
        old: &str,
    ) -> String {
        let dialect = &self.plan.dialect;
        if form == FieldForm::Box {
            return self.checkbox_for(status);
        }
        if let Some((_, "")) = checkbox(old)
            && let Some(new_box) = dialect.spell_box(status)
        {
            // An empty box would take its section's status.
            if status == PlanStatus::Pending && task.source.implied != status {
                return dialect.spell(status, A_PLAIN_WORD);
            }
            return new_box;
        }
        dialect.spell(status, if words::NOTHING.has(old) { "" } else { old })
    }

    fn checkbox_for(&self, status: PlanStatus) -> String {
        self.plan.dialect.spell_box(status).unwrap_or("[ ]".into())
    }

    fn replace_status(&mut self, old: &str, mut new: String) {
        // Bold that opens inside the old status closes after it, so the new one must open it too.
        if old.matches("**").count() % 2 == 1 {
            let word = split_mark(&new).1.trim_start();
            let at = if word.is_empty() {
                0
            } else {
                new.len() - word.len()
            };
            new.insert_str(at, "**");
        }
        let place = span(self.text, old);
        let after = &self.text[place.end..];
        let runs_on = after.starts_with(|c: char| c.is_alphanumeric() || "?？".contains(c));
        if runs_on || (old.is_empty() && after.starts_with('|')) {
            new.push(' ');
        }
        self.changes.push((place, new));
    }

    /// Gives a task an ID, or another one.
    pub fn id(&mut self, task: &PlanTask, id: &str) {
        let place = task.source.id.clone();
        let gap = if place.is_empty() { " " } else { "" };
        self.changes.push((place, format!("{id}{gap}")));
    }

    pub fn title(&mut self, task: &PlanTask, title: &str) {
        let place = task.source.title.clone();
        let mut written = title_markup(title);
        // Emphasis that opened before the ID closed in the old title.
        for marker in ["**", "~~"] {
            if self.text[place.clone()].matches(marker).count() % 2 == 1 {
                written += marker;
            }
        }
        self.changes.push((place, written));
    }

    /// Replaces whatever the task states for a field. An empty value clears it.
    pub fn set(&mut self, task: &PlanTask, field: TaskField, value: &str) {
        let mut places = task.spans_of(field);
        if !value.is_empty() {
            let Some(place) = places.next() else {
                return self.add(task, field, value);
            };
            let written = value_markup(field, value);
            let written = match (field, place.form) {
                (TaskField::Check, FieldForm::Cell { .. }) => written.replace('|', "\\|"),
                // `blocked-by:T1,T2` ends at a space.
                (TaskField::Depends, FieldForm::Inline) => written.replace(' ', ""),
                _ => written,
            };
            self.changes.push((place.value.clone(), written));
        }
        for place in places {
            self.changes.push(match place.form {
                FieldForm::Line => (self.line_around(&place.value), String::new()),
                _ => (place.value.clone(), "-".to_owned()),
            });
        }
    }

    /// Removes those of a task's lines of free text that `is_unwanted` picks.
    pub fn remove_free_lines(
        &mut self,
        task: &PlanTask,
        mut is_unwanted: impl FnMut(&str) -> bool,
    ) {
        for place in task.spans_of(TaskField::Other) {
            if place.form == FieldForm::Line && is_unwanted(place.written(self.text)) {
                self.changes
                    .push((self.line_around(&place.value), String::new()));
            }
        }
    }

    /// The language of the keys that it writes.
    pub fn language(&self) -> Language {
        self.plan.dialect.language
    }

    /// Adds a `key: value` line. For a table row, it goes under a heading that repeats the ID.
    /// The value of [`TaskField::Other`] is Markdown, and gets no key.
    pub fn add(&mut self, task: &PlanTask, field: TaskField, value: &str) {
        let line = self.field_line(field, value);
        match (task.source.new_field, &task.id) {
            (Some(place), _) => {
                let margin = " ".repeat(place.indent);
                self.insert(
                    place.at,
                    &(margin.clone() + &line.replace('\n', &format!("\n{margin}"))),
                )
            }
            (None, Some(id)) => self.insert(self.end(), &format!("\n### Task {id}\n\n{line}")),
            (None, None) => {}
        }
    }

    /// Adds a checklist item where the file keeps its open work.
    pub fn item(
        &mut self,
        id: &str,
        title: &str,
        status: PlanStatus,
        fields: &[(TaskField, String)],
    ) {
        let (at, mut lead) = match self.plan.new_item_place {
            Some(NewItemPlace::AfterItem(at)) => (at, ""),
            Some(NewItemPlace::AfterText(at)) => (at, "\n"),
            None => (self.end(), "\n# TODO\n\n"),
        };
        if self.has_added_item {
            lead = "";
        }
        self.has_added_item = true;
        let mut lines = format!(
            "{lead}- {} {id} {}",
            self.checkbox_for(status),
            title_markup(title)
        );
        for (field, value) in fields {
            if !value.is_empty() {
                lines += &format!("\n  {}", self.field_line(*field, value));
            }
        }
        self.insert(at, &lines);
    }

    /// For an edit that only adds one item: the line that it follows, and its text. Reading that text alone saves
    /// reading the whole file again. `None` when the text might read differently in its place.
    pub fn lone_item(&self) -> Option<(usize, &str)> {
        let [(place, lines)] = &self.changes[..] else {
            return None;
        };
        let before = &self.text[..place.start];
        let may_be_hidden = before.rsplit('\n').next()?.contains("<!--")
            || self
                .plan
                .warnings
                .iter()
                .any(|warning| warning.kind == WarningKind::Unclosed);
        if !self.has_added_item || self.plan.new_item_place.is_none() || may_be_hidden {
            return None;
        }
        let line_end = self.newline.chars().last()?;
        Some((before.matches(line_end).count() + 1, lines))
    }

    /// Puts lines after the one that ends at `at`.
    fn insert(&mut self, at: usize, lines: &str) {
        self.changes
            .push((at..at, format!("\n{lines}").replace('\n', self.newline)));
    }

    fn end(&self) -> usize {
        self.text
            .strip_suffix(self.newline)
            .or(self.text.strip_suffix('\n'))
            .map_or(self.text.len(), str::len)
    }

    pub fn finish(mut self) -> String {
        self.changes
            .sort_by_key(|(place, _)| (place.start, place.end));
        let mut text = String::with_capacity(self.text.len() + 256);
        let mut from = 0;
        for (place, new) in &self.changes {
            text.push_str(&self.text[from..place.start.max(from)]);
            text.push_str(new);
            from = from.max(place.end);
        }
        text + &self.text[from..]
    }

    fn field_line(&self, field: TaskField, value: &str) -> String {
        if field == TaskField::Other {
            return format!("- {value}");
        }
        let language = self.language();
        let (key, value) = (field.key(language), value_markup(field, value));
        say!(language, "- {key}: {value}", "- {key}：{value}")
    }

    /// The whole line, with the line end before it.
    fn line_around(&self, part: &Range<usize>) -> Range<usize> {
        let before = self.text[..part.start].trim_end_matches(|c| c != '\n' && c != '\r');
        let start = before
            .strip_suffix("\r\n")
            .map_or(before.len().saturating_sub(1), str::len);
        start
            ..self.text[part.end..]
                .find(['\r', '\n'])
                .map_or(self.text.len(), |end| part.end + end)
    }
}

impl Plan {
    /// `text`, which this plan was read from, with these statuses. A task with no place for one is left as it is.
    pub fn set_statuses<'a>(
        &self,
        text: &str,
        changes: impl IntoIterator<Item = (&'a PlanTask, PlanStatus)>,
    ) -> String {
        let mut edit = PlanEdit::new(text, self);
        for (task, status) in changes {
            edit.status(task, status);
        }
        edit.finish()
    }
}

/// Markdown that the reader takes for exactly this title, with nothing in it read as a tag or a field.
fn title_markup(title: &str) -> String {
    // Each attempt escapes more than the one before.
    let attempts = [
        markup::escape(title),
        markup::escape_where(title, |at, c| {
            "[(#@:".contains(c) || (at == 0 && c.is_ascii_punctuation())
        }),
        markup::escape_where(title, |at, c| at == 0 || !(c.is_alphanumeric() || c == ' ')),
    ];
    for written in attempts {
        let text = format!("T1 {written}");
        let line = TitleLine::parse(&text, |_| true, false);
        if line.fields.is_empty() && !line.is_struck_out && line.title() == title {
            return written;
        }
    }
    markup::escape_where(title, |_, _| true)
}

fn value_markup(field: TaskField, value: &str) -> String {
    match field {
        TaskField::Check => code_span(value),
        TaskField::Files => value.lines().map(code_span).collect::<Vec<_>>().join(", "),
        _ => markup::escape(value),
    }
}
