//! The start of a round: the guardrails, and closing an earlier round that has crashed.

use std::time::Duration;

use anyhow::{Result, bail};
use jiff::Timestamp;

use super::guardrails::{self, LoopCounts};
use super::lines::{Field, Section};
use super::setup::Yushio;
use super::state::{self, StateFile};
use super::views::YushioStatus;
use super::{items, refusals};
use crate::engine::{self, Chat, ChatDriver, Rounds, RunLock};
use crate::model::{Stage, State};
use crate::sys::process;

impl Yushio {
    pub fn begin(&self) -> Result<YushioStatus> {
        let lock = self.run.lock(RunLock::Round)?;
        let state = self.run.state()?;
        if state.round.is_open && self.has_crashed(&state)? {
            self.close(None, true)?;
        }
        let file = self.state_file()?;
        if let Some(guardrail) = guardrails::set_by_user(&file) {
            bail!(guardrail);
        }
        if self.run.state()?.round.is_open {
            bail!(refusals::round_under_way(&self.place.command()));
        }
        if let Some(limit) = LoopCounts::of(&file)?.reached_limit() {
            items::note(
                &self.place,
                Section::Inbox,
                limit.message.say(file.language),
            )?;
            bail!(limit);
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
        StateFile::edit(&self.place, |file| {
            Rounds::of(&self.run).begin(goal)?;
            if Chat::current().is_none() {
                Rounds::of(&self.run).watch(script_process())?;
            }
            let state = self.run.state()?;
            if state.round.is_taken {
                file.hold(Some(&state.task(&state.round.task)?.spec.title));
            }
            file.set(Field::LastRun, &state::now());
            file.forget_noise();
            Ok(())
        })
    }

    /// Whether the open round's chat or script has died, or has been silent for too long.
    fn has_crashed(&self, state: &State) -> Result<bool> {
        let limits = &self.run.settings;
        if self.run.is_locked(RunLock::Settle) {
            return Ok(false);
        }
        if !state.is_open()
            || Chat::is_driver_alive(state) == Some(false)
            || state.round.script.is_some_and(|id| !process::is_alive(id))
        {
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
        let since = |then| {
            Timestamp::now()
                .duration_since(then)
                .try_into()
                .unwrap_or(Duration::ZERO)
        };
        let last_run = self.state_file()?.last_run().unwrap_or(round.last_step_at);
        if since(last_run) >= limits.worker_limit {
            return Ok(true);
        }
        // A round that has long had neither work nor a draft loses nothing by being closed.
        if round.is_taken || round.is_briefed || since(round.last_step_at) < limits.idle_limit {
            return Ok(false);
        }
        let task = state.task(&round.task)?;
        Ok(match &task.stage {
            Stage::Working { base } => self.run.worktree_of(task).is_unchanged_since(base),
            _ => !task.is_delivered(),
        })
    }
}

/// The process that will take the round's later steps, and whose death ends the round.
///
/// That is often not the parent. `$(…)` and pipes run in a fork of the script, which has the script's command line.
/// `timeout` and `sh -c` may have been started for this one step, and then their command line names it and not the last.
fn script_process() -> Option<u32> {
    let mut ancestors = process::ancestors().into_iter().peekable();
    while let Some(ancestor) = ancestors.next() {
        let words = ancestor.command_line.split(|c: char| !c.is_alphanumeric());
        let names = |step: &str| words.clone().any(|word| word == step);
        let is_for_this_step = names("begin") && !names("land") && !names("end");
        let parent = ancestors.peek();
        let is_a_fork = parent.is_some_and(|it| it.command_line == ancestor.command_line);
        if !is_for_this_step && !is_a_fork {
            return Some(ancestor.id);
        }
    }
    None
}
