//! Which tasks go next, which wait for the user, and when a task has had its last try.

use std::collections::HashSet;

use super::answer::AnswerStatus;
use super::event::{Event, Setback};
use super::failure::Failure;
use super::reason::Reason;
use super::state::State;
use super::task::{Stage, Task};
use crate::plan::Grade;

/// How often a review sends work to be fixed before its verdict goes to the user.
const FIX_ROUNDS: usize = 2;

impl State {
    /// Whether every task is done, or set aside by the user.
    pub fn is_complete(&self) -> bool {
        self.phase_holder().is_none()
    }

    /// Whether anything can still happen without the user.
    pub fn has_work(&self) -> bool {
        self.in_hand().chain(self.ready()).next().is_some()
    }

    /// How many more tasks could be handed out. A delivered task keeps its worktree, but its worker's place is free.
    pub fn free_places(&self) -> usize {
        let working = self.in_hand().filter(|task| !task.is_delivered()).count();
        let free_slots = self.slots().saturating_sub(self.in_hand().count());
        self.terms.parallel.saturating_sub(working).min(free_slots)
    }

    /// How many worktrees the run may have: one for each worker, and as many for the landing queue.
    /// With one worker there is only one, so that each task starts from the one before it.
    fn slots(&self) -> usize {
        match self.terms.parallel {
            1 => 1,
            workers => 2 * workers,
        }
    }

    /// The tasks that may start now, each with its worktree's slot.
    pub fn startable(&self) -> Vec<(&Task, usize)> {
        let mut busy: Vec<&Task> = self.in_hand().collect();
        let places = self.free_places();
        let mut free: Vec<usize> = (1..=self.slots()).collect();
        free.retain(|&slot| busy.iter().all(|task| task.slot != Some(slot)));
        if !self.rehearsed {
            // The rehearsal has the first worktree, and a task there would wait for it.
            free.sort_by_key(|&slot| slot == 1);
        }
        let mut ready: Vec<&Task> = self.ready().collect();
        // A task that keeps meeting API errors lets the others try; one that was set back goes on first.
        ready.sort_by_key(|task| {
            let turn = task.displaced.as_ref().map(|it| it.turn);
            (
                task.api_errors / 2,
                task.setback.is_none(),
                turn,
                task.spec.rank,
            )
        });

        let mut starts = Vec::new();
        for task in ready {
            if starts.len() == places
                || busy
                    .iter()
                    .any(|other| runs_alone(other) || runs_alone(task))
            {
                break;
            }
            if busy.iter().any(|other| share_files(task, other)) {
                continue;
            }
            // A retry gets its old worktree where it can.
            let own = free.iter().position(|&slot| task.slot == Some(slot));
            starts.push((task, free.remove(own.unwrap_or(0))));
            busy.push(task);
        }
        starts
    }

    /// Whether a task's work goes to a second agent. In a round, a draft that no sub-agent made does not have to.
    pub fn wants_review(&self) -> bool {
        if self.round.is_open {
            return self.round.is_briefed && self.terms.review != Some(false);
        }
        self.terms.wants_review()
    }

    /// Whether a delivered task waits for the second agent, before it joins the landing queue.
    pub fn awaits_review(&self, task: &Task) -> bool {
        let has_work_to_show = task.is_delivered()
            && (task.kept_attempt().is_some() || self.answer_in_place_of_work(task).is_some())
            && !task.has_given_up()
            && !task.is_recalled();
        has_work_to_show && self.wants_review() && task.finished_review().is_none()
    }

    /// What a worker that changed no file says, where that can be the task's whole result. A check asks for more.
    pub fn answer_in_place_of_work<'t>(&self, task: &'t Task) -> Option<&'t str> {
        let (attempt, answer) = (task.attempt.as_ref()?, task.answer.as_ref()?);
        let may_be_answered = self.header.workflow.takes_work_that_is_not_code()
            && task.spec.check.is_none()
            && (task.landing.is_none() || task.is_answer());
        let is_answered = answer.status == Some(AnswerStatus::Done) && !answer.text.is_empty();
        (may_be_answered && is_answered && attempt.is_empty).then_some(&answer.text)
    }

    pub fn is_ready_to_land(&self, task: &Task) -> bool {
        task.is_delivered() && !self.awaits_review(task)
    }

    pub fn is_last_try(&self, task: &Task) -> bool {
        task.failures.len() - task.failing_verdicts() + 1 >= self.header.workflow.tries()
    }

    /// What a setback comes to: the task is queued again, or on its last try blocked, unless a first attempt is in reserve.
    pub fn after(&self, task: &Task, setback: Setback) -> Event {
        let id = task.id().to_owned();
        let tries = self.header.workflow.tries();
        let is_last_try = self.is_last_try(task);
        match setback {
            // Where there are retries, the first conflict is free: it is no fault of the worker's.
            Setback::Conflict(paths) if task.conflicts.is_some() || tries == 1 => {
                self.after(task, Setback::Failed(Failure::Conflict(paths)))
            }
            Setback::Failed(failure @ Failure::Verdict) => {
                if task.failing_verdicts() < FIX_ROUNDS {
                    let setback = Setback::Failed(failure);
                    Event::Returned { id, setback }
                } else {
                    Event::Blocked { id, failure }
                }
            }
            Setback::Failed(_) if task.mending().is_some() => Event::FellBack { id },
            Setback::Failed(failure) if is_last_try || matches!(failure, Failure::GaveUp(_)) => {
                Event::Blocked { id, failure }
            }
            setback => Event::Returned { id, setback },
        }
    }

    /// The task that keeps later phases waiting: a dead end of the lowest unfinished phase, or else any task of it.
    pub(super) fn phase_holder(&self) -> Option<&Task> {
        let holders = self.tasks().filter(|task| holds_its_phase(task));
        holders.min_by_key(|task| (task.spec.phase, !self.is_dead_end(task)))
    }

    /// The tasks that cannot go on until the user acts.
    pub(super) fn stranded(&self) -> HashSet<&str> {
        let is_idle = !self.has_work();
        let last_phase = match self.phase_holder() {
            Some(holder) if self.is_dead_end(holder) => holder.spec.phase,
            _ => usize::MAX,
        };
        let mut stuck = HashSet::new();
        for task in self.tasks() {
            let is_kept_waiting = task.is_queued() && (is_idle || task.spec.phase > last_phase);
            if self.is_dead_end(task) || is_kept_waiting {
                stuck.insert(task.id());
            }
        }
        self.with_dependants(stuck, Task::is_queued)
    }

    /// How many queued tasks wait for this one.
    pub fn held_up_by(&self, task: &Task) -> usize {
        let dependants = self.with_dependants(HashSet::from([task.id()]), Task::is_queued);
        let is_later = |other: &Task| holds_its_phase(task) && other.spec.phase > task.spec.phase;
        let others = self
            .tasks()
            .filter(|other| other.is_queued() && other.id() != task.id());
        others
            .filter(|other| dependants.contains(other.id()) || is_later(other))
            .count()
    }

    /// Every task that depends on this one, however indirectly.
    pub fn dependants(&self, id: &str) -> Vec<&Task> {
        let reached = self.with_dependants(HashSet::from([id]), |_| true);
        self.tasks()
            .filter(|task| task.id() != id && reached.contains(task.id()))
            .collect()
    }

    /// Every task that this one depends on, however indirectly, the nearest first.
    pub fn dependencies<'a>(&'a self, task: &'a Task) -> Vec<&'a Task> {
        let mut found = vec![task];
        let mut seen = HashSet::from([task.id()]);
        let mut next = 0;
        while let Some(current) = found.get(next).copied() {
            for id in &current.spec.depends {
                if seen.insert(id) {
                    found.extend(self.find(id));
                }
            }
            next += 1;
        }
        found.split_off(1)
    }

    fn ready(&self) -> impl Iterator<Item = &Task> {
        let phase = self
            .phase_holder()
            .map_or(usize::MAX, |holder| holder.spec.phase);
        self.tasks().filter(move |task| {
            task.is_queued()
                && !self.is_dead_end(task)
                && task.spec.phase <= phase
                && task.spec.depends.iter().all(|id| self.is_met(id))
        })
    }

    /// Whether the tasks that depend on this one may go.
    fn is_met(&self, id: &str) -> bool {
        self.find(id).is_none_or(|task| {
            matches!(
                task.stage,
                Stage::Landed | Stage::Aside(Reason::DoneByUser | Reason::Cancelled)
            )
        })
    }

    /// Whether it will never be met unless the user acts.
    fn is_dead_end(&self, task: &Task) -> bool {
        if task.is_queued() {
            return task.spec.grade == Grade::Red || task.accepted;
        }
        !task.is_in_hand() && !self.is_met(task.id())
    }

    /// `ids`, and every task that depends on one of them through tasks that `count`.
    fn with_dependants<'a>(
        &'a self,
        mut ids: HashSet<&'a str>,
        counts: impl Fn(&Task) -> bool,
    ) -> HashSet<&'a str> {
        loop {
            let before = ids.len();
            for task in self.tasks() {
                if counts(task) && task.spec.depends.iter().any(|id| ids.contains(id.as_str())) {
                    ids.insert(task.id());
                }
            }
            if ids.len() == before {
                return ids;
            }
        }
    }
}

/// A task that is redone after a conflict runs alone, so that it cannot meet another.
fn runs_alone(task: &Task) -> bool {
    task.conflicts.is_some()
}

fn holds_its_phase(task: &Task) -> bool {
    use Reason::{Cancelled, DoneByUser, Dropped, HeldInPlan, OnlyForbidden, Reverted};
    let is_closed = matches!(
        task.stage,
        Stage::Landed
            | Stage::Aside(
                DoneByUser | Cancelled | Dropped | Reverted | HeldInPlan | OnlyForbidden
            )
    );
    !is_closed && !task.accepted
}

/// Whether two tasks name the same file, or one a folder or pattern that may hold the other's.
fn share_files(one: &Task, other: &Task) -> bool {
    let overlap = |a: &str, b: &str| {
        fixed_part(a)
            .zip(fixed_part(b))
            .all(|(a, b)| a.eq_ignore_ascii_case(b))
    };
    one.spec
        .files
        .iter()
        .any(|a| other.spec.files.iter().any(|b| overlap(a, b)))
}

/// A path's folders and name, up to the first that is a pattern.
fn fixed_part(path: &str) -> impl Iterator<Item = &str> {
    let parts = path.split('/').filter(|part| !matches!(*part, "" | "."));
    parts.take_while(|part| !part.contains(['*', '?', '{']))
}
