//! Arguments that several commands take.

use std::io::{self, IsTerminal};
use std::time::Duration;

use clap::Args;

use crate::model::Agent;
use crate::sys::file::Text;

#[derive(Args)]
pub struct AgentChoice {
    /// The CLI that runs headless workers: claude, codex, gemini or opencode
    #[arg(long, value_name = "NAME")]
    agent: Option<Agent>,
    /// Any shell command as the worker: the brief on stdin, the answer on stdout
    #[arg(long, value_name = "CMD", conflicts_with = "agent")]
    agent_cmd: Option<String>,
}

impl AgentChoice {
    pub fn chosen(self) -> Option<Agent> {
        self.agent.or(self.agent_cmd.map(Agent::Command))
    }
}

#[derive(Args)]
pub struct ReviewChoice {
    /// Have a second agent try to refute each task [default, except with --agent-cmd]
    #[arg(long)]
    review: bool,
    /// Do without the second agent
    #[arg(long, conflicts_with = "review")]
    no_review: bool,
}

impl ReviewChoice {
    pub fn chosen(self) -> Option<bool> {
        (self.review || self.no_review).then_some(self.review)
    }
}

pub fn duration(text: &str) -> Result<Duration, String> {
    let parsed = jiff::fmt::friendly::SpanParser::new().parse_unsigned_duration(text);
    parsed.map_err(|_| "give a length of time, such as 10h, 90m or 1h30m".to_owned())
}

pub fn dollars(text: &str) -> Result<f64, String> {
    let amount = text
        .trim_start_matches('$')
        .parse()
        .ok()
        .filter(|usd: &f64| usd.is_finite() && *usd > 0.0);
    amount.ok_or_else(|| "give an amount above zero, such as 10 or 2.50".to_owned())
}

pub fn stdin() -> anyhow::Result<String> {
    Ok(Text::from_reader(io::stdin().lock(), "stdin")?.body)
}

/// An argument's text, or stdin's for `-`.
pub fn text_or_stdin(text: String) -> anyhow::Result<String> {
    if text == "-" { stdin() } else { Ok(text) }
}

/// What a caller has piped in. A person at a terminal is not waited for.
pub fn piped() -> anyhow::Result<String> {
    if io::stdin().is_terminal() {
        Ok(String::new())
    } else {
        stdin()
    }
}
