//! Finding the user's repositories in a folder, and what each has written down.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde::Serialize;
use walkdir::WalkDir;

use super::documents::{self, Document, Weight};
use super::registry::{Registry, describe};
use super::{list, settings};
use crate::sys::git::Git;
use crate::sys::problem::Problem;
use crate::sys::repo::{Repo, is_tao_worktree};
use crate::sys::text::{counted, shell_word};
use crate::sys::{home, parallel};
use crate::workspace::Project;

const DEPTH: usize = 4;
const NOT_PROJECTS: [&str; 5] = ["node_modules", "vendor", "target", "venv", "Library"];
/// How many of a repository's files without tasks `scan` names in its text.
const NAMED: usize = 12;

#[derive(Serialize)]
pub struct Discovered {
    repos: Vec<Found>,
    left_out: Vec<LeftOut>,
    next: String,
}

#[derive(Serialize)]
struct Found {
    name: String,
    path: PathBuf,
}

#[derive(Serialize)]
struct LeftOut {
    path: String,
    reason: String,
}

/// Registers the user's repositories under `root`.
pub fn discover(root: &Path) -> Result<Discovered> {
    let (own, left_out) = search(root)?;
    let repos = Registry::edit(|registry| {
        Ok(own
            .into_iter()
            .map(|path| Found {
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
    let (mut repos, mut walk) = (
        Vec::new(),
        WalkDir::new(&root)
            .max_depth(DEPTH)
            .sort_by_file_name()
            .into_iter(),
    );
    while let Some(entry) = walk.next() {
        let Some(entry) = entry.ok().filter(|entry| entry.path().is_dir()) else {
            continue;
        };
        let name = entry.file_name().to_string_lossy();
        let is_hidden = entry.depth() > 0 && name.starts_with('.') || is_tao_worktree(entry.path());
        let repo = entry
            .path()
            .canonicalize()
            .ok()
            .and_then(|path| Repo::at(&path))
            .filter(|_| !is_hidden);
        let is_dead_end = is_hidden || repo.is_some() || NOT_PROJECTS.contains(&&*name);
        if is_dead_end && entry.depth() > 0 && entry.file_type().is_dir() {
            walk.skip_current_dir();
        }
        repos.extend(repo.filter(|repo| repos.iter().all(|other: &Repo| other.root != repo.root)));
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
        objection(repo, is_chosen).map_or_else(
            |error| Some(describe(&error)),
            |reason| reason.map(String::from),
        )
    });
    let (mut own, mut left_out) = (Vec::new(), Vec::new());
    for (repo, objection) in repos.into_iter().zip(objections) {
        match objection {
            None => own.push(repo.root),
            Some(reason) => left_out.push(LeftOut {
                path: repo.root.display().to_string(),
                reason,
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
    } else {
        is_strangers(&repo.git())?.then_some("a clone that you have never committed to")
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

impl fmt::Display for Discovered {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} registered", self.repos.len())?;
        list(f, &self.repos, |repo| {
            format!("{}  {}", repo.name, repo.path.display())
        })?;
        list(f, &self.left_out, |repo| {
            format!("left out: {} ({})", repo.path, repo.reason)
        })?;
        if !self.left_out.is_empty() {
            writeln!(f, "to take a clone in, name it as --root")?;
        }
        writeln!(f, "next: {}", self.next)
    }
}

#[derive(Serialize)]
pub struct Scan {
    repos: Vec<Scanned>,
}

#[derive(Serialize)]
struct Scanned {
    path: PathBuf,
    /// The project's own check, which every task must keep passing.
    check: Option<String>,
    files: Vec<File>,
    problem: Option<String>,
}

#[derive(Serialize)]
struct File {
    path: String,
    is_plan: bool,
    tasks: usize,
    open: usize,
    problem: Option<String>,
}

/// Lists the Markdown files and task tables of the user's repositories under `root`. Reads only.
pub fn scan(root: &Path) -> Result<Scan> {
    Ok(Scan {
        repos: parallel::map(&search(root)?.0, |path| scan_one(&Project::find(path))),
    })
}

fn scan_one(project: &Project) -> Scanned {
    let git = project.git();
    let file = |path: String| {
        let document = Document::read(&git, &path);
        let tasks = document
            .iter()
            .flatten()
            .flat_map(Document::tasks)
            .collect::<Vec<_>>();
        File {
            is_plan: Weight::of(&path) != Weight::Other,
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
    Scanned {
        path: project.root.clone(),
        check: project.checks().into_iter().next(),
        problem: paths.as_ref().err().or(obstacle.as_ref()).map(describe),
        files: paths.unwrap_or_default().into_iter().map(file).collect(),
    }
}

impl fmt::Display for Scan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        list(f, &self.repos, |repo| {
            let check = repo.check.as_deref().unwrap_or("none found");
            let mut lines = vec![repo.path.display().to_string(), format!("check: {check}")];
            lines.extend(
                repo.problem
                    .iter()
                    .map(|problem| format!("problem: {problem}")),
            );
            let (listed, rest): (Vec<_>, Vec<_>) = repo
                .files
                .iter()
                .partition(|file| file.tasks > 0 || file.problem.is_some());
            lines.extend(listed.iter().take(NAMED).map(|file| match &file.problem {
                Some(problem) => format!("unreadable: {problem}"),
                None => format!(
                    "{}: {}, {} open",
                    file.path,
                    counted(file.tasks, "task"),
                    file.open
                ),
            }));
            if listed.iter().all(|file| file.open == 0) {
                lines.push(format!("no open task: write {}", documents::PLAN));
            }
            let mut names: Vec<&str> = rest.iter().map(|file| file.path.as_str()).collect();
            names.sort_by_key(|name| name.matches('/').count());
            let more =
                names.split_off(names.len().min(NAMED)).len() + listed.len().saturating_sub(NAMED);
            let more = if more > 0 {
                format!(" (+{more})")
            } else {
                String::new()
            };
            lines.extend(
                (!names.is_empty()).then(|| format!("other Markdown: {}{more}", names.join(", "))),
            );
            lines.join("\n  ")
        })?;
        writeln!(f, "next: write the plans, then tao loop ingest")
    }
}
