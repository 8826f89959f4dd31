//! Telling a task's ID from the first word of its title.

use super::markup::after_separator;
use super::words;
use crate::syntax::scan::{is_digit, split_while};

/// How an ID is written, from the least certain to be one to the most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum IdStyle {
    /// `S3` or `A1`: an ID only as one of a series.
    Ambiguous,
    /// `1.` or `2.3`.
    Number,
    /// `T1`, `API-02` or `TASK-login`.
    Code,
    /// Whatever follows the word "Task".
    Labelled,
}

#[derive(Debug, Clone, Copy)]
pub struct LeadingId<'a> {
    pub id: &'a str,
    pub style: IdStyle,
    /// The text after the ID and its punctuation.
    pub rest: &'a str,
}

/// The ID that `text` starts with, bare or wrapped as in `**T1**`, `[T1]` or `T1:`.
pub fn leading_id(text: &str) -> Option<LeadingId<'_>> {
    let (opening, opened) = split_while(text, |c| "*`~[【".contains(c));
    let labelled = after_task_label(opened);
    let (id, after) = match labelled {
        Some(rest) if rest.starts_with(is_chinese_numeral) => split_while(rest, is_chinese_numeral),
        _ => token(labelled.unwrap_or(opened)),
    };

    let after_dot = after.strip_prefix(['.', ')', '）', '、', '．']);
    let closing = after_dot.unwrap_or(after);
    let mut rest = closing.trim_start_matches([':', '：']);
    // After a bare ID, two stars open the title's own bold.
    if !opening.is_empty() || !rest.starts_with("**") {
        rest = rest.trim_start_matches(['*', '`', '~', ']', '】']);
    }
    let has_colon = after
        .trim_start_matches(['*', '`', ']', ' '])
        .starts_with([':', '：']);
    let is_punctuated = has_colon || after_dot.is_some();
    let is_wrapped = !opening.is_empty() && rest.len() < closing.len();
    let word_goes_on = !has_colon
        && rest.starts_with(|c: char| c.is_ascii() && !c.is_whitespace() && c != ':' && c != '*');
    let is_inside_code = opening.contains('`') && !is_wrapped;
    if id.is_empty() || id.len() > 64 || word_goes_on || is_inside_code {
        return None;
    }

    let style = if labelled.is_some() {
        // "Task A:" has an ID, and "Task list" has none.
        let is_letter = id.len() == 1 || !id.is_ascii();
        (id.contains(is_digit) || (is_letter && is_punctuated)).then_some(IdStyle::Labelled)
    } else if prefix(id).is_empty() {
        (is_outline_number(id) && (is_punctuated || id.contains('.'))).then_some(IdStyle::Number)
    } else {
        style_of_code(id, has_colon && is_wrapped)
    };
    Some(LeadingId {
        id,
        style: style?,
        rest: after_separator(rest),
    })
}

/// The ID that `text` starts with, if nothing else is written that way.
pub fn certain_id(text: &str) -> Option<&str> {
    let found = leading_id(text)?;
    (found.style >= IdStyle::Code).then_some(found.id)
}

/// What follows the word in `Task 3` or `Task3`. In `task-3` the word is part of the ID.
fn after_task_label(text: &str) -> Option<&str> {
    let unspaced = text.strip_prefix("Task").filter(|rest| is_number(rest));
    let rest = words::TASK.after(text).or(unspaced)?;
    (!rest.starts_with(['-', '_']))
        .then_some(rest.trim_start_matches(|c: char| c.is_whitespace() || c == '#'))
}

/// `3`, `2.1` or `2.1b`, but not a year.
fn is_outline_number(id: &str) -> bool {
    let number = id.strip_suffix(|c| matches!(c, 'a'..='f')).unwrap_or(id);
    number
        .split('.')
        .all(|part| part.len() <= 3 && part.parse::<u16>().is_ok())
}

/// For a word that starts with letters. `is_set_apart` says that it is written as `**A1**:` is.
fn style_of_code(id: &str, is_set_apart: bool) -> Option<IdStyle> {
    let letters = prefix(id);
    let tail = &id[letters.len()..];
    let has_digit = id.contains(is_digit);
    if letters.eq_ignore_ascii_case("task") && tail.len() > 1 && (has_digit || letters == "TASK") {
        return Some(IdStyle::Code);
    }
    let is_priority = letters.eq_ignore_ascii_case("p") && tail.len() == 1;
    // Such as E2E.
    let is_abbreviation = tail
        .trim_start_matches(is_digit)
        .starts_with(char::is_uppercase);
    if !has_digit || is_priority || is_abbreviation || words::NOT_IDS.has(letters) {
        return None;
    }
    // `step-1` may be an ID, and `oauth2` is a word.
    if letters.contains(char::is_lowercase) && letters != "t" {
        return tail.contains('-').then_some(IdStyle::Ambiguous);
    }
    let is_usual =
        letters.eq_ignore_ascii_case("t") || tail.starts_with('0') || tail.contains(['-', '.']);
    Some(if is_usual || is_set_apart {
        IdStyle::Code
    } else {
        IdStyle::Ambiguous
    })
}

/// The letters that an ID starts with.
pub fn prefix(id: &str) -> &str {
    split_while(id, |c| c.is_ascii_alphabetic()).0
}

pub fn is_number(id: &str) -> bool {
    id.starts_with(is_digit)
}

/// `T1`, `T-03` or `TASK-slug`.
pub fn is_task_id(id: &str) -> bool {
    let letters = prefix(id);
    letters.len() < id.len() && words::TASK_PREFIXES.has(letters)
}

/// Whether an ID is that of a risk, a requirement or the like.
pub fn is_other_id(id: &str) -> bool {
    words::OTHER_PREFIXES.has(prefix(id))
}

/// The run of ID characters that `text` starts with, and what follows it. The `..` of a range ends it.
pub fn token(text: &str) -> (&str, &str) {
    let mut end = 0;
    for (at, byte) in text.bytes().enumerate() {
        if byte.is_ascii_alphanumeric() {
            end = at + 1;
        } else if !b".-_".contains(&byte) || text[at..].starts_with("..") {
            break;
        }
    }
    text.split_at(end)
}

pub fn is_chinese_numeral(c: char) -> bool {
    words::NUMERALS.contains(&c)
}

/// The value of leading digits, or of a leading Chinese numeral below a hundred.
pub fn leading_number(text: &str) -> Option<u32> {
    if is_number(text) {
        return split_while(text, is_digit).0.parse().ok();
    }
    text.chars()
        .take(3)
        .map_while(|c| words::NUMERALS.iter().position(|&known| known == c))
        .map(|value| value as u32)
        .reduce(|sum, value| if value == 10 { sum * 10 } else { sum + value })
}
