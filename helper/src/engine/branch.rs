//! The work branch: reading its tip, moving it, and noticing which of its commits the user has.

use std::fs;

use anyhow::{Result, bail};

use super::merge;
use super::run::Run;
use super::taken::taken_by;
use crate::model::{Advance, Event};
use crate::sys::git::{Merge, Oid};
use crate::sys::problem::Problem;
use crate::sys::text::phrase;

/// The subject of the merges by which tao 0.1.0 brought the user's commits into a standing branch.
const OLD_MERGE: &str = "tao: take in the user's branch";

#[derive(Clone, Copy)]
pub struct WorkBranch<'a> {
    run: &'a Run,
}

impl<'a> WorkBranch<'a> {
    pub fn of(run: &'a Run) -> Self {
        Self { run }
    }

    pub fn tip(self) -> Result<Oid> {
        let branch = self.full_name()?;
        let gone = || {
            let message = phrase!("{branch} has been deleted", "{branch} 已被删除");
            Problem::new("no_branch", message).next(phrase!("start a new run", "重新开始一次运行"))
        };
        Ok(self.run.project.resolve(&branch)?.ok_or_else(gone)?)
    }

    /// Makes the branch where it is missing and nothing is lost by that: after a crash at the very start, or when the
    /// user has deleted a standing branch.
    pub(super) fn restore(self) -> Result<()> {
        let state = self.run.state()?;
        let is_standing = state.header.workflow.is_standing();
        if self.tip().is_ok() || !(is_standing || state.commits.is_empty()) {
            return Ok(());
        }
        let given_up = state.commits.iter().map(|(_, commit)| commit.clone());
        self.run.record(Event::Applied(given_up.collect()))?;
        let start = if is_standing {
            self.run.project.head()?
        } else {
            state.header.base.clone()
        };
        if start != state.took_in {
            self.run.record(Event::TookIn(start.clone()))?;
        }
        self.move_tip("", &start)
    }

    /// Moves the branch, only if it is still at `from`. The caller holds the landing lock, or is making the branch.
    pub(super) fn move_tip(self, from: &str, to: &Oid) -> Result<()> {
        let branch = self.full_name()?;
        // Only tao writes this ref, so a lock file on it is a crash's.
        let _ = fs::remove_file(self.run.project.common_dir().join(format!("{branch}.lock")));
        self.run
            .git()
            .run(&["update-ref", "-m", "tao", &branch, to, from])?;
        Ok(())
    }

    /// Completes a landing that a crash cut short between the journal and the branch. The caller holds the landing lock.
    pub(super) fn finish_advance(self) -> Result<()> {
        let state = self.run.state()?;
        let (Some(Advance { id, from, landing }), Ok(tip)) = (&state.advancing, self.tip()) else {
            return Ok(());
        };
        let commit = landing.commit.as_ref().unwrap_or(from);
        if !self.run.git().is_ancestor(commit, &tip)? {
            if tip != *from || self.is_checked_out()? {
                return Ok(());
            }
            self.move_tip(from, commit)?;
        }
        self.run.record(Event::Landed { id: id.clone() })
    }

    /// Whether the user has the branch checked out, so that moving it would change the ground under their files.
    pub(super) fn is_checked_out(self) -> Result<bool> {
        self.run
            .project
            .is_checked_out(&self.run.state()?.header.branch)
    }

    pub(super) fn require_not_checked_out(self) -> Result<()> {
        if self.is_checked_out()? {
            let state = self.run.state()?;
            let branch = &state.header.branch;
            let message = phrase!(
                "{branch} is checked out, so tao cannot move it",
                "{branch} 已被检出，tao 无法更新它"
            );
            bail!(Problem::new("branch_in_use", message).next("git switch -"));
        }
        Ok(())
    }

    /// Whether the branch is somewhere that tao did not put it.
    pub(super) fn is_changed_by_hand(self) -> Result<bool> {
        let (state, tip) = (self.run.state()?, self.tip()?);
        let mut own = state.commits.iter().map(|(_, commit)| commit);
        if tip == state.took_in
            || state.rebased_from.as_ref() == Some(&tip)
            || own.any(|commit| *commit == tip)
        {
            return Ok(false);
        }
        let read = self.run.git().commits([&tip])?;
        Ok(read.iter().all(|commit| commit.subject() != OLD_MERGE))
    }

    /// Notes which commits the user's HEAD has without `tao apply`. With the branch deleted, none waits any more.
    pub fn notice_merges(self) -> Result<()> {
        let state = self.run.state()?;
        let mut merged: Vec<&Oid> = state.commits.iter().map(|(_, commit)| commit).collect();
        merged.retain(|commit| !state.applied.contains(commit));
        if merged.is_empty() {
            return Ok(());
        }
        let Some(head) = self.run.project.resolve("HEAD")? else {
            return Ok(());
        };
        if self.tip().is_ok() {
            let taken = taken_by(self.run, &head, &merged)?;
            merged.retain(|commit| taken.contains(commit));
        }
        let merged: Vec<Oid> = merged.into_iter().cloned().collect();
        if state.merged != merged.iter().cloned().collect() {
            self.run.record(Event::Merged(merged))?;
        }
        Ok(())
    }

    /// `tree` without a task's commits, or the files in which later work is in the way.
    pub(super) fn without_task(self, id: &str, tree: Oid) -> Result<Merge> {
        let git = self.run.git();
        let mut undone = Merge {
            tree,
            conflicts: Vec::new(),
        };
        for commit in self.run.state()?.commits_of(id).rev() {
            undone = merge::replay(&git, &undone.tree, commit, &format!("{commit}^"))?;
            if !undone.conflicts.is_empty() {
                break;
            }
        }
        Ok(undone)
    }

    fn full_name(self) -> Result<String> {
        Ok(format!("refs/heads/{}", self.run.state()?.header.branch))
    }
}
