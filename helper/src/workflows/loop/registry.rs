//! The repositories that the loop works on.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use jiff::Timestamp;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::store;
use crate::engine::Run;
use crate::model::{Agent, Workflow};
use crate::sys::file::{self, Lock};
use crate::sys::home;
use crate::sys::problem::{self, Problem};
use crate::sys::repo::Repo;
use crate::sys::stamp::Stamp;
use crate::sys::text::{Language, Phrase, phrase, shell_word};
use crate::workspace::Project;

const FILE: &str = "fleet.json";

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Registry {
    pub repos: Vec<RegisteredRepo>,
    /// The agent that was last named on a command line, so that a restart never changes it unasked.
    pub agent: Option<Agent>,
    /// What removed repositories had spent on a day. It still counts against that day's budget.
    pub spent_by_removed: Option<(Date, f64)>,
    /// While all are paused at once: those that the user has paused by name, which resuming all leaves paused.
    pub paused_by_name: Option<Vec<PathBuf>>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RegisteredRepo {
    pub name: String,
    pub path: PathBuf,
    pub paused: bool,
    /// The token that confirms its removal, and when that expires.
    pub removal: Option<(String, Timestamp)>,
}

impl Registry {
    pub fn load() -> Result<Self> {
        store::read(&store::path(FILE))
    }

    pub fn stamp() -> Stamp {
        Stamp::of(&store::path(FILE))
    }

    /// Reads, changes and writes it with no other writer in between.
    pub fn edit<T>(change: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let _writer = Lock::wait(&store::path("fleet.lock"))?;
        let mut registry = Self::load()?;
        let answer = change(&mut registry)?;
        file::write(&store::path(FILE), store::encode(&registry)?)?;
        Ok(answer)
    }

    /// Registers a checkout unless it is there already, and returns its name.
    pub fn add(&mut self, path: &Path) -> String {
        if let Some(repo) = self.at(path) {
            return repo.name.clone();
        }
        let folder = path
            .file_name()
            .unwrap_or("root".as_ref())
            .to_string_lossy();
        let (mut name, mut count) = (folder.to_string(), 1);
        // A name is also a file's name, and many disks ignore case.
        while self
            .repos
            .iter()
            .any(|repo| repo.name.to_lowercase() == name.to_lowercase())
        {
            count += 1;
            name = format!("{folder}-{count}");
        }
        self.repos.push(RegisteredRepo {
            name: name.clone(),
            path: path.to_owned(),
            ..RegisteredRepo::default()
        });
        name
    }

    pub fn at(&self, path: &Path) -> Option<&RegisteredRepo> {
        self.repos.iter().find(|repo| repo.path == path)
    }

    /// The repository with this name, or at or around this path.
    pub fn find(&self, name: &str) -> Result<RegisteredRepo> {
        let by_path = || {
            let path = home::expand(name);
            self.at(&dunce::canonicalize(&path).map_or(path, |dir| Project::find(&dir).root))
        };
        let Some(repo) = self
            .repos
            .iter()
            .find(|repo| repo.name == name)
            .or_else(by_path)
        else {
            let message = phrase!(
                "the loop has no repository {name}",
                "循环里没有 {name} 这个仓库"
            );
            bail!(Problem::new("no_repo", message).next("tao loop status"));
        };
        Ok(repo.clone())
    }

    /// Takes in a changed copy of one of its repositories.
    pub fn update(&mut self, changed: &RegisteredRepo) {
        for repo in self
            .repos
            .iter_mut()
            .filter(|repo| repo.path == changed.path)
        {
            repo.clone_from(changed);
        }
    }

    /// The one repository named, or else all of them.
    pub fn select(&self, name: Option<&str>) -> Result<Vec<RegisteredRepo>> {
        match name {
            Some(name) => Ok(vec![self.find(name)?]),
            None if self.repos.is_empty() => {
                let message = phrase!("the loop has no repositories", "循环里还没有仓库");
                bail!(Problem::new("no_repos", message).next("tao loop discover --root DIR"))
            }
            None => Ok(self.repos.clone()),
        }
    }
}

impl RegisteredRepo {
    /// Fails when the checkout is gone, where a search would find some repository around it.
    pub fn project(&self) -> Result<Project> {
        if Repo::at(&self.path).is_none() {
            let path = self.path.display();
            let message = phrase!(
                "{path} is no longer a git repository",
                "{path} 已经不是 git 仓库"
            );
            bail!(Problem::new("no_repository", message).next(self.command("remove-plan")));
        }
        Ok(Project::find(&self.path))
    }

    /// `None` until its plan has been ingested.
    pub fn run(&self) -> Result<Option<Run>> {
        Run::open(&self.project()?, Workflow::Loop.name())
    }

    pub fn command(&self, verb: &str) -> String {
        format!("tao loop {verb} {}", shell_word(&self.name))
    }

    /// Held while its plan files are read and written.
    pub fn plan_lock(&self) -> PathBuf {
        self.file("plan.lock")
    }

    /// Held while it is being worked.
    pub fn work_lock(&self) -> PathBuf {
        self.file("visit.lock")
    }

    /// The loop's own files on it. Each can be made again.
    pub fn file(&self, name: &str) -> PathBuf {
        store::path("repos").join(&self.name).join(name)
    }

    /// The error that last kept it from being read or worked.
    pub fn trouble(&self, language: Language) -> Option<String> {
        fs::read_to_string(self.trouble_file(language)).ok()
    }

    /// Keeps an error for every status view, or clears the last one.
    pub fn note<T>(&self, result: &Result<T>) {
        for language in [Language::En, Language::Zh] {
            let path = self.trouble_file(language);
            let _ = match result {
                Ok(_) => fs::remove_file(path).map_err(Into::into),
                Err(error) => file::write_derived(&path, problem::with_next_step(error, language)),
            };
        }
    }

    fn trouble_file(&self, language: Language) -> PathBuf {
        self.file(language.pick("trouble", "trouble.zh"))
    }
}

/// An error on one line, with the step that gets past it.
pub fn describe(error: &anyhow::Error) -> Phrase {
    Phrase::from_fn(|language| problem::with_next_step(error, language))
}

/// The loop's repositories that are still there.
pub fn projects() -> Vec<Project> {
    let repos = Registry::load().unwrap_or_default().repos;
    repos.iter().flat_map(RegisteredRepo::project).collect()
}
