//! Keeping a run with its chat when the chat's session id changes.
//!
//! After `/clear` or `/resume` the same process goes on under another id. After `←` or `/background` another process
//! does, and only the old session's transcript says which.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;

use super::event::{HookEvent, SessionCause};
use crate::engine::{Chat, Run};
use crate::sys::home;

/// The host writes its note of a move last, so the end of a transcript is enough.
const TRANSCRIPT_TAIL_BYTES: u64 = 256 << 10;
/// An older note is from before the session was resumed.
const LONGEST_MOVE: SignedDuration = SignedDuration::from_mins(5);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct MoveNote {
    continued_in_session_id: String,
    timestamp: Timestamp,
}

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
        if state.is_driven_from_this_process() || moved_to(&earlier).as_ref() == Some(chat) {
            run.move_chat(&earlier, chat, Chat::host_process())?;
        }
    }
    // The old session may have ended first, and passed the run on without knowing the new process.
    if let Some(run) = chat.run()?
        && run.state()?.is_chat_alive().is_none()
    {
        run.move_chat(chat, chat, Chat::host_process())?;
    }
    Ok(())
}

/// At the end of a session: passes its run to the session that continues it, or else to the watcher.
pub fn pass_run_on(event: &HookEvent, chat: &Chat, run: &Run) -> Result<()> {
    if event.reason == SessionCause::ChangeOfSession {
        return Ok(());
    }
    match moved_to(chat) {
        Some(next) => run.move_chat(chat, &next, None)?,
        None => chat.fall_silent(),
    }
    Ok(())
}

/// The background session that this one has just been moved to.
fn moved_to(chat: &Chat) -> Option<Chat> {
    let note: MoveNote = transcript_tail(chat)?
        .lines()
        .rev()
        .find_map(|line| serde_json::from_str(line).ok())?;
    if Timestamp::now().duration_since(note.timestamp) > LONGEST_MOVE {
        return None;
    }
    Chat::new(&note.continued_in_session_id)
}

fn transcript_tail(chat: &Chat) -> Option<String> {
    let name = format!("{}.jsonl", chat.session());
    let mut transcript = fs::read_dir(home::claude().join("projects"))
        .ok()?
        .flatten()
        .find_map(|project| File::open(project.path().join(&name)).ok())?;
    let length = transcript.metadata().ok()?.len();
    let start = length.saturating_sub(TRANSCRIPT_TAIL_BYTES);
    transcript.seek(SeekFrom::Start(start)).ok()?;
    let mut bytes = Vec::new();
    transcript.read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}
