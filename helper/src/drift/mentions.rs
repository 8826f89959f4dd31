//! Cutting a page into the pieces that may refer to something: links, code and prose.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, LinkType, Options, Parser, Tag};

use super::{phrasing, tree};
use crate::syntax::paths::file_name;
use crate::syntax::scan::{
    before, contains_any, ends_with_any, is_digit, is_listed, span, starts_with_any,
};

/// What people call a block of commands.
const SHELLS: &str =
    "sh bash zsh fish shell console terminal text txt plaintext powershell pwsh cmd make makefile";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MentionForm {
    Link,
    /// Code within a line of prose.
    Span,
    Prose,
    /// A line in a block of shell or of plain text.
    Shell,
    /// A line in a block of another language.
    Sample,
    /// An entry in a drawing of folders. The text is its whole path.
    Drawing,
}

#[derive(Debug, Clone)]
pub struct Mention {
    pub form: MentionForm,
    pub text: String,
    /// Where it starts in the page.
    pub at: usize,
    /// The paragraph, item or row that holds it; for a block, the one that leads in to it.
    pub passage: Range<usize>,
    /// The whole block, for a line of one. Otherwise empty.
    pub block: Range<usize>,
    /// What a command printed, in a block that marks its commands with a prompt.
    pub is_printed: bool,
}

impl Mention {
    /// A line of shell without a prompt that would read as a redirection.
    pub fn command(&self) -> &str {
        self.text.trim_start_matches([' ', '>'])
    }

    /// Where a part of the text is in the page, near enough to give its line.
    pub fn offset_of(&self, part: &str) -> usize {
        if self.form == MentionForm::Prose {
            self.at + self.text.find(part).unwrap_or(0)
        } else {
            self.at
        }
    }
}

/// Leaves out what describes the past. A page that `instructs` its reader is taken to hold less of that.
pub fn read(body: &str, instructs: bool) -> Vec<Mention> {
    let options = Options::ENABLE_TABLES
        | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS
        | Options::ENABLE_STRIKETHROUGH;
    let mut reader = MentionReader {
        body,
        instructs,
        ..MentionReader::default()
    };
    for (event, range) in Parser::new_ext(body, options).into_offset_iter() {
        if !reader.is_history(&event, &range) && range.start >= reader.skip_to {
            reader.read_event(event, range);
        }
    }
    reader.found
}

#[derive(Default)]
struct MentionReader<'a> {
    body: &'a str,
    instructs: bool,
    found: Vec<Mention>,
    /// The latest paragraph, item or row.
    passage: Range<usize>,
    /// The level of the heading that began a section about the past, while in one.
    history_level: Option<HeadingLevel>,
    /// The end of an element whose insides are left out.
    skip_to: usize,
}

impl MentionReader<'_> {
    /// Whether an event is in a section about the past. Even there, a pointer to the changelog is about today.
    fn is_history(&mut self, event: &Event, range: &Range<usize>) -> bool {
        if let Event::Start(Tag::Heading { level, .. }) = *event
            && self.history_level.is_none_or(|since| level <= since)
        {
            let heading = &self.body[range.clone()];
            let is_how_to =
                self.instructs && phrasing::is_how_to_heading(heading, &self.body[range.end..]);
            self.history_level =
                (phrasing::is_history_title(heading) && !is_how_to).then_some(level);
        }
        self.history_level.is_some()
            && match event {
                Event::Start(Tag::Link { dest_url, .. }) => {
                    !phrasing::is_history_title(tree::stem(dest_url))
                }
                Event::Code(code) if tree::is_prose(code) => {
                    !phrasing::is_history_title(tree::stem(code))
                }
                _ => true,
            }
    }

    fn read_event(&mut self, event: Event, range: Range<usize>) {
        let source = &self.body[range.clone()];
        match event {
            Event::Start(tag) if self.is_about_the_past(&tag, source) => self.skip_to = range.end,
            Event::Start(
                Tag::Paragraph
                | Tag::Item
                | Tag::TableRow
                | Tag::Heading { .. }
                | Tag::HtmlBlock
                | Tag::MetadataBlock(_),
            ) => self.passage = range,
            Event::Start(Tag::CodeBlock(kind)) => {
                self.skip_to = range.end;
                self.read_block(source, &kind);
            }
            Event::Start(Tag::Link {
                link_type: LinkType::Email,
                ..
            }) => {}
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                self.read_link(&dest_url, range)
            }
            // reStructuredText's way to name a label or a page.
            Event::Code(_) if ends_with_any(&self.body[..range.start], &[":ref:", ":doc:"]) => {}
            Event::Code(code) => self.add(MentionForm::Span, &code, range.start),
            Event::Html(_) | Event::InlineHtml(_) => self.read_html(source),
            Event::Text(_) => match self.found.last_mut() {
                // The parser breaks text at each `_` or `[` that might have been markup.
                Some(last)
                    if last.form == MentionForm::Prose
                        && last.at + last.text.len() == range.start =>
                {
                    last.text += source
                }
                _ => self.add(MentionForm::Prose, source, range.start),
            },
            _ => {}
        }
    }

    /// Struck-out text, an item that is ticked or logs a release, or a row of figures.
    fn is_about_the_past(&self, tag: &Tag, source: &str) -> bool {
        match tag {
            Tag::Strikethrough => true,
            Tag::Item => is_ticked(source) || (!self.instructs && phrasing::logs_a_release(source)),
            Tag::TableRow => !self.instructs && is_a_measurement(source),
            _ => false,
        }
    }

    fn add(&mut self, form: MentionForm, text: &str, at: usize) {
        self.found.push(Mention {
            form,
            text: text.into(),
            at,
            passage: self.passage.clone(),
            block: at..at,
            is_printed: false,
        });
    }

    fn read_link(&mut self, address: &str, range: Range<usize>) {
        let source = &self.body[range.clone()];
        let at = match source.rfind(address) {
            Some(start) => range.start + start,
            // A reference link is fixed where it is defined.
            None => self
                .body
                .find(&format!("]: {address}"))
                .map_or(range.start, |start| start + 3),
        };
        self.add(MentionForm::Link, address, at);
        if label_names_the_target(source.split("](").next().unwrap_or_default(), address) {
            self.skip_to = range.end;
        }
    }

    fn read_html(&mut self, html: &str) {
        let element = self.body[self.passage.clone()].trim_start();
        if starts_with_any(element, &["<!--", "<pre", "<script"])
            || html.trim_start().starts_with("<!--")
        {
            return;
        }
        // Documentation sites read Markdown inside their own tags.
        if has_markup(html) && !html.trim_start().starts_with('<') {
            return self.read_as_prose(html);
        }
        for attribute in ["href=\"", "src=\""] {
            for (start, _) in html.match_indices(attribute) {
                if let Some((address, _)) = html[start + attribute.len()..].split_once('"') {
                    self.add(MentionForm::Link, address, span(self.body, address).start);
                }
            }
        }
    }

    fn read_block(&mut self, block: &str, kind: &CodeBlockKind) {
        let Some(form) = form_of_block(block, kind) else {
            return;
        };
        let mut drawn_folders = Vec::new();
        let (mut seen_prompt, mut is_continued) = (false, false);
        for line in block.split_inclusive('\n') {
            let has_prompt = starts_with_any(line.trim_start(), &["$ ", "> ", "❯ "]);
            let is_printed =
                form != MentionForm::Sample && seen_prompt && !has_prompt && !is_continued;
            seen_prompt |= has_prompt;
            is_continued = line.trim_end().ends_with('\\');
            let text = match form {
                _ if line.trim_start().starts_with("```") => String::new(),
                MentionForm::Drawing => drawn_path(line, &mut drawn_folders),
                _ => line.trim_end().to_owned(),
            };
            if kind.is_indented() && has_markup(line) {
                // Documentation sites indent prose too, inside notes and tabs.
                self.read_as_prose(line);
            } else if !text.is_empty() {
                self.found.push(Mention {
                    form,
                    text,
                    at: span(self.body, line).start,
                    passage: self.passage.clone(),
                    block: span(self.body, block),
                    is_printed,
                });
            }
        }
    }

    /// Parses by itself a line that plain Markdown would take literally.
    fn read_as_prose(&mut self, line: &str) {
        let passage = span(self.body, line.trim_start());
        for mut mention in read(line.trim(), false) {
            mention.at += passage.start;
            mention.passage = passage.clone();
            mention.block = passage.start..passage.start;
            self.found.push(mention);
        }
    }
}

/// Whether a link's label is a path that stands or falls with the link, and so needs no check of its own.
fn label_names_the_target(label: &str, address: &str) -> bool {
    if !label.contains(['/', '.']) || label.contains("![") {
        return false;
    }
    // The label of a link to the web names something there, which on a main branch may be this project.
    if address.contains("://") {
        return !contains_any(address, &["/blob/main/", "/blob/master/"]);
    }
    let path = address.split('#').next().unwrap_or_default();
    let name = file_name(path.trim_end_matches('/'));
    !address.contains(':')
        && !name.is_empty()
        && !label.contains(' ')
        && label.trim_end_matches(['`', '/']).ends_with(name)
}

/// A row of figures, such as a file's coverage, with no link in it. It was true when it was taken.
fn is_a_measurement(row: &str) -> bool {
    let figures = row
        .split('|')
        .filter(|cell| cell.trim().trim_end_matches('%').parse::<f64>().is_ok());
    figures.count() >= 3 && !row.contains("](")
}

fn is_ticked(item: &str) -> bool {
    let text = item.trim_start_matches(|c| is_digit(c) || "-*+.) ".contains(c));
    starts_with_any(text, &["[x] ", "[X] "])
}

fn has_markup(line: &str) -> bool {
    contains_any(line, &["`", "]("])
}

/// `None` for a diff or a sample of Markdown, which make no claim on the project.
fn form_of_block(block: &str, kind: &CodeBlockKind) -> Option<MentionForm> {
    let language = match kind {
        CodeBlockKind::Fenced(info) => info
            .split(|c: char| !c.is_alphanumeric())
            .next()?
            .to_lowercase(),
        CodeBlockKind::Indented => String::new(),
    };
    if is_listed(&language, "diff patch markdown md") {
        None
    } else if contains_any(block, &["├─", "└─"]) || (block.contains("|--") && block.contains("`--"))
    {
        Some(MentionForm::Drawing)
    } else if language.is_empty() || is_listed(&language, SHELLS) {
        Some(MentionForm::Shell)
    } else {
        Some(MentionForm::Sample)
    }
}

/// The path of a drawing's entry. `folders` holds the entries above it, each with its column.
fn drawn_path<'a>(line: &'a str, folders: &mut Vec<(usize, &'a str)>) -> String {
    let entry = line.trim_start_matches(|c: char| !c.is_alphanumeric() && !"._<[{*~".contains(c));
    let Some(name) = entry.split_whitespace().next() else {
        return String::new();
    };
    let column = before(line, entry).chars().count();
    folders.retain(|&(indent, _)| indent < column);
    let mut path: String = folders
        .iter()
        .flat_map(|&(_, folder)| [folder, "/"])
        .collect();
    let bare_name = name.trim_end_matches('/');
    folders.push((column, bare_name));
    path += bare_name;
    if name.ends_with('/') {
        path.push('/');
    }
    path
}
