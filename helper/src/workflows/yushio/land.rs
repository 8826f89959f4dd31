//! A round's draft goes on the branch, or to the inbox. It gets one attempt.

use anyhow::{Result, bail};

use super::guardrails::Guardrail;
use super::policy::RoundPolicy;
use super::setup::Yushio;
use super::status::{awaits_triage, step};
use super::views::{RoundStep, YushioStatus};
use super::wording::START_CHECKER;
use crate::engine::{self, Assignment, BackgroundJob, Reviewer, Rounds, RunLock, Subagents};
use crate::model::{Answer, Failure};
use crate::sys::problem::Problem;

impl Yushio {
    /// `piped` is the maker's answer, for where no hook has recorded it.
    pub fn land(&self, piped: &str) -> Result<YushioStatus> {
        let (lock, state) = self.lock_own_round()?;
        let file = self.state_file()?;
        if let Some(guardrail) = Guardrail::set_by_user(self.root(), &file) {
            let next = "tao yushio end, which keeps the draft; then cancel the schedule";
            bail!(guardrail.problem(file.language()).next(next));
        }
        let task = state.task(&state.round.task)?;
        Subagents::of(&self.run).require_no_live_worker(task.id())?;
        if task.is_in_hand() && step(&state) != RoundStep::Running {
            let answer = Answer::parse(piped);
            if task.answer.is_none() && answer.status.is_some() {
                Rounds::of(&self.run).record_answer(task, answer)?;
            }
            Assignment::new(&self.run, task.id()).deliver(None)?;
            self.submit_or_refuse()?;
        }
        drop(lock);
        self.wait()
    }

    /// Passes the delivered draft on to the checks, unless it can be settled without them.
    fn submit_or_refuse(&self) -> Result<()> {
        let (state, rounds) = (self.run.state()?, Rounds::of(&self.run));
        let (round, task) = (&state.round, state.task(&state.round.task)?);
        // An answered task that is on the branch may be right as it is.
        let is_empty = task.kept_attempt().is_none() && task.landing.is_none();
        let failure = match (&task.answer, &round.triage) {
            (Some(answer), _) if task.has_given_up() => Failure::GaveUp(answer.reasons.join(" ")),
            (_, Some(triage)) if is_empty && !triage.passed() => {
                Failure::Check(triage.clone().into())
            }
            _ if is_empty && round.is_taken => Failure::Worker("The maker changed nothing.".into()),
            _ if is_empty => return rounds.cancel(task),
            _ if task.project_check.is_none() => {
                Failure::Objection("The loop has no check, so it never commits.".into())
            }
            _ if Reviewer::is_for_the_chat(&self.run, &state, task) => {
                bail!(
                    Problem::new(
                        "not_reviewed",
                        "no checker has given a verdict on this draft"
                    )
                    .next(START_CHECKER)
                )
            }
            _ => return rounds.submit(),
        };
        rounds.block(task, failure)
    }

    /// Does what is slow in a process of its own, and answers when that is done or patience has run out.
    pub fn wait(&self) -> Result<YushioStatus> {
        if step(&*self.run.state()?) == RoundStep::Running {
            let job = BackgroundJob::for_run(&self.run, &["yushio", "settle"])?;
            if job.wait(self.run.settings.patience)
                && step(&*self.run.state()?) == RoundStep::Running
            {
                let cause = job.error().unwrap_or("the round was stopped".to_owned());
                bail!(Problem::new("failed", cause).next("tao yushio end"));
            }
        }
        self.loop_status()
    }

    /// The slow steps: triage after `begin`, and the checks after `land`.
    pub fn settle(&self) -> Result<()> {
        let _alone = self.run.lock(RunLock::Settle)?;
        let state = self.run.state()?;
        match state.round_task() {
            Some(task) if awaits_triage(&state, task) => Rounds::of(&self.run).triage(task),
            Some(_) if state.round.is_submitted => {
                engine::review_and_land(&self.run, &RoundPolicy(&state.round))
            }
            _ => Ok(()),
        }
    }
}
