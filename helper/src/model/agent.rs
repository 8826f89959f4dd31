//! Which agent works a run, and the choices that hold for all its workers.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Agent {
    Claude,
    Codex,
    Gemini,
    Opencode,
    /// Any shell command: the brief on stdin, the answer on stdout.
    Command(String),
}

/// Choices that hold for every worker of a run.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct AgentOptions {
    pub model: Option<String>,
    pub max_turns: Option<u32>,
    /// Load no MCP servers.
    pub without_mcp: bool,
    /// Go on past a subscription's limit, on its usage credits. Only a budget that the user gave allows it.
    pub may_use_credits: bool,
}
