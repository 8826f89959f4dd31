//! Which repositories are worked when. Within one, the engine decides.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};
use std::{panic, thread};

use anyhow::{Result, bail};

use super::budget::{SharedBudget, Spending};
use super::card::{self, Card};
use super::cells::CellsToWrite;
use super::registry::{RegisteredRepo, Registry};
use super::settings::{LoopOptions, LoopSettings};
use super::status::{self, LoopStatus};
use super::{control, ingest, running, work};
use crate::engine::{ChatDriver, RunLock};
use crate::model::{Agent, Reason, Stage};
use crate::sys::stamp::Stamp;
use crate::sys::text::{Language, phrase};
use crate::workspace::Project;

const TICK: Duration = Duration::from_millis(250);
/// How often a repository that a budget or a limit holds asks again.
const RETRY: Duration = Duration::from_secs(5);

/// A repository that is not being worked. With none of these, it is due to be looked at.
enum Waiting {
    /// For the interval to pass, or for its journal to change: an answer or an `ingest` has given it work.
    ForWork {
        since: Instant,
        journal: PathBuf,
        stamp: Stamp,
    },
    ForItsTurn {
        not_before: Instant,
    },
}

impl Waiting {
    fn for_work(repo: &RegisteredRepo) -> Self {
        let journal = card::journal_path(&Project::find(&repo.path));
        Self::ForWork {
            since: Instant::now(),
            stamp: Stamp::of(&journal),
            journal,
        }
    }

    fn for_its_turn(after: Duration) -> Self {
        let not_before = Instant::now() + after;
        Self::ForItsTurn { not_before }
    }
}

#[derive(Default)]
struct Scheduler {
    options: LoopOptions,
    registry: Registry,
    registry_stamp: Stamp,
    /// Those of the registry that are to be worked.
    repos: Vec<RegisteredRepo>,
    waiting: HashMap<PathBuf, Waiting>,
    /// The repositories that are being worked, each with the flag that interrupts it.
    busy: HashMap<PathBuf, Arc<AtomicBool>>,
}

/// Works every repository, or `only` one, until `is_stopped` or, with no interval, until nothing can go on.
pub(super) fn work(
    options: &LoopOptions,
    only: Option<&RegisteredRepo>,
    is_stopped: impl Fn() -> bool,
) {
    let budget = &SharedBudget::default();
    let (sender, returns) = mpsc::channel();
    let mut scheduler = Scheduler {
        options: options.clone(),
        ..Scheduler::default()
    };
    thread::scope(|scope| {
        while !is_stopped() {
            scheduler.follow_registry(only);
            scheduler.look_for_work();
            for (repo, agent) in scheduler.next_to_start(budget) {
                let interrupted = scheduler.busy.entry(repo.path.clone()).or_default().clone();
                let sender = sender.clone();
                scope.spawn(move || {
                    // Not even a bug in one repository's work may stop the others.
                    let work = || work::work(&repo, &agent, options.review, budget, &interrupted);
                    let result = panic::catch_unwind(work).unwrap_or_else(|_| {
                        bail!(phrase!("tao crashed on it", "tao 处理它时崩溃了"))
                    });
                    budget.shares().release(&repo.name);
                    repo.note(&result);
                    let _ = sender.send((repo, result.is_ok()));
                });
            }
            if options.interval.is_none() && scheduler.busy.is_empty() {
                break;
            }
            if let Ok((repo, went_well)) = returns.recv_timeout(TICK) {
                scheduler.after_work(repo, went_well);
            }
        }
        scheduler.keep_to(Vec::new());
    });
}

impl Scheduler {
    /// After a discovery, an `ingest`, a pause or a removal, every repository gets a fresh look.
    fn follow_registry(&mut self, only: Option<&RegisteredRepo>) {
        let stamp = Registry::stamp();
        if stamp != self.registry_stamp
            && let Ok(registry) = Registry::load()
        {
            let mut repos = registry.repos.clone();
            repos.retain(|repo| only.map_or(!repo.paused, |only| only.path == repo.path));
            self.keep_to(repos);
            (self.registry, self.registry_stamp) = (registry, stamp);
            self.waiting.clear();
        }
    }

    /// Interrupts the work on all other repositories.
    fn keep_to(&mut self, repos: Vec<RegisteredRepo>) {
        for (path, interrupted) in &self.busy {
            if repos.iter().all(|repo| repo.path != *path) {
                interrupted.store(true, Ordering::Relaxed);
            }
        }
        self.repos = repos;
    }

    fn look_for_work(&mut self) {
        for repo in &self.repos {
            let is_due = match (self.waiting.get(&repo.path), self.options.interval) {
                (None, _) => !self.busy.contains_key(&repo.path),
                (
                    Some(Waiting::ForWork {
                        since,
                        journal,
                        stamp,
                    }),
                    Some(interval),
                ) => since.elapsed() >= interval || Stamp::of(journal) != *stamp,
                _ => false,
            };
            if is_due {
                let (mut waiting, has_work) = (Waiting::for_work(repo), has_work(repo));
                repo.note(&has_work);
                if has_work.unwrap_or(false) {
                    waiting = Waiting::for_its_turn(Duration::ZERO);
                }
                self.waiting.insert(repo.path.clone(), waiting);
            }
        }
    }

    /// The repositories whose turn has come, each with its agent.
    fn next_to_start(&mut self, budget: &SharedBudget) -> Vec<(RegisteredRepo, Agent)> {
        // A loop in the foreground ends when nothing starts, so there it is now or never.
        let is_last_call = self.options.interval.is_none() && self.busy.is_empty();
        let (mut spending, mut starts) = (None, Vec::new());
        for repo in &self.repos {
            if self.options.parallel == Some(self.busy.len() + starts.len()) {
                break;
            }
            if let Some(Waiting::ForItsTurn { not_before }) = self.waiting.get(&repo.path)
                && (is_last_call || *not_before <= Instant::now())
            {
                let spending = spending.get_or_insert_with(|| Spending::read(&self.registry));
                let path = repo.path.clone();
                match self.agent_if_free(repo, spending, budget) {
                    Ok(Some(agent)) => {
                        budget.shares().add_waiting(&repo.name);
                        starts.push((repo.clone(), agent));
                        self.waiting.remove(&path)
                    }
                    Ok(None) => self.waiting.insert(path, Waiting::for_its_turn(RETRY)),
                    failed => {
                        repo.note(&failed);
                        self.waiting.insert(path, Waiting::for_work(repo))
                    }
                };
            }
        }
        starts
    }

    /// The agent to work a repository with, unless the budget or a usage limit holds it.
    fn agent_if_free(
        &self,
        repo: &RegisteredRepo,
        spending: &Spending,
        budget: &SharedBudget,
    ) -> Result<Option<Agent>> {
        let settings = LoopSettings::load()?;
        let agent = settings.agent(self.options.agent.as_ref(), repo, &self.registry)?;
        let budget_usd = settings.daily_budget_usd(&agent);
        let has_money =
            budget_usd.is_none_or(|usd| spending.free_usd(&budget.shares(), usd).is_some());
        Ok((has_money && spending.hold(&agent, budget_usd).is_none()).then_some(agent))
    }

    /// One that still has work was only held or paused, so it is looked at again. Any other rests.
    fn after_work(&mut self, repo: RegisteredRepo, went_well: bool) {
        self.busy.remove(&repo.path);
        let waiting = Waiting::for_work(&repo);
        let can_go_on = |card: Card| card.has_work && card.halt.is_none();
        if !went_well || !Card::of(&repo).is_ok_and(can_go_on) {
            self.waiting.insert(repo.path, waiting);
        }
    }
}

/// Ingests a repository, and says whether a driver would find anything to do there.
fn has_work(repo: &RegisteredRepo) -> Result<bool> {
    let (Some(run), _) = ingest::read_all(repo, &LoopSettings::load()?, CellsToWrite::Changed)?
    else {
        return Ok(false);
    };
    let state = run.state()?;
    let is_unfinished = state.is_open() && state.driver.is_some();
    let met_api_errors = state
        .tasks()
        .any(|task| matches!(task.stage, Stage::Aside(Reason::Api(_))));
    let needs_a_driver = state.has_work() || is_unfinished || met_api_errors;
    Ok(needs_a_driver && !state.awaits_the_user() && !run.is_locked(RunLock::Driver))
}

/// Works one repository, or all that are not paused, in the foreground until nothing can go on.
pub fn dispatch(
    name: Option<&str>,
    options: &LoopOptions,
    language: impl FnOnce() -> Language,
) -> Result<LoopStatus> {
    let repos = Registry::load()?.select(name)?;
    LoopSettings::load()?;
    options.settle_agent(&repos)?;
    let only = name.and(repos.first());
    if let Some(repo) = only
        && let Some(run) = repo.run()?
    {
        ChatDriver::of(&run).require_no_other()?;
    }
    control::lift_halts(&repos)?;
    let last_down = running::last_down();
    work(options, only, || running::last_down() != last_down);
    // The plans have only now been read, and they may decide the language.
    status::status(only, language())
}
