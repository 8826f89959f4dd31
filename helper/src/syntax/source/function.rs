//! Functions and tests, as the grammars' nodes declare them.

use std::iter::successors;
use std::ops::Range;

use tree_sitter::Node;

use super::grammar::children;
use super::language::Syntax;

/// Attributes and annotations that make a function a test.
const TEST_MARKS: &[&str] = &[
    "test]",
    "test(flavor",
    "#[test_case",
    "#[rstest",
    "@Test",
    "@ParameterizedTest",
    "@RepeatedTest",
];
/// Any other body is a single expression.
const BLOCKS: &[&str] = &[
    "block",
    "statement_block",
    "statement_list",
    "constructor_body",
    "token_tree",
];
const JAVASCRIPT_TESTS: &[&str] = &["it", "test", "xit", "xtest", "fit"];

#[derive(Debug, Default)]
pub struct Function {
    /// For a JavaScript or bats test, its title.
    pub name: String,
    /// Where its name stands, or the call that declares a JavaScript test.
    pub at: usize,
    /// From its first attribute to its end.
    pub range: Range<usize>,
    pub body: Range<usize>,
    /// What stands before its name: attributes, annotations, decorators and modifiers.
    pub heading: String,
    /// The code of each statement, without a docstring.
    pub statements: Vec<String>,
    /// A parameter named `_x` is unused on purpose, and does not count.
    pub takes_arguments: bool,
    /// It is neither a method nor inside anything else.
    pub is_free: bool,
    pub is_test: bool,
}

/// Reads the functions of one file.
pub struct FunctionReader<'a> {
    pub syntax: Syntax,
    pub text: &'a str,
    /// The text with comments and strings blanked.
    pub code: &'a str,
}

impl FunctionReader<'_> {
    /// The function that this node declares, if it declares one.
    pub fn read(&self, node: Node) -> Option<Function> {
        match node.kind() {
            "function_item"
            | "function_definition"
            | "function_declaration"
            | "generator_function_declaration"
            | "method_definition"
            | "method_declaration"
            | "constructor_declaration" => self.declared(node),
            "arrow_function" | "function_expression" | "lambda" | "func_literal" => {
                self.declared(node).or_else(|| self.assigned(node))
            }
            "call_expression" if self.syntax == Syntax::JavaScript => self.javascript_test(node),
            "fn" => self.in_macro(node),
            _ => None,
        }
    }

    fn declared(&self, node: Node) -> Option<Function> {
        let name = node.child_by_field_name("name")?;
        let mut function = self.function(node, name, node.child_by_field_name("body")?);
        let name = &function.name;
        function.is_test |= match self.syntax {
            Syntax::Rust => false,
            Syntax::Go => name.starts_with("Test") && name != "TestMain",
            _ => {
                name.starts_with("test")
                    && !function.heading.contains("fixture")
                    && !successors(node.parent(), Node::parent)
                        .any(|outer| outer.kind() == "function_definition")
            }
        };
        Some(function)
    }

    /// `const add = (a, b) => …` and its like, at the top of a file. Further in, such a function is a callback.
    fn assigned(&self, node: Node) -> Option<Function> {
        let parent = node.parent()?;
        let name = match parent.kind() {
            "variable_declarator" => parent.child_by_field_name("name")?,
            "assignment" | "assignment_expression" => parent.child_by_field_name("left")?,
            "expression_list" => parent.parent()?.child_by_field_name("name")?,
            "export_statement" => node.prev_sibling()?,
            _ => return None,
        };
        if self.is_indented(name) {
            return None;
        }
        let mut function = self.function(node, name, node.child_by_field_name("body")?);
        function.is_free = !function.name.contains('.') || function.name.contains("exports");
        Some(function)
    }

    /// `it("title", () => …)`, also through `it.skip`, `test.each(table)` and the like.
    fn javascript_test(&self, call: Node) -> Option<Function> {
        let callee = self.code[call.byte_range()].split(['.', '(']).next()?;
        if !JAVASCRIPT_TESTS.contains(&callee.trim_end()) {
            return None;
        }
        let arguments = children(call.child_by_field_name("arguments")?);
        let (&title, rest) = arguments.split_first()?;
        let body = match rest.iter().find_map(|it| it.child_by_field_name("body")) {
            Some(body) => body,
            // The callback is given by name, or made by a call.
            None if title.kind().ends_with("string") => *rest.last()?,
            None => return None,
        };
        let mut test = self.function(call, title, body);
        test.name = test.name.trim_matches(['\'', '"', '`']).to_owned();
        test.at = call.start_byte();
        test.is_test = true;
        Some(test)
    }

    /// Inside a Rust macro such as `proptest!`, the grammar gives only tokens and brackets.
    fn in_macro(&self, keyword: Node) -> Option<Function> {
        let name = keyword.next_sibling()?;
        if name.kind() != "identifier" || keyword.parent()?.kind() != "token_tree" {
            return None;
        }
        let body = successors(Some(name), Node::next_sibling)
            .take_while(|token| token.kind() != ";")
            .find(|token| self.code[token.byte_range()].starts_with('{'))?;
        Some(self.function(keyword, name, body))
    }

    fn function(&self, node: Node, name: Node, body: Node) -> Function {
        let at = name.start_byte();
        let start = start_with_attributes(node, self.code).min(at);
        let heading = &self.code[start..at];
        let parameters = node
            .child_by_field_name("parameters")
            .or(node.child_by_field_name("parameter"))
            .map_or("", |parameters| &self.code[parameters.byte_range()]);
        Function {
            name: self.text[name.byte_range()].to_owned(),
            at,
            range: start..body.end_byte(),
            body: body.byte_range(),
            heading: heading.to_owned(),
            statements: self.statements(body),
            takes_arguments: parameters
                .trim_start_matches(['(', '{', '[', ' ', '\t', '\r', '\n'])
                .starts_with(char::is_alphabetic),
            is_free: !self.is_indented(name) && node.child_by_field_name("receiver").is_none(),
            is_test: TEST_MARKS.iter().any(|mark| heading.contains(mark)),
        }
    }

    fn statements(&self, body: Node) -> Vec<String> {
        if !BLOCKS.contains(&body.kind()) {
            return vec![self.code[body.byte_range()].to_owned()];
        }
        let mut statements = Vec::new();
        for node in children(body) {
            let code = self.code[node.byte_range()].trim_end_matches(';');
            let is_docstring = self.syntax == Syntax::Python
                && code.chars().all(|c| c.is_whitespace() || "\"'".contains(c));
            if node.kind() == "statement_list" {
                statements.extend(self.statements(node));
            } else if !is_docstring {
                statements.push(code.to_owned());
            }
        }
        statements
    }

    /// Whether the line on which the node starts is indented.
    fn is_indented(&self, node: Node) -> bool {
        self.text[node.start_byte() - node.start_position().column..].starts_with([' ', '\t'])
    }
}

/// Where a declaration starts, counting the attributes and decorators that the grammar puts beside it.
pub fn start_with_attributes(node: Node, code: &str) -> usize {
    let mut start = node.start_byte();
    for before in successors(node.prev_sibling(), Node::prev_sibling) {
        match before.kind() {
            "attribute_item" | "decorator" | "#" | "pub" | "async" => start = before.start_byte(),
            "token_tree" if code[before.byte_range()].starts_with('[') => {}
            _ if before.is_extra() => {}
            _ => break,
        }
    }
    start
}
