//! Keeping an answer as a standing decision: one more line in `loop.yaml`, with every other byte left alone.

use std::ops::Range;

use anyhow::{Result, bail};

use super::registry::RegisteredRepo;
use super::settings::{self, LoopSettings};
use super::{store, wording};
use crate::model::{Reason, Ruling, Task};
use crate::sys::file::{Lock, Text};
use crate::sys::text::one_line;

/// What an answer says for other tasks too: the user's words, or the assumptions that they accept.
pub fn settled_by(ruling: &Ruling, task: &Task) -> Result<Vec<String>> {
    let mut decisions = Vec::new();
    match (ruling, &task.landing) {
        (Ruling::Redo { word, .. }, _) => decisions.extend(word.as_deref().map(one_line)),
        (Ruling::Accept, Some(landing)) => {
            for reason in &landing.reasons {
                if let Reason::Assumption(choice) = reason {
                    decisions.push(one_line(choice));
                }
            }
        }
        _ => {}
    }
    decisions.retain(|decision| !decision.is_empty());
    if decisions.is_empty() {
        bail!(wording::nothing_to_keep(task.id()));
    }
    Ok(decisions)
}

/// `loop.yaml` with the new decisions, not yet saved. It is made first, so that a failure leaves the question unanswered.
pub struct NewSettings {
    text: Text,
    _writer: Lock,
}

impl NewSettings {
    pub fn with_decisions(repo: &RegisteredRepo, decisions: &[String]) -> Result<Self> {
        let _writer = Lock::wait(&store::path("settings.lock"))?;
        let mut text = Text::read_if_present(&settings::path())?.unwrap_or_default();
        for decision in decisions {
            let old = LoopSettings::parse(&text.body)?;
            if old.for_repo(repo).decisions.contains(decision) {
                continue;
            }
            let keys = ["repos", old.key_of(repo), "decisions"];
            let is_in_force = |body: &String| {
                let new = LoopSettings::parse(body);
                new.is_ok_and(|new| new.for_repo(repo).decisions.contains(decision))
            };
            let Some(body) = with_item(&text, &keys, decision).filter(is_in_force) else {
                bail!(wording::cannot_keep(&settings::path(), &keys.join(".")));
            };
            text.body = body;
        }
        Ok(Self { text, _writer })
    }

    pub fn save(self) -> Result<()> {
        self.text.write(&settings::path())
    }
}

/// A line that is neither blank nor a comment.
struct SettingsLine<'a> {
    indent: usize,
    content: &'a str,
    /// The byte before its line end.
    end: usize,
}

/// Adds `item` to the list under `keys`, and any of those that are missing. `None` when one is written in brackets.
fn with_item(text: &Text, keys: &[&str], item: &str) -> Option<String> {
    let lines = lines_of(&text.body);
    let (mut block, mut indent) = (0..lines.len(), 0);
    let (mut at, mut added) = (
        text.body.trim_end_matches(['\r', '\n']).len(),
        String::new(),
    );
    for key in keys {
        indent = lines[block.clone()].first().map_or(indent, |it| it.indent);
        let found = block.clone().find_map(|index| {
            let value = value_of(&lines[index], key).filter(|_| lines[index].indent == indent)?;
            Some((index, value))
        });
        match found {
            Some((_, value)) if !value.is_empty() && !value.starts_with('#') => return None,
            Some((index, _)) => {
                block = block_under(&lines, index);
                at = lines[block.end - 1].end;
            }
            None => {
                added += &format!("\n{:indent$}{}:", "", scalar(key));
                block = 0..0;
            }
        }
        indent += 2;
    }
    indent = lines[block].first().map_or(indent, |it| it.indent);
    added += &format!("\n{:indent$}- {}", "", scalar(item));

    let mut body = text.body.clone();
    body.insert_str(at, &added.replace('\n', text.newline()));
    Some(body)
}

fn lines_of(body: &str) -> Vec<SettingsLine<'_>> {
    let (mut lines, mut start) = (Vec::new(), 0);
    for whole in body.split_inclusive('\n') {
        let line = whole.trim_end_matches(['\r', '\n']);
        let content = line.trim_start();
        if !content.is_empty() && !content.starts_with('#') {
            lines.push(SettingsLine {
                indent: line.len() - content.len(),
                content,
                end: start + line.len(),
            });
        }
        start += whole.len();
    }
    lines
}

fn value_of<'a>(line: &SettingsLine<'a>, key: &str) -> Option<&'a str> {
    let (written, value) = line.content.split_once([':', '：'])?;
    let written = written.trim().trim_matches(['"', '\'']);
    written.eq_ignore_ascii_case(key).then(|| value.trim())
}

/// The lines that belong to the key at `index`. A list's dashes may stand level with their key.
fn block_under(lines: &[SettingsLine], index: usize) -> Range<usize> {
    let key = &lines[index];
    let is_inside = |line: &&SettingsLine| {
        line.indent > key.indent || (line.indent == key.indent && line.content.starts_with("- "))
    };
    index + 1..index + 1 + lines[index + 1..].iter().take_while(is_inside).count()
}

/// One line of text, in quotes only where YAML needs them.
fn scalar(text: &str) -> String {
    let written = serde_yaml::to_string(text).unwrap_or_default();
    written.trim_end().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_item_goes_under_its_keys_however_the_file_is_laid_out() {
        let add = |body: &str| with_item(&Text::new(body), &["repos", "app", "decisions"], "a: b");
        for (before, after) in [
            (
                "# agent: claude\n",
                "# agent: claude\nrepos:\n  app:\n    decisions:\n      - 'a: b'\n",
            ),
            (
                "Repos：\r\n    web:\r\n        decisions:\r\nagent: codex",
                "Repos：\r\n    web:\r\n        decisions:\r\n    app:\r\n      decisions:\r\n        - 'a: b'\r\nagent: codex",
            ),
            (
                "decisions:\n- x\nrepos:\n  app: # mine\n    decisions:\n    - y\n\n    # z\n    check: make\n",
                "decisions:\n- x\nrepos:\n  app: # mine\n    decisions:\n    - y\n    - 'a: b'\n\n    # z\n    check: make\n",
            ),
        ] {
            assert_eq!(add(before).as_deref(), Some(after));
        }
        assert_eq!(add("repos:\n  app: { check: make }\n"), None);
    }
}
