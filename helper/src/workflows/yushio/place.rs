//! Which of a project's loops is meant, and where its state is kept.
//!
//! A project has at most one loop with no name, and any number with one.

use std::fs;
use std::path::PathBuf;

use anyhow::{Result, bail};

use crate::engine::{Chat, Run};
use crate::model::Workflow;
use crate::sys::problem::Problem;
use crate::sys::repo;
use crate::sys::text::{Phrase, phrase};
use crate::workspace::Project;

pub const FOLDER: &str = ".yushio";
const UNNAMED_STATE: &str = ".yushio/loop-state.md";
const NAMED_STATES: &str = ".yushio/loops";
const LONGEST_NAME: usize = 40;

/// One loop of a project, whether or not it has been set up.
#[derive(Debug, Clone)]
pub struct LoopPlace {
    /// The checkout that holds the state of all the project's loops, from whichever worktree tao is called.
    pub root: PathBuf,
    pub name: Option<String>,
}

impl LoopPlace {
    /// The current project's loop of that name, or its loop with no name.
    pub fn named(name: Option<&str>) -> Result<Self> {
        let project = Project::current()?;
        let any_run = Run::all(&project, Workflow::Yushio).flatten().next();
        Ok(Self {
            root: any_run.map_or(project.root, |run| run.project.root),
            name: name.map(checked_name).transpose()?,
        })
    }

    /// As [`Self::named`], but a caller that names no loop and is in the middle of a round means that round's.
    pub fn meant(name: Option<&str>) -> Result<Self> {
        let place = Self::named(name)?;
        if name.is_some() {
            return Ok(place);
        }
        let here = repo::current_dir()?;
        for name in place.other_names() {
            let other = place.sibling(Some(name));
            // Another loop's damaged run is no concern of this one.
            let Ok(Some(run)) = other.run() else {
                continue;
            };
            let state = run.state()?;
            if here.starts_with(run.worktree(1).path)
                || Chat::current().is_some_and(|chat| chat.owns(&state))
            {
                return Ok(other);
            }
        }
        Ok(place)
    }

    pub fn of_run(run: &Run) -> Self {
        let name = run.name.split_once('-').map(|(_, name)| name.to_owned());
        Self {
            root: run.project.root.clone(),
            name,
        }
    }

    /// Another loop of the same project.
    pub fn sibling(&self, name: Option<String>) -> Self {
        let root = self.root.clone();
        Self { root, name }
    }

    /// The names of the project's loops, in order, less this one's.
    pub fn other_names(&self) -> Vec<String> {
        let mut names = Vec::new();
        let files = fs::read_dir(self.root.join(NAMED_STATES));
        for file in files.into_iter().flatten().flatten() {
            if let Some(name) = file.file_name().to_string_lossy().strip_suffix(".md")
                && checked_name(name).is_ok_and(|checked| checked == name)
                && self.name.as_deref() != Some(name)
            {
                names.push(name.to_owned());
            }
        }
        names.sort();
        names
    }

    /// `None` until the loop has been set up in this clone.
    pub fn run(&self) -> Result<Option<Run>> {
        Run::open(&Project::find(&self.root), &self.run_name())
    }

    /// The state file's path from the root.
    pub fn state_file(&self) -> String {
        match &self.name {
            Some(name) => format!("{NAMED_STATES}/{name}.md"),
            None => UNNAMED_STATE.to_owned(),
        }
    }

    pub fn run_name(&self) -> String {
        let workflow = Workflow::Yushio.name();
        match &self.name {
            Some(name) => format!("{workflow}-{name}"),
            None => workflow.to_owned(),
        }
    }

    /// How each of this loop's commands starts.
    pub fn command(&self) -> String {
        match &self.name {
            Some(name) => format!("tao yushio --loop {name}"),
            None => "tao yushio".to_owned(),
        }
    }

    /// An error that one of this loop's commands gets past.
    pub fn refusal(&self, code: &'static str, message: Phrase, command: &str) -> Problem {
        Problem::new(code, message).next(format!("{} {command}", self.command()))
    }
}

/// A name becomes part of a file's and a branch's. It is put in lower case, since many disks ignore case.
fn checked_name(name: &str) -> Result<String> {
    let is_word = |word: &str| !word.is_empty() && word.chars().all(char::is_alphanumeric);
    if !name.split(['-', '_']).all(is_word) || name.chars().count() > LONGEST_NAME {
        let message = phrase!(
            "\"{name}\" cannot name a loop: use at most {LONGEST_NAME} letters and digits, with - or _ between words",
            "“{name}”不能作为循环的名字：只能用文字和数字，词之间用 - 或 _，最多 {LONGEST_NAME} 个字符"
        );
        bail!(Problem::usage(message));
    }
    Ok(name.to_lowercase())
}
