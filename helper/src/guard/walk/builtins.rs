//! The commands that change the shell, or whose output later commands depend on.

use std::env;
use std::path::Path;

use super::state::{Input, MAX_BYTES, Walk};
use crate::guard::scope::{Allowed, Impact};
use crate::syntax::shell::{Args, UNKNOWN};

impl Walk<'_> {
    /// What the command prints; `None` when it is not one of these.
    pub(super) fn builtin(
        &mut self,
        name: &str,
        arguments: &[String],
        input: Input,
    ) -> Allowed<Option<String>> {
        let operands: Vec<&str> = arguments
            .iter()
            .map(String::as_str)
            .filter(|word| !word.starts_with('-') || *word == "-")
            .collect();
        let first = operands.first().copied().unwrap_or(UNKNOWN);
        let mut printed = String::new();
        match name {
            "cd" | "pushd" | "popd" if name == "popd" || first == "-" => {
                self.enter(&self.value_of("OLDPWD"))
            }
            "cd" | "pushd" if operands.is_empty() => self.enter(&self.value_of("HOME")),
            "cd" | "pushd" => self.enter(first),
            "export" | "local" | "declare" | "typeset" | "readonly" => {
                for word in operands {
                    self.assign(word);
                }
            }
            "read" | "mapfile" | "readarray" => {
                let value = common_line(input.unwrap_or(UNKNOWN));
                for name in &operands {
                    self.set(name, if operands.len() > 2 { UNKNOWN } else { &value });
                }
            }
            "shift" => {
                let rest: Vec<_> = self
                    .value_of("@")
                    .split(' ')
                    .skip(1)
                    .map(str::to_owned)
                    .collect();
                self.set_arguments(&rest);
            }
            "trap" => {
                if operands.len() > 1 {
                    self.shell.traps.push(first.to_owned());
                }
            }
            "eval" => printed = self.line(&arguments.join(" "), input)?,
            "echo" => {
                let options = arguments
                    .iter()
                    .take_while(|word| ["-n", "-e", "-E"].contains(&word.as_str()))
                    .count();
                printed = arguments[options..].join(" ").replace("\\n", "\n") + "\n";
            }
            "printf" => printed = printf(arguments),
            "cat" if operands.is_empty() || first == "-" => printed += input.unwrap_or_default(),
            "cat" => printed.extend(operands.iter().take(16).map(|file| self.content(file))),
            "tee" => {
                printed += input.unwrap_or_default();
                for file in operands {
                    self.write(file)?;
                    self.remember(file, &printed)?;
                }
            }
            "pwd" => printed = self.value_of("PWD"),
            "ls" if !operands.is_empty() => {
                for path in operands {
                    printed.extend([if path.contains('*') { path } else { UNKNOWN }, "\n"]);
                }
            }
            "command" if arguments.first().is_some_and(|word| word == "-v") => printed += first,
            "which" | "realpath" | "readlink" => printed += first,
            "dirname" => printed = path_text(Path::new(first).parent()),
            "basename" => printed = path_text(Path::new(first).file_name().map(Path::new)),
            "git" if arguments == ["rev-parse", "--show-toplevel"] => {
                let root = self
                    .cwd()
                    .and_then(|cwd| cwd.ancestors().find(|folder| folder.join(".git").exists()));
                printed = path_text(root.or(self.cwd()));
            }
            "mktemp" => {
                self.note_impact(Impact::Changes);
                printed = mktemp(arguments);
            }
            "find" | "gfind" => printed = self.find(arguments)?,
            "xargs" | "parallel" => printed = self.xargs(arguments, input)?,
            _ => return Ok(None),
        }
        Ok(Some(printed))
    }
}

fn path_text(path: Option<&Path>) -> String {
    match path {
        Some(path) if path != "" => path.display().to_string(),
        _ => UNKNOWN.to_owned(),
    }
}

fn mktemp(arguments: &[String]) -> String {
    let args = Args::new(arguments, &["-p|--suffix"]);
    let template = args.operand(0);
    match (args.value(&["-p", "--tmpdir"]), template) {
        (Some(folder), _) if Some(folder) != template => format!("{folder}/tmp.XXXXXX"),
        (_, Some(template)) if !args.has(&["-t", "--tmpdir"]) => template.to_owned(),
        _ => scratch_path(),
    }
}

/// A path such as `mktemp` prints.
pub(super) fn scratch_path() -> String {
    env::temp_dir()
        .join("tmp.XXXXXX")
        .to_string_lossy()
        .into_owned()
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
        if values.peek().is_none() || !format.contains("%s") || printed.len() > MAX_BYTES {
            return printed;
        }
    }
}
