//! Finding runs: those of one project, and the projects on this machine that have any.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;

use super::branch::WorkBranch;
use super::journal::Journal;
use super::run::{JOURNAL, Run, RunLock};
use crate::model::Workflow;
use crate::sys::{file, home, language, text};
use crate::workspace::{Project, RunSettings};

impl Run {
    /// `None` when the project has no run of that name.
    pub fn open(project: &Project, name: &str) -> Result<Option<Self>> {
        let Some(journal) = Journal::open(Self::journal_path(project, name))? else {
            return Ok(None);
        };
        language::note(journal.state().terms.language);
        let project = project.sibling(&journal.state().header.checkout);
        let run = Self {
            name: name.to_owned(),
            settings: RunSettings::load(&project.root)?,
            dir: project.runs_dir().join(name),
            journal: journal.into(),
            project,
        };
        // A landing that is announced, and that nobody is making, was cut short by a crash.
        if run.state()?.advancing.is_some()
            && let Some(_landing) = run.try_lock(RunLock::Landing)?
        {
            WorkBranch::of(&run).finish_advance()?;
        }
        Ok(Some(run))
    }

    pub fn journal_path(project: &Project, name: &str) -> PathBuf {
        project.runs_dir().join(name).join(JOURNAL)
    }

    /// The newest run of a workflow.
    pub fn latest(project: &Project, workflow: Workflow) -> Result<Option<Self>> {
        Self::all(project, workflow).next().transpose()
    }

    /// The runs of a workflow, newest first.
    pub fn all(project: &Project, workflow: Workflow) -> impl Iterator<Item = Result<Self>> {
        Self::names(project, workflow)
            .into_iter()
            .filter_map(|name| Self::open(project, &name).transpose())
    }

    /// The names of a workflow's runs, newest first. It opens none.
    pub fn names(project: &Project, workflow: Workflow) -> Vec<String> {
        let mut names = Vec::new();
        for entry in fs::read_dir(project.runs_dir())
            .into_iter()
            .flatten()
            .flatten()
        {
            let name = entry.file_name().to_string_lossy().into_owned();
            if name.starts_with(workflow.name()) {
                names.push(name);
            }
        }
        // By their numbers, so that the tenth night of a day comes after the second.
        names.sort_by_cached_key(|name| {
            let numbers = name.split('-').filter_map(|part| part.parse().ok());
            numbers.collect::<Vec<u32>>()
        });
        names.reverse();
        names
    }
}

/// Notes that a project has a run, for [`known_projects`]. A run works without it, so a failure is no error.
pub fn register(project: &Project) {
    let note = projects_dir().join(text::digest(&project.root.to_string_lossy()));
    if let Ok(root) = serde_json::to_vec(&project.root) {
        let _ = file::write_derived(&note, root);
    }
}

/// The projects in which a run was made or driven, and that are still there.
pub fn known_projects() -> Vec<Project> {
    let mut projects = Vec::new();
    for note in fs::read_dir(projects_dir()).into_iter().flatten().flatten() {
        if let Ok(bytes) = fs::read(note.path())
            && let Ok(root) = serde_json::from_slice::<PathBuf>(&bytes)
            && root.is_dir()
        {
            projects.push(Project::find(&root));
        }
    }
    projects
}

fn projects_dir() -> PathBuf {
    home::tao().join("projects")
}
