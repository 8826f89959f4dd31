//! The work branch: reading its tip, moving it, and taking in the user's commits.

use std::collections::HashSet;
use std::fs;

use anyhow::{Result, bail};

use super::Run;
use crate::model::{Event, Notice};
use crate::sys::file::Lock;
use crate::sys::git::{Merge, Oid};
use crate::sys::problem::Problem;

impl Run {
    fn branch_ref(&self) -> Result<String> {
        Ok(format!("refs/heads/{}", self.state()?.header.branch))
    }

    pub fn tip(&self) -> Result<Oid> {
        let branch = self.branch_ref()?;
        let gone = || {
            Problem::new("no_branch", format!("{branch} has been deleted")).next("start a new run")
        };
        self.project.resolve(&branch)?.ok_or_else(|| gone().into())
    }

    /// Makes the branch where it is missing and nothing is lost by that: after a crash at the very start, or when the
    /// user has deleted a standing branch.
    pub(super) fn restore_branch(&self) -> Result<()> {
        let state = self.state()?;
        let is_standing = state.header.workflow.is_standing();
        if self.tip().is_ok() || !(is_standing || state.commits.is_empty()) {
            return Ok(());
        }
        self.record(Event::Applied(
            state
                .commits
                .iter()
                .map(|(_, commit)| commit.clone())
                .collect(),
        ))?;
        let start = if is_standing {
            self.project.head()?
        } else {
            state.header.base.clone()
        };
        self.advance("", &start)
    }

    /// Moves the branch, only if it is still at `from`. The caller holds the landing lock, or is making the branch.
    pub(super) fn advance(&self, from: &str, to: &Oid) -> Result<()> {
        let branch = self.branch_ref()?;
        // Only tao writes this ref, so a lock file on it is a crash's.
        let _ = fs::remove_file(self.project.common_dir().join(format!("{branch}.lock")));
        self.git()
            .run(&["update-ref", "-m", "tao", &branch, to, from])
            .map(drop)
    }

    /// Completes a landing that a crash cut short between the journal and the branch. The caller holds the landing lock.
    pub(super) fn mend(&self) -> Result<()> {
        let state = self.state()?;
        let (Some((id, from, landing)), Ok(tip)) = (&state.advancing, self.tip()) else {
            return Ok(());
        };
        let commit = landing.commit.as_ref().unwrap_or(from);
        if !self.git().is_ancestor(commit, &tip)? {
            if tip != *from || self.project.is_checked_out(&state.header.branch)? {
                return Ok(());
            }
            self.advance(from, commit)?;
        }
        self.record(Event::Landed { id: id.clone() })
    }

    /// Refuses to go on while the user has the work branch checked out.
    pub(super) fn require_branch_free(&self) -> Result<()> {
        let branch = &self.state()?.header.branch;
        if self.project.is_checked_out(branch)? {
            bail!(
                Problem::new(
                    "branch_in_use",
                    format!("{branch} is checked out, so tao cannot move it")
                )
                .next("git switch -")
            );
        }
        Ok(())
    }

    /// Notes which commits the user's HEAD holds without `tao apply`. With the branch deleted, none waits any more.
    pub fn notice_merges(&self) -> Result<()> {
        let state = self.state()?;
        let commits: Vec<&Oid> = state
            .commits
            .iter()
            .map(|(_, commit)| commit)
            .filter(|&commit| !state.applied.contains(commit))
            .collect();
        if commits.is_empty() {
            return Ok(());
        }
        let mut waiting = Vec::new();
        if self.tip().is_ok() {
            let listed: String = commits.iter().map(|commit| format!("{commit}\n")).collect();
            waiting = self.git().feed(
                &["rev-list", "--ignore-missing", "--stdin", "^HEAD"],
                listed.as_bytes(),
            )?;
        }
        let waiting: HashSet<&[u8]> = waiting.split(|&byte| byte == b'\n').collect();
        let merged: Vec<Oid> = commits
            .into_iter()
            .filter(|commit| !waiting.contains(commit.as_bytes()))
            .cloned()
            .collect();
        let is_news = merged.len() != state.merged.len()
            || merged.iter().any(|commit| !state.merged.contains(commit));
        if is_news {
            self.record(Event::Merged(merged))
        } else {
            Ok(())
        }
    }

    /// `tree` without a task's commits, or the files in which later work is in the way.
    pub(super) fn without_task(&self, id: &str, tree: Oid) -> Result<Merge> {
        let state = self.state()?;
        let own = state.commits.iter().rev().filter(|(owner, _)| owner == id);
        self.replay_each(
            tree,
            own.map(|(_, commit)| (commit.to_string(), format!("{commit}^"))),
        )
    }

    /// `tree` with the step between each pair of commits made on it, up to the first that conflicts.
    fn replay_each(
        &self,
        tree: Oid,
        steps: impl Iterator<Item = (String, String)>,
    ) -> Result<Merge> {
        let mut merge = Merge {
            tree,
            conflicts: Vec::new(),
        };
        for (from, to) in steps {
            merge = self.git().replay(&merge.tree, &from, &to)?;
            if !merge.conflicts.is_empty() {
                break;
            }
        }
        Ok(merge)
    }

    /// Brings the user's latest commits into a standing branch.
    pub fn take_in(&self) -> Result<()> {
        let _landing = Lock::wait(&self.lock_path("landing"))?;
        let head = self.project.head()?;
        if self.state()?.took_in == head {
            return Ok(());
        }
        self.require_branch_free()?;
        self.notice_merges()?;
        let (git, tip) = (self.git(), self.tip()?);
        if git.is_ancestor(&tip, &head)? {
            self.advance(&tip, &head)?;
        } else if !git.is_ancestor(&head, &tip)? {
            let Merge { tree, conflicts } = self.merge_with(&tip, &head)?;
            if !conflicts.is_empty() {
                return self.record(Event::Noticed(Notice::Diverged(conflicts)));
            }
            self.advance(
                &tip,
                &git.commit_tree(&tree, &[&tip, &head], "tao: take in the user's branch")?,
            )?;
        }
        self.record(Event::TookIn(head))
    }

    /// A plain merge conflicts wherever the user has edited work since applying it. What still waits may yet fit.
    fn merge_with(&self, tip: &Oid, head: &Oid) -> Result<Merge> {
        let git = self.git();
        let merge = git.merge(tip, head)?;
        if merge.conflicts.is_empty() {
            return Ok(merge);
        }
        let state = self.state()?;
        self.replay_each(
            git.tree_of(head)?,
            state
                .unapplied()
                .map(|(_, commit)| (format!("{commit}^"), commit.to_string())),
        )
    }
}
