//! Deleting a night whole, on the user's word: its branch, refs, worktrees, journal, logs and pages.

use std::path::PathBuf;

use anyhow::Result;
use jiff::Timestamp;
use serde::Serialize;
use walkdir::WalkDir;

use super::branch::WorkBranch;
use super::chat::{Chat, ChatDriver};
use super::lifecycle;
use super::run::{Run, RunLock};
use crate::model::{Phase, Task, Workflow};
use crate::report;
use crate::sys::git::Oid;
use crate::sys::text::phrase;
use crate::workspace::Project;

/// What dropping a night deletes.
#[derive(Debug, Serialize)]
pub struct DroppedNight {
    pub branch: String,
    /// `None` when the user had deleted the branch already.
    pub tip: Option<Oid>,
    /// Task commits that the user's branch does not have.
    pub unapplied: usize,
    pub refs: Vec<String>,
    pub folders: Vec<PathBuf>,
}

/// An old night that pruning leaves.
#[derive(Debug, Serialize)]
pub struct SparedNight {
    pub branch: String,
    pub why: SparedBecause,
}

#[derive(Debug, Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum SparedBecause {
    Unfinished,
    Unapplied,
    Undecided,
    /// It has the only copy of files that a worker saved under ignored names.
    IgnoredFiles,
    CheckedOut,
    /// The user has put commits of their own on its branch.
    ChangedByHand,
}

pub fn drop_night(run: Run, dry_run: bool) -> Result<DroppedNight> {
    if dry_run {
        return contents(&run);
    }
    Chat::require_the_user(phrase!("deleting a night", "是否删除夜跑记录"))?;
    ChatDriver::of(&run).require_no_other()?;
    WorkBranch::of(&run).require_not_checked_out()?;
    // Stopping saves what the worktrees hold under more refs, so it comes before they are listed.
    lifecycle::stop(&run)?;
    // The watcher ends once it sees the stop, and must not find the night half gone.
    drop(run.lock(RunLock::Watcher)?);

    let night = contents(&run)?;
    let deletions: String = night
        .refs
        .iter()
        .map(|name| format!("delete {name}\n"))
        .collect();
    run.git()
        .feed(&["update-ref", "--stdin"], deletions.as_bytes())?;
    if night.tip.is_some() {
        run.git().run(&["branch", "--quiet", "-D", &night.branch])?;
    }
    // The journal goes last, so that a drop which is cut short can be repeated.
    lifecycle::forget(run)?;
    Ok(night)
}

/// Drops the nights in which nothing has happened since `cutoff`, except those that still hold something for the user.
pub fn prune_nights(
    project: &Project,
    cutoff: Timestamp,
    dry_run: bool,
) -> Result<(Vec<DroppedNight>, Vec<SparedNight>)> {
    if !dry_run {
        Chat::require_the_user(phrase!("deleting a night", "是否删除夜跑记录"))?;
    }
    let (mut dropped, mut spared) = (Vec::new(), Vec::new());
    for run in Run::all(project, Workflow::Night) {
        let run = run?;
        let state = run.state()?;
        let last_active = state.timeline.last().map_or(state.header.at, |it| it.at);
        if last_active > cutoff {
            continue;
        }
        match reason_to_spare(&run)? {
            Some(why) => spared.push(SparedNight {
                branch: state.header.branch.clone(),
                why,
            }),
            None => dropped.push(drop_night(run, dry_run)?),
        }
    }
    Ok((dropped, spared))
}

fn contents(run: &Run) -> Result<DroppedNight> {
    WorkBranch::of(run).notice_merges()?;
    let state = run.state()?;
    let prefix = format!("refs/tao/{}/", run.name);
    let refs = run
        .git()
        .run(&["for-each-ref", "--format=%(refname)", &prefix])?;
    Ok(DroppedNight {
        branch: state.header.branch.clone(),
        tip: WorkBranch::of(run).tip().ok(),
        unapplied: state.unapplied().count(),
        refs: refs.lines().map(str::to_owned).collect(),
        folders: vec![
            run.dir.clone(),
            run.project.root.join(report::pages_dir(&run.name)),
        ],
    })
}

fn reason_to_spare(run: &Run) -> Result<Option<SparedBecause>> {
    // By deleting the branch, the user has given the night up.
    let Ok(tip) = WorkBranch::of(run).tip() else {
        return Ok(None);
    };
    WorkBranch::of(run).notice_merges()?;
    let state = run.state()?;
    let mut tasks = state.tasks();
    let why = if state.phase == Phase::Open || state.has_work() {
        SparedBecause::Unfinished
    } else if state.unapplied().next().is_some() {
        SparedBecause::Unapplied
    } else if tasks.any(Task::needs_a_decision) {
        SparedBecause::Undecided
    } else if has_ignored_files(run) {
        SparedBecause::IgnoredFiles
    } else if run.project.is_checked_out(&state.header.branch)? {
        SparedBecause::CheckedOut
    } else if WorkBranch::of(run).is_changed_by_hand()? && !run.git().is_ancestor(&tip, "HEAD")? {
        SparedBecause::ChangedByHand
    } else {
        return Ok(None);
    };
    Ok(Some(why))
}

fn has_ignored_files(run: &Run) -> bool {
    let mut entries = WalkDir::new(run.dir.join("ignored")).into_iter().flatten();
    entries.any(|entry| !entry.file_type().is_dir())
}
