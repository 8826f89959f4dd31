//! Keeping people's text as text: in commands, in Markdown and within a budget.

use std::borrow::Cow;
use std::fmt;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::name;

/// The language of what tao writes for a person.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize, clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    #[default]
    En,
    Zh,
}

impl Language {
    /// Chinese prose is full of English names, so one Han character outweighs several letters.
    pub fn of(text: &str) -> Self {
        let han = text.chars().filter(|&c| is_han(c)).count();
        let letters = text.chars().filter(char::is_ascii_alphabetic).count();
        if han * 6 > letters {
            Self::Zh
        } else {
            Self::En
        }
    }

    pub fn pick<T>(self, english: T, chinese: T) -> T {
        match self {
            Self::En => english,
            Self::Zh => chinese,
        }
    }
}

/// Formats whichever of the two sentences is in the reader's language.
macro_rules! say {
    ($language:expr, $english:literal, $chinese:literal) => {
        match $language {
            $crate::sys::text::Language::En => format!($english),
            $crate::sys::text::Language::Zh => format!($chinese),
        }
    };
}
pub(crate) use say;

/// Writes a line to a formatter, in the reader's language.
macro_rules! sayln {
    ($formatter:expr, $language:expr, $english:literal, $chinese:literal) => {
        writeln!(
            $formatter,
            "{}",
            $crate::sys::text::say!($language, $english, $chinese)
        )
    };
}
pub(crate) use sayln;

/// A sentence in both languages, for where the reader is not known yet. It displays as the English.
#[derive(Debug, Clone)]
pub struct Phrase {
    pub english: String,
    pub chinese: String,
}

impl Phrase {
    /// From something that can say it in either language.
    pub fn from_fn(say: impl Fn(Language) -> String) -> Self {
        Self {
            english: say(Language::En),
            chinese: say(Language::Zh),
        }
    }

    pub fn say(&self, language: Language) -> &str {
        language.pick(&self.english, &self.chinese)
    }
}

impl fmt::Display for Phrase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.english)
    }
}

/// JSON is for scripts, so it does not change with the reader.
impl Serialize for Phrase {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.english)
    }
}

/// For what reads the same in both, such as a command.
impl<T: Into<String>> From<T> for Phrase {
    fn from(text: T) -> Self {
        let english = text.into();
        let chinese = english.clone();
        Self { english, chinese }
    }
}

/// Formats both sentences into a [`Phrase`].
macro_rules! phrase {
    ($english:literal, $chinese:literal) => {
        $crate::sys::text::Phrase {
            english: format!($english),
            chinese: format!($chinese),
        }
    };
}
pub(crate) use phrase;

pub fn is_han(c: char) -> bool {
    matches!(c, '\u{3400}'..='\u{9fff}')
}

/// The letters and digits alone, in lower case.
pub fn letters(text: &str) -> String {
    text.chars()
        .filter(|c| c.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect()
}

/// One word for a POSIX shell.
pub fn shell_word(word: &str) -> Cow<'_, str> {
    if !word.is_empty()
        && word
            .chars()
            .all(|c| c.is_alphanumeric() || "_-./:@+,".contains(c))
    {
        return word.into();
    }
    let quoted = |c: char| match name::held_byte(c) {
        Some(byte) => format!(r#"'"$(printf '\{byte:o}')"'"#),
        None if c == '\'' => r"'\''".to_owned(),
        None => c.to_string(),
    };
    format!("'{}'", word.chars().map(quoted).collect::<String>()).into()
}

/// The text on one line, with no control characters.
pub fn one_line(text: &str) -> String {
    let words = text
        .split(|c: char| c.is_whitespace() || c.is_control())
        .filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ")
}

/// Drops a terminal's escape sequences: links and titles, which run to a terminator, and the rest, which end in a letter.
pub fn without_colours(lines: &str) -> Cow<'_, str> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\x1b(?:\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[^a-zA-Z\n]*[a-zA-Z]?)").unwrap()
    });
    ESCAPE.replace_all(lines, "")
}

/// At most `limit` characters from the start.
pub fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]).into(),
        None => text.into(),
    }
}

/// At most `limit` bytes from the end, starting at a line where there is one.
pub fn last_part(text: &str, limit: usize) -> &str {
    if text.len() <= limit {
        return text;
    }
    let start = (text.len() - limit..)
        .find(|&index| text.is_char_boundary(index))
        .unwrap_or(text.len());
    let rest = &text[start..];
    match rest.split_once('\n') {
        Some((_, lines)) if !lines.trim().is_empty() => lines,
        _ => rest,
    }
}

/// People's text on one line of Markdown. Its code spans stay; HTML, links, images and emphasis become plain text.
pub fn inline(text: &str) -> String {
    let line = one_line(text);
    let (mut rest, mut safe) = (line.as_str(), String::new());
    while let Some(first) = rest.chars().next() {
        if let Some(span) = leading_code_span(rest) {
            safe.push_str(span);
            rest = &rest[span.len()..];
            continue;
        }
        if r"\`*<".contains(first) || (first == '[' && rest.contains("](")) {
            safe.push('\\');
        }
        safe.push(first);
        rest = &rest[first.len_utf8()..];
    }
    safe
}

/// The code span that `text` starts with, backticks included.
pub fn leading_code_span(text: &str) -> Option<&str> {
    let run = |from: usize| {
        text[from..]
            .bytes()
            .take_while(|&byte| byte == b'`')
            .count()
    };
    let opening = run(0);
    if opening == 0 {
        return None;
    }
    let mut end = opening;
    loop {
        let start = end + text[end..].find('`')?;
        end = start + run(start);
        if end - start == opening {
            return Some(&text[..end]);
        }
    }
}

/// A Markdown code span that holds any one-line text.
pub fn code_span(text: &str) -> String {
    let fence = backticks_around(text, 1);
    let pad = if text.starts_with('`') || text.ends_with('`') {
        " "
    } else {
        ""
    };
    format!(
        "{fence}{pad}{}{pad}{fence}",
        text.replace(['\r', '\n'], " ")
    )
}

/// A fenced Markdown block that holds any text.
pub fn code_block(language: &str, text: &str) -> String {
    let fence = backticks_around(text, 3);
    format!("{fence}{language}\n{}\n{fence}\n", text.trim_end())
}

fn backticks_around(text: &str, at_least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(at_least.max(longest + 1))
}

/// File names for a sentence: the first twelve, and how many more there are.
pub fn first_few(paths: &[String]) -> String {
    let (shown, rest) = paths.split_at(paths.len().min(12));
    let shown = one_line(&shown.join(", "));
    match rest.len() {
        0 => shown,
        more => format!("{shown} (+{more})"),
    }
}

/// "1 task", "2 tasks".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// FNV-1a. Digests are stored, so they must not change with the compiler as the standard hasher's may.
pub fn digest(text: &str) -> String {
    let step = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    format!(
        "{:016x}",
        text.bytes()
            .filter(|&byte| byte != b'\r')
            .fold(0xcbf2_9ce4_8422_2325, step)
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chinese_with_english_names_is_chinese() {
        assert_eq!(Language::of("修复 parse_iso_week 的边界"), Language::Zh);
        assert_eq!(
            Language::of("Show the label 完成 in green on the summary page"),
            Language::En
        );
    }

    #[test]
    fn text_stays_inside_its_quotes_and_fences() {
        assert_eq!(shell_word("it's $(x)"), r"'it'\''s $(x)'");
        assert_eq!(
            inline("<b>x</b>\n`<T>` ![a](b) `"),
            r"\<b>x\</b> `<T>` !\[a](b) \`"
        );
        assert_eq!(code_span("`a`"), "`` `a` ``");
        assert_eq!(code_block("", "```\n"), "````\n```\n````\n");
        assert_eq!(last_part("一二三\n四五", 9), "四五");
    }
}
