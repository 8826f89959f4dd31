//! Keeping the files that the room drops out of the result, and out of every commit that leads to it.

use std::collections::HashMap;

use anyhow::{Result, ensure};

use super::history::{EditedHistory, HistoryEdit, changes_path};
use super::state::MergeTrial;
use crate::sys::git::{ChangeKind, Git, Oid};
use crate::workflows::standup::wording;

/// The commit that a finished trial comes to.
pub struct TrialResult {
    pub commit: Oid,
    /// The paths that were named to be dropped, and the new files that were deleted in the scratch worktree.
    pub dropped: Vec<String>,
    /// From the commits that the trial merged to those of the result.
    pub history: EditedHistory,
}

impl MergeTrial {
    /// Takes the dropped paths out of each member before the first merge, so that the checks run without them.
    pub fn drop_from_members(&mut self, git: &Git) -> Result<()> {
        let target = self.target.head.clone();
        for path in &self.dropped {
            // A mistyped path would let the real file through without a word.
            let not_in_target = format!("^{target}");
            let mut revisions = vec![&*not_in_target];
            revisions.extend(self.as_found.iter().map(|work| &*work.commit));
            let is_secret = self.as_found.iter().any(|work| work.secrets.contains(path));
            ensure!(
                is_secret || (!path.is_empty() && changes_path(git, &revisions, path)?),
                wording::nothing_to_drop(path)
            );
        }
        let edit = HistoryEdit {
            target: &target,
            dropped: &self.dropped,
            messages: HashMap::new(),
        };
        for work in self.order.iter_mut().chain([&mut self.target]) {
            let edited = edit.apply(git, &work.commit)?;
            (work.head, work.commit) = (edited.of(&work.head), edited.of(&work.commit));
        }
        self.tip = self.target.commit.clone();
        Ok(())
    }

    /// Its files are exactly those that were checked. `messages` take the place of those commits' own.
    pub fn result(&self, git: &Git, messages: HashMap<Oid, String>) -> Result<TrialResult> {
        let deleted = self.new_files_deleted_by_hand(git)?;
        let edit = HistoryEdit {
            target: &self.target.head,
            dropped: &deleted,
            messages,
        };
        let history = edit.apply(git, &self.tip)?;
        Ok(TrialResult {
            commit: history.of(&self.tip),
            dropped: [&self.dropped[..], &deleted].concat(),
            history,
        })
    }

    /// The files that a member brought, that the target never had, and that a resolution or a fix then deleted for good.
    fn new_files_deleted_by_hand(&self, git: &Git) -> Result<Vec<String>> {
        let mut deleted = Vec::new();
        if !self.steps.iter().any(|step| step.has_edits()) {
            return Ok(deleted);
        }
        let own_commits = format!("{}..{}", self.target.commit, self.tip);
        let log = git.run(&["rev-list", "--first-parent", "--parents", &own_commits])?;
        for line in log.lines() {
            let (commit, unedited) = match line.split(' ').collect::<Vec<_>>()[..] {
                [merge, ours, theirs] => (merge, git.merge(ours, theirs)?.tree),
                [fix, parent] => (fix, Oid::new(parent)),
                _ => continue,
            };
            for change in git.changes(&unedited, commit)? {
                if change.kind == ChangeKind::Deleted
                    && self.is_only_in_history(git, &change.path)?
                {
                    deleted.push(change.path);
                }
            }
        }
        deleted.sort();
        deleted.dedup();
        Ok(deleted)
    }

    /// Whether only the members' commits have a file: neither the result nor any commit of the target does.
    fn is_only_in_history(&self, git: &Git, path: &str) -> Result<bool> {
        Ok(git.resolve(&format!("{}:{path}", self.tip))?.is_none()
            && changes_path(git, &[&self.tip], path)?
            && !changes_path(git, &[&self.target.head], path)?)
    }
}
