//! Where a task stands, as people are told it. Every workflow's view of a task comes from [`TaskStatus`].

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::notice::Phase;
use super::outcome::Outcome;
use super::reason::Reason;
use super::state::State;
use super::task::{Stage, Task};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TaskStatus {
    Verified,
    /// A review that found nothing wrong, and changed nothing.
    Reviewed,
    /// It landed with a doubt, and the user has kept it.
    Accepted,
    /// It landed with a doubt.
    Confirm,
    DoneByUser,
    Blocked,
    Running,
    Queued,
    /// It cannot go until the user acts.
    Held,
    /// The user has let the run go on without it.
    Skipped,
    Cancelled,
}

impl TaskStatus {
    /// Whether it landed unproved, and yet leaves the user nothing to look at.
    pub fn is_cleared(self) -> bool {
        matches!(self, Self::Reviewed | Self::Accepted)
    }

    pub fn is_done(self) -> bool {
        matches!(
            self,
            Self::Verified | Self::Reviewed | Self::Accepted | Self::Confirm | Self::DoneByUser
        )
    }
}

/// Whether a task's outcome can still change without the user.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Activity {
    Queued,
    Running,
    Settled,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Totals {
    pub verified: usize,
    pub confirm: usize,
    pub blocked: usize,
    pub untouched: usize,
    /// Of the untouched, those that are queued or running.
    pub open: usize,
    /// Of those to confirm, the reviews that passed and the tasks that the user has accepted.
    #[serde(skip)]
    pub cleared: usize,
}

/// The statuses of a run's tasks. A task's status depends on the others, which are looked at only once.
pub struct Statuses<'a> {
    state: &'a State,
    /// The tasks that cannot go until the user acts.
    stranded: HashSet<&'a str>,
}

impl<'a> Statuses<'a> {
    pub fn new(state: &'a State) -> Self {
        Self {
            state,
            stranded: state.stranded(),
        }
    }

    pub fn of(&self, task: &Task) -> TaskStatus {
        match &task.stage {
            Stage::Landed if task.outcome() == Outcome::Verified => TaskStatus::Verified,
            Stage::Landed if task.accepted => TaskStatus::Accepted,
            Stage::Landed if task.is_passed_review() && task.commit().is_none() => {
                TaskStatus::Reviewed
            }
            Stage::Landed => TaskStatus::Confirm,
            Stage::Assigned | Stage::Working { .. } | Stage::Delivered => TaskStatus::Running,
            Stage::Blocked | Stage::Queued | Stage::Aside(Reason::CheckRefused { .. })
                if task.accepted =>
            {
                TaskStatus::Skipped
            }
            Stage::Blocked => TaskStatus::Blocked,
            Stage::Queued if self.stranded.contains(task.id()) && !self.is_halted() => {
                TaskStatus::Held
            }
            // The next driver takes up a task that the API's errors set aside.
            Stage::Queued | Stage::Aside(Reason::Api(_)) => TaskStatus::Queued,
            Stage::Aside(Reason::DoneByUser) => TaskStatus::DoneByUser,
            Stage::Aside(Reason::Cancelled | Reason::Dropped | Reason::Reverted) => {
                TaskStatus::Cancelled
            }
            Stage::Aside(_) => TaskStatus::Held,
        }
    }

    pub fn activity(&self, task: &Task) -> Activity {
        match self.of(task) {
            _ if self.is_halted() => Activity::Settled,
            TaskStatus::Running => Activity::Running,
            TaskStatus::Queued if task.is_queued() => Activity::Queued,
            _ => Activity::Settled,
        }
    }

    /// The task that a stranded one waits on.
    pub fn obstacle(&self, task: &'a Task) -> Option<&'a str> {
        if !self.stranded.contains(task.id()) {
            return None;
        }
        let mut dependencies = task.spec.depends.iter();
        if let Some(id) = dependencies.find(|id| self.stranded.contains(id.as_str())) {
            return Some(id);
        }
        let holder = self.state.phase_holder()?;
        (holder.spec.phase < task.spec.phase).then(|| holder.id())
    }

    pub fn totals(&self) -> Totals {
        let mut totals = Totals::default();
        for task in self.state.tasks() {
            match task.outcome() {
                Outcome::Verified => totals.verified += 1,
                Outcome::Confirm => totals.confirm += 1,
                Outcome::Blocked => totals.blocked += 1,
                Outcome::Untouched => totals.untouched += 1,
            }
            if self.activity(task) != Activity::Settled {
                totals.open += 1;
            }
            if self.of(task).is_cleared() {
                totals.cleared += 1;
            }
        }
        totals
    }

    fn is_halted(&self) -> bool {
        matches!(self.state.phase, Phase::Halted(_))
    }
}
