//! Which tasks go next, and which wait for the user.

use std::collections::HashSet;

use jiff::Timestamp;

use super::reason::Reason;
use super::state::{Stage, State, Task};
use crate::plan::Grade;

impl State {
    /// Whether the tasks that depend on this one may go.
    fn is_met(&self, id: &str) -> bool {
        self.find(id).is_none_or(|task| {
            matches!(
                task.stage,
                Stage::Landed | Stage::Aside(Reason::DoneByUser | Reason::Cancelled)
            )
        })
    }

    /// The task that keeps later phases waiting: a dead end of the lowest unfinished phase, or else any task of it.
    pub fn phase_holder(&self) -> Option<&Task> {
        let holders = self
            .tasks
            .iter()
            .map(|task| &**task)
            .filter(|task| task.holds_its_phase());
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
        let phase = self
            .phase_holder()
            .map_or(usize::MAX, |holder| holder.spec.phase);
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
        self.tasks
            .iter()
            .map(|task| &**task)
            .filter(|task| task.is_in_hand())
    }

    /// The tasks that may start now, each with its worktree's slot.
    pub fn startable(&self) -> Vec<(&Task, usize)> {
        let mut busy: Vec<&Task> = self.in_hand().collect();
        let mut free: Vec<usize> = (1..=self.terms.parallel)
            .filter(|&slot| busy.iter().all(|task| task.slot != Some(slot)))
            .collect();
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
    pub fn stranded(&self) -> HashSet<&str> {
        let is_queued = |task: &Task| matches!(task.stage, Stage::Queued);
        let is_idle = !self.has_work();
        let last_phase = self
            .phase_holder()
            .filter(|holder| self.is_dead_end(holder))
            .map_or(usize::MAX, |holder| holder.spec.phase);
        let is_stuck = |task: &&Task| {
            self.is_dead_end(task) || (is_queued(task) && (is_idle || task.spec.phase > last_phase))
        };
        self.spread(
            self.tasks
                .iter()
                .map(|task| &**task)
                .filter(is_stuck)
                .map(Task::id)
                .collect(),
            is_queued,
        )
    }

    /// How many queued tasks wait for this one.
    pub fn held_up_by(&self, task: &Task) -> usize {
        let dependants = self.spread(HashSet::from([task.id()]), |other| {
            matches!(other.stage, Stage::Queued)
        });
        let is_later = |other: &Task| task.holds_its_phase() && other.spec.phase > task.spec.phase;
        let waits = |other: &Task| {
            other.id() != task.id() && (dependants.contains(other.id()) || is_later(other))
        };
        self.tasks
            .iter()
            .filter(|other| matches!(other.stage, Stage::Queued) && waits(other))
            .count()
    }

    /// Every task that depends on this one, however indirectly.
    pub fn dependants(&self, id: &str) -> Vec<&Task> {
        let reached = self.spread(HashSet::from([id]), |_| true);
        self.tasks
            .iter()
            .map(|task| &**task)
            .filter(|task| task.id() != id && reached.contains(task.id()))
            .collect()
    }

    fn spread<'a>(
        &'a self,
        mut reached: HashSet<&'a str>,
        passes: impl Fn(&Task) -> bool,
    ) -> HashSet<&'a str> {
        loop {
            let before = reached.len();
            for task in self.tasks.iter().filter(|task| passes(task)) {
                if task
                    .spec
                    .depends
                    .iter()
                    .any(|id| reached.contains(id.as_str()))
                {
                    reached.insert(task.id());
                }
            }
            if reached.len() == before {
                return reached;
            }
        }
    }

    pub fn budget_left_usd(&self) -> Option<f64> {
        self.terms
            .budget_usd
            .map(|budget| budget - self.spent_usd())
    }

    pub fn is_past_deadline(&self) -> bool {
        self.terms
            .deadline
            .is_some_and(|deadline| Timestamp::now() > deadline)
    }
}

impl Task {
    fn holds_its_phase(&self) -> bool {
        use Reason::{Cancelled, DoneByUser, Dropped, HeldInPlan, OnlyForbidden, Reverted};
        let is_closed = matches!(
            self.stage,
            Stage::Landed
                | Stage::Aside(
                    DoneByUser | Cancelled | Dropped | Reverted | HeldInPlan | OnlyForbidden
                )
        );
        !is_closed && !self.accepted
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
    let overlap = |a: &str, b: &str| {
        fixed_part(a)
            .iter()
            .zip(fixed_part(b))
            .all(|(a, b)| a.eq_ignore_ascii_case(b))
    };
    one.spec
        .files
        .iter()
        .any(|a| other.spec.files.iter().any(|b| overlap(a, b)))
}
