//! The `key: value` lines that only todos have. To the plan reader they are free text, which the worker is shown.

use std::mem;

use crate::plan::{self, PlanEdit, PlanTask, TaskField};
use crate::syntax::fence::Fence;
use crate::sys::text::{Language, code_block, code_span, leading_code_span, say};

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
    pub fn key(self, language: Language) -> &'static str {
        match self {
            Self::Output => language.pick("output", "产出"),
            Self::Result => language.pick("result", "结果"),
            Self::Made => language.pick("made", "成果文件"),
        }
    }

    /// Which of these a line of the list is, and its value as written.
    fn read(line: &str) -> Option<(Self, &str)> {
        let (key, value) = line.split_once([':', '：'])?;
        let key = key.trim_matches([' ', '\t', '-', '*', '+']).to_lowercase();
        let mut kinds = [Self::Output, Self::Result, Self::Made].into_iter();
        let kind =
            kinds.find(|kind| key == kind.key(Language::En) || key == kind.key(Language::Zh))?;
        Some((kind, value.trim_start_matches("** ").trim()))
    }

    /// The line without its bullet. `value` has one path a line, unless it is a result.
    pub fn markup(self, language: Language, value: &str) -> String {
        let key = self.key(language);
        let value = match self {
            // In a fence, no line of it can pass for a todo or a field.
            Self::Result if value.contains('\n') => {
                let block = code_block("text", &printable(value));
                let block = block.trim_end().replace('\n', "\n  ");
                return say!(language, "{key}:\n  {block}", "{key}：\n  {block}");
            }
            Self::Result => plan::escape(value),
            Self::Output | Self::Made => {
                value.lines().map(code_span).collect::<Vec<_>>().join(", ")
            }
        };
        say!(language, "{key}: {value}", "{key}：{value}")
    }

    /// Replaces the task's lines of this kind. An empty value clears them.
    pub fn set(self, edit: &mut PlanEdit, task: &PlanTask, value: &str) {
        let mut reader = OwnLineReader::default();
        edit.remove_free_lines(task, |line| {
            reader.read(line).is_some_and(|(kind, _)| kind == self)
        });
        if !value.is_empty() {
            edit.add(task, TaskField::Other, &self.markup(edit.language(), value));
        }
    }
}

/// Reads a todo's free lines in their order, since a result of several lines is a fenced block under its key.
#[derive(Default)]
pub struct OwnLineReader {
    /// The last line was a result's key alone.
    expects_block: bool,
    /// The opening fence of the block that is being read, and its indent.
    block: Option<(String, usize)>,
}

impl OwnLineReader {
    /// Which kind the line is part of, and what it adds to the value.
    pub fn read(&mut self, line: &str) -> Option<(OwnLine, String)> {
        let mut text = String::new();
        if let Some((fence, indent)) = &self.block {
            if line.trim() == fence {
                self.block = None;
            } else {
                let margin = line
                    .bytes()
                    .take(*indent)
                    .take_while(u8::is_ascii_whitespace)
                    .count();
                text = format!("{}\n", &line[margin..]);
            }
        } else if mem::take(&mut self.expects_block)
            && let Some(fence) = Fence::on(line.trim())
        {
            self.block = Some((fence.marks.to_owned(), line.len() - line.trim_start().len()));
        } else {
            match OwnLine::read(line)? {
                (OwnLine::Result, "") => self.expects_block = true,
                (OwnLine::Result, words) => text = plan::plain(words) + "\n",
                (kind, paths) => return Some((kind, paths.to_owned())),
            }
        }
        Some((OwnLine::Result, text))
    }
}

/// A worker's or a person's text, with its lines kept and nothing in it for a terminal to obey.
pub fn printable(text: &str) -> String {
    text.trim_end()
        .replace(|c: char| c.is_control() && c != '\n' && c != '\t', " ")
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
