//! Keeping the files that the room drops out of the result, and out of every commit that leads to it.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Result, ensure};

use super::state::MergeTrial;
use crate::sys::git::{ChangeKind, Git, Oid};
use crate::workflows::standup::wording;

impl MergeTrial {
    /// Takes these paths out of each member before the first merge, so that the checks run without them.
    pub fn drop_named(&mut self, git: &Git, named: &[String]) -> Result<()> {
        let not_in_target = format!("^{}", self.target.head);
        let mut revisions = vec![&*not_in_target];
        revisions.extend(self.as_found.iter().map(|work| &*work.commit));
        for path in named {
            let path = path.replace(std::path::MAIN_SEPARATOR, "/");
            let path = path
                .trim_start_matches("./")
                .trim_end_matches('/')
                .to_owned();
            // A mistyped path would let the real file through without a word.
            let is_secret = self
                .as_found
                .iter()
                .any(|work| work.secrets.contains(&path));
            ensure!(
                is_secret || (!path.is_empty() && changes_path(git, &revisions, &path)?),
                wording::nothing_to_drop(&path)
            );
            self.dropped.push(path);
        }
        self.rewrite(git, &self.dropped.clone(), HashMap::new())
    }

    /// Drops the files that a member brought, that the target never had, and that a resolution or a fix then deleted
    /// for good. The tip's files stay exactly those that were checked.
    pub fn drop_deleted_by_hand(&mut self, git: &Git) -> Result<()> {
        if !self.steps.iter().any(|step| step.has_edits()) {
            return Ok(());
        }
        let mut deleted = BTreeSet::new();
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
                    deleted.insert(change.path);
                }
            }
        }
        let deleted = Vec::from_iter(deleted);
        self.dropped.extend_from_slice(&deleted);
        self.rewrite(git, &deleted, HashMap::new())
    }

    /// Whether only the members' commits have a file: neither the result nor any commit of the target does.
    fn is_only_in_history(&self, git: &Git, path: &str) -> Result<bool> {
        Ok(git.resolve(&format!("{}:{path}", self.tip))?.is_none()
            && changes_path(git, &[&self.tip], path)?
            && !changes_path(git, &[&self.target.head], path)?)
    }
}

/// Whether any commit of `revisions`, as `git rev-list` takes them, changes a file or anything in a folder.
fn changes_path(git: &Git, revisions: &[&str], path: &str) -> Result<bool> {
    let pathspec = format!(":(top,literal){path}");
    let options = ["rev-list", "-1", "--full-history"];
    let found = git.run(&[&options, revisions, &["--", &pathspec]].concat())?;
    Ok(!found.is_empty())
}
