//! A run, as its events have left it. `reducer.rs` says what each event does.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use anyhow::Result;
use jiff::Timestamp;

use super::event::{CommitCopy, Driver, Fingerprint, Landing, RunHeader, Terms};
use super::failure::Failure;
use super::left::Left;
use super::local::LocalChange;
use super::notice::{Halt, Notice, Phase, Wait};
use super::reason::Reason;
use super::receipt::Receipt;
use super::round::{Round, Stall};
use super::task::{Stage, Task};
use super::timeline::Moment;
use crate::sys::git::Oid;
use crate::sys::problem::Problem;
use crate::sys::text::phrase;

#[derive(Debug, Clone)]
pub struct State {
    pub header: RunHeader,
    pub terms: Terms,
    pub phase: Phase,
    pub driver: Option<Driver>,
    /// The user is at the chat that drives the run.
    pub attended: bool,
    /// In the order queued. Each is shared, so that a copy of the state is cheap.
    pub(super) tasks: Vec<Arc<Task>>,
    /// Each task's place in `tasks`, by ID.
    pub(super) positions: HashMap<String, usize>,
    /// Every commit that tao put on the branch, oldest first, with its task.
    pub commits: Vec<(String, Oid)>,
    /// The commits that `tao apply` has carried to the user's branch.
    pub applied: HashSet<Oid>,
    /// The commits that the user's branch holds without `tao apply`.
    pub merged: HashSet<Oid>,
    /// The user's copies of commits, on whichever of their branches.
    pub copies: Vec<CommitCopy>,
    /// Those that `tao apply` has not written, oldest first.
    pub local_changes: Vec<LocalChange>,
    /// Every ✅ has been checked on the tip as it now is.
    pub is_checked_whole: bool,
    /// The user's commit that the branch rests on.
    pub took_in: Oid,
    /// Where the branch was before it was last rebuilt, and still is if a crash cut that short.
    pub rebased_from: Option<Oid>,
    /// Each living sub-agent of the chat that has asked for a brief: its task, and which start of it.
    pub workers: HashMap<String, (String, u32)>,
    /// Commands left for the user that belong to no one task.
    pub left: Vec<Left>,
    pub notices: Vec<Notice>,
    pub timeline: Vec<Moment>,
    /// Each payment to a worker, and when.
    pub spending: Vec<(Timestamp, f64)>,
    /// The latest wait, which may be over.
    pub(super) wait: Option<Wait>,
    /// Waits since a worker last answered.
    pub waits_in_a_row: u32,
    pub failures_in_a_row: Vec<Failure>,
    /// The user's checkout when they left.
    pub bedtime: Option<Fingerprint>,
    pub rehearsed: bool,
    /// Whether headless workers get the host's sandbox; `None` until that has been tried.
    pub sandboxed: Option<bool>,
    pub advancing: Option<Advance>,
    /// The latest round, in a run that is worked in rounds.
    pub round: Round,
    /// What the last round that was not idle came to.
    pub stall: Stall,
}

/// A landing that the journal has announced, and that may not have reached the branch.
#[derive(Debug, Clone)]
pub struct Advance {
    pub id: String,
    pub from: Oid,
    pub landing: Landing,
}

impl State {
    pub fn new(header: RunHeader) -> Self {
        Self {
            took_in: header.base.clone(),
            header,
            terms: Terms::default(),
            phase: Phase::Open,
            driver: None,
            attended: false,
            tasks: Vec::new(),
            positions: HashMap::new(),
            commits: Vec::new(),
            applied: HashSet::new(),
            merged: HashSet::new(),
            copies: Vec::new(),
            rebased_from: None,
            local_changes: Vec::new(),
            is_checked_whole: false,
            workers: HashMap::new(),
            left: Vec::new(),
            notices: Vec::new(),
            timeline: Vec::new(),
            spending: Vec::new(),
            wait: None,
            waits_in_a_row: 0,
            failures_in_a_row: Vec::new(),
            bedtime: None,
            rehearsed: false,
            sandboxed: None,
            advancing: None,
            round: Round::default(),
            stall: Stall::default(),
        }
    }

    /// In the order queued.
    pub fn tasks(&self) -> impl DoubleEndedIterator<Item = &Task> + ExactSizeIterator + Clone {
        self.tasks.iter().map(|task| &**task)
    }

    /// The tasks that hold a worktree.
    pub fn in_hand(&self) -> impl Iterator<Item = &Task> {
        self.tasks().filter(|task| task.is_in_hand())
    }

    pub fn find(&self, id: &str) -> Option<&Task> {
        let position = *self.positions.get(id)?;
        Some(&self.tasks[position])
    }

    pub fn task(&self, id: &str) -> Result<&Task> {
        let missing = || {
            let branch = &self.header.branch;
            Problem::new(
                "no_task",
                phrase!("{branch} has no task {id}", "{branch} 上没有任务 {id}"),
            )
        };
        Ok(self.find(id).ok_or_else(missing)?)
    }

    pub fn is_open(&self) -> bool {
        self.phase == Phase::Open
    }

    pub fn spent_usd(&self) -> f64 {
        // `sum` would give -0.0 for nothing, which prints with its sign.
        self.spending.iter().fold(0.0, |sum, (_, usd)| sum + usd)
    }

    pub fn budget_left_usd(&self) -> Option<f64> {
        Some(self.terms.budget_usd? - self.spent_usd())
    }

    pub fn is_past_deadline(&self, now: Timestamp) -> bool {
        self.terms.deadline.is_some_and(|deadline| now > deadline)
    }

    /// The wait that is in force.
    pub fn wait(&self, now: Timestamp) -> Option<Wait> {
        self.wait.filter(|wait| self.is_open() && wait.until > now)
    }

    /// The task that a sub-agent works on, unless it has been taken from it since.
    pub fn task_of(&self, agent: &str) -> Option<&Task> {
        let (id, start) = self.workers.get(agent)?;
        self.find(id).filter(|task| {
            task.starts == *start && matches!(task.stage, Stage::Assigned | Stage::Working { .. })
        })
    }

    /// Whether a sub-agent has taken the task up, and has neither answered nor died.
    pub fn has_live_worker(&self, task: &Task) -> bool {
        let works_on_it =
            |agent: &String| self.task_of(agent).is_some_and(|its| its.id() == task.id());
        task.answer.is_none() && self.workers.keys().any(works_on_it)
    }

    pub fn has_live_sub_agent(&self, task: &Task) -> bool {
        self.has_live_worker(task) || task.reviewer().is_some()
    }

    /// The task that a sub-agent is reviewing.
    pub fn reviewed_by(&self, agent: &str) -> Option<&Task> {
        self.in_hand().find(|task| task.reviewer() == Some(agent))
    }

    /// The task of the round under way.
    pub fn round_task(&self) -> Option<&Task> {
        self.find(&self.round.task).filter(|_| self.round.is_open)
    }

    /// Whether a sub-agent is a worker or a reviewer of this run, or has ever been one.
    pub fn has_employed(&self, agent: &str) -> bool {
        let mut workers = self.tasks().flat_map(|task| &task.agents);
        workers.any(|worker| worker == agent)
    }

    /// The process of the chat that drives the run, where the host has named it.
    pub fn chat_process(&self) -> Option<u32> {
        match self.driver {
            Some(Driver::Chat { process, .. }) => process,
            Some(Driver::Headless) | None => None,
        }
    }

    /// Whether the run has halted for something that only a person can mend. Trying again unasked would spend for nothing.
    pub fn awaits_the_user(&self) -> bool {
        matches!(self.phase, Phase::Halted(Halt::Agent(_) | Halt::Failing(_)))
    }

    /// How the project's check failed on the untouched code, if it did.
    pub fn failing_project_check(&self) -> Option<&Receipt> {
        self.notices.iter().find_map(|notice| match notice {
            Notice::CheckAlreadyFails(receipt) => Some(&**receipt),
            _ => None,
        })
    }

    /// A task's commits, oldest first.
    pub fn commits_of<'a>(&'a self, id: &'a str) -> impl DoubleEndedIterator<Item = &'a Oid> {
        let own = self.commits.iter().filter(move |(owner, _)| owner == id);
        own.map(|(_, commit)| commit)
    }

    /// The tasks that have left the branch for conflicting with the user's, and that they have not given up since.
    pub fn displaced(&self) -> impl Iterator<Item = &Task> {
        self.tasks().filter(|task| {
            let is_open = task.is_queued() || task.is_in_hand() || task.needs_a_decision();
            task.displaced.is_some() && is_open
        })
    }

    pub fn is_applied(&self, commit: &Oid) -> bool {
        self.applied.contains(commit) || self.merged.contains(commit)
    }

    /// The commits that `tao apply` would carry, each with its task.
    pub fn unapplied(&self) -> impl Iterator<Item = &(String, Oid)> {
        let commits = self.commits.iter();
        commits.filter(|(id, commit)| !self.is_applied(commit) && !self.is_withdrawn(id))
    }

    /// The tasks that `tao apply` would bring something of.
    pub fn unapplied_tasks(&self) -> HashSet<&String> {
        let local = self.unapplied_local_changes().map(|change| &change.id);
        self.unapplied().map(|(id, _)| id).chain(local).collect()
    }

    /// The local changes that `tao apply` would write, oldest first.
    pub fn unapplied_local_changes(&self) -> impl Iterator<Item = &LocalChange> {
        self.local_changes.iter().filter(|change| {
            let stage = self.find(&change.id).map(|task| &task.stage);
            matches!(
                stage,
                Some(Stage::Landed | Stage::Aside(Reason::DoneByUser))
            )
        })
    }

    /// How many pieces of work wait for `tao apply`: each commit, and each local change of a task that has none.
    pub fn count_unapplied(&self) -> usize {
        let has_commit = |change: &LocalChange| self.unapplied().any(|(id, _)| *id == change.id);
        let alone = self
            .unapplied_local_changes()
            .filter(|change| !has_commit(change));
        self.unapplied().count() + alone.count()
    }

    /// Whether the user has sent a task back or reverted it, before any of it reached their branch.
    pub fn is_withdrawn(&self, id: &str) -> bool {
        let Some(task) = self.find(id) else {
            return false;
        };
        if matches!(task.stage, Stage::Landed | Stage::Aside(Reason::DoneByUser)) {
            return false;
        }
        !self.commits_of(id).any(|commit| self.is_applied(commit))
    }
}
