//! Passing each question to the module of the CLI that it is about.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;

use super::interface::{Payer, Prepare, Reply, Request};
use super::launcher::Launcher;
use super::{claude, codex, command, fatal};
use crate::model::Agent;
use crate::sys::process::Watch;

impl Agent {
    /// Runs one worker to its end. An error is tao's own, such as a log that cannot be opened.
    pub fn ask(&self, request: Request) -> Result<Reply> {
        let mut launcher = Launcher::new(self, request.dir, request.prepare);
        if !launcher.is_installed() {
            return Ok(fatal::NOT_INSTALLED.ending(self.how_to_install()).into());
        }
        launcher.restore(match self {
            Self::Claude => claude::account::credentials(request.dir),
            Self::Codex => codex::credentials(&launcher),
            _ => command::credentials(self, &launcher, &request),
        });
        match self {
            Self::Claude => claude::ask(&launcher, &request),
            Self::Codex => codex::ask(&launcher, &request),
            Self::Gemini => command::gemini(&launcher, &request),
            Self::Opencode => command::opencode(&launcher, &request),
            Self::Command(_) => command::run(launcher.command(), &request, |_| None),
        }
    }

    /// Read from the environment and the host's files; nothing is started.
    pub fn payer(&self) -> Payer {
        let launcher = Launcher::plain(self);
        let is_set = |name| launcher.var(name).is_some();
        match self {
            Self::Claude => claude::account::payer(),
            Self::Codex => codex::payer(&launcher),
            Self::Gemini if is_set("GEMINI_API_KEY") || is_set("GOOGLE_API_KEY") => Payer::ApiKey,
            _ => Payer::Unknown,
        }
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
    /// Codex never leaves its sandbox: for it there is nothing to decide, and the answer is yes.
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
        let mut launcher = Launcher::new(self, dir, prepare);
        launcher.restore(claude::account::credentials(dir));
        let watch = Watch {
            total: Some(limit),
            cancelled: Some(cancelled),
            end_strays: true,
            ..Watch::default()
        };
        claude::sandbox::rehearse(&launcher, line, watch).unwrap_or(false)
    }
}
