//! A round's draft goes on the branch, or to the inbox. It gets one attempt.

use anyhow::{Result, bail};

use super::guardrails::Stop;
use super::standing::START_CHECKER;
use super::{Loop, Round, Standing, read_state};
use crate::engine::{self, Assignment, BackgroundJob, Candidate, Policy, RunLock, Subagents};
use crate::model::{Answer, AnswerStatus, Event, Failure, Reason, Receipt, Stage, Task};
use crate::sys::problem::Problem;
use crate::sys::text::{self, code_block};

/// Holds a draft to the check as triage found it.
pub struct Progress<'a>(pub Option<&'a Receipt>);

impl Policy for Progress<'_> {
    fn guidance(&self, _task: &Task) -> Result<String> {
        let failure = self
            .0
            .filter(|receipt| !receipt.passed() && !receipt.output.trim().is_empty())
            .map(|receipt| code_block("text", &receipt.output));
        Ok(failure
            .map(|output| format!("## The check, before your work\n\n{output}"))
            .unwrap_or_default())
    }

    /// A check that still fails lets a draft through only if more tests pass and fewer fail.
    fn objection(&self, candidate: &Candidate) -> Result<Option<String>> {
        let before = self.0.and_then(|receipt| receipt.tests);
        let is_better = |now: &Receipt| {
            now.tests
                .zip(before)
                .is_some_and(|(now, old)| now.failed < old.failed && now.passed > old.passed)
        };
        let failing = candidate
            .evidence
            .receipts
            .iter()
            .find(|receipt| !receipt.passed() && !is_better(receipt));
        Ok(failing.map(|receipt| {
            format!(
                "The check fails no less than before.\n{}",
                text::last_part(&receipt.output, 1500)
            )
        }))
    }
}

impl Loop {
    /// `piped` is the maker's answer, for where no hook has recorded it.
    pub fn land(&self, piped: &str) -> Result<Standing> {
        let turn = self.turn()?;
        let (round, state) = (self.own_round()?, read_state(self.root())?);
        if let Some(stop) = Stop::by_user(self.root(), &state) {
            bail!(
                stop.problem(state.language())
                    .next("tao yushio end, which keeps the draft; then cancel the schedule")
            );
        }
        let (id, run) = (round.task.clone(), self.run.state()?);
        Subagents::of(&self.run).require_no_live_worker(&id)?;
        let task = run.task(&id)?;
        if task.is_in_hand() && !self.run.is_locked(RunLock::Settle) && !round.awaits_triage(task) {
            let answer = task.answer.is_none().then(|| Answer::parse(piped));
            if let Some(answer) = answer.filter(|answer| answer.status.is_some()) {
                self.run.record(Event::Answered {
                    id: id.clone(),
                    answer,
                })?;
            }
            Assignment::new(&self.run, &id).deliver(None)?;
            let run = self.run.state()?;
            if let Some(event) = refusal(&round, run.task(&id)?)? {
                self.run.record(event)?;
            }
            self.save(Round {
                landing: true,
                ..round
            })?;
        }
        drop(turn);
        self.wait()
    }

    /// Does what is slow in a process of its own, and answers when that is done or patience has run out.
    pub fn wait(&self) -> Result<Standing> {
        if self.is_busy()? {
            let job = BackgroundJob::for_run(&self.run, &["yushio", "settle"])?;
            if job.wait(self.run.settings.patience) && self.is_busy()? {
                let cause = job.error().unwrap_or("the round was stopped".to_owned());
                bail!(Problem::new("failed", cause).next("tao yushio end"));
            }
        }
        self.standing()
    }

    fn is_busy(&self) -> Result<bool> {
        let (round, run) = (self.round()?, self.run.state()?);
        let busy = |task: &Task| {
            round.awaits_triage(task) || (round.landing && matches!(task.stage, Stage::Delivered))
        };
        Ok(round.open && run.find(&round.task).is_some_and(busy))
    }

    /// The slow steps: triage after `begin`, and the checks after `land`.
    pub fn settle(&self) -> Result<()> {
        let _alone = self.run.lock(RunLock::Settle)?;
        let (round, run) = (self.round()?, self.run.state()?);
        let Some(task) = run.find(&round.task).filter(|_| round.open) else {
            return Ok(());
        };
        if round.awaits_triage(task) {
            return self.triage(task);
        }
        if round.landing {
            engine::land_delivered(&self.run, &Progress(round.triage.as_ref()))?;
        }
        Ok(())
    }
}

/// What settles a delivered draft before any check is run on it.
fn refusal(round: &Round, task: &Task) -> Result<Option<Event>> {
    let id = task.id().to_owned();
    let is_empty = task.attempt.as_ref().is_none_or(|attempt| attempt.is_empty);
    let gave_up = task
        .answer
        .as_ref()
        .filter(|answer| answer.status == Some(AnswerStatus::Blocked));
    let failing = round.triage.clone().filter(|receipt| !receipt.passed());
    let failure = match (gave_up, failing, &round.verdict) {
        (Some(answer), ..) => Failure::GaveUp(answer.reasons.join(" ")),
        (_, Some(receipt), _) if is_empty => Failure::Check(receipt.into()),
        _ if is_empty && round.taken => Failure::Worker("The maker changed nothing.".into()),
        _ if is_empty => {
            return Ok(Some(Event::SetAside {
                id,
                reason: Reason::Cancelled,
            }));
        }
        _ if task.project_check.is_none() => {
            Failure::Objection("The loop has no check, so it never commits.".into())
        }
        (.., Some(verdict)) if !verdict.passes => Failure::Objection(format!(
            "{} {}",
            verdict.why,
            text::code_span(&verdict.quote)
        )),
        (.., None) if round.briefed => {
            bail!(
                Problem::new(
                    "not_reviewed",
                    "no checker has given a verdict on this draft"
                )
                .next(START_CHECKER)
            )
        }
        _ => return Ok(None),
    };
    Ok(Some(Event::Blocked { id, failure }))
}
