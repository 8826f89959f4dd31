//! Codex as a worker. It runs under the guard and, since some of its calls reach no hook, always in its own sandbox.

mod guard;

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;
use serde_json::Value;
use walkdir::WalkDir;

use super::interface::{Ending, Payer, Reply, Request};
use super::json::{self, items, string};
use super::launcher::Launcher;
use super::stream::{self, EXIT_GRACE, StreamParser, log_step};
use super::{caches, credentials, fatal};
use crate::sys::process::{End, Log};

pub fn ask(launcher: &Launcher, request: &Request) -> Result<Reply> {
    let mut command = launcher.command();
    let sandbox = if request.read_only {
        "read-only"
    } else {
        "workspace-write"
    };
    command.args([
        "exec",
        "--json",
        "--skip-git-repo-check",
        "--sandbox",
        sandbox,
    ]);
    // The hook is a line for a POSIX shell, which Codex does not use on Windows.
    if cfg!(unix) {
        match guard::flags(launcher, request) {
            Ok(flags) => command.args(flags),
            Err(_) if (request.cancelled)() => return Ok(Ending::Cancelled.into()),
            Err(why) => return Ok(fatal::CODEX_NO_GUARD.ending(&format!("{why:#}")).into()),
        };
    }
    // One folder that is missing would keep every command from starting.
    for cache in caches::folders(launcher) {
        if cache.is_dir() && !request.read_only {
            command.arg("--add-dir").arg(cache);
        }
    }
    // Emptied rather than excluded, since a list of exclusions would replace the user's own.
    for name in launcher.restored() {
        command.args(["-c", &format!(r#"shell_environment_policy.set.{name}="""#)]);
    }
    command.args(request.model_flag());
    if let Some(session) = request.resume {
        command.args(["resume", session]);
    }
    command.arg("-");

    let mut events = CodexEvents::default();
    let finished = stream::run(&mut command, request.prompt, request, &mut events)?;
    let never_started = events.session.is_none() && matches!(finished.end, End::Exit(_));
    let ending = match events.turn {
        Some(Ok(())) => Ending::Answered,
        Some(Err(message)) => {
            let session = events.session.as_deref().unwrap_or_default();
            failure(launcher, session, message)
        }
        None if never_started && request.resume.is_some() => {
            let afresh = Request {
                resume: None,
                ..*request
            };
            return ask(launcher, &afresh);
        }
        None if never_started => fatal::CODEX_DID_NOT_START.ending(&finished.tail),
        None => stream::unanswered(&finished, request),
    };
    Ok(Reply {
        ending,
        answer: events.last_message,
        session: events.session,
        cost_usd: None,
        denials: events.denials,
    })
}

pub fn payer(launcher: &Launcher) -> Payer {
    let login = json::read_file(&home(launcher).join("auth.json"));
    if launcher.var("CODEX_API_KEY").is_some() {
        Payer::ApiKey
    } else if login["tokens"].is_object() && login["auth_mode"] != "apikey" {
        Payer::Subscription
    } else if login["OPENAI_API_KEY"].is_string() || launcher.var("OPENAI_API_KEY").is_some() {
        Payer::ApiKey
    } else {
        Payer::Unknown
    }
}

/// What the configured provider logs in with: a cloud's credentials, or the variables that the user named for it.
pub fn credentials(launcher: &Launcher) -> Vec<String> {
    let text = fs::read_to_string(home(launcher).join("config.toml")).unwrap_or_default();
    let config: Value = toml::from_str(&text).unwrap_or_default();
    let profile = &config["profiles"][string(&config["profile"])];
    let name = profile["model_provider"]
        .as_str()
        .unwrap_or(string(&config["model_provider"]));
    let provider = &config["model_providers"][name];
    let mut names = credentials::of_providers_in(name);
    names.extend(provider["env_key"].as_str().map(str::to_owned));
    if let Some(headers) = provider["env_http_headers"].as_object() {
        names.extend(headers.values().map(|variable| string(variable).to_owned()));
    }
    names
}

fn home(launcher: &Launcher) -> PathBuf {
    launcher
        .var("CODEX_HOME")
        .map_or_else(|| launcher.home().join(".codex"), Into::into)
}

#[derive(Default)]
struct CodexEvents {
    session: Option<String>,
    last_message: String,
    denials: Vec<String>,
    /// How the turn ended. `error` events and items decide nothing, as they can be mere warnings.
    turn: Option<Result<(), String>>,
}

impl CodexEvents {
    fn record(&mut self, event: &Value, log: &mut Log) {
        let item = &event["item"];
        match (string(&event["type"]), string(&item["type"])) {
            ("thread.started", _) => self.session = event["thread_id"].as_str().map(Into::into),
            ("turn.completed", _) => self.turn = Some(Ok(())),
            ("turn.failed", _) => {
                self.turn = Some(Err(string(&event["error"]["message"]).to_owned()))
            }
            ("error", _) => log_step(log, "!", string(&event["message"])),
            ("item.started", "command_execution") => log_step(log, "→", string(&item["command"])),
            ("item.completed", "command_execution") if item["status"] != "completed" => {
                if item["status"] == "declined" {
                    self.denials.push(string(&item["command"]).to_owned());
                }
                log_step(log, "  ✗", string(&item["aggregated_output"]));
            }
            ("item.completed", "file_change") => {
                for change in items(&item["changes"]) {
                    log_step(log, "→ Edit", string(&change["path"]));
                }
            }
            ("item.completed", "agent_message") => {
                self.last_message = string(&item["text"]).to_owned();
                log.push_line(&self.last_message);
            }
            _ => {}
        }
    }
}

impl StreamParser for CodexEvents {
    fn parse(&mut self, lines: &str, log: &mut Log) {
        for line in lines.lines() {
            if let Ok(event) = serde_json::from_str(line) {
                self.record(&event, log);
            }
        }
    }

    fn session(&self) -> Option<&str> {
        self.session.as_deref()
    }

    fn silence_limit(&self) -> Option<Duration> {
        self.turn.is_some().then_some(EXIT_GRACE)
    }
}

/// The stream gives a failure only as prose. Its kind, and a limit's reset time, are in the session's record.
fn failure(launcher: &Launcher, session: &str, message: String) -> Ending {
    let (mut kind, mut limits) = (Value::Null, Value::Null);
    for line in session_record(launcher, session)
        .unwrap_or_default()
        .lines()
    {
        let entry: Value = serde_json::from_str(line).unwrap_or_default();
        let payload = &entry["payload"];
        match string(&payload["type"]) {
            "task_started" => (kind, limits) = (Value::Null, Value::Null),
            "task_complete" => kind = payload["error"]["codex_error_info"].clone(),
            "token_count" => limits = payload["rate_limits"].clone(),
            _ => {}
        }
    }
    let windows = [&limits["primary"], &limits["secondary"]];
    let status = kind
        .as_object()
        .and_then(|kind| kind.values().next()?["http_status_code"].as_u64());
    match (string(&kind), status) {
        // An API key has no window to wait for: it is out of credit.
        ("usage_limit_exceeded", _)
            if windows.iter().all(|it| it.is_null()) && payer(launcher) != Payer::Subscription =>
        {
            Ending::Fatal(message)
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
        ("unauthorized", _) | (_, Some(401)) => fatal::CODEX_LOGIN.ending(&message),
        (_, Some(402..=404)) => Ending::Fatal(message),
        ("internal_server_error" | "server_overloaded" | "rate_limit_exceeded", _) => {
            Ending::Unavailable(message)
        }
        _ if kind.is_object() => Ending::Unavailable(message),
        _ => Ending::Failed(message),
    }
}

fn session_record(launcher: &Launcher, session: &str) -> Option<String> {
    let mut files = WalkDir::new(home(launcher).join("sessions"))
        .into_iter()
        .flatten();
    let name = format!("-{session}.jsonl");
    let file = files.find(|file| file.file_name().to_string_lossy().ends_with(&name))?;
    fs::read_to_string(file.path()).ok()
}
