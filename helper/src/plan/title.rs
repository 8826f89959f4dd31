//! Taking the ID, tags and inline metadata off a task's first line.

use std::collections::{HashMap, HashSet};

use super::blocks::{Block, BlockKind};
use super::markup::{self, after_joiner, bare, bracketed, is_emoji, is_joiner, span};
use super::status::leading_mark;
use super::task::TaskField;
use super::words;

/// How plainly the start of a line is an ID.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sureness {
    /// `S3` or `A1`: an ID only as one of a series.
    Doubtful,
    /// `1.` or `2.3`.
    Number,
    Coded,
    /// After the word "Task".
    Named,
}

#[derive(Debug, Clone, Copy)]
pub struct Id<'a> {
    pub id: &'a str,
    pub sureness: Sureness,
    pub rest: &'a str,
}

/// The letters that an ID starts with.
pub fn prefix(id: &str) -> &str {
    &id[..id.bytes().take_while(u8::is_ascii_alphabetic).count()]
}

pub fn is_number(id: &str) -> bool {
    id.starts_with(|c: char| c.is_ascii_digit())
}

/// The run of ID characters that `text` starts with, and what follows it.
pub fn token(text: &str) -> (&str, &str) {
    let bytes = text.as_bytes();
    let continues = |&at: &usize| {
        bytes[at].is_ascii_alphanumeric()
            || (b".-_".contains(&bytes[at]) && !bytes[at..].starts_with(b".."))
    };
    let end = (0..bytes.len())
        .take_while(continues)
        .filter(|&at| bytes[at].is_ascii_alphanumeric())
        .last();
    text.split_at(end.map_or(0, |end| end + 1))
}

pub fn leading_id(text: &str) -> Option<Id<'_>> {
    let opened = text.trim_start_matches(['*', '`', '~', '[', '【']);
    let opening = &text[..text.len() - opened.len()];
    let after_word = words::TASK
        .after(opened)
        .or_else(|| opened.strip_prefix("Task").filter(|rest| is_number(rest)));
    let named = after_word
        .filter(|rest| !rest.starts_with(['-', '_']))
        .map(|rest| rest.trim_start_matches([' ', '#']));
    let start = named.unwrap_or(opened);
    let numeral = start.trim_start_matches(words::NUMERALS);
    let (id, after) = match named {
        Some(_) if numeral.len() < start.len() => start.split_at(start.len() - numeral.len()),
        _ => token(start),
    };
    let dotted = after.strip_prefix(['.', ')', '）', '、', '．']);
    let closed = dotted.unwrap_or(after);
    let ending = match closed.trim_start_matches([':', '：']) {
        // These stars open the title's own bold.
        rest if opening.is_empty() && rest.starts_with("**") => rest,
        rest => rest.trim_start_matches(['*', '`', '~', ']', '】']),
    };
    let has_colon = after
        .trim_start_matches(['*', '`', ']', ' '])
        .starts_with([':', '：']);
    let is_dressed = !opening.is_empty() && ending.len() < closed.len();
    let ends = !ending
        .starts_with(|c: char| c.is_ascii() && !c.is_whitespace() && c != ':' && c != '*')
        || has_colon;
    if id.is_empty() || id.len() > 64 || !ends || (opening.contains('`') && !is_dressed) {
        return None;
    }
    let (letters, has_digit) = (prefix(id), id.contains(|c: char| c.is_ascii_digit()));
    let tail = &id[letters.len()..];
    let sureness = if named.is_some() {
        let is_letter = id.len() == 1 || !id.is_ascii();
        (has_digit || (is_letter && (has_colon || dotted.is_some()))).then_some(Sureness::Named)?
    } else if letters.is_empty() {
        let parts = || {
            id.strip_suffix(|c| matches!(c, 'a'..='f'))
                .unwrap_or(id)
                .split('.')
        };
        let is_outline = parts().all(|part| part.len() <= 3 && part.parse::<u16>().is_ok());
        (is_outline && (dotted.is_some() || has_colon || parts().count() > 1))
            .then_some(Sureness::Number)?
    } else if letters.eq_ignore_ascii_case("task")
        && tail.len() > 1
        && (has_digit || letters == "TASK")
    {
        Sureness::Coded
    } else {
        let is_priority = letters.eq_ignore_ascii_case("p") && tail.len() == 1;
        let is_word = letters.contains(char::is_lowercase) && letters != "t";
        let is_abbreviation = tail
            .trim_start_matches(|c: char| c.is_ascii_digit())
            .starts_with(char::is_uppercase);
        if !has_digit
            || is_priority
            || is_abbreviation
            || words::NOT_IDS.has(letters)
            || (is_word && !tail.contains('-'))
        {
            return None;
        }
        let is_plain =
            letters.eq_ignore_ascii_case("t") || tail.starts_with('0') || tail.contains(['-', '.']);
        if !is_word && (is_plain || (has_colon && is_dressed)) {
            Sureness::Coded
        } else {
            Sureness::Doubtful
        }
    };
    Some(Id {
        id,
        sureness,
        rest: after_joiner(ending),
    })
}

/// The prefixes that start more than one ID, such as the `A` of `A1` and `A2`.
pub fn series<'a>(blocks: &[Block<'a>]) -> HashSet<&'a str> {
    let starts_task = |block: &&Block| {
        matches!(
            block.kind,
            BlockKind::Heading(_) | BlockKind::Item { tick: Some(_), .. }
        )
    };
    let ids = blocks
        .iter()
        .filter(starts_task)
        .filter_map(|block| leading_id(without_marks(block.text).1));
    let mut first = HashMap::new();
    ids.filter(|found| *first.entry(prefix(found.id)).or_insert(found.id) != found.id)
        .map(|found| prefix(found.id))
        .collect()
}

/// The status mark that a line starts with, and the line without its leading emoji.
fn without_marks(text: &str) -> (Option<&str>, &str) {
    let mark =
        leading_mark(text).filter(|(mark, _)| !mark.starts_with(is_emoji) || is_status_mark(mark));
    let rest = mark.map_or(text, |(_, rest)| rest);
    (
        mark.map(|(mark, _)| mark),
        rest.trim_start_matches(|c: char| is_emoji(c) || c.is_whitespace()),
    )
}

fn is_status_mark(text: &str) -> bool {
    words::MARKS.leading(text).is_some() || text.starts_with(['❌', '⏳'])
}

/// A task's first line, in parts.
#[derive(Debug, Default)]
pub struct Line<'a> {
    pub id: Option<Id<'a>>,
    /// The title's text, around any metadata in its middle. Never empty, though its one piece may be.
    pub pieces: Vec<&'a str>,
    pub fields: Vec<(TaskField, &'a str)>,
    pub struck: bool,
}

impl<'a> Line<'a> {
    /// `accept` says which IDs count here. With `statuses`, a status may end the line, as in a heading.
    pub fn parse(text: &'a str, accept: impl Fn(&Id) -> bool, statuses: bool) -> Self {
        let mut line = Self::default();
        let mut rest = line.take_tags(text, true);
        if let Some(found) = leading_id(without_marks(rest).1).filter(accept) {
            line.struck = rest.starts_with("~~");
            rest = line.take_tags(found.rest, false);
            line.id = Some(found);
        }
        if statuses {
            rest = line.take_status(rest);
        }
        rest = line.take_trailing(rest);
        line.take_inner(rest);
        let struck = rest
            .trim_start_matches('*')
            .strip_prefix("~~")
            .and_then(|rest| rest.split_once("~~"));
        line.struck |=
            struck.is_some_and(|(_, after)| !after.trim_start().starts_with(char::is_alphanumeric));
        line
    }

    pub fn title(&self) -> String {
        let mut title = markup::plain(self.pieces[0]);
        for piece in &self.pieces[1..] {
            title.extend(piece.starts_with(char::is_alphanumeric).then_some(' '));
            title += &markup::plain(piece);
        }
        title
    }

    /// Marks, and tags such as `[P]`, `[US1]` or `P0`.
    fn take_tags(&mut self, mut text: &'a str, before_id: bool) -> &'a str {
        loop {
            if let (Some(mark), rest) = without_marks(text) {
                self.fields.push((TaskField::Status, mark));
                text = rest;
                continue;
            }
            let opened = text.trim_start_matches(['*', '`']);
            let (tag, rest) = bracketed(opened).unwrap_or_else(|| token(opened));
            let rest = rest
                .strip_prefix(&text[..text.len() - opened.len()])
                .unwrap_or(rest);
            let is_priority = matches!(tag.as_bytes(), [b'P', b'0'..=b'4']);
            let is_code = tag.len() <= 24 && tag.starts_with(|c: char| c.is_ascii_uppercase()) && {
                tag.contains(|c: char| c.is_ascii_digit()) || !tag.contains(char::is_lowercase)
            };
            let is_id = before_id
                && leading_id(text).is_some_and(|found| found.sureness >= Sureness::Coded);
            let is_tag = (opened.starts_with('[') && is_code && !is_id)
                || (tag == "P" && !opened.starts_with('P'));
            if !(is_priority || is_tag) || rest.starts_with(['(', '/']) || bare(rest).is_empty() {
                return text;
            }
            if is_priority {
                self.fields.push((TaskField::Priority, tag));
            } else if words::STATUS.has(tag) && !words::ACTIVITIES.has(tag) {
                self.fields.push((TaskField::Status, tag));
            }
            text = after_joiner(rest);
        }
    }

    /// `… ✅ 已完成`, `… (done)`, `… [x]` or `… — DONE`.
    fn take_status(&mut self, text: &'a str) -> &'a str {
        let found = markup::signs(text).find_map(|(at, c)| {
            let rest = &text[at..];
            let status = match c {
                '(' | '（' | '[' | '【' => {
                    let (inside, _) =
                        bracketed(rest).filter(|(_, after)| bare(after).is_empty())?;
                    let remark = words::USUAL
                        .after(bare(inside))
                        .or(words::STATUS.has(bare(inside)).then_some(""));
                    let is_status = remark.is_some_and(|remark| {
                        !remark.trim_start().starts_with(char::is_alphabetic)
                    });
                    let tick = leading_mark(rest).map(|(tick, _)| tick);
                    (is_status || is_status_mark(inside))
                        .then_some(inside)
                        .or(tick)?
                }
                '—' | '–' | '-' if text[..at].ends_with([' ', '—']) => {
                    Some(bare(&rest[c.len_utf8()..])).filter(|word| words::USUAL.has(word))?
                }
                _ if is_emoji(c) && is_status_mark(rest) => {
                    let after = bare(leading_mark(rest)?.1);
                    let is_remark = !after.starts_with(char::is_alphabetic)
                        || words::STATUS.leading(after).is_some();
                    is_remark.then_some(rest)?
                }
                _ => return None,
            };
            Some((at, status))
        });
        let Some((at, status)) = found else {
            return text;
        };
        self.fields.push((TaskField::Status, status));
        text[..at].trim_end_matches(|c| is_joiner(c) || c == '-')
    }

    /// `#tag`, `@name`, `~45m` and `key:value` at the end.
    fn take_trailing(&mut self, mut text: &'a str) -> &'a str {
        // Once a dependency or several keys have begun the metadata, whatever follows belongs to it.
        let keyed = markup::signs(text)
            .filter(|&(_, c)| c == ':')
            .filter_map(|(at, _)| {
                let start = text[..at]
                    .trim_end_matches(|c: char| c.is_ascii_lowercase() || c == '-')
                    .len();
                let word = text[start..]
                    .split(char::is_whitespace)
                    .next()
                    .filter(|_| text[..start].ends_with(' '))?;
                Some((start, keyed_word(word)?))
            });
        let keyed: Vec<_> = keyed.take(50).collect();
        if keyed.len() > 1
            || keyed
                .iter()
                .any(|(_, (field, _))| *field == TaskField::Depends)
        {
            self.fields.extend(
                keyed
                    .iter()
                    .map(|&(_, field)| field)
                    .filter(|(field, _)| *field != TaskField::Other),
            );
            self.fields.push((TaskField::Other, &text[keyed[0].0..]));
            text = text[..keyed[0].0].trim_end();
        }
        while let Some((before, word)) = text.rsplit_once(char::is_whitespace) {
            let before = before.trim_end();
            let is_name = |name: &str| {
                name.starts_with(char::is_alphabetic)
                    && name
                        .chars()
                        .all(|c| c.is_alphanumeric() || "-_:".contains(c))
            };
            let in_sentence = || {
                before
                    .rsplit_once(' ')
                    .map_or(before.is_ascii(), |(_, last)| words::LEADS_ON.has(last))
            };
            let is_estimate = |time: &str| is_number(time) && time.ends_with(['m', 'h', 'd', 'w']);
            let field = match keyed_word(word) {
                Some(field) => field,
                None if word.strip_prefix(['#', '@']).is_some_and(is_name) && !in_sentence() => {
                    (TaskField::Other, word)
                }
                None if word.strip_prefix('~').is_some_and(is_estimate) && !in_sentence() => {
                    (TaskField::Other, word)
                }
                None if word == "[P]" || word == "(P)" => (TaskField::Other, word),
                None => break,
            };
            self.fields.push(field);
            text = before;
        }
        text
    }

    /// `(depends on T001)` or `(check: …)` anywhere, and `— key: value` to the end.
    fn take_inner(&mut self, text: &'a str) {
        let mut from = 0;
        let mut open: Option<TaskField> = None;
        let close = |line: &mut Self, open: Option<TaskField>, piece: &'a str| match open {
            Some(field) => line.fields.push((field, piece.trim())),
            None if line.pieces.is_empty() || !piece.trim().is_empty() => {
                line.pieces.push(piece.trim())
            }
            None => {}
        };
        for (at, c) in markup::signs(text) {
            if at < from || at == 0 {
                continue;
            }
            if matches!(c, '(' | '（' | '[')
                && let Some((inside, after)) = text
                    .get(at..)
                    .filter(|rest| inline_field(&rest[c.len_utf8()..]).is_some())
                    .and_then(bracketed)
            {
                close(
                    self,
                    open.take(),
                    text[from..at].trim_end_matches([' ', '_']),
                );
                self.fields.extend(inline_field(inside));
                from = span(text, after.trim_start_matches('_')).start;
            } else if (is_joiner(c) && c != ':' && c != '：' || matches!(c, '-' | '|' | '.' | '。'))
                && (!c.is_ascii() || text[at + 1..].starts_with(' '))
                && let Some((field, value)) =
                    markup::field(after_joiner(&text[at + c.len_utf8()..])).filter(is_inline)
            {
                close(self, open.replace(field), &text[from..at]);
                from = span(text, value).start;
            }
        }
        close(self, open, &text[from..]);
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

fn is_inline((field, _): &(TaskField, &str)) -> bool {
    use TaskField::*;
    matches!(
        field,
        Depends | Check | Acceptance | Files | Grade | Kind | Role | Left | Priority
    )
}

fn inline_field(text: &str) -> Option<(TaskField, &str)> {
    markup::field(text).filter(is_inline).or_else(|| {
        let (field, length) = words::FIELDS.leading(text)?;
        let value = text[length..].trim();
        let names_task = words::TASK.leading(value).is_some()
            || token(bare(value)).0.contains(|c: char| c.is_ascii_digit());
        (field == TaskField::Depends && (names_task || value.starts_with("Tasks ")))
            .then_some((field, value))
    })
}

/// The value of a Chinese numeral below a hundred, or of leading digits.
pub fn numeral(text: &str) -> Option<u32> {
    if is_number(text) {
        return text
            .split(|c: char| !c.is_ascii_digit())
            .next()?
            .parse()
            .ok();
    }
    let values = text
        .chars()
        .take(3)
        .map_while(|c| words::NUMERALS.iter().position(|&known| known == c));
    values
        .map(|value| value as u32)
        .reduce(|sum, value| if value == 10 { sum * 10 } else { sum + value })
}
