//! Making a run.

use std::path::Path;

use anyhow::{Context, Result, bail};
use jiff::{Timestamp, ZonedDateTime};

use super::backlog::{self, Backlog};
use super::branch::WorkBranch;
use super::journal::Journal;
use super::run::Run;
use super::{checkout, lookup};
use crate::model::{Event, Notice, Reason, RunHeader, Spec, Terms, Workflow};
use crate::sys;
use crate::sys::file::Lock;
use crate::sys::git::{Git, Oid};
use crate::sys::problem::Problem;
use crate::sys::text::phrase;
use crate::workspace::snapshot::{self, Snapshot};
use crate::workspace::{Project, RunSettings};

/// What a night starts from when the checkout has uncommitted work.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Origin {
    /// The checkout as it is, uncommitted and untracked files included, secrets not
    #[default]
    Snapshot,
    /// The last commit
    Head,
}

/// Refuses a run that could not be worked, before anything is made for it. No other is admitted while the lock is held.
pub fn admit(project: &Project, terms: &Terms) -> Result<Lock> {
    backlog::require_allowed_commands(project, terms)?;
    let floor = RunSettings::load(&project.root)?.min_free_mb;
    if let Some(free) = sys::free_bytes(&project.root).map(|bytes| bytes >> 20)
        && free < floor
    {
        let message = phrase!(
            "the disk has {free} MB free, and a run needs {floor} MB",
            "磁盘只剩 {free} MB，运行至少需要 {floor} MB"
        );
        let next = phrase!(
            "free some space, or lower run.min_free_mb",
            "腾出一些空间，或者调低 run.min_free_mb"
        );
        bail!(Problem::new("disk_full", message).next(next));
    }
    project.make_ready()
}

/// Starts a night on a branch of its own. `held` are tasks that enter it set aside; `plan` alone makes no checkout dirty.
/// The caller has had the terms admitted, and sees to it that nights start one at a time.
pub fn create_night(
    project: &Project,
    terms: Terms,
    specs: Vec<Spec>,
    held: &[String],
    origin: Origin,
    plan: Option<&Path>,
) -> Result<Run> {
    let git = project.git();
    let mut base = project.head()?;
    let mut notices = Vec::new();
    let mut uncommitted = Vec::new();
    if project.has_git() {
        uncommitted = checkout::uncommitted(project)?;
        uncommitted.retain(|path| plan != Some(&project.root.join(path)) && !path.ends_with('/'));
    }
    if origin == Origin::Snapshot && !uncommitted.is_empty() {
        base = commit_snapshot(&git, &base, &mut notices)?;
    }
    uncommitted.retain(|path| specs.iter().any(|spec| spec.files.contains(path)));
    if !uncommitted.is_empty() {
        notices.push(Notice::InTheWay(uncommitted));
    }
    if git
        .configured(&["--type=bool", "commit.gpgSign"])?
        .as_deref()
        == Some("true")
    {
        notices.push(Notice::Unsigned);
    }
    if terms.check.is_none() {
        notices.push(Notice::NoProjectCheck);
    }

    let mut events = vec![Event::Terms(terms)];
    events.extend(notices.into_iter().map(Event::Noticed));
    for spec in specs {
        events.extend(backlog::entry_events(project, spec));
    }
    for id in held {
        events.push(Event::SetAside {
            id: id.clone(),
            reason: Reason::HeldInPlan,
        });
    }
    let (name, branch) = free_night_name(project)?;
    create(project, &name, Workflow::Night, branch, base, events)
}

/// Opens a workflow's standing run under `terms`, making it the first time.
pub fn open_standing(project: &Project, workflow: Workflow, terms: Terms) -> Result<Run> {
    open_standing_as(project, workflow, workflow.name(), terms)
}

/// For a workflow that may have several standing runs. [`Run::all`] finds those whose `name` starts with the workflow's.
pub fn open_standing_as(
    project: &Project,
    workflow: Workflow,
    name: &str,
    terms: Terms,
) -> Result<Run> {
    if let Some(run) = Run::open(project, name)? {
        Backlog::of(&run).set_terms(terms)?;
        return Ok(run);
    }
    let _one_at_a_time = admit(project, &terms)?;
    if let Some(run) = Run::open(project, name)? {
        return Ok(run);
    }
    let (branch, head) = (branch_name(project, "tao", name)?, project.head()?);
    let mut events = vec![Event::Terms(terms)];
    if let Some(tip) = project.resolve(&format!("refs/heads/{branch}"))? {
        events.push(Event::Inherited(waiting_commits(project, &head, &tip)?));
    }
    create(project, name, workflow, branch, head, events)
}

fn create(
    project: &Project,
    name: &str,
    workflow: Workflow,
    branch: String,
    base: Oid,
    mut events: Vec<Event>,
) -> Result<Run> {
    // A folder with no git is committed whole to tao's private history, but for its secrets.
    if !project.has_git() {
        let secrets = snapshot::untracked_secrets(&project.git())?;
        if !secrets.is_empty() {
            events.push(Event::Noticed(Notice::SecretsLeftOut(secrets)));
        }
    }
    let header = RunHeader {
        workflow,
        checkout: project.root.clone(),
        branch,
        base,
        at: Timestamp::now(),
    };
    Journal::create(&Run::journal_path(project, name), &header, &events)?;
    lookup::register(project);
    let run = Run::open(project, name)?.context("the new journal is gone")?;
    WorkBranch::of(&run).restore()?;
    run.write_pages(&*run.state()?)?;
    Ok(run)
}

/// A commit of the checkout as it is, or `head` if that would add nothing. `notices` gains what it took and left out.
fn commit_snapshot(git: &Git, head: &Oid, notices: &mut Vec<Notice>) -> Result<Oid> {
    let Snapshot { tree, secrets } = Snapshot::take(git)?;
    let changes = git.changes(head, &tree)?;
    let mut base = head.clone();
    if !changes.is_empty() {
        let message = "tao: snapshot of uncommitted work\n\nTao-Snapshot: true";
        base = git.commit_tree(&tree, &[head], message)?;
        notices.push(Notice::Snapshot);
        notices.push(Notice::SnapshotTook(
            changes.into_iter().map(|change| change.path).collect(),
        ));
    }
    if !secrets.is_empty() {
        notices.push(Notice::SecretsLeftOut(secrets));
    }
    Ok(base)
}

/// The work that still waits on a standing branch which has outlived its run. New tasks will rest on it.
fn waiting_commits(project: &Project, head: &Oid, tip: &Oid) -> Result<Vec<(String, Oid)>> {
    let format = "--format=%H %(trailers:key=Tao-Task,valueonly,separator=%x2C)";
    let range = format!("{head}...{tip}");
    let log = project.git().run(&[
        "log",
        "--reverse",
        "--no-merges",
        "--right-only",
        "--cherry-pick",
        "--no-show-signature",
        format,
        &range,
    ])?;
    let commits = log.lines().filter_map(|line| line.split_once(' '));
    // One with no task's ID is the user's own, from a branch that they have since left.
    Ok(commits
        .filter(|(_, id)| !id.is_empty())
        .map(|(commit, id)| (format!("earlier:{id}"), Oid::new(commit)))
        .collect())
}

/// The name and the branch of today's next night.
fn free_night_name(project: &Project) -> Result<(String, String)> {
    let date = ZonedDateTime::now().date();
    let mut label = date.to_string();
    let mut number = 1;
    loop {
        let (name, branch) = (
            format!("night-{label}"),
            branch_name(project, "night", &label)?,
        );
        let is_taken = Run::journal_path(project, &name).exists()
            || project.resolve(&format!("refs/heads/{branch}"))?.is_some();
        if !is_taken {
            return Ok((name, branch));
        }
        number += 1;
        label = format!("{date}-{number}");
    }
}

/// git cannot have both a branch `night` and a branch `night/…`.
fn branch_name(project: &Project, folder: &str, leaf: &str) -> Result<String> {
    let is_taken = project.resolve(&format!("refs/heads/{folder}"))?.is_some();
    Ok(format!(
        "{folder}{}{leaf}",
        if is_taken { '-' } else { '/' }
    ))
}
