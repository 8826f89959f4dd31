//! Finding the user's repositories in a folder, and what each has written down.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde::Serialize;
use walkdir::WalkDir;

use super::documents::{self, Document, DocumentKind};
use super::registry::{Registry, describe};
use super::settings;
use crate::sys::git::Git;
use crate::sys::marker::is_tao_worktree;
use crate::sys::problem::Problem;
use crate::sys::repo::Repo;
use crate::sys::text::shell_word;
use crate::sys::{home, parallel};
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
    pub reason: String,
}

/// Registers the user's repositories under `root`.
pub fn discover(root: &Path) -> Result<Discovered> {
    let (own, left_out) = search(root)?;
    let repos = Registry::edit(|registry| {
        Ok(own
            .into_iter()
            .map(|path| DiscoveredRepo {
                name: registry.add(&path),
                path,
            })
            .collect())
    })?;
    settings::write_example()?;
    let next = format!(
        "tao loop scan --root {}",
        shell_word(&root.to_string_lossy())
    );
    Ok(Discovered {
        repos,
        left_out,
        next,
    })
}

fn search(root: &Path) -> Result<(Vec<PathBuf>, Vec<LeftOut>)> {
    let Some(root) = home::expand(root)
        .canonicalize()
        .ok()
        .filter(|root| root.is_dir())
    else {
        bail!(Problem::new(
            "no_folder",
            format!("{} is not a folder", root.display())
        ));
    };
    let mut repos: Vec<Repo> = Vec::new();
    let mut walk = WalkDir::new(&root)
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
            && let Ok(path) = entry.path().canonicalize()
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
    if repos.is_empty() {
        let message = format!("there is no git repository under {}", root.display());
        bail!(
            Problem::new("no_repos", message)
                .next("name the folder that holds the projects, or run git init in one")
        );
    }
    let registry = Registry::load()?;
    let objections = parallel::map(&repos, |repo| {
        let is_chosen = repo.root == root || registry.at(&repo.root).is_some();
        objection(repo, is_chosen)
    });
    let (mut own, mut left_out) = (Vec::new(), Vec::new());
    for (repo, objection) in repos.into_iter().zip(objections) {
        let path = repo.root.display().to_string();
        match objection {
            Ok(None) => own.push(repo.root),
            Ok(Some(reason)) => left_out.push(LeftOut {
                path,
                reason: reason.to_owned(),
            }),
            Err(error) => left_out.push(LeftOut {
                path,
                reason: describe(&error),
            }),
        }
    }
    Ok((own, left_out))
}

/// Why a checkout is left out. One that the user has named is theirs, whoever wrote it.
fn objection(repo: &Repo, is_chosen: bool) -> Result<Option<&'static str>> {
    Ok(if repo.root.to_str().is_none() {
        Some("its path is not UTF-8")
    } else if repo.git_dir != repo.common_dir {
        Some("a linked worktree of another checkout")
    } else if is_chosen {
        None
    } else if !repo.git_dir.starts_with(&repo.root)
        && repo.git_dir.iter().any(|part| part == "modules")
    {
        Some("a submodule")
    } else if is_strangers(&repo.git())? {
        Some("a clone that you have never committed to")
    } else {
        None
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
    pub problem: Option<String>,
}

#[derive(Serialize)]
pub struct ScannedFile {
    pub path: String,
    pub is_plan: bool,
    pub tasks: usize,
    pub open: usize,
    pub problem: Option<String>,
}

/// Lists the Markdown files and task tables of the user's repositories under `root`. Reads only.
pub fn scan(root: &Path) -> Result<Scan> {
    Ok(Scan {
        repos: parallel::map(&search(root)?.0, |path| scan_one(&Project::find(path))),
    })
}

fn scan_one(project: &Project) -> ScannedRepo {
    let git = project.git();
    let file = |path: String| {
        let document = Document::read(&git, &path);
        let tasks = document
            .iter()
            .flatten()
            .flat_map(Document::tasks)
            .collect::<Vec<_>>();
        ScannedFile {
            is_plan: DocumentKind::of(&path) != DocumentKind::Other,
            tasks: tasks.len(),
            open: tasks
                .iter()
                .filter(|(_, task)| !task.status.is_closed())
                .count(),
            problem: document.err().map(|error| describe(&error)),
            path,
        }
    };
    let paths = documents::list(&git);
    let obstacle = project.obstacle().ok().flatten().map(anyhow::Error::from);
    ScannedRepo {
        path: project.root.clone(),
        check: project.checks().into_iter().next(),
        problem: paths.as_ref().err().or(obstacle.as_ref()).map(describe),
        files: paths.unwrap_or_default().into_iter().map(file).collect(),
    }
}
