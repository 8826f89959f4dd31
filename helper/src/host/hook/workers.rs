//! How a chat's workers end: with an answer, with an API error, or not quite.
//!
//! A sub-agent that has stopped is woken again when a command that it left in the background ends. So it stays bound to
//! its task, and confined, for as long as any such command runs.

use anyhow::Result;
use serde_json::{Value, json};

use super::event::{ApiError, Cause, Event, Name};
use crate::engine::Run;
use crate::model::{Answer, Setback, Stage};

const FINISH_FIRST: &str = "Your task is judged as soon as you stop. Wait in the foreground for anything that you left running, then end with the STATUS block.";

pub fn answer(event: &Event, run: &Run, agent: &str) -> Result<Option<Value>> {
    let state = run.state()?;
    if !state.workers.contains_key(agent) {
        return Ok(None);
    }
    let working = state
        .task_of(agent)
        .filter(|task| matches!(task.stage, Stage::Working { .. }));
    match (event.hook_event_name, working) {
        (Name::SubagentStop, Some(task)) => {
            let answer = Answer::parse(&event.last_assistant_message);
            if answer.status.is_none() && event.has_commands_running() && !event.stop_hook_active {
                return Ok(Some(json!({ "decision": "block", "reason": FINISH_FIRST })));
            }
            let answered = crate::model::Event::Answered {
                id: task.id().to_owned(),
                answer,
            };
            run.update(|state| Ok(state.task_of(agent).map(|_| answered).into_iter().collect()))?;
        }
        (Name::StopFailure, Some(task)) => {
            // Any other error stays bound, which is how `land` knows that no answer came.
            if event.error == ApiError::Other || task.api_errors >= state.terms.api_tries {
                return Ok(None);
            }
            run.set_back(task.id(), Setback::ApiError)?;
        }
        (Name::SubagentStop | Name::StopFailure, None) => {}
        _ => return Ok(None),
    }
    // A task that was never begun must be free for another worker.
    if !event.has_commands_running() || (working.is_none() && state.task_of(agent).is_some()) {
        run.record(crate::model::Event::Unbound {
            agent: agent.to_owned(),
        })?;
    }
    Ok(None)
}

/// Unbinds the workers that the event shows to be gone for good.
pub fn forget_the_dead(event: &Event, run: &Run) -> Result<()> {
    let is_a_census = match event.hook_event_name {
        Name::Stop => !event.has_commands_running(),
        Name::SessionEnd => event.reason != Cause::ChangeOfSession,
        _ => false,
    };
    run.update(|state| {
        let dead = state
            .workers
            .keys()
            .filter(|agent| is_a_census && !event.sub_agents().any(|live| live == *agent));
        Ok(dead
            .map(|agent| crate::model::Event::Unbound {
                agent: agent.clone(),
            })
            .collect())
    })
}
