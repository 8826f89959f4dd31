//! The turns of a chat that has a run: the user's return, a worker's answer, stopping early, and lost context.

use std::fs;

use anyhow::Result;
use serde_json::{Value, json};

use super::{Event, Name, specific};
use crate::report::Phase;
use crate::run::{self, Answer, Chat, Run, Stage, State, Workflow};
use crate::sys::file;

/// How often Stop is blocked with nothing happening in between. After that the watcher is the remedy.
const NUDGES: usize = 3;

pub fn answer(event: &Event, chat: &Chat, run: &Run) -> Result<Option<Value>> {
    let state = run.state()?;
    let context = |text: String| Ok(Some(specific(event, json!({ "additionalContext": text }))));
    match (event.hook_event_name, &event.agent_id) {
        (Name::SubagentStop, Some(agent)) if state.workers.contains_key(agent) => {
            hear_worker(event, run, agent).map(|()| None)
        }
        (_, Some(_)) => Ok(None),
        (Name::SessionStart | Name::UserPromptSubmit, _) if !chat.owns(&state) => {
            if state.workers.is_empty() {
                chat.release();
            }
            if state.chat().as_ref() == Some(chat) { Ok(None) } else { context(taken_over(&state)) }
        }
        _ if !chat.owns(&state) => Ok(None),
        (Name::SessionStart, _) => context(restate(&state)),
        (Name::UserPromptSubmit, _) if is_typed(&event.prompt) && !state.attended => {
            run.record(run::Event::Attended(true))?;
            context(format!(
                "The user is back, so tao's hold on this chat is paused. Answer them; then `{}` goes on.",
                next_command(&state)
            ))
        }
        (Name::Stop, _) if !state.attended && is_work_ready(event, &state) && may_nudge(run, &state)? => Ok(Some(
            json!({ "decision": "block", "reason": format!("The run has work ready. Run `{}`.", next_command(&state)) }),
        )),
        _ => Ok(None),
    }
}

fn hear_worker(event: &Event, run: &Run, agent: &str) -> Result<()> {
    run.update(|state| {
        let task = state.task_of(agent).filter(|task| matches!(task.stage, Stage::Working { .. }));
        let answer = Answer::parse(event.last_assistant_message.as_deref().unwrap_or_default());
        let answered = task.map(|task| run::Event::Answered { id: task.id().to_owned(), answer });
        Ok(answered.into_iter().chain([run::Event::Unbound { agent: agent.to_owned() }]).collect())
    })
}

/// A finished sub-agent and a scheduled prompt arrive as prompts too.
fn is_typed(prompt: &str) -> bool {
    !["<task-notification", "<scheduled", "<system-reminder"].iter().any(|tag| prompt.trim_start().starts_with(tag))
}

/// A chat that only waits for workers in the background may stop: each wakes it when it ends.
fn is_work_ready(event: &Event, state: &State) -> bool {
    event.background_tasks.is_empty()
        || !state.startable().is_empty()
        || state.in_hand().any(|task| task.answer.is_some())
}

fn may_nudge(run: &Run, state: &State) -> Result<bool> {
    let (path, progress) = (run.dir.join("nudges"), format!("{}\n", state.timeline.len()));
    let so_far = fs::read_to_string(&path)
        .ok()
        .filter(|nudges| nudges.starts_with(&progress))
        .map_or(0, |nudges| nudges.lines().count());
    file::write_derived(&path, progress.repeat(so_far + 1))?;
    Ok(so_far < NUDGES)
}

fn next_command(state: &State) -> String {
    match state.charter.workflow {
        Workflow::Night => "tao night next".to_owned(),
        other => format!("tao {} status", other.name()),
    }
}

fn restate(state: &State) -> String {
    let in_hand: Vec<&str> = state.in_hand().map(|task| task.id()).collect();
    let in_hand = if in_hand.is_empty() { String::new() } else { format!(" In hand: {}.", in_hand.join(", ")) };
    format!(
        "This chat is driving an unattended tao run on {}: {}.{in_hand} You orchestrate: write no code, ask nothing, push nothing. Run `{}` and do as it says.",
        state.charter.branch,
        state.totals().say(crate::sys::text::Language::En),
        next_command(state),
    )
}

fn taken_over(state: &State) -> String {
    let now = if state.phase == Phase::Open { "is going on" } else { "has ended" };
    let workflow = state.charter.workflow.name();
    format!(
        "The tao run on {} was taken over while this chat was away, and {now}. Do not drive it; `tao {workflow} status` tells where it stands.",
        state.charter.branch
    )
}
