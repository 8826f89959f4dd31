//! Tool calls and permission prompts in a chat: who is asking, and what the orchestrator may do.

use anyhow::Result;
use serde_json::Value;

use super::commands::{TaoCall, is_lone_tao_call, tao_calls};
use super::event::{HookEvent, HookName};
use super::worker_tools::{self, NOBODY_TO_ASK};
use crate::engine::{Chat, ChatDriver, Run, Subagents};
use crate::guard::{self, Scope};
use crate::model::{Stage, State, Task};

const ONLY_READS: &str = "While the run is unattended you only read, start sub-agents and call tao. A worker starts with its `tao … brief` command.";
const NOT_THE_CHECKER: &str = "Only the checker gives a verdict. Start a sub-agent with: Run `tao yushio review` and follow it.";
const TASK_IS_TAKEN: &str = "Another worker has that task. Stop now.";
const ALREADY_STARTED: &str =
    "That task has its sub-agent already. Go on, or end your turn: it wakes you when it returns.";

/// The commands that carry a run forward. They change nothing but the run, and decide nothing for the user.
const STEPS: [&str; 11] = [
    "next", "brief", "land", "take", "review", "verdict", "note", "end", "status", "report",
    "sweep",
];

pub fn answer(event: &HookEvent, chat: &Chat, run: &Run) -> Result<Option<Value>> {
    let state = run.state()?;
    if let Some(agent) = &event.agent_id {
        if state.has_employed(agent) {
            if calls(event).any(|call| call.subcommand() == ["yushio", "verdict"]) {
                return Ok(event.refusal(NOT_THE_CHECKER));
            }
            return worker_tools::for_sub_agent(event, run, &state, agent);
        }
        if let Some(task) = task_to_brief(event, event.command(), &state) {
            // With a brief and no task of its own, it would work unconfined in the user's checkout.
            if !chat.owns(&state) || !Subagents::of(run).bind(task.id(), agent)? {
                return Ok(event.refusal(TASK_IS_TAKEN));
            }
        }
    }
    if chat.owns(&state)
        && event.starts_a_sub_agent()
        && let Some(task) = task_to_brief(event, event.tool_input["prompt"].as_str(), &state)
    {
        if state.has_live_worker(task) || !Subagents::of(run).mark_dispatched(task)? {
            return Ok(event.refusal(ALREADY_STARTED));
        }
        // The chat is back at work, and with workers in the foreground this turn may last all night.
        ChatDriver::of(run).set_attended(false)?;
    }
    if chat.owns(&state) && !state.attended {
        return while_unattended(event, run);
    }
    // The user may have said a word and left again, or the run may have ended a moment ago. It never waits for them.
    if Chat::driving(&state).as_ref() == Some(chat) && keeps_the_run_going(event, chat, run, &state)
    {
        return Ok(event.permission());
    }
    Ok(outside_a_run(event))
}

/// tao's read-only commands need no permission in any chat. All else is left to the host.
pub fn outside_a_run(event: &HookEvent) -> Option<Value> {
    if !event.command().is_some_and(is_lone_tao_call) {
        return None;
    }
    // A worker may run only the commands that read, and the two that hand it its work.
    let as_a_worker = Scope {
        checkout: &event.cwd,
        cwd: &event.cwd,
        worktree: Some(&event.cwd),
        trusted: &[],
    };
    let hands_out_work =
        calls(event).any(|call| matches!(call.subcommand(), [_, "brief" | "review"]));
    if hands_out_work || !guard::only_reads(&event.tool_name, &event.tool_input, &as_a_worker) {
        return None;
    }
    event.permission()
}

/// For the chat itself, and for its sub-agents that are no workers.
fn while_unattended(event: &HookEvent, run: &Run) -> Result<Option<Value>> {
    if event.tool_name == "AskUserQuestion" {
        return Ok(event.refusal(NOBODY_TO_ASK));
    }
    if event.agent_id.is_none()
        && calls(event).any(|call| call.subcommand() == ["yushio", "verdict"])
    {
        return Ok(event.refusal(NOT_THE_CHECKER));
    }
    let scope = orchestrator_scope(event, run);
    if guard::only_reads(&event.tool_name, &event.tool_input, &scope) {
        return Ok(event.permission());
    }
    match guard::judge(&event.tool_name, &event.tool_input, &scope) {
        Err(refused) if refused.is_for_the_user() => {
            worker_tools::refuse_and_record(event, run, None, refused)
        }
        _ => Ok(event.refusal(ONLY_READS)),
    }
}

/// Whether a call is a step of the run or, while the run is open, a read.
fn keeps_the_run_going(event: &HookEvent, chat: &Chat, run: &Run, state: &State) -> bool {
    let is_step = |call: TaoCall| {
        let [workflow, verb] = call.subcommand();
        workflow == state.header.workflow.name() && STEPS.contains(&verb)
    };
    (chat.owns(state) || event.command().is_some_and(is_lone_tao_call))
        && calls(event).all(is_step)
        && guard::only_reads(
            &event.tool_name,
            &event.tool_input,
            &orchestrator_scope(event, run),
        )
}

fn orchestrator_scope<'a>(event: &'a HookEvent, run: &'a Run) -> Scope<'a> {
    Scope {
        checkout: &run.project.root,
        cwd: &event.cwd,
        worktree: None,
        trusted: &[],
    }
}

fn calls(event: &HookEvent) -> impl Iterator<Item = TaoCall<'_>> {
    tao_calls(event.command().unwrap_or_default())
}

/// The task that `text` names in `tao night brief ID`. With no ID, it is the one task in hand.
fn task_to_brief<'a>(event: &HookEvent, text: Option<&str>, state: &'a State) -> Option<&'a Task> {
    // A call that needs permission is seen twice, and must count once.
    if event.hook_event_name != HookName::PreToolUse {
        return None;
    }
    let brief = [state.header.workflow.name(), "brief"];
    let call = tao_calls(text?).find(|call| call.subcommand() == brief)?;
    state
        .in_hand()
        .filter(|task| !matches!(task.stage, Stage::Delivered))
        .find(|task| call.task_id().is_none_or(|id| id == task.id()))
}
