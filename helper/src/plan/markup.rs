//! Markdown within one line: code spans, emphasis, escapes and brackets.

use super::task::TaskField;
use super::words;
use crate::syntax::scan::{is_digit, split_while};
use crate::sys::text::leading_code_span;

/// For text that starts with a backtick: the length of the code span, or of the run of backticks if it is never closed.
pub fn code_span_length(text: &str) -> usize {
    leading_code_span(text)
        .unwrap_or(split_while(text, |c| c == '`').0)
        .len()
}

/// The punctuation and symbols that are neither escaped nor inside code, with their offsets.
pub fn symbols(text: &str) -> impl Iterator<Item = (usize, char)> {
    // For speed this skips bytes: a Chinese character starts with 0xe4 to 0xe9, and goes on with bytes below 0xc0.
    let may_start_symbol =
        |byte: &u8| byte.is_ascii_punctuation() || (*byte >= 0xc0 && !(0xe4..=0xe9).contains(byte));
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            at += text.as_bytes()[at..].iter().position(may_start_symbol)?;
            let rest = &text[at..];
            match rest.chars().next()? {
                '`' => at += code_span_length(rest),
                '\\' if is_escape(rest) => at += 2,
                c => {
                    at += c.len_utf8();
                    return Some((at - c.len_utf8(), c));
                }
            }
        }
    })
}

fn is_escape(text: &str) -> bool {
    matches!(text.as_bytes(), [b'\\', next, ..] if next.is_ascii_punctuation())
}

/// Without the `>` of a block quote.
pub fn unquoted(text: &str) -> &str {
    text.trim_start_matches(['>', ' '])
}

/// What follows a terminal's code for a colour, or for clearing the line, if `text` starts with one.
fn after_colour_code(text: &str) -> Option<&str> {
    text.strip_prefix("\x1b[")?
        .trim_start_matches(|c| is_digit(c) || c == ';' || c == ':')
        .strip_prefix(['m', 'K'])
}

/// Without the spaces around it, or the colour codes that came with a paste from a terminal.
pub fn trim(text: &str) -> &str {
    let mut text = text.trim();
    while let Some(rest) = after_colour_code(text) {
        text = rest.trim_start();
    }
    while text.ends_with(['m', 'K'])
        && let Some(at) = text.rfind('\x1b')
        && after_colour_code(&text[at..]) == Some("")
    {
        text = text[..at].trim_end();
    }
    text
}

/// Without the spaces, emphasis and backticks around it.
pub fn bare(text: &str) -> &str {
    text.trim_matches(is_padding)
}

/// A space, emphasis, a backtick or an invisible character.
#[inline]
pub fn is_padding(c: char) -> bool {
    c.is_whitespace() || matches!(c, '*' | '_' | '`' | '\u{fe0f}' | '\u{200b}')
}

pub fn is_decoration(c: char) -> bool {
    is_padding(c) || is_emoji(c)
}

pub fn is_emoji(c: char) -> bool {
    matches!(c, '\u{2300}'..='\u{23ff}' | '\u{25a0}'..='\u{27bf}' | '\u{2b00}'..='\u{2bff}' | '\u{1f000}'..='\u{1faff}')
        || matches!(c, '\u{fe0f}' | '\u{200d}')
}

/// Spaces and the punctuation that joins a label to what follows.
pub fn is_separator(c: char) -> bool {
    c.is_whitespace()
        || matches!(
            c,
            ':' | '：' | '—' | '–' | '·' | ',' | '，' | '、' | ';' | '；'
        )
}

/// Past any separators, and past a hyphen or bar that stands alone.
pub fn after_separator(text: &str) -> &str {
    let text = text.trim_start_matches(is_separator);
    ["- ", "-- ", "| "]
        .iter()
        .find_map(|dash| text.strip_prefix(dash))
        .map_or(text, str::trim_start)
}

/// For text that starts with an opening bracket: what the pair holds, and what follows it.
pub fn bracketed(text: &str) -> Option<(&str, &str)> {
    let first = text.chars().next()?;
    let (opening, closing) = match first {
        '(' | '（' => ("(（", ")）"),
        '[' | '［' | '【' => ("[［【", "]］】"),
        _ => return None,
    };
    let mut depth = 0;
    for (at, c) in symbols(text).take(1000) {
        depth += i32::from(opening.contains(c)) - i32::from(closing.contains(c));
        if depth == 0 {
            return Some((&text[first.len_utf8()..at], &text[at + c.len_utf8()..]));
        }
    }
    None
}

/// Without a pair of brackets around the whole of it.
pub fn unbracketed(text: &str) -> &str {
    match bracketed(text) {
        Some((inside, "")) => inside,
        _ => text,
    }
}

/// A column's or key's name, without decoration or a remark in brackets.
pub fn name(text: &str) -> &str {
    if text.bytes().all(|byte| byte.is_ascii_alphabetic()) {
        return text;
    }
    let text = trim(text.split(['(', '（']).next().unwrap_or(text));
    let named = text.trim_matches(|c| is_decoration(c) || c == ':' || c == '：');
    if named.is_empty() { bare(text) } else { named }
}

/// A heading's name, without its number either.
pub fn section_name(heading: &str) -> &str {
    let name = name(heading);
    let (numeral, after) = split_while(name, |c| words::NUMERALS.contains(&c));
    match after.strip_prefix('、') {
        Some(name) if !numeral.is_empty() => name.trim_start(),
        _ => name.trim_start_matches(|c| is_digit(c) || ". 、".contains(c)),
    }
}

/// The field that a column's header or a key names.
pub fn field_named(text: &str) -> Option<TaskField> {
    words::FIELDS.whole(name(text))
}

/// Reads `key: value`, with any emphasis, where the key is a known one.
pub fn field(text: &str) -> Option<(TaskField, &str)> {
    // Rules most lines out quickly.
    words::FIELDS.leading(text.trim_start_matches(is_decoration))?;
    let (at, colon) = text
        .char_indices()
        .take(40)
        .find(|&(_, c)| c == ':' || c == '：')?;
    let (key, mut value) = (&text[..at], text[at + colon.len_utf8()..].trim_end());
    let field = field_named(key).filter(|_| !key.contains('`'))?;
    // The key's emphasis may close after the colon, or at the end of the line.
    let (emphasis, _) = split_while(key, |c| c == '*' || c == '_');
    if !key.trim_end().ends_with(emphasis) {
        value = value
            .strip_prefix(emphasis)
            .or(value.strip_suffix(emphasis))
            .unwrap_or(value);
    }
    Some((field, value.trim()))
}

/// The text that a reader sees: no bold, strikethrough, colours, comments or escapes, but code spans as they are.
pub fn plain(text: &str) -> String {
    let may_start_markup = |byte| matches!(byte, b'`' | b'\\' | b'*' | b'~' | b'<' | b'&' | 0x1b);
    let mut seen = String::with_capacity(text.len());
    let mut rest = text.trim();
    let mut open_markers = Vec::new();
    while let Some(at) = rest.bytes().position(may_start_markup) {
        seen.push_str(&rest[..at]);
        rest = &rest[at..];
        if let Some((marker @ ("**" | "~~"), after)) = rest.split_at_checked(2) {
            if !is_emphasis(marker, &seen, after, &mut open_markers) {
                seen.push_str(marker);
            }
            rest = after;
        } else if let Some(after) = after_comment(rest).or(after_colour_code(rest)) {
            rest = after;
        } else if let Some((c, after)) = encoded_character(rest) {
            seen.push(c);
            rest = after;
        } else {
            let length = if rest.starts_with('`') {
                code_span_length(rest)
            } else {
                1
            };
            seen.push_str(&rest[..length]);
            rest = &rest[length..];
        }
    }
    seen + rest
}

/// Whether a `**` or `~~` is markup, as that of a glob or `**kwargs` is not. Keeps the `open` markers up to date.
fn is_emphasis<'a>(marker: &'a str, before: &str, after: &str, open: &mut Vec<&'a str>) -> bool {
    if open.contains(&marker) {
        open.retain(|other| *other != marker);
        return true;
    }
    if !after.starts_with(['/', ' ']) && after.contains(marker) {
        open.push(marker);
        return true;
    }
    // In `**T1 Title**` the opening marker went with the ID, so the closing one is known only by ending a word.
    before.ends_with(|c: char| !c.is_whitespace() && c != '/')
        && !after.starts_with(|c: char| c.is_ascii_alphanumeric())
}

/// What follows the HTML comment that `text` starts with.
pub fn after_comment(text: &str) -> Option<&str> {
    Some(text.strip_prefix("<!--")?.split_once("-->")?.1)
}

/// The character that a leading `\*`, `<br>`, `&lt;` or `&#124;` stands for, and what follows.
fn encoded_character(text: &str) -> Option<(char, &str)> {
    if is_escape(text) {
        return Some((text.as_bytes()[1].into(), &text[2..]));
    }
    let named = [
        ("<br>", '\n'),
        ("<br/>", '\n'),
        ("<br />", '\n'),
        ("&lt;", '<'),
        ("&gt;", '>'),
        ("&amp;", '&'),
    ];
    for (name, c) in named {
        if let Some(after) = text.strip_prefix(name) {
            return Some((c, after));
        }
    }
    let number = text.strip_prefix("&#")?;
    let length = number.bytes().take(8).position(|byte| byte == b';')?;
    Some((
        char::from_u32(number[..length].parse().ok()?)?,
        &number[length + 1..],
    ))
}

/// One line of Markdown that [`plain`] reads back as `text`, changed as little as may be.
pub fn escape(text: &str) -> String {
    let is_markup = |(_, c): (usize, char)| c == '<';
    if !text.contains(|c: char| c.is_control() || c == '|')
        && !text.contains("<!--")
        && !symbols(text).any(is_markup)
        && plain(text) == text
    {
        return text.to_owned();
    }
    escape_where(text, |_, _| false)
}

/// As [`escape`], but also for each character that `special` picks by its offset.
pub fn escape_where(text: &str, special: impl Fn(usize, char) -> bool) -> String {
    let mut written = String::new();
    for (at, c) in text.char_indices() {
        let is_at_an_end = c.is_whitespace() && (at == 0 || at + c.len_utf8() == text.len());
        match c {
            '\n' => written.push_str("<br>"),
            _ if c.is_ascii_punctuation() && (special(at, c) || "\\`*~<&|".contains(c)) => {
                written.extend(['\\', c])
            }
            _ if c.is_control() || is_at_an_end || special(at, c) => {
                written += &format!("&#{};", c as u32)
            }
            _ => written.push(c),
        }
    }
    written
}
