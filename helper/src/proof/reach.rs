//! What a check runs: the scripts that it starts, followed through make targets and npm scripts.

use std::collections::{BTreeMap, BTreeSet};

use crate::syntax::paths;
use crate::syntax::recipes::{ReadFile, RecipeCall, Recipes, Runner};
use crate::syntax::shell::{self, Args, UNKNOWN};

const INTERPRETERS: &[&str] = &[
    "sh", "bash", "zsh", "dash", ".", "source", "python", "node", "tsx", "ts-node", "deno", "bun",
    "ruby", "perl", "java",
];
/// Words that only lead up to the program.
const PREFIXES: &[&str] = &[
    UNKNOWN, "env", "time", "timeout", "exec", "nice", "npx", "uv", "poetry", "pipenv", "run",
];
const BUILDING: &[&str] = &[
    "all", "build", "compile", "install", "deps", "setup", "generate",
];
/// Programs that look at a file and run nothing.
const LOOKERS: &[&str] = &[
    "test", "[", "[[", "grep", "egrep", "rg", "ls", "wc", "cat", "head", "tail", "jq", "cd",
];

#[derive(Debug, Default)]
pub struct CheckReach {
    /// Every word of every command reached.
    words: BTreeSet<String>,
    /// Scripts that are started.
    started: BTreeSet<String>,
    /// Those of them that get no argument and whose exit code decides.
    deciding: BTreeSet<String>,
    /// make and just targets, and npm scripts.
    pub targets: BTreeSet<String>,
    /// The makefiles and justfiles that are read or included, by path or pattern, with their text.
    pub recipe_files: BTreeMap<String, (Runner, String)>,
}

/// Shell text that a check comes to.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct ReachedText {
    text: String,
    folder: String,
    /// What a script starts runs under that script's eye, and so does not decide.
    in_script: bool,
}

impl CheckReach {
    /// `read` gives the files as they were before the change, by their path from the root.
    pub fn of(checks: &[&str], read: ReadFile) -> Self {
        let mut reach = Self::default();
        let mut waiting = Vec::new();
        for &check in checks {
            waiting.push(ReachedText {
                text: check.to_owned(),
                folder: String::new(),
                in_script: false,
            });
        }
        let mut seen = BTreeSet::new();
        while let Some(next) = waiting.pop() {
            if seen.insert(next.clone()) {
                waiting.extend(reach.follow(&next, read));
            }
        }
        reach
    }

    /// Notes what the text starts, and returns the texts that it leads to.
    fn follow(&mut self, from: &ReachedText, read: ReadFile) -> Vec<ReachedText> {
        let mut further = Vec::new();
        // A `cd` may be undone or fail, so each folder that the text has been in counts.
        let mut folders = vec![from.folder.clone()];
        let commands = commands(&from.text);
        for (place, words) in commands.iter().enumerate() {
            self.words.extend(
                words
                    .iter()
                    .flat_map(|word| word.split_whitespace())
                    .map(str::to_owned),
            );
            if let [cd, folder] = &words[..]
                && cd == "cd"
            {
                folders.extend(paths::join(&folders[folders.len() - 1], folder));
            } else if let Some(runner) = Runner::of_program(paths::file_name(&words[0])) {
                for folder in &folders {
                    let (folder, lines) = self
                        .follow_recipes(runner, &words[1..], folder, read)
                        .unwrap_or_default();
                    further.extend(lines.into_iter().map(|text| ReachedText {
                        text,
                        folder: folder.clone(),
                        ..*from
                    }));
                }
            }
            let Some(script) = script_of(words) else {
                continue;
            };
            self.started.insert(script.clone());
            let is_examined = commands
                .get(place + 1)
                .is_some_and(|next| looks(next) || next[0] == "diff" || next[0] == "cmp");
            if !from.in_script
                && !is_examined
                && !from.text.contains("$(")
                && words.ends_with(std::slice::from_ref(script))
            {
                self.deciding.insert(script.clone());
            }
            for folder in &folders {
                if script.ends_with(".sh")
                    && let Some(text) = read(&paths::join(folder, script).unwrap_or_default())
                {
                    further.push(ReachedText {
                        text,
                        folder: folder.clone(),
                        in_script: true,
                    });
                }
            }
        }
        further
    }

    /// The folder in which make, just or npm works, and the lines that it runs there.
    fn follow_recipes(
        &mut self,
        runner: Runner,
        arguments: &[String],
        folder: &str,
        read: ReadFile,
    ) -> Option<(String, Vec<String>)> {
        let call = RecipeCall::new(runner, arguments);
        let folder = paths::join(folder, call.folder())?;
        let (recipes, names) = call.read(&|file| read(&paths::join(&folder, file)?));
        let mut lines = Vec::new();
        for name in &names {
            for target in checking_targets(&recipes, if name == "t" { "test" } else { name }) {
                lines.extend(recipes.lines(&target));
                self.targets.insert(target);
            }
        }
        for (file, text) in recipes.files {
            if runner != Runner::Package
                && let Some(path) = paths::join(&folder, &file)
            {
                self.recipe_files.insert(path, (runner, text));
            }
        }
        Some((folder, lines))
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

/// A target and its prerequisites, but for those that only build.
fn checking_targets(recipes: &Recipes, name: &str) -> BTreeSet<String> {
    recipes.reached(name, |need| {
        !need.contains(['.', '/']) && !BUILDING.contains(&need)
    })
}

/// The file that a command would run: its program, or what it gives to an interpreter.
fn script_of(words: &[String]) -> Option<&String> {
    let program =
        paths::file_name(&words[0]).trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    if !INTERPRETERS.contains(&program) && words[0] != "." {
        return words.first();
    }
    if words
        .iter()
        .any(|word| matches!(word.as_str(), "-n" | "-c" | "-m" | "--check" | "-p"))
    {
        return None;
    }
    words[1..].iter().find(|word| !word.starts_with('-'))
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
    commands(check).iter().all(|words| looks(words))
}

/// Whether some part of the check looks at this file.
pub fn looks_at(check: &str, path: &str) -> bool {
    commands(check)
        .iter()
        .any(|words| looks(words) && words.iter().any(|word| word == path))
}

fn looks(words: &[String]) -> bool {
    LOOKERS.contains(&words[0].as_str())
}

/// The plain stretches of each option's value, such as `is slug` in `--match='is slug*'`.
pub fn filters(check: &str) -> Vec<String> {
    let mut filters = Vec::new();
    for words in shell::commands(check) {
        // A runner's own options may follow `--`.
        let parts = words.split(|word| word == "--");
        for value in parts
            .flat_map(|part| Args::new(part, &[]).options)
            .filter_map(|option| option.value)
        {
            let stretches = value.split(|c| "*^$|.()/\\~:=#".contains(c)).map(str::trim);
            filters.extend(
                stretches
                    .filter(|name| name.len() > 2 && *name != UNKNOWN)
                    .map(str::to_owned),
            );
        }
    }
    filters
}

/// The simple commands of a text, each from its program on, and with paths made relative.
fn commands(text: &str) -> Vec<Vec<String>> {
    let leads_up =
        |word: &&str| PREFIXES.contains(word) || word.contains('=') || word.parse::<u32>().is_ok();
    // A folder that only running would tell, such as `$(CURDIR)`, is most often this one.
    let unknown_folder = format!("{UNKNOWN}/");
    let mut commands = Vec::new();
    for words in shell::commands(text) {
        let words = words.iter().map(|word| {
            word.trim_start_matches(&unknown_folder)
                .trim_start_matches("./")
        });
        commands.push(
            words
                .skip_while(leads_up)
                .map(str::to_owned)
                .collect::<Vec<_>>(),
        );
    }
    commands.retain(|words| !words.is_empty());
    commands
}
