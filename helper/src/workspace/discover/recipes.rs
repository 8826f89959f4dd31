//! The targets of a Makefile and the recipes of a justfile, with plain variables filled in.

use std::collections::HashMap;

#[derive(Default)]
pub struct Recipes {
    pub by_name: HashMap<String, Recipe>,
    /// What runs when no name is given.
    pub first: Option<String>,
}

#[derive(Default)]
pub struct Recipe {
    pub needs: Vec<String>,
    pub script: String,
}

pub fn of_make(text: &str) -> Recipes {
    read(
        text,
        |line| line.starts_with('\t'),
        &[("$(", ")"), ("${", "}")],
    )
}

pub fn of_just(text: &str) -> Recipes {
    read(
        text,
        |line| line.starts_with([' ', '\t']),
        &[("{{ ", " }}"), ("{{", "}}")],
    )
}

fn read(text: &str, is_body: fn(&str) -> bool, brackets: &[(&str, &str)]) -> Recipes {
    let text = text.replace("\\\n", " ");
    let mut recipes = Recipes::default();
    let mut variables = HashMap::from([("MAKE", "make".to_owned())]);
    let mut current: Vec<&str> = Vec::new();
    for line in text.lines() {
        let expanded = |text: &str| {
            brackets.iter().fold(text.to_owned(), |text, pair| {
                expand(&text, *pair, &variables)
            })
        };
        if is_body(line) {
            let command = expanded(line.trim_start().trim_start_matches(['@', '-', '+'])) + "\n";
            current.iter().for_each(|&name| {
                recipes.by_name.entry(name.into()).or_default().script += &command
            });
            continue;
        }
        let line = line.split('#').next().unwrap_or(line);
        let Some(at) = line.find([':', '=']) else {
            continue;
        };
        let (head, tail) = line.split_at(at);
        let head = head
            .trim_start_matches("export ")
            .trim_end_matches(['?', '+'])
            .trim();
        if let Some(value) = tail
            .trim_start_matches(':')
            .strip_prefix('=')
            .filter(|_| !head.contains(' '))
        {
            let value = expanded(value.trim().trim_matches(['"', '\'']));
            variables.entry(head).or_insert(value);
        } else if let Some((names, rest)) = line
            .split_once(':')
            .filter(|(_, rest)| !rest.starts_with('='))
        {
            let (needs, script) = rest
                .trim_start_matches(':')
                .split_once(';')
                .unwrap_or((rest, ""));
            current = names
                .trim_start_matches('@')
                .split_whitespace()
                .filter(|name| !name.starts_with('.'))
                .collect();
            for &name in &current {
                recipes.first.get_or_insert_with(|| name.into());
                let recipe = recipes.by_name.entry(name.into()).or_default();
                recipe.needs.extend(
                    expanded(needs)
                        .split_whitespace()
                        .map(|need| need.trim_matches(['(', ')']).into()),
                );
                recipe.script += &(expanded(script) + "\n");
            }
        }
    }
    recipes
}

/// A variable that is unknown, or too long to be a command, stands for nothing.
fn expand(text: &str, (open, close): (&str, &str), variables: &HashMap<&str, String>) -> String {
    let mut pieces = text.split(open);
    let mut expanded = pieces.next().unwrap_or_default().to_owned();
    for (name, rest) in pieces.filter_map(|piece| piece.split_once(close)) {
        expanded += variables
            .get(name)
            .filter(|value| value.len() < 1000)
            .map_or("", String::as_str);
        expanded += rest;
    }
    expanded
}
