//! The room's front matter. Each key is read and replaced on its own, so the others stay as they were written.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::de::DeserializeOwned;

use crate::syntax::scan::span;

pub struct FrontMatter<'a> {
    room: &'a str,
    /// The lines between the two `---`.
    yaml: Range<usize>,
    /// Where the rest of the room starts.
    pub end: usize,
}

/// Text to put in place of a range of the room.
pub type Replacement = (Range<usize>, String);

impl<'a> FrontMatter<'a> {
    /// `None` when the room does not open with front matter, or with a title and a room's front matter.
    pub fn of(room: &'a str) -> Option<Self> {
        let is_rule = |line: &&str| line.trim_end() == "---";
        let mut lines = room
            .split_inclusive('\n')
            .skip_while(|line| line.trim().is_empty() || line.starts_with('#'));
        let opening = span(room, lines.next().filter(is_rule)?);
        let closing = span(room, lines.find(is_rule)?);
        let front = Self {
            room,
            yaml: opening.end..closing.start,
            end: closing.end,
        };
        // Under a title, two `---` may be no more than rules in somebody's notes.
        let has_title = !room[..opening.start].trim().is_empty();
        if has_title && front.entry("goal").is_none() && front.entry("participants").is_none() {
            return None;
        }
        Some(front)
    }

    /// A value that is not valid YAML is taken as it is written.
    pub fn scalar(&self, key: &str) -> Option<String> {
        let entry = &self.room[self.entry(key)?];
        let (_, as_written) = entry.split_once([':', '：'])?;
        let value = parse::<String>(entry)
            .as_deref()
            .unwrap_or(as_written)
            .trim()
            .to_owned();
        (!value.is_empty()).then_some(value)
    }

    pub fn list(&self, key: &str) -> Vec<String> {
        let entry = &self.room[self.entry_or_end(key)];
        if let Some(names) = parse::<Vec<String>>(entry)
            && !names.contains(&String::new())
        {
            return names;
        }
        // claude-mem writes names bare, even those that YAML reads as something else.
        let items = entry
            .lines()
            .filter_map(|line| line.trim().strip_prefix('-'));
        items.map(|name| name.trim().into()).collect()
    }

    pub fn set(&self, key: &str, value: &str) -> Replacement {
        (
            self.entry_or_end(key),
            format!("{key}: {}\n", quoted(value)),
        )
    }

    pub fn add(&self, key: &str, item: &str) -> Replacement {
        let entry = self.entry_or_end(key);
        let last_item = self.room[entry.clone()]
            .lines()
            .rfind(|line| line.trim_start().starts_with("- "));
        if let Some((indent, _)) = last_item.and_then(|line| line.split_once('-')) {
            return (
                entry.end..entry.end,
                format!("{indent}- {}\n", quoted(item)),
            );
        }
        // A list that is missing, or in brackets, is written out anew.
        let mut lines = format!("{key}:\n");
        for item in self.list(key).iter().map(String::as_str).chain([item]) {
            lines += &format!("  - {}\n", quoted(item));
        }
        (entry, lines)
    }

    /// A key's line, and those that belong to it.
    fn entry(&self, key: &str) -> Option<Range<usize>> {
        let mut lines = self.room[self.yaml.clone()].split_inclusive('\n');
        let has_key = |line: &&str| {
            line.split_once([':', '：'])
                .is_some_and(|(name, _)| name.trim_end().eq_ignore_ascii_case(key))
        };
        let mut entry = span(self.room, lines.find(has_key)?);
        for line in
            lines.take_while(|line| line.starts_with([' ', '\t', '-', '#', ']', '\r', '\n']))
        {
            if !line.trim().is_empty() && !line.starts_with('#') {
                entry.end = span(self.room, line).end;
            }
        }
        Some(entry)
    }

    /// For a key that is missing, the empty range where it would be added.
    fn entry_or_end(&self, key: &str) -> Range<usize> {
        self.entry(key).unwrap_or(self.yaml.end..self.yaml.end)
    }
}

/// A one-line value as YAML that reads back as the same string.
pub fn quoted(value: &str) -> String {
    let yaml = serde_yaml::to_string(value).expect("any string can be YAML");
    yaml.trim_end().to_owned()
}

fn parse<T: DeserializeOwned>(entry: &str) -> Option<T> {
    serde_yaml::from_str::<BTreeMap<String, T>>(entry)
        .ok()?
        .into_values()
        .next()
}
