//! Keeping an answer as a standing decision: one more line in `loop.yaml`, with every other byte left alone.

use anyhow::{Result, bail};

use super::registry::RegisteredRepo;
use super::settings::{self, LoopSettings};
use super::wording;
use crate::model::{Reason, Ruling, Task};
use crate::sys::file::Text;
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

/// `loop.yaml` with these decisions in it, not yet saved.
pub fn with_decisions(repo: &RegisteredRepo, decisions: &[String]) -> Result<Text> {
    let mut text = Text::read_if_present(&settings::path())?.unwrap_or_default();
    for decision in decisions {
        let old = LoopSettings::parse(&text.body)?;
        let has_it = |settings: &LoopSettings| settings.decisions(repo).contains(decision);
        if has_it(&old) {
            continue;
        }
        let keys = ["repos", old.key_of(repo), "decisions"];
        text.body = with_item(&text, &keys, decision);
        // No line can be added to what is written in brackets.
        if !LoopSettings::parse(&text.body).is_ok_and(|new| has_it(&new)) {
            bail!(wording::cannot_keep(&settings::path(), &keys.join(".")));
        }
    }
    Ok(text)
}

/// A line that is neither blank nor a comment.
struct SettingsLine<'a> {
    indent: usize,
    content: &'a str,
    /// The byte before its line end.
    end: usize,
}

impl SettingsLine<'_> {
    fn has_key(&self, key: &str) -> bool {
        let written = self.content.split([':', '：']).next().unwrap_or_default();
        written
            .trim()
            .trim_matches(['"', '\''])
            .eq_ignore_ascii_case(key)
    }

    /// Whether a line below this key is part of its value. A list's dashes may stand level with their key.
    fn holds(&self, line: &Self) -> bool {
        line.indent > self.indent || (line.indent == self.indent && line.content.starts_with("- "))
    }
}

/// Adds `item` to the list under `keys`, and any of those that are missing.
fn with_item(text: &Text, keys: &[&str], item: &str) -> String {
    let lines = lines_of(&text.body);
    let (mut block, mut added) = (&lines[..], String::new());
    let mut indent = block.first().map_or(0, |line| line.indent);
    let mut at = text.body.trim_end_matches(['\r', '\n']).len();
    for key in keys {
        if let Some(index) = block
            .iter()
            .position(|line| line.indent == indent && line.has_key(key))
        {
            let (own, below) = (&block[index], &block[index + 1..]);
            block = &below[..below.iter().take_while(|line| own.holds(line)).count()];
            at = block.last().unwrap_or(own).end;
        } else {
            added += &format!("\n{:indent$}{}:", "", scalar(key));
            block = &[];
        }
        indent = block.first().map_or(indent + 2, |line| line.indent);
    }
    added += &format!("\n{:indent$}- {}", "", scalar(item));
    let (before, after) = text.body.split_at(at);
    [before, &added.replace('\n', text.newline()), after].concat()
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
            assert_eq!(add(before), after);
        }
        assert!(LoopSettings::parse(&add("repos:\n  app: { check: make }\n")).is_err());
    }
}
