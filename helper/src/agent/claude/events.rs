//! Reading Claude Code's event stream. Only fields decide anything: its prose changes, and a worker can quote it.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;

use crate::agent::fatal;
use crate::agent::interface::{Ending, GUARD_IS_LIVE, Reply};
use crate::agent::json::{items, string};
use crate::agent::stream::{self, EXIT_GRACE, StreamParser, log_step};
use crate::model::AgentOptions;
use crate::sys::process::Log;

/// The flags that make the host print this stream.
pub const STREAM_FLAGS: [&str; 4] = ["--print", "--verbose", "--output-format", "stream-json"];
/// How long the host may take to start its first hook.
const START_LIMIT: Duration = Duration::from_secs(60);
/// The host retries a refused login for three minutes. A refreshed token gets through well before this many tries.
const LOGIN_RETRIES: u64 = 3;

#[derive(Default)]
pub struct ClaudeEvents {
    session: Option<String>,
    guard_is_live: bool,
    /// Hooks started and not yet ended; `None` before the first.
    hooks_running: Option<u32>,
    hook_error: String,
    last_message: String,
    may_use_credits: bool,
    /// The subscription's limit, if its latest state is "reached".
    limit: Option<Value>,
    /// The limit as it stood when the host began to spend usage credits that it may not.
    overage: Option<Value>,
    /// The kind of the latest API error.
    error: String,
    /// The retry that the host is now waiting to make.
    retry: Option<Value>,
    /// Background work can bring several; the last counts.
    result: Option<Value>,
    /// The worker has gone on since that result.
    went_on: bool,
}

impl StreamParser for ClaudeEvents {
    fn parse(&mut self, lines: &str, log: &mut Log) {
        for line in lines.lines() {
            match serde_json::from_str(line) {
                Ok(event) => self.record(&event, log),
                Err(_) => log_step(log, "?", line),
            }
        }
    }

    fn session(&self) -> Option<&str> {
        self.session.as_deref()
    }

    fn is_ready(&self) -> bool {
        self.guard_is_live
    }

    fn silence_limit(&self) -> Option<Duration> {
        if !self.guard_is_live {
            return match self.hooks_running {
                None => Some(START_LIMIT),
                Some(0) => Some(EXIT_GRACE),
                Some(_) => None,
            };
        }
        if self.is_spending_credits() || self.login_is_refused() {
            return Some(Duration::ZERO);
        }
        self.is_over().then_some(EXIT_GRACE)
    }
}

impl ClaudeEvents {
    pub fn new(options: &AgentOptions) -> Self {
        Self {
            may_use_credits: options.may_use_credits,
            ..Self::default()
        }
    }

    /// Whether the worker must be ended at once, since each further request costs money that nobody agreed to.
    pub fn is_spending_credits(&self) -> bool {
        self.overage.is_some()
    }

    /// A result without an answer block may be a worker waiting for its own background work.
    pub fn is_over(&self) -> bool {
        let is_final = |result: &Value| {
            result["is_error"] == true || stream::has_status(string(&result["result"]))
        };
        !self.went_on && self.result.as_ref().is_some_and(is_final)
    }

    /// Whether this JSON is one of Claude Code's events.
    pub fn is_event(event: &Value) -> bool {
        let is_result = event["type"] == "result" && event["is_error"].is_boolean();
        is_result || (event["type"].is_string() && event["session_id"].is_string())
    }

    pub fn record(&mut self, event: &Value, log: &mut Log) {
        match (string(&event["type"]), string(&event["subtype"])) {
            ("system", "hook_started") => *self.hooks_running.get_or_insert(0) += 1,
            ("system", "hook_response") => {
                self.hooks_running = self.hooks_running.map(|running| running.saturating_sub(1));
                if event["outcome"] == "success" {
                    self.guard_is_live |= string(&event["stdout"]).contains(GUARD_IS_LIVE);
                } else {
                    self.hook_error = string(&event["output"]).to_owned();
                }
            }
            ("system", "init") => self.session = event["session_id"].as_str().map(Into::into),
            ("system", "api_retry") => {
                log.push_line(&format!(
                    "! API error ({}); retry {}",
                    string(&event["error"]),
                    event["attempt"]
                ));
                self.retry = Some(event.clone());
            }
            ("system", "compact_boundary") => log.push_line("! context compacted"),
            ("rate_limit_event", _) => self.record_limit(&event["rate_limit_info"], log),
            ("assistant", _) => self.record_message(event, log),
            ("user", _) => {
                for block in items(&event["message"]["content"]) {
                    if block["is_error"] == true {
                        log_step(log, "  ✗", string(&block["content"]));
                    }
                }
            }
            ("result", _) => {
                self.result = Some(event.clone());
                self.went_on = false;
                self.retry = None;
            }
            _ => {}
        }
    }

    fn record_limit(&mut self, limit: &Value, log: &mut Log) {
        self.limit = (limit["status"] == "rejected").then(|| limit.clone());
        if limit["isUsingOverage"] == true && !self.may_use_credits {
            log.push_line("! past the usage limit; stopping so as to spend no usage credits");
            self.overage = Some(limit.clone());
        }
    }

    fn record_message(&mut self, event: &Value, log: &mut Log) {
        let is_the_workers = event["parent_tool_use_id"].is_null();
        self.retry = None;
        if is_the_workers {
            self.error = string(&event["error"]).to_owned();
            self.went_on = true;
        }
        for block in items(&event["message"]["content"]) {
            if block["type"] == "tool_use" {
                log_step(log, "→", &describe_call(&block["name"], &block["input"]));
            } else if let Some(text) = block["text"].as_str()
                && is_the_workers
            {
                log.push_line(text);
                self.last_message = text.to_owned();
            }
        }
    }

    pub fn hook_error(&self) -> &str {
        &self.hook_error
    }

    fn login_is_refused(&self) -> bool {
        let is_hopeless = |retry: &Value| {
            retry["error_status"] == 401 && retry["attempt"].as_u64() >= Some(LOGIN_RETRIES)
        };
        self.retry.as_ref().is_some_and(is_hopeless)
    }

    /// The reply that the last result gives, whatever became of the process afterwards.
    pub fn reply(&self) -> Option<Reply> {
        // Even an answer gives way: the whole run must wait, or each further task would begin on credits.
        if self.is_spending_credits() {
            return None;
        }
        let result = self.result.as_ref()?;
        let ending = self.ending(result);
        let answer = if result["is_error"] == true {
            ""
        } else {
            string(&result["result"])
        };
        if self.went_on && !stream::has_status(answer) {
            return None;
        }
        Some(Reply {
            answer: answer.to_owned(),
            ..self.reply_with(ending)
        })
    }

    /// The reply of a worker whose process ended, or was ended, before a result.
    pub fn cut_short(&self, process_ending: Ending) -> Reply {
        let ending = if let Some(limit) = &self.overage {
            match reset_time(limit) {
                Some(time) => Ending::UsageLimit {
                    resets_at: Some(time),
                },
                // With no reset to wait for, every new try would be paid for.
                None => fatal::NEEDS_CREDITS.ending(""),
            }
        } else if process_ending == Ending::Cancelled {
            process_ending
        } else if self.login_is_refused() {
            fatal::CLAUDE_LOGIN.ending("status 401")
        } else if let Some(retry) = &self.retry {
            Ending::Unavailable(format!(
                "the API kept failing ({})",
                string(&retry["error"])
            ))
        } else {
            process_ending
        };
        Reply {
            answer: self.last_message.clone(),
            ..self.reply_with(ending)
        }
    }

    fn reply_with(&self, ending: Ending) -> Reply {
        let result = self.result.as_ref().unwrap_or(&Value::Null);
        let denials = items(&result["permission_denials"]).iter();
        Reply {
            session: self.session.clone(),
            cost_usd: result["total_cost_usd"].as_f64(),
            denials: denials
                .filter_map(|denial| command_of(&denial["tool_name"], &denial["tool_input"]))
                .map(str::to_owned)
                .collect(),
            ..ending.into()
        }
    }

    /// `subtype` says `success` of API errors, so it is trusted only when it names a limit.
    fn ending(&self, result: &Value) -> Ending {
        let errors = items(&result["errors"]).iter().map(string);
        let message = errors
            .chain(result["result"].as_str())
            .collect::<Vec<_>>()
            .join("; ");
        match (
            string(&result["subtype"]),
            string(&result["terminal_reason"]),
        ) {
            ("error_max_turns", _) => Ending::TurnLimit,
            ("error_max_budget_usd", _) => Ending::Budget,
            _ if result["is_error"] != true => Ending::Answered,
            (_, "api_error") | ("success", "") => self.api_error(result, message),
            (_, reason) => Ending::Failed(stream::with_detail(
                &format!("Claude Code gave up ({reason})"),
                &message,
            )),
        }
    }

    fn api_error(&self, result: &Value, message: String) -> Ending {
        let is = |kind: &str| self.error == kind || result["api_error"] == kind;
        let status = result["api_error_status"].as_u64();
        let limit = self.limit.as_ref();
        let only_buying_helps = limit.is_some_and(|limit| limit["errorCode"] == "credits_required");
        if !only_buying_helps
            && (is("usage_limit_reached") || (status == Some(429) && limit.is_some()))
        {
            return Ending::UsageLimit {
                resets_at: limit.and_then(reset_time),
            };
        }
        if status == Some(401) || is("authentication_failed") || is("no_credential") {
            return fatal::CLAUDE_LOGIN.ending(&message);
        }
        if only_buying_helps || is("billing_error") {
            return fatal::NO_CREDIT.ending(&message);
        }
        match status {
            // No access to the API or to the model: every worker would meet the same.
            Some(402..=404) => Ending::Fatal(message),
            // This one request is at fault, and would be again.
            Some(400 | 413 | 422) => Ending::Failed(message),
            _ => Ending::Unavailable(message),
        }
    }
}

fn reset_time(limit: &Value) -> Option<Timestamp> {
    Timestamp::from_second(limit["resetsAt"].as_i64()?).ok()
}

/// The line of shell that a tool call would run.
fn command_of<'a>(tool: &Value, input: &'a Value) -> Option<&'a str> {
    match string(tool) {
        "Bash" | "Monitor" => input["command"].as_str(),
        _ => None,
    }
}

/// A tool call as a person would name it: a command as itself, any other tool with what it acts on.
fn describe_call(tool: &Value, input: &Value) -> String {
    if let Some(command) = command_of(tool, input) {
        return command.to_owned();
    }
    let subject = ["file_path", "url", "pattern", "query", "description"]
        .iter()
        .find_map(|key| input[key].as_str());
    format!("{} {}", string(tool), subject.unwrap_or_default())
        .trim_end()
        .to_owned()
}
