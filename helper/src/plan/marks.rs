//! Finding the checkbox or emoji at the start of a text. What it means is for `status` to say.

use super::markup::{bracketed, is_emoji};
use super::words;
use crate::syntax::scan::{before, starts_with_any};

/// The checkbox that `text` starts with, brackets included, and what follows it.
pub fn checkbox(text: &str) -> Option<(&str, &str)> {
    if text.starts_with(['(', '（']) {
        return None;
    }
    let (inside, rest) = bracketed(text)?;
    let inside = inside.trim().trim_end_matches('\u{fe0f}');
    let is_symbol = inside.chars().count() == 1 && !inside.starts_with(char::is_alphanumeric);
    let is_box =
        inside.is_empty() || is_symbol || words::BOXES.has(inside) || words::BOX_WORDS.has(inside);
    let is_link = !inside.is_empty() && starts_with_any(rest, &["(", ": http"]);
    // Kiro marks an optional task with a star.
    let title = rest
        .strip_prefix("* ")
        .or(rest.strip_prefix("\\* "))
        .unwrap_or(rest);
    (is_box && !is_link).then_some((before(text, rest), title.trim_start()))
}

/// The checkbox or emoji that `text` starts with, and what follows it.
pub fn leading_mark(text: &str) -> Option<(&str, &str)> {
    let length = match text.chars().next()? {
        c if is_emoji(c) || c == '√' => c.len_utf8(),
        _ => checkbox(text)?.0.len(),
    };
    let rest = text[length..].trim_start_matches('\u{fe0f}');
    Some((before(text, rest), rest))
}

/// As [`leading_mark`], with an empty mark where there is none.
pub fn split_mark(text: &str) -> (&str, &str) {
    leading_mark(text).unwrap_or(text.split_at(0))
}

/// Whether `text` starts with an emoji that gives a status, and is not mere decoration.
pub fn starts_with_status_emoji(text: &str) -> bool {
    words::MARKS.starts(text) || text.starts_with(['❌', '⏳'])
}

/// The status mark that a title starts with, and the title without that mark or any leading emoji.
pub fn strip_marks(title: &str) -> (Option<&str>, &str) {
    let (mark, rest) = match leading_mark(title) {
        Some((mark, rest)) if !mark.starts_with(is_emoji) || starts_with_status_emoji(mark) => {
            (Some(mark), rest)
        }
        _ => (None, title),
    };
    (
        mark,
        rest.trim_start_matches(|c| is_emoji(c) || c.is_whitespace()),
    )
}
