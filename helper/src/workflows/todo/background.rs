//! One run of a list at a time: starting it in the background, and waiting for its summary.

use std::ffi::OsString;
use std::time::Duration;
use std::{env, fs, thread};

use anyhow::{Result, bail};

use super::list::{self, List};
use super::run::TodoRun;
use super::settings::ListConfig;
use super::summary::{TodoStatus, TodoSummary};
use crate::engine::BackgroundJob;
use crate::sys::file::{self, Lock, Text};
use crate::sys::problem::Problem;
use crate::sys::process;
use crate::sys::text::{last_part, phrase};

const LOCK: &str = ".tao-todo-run.lock";
const SAVED: &str = ".tao-todo-run.json";
const LOG: &str = ".tao-todo-run.log";

fn is_running(config: &ListConfig) -> bool {
    Lock::is_held(&config.beside(LOCK))
}

fn make_way(config: &ListConfig) -> Result<()> {
    if is_running(config) {
        let message = phrase!("the todos are already being run", "待办已经在执行了");
        bail!(Problem::new("busy", message).next("tao todo wait"));
    }
    let _ = fs::remove_file(config.beside(SAVED));
    Ok(())
}

/// Held for as long as a run goes on.
pub(super) fn begin(config: &ListConfig) -> Result<Lock> {
    make_way(config)?;
    list::take_lock(config, LOCK)
}

pub(super) fn save(config: &ListConfig, summary: &TodoSummary) -> Result<()> {
    file::write_derived(&config.beside(SAVED), serde_json::to_string(summary)?)
}

/// Starts tao with these arguments in the background, and returns once its run has begun.
pub fn detach(config: &ListConfig, arguments: &[OsString]) -> Result<TodoSummary> {
    make_way(config)?;
    file::write_derived(&config.beside(LOG), "")?;
    let job = BackgroundJob::start(arguments, &env::current_dir()?, &config.beside(LOG))?;
    job.wait_until(Duration::MAX, || is_running(config));
    wait(config, Duration::from_millis(500))
}

/// The last run's summary, once it has ended.
pub fn wait(config: &ListConfig, patience: Duration) -> Result<TodoSummary> {
    process::wait_until(patience, || !is_running(config));
    Ok(status(config)?.summary)
}

pub fn status(config: &ListConfig) -> Result<TodoStatus> {
    let mut summary = last_summary(config)?;
    let mut decisions = Vec::new();
    if let Some(todo_run) = TodoRun::find(config)? {
        decisions = todo_run.run.report()?.decisions;
        if !summary.running {
            summary.bring_up_to_date(&todo_run)?;
        }
    }
    Ok(TodoStatus {
        summary,
        decisions,
        answer_command: config.command("answer"),
    })
}

fn last_summary(config: &ListConfig) -> Result<TodoSummary> {
    if is_running(config) {
        return Ok(TodoSummary {
            running: true,
            language: List::in_memory(config)?.language,
            next: Some("tao todo wait".to_owned()),
            ..TodoSummary::default()
        });
    }
    let Some(saved) = Text::read_if_present(&config.beside(SAVED))? else {
        // A run that fails lets go of its lock just before it says why.
        thread::sleep(Duration::from_millis(200));
        let log = fs::read_to_string(config.beside(LOG)).unwrap_or_default();
        let log = format!("\n{}", last_part(&log, 1000));
        let log = log.trim_end();
        let message = phrase!(
            "no run has ended with a summary{log}",
            "还没有执行结果{log}"
        );
        bail!(Problem::new("no_run", message).next("tao todo run"))
    };
    Ok(TodoSummary {
        // They may be out of date, or the run gone.
        unapplied: 0,
        next: None,
        ..serde_json::from_str(&saved.body)?
    })
}
