//! What the engine asks of an agent, and what comes back.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::AgentOptions;
use crate::sys::text::shell_word;

/// Whose money a worker spends.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Payer {
    Subscription,
    ApiKey,
    Unknown,
}

/// Sets the worker's environment.
pub type Prepare<'a> = &'a dyn Fn(&mut Command);

pub struct Request<'a> {
    /// The task's worktree.
    pub dir: &'a Path,
    pub prompt: &'a str,
    /// The session to go on with. One that no longer exists is replaced by a new one.
    pub resume: Option<&'a str>,
    pub options: &'a AgentOptions,
    pub read_only: bool,
    /// Use the host's own sandbox.
    pub sandboxed: bool,
    pub budget_usd: Option<f64>,
    /// The program and arguments that answer the worker's hook events.
    pub hook: &'a [String],
    pub prepare: Prepare<'a>,
    pub total: Duration,
    pub idle: Duration,
    /// Gets an account of the work that a person can follow while it grows.
    pub log: &'a Path,
    pub cancelled: &'a dyn Fn() -> bool,
    /// Told the session's id as soon as there is one, so that a crash cannot lose it.
    pub on_session: &'a dyn Fn(&str),
}

impl Request<'_> {
    /// Every CLI that tao knows takes the model in the same way.
    pub(super) fn model_flag(&self) -> Vec<&str> {
        match &self.options.model {
            Some(model) => vec!["--model", model],
            None => Vec::new(),
        }
    }

    /// The hook as a line of shell.
    pub(super) fn hook_line(&self) -> String {
        let words: Vec<_> = self.hook.iter().map(|word| shell_word(word)).collect();
        words.join(" ")
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Reply {
    pub ending: Ending,
    /// The worker's last message.
    pub answer: String,
    pub session: Option<String>,
    /// What the session has cost since it began, earlier calls included. `None` where the host does not say.
    pub cost_usd: Option<f64>,
    /// The lines of shell that the host itself refused.
    pub denials: Vec<String>,
}

impl From<Ending> for Reply {
    fn from(ending: Ending) -> Self {
        Self {
            ending,
            answer: String::new(),
            session: None,
            cost_usd: None,
            denials: Vec::new(),
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Ending {
    /// The worker had its say, whatever became of the process afterwards.
    Answered,
    /// The worker crashed, hung or ran out of time or context. This counts as an attempt.
    Failed(String),
    TurnLimit,
    Budget,
    /// A subscription's limit is reached, whether the API refused or began to charge usage credits.
    UsageLimit {
        resets_at: Option<Timestamp>,
    },
    /// Overload or another passing API error.
    Unavailable(String),
    /// No worker can run until a person acts: an expired login, no credit, no such program, no live guard.
    Fatal(String),
    Cancelled,
}

/// What the hook prints at SessionStart, to show that it is live.
pub const GUARD_IS_LIVE: &str = "tao guard is live";
