//! The turns of a room: reading them, and writing one so that what it says is never taken for structure.

use std::fmt;

use memchr::memmem;
use serde::ser::{Serialize, SerializeStruct, Serializer};

use crate::syntax::fence::Fences;
use crate::sys::text::code_block;

pub const VOTE: &str = "AGREE";
pub const ABSENT: &str = "NOT REPORTING";

/// The label of a fence that holds a whole message. Nothing inside it is a header, a vote or the summation.
const VERBATIM: &str = "verbatim";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Entry<'a> {
    Turn(Turn<'a>),
    Summation(&'a str),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Turn<'a> {
    pub agent: &'a str,
    pub time: &'a str,
    /// As stored, with its fence and vote.
    body: &'a str,
}

pub fn entries(chat: &str) -> Vec<Entry<'_>> {
    let headings = memmem::Finder::new("\n##");
    let mut entries = Vec::new();
    let (mut open, mut body_start, mut from): (Option<Entry>, _, _) = (None, 0, 0);
    let mut next = if chat.starts_with("##") {
        Some(0)
    } else {
        headings.find(chat.as_bytes()).map(|at| at + 1)
    };
    while let Some(start) = next.map(|at| from + at) {
        from = memchr::memchr(b'\n', &chat.as_bytes()[start..])
            .map_or(chat.len(), |length| start + length);
        if let Some(entry) = heading(&chat[start..from]) {
            entries.extend(
                open.replace(entry)
                    .map(|entry| entry.with_body(&chat[body_start..start])),
            );
            body_start = from;
            let said = if matches!(entry, Entry::Turn(_)) {
                &chat[from..]
            } else {
                after_signature(&chat[from..])
            };
            from = verbatim(said).map_or(from, |(_, rest)| chat.len() - rest.len());
        }
        next = headings.find(&chat.as_bytes()[from..]).map(|at| at + 1);
    }
    entries.extend(open.map(|entry| entry.with_body(&chat[body_start..])));
    entries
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

fn heading(line: &str) -> Option<Entry<'_>> {
    let Some(title) = line
        .strip_prefix("###")
        .filter(|title| title.starts_with(char::is_whitespace))
    else {
        return line
            .strip_prefix("##")?
            .trim()
            .eq_ignore_ascii_case("SUMMATION")
            .then_some(Entry::Summation(""));
    };
    let title = title.trim();
    // The time may be three words: a date, a clock and a zone.
    title
        .rmatch_indices(char::is_whitespace)
        .take(3)
        .find_map(|(at, _)| {
            let (agent, time) = (title[..at].trim_end(), title[at..].trim_start());
            let agent = agent
                .strip_suffix(['—', '–', '-'])?
                .trim_end_matches('—')
                .strip_suffix(char::is_whitespace)?;
            let is_time = time.bytes().take(5).filter(u8::is_ascii_digit).count() == 4
                && time
                    .split_once(':')?
                    .0
                    .ends_with(|c: char| c.is_ascii_digit());
            is_time.then_some(Entry::Turn(Turn {
                agent: agent.trim_end(),
                time,
                body: "",
            }))
        })
}

fn after_signature(summation: &str) -> &str {
    summation
        .trim_start()
        .strip_prefix("_by ")
        .and_then(|rest| rest.split_once('\n'))
        .map_or(summation, |(_, rest)| rest)
}

fn verbatim_fence(text: &str) -> Option<&str> {
    let after = text.trim_start_matches('`');
    after
        .starts_with(VERBATIM)
        .then(|| &text[..text.len() - after.len()])
        .filter(|fence| fence.len() >= 3)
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
    let opened = line.trim_start_matches(['*', '_']);
    let emphasis = &line[..line.len() - opened.len()];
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

impl<'a> Entry<'a> {
    fn with_body(self, body: &'a str) -> Self {
        let body = body.trim_end().trim_start_matches(['\r', '\n']);
        match self {
            Self::Turn(turn) => Self::Turn(Turn { body, ..turn }),
            Self::Summation(_) => Self::Summation(body),
        }
    }

    pub fn turn(&self) -> Option<&Turn<'a>> {
        match self {
            Self::Turn(turn) => Some(turn),
            Self::Summation(_) => None,
        }
    }
}

impl<'a> Turn<'a> {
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

impl fmt::Display for Entry<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Turn(Turn { agent, time, body }) => writeln!(f, "### {agent} — {time}\n{body}\n"),
            Self::Summation(body) => writeln!(f, "## SUMMATION\n{body}\n"),
        }
    }
}

impl Serialize for Entry<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Entry", 4)?;
        match self {
            Self::Turn(turn) => {
                fields.serialize_field("agent", turn.agent)?;
                fields.serialize_field("time", turn.time)?;
                fields.serialize_field("message", turn.message())?;
                fields.serialize_field("agree", &turn.vote())?;
            }
            Self::Summation(body) => {
                let text = after_signature(body);
                fields.serialize_field(
                    "summation",
                    verbatim(text).map_or(text.trim(), |(text, _)| text),
                )?;
            }
        }
        fields.end()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::super::front::Front;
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
            let [Entry::Turn(first), Entry::Summation(_), Entry::Turn(last)] = entries[..] else { panic!("{entries:?}") };
            prop_assert_eq!((first.message(), last.message()), (said.trim_start_matches(['\r', '\n']), "hi"));
            prop_assert_eq!((first.vote(), first.marks(ABSENT).count()), (votes.then_some("mine"), 0));
        }

        #[test]
        fn no_room_makes_the_reader_panic(text in awkward_text()) {
            prop_assert!(serde_json::to_string(&entries(&text)).is_ok());
            let room = format!("---\n{text}\n---\n");
            let (range, _) = Front::of(&room).unwrap().add("participants", "al");
            prop_assert!(room.get(range).is_some());
        }
    }
}
