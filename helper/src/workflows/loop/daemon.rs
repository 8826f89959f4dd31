//! The background process: starting it, finding it and ending it.

use std::time::Duration;
use std::{fmt, fs};

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::dashboard::{self, Address};
use super::registry::{Member, Registry};
use super::scheduler::{self, Orders};
use super::settings::Settings;
use super::store::{self, Stamp};
use super::{control, documents, ingest, list, status};
use crate::agent::Payer;
use crate::engine::{self, RunLock};
use crate::sys::file::{self, Lock};
use crate::sys::problem::Problem;
use crate::sys::text::{self, Language};
use crate::sys::{home, parallel, process};

/// The loop runs for as long as this file is there, so removing it is how the loop is asked to end.
const RECORD: &str = "up.json";
/// Held by the loop, and freed by the system however it dies.
const ALIVE: &str = "up.lock";
/// Held by whoever is starting or ending it.
const SWITCH: &str = "switch.lock";
/// Written anew by each `down`, for the loops that run in the foreground.
const DOWN: &str = "down";
const LOG: &str = "loop.log";
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    pub pid: u32,
    address: Address,
    pub orders: Orders,
}

impl Record {
    /// `None` unless the loop is up.
    pub fn current() -> Result<Option<Self>> {
        if is_alive() {
            store::read(&store::path(RECORD))
        } else {
            Ok(None)
        }
    }

    pub fn url(&self) -> String {
        self.address.url()
    }
}

pub(super) fn last_down() -> Stamp {
    Stamp::of(&store::path(DOWN))
}

fn is_alive() -> bool {
    Lock::is_held(&store::path(ALIVE))
}

#[derive(Serialize)]
pub struct Up {
    dashboard_url: String,
    pid: u32,
    already_running: bool,
    agent: &'static str,
    payer: Payer,
    reports_cost: bool,
    daily_budget_usd: Option<f64>,
    repos: usize,
    open: usize,
    warnings: Vec<String>,
}

/// Starts the dashboard and the loop behind the caller, unless they are up already.
pub fn up(orders: &Orders, port: u16) -> Result<Up> {
    store::make_folder()?;
    let _one_at_a_time = Lock::wait(&store::path(SWITCH))?;
    let planning = || {
        format!(
            "write {} in each repository, then: tao loop ingest",
            documents::PLAN
        )
    };
    let members = Registry::load()?.repos;
    let Some(first) = members.first() else {
        let next = format!("tao loop discover --root DIR, and {}", planning());
        bail!(Problem::new("no_tasks", "the loop has no repositories, and so no tasks").next(next));
    };
    let ingested = ingest::ingest(None)?;
    let problems = ingested
        .repos
        .iter()
        .filter_map(|repo| Some(format!("{}: {}", repo.name, repo.problem.as_ref()?)));
    let mut warnings: Vec<String> = problems.chain(ingested.warnings).collect();
    let running = Record::current()?;
    let already_running = running.is_some();
    let record = match running {
        Some(record) => {
            if orders.agent.is_some() && orders.agent != record.orders.agent {
                warnings.push(
                    "it keeps the options that it was started with; to change them: tao loop down"
                        .to_owned(),
                );
            }
            record
        }
        None if !status::status(Language::En)?.has_tasks() => {
            let message = ["there are no tasks to do".to_owned()]
                .into_iter()
                .chain(warnings)
                .collect::<Vec<_>>();
            bail!(Problem::new("no_tasks", message.join("\n")).next(planning()));
        }
        None => {
            orders.settle_agent(&members)?;
            control::lift_halts(&members)?;
            start(orders, port)?
        }
    };
    let settings = Settings::load()?;
    let agent = settings.agent(record.orders.agent.as_ref(), first, &Registry::load()?)?;
    if !agent.is_confined() {
        warnings.push(format!(
            "this agent ({agent}) runs under neither tao's guard nor a sandbox: tao checks its work and refuses its git pushes, \
            but nothing stops its other commands"
        ));
    }
    Ok(Up {
        dashboard_url: record.url(),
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

fn start(orders: &Orders, port: u16) -> Result<Record> {
    end()?;
    let log = store::path(LOG);
    let _ = fs::remove_file(&log);
    let mut command = process::myself()?;
    command.args([
        "loop",
        "serve",
        &port.to_string(),
        &serde_json::to_string(orders)?,
    ]);
    command
        .env("TAO_HOME", home::tao())
        .current_dir(store::path(""));
    let pid = process::detach(&mut command, &log)?;
    process::wait_until(PATIENCE, || {
        store::path(RECORD).exists() || !process::is_alive(pid)
    });
    Record::current()?.ok_or_else(|| {
        process::end_group(pid);
        let said = fs::read_to_string(&log).unwrap_or_default();
        Problem::new(
            "not_started",
            format!(
                "the loop did not start: {}",
                text::last_part(said.trim(), 1000)
            ),
        )
        .into()
    })
}

/// The background process itself. No work starts until the dashboard has answered.
pub fn serve(orders: Orders, port: u16) -> Result<()> {
    let _alive = Lock::wait(&store::path(ALIVE))?;
    let record = Record {
        pid: std::process::id(),
        address: dashboard::start(port)?,
        orders,
    };
    let path = store::path(RECORD);
    file::write_derived(&path, store::encode(&record)?)?;
    scheduler::work(&record.orders, None, || !path.exists());
    Ok(())
}

#[derive(Serialize)]
pub struct Down {
    was_running: bool,
    warnings: Vec<String>,
}

/// Ends the loop and its workers. Their work is kept, and their tasks are queued again.
pub fn down() -> Result<Down> {
    store::make_folder()?;
    let _one_at_a_time = Lock::wait(&store::path(SWITCH))?;
    file::write_derived(&store::path(DOWN), "")?;
    let was_running = end()?;
    // What is still in hand is a foreground loop's, or was left by a crash.
    let take_back = |member: &Member| -> Result<()> {
        let Ok(Some(run)) = member.run() else {
            return Ok(());
        };
        if run.is_locked(RunLock::Driver) || run.state()?.in_hand().next().is_some() {
            engine::stop(&run)?;
            ingest::refresh(member, &run)?;
        }
        Ok(())
    };
    let failure = |member: &_| {
        take_back(member)
            .err()
            .map(|error| format!("{}: {error:#}", member.name))
    };
    let warnings = parallel::map(&Registry::load()?.repos, failure)
        .into_iter()
        .flatten()
        .collect();
    Ok(Down {
        was_running,
        warnings,
    })
}

/// Returns whether there was a loop to end.
fn end() -> Result<bool> {
    let record = Record::current()?;
    let _ = fs::remove_file(store::path(RECORD));
    let has_ended = process::wait_until(PATIENCE, || !is_alive());
    let Some(Record { pid, .. }) = record else {
        return Ok(false);
    };
    if !has_ended {
        process::end_group(pid);
    }
    process::wait_until(Duration::from_secs(2), || !process::is_alive(pid));
    Ok(true)
}

impl fmt::Display for Up {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (already, tasks) = (
            if self.already_running { "already " } else { "" },
            text::counted(self.open, "open task"),
        );
        writeln!(
            f,
            "the loop is {already}up: {tasks}, worked by {}",
            self.agent
        )?;
        let payer = match self.payer {
            Payer::Subscription => "your subscription",
            Payer::ApiKey => "your API key",
            Payer::Unknown => "the account that the agent is signed in to",
        };
        let budget = match (self.daily_budget_usd, self.reports_cost) {
            (Some(usd), true) => format!(", up to ${usd} a day"),
            (None, true) => "; at its usage limit the loop waits for the reset".to_owned(),
            (_, false) => "; unless the agent reports its cost, no budget can hold it".to_owned(),
        };
        writeln!(f, "paid by {payer}{budget}")?;
        list(f, &self.warnings, |warning| format!("warning: {warning}"))?;
        writeln!(
            f,
            "dashboard_url: {}\nto stop: tao loop down",
            self.dashboard_url
        )
    }
}

impl fmt::Display for Down {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        list(f, &self.warnings, |warning| format!("warning: {warning}"))?;
        writeln!(
            f,
            "{}",
            if self.was_running {
                "the loop is down; all work is kept"
            } else {
                "the loop was not up"
            }
        )
    }
}
