//! The scripts that a page tells people to run. Its commands stand amid prose and prompts, so they are not parsed as shell.

use super::mentions::{Mention, MentionForm};
use crate::syntax::recipes::Runner;
use crate::syntax::scan::{is_listed, span};

/// What the package managers do by themselves.
const BUILT_IN: &str = "install add remove update upgrade publish link pack audit init create version x exec dlx deploy setup";

/// One command that runs a script.
pub struct ScriptCall<'a> {
    pub runner: Runner,
    pub name: &'a str,
    /// From the program's name to the script's.
    pub text: &'a str,
    /// It can only mean a script: `yarn lint` may also mean a program, and "make sure" nothing at all.
    pub certain: bool,
    /// An option sends it to another folder.
    pub elsewhere: bool,
}

pub fn calls(mention: &Mention) -> Vec<ScriptCall<'_>> {
    let text = mention.text.split(" #").next().unwrap_or_default();
    let in_prose = mention.form == MentionForm::Prose;
    let mut calls = Vec::new();
    for program in ["npm ", "pnpm ", "yarn ", "bun ", "make ", "just "] {
        for (start, _) in text.match_indices(program) {
            let (before, line) = text.split_at(start);
            let is_inside_word = before.ends_with(|c: char| c.is_ascii_alphanumeric());
            if (in_prose || command_may_follow(before))
                && !before.starts_with('#')
                && !is_inside_word
            {
                calls.extend(calls_in(line, in_prose));
            }
        }
    }
    calls.retain(|call| call.certain || !in_prose);
    calls
}

/// Whether the text is empty, or ends with a prompt, an operator, `sudo` or a variable's setting.
fn command_may_follow(text: &str) -> bool {
    let last = text.split_whitespace().last().unwrap_or("$");
    last.ends_with(['$', '>', '&', ';', '|', '('])
        || last == "sudo"
        || last.contains('=') && text.ends_with(char::is_whitespace)
}

/// The scripts that one command runs. make takes several.
fn calls_in(line: &str, in_prose: bool) -> Vec<ScriptCall<'_>> {
    let line = line
        .split(|c: char| "&;|)>".contains(c) || in_prose && (!c.is_ascii() || c == ','))
        .next()
        .unwrap_or_default();
    let mut words = line.split_whitespace();
    let program = words.next().unwrap_or_default();
    let runner = Runner::of_program(program).unwrap_or(Runner::Package);
    let (mut certain, mut elsewhere, mut calls) =
        (runner != Runner::Package && !in_prose, false, Vec::new());
    while let Some(word) = words.next() {
        match word {
            "-C" | "-f" | "-F" | "-w" | "--filter" | "--prefix" | "--dir" | "--cwd"
            | "--workspace" | "workspace" => {
                elsewhere = words.next().is_some();
            }
            "run" | "run-script" if runner == Runner::Package && !certain => certain = true,
            // A dash by itself leads to a description, as in the output of `make help`.
            "--" | "-" => break,
            _ if word.starts_with('-') => elsewhere |= word.contains('=') || word == "-r",
            _ if word.contains('=') || word.parse::<u32>().is_ok() => {}
            _ => {
                let name = word.trim_end_matches('.');
                let plain = name
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || "-_:".contains(c))
                    && !name.ends_with(':');
                let shorthand = match program {
                    "npm" => name == "test" || name == "start",
                    "bun" if name == "test" || name == "build" => false,
                    _ => !is_listed(name, BUILT_IN),
                };
                if !plain || name.is_empty() || !(certain || shorthand) {
                    break;
                }
                let end = span(line, name).end;
                let certain = calls.is_empty()
                    && (certain || (runner == Runner::Package && name.contains(':')));
                calls.push(ScriptCall {
                    runner,
                    name,
                    text: &line[..end],
                    certain,
                    elsewhere,
                });
                if runner != Runner::Make {
                    break;
                }
            }
        }
    }
    calls
}
