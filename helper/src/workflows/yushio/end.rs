//! The end of a round: the hooks let go, the round is written down, and the cheap sweep runs.

use std::fmt::{self, Display, Formatter};

use anyhow::{Result, bail};
use serde::Serialize;

use super::compare::Occasion;
use super::guardrails::{self, LoopCounts};
use super::lines::{Field, Section};
use super::setup::Yushio;
use super::specs::SweepScope;
use super::state::{self, StateFile, format_dollars};
use super::status::{awaits_triage, is_idle};
use super::sweep::Sweep;
use super::{inbox, stall, wording};
use crate::engine::{self, Assignment, ChatDriver, Rounds, RunLock, WorkBranch};
use crate::model::{Failure, Halt, Setback, Stage, Task};
use crate::sys::text::{Language, Phrase, phrase, say, sayln};

#[derive(Debug, Serialize)]
pub struct RoundEnd {
    /// The line in the run log. `None` when no round was under way.
    pub logged: Option<String>,
    pub idle: bool,
    #[serde(flatten)]
    pub counts: LoopCounts,
    /// Why the next round will not start.
    pub stop: Option<Phrase>,
    pub sweep: Sweep,
    #[serde(skip)]
    pub language: Language,
}

impl Yushio {
    pub fn end(&self, spent_usd: Option<f64>) -> Result<RoundEnd> {
        let _lock = self.run.lock(RunLock::Round)?;
        ChatDriver::of(&self.run).require_no_other()?;
        let round = self.run.state()?.round.clone();
        let mut logged = None;
        if round.is_open {
            if round.is_submitted && self.run.is_locked(RunLock::Settle) {
                let message = phrase!("the draft's checks are still running", "草稿的检查还在运行");
                bail!(self.place.refusal("under_way", message, "status --wait"));
            }
            logged = Some(self.close(spent_usd, false)?);
        }
        let file = self.state_file()?;
        Ok(RoundEnd {
            logged,
            idle: self.run.state()?.find(&round.task).is_none_or(is_idle),
            counts: LoopCounts::of(&file)?,
            stop: guardrails::before_a_round(&file)?,
            language: file.language,
            sweep: self.sweep()?,
        })
    }

    /// On the loop's branch while that is ahead, so that what it has mended is not found again.
    fn sweep(&self) -> Result<Sweep> {
        let worktree = self.run.worktree(1);
        let mut scope = SweepScope::new(&self.place.root, None, &[])?;
        if self.run.state()?.unapplied().next().is_some() {
            let _lock = worktree.lock()?;
            worktree.start_at(&WorkBranch::of(&self.run).tip()?)?;
            scope.root = worktree.path.clone();
        }
        let sweep = Sweep::of(&scope, &self.place, Occasion::Routine, None);
        worktree.remove()?;
        Ok(Sweep {
            limit: Some(5),
            ..sweep?
        })
    }

    /// Ends the open round, however far it got, and returns its line in the log. The caller holds the round's lock.
    pub(super) fn close(&self, spent_usd: Option<f64>, has_crashed: bool) -> Result<String> {
        if self.run.is_locked(RunLock::Settle) {
            engine::halt(&self.run, Halt::Stopped)?;
        }
        let _settled = self.run.lock(RunLock::Settle)?;
        // Before the state file is touched: if that cannot be read, the chat must be free to mend it.
        let given_up = self.give_up();
        engine::pause(&self.run)?;
        given_up?;

        let state = self.run.state()?;
        let task = state.task(&state.round.task)?;
        let stall = if is_idle(task) {
            None
        } else {
            Some(stall::left_by(&self.run, task)?)
        };
        let line = StateFile::edit(&self.place, |file| {
            let language = file.language;
            file.hold(None);
            file.set(Field::LastRun, &state::now());
            // A count that cannot be read is left for the user to mend. It stops the next round, and costs no other.
            if let (Some(spent), Ok(before)) = (spent_usd, file.dollars(Field::Spent)) {
                file.set(Field::Spent, &format_dollars(before.unwrap_or(0.0) + spent));
            }
            let mut number = None;
            if let Some(stall) = &stall {
                count_round(file, task, stall::is_repeat(stall, &state.stall));
                number = Some(file.count(Field::Rounds).unwrap_or(0));
                inbox::add_items(file, &state, task);
            }
            let line = wording::log_line(task, number, has_crashed, spent_usd, language);
            file.add(Section::Log, &line);
            if let Ok(counts) = LoopCounts::of(file)
                && let Some(limit) = counts.reached_limit()
            {
                file.add(Section::Inbox, limit.message.say(language));
            }
            Ok(line)
        })?;
        Rounds::of(&self.run).end(stall)?;
        Ok(line)
    }

    /// Settles a task that was never landed. Any draft is kept under a ref.
    fn give_up(&self) -> Result<()> {
        let (state, rounds) = (self.run.state()?, Rounds::of(&self.run));
        let task = state.task(&state.round.task)?;
        if !task.is_in_hand() && !task.is_queued() {
            return Ok(());
        }
        let worktree = self.run.worktree_of(task);
        let has_draft = match &task.stage {
            Stage::Working { base } => {
                worktree.exists()
                    && !awaits_triage(&state, task)
                    && worktree.stage()? != self.run.git().tree_of(base)?
            }
            _ => task.kept_attempt().is_some(),
        };
        if !has_draft && !state.round.is_taken && !state.round.is_briefed {
            return rounds.cancel(task);
        }
        Assignment::new(&self.run, task.id()).set_back(Setback::Interrupted)?;
        rounds.block(
            task,
            Failure::Worker(say!(
                state.terms.language,
                "The round ended before it was landed.",
                "草稿还没提交，这一轮就结束了。"
            )),
        )
    }
}

fn count_round(file: &mut StateFile, task: &Task, is_repeat: bool) {
    if let Ok(rounds) = file.count(Field::Rounds) {
        file.set(Field::Rounds, &rounds.saturating_add(1).to_string());
    }
    if let Ok(before) = file.count(Field::NoProgress) {
        let no_progress = match task.stage {
            Stage::Landed => 0,
            _ if is_repeat => before.saturating_add(1),
            _ => 1,
        };
        file.set(Field::NoProgress, &no_progress.to_string());
    }
}

impl Display for RoundEnd {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let language = self.language;
        match &self.logged {
            Some(line) => writeln!(f, "{line}")?,
            None => sayln!(f, language, "No round was under way.", "没有进行中的一轮。")?,
        }
        write!(f, "{}\n{}", self.counts.say(language), self.sweep)?;
        if let Some(stop) = &self.stop {
            writeln!(f, "{}", stop.say(language))?;
            wording::write_next(f, &guardrails::cancel_the_schedule(), language)?;
        }
        Ok(())
    }
}
