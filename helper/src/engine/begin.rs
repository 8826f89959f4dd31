//! Making a run, and putting tasks in it.

use std::path::Path;

use anyhow::{Context, Result, bail};
use jiff::{Timestamp, ZonedDateTime};

use super::journal::Journal;
use super::{Run, checkout};
use crate::guard::{self, Refusal};
use crate::model::{
    Event, Left, LeftBecause, Notice, Reason, RunHeader, Spec, Stage, State, Terms, Workflow,
};
use crate::sys;
use crate::sys::file::Lock;
use crate::sys::git::{Git, Oid};
use crate::sys::problem::Problem;
use crate::workspace::snapshot::{self, Snapshot};
use crate::workspace::{Project, RunSettings, discover};

/// What a night starts from when the checkout has uncommitted work.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Origin {
    /// The checkout as it is, uncommitted and untracked files included, secrets not
    #[default]
    Snapshot,
    /// The last commit
    Head,
}

impl Run {
    /// Starts a night on a branch of its own. `held` are tasks that enter it set aside; `plan` alone makes no checkout dirty.
    /// The caller has had the terms admitted, and sees to it that nights start one at a time.
    pub fn begin_night(
        project: &Project,
        terms: Terms,
        specs: Vec<Spec>,
        held: &[String],
        origin: Origin,
        plan: Option<&Path>,
    ) -> Result<Self> {
        let (git, head) = (project.git(), project.head()?);
        let mut events = vec![Event::Terms(terms.clone())];
        let mut base = head.clone();
        let mut uncommitted = if project.has_git() {
            checkout::uncommitted(project)?
        } else {
            Vec::new()
        };
        uncommitted.retain(|path| plan != Some(&project.root.join(path)) && !path.ends_with('/'));
        if origin == Origin::Snapshot && !uncommitted.is_empty() {
            base = commit_snapshot(&git, &head, &mut events)?;
        }
        events.extend(secrets_outside_private_history(project)?);
        uncommitted.retain(|path| {
            specs
                .iter()
                .flat_map(|spec| &spec.files)
                .any(|named| path == named)
        });
        if !uncommitted.is_empty() {
            events.push(Event::Noticed(Notice::InTheWay(uncommitted)));
        }
        if git
            .configured(&["--type=bool", "commit.gpgSign"])?
            .is_some_and(|signs| signs == "true")
        {
            events.push(Event::Noticed(Notice::Unsigned));
        }
        if terms.check.is_none() {
            events.push(Event::Noticed(Notice::NoProjectCheck));
        }
        events.extend(specs.into_iter().flat_map(|spec| entry(project, spec)));
        events.extend(held.iter().map(|id| Event::SetAside {
            id: id.clone(),
            reason: Reason::HeldInPlan,
        }));

        let date = ZonedDateTime::now().date();
        for number in 1.. {
            let label = if number == 1 {
                date.to_string()
            } else {
                format!("{date}-{number}")
            };
            let (name, branch) = (
                format!("night-{label}"),
                branch_name(project, "night", &label)?,
            );
            if !Self::journal_path(project, &name).exists()
                && project.resolve(&format!("refs/heads/{branch}"))?.is_none()
            {
                return create(project, &name, Workflow::Night, branch, base, &events);
            }
        }
        unreachable!("some suffix is free")
    }

    /// Opens a workflow's standing run under `terms`, making it the first time.
    pub fn standing(project: &Project, workflow: Workflow, terms: Terms) -> Result<Self> {
        if let Some(run) = Self::open(project, workflow.name())? {
            run.set_terms(terms)?;
            return Ok(run);
        }
        let _one_at_a_time = project.admit(&terms)?;
        if let Some(run) = Self::open(project, workflow.name())? {
            return Ok(run);
        }
        let branch = branch_name(project, "tao", workflow.name())?;
        let (head, mut events) = (project.head()?, vec![Event::Terms(terms)]);
        events.extend(secrets_outside_private_history(project)?);
        events.extend(inheritance(project, &head, &branch)?);
        create(project, workflow.name(), workflow, branch, head, &events)
    }

    pub fn set_terms(&self, terms: Terms) -> Result<()> {
        self.update(|state| {
            if state.terms.check != terms.check {
                vet_project_check(&self.project, &terms)?;
            }
            Ok((state.terms != terms)
                .then_some(Event::Terms(terms))
                .into_iter()
                .collect())
        })
    }

    /// Adds tasks, and takes in edits to those that are neither in hand nor landed. It changes no task's stage,
    /// except that a task whose check breaks an iron rule is set aside until the check is changed.
    pub fn enqueue(&self, specs: Vec<Spec>) -> Result<()> {
        self.update(|state| {
            Ok(specs
                .into_iter()
                .flat_map(|spec| self.revision(state, spec))
                .collect())
        })
    }

    fn revision(&self, state: &State, spec: Spec) -> Vec<Event> {
        let Some(task) = state.find(&spec.id) else {
            return entry(&self.project, spec);
        };
        let is_same = task.spec == spec && task.project_check == state.terms.check;
        if is_same || task.is_in_hand() || matches!(task.stage, Stage::Landed) {
            return Vec::new();
        }
        let was_refused = matches!(task.stage, Stage::Aside(Reason::CheckRefused { .. }));
        let release = was_refused.then(|| Event::Requeued {
            id: spec.id.clone(),
            word: None,
        });
        release
            .into_iter()
            .chain(entry(&self.project, spec))
            .collect()
    }
}

/// A commit of the checkout as it is, or `head` if that would add nothing. `events` gains what it took and left out.
fn commit_snapshot(git: &Git, head: &Oid, events: &mut Vec<Event>) -> Result<Oid> {
    let Snapshot { tree, secrets } = Snapshot::take(git)?;
    let changes = git.changes(head, &tree)?;
    let mut base = head.clone();
    if !changes.is_empty() {
        let message = "tao: snapshot of uncommitted work\n\nTao-Snapshot: true";
        base = git.commit_tree(&tree, &[head], message)?;
        let taken = changes.into_iter().map(|change| change.path).collect();
        events.push(Event::Noticed(Notice::Snapshot));
        events.push(Event::Noticed(Notice::SnapshotTook(taken)));
    }
    events.extend(left_out(secrets));
    Ok(base)
}

/// A folder with no git is committed whole to tao's private history, but for these.
fn secrets_outside_private_history(project: &Project) -> Result<Option<Event>> {
    if project.has_git() {
        return Ok(None);
    }
    Ok(left_out(snapshot::untracked_secrets(&project.git())?))
}

fn left_out(secrets: Vec<String>) -> Option<Event> {
    if secrets.is_empty() {
        return None;
    }
    Some(Event::Noticed(Notice::SecretsLeftOut(secrets)))
}

/// The events by which a task enters a run.
fn entry(project: &Project, spec: Spec) -> Vec<Event> {
    let id = spec.id.clone();
    let refused = spec
        .check
        .clone()
        .and_then(|check| Some((guard::judge_check(&check, &project.root).err()?.rule, check)));
    let mut events = vec![Event::Queued(spec)];
    if let Some((rule, command)) = refused {
        let left = Left {
            command: command.clone(),
            why: LeftBecause::Refused(rule),
        };
        events.extend([
            Event::Left {
                id: Some(id.clone()),
                left,
            },
            Event::SetAside {
                id,
                reason: Reason::CheckRefused { rule, command },
            },
        ]);
    }
    events
}

impl Project {
    /// Refuses a run that could not be worked, before anything is made for it. No other is admitted while the lock is held.
    pub fn admit(&self, terms: &Terms) -> Result<Lock> {
        vet_project_check(self, terms)?;
        let floor = RunSettings::load(&self.root)?.min_free_mb;
        if let Some(free) = sys::free_bytes(&self.root)
            .map(|bytes| bytes >> 20)
            .filter(|&free| free < floor)
        {
            let message = format!("the disk has {free} MB free, and a run needs {floor} MB");
            bail!(
                Problem::new("disk_full", message)
                    .next("free some space, or lower run.min_free_mb")
            );
        }
        self.make_ready()
    }

    /// Whether a check or set-up command keeps the iron rules, as written.
    pub fn allows(&self, command: &str) -> bool {
        guard::judge_check(command, &self.root).is_ok()
    }

    /// The project's own checks, best first.
    pub fn checks(&self) -> Vec<String> {
        discover::checks(&self.root)
            .into_iter()
            .filter(|check| self.allows(check))
            .collect()
    }
}

fn vet_project_check(project: &Project, terms: &Terms) -> Result<()> {
    for command in terms
        .check
        .iter()
        .chain(RunSettings::load(&project.root)?.setup.iter().flatten())
    {
        if let Err(Refusal { rule, .. }) = guard::judge_check(command, &project.root) {
            let message = format!(
                "`{command}` breaks an iron rule ({})",
                rule.name(terms.language)
            );
            bail!(
                Problem::new("refused", message).next("name a command that only builds and tests")
            );
        }
    }
    Ok(())
}

/// The work that still waits on a standing branch which has outlived its run. New tasks will rest on it.
fn inheritance(project: &Project, head: &Oid, branch: &str) -> Result<Option<Event>> {
    let Some(tip) = project.resolve(&format!("refs/heads/{branch}"))? else {
        return Ok(None);
    };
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
    Ok(Some(Event::Inherited(
        commits
            .map(|(commit, id)| (format!("earlier:{id}"), Oid::new(commit)))
            .collect(),
    )))
}

/// git cannot have both a branch `night` and a branch `night/…`.
fn branch_name(project: &Project, folder: &str, leaf: &str) -> Result<String> {
    let is_taken = project.resolve(&format!("refs/heads/{folder}"))?.is_some();
    Ok(format!(
        "{folder}{}{leaf}",
        if is_taken { '-' } else { '/' }
    ))
}

fn create(
    project: &Project,
    name: &str,
    workflow: Workflow,
    branch: String,
    base: Oid,
    events: &[Event],
) -> Result<Run> {
    let header = RunHeader {
        workflow,
        checkout: project.root.clone(),
        branch,
        base,
        at: Timestamp::now(),
    };
    Journal::create(&Run::journal_path(project, name), &header, events)?;
    let run = Run::open(project, name)?.context("the new journal is gone")?;
    run.restore_branch()?;
    run.write_pages(&*run.state()?)?;
    Ok(run)
}
