//! The small faults that can be planted in a file, to see whether its tests notice.

use std::iter::successors;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use tree_sitter::Node;

use super::file::SourceFile;
use super::function::start_with_attributes;
use super::grammar::children;
use super::language::Syntax;
use crate::syntax::scan::{is_listed, starts_with_any};

/// Nodes whose children are statements.
const BLOCKS: &str = "block statement_block statement_list constructor_body";
const CASES: &str = "expression_case default_case type_case switch_case switch_default switch_block_statement_group";
const CONDITIONALS: &str = "if_statement if_expression elif_clause ternary_expression";
const SIDE_EFFECTS: &str = "expression_statement assignment_statement inc_statement dec_statement";
/// Honest tests seldom reach these, or a fault in them would only keep the file from building.
const SKIPPED_NODES: &str =
    "catch_clause except_clause decorator attribute_item token_tree type_annotation ERROR";
/// The same goes for a statement with one of these words on its first line: it logs, or is for another platform.
const SKIPPED_WORDS: &str = "log logger logging console warn warnings debug trace tracing print println eprintln printf \
    assert debug_assert pass platform goos cfg version_info __name__ type_checking";
const GIVING_UP: &str = "raise throw panic unreachable bail exit";
/// These are about an error only where they are asked about or returned, and not in `value, err := parse(text)`.
const ERRORS: &str = "err errorf errors";
/// Returning nothing instead of one of these would change nothing.
const EMPTY_VALUES: &[&str] = &[
    "None",
    "null",
    "undefined",
    "False",
    "false",
    "0",
    "Ok(())",
    "\"\"",
    "Vec::new()",
    "String::new()",
];

#[derive(Debug, Clone)]
pub struct Mutation {
    pub kind: MutationKind,
    pub range: Range<usize>,
    pub replacement: String,
    /// Where the innermost body, branch or case around it starts.
    pub branch: usize,
}

/// Those that a good test is surest to notice come first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MutationKind {
    /// Any test that reaches it fails, whatever it asserts.
    Crash,
    Result,
    Condition,
    Operator,
    Removal,
    Constant,
    /// For a file in which nothing else can be planted.
    SyntaxError,
}

/// In the order of the file. Declarations outside any function or branch have none.
pub fn mutations(source: &SourceFile) -> Vec<Mutation> {
    let mut found = Vec::new();
    let mut waiting = Vec::from_iter(source.tree.iter().map(|tree| (tree.root_node(), None)));
    while let Some((node, branch)) = waiting.pop() {
        for child in children(node) {
            let place = CodeNode {
                source,
                node: child,
                parent: node,
            };
            if place.is_skipped() {
                continue;
            }
            let mut branch = branch;
            if place.starts_branch() {
                branch = Some(child.start_byte());
            }
            if let Some(branch) = branch {
                for (kind, replacement) in place.faults() {
                    found.push(Mutation {
                        kind,
                        range: child.byte_range(),
                        replacement,
                        branch,
                    });
                }
            }
            waiting.push((child, branch));
        }
    }
    found.sort_by_key(|mutation| mutation.range.start);
    found
}

struct CodeNode<'a> {
    source: &'a SourceFile,
    node: Node<'a>,
    parent: Node<'a>,
}

impl CodeNode<'_> {
    fn text(&self) -> &str {
        &self.source.text[self.node.byte_range()]
    }

    fn is_field(&self, name: &str) -> bool {
        self.parent.child_by_field_name(name) == Some(self.node)
    }

    fn is_statement(&self) -> bool {
        let kind = self.node.kind();
        let is_in_block = is_listed(self.parent.kind(), BLOCKS)
            && !is_listed(
                kind,
                "statement_list case_clause label explicit_constructor_invocation",
            );
        is_in_block || kind.ends_with("_statement")
    }

    /// A branch without braces: an arm of a match or of `a ? b : c`, a lambda's body, the statement after `if (a)`.
    fn is_bare_branch(&self) -> bool {
        let is_arm = match self.parent.kind() {
            "match_arm" => self.is_field("value"),
            "arrow_function" | "lambda" | "lambda_expression" => self.is_field("body"),
            "ternary_expression" | "conditional_expression" => !self.is_condition(),
            "if_statement" => self.is_field("consequence"),
            "else_clause" => !is_listed(self.node.kind(), CONDITIONALS),
            _ => false,
        };
        is_arm && !is_listed(self.node.kind(), BLOCKS)
    }

    fn starts_branch(&self) -> bool {
        let kind = self.node.kind();
        let is_body = is_listed(kind, BLOCKS) && self.parent.kind() != "class_definition";
        is_body || is_listed(kind, CASES) || self.is_bare_branch()
    }

    fn is_condition(&self) -> bool {
        match self.parent.kind() {
            // Python's `a if condition else b` names no fields.
            "conditional_expression" => self.parent.named_child(1) == Some(self.node),
            kind => is_listed(kind, CONDITIONALS) && self.is_field("condition"),
        }
    }

    fn is_skipped(&self) -> bool {
        let (code, start) = (&self.source.code, self.node.start_byte());
        if is_listed(self.node.kind(), SKIPPED_NODES) {
            return true;
        }
        // What is compiled only for tests, a feature or a platform.
        if self.source.syntax == Syntax::Rust {
            let attributes = &code[start_with_attributes(self.node, code)..start];
            // An arm's attributes are inside it.
            let is_conditional = attributes.contains("cfg(") || self.text().starts_with("#[cfg(");
            if is_conditional || self.node.kind().ends_with("_item") {
                return is_conditional || attributes.contains("test]");
            }
        }
        let kind = self.node.kind();
        if is_listed(kind, BLOCKS) && is_listed(self.parent.kind(), CONDITIONALS) {
            // What leads up to an error only prepares its message.
            let mut last = self.node;
            while is_listed(last.kind(), BLOCKS)
                && let Some(inner) = children(last).pop()
            {
                last = inner;
            }
            // Go returns an `err` that is nil, too.
            let passes_err_on = self.source.code[last.byte_range()].ends_with(" err");
            return !last.kind().starts_with("if")
                && !passes_err_on
                && self.is_about_an_error(last);
        }
        if kind == "match_arm" {
            return self.text().starts_with("Err(");
        }
        let is_definition = kind.ends_with("_definition") || kind == "export_statement";
        !is_definition
            && (self.is_statement() || self.is_bare_branch())
            && (self.mentions(self.node, SKIPPED_WORDS) || self.is_about_an_error(self.node))
    }

    fn is_about_an_error(&self, statement: Node) -> bool {
        let asks_or_returns = starts_with_any(
            &self.source.code[statement.byte_range()],
            &["if ", "return ", "Err("],
        );
        self.mentions(statement, GIVING_UP) || (asks_or_returns && self.mentions(statement, ERRORS))
    }

    /// Whether one of these words is on a node's first line.
    fn mentions(&self, node: Node, list: &str) -> bool {
        let line = self.source.code[node.byte_range()]
            .lines()
            .next()
            .unwrap_or_default();
        let mut words = line.split(|c: char| !c.is_alphanumeric() && c != '_');
        words.any(|word| is_listed(&word.to_lowercase(), list))
    }

    fn faults(&self) -> Vec<(MutationKind, String)> {
        let faults = [
            (MutationKind::Crash, self.crash()),
            (MutationKind::Result, self.wrong_result()),
            (MutationKind::Condition, self.negated()),
            (MutationKind::Operator, self.with_other_operator()),
            (MutationKind::Removal, self.removed()),
            (MutationKind::Constant, self.other_constant()),
        ];
        faults
            .into_iter()
            .filter_map(|(kind, replacement)| Some((kind, replacement?)))
            .collect()
    }

    /// The code itself stays behind the crash, so that no compiler finds a name unused or a line unreachable.
    fn crash(&self) -> Option<String> {
        let (text, syntax) = (self.text(), self.source.syntax);
        let crash = match syntax {
            Syntax::Rust => "if true { panic!() }",
            Syntax::Go => "if true { panic(0) };",
            Syntax::Java => "if (true) throw new Error();",
            Syntax::JavaScript => "if (Date.now()) throw new Error();",
            _ => "1 / 0",
        };
        match (self.is_statement(), self.is_bare_branch(), syntax) {
            (false, true, Syntax::Python) => Some(format!("({crash})")),
            (true, true, _) | (_, true, Syntax::Rust) => Some(format!("{{ {crash} {text} }}")),
            (true, _, Syntax::Python) => {
                let start = self.node.start_byte();
                let indent = &self.source.text[self.source.line_at(start).start..start];
                let starts_line = indent.trim().is_empty();
                starts_line.then(|| format!("{crash}\n{indent}{text}"))
            }
            // Such as the second half of `else if`, where there is no room for another statement.
            (true, ..)
                if !is_listed(self.parent.kind(), BLOCKS)
                    && !is_listed(self.parent.kind(), CASES) =>
            {
                None
            }
            (true, ..) => Some(format!("{crash} {text}")),
            _ => None,
        }
    }

    fn wrong_result(&self) -> Option<String> {
        if self.source.syntax == Syntax::Go {
            return self.zero_result_in_go();
        }
        let is_returned = is_listed(self.parent.kind(), "return_statement return_expression");
        let is_value = self.is_bare_branch() && !self.is_statement();
        // A Rust block's value is its last expression.
        let is_tail = self.source.syntax == Syntax::Rust
            && self.parent.kind() == "block"
            && is_listed(
                self.node.kind(),
                "call_expression field_expression identifier",
            );
        if !(is_returned || is_value || is_tail) || EMPTY_VALUES.contains(&self.text()) {
            return None;
        }
        let nothing = match self.source.syntax {
            Syntax::Python => "None",
            Syntax::JavaScript | Syntax::Java => "null",
            Syntax::Rust => "Default::default()",
            _ => return None,
        };
        Some(nothing.to_owned())
    }

    /// Go has no value that fits every type, so the first result's is named. The old value stays, or a name would go unused.
    fn zero_result_in_go(&self) -> Option<String> {
        let is_first_result = self.parent.parent()?.kind() == "return_statement"
            && self.parent.named_child(0) == Some(self.node);
        if !is_first_result || self.text() == "nil" || EMPTY_VALUES.contains(&self.text()) {
            return None;
        }
        let mut outer = successors(Some(self.parent), Node::parent);
        let mut result = outer.find_map(|node| node.child_by_field_name("result"))?;
        if result.kind() == "parameter_list" {
            result = result.named_child(0)?.child_by_field_name("type")?;
        }
        let (kind, text) = (&self.source.text[result.byte_range()], self.text());
        Some(format!("[]{kind}{{*new({kind}), {text}}}[0]"))
    }

    fn negated(&self) -> Option<String> {
        let text = self.text();
        if !self.is_condition() || self.node.kind().starts_with("let_") {
            None
        } else if self.source.syntax == Syntax::Python {
            Some(format!("not ({text})"))
        } else if self.node.kind() == "parenthesized_expression" {
            Some(format!("(!{text})"))
        } else {
            Some(format!("!({text})"))
        }
    }

    fn with_other_operator(&self) -> Option<String> {
        let kinds = "binary_expression binary_operator boolean_operator comparison_operator";
        if !is_listed(self.node.kind(), kinds) {
            return None;
        }
        let operator = self.node.child(1)?;
        let other = match operator.kind() {
            "==" => "!=",
            "!=" => "==",
            "===" => "!==",
            "!==" => "===",
            "<" | "<=" => ">",
            ">" | ">=" => "<",
            // Strings cannot be subtracted.
            "+" if !self.text().contains(['"', '\'', '`']) => "-",
            "-" | "*" => "+",
            "/" | "//" => "*",
            "&&" => "||",
            "||" => "&&",
            "and" => "or",
            "or" => "and",
            _ => return None,
        };
        let left = &self.source.text[self.node.start_byte()..operator.start_byte()];
        let right = &self.source.text[operator.end_byte()..self.node.end_byte()];
        Some(format!("{left}{other}{right}"))
    }

    fn removed(&self) -> Option<String> {
        let inner = self.node.named_child(0)?.kind();
        let is_jump_or_text = is_listed(
            inner,
            "string ellipsis return_expression match_expression if_expression",
        );
        if !is_listed(self.node.kind(), SIDE_EFFECTS) || is_jump_or_text {
            return None;
        }
        let nothing = if self.source.syntax == Syntax::Python {
            "pass"
        } else {
            "{}"
        };
        Some(nothing.to_owned())
    }

    fn other_constant(&self) -> Option<String> {
        let other = match self.text() {
            "true" => "false",
            "false" => "true",
            "True" => "False",
            "False" => "True",
            _ if self.node.child_count() > 0 || self.parent.kind().contains("string") => {
                return None;
            }
            text => return Some((u64::from(text.parse::<u32>().ok()?) + 1).to_string()),
        };
        Some(other.to_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[rustfmt::skip]
    fn faults_are_planted_in_logic_and_leave_the_syntax_whole() {
        for (path, text, expected) in [
            ("a.py", "N = 1\ndef f(a):\n    'Doc.'\n    if a < 0:\n        m = a + 1\n        raise E(m)\n    log.info(a * 2)\n    g(a)\n    return a if b else None\n",
                "not (a < 0); a > 0; 1; pass; None; None; not (b)"),
            ("a.js", "const f = a => a - b;\nfunction g(a) {\n  if (a) return true;\n  try { h(); } catch (e) { i(); }\n}\n",
                "null; a + b; (!(a)); null; false; {}"),
            ("a.go", "package a\nfunc F(a int) int {\n\tif err != nil {\n\t\treturn 0\n\t}\n\tswitch a {\n\tcase b:\n\t\ta++\n\t}\n\treturn a * b\n}\n",
                "{}; []int{*new(int), a * b}[0]; a + b"),
            ("a.rs", "fn f(a: A) -> u8 {\n    if let B = a { g(); }\n    match a {\n        C => h(),\n        #[cfg(feature = \"d\")]\n        D => i(),\n        _ => panic!(),\n    }\n}\n#[cfg(windows)]\nfn g() -> u8 { 1 }\n",
                "{}; Default::default()"),
            ("A.java", "class A {\n  int f(int a) {\n    if (a == b) { a++; } else if (c) return d;\n    throw new E();\n  }\n}\n",
                "(!(a == b)); a != b; {}; (!(c)); null"),
        ] {
            let all = mutations(&SourceFile::new(path, text.to_owned()));
            for mutation in &all {
                let mut mutant = text.to_owned();
                mutant.replace_range(mutation.range.clone(), &mutation.replacement);
                let tree = SourceFile::new(path, mutant.clone()).tree.unwrap();
                assert!(!tree.root_node().has_error(), "{mutant}");
            }
            let (crashes, others): (Vec<_>, Vec<_>) = all.into_iter().partition(|it| it.kind == MutationKind::Crash);
            assert!(!crashes.is_empty(), "{path}");
            assert_eq!(Vec::from_iter(others.into_iter().map(|it| it.replacement)).join("; "), expected);
        }
    }
}
