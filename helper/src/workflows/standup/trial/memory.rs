//! What was written to get a member past a stop, kept so that a later trial need not ask for it again.
//!
//! It is a ref for each member: to the merge that resolved its conflict, and to the commit that fixed what it broke.

use std::collections::BTreeSet;

use anyhow::Result;

use crate::sys::git::{ChangeKind, Git, Merge, Oid};
use crate::sys::text::digest;

const REFS: &str = "refs/tao/standup/remembered";

/// A member's remembered resolution and fix.
pub struct MemberMemory<'a> {
    git: &'a Git,
    resolution: String,
    fix: String,
}

impl<'a> MemberMemory<'a> {
    pub fn of(git: &'a Git, member: &str) -> Self {
        // A worktree's name need not be fit for a ref.
        let member = digest(member);
        Self {
            git,
            resolution: format!("{REFS}/{member}-resolution"),
            fix: format!("{REFS}/{member}-fix"),
        }
    }

    pub fn keep_resolution(&self, merge: &Oid) -> Result<()> {
        self.git.run(&["update-ref", &self.resolution, merge])?;
        Ok(())
    }

    pub fn keep_fix(&self, fix: &Oid) -> Result<()> {
        self.git.run(&["update-ref", &self.fix, fix])?;
        Ok(())
    }

    pub fn forget(&self) -> Result<()> {
        for name in [&self.resolution, &self.fix] {
            self.git.run(&["update-ref", "-d", name])?;
        }
        Ok(())
    }

    /// Resolves in `merge`, which is that of `ours` and `theirs`, what was resolved before. Returns the files.
    ///
    /// What each side has gained since is merged into the earlier resolution. Where that conflicts, the side has changed
    /// the very lines that were settled, and the file is left for somebody to resolve again.
    pub fn resolve(&self, merge: &mut Merge, ours: &Oid, theirs: &Oid) -> Result<Vec<String>> {
        let git = self.git;
        if merge.conflicts.is_empty() {
            return Ok(Vec::new());
        }
        let Some(resolved) = git.resolve(&self.resolution)? else {
            return Ok(Vec::new());
        };
        let (ours_then, theirs_then) = (format!("{resolved}^1"), format!("{resolved}^2"));
        let with_ours = git.replay(&resolved, &ours_then, ours)?;
        let updated = git.replay(&with_ours.tree, &theirs_then, theirs)?;
        let still_fits = |path: &String| {
            !with_ours.conflicts.contains(path) && !updated.conflicts.contains(path)
        };

        let then = git.merge(&ours_then, &theirs_then)?;
        let mut paths = BTreeSet::new();
        for path in &then.conflicts {
            if merge.conflicts.contains(path) && still_fits(path) {
                paths.insert(path.clone());
            }
        }
        if paths.is_empty() {
            return Ok(Vec::new());
        }
        // A resolution may have needed edits in files that did not conflict.
        for path in changed_paths(git, &then.tree, &resolved)? {
            if !then.conflicts.contains(&path) && still_fits(&path) {
                paths.insert(path);
            }
        }
        let paths = Vec::from_iter(paths);
        merge.tree = git.overlay(&merge.tree, &updated.tree, &paths)?;
        merge.conflicts.retain(|path| !paths.contains(path));
        Ok(paths)
    }

    /// The tree of `tip` with the remembered fix, if there is one and it fits and changes something.
    pub fn fixed_tree(&self, tip: &Oid) -> Result<Option<Oid>> {
        let Some(fix) = self.git.resolve(&self.fix)? else {
            return Ok(None);
        };
        let fixed = self.git.replay(tip, &format!("{fix}^"), &fix)?;
        let is_of_use = fixed.conflicts.is_empty() && fixed.tree != self.git.tree_of(tip)?;
        Ok(is_of_use.then_some(fixed.tree))
    }
}

/// Both names of a file that was renamed.
pub fn changed_paths(git: &Git, from: &str, to: &str) -> Result<Vec<String>> {
    let mut paths = Vec::new();
    for change in git.changes(from, to)? {
        paths.push(change.path);
        if let ChangeKind::Renamed { from } = change.kind {
            paths.push(from);
        }
    }
    Ok(paths)
}
