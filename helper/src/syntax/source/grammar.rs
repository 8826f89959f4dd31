//! Parsing a file with tree-sitter. Nothing here runs until a file is read, so the grammars cost a hook no time.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::{Node, Parser, Tree};

use super::language::Syntax;

/// `None` for a language without a grammar. A syntax error spoils only the part of the tree around it.
pub fn parse(syntax: Syntax, path: &str, text: &str) -> Option<Tree> {
    let mut text = Cow::Borrowed(text);
    let grammar = match (syntax, path.rsplit('.').next()?) {
        (Syntax::Rust, _) => tree_sitter_rust::LANGUAGE,
        (Syntax::Python, _) => tree_sitter_python::LANGUAGE,
        (Syntax::Go, _) => tree_sitter_go::LANGUAGE,
        (Syntax::Java, _) => tree_sitter_java::LANGUAGE,
        (Syntax::JavaScript, "ts" | "mts" | "cts") => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
        (Syntax::JavaScript, "tsx") => tree_sitter_typescript::LANGUAGE_TSX,
        (Syntax::JavaScript, "vue" | "svelte") => {
            text = without_markup(&text).into();
            tree_sitter_typescript::LANGUAGE_TYPESCRIPT
        }
        (Syntax::JavaScript, _) => tree_sitter_javascript::LANGUAGE,
        _ => return None,
    };
    let mut parser = Parser::new();
    parser.set_language(&grammar.into()).ok()?;
    parser.parse(&*text, None)
}

/// Every node, each before its children.
pub fn nodes(tree: &Tree) -> Vec<Node<'_>> {
    let mut nodes = Vec::new();
    let mut cursor = tree.walk();
    loop {
        nodes.push(cursor.node());
        if cursor.goto_first_child() {
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return nodes;
            }
        }
    }
}

/// A node's children, without punctuation, keywords and comments.
pub fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk())
        .filter(|child| !child.is_extra() || child.is_error())
        .collect()
}

/// The text with spaces in place of these ranges. Every line and byte offset stays where it was.
pub fn blanked(text: &str, ranges: &[Range<usize>]) -> String {
    let mut bytes = text.as_bytes().to_vec();
    for range in ranges {
        for byte in &mut bytes[range.clone()] {
            if *byte != b'\n' {
                *byte = b' ';
            }
        }
    }
    String::from_utf8(bytes).expect("the ranges hold whole characters")
}

/// A Vue or Svelte component, with only its scripts and the comments of its styles left.
fn without_markup(text: &str) -> String {
    static KEPT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?s)<script(?:"[^"]*"|[^">])*>(.*?)</script>|\s(/\*.*?\*/)"#).unwrap()
    });
    let mut markup = Vec::new();
    let mut start = 0;
    for found in KEPT.captures_iter(text) {
        if let Some(kept) = found.get(1).or(found.get(2)) {
            markup.push(start..kept.start());
            start = kept.end();
        }
    }
    markup.push(start..text.len());
    blanked(text, &markup)
}
