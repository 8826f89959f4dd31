//! Tool calls and permission prompts in a chat: who is asking, and what the orchestrator may do.

use anyhow::Result;
use serde_json::Value;

use super::commands::{TaoCall, is_lone_tao_call, tao_calls};
use super::event::{HookEvent, HookName};
use super::worker_tools::{self, NOBODY_TO_ASK};
use crate::engine::{Chat, ChatDriver, Run, Subagents};
use crate::guard;
use crate::model::{State, Task};

const ONLY_READS: &str = "While the run is unattended you only read, start sub-agents and call tao. A worker starts with its `tao … brief` command.";
const NOT_THE_CHECKER: &str = "Only the checker gives a verdict. Start a sub-agent with: Run `tao yushio review` and follow it.";
const TASK_IS_TAKEN: &str = "Another worker has that task. Stop now.";
const ALREADY_STARTED: &str =
    "That task has its sub-agent already. Go on, or end your turn: it wakes you when it returns.";

/// The commands that carry a run forward. They change nothing but the run, and decide nothing for the user.
const STEPS: [&str; 12] = [
    "next", "brief", "land", "take", "review", "verdict", "note", "close", "end", "status",
    "report", "sweep",
];

pub fn answer(event: &HookEvent, chat: &Chat, run: &Run) -> Result<Option<Value>> {
    let state = run.state()?;
    if let Some(agent) = &event.agent_id {
        if state.has_employed(agent) {
            if !gives_a_verdict(event) {
                return worker_tools::for_sub_agent(event, run, &state, agent);
            }
            return match state.reviewed_by(agent) {
                Some(_) => while_unattended(event, run),
                None => Ok(event.refusal(NOT_THE_CHECKER)),
            };
        }
        if !bind_to_its_task(event, chat, run, &state, agent)? {
            return Ok(event.refusal(TASK_IS_TAKEN));
        }
    }
    let prompt = event.tool_input["prompt"].as_str();
    if chat.owns(&state)
        && event.starts_a_sub_agent()
        && let Some(task) = named_task(event, prompt, &state, "brief", |task| !task.is_delivered())
            .or_else(|| {
                named_task(event, prompt, &state, "review", |task| {
                    state.awaits_review(task)
                })
            })
    {
        if state.has_live_sub_agent(task) || !Subagents::of(run).mark_dispatched(task)? {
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
    let hands_out_work =
        calls(event).any(|call| matches!(call.subcommand(), [_, "brief" | "review"]));
    if hands_out_work || !event.only_reads(&event.cwd, Some(&event.cwd)) {
        return None;
    }
    event.permission()
}

/// For the chat itself, and for its sub-agents that are no workers.
fn while_unattended(event: &HookEvent, run: &Run) -> Result<Option<Value>> {
    if event.tool_name == "AskUserQuestion" {
        return Ok(event.refusal(NOBODY_TO_ASK));
    }
    if event.agent_id.is_none() && gives_a_verdict(event) {
        return Ok(event.refusal(NOT_THE_CHECKER));
    }
    if event.only_reads(&run.project.root, None) {
        return Ok(event.permission());
    }
    let scope = event.scope(&run.project.root, None);
    match guard::judge(&event.tool_name, &event.tool_input, &scope) {
        Err(refused) if refused.is_shell && refused.rule.is_for_the_user() => {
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
        && event.only_reads(&run.project.root, None)
}

fn calls(event: &HookEvent) -> impl Iterator<Item = TaoCall<'_>> {
    tao_calls(event.command().unwrap_or_default())
}

fn gives_a_verdict(event: &HookEvent) -> bool {
    calls(event).any(|call| call.subcommand() == ["yushio", "verdict"])
}

/// Binds a sub-agent that asks for a worker's or a reviewer's brief. Returns false if it may not have that task:
/// with a brief and no task of its own, it would work unconfined in the user's checkout.
fn bind_to_its_task(
    event: &HookEvent,
    chat: &Chat,
    run: &Run,
    state: &State,
    agent: &str,
) -> Result<bool> {
    if let Some(task) = named_task(event, event.command(), state, "brief", |task| {
        !task.is_delivered()
    }) {
        return Ok(chat.owns(state) && Subagents::of(run).bind(task.id(), agent)?);
    }
    // In a round it is the reviewer's own command that takes the draft from its maker.
    let is_due =
        |task: &Task| state.awaits_review(task) || (state.round.is_open && !task.is_delivered());
    if let Some(task) = named_task(event, event.command(), state, "review", is_due) {
        return Ok(chat.owns(state) && Subagents::of(run).bind_reviewer(task.id(), agent)?);
    }
    Ok(true)
}

/// The task that `text` names in `tao night VERB ID`, if it `is_due`. With no ID, it is the one task in hand.
fn named_task<'a>(
    event: &HookEvent,
    text: Option<&str>,
    state: &'a State,
    verb: &str,
    is_due: impl Fn(&Task) -> bool,
) -> Option<&'a Task> {
    // A call that needs permission is seen twice, and must count once.
    if event.hook_event_name != HookName::PreToolUse {
        return None;
    }
    let call =
        tao_calls(text?).find(|call| call.subcommand() == [state.header.workflow.name(), verb])?;
    state
        .in_hand()
        .find(|task| is_due(task) && call.task_id().is_none_or(|id| id == task.id()))
}
