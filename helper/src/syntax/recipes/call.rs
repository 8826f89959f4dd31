//! The command line of make or just.

use super::reader::{ReadFile, Recipes};
use super::runner::Runner;
use crate::syntax::shell::Args;

/// What one command line asks of make or just.
pub struct RecipeCall<'a> {
    runner: Runner,
    args: Args<'a>,
}

impl<'a> RecipeCall<'a> {
    pub fn new(runner: Runner, arguments: &'a [String]) -> Self {
        let valued = match runner {
            Runner::Just => "-f|--justfile|-d|--working-directory",
            _ => "-C|--directory|-f|--file|--makefile|-I|-o|-W",
        };
        Self {
            runner,
            args: Args::new(arguments, &[valued]),
        }
    }

    /// The folder to work in, which the caller must enter before it calls `read`.
    pub fn folder(&self) -> &'a str {
        self.args
            .value(&["-C", "--directory", "--working-directory"])
            .unwrap_or(".")
    }

    /// The recipes, with the line's own variables set, and the names of those to run.
    pub fn read(&self, read: ReadFile) -> (Recipes, Vec<String>) {
        let file = self
            .args
            .value(&["-f", "--file", "--makefile", "--justfile"]);
        let mut recipes = Recipes::read(self.runner, file, read);
        let mut names = Vec::new();
        for operand in &self.args.operands {
            if operand.text.contains('=') {
                recipes.define(operand.text, "");
            } else if operand.text.parse::<u32>().is_err() {
                names.push(operand.text.to_owned());
            }
        }
        // What follows a just recipe's name is its arguments.
        names.truncate(if self.runner == Runner::Just { 1 } else { 64 });
        if names.is_empty() {
            names.extend(recipes.default_name().cloned());
        }
        (recipes, names)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::shell::UNKNOWN;

    #[test]
    fn a_call_is_followed_to_its_lines() {
        let files = [
            (
                "makefile",
                "RUN ?= sh\nRUN ?= no\nDIR = mk\ninclude $(DIR)/a.mk\nall: b\n\t@$(RUN) $@ \\\n\t$$x\n",
            ),
            (
                "mk/a.mk",
                "-include mk/b.mk makefile\n.DEFAULT_GOAL := all\n",
            ),
            (
                "mk/b.mk",
                "define TWO\n\tone\n\t@two\nendef\nb:: ; $(TWO)\n",
            ),
            (
                "justfile",
                "import 'a.just'\nalias t := test\n[doc('a: b')]\nfirst x='1': (test x)\n  go\n",
            ),
            (
                "a.just",
                "tool := 'cargo'\ntest *args:\n  {{ tool }} test {{args}}\n",
            ),
        ];
        let read = |name: &str| Some(files.iter().find(|file| file.0 == name)?.1.to_owned());
        for (runner, arguments, expected) in [
            (Runner::Make, "", "sh all $x one two"),
            (Runner::Make, "-j 4 all RUN=bash", "bash all $x one two"),
            (Runner::Make, "-f mk/b.mk", "one two"),
            (Runner::Just, "t first", "cargo test ?"),
            (Runner::Just, "first", "go cargo test ?"),
        ] {
            let arguments: Vec<_> = arguments.split_whitespace().map(str::to_owned).collect();
            let (recipes, names) = RecipeCall::new(runner, &arguments).read(&read);
            let lines: Vec<_> = names
                .iter()
                .flat_map(|name| recipes.all_lines(name))
                .collect();
            let lines = crate::sys::text::one_line(&lines.join(" "));
            assert_eq!(lines.replace(UNKNOWN, "?"), expected, "{arguments:?}");
        }
    }
}
