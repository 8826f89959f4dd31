//! The turns of a chat that has a run: the user's return, stopping early, failing, and lost context.

use std::fs;

use anyhow::Result;
use serde_json::{Value, json};

use super::event::{ApiError, Cause, Event, Name};
use super::workers;
use crate::engine::{Chat, Run};
use crate::model::{Phase, Stage, State, Task, Workflow};
use crate::sys::file;
use crate::sys::text::{Language, shell_word};

/// How often Stop is blocked with nothing happening in between. After that the watcher is the remedy.
const NUDGES: usize = 3;
/// How the prompts begin that the host writes itself.
const THE_HOSTS_OWN: [&str; 3] = [
    "<task-notification",
    "<system-reminder",
    "Your claude.ai usage limit has reset",
];
/// The host shortens a long scheduled prompt when it lists it.
const SCHEDULE_CHARS: usize = 200;

pub fn answer(event: &Event, chat: &Chat, run: &Run) -> Result<Option<Value>> {
    let state = run.state()?;
    let context = |text: String| {
        Some(
            event
                .hook_event_name
                .specific(json!({ "additionalContext": text })),
        )
    };
    if !chat.owns(&state) {
        return Ok(step_down(event, chat, run)?.and_then(context));
    }
    Ok(match event.hook_event_name {
        Name::SessionStart => context(restate(&state)),
        Name::UserPromptSubmit if !state.attended && is_typed(&event.prompt, run) => {
            run.record(crate::model::Event::Attended(true))?;
            let next = next_command(&state);
            context(format!(
                "The user is back, so tao's hold on this chat is paused. Answer them; then `{next}` goes on."
            ))
        }
        Name::Stop => {
            remember_schedules(event, run)?;
            match work_ready(event, &state).filter(|_| !state.attended) {
                Some(next) if may_nudge(run, &state)? => Some(
                    json!({ "decision": "block", "reason": format!("The run has work ready. Run `{next}`.") }),
                ),
                _ => None,
            }
        }
        Name::StopFailure | Name::SessionEnd if will_not_go_on(event, &state) => {
            chat.fall_silent();
            None
        }
        _ => None,
    })
}

/// After a usage limit the host goes on by itself. After any other API error, only a worker or the user can wake it.
fn will_not_go_on(event: &Event, state: &State) -> bool {
    if event.hook_event_name == Name::SessionEnd {
        return event.reason != Cause::ChangeOfSession;
    }
    let is_at_work = |task: &Task| state.has_worker(task) && task.answer.is_none();
    event.error != ApiError::RateLimit && !state.attended && !state.in_hand().any(is_at_work)
}

/// The run has ended or changed hands. The chat is let go once none of its workers can come back.
fn step_down(event: &Event, chat: &Chat, run: &Run) -> Result<Option<String>> {
    workers::forget_the_dead(event, run)?;
    if !matches!(
        event.hook_event_name,
        Name::SessionStart | Name::UserPromptSubmit
    ) {
        return Ok(None);
    }
    let state = run.state()?;
    if state.workers.is_empty() && is_typed(&event.prompt, run) {
        chat.release();
    }
    Ok((state.chat().as_ref() != Some(chat)).then(|| taken_over(&state)))
}

/// A scheduled prompt arrives exactly as a typed one does. Only the last Stop has said which are scheduled.
fn is_typed(prompt: &str, run: &Run) -> bool {
    let schedules = fs::read(run.dir.join("schedules")).unwrap_or_default();
    let schedules: Vec<String> = serde_json::from_slice(&schedules).unwrap_or_default();
    let prompt = prompt.trim();
    !THE_HOSTS_OWN.iter().any(|start| prompt.starts_with(start))
        && !schedules.contains(&opening(prompt))
}

fn remember_schedules(event: &Event, run: &Run) -> Result<()> {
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
fn work_ready(event: &Event, state: &State) -> Option<String> {
    let is_at_work = |task: &Task| {
        event
            .sub_agents()
            .any(|agent| state.task_of(agent).is_some_and(|it| it.id() == task.id()))
    };
    let is_back = |task: &&Task| matches!(task.stage, Stage::Working { .. }) && !is_at_work(task);
    match state.in_hand().find(is_back) {
        Some(task) if state.header.workflow == Workflow::Night => {
            Some(format!("tao night land {}", shell_word(task.id())))
        }
        None if state.startable().is_empty()
            && event.sub_agents().count() >= state.in_hand().count().max(1) =>
        {
            None
        }
        _ => Some(next_command(state)),
    }
}

fn may_nudge(run: &Run, state: &State) -> Result<bool> {
    let (path, progress) = (
        run.dir.join("nudges"),
        format!("{}\n", state.timeline.len()),
    );
    let so_far = fs::read_to_string(&path)
        .ok()
        .filter(|nudges| nudges.starts_with(&progress))
        .map_or(0, |nudges| nudges.lines().count());
    file::write_derived(&path, progress.repeat(so_far + 1))?;
    Ok(so_far < NUDGES)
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
        state.totals().say(Language::En),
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
