//! The turns of a chat that has a run: the user's return, stopping early, failing, and lost context.

use std::fs;

use anyhow::Result;
use serde_json::{Value, json};

use super::event::{ApiError, HookEvent, HookName, block};
use super::{sessions, transcript, workers};
use crate::engine::{Chat, ChatDriver, Run};
use crate::model::{Phase, Stage, State, Statuses, Task, Workflow};
use crate::sys::file;
use crate::sys::text::{Language, shell_word};

/// How often Stop is blocked with nothing happening in between. After that the watcher is the remedy.
const NUDGES: usize = 3;
/// The one prompt that the host writes itself and does not wrap in a tag.
const LIMIT_HAS_RESET: &str = "Your claude.ai usage limit has reset";
/// The host shortens a long scheduled prompt when it lists it.
const SCHEDULE_CHARS: usize = 200;

pub fn answer(event: &HookEvent, chat: &Chat, run: &Run) -> Result<Option<Value>> {
    let state = run.state()?;
    if !chat.owns(&state) {
        return Ok(after_the_run(event, chat, run, &state));
    }
    match event.hook_event_name {
        HookName::SessionStart => return Ok(Some(add_context(event, restate(&state)))),
        HookName::UserPromptSubmit if !state.attended && is_typed(&event.prompt, run) => {
            ChatDriver::of(run).set_attended(true)?;
            let note = "The user is back, so tao's hold on this chat is paused for this turn. Answer them. The run goes on when the turn ends.";
            return Ok(Some(add_context(event, note.to_owned())));
        }
        HookName::Stop => return on_stop(event, chat, run),
        HookName::StopFailure => {
            ChatDriver::of(run).set_attended(false)?;
            // After a usage limit the host goes on by itself. After any other API error, only a worker can wake it.
            let will_be_woken = state.in_hand().any(|task| state.has_live_sub_agent(task));
            if event.error != ApiError::RateLimit && !will_be_woken {
                chat.fall_silent();
            }
        }
        HookName::SessionEnd => sessions::pass_run_on(event, chat, run)?,
        _ => {}
    }
    Ok(None)
}

fn add_context(event: &HookEvent, text: String) -> Value {
    event
        .hook_event_name
        .specific(json!({ "additionalContext": text }))
}

fn on_stop(event: &HookEvent, chat: &Chat, run: &Run) -> Result<Option<Value>> {
    // The host reports a prompt as it is typed. If the model was busy then, the user's turn is yet to come.
    if run.state()?.attended
        && transcript::queued_prompt(chat, |prompt| is_typed(prompt, run)).is_some()
    {
        return Ok(None);
    }
    // Nothing tells whether the user is still there, so their word counts for one turn.
    ChatDriver::of(run).set_attended(false)?;
    remember_schedules(event, run)?;
    workers::free_abandoned_tasks(event, run)?;
    let state = run.state()?;
    if let Some(command) = work_ready(event, &state)
        && may_nudge(run, &state)?
    {
        return Ok(block(&format!("The run has work ready. Run `{command}`.")));
    }
    Ok(None)
}

/// The run has ended or changed hands. The chat is let go when the user next types.
fn after_the_run(event: &HookEvent, chat: &Chat, run: &Run, state: &State) -> Option<Value> {
    if !matches!(
        event.hook_event_name,
        HookName::SessionStart | HookName::UserPromptSubmit
    ) {
        return None;
    }
    if is_typed(&event.prompt, run) {
        chat.release();
    }
    if Chat::driving(state).as_ref() == Some(chat) {
        return None;
    }
    Some(add_context(event, taken_over(state)))
}

/// No field of the event tells the user's typing from a prompt that the host makes.
///
/// The host wraps notifications, hand-backs and other chats' messages in tags, and adds new kinds, so any opening tag
/// counts as the host's. A scheduled prompt has no tag: only the last Stop has said which are scheduled.
fn is_typed(prompt: &str, run: &Run) -> bool {
    let prompt = prompt.trim();
    if prompt.starts_with('<') || prompt.starts_with(LIMIT_HAS_RESET) {
        return false;
    }
    let schedules = fs::read(run.dir.join("schedules")).unwrap_or_default();
    let schedules: Vec<String> = serde_json::from_slice(&schedules).unwrap_or_default();
    !schedules.contains(&opening(prompt))
}

fn remember_schedules(event: &HookEvent, run: &Run) -> Result<()> {
    let openings: Vec<String> = event
        .session_crons
        .iter()
        .map(|schedule| opening(&schedule.prompt))
        .collect();
    file::write_derived(&run.dir.join("schedules"), serde_json::to_vec(&openings)?)
}

fn opening(prompt: &str) -> String {
    prompt.trim().chars().take(SCHEDULE_CHARS).collect()
}

/// The command to run now. A chat that only waits for sub-agents in the background may stop: each wakes it when it ends.
fn work_ready(event: &HookEvent, state: &State) -> Option<String> {
    let is_back = |task: &&Task| {
        let was_begun = matches!(task.stage, Stage::Working { .. }) || task.is_under_review();
        was_begun && !state.has_live_sub_agent(task)
    };
    if state.header.workflow == Workflow::Night
        && let Some(task) = state.in_hand().find(is_back)
    {
        return Some(format!("tao night land {}", shell_word(task.id())));
    }
    // A worker that has answered stays in the host's list for a moment, and will not wake the chat again.
    let will_return = |agent: &&str| match state.task_of(agent) {
        Some(task) => task.answer.is_none(),
        None => state.reviewed_by(agent).is_some() || !state.has_employed(agent),
    };
    let awaited = event.sub_agents().filter(will_return).count();
    if state.startable().is_empty() && awaited >= state.in_hand().count().max(1) {
        return None;
    }
    Some(next_command(state))
}

/// Counts a nudge. The file has a line for each, which holds the length of the run's timeline at the time.
fn may_nudge(run: &Run, state: &State) -> Result<bool> {
    let path = run.dir.join("nudges");
    let line = format!("{}\n", state.timeline.len());
    let earlier = fs::read_to_string(&path).unwrap_or_default();
    let without_progress = if earlier.starts_with(&line) {
        earlier.lines().count()
    } else {
        0
    };
    file::write_derived(&path, line.repeat(without_progress + 1))?;
    Ok(without_progress < NUDGES)
}

fn next_command(state: &State) -> String {
    match state.header.workflow {
        Workflow::Night => "tao night next".to_owned(),
        other => format!("tao {} status", other.name()),
    }
}

fn restate(state: &State) -> String {
    let in_hand: Vec<&str> = state.in_hand().map(|task| task.id()).collect();
    let in_hand = if in_hand.is_empty() {
        String::new()
    } else {
        format!(" In hand: {}.", in_hand.join(", "))
    };
    format!(
        "This chat is driving an unattended tao run on {}: {}.{in_hand} You orchestrate: write no code, ask nothing, push \
        nothing. Give each prompt that tao prints to a sub-agent. Run `{}` and do as it says.",
        state.header.branch,
        Statuses::new(state).totals().say(Language::En),
        next_command(state),
    )
}

fn taken_over(state: &State) -> String {
    let now = if state.phase == Phase::Open {
        "is going on"
    } else {
        "has ended"
    };
    let workflow = state.header.workflow.name();
    format!(
        "The tao run on {} was taken over while this chat was away, and {now}. Do not drive it; `tao {workflow} status` tells where it stands.",
        state.header.branch
    )
}
