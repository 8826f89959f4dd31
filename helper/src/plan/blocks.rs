//! Sorting a file's lines into headings, list items, table rows and the rest.
//!
//! This is looser than GitHub's Markdown, which drops cells, tables and checkboxes that their authors can see.

use super::markup::{self, bracketed};
use super::task::TaskField;
use super::words;

#[derive(Debug, Clone, Copy)]
pub struct Block<'a> {
    /// Counted from 1.
    pub number: usize,
    /// The whole line, without its line end.
    pub line: &'a str,
    pub indent: usize,
    /// What follows the line's markers.
    pub text: &'a str,
    pub kind: BlockKind<'a>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum BlockKind<'a> {
    Heading(usize),
    /// `tick` is its checkbox, with the brackets.
    Item {
        numeral: Option<&'a str>,
        tick: Option<&'a str>,
    },
    Header,
    Row,
    Code,
    Text,
}

/// The lines that say something, and the line of a fence or comment that is never closed.
pub fn scan(file: &str) -> (Vec<Block<'_>>, Option<usize>) {
    let mut blocks: Vec<Block> = Vec::new();
    let mut fence: Option<Fence> = None;
    let mut comment = None;
    let last_comment_end = memchr::memmem::rfind(file.as_bytes(), b"-->");
    for (line, number) in lines(file).zip(1..).skip(front_matter(file)) {
        let mut text = markup::trim(line);
        let margin = line[..markup::span(line, text).start]
            .chars()
            .filter(|c| c.is_whitespace());
        let indent = margin
            .map(|c| if c == '\t' { 4 } else { c.len_utf8().min(2) })
            .sum();
        let block = |text, kind| Block {
            number,
            line,
            indent,
            text,
            kind,
        };
        if fence.is_some() {
            fence.take_if(|open| open.is_closed_by(text));
            blocks.push(block(text, BlockKind::Code));
            continue;
        }
        if comment.is_some() {
            let Some((_, after)) = text.split_once("-->") else {
                continue;
            };
            (comment, text) = (None, after.trim_start());
        }
        // In the middle of a line, a comment that never ends is only text.
        if let Some(before) = before_open_comment(text)
            && (before.is_empty() || last_comment_end > Some(markup::span(file, line).end))
        {
            (comment, text) = (Some(number), before);
        }
        while let Some((_, after)) = text
            .strip_prefix("<!--")
            .and_then(|rest| rest.split_once("-->"))
        {
            text = after.trim_start();
        }
        while let Some((before, _)) = text
            .strip_suffix("-->")
            .and_then(|rest| rest.rsplit_once("<!--"))
            && !before.ends_with('\\')
        {
            text = before.trim_end();
        }
        if text.is_empty() {
            continue;
        }
        let (kind, content) = classify(text);
        fence = Fence::opened_by(content, number);
        let after_gap =
            matches!(&blocks[..], [.., before, last] if before.number + 1 < last.number);
        match blocks.last_mut() {
            _ if fence.is_some() => blocks.push(block(text, BlockKind::Code)),
            Some(last)
                if is_delimiter(text) && last.kind != BlockKind::Code && has_bar(last.text) =>
            {
                // Between two rows it is only a rule.
                if last.kind != BlockKind::Row || names_a_column(last.text) || after_gap {
                    last.kind = BlockKind::Header;
                }
            }
            Some(last) if is_rule(text) => {
                if last.kind == BlockKind::Text
                    && last.number + 1 == number
                    && last.indent == 0
                    && is_caption(last.text)
                {
                    last.kind = BlockKind::Heading(if text.starts_with('=') { 1 } else { 2 });
                }
            }
            Some(last)
                if matches!(last.kind, BlockKind::Header | BlockKind::Row)
                    && has_bar(text)
                    && (text.starts_with(BARS)
                        || (kind == BlockKind::Text && continues(last, number))) =>
            {
                blocks.push(block(text, BlockKind::Row));
            }
            _ if text.starts_with(BARS) && names_a_column(text) => {
                blocks.push(block(text, BlockKind::Header))
            }
            _ if text.starts_with("# |") => blocks.push(block(text, BlockKind::Text)),
            _ => blocks.push(block(content, kind)),
        }
    }
    (blocks, fence.map(|fence| fence.line).or(comment))
}

pub const BARS: [char; 2] = ['|', '｜'];

/// Lines that end in LF, CRLF or CR.
fn lines(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let end = memchr::memchr2(b'\n', b'\r', text.as_bytes())
            .or((!text.is_empty()).then_some(text.len()))?;
        let (line, rest) = text.split_at(end);
        text = rest.strip_prefix("\r\n").or(rest.get(1..)).unwrap_or(rest);
        Some(line)
    })
}

/// How many lines it takes.
fn front_matter(text: &str) -> usize {
    let mut lines = lines(text)
        .map(str::trim_end)
        .enumerate()
        .filter(|(_, line)| !line.is_empty());
    let is_key = |line: &str| {
        line.split_once([':', '：'])
            .is_some_and(|(key, _)| !key.contains([' ', '|', '*']))
    };
    if lines.next().is_some_and(|(_, line)| line == "---")
        && lines.next().is_some_and(|(_, line)| is_key(line))
    {
        return lines
            .find(|(_, line)| *line == "---")
            .map_or(0, |(index, _)| index + 1);
    }
    0
}

fn classify(text: &str) -> (BlockKind<'_>, &str) {
    let level = text.bytes().take_while(|&byte| byte == b'#').count();
    if (1..=6).contains(&level)
        && text[level..].starts_with(|c: char| level > 1 || c == ' ' || !c.is_ascii())
    {
        let title = text[level..].trim();
        let unclosed = title.trim_end_matches('#');
        return (
            BlockKind::Heading(level),
            if unclosed.ends_with(' ') {
                unclosed.trim_end()
            } else {
                title
            },
        );
    }
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    let numeral = (1..=6).contains(&digits).then(|| &text[..digits]);
    let after_marker = match numeral {
        Some(_) => text[digits..].strip_prefix(['.', ')', '、', '．', '）']),
        None => text.strip_prefix(['-', '*', '+', '•', '－']),
    };
    let content = after_marker.unwrap_or(text);
    if let Some((tick, rest)) = checkbox(content.trim_start()) {
        return (
            BlockKind::Item {
                numeral,
                tick: Some(tick),
            },
            rest,
        );
    }
    let unspaced = numeral.is_some()
        && (text[digits..].starts_with('、') || !content.starts_with(|c: char| c.is_ascii()));
    if after_marker.is_some()
        && (content.is_empty() || content.starts_with(char::is_whitespace) || unspaced)
    {
        return (
            BlockKind::Item {
                numeral,
                tick: None,
            },
            content.trim_start(),
        );
    }
    (BlockKind::Text, text)
}

/// The checkbox that `text` starts with, and what follows it.
pub fn checkbox(text: &str) -> Option<(&str, &str)> {
    let (inside, rest) = bracketed(text).filter(|_| !text.starts_with(['(', '（']))?;
    let inside = inside.trim().trim_end_matches('\u{fe0f}');
    let is_sign = inside.chars().count() == 1 && !inside.starts_with(char::is_alphanumeric);
    let is_box =
        inside.is_empty() || is_sign || words::BOXES.has(inside) || words::BOX_WORDS.has(inside);
    let is_link = !inside.is_empty() && (rest.starts_with('(') || rest.starts_with(": http"));
    // Kiro marks an optional task with a star.
    let title = ["* ", "\\* "]
        .iter()
        .find_map(|star| rest.strip_prefix(star))
        .unwrap_or(rest);
    (is_box && !is_link).then(|| (&text[..text.len() - rest.len()], title.trim_start()))
}

/// The text before a comment that this line does not close.
fn before_open_comment(text: &str) -> Option<&str> {
    memchr::memchr(b'<', text.as_bytes())?;
    let from = text.rfind("-->").map_or(0, |end| end + 3);
    let (at, _) =
        markup::signs(text).find(|&(at, _)| at >= from && text[at..].starts_with("<!--"))?;
    Some(text[..at].trim_end())
}

/// Whether line `number` comes straight after this row, or after this header's delimiter.
fn continues(row: &Block, number: usize) -> bool {
    number == row.number + 1 + usize::from(row.kind == BlockKind::Header)
}

fn has_bar(text: &str) -> bool {
    text.contains('|') || text.contains('｜')
}

fn is_delimiter(text: &str) -> bool {
    let is_dashes = |cell| {
        markup::trim(cell)
            .chars()
            .all(|c| "-－—:：= \t".contains(c))
    };
    has_bar(text) && text.split(BARS).all(is_dashes) && text.contains(['-', '－', '—'])
}

fn is_rule(text: &str) -> bool {
    matches!(text.as_bytes(), [mark @ (b'-' | b'=' | b'*' | b'_'), rest @ ..] if rest.len() > 1 && rest.iter().all(|byte| byte == mark))
}

/// Short enough to be a heading when a rule follows it.
fn is_caption(text: &str) -> bool {
    text.len() < 60 && !text.contains([':', '：', '*']) && !text.ends_with(['.', '。'])
}

fn names_a_column(row: &str) -> bool {
    row.split(BARS)
        .any(|cell| words::FIELDS.whole(markup::name(cell)) == Some(TaskField::Title))
}

struct Fence {
    line: usize,
    mark: char,
    length: usize,
    /// For a sample of Markdown, how many fences are open inside it: writers forget to lengthen the outer one.
    inner: Option<usize>,
}

impl Fence {
    fn parts(text: &str) -> Option<(char, usize, &str)> {
        let text = markup::unquoted(text);
        let mark = text
            .chars()
            .next()
            .filter(|mark| matches!(mark, '`' | '~'))?;
        let info = text.trim_start_matches(mark);
        let length = text.len() - info.len();
        (length >= 3 && !info.contains(mark)).then(|| (mark, length, info.trim()))
    }

    fn opened_by(text: &str, line: usize) -> Option<Self> {
        let (mark, length, info) = Self::parts(text)?;
        Some(Self {
            line,
            mark,
            length,
            inner: matches!(info, "markdown" | "md").then_some(0),
        })
    }

    fn is_closed_by(&mut self, text: &str) -> bool {
        let Some((_, _, info)) = Self::parts(text)
            .filter(|&(mark, length, _)| mark == self.mark && length >= self.length)
        else {
            return false;
        };
        match &mut self.inner {
            Some(inner) if !info.is_empty() => *inner += 1,
            Some(inner @ 1..) => *inner -= 1,
            _ => return info.is_empty(),
        }
        false
    }
}
