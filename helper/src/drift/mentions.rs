//! Cutting a page into the pieces that may refer to something: links, code and prose.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, LinkType, Options, Parser, Tag};

use super::{phrasing, tree};

/// What people call a block of commands.
const SHELLS: &str =
    "sh bash zsh fish shell console terminal text txt plaintext powershell pwsh cmd make makefile";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MentionForm {
    Link,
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
    /// The whole block, for a line of one.
    pub block: Range<usize>,
    /// What a command printed, in a block that marks its commands with a prompt.
    pub is_printed: bool,
}

/// Leaves out the sections that tell of the past, items that are ticked or log a release, and rows of figures.
pub fn read(body: &str, instructs: bool) -> Vec<Mention> {
    let options = Options::ENABLE_TABLES
        | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS
        | Options::ENABLE_STRIKETHROUGH;
    let mut found: Vec<Mention> = Vec::new();
    let (mut passage, mut past, mut skip_to) = (0..0, None::<HeadingLevel>, 0);
    for (event, range) in Parser::new_ext(body, options).into_offset_iter() {
        let source = &body[range.clone()];
        if let Event::Start(Tag::Heading { level, .. }) = event
            && past.is_none_or(|since| level <= since)
        {
            let is_chore = instructs && phrasing::heads_a_chore(source, &body[range.end..]);
            past = (phrasing::heads_the_past(source) && !is_chore).then_some(level);
        }
        let leads_on = past.is_some()
            && match &event {
                Event::Start(Tag::Link { dest_url, .. }) => phrasing::names_a_record(dest_url),
                Event::Code(code) => tree::is_prose(code) && phrasing::names_a_record(code),
                _ => false,
            };
        if (past.is_some() && !leads_on) || range.start < skip_to {
            continue;
        }
        let is_verbatim = || {
            ["<!--", "<pre", "<script"]
                .iter()
                .any(|start| body[passage.clone()].trim_start().starts_with(start))
        };
        let piece = |form, text: &str, at| Mention {
            form,
            text: text.into(),
            at,
            passage: passage.clone(),
            block: at..at,
            is_printed: false,
        };
        match event {
            Event::Start(Tag::Item)
                if is_ticked(source) || (!instructs && phrasing::logs_a_release(source)) =>
            {
                skip_to = range.end
            }
            Event::Start(Tag::TableRow)
                if !instructs && is_a_measurement(source) && !source.contains("](") =>
            {
                skip_to = range.end
            }
            Event::Start(Tag::Strikethrough) => skip_to = range.end,
            Event::Start(
                Tag::Paragraph | Tag::Item | Tag::TableRow | Tag::Heading { .. } | Tag::HtmlBlock,
            ) => passage = range,
            Event::Start(Tag::MetadataBlock(_)) => passage = range,
            Event::Start(Tag::CodeBlock(kind)) => {
                found.extend(block(body, range.clone(), &kind, &passage));
                skip_to = range.end;
            }
            Event::Start(Tag::Link {
                link_type: LinkType::Email,
                ..
            }) => {}
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                // A reference link is mended where it is defined.
                let defined = || body.find(&format!("]: {dest_url}")).map(|start| start + 3);
                let at = source
                    .rfind(&*dest_url)
                    .map(|start| range.start + start)
                    .or_else(defined);
                found.push(piece(
                    MentionForm::Link,
                    &dest_url,
                    at.unwrap_or(range.start),
                ));
                // The label of a link to the web names something there, which on a main branch may be this project.
                let on_main =
                    dest_url.contains("/blob/main/") || dest_url.contains("/blob/master/");
                let label = source.split("](").next().unwrap_or_default();
                let is_away = dest_url.contains("://") && label.contains(['/', '.']) && !on_main;
                // One that repeats the address's last part stands or falls with it.
                let name = tree::file_name(
                    dest_url
                        .split('#')
                        .next()
                        .unwrap_or_default()
                        .trim_end_matches('/'),
                );
                let repeats = !dest_url.contains(':')
                    && !name.is_empty()
                    && label.trim_end_matches(['`', '/']).ends_with(name);
                if (is_away || (repeats && !label.contains(' ') && label.contains(['/', '.'])))
                    && !label.contains("![")
                {
                    skip_to = range.end;
                }
            }
            // reStructuredText's way to name a label or a page.
            Event::Code(_)
                if [":ref:", ":doc:"]
                    .iter()
                    .any(|role| body[..range.start].ends_with(role)) => {}
            Event::Code(code) => found.push(piece(MentionForm::Span, &code, range.start)),
            // Documentation sites read Markdown inside their own tags.
            Event::Html(_)
                if is_marked_up(source)
                    && !source.trim_start().starts_with('<')
                    && !is_verbatim() =>
            {
                found.extend(line_of_prose(source, range.start));
            }
            Event::Html(_) | Event::InlineHtml(_)
                if !source.trim_start().starts_with("<!--") && !is_verbatim() =>
            {
                for (start, opening) in source
                    .match_indices("href=\"")
                    .chain(source.match_indices("src=\""))
                {
                    let start = start + opening.len();
                    found.extend(
                        source[start..]
                            .split_once('"')
                            .map(|(url, _)| piece(MentionForm::Link, url, range.start + start)),
                    );
                }
            }
            Event::Text(_) => match found.last_mut() {
                // The parser breaks text at each `_` or `[` that might have been markup.
                Some(last)
                    if last.form == MentionForm::Prose
                        && last.at + last.text.len() == range.start =>
                {
                    last.text += source
                }
                _ => found.push(piece(MentionForm::Prose, source, range.start)),
            },
            _ => {}
        }
    }
    found
}

/// A row of figures, such as a file's coverage. It was true when it was taken.
fn is_a_measurement(row: &str) -> bool {
    row.split('|')
        .filter(|cell| cell.trim().trim_end_matches('%').parse::<f64>().is_ok())
        .count()
        >= 3
}

fn is_ticked(item: &str) -> bool {
    let text = item.trim_start_matches(|c: char| c.is_ascii_digit() || "-*+.) ".contains(c));
    text.starts_with("[x] ") || text.starts_with("[X] ")
}

fn block(
    body: &str,
    range: Range<usize>,
    kind: &CodeBlockKind,
    passage: &Range<usize>,
) -> Vec<Mention> {
    let source = &body[range.clone()];
    let info = if let CodeBlockKind::Fenced(info) = kind {
        &**info
    } else {
        ""
    };
    let language = info
        .split(|c: char| !c.is_alphanumeric())
        .next()
        .unwrap_or_default()
        .to_lowercase();
    let form = match &*language {
        "diff" | "patch" | "markdown" | "md" => return Vec::new(),
        _ if source.contains("├─")
            || source.contains("└─")
            || source.contains("|--") && source.contains("`--") =>
        {
            MentionForm::Drawing
        }
        language if language.is_empty() || SHELLS.split(' ').any(|shell| shell == language) => {
            MentionForm::Shell
        }
        _ => MentionForm::Sample,
    };
    let (mut found, mut at, mut parents) = (Vec::new(), range.start, Vec::new());
    let (mut has_run, mut goes_on) = (false, false);
    for line in source.split_inclusive('\n') {
        let text = if form == MentionForm::Drawing {
            drawn_path(line, &mut parents)
        } else {
            line.trim_end().to_owned()
        };
        let indent = line.len() - line.trim_start().len();
        let has_prompt = ["$ ", "> ", "❯ "]
            .iter()
            .any(|prompt| line[indent..].starts_with(prompt));
        let is_printed = form != MentionForm::Sample && has_run && !has_prompt && !goes_on;
        (has_run, goes_on) = (has_run || has_prompt, line.trim_end().ends_with('\\'));
        if kind.is_indented() && is_marked_up(line) {
            // Documentation sites indent prose too, inside notes and tabs.
            found.extend(line_of_prose(line, at));
        } else if !text.is_empty() && !line[indent..].starts_with("```") {
            found.push(Mention {
                form,
                text,
                at,
                passage: passage.clone(),
                block: range.clone(),
                is_printed,
            });
        }
        at += line.len();
    }
    found
}

fn is_marked_up(line: &str) -> bool {
    line.contains('`') || line.contains("](")
}

/// Reads by itself a line that starts at that offset, and that plain Markdown would take as it stands.
fn line_of_prose(line: &str, at: usize) -> impl Iterator<Item = Mention> {
    let (start, end) = (at + line.len() - line.trim_start().len(), at + line.len());
    let shifted = move |inner: Mention| Mention {
        at: start + inner.at,
        passage: start..end,
        block: start..start,
        ..inner
    };
    read(line.trim(), false).into_iter().map(shifted)
}

/// The path of a drawing's entry. `parents` holds the entries above it, each with its column.
fn drawn_path<'a>(line: &'a str, parents: &mut Vec<(usize, &'a str)>) -> String {
    let entry = line.trim_start_matches(|c: char| !c.is_alphanumeric() && !"._<[{*~".contains(c));
    let Some(name) = entry
        .split_whitespace()
        .next()
        .filter(|_| !line.trim_start().starts_with("```"))
    else {
        return String::new();
    };
    let column = line[..line.len() - entry.len()].chars().count();
    parents.retain(|&(indent, _)| indent < column);
    parents.push((column, name.trim_end_matches('/')));
    let path = parents
        .iter()
        .map(|&(_, name)| name)
        .collect::<Vec<_>>()
        .join("/");
    if name.ends_with('/') {
        path + "/"
    } else {
        path
    }
}

impl Mention {
    /// A line of shell without a prompt that would read as a redirection.
    pub fn command(&self) -> &str {
        self.text.trim_start_matches([' ', '>'])
    }

    /// Where a part of the text stands in the page, near enough to give its line.
    pub fn offset_of(&self, part: &str) -> usize {
        if self.form == MentionForm::Prose {
            self.at + self.text.find(part).unwrap_or(0)
        } else {
            self.at
        }
    }
}
