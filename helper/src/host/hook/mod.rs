//! `tao hook`: any host event in. Outside a run, all that it does is spare tao's read-only commands a prompt.

mod commands;
mod event;
mod sessions;
mod tools;
mod transcript;
mod turns;
mod worker_tools;
mod workers;

use std::io::Read;
use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use event::{Envelope, HookEvent, HookName, SessionCause};
use serde_json::Value;

use super::setup::launcher;
use crate::agent::GUARD_IS_LIVE;
use crate::engine::{Chat, Run, Subagents};
use crate::sys::file::MAX_TEXT_BYTES;
use crate::workspace::Project;

/// A headless worker, as its own hook's arguments name it.
pub struct HeadlessWorker {
    pub checkout: PathBuf,
    pub run: String,
    pub task: String,
}

/// What to print for the host, if anything. No fault here may lock a person out of their chat.
pub fn answer(input: impl Read) -> Option<String> {
    let bytes = read(input).ok()?;
    let envelope: Envelope = serde_json::from_slice(&bytes).ok()?;
    let chat = Chat::new(&envelope.session_id)?;
    let reply = panic::catch_unwind(AssertUnwindSafe(|| reply_to(&bytes, &envelope, &chat)))
        .unwrap_or_else(|_| Err(anyhow!("it crashed")));
    let reply = match reply {
        Ok(reply) => reply,
        // There is no telling who is a worker, so every sub-agent is held.
        Err(error) if envelope.agent_id.is_some() => envelope
            .hook_event_name
            .refusal(&format!("tao cannot read its run: {error:#}")),
        Err(_) => None,
    };
    reply.map(|reply| reply.to_string())
}

fn reply_to(bytes: &[u8], envelope: &Envelope, chat: &Chat) -> Result<Option<Value>> {
    let name = envelope.hook_event_name;
    if name == HookName::SessionStart {
        // A marketplace runs nothing when it updates, so the next chat is the first that tao hears of it.
        let _ = launcher::refresh();
    }
    if envelope.source == SessionCause::ChangeOfSession {
        sessions::inherit_run(chat)?;
    }
    let Some(run) = find_run(envelope, chat)? else {
        if name == HookName::PermissionRequest
            && let Ok(event) = serde_json::from_slice(bytes)
        {
            return Ok(tools::outside_a_run(&event));
        }
        return Ok(None);
    };
    let event: HookEvent = match serde_json::from_slice(bytes) {
        Ok(event) => event,
        Err(error) => return Ok(name.refusal(&format!("tao cannot read this call: {error}"))),
    };
    chat.show_life();
    match (name, &event.agent_id) {
        (HookName::PreToolUse | HookName::PermissionRequest, _) => {
            tools::answer(&event, chat, &run)
        }
        (_, Some(agent)) => workers::answer(&event, &run, agent),
        (_, None) => turns::answer(&event, chat, &run),
    }
}

/// A worker belongs to the run that it worked for, whichever session it turns up in.
fn find_run(envelope: &Envelope, chat: &Chat) -> Result<Option<Run>> {
    if let Some(agent) = &envelope.agent_id
        && let Some(run) = Subagents::run_of(agent)?
    {
        return Ok(Some(run));
    }
    chat.run()
}

/// The same as [`answer`], for a headless worker. Here an error refuses the call.
pub fn answer_worker(input: impl Read, worker: &HeadlessWorker) -> Result<Option<String>> {
    let event: HookEvent = serde_json::from_slice(&read(input)?)?;
    let run =
        Run::open(&Project::find(&worker.checkout), &worker.run)?.context("the run is gone")?;
    if event.hook_event_name == HookName::SessionStart {
        return Ok(Some(GUARD_IS_LIVE.to_owned()));
    }
    let reply = worker_tools::for_headless(&event, &run, &worker.task)?;
    Ok(reply.map(|reply| reply.to_string()))
}

fn read(input: impl Read) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(4096);
    input.take(MAX_TEXT_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}
