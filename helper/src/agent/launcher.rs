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

/// Makes commands in a worker's environment, and answers questions about that environment.
pub struct Launcher<'a> {
    prepare: Prepare<'a>,
    /// Never run: it only holds the environment as `prepare` leaves it.
    sample: Command,
    /// Variables that `prepare` removes, and that the CLI gets after all.
    restored: Vec<(String, OsString)>,
}

impl<'a> Launcher<'a> {
    pub fn new(prepare: Prepare<'a>) -> Self {
        let mut sample = process::command("");
        sample.envs(env::vars_os());
        prepare(&mut sample);
        Self {
            prepare,
            sample,
            restored: Vec::new(),
        }
    }

    pub fn plain() -> Self {
        Self::new(&|_| {})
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

    pub fn find(&self, agent: &Agent) -> Option<PathBuf> {
        let on_path = || {
            which::which_in_global(agent.name(), self.var("PATH"))
                .ok()?
                .next()
        };
        match agent {
            Agent::Command(_) => Some(PathBuf::new()),
            // The desktop app and the editor extensions bring their own copy, which is not on PATH.
            Agent::Claude => {
                on_path().or_else(|| which::which(self.var("CLAUDE_CODE_EXECPATH")?).ok())
            }
            _ => on_path(),
        }
    }

    pub fn command(&self, program: &Path, dir: &Path) -> Command {
        let mut command = process::command(program);
        command.current_dir(dir).env("PWD", dir);
        self.prepared(command)
    }

    pub fn shell(&self, line: &str, dir: &Path) -> Command {
        self.prepared(process::shell(line, dir))
    }

    fn prepared(&self, mut command: Command) -> Command {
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
