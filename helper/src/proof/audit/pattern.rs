//! The small language that rules are written in. It costs nothing to compile, where regular expressions would cost more
//! than the whole audit.
//!
//! | In a pattern | Matches |
//! |---|---|
//! | a space | any white space, or none |
//! | `*` | anything on the line |
//! | `'` | any kind of quote |
//! | `^`, `$` at the ends | the start and end of a statement |
//! | `%` | arithmetic on plain numbers |
//! | `~` | a value with no call in it, the same each time |
//!
//! Letters are lower case, and a pattern neither starts nor ends inside a word. Comments are never matched, and a match
//! starts outside any string.

use memchr::memmem;

use crate::syntax::source::{SourceFile, is_word_byte};

/// How far `*` and `~` go, which bounds the work on a minified line.
const MAX_SPAN: usize = 160;

/// Where each match starts.
pub fn find(source: &SourceFile, pattern: &str) -> Vec<usize> {
    let text = source.uncommented.as_bytes();
    let is_anchored = pattern.starts_with('^');
    let pattern = pattern.trim_start_matches('^');
    // The search is for the first plain letters, which a quote may precede.
    let quote = usize::from(pattern.starts_with('\''));
    let letters = pattern[quote..]
        .split([' ', '*', '\'', '$', '~', '%'])
        .next();
    let mut found = Vec::new();
    for hit in memmem::find_iter(text, letters.unwrap_or_default()) {
        let at = hit.saturating_sub(quote);
        let is_in_string = source.code.as_bytes()[at] == b' ';
        let is_in_word = is_word_byte(&text[at]) && text[..at].last().is_some_and(is_word_byte);
        let previous = text[..at].iter().rfind(|byte| !b" \t".contains(byte));
        let starts_statement = previous.is_none_or(|byte| b"\n;{".contains(byte));
        if !is_in_string
            && !is_in_word
            && (starts_statement || !is_anchored)
            && matches(pattern.as_bytes(), &text[at..], None)
        {
            found.push(at);
        }
    }
    found
}

/// `value` is what an earlier `~` matched.
fn matches(pattern: &[u8], text: &[u8], value: Option<&[u8]>) -> bool {
    let Some((&wanted, rest)) = pattern.split_first() else {
        return true;
    };
    let length_before = |ends: &[u8]| {
        text.iter()
            .take(MAX_SPAN)
            .take_while(|byte| !ends.contains(byte))
            .count()
    };
    match (wanted, value) {
        (b'$', _) if rest.is_empty() => text
            .iter()
            .find(|byte| !b" \t\r".contains(byte))
            .is_none_or(|byte| b"\n;}".contains(byte)),
        (b' ', _) => matches(rest, text.trim_ascii_start(), value),
        (b'*', _) => (0..=length_before(b"\n")).any(|length| matches(rest, &text[length..], value)),
        (b'%', _) => {
            let length = text
                .iter()
                .take_while(|byte| b"0123456789 +-*=<>!".contains(byte))
                .count();
            text[..length].iter().any(u8::is_ascii_digit) && matches(rest, &text[length..], value)
        }
        (b'~', Some(same)) => text.starts_with(same) && matches(rest, &text[same.len()..], value),
        (b'~', None) => (1..=length_before(b"\n(),"))
            .any(|length| matches(rest, &text[length..], Some(&text[..length]))),
        _ => {
            let Some((byte, text)) = text.split_first() else {
                return false;
            };
            let is_wanted = *byte == wanted || (wanted == b'\'' && b"\"`".contains(byte));
            let ends_inside_word =
                rest.is_empty() && is_word_byte(byte) && text.first().is_some_and(is_word_byte);
            is_wanted && !ends_inside_word && matches(rest, text, value)
        }
    }
}
