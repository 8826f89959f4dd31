//! Following a line of shell without running it: its folder, its variables and what flows down its pipes.

mod builtins;
mod expand;
mod files;
mod processes;
mod program;
mod scripts;
mod servers;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::places::{self, Places, Zone};
use super::shell::{self, Command, Kind, Redirect, Script, Word};
use super::{Reach, Scope, UNKNOWN, Verdict};
use crate::model::Rule;

const MAX_BYTES: usize = 1 << 20;
const MAX_DEPTH: usize = 48;
/// Bounds the work on loops, functions and variables that multiply. A byte costs one.
const FUEL: usize = 16 << 20;
const FUEL_PER_STEP: usize = 1 << 10;

/// What a command is given on stdin, if anything.
type Input<'a> = Option<&'a str>;

pub struct Walk<'a> {
    scope: &'a Scope<'a>,
    places: Places<'a>,
    shell: Shell,
    /// The files that the line itself has written so far, in case it goes on to run them.
    written: BTreeMap<PathBuf, Rc<str>>,
    /// The names of the containers, images and sessions that the line itself has made.
    created: Vec<String>,
    /// Whether the line has looked processes up by name, as `pgrep` does.
    found_processes: bool,
    reach: Reach,
    depth: usize,
    fuel: usize,
}

/// All that a subshell forgets when it ends.
#[derive(Clone, Default)]
struct Shell {
    cwd: Option<PathBuf>,
    variables: BTreeMap<String, Rc<str>>,
    functions: BTreeMap<String, Rc<Command>>,
    traps: Vec<String>,
    /// The trusted command that a wrapper such as `timeout` is about to run.
    trusted: Vec<String>,
    /// In a package script or a make target.
    by_project: bool,
    /// In a container or on another machine: the folders there that are folders here, each with its path here.
    elsewhere: Option<Vec<(PathBuf, PathBuf)>>,
}

impl<'a> Walk<'a> {
    pub fn through(text: &str, places: Places<'a>) -> Verdict<Reach> {
        let scope = places.scope;
        if scope.trusted.iter().any(|line| line.trim() == text.trim()) {
            return Ok(Reach::Unknown);
        }
        let shell = Shell {
            cwd: Some(scope.cwd.to_owned()),
            ..Shell::default()
        };
        let written = BTreeMap::new();
        let mut walk = Self {
            scope,
            places,
            shell,
            written,
            created: Vec::new(),
            found_processes: false,
            reach: Reach::Reads,
            depth: 0,
            fuel: FUEL,
        };
        walk.subshell(|walk| walk.line(text, None))?;
        Ok(walk.reach)
    }

    /// Follows some text in this shell. Like every step, it answers with what would be printed.
    fn line(&mut self, text: &str, input: Input) -> Verdict<String> {
        if text.len() > MAX_BYTES {
            return Err(Rule::Rephrase);
        }
        self.spend(text.len())?;
        self.script(&shell::parse(text, self.scope.trusted)?, input)
    }

    fn script(&mut self, script: &Script, input: Input) -> Verdict<String> {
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
        self.spend(printed.len()).map(|()| printed)
    }

    fn command(&mut self, command: &Command, input: Input) -> Verdict<String> {
        let (mut fed, mut files) = (None, Vec::new());
        for redirect in &command.redirects {
            match redirect {
                Redirect::Feed(body) => {
                    fed = Some(
                        body.get()
                            .map_or(Ok(String::new()), |body| self.text(body))?,
                    )
                }
                Redirect::Read(file) => {
                    fed = Some(self.text(file).map(|file| self.content(&file))?)
                }
                Redirect::Write {
                    target,
                    stdout,
                    appends,
                    trusted,
                } => {
                    let file = self.text(target)?;
                    let has_content = || {
                        places::absolute(self.cwd(), &file)
                            .is_some_and(|path| path.metadata().is_ok_and(|file| file.len() > 0))
                    };
                    let empties = !appends && command.does_nothing() && has_content();
                    self.excusing(*trusted, |walk| {
                        if empties {
                            walk.remove(&file)
                        } else {
                            walk.write(&file)
                        }
                    })?;
                    files.extend(stdout.then_some(file));
                }
            }
        }
        let printed = self.deeper(|walk| walk.kind(&command.kind, fed.as_deref().or(input)))?;
        files
            .iter()
            .try_for_each(|file| self.remember(file, &printed))?;
        Ok(if files.is_empty() {
            printed
        } else {
            String::new()
        })
    }

    fn kind(&mut self, kind: &Kind, input: Input) -> Verdict<String> {
        match kind {
            Kind::Simple {
                words,
                trusted_from: Some(from @ 1..),
            } if !words[0].assigns() => {
                self.shell.trusted = self.fields(&words[*from..])?;
                let printed = self.simple(words, input);
                self.shell.trusted.clear();
                return printed;
            }
            Kind::Simple {
                words,
                trusted_from,
            } => {
                return self.excusing(*trusted_from == Some(0), |walk| walk.simple(words, input));
            }
            Kind::Group(script) => return self.script(script, input),
            Kind::Subshell(script) => return self.subshell(|walk| walk.script(script, input)),
            Kind::For { name, words, body } => {
                let mut printed = String::new();
                for value in self.fields(words)? {
                    self.set(name, &value);
                    printed += &self.script(body, input)?;
                }
                return Ok(printed);
            }
            Kind::Function { name, body } => {
                drop(self.shell.functions.insert(name.clone(), Rc::clone(body)))
            }
            Kind::Test(words) => drop(self.fields(words)?),
        }
        Ok(String::new())
    }

    fn simple(&mut self, words: &[Word], input: Input) -> Verdict<String> {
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
    fn excusing<T: Default>(
        &mut self,
        trusted: bool,
        step: impl FnOnce(&mut Self) -> Verdict<T>,
    ) -> Verdict<T> {
        let excused = trusted
            && self.shell.elsewhere.is_none()
            && matches!(self.zone("."), Some(Zone::Own | Zone::Scratch));
        step(self).or_else(|rule| if excused { Ok(T::default()) } else { Err(rule) })
    }

    fn subshell(&mut self, step: impl FnOnce(&mut Self) -> Verdict<String>) -> Verdict<String> {
        self.spend(64 * (self.shell.variables.len() + self.shell.functions.len()))?;
        let traps = std::mem::take(&mut self.shell.traps);
        let outer = Shell {
            traps,
            ..self.shell.clone()
        };
        let printed = step(self).and_then(|printed| {
            let traps = std::mem::take(&mut self.shell.traps);
            traps
                .iter()
                .try_for_each(|trap| self.line(trap, None).map(drop))
                .map(|()| printed)
        });
        self.shell = outer;
        printed
    }

    fn deeper(&mut self, step: impl FnOnce(&mut Self) -> Verdict<String>) -> Verdict<String> {
        self.spend(FUEL_PER_STEP)?;
        self.depth += 1;
        let printed = if self.depth > MAX_DEPTH {
            Err(Rule::Rephrase)
        } else {
            step(self)
        };
        self.depth -= 1;
        printed
    }

    fn spend(&mut self, fuel: usize) -> Verdict {
        self.fuel = self.fuel.saturating_sub(fuel);
        if self.fuel == 0 {
            Err(Rule::Rephrase)
        } else {
            Ok(())
        }
    }

    fn reaches(&mut self, reach: Reach) {
        self.reach = self.reach.max(reach);
    }

    fn cwd(&self) -> Option<&Path> {
        self.shell.cwd.as_deref()
    }

    fn zone(&self, path: &str) -> Option<Zone> {
        self.places.zone(self.cwd(), path)
    }

    fn enter(&mut self, folder: &str) {
        self.set(
            "OLDPWD",
            &self.variable("PWD").unwrap_or_else(|| UNKNOWN.to_owned()),
        );
        let short = |path: &PathBuf| path.as_os_str().len() < 4096;
        self.shell.cwd = places::absolute(self.cwd(), folder)
            .filter(short)
            .map(|path| places::real(&path));
    }

    fn remember(&mut self, file: &str, content: &str) -> Verdict {
        self.spend(content.len())?;
        if let Some(path) = places::absolute(self.cwd(), file) {
            let before = self
                .written
                .get(&path)
                .filter(|before| before.len() < 1 << 16)
                .map_or("", |before| before);
            self.written
                .insert(path, format!("{before}{content}").into());
        }
        Ok(())
    }

    fn recall(&self, file: &str) -> Option<Rc<str>> {
        self.written
            .get(&places::absolute(self.cwd(), file)?)
            .filter(|text| text.trim() != UNKNOWN)
            .cloned()
    }

    fn content(&self, file: &str) -> String {
        self.recall(file).as_deref().unwrap_or(UNKNOWN).to_owned()
    }
}
