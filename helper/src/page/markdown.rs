//! Markdown as a tree of a few known elements. No HTML is made or passed on, so nothing in it can run or load.

use pulldown_cmark::{Event, Options, Parser, Tag};
use serde::Serialize;

/// Deeper nesting is flattened, so that no text can exhaust a stack.
const MAX_DEPTH: usize = 32;

#[derive(Serialize)]
#[serde(untagged)]
pub enum MarkdownNode {
    Text(String),
    Element(MarkdownElement),
}

#[derive(Serialize)]
pub struct MarkdownElement {
    tag: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    href: Option<String>,
    /// The first number of an ordered list.
    #[serde(skip_serializing_if = "Option::is_none")]
    start: Option<u64>,
    children: Vec<MarkdownNode>,
}

pub fn parse(text: &str) -> Vec<MarkdownNode> {
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    children(&mut Parser::new_ext(text, options), 0)
}

/// Reads up to the end of the element that has just been opened.
fn children(events: &mut Parser, depth: usize) -> Vec<MarkdownNode> {
    let leaf = |tag, text: Option<&str>| {
        let mut element = MarkdownElement::new(tag);
        element
            .children
            .extend(text.map(|text| MarkdownNode::Text(text.to_owned())));
        MarkdownNode::Element(element)
    };
    let (mut nodes, mut flattened) = (Vec::new(), 0);
    while let Some(event) = events.next() {
        match event {
            Event::Start(_) if depth == MAX_DEPTH => flattened += 1,
            Event::End(_) if flattened > 0 => flattened -= 1,
            Event::Start(tag) => nodes.push(MarkdownNode::Element(MarkdownElement {
                children: children(events, depth + 1),
                ..MarkdownElement::of(&tag)
            })),
            Event::End(_) => break,
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => {
                nodes.push(MarkdownNode::Text(text.into_string()));
            }
            Event::Code(code) => nodes.push(leaf("code", Some(&code))),
            Event::SoftBreak | Event::HardBreak => nodes.push(leaf("br", None)),
            Event::Rule => nodes.push(leaf("hr", None)),
            Event::TaskListMarker(is_done) => {
                nodes.push(leaf("span", Some(if is_done { "☑ " } else { "☐ " })));
            }
            _ => {}
        }
    }
    nodes
}

impl MarkdownElement {
    fn new(tag: &'static str) -> Self {
        Self {
            tag,
            href: None,
            start: None,
            children: Vec::new(),
        }
    }

    fn of(tag: &Tag) -> Self {
        match tag {
            Tag::Paragraph | Tag::HtmlBlock => Self::new("p"),
            Tag::Heading { .. } => Self::new("h4"),
            Tag::BlockQuote(_) => Self::new("blockquote"),
            Tag::CodeBlock(_) => Self::new("pre"),
            Tag::List(None) => Self::new("ul"),
            Tag::List(start) => Self {
                start: *start,
                ..Self::new("ol")
            },
            Tag::Item => Self::new("li"),
            Tag::Table(_) => Self::new("table"),
            Tag::TableHead | Tag::TableRow => Self::new("tr"),
            Tag::TableCell => Self::new("td"),
            Tag::Emphasis => Self::new("em"),
            Tag::Strong => Self::new("strong"),
            Tag::Strikethrough => Self::new("s"),
            // An image becomes a link to itself: loading it would tell its host that the task was read.
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }
                if dest_url.starts_with("https://") || dest_url.starts_with("http://") =>
            {
                Self {
                    href: Some(dest_url.to_string()),
                    ..Self::new("a")
                }
            }
            _ => Self::new("span"),
        }
    }
}
