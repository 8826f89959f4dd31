//! Keeping a run with its chat when the chat's session id changes.
//!
//! After `/clear` or `/resume` the same process goes on under another id. After `←` or `/background` another process
//! does, and only the old session's transcript says which.

use anyhow::Result;

use super::event::{HookEvent, SessionCause};
use super::transcript::moved_to;
use crate::engine::{Chat, ChatDriver, Run};

/// At the start of a session: gives it the run of the session that it continues, if there is one.
pub fn inherit_run(chat: &Chat) -> Result<()> {
    for earlier in Chat::all_with_a_run() {
        // Another chat's damaged run is no concern of this one.
        let Ok(Some(run)) = earlier.run() else {
            continue;
        };
        let state = run.state()?;
        if !earlier.owns(&state) {
            continue;
        }
        if Chat::is_driver_this_host(&state) || moved_to(&earlier).as_ref() == Some(chat) {
            ChatDriver::of(&run).move_to(&earlier, chat, Chat::host_process())?;
        }
    }
    // The old session may have ended first, and passed the run on without knowing the new process.
    if let Some(run) = chat.run()?
        && Chat::is_driver_alive(&*run.state()?).is_none()
    {
        ChatDriver::of(&run).move_to(chat, chat, Chat::host_process())?;
    }
    Ok(())
}

/// At the end of a session: passes its run to the session that continues it, or else to the watcher.
pub fn pass_run_on(event: &HookEvent, chat: &Chat, run: &Run) -> Result<()> {
    if event.reason == SessionCause::ChangeOfSession {
        return Ok(());
    }
    match moved_to(chat) {
        Some(next) => ChatDriver::of(run).move_to(chat, &next, None)?,
        None => chat.fall_silent(),
    }
    Ok(())
}
