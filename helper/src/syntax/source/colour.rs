//! Syntax colour, for showing a file to a person.

use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;
use tree_sitter::Node;

use super::grammar;
use super::language::Syntax;
use super::literals::Literals;

/// Nobody reads a larger file closely, and parsing it would keep them waiting.
const MAX_BYTES: usize = 512 << 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Colour {
    Comment,
    String,
    Constant,
    Keyword,
    Type,
    Function,
}

/// A line without its `\n`, in pieces of one colour each.
pub type ColouredLine = Vec<(Option<Colour>, String)>;

pub fn coloured_lines(path: &str, text: &str) -> Vec<ColouredLine> {
    let mut colours = vec![None; text.len()];
    if text.len() <= MAX_BYTES {
        paint(path, text, &mut colours);
    }
    let mut lines = vec![ColouredLine::new()];
    for (at, character) in text.char_indices() {
        let last = lines.len() - 1;
        match lines[last].last_mut() {
            _ if character == '\n' => lines.push(ColouredLine::new()),
            Some((colour, piece)) if *colour == colours[at] => piece.push(character),
            _ => lines[last].push((colours[at], character.into())),
        }
    }
    lines
}

/// Gives each byte its colour.
fn paint(path: &str, text: &str, colours: &mut [Option<Colour>]) {
    let syntax = Syntax::of(path, text);
    if let Some(tree) = grammar::parse(syntax, path, text) {
        // A node comes before its children, so the inner colour wins.
        for node in grammar::nodes(&tree) {
            if let Some(colour) = colour_of(node) {
                colours[node.byte_range()].fill(Some(colour));
            }
        }
        return;
    }
    if syntax.is_code() {
        for word in COMMON_WORDS.captures_iter(text) {
            let is_keyword = word.name("keyword").is_some();
            let colour = if is_keyword {
                Colour::Keyword
            } else {
                Colour::Constant
            };
            colours[word.get_match().range()].fill(Some(colour));
        }
    }
    let like = match path.rsplit('.').next() {
        Some("json" | "jsonc" | "css" | "scss") => Syntax::LikeC,
        Some("yaml" | "yml" | "toml" | "ini" | "cfg" | "tf") => Syntax::LikeRuby,
        _ => syntax,
    };
    let Literals { comments, strings } = Literals::in_text(like, text);
    for (ranges, colour) in [(comments, Colour::Comment), (strings, Colour::String)] {
        for range in ranges {
            colours[range].fill(Some(colour));
        }
    }
}

/// For a language without a grammar.
static COMMON_WORDS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?x) (?-u:\b) (?:
          (?<keyword> if|then|else|elif|elsif|fi|for|while|until|do|done|end|case|esac|switch|break|continue|return
            |def|func|fun|function|class|struct|enum|interface|module|namespace|import|export|using|require
            |const|let|var|val|local|static|public|private|protected|new|try|catch|finally|throw|void )
        | true|false|null|nil|[0-9]+
        ) (?-u:\b)",
    )
    .unwrap()
});

/// The grammars name their nodes much alike, so one rule serves all.
fn colour_of(node: Node) -> Option<Colour> {
    let kind = node.kind();
    if !node.is_named() {
        let is_word = kind.len() > 1 && kind.bytes().all(|byte| byte.is_ascii_lowercase());
        return is_word.then_some(Colour::Keyword);
    }
    match kind {
        "comment" | "line_comment" | "block_comment" => Some(Colour::Comment),
        "string" | "template_string" | "regex" | "char_literal" | "character_literal"
        | "rune_literal" => Some(Colour::String),
        _ if kind.ends_with("string_literal") => Some(Colour::String),
        "true" | "false" | "none" | "null" | "nil" | "undefined" | "number" | "integer"
        | "float" => Some(Colour::Constant),
        _ if kind.ends_with("_literal") && node.child_count() == 0 => Some(Colour::Constant),
        "self" | "this" | "super" | "crate" | "mutable_specifier" => Some(Colour::Keyword),
        "type_identifier" | "primitive_type" | "predefined_type" => Some(Colour::Type),
        _ if kind.ends_with("identifier") && names_a_function(node) => Some(Colour::Function),
        _ => None,
    }
}

/// Whether it is the name in a function's definition, or the last name before a call's arguments.
fn names_a_function(node: Node) -> bool {
    let mut whole = node;
    // `send` in `mail.send(…)` has no sibling of its own after it.
    if node.next_sibling().is_none()
        && let Some(parent) = node.parent()
    {
        whole = parent;
    }
    whole.next_sibling().is_some_and(|next| {
        matches!(
            next.kind(),
            "arguments" | "argument_list" | "parameters" | "formal_parameters" | "parameter_list"
        )
    })
}
