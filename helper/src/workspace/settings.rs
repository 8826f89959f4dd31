//! The `run` section of the settings.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use jiff::fmt::serde::unsigned_duration::required as duration;
use serde::Deserialize;

use crate::model::Agent;
use crate::sys::settings;

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RunSettings {
    /// Replaces the set-up commands that tao would find.
    pub setup: Option<Vec<String>>,
    /// The folder for worktrees, if not the checkout's parent. A relative path starts at the checkout.
    pub worktrees: Option<PathBuf>,
    /// Replaces the lint, format and type checks that tao would find.
    pub gates: Option<Vec<String>>,
    /// Replaces the form of subject that tao would learn from the history.
    pub commit_subject: Option<String>,
    /// Variables that checks and workers get as they are, although they could publish, or point into the checkout.
    pub keep_env: Vec<String>,
    pub sandbox: bool,
    /// The CLI that runs the second agent, where that is not to be the workers' own.
    pub reviewer: Option<Agent>,
    pub reviewer_model: Option<String>,
    /// The user's command to run when a run ends or stops for them.
    pub notify: Option<String>,
    pub min_free_mb: u64,
    #[serde(with = "duration")]
    pub check_limit: Duration,
    /// How many faults are planted in a task's changed code, and for how long.
    pub mutants: usize,
    #[serde(with = "duration")]
    pub mutants_limit: Duration,
    #[serde(with = "duration")]
    pub hook_limit: Duration,
    #[serde(with = "duration")]
    pub worker_limit: Duration,
    /// The longest silence of a worker or a check.
    #[serde(with = "duration")]
    pub idle_limit: Duration,
    /// The longest silence of a chat, before the watcher takes its night over.
    #[serde(with = "duration")]
    pub chat_silence: Duration,
    /// How long a chat's command waits before it goes on behind.
    #[serde(with = "duration")]
    pub patience: Duration,
    /// The first wait after an API error. It doubles each time.
    #[serde(with = "duration")]
    pub backoff: Duration,
}

impl Default for RunSettings {
    fn default() -> Self {
        Self {
            setup: None,
            gates: None,
            commit_subject: None,
            worktrees: None,
            keep_env: Vec::new(),
            sandbox: true,
            reviewer: None,
            reviewer_model: None,
            notify: None,
            min_free_mb: 500,
            check_limit: Duration::from_mins(30),
            mutants: 12,
            mutants_limit: Duration::from_mins(3),
            hook_limit: Duration::from_mins(5),
            worker_limit: Duration::from_hours(2),
            idle_limit: Duration::from_mins(20),
            chat_silence: Duration::from_mins(40),
            patience: Duration::from_secs(90),
            backoff: Duration::from_secs(5),
        }
    }
}

impl RunSettings {
    pub fn load(root: &Path) -> Result<Self> {
        settings::section(root, "run")
    }
}
