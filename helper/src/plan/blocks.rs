//! Classifying a file's lines as headings, list items, table rows and the rest.
//!
//! This is looser than GitHub's Markdown, which drops cells, tables and checkboxes that their authors can see.

use super::marks::checkbox;
use super::markup;
use super::task::TaskField;
use crate::syntax::fence::Fence;
use crate::syntax::scan::{is_digit, span, split_while};

const BARS: [char; 2] = ['|', '｜'];

/// One line of the file.
#[derive(Clone, Copy)]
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

#[derive(Clone, Copy, PartialEq)]
pub enum BlockKind<'a> {
    Heading(usize),
    Item {
        numeral: Option<&'a str>,
        /// With its brackets.
        checkbox: Option<&'a str>,
    },
    TableHeader,
    TableRow,
    Code,
    Text,
}

impl Block<'_> {
    pub fn is_heading(&self) -> bool {
        matches!(self.kind, BlockKind::Heading(_))
    }

    pub fn is_item(&self) -> bool {
        matches!(self.kind, BlockKind::Item { .. })
    }

    pub fn has_checkbox(&self) -> bool {
        matches!(
            self.kind,
            BlockKind::Item {
                checkbox: Some(_),
                ..
            }
        )
    }
}

/// Splits before the first block that `stops`, or at the end.
pub fn split_before<'b, 'a>(
    blocks: &'b [Block<'a>],
    stops: impl Fn(&Block<'a>) -> bool,
) -> (&'b [Block<'a>], &'b [Block<'a>]) {
    blocks.split_at(blocks.iter().position(stops).unwrap_or(blocks.len()))
}

/// The lines that say something, and the line of a fence or comment that is never closed.
pub fn scan(file: &str) -> (Vec<Block<'_>>, Option<usize>) {
    let mut blocks = Vec::new();
    let mut fence: Option<OpenFence> = None;
    let mut comments = HtmlComments {
        open_since: None,
        last_end: memchr::memmem::rfind(file.as_bytes(), b"-->"),
    };
    for (line, number) in lines(file).zip(1..).skip(front_matter_lines(file)) {
        let text = markup::trim(line);
        let mut block = Block {
            number,
            line,
            indent: columns(&line[..span(line, text).start]),
            text,
            kind: BlockKind::Code,
        };
        if fence.is_some() {
            fence.take_if(|open| open.is_closed_by(text));
            blocks.push(block);
            continue;
        }
        block.text = comments.strip(text, number, span(file, line).end);
        if block.text.is_empty() {
            continue;
        }
        let (kind, content) = classify(block.text);
        fence = OpenFence::opened_by(content, number);
        if fence.is_none() {
            if apply_underline(&block, &mut blocks) {
                continue;
            }
            match kind_in_table(&block, kind, blocks.last()) {
                Some(kind) => block.kind = kind,
                None => (block.kind, block.text) = (kind, content),
            }
        }
        blocks.push(block);
    }
    (
        blocks,
        fence.map(|fence| fence.line).or(comments.open_since),
    )
}

/// Lines that end in LF, CRLF or CR.
fn lines(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        if text.is_empty() {
            return None;
        }
        let end = memchr::memchr2(b'\n', b'\r', text.as_bytes()).unwrap_or(text.len());
        let (line, rest) = text.split_at(end);
        text = rest.strip_prefix("\r\n").or(rest.get(1..)).unwrap_or(rest);
        Some(line)
    })
}

/// The width of an indent. A Chinese space is two columns.
fn columns(margin: &str) -> usize {
    let spaces = margin.chars().filter(|c| c.is_whitespace());
    spaces
        .map(|c| if c == '\t' { 4 } else { c.len_utf8().min(2) })
        .sum()
}

/// From the start of the file to the line that closes its front matter, or nothing.
pub fn front_matter(text: &str) -> &str {
    let last = lines(text).take(front_matter_lines(text)).last();
    last.map_or("", |line| &text[..span(text, line).end])
}

fn front_matter_lines(text: &str) -> usize {
    let mut lines = lines(text)
        .map(str::trim_end)
        .zip(1..)
        .filter(|(line, _)| !line.is_empty());
    if let Some(("---", _)) = lines.next()
        && let Some((first, _)) = lines.next()
        && let Some((key, _)) = first.split_once([':', '：'])
        && !key.contains([' ', '|', '*'])
        && let Some((_, count)) = lines.find(|(line, _)| *line == "---")
    {
        return count;
    }
    0
}

/// What a line is, judged by itself, and its text without the markers.
fn classify(text: &str) -> (BlockKind<'_>, &str) {
    heading(text)
        .or_else(|| item(text))
        .unwrap_or((BlockKind::Text, text))
}

fn heading(text: &str) -> Option<(BlockKind<'_>, &str)> {
    let (hashes, title) = split_while(text, |c| c == '#');
    let level = hashes.len();
    // `#tag` is no heading, though `##Tasks` and `#任务` are.
    if !(1..=6).contains(&level)
        || !title.starts_with(|c: char| level > 1 || c == ' ' || !c.is_ascii())
    {
        return None;
    }
    let title = title.trim();
    let before_hashes = title.trim_end_matches('#').strip_suffix(' ');
    Some((
        BlockKind::Heading(level),
        before_hashes.unwrap_or(title).trim_end(),
    ))
}

fn item(text: &str) -> Option<(BlockKind<'_>, &str)> {
    let (digits, after_digits) = split_while(text, is_digit);
    let numeral = (1..=6).contains(&digits.len()).then_some(digits);
    let after_marker = match numeral {
        Some(_) => after_digits.strip_prefix(['.', ')', '、', '．', '）']),
        None => text.strip_prefix(['-', '*', '+', '•', '－']),
    };
    // A checkbox makes an item even with no marker before it.
    if let Some((mark, rest)) = checkbox(after_marker.unwrap_or(text).trim_start()) {
        return Some((
            BlockKind::Item {
                numeral,
                checkbox: Some(mark),
            },
            rest,
        ));
    }
    let content = after_marker?;
    let is_spaced = content.is_empty() || content.starts_with(char::is_whitespace);
    let is_chinese = numeral.is_some()
        && (after_digits.starts_with('、') || content.starts_with(|c: char| !c.is_ascii()));
    (is_spaced || is_chinese).then_some((
        BlockKind::Item {
            numeral,
            checkbox: None,
        },
        content.trim_start(),
    ))
}

/// Whether `line` is a table's delimiter or a rule. Those can make a header or a heading of the line above.
fn apply_underline(line: &Block, above: &mut [Block]) -> bool {
    let follows_a_gap = matches!(above, [.., before, last] if before.number + 1 < last.number);
    let Some(last) = above.last_mut() else {
        return false;
    };
    if is_delimiter(line.text) && last.kind != BlockKind::Code && has_bar(last.text) {
        // Between two rows of one table it is only a rule.
        if last.kind != BlockKind::TableRow || has_title_column(last.text) || follows_a_gap {
            last.kind = BlockKind::TableHeader;
        }
        return true;
    }
    if !is_rule(line.text) {
        return false;
    }
    if last.number + 1 == line.number && could_be_heading(last) {
        last.kind = BlockKind::Heading(if line.text.starts_with('=') { 1 } else { 2 });
    }
    true
}

/// The kind of a line that is part of a table, whatever it would be `alone`.
fn kind_in_table<'a>(
    line: &Block,
    alone: BlockKind,
    last: Option<&Block>,
) -> Option<BlockKind<'a>> {
    let opens_with_bar = line.text.starts_with(BARS);
    if let Some(last) = last
        && matches!(last.kind, BlockKind::TableHeader | BlockKind::TableRow)
    {
        // A header's delimiter takes a line.
        let next_line = last.number + 1 + usize::from(last.kind == BlockKind::TableHeader);
        if opens_with_bar
            || (alone == BlockKind::Text && line.number == next_line && has_bar(line.text))
        {
            return Some(BlockKind::TableRow);
        }
    }
    if opens_with_bar && has_title_column(line.text) {
        return Some(BlockKind::TableHeader);
    }
    // A header whose first column is `#` is not a heading. Its delimiter will make it a header.
    line.text.starts_with("# |").then_some(BlockKind::Text)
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
    text.len() >= 3
        && b"-=*_"
            .iter()
            .any(|&mark| text.bytes().all(|byte| byte == mark))
}

/// People also put a rule straight after a sentence or a field, and mean no heading by it.
fn could_be_heading(block: &Block) -> bool {
    block.kind == BlockKind::Text
        && block.indent == 0
        && block.text.len() < 60
        && !block.text.contains([':', '：', '*'])
        && !block.text.ends_with(['.', '。'])
}

fn has_title_column(row: &str) -> bool {
    row.split(BARS)
        .any(|cell| markup::field_named(cell) == Some(TaskField::Title))
}

struct HtmlComments {
    /// The line on which a comment began that has not yet ended.
    open_since: Option<usize>,
    /// The offset of the file's last `-->`.
    last_end: Option<usize>,
}

impl HtmlComments {
    /// The text of line `number`, which ends at the offset `line_end`, without the comments around it.
    fn strip<'a>(&mut self, mut text: &'a str, number: usize, line_end: usize) -> &'a str {
        if self.open_since.is_some() {
            let Some((_, after)) = text.split_once("-->") else {
                return "";
            };
            self.open_since = None;
            text = after.trim_start();
        }
        // In the middle of a line, a comment that never ends is only text.
        if let Some(before) = before_open_comment(text)
            && (before.is_empty() || self.last_end > Some(line_end))
        {
            self.open_since = Some(number);
            text = before;
        }
        while let Some(after) = markup::after_comment(text) {
            text = after.trim_start();
        }
        while let Some(rest) = text.strip_suffix("-->")
            && let Some((before, _)) = rest.rsplit_once("<!--")
            && !before.ends_with('\\')
        {
            text = before.trim_end();
        }
        text
    }
}

/// The text before a comment that this line does not close.
fn before_open_comment(text: &str) -> Option<&str> {
    // Few lines have one, and this is the quickest way to rule the others out.
    memchr::memchr(b'<', text.as_bytes())?;
    let from = text.rfind("-->").map_or(0, |end| end + 3);
    let (at, _) =
        markup::symbols(text).find(|&(at, _)| at >= from && text[at..].starts_with("<!--"))?;
    Some(text[..at].trim_end())
}

struct OpenFence<'a> {
    line: usize,
    fence: Fence<'a>,
    /// In a sample of Markdown, how many fences are open inside this one. Writers forget to lengthen the outer fence.
    nested: usize,
}

impl<'a> OpenFence<'a> {
    fn opened_by(text: &'a str, line: usize) -> Option<Self> {
        let fence = Fence::on(markup::unquoted(text))?;
        (!fence.info.contains(&fence.marks[..1])).then_some(Self {
            line,
            fence,
            nested: 0,
        })
    }

    fn is_closed_by(&mut self, text: &str) -> bool {
        let Some(OpenFence { fence, .. }) = OpenFence::opened_by(text, 0) else {
            return false;
        };
        if !fence.marks.starts_with(self.fence.marks) {
            return false;
        }
        if !fence.info.is_empty() {
            self.nested += usize::from(matches!(self.fence.info, "markdown" | "md"));
            return false;
        }
        let closes = self.nested == 0;
        self.nested = self.nested.saturating_sub(1);
        closes
    }
}
