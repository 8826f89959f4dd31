//! What the walk knows at one point of a line, and the bounds on its work.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::guard::places::{self, Places, Zone};
use crate::guard::scope::{Allowed, Impact, Scope};
use crate::model::Rule;
use crate::syntax::shell::{ShellCommand, UNKNOWN};

pub const MAX_BYTES: usize = 1 << 20;
const MAX_DEPTH: usize = 48;
/// Bounds the work on loops, functions and variables that multiply. A byte costs one.
const FUEL: usize = 16 << 20;
pub const FUEL_PER_STEP: usize = 1 << 10;

/// What a command is given on stdin, if anything.
pub type Input<'a> = Option<&'a str>;

pub struct Walk<'a> {
    pub scope: &'a Scope<'a>,
    pub places: Places<'a>,
    pub shell: ShellState,
    /// The files that the line itself has written so far, in case it goes on to run them.
    pub written: BTreeMap<PathBuf, Rc<str>>,
    /// The names of the containers, images and sessions that the line itself has made.
    pub created: Vec<String>,
    /// Whether the line has looked processes up by name, as `pgrep` does.
    pub found_processes: bool,
    pub impact: Impact,
    depth: usize,
    pub fuel: usize,
}

/// All that a subshell forgets when it ends.
#[derive(Clone, Default)]
pub struct ShellState {
    pub cwd: Option<PathBuf>,
    pub variables: BTreeMap<String, Rc<str>>,
    pub functions: BTreeMap<String, Rc<ShellCommand>>,
    pub traps: Vec<String>,
    /// The trusted command that a wrapper such as `timeout` is about to run.
    pub trusted: Vec<String>,
    /// In a package script or a make target.
    pub by_project: bool,
    /// In a container or on another machine: the folders there that are folders here, each with its path here.
    pub elsewhere: Option<Vec<(PathBuf, PathBuf)>>,
}

impl<'a> Walk<'a> {
    pub fn new(places: Places<'a>) -> Self {
        let scope = places.scope;
        Self {
            scope,
            places,
            shell: ShellState {
                cwd: Some(scope.cwd.to_owned()),
                ..ShellState::default()
            },
            written: BTreeMap::new(),
            created: Vec::new(),
            found_processes: false,
            impact: Impact::Reads,
            depth: 0,
            fuel: FUEL,
        }
    }

    pub fn deeper(&mut self, step: impl FnOnce(&mut Self) -> Allowed<String>) -> Allowed<String> {
        self.spend(FUEL_PER_STEP)?;
        if self.depth == MAX_DEPTH {
            return Err(Rule::Rephrase);
        }
        self.depth += 1;
        let printed = step(self);
        self.depth -= 1;
        printed
    }

    pub fn spend(&mut self, fuel: usize) -> Allowed {
        self.fuel = self.fuel.saturating_sub(fuel);
        if self.fuel == 0 {
            return Err(Rule::Rephrase);
        }
        Ok(())
    }

    /// Adds to what the line has written to a file. Every branch counts as taken, so nothing is overwritten.
    pub fn remember(&mut self, file: &str, content: &str) -> Allowed {
        self.spend(content.len())?;
        if let Some(path) = places::absolute(self.cwd(), file) {
            let text = self.written.entry(path).or_default();
            let before = if text.len() < 1 << 16 { &**text } else { "" };
            *text = format!("{before}{content}").into();
        }
        Ok(())
    }

    pub fn note_impact(&mut self, impact: Impact) {
        self.impact = self.impact.max(impact);
    }

    pub fn cwd(&self) -> Option<&Path> {
        self.shell.cwd.as_deref()
    }

    pub fn zone(&self, path: &str) -> Option<Zone> {
        self.places.zone(self.cwd(), path)
    }

    pub fn recall(&self, file: &str) -> Option<Rc<str>> {
        self.written
            .get(&places::absolute(self.cwd(), file)?)
            .filter(|text| text.trim() != UNKNOWN)
            .cloned()
    }

    pub fn content(&self, file: &str) -> String {
        self.recall(file).as_deref().unwrap_or(UNKNOWN).to_owned()
    }
}
