//! Which agent CLIs are installed and work.

use std::process::Command;
use std::time::Duration;

use anyhow::{Result, bail};
use serde::Serialize;

use super::interface::Payer;
use super::launcher::Launcher;
use crate::model::Agent;
use crate::sys::parallel;
use crate::sys::problem::Problem;
use crate::sys::process::{self, Stream, Watch};
use crate::sys::text::{self, Phrase, phrase};

/// What a doctor says of one agent CLI.
#[derive(Debug, Clone, Serialize)]
pub struct Health {
    pub name: &'static str,
    pub works: bool,
    /// Its version, or why it does not work.
    pub detail: Phrase,
    pub fix: Option<&'static str>,
    pub confined: bool,
    pub payer: Payer,
}

impl Agent {
    /// Whether the CLI is there and starts. It calls no model.
    pub fn examine(&self) -> Health {
        let launcher = Launcher::plain(self);
        let version = match self {
            Self::Command(_) => Ok(String::new()),
            _ if launcher.is_installed() => version(launcher.command()),
            _ => Err(phrase!("not installed", "未安装")),
        };
        Health {
            name: self.name(),
            works: version.is_ok(),
            fix: version.is_err().then(|| self.how_to_install()),
            detail: version.map_or_else(|why| why, Phrase::from),
            confined: self.is_confined(),
            payer: self.payer(),
        }
    }

    /// [`Self::examine`] for each of [`Self::NAMED`], side by side.
    pub fn examine_all() -> Vec<Health> {
        parallel::map(&Self::NAMED, Self::examine)
    }
}

/// The first installed agent whose workers are confined. Any other has to be asked for by name.
pub fn choose() -> Result<Agent> {
    let mut message = phrase!(
        "neither Claude Code nor Codex is installed",
        "Claude Code 和 Codex 都没有安装"
    );
    // The confined ones come first.
    if let Some(agent) = Agent::NAMED
        .into_iter()
        .find(|agent| Launcher::plain(agent).is_installed())
    {
        if agent.is_confined() {
            return Ok(agent);
        }
        message = phrase!(
            "neither Claude Code nor Codex is installed; {agent} runs under neither the guard nor a sandbox, so it is used only with --agent {agent}",
            "Claude Code 和 Codex 都没有安装；{agent} 既没有守卫也没有沙箱，要用它必须加 --agent {agent}"
        );
    }
    bail!(Problem::new("no_agent", message).next(Agent::Claude.how_to_install()))
}

/// The first line that `--version` prints, or why there is none.
pub fn version(mut command: Command) -> Result<String, Phrase> {
    let mut first_line = None;
    let mut on_output = |stream, lines: &str| {
        if stream == Stream::Out && first_line.is_none() {
            first_line = lines.lines().next().map(text::one_line);
        }
    };
    let watch = Watch {
        total: Some(Duration::from_secs(30)),
        on_output: Some(&mut on_output),
        ..Watch::default()
    };
    let finished = process::supervise(command.arg("--version"), watch)
        .map_err(|error| format!("{error:#}"))?;
    if finished.end.is_success() {
        return Ok(first_line.unwrap_or_default());
    }
    let complaint = text::one_line(&finished.tail);
    let complaint = text::clip(&complaint, 200);
    Err(phrase!(
        "does not start: {complaint}",
        "无法启动：{complaint}"
    ))
}
