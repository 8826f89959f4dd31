//! Which of a project's loops is meant, and where its state is kept.
//!
//! A project has at most one loop with no name, and any number with one.

use std::fs;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::refusals;
use crate::engine::{Chat, Run};
use crate::model::Workflow;
use crate::sys::repo;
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
        let (project, here) = (Project::find(&place.root), repo::current_dir()?);
        for other in place.named_loops() {
            // Another loop's damaged run is no concern of this one.
            let Ok(Some(run)) = Run::open(&project, &other.run_name()) else {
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

    /// The same project's loop with no name.
    pub fn unnamed(&self) -> Self {
        Self {
            root: self.root.clone(),
            name: None,
        }
    }

    /// The project's loops that have a name, in the order of their names.
    pub fn named_loops(&self) -> Vec<Self> {
        let mut loops = Vec::new();
        let files = fs::read_dir(self.root.join(NAMED_STATES));
        for file in files.into_iter().flatten().flatten() {
            if let Some(name) = file.file_name().to_string_lossy().strip_suffix(".md")
                && checked_name(name).is_ok_and(|checked| checked == name)
            {
                loops.push(Self {
                    root: self.root.clone(),
                    name: Some(name.to_owned()),
                });
            }
        }
        loops.sort_by(|one, other| one.name.cmp(&other.name));
        loops
    }

    /// The names of the project's loops, less this one's.
    pub fn other_names(&self) -> Vec<String> {
        let others = self.named_loops().into_iter();
        let names = others.filter(|other| other.name != self.name);
        names.filter_map(|other| other.name).collect()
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
}

/// A name becomes part of a file's and a branch's. It is put in lower case, since many disks ignore case.
fn checked_name(name: &str) -> Result<String> {
    let is_word = |word: &str| !word.is_empty() && word.chars().all(char::is_alphanumeric);
    ensure!(
        name.split(['-', '_']).all(is_word) && name.chars().count() <= LONGEST_NAME,
        refusals::bad_name(name, LONGEST_NAME)
    );
    Ok(name.to_lowercase())
}
