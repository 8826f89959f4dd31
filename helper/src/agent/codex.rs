//! Codex as a worker. It has no guard, so it always runs in its own sandbox.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;
use serde_json::Value;
use walkdir::WalkDir;

use super::launch::{self, LINGER, Launcher, Reader, items, json_file, step, words};
use super::{Ending, Payer, Reply, Request};
use crate::sys::process::{End, Log};

pub fn ask(launcher: &Launcher, program: &Path, request: &Request) -> Result<Reply> {
    let mut command = launcher.command(program, request.dir);
    command.args(["exec", "--json", "--skip-git-repo-check", "--sandbox"]);
    command.arg(if request.read_only {
        "read-only"
    } else {
        "workspace-write"
    });
    command.args(
        request
            .options
            .model
            .iter()
            .flat_map(|model| ["--model", model]),
    );
    command
        .args(
            request
                .resume
                .iter()
                .flat_map(|session| ["resume", session]),
        )
        .arg("-");

    let mut events = Events::default();
    let finished = launch::follow(&mut command, request.prompt, request, &mut events)?;
    let ending = match (&events.turn, &events.session, finished.end) {
        (Some(Ok(())), ..) => Ending::Answered,
        (Some(Err(said)), session, _) => failure(
            launcher,
            session.as_deref().unwrap_or_default(),
            said.clone(),
        ),
        (None, None, End::Exit(_)) if request.resume.is_some() => {
            return ask(
                launcher,
                program,
                &Request {
                    resume: None,
                    ..*request
                },
            );
        }
        (None, None, End::Exit(_)) => {
            Ending::Fatal(launch::with_detail("Codex did not start", &finished.tail))
        }
        (None, ..) => launch::unanswered(&finished, request),
    };
    Ok(Reply {
        ending,
        answer: events.last_said,
        session: events.session,
        cost_usd: None,
        denials: events.denials,
    })
}

pub fn payer(launcher: &Launcher) -> Payer {
    let login = json_file(&home(launcher).join("auth.json"));
    match () {
        () if launcher.var("CODEX_API_KEY").is_some() => Payer::ApiKey,
        () if login["tokens"].is_object() && login["auth_mode"] != "apikey" => Payer::Subscription,
        () if login["OPENAI_API_KEY"].is_string() || launcher.var("OPENAI_API_KEY").is_some() => {
            Payer::ApiKey
        }
        () => Payer::Unknown,
    }
}

fn home(launcher: &Launcher) -> PathBuf {
    launcher
        .var("CODEX_HOME")
        .map_or_else(|| launcher.home().join(".codex"), Into::into)
}

#[derive(Default)]
struct Events {
    session: Option<String>,
    last_said: String,
    denials: Vec<String>,
    /// How the turn ended. `error` events and items decide nothing, as they can be mere warnings.
    turn: Option<Result<(), String>>,
}

impl Reader for Events {
    fn read(&mut self, line: &str, log: &mut Log) {
        let event: Value = serde_json::from_str(line).unwrap_or_default();
        let item = &event["item"];
        match (words(&event["type"]), words(&item["type"])) {
            ("thread.started", _) => self.session = event["thread_id"].as_str().map(Into::into),
            ("turn.completed", _) => self.turn = Some(Ok(())),
            ("turn.failed", _) => {
                self.turn = Some(Err(words(&event["error"]["message"]).to_owned()))
            }
            ("error", _) => log.push_line(&step("!", words(&event["message"]))),
            ("item.started", "command_execution") => {
                log.push_line(&step("→", words(&item["command"])))
            }
            ("item.completed", "command_execution") if item["status"] != "completed" => {
                self.denials.extend(
                    (item["status"] == "declined").then(|| words(&item["command"]).to_owned()),
                );
                log.push_line(&step("  ✗", words(&item["aggregated_output"])));
            }
            ("item.completed", "file_change") => {
                items(&item["changes"])
                    .iter()
                    .for_each(|change| log.push_line(&step("→ Edit", words(&change["path"]))));
            }
            ("item.completed", "agent_message") => {
                self.last_said = words(&item["text"]).to_owned();
                log.push_line(&self.last_said);
            }
            _ => {}
        }
    }

    fn session(&self) -> Option<&str> {
        self.session.as_deref()
    }

    fn patience(&self) -> Option<Duration> {
        self.turn.is_some().then_some(LINGER)
    }
}

/// The stream gives a failure only as prose. Its kind, and a limit's reset time, are in the session's record.
fn failure(launcher: &Launcher, session: &str, said: String) -> Ending {
    let (mut kind, mut limits) = (Value::Null, Value::Null);
    for line in record(launcher, session).unwrap_or_default().lines() {
        let mut payload = serde_json::from_str::<Value>(line).unwrap_or_default()["payload"].take();
        match words(&payload["type"]) {
            "task_started" => (kind, limits) = (Value::Null, Value::Null),
            "task_complete" => {
                kind = payload
                    .pointer_mut("/error/codex_error_info")
                    .map(Value::take)
                    .unwrap_or_default()
            }
            "token_count" => limits = payload["rate_limits"].take(),
            _ => {}
        }
    }
    let windows = [&limits["primary"], &limits["secondary"]];
    let status = kind
        .as_object()
        .and_then(|kind| kind.values().next()?["http_status_code"].as_u64());
    match (words(&kind), status) {
        // An API key has no window to wait for: it is out of credit.
        ("usage_limit_exceeded", _)
            if windows.iter().all(|it| it.is_null()) && payer(launcher) != Payer::Subscription =>
        {
            Ending::Fatal(said)
        }
        ("usage_limit_exceeded", _) => {
            let full = windows
                .iter()
                .filter(|window| window["used_percent"].as_f64() >= Some(100.0));
            let second = full.filter_map(|window| window["resets_at"].as_i64()).max();
            Ending::UsageLimit {
                resets_at: second.and_then(|second| Timestamp::from_second(second).ok()),
            }
        }
        ("unauthorized", _) | (_, Some(401)) => Ending::Fatal(format!(
            "Codex's login was refused ({said}); run `codex login`, or check the API key"
        )),
        (_, Some(402..=404)) => Ending::Fatal(said),
        ("internal_server_error" | "server_overloaded" | "rate_limit_exceeded", _) => {
            Ending::Unavailable(said)
        }
        _ if kind.is_object() => Ending::Unavailable(said),
        _ => Ending::Failed(said),
    }
}

fn record(launcher: &Launcher, session: &str) -> Option<String> {
    let mut files = WalkDir::new(home(launcher).join("sessions"))
        .into_iter()
        .flatten();
    let name = format!("-{session}.jsonl");
    fs::read_to_string(
        files
            .find(|file| file.file_name().to_string_lossy().ends_with(&name))?
            .path(),
    )
    .ok()
}
