//! The room's front matter. Each key is read and replaced on its own, so the others stay as they were written.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::de::DeserializeOwned;

pub struct Front<'a> {
    room: &'a str,
    /// The lines between the two `---`.
    yaml: Range<usize>,
    /// Where the rest of the room starts.
    pub end: usize,
}

/// Text to put in place of a range of the room.
pub type Edit = (Range<usize>, String);

impl<'a> Front<'a> {
    /// `None` when the room does not open with front matter, or with a title and a room's front matter.
    pub fn of(room: &'a str) -> Option<Self> {
        let mut lines =
            lines(room, 0).skip_while(|(_, line)| line.trim().is_empty() || line.starts_with('#'));
        let (opening, _) = lines.next().filter(|(_, line)| line.trim_end() == "---")?;
        let (closing, _) = lines.find(|(_, line)| line.trim_end() == "---")?;
        let front = Self {
            room,
            yaml: opening.end..closing.start,
            end: closing.end,
        };
        // Under a title, two `---` may be no more than rules in somebody's notes.
        (room[..opening.start].trim().is_empty()
            || front
                .entry("goal")
                .or(front.entry("participants"))
                .is_some())
        .then_some(front)
    }

    pub fn scalar(&self, key: &str) -> Option<String> {
        let entry = &self.room[self.entry(key)?];
        let as_written = || {
            entry
                .split_once([':', '：'])
                .map(|(_, value)| value.trim().to_owned())
        };
        parse::<String>(entry)
            .or_else(as_written)
            .map(|value| value.trim().to_owned())
            .filter(|value| !value.is_empty())
    }

    pub fn list(&self, key: &str) -> Vec<String> {
        let entry = self.entry(key).map_or("", |entry| &self.room[entry]);
        // claude-mem writes names bare, even those that YAML reads as something else.
        let as_written = || {
            entry
                .lines()
                .filter_map(|line| Some(line.trim().strip_prefix('-')?.trim().into()))
                .collect()
        };
        parse::<Vec<String>>(entry)
            .filter(|names| !names.contains(&String::new()))
            .unwrap_or_else(as_written)
    }

    pub fn set(&self, key: &str, value: &str) -> Edit {
        (
            self.entry(key).unwrap_or(self.yaml.end..self.yaml.end),
            format!("{key}: {}\n", quoted(value)),
        )
    }

    pub fn add(&self, key: &str, item: &str) -> Edit {
        let entry = self.entry(key).unwrap_or(self.yaml.end..self.yaml.end);
        let last_item = self.room[entry.clone()]
            .lines()
            .rfind(|line| line.trim_start().starts_with("- "));
        if let Some((indent, _)) = last_item.and_then(|line| line.split_once('-')) {
            return (
                entry.end..entry.end,
                format!("{indent}- {}\n", quoted(item)),
            );
        }
        let items = self.list(key).into_iter().chain([item.to_owned()]);
        (
            entry,
            items.fold(format!("{key}:\n"), |lines, item| {
                format!("{lines}  - {}\n", quoted(&item))
            }),
        )
    }

    /// A key's line, and those that belong to it.
    fn entry(&self, key: &str) -> Option<Range<usize>> {
        let mut lines = lines(&self.room[..self.yaml.end], self.yaml.start);
        let names_it = |line: &str| {
            line.split_once([':', '：'])
                .is_some_and(|(name, _)| name.trim_end().eq_ignore_ascii_case(key))
        };
        let (first, _) = lines.find(|(_, line)| names_it(line))?;
        let own =
            lines.take_while(|(_, line)| line.starts_with([' ', '\t', '-', '#', ']', '\r', '\n']));
        let last = own
            .filter(|(_, line)| !line.trim().is_empty() && !line.starts_with('#'))
            .last();
        Some(first.start..last.map_or(first.end, |(range, _)| range.end))
    }
}

/// A one-line value as YAML that reads back as the same string.
pub fn quoted(value: &str) -> String {
    let is_keyword = ["true", "false", "null", "yes", "no", "on", "off"]
        .iter()
        .any(|word| value.eq_ignore_ascii_case(word));
    let is_plain = value.starts_with(char::is_alphabetic)
        && value
            .chars()
            .all(|c| c.is_alphanumeric() || "-_./ ".contains(c));
    if is_plain && !is_keyword {
        value.into()
    } else {
        format!("'{}'", value.replace('\'', "''"))
    }
}

fn parse<T: DeserializeOwned>(entry: &str) -> Option<T> {
    serde_yaml::from_str::<BTreeMap<String, T>>(entry)
        .ok()?
        .into_values()
        .next()
}

fn lines(text: &str, from: usize) -> impl Iterator<Item = (Range<usize>, &str)> {
    text[from..]
        .split_inclusive('\n')
        .scan(from, |start, line| {
            *start += line.len();
            Some((*start - line.len()..*start, line))
        })
}
