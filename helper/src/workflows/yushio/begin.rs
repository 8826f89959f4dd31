//! The start of a round: the guardrails, and closing an earlier round that has crashed.

use anyhow::{Result, bail};
use jiff::Timestamp;

use super::guardrails::{Guardrail, LoopCounts};
use super::setup::{Yushio, note};
use super::state::{self, Field, Section, StateFile};
use super::views::YushioStatus;
use crate::engine::{self, Chat, ChatDriver, Rounds, RunLock};
use crate::model::{Stage, State};
use crate::sys::problem::Problem;

impl Yushio {
    pub fn begin(&self) -> Result<YushioStatus> {
        let lock = self.run.lock(RunLock::Round)?;
        let state = self.run.state()?;
        if state.round.is_open && self.has_crashed(&state, &self.state_file()?)? {
            self.close(None, true)?;
        }
        let file = self.state_file()?;
        if let Some(guardrail) = Guardrail::set_by_user(self.root(), &file) {
            bail!(guardrail.problem(file.language()));
        }
        if self.run.state()?.round.is_open {
            let next =
                "leave it to finish; if whatever began it has died, close it with: tao yushio end";
            bail!(Problem::new("under_way", "a round is still under way").next(next));
        }
        if let Some(limit) = LoopCounts::of(&file)?.reached_limit() {
            note(Section::Inbox, &limit.say(file.language()))?;
            bail!(limit.problem(file.language()));
        }
        self.take_terms_from(&file, None)?;
        if let Err(error) = self.start_round(file.goal()) {
            // A round that cannot start must not leave the hooks holding the chat.
            let _ = engine::stop(&self.run);
            return Err(error);
        }
        drop(lock);
        self.wait()
    }

    fn start_round(&self, goal: &str) -> Result<()> {
        ChatDriver::of(&self.run).claim()?;
        engine::rebase(&self.run)?;
        StateFile::edit(self.root(), |file| {
            Rounds::of(&self.run).begin(goal)?;
            let state = self.run.state()?;
            if state.round.is_taken {
                file.hold(Some(&state.task(&state.round.task)?.spec.title));
            }
            file.set(Field::LastRun, &state::now());
            file.forget_noise();
            Ok(())
        })
    }

    /// Whether the open round's chat has died, or has been silent for too long.
    fn has_crashed(&self, state: &State, file: &StateFile) -> Result<bool> {
        let limits = &self.run.settings;
        if self.run.is_locked(RunLock::Settle) {
            return Ok(false);
        }
        if !state.is_open() || Chat::is_driver_alive(state) == Some(false) {
            return Ok(true);
        }
        // The caller's own chat is not judged by its silence, since this very call is a sign of life.
        if let Some(chat) = Chat::driving(state)
            && Chat::current().as_ref() != Some(&chat)
        {
            return Ok(chat
                .silence()
                .is_none_or(|silence| silence >= limits.chat_silence));
        }
        let round = &state.round;
        let since_last_step = Timestamp::now()
            .duration_since(round.last_step_at)
            .unsigned_abs();
        if file.since_last_run().unwrap_or(since_last_step) >= limits.worker_limit {
            return Ok(true);
        }
        // A script has no process to watch, since each of its steps may have a shell of its own.
        // But a round that has long had neither work nor a draft loses nothing by being closed.
        if round.is_taken || round.is_briefed || since_last_step < limits.idle_limit {
            return Ok(false);
        }
        let task = state.task(&round.task)?;
        Ok(match &task.stage {
            Stage::Working { base } => self.run.worktree_of(task).is_unchanged_since(base),
            _ => !task.is_delivered(),
        })
    }
}
