//! The turns of a room: reading them, and writing one so that what it says is never taken for structure.

use std::fmt;

use memchr::memmem;
use serde::{Serialize, Serializer};
use serde_json::json;

use crate::syntax::fence::Fences;
use crate::syntax::scan::{before, is_digit, split_while};
use crate::sys::text::code_block;

pub const VOTE: &str = "AGREE";
pub const ABSENT: &str = "NOT REPORTING";

/// The label of a fence that holds a whole message. Nothing inside it is a header, a vote or the summation.
const VERBATIM: &str = "verbatim";

/// A turn, or the summation.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ChatEntry<'a> {
    /// `None` for the summation.
    pub agent: Option<&'a str>,
    time: &'a str,
    /// As stored, with its fence and vote.
    body: &'a str,
}

pub fn entries(chat: &str) -> Vec<ChatEntry<'_>> {
    let finder = memmem::Finder::new("\n##");
    let mut entries = Vec::new();
    let mut next = next_heading(&finder, chat);
    while let Some((mut entry, _, below)) = next {
        entry.body = below;
        // The search goes on from the end of the line that closes a verbatim message.
        let after_fence = verbatim(entry.unsigned())
            .map_or(below, |(_, rest)| rest.trim_start_matches(|c| c != '\n'));
        next = next_heading(&finder, after_fence);
        let body = next.map_or(below, |(_, from_heading, _)| before(below, from_heading));
        entry.body = body.trim_end().trim_start_matches(['\r', '\n']);
        entries.push(entry);
    }
    entries
}

/// The first entry that a line of `text` opens, the text from that line on, and the text below it.
/// A room can be 32 MB, so `finder` skips to the lines that start with `##`.
fn next_heading<'a>(
    finder: &memmem::Finder,
    mut text: &'a str,
) -> Option<(ChatEntry<'a>, &'a str, &'a str)> {
    loop {
        let (line, below) = text.split_at(text.find('\n').unwrap_or(text.len()));
        if let Some(entry) = heading(line) {
            return Some((entry, text, below));
        }
        text = &below[finder.find(below.as_bytes())? + 1..];
    }
}

/// A turn to append. `mark` is a label and its value, such as a vote.
pub fn turn(agent: &str, time: &str, message: &str, mark: Option<(&str, &str)>) -> String {
    let mark = mark
        .map(|(label, value)| format!("\n{label}: {value}\n"))
        .unwrap_or_default();
    format!("### {agent} — {time}\n\n{}{mark}", stored(message))
}

pub fn summation(agent: &str, time: &str, text: &str) -> String {
    format!("## SUMMATION\n\n_by {agent} — {time}_\n\n{}", stored(text))
}

pub fn looks_like_a_vote(message: &str) -> bool {
    outside_fences(message).any(|line| marked(line, VOTE).is_some())
}

/// A message as it is written in the room: in a verbatim fence, if any of it could be taken for structure.
fn stored(message: &str) -> String {
    let message = message.trim_end().trim_start_matches(['\r', '\n']);
    let is_structure = |line: &str| {
        let line = line.trim_start();
        heading(line).is_some() || marked(line, VOTE).is_some() || marked(line, ABSENT).is_some()
    };
    // A fence that is left open would hide the vote that follows it.
    let ends_in_a_fence = outside_fences(&format!("{message}\n\0")).last() != Some("\0");
    if ends_in_a_fence
        || message.lines().any(is_structure)
        || verbatim_fence(message.trim_start()).is_some()
    {
        return code_block(VERBATIM, message);
    }
    format!("{message}\n")
}

/// The entry that a line opens, as yet with no body: `## SUMMATION`, or `### AGENT — TIME`.
fn heading(line: &str) -> Option<ChatEntry<'_>> {
    let title = line.strip_prefix("##")?;
    if title.trim().eq_ignore_ascii_case("SUMMATION") {
        return Some(ChatEntry::default());
    }
    let title = title
        .strip_prefix('#')?
        .strip_prefix(char::is_whitespace)?
        .trim();
    // The time may be three words: a date, a clock and a zone.
    for (at, _) in title.rmatch_indices(char::is_whitespace).take(3) {
        let time = title[at..].trim_start();
        if let Some(before_dash) = title[..at].trim_end().strip_suffix(['—', '–', '-'])
            && let Some(agent) = before_dash
                .trim_end_matches('—')
                .strip_suffix(char::is_whitespace)
            && is_time(time)
        {
            let agent = Some(agent.trim_end());
            return Some(ChatEntry {
                agent,
                time,
                body: "",
            });
        }
    }
    None
}

/// Starts with a year or a clock, and has a clock.
fn is_time(text: &str) -> bool {
    text.bytes().take(5).filter(u8::is_ascii_digit).count() == 4
        && text
            .split_once(':')
            .is_some_and(|(hour, _)| hour.ends_with(is_digit))
}

/// The backticks of the verbatim fence that `text` starts with.
fn verbatim_fence(text: &str) -> Option<&str> {
    let (fence, label) = split_while(text, |c| c == '`');
    (fence.len() >= 3 && label.starts_with(VERBATIM)).then_some(fence)
}

/// The message in the verbatim fence that `body` opens with, and what follows the fence.
fn verbatim(body: &str) -> Option<(&str, &str)> {
    let body = body.trim_start();
    let fence = verbatim_fence(body)?;
    let (message, rest) = body.split_once('\n')?.1.split_once(&format!("\n{fence}"))?;
    Some((message.trim_end(), rest))
}

fn outside_fences(text: &str) -> impl Iterator<Item = &str> {
    let mut fences = Fences::MARKDOWN;
    text.lines().filter(move |line| !fences.hold(line))
}

/// The value after `label`, in any case, and with emphasis around the label or the whole line.
fn marked<'a>(line: &'a str, label: &str) -> Option<&'a str> {
    let (emphasis, opened) = split_while(line, |c| c == '*' || c == '_');
    let (_, rest) = opened
        .split_at_checked(label.len())
        .filter(|(word, _)| word.eq_ignore_ascii_case(label))?;
    let value = match rest.split_once([':', '：'])? {
        (gap, value) if gap.trim() == emphasis => value,
        ("", value) => value
            .strip_prefix(emphasis)
            .or(value.trim_end().strip_suffix(emphasis))?,
        _ => return None,
    };
    Some(value.trim()).filter(|value| !value.is_empty())
}

impl<'a> ChatEntry<'a> {
    /// The body, less a summation's `_by AGENT — TIME_` line.
    fn unsigned(&self) -> &'a str {
        match self.body.trim_start().split_once('\n') {
            Some((first, rest)) if self.agent.is_none() && first.starts_with("_by ") => rest,
            _ => self.body,
        }
    }

    /// The values of the lines that carry `label`, other than those that the message merely quotes.
    pub fn marks(&self, label: &'static str) -> impl Iterator<Item = &'a str> + use<'a> {
        let own = verbatim(self.body).map_or(self.body, |(_, rest)| rest);
        outside_fences(own).filter_map(move |line| marked(line, label))
    }

    pub fn vote(&self) -> Option<&'a str> {
        self.marks(VOTE).last()
    }

    /// What was said, without the fence around it or the vote after it.
    pub fn message(&self) -> &'a str {
        let before_vote = self
            .body
            .rsplit_once('\n')
            .filter(|(_, last)| marked(last, VOTE).is_some());
        verbatim(self.body)
            .or(before_vote)
            .map_or(self.body, |(message, _)| message.trim_end())
    }
}

impl fmt::Display for ChatEntry<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { agent, time, body } = self;
        match agent {
            Some(agent) => writeln!(f, "### {agent} — {time}\n{body}\n"),
            None => writeln!(f, "## SUMMATION\n{body}\n"),
        }
    }
}

impl Serialize for ChatEntry<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let text = self.unsigned();
        let fields = match self.agent {
            Some(agent) => {
                json!({ "agent": agent, "time": self.time, "message": self.message(), "agree": self.vote() })
            }
            None => json!({ "summation": verbatim(text).map_or(text.trim(), |(text, _)| text) }),
        };
        fields.serialize(serializer)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::super::front::FrontMatter;
    use super::*;

    fn awkward_text() -> impl Strategy<Value = String> {
        let pieces = [
            "\n",
            "\n",
            "\n",
            "\r\n",
            " ",
            "```",
            "````",
            "~~~",
            "verbatim",
            "### bo — 2026-01-02T03:04:05Z",
            "### bo — 2026-01-02 03:04",
            "AGREE: x",
            "Agree:",
            "**",
            "**not reporting:** bo",
            "NOT REPORTING: bo",
            "## SUMMATION",
            "_by ",
            "---",
            "participants:",
            "- ",
            "同意",
            "—",
            "#",
        ];
        prop::collection::vec(prop::sample::select(pieces.to_vec()), 0..14)
            .prop_map(|pieces| pieces.concat())
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_message_reads_back_as_said_and_forges_nothing(said in awkward_text(), votes: bool) {
            const TIME: &str = "2026-01-02T03:04:05Z";
            let said = format!("{said}.");
            let vote = votes.then_some((VOTE, "mine"));
            let chat = [turn("al", TIME, &said, vote), summation("al", TIME, &said), turn("cy", TIME, "hi", None)].join("\n");
            let entries = entries(&chat);
            let [first, middle, last] = entries[..] else { panic!("{entries:?}") };
            prop_assert_eq!([first.agent, middle.agent, last.agent], [Some("al"), None, Some("cy")]);
            prop_assert_eq!((first.message(), last.message()), (said.trim_start_matches(['\r', '\n']), "hi"));
            prop_assert_eq!((first.vote(), first.marks(ABSENT).count()), (votes.then_some("mine"), 0));
        }

        #[test]
        fn no_room_makes_the_reader_panic(text in awkward_text()) {
            prop_assert!(serde_json::to_string(&entries(&text)).is_ok());
            let room = format!("---\n{text}\n---\n");
            let (range, _) = FrontMatter::of(&room).unwrap().add("participants", "al");
            prop_assert!(room.get(range).is_some());
        }
    }
}
