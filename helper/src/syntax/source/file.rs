//! One file, read once for everything that asks about it.

use std::ops::Range;

use tree_sitter::{Node, Tree};

use super::function::{Function, FunctionReader, start_with_attributes};
use super::grammar::{self, blanked};
use super::language::Syntax;
use super::literals::Literals;
use super::shell;

/// Attributes that keep a Rust item out of everything but the tests.
const TEST_ATTRIBUTES: &[&str] = &["#[cfg(test)]", "#[test]", "#[cfg(all(test,"];

/// `text`, `uncommented` and `code` are three views that share their byte offsets.
#[derive(Debug)]
pub struct SourceFile {
    pub syntax: Syntax,
    pub text: String,
    /// With comments blanked, in lower case.
    pub uncommented: String,
    /// With comments and the insides of strings blanked.
    pub code: String,
    pub comments: Vec<Range<usize>>,
    /// Each comes before those inside it.
    pub functions: Vec<Function>,
    /// A Rust file's top-level items that are only for tests.
    pub inline_tests: Vec<Range<usize>>,
    /// The other files that a Rust file brings in with `mod`.
    pub modules: Vec<String>,
    pub(super) tree: Option<Tree>,
}

impl SourceFile {
    pub fn new(path: &str, text: String) -> Self {
        let syntax = Syntax::of(path, &text);
        let tree = grammar::parse(syntax, path, &text);
        let nodes = tree.as_ref().map(grammar::nodes).unwrap_or_default();
        let Literals { comments, strings } = match tree {
            Some(_) => Literals::in_tree(&nodes),
            None => Literals::in_text(syntax, &text),
        };
        let uncommented = blanked(&text, &comments);
        let code = blanked(&uncommented, &strings);
        let reader = FunctionReader {
            syntax,
            text: &text,
            code: &code,
        };
        let functions = match syntax {
            Syntax::Shell => shell::functions(&text, &code),
            _ => nodes.iter().filter_map(|&node| reader.read(node)).collect(),
        };
        let mut file = Self {
            functions,
            syntax,
            text,
            uncommented: uncommented.to_ascii_lowercase(),
            code,
            comments,
            inline_tests: Vec::new(),
            modules: Vec::new(),
            tree: tree.clone(),
        };
        if let (Syntax::Rust, Some(&root)) = (syntax, nodes.first()) {
            file.read_rust_items(root);
        }
        file
    }

    fn read_rust_items(&mut self, root: Node) {
        for item in grammar::children(root) {
            if item.kind() == "attribute_item" {
                continue;
            }
            let start = start_with_attributes(item, &self.code);
            let attributes = &self.code[start..item.start_byte()];
            if TEST_ATTRIBUTES.iter().any(|it| attributes.contains(it)) {
                self.inline_tests.push(start..item.end_byte());
            } else if item.kind() == "mod_item"
                && item.child_by_field_name("body").is_none()
                && let Some(name) = item.child_by_field_name("name")
            {
                self.modules.push(self.text[name.byte_range()].to_owned());
            }
        }
    }

    pub fn only_inline_tests(&self) -> String {
        let mut tests = String::new();
        for range in &self.inline_tests {
            tests += &self.text[range.clone()];
            tests.push('\n');
        }
        tests
    }

    pub fn without_inline_tests(&self) -> String {
        let (mut rest, mut from) = (String::new(), 0);
        for range in &self.inline_tests {
            // In a file with syntax errors, one test may seem to start inside the last.
            rest += &self.text[from..range.start.max(from)];
            rest.push('\n');
            from = from.max(range.end);
        }
        rest + &self.text[from..]
    }

    /// The lines that hold more than comments and docstrings, without those.
    pub fn logic(&self) -> Vec<String> {
        let mut notes = self.comments.clone();
        if self.syntax == Syntax::Python {
            for node in self.tree.iter().flat_map(grammar::nodes) {
                if node.kind() == "expression_statement"
                    && node.child(0).is_some_and(|it| it.kind() == "string")
                {
                    notes.push(node.byte_range());
                }
            }
        }
        let text = blanked(&self.text, &notes);
        let lines = text
            .lines()
            .map(str::trim_end)
            .filter(|line| !line.is_empty());
        lines.map(str::to_owned).collect()
    }

    /// The innermost function that holds a byte.
    pub fn function_at(&self, at: usize) -> Option<&Function> {
        self.functions.iter().rfind(|it| it.range.contains(&at))
    }

    /// The lines of code that enclose a byte, innermost first. It goes by indentation, which needs no grammar.
    pub fn enclosing_lines(&self, at: usize) -> Vec<&str> {
        let mut depth = self.indent_at(at);
        let mut enclosing = Vec::new();
        for line in self.code[..self.line_at(at).start].lines().rev() {
            let continues_another = line.trim().starts_with(['"', '\'', ')']);
            if indent(line) < depth && !line.trim().is_empty() && !continues_another {
                depth = indent(line);
                enclosing.push(line.trim());
            }
            if depth == 0 {
                break;
            }
        }
        enclosing
    }

    /// The line around a byte, without its newline.
    pub fn line_at(&self, at: usize) -> Range<usize> {
        let bytes = self.text.as_bytes();
        let start = memchr::memrchr(b'\n', &bytes[..at]).map_or(0, |newline| newline + 1);
        start..memchr::memchr(b'\n', &bytes[at..]).map_or(bytes.len(), |newline| at + newline)
    }

    pub fn line_number(&self, at: usize) -> usize {
        memchr::memchr_iter(b'\n', &self.text.as_bytes()[..at]).count() + 1
    }

    pub fn indent_at(&self, at: usize) -> usize {
        indent(&self.text[self.line_at(at)])
    }
}

pub fn is_word_byte(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii()
}

/// The identifier that a text starts with.
pub fn first_word(text: &str) -> &str {
    &text[..text.bytes().take_while(is_word_byte).count()]
}

pub fn indent(line: &str) -> usize {
    line.len() - line.trim_ascii_start().len()
}
