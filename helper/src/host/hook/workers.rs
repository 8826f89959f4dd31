//! How a chat's workers and reviewers end: with an answer, with an API error, or without a word.

use anyhow::Result;
use serde_json::{Value, json};

use super::event::{ApiError, HookEvent, HookName};
use crate::engine::{Assignment, Reviewer, Run, Subagents};
use crate::model::{Answer, Review, Setback, Stage, State, Task};

const FINISH_FIRST: &str = "Your task is judged as soon as you stop. Wait in the foreground for anything that you left running, then end as your brief says.";

pub fn answer(event: &HookEvent, run: &Run, agent: &str) -> Result<Option<Value>> {
    let state = run.state()?;
    if let Some(task) = state.reviewed_by(agent) {
        return on_reviewer_event(event, run, &state, task);
    }
    if !state.workers.contains_key(agent) {
        return Ok(None);
    }
    match event.hook_event_name {
        HookName::SubagentStop => on_stop(event, run, &state, agent),
        HookName::StopFailure => {
            on_api_error(event, run, &state, agent)?;
            Ok(None)
        }
        _ => Ok(None),
    }
}

fn on_reviewer_event(
    event: &HookEvent,
    run: &Run,
    state: &State,
    task: &Task,
) -> Result<Option<Value>> {
    let message = &event.last_assistant_message;
    match event.hook_event_name {
        HookName::SubagentStop => {
            let is_early = event.has_commands_running() && Review::parse(message).verdict.is_none();
            if is_early && !event.stop_hook_active {
                return Ok(Some(json!({ "decision": "block", "reason": FINISH_FIRST })));
            }
            end_review(run, state, task, message)?;
        }
        HookName::StopFailure => Subagents::of(run).lose_reviewer(task)?,
        _ => {}
    }
    Ok(None)
}

/// A round's reviewer gives its verdict by command, so one that ends while still bound has given none.
pub fn end_review(run: &Run, state: &State, task: &Task, message: &str) -> Result<()> {
    if state.round.is_open {
        return Subagents::of(run).lose_reviewer(task);
    }
    Reviewer::new(run, task.id()).record_answer(message)
}

fn on_stop(event: &HookEvent, run: &Run, state: &State, agent: &str) -> Result<Option<Value>> {
    let task = state.task_of(agent);
    if !task.is_some_and(|task| matches!(task.stage, Stage::Working { .. })) {
        Subagents::of(run).unbind(agent)?;
        return Ok(None);
    }
    let answer = Answer::parse(&event.last_assistant_message);
    let has_answered = task.is_some_and(|task| task.answer.is_some());
    if answer.status.is_some() {
        Subagents::of(run).record_answer(agent, answer)?;
    } else if !has_answered {
        if event.has_commands_running() && !event.stop_hook_active {
            return Ok(Some(json!({ "decision": "block", "reason": FINISH_FIRST })));
        }
        Subagents::of(run).record_answer(agent, answer)?;
    }
    // A command that it left in the background wakes it on ending, and it may then finish its work.
    if !event.has_commands_running() {
        Subagents::of(run).unbind(agent)?;
    }
    Ok(None)
}

fn on_api_error(event: &HookEvent, run: &Run, state: &State, agent: &str) -> Result<()> {
    if let Some(task) = state.task_of(agent)
        && matches!(task.stage, Stage::Working { .. })
        && event.error != ApiError::Other
        && task.api_errors < state.terms.api_tries
    {
        Assignment::new(run, task.id()).set_back(Setback::ApiError)?;
        return Subagents::of(run).unbind(agent);
    }
    Subagents::of(run).lose(agent)
}

/// Frees the tasks whose sub-agent was killed or never started, of which no event tells.
///
/// It is for the end of the chat's turn, when every sub-agent that lives is in the host's list of background tasks.
pub fn free_abandoned_tasks(event: &HookEvent, run: &Run) -> Result<()> {
    if event.background_tasks.is_none() {
        return Ok(());
    }
    let state = run.state()?;
    for agent in state.workers.keys() {
        let is_awaited = state
            .task_of(agent)
            .is_some_and(|task| task.answer.is_none());
        if is_awaited && !event.sub_agents().any(|live| live == agent) {
            Subagents::of(run).lose(agent)?;
        }
    }
    for task in state.in_hand() {
        if let Some(agent) = task.reviewer()
            && !event.sub_agents().any(|live| live == agent)
        {
            Subagents::of(run).lose_reviewer(task)?;
        }
    }
    // Any sub-agent that is not yet a worker may be about to ask for its brief.
    if event.sub_agents().all(|agent| state.has_employed(agent)) {
        for task in state
            .in_hand()
            .filter(|task| !state.has_live_sub_agent(task))
        {
            Subagents::of(run).clear_dispatched(task);
        }
    }
    Ok(())
}
