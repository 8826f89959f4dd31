//! `tao hook`: any host event in. It is silent unless the event's chat has a run, or comes from a headless worker.

mod event;
mod tools;
mod turns;
mod workers;

use std::io::Read;
use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use event::{Cause, Envelope, Event, Name};
use serde_json::Value;

use crate::agent::GUARD_IS_LIVE;
use crate::engine::{Chat, Run};
use crate::sys::file::MAX_TEXT_BYTES;
use crate::workspace::Project;

/// A headless worker, as its own hook's arguments name it.
pub struct Worker {
    pub checkout: PathBuf,
    pub run: String,
    pub task: String,
}

/// What to print for the host, if anything. No fault here may lock a person out of their chat.
pub fn answer(input: impl Read) -> Option<String> {
    let bytes = read(input).ok()?;
    let Envelope {
        session_id,
        hook_event_name: name,
        agent_id,
        source,
    } = serde_json::from_slice(&bytes).ok()?;
    let chat = Chat::new(&session_id)?;
    let inherited = if source == Cause::ChangeOfSession {
        chat.inherit()
    } else {
        None
    };
    let run = inherited.map(Ok).or_else(|| chat.run().transpose())?;
    let reply = match (run, serde_json::from_slice(&bytes)) {
        (Ok(run), Ok(event)) => {
            panic::catch_unwind(AssertUnwindSafe(|| in_run(&event, &chat, &run)))
                .unwrap_or(Err(anyhow!("it crashed")))
        }
        (_, Err(error)) => Ok(name.refusal(&format!("tao cannot read this call: {error}"))),
        (Err(error), _) => Err(error),
    };
    // There is then no telling who is a worker, so every sub-agent is held.
    let refuse =
        |error| agent_id.and_then(|_| name.refusal(&format!("tao cannot read its run: {error:#}")));
    reply.unwrap_or_else(refuse).map(|reply| reply.to_string())
}

fn in_run(event: &Event, chat: &Chat, run: &Run) -> Result<Option<Value>> {
    chat.show_life();
    match (event.hook_event_name, &event.agent_id) {
        (Name::PreToolUse | Name::PermissionRequest, _) => tools::in_chat(event, chat, run),
        (_, Some(agent)) => workers::answer(event, run, agent),
        (_, None) => turns::answer(event, chat, run),
    }
}

/// The same for a headless worker. Here an error refuses the call.
pub fn answer_worker(input: impl Read, worker: &Worker) -> Result<Option<String>> {
    let event: Event = serde_json::from_slice(&read(input)?)?;
    let run =
        Run::open(&Project::find(&worker.checkout), &worker.run)?.context("the run is gone")?;
    Ok(match event.hook_event_name {
        Name::SessionStart => Some(GUARD_IS_LIVE.to_owned()),
        _ => tools::for_headless(&event, &run, &worker.task)?.map(|reply| reply.to_string()),
    })
}

fn read(input: impl Read) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(4096);
    input.take(MAX_TEXT_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}
