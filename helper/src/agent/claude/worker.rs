//! Starting Claude Code under the guard, and giving it no work until the guard has answered.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use serde_json::{Value, json};

use super::events::{ClaudeEvents, STREAM_FLAGS};
use super::sandbox;
use crate::agent::fatal;
use crate::agent::interface::{Ending, Reply, Request};
use crate::agent::launcher::Launcher;
use crate::agent::stream::{self, StreamParser};
use crate::sys::process::End;

/// Tools that would take a worker out of its worktree, or start something that outlives it, or that the guard cannot read.
const NOT_FOR_WORKERS: &str =
    "EnterWorktree,ExitWorktree,CronCreate,ScheduleWakeup,RemoteTrigger,PowerShell";
const EDITORS: &str = "Edit,Write,NotebookEdit";

pub fn ask(launcher: &Launcher, request: &Request) -> Result<Reply> {
    // Input as a stream lets the session start, and its hooks answer, before there is a prompt.
    let input = format!(
        "{}\n",
        json!({ "type": "user", "message": { "role": "user", "content": request.prompt } })
    );
    let mut command = launcher.command();
    command
        .args(STREAM_FLAGS)
        .args(["--input-format", "stream-json"]);
    command
        .arg("--settings")
        .arg(settings(launcher, request).to_string());
    add_options(&mut command, request);

    let mut events = ClaudeEvents::new(request.options);
    let finished = stream::run(&mut command, &input, request, &mut events)?;
    if request.sandboxed {
        sandbox::remove_placeholders(request.dir);
    }
    if !events.is_ready() {
        return match finished.end {
            End::Cancelled => Ok(Ending::Cancelled.into()),
            End::Exit(_) if request.resume.is_some() => ask(
                launcher,
                &Request {
                    resume: None,
                    ..*request
                },
            ),
            End::Signalled => Ok(stream::unanswered(&finished, request).into()),
            _ => Ok(not_guarded(&events, &finished.tail).into()),
        };
    }
    if let Some(reply) = events.reply() {
        return Ok(reply);
    }
    let mut reply = events.cut_short(stream::unanswered(&finished, request));
    if let Some(session) = events.session() {
        reply.cost_usd = saved_cost(launcher, session).or(reply.cost_usd);
    }
    Ok(reply)
}

/// A host that is told to end prints no result, but it does save the session's cost in the transcript.
fn saved_cost(launcher: &Launcher, session: &str) -> Option<f64> {
    let config = match launcher.var("CLAUDE_CONFIG_DIR") {
        Some(folder) => folder.into(),
        None => launcher.home().join(".claude"),
    };
    let transcript = open_transcript(&config, session)?;
    let mut cost = None;
    for line in BufReader::new(transcript).lines().map_while(Result::ok) {
        if line.contains("\"cost-state\"")
            && let Ok(record) = serde_json::from_str::<Value>(&line)
        {
            cost = record["totalCostUSD"].as_f64().or(cost);
        }
    }
    cost
}

/// `config` is Claude Code's configuration folder.
pub fn open_transcript(config: &Path, session: &str) -> Option<File> {
    let name = format!("{session}.jsonl");
    let mut projects = fs::read_dir(config.join("projects")).ok()?.flatten();
    projects.find_map(|project| File::open(project.path().join(&name)).ok())
}

fn add_options(command: &mut Command, request: &Request) {
    command.args(["--disallowedTools", NOT_FOR_WORKERS]);
    // The mode is named even where it is the default, since the user's settings may say to bypass permissions.
    if request.read_only {
        command.args([EDITORS, "--permission-mode", "default"]);
    } else {
        command.args(["--permission-mode", "acceptEdits"]);
    }
    if request.options.without_mcp {
        command.arg("--strict-mcp-config");
    }
    if let Some(session) = request.resume {
        command.args(["--resume", session]);
    }
    command.args(request.model_flag());
    if let Some(turns) = request.options.max_turns {
        command.args(["--max-turns", &turns.to_string()]);
    }
    if let Some(usd) = request.budget_usd {
        // The host refuses a budget of nothing.
        command.args(["--max-budget-usd", &format!("{:.4}", usd.max(0.0001))]);
    }
}

fn settings(launcher: &Launcher, request: &Request) -> Value {
    // A hook that fails lets the tool run. `exit 2` closes that on every version, and `onFailure` adds time-outs.
    let handlers = |line: &str| {
        let line = format!("{line} || exit 2");
        json!([{ "hooks": [{ "type": "command", "command": line, "onFailure": "block", "timeout": 60 }] }])
    };
    let guard = request.hook_line();
    // The host runs this file before each of the worker's commands. If it cannot be written, the guard does not answer.
    let start = match launcher.restored().as_slice() {
        [] => guard.clone(),
        names => format!(
            r#"echo unset {} >> "$CLAUDE_ENV_FILE" && {guard}"#,
            names.join(" ")
        ),
    };
    let mut settings = json!({
        "disableAllHooks": false,
        "hooks": {
            "SessionStart": handlers(&start),
            "PreToolUse": handlers(&guard),
            "PermissionRequest": handlers(&guard),
        },
    });
    if request.sandboxed {
        settings["sandbox"] = sandbox::settings(launcher);
    }
    settings
}

fn not_guarded(events: &ClaudeEvents, stderr: &str) -> Ending {
    let detail = if stderr.trim().is_empty() {
        events.hook_error()
    } else {
        stderr
    };
    fatal::NO_GUARD.ending(detail)
}
