//! Headless agent CLIs behind one small interface.

mod claude;
mod codex;
mod command;
mod interface;
mod launch;

use std::fmt;
use std::path::Path;
use std::str::FromStr;
use std::time::Duration;

use anyhow::{Result, bail};
use launch::Launcher;

use crate::model::Agent;
use crate::sys::problem::Problem;
use crate::sys::process::{self, Watch};
use crate::sys::text;

pub use interface::{Ending, GUARD_IS_LIVE, Health, Payer, Prepare, Reply, Request};

impl Agent {
    /// Those that have a name, in the order of preference.
    pub const NAMED: [Self; 4] = [Self::Claude, Self::Codex, Self::Gemini, Self::Opencode];

    /// For a named agent, this is also its program.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::Opencode => "opencode",
            Self::Command(_) => "command",
        }
    }

    /// Runs one worker to its end. An error is tao's own, such as a log that cannot be opened.
    pub fn ask(&self, request: Request) -> Result<Reply> {
        let launcher = Launcher::new(request.prepare);
        let Some(program) = launcher.find(self) else {
            return Ok(Ending::Fatal(format!(
                "{} is not installed; {}",
                self.name(),
                self.how_to_install()
            ))
            .into());
        };
        match self {
            Self::Claude => claude::ask(&launcher, &program, &request),
            Self::Codex => codex::ask(&launcher, &program, &request),
            Self::Gemini => command::gemini(launcher.command(&program, request.dir), &request),
            Self::Opencode => command::opencode(launcher.command(&program, request.dir), &request),
            Self::Command(line) => command::ask(
                &mut launcher.prepared(process::shell(line, request.dir)),
                &request,
            ),
        }
    }

    /// Read from the environment and the host's files; nothing is started.
    pub fn payer(&self) -> Payer {
        let launcher = Launcher::plain();
        match self {
            Self::Claude => claude::payer(),
            Self::Codex => codex::payer(&launcher),
            Self::Gemini
                if launcher
                    .var("GEMINI_API_KEY")
                    .or(launcher.var("GOOGLE_API_KEY"))
                    .is_some() =>
            {
                Payer::ApiKey
            }
            _ => Payer::Unknown,
        }
    }

    /// Where it does not, a budget cannot be kept, and only attempts and time limit the spend.
    pub fn reports_cost(&self) -> bool {
        *self == Self::Claude
    }

    /// Whether its workers are held by the guard (Claude Code) or a sandbox (Codex).
    pub fn is_confined(&self) -> bool {
        matches!(self, Self::Claude | Self::Codex)
    }

    /// Whether [`Request::sandboxed`] can be honoured on this machine.
    pub fn can_sandbox(&self) -> bool {
        match self {
            Self::Claude => claude::sandbox::is_present(),
            _ => *self == Self::Codex,
        }
    }

    /// Whether `line` exits 0 in `dir` under the sandbox that a worker would get. No model is called.
    ///
    /// Codex has no guard and so never leaves its sandbox: for it there is nothing to decide, and the answer is yes.
    pub fn rehearse_sandboxed(
        &self,
        dir: &Path,
        line: &str,
        prepare: Prepare,
        limit: Duration,
        cancelled: &dyn Fn() -> bool,
    ) -> bool {
        if *self != Self::Claude || !self.can_sandbox() {
            return self.can_sandbox();
        }
        let launcher = Launcher::new(prepare);
        let watch = Watch {
            total: Some(limit),
            cancelled: Some(cancelled),
            end_strays: true,
            ..Watch::default()
        };
        let rehearse = |program: std::path::PathBuf| {
            claude::sandbox::rehearse(&launcher, &program, dir, line, watch)
        };
        launcher
            .find(self)
            .is_some_and(|program| rehearse(program).unwrap_or(false))
    }

    /// Whether the CLI is there and starts. It calls no model.
    pub fn examine(&self) -> Health {
        let launcher = Launcher::plain();
        let version = match (self, launcher.find(self)) {
            (Self::Command(_), _) => Ok(String::new()),
            (_, Some(program)) => version(&mut launcher.command(&program, &std::env::temp_dir())),
            (_, None) => Err("not installed".to_owned()),
        };
        Health {
            name: self.name(),
            works: version.is_ok(),
            fix: version.is_err().then(|| self.how_to_install()),
            detail: version.unwrap_or_else(|why| why),
            confined: self.is_confined(),
            payer: self.payer(),
        }
    }

    /// [`Self::examine`] for each of [`Self::NAMED`], all at once.
    pub fn examine_all() -> Vec<Health> {
        let examinations = Self::NAMED.map(|agent| std::thread::spawn(move || agent.examine()));
        examinations
            .into_iter()
            .filter_map(|examination| examination.join().ok())
            .collect()
    }

    fn how_to_install(&self) -> &'static str {
        match self {
            Self::Claude => "npm install --global @anthropic-ai/claude-code",
            Self::Codex => "npm install --global @openai/codex",
            Self::Gemini => "npm install --global @google/gemini-cli",
            Self::Opencode => "npm install --global opencode-ai",
            Self::Command(_) => "install a POSIX shell",
        }
    }
}

/// The first installed agent whose workers are confined. Any other has to be asked for by name.
pub fn choose() -> Result<Agent> {
    let launcher = Launcher::plain();
    let installed: Vec<_> = Agent::NAMED
        .into_iter()
        .filter(|agent| launcher.find(agent).is_some())
        .collect();
    if let Some(agent) = installed.iter().find(|agent| agent.is_confined()) {
        return Ok(agent.clone());
    }
    let other = installed.first().map_or_else(String::new, |agent| {
        format!("; {agent} runs under neither the guard nor a sandbox, so it is used only with --agent {agent}")
    });
    let message = format!("neither Claude Code nor Codex is installed{other}");
    bail!(Problem::new("no_agent", message).next(Agent::Claude.how_to_install()))
}

fn version(command: &mut std::process::Command) -> Result<String, String> {
    let mut first = None;
    let mut on_line = |stream, line: &str| {
        if stream == process::Stream::Out {
            first.get_or_insert_with(|| text::one_line(line));
        }
    };
    let watch = Watch {
        total: Some(Duration::from_secs(30)),
        on_line: Some(&mut on_line),
        ..Watch::default()
    };
    let finished = process::supervise(command.arg("--version"), watch)
        .map_err(|error| format!("{error:#}"))?;
    if finished.end.is_success() {
        return Ok(first.unwrap_or_default());
    }
    Err(format!(
        "does not start: {}",
        text::clip(&text::one_line(&finished.tail), 200)
    ))
}

impl FromStr for Agent {
    type Err = Problem;

    fn from_str(name: &str) -> Result<Self, Problem> {
        Self::NAMED
            .into_iter()
            .find(|agent| agent.name().eq_ignore_ascii_case(name.trim()))
            .ok_or_else(|| {
                let known = Self::NAMED.map(|agent| agent.name()).join(", ");
                Problem::new(
                    Problem::USAGE,
                    format!("no agent is called {name}; choose {known}, or use --agent-cmd"),
                )
            })
    }
}

impl fmt::Display for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
