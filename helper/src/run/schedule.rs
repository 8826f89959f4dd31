//! Which tasks go next, and when a run must stop.

use std::collections::HashSet;

use anyhow::Result;
use jiff::Timestamp;

use super::{Event, Run, Stage, State, Task};
use crate::plan::Grade;
use crate::report::{Failure, Halt, Phase, Reason};
use crate::sys::{self, text};

const FAILURES_THAT_HALT: usize = 3;
/// Less than this buys no work.
const SMALL_CHANGE_USD: f64 = 0.01;

impl State {
    /// Whether the tasks that depend on this one may go.
    fn is_met(&self, id: &str) -> bool {
        self.find(id).is_none_or(|task| {
            matches!(task.stage, Stage::Landed | Stage::Aside(Reason::DoneByUser | Reason::Cancelled))
        })
    }

    /// The task that keeps later phases waiting: a dead end of the lowest unfinished phase, or else any task of it.
    pub(super) fn phase_holder(&self) -> Option<&Task> {
        let holders = self.tasks.iter().map(|task| &**task).filter(|task| task.holds_its_phase());
        holders.min_by_key(|task| (task.spec.phase, !self.is_dead_end(task)))
    }

    /// Whether it will never be met unless the user acts.
    fn is_dead_end(&self, task: &Task) -> bool {
        match task.stage {
            Stage::Queued => task.spec.grade == Grade::Red || task.accepted,
            _ => !task.is_in_hand() && !self.is_met(task.id()),
        }
    }

    fn ready(&self) -> impl Iterator<Item = &Task> {
        let phase = self.phase_holder().map_or(usize::MAX, |holder| holder.spec.phase);
        self.tasks.iter().map(|task| &**task).filter(move |task| {
            matches!(task.stage, Stage::Queued)
                && !self.is_dead_end(task)
                && task.spec.phase <= phase
                && task.spec.depends.iter().all(|id| self.is_met(id))
        })
    }

    /// Whether anything can still happen without the user.
    pub fn has_work(&self) -> bool {
        self.in_hand().chain(self.ready()).next().is_some()
    }

    pub fn in_hand(&self) -> impl Iterator<Item = &Task> {
        self.tasks.iter().map(|task| &**task).filter(|task| task.is_in_hand())
    }

    /// The tasks that may start now, each with its worktree's slot.
    pub fn startable(&self) -> Vec<(&Task, usize)> {
        let mut busy: Vec<&Task> = self.in_hand().collect();
        let mut free: Vec<usize> =
            (1..=self.terms.parallel).filter(|&slot| busy.iter().all(|task| task.slot != Some(slot))).collect();
        let mut ready: Vec<&Task> = self.ready().collect();
        // A task that keeps meeting API errors lets the others try; one that was set back goes on first.
        ready.sort_by_key(|task| (task.api_errors / 2, task.setback.is_none(), task.spec.rank));
        let mut starts = Vec::new();
        for task in ready {
            // A task that is redone after a conflict runs alone, so that it cannot meet another.
            let is_alone = |task: &Task| task.conflicts.is_some();
            if free.is_empty() || busy.iter().any(|other| is_alone(other) || is_alone(task)) {
                break;
            }
            if !busy.iter().any(|other| share_files(task, other)) {
                let own = free.iter().position(|&slot| task.slot == Some(slot));
                starts.push((task, free.remove(own.unwrap_or(0))));
                busy.push(task);
            }
        }
        starts
    }

    /// The queued tasks that cannot go until the user acts.
    pub(super) fn stranded(&self) -> HashSet<&str> {
        let is_queued = |task: &Task| matches!(task.stage, Stage::Queued);
        let is_idle = !self.has_work();
        let last_phase = self
            .phase_holder()
            .filter(|holder| self.is_dead_end(holder))
            .map_or(usize::MAX, |holder| holder.spec.phase);
        let is_stuck =
            |task: &&Task| self.is_dead_end(task) || (is_queued(task) && (is_idle || task.spec.phase > last_phase));
        self.spread(self.tasks.iter().map(|task| &**task).filter(is_stuck).map(Task::id).collect(), is_queued)
    }

    /// How many queued tasks wait for this one.
    pub(super) fn held_up_by(&self, task: &Task) -> usize {
        let dependants = self.spread(HashSet::from([task.id()]), |other| matches!(other.stage, Stage::Queued));
        let is_later = |other: &Task| task.holds_its_phase() && other.spec.phase > task.spec.phase;
        let waits = |other: &Task| other.id() != task.id() && (dependants.contains(other.id()) || is_later(other));
        self.tasks.iter().filter(|other| matches!(other.stage, Stage::Queued) && waits(other)).count()
    }

    /// Every task that depends on this one, however indirectly.
    pub fn dependants(&self, id: &str) -> Vec<&Task> {
        let reached = self.spread(HashSet::from([id]), |_| true);
        self.tasks.iter().map(|task| &**task).filter(|task| task.id() != id && reached.contains(task.id())).collect()
    }

    fn spread<'a>(&'a self, mut reached: HashSet<&'a str>, passes: impl Fn(&Task) -> bool) -> HashSet<&'a str> {
        loop {
            let before = reached.len();
            for task in self.tasks.iter().filter(|task| passes(task)) {
                if task.spec.depends.iter().any(|id| reached.contains(id.as_str())) {
                    reached.insert(task.id());
                }
            }
            if reached.len() == before {
                return reached;
            }
        }
    }

    pub fn budget_left_usd(&self) -> Option<f64> {
        self.terms.budget_usd.map(|budget| budget - self.spent_usd())
    }

    pub fn is_past_deadline(&self) -> bool {
        self.terms.deadline.is_some_and(|deadline| Timestamp::now() > deadline)
    }
}

impl Task {
    fn holds_its_phase(&self) -> bool {
        use Reason::{Cancelled, DoneByUser, Dropped, HeldInPlan, OnlyForbidden, Reverted};
        let is_closed = matches!(
            self.stage,
            Stage::Landed | Stage::Aside(DoneByUser | Cancelled | Dropped | Reverted | HeldInPlan | OnlyForbidden)
        );
        !is_closed && !self.accepted
    }
}

impl Run {
    /// The limit that the run has reached, if it has.
    pub fn limit_reached(&self, state: &State) -> Option<Halt> {
        if state.is_past_deadline() {
            Some(Halt::Deadline)
        } else if state.budget_left_usd().is_some_and(|left| left < SMALL_CHANGE_USD) {
            Some(Halt::Budget)
        } else if self.is_disk_full() {
            Some(Halt::Disk)
        } else if state.terms.halt_on_failures && state.failures_in_a_row.len() >= FAILURES_THAT_HALT {
            Some(Halt::Failing(common_cause(&state.failures_in_a_row, state.terms.language)))
        } else {
            None
        }
    }

    pub(super) fn is_disk_full(&self) -> bool {
        sys::free_bytes(&self.project.root).is_some_and(|free| free >> 20 < self.preferences.min_free_mb)
    }

    /// Gives each task that may start now a worktree, and returns their IDs.
    pub fn hand_out(&self) -> Result<Vec<String>> {
        self.hand_out_except(&|_| false)
    }

    /// A task that was just set back keeps its thread for a moment, and must not get a second.
    pub(super) fn hand_out_except(&self, is_busy: &dyn Fn(&str) -> bool) -> Result<Vec<String>> {
        let mut ids = Vec::new();
        self.update(|state| {
            if state.phase != Phase::Open || state.wait().is_some() || self.limit_reached(state).is_some() {
                return Ok(Vec::new());
            }
            let mut starts = state.startable();
            starts.retain(|(task, _)| !is_busy(task.id()));
            ids = starts.iter().map(|(task, _)| task.id().to_owned()).collect();
            Ok(starts.into_iter().map(|(task, slot)| Event::Assigned { id: task.id().to_owned(), slot }).collect())
        })?;
        Ok(ids)
    }
}

/// Whether two tasks name the same file, or one a folder or pattern that may hold the other's.
fn share_files(one: &Task, other: &Task) -> bool {
    fn fixed_part(path: &str) -> Vec<&str> {
        path.split('/')
            .filter(|part| !matches!(*part, "" | "."))
            .take_while(|part| !part.contains(['*', '?', '{']))
            .collect()
    }
    let overlap = |a: &str, b: &str| fixed_part(a).iter().zip(fixed_part(b)).all(|(a, b)| a.eq_ignore_ascii_case(b));
    one.spec.files.iter().any(|a| other.spec.files.iter().any(|b| overlap(a, b)))
}

/// The line that all the failures printed, or else what is likely of the last.
fn common_cause(failures: &[Failure], language: text::Language) -> String {
    const ALARMS: [&str; 8] = ["error", "not found", "no such", "cannot", "denied", "refused", "missing", "fail"];
    let Some((last, earlier)) = failures.split_last() else { return String::new() };
    let is_shared = |line: &&str| line.len() > 5 && earlier.iter().all(|failure| failure.evidence().contains(line));
    let shared: Vec<&str> = last.evidence().lines().map(str::trim).filter(is_shared).collect();
    let alarming = ALARMS.iter().find_map(|alarm| shared.iter().find(|line| line.to_lowercase().contains(alarm)));
    match alarming.or(shared.last()) {
        Some(line) => text::code_span(&text::clip(line, 200)),
        None => format!("{} {}", last.remark(language).text, last.likely_cause(language)),
    }
}
