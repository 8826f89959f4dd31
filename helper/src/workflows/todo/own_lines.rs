//! The `key: value` lines that only todos have. To the plan reader they are free text, which the worker is shown.

use crate::plan::{self, PlanEdit, PlanTask, TaskField};
use crate::sys::text::{Language, code_span, leading_code_span};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OwnLine {
    /// The files that the todo asks for.
    Output,
    /// What its worker answered, or says that it did.
    Result,
    /// The files that its work made or changed.
    Made,
}

impl OwnLine {
    /// In English and Chinese.
    fn keys(self) -> (&'static str, &'static str) {
        match self {
            Self::Output => ("output", "产出"),
            Self::Result => ("result", "结果"),
            Self::Made => ("made", "成果文件"),
        }
    }

    pub fn key(self, language: Language) -> &'static str {
        let (english, chinese) = self.keys();
        language.pick(english, chinese)
    }

    /// Which of these a line of the list is, and its value as written.
    pub fn read(line: &str) -> Option<(Self, &str)> {
        let (key, value) = line.split_once([':', '：'])?;
        let key = key.trim_matches([' ', '\t', '-', '*', '+']);
        for kind in [Self::Output, Self::Result, Self::Made] {
            let (english, chinese) = kind.keys();
            if key.eq_ignore_ascii_case(english) || key == chinese {
                return Some((kind, value.trim_start_matches("** ").trim()));
            }
        }
        None
    }

    /// The line without its bullet. `value` has one path a line, unless it is a result.
    pub fn markup(self, edit: &PlanEdit, value: &str) -> String {
        let value = match self {
            Self::Result => plan::escape(value),
            Self::Output | Self::Made => {
                value.lines().map(code_span).collect::<Vec<_>>().join(", ")
            }
        };
        let language = edit.language();
        format!("{}{}{value}", self.key(language), language.pick(": ", "："))
    }

    /// Replaces the task's lines of this kind. An empty value clears them.
    pub fn set(self, edit: &mut PlanEdit, task: &PlanTask, value: &str) {
        edit.remove_free_lines(task, |line| {
            Self::read(line).is_some_and(|(kind, _)| kind == self)
        });
        if !value.is_empty() {
            let line = self.markup(edit, value);
            edit.add(task, TaskField::Other, &line);
        }
    }
}

/// The paths in a value. Prose such as "a table of prices" has none, since a path with a space must be a code span.
pub fn paths(value: &str) -> Vec<String> {
    const COMMAS: [char; 3] = [',', '，', '、'];
    let (mut rest, mut paths) = (value, Vec::new());
    while !rest.is_empty() {
        let length = if let Some(span) = leading_code_span(rest) {
            paths.push(span.trim_matches('`').trim().to_owned());
            span.len()
        } else {
            let entry = rest.split(COMMAS).next().unwrap_or(rest);
            if entry.contains(['.', '/']) && !entry.trim().contains(' ') {
                paths.push(entry.trim().to_owned());
            }
            entry.len()
        };
        rest =
            rest[length..].trim_start_matches(|c: char| c.is_whitespace() || COMMAS.contains(&c));
    }
    paths
}
