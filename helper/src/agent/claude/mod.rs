//! Claude Code as a worker: under the guard, and given no work until the guard has answered.

mod events;
mod payer;
pub mod sandbox;

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use serde_json::{Value, json};

use super::launch::{self, Launcher, Reader};
use super::{Ending, Reply, Request};
use crate::sys::process::End;
use crate::sys::text::shell_word;
pub use events::Events;
pub use payer::payer;

/// Tools that would take a worker out of its worktree, or start something that outlives it.
const NOT_FOR_WORKERS: &str = "EnterWorktree,ExitWorktree,CronCreate,ScheduleWakeup,RemoteTrigger";
const EDITORS: &str = "Edit,Write,NotebookEdit";
const STREAM: [&str; 4] = ["--print", "--verbose", "--output-format", "stream-json"];

pub fn ask(launcher: &Launcher, program: &Path, request: &Request) -> Result<Reply> {
    // Input as a stream lets the session start, and its hooks answer, before there is a prompt.
    let input = format!(
        "{}\n",
        json!({ "type": "user", "message": { "role": "user", "content": request.prompt } })
    );
    let mut command = launcher.command(program, request.dir);
    command.args(STREAM).args(["--input-format", "stream-json"]);
    command
        .arg("--settings")
        .arg(settings(launcher, request).to_string());
    add_choices(&mut command, request);

    let mut events = Events::default();
    let finished = launch::follow(&mut command, &input, request, &mut events)?;
    if request.sandboxed {
        sandbox::sweep(request.dir);
    }
    if !events.is_ready() {
        return match finished.end {
            End::Cancelled => Ok(Ending::Cancelled.into()),
            End::Exit(_) if request.resume.is_some() => ask(
                launcher,
                program,
                &Request {
                    resume: None,
                    ..*request
                },
            ),
            End::Signalled => Ok(launch::unanswered(&finished, request).into()),
            _ => Ok(not_guarded(&events, &finished.tail).into()),
        };
    }
    Ok(events.reply().unwrap_or_else(|| {
        let reply = events.cut_short(launch::unanswered(&finished, request));
        Reply {
            cost_usd: events
                .session()
                .and_then(|session| saved_cost(launcher, session))
                .or(reply.cost_usd),
            ..reply
        }
    }))
}

/// A host that is told to end prints no result, but it does save the session's cost in the transcript.
fn saved_cost(launcher: &Launcher, session: &str) -> Option<f64> {
    let config = launcher
        .var("CLAUDE_CONFIG_DIR")
        .map_or_else(|| launcher.home().join(".claude"), Into::into);
    let mut projects = fs::read_dir(config.join("projects")).ok()?.flatten();
    let transcript = projects
        .find_map(|project| File::open(project.path().join(format!("{session}.jsonl"))).ok())?;
    let lines = BufReader::new(transcript)
        .lines()
        .map_while(Result::ok)
        .filter(|line| line.contains("\"cost-state\""));
    lines
        .filter_map(|line| serde_json::from_str::<Value>(&line).ok()?["totalCostUSD"].as_f64())
        .last()
}

fn add_choices(command: &mut Command, request: &Request) {
    // Named even where it is the default, since the user's settings may say to bypass permissions.
    command.args([
        "--permission-mode",
        if request.read_only {
            "default"
        } else {
            "acceptEdits"
        },
    ]);
    command
        .args(["--disallowedTools", NOT_FOR_WORKERS])
        .args(request.read_only.then_some(EDITORS));
    command.args(request.options.without_mcp.then_some("--strict-mcp-config"));
    let choices = [
        ("--resume", request.resume.map(str::to_owned)),
        ("--model", request.options.model.clone()),
        (
            "--max-turns",
            request.options.max_turns.map(|turns| turns.to_string()),
        ),
        // The host refuses a budget of nothing.
        (
            "--max-budget-usd",
            request
                .budget_usd
                .map(|usd| format!("{:.4}", usd.max(0.0001))),
        ),
    ];
    for (flag, value) in choices {
        command.args(value.iter().flat_map(|value| [flag, value]));
    }
}

fn settings(launcher: &Launcher, request: &Request) -> Value {
    // A hook that fails lets the tool run. `exit 2` closes that on every version, and `onFailure` adds time-outs.
    let line = request
        .hook
        .iter()
        .map(|word| shell_word(word))
        .collect::<Vec<_>>()
        .join(" ")
        + " || exit 2";
    let handlers = json!([{ "hooks": [{ "type": "command", "command": line, "onFailure": "block", "timeout": 60 }] }]);
    let mut settings = json!({
        "disableAllHooks": false,
        "hooks": { "SessionStart": handlers, "PreToolUse": handlers, "PermissionRequest": handlers },
    });
    if request.sandboxed {
        settings["sandbox"] = sandbox::settings(launcher);
    }
    settings
}

fn not_guarded(events: &Events, stderr: &str) -> Ending {
    let detail = if stderr.trim().is_empty() {
        events.hook_error()
    } else {
        stderr
    };
    Ending::Fatal(launch::with_detail(
        "Claude Code did not start tao's guard, so it was given no work",
        detail,
    ))
}
