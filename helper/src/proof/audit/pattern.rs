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

use crate::syntax::source::{Source, is_word_byte};

/// How far `*` and `~` go, which bounds the work on a minified line.
const REACH: usize = 160;

/// Where each match starts.
pub fn find<'a>(source: &'a Source, pattern: &'a str) -> impl Iterator<Item = usize> + 'a {
    let (text, code) = (source.bare.as_bytes(), source.code.as_bytes());
    let (anchored, pattern) = pattern
        .strip_prefix('^')
        .map_or((false, pattern), |rest| (true, rest));
    let quote = usize::from(pattern.starts_with('\''));
    let lead = pattern[quote..]
        .split([' ', '*', '\'', '$', '~', '%'])
        .next()
        .filter(|lead| !lead.is_empty());
    let hits = memmem::find_iter(text, lead.unwrap_or(&pattern[..1]));
    hits.filter_map(move |at| at.checked_sub(quote))
        .filter(move |&at| {
            let starts_statement = || {
                let before = text[..at]
                    .iter()
                    .rev()
                    .find(|byte| !matches!(byte, b' ' | b'\t'));
                before.is_none_or(|byte| b"\n;{".contains(byte))
            };
            code[at] != b' '
                && !(is_word_byte(&text[at]) && text[..at].last().is_some_and(is_word_byte))
                && (!anchored || starts_statement())
                && matches(pattern.as_bytes(), &text[at..], None)
        })
}

fn matches(pattern: &[u8], text: &[u8], value: Option<&[u8]>) -> bool {
    let line = || {
        text.iter()
            .take(REACH)
            .take_while(|&&byte| byte != b'\n')
            .count()
    };
    match (pattern, value) {
        ([], _) => true,
        ([b'$'], _) => text
            .iter()
            .find(|byte| !b" \t\r".contains(byte))
            .is_none_or(|byte| b"\n;}".contains(byte)),
        ([b' ', rest @ ..], _) => matches(rest, text.trim_ascii_start(), value),
        ([b'*', rest @ ..], _) => (0..=line()).any(|length| matches(rest, &text[length..], value)),
        ([b'%', rest @ ..], _) => {
            let length = text
                .iter()
                .take_while(|byte| byte.is_ascii_digit() || b" +-*=<>!".contains(byte))
                .count();
            text[..length].iter().any(u8::is_ascii_digit) && matches(rest, &text[length..], value)
        }
        ([b'~', rest @ ..], Some(same)) => text
            .strip_prefix(same)
            .is_some_and(|text| matches(rest, text, value)),
        ([b'~', rest @ ..], None) => {
            let longest = text[..line()]
                .iter()
                .take_while(|byte| !b"(),".contains(byte))
                .count();
            (1..=longest).any(|length| matches(rest, &text[length..], Some(&text[..length])))
        }
        ([wanted, rest @ ..], _) => text.split_first().is_some_and(|(byte, text)| {
            let ends_inside_word =
                rest.is_empty() && is_word_byte(byte) && text.first().is_some_and(is_word_byte);
            (byte == wanted || (*wanted == b'\'' && b"\"`".contains(byte)))
                && !ends_inside_word
                && matches(rest, text, value)
        }),
    }
}
