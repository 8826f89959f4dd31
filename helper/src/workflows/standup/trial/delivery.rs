//! Putting a finished trial's result on one branch and in its worktree, all at once or not at all.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use serde::Serialize;

use super::dropping::TrialResult;
use super::memory::{MemberMemory, changed_paths};
use super::state::MergeTrial;
use crate::engine::{self, Chat};
use crate::syntax::paths;
use crate::sys::git::{FastForward, Git, Oid};
use crate::sys::text::phrase;
use crate::workflows::standup::wording;
use crate::workflows::standup::work::{BranchWork, WorkFinder};
use crate::workspace::Project;

#[derive(Serialize)]
pub struct StandupDelivery {
    pub branch: String,
    /// `None` for a branch that is not checked out anywhere.
    pub worktree: Option<PathBuf>,
    pub commit: Oid,
    pub check: Option<String>,
    pub dropped: Vec<String>,
    /// Those that have changed since the trial. Their newer work is not in the result.
    pub newer: Vec<String>,
    /// The ref that keeps what was staged and then edited again, since the result has only the later version.
    pub staged: Option<String>,
}

/// `into` is the target unless it is named. A new name gets a branch and a worktree of its own.
/// `messages` are pairs of a member and the message for the commit of its uncommitted work.
pub fn deliver(
    project: &Project,
    into: Option<String>,
    messages: &[(String, String)],
) -> Result<StandupDelivery> {
    Chat::require_the_user(phrase!("delivering a standup", "交付站会的结果"))?;
    let _lock = MergeTrial::lock(project)?;
    let trial = MergeTrial::load_finished(project)?.ok_or_else(wording::nothing_to_deliver)?;
    let git = project.git();
    let result = trial.result(&git, trial.by_commit(messages)?)?;
    let finder = WorkFinder::new(git.clone())?;
    let name = into.unwrap_or_else(|| trial.target.name.clone());
    let mut newer = trial.changed_since(&git, &finder, &result)?;

    let (worktree, staged) = match finder.find_own(&name)? {
        Some(destination) => {
            trial.require_room_in(&git, &destination, &result, &newer)?;
            let staged = trial.move_to_result(&git, &destination, &result)?;
            (destination.path, staged)
        }
        None => (Some(add_worktree(project, &name, &result.commit)?), None),
    };
    // Whatever was newer in the destination is still there, uncommitted.
    newer.retain(|other| *other != name);
    for member in &trial.order {
        MemberMemory::of(&git, &member.name).forget()?;
    }
    MergeTrial::forget_finished(project)?;
    Ok(StandupDelivery {
        branch: name,
        worktree,
        commit: result.commit,
        check: trial.check,
        dropped: result.dropped,
        newer,
        staged,
    })
}

impl MergeTrial {
    fn by_commit(&self, messages: &[(String, String)]) -> Result<HashMap<Oid, String>> {
        let mut by_commit = HashMap::new();
        for (name, message) in messages {
            ensure!(!message.trim().is_empty(), wording::empty_message(name));
            match self.tried().find(|work| work.name == *name) {
                Some(work) if work.has_uncommitted() => {
                    by_commit.insert(work.commit.clone(), message.clone());
                }
                _ => bail!(wording::no_uncommitted_work(name)),
            }
        }
        Ok(by_commit)
    }

    /// The names of the user's branches and worktrees that are no longer as the trial found them, dropped files aside.
    fn changed_since(
        &self,
        git: &Git,
        finder: &WorkFinder,
        result: &TrialResult,
    ) -> Result<Vec<String>> {
        let is_dropped = |path: &String| {
            let mut dropped = result.dropped.iter();
            dropped.any(|dropped| path == dropped || paths::is_inside(path, dropped))
        };
        let mut names = Vec::new();
        for then in &self.as_found {
            if let Some(now) = finder.find_own(&then.name)?
                && (now.head != then.head
                    || !changed_paths(git, &then.commit, &now.commit)?
                        .iter()
                        .all(is_dropped))
            {
                names.push(now.name);
            }
        }
        Ok(names)
    }

    /// Refuses a destination that the result does not hold whole, since moving it would lose what it lacks.
    fn require_room_in(
        &self,
        git: &Git,
        destination: &BranchWork,
        result: &TrialResult,
        newer: &[String],
    ) -> Result<()> {
        let name = &destination.name;
        let holds_its_commits = git.is_ancestor(&destination.head, &result.commit)?;
        let Some(then) = self.as_found.iter().find(|work| work.name == *name) else {
            ensure!(holds_its_commits, wording::not_in_the_trial(name));
            return Ok(());
        };
        // New edits can stay uncommitted, unless they are mixed with edits that the result commits.
        if newer.contains(name) && (then.has_uncommitted() || !holds_its_commits) {
            // All are named, since a new trial takes in what each has added.
            bail!(wording::changed_since_the_trial(newer, &self.command()));
        }
        ensure!(holds_its_commits, wording::was_rewritten(name));
        Ok(())
    }

    /// Returns the ref that keeps what was staged there, if one is needed.
    fn move_to_result(
        &self,
        git: &Git,
        destination: &BranchWork,
        result: &TrialResult,
    ) -> Result<Option<String>> {
        let (head, commit) = (&destination.head, &result.commit);
        let Some(path) = &destination.path else {
            let branch = format!("refs/heads/{}", destination.name);
            git.run(&[
                "update-ref",
                "-m",
                "tao standup deliver",
                &branch,
                commit,
                head,
            ])?;
            return Ok(None);
        };
        let project = Project::find(path);
        if let Some(problem) = project.obstacle()? {
            bail!(problem);
        }
        let git = project.git();
        let mut checkout = FastForward::new(&git, head, commit)?;
        let mut kept = None;
        let tried = self.tried().find(|work| work.name == destination.name);
        if let Some(tried) = tried.filter(|work| work.has_uncommitted()) {
            let (files, staged) = (result.history.of(&tried.commit), git.staged_tree()?);
            kept = keep_superseded(&git, head, &staged, &files)?;
            checkout = checkout.committing(files, staged);
        }
        engine::fast_forward(&project, checkout)?;
        Ok(kept)
    }
}

/// A file that was staged and then edited again has a version that only the index holds.
fn keep_superseded(git: &Git, head: &Oid, staged: &Oid, files: &Oid) -> Result<Option<String>> {
    let (edited_again, committed) = (
        changed_paths(git, staged, files)?,
        changed_paths(git, head, files)?,
    );
    let mut paths = changed_paths(git, head, staged)?;
    paths.retain(|path| edited_again.contains(path) && committed.contains(path));
    if paths.is_empty() {
        return Ok(None);
    }
    let tree = git.overlay(head, staged, &paths)?;
    let commit = git.commit_tree(
        &tree,
        &[head],
        "What was staged before a standup was delivered",
    )?;
    let kept = format!("refs/tao/standup/staged/{}", commit.short());
    git.run(&["update-ref", &kept, &commit])?;
    Ok(Some(kept))
}

/// Makes a branch, and a worktree for it beside the main checkout.
fn add_worktree(project: &Project, branch: &str, commit: &Oid) -> Result<PathBuf> {
    let git = project.git();
    // A branch named like a tag or a remote's branch would make that name ambiguous.
    ensure!(
        git.resolve(branch)?.is_none(),
        wording::not_a_branch(branch)
    );
    let main = main_checkout(project);
    let label = main.file_name().unwrap_or_default().display();
    let path = main.with_file_name(format!("{label}-{}", branch.replace('/', "-")));
    ensure!(
        fs::symlink_metadata(&path).is_err(),
        wording::folder_is_taken(&path)
    );

    git.run(&["branch", "--", branch, commit])?;
    let add = ["worktree", "add", "--quiet"].map(Path::new);
    if let Err(error) = git.run(&[&add[..], &[&path, Path::new(branch)]].concat()) {
        git.run(&["update-ref", "-d", &format!("refs/heads/{branch}"), commit])?;
        return Err(error);
    }
    Ok(path)
}

/// The caller may be in a linked worktree, and that may lie inside the main checkout.
fn main_checkout(project: &Project) -> &Path {
    let common_dir = project.common_dir();
    match common_dir.parent() {
        Some(checkout) if common_dir.ends_with(".git") => checkout,
        _ => &project.root,
    }
}
