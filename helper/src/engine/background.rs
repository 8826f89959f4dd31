//! A tao command that goes on after the one that started it has returned.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::Result;

use super::run::Run;
use crate::sys::{home, process};

pub struct BackgroundJob {
    pub process: u32,
    log: PathBuf,
    /// How long the log was when the job began.
    log_start: usize,
}

impl BackgroundJob {
    /// Starts `tao ARGUMENTS` in `dir`. What it prints is added to `log`.
    pub fn start(arguments: &[impl AsRef<OsStr>], dir: &Path, log: &Path) -> Result<Self> {
        Self::launch(process::myself()?, arguments, dir, log)
    }

    /// As [`Self::start`], for a job that acts for the user whatever becomes of the chat that started it.
    pub fn start_for_the_user(arguments: &[&str], dir: &Path, log: &Path) -> Result<Self> {
        let mut command = process::myself()?;
        command.env_remove("CLAUDE_CODE_SESSION_ID");
        Self::launch(command, arguments, dir, log)
    }

    fn launch(
        mut command: Command,
        arguments: &[impl AsRef<OsStr>],
        dir: &Path,
        log: &Path,
    ) -> Result<Self> {
        let log_start = fs::metadata(log).map_or(0, |file| file.len() as usize);
        // The variable may be a relative path, which would mean something else in `dir`.
        command
            .args(arguments)
            .current_dir(dir)
            .env("TAO_HOME", home::tao());
        let process = process::detach(&mut command, log)?;
        Ok(Self {
            process,
            log: log.to_owned(),
            log_start,
        })
    }

    /// Starts one of a run's slow steps, so that a chat's command need not outlast the host's time limit.
    pub fn for_run(run: &Run, arguments: &[&str]) -> Result<Self> {
        Self::start(arguments, &run.project.root, &run.log_path("background"))
    }

    /// Whether it ends within `patience`.
    pub fn wait(&self, patience: Duration) -> bool {
        self.wait_until(patience, || false)
    }

    /// Whether it ends, or gets as far as `is_far_enough` asks, within `patience`.
    pub fn wait_until(&self, patience: Duration, is_far_enough: impl Fn() -> bool) -> bool {
        process::wait_until(patience, || {
            !process::is_alive(self.process) || is_far_enough()
        })
    }

    /// What it has printed so far.
    pub fn output(&self) -> String {
        let log = fs::read(&self.log).unwrap_or_default();
        String::from_utf8_lossy(log.get(self.log_start..).unwrap_or_default()).into_owned()
    }

    /// The error that it ended with, if it printed one.
    pub fn error(&self) -> Option<String> {
        let output = self.output();
        let (_, error) = output.rsplit_once("error: ")?;
        Some(error.lines().next()?.to_owned())
    }
}
