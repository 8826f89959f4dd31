//! From the name of a worktree, branch or pull request to one commit that holds all its work.

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::worktrees::{self, Checkout};
use super::{prs, wording};
use crate::sys::git::{Git, Oid};
use crate::sys::parallel;
use crate::sys::text::phrase;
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
    pub checkouts: Vec<Checkout>,
    /// Asked of `gh` when first needed. The lock also keeps fetches apart.
    pulls: Mutex<Option<Vec<prs::Pull>>>,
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
            pulls: Mutex::default(),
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
        Ok(fallback.ok_or(wording::no_commits("HEAD"))?)
    }

    /// Two names for one branch give it once.
    pub fn find_all(&self, names: &[String]) -> Result<Vec<BranchWork>> {
        let mut works: Vec<BranchWork> = Vec::new();
        for work in parallel::map(names, |name| self.find(name.trim())) {
            let work = work?;
            if works.iter().all(|other| other.name != work.name) {
                works.push(work);
            }
        }
        Ok(works)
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
            let mut pulls = self.pulls.lock().unwrap_or_else(PoisonError::into_inner);
            let open = pulls.get_or_insert_with(|| prs::open().unwrap_or_default());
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
    add_uncommitted(&mut work, checkout).with_context(|| {
        let path = checkout.path.display();
        phrase!("cannot read the worktree {path}", "无法读取工作树 {path}")
    })?;
    Ok(work)
}

fn add_uncommitted(work: &mut BranchWork, checkout: &Checkout) -> Result<()> {
    let (project, git) = (Project::find(&checkout.path), Git::at(&checkout.path));
    work.midway = project.obstacle()?.is_some();
    if work.midway || checkout.uncommitted()?.is_empty() {
        return Ok(());
    }
    // A stash that conflicts leaves no sign but in the index.
    if !git.run(&["ls-files", "--unmerged"])?.is_empty() {
        work.midway = true;
        return Ok(());
    }
    let Snapshot { tree, secrets } = Snapshot::take(&git)?;
    work.secrets = secrets;
    if tree != git.tree_of(&work.head)? {
        let message = format!("Uncommitted work in {}", work.name);
        work.commit =
            git.commit_tree_as(project.lent_identity(), &tree, &[&work.head], &message)?;
    }
    Ok(())
}
