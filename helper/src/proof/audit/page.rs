//! One version of a changed file, as the audit reads it.

use std::cell::OnceCell;

use crate::proof::diff::{Diff, File, Role, Version};
use crate::syntax::source::{Function, Source, indent};

pub struct Page<'a> {
    pub diff: &'a Diff,
    pub file: &'a File,
    pub version: &'a Version,
    pub source: &'a Source,
    functions: OnceCell<Vec<Function>>,
}

impl<'a> Page<'a> {
    pub fn new(diff: &'a Diff, file: &'a File, version: &'a Version) -> Self {
        Self {
            diff,
            file,
            version,
            source: &version.source,
            functions: OnceCell::new(),
        }
    }

    pub fn functions(&self) -> &[Function] {
        self.functions.get_or_init(|| self.source.functions())
    }

    /// The innermost function that holds a byte, in its body or its heading.
    pub fn function_at(&self, at: usize) -> Option<&Function> {
        let functions = self.functions();
        let started = functions.partition_point(|function| function.at <= at);
        let headed = functions
            .get(started)
            .filter(|next| next.at - self.source.heading(next.at).len() <= at);
        headed.or_else(|| {
            functions[..started]
                .iter()
                .rfind(|function| at < function.body.end)
        })
    }

    pub fn is_test_at(&self, at: usize) -> bool {
        self.file.role != Role::Product
            || self
                .version
                .inline_tests
                .iter()
                .any(|tests| tests.contains(&at))
    }

    /// The lines of code that enclose a byte, innermost first, by indentation.
    pub fn enclosing(&self, at: usize) -> impl Iterator<Item = &str> {
        let mut depth = self.source.indent_at(at);
        let above = self.source.code[..self.source.line_at(at).start]
            .lines()
            .rev();
        let code = above.filter(|line| line.trim().starts_with(|c: char| !"\"')".contains(c)));
        code.map_while(move |line| {
            let encloses = (depth > 0).then(|| indent(line) < depth)?;
            depth = depth.min(indent(line));
            Some(encloses.then(|| line.trim()))
        })
        .flatten()
    }

    /// The body's lines of code, without comments or a docstring.
    pub fn statements(&self, function: &Function) -> impl Iterator<Item = &str> {
        let lines = self.source.code[function.body.clone()]
            .lines()
            .map(|line| line.trim().trim_end_matches(';'));
        lines.filter(|line| !line.trim_matches(['"', '\'', ' ']).is_empty())
    }
}
