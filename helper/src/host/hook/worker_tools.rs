//! The tool calls of a worker or a reviewer: judged by the guard, and kept in the task's worktree.

use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use super::event::{HookEvent, HookName};
use super::workers;
use crate::engine::{Run, Subagents};
use crate::guard::{self, Refusal, Scope};
use crate::model::{Answer, Left, LeftBecause, Stage, State, Task};
use crate::sys::text::shell_word;
use crate::workspace::Worktree;

pub const NOBODY_TO_ASK: &str = "Nobody is there to answer. Take the careful choice; the report collects what the user must decide.";
const NO_HELPERS: &str = "Do this yourself: a sub-agent of yours would start in the user's checkout, not in your worktree.";
const TASK_IS_OVER: &str =
    "Your task is no longer yours: the run has moved on, and your work is saved. Stop now.";
const NOT_READY: &str =
    "Your worktree is not ready. Run your first `tao` command again, and wait for it.";
const UNKNOWN_TOOL: &str =
    "tao does not know this tool, so it cannot approve it for the user. Do without it.";

/// For a sub-agent that is a worker or a reviewer, or once was.
pub fn for_sub_agent(
    event: &HookEvent,
    run: &Run,
    state: &State,
    agent: &str,
) -> Result<Option<Value>> {
    if let Some(report) = event.hand_back() {
        // The chat may hear this report, and land the task, before the host says that the worker has stopped.
        let answer = Answer::parse(report);
        if let Some(task) = state.reviewed_by(agent) {
            workers::end_review(run, state, task, report)?;
        } else if answer.status.is_some() {
            Subagents::of(run).record_answer(agent, answer)?;
        }
        return Ok(event.permission());
    }
    let reviewed = state.reviewed_by(agent);
    let Some(task) = state.task_of(agent).or(reviewed) else {
        return Ok(event.refusal(TASK_IS_OVER));
    };
    if event.starts_a_sub_agent() || event.tool_name == "Workflow" {
        return Ok(event.refusal(NO_HELPERS));
    }
    let is_ready = match reviewed {
        Some(task) => task.is_delivered(),
        None => matches!(task.stage, Stage::Working { .. }),
    };
    if is_ready {
        return in_worktree(event, run, state, task);
    }
    let worktree = run.worktree_of(task).path;
    if event.only_reads(&run.project.root, Some(&worktree)) {
        return Ok(permission_with_folder(event, &worktree));
    }
    Ok(event.refusal(NOT_READY))
}

pub fn for_headless(event: &HookEvent, run: &Run, id: &str) -> Result<Option<Value>> {
    let state = run.state()?;
    let refusal = refusal(
        event,
        run,
        &state,
        state.task(id)?,
        &event.tool_input,
        &event.cwd,
    )?;
    Ok(refusal.or_else(|| event.permission()))
}

/// The host may be set to keep its file tools out of any folder that the chat was not given.
fn permission_with_folder(event: &HookEvent, worktree: &Path) -> Option<Value> {
    let mut permission = event.permission()?;
    permission["hookSpecificOutput"]["decision"]["updatedPermissions"] =
        json!([{ "type": "addDirectories", "directories": [worktree], "destination": "session" }]);
    Some(permission)
}

/// A sub-agent's shell starts each call in the user's checkout, so each command is sent into the worktree first.
fn in_worktree(event: &HookEvent, run: &Run, state: &State, task: &Task) -> Result<Option<Value>> {
    let worktree = run.worktree_of(task);
    let mut input = event.tool_input.clone();
    let mut cwd = &event.cwd;
    let mut prefix = String::new();
    if let Some(command) = event.command() {
        prefix = enter_worktree(&worktree);
        // A permission prompt shows the command with the prefix already on it.
        input["command"] = command.strip_prefix(&prefix).unwrap_or(command).into();
        cwd = &worktree.path;
    }
    if let Some(refusal) = refusal(event, run, state, task, &input, cwd)? {
        return Ok(Some(refusal));
    }
    if event.hook_event_name == HookName::PermissionRequest {
        return Ok(permission_with_folder(event, &worktree.path));
    }
    if event.command().is_some() {
        input["command"] = (prefix + input["command"].as_str().unwrap_or_default()).into();
    } else if matches!(event.tool_name.as_str(), "Grep" | "Glob") && input.is_object() {
        // A search would otherwise look at the checkout, and miss every change of the night.
        let path = worktree
            .path
            .join(input["path"].as_str().unwrap_or_default());
        input["path"] = path.to_string_lossy().into();
    } else {
        return Ok(None);
    }
    Ok(Some(
        HookName::PreToolUse.specific(json!({ "updatedInput": input })),
    ))
}

/// Not `cd … &&`: that would leave whatever follows a `&` or `;` behind in the checkout.
fn enter_worktree(worktree: &Worktree) -> String {
    let mut line = format!(
        "cd {} || exit; ",
        shell_word(&worktree.path.to_string_lossy())
    );
    for (name, value) in worktree.environment() {
        line += &match value {
            Some(value) => format!("export {name}={}; ", shell_word(&value.to_string_lossy())),
            None => format!("unset {}; ", shell_word(&name)),
        };
    }
    line += "export PATH=";
    for folder in worktree.program_folders() {
        let inside = folder.strip_prefix(&worktree.path).unwrap_or(&folder);
        line += &format!("\"$PWD\"/{}:", shell_word(&inside.to_string_lossy()));
    }
    line + "\"$PATH\"; "
}

/// The refusal of a worker's call, if the rules refuse it.
fn refusal(
    event: &HookEvent,
    run: &Run,
    state: &State,
    task: &Task,
    input: &Value,
    cwd: &Path,
) -> Result<Option<Value>> {
    if event.tool_name == "AskUserQuestion" {
        return Ok(event.refusal(NOBODY_TO_ASK));
    }
    // A tool that a newer host has added may do anything, and the host thinks that it needs a person's yes.
    if event.hook_event_name == HookName::PermissionRequest && !guard::knows_tool(&event.tool_name)
    {
        return Ok(event.refusal(UNKNOWN_TOOL));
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
        worktree: Some(&run.worktree_of(task).path),
        trusted: &trusted,
    };
    match guard::judge(&event.tool_name, input, &scope) {
        Ok(()) => Ok(None),
        // What a reviewer was refused is nothing that the task leaves for the user.
        Err(refused) if task.is_delivered() => Ok(event.refusal(&refused.to_string())),
        Err(refused) => refuse_and_record(event, run, Some(task), refused),
    }
}

/// Refuses a call, and keeps it for the report.
pub fn refuse_and_record(
    event: &HookEvent,
    run: &Run,
    task: Option<&Task>,
    refused: Refusal,
) -> Result<Option<Value>> {
    let reply = event.refusal(&refused.to_string());
    let why = if refused.is_shell {
        LeftBecause::Refused(refused.rule)
    } else {
        LeftBecause::ToolRefused(refused.rule)
    };
    let left = Left {
        command: refused.command,
        why,
    };
    Subagents::of(run).record_refusal(task, left)?;
    Ok(reply)
}
