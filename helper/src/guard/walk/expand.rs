//! Words to the values that a program would be given.

use std::env;

use super::state::Walk;
use crate::guard::scope::{Allowed, Impact};
use crate::guard::{places, table};
use crate::syntax::shell::table::glob;
use crate::syntax::shell::{self, Part, UNKNOWN, Word};
use crate::sys::home;

impl Walk<'_> {
    /// The arguments that these words become, with unquoted results split at blanks.
    pub(super) fn fields(&mut self, words: &[Word]) -> Allowed<Vec<String>> {
        let mut fields = Vec::new();
        for word in words {
            if word.assigns() {
                fields.push(self.text(word)?);
                continue;
            }
            let mut field: Option<String> = None;
            for (place, part) in word.0.iter().enumerate() {
                let value = self.part(part, place == 0)?;
                if !matches!(
                    part,
                    Part::Variable { quoted: false, .. } | Part::Output { quoted: false, .. }
                ) {
                    field.get_or_insert_default().push_str(&value);
                    continue;
                }
                for (place, piece) in value.split(char::is_whitespace).enumerate() {
                    if place > 0 {
                        fields.extend(field.take());
                    }
                    if !piece.is_empty() {
                        field.get_or_insert_default().push_str(piece);
                    }
                }
            }
            fields.extend(field);
        }
        self.spend(64 * fields.len())?;
        Ok(fields)
    }

    pub(super) fn text(&mut self, word: &Word) -> Allowed<String> {
        word.0
            .iter()
            .enumerate()
            .map(|(place, part)| self.part(part, place == 0))
            .collect()
    }

    fn part(&mut self, part: &Part, first: bool) -> Allowed<String> {
        let value = match part {
            Part::Text {
                text,
                quoted: false,
            } if first => match text.split_once("=~") {
                Some((name, rest)) => format!("{name}={}", at_home(&format!("~{rest}"))),
                None => at_home(text),
            },
            Part::Text { text, .. } => text.clone(),
            Part::Variable {
                name,
                operator,
                operand,
                ..
            } => {
                let operand = self.text(operand)?;
                match (self.variable(name), operator.trim_start_matches(':')) {
                    (Some(value), "-" | "=") if value.is_empty() => operand,
                    (None, "-" | "=") if !operand.is_empty() => operand,
                    (Some(value), "-" | "=" | "?") => value,
                    (Some(value), "") if operand.is_empty() => value,
                    (Some(value), "%" | "%%") => without_suffix(value, &operand),
                    _ => UNKNOWN.to_owned(),
                }
            }
            Part::Output { script, .. } => self
                .subshell(|walk| walk.script(script, None))?
                .trim_end()
                .to_owned(),
            Part::Pipe(script) => {
                let printed = self.subshell(|walk| walk.script(script, None))?;
                let name = format!("/dev/fd/{}", 63 + self.written.len());
                self.remember(&name, &printed)?;
                name
            }
            Part::Sum(word) => self.text(word).map(|_| UNKNOWN.to_owned())?,
            Part::List(words) => self.fields(words)?.join(" "),
        };
        self.spend(value.len())?;
        Ok(value)
    }

    /// The environment of the command is not ours, so only the variables that name folders are taken from it.
    pub(super) fn variable(&self, name: &str) -> Option<String> {
        if let Some(value) = self.shell.variables.get(name) {
            return Some(value.to_string());
        }
        let folder = match name {
            "$" | "!" | "RANDOM" => return Some("1234".to_owned()),
            "PWD" => self.shell.cwd.clone()?,
            "HOME" => home::user(),
            "TMPDIR" | "TMP" | "TEMP" => env::temp_dir().join(""),
            "TAO_HOME" => home::tao(),
            "CLAUDE_CONFIG_DIR" => home::claude(),
            "CLAUDE_PROJECT_DIR" => self.scope.checkout.to_owned(),
            _ => return None,
        };
        Some(folder.to_string_lossy().into_owned())
    }

    /// A variable's value, or `UNKNOWN`.
    pub(super) fn value_of(&self, name: &str) -> String {
        self.variable(name).unwrap_or(UNKNOWN.to_owned())
    }

    pub(super) fn enter(&mut self, folder: &str) {
        self.set("OLDPWD", &self.value_of("PWD"));
        self.shell.cwd = places::absolute(self.cwd(), folder)
            .filter(|path| path.as_os_str().len() < 4096)
            .map(|path| places::real(&path));
    }

    pub(super) fn set(&mut self, name: &str, value: &str) {
        self.shell.variables.insert(name.to_owned(), value.into());
    }

    /// Takes in `NAME=value`, or adds to an array or a variable, and says whether the text was an assignment.
    pub(super) fn assign(&mut self, text: &str) -> bool {
        let (Some(name), Some((target, value))) =
            (shell::assigned_name(text), text.split_once('='))
        else {
            return false;
        };
        if table::effect_of_name("(steering)", name).is_some() {
            self.note_impact(Impact::Changes);
        }
        match self.variable(name) {
            Some(before) if name != target && before.len() < 1 << 16 => {
                self.set(name, &format!("{before} {value}"))
            }
            _ => self.set(name, value),
        }
        true
    }

    /// Sets `$1`, `$2` and the rest.
    pub(super) fn set_arguments(&mut self, arguments: &[String]) {
        for number in 1..=9 {
            self.set(
                &number.to_string(),
                arguments.get(number - 1).map_or("", String::as_str),
            );
        }
        self.set("@", &arguments.join(" "));
        self.set("*", &arguments.join(" "));
    }
}

pub(super) fn at_home(text: &str) -> String {
    match text.strip_prefix('~') {
        Some(rest) if rest.is_empty() || rest.starts_with('/') => {
            format!("{}{rest}", home::user().display())
        }
        Some(user) if user.starts_with(char::is_alphabetic) => format!("/home/{user}"),
        _ => text.to_owned(),
    }
}

fn without_suffix(mut value: String, pattern: &str) -> String {
    let mut starts = value.char_indices().rev().take(256).map(|(at, _)| at);
    let start = starts.find(|&at| glob(pattern, &value[at..]));
    value.truncate(start.unwrap_or(value.len()));
    value
}
