//! The environment that an agent CLI is started in.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::interface::Prepare;
use crate::model::Agent;
use crate::sys::{home, process};

/// What a chat sets for its own children. A worker that inherited these would pass for that chat, or run without hooks,
/// or sit out a usage limit where tao cannot keep the deadline. Each is a prefix.
const CHAT_VARIABLES: [&str; 14] = [
    "CLAUDECODE",
    "CLAUDE_PID",
    "CLAUDE_EFFORT",
    "CLAUDE_ENV_FILE",
    "CLAUDE_PROJECT_DIR",
    "CLAUDE_PLUGIN_",
    "CLAUDE_CODE_SESSION_",
    "CLAUDE_CODE_CHILD_",
    "CLAUDE_CODE_MESSAGING_",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_SSE_PORT",
    "CLAUDE_CODE_SIMPLE",
    "CLAUDE_CODE_SAFE_MODE",
    "CLAUDE_CODE_RETRY_WATCHDOG",
];

/// Starts one agent's CLI in a worker's environment, and answers questions about that environment.
pub struct Launcher<'a> {
    agent: &'a Agent,
    pub dir: &'a Path,
    prepare: Prepare<'a>,
    /// Never run: it only holds the environment as `prepare` leaves it.
    sample: Command,
    /// Variables that `prepare` removes, and that the CLI gets after all.
    restored: Vec<(String, OsString)>,
}

impl<'a> Launcher<'a> {
    pub fn new(agent: &'a Agent, dir: &'a Path, prepare: Prepare<'a>) -> Self {
        let mut sample = process::command("");
        sample.envs(env::vars_os());
        prepare(&mut sample);
        Self {
            agent,
            dir,
            prepare,
            sample,
            restored: Vec::new(),
        }
    }

    /// In tao's own environment.
    pub fn plain(agent: &'a Agent) -> Self {
        Self::new(agent, Path::new("/"), &|_| {})
    }

    /// Gives the CLI those of these variables that tao has and a worktree's environment lacks.
    pub fn restore(&mut self, names: Vec<String>) {
        for name in names {
            if self.var(&name).is_none()
                && let Some(value) = env::var_os(&name)
            {
                self.restored.push((name, value));
            }
        }
    }

    /// The variables to keep from the commands that the CLI runs.
    pub fn restored(&self) -> Vec<&str> {
        self.restored
            .iter()
            .map(|(name, _)| name.as_str())
            .collect()
    }

    pub fn var(&self, name: &str) -> Option<OsString> {
        let (_, value) = self
            .sample
            .get_envs()
            .find(|(key, _)| key.eq_ignore_ascii_case(name))?;
        value.filter(|value| !value.is_empty()).map(Into::into)
    }

    pub fn home(&self) -> PathBuf {
        self.var("HOME").map_or_else(home::user, Into::into)
    }

    pub fn is_installed(&self) -> bool {
        matches!(self.agent, Agent::Command(_)) || self.program().is_some()
    }

    fn program(&self) -> Option<PathBuf> {
        let on_path = which::which_in_global(self.agent.name(), self.var("PATH"));
        match on_path.into_iter().flatten().next() {
            // The desktop app and the editor extensions bring their own copy, which is not on PATH.
            None if *self.agent == Agent::Claude => {
                which::which(self.var("CLAUDE_CODE_EXECPATH")?).ok()
            }
            found => found,
        }
    }

    pub fn command(&self) -> Command {
        let mut command = match self.agent {
            Agent::Command(line) => process::shell(line, self.dir),
            named => process::command(self.program().unwrap_or(named.name().into())),
        };
        command.current_dir(self.dir).env("PWD", self.dir);
        (self.prepare)(&mut command);
        for (name, _) in self.sample.get_envs() {
            let text = name.to_string_lossy();
            if CHAT_VARIABLES.iter().any(|prefix| text.starts_with(prefix)) {
                command.env_remove(name);
            }
        }
        command.envs(self.restored.iter().cloned());
        command
    }
}
