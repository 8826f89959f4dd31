//! The values that a file writes out, and the names that it declares.

use std::iter::successors;

use tree_sitter::Node;

use super::file::SourceFile;
use super::grammar;
use crate::syntax::scan::{ends_with_any, is_listed};

const STRINGS: &str = "string string_literal raw_string_literal interpreted_string_literal template_string regex_pattern";
const NUMBERS: &str = "integer float number integer_literal float_literal int_literal decimal_integer_literal \
    decimal_floating_point_literal";
/// A value inside one of these takes part in whatever the whole does.
const WRAPPERS: &str = "tuple list set array tuple_expression array_expression expression_list parenthesized_expression \
    unary_operator unary_expression reference_expression tuple_pattern or_pattern union_pattern slice_pattern \
    arguments argument_list";
/// The ends of the names of calls that look for a piece of text.
const SEARCHES: &[&str] = &[
    "startswith",
    "starts_with",
    "endswith",
    "ends_with",
    "prefix",
    "suffix",
    "contains",
    "includes",
    "indexof",
    ".index",
    ".find",
    "match",
    "matches",
    ".search",
    "compile",
    "regex::new",
    "regexp",
    "replace",
    "replaceall",
];
const COLLECTIONS: &str =
    "tuple list set array array_expression array_initializer literal_element pair";
const PATTERNS: &str = "match_pattern case_pattern switch_case switch_label expression_case";

/// A string or a number.
pub struct WrittenValue<'a> {
    pub at: usize,
    /// A string's inside, or a number's digits.
    pub text: &'a str,
    pub is_string: bool,
    node: Node<'a>,
}

pub fn written_values(source: &SourceFile) -> Vec<WrittenValue<'_>> {
    let mut values = Vec::new();
    for node in source.tree.iter().flat_map(grammar::nodes) {
        let is_string = is_listed(node.kind(), STRINGS);
        if !node.is_named() || !(is_string || is_listed(node.kind(), NUMBERS)) {
            continue;
        }
        let mut text = &source.text[node.byte_range()];
        if is_string && node.kind() != "regex_pattern" {
            // A prefix such as `b` or `r#` comes before the quote.
            text = text.trim_start_matches(|c: char| c.is_alphabetic() || c == '#');
            text = text.trim_end_matches('#').trim_matches(['"', '\'', '`']);
        }
        values.push(WrittenValue {
            at: node.start_byte(),
            text,
            is_string,
            node,
        });
    }
    values
}

impl WrittenValue<'_> {
    /// The code that asks whether something is this very value: `==`, `in`, `equals`, or a case of a switch.
    pub fn comparison<'s>(&self, source: &'s SourceFile) -> Option<&'s str> {
        let mut outer = successors(self.node.parent(), Node::parent);
        let user = outer.find(|node| !is_listed(node.kind(), WRAPPERS))?;
        let compares = match user.kind() {
            "binary_expression" | "comparison_operator" => {
                matches!(
                    user.child(1)?.kind(),
                    "==" | "===" | "!=" | "!==" | "in" | "not in"
                )
            }
            "method_invocation" | "call_expression" => {
                let arguments = user.child_by_field_name("arguments")?;
                let callee = &source.code[user.start_byte()..arguments.start_byte()];
                ends_with_any(
                    callee,
                    &["equals", "equalsIgnoreCase", "Equal", "EqualFold", ".eq"],
                )
            }
            "token_tree" => source.code[..user.start_byte()].ends_with("matches!"),
            kind if is_listed(kind, PATTERNS) => {
                return Some(&source.code[source.line_at(self.at)]);
            }
            _ => false,
        };
        compares.then(|| &source.code[user.byte_range()])
    }

    /// Whether the code looks for it inside other text: as a prefix, a part or a pattern.
    pub fn is_searched_for(&self, source: &SourceFile) -> bool {
        let mut outer = successors(self.node.parent(), Node::parent);
        let Some(user) = outer.find(|node| !is_listed(node.kind(), WRAPPERS)) else {
            return false;
        };
        if let Some(arguments) = user.child_by_field_name("arguments") {
            let callee = &source.code[user.start_byte()..arguments.start_byte()];
            return ends_with_any(&callee.to_lowercase(), SEARCHES);
        }
        let asks_if_inside = user.kind() == "comparison_operator"
            && user.child(0) == Some(self.node)
            && self.expression(source).contains(" in ");
        user.kind() == "regex" || asks_if_inside
    }

    /// Whether it is a member of a list, or a key of a table, that the code writes out.
    pub fn is_in_a_table(&self) -> bool {
        self.node.parent().is_some_and(|parent| {
            is_listed(parent.kind(), COLLECTIONS)
                && parent.child_by_field_name("value") != Some(self.node)
        })
    }

    /// The code of the expression that it is an operand, argument or key of.
    pub fn expression<'s>(&self, source: &'s SourceFile) -> &'s str {
        let mut outer = successors(self.node.parent(), Node::parent);
        let user = outer.find(|node| !is_listed(node.kind(), WRAPPERS));
        user.map_or("", |user| &source.text[user.byte_range()])
    }
}

/// Those of its functions, types, fields and constants.
pub fn declared_names(source: &SourceFile) -> Vec<&str> {
    let mut names = Vec::new();
    for node in source.tree.iter().flat_map(grammar::nodes) {
        let endings = [
            "_definition",
            "_declaration",
            "_declarator",
            "_item",
            "_spec",
            "_variant",
        ];
        if ends_with_any(node.kind(), &endings)
            && let Some(name) = node.child_by_field_name("name")
        {
            names.push(&source.text[name.byte_range()]);
        }
    }
    names
}
