//! The functions and tests of a file, found from brackets and indentation alone.

use std::ops::Range;

use super::{Source, Syntax, first_word, indent, is_word_byte};

#[derive(Debug, Clone)]
pub struct Function {
    /// For a JavaScript test, its title.
    pub name: String,
    /// Where it is declared.
    pub at: usize,
    pub body: Range<usize>,
    pub is_test: bool,
}

impl Source {
    /// In the order of the file, so the last that holds a byte is the innermost.
    pub fn functions(&self) -> Vec<Function> {
        let declared = |keyword: &'static str| {
            self.words(keyword)
                .filter_map(move |at| self.declared(at, keyword))
        };
        let methods =
            || memchr::memchr_iter(b'(', self.code.as_bytes()).filter_map(|at| self.method(at));
        let mut functions: Vec<Function> = match self.syntax {
            Syntax::Rust => declared("fn").collect(),
            Syntax::Python => declared("def").collect(),
            Syntax::Go => declared("func").collect(),
            Syntax::JavaScript => {
                let tests = ["it", "test", "xit", "xtest", "fit"]
                    .into_iter()
                    .flat_map(|word| self.words(word));
                declared("function")
                    .chain(methods())
                    .chain(tests.filter_map(|at| self.titled_test(at)))
                    .collect()
            }
            Syntax::Java => methods().collect(),
            Syntax::Shell => methods()
                .chain(self.words("@test").filter_map(|at| self.bats_test(at)))
                .collect(),
            _ => Vec::new(),
        };
        functions.sort_by_key(|function| function.at);
        functions
    }

    /// The attributes, annotations or decorators before a declaration, and its own line up to `at`.
    pub fn heading(&self, at: usize) -> &str {
        let mut start = self.line_at(at).start;
        let mut open = 0;
        while start > 0 {
            let above = self.line_at(start - 1);
            let line = self.code[above.clone()].trim();
            open += line.matches(')').count() as isize - line.matches('(').count() as isize;
            if open <= 0
                && !line.starts_with(['@', '#'])
                && (!line.is_empty() || self.text[above.clone()].trim().is_empty())
            {
                break;
            }
            start = above.start;
        }
        &self.code[start..at]
    }

    fn declared(&self, at: usize, keyword: &str) -> Option<Function> {
        let mut rest = self.code[at + keyword.len()..].trim_start_matches([' ', '*']);
        if self.syntax == Syntax::Go && rest.starts_with('(') && self.line_at(at).start == at {
            rest = self.code[self.close_of(self.code.len() - rest.len())..].trim_start();
        }
        let name = Some(first_word(rest)).filter(|name| !name.is_empty())?;
        let parameters_end = self.close_of(self.code.len() - rest.len() + rest.find('(')?);
        let body = match self.syntax {
            Syntax::Python => self.block(
                at,
                parameters_end + self.code[parameters_end..].find(':')? + 1,
            ),
            _ => self.braces(parameters_end)?,
        };
        let is_test = match self.syntax {
            Syntax::Rust => ["test]", "test(flavor", "#[test_case", "#[rstest"]
                .iter()
                .any(|it| self.heading(at).contains(it)),
            Syntax::Go => name != "TestMain" && name.starts_with("Test"),
            _ => name.starts_with("test") && !self.heading(at).contains("fixture"),
        };
        Some(Function {
            name: name.to_owned(),
            at,
            body,
            is_test,
        })
    }

    /// `name(…) {`, as Java, shell and JavaScript's classes declare it.
    fn method(&self, open: usize) -> Option<Function> {
        let before = self.code[..open].trim_ascii_end();
        let at = before.len() - before.bytes().rev().take_while(is_word_byte).count();
        let (lead, name) = before.split_at(at);
        let is_javascript = self.syntax == Syntax::JavaScript;
        let is_declared = !matches!(
            name,
            "" | "if" | "for" | "while" | "switch" | "catch" | "try" | "synchronized" | "function"
        ) && !lead.ends_with(['.', '@'])
            && !lead.ends_with("new ");
        let follows_only_modifiers = || {
            let mut line = lead.bytes().rev().take_while(|&byte| byte != b'\n');
            !lead.ends_with("function ")
                && line.all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_whitespace())
        };
        // Such a call can be as long as the file, so it is ruled out before its end is sought.
        let takes_values = || {
            self.code[open + 1..]
                .trim_ascii_start()
                .starts_with(['\'', '"', '`', '('])
        };
        if !is_declared || (is_javascript && !follows_only_modifiers()) || takes_values() {
            return None;
        }
        let end = self.close_of(open);
        let next = self.code[end..].trim_ascii_start();
        let has_body = next.starts_with('{')
            || next.starts_with("throws ")
            || (is_javascript && self.code[end..].starts_with(':'));
        let body = has_body.then(|| self.braces(end))??;
        let is_test = name.starts_with("test")
            || ["@Test", "@ParameterizedTest"]
                .iter()
                .any(|it| self.heading(at).contains(it));
        Some(Function {
            name: name.to_owned(),
            at,
            body,
            is_test,
        })
    }

    /// `it("title", () => {…})`, also with `.skip` or the like.
    fn titled_test(&self, at: usize) -> Option<Function> {
        let open = at + self.code[at..].find(|c: char| !c.is_ascii_alphabetic() && c != '.')?;
        let arguments = self.code[open..].strip_prefix('(')?.trim_start();
        let quote = arguments
            .chars()
            .next()
            .filter(|c| "'\"`".contains(*c) && !self.code[..at].ends_with('.'))?;
        let title = self.code.len() - arguments.len() + 1;
        let title = title..title + arguments[1..].find(quote)?;
        let call = self.code.get(title.end..self.close_of(open))?;
        let arrow = call.find("=>");
        let callback = title.end
            + call[..arrow.unwrap_or(call.len())]
                .find("function")
                .or(arrow)?;
        let expression = self.code[callback..]
            .strip_prefix("=>")
            .filter(|rest| !rest.trim_start().starts_with('{'));
        let end = title.end + call.strip_suffix(')')?.len();
        let body = if expression.is_some() {
            callback + 2..end
        } else {
            self.braces(callback)?
        };
        Some(Function {
            name: self.text[title].to_owned(),
            at,
            body,
            is_test: true,
        })
    }

    /// `@test "title" {…}`.
    fn bats_test(&self, at: usize) -> Option<Function> {
        let body = self.braces(at)?;
        Some(Function {
            name: self.text[at + "@test".len()..body.start - 1]
                .trim()
                .to_owned(),
            at,
            body,
            is_test: true,
        })
    }

    /// The inside of the next pair of braces, unless a semicolon comes first.
    fn braces(&self, mut from: usize) -> Option<Range<usize>> {
        loop {
            let open = from + self.code[from..].find(['{', ';', '[', '('])?;
            from = self.close_of(open);
            let is_type = ["interface", "struct"]
                .iter()
                .any(|word| self.code[..open].ends_with(word));
            match self.code.as_bytes()[open] {
                b';' => return None,
                b'{' if !is_type => {
                    return self.code[..from]
                        .ends_with('}')
                        .then_some(open + 1..from - 1);
                }
                _ => {}
            }
        }
    }

    /// From `start` to the first line that is indented no deeper than the one at `header`.
    pub fn block(&self, header: usize, start: usize) -> Range<usize> {
        let depth = self.indent_at(header);
        let end = self.line_at(start).end;
        let rest = &self.code.as_bytes()[end..];
        let ends_block = |&newline: &usize| {
            let line = &rest[newline + 1..];
            let first = line
                .iter()
                .take(depth + 1)
                .find(|byte| !matches!(byte, b' ' | b'\t'));
            first.is_some_and(|byte| !b"\r\n\"')]}".contains(byte))
        };
        start
            ..end
                + memchr::memchr_iter(b'\n', rest)
                    .find(ends_block)
                    .unwrap_or(rest.len())
    }

    /// A Rust file's own tests: its top-level items under `#[cfg(test)]` or `#[test]`.
    pub fn inline_tests(&self) -> Vec<Range<usize>> {
        let mut items = Vec::new();
        if self.syntax != Syntax::Rust || self.words("test").next().is_none() {
            return items;
        }
        let (mut start, mut at, mut is_test) = (0, 0, false);
        while let Some(skipped) = self.code[at..].find(['{', '(', '[', ';']) {
            let open = at + skipped;
            at = self.close_of(open);
            let group = &self.code[open..at];
            if group.starts_with('[') && self.code[..open].ends_with("#!") {
                start = at;
            } else if group.starts_with('[') && self.code[..open].ends_with('#') {
                is_test |= matches!(group, "[cfg(test)]" | "[test]")
                    || group.starts_with("[cfg(all(test,");
            } else if group.starts_with(['{', ';']) && !self.code[at..].starts_with(';') {
                items.extend(
                    std::mem::take(&mut is_test).then(|| start + indent(&self.code[start..at])..at),
                );
                start = at;
            }
        }
        items
    }
}
