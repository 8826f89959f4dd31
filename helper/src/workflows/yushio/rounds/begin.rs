//! The start of a round: the guardrails, triage on the loop's own branch, and the choice of work.

use std::time::Duration;

use anyhow::{Result, bail, ensure};

use super::guardrails::{Counts, Stop};
use super::land::Progress;
use super::{Loop, Round, Standing, read_state, terms};
use crate::engine::{
    self, Assignment, Backlog, Brief, Chat, ChatDriver, DefaultPolicy, RunLock, WorkBranch,
};
use crate::model::{Event, Phase, Reason, Spec, Stage, Task};
use crate::sys::problem::Problem;
use crate::sys::text::one_line;
use crate::workflows::yushio::state::{self, Field, Section, State};

impl Loop {
    pub fn begin(&self) -> Result<Standing> {
        let turn = self.turn()?;
        let state = read_state(self.root())?;
        if self.round()?.open && !self.is_under_way(&state)? {
            self.close(None, true)?;
        }
        if let Some(stop) = Stop::by_user(self.root(), &state) {
            bail!(stop.problem(state.language()));
        }
        let last = self.round()?;
        if last.open {
            let next =
                "leave it to finish; if whatever began it has died, close it with: tao yushio end";
            bail!(Problem::new("under_way", "a round is still under way").next(next));
        }
        let state = read_state(self.root())?;
        if let Some(limit) = Counts::of(&state)?.limit() {
            super::note(Section::Inbox, &limit.say(state.language()))?;
            bail!(limit.problem(state.language()));
        }
        Backlog::of(&self.run).set_terms(terms(&state)?)?;
        // A round that cannot start must not leave the hooks holding the chat.
        self.start(&state, last)
            .inspect_err(|_| drop(engine::stop(&self.run)))?;
        drop(turn);
        self.wait()
    }

    /// A round has crashed when its chat has died, or has been silent for too long.
    fn is_under_way(&self, state: &State) -> Result<bool> {
        let (run, limits) = (self.run.state()?, &self.run.settings);
        let since_last_step = state.since_last_run().or_else(|| self.since_saved());
        let is_fresh = match Chat::driving(&run) {
            // This very call is a sign of life from the caller's own chat.
            Some(chat) if Some(&chat) != Chat::current().as_ref() => chat
                .silence()
                .is_some_and(|silence| silence < limits.chat_silence),
            _ => {
                since_last_step.is_some_and(|time| time < limits.worker_limit)
                    && !self.is_abandoned()?
            }
        };
        Ok(self.run.is_locked(RunLock::Settle)
            || (run.phase == Phase::Open && Chat::is_driver_alive(&run) != Some(false) && is_fresh))
    }

    fn since_saved(&self) -> Option<Duration> {
        self.run
            .dir
            .join("round.json")
            .metadata()
            .ok()?
            .modified()
            .ok()?
            .elapsed()
            .ok()
    }

    /// A script has no process to watch, since each of its steps may have a shell of its own.
    /// But a round that has long had neither work nor a draft loses nothing by being closed.
    fn is_abandoned(&self) -> Result<bool> {
        let (round, run) = (self.round()?, self.run.state()?);
        if round.taken
            || round.briefed
            || self
                .since_saved()
                .is_none_or(|time| time < self.run.settings.idle_limit)
        {
            return Ok(false);
        }
        let task = run.task(&round.task)?;
        let Stage::Working { base } = &task.stage else {
            return Ok(!matches!(task.stage, Stage::Delivered));
        };
        Ok(self.run.worktree_of(task).is_unchanged_since(base))
    }

    fn start(&self, state: &State, last: Round) -> Result<()> {
        ChatDriver::of(&self.run).claim()?;
        WorkBranch::of(&self.run).take_in()?;
        // An idle round's task serves again, or a quiet month would fill the report.
        let run = self.run.state()?;
        let is_unused = |task: &&Task| {
            matches!(task.stage, Stage::Aside(Reason::Cancelled) | Stage::Queued)
                || task.is_in_hand()
        };
        let id = run
            .tasks()
            .next_back()
            .filter(is_unused)
            .map_or((run.tasks().len() + 1).to_string(), |task| {
                task.id().to_owned()
            });
        let spec = Spec {
            id: id.clone(),
            title: state.get(Field::Goal).unwrap_or_default().to_owned(),
            ..Spec::default()
        };
        self.run.update(|_| {
            Ok(vec![
                Event::Queued(spec),
                Event::Requeued {
                    id: id.clone(),
                    word: None,
                },
            ])
        })?;
        ensure!(
            Backlog::of(&self.run).hand_out()?.contains(&id),
            Problem::new("disk_full", "the disk is too full for a round")
        );
        self.edit(|state| {
            state.set(Field::LastRun, &state::now());
            state.forget_noise();
            Ok(())
        })?;
        self.save(Round {
            open: true,
            task: id,
            fruitless: last.fruitless,
            failure: last.failure,
            ..Round::default()
        })
    }

    /// Readies the worktree and runs the check there. The chat cannot, since the hooks let it only read.
    pub(super) fn triage(&self, task: &Task) -> Result<()> {
        Assignment::new(&self.run, task.id()).prepare(&DefaultPolicy)?;
        let Some(check) = &task.project_check else {
            return Ok(());
        };
        let (worktree, tip) = (self.run.worktree_of(task), WorkBranch::of(&self.run).tip()?);
        let _worktree = worktree.lock()?;
        let is_over = || {
            self.run
                .state()
                .is_ok_and(|state| state.phase != Phase::Open)
        };
        let receipt = worktree.run(
            check,
            self.run.git().tree_of(&tip)?,
            Some(&self.run.log_path(task.id())),
            &is_over,
        );
        worktree.switch_to(&tip)?;
        worktree.sweep()?;
        let receipt = receipt?;
        // The check is the task's own, and must pass, unless there are several tests to mend one at a time.
        if receipt.tests.is_none_or(|tests| tests.failed < 2) {
            self.run.record(Event::Queued(Spec {
                check: Some(check.clone()),
                ..task.spec.clone()
            }))?;
        }
        self.save(Round {
            triage: Some(receipt),
            ..self.round()?
        })
    }

    /// Names the round's one piece of work.
    pub fn take(&self, title: &str, details: &str) -> Result<Standing> {
        let _turn = self.turn()?;
        let (round, run, title) = (self.own_round()?, self.run.state()?, one_line(title));
        let task = run.task(&round.task)?;
        ensure!(
            !title.is_empty(),
            Problem::new(Problem::USAGE, "the work has no title")
        );
        self.require_drafting(&round, task)?;
        self.edit(|state| {
            if let Some(item) = state.waiting(&title) {
                let message = format!("that is waiting for the user, and is not retried: {item}");
                bail!(Problem::new("in_inbox", message).next("take other work, or tao yushio end"));
            }
            state.hold(Some(&title));
            state.set(Field::LastRun, &state::now());
            Ok(())
        })?;
        let goal = format!(
            "This is one round of a loop whose goal is: {}",
            read_state(self.root())?
                .get(Field::Goal)
                .unwrap_or_default()
        );
        self.run.record(Event::Queued(Spec {
            title,
            details: format!("{details}\n\n{goal}").trim().into(),
            ..task.spec.clone()
        }))?;
        self.save(Round {
            taken: true,
            ..round
        })?;
        self.standing()
    }

    /// What the maker is told.
    pub fn brief(&self) -> Result<Brief> {
        let _turn = self.turn()?;
        let round = self.own_round()?;
        self.require_drafting(&round, self.run.state()?.task(&round.task)?)?;
        let brief = engine::brief(&self.run, &round.task, &Progress(round.triage.as_ref()))?;
        self.save(Round {
            briefed: true,
            ..round
        })?;
        Ok(brief)
    }

    /// Refuses before triage has ended, and after the draft has been handed in.
    pub(super) fn require_drafting(&self, round: &Round, task: &Task) -> Result<()> {
        ensure!(
            !round.awaits_triage(task),
            Problem::new("not_ready", "triage is still running").next("tao yushio status --wait")
        );
        let is_open = matches!(task.stage, Stage::Working { .. });
        ensure!(
            is_open,
            Problem::new("not_in_hand", "this round has had its draft").next("tao yushio status")
        );
        Ok(())
    }
}

impl Round {
    pub(super) fn awaits_triage(&self, task: &Task) -> bool {
        match task.stage {
            Stage::Assigned => true,
            Stage::Working { .. } => task.project_check.is_some() && self.triage.is_none(),
            _ => false,
        }
    }
}
