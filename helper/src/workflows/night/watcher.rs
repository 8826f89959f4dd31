//! The process that outlives a chat: it keeps the machine awake, and takes the night over if the chat dies.

use std::thread;
use std::time::Duration;

use anyhow::Result;

use super::headless;
use crate::engine::{Chat, DefaultPolicy, Run};
use crate::model::{Halt, Phase};
use crate::sys::awake::Awake;
use crate::sys::file::Lock;

const POLL_INTERVAL: Duration = Duration::from_millis(500);

/// Starts the watcher unless it runs already. Returns whether there is a chat to watch.
pub(super) fn ensure(run: &Run) -> Result<bool> {
    let is_chat = Chat::current().is_some();
    if is_chat && !Lock::is_held(&run.lock_path("watcher")) {
        super::behind(run, "watch", Duration::ZERO)?;
    }
    Ok(is_chat)
}

pub fn watch(run: &Run) -> Result<()> {
    // A watcher that was started twice waits its turn, and then finds nothing left to watch.
    let _only_one = Lock::wait(&run.lock_path("watcher"))?;
    let awake = Awake::hold();
    loop {
        let state = run.state()?;
        let (Phase::Open, Some(chat)) = (&state.phase, state.chat()) else {
            return Ok(());
        };
        if state.is_past_deadline() {
            return run.conclude(&DefaultPolicy);
        }
        // A long landing is a wait too, and a silent chat has every reason to be so meanwhile.
        if Lock::is_held(&run.lock_path("landing")) {
            chat.show_life();
        }
        let is_silent = chat
            .silence()
            .is_none_or(|silence| silence > run.settings.chat_silence);
        let is_gone = is_silent || state.is_chat_alive() == Some(false);
        // A chat that has just moved to another session looks gone from the old one.
        if is_gone && run.state()?.driver == state.driver {
            drop(awake);
            if let Err(error) = take_over(run) {
                run.halt(Halt::Agent(format!("{error:#}")))?;
                run.stop()?;
            }
            return Ok(());
        }
        thread::sleep(POLL_INTERVAL);
    }
}

fn take_over(run: &Run) -> Result<()> {
    if run.is_driven_headless() {
        return Ok(());
    }
    let state = run.state()?;
    if !state.has_work() {
        return run.conclude(&DefaultPolicy);
    }
    run.record_takeover()?;
    headless::cap(run, state.terms.clone())?;
    run.drive(&DefaultPolicy)
}
