//! What only a session's transcript tells: where the session has moved, and which prompt waits in its queue.

use std::io::{Read, Seek, SeekFrom};

use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;

use crate::agent;
use crate::engine::Chat;
use crate::sys::home;

/// Only recent records matter, so the end of a transcript is enough.
const TRANSCRIPT_TAIL_BYTES: u64 = 256 << 10;
/// An older note of a move is from before the session was resumed.
const LONGEST_MOVE: SignedDuration = SignedDuration::from_mins(5);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct MoveNote {
    continued_in_session_id: String,
    timestamp: Timestamp,
}

#[derive(Deserialize)]
struct QueueRecord {
    operation: String,
    /// Absent when the queue's first prompt is taken.
    content: Option<String>,
}

/// The last of the `wanted` prompts that came while the model was busy, unless the model may have seen it since.
pub fn queued_prompt(chat: &Chat, wanted: impl Fn(&str) -> bool) -> Option<String> {
    let mut queued = None;
    for line in transcript_tail(chat)?.lines() {
        let Ok(QueueRecord { operation, content }) = serde_json::from_str(line) else {
            continue;
        };
        if operation == "enqueue" {
            if content.as_deref().is_some_and(&wanted) {
                queued = content;
            }
        } else if content.is_none() || content == queued {
            queued = None;
        }
    }
    queued
}

/// The background session that this one has just been moved to.
pub fn moved_to(chat: &Chat) -> Option<Chat> {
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
    let mut transcript = agent::open_transcript(&home::claude(), chat.session())?;
    let length = transcript.metadata().ok()?.len();
    let start = length.saturating_sub(TRANSCRIPT_TAIL_BYTES);
    transcript.seek(SeekFrom::Start(start)).ok()?;
    let mut bytes = Vec::new();
    transcript.read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}
