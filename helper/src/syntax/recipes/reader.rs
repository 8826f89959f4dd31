//! Reading a file of recipes: its rules, variables and includes.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::runner::Runner;
use crate::syntax::shell::UNKNOWN;

const MAX_FILES: usize = 64;
const MAX_NAMES_PER_RULE: usize = 256;

/// Gives the text of a file, by its path from the folder in which the runner works.
pub type ReadFile<'a> = &'a dyn Fn(&str) -> Option<String>;

/// A makefile, a justfile or a package's scripts, read just well enough to follow a recipe.
pub struct Recipes {
    runner: Runner,
    recipes: BTreeMap<String, Recipe>,
    variables: BTreeMap<String, RecipeVariable>,
    first: Option<String>,
    /// Each file that was read or included, with its text, which is empty if there is no such file.
    pub files: BTreeMap<String, String>,
}

#[derive(Default)]
struct Recipe {
    needs: String,
    lines: Vec<String>,
    source: String,
}

#[derive(Default)]
struct RecipeVariable {
    value: String,
    source: String,
}

impl Recipes {
    /// Reads `file`, or else the runner's usual one, and what it includes.
    pub fn read(runner: Runner, file: Option<&str>, read: ReadFile) -> Self {
        let mut recipes = Self::parse(runner, "");
        for name in file.as_ref().map_or(runner.files(), std::slice::from_ref) {
            if let Some(text) = read(name) {
                recipes.files.insert((*name).to_owned(), text.clone());
                recipes.add(&text, read);
                break;
            }
        }
        recipes
    }

    /// Reads one text, without what it includes.
    pub fn parse(runner: Runner, text: &str) -> Self {
        let (recipes, variables, first, files) = Default::default();
        let mut recipes = Self {
            runner,
            recipes,
            variables,
            first,
            files,
        };
        for built_in in ["MAKE=make", "RM=rm -f", "CC=cc", "SHELL=sh"] {
            recipes.define(built_in, "");
        }
        recipes.add(text, &|_| None);
        recipes
    }

    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.recipes.keys()
    }

    /// What runs when no name is given.
    pub(super) fn default_name(&self) -> Option<&String> {
        match self.variables.get(".DEFAULT_GOAL") {
            Some(goal) => Some(&goal.value),
            None => self.first.as_ref(),
        }
    }

    pub fn has(&self, name: &str) -> bool {
        self.recipes.contains_key(name)
    }

    /// `name`, and all that it needs by way of the names that `follow` accepts. Some of them may have no recipe.
    pub fn reached(&self, name: &str, follow: fn(&str) -> bool) -> BTreeSet<String> {
        let (mut reached, mut waiting) = (BTreeSet::new(), vec![name.to_owned()]);
        while let Some(name) = waiting.pop() {
            if reached.insert(name.clone())
                && let Some(recipe) = self.recipes.get(&name)
            {
                let needs = self.expand(&recipe.needs, 0);
                let needs = needs
                    .split([' ', '\t', '(', ')'])
                    .filter(|need| !need.is_empty() && follow(need));
                waiting.extend(needs.map(str::to_owned));
            }
        }
        reached
    }

    /// A recipe's own lines as the shell gets them, with `UNKNOWN` for what only the runner could tell.
    pub fn lines(&self, name: &str) -> Vec<String> {
        let mut lines = Vec::new();
        for line in self
            .recipes
            .get(name)
            .iter()
            .flat_map(|recipe| &recipe.lines)
        {
            if self.runner == Runner::Package {
                lines.push(line.clone());
                continue;
            }
            for line in self.expand(&line.replace("$@", name), 0).lines() {
                lines.push(
                    line.trim_start_matches([' ', '\t', '@', '-', '+'])
                        .to_owned(),
                );
            }
        }
        lines
    }

    /// The lines of a recipe and of all that it needs.
    pub fn all_lines(&self, name: &str) -> Vec<String> {
        self.reached(name, |_| true)
            .iter()
            .flat_map(|name| self.lines(name))
            .collect()
    }

    /// These recipes as they are written, and the variables that they use.
    pub fn source(&self, names: &BTreeSet<String>) -> String {
        let mut waiting: Vec<_> = names
            .iter()
            .filter_map(|name| Some(&self.recipes.get(name)?.source))
            .collect();
        let (mut source, mut seen) = (String::new(), BTreeSet::new());
        while let Some(text) = waiting.pop() {
            source += text;
            for word in text.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c)) {
                if let Some(variable) = self.variables.get(word)
                    && seen.insert(word)
                {
                    waiting.push(&variable.source);
                }
            }
        }
        source
    }

    fn add(&mut self, text: &str, read: ReadFile) {
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        if self.runner == Runner::Package {
            return self.add_scripts(&text);
        }
        let just = self.runner == Runner::Just;
        // The recipes that an indented line belongs to, and the variable whose `define` is still open.
        let (mut current, mut defining) = (Vec::new(), None);
        for source in logical_lines(&text) {
            if source.is_empty() || source.starts_with('#') {
                continue;
            }
            let joined = source.replace("\\\n", " ");
            // The lines of a `define` are also read as usual, since they may be a template for rules.
            if source.trim_start().starts_with("endef") {
                defining = None;
            } else if let Some(name) = &defining {
                let variable = self.variables.entry(String::clone(name)).or_default();
                variable.value.extend([&joined, "\n"]);
                variable.source.extend([source, "\n"]);
            }
            if source.starts_with('\t') || just && source.starts_with(' ') {
                self.add_line(&current, &joined, source);
                continue;
            }
            let line = joined.split('#').next().unwrap_or_default().trim();
            let (first_word, rest) = line.split_once(' ').unwrap_or_default();
            let is_assignment = line.split_once('=').is_some_and(|(name, _)| {
                !name.trim_end_matches(':').contains(':') && (!just || name.ends_with(':'))
            });
            if first_word == "define" {
                (current, defining) = (
                    Vec::new(),
                    Some(rest.trim_end_matches([' ', ':', '=']).to_owned()),
                );
            } else if just && first_word == "alias" {
                self.add_rule(&rest.replace(":=", ":"), source);
            } else if is_assignment {
                self.define(line, source);
            } else if matches!(
                first_word,
                "include" | "-include" | "sinclude" | "import" | "import?" | "mod"
            ) && !rest.contains(':')
            {
                self.include(rest, read);
            } else if line.contains(':') && !line.starts_with('[') {
                current = self.add_rule(line, source);
            }
        }
    }

    /// A script's hooks count as what it needs. Composer and Deno keep theirs in much the same way.
    fn add_scripts(&mut self, manifest: &str) {
        let manifest: Value = serde_json::from_str(manifest).unwrap_or_default();
        let scripts = manifest["scripts"]
            .as_object()
            .or(manifest["tasks"].as_object());
        for (name, script) in scripts.into_iter().flatten() {
            let steps = script
                .as_array()
                .map_or(std::slice::from_ref(script), Vec::as_slice);
            let recipe = Recipe {
                needs: format!("pre{name} post{name}"),
                lines: steps
                    .iter()
                    .filter_map(Value::as_str)
                    .map(str::to_owned)
                    .collect(),
                source: format!("\"{name}\": {script}\n"),
            };
            self.recipes.insert(name.clone(), recipe);
        }
    }

    fn include(&mut self, files: &str, read: ReadFile) {
        for file in self.expand(files, 0).split_whitespace() {
            let file = file.trim_matches(['"', '\'']);
            if self.files.len() < MAX_FILES && !self.files.contains_key(file) {
                let text = read(file).unwrap_or_default();
                self.files.insert(file.to_owned(), text.clone());
                self.add(&text, read);
            }
        }
    }

    /// Takes in `NAMES: NEEDS; LINE`, and returns the names.
    fn add_rule(&mut self, rule: &str, source: &str) -> Vec<String> {
        let (names, rest) = rule.split_once(':').unwrap_or_default();
        let (needs, line) = rest.split_once(';').unwrap_or((rest, ""));
        // What follows a just recipe's name is its parameters.
        let most = if self.runner == Runner::Just {
            1
        } else {
            MAX_NAMES_PER_RULE
        };
        let names = self.expand(names.trim_start_matches('@'), 0);
        let names: Vec<_> = names
            .split_whitespace()
            .take(most)
            .map(str::to_owned)
            .collect();
        for name in &names {
            self.recipes.entry(name.clone()).or_default().needs += &format!(" {needs}");
            if self.first.is_none() && !name.starts_with('.') && !name.contains('%') {
                self.first = Some(name.clone());
            }
        }
        self.add_line(&names, line, source);
        names
    }

    fn add_line(&mut self, names: &[String], line: &str, source: &str) {
        for name in names {
            let recipe = self.recipes.entry(name.clone()).or_default();
            if !line.is_empty() {
                recipe.lines.push(line.to_owned());
            }
            recipe.source.extend([source, "\n"]);
        }
    }

    /// Takes in `NAME=value`, or one of its other spellings. Where branches set a variable, the last one counts.
    pub(super) fn define(&mut self, assignment: &str, source: &str) {
        let (left, mut value) = assignment.split_once('=').unwrap_or_default();
        value = value.trim();
        if self.runner == Runner::Just {
            value = value.trim_matches(['"', '\'']);
        }
        // `export` or `override` may come first.
        let name = left
            .trim_end_matches([':', '?', '+'])
            .split_whitespace()
            .last()
            .unwrap_or_default();
        let variable = self.variables.entry(name.to_owned()).or_default();
        variable.source.extend([source, "\n"]);
        if left.ends_with('+') {
            variable.value += &format!(" {value}");
        } else if !left.ends_with('?') || variable.value.is_empty() {
            variable.value = value.to_owned();
        }
    }

    fn expand(&self, text: &str, depth: usize) -> String {
        let just = self.runner == Runner::Just;
        let opener = if just { "{{" } else { "$" };
        let (mut expanded, mut rest) = (String::new(), text);
        while let Some((before, after)) = rest.split_once(opener) {
            expanded += before;
            let mut open = if just { 2 } else { 0 };
            let end = after.find(|c| {
                open += i32::from(c == '(' || c == '{') - i32::from(c == ')' || c == '}');
                open <= 0
            });
            let reference;
            (reference, rest) =
                after.split_at(after.ceil_char_boundary(end.map_or(after.len(), |end| end + 1)));
            let name = reference.trim_matches(['(', ')', '{', '}', ' ']);
            let value = match self.variables.get(name) {
                Some(variable) => &variable.value,
                // A shell pattern stands for the same files.
                None => name.strip_prefix("wildcard ").unwrap_or(UNKNOWN),
            };
            // Variables that refer to each other would otherwise multiply without end.
            let is_small = depth < 4 && expanded.len() < 4096 && value.matches(opener).count() < 16;
            if reference == "$" {
                expanded += "$";
            } else if is_small {
                expanded += &self.expand(value, depth + 1);
            } else {
                expanded += UNKNOWN;
            }
        }
        expanded + rest
    }
}

/// The lines, each with those that a backslash joins to it.
fn logical_lines(text: &str) -> Vec<&str> {
    let (mut lines, mut start) = (Vec::new(), 0);
    for end in memchr::memchr_iter(b'\n', text.as_bytes()).chain([text.len()]) {
        if end == text.len() || !text[..end].ends_with('\\') {
            lines.push(&text[start..end]);
            start = end + 1;
        }
    }
    lines
}
