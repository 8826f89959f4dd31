//! The commands that change the shell, or whose output later commands depend on.

use std::env;
use std::path::Path;

use super::{Input, Walk};
use crate::guard::args::Args;
use crate::guard::{Reach, UNKNOWN, Verdict};

impl Walk<'_> {
    /// What the command prints; `None` when it is not one of these.
    pub(super) fn builtin(
        &mut self,
        name: &str,
        arguments: &[String],
        input: Input,
    ) -> Verdict<Option<String>> {
        let operands: Vec<&str> = arguments
            .iter()
            .map(String::as_str)
            .filter(|word| !word.starts_with('-') || *word == "-")
            .collect();
        let first = operands.first().copied();
        let known = |value: Option<String>| value.unwrap_or_else(|| UNKNOWN.to_owned());
        let mut printed = String::new();
        match name {
            "cd" | "pushd" | "popd" => {
                let back = name == "popd" || first == Some("-");
                let folder = if back {
                    self.variable("OLDPWD")
                } else {
                    first.map(str::to_owned).or(self.variable("HOME"))
                };
                self.enter(&known(folder));
            }
            "export" | "local" | "declare" | "typeset" | "readonly" => {
                for word in operands {
                    self.assign(word);
                }
            }
            "read" | "mapfile" | "readarray" => {
                let value = common_line(input.unwrap_or(UNKNOWN));
                operands.iter().for_each(|name| {
                    self.set(name, if operands.len() > 2 { UNKNOWN } else { &value })
                });
            }
            "shift" => {
                let rest = known(self.variable("@"));
                self.set_arguments(
                    &rest
                        .split(' ')
                        .skip(1)
                        .map(str::to_owned)
                        .collect::<Vec<_>>(),
                );
            }
            "trap" => self
                .shell
                .traps
                .extend(first.filter(|_| operands.len() > 1).map(str::to_owned)),
            "eval" => printed = self.line(&arguments.join(" "), input)?,
            "echo" => {
                let words = arguments
                    .iter()
                    .skip_while(|word| ["-n", "-e", "-E"].contains(&word.as_str()));
                printed = words
                    .cloned()
                    .collect::<Vec<_>>()
                    .join(" ")
                    .replace("\\n", "\n")
                    + "\n";
            }
            "printf" => printed = printf(arguments),
            "cat" if operands.is_empty() || first == Some("-") => {
                printed = input.unwrap_or_default().to_owned()
            }
            "cat" => {
                printed = operands
                    .iter()
                    .take(16)
                    .map(|file| self.content(file))
                    .collect()
            }
            "tee" => {
                printed = input.unwrap_or_default().to_owned();
                for file in operands {
                    self.write(file)?;
                    self.remember(file, &printed)?;
                }
            }
            "pwd" => printed = known(self.variable("PWD")),
            "ls" if !operands.is_empty() => {
                let listed = |path: &&str| {
                    if path.contains('*') {
                        format!("{path}\n")
                    } else {
                        format!("{UNKNOWN}\n")
                    }
                };
                printed = operands.iter().map(listed).collect();
            }
            "command" if arguments.first().is_some_and(|word| word == "-v") => {
                printed = known(first.map(str::to_owned))
            }
            "which" | "realpath" | "readlink" => printed = known(first.map(str::to_owned)),
            "dirname" | "basename" => {
                let path = Path::new(first.unwrap_or(UNKNOWN));
                let part = if name == "dirname" {
                    path.parent().map(Path::as_os_str)
                } else {
                    path.file_name()
                };
                printed = known(
                    part.filter(|part| !part.is_empty())
                        .map(|part| part.to_string_lossy().into_owned()),
                );
            }
            "git" if arguments == ["rev-parse", "--show-toplevel"] => {
                let root = self
                    .cwd()
                    .and_then(|cwd| cwd.ancestors().find(|folder| folder.join(".git").exists()));
                printed = known(
                    root.or(self.cwd())
                        .map(|root| root.to_string_lossy().into_owned()),
                );
            }
            "mktemp" => {
                self.reaches(Reach::Changes);
                let args = Args::new(arguments, &["-p|--suffix"]);
                let template = args.operands.first().map(|operand| operand.text);
                printed = match (
                    args.value(&["-p", "--tmpdir"])
                        .filter(|folder| Some(*folder) != template),
                    template,
                ) {
                    (Some(folder), _) => format!("{folder}/tmp.XXXXXX"),
                    (None, Some(template)) if !args.has(&["-t", "--tmpdir"]) => template.to_owned(),
                    _ => scratch_path(),
                };
            }
            "find" | "gfind" => printed = self.find(arguments)?,
            "xargs" | "parallel" => printed = self.xargs(arguments, input)?,
            _ => return Ok(None),
        }
        Ok(Some(printed))
    }

    fn find(&mut self, arguments: &[String]) -> Verdict<String> {
        let is_leading_option =
            |word: &&String| ["-H", "-L", "-P", "-E", "-x", "-s", "-d"].contains(&word.as_str());
        let words: Vec<&str> = arguments
            .iter()
            .skip_while(is_leading_option)
            .map(String::as_str)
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
                        self.spend(length(&command) * path.len())?;
                        let command: Vec<_> = command
                            .iter()
                            .map(|word| word.replace("{}", path))
                            .collect();
                        self.subshell(|walk| walk.run(&command, None))?;
                    }
                }
                _ => {}
            }
        }
        Ok(found.join("\n"))
    }

    fn xargs(&mut self, arguments: &[String], input: Input) -> Verdict<String> {
        let args = Args::new(
            arguments,
            &["-I|-J|-n|-P|-L|-s|-d|-E|-a|-j|--jobs|--max-args|--max-procs|--delimiter"],
        );
        let Some(program) = args.operands.first() else {
            return Ok(input.unwrap_or_default().to_owned());
        };
        let mut parts = arguments[program.index..].splitn(2, |word| word == ":::");
        let command = parts.next().unwrap_or_default();
        let listed = parts.next().map(|items| items.join(" "));
        let items = listed
            .as_deref()
            .or(input)
            .unwrap_or(UNKNOWN)
            .split_whitespace();
        let own = Args::new(&arguments[..program.index], &["-I|-J"]);
        let mark = own
            .value(&["-I", "-J"])
            .filter(|mark| !mark.is_empty())
            .unwrap_or("{}");
        let mut commands: Vec<Vec<String>> = Vec::new();
        if command.iter().any(|word| word.contains(mark)) {
            for item in items {
                self.spend(length(command) * item.len())?;
                commands.push(
                    command
                        .iter()
                        .map(|word| word.replace(mark, item))
                        .collect(),
                );
            }
        } else {
            commands.push(
                command
                    .iter()
                    .cloned()
                    .chain(items.map(str::to_owned))
                    .collect(),
            );
        }
        for command in commands {
            let is_line = command.first().is_some_and(|program| program.contains(' '));
            self.subshell(|walk| {
                if is_line {
                    walk.line(&command.join(" "), None)
                } else {
                    walk.run(&command, None)
                }
            })?;
        }
        Ok(UNKNOWN.to_owned())
    }
}

fn length(words: &[impl AsRef<str>]) -> usize {
    words.iter().map(|word| word.as_ref().len() + 1).sum()
}

/// A path such as `mktemp` prints.
pub(super) fn scratch_path() -> String {
    env::temp_dir()
        .join("tmp.XXXXXX")
        .to_string_lossy()
        .into_owned()
}

/// Patterns for the paths that `find` comes to: under each root, the names that it asks for, or any.
fn matches_of(roots: &[&str], tests: &[&str]) -> Vec<String> {
    let is_name = |at: &usize| {
        let negated = tests[..*at]
            .last()
            .is_some_and(|word| ["!", "-not"].contains(word));
        ["-name", "-iname"].contains(&tests[*at])
            && !negated
            && tests.get(at + 2) != Some(&"-prune")
    };
    let mut names: Vec<&str> = (0..tests.len())
        .filter(is_name)
        .filter_map(|at| tests.get(at + 1).copied())
        .collect();
    let other_branch = tests.windows(3).any(|words| match words {
        ["-prune", ..] | [_, _, "-name" | "-iname" | "("] => false,
        words => ["-o", "-or", ","].contains(&words[1]),
    });
    if names.is_empty() || names.len() > 32 || other_branch {
        names = vec![""];
    }
    roots
        .iter()
        .flat_map(|root| {
            names
                .iter()
                .map(move |name| format!("{root}/{UNKNOWN}{name}"))
        })
        .collect()
}

/// One value that stands for every line: the only one, or the start that they share.
fn common_line(text: &str) -> String {
    let first = text.lines().next().unwrap_or(UNKNOWN);
    if text.lines().all(|line| line == first) {
        return first.to_owned();
    }
    let shared = |line: &str| {
        first
            .chars()
            .zip(line.chars())
            .take_while(|(a, b)| a == b)
            .count()
    };
    first
        .chars()
        .take(text.lines().map(shared).min().unwrap_or(0))
        .chain(UNKNOWN.chars())
        .collect()
}

fn printf(arguments: &[String]) -> String {
    let Some((format, values)) = arguments.split_first() else {
        return String::new();
    };
    let format = format.replace("\\n", "\n").replace("\\0", "\n");
    let (mut printed, mut values) = (String::new(), values.iter().peekable());
    loop {
        for (place, piece) in format.split("%s").enumerate() {
            printed.extend(values.next_if(|_| place > 0).map(String::as_str));
            printed.push_str(piece);
        }
        if values.peek().is_none() || !format.contains("%s") || printed.len() > super::MAX_BYTES {
            return printed;
        }
    }
}
