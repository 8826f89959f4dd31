//! From the name of a worktree, branch or pull request to one commit that holds all its work.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::prs;
use super::worktrees::{self, Checkout};
use crate::sys::git::{Git, Oid};
use crate::sys::parallel;
use crate::sys::problem::Problem;

#[derive(Clone, Serialize, Deserialize)]
pub struct Work {
    pub name: String,
    /// Its worktree, if it has one.
    pub path: Option<PathBuf>,
    /// The last commit that its author made.
    pub head: Oid,
    /// That, or a commit on top of it with the uncommitted and untracked files.
    pub commit: Oid,
    /// Its worktree is in the middle of a merge or rebase, so its files are left out.
    #[serde(default)]
    pub midway: bool,
}

/// Says that of a member.
pub const MIDWAY: &str = "in the middle of a merge or rebase, so only its committed work counts";

pub struct Finder {
    git: Git,
    checkouts: Vec<Checkout>,
    pulls: OnceLock<Vec<prs::Pull>>,
    fetching: Mutex<()>,
}

impl Work {
    pub fn has_uncommitted(&self) -> bool {
        self.commit != self.head
    }
}

impl Finder {
    pub fn new(git: Git) -> Result<Self> {
        Ok(Self {
            checkouts: worktrees::checkouts(&git)?,
            git,
            pulls: OnceLock::new(),
            fetching: Mutex::new(()),
        })
    }

    /// The names of the worktrees that have a commit.
    pub fn worktrees(&self) -> Vec<String> {
        self.checkouts
            .iter()
            .filter(|checkout| checkout.head.is_some())
            .map(|checkout| checkout.name.clone())
            .collect()
    }

    /// The project's main line.
    pub fn default_target(&self) -> Result<String> {
        let remote = self.git.ask(&[
            "symbolic-ref",
            "--quiet",
            "--short",
            "refs/remotes/origin/HEAD",
        ])?;
        let local = remote
            .as_deref()
            .and_then(|name| name.strip_prefix("origin/"));
        for name in local.into_iter().chain(["main", "master", "trunk"]) {
            if self.git.resolve(&format!("refs/heads/{name}"))?.is_some() {
                return Ok(name.into());
            }
        }
        let unborn = || Problem::new("no_commits", "the repository has no commits yet").into();
        remote
            .or_else(|| self.worktrees().into_iter().next())
            .ok_or_else(unborn)
    }

    pub fn find_all(&self, names: &[String]) -> Result<Vec<Work>> {
        parallel::map(names, |name| self.find(name.trim()))
            .into_iter()
            .collect()
    }

    fn find(&self, name: &str) -> Result<Work> {
        if let Some(checkout) = self.checkouts.iter().find(|checkout| checkout.name == name) {
            return with_uncommitted(checkout);
        }
        let committed = |name: String, head: Oid| {
            Ok(Work {
                name,
                path: None,
                commit: head.clone(),
                head,
                midway: false,
            })
        };
        if let Some(head) = self.git.resolve(&format!("refs/heads/{name}"))? {
            return committed(name.into(), head);
        }
        if let Some(number) =
            prs::number(name).filter(|_| name.len() < 7 || !name.starts_with(char::is_numeric))
        {
            let _one_at_a_time = self.fetching.lock().unwrap_or_else(PoisonError::into_inner);
            let open = self.pulls.get_or_init(|| prs::open().unwrap_or_default());
            return committed(format!("pr-{number}"), prs::head(&self.git, number, open)?);
        }
        let folder = Path::new(name).canonicalize().ok();
        if let Some(checkout) = self
            .checkouts
            .iter()
            .find(|checkout| folder.as_ref() == Some(&checkout.path))
        {
            return with_uncommitted(checkout);
        }
        let unknown = Problem::new(
            "no_branch",
            format!("no worktree, branch or pull request is named \"{name}\""),
        );
        committed(
            name.into(),
            self.git
                .resolve(&format!("{name}^{{commit}}"))?
                .ok_or(unknown.next("tao standup worktrees"))?,
        )
    }
}

fn with_uncommitted(checkout: &Checkout) -> Result<Work> {
    let Checkout { name, path, .. } = checkout;
    let head = checkout
        .head
        .clone()
        .ok_or_else(|| Problem::new("no_commits", format!("{name} has no commits yet")))?;
    let snapshot = || {
        let (files, repositories) = checkout.uncommitted()?;
        let git = Git::at(path);
        // A stash that conflicts leaves no sign but in the index.
        let midway = checkout.is_midway()
            || (!files.is_empty() && !git.run(&["ls-files", "--unmerged"])?.is_empty());
        if files.is_empty() || midway {
            return anyhow::Ok((head.clone(), midway));
        }
        let mut tree = git.snapshot()?;
        // A worktree that lies inside this one is not its work.
        if !repositories.is_empty() {
            tree = git.overlay(
                &tree,
                &head,
                &repositories
                    .iter()
                    .map(|path| path.trim_end_matches('/'))
                    .collect::<Vec<_>>(),
            )?;
        }
        if tree == git.tree_of(&head)? {
            return Ok((head.clone(), false));
        }
        Ok((
            git.commit_tree(&tree, &[&head], &format!("Uncommitted work in {name}"))?,
            false,
        ))
    };
    let (commit, midway) =
        snapshot().with_context(|| format!("cannot read the worktree {}", path.display()))?;
    Ok(Work {
        name: name.clone(),
        path: Some(path.clone()),
        head,
        commit,
        midway,
    })
}
