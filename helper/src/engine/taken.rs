//! The one test of whether the user's commit already has a task's change, however it got there.
//!
//! It has, if its history holds the task's own commit or a copy: one that a cherry-pick, a rebase or a squash has made.
//! A copy is recorded once found, so that what the user does to those lines afterwards no longer matters.

use std::collections::HashSet;

use anyhow::Result;

use super::merge;
use super::run::Run;
use crate::model::{CommitCopy, Event};
use crate::sys::git::{ChangedLines, Commit, Git, Oid};

/// Those of the run's `commits`, which are oldest first, whose change `head` has.
pub(super) fn taken_by(run: &Run, head: &Oid, commits: &[&Oid]) -> Result<HashSet<Oid>> {
    let (git, state) = (run.git(), run.state()?);
    let asked: HashSet<&Oid> = commits.iter().copied().collect();
    let mut known: Vec<&CommitCopy> = state.copies.iter().collect();
    known.retain(|it| asked.contains(&it.original));
    let mut listed = commits.to_vec();
    listed.extend(known.iter().map(|it| &it.copy));
    let mut in_head = git.reached_from(head, &listed)?;
    for CommitCopy { original, copy } in known {
        if in_head.contains(copy) {
            in_head.insert(original.clone());
        }
    }

    let elsewhere = commits.iter().copied().filter(|it| !in_head.contains(it));
    let mut search = CopySearch {
        waiting: git.commits(elsewhere)?,
        run,
        git,
        found: Vec::new(),
    };
    search.look_through(head)?;
    // One that git no longer has is among them too, since nothing could be applied of it.
    let mut taken: HashSet<Oid> = asked.into_iter().cloned().collect();
    for commit in &search.waiting {
        taken.remove(&commit.id);
    }
    if !search.found.is_empty() {
        run.record(Event::Copied(search.found))?;
    }
    Ok(taken)
}

/// A search of the user's new commits for copies.
struct CopySearch<'a> {
    run: &'a Run,
    git: Git,
    /// The task commits of which no copy has been found, oldest first.
    waiting: Vec<Commit>,
    found: Vec<CommitCopy>,
}

impl CopySearch<'_> {
    fn look_through(&mut self, head: &Oid) -> Result<()> {
        let Some(oldest) = self.waiting.first().map(|commit| commit.id.clone()) else {
            return Ok(());
        };
        let users = self.git.commits_since(&oldest, head)?;
        if users.is_empty() {
            return Ok(());
        }
        for theirs in users.iter().rev() {
            self.find_by_origin(theirs)?;
        }
        for theirs in users.iter().filter(|theirs| !theirs.parent.is_empty()) {
            let written = theirs.author.seconds();
            self.find_by_content(&theirs.parent, &theirs.id, &theirs.files, written)?;
        }
        // A task's change may also be spread over several commits, or amended into an older one.
        if let Some(fork) = self.git.ask(&["merge-base", &oldest, head])? {
            let files = self.git.changed_paths(&fork, head, "ADMT")?;
            self.find_by_content(&fork, head, &files, i64::MAX)?;
        }
        Ok(())
    }

    /// Finds the commits that git itself says `theirs` was made from, whatever the user has done to resolve a conflict.
    fn find_by_origin(&mut self, theirs: &Commit) -> Result<()> {
        for place in (0..self.waiting.len()).rev() {
            let ours = &self.waiting[place];
            // As `git merge --squash` and `git cherry-pick -x` write it.
            let is_named = theirs.message.contains(&format!("commit {}", ours.id));
            if is_named || self.is_picked_from(ours, theirs)? {
                self.note_copy(place, &theirs.id);
            }
        }
        Ok(())
    }

    fn is_picked_from(&self, ours: &Commit, theirs: &Commit) -> Result<bool> {
        // Dates are in whole seconds, so other commits may have this one's too.
        if theirs.author != ours.author || !ours.files.iter().any(|it| theirs.files.contains(it)) {
            return Ok(false);
        }
        if theirs.message.contains("\nTao-Task: ") {
            return Ok(theirs.message.trim() == ours.message.trim() && !has_twin(self.run, ours)?);
        }
        // The user gave it a message of their own as they resolved the conflict.
        let picks = ["reflog", "--format=%H", "--grep-reflog=(cherry-pick)", "-F"];
        Ok(theirs.subject() == ours.subject() || self.git.run(&picks)?.contains(&*theirs.id))
    }

    /// Finds the commits whose change the user made between `from` and `to`, which was `written` then and touches `files`.
    fn find_by_content(
        &mut self,
        from: &str,
        to: &Oid,
        files: &[String],
        written: i64,
    ) -> Result<()> {
        let may_be_there = |ours: &Commit| {
            ours.author.seconds() <= written && ours.files.iter().all(|it| files.contains(it))
        };
        if !self.waiting.iter().any(may_be_there) {
            return Ok(());
        }
        let mut made = self.git.changed_lines(from, to)?;
        let mut tree = self.git.tree_of(to)?;
        // In a squash, a later task may have rewritten an earlier one's lines. So the newest is looked for first, and
        // each that is found is undone, which lays bare the one before it.
        for place in (0..self.waiting.len()).rev() {
            let ours = &self.waiting[place];
            if !may_be_there(ours) {
                continue;
            }
            let lines = self.git.changed_lines(&ours.parent, &ours.id)?;
            if !self.has_change(&tree, &made, ours, &lines)?
                || self.git.is_ancestor(to, &ours.id)?
            {
                continue;
            }
            let undone = merge::replay(&self.git, &tree, &ours.id, &ours.parent)?;
            if undone.conflicts.is_empty() {
                tree = undone.tree;
            }
            made.added.extend(lines.removed);
            self.note_copy(place, to);
        }
        Ok(())
    }

    /// Whether `tree` has the change of `ours`, whose `lines` must be among those that the user has `made`.
    /// That the change would do nothing is not enough: a tree from before a mistake has no use for its correction.
    fn has_change(
        &self,
        tree: &Oid,
        made: &ChangedLines,
        ours: &Commit,
        lines: &ChangedLines,
    ) -> Result<bool> {
        let adds_lines = !lines.added.is_empty();
        let is_made = if adds_lines {
            lines.added.is_subset(&made.added)
        } else {
            lines.removed.is_subset(&made.removed)
        };
        if !is_made {
            return Ok(false);
        }
        let again = merge::replay(&self.git, tree, &ours.parent, &ours.id)?;
        if again.conflicts.is_empty() {
            return Ok(again.tree == *tree);
        }
        // Every line that it adds is there, among lines of the user's own: they have resolved this conflict already.
        let changes = self.git.changes(tree, &again.tree)?;
        Ok(adds_lines && changes.iter().all(|it| again.conflicts.contains(&it.path)))
    }

    fn note_copy(&mut self, place: usize, copy: &Oid) {
        self.found.push(CommitCopy {
            original: self.waiting.remove(place).id,
            copy: copy.clone(),
        });
    }
}

/// Whether a commit's task has another with the same date and message, so that only content can tell their copies apart.
fn has_twin(run: &Run, commit: &Commit) -> Result<bool> {
    let state = run.state()?;
    let Some((task, _)) = state.commits.iter().find(|(_, it)| *it == commit.id) else {
        return Ok(false);
    };
    let others = state.commits_of(task).filter(|it| **it != commit.id);
    let is_twin = |other: &Commit| other.author == commit.author && other.message == commit.message;
    Ok(run.git().commits(others)?.iter().any(is_twin))
}
