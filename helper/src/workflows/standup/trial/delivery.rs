//! Putting a finished trial's result on one branch and in its worktree, all at once or not at all.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde::Serialize;

use super::memory;
use super::state::MergeTrial;
use crate::engine::{self, Chat};
use crate::syntax::paths;
use crate::sys::git::{FastForward, Git, Oid};
use crate::sys::problem::Problem;
use crate::sys::text::phrase;
use crate::workflows::standup::wording::{self, wrong_destination};
use crate::workflows::standup::work::{BranchWork, WorkFinder};
use crate::workflows::standup::{facts, store, worktrees};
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
    let finished = MergeTrial::load(project)?.filter(|trial| trial.kept.is_some());
    let mut trial = finished.ok_or_else(wording::nothing_to_deliver)?;
    let git = project.git();
    trial.rewrite(&git, &[], trial.by_commit(messages)?)?;
    let finder = WorkFinder::new(git.clone())?;
    let name = into.unwrap_or_else(|| trial.target.name.clone());
    let mut newer = trial.changed_since(&git, &finder)?;

    let (worktree, staged) = match finder.find_own(&name)? {
        Some(destination) => {
            trial.require_room_in(&git, &destination, &newer)?;
            let staged = trial.move_to_result(&git, &destination)?;
            (destination.path, staged)
        }
        None => {
            let main = finder
                .checkouts
                .first()
                .map_or(&project.root, |main| &main.path);
            (Some(add_worktree(&git, main, &name, &trial.tip)?), None)
        }
    };
    // Whatever was newer in the destination is still there, uncommitted.
    newer.retain(|other| *other != name);
    for member in &trial.as_found[1..] {
        memory::forget(&git, &member.name)?;
        facts::note_delivered(&git, member, &trial.tip)?;
    }
    fs::remove_file(MergeTrial::file(project))?;
    Ok(StandupDelivery {
        branch: name,
        worktree,
        commit: trial.tip,
        check: trial.check,
        dropped: trial.dropped,
        newer,
        staged,
    })
}

impl MergeTrial {
    fn by_commit(&self, messages: &[(String, String)]) -> Result<HashMap<Oid, String>> {
        let mut by_commit = HashMap::new();
        for (name, message) in messages {
            wording::required(message, &format!("--message {name}"))?;
            let Some(commit) = self.uncommitted_work_of(name) else {
                bail!(Problem::usage(phrase!(
                    "the trial has no uncommitted work of \"{name}\" to give a message to",
                    "试合并里没有“{name}”的未提交改动，不需要提交信息"
                )));
            };
            by_commit.insert(commit.clone(), message.clone());
        }
        Ok(by_commit)
    }

    /// The commit that the trial made of it.
    fn uncommitted_work_of(&self, name: &str) -> Option<&Oid> {
        let work = self.tried().find(|work| work.name == name)?;
        work.has_uncommitted().then_some(&work.commit)
    }

    /// The names of the user's branches and worktrees that are no longer as the trial found them, dropped files aside.
    fn changed_since(&self, git: &Git, finder: &WorkFinder) -> Result<Vec<String>> {
        let is_dropped = |path: &String| {
            let mut dropped = self.dropped.iter();
            dropped.any(|dropped| path == dropped || paths::is_inside(path, dropped))
        };
        let mut names = Vec::new();
        for then in &self.as_found {
            if let Some(now) = finder.find_own(&then.name)?
                && (now.head != then.head
                    || !git
                        .changed_paths(&then.commit, &now.commit, "ADMT")?
                        .iter()
                        .all(is_dropped))
            {
                names.push(now.name);
            }
        }
        Ok(names)
    }

    /// Refuses a destination that the result does not hold whole, since moving it would lose what it lacks.
    fn require_room_in(&self, git: &Git, destination: &BranchWork, newer: &[String]) -> Result<()> {
        let name = &destination.name;
        let holds_its_commits = git.is_ancestor(&destination.head, &self.tip)?;
        let why = match self.as_found.iter().find(|work| work.name == *name) {
            // New edits can stay uncommitted, unless they are mixed with edits that the result commits.
            Some(then)
                if newer.contains(name) && (then.has_uncommitted() || !holds_its_commits) =>
            {
                // All are named, since a new trial takes in what each has added.
                let again = self.command(self.check.as_deref());
                bail!(wording::changed_since_the_trial(newer, &again));
            }
            _ if holds_its_commits => return Ok(()),
            Some(_) => phrase!(
                "the commits of {name} hold a dropped file, so the result has copies of them; nothing was delivered",
                "{name} 的提交里有被剔除的文件，结果中用的是这些提交的副本，因此不能交付到它上面"
            ),
            None => phrase!(
                "{name} has commits that were not in the trial; nothing was delivered",
                "{name} 上有没参与试合并的提交，因此没有交付"
            ),
        };
        bail!(wrong_destination("diverged", why))
    }

    /// Returns the ref that keeps what was staged there, if one is needed.
    fn move_to_result(&self, git: &Git, destination: &BranchWork) -> Result<Option<String>> {
        let BranchWork { name, head, .. } = destination;
        let Some(path) = &destination.path else {
            let branch = format!("refs/heads/{name}");
            git.run(&[
                "update-ref",
                "-m",
                "tao standup deliver",
                &branch,
                &self.tip,
                head,
            ])?;
            return Ok(None);
        };
        let project = Project::find(path);
        if let Some(problem) = project.obstacle()? {
            bail!(problem);
        }
        let git = project.git();
        let mut checkout = FastForward::new(&git, head, &self.tip)?;
        let mut kept = None;
        if let Some(files) = self.uncommitted_work_of(name) {
            let staged = git.staged_tree()?;
            kept = keep_superseded(&git, head, &staged, files)?;
            checkout = checkout.committing(files.clone(), staged);
        }
        engine::fast_forward(&project, checkout)?;
        Ok(kept)
    }
}

/// A file that was staged and then edited again has a version that only the index holds.
fn keep_superseded(git: &Git, head: &Oid, staged: &Oid, files: &Oid) -> Result<Option<String>> {
    let (edited_again, committed) = (
        git.changed_paths(staged, files, "ADMT")?,
        git.changed_paths(head, files, "ADMT")?,
    );
    let mut paths = git.changed_paths(head, staged, "ADMT")?;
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
    store::keep(git, &format!("staged/{}", commit.short()), &commit).map(Some)
}

/// Makes a branch, and a worktree for it beside the `main` checkout.
fn add_worktree(git: &Git, main: &Path, branch: &str, commit: &Oid) -> Result<PathBuf> {
    // A branch named like a tag or a remote's branch would make that name ambiguous.
    if git.resolve(branch)?.is_some() {
        let why = phrase!("{branch} is not a local branch", "{branch} 不是本地分支");
        bail!(wrong_destination("no_branch", why));
    }
    let name = format!(
        "{}-{}",
        worktrees::last_name(main),
        branch.replace('/', "-")
    );
    let path = main.with_file_name(name);
    if path.symlink_metadata().is_ok() {
        let path = path.display();
        let why = phrase!(
            "the new worktree would be {path}, which exists",
            "新工作树要建在 {path}，但这个路径已被占用"
        );
        bail!(wrong_destination("exists", why));
    }
    git.run(&["branch", "--", branch, commit])?;
    let add = ["worktree", "add", "--quiet"].map(Path::new);
    if let Err(error) = git.run(&[&add[..], &[&path, Path::new(branch)]].concat()) {
        git.run(&["update-ref", "-d", &format!("refs/heads/{branch}"), commit])?;
        return Err(error);
    }
    Ok(path)
}
