//! The process that outlives a chat: it keeps the machine awake, and takes the night over if the chat dies.

use std::thread;
use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;

use super::lookup;
use super::options::set_headless_terms;
use crate::engine::{self, Chat, ChatDriver, DefaultPolicy, Run, RunLock};
use crate::model::{Halt, Phase};
use crate::sys::awake::Awake;

const POLL_INTERVAL: Duration = Duration::from_millis(500);

/// Starts the watcher unless it runs already. Returns whether there is a chat to watch.
pub(super) fn ensure(run: &Run) -> Result<bool> {
    let is_chat = Chat::current().is_some();
    if is_chat && !run.is_locked(RunLock::Watcher) {
        lookup::start_job(run, "watch")?;
    }
    Ok(is_chat)
}

pub fn watch(run: &Run) -> Result<()> {
    // A watcher that was started twice waits its turn, and then finds nothing left to watch.
    let _only_one = run.lock(RunLock::Watcher)?;
    let awake = Awake::hold();
    loop {
        let state = run.state()?;
        let (Phase::Open, Some(chat)) = (&state.phase, Chat::driving(&state)) else {
            return Ok(());
        };
        if state.is_past_deadline(Timestamp::now()) {
            return engine::conclude(run, &DefaultPolicy);
        }
        // A long landing is a wait too, and a silent chat has every reason to be so meanwhile.
        if run.is_locked(RunLock::Landing) {
            chat.show_life();
        }
        let is_silent = chat
            .silence()
            .is_none_or(|silence| silence > run.settings.chat_silence);
        let is_gone = is_silent || Chat::is_driver_alive(&state) == Some(false);
        // A chat that has just moved to another session looks gone from the old one.
        if is_gone && run.state()?.driver == state.driver {
            drop(awake);
            if let Err(error) = take_over(run) {
                engine::halt(run, Halt::Agent(format!("{error:#}")))?;
                engine::stop(run)?;
            }
            return Ok(());
        }
        thread::sleep(POLL_INTERVAL);
    }
}

fn take_over(run: &Run) -> Result<()> {
    if run.is_locked(RunLock::Driver) {
        return Ok(());
    }
    let state = run.state()?;
    if !state.has_work() {
        return engine::conclude(run, &DefaultPolicy);
    }
    ChatDriver::of(run).record_takeover()?;
    set_headless_terms(run, state.terms.clone())?;
    engine::drive(run, &DefaultPolicy)
}
