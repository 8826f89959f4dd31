//! What a check runs: the scripts that it starts, followed through make targets and npm scripts.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::syntax::paths;

const INTERPRETERS: &[&str] = &[
    "sh", "bash", "zsh", "dash", ".", "source", "python", "node", "tsx", "ts-node", "deno", "bun",
    "ruby", "perl", "java",
];
/// Words that only lead up to the program.
const PREFIXES: &[&str] = &[
    "!", "if", "then", "else", "do", "env", "time", "timeout", "exec", "nice", "npx", "uv",
    "poetry", "pipenv", "run",
];
const BUILDING: &[&str] = &[
    "all", "build", "compile", "install", "deps", "setup", "generate",
];
/// Programs that look at a file and run nothing.
const LOOKERS: &[&str] = &[
    "test", "[", "[[", "grep", "egrep", "rg", "ls", "wc", "cat", "head", "tail", "jq", "cd",
];

#[derive(Debug, Default)]
pub struct Reach {
    /// Every word of every command reached.
    words: BTreeSet<String>,
    /// Scripts that are started.
    started: BTreeSet<String>,
    /// Those of them that get no argument and whose exit code decides.
    deciding: BTreeSet<String>,
    /// make and just targets, and npm scripts.
    pub targets: BTreeSet<String>,
}

impl Reach {
    pub fn of(checks: &[&str], makefile: &str, package: &str) -> Self {
        let package: Value = serde_json::from_str(package).unwrap_or_default();
        let mut reach = Self::default();
        let mut lines: Vec<String> = checks.iter().map(|&check| check.to_owned()).collect();
        while let Some(line) = lines.pop() {
            let known = reach.targets.clone();
            let first_target = makefile
                .lines()
                .flat_map(targets)
                .find(|target| !target.starts_with('.'));
            reach.read(
                &first_target
                    .filter(|_| line.trim() == "make")
                    .map_or(line, |first| format!("make {first}")),
            );
            for target in reach.targets.difference(&known) {
                lines.extend(package["scripts"][target].as_str().map(str::to_owned));
                lines.extend(recipe(makefile, target).into_iter().map(as_command));
            }
        }
        reach
    }

    /// Adds what a shell script starts in its turn. Those run under its eye, so none of them decides.
    pub fn follow(&mut self, script: &str) {
        let deciding = self.deciding.clone();
        script
            .lines()
            .filter(|line| !line.trim_start().starts_with('#'))
            .for_each(|line| self.read(line));
        self.deciding = deciding;
    }

    pub fn shell_scripts(&self) -> impl Iterator<Item = &String> {
        self.started
            .iter()
            .filter(|script| script.ends_with(".sh") && !script.starts_with(['/', '.']))
    }

    fn read(&mut self, line: &str) {
        self.words
            .extend(commands(line).flatten().map(str::to_owned));
        let mut commands = commands(line).peekable();
        while let Some(words) = commands.next() {
            let program =
                paths::name(words[0]).trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
            let mut operands = words[1..]
                .iter()
                .copied()
                .filter(|word| !word.starts_with('-'));
            if matches!(program, "make" | "just" | "npm" | "pnpm" | "yarn") {
                let named = operands
                    .filter(|word| *word != "run")
                    .map(|word| if word == "t" { "test" } else { word });
                self.targets.extend(named.map(str::to_owned));
                continue;
            }
            let only_parses = words
                .iter()
                .any(|word| matches!(*word, "-n" | "-c" | "-m" | "--check" | "-p"));
            let script = match INTERPRETERS.contains(&program) || words[0] == "." {
                true => operands.next().filter(|_| !only_parses),
                false => Some(words[0]),
            };
            self.started.extend(script.map(str::to_owned));
            let is_examined = commands.peek().is_some_and(|next| {
                LOOKERS.contains(&next[0]) || matches!(next[0], "diff" | "cmp")
            });
            if !is_examined && !line.contains("$(") && script == words.last().copied() {
                self.deciding.extend(script.map(str::to_owned));
            }
        }
    }

    pub fn mentions(&self, word: &str) -> bool {
        self.words.contains(word)
    }

    pub fn starts(&self, path: &str) -> bool {
        names(&self.started, path)
    }

    pub fn is_decided_by(&self, path: &str) -> bool {
        names(&self.deciding, path)
    }
}

/// A line of a recipe as a command. A rule's own line runs its prerequisites, but for those that only build.
fn as_command(line: &str) -> String {
    match line
        .split_once(':')
        .filter(|_| !line.starts_with(['\t', ' ']))
    {
        Some((_, needs)) => {
            let checks = needs
                .split_whitespace()
                .take_while(|need| !need.starts_with('#'))
                .filter(|need| !need.contains(['.', '/', '$']) && !BUILDING.contains(need));
            checks.map(|target| format!("make {target};")).collect()
        }
        None => line
            .trim_start_matches(['\t', ' ', '@', '-'])
            .replace("$(MAKE)", "make"),
    }
}

/// A command may have changed folder first, so the end of the path is enough.
fn names(words: &BTreeSet<String>, path: &str) -> bool {
    words.iter().any(|word| {
        path.strip_suffix(word.rsplit("../").next().unwrap_or(word))
            .is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
    })
}

/// Whether the check does nothing but look at files, as `grep -q` and `test -f` do.
pub fn only_looks(check: &str) -> bool {
    commands(check).all(|words| LOOKERS.contains(&words[0]))
}

/// Whether some part of the check looks at this file.
pub fn looks_at(check: &str, path: &str) -> bool {
    commands(check).any(|words| LOOKERS.contains(&words[0]) && words.contains(&path))
}

/// The plain stretches of each option's value, such as `is slug` in `--match='is slug*'`.
pub fn filters(check: &str) -> impl Iterator<Item = &str> {
    let values = check.split(" -").skip(1).filter_map(|option| {
        let value = option.split_once([' ', '='])?.1;
        match value.strip_prefix(['\'', '"']) {
            Some(quoted) => quoted.split(&value[..1]).next(),
            None => value.split(' ').next(),
        }
    });
    let stretches = values.flat_map(|value| value.split(|c| "*^$|.()/\\~:=#".contains(c)));
    stretches.map(str::trim).filter(|name| name.len() > 2)
}

/// The simple commands of a line, each from its program on. Rough on purpose: it only has to find file names.
fn commands(line: &str) -> impl Iterator<Item = Vec<&str>> {
    let mut quote = None;
    let parts = line.split(move |c: char| {
        match (quote, c) {
            (None, '\'' | '"') => quote = Some(c),
            (Some(open), _) if open == c => quote = None,
            _ => {}
        }
        quote.is_none() && ";&|()\n".contains(c)
    });
    parts.filter_map(|part| {
        let words = part
            .split_whitespace()
            .take_while(|word| !word.contains('>'));
        let words = words.map(|word| word.trim_matches(['\'', '"']).trim_start_matches("./"));
        let leads_up = |word: &&str| {
            PREFIXES.contains(word) || word.contains('=') || word.parse::<u32>().is_ok()
        };
        Some(words.skip_while(leads_up).collect::<Vec<_>>()).filter(|words| !words.is_empty())
    })
}

/// The lines of a target in a Makefile or justfile: each rule that names it, with its commands.
pub fn recipe<'a>(makefile: &'a str, target: &str) -> Vec<&'a str> {
    let mut inside = false;
    let lines = makefile
        .lines()
        .filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with('#'));
    lines
        .filter(|line| {
            if !line.starts_with(['\t', ' ']) {
                inside = targets(line).any(|name| name == target);
            }
            inside
        })
        .collect()
}

/// The targets that a line of a Makefile declares.
pub fn targets(line: &str) -> impl Iterator<Item = &str> {
    let rule = line
        .split_once(':')
        .filter(|(names, rest)| !rest.starts_with('=') && !names.contains(['=', '\t', '#']));
    rule.into_iter()
        .flat_map(|(names, _)| names.split_whitespace())
}
