//! The parts of a file that are not code: its comments and strings.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use super::language::Syntax;

// In these patterns, a group without a name is the inside of a string.
const STRING: &str = r#""""(?s:(.*?))"""|"((?:\\.|[^"\\\n])*)"|'((?:\\.|[^'\\\n])*)'"#;
static LIKE_C: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(&format!(r"(?<comment>//.*|/\*(?s:.*?)\*/)|{STRING}")).unwrap());
static LIKE_RUBY: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(&format!("(?<comment>#.*)|{STRING}")).unwrap());
static SHELL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r#"(?mx)
          \\. | <<<
        | (?:^|[\ \t;]) (?<comment>\#.*)
        | <<-? \ * ['"\\]? (?<heredoc>[A-Za-z][A-Za-z0-9_]*) .*
        | \$' ((?:\\.|[^'\\])*) '
        | ' ([^']*) '
        # A substitution within double quotes may hold quotes of its own.
        | " ((?: \\(?s:.) | \$\( (?:[^()]|\([^()]*\))* \) | \$\{[^}]*\} | [^"\\] )*) "
        "#,
    )
    .unwrap()
});

#[derive(Default)]
pub struct Literals {
    pub comments: Vec<Range<usize>>,
    /// Their insides, without the quotes.
    pub strings: Vec<Range<usize>>,
}

impl Literals {
    pub fn in_tree(nodes: &[Node]) -> Self {
        let mut literals = Self::default();
        for node in nodes {
            let range = node.byte_range();
            match node.kind() {
                "comment" | "line_comment" | "block_comment" => literals.comments.push(range),
                "string_content"
                | "string_fragment"
                | "multiline_string_fragment"
                | "interpreted_string_literal_content"
                | "raw_string_literal_content"
                | "escape_sequence"
                | "regex_pattern"
                | "jsx_text" => literals.strings.push(range),
                _ => {}
            }
        }
        literals
    }

    /// For a language without a grammar.
    pub fn in_text(syntax: Syntax, text: &str) -> Self {
        let mut literals = Self::default();
        let pattern = match syntax {
            Syntax::LikeC => &LIKE_C,
            Syntax::LikeRuby => &LIKE_RUBY,
            Syntax::Shell => &SHELL,
            _ => return literals,
        };
        let mut at = 0;
        while let Some(found) = pattern.captures_at(text, at) {
            at = found.get_match().end();
            if let Some(comment) = found.name("comment") {
                literals.comments.push(comment.range());
            } else if let Some(word) = found.name("heredoc") {
                let lines = text[at..].split_inclusive('\n');
                let inside = lines.take_while(|line| line.trim() != word.as_str());
                let end = at + inside.map(str::len).sum::<usize>();
                // With no closing word, `<<` was a shift.
                if end < text.len() {
                    literals.strings.push(at..end);
                    at = end;
                }
            } else if let Some(inside) = found.iter().skip(1).flatten().next() {
                literals.strings.push(inside.range());
            }
        }
        literals
    }
}
