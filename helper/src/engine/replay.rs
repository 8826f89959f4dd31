//! Replaying tasks' commits on the user's commit. A standing branch, `tao apply` and a pull request are all made so.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result};

use super::merge;
use super::run::Run;
use crate::model::{State, Task};
use crate::sys::git::{Commit, Merge, Oid};

pub(super) struct Replay {
    /// The user's commit with every task that fits on top of it.
    pub top: Oid,
    /// In order. A commit that would change nothing has none.
    pub steps: Vec<ReplayStep>,
    /// The tasks that were left out whole, in order.
    pub misfits: Vec<Misfit>,
}

pub(super) struct ReplayStep {
    pub id: String,
    pub original: Oid,
    /// The original itself, where that rests on the step before it already.
    pub replayed: Oid,
}

pub(super) struct Misfit {
    pub id: String,
    pub commit: Oid,
    /// The files in which the commit conflicts. There are none if the task only depends on one that does.
    pub paths: Vec<String>,
}

/// Makes commits on no branch. `commits` are the run's, oldest first, each with its task.
pub(super) fn replay(run: &Run, onto: &Oid, commits: &[(String, Oid)]) -> Result<Replay> {
    let state = run.state()?;
    let read = run
        .git()
        .commits(commits.iter().map(|(_, commit)| commit))?;
    let read: HashMap<&Oid, &Commit> = read.iter().map(|it| (&it.id, it)).collect();
    let mut replay = Replay {
        top: onto.clone(),
        steps: Vec::new(),
        misfits: Vec::new(),
    };
    let mut next = 0;
    while let Some((id, commit)) = commits.get(next) {
        next += 1;
        if replay.leaves_out(id) {
            continue;
        }
        let mut dependencies = state.find(id).into_iter().flat_map(|it| &it.spec.depends);
        let paths = if dependencies.any(|other| replay.leaves_out(other)) {
            Vec::new()
        } else {
            let commit = read
                .get(commit)
                .with_context(|| format!("git no longer has {commit}"))?;
            match replay.add(run, id, commit)? {
                Ok(()) => continue,
                Err(paths) => paths,
            }
        };
        replay.misfits.push(Misfit {
            id: id.clone(),
            commit: commit.clone(),
            paths,
        });
        // Half a task is no use, so its earlier commits go too.
        if replay.steps.iter().any(|step| step.id == *id) {
            replay.steps.clear();
            replay.top = onto.clone();
            next = 0;
        }
    }
    Ok(replay)
}

impl Replay {
    pub fn leaves_out(&self, id: &str) -> bool {
        self.misfits.iter().any(|misfit| misfit.id == id)
    }

    /// The tasks that have a step, in order. A standing branch may also have commits from before its run.
    pub fn tasks<'a>(&self, state: &'a State) -> Vec<&'a Task> {
        let mut seen = HashSet::new();
        let firsts = self.steps.iter().filter(|step| seen.insert(&step.id));
        firsts.filter_map(|step| state.find(&step.id)).collect()
    }

    /// Puts a commit's change on top, or returns the files in which it conflicts.
    fn add(&mut self, run: &Run, id: &str, commit: &Commit) -> Result<Result<(), Vec<String>>> {
        let git = run.git();
        if commit.parent == *self.top {
            self.top = commit.id.clone();
        } else {
            let Merge { tree, conflicts } =
                merge::replay(&git, &self.top, &commit.parent, &commit.id)?;
            if !conflicts.is_empty() {
                return Ok(Err(conflicts));
            }
            if tree == git.tree_of(&self.top)? {
                return Ok(Ok(()));
            }
            let author = [
                ("GIT_AUTHOR_NAME", commit.author.name.as_str()),
                ("GIT_AUTHOR_EMAIL", &commit.author.email),
                ("GIT_AUTHOR_DATE", &commit.author.date),
            ];
            let identity = [run.project.lent_identity(), &author].concat();
            self.top = git.commit_tree_as(&identity, &tree, &[&self.top], &commit.message)?;
        }
        self.steps.push(ReplayStep {
            id: id.to_owned(),
            original: commit.id.clone(),
            replayed: self.top.clone(),
        });
        Ok(Ok(()))
    }
}
