//! Markdown as a tree of a few known elements. No HTML is made or passed on, so nothing in it can run or load.

use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::{Value, json};

/// Deeper nesting is flattened, so that no text can exhaust a stack.
const MAX_DEPTH: usize = 32;

/// Each node is a string, or an element with its `tag` and `children`.
pub fn parse(text: &str) -> Vec<Value> {
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    children(&mut Parser::new_ext(text, options), 0)
}

/// Reads up to the end of the element that has just been opened.
fn children(events: &mut Parser, depth: usize) -> Vec<Value> {
    let (mut nodes, mut flattened) = (Vec::new(), 0);
    while let Some(event) = events.next() {
        match event {
            Event::Start(_) if depth == MAX_DEPTH => flattened += 1,
            Event::End(_) if flattened > 0 => flattened -= 1,
            Event::Start(tag) => nodes.push(container(&tag, children(events, depth + 1))),
            Event::End(_) => break,
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => {
                nodes.push(json!(*text))
            }
            Event::Code(code) => nodes.push(element("code", vec![json!(*code)])),
            Event::SoftBreak | Event::HardBreak => nodes.push(element("br", Vec::new())),
            Event::Rule => nodes.push(element("hr", Vec::new())),
            Event::TaskListMarker(is_done) => {
                nodes.push(json!(if is_done { "☑ " } else { "☐ " }))
            }
            _ => {}
        }
    }
    nodes
}

fn container(tag: &Tag, children: Vec<Value>) -> Value {
    let name = match tag {
        Tag::Paragraph | Tag::HtmlBlock => "p",
        Tag::Heading { .. } => "h4",
        Tag::BlockQuote(_) => "blockquote",
        Tag::CodeBlock(_) => "pre",
        Tag::List(None) => "ul",
        Tag::List(start) => return json!({ "tag": "ol", "start": start, "children": children }),
        Tag::Item => "li",
        Tag::Table(_) => "table",
        Tag::TableHead | Tag::TableRow => "tr",
        Tag::TableCell => "td",
        Tag::Emphasis => "em",
        Tag::Strong => "strong",
        Tag::Strikethrough => "s",
        // An image becomes a link to itself: loading it would tell its host that the task was read.
        Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }
            if dest_url.starts_with("https://") || dest_url.starts_with("http://") =>
        {
            return json!({ "tag": "a", "href": **dest_url, "children": children });
        }
        _ => "span",
    };
    element(name, children)
}

fn element(name: &str, children: Vec<Value>) -> Value {
    json!({ "tag": name, "children": children })
}
