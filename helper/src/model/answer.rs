//! The block of lines that ends a worker's answer.

use serde::{Deserialize, Serialize};

use crate::plan::{self, Lists, PlanTask};
use crate::syntax::fence::Fences;
use crate::sys::text;

const MAX_TEXT_BYTES: usize = 6000;
const MAX_LINE_CHARS: usize = 2000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum AnswerStatus {
    Done,
    Partial,
    Blocked,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Answer {
    /// `None` when there was no block.
    pub status: Option<AnswerStatus>,
    /// What came before the block: a summary, or a review's findings.
    pub text: String,
    /// Whether a review passed what it looked at.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict: Option<bool>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub assumptions: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub reasons: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub options: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub left: Vec<String>,
    /// Why a finding that the worker was asked to mend is wrong, after its number.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub disputes: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Key {
    Status,
    Verdict,
    Assumption,
    Note,
    Reason,
    Option,
    Left,
    Dispute,
}

impl Answer {
    /// Reads the last block outside a code fence.
    pub fn parse(message: &str) -> Self {
        let lines: Vec<&str> = message.lines().collect();
        let fields = fields(&lines);
        let statuses: Vec<(usize, AnswerStatus)> = (fields.iter().enumerate())
            .filter_map(|(line, field)| {
                field
                    .filter(|(key, _)| *key == Key::Status)
                    .and_then(|(_, value)| Some((line, status(value)?)))
            })
            .collect();
        let Some(&(status_line, status)) = statuses.last() else {
            return Self {
                text: last_words(&lines),
                ..Self::default()
            };
        };

        // Lines just above STATUS are part of the block, unless they are the tail of an earlier one.
        let in_block = |line: &usize| {
            fields[*line].is_some() || lines[*line].trim().is_empty() || continues(lines[*line])
        };
        let above = (0..status_line)
            .rev()
            .take_while(in_block)
            .filter(|&line| fields[line].is_some())
            .last()
            .unwrap_or(status_line);
        let start = if statuses
            .iter()
            .any(|(line, _)| (above..status_line).contains(line))
        {
            status_line
        } else {
            above
        };

        let mut answer = Self {
            status: Some(status),
            text: last_words(&lines[..start]),
            ..Self::default()
        };
        for (line, field) in fields.iter().enumerate() {
            // An assumption costs a ✅, so one that strayed into the prose counts too.
            let counts = |(key, _): &(Key, &str)| {
                line >= start || (*key == Key::Assumption && statuses.len() == 1)
            };
            let Some((key, value)) = field.filter(counts) else {
                continue;
            };
            let below = (line + 1..lines.len())
                .take_while(|&next| fields[next].is_none())
                .map(|next| lines[next]);
            if value.is_empty() {
                let items = below
                    .skip_while(|item| item.trim().is_empty())
                    .take_while(|item| !item.trim().is_empty());
                items
                    .filter(|item| !item.trim().starts_with("```"))
                    .for_each(|item| answer.add(key, without_marker(item)));
            } else {
                let whole: Vec<&str> = [value]
                    .into_iter()
                    .chain(below.take_while(|next| continues(next)).map(str::trim))
                    .collect();
                answer.add(
                    key,
                    whole.join(if key == Key::Left { "\n" } else { " " }).trim(),
                );
            }
        }
        answer
    }

    /// The first paragraph that says something, cut short.
    pub fn summary(&self) -> Option<String> {
        let paragraph = self
            .text
            .split("\n\n")
            .map(text::one_line)
            .find(|paragraph| paragraph.len() > 20 && !paragraph.starts_with(['#', '`']))?;
        Some(text::clip(&paragraph, 240).into_owned())
    }

    /// The rows of the table in a planner's answer, whether or not it is in a code fence.
    pub fn proposed_tasks(&self) -> Vec<PlanTask> {
        let lines = self.text.lines().map(str::trim);
        let table: Vec<&str> = lines.filter(|line| line.starts_with('|')).collect();
        let plan = plan::read(&table.join("\n"), "the proposal", Lists::Ignore);
        plan.unwrap_or_default().tasks
    }

    /// Whether the worker disputes the finding of this number. A dispute that names none is of them all.
    pub fn disputes_finding(&self, number: usize) -> bool {
        self.disputes.iter().any(|dispute| {
            let digits: String = dispute
                .trim_start_matches('#')
                .chars()
                .take_while(char::is_ascii_digit)
                .collect();
            digits.is_empty() || digits == number.to_string()
        })
    }

    fn add(&mut self, key: Key, value: &str) {
        const NOTHING: [&str; 7] = ["", "none", "n/a", "-", "—", "无", "没有"];
        if NOTHING.contains(
            &value
                .trim_matches(['.', '。', '(', ')'])
                .to_lowercase()
                .as_str(),
        ) {
            return;
        }
        let clipped = text::clip(value, MAX_LINE_CHARS).into_owned();
        match key {
            Key::Status => {}
            Key::Verdict => self.verdict = Some(word(value).0.eq_ignore_ascii_case("PASS")),
            Key::Assumption => self.assumptions.push(clipped),
            Key::Note => self.notes.push(clipped),
            Key::Reason => self.reasons.push(clipped),
            Key::Dispute => self.disputes.push(clipped),
            Key::Option => self.options.push(clipped),
            Key::Left => self.left.push(without_backticks(value).to_owned()),
        }
    }
}

fn continues(line: &str) -> bool {
    line.starts_with([' ', '\t']) || without_marker(line) != line.trim()
}

/// A list item without its bullet or number.
fn without_marker(line: &str) -> &str {
    let rest = line.trim().trim_start_matches(|c: char| c.is_ascii_digit());
    ["- ", "* ", ". ", ") "]
        .iter()
        .find_map(|marker| rest.strip_prefix(marker))
        .unwrap_or(line)
        .trim()
}

/// Each line's key and value, for the lines outside fences that have one.
fn fields<'a>(lines: &[&'a str]) -> Vec<Option<(Key, &'a str)>> {
    let mut fences = Fences::MARKDOWN;
    lines
        .iter()
        .map(|line| {
            if fences.hold(line) {
                None
            } else {
                field(line.trim())
            }
        })
        .collect()
}

/// The label and the value of `LABEL: value`, in a list or in bold too.
pub(super) fn labelled(line: &str) -> Option<(&str, &str)> {
    let (label, value) = line.split_once([':', '：'])?;
    Some((
        without_marker(label).trim_matches(['*', ' ']),
        value.trim_start_matches('*').trim(),
    ))
}

/// The inside of a value that is one code span.
pub(super) fn without_backticks(value: &str) -> &str {
    match value
        .strip_prefix('`')
        .and_then(|rest| rest.strip_suffix('`'))
    {
        Some(inner) if !inner.contains('`') => inner,
        _ => value,
    }
}

fn field(line: &str) -> Option<(Key, &str)> {
    let (label, value) = labelled(line)?;
    let key = match label.to_ascii_uppercase().as_str() {
        "STATUS" => Key::Status,
        "VERDICT" => Key::Verdict,
        "ASSUMPTION" | "ASSUMPTIONS" => Key::Assumption,
        "NOTE" | "NOTES" => Key::Note,
        "REASON" => Key::Reason,
        "OPTION" | "OPTIONS" => Key::Option,
        "DISPUTE" => Key::Dispute,
        "LEFT" => Key::Left,
        _ => return None,
    };
    Some((key, value))
}

/// The template's own `DONE | PARTIAL | BLOCKED`, and "DONE is what I cannot say", are no status.
fn status(value: &str) -> Option<AnswerStatus> {
    let (word, rest) = word(value);
    if rest.starts_with(['|', '/', '?']) {
        return None;
    }
    match word.to_ascii_uppercase().as_str() {
        "DONE" if !rest.starts_with(char::is_alphanumeric) => Some(AnswerStatus::Done),
        "PARTIAL" => Some(AnswerStatus::Partial),
        "BLOCKED" => Some(AnswerStatus::Blocked),
        _ => None,
    }
}

/// The first word, and what follows it.
pub(super) fn word(value: &str) -> (&str, &str) {
    let value = value.trim_start_matches(['*', '`']);
    let (word, rest) = value.split_at(
        value
            .find(|c: char| !c.is_ascii_alphabetic())
            .unwrap_or(value.len()),
    );
    (word, rest.trim_start_matches(['*', '`', ' ']))
}

fn last_words(lines: &[&str]) -> String {
    text::last_part(lines.join("\n").trim(), MAX_TEXT_BYTES).to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_real_block_gives_a_status() {
        for message in [
            "All done!",
            "```\nSTATUS: DONE\n```",
            "````\n```\nSTATUS: DONE\n```\n````",
            "> STATUS: DONE",
            "I cannot say STATUS: DONE yet",
            "STATUS: NOT DONE",
            "STATUS: DONE is what I would like to say",
            "STATUS: DONE | PARTIAL | BLOCKED",
        ] {
            assert_eq!(Answer::parse(message).status, None, "{message}");
        }
    }

    #[test]
    fn no_way_of_writing_an_assumption_loses_it() {
        for message in [
            "ASSUMPTION: x\n  and more\nSTATUS: DONE",
            "STATUS: DONE\nASSUMPTIONS:\n1. x",
            "STATUS: DONE\nASSUMPTION:\n* x",
            "STATUS: DONE\nASSUMPTION:\nx",
            "Assumption: x\n\nThen I tested it.\n\nSTATUS: DONE",
        ] {
            assert!(
                Answer::parse(message).assumptions[0].starts_with('x'),
                "{message}"
            );
        }
        assert_eq!(
            Answer::parse("STATUS: BLOCKED because no key").status,
            Some(AnswerStatus::Blocked)
        );
    }

    #[test]
    fn the_last_block_counts() {
        let answer = Answer::parse(
            "STATUS: DONE\nNOTE: old\n\nSTATUS: BLOCKED\nREASON: no key;\n  tried .env\nOPTION: a\nOPTION: b",
        );
        assert_eq!(answer.status, Some(AnswerStatus::Blocked));
        assert_eq!(answer.reasons, ["no key; tried .env"]);
        assert_eq!((answer.options.len(), answer.notes.len()), (2, 0));
    }

    #[test]
    fn a_block_is_read_as_models_write_it() {
        let answer = Answer::parse(
            "Fixed.\r\n\r\nASSUMPTION：用 UTC\r\n**STATUS:** DONE.\r\nASSUMPTION: None.\r\nLEFT: `fly deploy`",
        );
        assert_eq!(
            (answer.status, answer.text.as_str()),
            (Some(AnswerStatus::Done), "Fixed.")
        );
        assert_eq!(
            (answer.assumptions, answer.left),
            (vec!["用 UTC".to_owned()], vec!["fly deploy".to_owned()])
        );
    }
}
