//! Small steps that every hand-written reader of text takes.

use std::ops::Range;

/// For use as a `str` pattern, which `char::is_ascii_digit` cannot be.
pub fn is_digit(c: char) -> bool {
    c.is_ascii_digit()
}

/// The leading characters that `fits` accepts, and the rest.
pub fn split_while(text: &str, fits: impl Fn(char) -> bool) -> (&str, &str) {
    let rest = text.trim_start_matches(fits);
    (before(text, rest), rest)
}

/// What comes before `rest`, which is the end of `text`.
pub fn before<'a>(text: &'a str, rest: &str) -> &'a str {
    &text[..text.len() - rest.len()]
}

/// The byte range of `part`, which must be a slice of `text`.
pub fn span(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr() as usize - text.as_ptr() as usize;
    start..start + part.len()
}

pub fn starts_with_any(text: &str, starts: &[&str]) -> bool {
    starts.iter().any(|start| text.starts_with(start))
}

pub fn ends_with_any(text: &str, ends: &[&str]) -> bool {
    ends.iter().any(|end| text.ends_with(end))
}

pub fn contains_any(text: &str, parts: &[&str]) -> bool {
    parts.iter().any(|part| text.contains(part))
}

/// Whether `word` is in `list`, which has a space between its words.
pub fn is_listed(word: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}
