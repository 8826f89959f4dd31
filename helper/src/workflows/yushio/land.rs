//! A round's draft goes on the branch, or to the inbox. It gets one attempt.

use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use anyhow::{Result, bail};

use super::policy::RoundPolicy;
use super::setup::Yushio;
use super::status::{awaits_triage, step};
use super::views::{RoundStep, YushioStatus};
use super::{guardrails, refusals, wording};
use crate::engine::{self, Assignment, BackgroundJob, Reviewer, Rounds, RunLock, Subagents};
use crate::model::{Answer, Failure, Spec};
use crate::plan::TaskKind;
use crate::syntax::paths;
use crate::sys::problem::Problem;
use crate::sys::text::{Phrase, phrase, say};

/// After this long, `land` says what it is waiting for.
const SILENT_WAIT: Duration = Duration::from_secs(2);

impl Yushio {
    /// `read_answer` reads stdin to its end. That gives the maker's answer, for where no hook has recorded it.
    pub fn land(&self, read_answer: fn() -> Result<String>) -> Result<YushioStatus> {
        let piped = self.wait_for_the_maker(read_answer)?;
        let (lock, state) = self.lock_own_round()?;
        if let Some(guardrail) = guardrails::set_by_user(&self.state_file()?) {
            let tao = self.place.command();
            bail!(guardrail.next(phrase!(
                "{tao} end, which keeps the draft; then cancel the schedule",
                "运行 {tao} end（草稿会保留），然后取消定时任务"
            )));
        }
        let task = state.task(&state.round.task)?;
        Subagents::of(&self.run).require_no_live_worker(task.id())?;
        if task.is_in_hand() && step(&state) != RoundStep::Running {
            let answer = Answer::parse(&piped);
            if task.answer.is_none() && answer.status.is_some() {
                Rounds::of(&self.run).record_answer(task, answer)?;
            }
            Assignment::new(&self.run, task.id()).deliver(None)?;
            self.notice_added_tests()?;
            self.submit_or_refuse()?;
        }
        drop(lock);
        self.wait()
    }

    /// In `maker | tao yushio land` the two start together, and the draft is whole only when the pipe closes.
    fn wait_for_the_maker(&self, read_answer: fn() -> Result<String>) -> Result<String> {
        let (lock, state) = self.lock_own_round()?;
        drop(lock);
        if state.task(&state.round.task)?.answer.is_some() {
            return Ok(String::new());
        }
        let (sender, answer) = mpsc::channel();
        thread::spawn(move || sender.send(read_answer()));
        if let Ok(answer) = answer.recv_timeout(SILENT_WAIT) {
            return answer;
        }
        let waiting = state.terms.language.pick(
            "waiting for the maker's answer to end on stdin; with no maker, add </dev/null",
            "正在从标准输入读取执行者的答复；如果没有执行者，请加上 </dev/null",
        );
        eprintln!("{waiting}");
        match answer.recv_timeout(self.run.settings.worker_limit) {
            Ok(answer) => answer,
            Err(_) => bail!(refusals::maker_never_ended(&self.place.command())),
        }
    }

    /// A draft that changes only tests, on a check that passed before it, cannot be proved as a change of behaviour.
    /// So it is judged as one that adds tests, even if nobody said that it was.
    fn notice_added_tests(&self) -> Result<()> {
        let state = self.run.state()?;
        let task = state.task(&state.round.task)?;
        let was_green = state.round.triage.as_ref().is_some_and(|it| it.passed());
        // An answered task's earlier commit may have changed more.
        if let (Some(attempt), None) = (task.kept_attempt(), &task.landing)
            && task.spec.kind == TaskKind::Change
            && was_green
        {
            let changes = self.run.git().changes(&attempt.base, &attempt.commit)?;
            if changes.iter().all(|change| paths::is_test(&change.path)) {
                Rounds::of(&self.run).restate(Spec {
                    kind: TaskKind::Tests,
                    ..task.spec.clone()
                })?;
            }
        }
        Ok(())
    }

    /// Passes the delivered draft on to the checks, unless it can be settled without them.
    fn submit_or_refuse(&self) -> Result<()> {
        let (state, rounds) = (self.run.state()?, Rounds::of(&self.run));
        let (round, task) = (&state.round, state.task(&state.round.task)?);
        // An answered task that is on the branch may be right as it is.
        let is_empty = task.kept_attempt().is_none() && task.landing.is_none();
        let language = state.terms.language;
        let failure = match (&task.answer, &round.triage) {
            (Some(answer), _) if task.has_given_up() => Failure::GaveUp(answer.reasons.join(" ")),
            // What a review has found is its result.
            _ if is_empty && task.spec.kind == TaskKind::Review => return rounds.submit(),
            (_, Some(triage)) if is_empty && !triage.passed() => {
                Failure::Check(triage.clone().into())
            }
            _ if is_empty && round.is_taken => Failure::Worker(say!(
                language,
                "The maker changed nothing.",
                "执行者没有做任何改动。"
            )),
            _ if is_empty => return rounds.cancel(task),
            _ if task.project_check.is_none() => Failure::Objection(say!(
                language,
                "The loop has no check, so it never commits.",
                "这个循环没有检查命令，所以不会提交。"
            )),
            _ if Reviewer::is_for_the_chat(&self.run, &state, task) => {
                let message = phrase!(
                    "no checker has given a verdict on this draft",
                    "这份草稿还没有审查结论"
                );
                let next = wording::start_checker(&self.place.command());
                bail!(Problem::new("not_reviewed", message).next(next))
            }
            _ => return rounds.submit(),
        };
        rounds.block(task, failure)
    }

    /// Does what is slow in a process of its own, and answers when that is done or patience has run out.
    pub fn wait(&self) -> Result<YushioStatus> {
        if step(&*self.run.state()?) == RoundStep::Running {
            let mut arguments = vec!["yushio", "settle"];
            if let Some(name) = &self.place.name {
                arguments.extend(["--loop", name]);
            }
            let job = BackgroundJob::for_run(&self.run, &arguments)?;
            if job.wait(self.run.settings.patience)
                && step(&*self.run.state()?) == RoundStep::Running
            {
                let stopped = phrase!("the round was stopped", "本轮已被中止");
                let cause = job.error().map_or(stopped, Phrase::from);
                bail!(self.place.refusal("failed", cause, "end"));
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
                engine::review_and_land(&self.run, &RoundPolicy::of(&state))
            }
            _ => Ok(()),
        }
    }
}
