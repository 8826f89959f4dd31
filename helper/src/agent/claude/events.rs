//! Reading Claude Code's event stream. Only fields decide anything: its prose changes, and a worker can quote it.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;

use crate::agent::launch::{self, LINGER, Reader, items, step, words};
use crate::agent::{Ending, GUARD_IS_LIVE, Reply};
use crate::sys::process::Log;

/// How long the host may take to start its first hook.
const START: Duration = Duration::from_secs(60);
/// The host retries a refused login for three minutes. A refreshed token gets through well before this many tries.
const LOGIN_RETRIES: u64 = 3;

#[derive(Default)]
pub struct Events {
    session: Option<String>,
    guard_is_live: bool,
    /// Hooks started and not yet ended; `None` before the first.
    hooks_running: Option<u32>,
    hook_error: String,
    last_said: String,
    /// The subscription's limit, if its latest state is "reached".
    limit: Option<Value>,
    /// The kind of the latest API error.
    error: String,
    /// The retry that the host is now waiting to make.
    retry: Option<Value>,
    /// Background work can bring several; the last counts.
    result: Option<Value>,
    /// The worker has gone on since that result.
    went_on: bool,
}

impl Reader for Events {
    fn read(&mut self, line: &str, log: &mut Log) {
        match serde_json::from_str(line) {
            Ok(event) => self.take(&event, log),
            Err(_) => log.push_line(&step("?", line)),
        }
    }

    fn session(&self) -> Option<&str> {
        self.session.as_deref()
    }

    fn is_ready(&self) -> bool {
        self.guard_is_live
    }

    fn patience(&self) -> Option<Duration> {
        if !self.guard_is_live {
            return self
                .hooks_running
                .map_or(Some(START), |running| (running == 0).then_some(LINGER));
        }
        if self.login_is_refused() {
            return Some(Duration::ZERO);
        }
        self.is_over().then_some(LINGER)
    }
}

impl Events {
    /// A result without an answer block may be a worker waiting for its own background work.
    pub fn is_over(&self) -> bool {
        let is_final = |result: &Value| {
            result["is_error"] == true || launch::has_status(words(&result["result"]))
        };
        !self.went_on && self.result.as_ref().is_some_and(is_final)
    }

    /// Whether this JSON is one of Claude Code's events.
    pub fn is_one(event: &Value) -> bool {
        let is_result = event["type"] == "result" && event["is_error"].is_boolean();
        is_result || (event["type"].is_string() && event["session_id"].is_string())
    }

    pub fn take(&mut self, event: &Value, log: &mut Log) {
        match (words(&event["type"]), words(&event["subtype"])) {
            ("system", "hook_started") => *self.hooks_running.get_or_insert(0) += 1,
            ("system", "hook_response") => {
                self.hooks_running = self.hooks_running.map(|running| running.saturating_sub(1));
                if event["outcome"] == "success" {
                    self.guard_is_live |= words(&event["stdout"]).contains(GUARD_IS_LIVE);
                } else {
                    self.hook_error = words(&event["output"]).to_owned();
                }
            }
            ("system", "init") => self.session = event["session_id"].as_str().map(Into::into),
            ("system", "api_retry") => {
                log.push_line(&format!(
                    "! API error ({}); retry {}",
                    words(&event["error"]),
                    event["attempt"]
                ));
                self.retry = Some(event.clone());
            }
            ("system", "compact_boundary") => log.push_line("! context compacted"),
            ("rate_limit_event", _) => {
                self.limit = Some(event["rate_limit_info"].clone())
                    .filter(|limit| limit["status"] == "rejected");
            }
            ("assistant", _) => self.take_message(event, log),
            ("user", _) => {
                for failure in items(&event["message"]["content"])
                    .iter()
                    .filter(|block| block["is_error"] == true)
                {
                    log.push_line(&step("  ✗", words(&failure["content"])));
                }
            }
            ("result", _) => {
                (self.result, self.went_on, self.retry) = (Some(event.clone()), false, None)
            }
            _ => {}
        }
    }

    fn take_message(&mut self, event: &Value, log: &mut Log) {
        let is_the_workers = event["parent_tool_use_id"].is_null();
        self.retry = None;
        if is_the_workers {
            (self.error, self.went_on) = (words(&event["error"]).to_owned(), true);
        }
        for block in items(&event["message"]["content"]) {
            if block["type"] == "tool_use" {
                log.push_line(&step("→", &call(&block["name"], &block["input"])));
            } else if let Some(text) = block["text"].as_str().filter(|_| is_the_workers) {
                log.push_line(text);
                self.last_said = text.to_owned();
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
        let result = self.result.as_ref()?;
        let ending = self.ending(result);
        let answer = if result["is_error"] == true {
            ""
        } else {
            words(&result["result"])
        };
        if self.went_on && !launch::has_status(answer) {
            return None;
        }
        Some(Reply {
            answer: answer.to_owned(),
            ..self.reply_with(ending)
        })
    }

    /// The reply of a worker whose process ended, or was ended, before a result.
    pub fn cut_short(&self, ending: Ending) -> Reply {
        let ending = match &self.retry {
            _ if ending == Ending::Cancelled => ending,
            Some(_) if self.login_is_refused() => logged_out("status 401"),
            Some(retry) => {
                Ending::Unavailable(format!("the API kept failing ({})", words(&retry["error"])))
            }
            None => ending,
        };
        Reply {
            answer: self.last_said.clone(),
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
                .map(|denial| call(&denial["tool_name"], &denial["tool_input"]))
                .collect(),
            ..ending.into()
        }
    }

    /// `subtype` says `success` of API errors, so it is trusted only when it names a limit.
    fn ending(&self, result: &Value) -> Ending {
        let errors = items(&result["errors"]).iter().map(words);
        let said = errors
            .chain(result["result"].as_str())
            .collect::<Vec<_>>()
            .join("; ");
        match (words(&result["subtype"]), words(&result["terminal_reason"])) {
            ("error_max_turns", _) => Ending::TurnLimit,
            ("error_max_budget_usd", _) => Ending::Budget,
            _ if result["is_error"] != true => Ending::Answered,
            (_, "api_error") | ("success", "") => self.api_error(result, said),
            (_, reason) => Ending::Failed(launch::with_detail(
                &format!("Claude Code gave up ({reason})"),
                &said,
            )),
        }
    }

    fn api_error(&self, result: &Value, said: String) -> Ending {
        let kinds = [self.error.as_str(), words(&result["api_error"])];
        let is = |kind| kinds.contains(&kind);
        match result["api_error_status"].as_u64() {
            status
                if is("usage_limit_reached") || (status == Some(429) && self.limit.is_some()) =>
            {
                let second = self
                    .limit
                    .as_ref()
                    .and_then(|limit| limit["resetsAt"].as_i64());
                Ending::UsageLimit {
                    resets_at: second.and_then(|second| Timestamp::from_second(second).ok()),
                }
            }
            status if status == Some(401) || is("authentication_failed") || is("no_credential") => {
                logged_out(&said)
            }
            _ if is("billing_error") => {
                Ending::Fatal(launch::with_detail("the account has no credit", &said))
            }
            // No access to the API or to the model: every worker would meet the same.
            Some(402..=404) => Ending::Fatal(said),
            // This one request is at fault, and would be again.
            Some(400 | 413 | 422) => Ending::Failed(said),
            _ => Ending::Unavailable(said),
        }
    }
}

fn logged_out(said: &str) -> Ending {
    Ending::Fatal(format!(
        "Claude Code's login was refused ({said}); run `claude auth login`, or check the API key"
    ))
}

/// A tool call as a person would name it: a command as itself, any other tool with what it acts on.
fn call(tool: &Value, input: &Value) -> String {
    if let Some(command) = input["command"].as_str() {
        return command.to_owned();
    }
    let subject = ["file_path", "url", "pattern", "query", "description"]
        .iter()
        .find_map(|key| input[key].as_str());
    format!("{} {}", words(tool), subject.unwrap_or_default())
        .trim_end()
        .to_owned()
}
