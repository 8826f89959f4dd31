//! Finding the comments and strings of a file. It never fails: what is left open ends with its line or the file.

use std::ops::Range;

use memchr::memmem;

use super::{Syntax, first_word, is_word_byte};

type Ranges = Vec<Range<usize>>;

enum Token {
    /// With its length.
    Comment(usize),
    /// With the range of its inside, and its length.
    String(Range<usize>, usize),
    Code(usize),
}

/// The comments, and the insides of the strings.
pub fn scan(syntax: Syntax, text: &str) -> (Ranges, Ranges) {
    let (mut comments, mut strings) = (Vec::new(), Vec::new());
    let bytes = if syntax.is_code() {
        text.as_bytes()
    } else {
        &[]
    };
    let mut at = 0;
    while let Some(skipped) = bytes[at..]
        .iter()
        .position(|byte| matches!(byte, b'/' | b'#' | b'"' | b'\'' | b'`' | b'<' | b'\\'))
    {
        at += skipped;
        at += match token(syntax, &text[..at], &text[at..]) {
            Token::Comment(length) => {
                comments.push(at..at + length);
                length
            }
            Token::String(inside, length) => {
                strings.push(at + inside.start..at + inside.end);
                length
            }
            Token::Code(length) => length,
        };
    }
    (comments, strings)
}

fn token(syntax: Syntax, before: &str, rest: &str) -> Token {
    use Syntax::*;
    let hashes = matches!(syntax, Python | Shell | LikeRuby);
    let line = || rest.find('\n').unwrap_or(rest.len());
    let bytes = rest.as_bytes();
    match bytes {
        [b'#', ..]
            if hashes
                && (syntax != Shell
                    || before
                        .bytes()
                        .last()
                        .is_none_or(|byte| b" \t\n;".contains(&byte))) =>
        {
            Token::Comment(line())
        }
        [b'/', b'/', ..] if !hashes => Token::Comment(line()),
        [b'/', b'*', ..] if !hashes => {
            Token::Comment(rest[2..].find("*/").map_or(rest.len(), |end| end + 4))
        }
        [b'/', ..] if syntax == JavaScript && starts_value(before) => {
            quoted(bytes, 1, b"/", Ends::WithLine)
        }
        [b'\\', next, ..] if next.is_ascii() => Token::Code(2),
        [b'"', b'"', b'"', ..] | [b'\'', b'\'', b'\'', ..]
            if matches!(syntax, Python | Java | LikeC) =>
        {
            quoted(bytes, 3, &bytes[..3], Ends::Anywhere)
        }
        [b'"', ..] if syntax == Rust => {
            let prefix = before.trim_end_matches('#');
            match prefix.ends_with('r') {
                true => quoted(
                    bytes,
                    1,
                    format!("\"{}", &before[prefix.len()..]).as_bytes(),
                    Ends::Raw,
                ),
                false => quoted(bytes, 1, b"\"", Ends::Anywhere),
            }
        }
        // Otherwise it starts a lifetime.
        [b'\'', ..]
            if syntax == Rust && !rest.starts_with("'\\") && rest.chars().nth(2) != Some('\'') =>
        {
            Token::Code(1)
        }
        [b'\'', ..] if syntax == Shell && !before.ends_with('$') => {
            quoted(bytes, 1, b"'", Ends::Raw)
        }
        [b'"', ..] if syntax == Shell => shell_string(bytes),
        [b'"' | b'\'', ..] => quoted(bytes, 1, &bytes[..1], Ends::WithLine),
        [b'`', ..] if syntax == Go => quoted(bytes, 1, b"`", Ends::Raw),
        [b'`', ..] if syntax == JavaScript => quoted(bytes, 1, b"`", Ends::Anywhere),
        [b'<', b'<', ..] if syntax == Shell => {
            here_document(rest, line()).unwrap_or(Token::Code(2))
        }
        _ => Token::Code(1),
    }
}

#[derive(PartialEq)]
enum Ends {
    WithLine,
    Anywhere,
    /// Anywhere, and a backslash escapes nothing.
    Raw,
}

fn quoted(bytes: &[u8], start: usize, close: &[u8], ends: Ends) -> Token {
    let mut at = start;
    while let Some(&byte) = bytes.get(at) {
        if byte == close[0] && bytes[at..].starts_with(close) {
            return Token::String(start..at, at + close.len());
        } else if byte == b'\n' && ends == Ends::WithLine {
            return Token::String(start..at, at);
        }
        at += if byte == b'\\' && ends != Ends::Raw {
            2
        } else {
            1
        };
    }
    Token::String(start..bytes.len(), bytes.len())
}

/// Double quotes, in which `$(…)` and `${…}` may hold quotes of their own.
fn shell_string(bytes: &[u8]) -> Token {
    let (mut awaited, mut at) = (vec![b'"'], 1);
    while let (Some(&byte), Some(&close)) = (bytes.get(at), awaited.last()) {
        match (close, byte) {
            _ if byte == close => drop(awaited.pop()),
            (b'\'', _) => {}
            (_, b'\\') => at += 1,
            (_, b'{') if bytes[at - 1] == b'$' => awaited.push(b'}'),
            (_, b'(') if bytes[at - 1] == b'$' || close == b')' => awaited.push(b')'),
            (b')', b'\'') | (_, b'"') => awaited.push(byte),
            _ => {}
        }
        at += 1;
    }
    if awaited.is_empty() {
        Token::String(1..at - 1, at)
    } else {
        quoted(bytes, 1, b"\"", Ends::Anywhere)
    }
}

/// Whether a slash here opens a regular expression, rather than dividing.
fn starts_value(before: &str) -> bool {
    let before = before.trim_ascii_end();
    before.ends_with("return")
        || before
            .bytes()
            .last()
            .is_none_or(|byte| !is_word_byte(&byte) && !b")]}<\"'`".contains(&byte))
}

fn here_document(rest: &str, line_end: usize) -> Option<Token> {
    let word = first_word(rest[2..].trim_start_matches(['-', ' ', '\'', '"', '\\']));
    let body = &rest.as_bytes()[line_end..];
    let stands_alone = |&at: &usize| {
        matches!(body[at - 1], b'\n' | b'\t')
            && body
                .get(at + word.len())
                .is_none_or(u8::is_ascii_whitespace)
    };
    let length = word
        .starts_with(char::is_alphabetic)
        .then(|| memmem::find_iter(body, word).find(stands_alone))??;
    Some(Token::String(
        line_end..line_end + length,
        line_end + length,
    ))
}
