//! Taking the ID, tags and inline metadata off a task's first line.

use super::ids::{self, LeadingId};
use super::marks::{leading_mark, starts_with_status_emoji, strip_marks};
use super::markup::{self, after_separator, bare, bracketed, is_emoji, is_separator};
use super::task::TaskField;
use super::words;
use crate::syntax::scan::{is_digit, span, split_while};

/// A task's first line, in parts.
#[derive(Default)]
pub struct TitleLine<'a> {
    pub id: Option<LeadingId<'a>>,
    /// The title's text, around any metadata in its middle. Never empty, though its one piece may be.
    pub pieces: Vec<&'a str>,
    pub fields: Vec<(TaskField, &'a str)>,
    pub is_struck_out: bool,
}

impl<'a> TitleLine<'a> {
    /// `accept` says which IDs count here. A heading `may_end_in_status`, and a checklist item may not.
    pub fn parse(
        text: &'a str,
        accept: impl Fn(&LeadingId) -> bool,
        may_end_in_status: bool,
    ) -> Self {
        let mut line = Self::default();
        let mut rest = line.take_leading_tags(text, true);
        line.id = ids::leading_id(strip_marks(rest).1).filter(accept);
        if let Some(found) = line.id {
            line.is_struck_out = rest.starts_with("~~");
            rest = line.take_leading_tags(found.rest, false);
        }
        if may_end_in_status {
            rest = line.take_trailing_status(rest);
        }
        rest = line.take_keyed_words(rest);
        rest = line.take_trailing_tags(rest);
        line.split_around_fields(rest);
        line.is_struck_out |= is_struck_out(rest);
        line
    }

    pub fn title(&self) -> String {
        let mut title = markup::plain(self.pieces[0]);
        for piece in &self.pieces[1..] {
            if piece.starts_with(char::is_alphanumeric) {
                title.push(' ');
            }
            title += &markup::plain(piece);
        }
        title
    }

    /// Status marks, and tags such as `[P]`, `[US1]` or `P0`. Before the ID is found, `[T1]` is the ID and no tag.
    fn take_leading_tags(&mut self, mut text: &'a str, before_id: bool) -> &'a str {
        loop {
            if let (Some(mark), rest) = strip_marks(text) {
                self.fields.push((TaskField::Status, mark));
                text = rest;
                continue;
            }
            let (emphasis, opened) = split_while(text, |c| c == '*' || c == '`');
            let (tag, rest) = bracketed(opened).unwrap_or_else(|| ids::token(opened));
            let rest = rest.strip_prefix(emphasis).unwrap_or(rest);
            let is_priority = matches!(tag.as_bytes(), [b'P', b'0'..=b'4']);
            let is_parallel = tag == "P" && !opened.starts_with('P');
            let is_label = opened.starts_with('[')
                && looks_like_a_label(tag)
                && !(before_id && ids::certain_id(text).is_some());
            // A link's text, the `P0` of `P0/P1` and a title's only word all stay in the title.
            let is_reference = opened.starts_with('(') && cites_criteria(tag);
            if !(is_priority || is_parallel || is_label || is_reference)
                || rest.starts_with(['(', '/'])
                || bare(rest).is_empty()
            {
                return text;
            }
            if is_reference {
                self.fields.push((TaskField::Other, tag));
                text = after_separator(rest.strip_prefix(":**").unwrap_or(rest));
                continue;
            }
            if is_priority {
                self.fields.push((TaskField::Priority, tag));
            } else if words::STATUS.has(tag) && !words::ACTIVITIES.has(tag) {
                self.fields.push((TaskField::Status, tag));
            }
            text = after_separator(rest);
        }
    }

    fn take_trailing_status(&mut self, text: &'a str) -> &'a str {
        for (at, c) in markup::symbols(text) {
            let (title, rest) = text.split_at(at);
            let status = match c {
                '(' | '（' | '[' | '【' => status_in_brackets(rest),
                // `… — DONE`
                '—' | '–' | '-' if title.ends_with([' ', '—']) => {
                    Some(bare(&rest[c.len_utf8()..]))
                        .filter(|word| words::COMMON_STATUSES.has(word))
                }
                _ if is_emoji(c) => status_from_emoji(rest),
                _ => None,
            };
            if let Some(status) = status {
                self.fields.push((TaskField::Status, status));
                return title.trim_end_matches(|c| is_separator(c) || c == '-');
            }
        }
        text
    }

    /// Once a dependency or several `key:value` words have begun the metadata, the rest of the line belongs to it.
    fn take_keyed_words(&mut self, text: &'a str) -> &'a str {
        let mut start = text.len();
        let mut keyed = Vec::new();
        for (at, _) in markup::symbols(text).filter(|&(_, c)| c == ':') {
            let before_key = text[..at].trim_end_matches(|c| matches!(c, 'a'..='z' | '-'));
            if keyed.len() < 50
                && before_key.ends_with(' ')
                && let Some(word) = text[before_key.len()..].split_whitespace().next()
                && let Some(field) = keyed_word(word)
            {
                start = start.min(before_key.len());
                keyed.push(field);
            }
        }
        if !matches!(keyed[..], [(TaskField::Depends, _)] | [_, _, ..]) {
            return text;
        }
        keyed.retain(|(field, _)| *field != TaskField::Other);
        self.fields.extend(keyed);
        self.fields.push((TaskField::Other, &text[start..]));
        text[..start].trim_end()
    }

    /// `#tag`, `@name`, `~45m`, `[P]` and `key:value` at the end.
    fn take_trailing_tags(&mut self, mut text: &'a str) -> &'a str {
        while let Some((before, word)) = text.rsplit_once(char::is_whitespace) {
            let before = before.trim_end();
            if let Some(field) = keyed_word(word) {
                self.fields.push(field);
            } else if matches!(word, "[P]" | "(P)") || (is_tag(word) && !needs_an_object(before)) {
                self.fields.push((TaskField::Other, word));
            } else {
                break;
            }
            text = before;
        }
        text
    }

    /// `(depends on T001)` or `(check: …)` anywhere, and `— key: value` up to the next field or the end.
    fn split_around_fields(&mut self, text: &'a str) {
        // The piece that is being read starts at `from`. It is the value of `field`, or with none, part of the title.
        let mut from = 0;
        let mut field = None;
        for (at, c) in markup::symbols(text) {
            if at < from || at == 0 {
                continue;
            }
            let after = &text[at + c.len_utf8()..];
            if matches!(c, '(' | '（' | '[')
                && field_in_brackets(after).is_some()
                && let Some((inside, rest)) = bracketed(&text[at..])
            {
                self.add_piece(field.take(), text[from..at].trim_end_matches([' ', '_']));
                self.fields.extend(field_in_brackets(inside));
                from = span(text, rest.trim_start_matches('_')).start;
            } else if ends_a_clause(c, after)
                && let Some((next, value)) = inline_field(after_separator(after))
            {
                self.add_piece(field.replace(next), &text[from..at]);
                from = span(text, value).start;
            }
        }
        self.add_piece(field, &text[from..]);
    }

    fn add_piece(&mut self, field: Option<TaskField>, piece: &'a str) {
        let piece = piece.trim();
        if let Some(field) = field {
            self.fields.push((field, piece));
        } else if self.pieces.is_empty() || !piece.is_empty() {
            self.pieces.push(piece);
        }
    }
}

/// `~~Old title~~`, but not `~~old~~ new title`.
fn is_struck_out(title: &str) -> bool {
    let struck = title.trim_start_matches('*').strip_prefix("~~");
    struck
        .and_then(|rest| rest.split_once("~~"))
        .is_some_and(|(_, after)| !after.trim_start().starts_with(char::is_alphanumeric))
}

/// `US1` or `API`, but not an ordinary word.
fn looks_like_a_label(tag: &str) -> bool {
    tag.len() <= 24
        && tag.starts_with(|c: char| c.is_ascii_uppercase())
        && (tag.contains(is_digit) || !tag.contains(char::is_lowercase))
}

/// `(done)`, `(done 2026-03-14)`, `(✅)` or `[x]`, when the line ends there.
fn status_in_brackets(text: &str) -> Option<&str> {
    let (inside, _) = bracketed(text).filter(|(_, after)| bare(after).is_empty())?;
    let is_status_word = match words::COMMON_STATUSES.after(bare(inside)) {
        Some(remark) => !remark.trim_start().starts_with(char::is_alphabetic),
        None => words::STATUS.has(bare(inside)),
    };
    if is_status_word || starts_with_status_emoji(inside) {
        return Some(inside);
    }
    Some(leading_mark(text)?.0)
}

/// `✅` or `✅ 已完成`, but not an emoji that more of the title follows.
fn status_from_emoji(text: &str) -> Option<&str> {
    let after = bare(leading_mark(text)?.1);
    let title_goes_on = after.starts_with(char::is_alphabetic) && !words::STATUS.starts(after);
    (starts_with_status_emoji(text) && !title_goes_on).then_some(text)
}

/// `#tag`, `@name`, or an estimate such as `~45m`.
fn is_tag(word: &str) -> bool {
    if let Some(time) = word.strip_prefix('~') {
        return ids::is_number(time) && time.ends_with(['m', 'h', 'd', 'w']);
    }
    word.strip_prefix(['#', '@']).is_some_and(|name| {
        name.starts_with(char::is_alphabetic)
            && name
                .chars()
                .all(|c| c.is_alphanumeric() || "-_:".contains(c))
    })
}

/// After "Email" or "Talk to", `@sam` is part of the sentence.
fn needs_an_object(title: &str) -> bool {
    match title.rsplit_once(' ') {
        Some((_, last)) => words::CONNECTIVES.has(last),
        None => title.is_ascii(),
    }
}

/// `blocked-by:t001` or `due:friday`.
fn keyed_word(word: &str) -> Option<(TaskField, &str)> {
    let (key, value) = word
        .split_once(':')
        .filter(|(_, value)| !value.is_empty())?;
    match words::FIELDS.whole(key) {
        Some(field @ (TaskField::Depends | TaskField::Priority | TaskField::Created)) => {
            Some((field, value))
        }
        _ => words::TRAILING_KEYS
            .has(key)
            .then_some((TaskField::Other, word)),
    }
}

/// ASCII punctuation needs a space after it, so that `a.b` and `a-b` stay whole.
fn ends_a_clause(c: char, after: &str) -> bool {
    let is_break = (is_separator(c) && c != ':' && c != '：') || "-|.。".contains(c);
    is_break && (!c.is_ascii() || after.starts_with(' '))
}

/// `key: value`, for the fields that may share a line with the title.
fn inline_field(text: &str) -> Option<(TaskField, &str)> {
    use TaskField::*;
    markup::field(text).filter(|(field, _)| {
        matches!(
            field,
            Depends | Check | Acceptance | Files | Grade | Kind | Role | Left | Priority
        )
    })
}

/// As [`inline_field`], or a dependency with no colon: `depends on T001`.
fn field_in_brackets(text: &str) -> Option<(TaskField, &str)> {
    if let Some(field) = inline_field(text) {
        return Some(field);
    }
    if cites_criteria(text) {
        return Some((TaskField::Other, text));
    }
    let (TaskField::Depends, value) = words::FIELDS.leading(text)? else {
        return None;
    };
    let value = value.trim();
    let names_task = words::TASK.starts(value)
        || value.starts_with("Tasks ")
        || ids::token(bare(value)).0.contains(is_digit);
    names_task.then_some((TaskField::Depends, value))
}

/// `AC: 1, 3` or `AC #2`, by which a story's task names the acceptance criteria that it serves.
fn cites_criteria(text: &str) -> bool {
    let rest = text
        .strip_prefix("AC")
        .map(|rest| rest.trim_start_matches(['s', ' ']));
    rest.is_some_and(|rest| rest.starts_with(|c| is_digit(c) || ":：#".contains(c)))
}
