//! Any command as a worker: the brief on stdin, the answer on stdout. Gemini CLI and opencode are presets.

use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use serde_json::Value;

use super::claude::Events;
use super::launch::{self, Reader};
use super::{Ending, Reply, Request};
use crate::sys::process::{End, Log, Tail};

/// How long a command whose last words were an answer block may stay silent before it is taken to have hung.
const LINGER: Duration = Duration::from_secs(20);
const MAX_ANSWER_BYTES: usize = 256 << 10;

pub fn gemini(mut command: Command, request: &Request) -> Result<Reply> {
    let mode = if request.read_only { "default" } else { "yolo" };
    command.args([
        "--skip-trust",
        "--approval-mode",
        mode,
        "--prompt",
        "Do what the brief above asks.",
    ]);
    // It exits with the low byte of an API error's status, or with 41 when it has no login.
    run(command.args(model(request)), request, |code| match code {
        41 | 145 => Some(Ending::Fatal(
            "Gemini CLI's login was refused; sign in, or check the API key".to_owned(),
        )),
        173 | 244 | 247 => Some(Ending::Unavailable(format!(
            "the API answered {}",
            code + 256
        ))),
        _ => None,
    })
}

pub fn opencode(mut command: Command, request: &Request) -> Result<Reply> {
    let rights: &[&str] = if request.read_only {
        &["--agent", "plan"]
    } else {
        &["--auto"]
    };
    ask(
        command.arg("run").args(rights).args(model(request)),
        request,
    )
}

fn model<'a>(request: &'a Request) -> impl Iterator<Item = &'a str> {
    request
        .options
        .model
        .iter()
        .flat_map(|model| ["--model", model])
}

pub fn ask(command: &mut Command, request: &Request) -> Result<Reply> {
    run(command, request, |_| None)
}

fn run(
    command: &mut Command,
    request: &Request,
    meaning_of_exit: fn(i32) -> Option<Ending>,
) -> Result<Reply> {
    let mut output = Output {
        text: Tail::new(MAX_ANSWER_BYTES),
        ends_in_a_block: false,
        events: Events::default(),
    };
    let finished = launch::follow(command, request.prompt, request, &mut output)?;
    let answer = output.text.into_string();
    // The same JSON may have been spread over several lines.
    if let Some(event) = serde_json::from_str(&answer).ok().filter(Events::is_one) {
        output.events.take(&event, &mut Log::open(request.log)?);
    }
    if let Some(reply) = output.events.reply() {
        // The command line is the user's, so there is no way to name the session to it again.
        return Ok(Reply {
            session: None,
            ..reply
        });
    }
    let answered = finished.end.is_success()
        || (finished.end != End::Cancelled && launch::has_status(&answer));
    let ending = match finished.end {
        _ if answered => Some(Ending::Answered),
        End::Exit(code) => meaning_of_exit(code),
        _ => None,
    };
    let ending = ending.unwrap_or_else(|| launch::unanswered(&finished, request));
    Ok(Reply {
        answer,
        ..ending.into()
    })
}

struct Output {
    text: Tail,
    ends_in_a_block: bool,
    /// A command often wraps Claude Code, whose JSON says `success` of an API error too.
    events: Events,
}

impl Reader for Output {
    fn read(&mut self, line: &str, log: &mut Log) {
        self.text.push_line(line);
        let is_a_field = line
            .split([':', '：'])
            .next()
            .is_some_and(|key| !key.contains(char::is_lowercase));
        self.ends_in_a_block = launch::has_status(line) || (self.ends_in_a_block && is_a_field);
        let events = match serde_json::from_str(line) {
            Ok(Value::Array(events)) => events,
            event => event.into_iter().collect(),
        };
        if events.is_empty() || !events.iter().all(Events::is_one) {
            return log.push_line(line);
        }
        events.iter().for_each(|event| self.events.take(event, log));
        self.ends_in_a_block = self.events.is_over();
    }

    fn patience(&self) -> Option<Duration> {
        self.ends_in_a_block.then_some(LINGER)
    }
}
