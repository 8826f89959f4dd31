//! Tool calls and permission prompts during a run: who may do what, and where.

use anyhow::Result;
use serde_json::{Value, json};

use super::event::{Event, Name};
use crate::engine::{Chat, Run};
use crate::guard::{self, Refusal, Scope};
use crate::model::{Left, LeftBecause, Stage, State, Task};
use crate::sys::text::shell_word;
use crate::workspace::Worktree;

const NOBODY_TO_ASK: &str = "Nobody is there to answer. Take the careful choice; the report collects what the user must decide.";
const ONLY_READS: &str = "While the run is unattended you only read, start sub-agents and call tao. A worker starts with its `tao … brief` command.";
const NO_HELPERS: &str = "Do this yourself: a sub-agent of yours would start in the user's checkout, not in your worktree.";
const NOT_THE_CHECKER: &str = "Only the checker gives a verdict. Start a sub-agent with: Run `tao yushio review` and follow it.";
const TASK_IS_OVER: &str =
    "Your task is no longer yours: the run has moved on, and your work is saved. Stop now.";

pub fn in_chat(event: &Event, chat: &Chat, run: &Run) -> Result<Option<Value>> {
    let state = run.state()?;
    if let Some(agent) = &event.agent_id {
        if state.workers.contains_key(agent) {
            return match state.task_of(agent) {
                Some(task) => in_worktree(event, run, &state, task),
                None => Ok(event.refusal(TASK_IS_OVER)),
            };
        }
        if let Some(task) = asks_for_brief(event, &state).filter(|_| chat.owns(&state)) {
            // Two sub-agents may ask at the same moment.
            let bound = crate::model::Event::Bound {
                id: task.id().to_owned(),
                agent: agent.clone(),
            };
            run.update(|now| Ok(Vec::from_iter((!now.has_worker(task)).then_some(bound))))?;
            if !run.state()?.workers.contains_key(agent) {
                return Ok(event.refusal("Another worker has that task. Stop now."));
            }
        }
    }
    if chat.owns(&state) && !state.attended {
        return as_orchestrator(event, run, &state);
    }
    // The user may have said a word and left again, or the night may have ended a moment ago. A step never waits for them.
    Ok(if is_a_step(event) && state.chat().as_ref() == Some(chat) {
        event.permission()
    } else {
        None
    })
}

fn is_a_step(event: &Event) -> bool {
    let is_plain = |id: &str| id.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
    let command = event.command().unwrap_or_default();
    command == "tao night next"
        || command
            .strip_prefix("tao night land ")
            .is_some_and(is_plain)
}

pub fn for_headless(event: &Event, run: &Run, id: &str) -> Result<Option<Value>> {
    let state = run.state()?;
    let task = state.task(id)?;
    let worktree = run.worktree_of(task);
    Ok(judge(
        event,
        run,
        &state,
        task,
        &worktree,
        &event.tool_input,
        &event.cwd,
    )?
    .or_else(|| event.permission()))
}

fn as_orchestrator(event: &Event, run: &Run, state: &State) -> Result<Option<Value>> {
    if event.tool_name == "AskUserQuestion" {
        return Ok(event.refusal(NOBODY_TO_ASK));
    }
    let is_a_maker = |agent: &String| state.in_hand().any(|task| task.agents.contains(agent));
    if event.tao_call(["yushio", "verdict"]).is_some()
        && event.agent_id.as_ref().is_none_or(is_a_maker)
    {
        return Ok(event.refusal(NOT_THE_CHECKER));
    }
    let scope = Scope {
        checkout: &run.project.root,
        cwd: &event.cwd,
        worktree: None,
        trusted: &[],
    };
    if guard::only_reads(&event.tool_name, &event.tool_input, &scope) {
        return Ok(event.permission());
    }
    match guard::judge(&event.tool_name, &event.tool_input, &scope) {
        Err(refused) if refused.is_for_the_user() => refuse_and_keep(event, run, None, refused),
        _ => Ok(event.refusal(ONLY_READS)),
    }
}

/// A sub-agent's shell starts each call in the user's checkout, so each command is led into the worktree first.
fn in_worktree(event: &Event, run: &Run, state: &State, task: &Task) -> Result<Option<Value>> {
    if matches!(event.tool_name.as_str(), "Agent" | "Task" | "Workflow") {
        return Ok(event.refusal(NO_HELPERS));
    }
    let worktree = run.worktree_of(task);
    if !matches!(task.stage, Stage::Working { .. }) {
        let scope = Scope {
            checkout: &run.project.root,
            cwd: &event.cwd,
            worktree: Some(&worktree.path),
            trusted: &[],
        };
        let is_harmless = guard::only_reads(&event.tool_name, &event.tool_input, &scope)
            && guard::judge(&event.tool_name, &event.tool_input, &scope).is_ok();
        return Ok(if is_harmless {
            event.permission()
        } else {
            event.refusal("Your worktree is not ready. Run your `tao … brief` command again, and wait for it.")
        });
    }
    let (lead_in, mut input) = (lead_in(&worktree), event.tool_input.clone());
    let command = event
        .command()
        .map(|command| command.strip_prefix(&lead_in).unwrap_or(command));
    if let Some(command) = command {
        input["command"] = command.into();
    }
    let cwd = if command.is_some() {
        &worktree.path
    } else {
        &event.cwd
    };
    if let Some(refusal) = judge(event, run, state, task, &worktree, &input, cwd)? {
        return Ok(Some(refusal));
    }
    match command {
        _ if event.hook_event_name != Name::PreToolUse => return Ok(event.permission()),
        Some(command) => input["command"] = format!("{lead_in}{command}").into(),
        // A search would otherwise look at the checkout, and miss every change of the night.
        None if matches!(event.tool_name.as_str(), "Grep" | "Glob") && input.is_object() => {
            input["path"] = worktree
                .path
                .join(input["path"].as_str().unwrap_or_default())
                .to_string_lossy()
                .into();
        }
        None => return Ok(None),
    }
    Ok(Some(
        event
            .hook_event_name
            .specific(json!({ "updatedInput": input })),
    ))
}

/// Not `cd … &&`: that would leave whatever follows a `&` or `;` behind in the checkout.
fn lead_in(worktree: &Worktree) -> String {
    let mut line = format!(
        "cd {} || exit; ",
        shell_word(&worktree.path.to_string_lossy())
    );
    for (name, value) in worktree.environment() {
        line += &match (name.as_str(), value) {
            ("PATH", _) => {
                "export PATH=\"$PWD/.venv/bin:$PWD/node_modules/.bin:$PATH\"; ".to_owned()
            }
            (_, Some(value)) => format!("export {name}={}; ", shell_word(&value.to_string_lossy())),
            (_, None) => format!("unset {}; ", shell_word(&name)),
        };
    }
    line
}

/// The refusal of a worker's call, if the rules refuse it.
fn judge(
    event: &Event,
    run: &Run,
    state: &State,
    task: &Task,
    worktree: &Worktree,
    input: &Value,
    cwd: &std::path::Path,
) -> Result<Option<Value>> {
    if event.tool_name == "AskUserQuestion" {
        return Ok(event.refusal(NOBODY_TO_ASK));
    }
    let checks = [&task.spec.check, &task.project_check, &state.terms.check]
        .into_iter()
        .flatten();
    let trusted: Vec<String> = checks
        .chain(run.settings.setup.iter().flatten())
        .cloned()
        .collect();
    let scope = Scope {
        checkout: &run.project.root,
        cwd,
        worktree: Some(&worktree.path),
        trusted: &trusted,
    };
    match guard::judge(&event.tool_name, input, &scope) {
        Ok(()) => Ok(None),
        Err(refused) => refuse_and_keep(event, run, Some(task), refused),
    }
}

/// The task in `tao night brief ID`. With no ID, it is the one task in hand.
fn asks_for_brief<'a>(event: &Event, state: &'a State) -> Option<&'a Task> {
    let rest = event
        .tao_call([state.header.workflow.name(), "brief"])
        .filter(|_| event.hook_event_name == Name::PreToolUse)?;
    let is_named = |task: &&Task| rest.first().is_none_or(|&id| id == task.id());
    state
        .in_hand()
        .filter(|task| !matches!(task.stage, Stage::Delivered))
        .find(is_named)
}

fn refuse_and_keep(
    event: &Event,
    run: &Run,
    task: Option<&Task>,
    refused: Refusal,
) -> Result<Option<Value>> {
    let reply = event.refusal(&refused.to_string());
    let left = Left {
        command: refused.command,
        why: LeftBecause::Refused(refused.rule),
    };
    run.record(crate::model::Event::Left {
        id: task.map(|task| task.id().to_owned()),
        left,
    })?;
    Ok(reply)
}
