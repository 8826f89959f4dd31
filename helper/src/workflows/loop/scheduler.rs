//! Which repositories are worked when. Within one, the engine decides.

use std::collections::HashMap;
use std::panic;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Sender};
use std::thread::{self, Scope};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::budget::{SharedBudget, Spending};
use super::card::{self, Card};
use super::registry::{RegisteredRepo, Registry};
use super::settings::{LoopOptions, LoopSettings};
use super::status::{self, LoopStatus};
use super::{control, ingest, running, wording, work};
use crate::engine::{ChatDriver, RunLock};
use crate::model::{Agent, Reason, Stage};
use crate::sys::stamp::Stamp;
use crate::sys::text::Language;
use crate::workspace::Project;

const TICK: Duration = Duration::from_millis(250);
/// How often a repository that a budget or a limit holds asks again.
const RETRY: Duration = Duration::from_secs(5);

enum Slot {
    /// Until the time comes, or its journal changes: an answer or an `ingest` has given it work.
    Idle {
        until: Option<Instant>,
        journal: PathBuf,
        stamp: Stamp,
    },
    /// It has work, and waits for its turn.
    Ready {
        not_before: Instant,
    },
    Busy {
        interrupted: Arc<AtomicBool>,
    },
}

struct Scheduler<'a> {
    options: &'a LoopOptions,
    only: Option<&'a RegisteredRepo>,
    budget: &'a SharedBudget,
    registry: Registry,
    registry_stamp: Option<Stamp>,
    /// A repository with no slot is due to be looked at.
    slots: HashMap<PathBuf, Slot>,
}

/// Works every repository, or `only` one, until `is_stopped` or, with no interval, until nothing can go on.
pub(super) fn work(
    options: &LoopOptions,
    only: Option<&RegisteredRepo>,
    is_stopped: impl Fn() -> bool,
) {
    let budget = SharedBudget::default();
    let (sender, returns) = mpsc::channel();
    let mut scheduler = Scheduler {
        options,
        only,
        budget: &budget,
        registry: Registry::default(),
        registry_stamp: None,
        slots: HashMap::new(),
    };
    thread::scope(|scope| {
        while !is_stopped() {
            scheduler.follow_registry();
            scheduler.look_for_work();
            scheduler.start_work(scope, &sender);
            if options.interval.is_none() && scheduler.busy() == 0 {
                break;
            }
            if let Ok((repo, went_well)) = returns.recv_timeout(TICK) {
                scheduler.after_work(&repo, went_well);
            }
        }
        scheduler.interrupt(|_| true);
    });
}

impl<'a> Scheduler<'a> {
    fn repos(&self) -> impl Iterator<Item = &RegisteredRepo> {
        let is_wanted = |repo: &&RegisteredRepo| {
            self.only
                .map_or(!repo.paused, |only| only.path == repo.path)
        };
        self.registry.repos.iter().filter(is_wanted)
    }

    fn busy(&self) -> usize {
        self.slots
            .values()
            .filter(|slot| matches!(slot, Slot::Busy { .. }))
            .count()
    }

    fn interrupt(&self, is_meant: impl Fn(&PathBuf) -> bool) {
        for (path, slot) in &self.slots {
            if let Slot::Busy { interrupted } = slot
                && is_meant(path)
            {
                interrupted.store(true, Ordering::Relaxed);
            }
        }
    }

    /// After a discovery, an `ingest`, a pause or a removal, every repository gets a fresh look.
    fn follow_registry(&mut self) {
        let stamp = Some(Registry::stamp());
        if stamp != self.registry_stamp
            && let Ok(registry) = Registry::load()
        {
            (self.registry, self.registry_stamp) = (registry, stamp);
            self.interrupt(|path| self.repos().all(|repo| repo.path != *path));
            self.slots
                .retain(|_, slot| matches!(slot, Slot::Busy { .. }));
        }
    }

    fn look_for_work(&mut self) {
        let is_due = |repo: &&RegisteredRepo| match self.slots.get(&repo.path) {
            None => true,
            Some(Slot::Idle {
                until: Some(until),
                journal,
                stamp,
            }) => *until <= Instant::now() || Stamp::of(journal) != *stamp,
            Some(_) => false,
        };
        for repo in self.repos().filter(is_due).cloned().collect::<Vec<_>>() {
            let (idle, has_work) = (self.idle(&repo), has_work(&repo));
            repo.note(&has_work);
            let slot = if has_work.unwrap_or(false) {
                Slot::Ready {
                    not_before: Instant::now(),
                }
            } else {
                idle
            };
            self.slots.insert(repo.path, slot);
        }
    }

    fn idle(&self, repo: &RegisteredRepo) -> Slot {
        let journal = card::journal_path(&Project::find(&repo.path));
        let until = self
            .options
            .interval
            .and_then(|interval| Instant::now().checked_add(interval));
        Slot::Idle {
            until,
            stamp: Stamp::of(&journal),
            journal,
        }
    }

    fn start_work<'scope>(
        &mut self,
        scope: &'scope Scope<'scope, '_>,
        returns: &Sender<(RegisteredRepo, bool)>,
    ) where
        'a: 'scope,
    {
        let room = self
            .options
            .parallel
            .map_or(usize::MAX, |most| most.saturating_sub(self.busy()));
        // A loop in the foreground ends when nothing starts, so there it is now or never.
        let is_last_call = self.options.interval.is_none() && self.busy() == 0;
        let is_ready = |repo: &&RegisteredRepo| match self.slots.get(&repo.path) {
            Some(Slot::Ready { not_before }) => is_last_call || *not_before <= Instant::now(),
            _ => false,
        };
        let ready: Vec<RegisteredRepo> = self.repos().filter(is_ready).cloned().collect();
        if ready.is_empty() || room == 0 {
            return;
        }
        let (spending, mut starts) = (Spending::read(&self.registry), Vec::new());
        for repo in ready {
            let slot = match self.agent_if_free(&repo, &spending) {
                Ok(Some(_)) if starts.len() == room => break,
                Ok(Some(agent)) => {
                    let interrupted = Arc::<AtomicBool>::default();
                    self.budget.join(&repo.name);
                    starts.push((repo.clone(), agent, Arc::clone(&interrupted)));
                    Slot::Busy { interrupted }
                }
                Ok(None) => Slot::Ready {
                    not_before: Instant::now() + RETRY,
                },
                failed => {
                    repo.note(&failed);
                    self.idle(&repo)
                }
            };
            self.slots.insert(repo.path, slot);
        }
        let review = self.options.review;
        for (repo, agent, interrupted) in starts {
            let (budget, returns) = (self.budget, returns.clone());
            scope.spawn(move || {
                // Not even a bug in one repository's work may stop the others.
                let work = || work::work(&repo, &agent, review, budget, &interrupted);
                let result =
                    panic::catch_unwind(work).unwrap_or_else(|_| Err(wording::crashed().into()));
                budget.leave(&repo.name);
                repo.note(&result);
                let _ = returns.send((repo, result.is_ok()));
            });
        }
    }

    /// The agent to work a repository with, unless the budget or a usage limit holds it.
    fn agent_if_free(&self, repo: &RegisteredRepo, spending: &Spending) -> Result<Option<Agent>> {
        let settings = LoopSettings::load()?;
        let agent = settings.agent(self.options.agent.as_ref(), repo, &self.registry)?;
        let budget_usd = settings.daily_budget_usd(&agent);
        let has_money = budget_usd.is_none_or(|usd| self.budget.has_money(spending, usd));
        Ok((has_money && spending.hold(&agent, budget_usd).is_none()).then_some(agent))
    }

    /// One that still has work was only held or paused, so it queues again. Any other rests.
    fn after_work(&mut self, repo: &RegisteredRepo, went_well: bool) {
        let idle = self.idle(repo);
        if went_well
            && Card::of(repo)
                .is_ok_and(|card| card.activity.has_work && card.activity.halt.is_none())
        {
            self.slots.remove(&repo.path);
        } else {
            self.slots.insert(repo.path.clone(), idle);
        }
    }
}

/// Ingests a repository, and says whether a driver would find anything to do there.
fn has_work(repo: &RegisteredRepo) -> Result<bool> {
    let (Some(run), _) =
        ingest::read_all(repo, &LoopSettings::load()?, ingest::CellsToWrite::Changed)?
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
