//! Scripts, pipelines, redirections and subshells.

use std::rc::Rc;

use super::state::{Input, MAX_BYTES, ShellState, Walk};
use crate::guard::places::{self, Places, Zone};
use crate::guard::scope::{Allowed, Impact};
use crate::model::Rule;
use crate::syntax::shell::{self, CommandKind, Redirect, Script, ShellCommand, Word};

pub fn follow(text: &str, places: Places) -> Allowed<Impact> {
    if places
        .scope
        .trusted
        .iter()
        .any(|line| line.trim() == text.trim())
    {
        return Ok(Impact::Unknown);
    }
    let mut walk = Walk::new(places);
    walk.subshell(|walk| walk.line(text, None))?;
    Ok(walk.impact)
}

impl Walk<'_> {
    /// Follows some text in this shell.
    pub(super) fn line(&mut self, text: &str, input: Input) -> Allowed<String> {
        if text.len() > MAX_BYTES {
            return Err(Rule::Rephrase);
        }
        self.spend(text.len())?;
        let script = shell::parse(text, self.scope.trusted).or(Err(Rule::Rephrase))?;
        self.script(&script, input)
    }

    pub(super) fn script(&mut self, script: &Script, input: Input) -> Allowed<String> {
        let mut printed = String::new();
        for pipeline in script {
            let mut flow: Option<String> = None;
            for command in pipeline {
                let step = |walk: &mut Self| walk.command(command, flow.as_deref().or(input));
                flow = Some(if pipeline.len() > 1 {
                    self.subshell(step)
                } else {
                    step(self)
                }?);
            }
            printed.extend(flow);
        }
        self.spend(printed.len())?;
        Ok(printed)
    }

    pub(super) fn command(&mut self, command: &ShellCommand, input: Input) -> Allowed<String> {
        let (mut fed, mut files) = (None, Vec::new());
        for redirect in &command.redirects {
            match redirect {
                Redirect::Feed(body) => fed = Some(self.text(body.get_or_init(Word::default))?),
                Redirect::Read(file) => {
                    let file = self.text(file)?;
                    fed = Some(self.content(&file));
                }
                Redirect::Write {
                    target,
                    stdout,
                    appends,
                    trusted,
                } => {
                    let file = self.text(target)?;
                    let empties = !appends && command.does_nothing() && self.has_content(&file);
                    let change = if empties { Self::remove } else { Self::write };
                    self.excusing(*trusted, |walk| change(walk, &file))?;
                    if *stdout {
                        files.push(file);
                    }
                }
            }
        }
        let printed = self.deeper(|walk| walk.kind(&command.kind, fed.as_deref().or(input)))?;
        for file in &files {
            self.remember(file, &printed)?;
        }
        Ok(if files.is_empty() {
            printed
        } else {
            String::new()
        })
    }

    fn has_content(&self, file: &str) -> bool {
        let path = places::absolute(self.cwd(), file).unwrap_or_default();
        path.metadata().is_ok_and(|file| file.len() > 0)
    }

    fn kind(&mut self, kind: &CommandKind, input: Input) -> Allowed<String> {
        let mut printed = String::new();
        match kind {
            CommandKind::Simple {
                words,
                trusted_from,
                ..
            } => {
                if let Some(from @ 1..) = *trusted_from
                    && !words[0].assigns()
                {
                    self.shell.trusted = self.fields(&words[from..])?;
                }
                printed =
                    self.excusing(*trusted_from == Some(0), |walk| walk.simple(words, input))?;
                if trusted_from.is_some() {
                    self.shell.trusted.clear();
                }
            }
            CommandKind::Group(script) => printed = self.script(script, input)?,
            CommandKind::Subshell(script) => {
                printed = self.subshell(|walk| walk.script(script, input))?
            }
            CommandKind::For { name, words, body } => {
                for value in self.fields(words)? {
                    self.set(name, &value);
                    printed += &self.script(body, input)?;
                }
            }
            CommandKind::Function { name, body } => {
                drop(self.shell.functions.insert(name.clone(), Rc::clone(body)))
            }
            CommandKind::Test(words) => drop(self.fields(words)?),
        }
        Ok(printed)
    }

    fn simple(&mut self, words: &[Word], input: Input) -> Allowed<String> {
        let (assignments, words) =
            words.split_at(words.iter().take_while(|word| word.assigns()).count());
        let words = self.fields(words)?;
        let step = |walk: &mut Self| {
            for assignment in assignments {
                let assignment = walk.text(assignment)?;
                walk.assign(&assignment);
            }
            walk.run(&words, input)
        };
        if assignments.is_empty() || words.is_empty() {
            step(self)
        } else {
            self.subshell(step)
        }
    }

    /// A trusted command is still followed, for the folder and the variables that it leaves behind.
    pub(super) fn excusing<T: Default>(
        &mut self,
        trusted: bool,
        step: impl FnOnce(&mut Self) -> Allowed<T>,
    ) -> Allowed<T> {
        let excused = trusted
            && self.shell.elsewhere.is_none()
            && matches!(self.zone("."), Some(Zone::Own | Zone::Scratch));
        let followed = step(self);
        if excused {
            Ok(followed.unwrap_or_default())
        } else {
            followed
        }
    }

    pub(super) fn subshell(
        &mut self,
        step: impl FnOnce(&mut Self) -> Allowed<String>,
    ) -> Allowed<String> {
        self.spend(64 * (self.shell.variables.len() + self.shell.functions.len()))?;
        let traps = std::mem::take(&mut self.shell.traps);
        let outer = ShellState {
            traps,
            ..self.shell.clone()
        };
        let printed = step(self).and_then(|printed| {
            for trap in std::mem::take(&mut self.shell.traps) {
                self.line(&trap, None)?;
            }
            Ok(printed)
        });
        self.shell = outer;
        printed
    }
}
