//! The steps of a run that is worked in rounds, one task at a time.

use anyhow::{Result, bail};

use super::assignment::Assignment;
use super::backlog::Backlog;
use super::branch::WorkBranch;
use super::policy::DefaultPolicy;
use super::run::Run;
use crate::model::{
    Answer, Event, Failure, Reason, Review, Round, RoundEvent, Spec, Stage, Stall, Task,
};
use crate::sys::problem::Problem;
use crate::sys::text::phrase;

#[derive(Clone, Copy)]
pub struct Rounds<'a> {
    run: &'a Run,
}

impl<'a> Rounds<'a> {
    pub fn of(run: &'a Run) -> Self {
        Self { run }
    }

    /// Opens a round on a task that the user has answered, or else on a new one that is named after the goal.
    pub fn begin(self, goal: &str) -> Result<()> {
        let state = self.run.state()?;
        let is_waiting = |task: &&Task| task.is_queued() || task.is_in_hand();
        let spec = match state
            .tasks()
            .filter(is_waiting)
            .find(|task| task.has_its_work_set())
        {
            Some(answered) => {
                let mut spec = answered.spec.clone();
                // Triage decides anew whether the project's check is the task's own.
                spec.check
                    .take_if(|check| Some(&*check) == answered.project_check.as_ref());
                spec
            }
            None => {
                // An idle round's task serves again, or a quiet month would fill the report.
                let id = match state.tasks().next_back() {
                    Some(last)
                        if is_waiting(&last)
                            || matches!(last.stage, Stage::Aside(Reason::Cancelled)) =>
                    {
                        last.id().to_owned()
                    }
                    _ => (state.tasks().len() + 1).to_string(),
                };
                Spec {
                    id,
                    title: goal.to_owned(),
                    ..Spec::default()
                }
            }
        };
        let requeued = Event::Requeued {
            id: spec.id.clone(),
            word: None,
        };
        self.run
            .update(|_| Ok(vec![Event::Queued(spec), requeued]))?;
        let Some(id) = Backlog::of(self.run).hand_out()?.pop() else {
            bail!(Problem::new(
                "disk_full",
                phrase!(
                    "the disk is too full for a round",
                    "磁盘空间不足，无法开始新的一轮"
                )
            ));
        };
        self.record(RoundEvent::Began { id })
    }

    /// Readies the worktree and runs the project's check on the branch's tip. A chat cannot, since it may only read.
    pub fn triage(self, task: &Task) -> Result<()> {
        let run = self.run;
        Assignment::new(run, task.id()).prepare(&DefaultPolicy)?;
        let Some(check) = &task.project_check else {
            return Ok(());
        };
        let (worktree, tip) = (run.worktree_of(task), WorkBranch::of(run).tip()?);
        let _lock = worktree.lock()?;
        // An answered task's earlier draft lies in the worktree, and must be out of the way meanwhile.
        let earlier_draft = match task.attempt_to_carry() {
            Some(_) => Some(worktree.stage()?),
            None => None,
        };
        worktree.switch_to(&tip)?;
        let is_over = || run.state().is_ok_and(|state| !state.is_open());
        let receipt = worktree.run(
            check,
            run.git().tree_of(&tip)?,
            Some(&run.log_path(task.id())),
            &is_over,
        );
        worktree.switch_to(&tip)?;
        worktree.sweep()?;
        if let Some(tree) = earlier_draft {
            worktree.lay_unstaged(&tree)?;
            run.ignored_work(task.id()).restore(&worktree)?;
        }
        let receipt = receipt?;
        // The check is the task's own, and must pass, unless there are several tests to mend one at a time.
        if task.spec.check.is_none() && receipt.failures() < 2 {
            run.record(Event::Queued(Spec {
                check: Some(check.clone()),
                ..task.spec.clone()
            }))?;
        }
        self.record(RoundEvent::Triaged(receipt))
    }

    /// Gives the round its one piece of work.
    pub fn take(self, spec: Spec) -> Result<()> {
        self.run
            .update(|_| Ok(vec![Event::Queued(spec), Event::Round(RoundEvent::Taken)]))
    }

    /// Changes what the round's task is said to be.
    pub fn restate(self, spec: Spec) -> Result<()> {
        self.run.record(Event::Queued(spec))
    }

    /// Names the process of the script that plays the round, so that its death frees the loop.
    pub fn watch(self, script: Option<u32>) -> Result<()> {
        self.record(RoundEvent::PlayedBy(script))
    }

    pub fn mark_briefed(self) -> Result<()> {
        self.record(RoundEvent::Briefed)
    }

    /// For where no hook has recorded the maker's answer. The checker may have taken the draft from it already.
    pub fn record_answer(self, task: &Task, answer: Answer) -> Result<()> {
        self.run.record(Event::Answered {
            id: task.id().to_owned(),
            answer,
        })
    }

    /// Passes the delivered draft on to the checks.
    pub fn submit(self) -> Result<()> {
        self.record(RoundEvent::Submitted)
    }

    /// Fails the round's task with no check run.
    pub fn block(self, task: &Task, failure: Failure) -> Result<()> {
        self.run.record(Event::Blocked {
            id: task.id().to_owned(),
            failure,
        })
    }

    /// Sets aside the task of a round that found nothing to do.
    pub fn cancel(self, task: &Task) -> Result<()> {
        self.run.record(Event::SetAside {
            id: task.id().to_owned(),
            reason: Reason::Cancelled,
        })
    }

    pub fn end(self, stall: Option<Stall>) -> Result<()> {
        self.record(RoundEvent::Ended { stall })
    }

    /// Writes into the journal a round that was stored outside it. Doing so twice comes to the same.
    pub fn adopt(self, round: Round, review: Option<Review>, stall: Stall) -> Result<()> {
        let id = round.task;
        let mut steps = vec![
            RoundEvent::Ended { stall: Some(stall) },
            RoundEvent::Began { id: id.clone() },
        ];
        steps.extend(round.triage.map(RoundEvent::Triaged));
        for (has_happened, step) in [
            (round.is_taken, RoundEvent::Taken),
            (round.is_briefed, RoundEvent::Briefed),
            (round.is_submitted, RoundEvent::Submitted),
            (!round.is_open, RoundEvent::Ended { stall: None }),
        ] {
            if has_happened {
                steps.push(step);
            }
        }
        let mut events: Vec<Event> = steps.into_iter().map(Event::Round).collect();
        if let Some(review) = review {
            events.push(Event::Reviewed { id, review });
        }
        self.run.update(|_| Ok(events))
    }

    fn record(self, step: RoundEvent) -> Result<()> {
        self.run.record(Event::Round(step))
    }
}
