//! A hook event as the host sends it, and the forms of an answer.

use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};

use crate::guard::{self, Scope};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
pub enum HookName {
    PreToolUse,
    PermissionRequest,
    UserPromptSubmit,
    Stop,
    SubagentStop,
    StopFailure,
    SessionStart,
    SessionEnd,
    #[default]
    #[serde(other)]
    Other,
}

/// Whose event it is: all that is read of one that does not concern tao.
#[derive(Deserialize)]
pub struct Envelope {
    pub session_id: String,
    pub hook_event_name: HookName,
    pub agent_id: Option<String>,
    /// Why the session starts.
    #[serde(default, deserialize_with = "or_default")]
    pub source: SessionCause,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct HookEvent {
    pub hook_event_name: HookName,
    pub cwd: PathBuf,
    /// Present inside a sub-agent.
    pub agent_id: Option<String>,
    pub tool_name: String,
    pub tool_input: Value,
    #[serde(deserialize_with = "or_default")]
    pub prompt: String,
    #[serde(deserialize_with = "or_default")]
    pub last_assistant_message: String,
    #[serde(deserialize_with = "or_default")]
    pub stop_hook_active: bool,
    /// `None` when the host does not say, which is not the same as none running.
    #[serde(deserialize_with = "or_default")]
    pub background_tasks: Option<Vec<BackgroundTask>>,
    #[serde(deserialize_with = "or_default")]
    pub session_crons: Vec<ScheduledPrompt>,
    #[serde(deserialize_with = "or_default")]
    pub error: ApiError,
    /// Why the session ends.
    #[serde(deserialize_with = "or_default")]
    pub reason: SessionCause,
}

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SessionCause {
    /// The chat, with its sub-agents, may be going on from one session into another.
    #[serde(alias = "clear", alias = "resume", alias = "fork")]
    ChangeOfSession,
    #[default]
    Other,
}

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ApiError {
    RateLimit,
    #[serde(
        alias = "overloaded",
        alias = "server_error",
        alias = "authentication_failed",
        alias = "billing_error"
    )]
    Outage,
    /// The request itself may be at fault.
    #[default]
    Other,
}

#[derive(Debug, Deserialize)]
pub struct BackgroundTask {
    id: String,
    r#type: String,
}

#[derive(Debug, Deserialize)]
pub struct ScheduledPrompt {
    pub prompt: String,
}

/// A field that a later host reshapes must not cost the whole event.
fn or_default<'de, D: Deserializer<'de>, T: DeserializeOwned + Default>(
    field: D,
) -> Result<T, D::Error> {
    Ok(T::deserialize(Value::deserialize(field)?).unwrap_or_default())
}

impl HookEvent {
    /// The line of shell that a tool call would run.
    pub fn command(&self) -> Option<&str> {
        match self.tool_name.as_str() {
            "Bash" | "Monitor" => self.tool_input["command"].as_str(),
            _ => None,
        }
    }

    /// Who asks, for the guard. `worktree` is a worker's.
    pub fn scope<'a>(&'a self, checkout: &'a Path, worktree: Option<&'a Path>) -> Scope<'a> {
        Scope {
            checkout,
            cwd: &self.cwd,
            worktree,
            trusted: &[],
        }
    }

    pub fn only_reads(&self, checkout: &Path, worktree: Option<&Path>) -> bool {
        guard::only_reads(
            &self.tool_name,
            &self.tool_input,
            &self.scope(checkout, worktree),
        )
    }

    pub fn starts_a_sub_agent(&self) -> bool {
        matches!(self.tool_name.as_str(), "Agent" | "Task")
    }

    /// The report in a call of the tool that a sub-agent ends with in auto mode.
    pub fn hand_back(&self) -> Option<&str> {
        if self.tool_name != "SubagentHandback" {
            return None;
        }
        Some(self.tool_input["message"].as_str().unwrap_or_default())
    }

    /// Those at work in the background.
    pub fn sub_agents(&self) -> impl Iterator<Item = &str> {
        self.background_tasks
            .iter()
            .flatten()
            .filter(|task| !task.is_a_command())
            .map(|task| task.id.as_str())
    }

    pub fn has_commands_running(&self) -> bool {
        self.background_tasks
            .iter()
            .flatten()
            .any(BackgroundTask::is_a_command)
    }

    pub fn refusal(&self, reason: &str) -> Option<Value> {
        self.hook_event_name.refusal(reason)
    }

    /// Only a prompt is ever answered yes, so the user's own deny rules and the host's auto mode have had their say by then.
    pub fn permission(&self) -> Option<Value> {
        let name = self.hook_event_name;
        if name != HookName::PermissionRequest {
            return None;
        }
        Some(name.specific(json!({ "decision": { "behavior": "allow" } })))
    }
}

/// The answer that keeps a chat or a sub-agent from stopping.
pub fn block(reason: &str) -> Option<Value> {
    Some(json!({ "decision": "block", "reason": reason }))
}

impl BackgroundTask {
    fn is_a_command(&self) -> bool {
        matches!(self.r#type.as_str(), "shell" | "monitor")
    }
}

impl HookName {
    /// Wraps the fields that are particular to one event.
    pub fn specific(self, mut fields: Value) -> Value {
        fields["hookEventName"] = format!("{self:?}").into();
        json!({ "hookSpecificOutput": fields })
    }

    /// `None` for the events that are not about a tool call.
    pub fn refusal(self, reason: &str) -> Option<Value> {
        Some(self.specific(match self {
            Self::PreToolUse => {
                json!({ "permissionDecision": "deny", "permissionDecisionReason": reason })
            }
            Self::PermissionRequest => {
                json!({ "decision": { "behavior": "deny", "message": reason } })
            }
            _ => return None,
        }))
    }
}
