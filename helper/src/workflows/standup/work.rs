//! From the name of a worktree, branch or pull request to one commit that holds all its work.

use std::path::PathBuf;
use std::sync::{Mutex, OnceLock, PoisonError};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::worktrees::{self, Checkout};
use super::{prs, wording};
use crate::sys::git::{Git, Oid};
use crate::sys::parallel;
use crate::workspace::Project;
use crate::workspace::snapshot::Snapshot;

#[derive(Clone, Serialize, Deserialize)]
pub struct BranchWork {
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
    /// Its new files that look like secrets, and are left out.
    #[serde(default)]
    pub secrets: Vec<String>,
}

pub struct WorkFinder {
    git: Git,
    checkouts: Vec<Checkout>,
    pulls: OnceLock<Vec<prs::Pull>>,
    fetching: Mutex<()>,
}

impl BranchWork {
    fn committed(name: &str, head: Oid) -> Self {
        Self {
            name: name.into(),
            path: None,
            commit: head.clone(),
            head,
            midway: false,
            secrets: Vec::new(),
        }
    }

    pub fn has_uncommitted(&self) -> bool {
        self.commit != self.head
    }
}

impl WorkFinder {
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

    /// The branch to merge into: the one that was named, or else the project's main line.
    pub fn target(&self, named: Option<String>) -> Result<String> {
        if let Some(named) = named {
            return Ok(named);
        }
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
        let fallback = remote.or(self.worktrees().into_iter().next());
        Ok(fallback.ok_or(wording::empty_repository())?)
    }

    pub fn find_all(&self, names: &[String]) -> Result<Vec<BranchWork>> {
        parallel::map(names, |name| self.find(name.trim()))
            .into_iter()
            .collect()
    }

    /// One of the user's own worktrees or branches.
    pub fn find_own(&self, name: &str) -> Result<Option<BranchWork>> {
        if let Some(checkout) = self.checkouts.iter().find(|checkout| checkout.name == name) {
            return work_in(checkout).map(Some);
        }
        let head = self.git.resolve(&format!("refs/heads/{name}"))?;
        Ok(head.map(|head| BranchWork::committed(name, head)))
    }

    fn find(&self, name: &str) -> Result<BranchWork> {
        if let Some(work) = self.find_own(name)? {
            return Ok(work);
        }
        // Seven digits or more are a commit's hash.
        if let Some(number) = prs::number(name)
            && (name.len() < 7 || !name.starts_with(char::is_numeric))
        {
            let _one_at_a_time = self.fetching.lock().unwrap_or_else(PoisonError::into_inner);
            let open = self.pulls.get_or_init(|| prs::open().unwrap_or_default());
            let head = prs::head(&self.git, number, open)?;
            return Ok(BranchWork::committed(&format!("pr-{number}"), head));
        }
        if let Ok(folder) = dunce::canonicalize(name)
            && let Some(checkout) = self
                .checkouts
                .iter()
                .find(|checkout| checkout.path == folder)
        {
            return work_in(checkout);
        }
        let commit = self.git.resolve(&format!("{name}^{{commit}}"))?;
        Ok(BranchWork::committed(
            name,
            commit.ok_or(wording::unknown_name(name))?,
        ))
    }
}

fn work_in(checkout: &Checkout) -> Result<BranchWork> {
    let head = checkout
        .head
        .clone()
        .ok_or(wording::no_commits(&checkout.name))?;
    let mut work = BranchWork::committed(&checkout.name, head);
    work.path = Some(checkout.path.clone());
    add_uncommitted(&mut work, checkout)
        .map_err(|error| wording::unreadable_worktree(&checkout.path, &error))?;
    Ok(work)
}

fn add_uncommitted(work: &mut BranchWork, checkout: &Checkout) -> Result<()> {
    let (files, repositories) = checkout.uncommitted()?;
    let git = Git::at(&checkout.path);
    // A stash that conflicts leaves no sign but in the index.
    work.midway = checkout.is_midway()
        || (!files.is_empty() && !git.run(&["ls-files", "--unmerged"])?.is_empty());
    if files.is_empty() || work.midway {
        return Ok(());
    }
    let Snapshot { mut tree, secrets } = Snapshot::take(&git)?;
    work.secrets = secrets;
    // A worktree that lies inside this one is not its work.
    if !repositories.is_empty() {
        let folders: Vec<_> = repositories
            .iter()
            .map(|path| path.trim_end_matches('/'))
            .collect();
        tree = git.overlay(&tree, &work.head, &folders)?;
    }
    if tree != git.tree_of(&work.head)? {
        work.commit = git.commit_tree_as(
            Project::find(&checkout.path).lent_identity(),
            &tree,
            &[&work.head],
            &format!("Uncommitted work in {}", work.name),
        )?;
    }
    Ok(())
}
