//! Changing a plan in place: only the bytes of what changes, in the file's own words.

use std::ops::Range;

use super::markup::{self, bare, span};
use super::outline::Opening;
use super::status::{Reading, leading_mark};
use super::task::{FieldForm, FieldSpan, PlanStatus, PlanTask, Shape, TaskField};
use super::title::Line;
use super::{Plan, WarningKind, words};
use crate::sys::text::code_span;

/// Changes to the text that a plan was read from, applied together by [`Self::finish`].
pub struct PlanEdit<'a> {
    text: &'a str,
    plan: &'a Plan,
    newline: &'static str,
    changes: Vec<(Range<usize>, String)>,
    has_added: bool,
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
            has_added: false,
        }
    }

    /// False when the task has no place for a status: a row with no such column, or an item of a plain list.
    pub fn status(&mut self, task: &PlanTask, status: PlanStatus) -> bool {
        if task.status == status {
            return true;
        }
        let dialect = &self.plan.dialect;
        let mut stated = false;
        for place in places(task, TaskField::Status) {
            let value = &self.text[place.value.clone()];
            let reading = dialect.read(value);
            let old = match reading {
                _ if place.form == FieldForm::Box => value,
                Reading::Known(_, wording) => wording,
                Reading::Blank => leading_mark(value.trim_start_matches(['-', ' ', '`']))
                    .map_or(value, |(tick, _)| tick),
                Reading::Unknown => bare(value),
            };
            let is_box = super::blocks::checkbox(old).is_some_and(|(_, rest)| rest.is_empty());
            let mut new = match dialect.spell_box(status) {
                // An empty box would take its section's status.
                Some(_)
                    if is_box
                        && place.form != FieldForm::Box
                        && status == PlanStatus::Pending
                        && task.source.implied != status =>
                {
                    dialect.spell(status, "x")
                }
                Some(tick) if is_box => tick,
                None if place.form == FieldForm::Box => "[ ]".to_owned(),
                _ => dialect.spell(status, if words::NOTHING.has(old) { "" } else { old }),
            };
            stated |= dialect.read(&new) != Reading::Blank || status == task.source.implied;
            let old_at = span(self.text, old);
            // Emphasis that opens inside the old wording closes after it.
            if old.matches("**").count() % 2 == 1 {
                let at =
                    leading_mark(&new).map_or(0, |(_, word)| new.len() - word.trim_start().len());
                new.insert_str(if at == new.len() { 0 } else { at }, "**");
            }
            let after = &self.text[old_at.end..];
            if after.starts_with(|c: char| c.is_alphanumeric() || "?？".contains(c))
                || (old.is_empty() && after.starts_with('|'))
            {
                new.push(' ');
            }
            self.changes.push((old_at, new));
        }
        if !stated && task.shape != Shape::List && task.source.foot.is_some() {
            self.add(task, TaskField::Status, &dialect.spell(status, "x"));
            stated = true;
        }
        stated
    }

    /// Gives a task an ID, or another one.
    pub fn id(&mut self, task: &PlanTask, id: &str) {
        let place = task.source.id.clone();
        self.changes.push((
            place.clone(),
            if place.is_empty() {
                format!("{id} ")
            } else {
                id.to_owned()
            },
        ));
    }

    pub fn title(&mut self, task: &PlanTask, title: &str) {
        let place = task.source.title.clone();
        let closes = ["**", "~~"]
            .into_iter()
            .filter(|pair| self.text[place.clone()].matches(pair).count() % 2 == 1);
        self.changes.push((
            place.clone(),
            title_markup(title) + &closes.collect::<String>(),
        ));
    }

    /// Replaces whatever the task states for a field. An empty value clears it.
    pub fn set(&mut self, task: &PlanTask, field: TaskField, value: &str) {
        let mut value = Some(value).filter(|value| !value.is_empty());
        for place in places(task, field) {
            let written = value.take().map(|value| value_markup(field, value));
            let change = match (written, place.form) {
                (Some(written), FieldForm::Cell { .. }) if field == TaskField::Check => {
                    (place.value.clone(), written.replace('|', "\\|"))
                }
                (Some(written), FieldForm::Inline) if field == TaskField::Depends => {
                    (place.value.clone(), written.replace(' ', ""))
                }
                (Some(written), _) => (place.value.clone(), written),
                (None, FieldForm::Line) => (self.line_around(&place.value), String::new()),
                (None, _) => (place.value.clone(), "-".to_owned()),
            };
            self.changes.push(change);
        }
        value
            .into_iter()
            .for_each(|value| self.add(task, field, value));
    }

    /// Adds a `key: value` line. For a table row, it goes under a heading that repeats the ID.
    pub fn add(&mut self, task: &PlanTask, field: TaskField, value: &str) {
        let line = self.field_line(field, value);
        match (task.source.foot, &task.id) {
            (Some(foot), _) => self.insert(foot.at, &(" ".repeat(foot.indent) + &line)),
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
        let (at, lead) = match self.plan.opening {
            Some(Opening::AfterItem(at)) => (at, ""),
            Some(Opening::AfterText(at)) => (at, "\n"),
            None => (self.end(), "\n# TODO\n\n"),
        };
        let lead = if std::mem::replace(&mut self.has_added, true) {
            ""
        } else {
            lead
        };
        let tick = self
            .plan
            .dialect
            .spell_box(status)
            .unwrap_or_else(|| "[ ]".to_owned());
        let stated = fields.iter().filter(|(_, value)| !value.is_empty());
        let lines: String = stated
            .map(|(field, value)| format!("\n  {}", self.field_line(*field, value)))
            .collect();
        self.insert(
            at,
            &format!("{lead}- {tick} {id} {}{lines}", title_markup(title)),
        );
    }

    /// For an edit that only adds one item: the item's first line and its text, where they will read the same in place.
    pub fn lone_item(&self) -> Option<(usize, &str)> {
        let ([(place, lines)], true) = (&self.changes[..], self.has_added) else {
            return None;
        };
        let before = &self.text[..place.start];
        let is_open = self
            .plan
            .warnings
            .iter()
            .any(|warning| warning.kind == WarningKind::Unclosed);
        let is_plain = self.plan.opening.is_some()
            && !is_open
            && !before.rsplit('\n').next()?.contains("<!--");
        is_plain.then(|| {
            (
                before
                    .matches(&self.newline[self.newline.len() - 1..])
                    .count()
                    + 1,
                &**lines,
            )
        })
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
        let (english, chinese) = words::key(field);
        let language = self.plan.dialect.language;
        format!(
            "- {}{}{}",
            language.pick(english, chinese),
            language.pick(": ", "："),
            value_markup(field, value)
        )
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

impl TaskField {
    /// Its name in a `key: value` line.
    pub fn key(self) -> &'static str {
        words::key(self).0
    }
}

fn places(task: &PlanTask, field: TaskField) -> impl Iterator<Item = &FieldSpan> {
    task.source
        .fields
        .iter()
        .filter(move |stated| stated.field == field)
}

/// Markdown that the reader takes for exactly this title, with nothing in it read as a tag or a field.
fn title_markup(title: &str) -> String {
    let reads_back = |written: &String| {
        let text = format!("T1 {written}");
        let line = Line::parse(&text, |_| true, false);
        line.fields.is_empty() && !line.struck && line.title() == title
    };
    let attempts: [&dyn Fn() -> String; 3] = [
        &|| markup::escape(title),
        &|| {
            markup::escape_where(title, |at, c| {
                "[(#@:".contains(c) || (at == 0 && c.is_ascii_punctuation())
            })
        },
        &|| markup::escape_where(title, |at, c| at == 0 || !(c.is_alphanumeric() || c == ' ')),
    ];
    attempts
        .iter()
        .map(|attempt| attempt())
        .find(reads_back)
        .unwrap_or_else(|| markup::escape_where(title, |_, _| true))
}

fn value_markup(field: TaskField, value: &str) -> String {
    match field {
        TaskField::Check => code_span(value),
        TaskField::Files => value.lines().map(code_span).collect::<Vec<_>>().join(", "),
        _ => markup::escape(value),
    }
}
