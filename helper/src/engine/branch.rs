//! The work branch: reading its tip, moving it, and taking in the user's commits.

use std::collections::HashSet;
use std::fs;

use anyhow::{Result, bail};

use super::run::{Run, RunLock};
use crate::model::{Advance, Event, Notice};
use crate::sys::git::{Merge, Oid};
use crate::sys::problem::Problem;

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
            Problem::new("no_branch", format!("{branch} has been deleted")).next("start a new run")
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
            let message = format!(
                "{} is checked out, so tao cannot move it",
                self.run.state()?.header.branch
            );
            bail!(Problem::new("branch_in_use", message).next("git switch -"));
        }
        Ok(())
    }

    /// Notes which commits the user's HEAD holds without `tao apply`. With the branch deleted, none waits any more.
    pub fn notice_merges(self) -> Result<()> {
        let state = self.run.state()?;
        let commits = state.commits.iter().map(|(_, commit)| commit.clone());
        let mut merged: Vec<Oid> = commits
            .filter(|commit| !state.applied.contains(commit))
            .collect();
        if merged.is_empty() {
            return Ok(());
        }
        if self.tip().is_ok() {
            let listed: String = merged.iter().map(|commit| format!("{commit}\n")).collect();
            let not_in_head = ["rev-list", "--ignore-missing", "--stdin", "^HEAD"];
            let waiting = self.run.git().feed(&not_in_head, listed.as_bytes())?;
            let waiting: HashSet<&[u8]> = waiting.split(|&byte| byte == b'\n').collect();
            merged.retain(|commit| !waiting.contains(commit.as_bytes()));
        }
        if state.merged != merged.iter().cloned().collect() {
            self.run.record(Event::Merged(merged))?;
        }
        Ok(())
    }

    /// `tree` without a task's commits, or the files in which later work is in the way.
    pub(super) fn without_task(self, id: &str, tree: Oid) -> Result<Merge> {
        let state = self.run.state()?;
        let own = state.commits.iter().rev().filter(|(owner, _)| owner == id);
        self.replay_each(
            tree,
            own.map(|(_, commit)| (commit.to_string(), format!("{commit}^"))),
        )
    }

    /// Brings the user's latest commits into a standing branch.
    pub fn take_in(self) -> Result<()> {
        let run = self.run;
        let _landing = run.lock(RunLock::Landing)?;
        let head = run.project.head()?;
        if run.state()?.took_in == head {
            return Ok(());
        }
        self.require_not_checked_out()?;
        self.notice_merges()?;
        let (git, tip) = (run.git(), self.tip()?);
        if git.is_ancestor(&tip, &head)? {
            self.move_tip(&tip, &head)?;
        } else if !git.is_ancestor(&head, &tip)? {
            let Merge { tree, conflicts } = self.merge_with(&tip, &head)?;
            if !conflicts.is_empty() {
                return run.record(Event::Noticed(Notice::Diverged(conflicts)));
            }
            let merge = git.commit_tree(&tree, &[&tip, &head], "tao: take in the user's branch")?;
            self.move_tip(&tip, &merge)?;
        }
        run.record(Event::TookIn(head))
    }

    /// A plain merge conflicts wherever the user has edited work since applying it. What still waits may yet fit.
    fn merge_with(self, tip: &Oid, head: &Oid) -> Result<Merge> {
        let git = self.run.git();
        let merge = git.merge(tip, head)?;
        if merge.conflicts.is_empty() {
            return Ok(merge);
        }
        let state = self.run.state()?;
        let steps = state
            .unapplied()
            .map(|(_, commit)| (format!("{commit}^"), commit.to_string()));
        self.replay_each(git.tree_of(head)?, steps)
    }

    /// `tree` with the step between each pair of commits made on it, up to the first that conflicts.
    fn replay_each(
        self,
        tree: Oid,
        steps: impl Iterator<Item = (String, String)>,
    ) -> Result<Merge> {
        let mut merge = Merge {
            tree,
            conflicts: Vec::new(),
        };
        for (from, to) in steps {
            merge = self.run.git().replay(&merge.tree, &from, &to)?;
            if !merge.conflicts.is_empty() {
                break;
            }
        }
        Ok(merge)
    }

    fn full_name(self) -> Result<String> {
        Ok(format!("refs/heads/{}", self.run.state()?.header.branch))
    }
}
