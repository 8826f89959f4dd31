//! Markdown within one line: code spans, emphasis, escapes and brackets.

use std::ops::Range;

use super::task::TaskField;
use super::words;

/// Where `part`, a slice of `text`, stands in it.
pub fn span(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr() as usize - text.as_ptr() as usize;
    start..start + part.len()
}

/// For text that starts with a backtick: the length of the code span and its content, or of the unmatched run.
pub fn code_span(text: &str) -> (usize, Option<&str>) {
    let run = |from: usize| {
        text[from..]
            .bytes()
            .take_while(|&byte| byte == b'`')
            .count()
    };
    let opening = run(0);
    let mut at = opening;
    while let Some(found) = text[at..].find('`') {
        let closing = run(at + found);
        at += found + closing;
        if closing == opening {
            return (at, Some(text[opening..at - closing].trim()));
        }
    }
    (opening, None)
}

/// The punctuation and symbols that are neither escaped nor inside code, with their offsets.
pub fn signs(text: &str) -> impl Iterator<Item = (usize, char)> {
    // Chinese characters start with these bytes, and go on with ones below 0xc0.
    let may_start_sign =
        |byte: &u8| byte.is_ascii_punctuation() || (*byte >= 0xc0 && !(0xe4..=0xe9).contains(byte));
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            at += text.as_bytes()[at..].iter().position(may_start_sign)?;
            let rest = &text[at..];
            match rest.chars().next()? {
                '`' => at += code_span(rest).0,
                '\\' if rest.as_bytes().get(1).is_some_and(u8::is_ascii_punctuation) => at += 2,
                c => {
                    at += c.len_utf8();
                    return Some((at - c.len_utf8(), c));
                }
            }
        }
    })
}

pub fn unquoted(text: &str) -> &str {
    &text[text
        .bytes()
        .take_while(|byte| matches!(byte, b'>' | b' '))
        .count()..]
}

/// For text that starts with a terminal's code for a colour, or for clearing the line: the code's length.
fn colour_code(text: &str) -> Option<usize> {
    let rest = text
        .strip_prefix("\x1b[")?
        .trim_start_matches(|c: char| c.is_ascii_digit() || c == ';' || c == ':');
    Some(text.len() - rest.strip_prefix(['m', 'K'])?.len())
}

/// Without the spaces around it, or the colour codes that came with a paste from a terminal.
pub fn trim(text: &str) -> &str {
    let mut text = text.trim();
    while let Some(length) = colour_code(text) {
        text = text[length..].trim_start();
    }
    while text.ends_with(['m', 'K'])
        && let Some(at) = text
            .rfind('\x1b')
            .filter(|&at| colour_code(&text[at..]) == Some(text.len() - at))
    {
        text = text[..at].trim_end();
    }
    text
}

/// Without the spaces, emphasis and backticks around it.
pub fn bare(text: &str) -> &str {
    text.trim_matches(is_dressing)
}

#[inline]
pub fn is_dressing(c: char) -> bool {
    c.is_whitespace() || matches!(c, '*' | '_' | '`' | '\u{fe0f}' | '\u{200b}')
}

pub fn is_emoji(c: char) -> bool {
    matches!(c, '\u{2300}'..='\u{23ff}' | '\u{25a0}'..='\u{27bf}' | '\u{2b00}'..='\u{2bff}' | '\u{1f000}'..='\u{1faff}')
        || matches!(c, '\u{fe0f}' | '\u{200d}')
}

/// Spaces and the punctuation that joins a label to what follows.
pub fn is_joiner(c: char) -> bool {
    c.is_whitespace()
        || matches!(
            c,
            ':' | '：' | '—' | '–' | '·' | ',' | '，' | '、' | ';' | '；'
        )
}

/// Past any joiners, and past a hyphen or bar that stands alone.
pub fn after_joiner(text: &str) -> &str {
    let text = text.trim_start_matches(is_joiner);
    ["- ", "-- ", "| "]
        .iter()
        .find_map(|dash| text.strip_prefix(dash))
        .map_or(text, str::trim_start)
}

/// For text that starts with an opening bracket: what the pair holds, and what follows it.
pub fn bracketed(text: &str) -> Option<(&str, &str)> {
    let (opening, closing) = match text.chars().next()? {
        '(' | '（' => (['(', '（', '('], [')', '）', ')']),
        '[' | '［' | '【' => (['[', '［', '【'], [']', '］', '】']),
        _ => return None,
    };
    let start = text.chars().next()?.len_utf8();
    let mut depth = 0;
    let (end, last) = signs(text).take(1000).find(|(_, c)| {
        depth += i32::from(opening.contains(c)) - i32::from(closing.contains(c));
        depth == 0
    })?;
    Some((&text[start..end], &text[end + last.len_utf8()..]))
}

/// A column's or key's name, without dressing or a remark in brackets.
pub fn name(text: &str) -> &str {
    if text.bytes().all(|byte| byte.is_ascii_alphabetic()) {
        return text;
    }
    let text = trim(text.split(['(', '（']).next().unwrap_or(text));
    let named = text.trim_matches(|c| is_dressing(c) || is_emoji(c) || c == ':' || c == '：');
    if named.is_empty() { bare(text) } else { named }
}

/// Reads `key: value`, in any dressing, where the key is a known one.
pub fn field(text: &str) -> Option<(TaskField, &str)> {
    words::FIELDS.leading(text.trim_start_matches(|c| is_dressing(c) || is_emoji(c)))?;
    let (at, colon) = text
        .char_indices()
        .take(40)
        .find(|&(_, c)| c == ':' || c == '：')?;
    let (key, value) = (&text[..at], &text[at + colon.len_utf8()..]);
    let field = words::FIELDS
        .whole(name(key))
        .filter(|_| !key.contains('`'))?;
    let dressing = &key[..key.len() - key.trim_start_matches(['*', '_']).len()];
    let value = match value.trim_end() {
        value if dressing.is_empty() || key.trim_end().ends_with(dressing) => value,
        value => value
            .strip_prefix(dressing)
            .or(value.strip_suffix(dressing))
            .unwrap_or(value),
    };
    Some((field, value.trim()))
}

/// The text that a reader sees: no bold, strikethrough, colours, comments or escapes, but code spans as they are.
pub fn plain(text: &str) -> String {
    let mut seen = String::with_capacity(text.len());
    let mut rest = text.trim();
    let mut open = Vec::new();
    while let Some(at) = rest
        .bytes()
        .position(|byte| matches!(byte, b'`' | b'\\' | b'*' | b'~' | b'<' | b'&' | 0x1b))
    {
        seen.push_str(&rest[..at]);
        rest = &rest[at..];
        let pair = ["**", "~~"].into_iter().find(|pair| rest.starts_with(pair));
        let (length, shown) = if rest.starts_with('`') {
            let length = code_span(rest).0;
            (length, &rest[..length])
        } else if rest.starts_with('\\')
            && rest.as_bytes().get(1).is_some_and(u8::is_ascii_punctuation)
        {
            (2, &rest[1..2])
        } else if let Some(pair) = pair {
            // A glob or `**kwargs` has no partner. One whose partner went with the ID ends a word.
            let closes = open.contains(&pair);
            let opens = !closes && !rest[2..].starts_with(['/', ' ']) && rest[2..].contains(pair);
            let orphan = seen.ends_with(|c: char| !c.is_whitespace() && c != '/')
                && !rest[2..].starts_with(|c: char| c.is_ascii_alphanumeric());
            open.retain(|other| *other != pair);
            open.extend(opens.then_some(pair));
            (2, if closes || opens || orphan { "" } else { pair })
        } else if let Some(end) = rest
            .strip_prefix("<!--")
            .and_then(|comment| comment.find("-->"))
        {
            (end + 7, "")
        } else if let Some(length) = colour_code(rest) {
            (length, "")
        } else if let Some((length, c)) = character_reference(rest) {
            seen.push(c);
            (length, "")
        } else {
            (1, &rest[..1])
        };
        seen.push_str(shown);
        rest = &rest[length..];
    }
    seen + rest
}

/// `<br>`, `&lt;` or `&#124;`: its length, and the character that it stands for.
fn character_reference(text: &str) -> Option<(usize, char)> {
    const NAMED: [(&str, char); 6] = [
        ("<br>", '\n'),
        ("<br/>", '\n'),
        ("<br />", '\n'),
        ("&lt;", '<'),
        ("&gt;", '>'),
        ("&amp;", '&'),
    ];
    if let Some((name, c)) = NAMED.iter().find(|(name, _)| text.starts_with(name)) {
        return Some((name.len(), *c));
    }
    let digits = text.strip_prefix("&#")?;
    let length = digits.bytes().take(8).position(|byte| byte == b';')?;
    Some((length + 3, char::from_u32(digits[..length].parse().ok()?)?))
}

/// One line of Markdown that [`plain`] reads back as `text`, changed as little as may be.
pub fn escape(text: &str) -> String {
    let is_markup = |(_, c): (usize, char)| c == '<';
    if !text.contains(|c: char| c.is_control() || c == '|')
        && !text.contains("<!--")
        && !signs(text).any(is_markup)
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
        let is_padding = c.is_whitespace() && (at == 0 || at + c.len_utf8() == text.len());
        match c {
            '\n' => written.push_str("<br>"),
            _ if c.is_ascii_punctuation() && (special(at, c) || "\\`*~<&|".contains(c)) => {
                written.extend(['\\', c])
            }
            _ if c.is_control() || is_padding || special(at, c) => {
                written += &format!("&#{};", c as u32)
            }
            _ => written.push(c),
        }
    }
    written
}
