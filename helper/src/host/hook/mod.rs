//! `tao hook`: any host event in. It is silent unless the event's chat has a run, or comes from a headless worker.

mod tools;
mod turns;

use std::io::Read;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::agent::GUARD_IS_LIVE;
use crate::run::{Chat, Project, Run};
use crate::sys::file::MAX_TEXT_BYTES;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
enum Name {
    PreToolUse,
    PermissionRequest,
    UserPromptSubmit,
    Stop,
    SubagentStop,
    SessionStart,
    #[serde(other)]
    Other,
}

#[derive(Debug, Deserialize)]
struct Event {
    hook_event_name: Name,
    #[serde(default)]
    cwd: PathBuf,
    /// Present inside a sub-agent.
    agent_id: Option<String>,
    #[serde(default)]
    tool_name: String,
    #[serde(default)]
    tool_input: Value,
    #[serde(default)]
    prompt: String,
    last_assistant_message: Option<String>,
    #[serde(default)]
    background_tasks: Vec<Value>,
}

/// A headless worker, as its own hook's arguments name it.
pub struct Worker {
    pub checkout: PathBuf,
    pub run: String,
    pub task: String,
}

/// What to print for the host, if anything. No fault here may lock a person out of their chat.
pub fn answer(input: impl Read) -> Option<String> {
    #[derive(Deserialize)]
    struct Session {
        session_id: String,
    }
    let bytes = read(input).ok()?;
    let chat = Chat::new(&serde_json::from_slice::<Session>(&bytes).ok()?.session_id)?;
    let run = chat.run().transpose()?;
    let event: Event = serde_json::from_slice(&bytes).ok()?;
    let reply = run.and_then(|run| {
        chat.show_life();
        match event.hook_event_name {
            Name::PreToolUse | Name::PermissionRequest => tools::in_chat(&event, &chat, &run),
            _ => turns::answer(&event, &chat, &run),
        }
    });
    // With the journal unreadable there is no telling who is a worker, so every sub-agent is held.
    let refuse = |error| {
        event.agent_id.as_ref().and_then(|_| tools::refusal(&event, &format!("tao cannot read its run: {error:#}")))
    };
    reply.unwrap_or_else(refuse).map(|reply| reply.to_string())
}

/// The same for a headless worker. Here an error refuses the call.
pub fn answer_worker(input: impl Read, worker: &Worker) -> Result<Option<String>> {
    let event: Event = serde_json::from_slice(&read(input)?)?;
    let run = Run::open(&Project::find(&worker.checkout), &worker.run)?.context("the run is gone")?;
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

/// Wraps the fields that are particular to one event.
fn specific(event: &Event, mut fields: Value) -> Value {
    fields["hookEventName"] = format!("{:?}", event.hook_event_name).into();
    json!({ "hookSpecificOutput": fields })
}
