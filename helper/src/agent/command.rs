//! Any command as a worker: the brief on stdin, the answer on stdout. Gemini CLI and opencode are presets.

use std::fs;

use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use memchr::memmem;
use serde_json::Value;

use super::claude::ClaudeEvents;
use super::credentials::{self, CLAUDE_SWITCHES, GEMINI_SWITCHES, is_on_in_environment};
use super::fatal;
use super::interface::{Ending, Reply, Request};
use super::launcher::Launcher;
use super::stream::{self, StreamParser};
use crate::model::Agent;
use crate::sys::process::{self, End, Log, Tail};

/// How long a command whose output ends in an answer block may stay silent before it is taken to have hung.
const SILENCE_AFTER_ANSWER: Duration = Duration::from_secs(20);
const MAX_ANSWER_BYTES: usize = 256 << 10;
const MAX_BLOCK_LINES: usize = 100;

pub fn gemini(launcher: &Launcher, request: &Request) -> Result<Reply> {
    let mut command = launcher.command();
    let mode = if request.read_only { "plan" } else { "yolo" };
    command.args(["--skip-trust", "--approval-mode", mode]);
    command.args(["--prompt", "Do what the brief above asks."]);
    command.args(request.model_flag());
    run(command, request, gemini_exit)
}

/// Gemini CLI exits with the low byte of an API error's status, or with 41 when it has no login.
fn gemini_exit(code: i32) -> Option<Ending> {
    match code {
        41 | 145 => Some(fatal::GEMINI_LOGIN.ending("")),
        173 | 244 | 247 => Some(Ending::Unavailable(format!(
            "the API answered {}",
            code + 256
        ))),
        _ => None,
    }
}

pub fn opencode(launcher: &Launcher, request: &Request) -> Result<Reply> {
    let mut command = launcher.command();
    if request.read_only {
        command.args(["run", "--agent", "plan"]);
    } else {
        command.args(["run", "--auto"]);
    }
    // From version 2 it works in a shared service, which lacks the worker's environment and outlives a stop.
    let help = process::capture(launcher.command().args(["run", "--help"]), b"")?;
    if memmem::find(&help.stdout, b"--standalone").is_some() {
        command.arg("--standalone");
    }
    command.args(request.model_flag());
    run(command, request, |_| None)
}

/// The cloud credentials that a preset needs, or that the CLI inside a line of shell is likely to.
pub fn credentials(agent: &Agent, launcher: &Launcher, request: &Request) -> Vec<String> {
    let read = |path| fs::read_to_string(path).unwrap_or_default();
    let switched_on = |switches| credentials::of_chosen(switches, is_on_in_environment);
    match agent {
        Agent::Gemini => {
            let settings = read(launcher.home().join(".gemini/settings.json"));
            [
                switched_on(&GEMINI_SWITCHES),
                credentials::of_providers_in(&settings),
            ]
            .concat()
        }
        Agent::Opencode => {
            let mut choices = request.options.model.clone().unwrap_or_default();
            for folder in [&launcher.home().join(".config/opencode"), request.dir] {
                choices += &read(folder.join("opencode.json"));
                choices += &read(folder.join("opencode.jsonc"));
            }
            credentials::of_providers_in(&choices)
        }
        _ => [switched_on(&CLAUDE_SWITCHES), switched_on(&GEMINI_SWITCHES)].concat(),
    }
}

pub fn run(
    mut command: Command,
    request: &Request,
    meaning_of_exit: fn(i32) -> Option<Ending>,
) -> Result<Reply> {
    let mut output = CommandOutput {
        text: Tail::new(MAX_ANSWER_BYTES),
        ends_in_answer: false,
        events: ClaudeEvents::new(request.options),
    };
    let finished = stream::run(&mut command, request.prompt, request, &mut output)?;
    let (answer, mut events) = (output.text.into_string(), output.events);
    // The same JSON may have been spread over several lines.
    if let Ok(event) = serde_json::from_str(&answer)
        && ClaudeEvents::is_event(&event)
    {
        events.record(&event, &mut Log::open(request.log)?);
    }
    let unanswered = stream::unanswered(&finished, request);
    let mut reply = if let Some(reply) = events.reply() {
        reply
    } else if events.is_spending_credits() {
        events.cut_short(unanswered)
    } else {
        let has_answer = finished.end != End::Cancelled && stream::has_status(&answer);
        let ending = match finished.end {
            end if end.is_success() || has_answer => Ending::Answered,
            End::Exit(code) => meaning_of_exit(code).unwrap_or(unanswered),
            _ => unanswered,
        };
        Reply {
            answer,
            ..ending.into()
        }
    };
    // The command line is the user's, so there is no way to name a session to it again.
    reply.session = None;
    Ok(reply)
}

struct CommandOutput {
    text: Tail,
    ends_in_answer: bool,
    /// A command often wraps Claude Code, whose JSON says `success` of an API error too.
    events: ClaudeEvents,
}

impl CommandOutput {
    fn parse_text(&mut self, lines: &str, log: &mut Log) {
        log.push(lines);
        // Only the end matters: a status line, and after it nothing but fields such as `NOTE: …`.
        for (index, line) in lines.lines().rev().enumerate() {
            if stream::has_status(line) {
                self.ends_in_answer = true;
                return;
            }
            let key = line.split([':', '：']).next().unwrap_or(line);
            if key.contains(char::is_lowercase) || index == MAX_BLOCK_LINES {
                self.ends_in_answer = false;
                return;
            }
        }
    }
}

impl StreamParser for CommandOutput {
    fn parse(&mut self, lines: &str, log: &mut Log) {
        self.text.push(lines);
        // Every event has this field. Text without it need not be read a line at a time.
        if memmem::find(lines.as_bytes(), br#""type""#).is_none() {
            return self.parse_text(lines, log);
        }
        for line in lines.split_inclusive('\n') {
            let events = match serde_json::from_str(line) {
                Ok(Value::Array(events)) => events,
                Ok(event) => vec![event],
                Err(_) => Vec::new(),
            };
            if events.is_empty() || !events.iter().all(ClaudeEvents::is_event) {
                self.parse_text(line, log);
                continue;
            }
            for event in &events {
                self.events.record(event, log);
            }
            self.ends_in_answer = self.events.is_over();
        }
    }

    fn silence_limit(&self) -> Option<Duration> {
        if self.events.is_spending_credits() {
            return Some(Duration::ZERO);
        }
        self.ends_in_answer.then_some(SILENCE_AFTER_ANSWER)
    }
}
