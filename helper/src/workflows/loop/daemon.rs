//! The background process: starting it and ending it.

use std::time::Duration;
use std::{fs, thread};

use anyhow::{Result, bail};
use serde::Serialize;

use super::registry::{RegisteredRepo, Registry, describe};
use super::running::{self, ALIVE, DOWN, RECORD, RunningLoop, is_up};
use super::settings::{LoopOptions, LoopSettings};
use super::{control, ingest, scheduler, status, store, wording};
use crate::agent::Payer;
use crate::engine::{self, BackgroundJob, RunLock};
use crate::sys::file::{self, Lock};
use crate::sys::problem::Problem;
use crate::sys::text::{self, Language, Phrase, phrase};
use crate::sys::{parallel, process};

/// Held by whoever is starting or ending it.
const SWITCH: &str = "switch.lock";
const LOG: &str = "loop.log";
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Serialize)]
pub struct Up {
    pub dashboard_url: String,
    pub pid: u32,
    pub already_running: bool,
    pub agent: &'static str,
    pub payer: Payer,
    pub reports_cost: bool,
    pub daily_budget_usd: Option<f64>,
    pub repos: usize,
    pub open: usize,
    pub warnings: Vec<Phrase>,
}

/// Starts the loop in the background, unless it is up already. No work starts until `serve_page` has given the page's address.
pub fn up(options: &LoopOptions, serve_page: impl FnOnce() -> Result<String>) -> Result<Up> {
    let _one_at_a_time = Lock::wait(&store::path(SWITCH))?;
    let repos = Registry::load()?.repos;
    let Some(first) = repos.first() else {
        bail!(wording::no_repositories_to_work());
    };
    let ingested = ingest::ingest(None)?;
    let mut warnings = ingested.warnings;
    for repo in &ingested.repos {
        for text in repo.problem.iter().chain(&repo.warnings) {
            warnings.push(wording::about(&repo.name, text));
        }
    }
    let running = RunningLoop::current()?;
    let already_running = running.is_some();
    if !already_running {
        // Work of the loop's own is enough, since the page shows it.
        let status = status::status(None, Language::En)?;
        if status.tasks == status.done_by_user() {
            bail!(wording::no_tasks_to_do(&warnings));
        }
        options.settle_agent(&repos)?;
        control::lift_halts(&repos)?;
    }
    let dashboard_url = serve_page()?;
    let record = running.map_or_else(|| start(options), Ok)?;
    if options.agent.is_some() && options.agent != record.options.agent {
        warnings.push(phrase!(
            "it keeps the options that it was started with; to change them: tao loop down",
            "循环仍沿用启动时的选项；要改的话，先运行 tao loop down"
        ));
    }
    let settings = LoopSettings::load()?;
    let agent = settings.agent(record.options.agent.as_ref(), first, &Registry::load()?)?;
    if !agent.is_confined() {
        warnings.push(wording::unconfined(&agent));
    }
    Ok(Up {
        dashboard_url,
        pid: record.pid,
        already_running,
        agent: agent.name(),
        payer: agent.payer(),
        reports_cost: agent.reports_cost(),
        daily_budget_usd: settings.daily_budget_usd(&agent),
        repos: ingested.repos.len(),
        open: ingested.open,
        warnings,
    })
}

fn start(options: &LoopOptions) -> Result<RunningLoop> {
    end()?;
    let log = store::path(LOG);
    let _ = fs::remove_file(&log);
    let options = serde_json::to_string(options)?;
    let job = BackgroundJob::start(&["loop", "serve", &options], &store::path(""), &log)?;
    job.wait_until(PATIENCE, || store::path(RECORD).exists());
    if let Some(running) = RunningLoop::current()? {
        return Ok(running);
    }
    process::end_group(job.process);
    let output = job.output();
    let output = text::last_part(output.trim(), 1000);
    let message = phrase!("the loop did not start: {output}", "循环没能启动：{output}");
    bail!(Problem::new("not_started", message))
}

/// The background process itself.
pub fn serve(options: LoopOptions) -> Result<()> {
    let _alive = Lock::wait(&store::path(ALIVE))?;
    let record = RunningLoop {
        pid: std::process::id(),
        options,
    };
    let path = store::path(RECORD);
    file::write_derived(&path, store::encode(&record)?)?;
    thread::spawn(running::keep_beating);
    scheduler::work(&record.options, None, || !path.exists());
    Ok(())
}

#[derive(Serialize)]
pub struct Down {
    pub was_running: bool,
    pub warnings: Vec<Phrase>,
}

/// Ends the loop and its workers. Their work is kept, and their tasks are queued again.
pub fn down() -> Result<Down> {
    let _one_at_a_time = Lock::wait(&store::path(SWITCH))?;
    file::write_derived(&store::path(DOWN), "")?;
    let was_running = end()?;
    let repos = Registry::load()?.repos;
    let mut warnings = Vec::new();
    for (repo, result) in repos.iter().zip(parallel::map(&repos, stop_work)) {
        if let Err(error) = result {
            warnings.push(wording::about(&repo.name, &describe(&error)));
        }
    }
    Ok(Down {
        was_running,
        warnings,
    })
}

/// What is still in hand once the loop has ended is a foreground loop's, or was left by a crash.
fn stop_work(repo: &RegisteredRepo) -> Result<()> {
    if let Ok(Some(run)) = repo.run()
        && (run.is_locked(RunLock::Driver) || run.state()?.in_hand().next().is_some())
    {
        engine::stop(&run)?;
        ingest::refresh(repo, &run)?;
    }
    Ok(())
}

/// Returns whether there was a loop to end.
fn end() -> Result<bool> {
    let record = RunningLoop::current()?;
    let _ = fs::remove_file(store::path(RECORD));
    let has_ended = process::wait_until(PATIENCE, || !is_up());
    let Some(RunningLoop { pid, .. }) = record else {
        return Ok(false);
    };
    if !has_ended {
        process::end_group(pid);
    }
    process::wait_until(Duration::from_secs(2), || !process::is_alive(pid));
    Ok(true)
}
