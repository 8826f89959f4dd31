//! `tao hook`: any host event, on stdin. Outside a run, all that it does is spare tao's read-only commands a prompt.

mod commands;
mod event;
mod sessions;
mod tools;
mod transcript;
mod turns;
mod worker_tools;
mod workers;

use std::io::{self, Read};
use std::panic::{self, AssertUnwindSafe};
use std::path::{self, Path};

use anyhow::{Context, Result, anyhow, ensure};
use event::{Envelope, HookEvent, HookName, SessionCause};
use serde_json::Value;

use super::setup::launcher;
use crate::agent::GUARD_IS_LIVE;
use crate::engine::{Chat, Run, Subagents};
use crate::guard::{self, Refusal, Scope};
use crate::sys::file::MAX_TEXT_BYTES;
use crate::sys::marker;
use crate::sys::repo::Repo;
use crate::workspace::Project;

/// What to print for the host, if anything. No fault here may lock a person out of their chat.
pub fn answer_chat() -> Option<String> {
    let bytes = read_event().ok()?;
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

/// The same as [`answer_chat`], for a headless worker. Here an error refuses the call.
pub fn answer_worker(checkout: &Path, run: &str, task: &str) -> Result<Option<String>> {
    let event: HookEvent = serde_json::from_slice(&read_event()?)?;
    let run = Run::open(&Project::find(checkout), run)?.context("the run is gone")?;
    if event.hook_event_name == HookName::SessionStart {
        return Ok(Some(GUARD_IS_LIVE.to_owned()));
    }
    let reply = worker_tools::for_headless(&event, &run, task)?;
    Ok(reply.map(|reply| reply.to_string()))
}

/// `tao guard`: judges a PreToolUse event with no run. An allowed call gets nothing, so the host's own prompt still applies.
pub fn answer_by_the_rules() -> Option<Value> {
    let reason = match judge_event() {
        Ok(verdict) => verdict.err()?.to_string(),
        Err(error) => {
            format!("tao refused this call, because it cannot read the PreToolUse event: {error}")
        }
    };
    HookName::PreToolUse.refusal(&reason)
}

fn judge_event() -> Result<Result<(), Refusal>> {
    let event: HookEvent = serde_json::from_slice(&read_event()?)?;
    ensure!(
        !event.tool_name.is_empty() && !event.tool_input.is_null(),
        "it has no tool_name or no tool_input"
    );
    let cwd = path::absolute(Path::new(".").join(&event.cwd))?;
    let worktree = cwd
        .ancestors()
        .find(|folder| marker::is_tao_worktree(folder));
    let served = worktree.and_then(marker::checkout_served_by);
    let around = || cwd.ancestors().find(|folder| Repo::at(folder).is_some());
    let checkout = served.as_deref().or_else(around).unwrap_or(&cwd);
    let scope = Scope {
        cwd: &cwd,
        ..event.scope(checkout, worktree)
    };
    Ok(guard::judge(&event.tool_name, &event.tool_input, &scope))
}

fn read_event() -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(4096);
    io::stdin().take(MAX_TEXT_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}
