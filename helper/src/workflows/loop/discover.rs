//! Finding the user's repositories in a folder, and what each has written down.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde::Serialize;
use walkdir::WalkDir;

use super::documents::{self, Document, DocumentKind};
use super::registry::{Registry, describe};
use super::{settings, wording};
use crate::sys::git::Git;
use crate::sys::marker::is_tao_worktree;
use crate::sys::problem::Problem;
use crate::sys::repo::Repo;
use crate::sys::text::{Phrase, phrase, shell_word};
use crate::sys::{file, home, parallel};
use crate::workspace::Project;

const DEPTH: usize = 4;
const NOT_PROJECTS: [&str; 5] = ["node_modules", "vendor", "target", "venv", "Library"];

#[derive(Serialize)]
pub struct Discovered {
    pub repos: Vec<DiscoveredRepo>,
    pub left_out: Vec<LeftOut>,
    pub next: String,
}

#[derive(Serialize)]
pub struct DiscoveredRepo {
    pub name: String,
    pub path: PathBuf,
}

#[derive(Serialize)]
pub struct LeftOut {
    pub path: String,
    pub reason: Phrase,
}

/// Registers the user's repositories under `root`, or else under the current folder.
pub fn discover(root: Option<&Path>) -> Result<Discovered> {
    let (own, left_out) = search(root)?;
    let mut repos = Vec::new();
    Registry::edit(|registry| {
        for path in own {
            let name = registry.add(&path);
            repos.push(DiscoveredRepo { name, path });
        }
        Ok(())
    })?;
    // A file of comments, where the user would look for the settings.
    if !settings::path().exists() {
        file::write(&settings::path(), include_str!("loop.yaml"))?;
    }
    let mut next = "tao loop scan".to_owned();
    if let Some(root) = root {
        next += &format!(" --root {}", shell_word(&root.to_string_lossy()));
    }
    Ok(Discovered {
        repos,
        left_out,
        next,
    })
}

/// The repositories to work on, and those that are left out.
fn search(named: Option<&Path>) -> Result<(Vec<PathBuf>, Vec<LeftOut>)> {
    let given = named.unwrap_or(Path::new("."));
    let root = dunce::canonicalize(home::expand(given)).ok();
    let Some(root) = root.filter(|root| root.is_dir()) else {
        let path = given.display();
        bail!(Problem::new(
            "no_folder",
            phrase!("{path} is not a folder", "{path} 不是文件夹")
        ));
    };
    let repos = repositories_under(&root);
    if repos.is_empty() {
        bail!(wording::no_repository_under(&root));
    }
    let registry = Registry::load()?;
    let kinds = parallel::map(&repos, |repo| {
        let is_chosen = repo.root == root || registry.at(&repo.root).is_some();
        kind_of(repo, is_chosen).unwrap_or_else(|error| FoundRepo::Unfit(describe(&error)))
    });
    // Where a folder that the user has named holds nothing else, they can only mean its clones.
    let takes_clones = named.is_some() && !kinds.iter().any(|kind| matches!(kind, FoundRepo::Own));
    let (mut own, mut left_out) = (Vec::new(), Vec::new());
    for (repo, kind) in repos.into_iter().zip(kinds) {
        let reason = match kind {
            FoundRepo::Unfit(reason) => reason,
            FoundRepo::StrangersClone if !takes_clones => phrase!(
                "a clone that you have never committed to",
                "克隆来的，你从没在里面提交过"
            ),
            _ => {
                own.push(repo.root);
                continue;
            }
        };
        let path = repo.root.display().to_string();
        left_out.push(LeftOut { path, reason });
    }
    Ok((own, left_out))
}

fn repositories_under(root: &Path) -> Vec<Repo> {
    let mut repos: Vec<Repo> = Vec::new();
    let mut walk = WalkDir::new(root)
        .max_depth(DEPTH)
        .sort_by_file_name()
        .into_iter();
    while let Some(entry) = walk.next() {
        let Some(entry) = entry.ok().filter(|entry| entry.path().is_dir()) else {
            continue;
        };
        let name = entry.file_name().to_string_lossy();
        let is_hidden = entry.depth() > 0 && name.starts_with('.') || is_tao_worktree(entry.path());
        let mut is_dead_end = is_hidden || NOT_PROJECTS.contains(&&*name);
        if !is_hidden
            && let Ok(path) = dunce::canonicalize(entry.path())
            && let Some(repo) = Repo::at(&path)
        {
            is_dead_end = true;
            if repos.iter().all(|other| other.root != repo.root) {
                repos.push(repo);
            }
        }
        if is_dead_end && entry.depth() > 0 && entry.file_type().is_dir() {
            walk.skip_current_dir();
        }
    }
    repos
}

enum FoundRepo {
    Own,
    StrangersClone,
    Unfit(Phrase),
}

/// A checkout that the user has named is theirs, whoever wrote it.
fn kind_of(repo: &Repo, is_chosen: bool) -> Result<FoundRepo> {
    let is_submodule =
        !repo.git_dir.starts_with(&repo.root) && repo.git_dir.iter().any(|part| part == "modules");
    Ok(if repo.root.to_str().is_none() {
        FoundRepo::Unfit(phrase!("its path is not UTF-8", "路径不是 UTF-8"))
    } else if repo.git_dir != repo.common_dir {
        FoundRepo::Unfit(phrase!(
            "a linked worktree of another checkout",
            "它是另一个仓库的工作树"
        ))
    } else if !is_chosen && is_submodule {
        FoundRepo::Unfit(phrase!("a submodule", "它是子模块"))
    } else if !is_chosen && is_strangers(&repo.git())? {
        FoundRepo::StrangersClone
    } else {
        FoundRepo::Own
    })
}

fn is_strangers(git: &Git) -> Result<bool> {
    if git.run(&["remote"])?.is_empty() {
        return Ok(false);
    }
    let identity = git.run(&["var", "GIT_AUTHOR_IDENT"]).unwrap_or_default();
    let Some((name, rest)) = identity.split_once(" <") else {
        return Ok(true);
    };
    let email = rest.split('>').next().unwrap_or_default().to_lowercase();
    // git matches part of a name too, so its answer only narrows the search.
    let by = [format!("--author={name} <"), format!("--author=<{email}>")];
    let authors = git.run(&[
        "log",
        "--all",
        "-20",
        "--fixed-strings",
        "-i",
        "--format=%an%n%ae",
        &by[0],
        &by[1],
    ])?;
    Ok(!authors
        .lines()
        .any(|author| author == name || author.to_lowercase() == email))
}

#[derive(Serialize)]
pub struct Scan {
    pub repos: Vec<ScannedRepo>,
}

#[derive(Serialize)]
pub struct ScannedRepo {
    pub path: PathBuf,
    /// The project's own check, which every task must keep passing.
    pub check: Option<String>,
    pub files: Vec<ScannedFile>,
    pub problem: Option<Phrase>,
}

#[derive(Serialize)]
pub struct ScannedFile {
    pub path: String,
    pub is_plan: bool,
    pub tasks: usize,
    pub open: usize,
    pub problem: Option<Phrase>,
}

/// Lists the Markdown files and task tables of the user's repositories under `root`. Reads only.
pub fn scan(root: Option<&Path>) -> Result<Scan> {
    Ok(Scan {
        repos: parallel::map(&search(root)?.0, |path| scan_one(&Project::find(path))),
    })
}

fn scan_one(project: &Project) -> ScannedRepo {
    let file = |path: String| {
        let document = Document::read(&project.root, &path);
        let tasks = Vec::from_iter(document.iter().flatten().flat_map(Document::tasks));
        ScannedFile {
            is_plan: DocumentKind::of(&path) != DocumentKind::Other,
            tasks: tasks.len(),
            open: tasks
                .iter()
                .filter(|(_, task)| !task.status.is_closed())
                .count(),
            problem: document.as_ref().err().map(describe),
            path,
        }
    };
    let paths = documents::list(&project.git());
    let obstacle = project.obstacle().ok().flatten().map(anyhow::Error::from);
    ScannedRepo {
        path: project.root.clone(),
        check: project.checks().into_iter().next(),
        problem: paths.as_ref().err().or(obstacle.as_ref()).map(describe),
        files: paths.unwrap_or_default().into_iter().map(file).collect(),
    }
}
