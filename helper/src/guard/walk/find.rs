//! `find` and `xargs`, which run a command for each of many paths.

use super::state::{Input, Walk};
use crate::guard::scope::Allowed;
use crate::syntax::shell::{Args, UNKNOWN};

impl Walk<'_> {
    pub(super) fn find(&mut self, arguments: &[String]) -> Allowed<String> {
        let is_leading_option =
            |word: &&str| ["-H", "-L", "-P", "-E", "-x", "-s", "-d"].contains(word);
        let words: Vec<&str> = arguments
            .iter()
            .map(String::as_str)
            .skip_while(is_leading_option)
            .collect();
        let (roots, tests) = words.split_at(
            words
                .iter()
                .take_while(|word| !word.starts_with(['-', '(', '!']))
                .count(),
        );
        self.spend(length(roots) * length(tests))?;
        let found = matches_of(if roots.is_empty() { &["."] } else { roots }, tests);
        let mut rest = tests.iter().copied();
        while let Some(word) = rest.next() {
            match word {
                "-delete" => found.iter().try_for_each(|path| self.remove(path))?,
                "-fprint" | "-fprint0" | "-fprintf" | "-fls" => {
                    self.write(rest.next().unwrap_or(UNKNOWN))?
                }
                "-exec" | "-execdir" | "-ok" | "-okdir" => {
                    let command: Vec<_> = rest
                        .by_ref()
                        .take_while(|word| ![";", "+"].contains(word))
                        .collect();
                    for path in &found {
                        self.run_for(path, "{}", &command)?;
                    }
                }
                _ => {}
            }
        }
        Ok(found.join("\n"))
    }

    pub(super) fn xargs(&mut self, arguments: &[String], input: Input) -> Allowed<String> {
        let args = Args::new(
            arguments,
            &["-I|-J|-n|-P|-L|-s|-d|-E|-a|-j|--jobs|--max-args|--max-procs|--delimiter"],
        );
        let Some(program) = args.operands.first() else {
            return Ok(input.unwrap_or_default().to_owned());
        };
        let (own, rest) = arguments.split_at(program.index);
        let mut command: Vec<&str> = rest.iter().map(String::as_str).collect();
        let items = match command.iter().position(|word| *word == ":::") {
            Some(at) => command.split_off(at)[1..].join(" "),
            None => input.unwrap_or(UNKNOWN).to_owned(),
        };
        let mark = Args::new(own, &["-I|-J"])
            .value(&["-I", "-J"])
            .filter(|mark| !mark.is_empty())
            .unwrap_or("{}");
        if command.iter().any(|word| word.contains(mark)) {
            for item in items.split_whitespace() {
                self.run_for(item, mark, &command)?;
            }
        } else {
            command.extend(items.split_whitespace());
            self.run_for(mark, mark, &command)?;
        }
        Ok(UNKNOWN.to_owned())
    }

    /// Runs a command with `item` in the place of `mark`. `parallel` takes a whole line where the program would be.
    fn run_for(&mut self, item: &str, mark: &str, command: &[&str]) -> Allowed<String> {
        self.spend(length(command) * item.len())?;
        let words: Vec<_> = command
            .iter()
            .map(|word| word.replace(mark, item))
            .collect();
        self.subshell(|walk| match words.first() {
            Some(program) if program.contains(' ') => walk.line(&words.join(" "), None),
            _ => walk.run(&words, None),
        })
    }
}

fn length(words: &[&str]) -> usize {
    words.iter().map(|word| word.len() + 1).sum()
}

/// Patterns for the paths that `find` comes to: under each root, the names that it asks for, or any.
fn matches_of(roots: &[&str], tests: &[&str]) -> Vec<String> {
    let mut names = Vec::new();
    for at in 0..tests.len() {
        match tests.split_at(at) {
            ([.., "!" | "-not"], _) | (_, [_, _, "-prune", ..]) => {}
            (_, ["-name" | "-iname", name, ..]) => names.push(*name),
            _ => {}
        }
    }
    let other_branch = tests.windows(3).any(|words| match words {
        ["-prune", ..] | [_, _, "-name" | "-iname" | "("] => false,
        words => ["-o", "-or", ","].contains(&words[1]),
    });
    if names.is_empty() || names.len() > 32 || other_branch {
        names = vec![""];
    }
    let mut patterns = Vec::new();
    for root in roots {
        patterns.extend(names.iter().map(|name| format!("{root}/{UNKNOWN}{name}")));
    }
    patterns
}
