//! How a chat's workers and reviewers end: with an answer, with an API error, or without a word.

use anyhow::Result;
use serde_json::Value;

use super::event::{ApiError, HookEvent, HookName, block};
use crate::engine::{Assignment, Reviewer, Run, Subagents};
use crate::model::{Answer, Review, Setback, Stage, State, Task};

const FINISH_FIRST: &str = "Your task is judged as soon as you stop. Wait in the foreground for anything that you left running, then end as your brief says.";

pub fn answer(event: &HookEvent, run: &Run, agent: &str) -> Result<Option<Value>> {
    let state = run.state()?;
    let message = &event.last_assistant_message;
    let is_worker = state.workers.contains_key(agent);
    match (event.hook_event_name, state.reviewed_by(agent)) {
        (HookName::SubagentStop, Some(task)) => {
            if Review::parse(message).verdict.is_none() && stops_early(event) {
                return Ok(block(FINISH_FIRST));
            }
            end_review(run, &state, task, message)?;
        }
        (HookName::StopFailure, Some(task)) => Subagents::of(run).lose_reviewer(task)?,
        (HookName::SubagentStop, None) if is_worker => return on_stop(event, run, &state, agent),
        (HookName::StopFailure, None) if is_worker => on_api_error(event, run, &state, agent)?,
        _ => {}
    }
    Ok(None)
}

/// Whether a sub-agent has commands running, and has not been told to wait for them yet.
fn stops_early(event: &HookEvent) -> bool {
    event.has_commands_running() && !event.stop_hook_active
}

/// A round's reviewer gives its verdict by command, so one that ends while still bound has given none.
pub fn end_review(run: &Run, state: &State, task: &Task, message: &str) -> Result<()> {
    if state.round.is_open {
        return Subagents::of(run).lose_reviewer(task);
    }
    Reviewer::new(run, task.id()).record_answer(message)
}

fn on_stop(event: &HookEvent, run: &Run, state: &State, agent: &str) -> Result<Option<Value>> {
    let is_at_work = |task: &&Task| matches!(task.stage, Stage::Working { .. });
    let Some(task) = state.task_of(agent).filter(is_at_work) else {
        Subagents::of(run).unbind(agent)?;
        return Ok(None);
    };
    let answer = Answer::parse(&event.last_assistant_message);
    if answer.status.is_none() && task.answer.is_none() && stops_early(event) {
        return Ok(block(FINISH_FIRST));
    }
    if answer.status.is_some() || task.answer.is_none() {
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
