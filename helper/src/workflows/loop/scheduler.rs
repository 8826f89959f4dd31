//! Which repositories are worked when. Within one, the engine decides.

use std::collections::HashMap;
use std::panic;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Sender};
use std::thread::{self, Scope};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail};
use serde::{Deserialize, Serialize};

use super::card::{self, Card};
use super::purse::{Accounts, Purse};
use super::registry::{Member, Registry};
use super::settings::Settings;
use super::status::{self, Status};
use super::store::Stamp;
use super::{control, daemon, ingest, visit};
use crate::agent::Health;
use crate::engine::{ChatDriver, RunLock};
use crate::model::{Agent, Phase, Reason, Stage, State};
use crate::sys::problem::Problem;
use crate::sys::text::Language;
use crate::workspace::Project;

const TICK: Duration = Duration::from_millis(250);
/// How often a repository that a budget or a limit holds asks again.
const RETRY: Duration = Duration::from_secs(5);

/// What a command line asks of the loop.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Orders {
    pub agent: Option<Agent>,
    /// The most repositories that are worked at once.
    pub parallel: Option<usize>,
    /// How often an idle repository is looked at. Without it, the loop ends once all are idle.
    pub interval: Option<Duration>,
}

impl Orders {
    /// Fails when a repository would have no agent. One that is named is remembered.
    pub(super) fn settle_agent(&self, members: &[Member]) -> Result<()> {
        if let Some(agent) = &self.agent {
            if let Health {
                fix: Some(fix),
                detail,
                ..
            } = agent.examine()
            {
                bail!(Problem::new("no_agent", format!("{agent}: {detail}")).next(fix));
            }
            return Registry::edit(|registry| Ok(registry.agent.replace(agent.clone()))).map(drop);
        }
        let (registry, settings) = (Registry::load()?, Settings::load()?);
        members
            .iter()
            .try_for_each(|member| settings.agent(None, member, &registry).map(drop))
    }
}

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
    orders: &'a Orders,
    only: Option<&'a Member>,
    purse: &'a Purse,
    registry: Registry,
    registry_stamp: Option<Stamp>,
    /// A repository with no slot is due to be looked at.
    slots: HashMap<PathBuf, Slot>,
}

/// Works every repository, or `only` one, until `is_stopped` or, with no interval, until nothing can go on.
pub(super) fn work(orders: &Orders, only: Option<&Member>, is_stopped: impl Fn() -> bool) {
    let (purse, (sender, returns)) = (Purse::default(), mpsc::channel());
    let (registry, slots) = (Registry::default(), HashMap::new());
    let mut scheduler = Scheduler {
        orders,
        only,
        purse: &purse,
        registry,
        registry_stamp: None,
        slots,
    };
    thread::scope(|scope| {
        while !is_stopped() {
            scheduler.follow_registry();
            scheduler.look_around();
            scheduler.start_visits(scope, &sender);
            if orders.interval.is_none() && scheduler.busy() == 0 {
                break;
            }
            if let Ok((member, went_well)) = returns.recv_timeout(TICK) {
                scheduler.take_back(&member, went_well);
            }
        }
        scheduler.interrupt(|_| true);
    });
}

impl<'a> Scheduler<'a> {
    fn members(&self) -> impl Iterator<Item = &Member> {
        let is_wanted = |member: &&Member| {
            self.only
                .map_or(!member.paused, |only| only.path == member.path)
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
            if let (Slot::Busy { interrupted }, true) = (slot, is_meant(path)) {
                interrupted.store(true, Ordering::Relaxed);
            }
        }
    }

    /// After a discovery, an `ingest`, a pause or a removal, every repository gets a fresh look.
    fn follow_registry(&mut self) {
        let stamp = Some(Registry::stamp());
        if let Some(Ok(registry)) = (stamp != self.registry_stamp).then(Registry::load) {
            (self.registry, self.registry_stamp) = (registry, stamp);
            self.interrupt(|path| self.members().all(|member| member.path != *path));
            self.slots
                .retain(|_, slot| matches!(slot, Slot::Busy { .. }));
        }
    }

    fn look_around(&mut self) {
        let is_due = |member: &&Member| match self.slots.get(&member.path) {
            None => true,
            Some(Slot::Idle {
                until: Some(until),
                journal,
                stamp,
            }) => *until <= Instant::now() || Stamp::of(journal) != *stamp,
            Some(_) => false,
        };
        for member in self.members().filter(is_due).cloned().collect::<Vec<_>>() {
            let (idle, has_work) = (self.idle(&member), has_work(&member));
            member.note(&has_work);
            let slot = if has_work.unwrap_or(false) {
                Slot::Ready {
                    not_before: Instant::now(),
                }
            } else {
                idle
            };
            self.slots.insert(member.path, slot);
        }
    }

    fn idle(&self, member: &Member) -> Slot {
        let journal = card::journal_path(&Project::find(&member.path));
        let until = self
            .orders
            .interval
            .and_then(|interval| Instant::now().checked_add(interval));
        Slot::Idle {
            until,
            stamp: Stamp::of(&journal),
            journal,
        }
    }

    fn start_visits<'scope>(
        &mut self,
        scope: &'scope Scope<'scope, '_>,
        returns: &Sender<(Member, bool)>,
    ) where
        'a: 'scope,
    {
        let room = self
            .orders
            .parallel
            .map_or(usize::MAX, |most| most.saturating_sub(self.busy()));
        // A loop in the foreground ends when nothing starts, so there it is now or never.
        let is_last_call = self.orders.interval.is_none() && self.busy() == 0;
        let is_ready = |member: &&Member| match self.slots.get(&member.path) {
            Some(Slot::Ready { not_before }) => is_last_call || *not_before <= Instant::now(),
            _ => false,
        };
        let ready: Vec<Member> = self.members().filter(is_ready).cloned().collect();
        if ready.is_empty() || room == 0 {
            return;
        }
        let (accounts, mut starts) = (Accounts::read(&self.registry), Vec::new());
        for member in ready {
            let slot = match self.clear(&member, &accounts) {
                Ok(Some(_)) if starts.len() == room => break,
                Ok(Some(agent)) => {
                    let interrupted = Arc::<AtomicBool>::default();
                    self.purse.join(&member.name);
                    starts.push((member.clone(), agent, Arc::clone(&interrupted)));
                    Slot::Busy { interrupted }
                }
                Ok(None) => Slot::Ready {
                    not_before: Instant::now() + RETRY,
                },
                failed => {
                    member.note(&failed);
                    self.idle(&member)
                }
            };
            self.slots.insert(member.path, slot);
        }
        for (member, agent, interrupted) in starts {
            let (purse, returns) = (self.purse, returns.clone());
            scope.spawn(move || {
                // Not even a bug in one repository's work may stop the others.
                let visit = || visit::work(&member, &agent, purse, &interrupted);
                let result = panic::catch_unwind(visit)
                    .unwrap_or_else(|_| Err(anyhow!("tao crashed on it")));
                purse.leave(&member.name);
                member.note(&result);
                let _ = returns.send((member, result.is_ok()));
            });
        }
    }

    /// The agent to work a repository with, unless the budget or a usage limit holds it.
    fn clear(&self, member: &Member, accounts: &Accounts) -> Result<Option<Agent>> {
        let settings = Settings::load()?;
        let agent = settings.agent(self.orders.agent.as_ref(), member, &self.registry)?;
        let budget_usd = settings.daily_budget_usd(&agent);
        let has_money = budget_usd.is_none_or(|usd| self.purse.has_money(accounts, usd));
        Ok((has_money && accounts.hold(&agent, budget_usd).is_none()).then_some(agent))
    }

    /// One that still has work was only held or paused, so it queues again. Any other rests.
    fn take_back(&mut self, member: &Member, went_well: bool) {
        let idle = self.idle(member);
        if went_well
            && Card::of(member).is_ok_and(|card| card.back.has_work && card.back.halt.is_none())
        {
            self.slots.remove(&member.path);
        } else {
            self.slots.insert(member.path.clone(), idle);
        }
    }
}

/// Ingests a repository, and says whether a driver would find anything to do there.
fn has_work(member: &Member) -> Result<bool> {
    let (Some(run), _) = ingest::look(member, &Settings::load()?, ingest::Cells::Changed)? else {
        return Ok(false);
    };
    let wants_a_driver = |state: &State| {
        state.has_work()
            || (state.phase == Phase::Open && state.driver.is_some())
            || state
                .tasks()
                .any(|task| matches!(task.stage, Stage::Aside(Reason::Api(_))))
    };
    let state = run.state()?;
    Ok(wants_a_driver(&state) && !state.awaits_the_user() && !run.is_locked(RunLock::Driver))
}

/// Works one repository, or all that are not paused, in the foreground until nothing can go on.
pub fn dispatch(repo: Option<&str>, orders: &Orders) -> Result<Status> {
    let members = Registry::load()?.select(repo)?;
    Settings::load()?;
    orders.settle_agent(&members)?;
    let only = repo.and(members.first());
    if let Some(run) = only.map(Member::run).transpose()?.flatten() {
        ChatDriver::of(&run).require_no_other()?;
    }
    control::lift_halts(&members)?;
    let last_down = daemon::last_down();
    work(orders, only, || daemon::last_down() != last_down);
    Ok(status::status(Language::En)?.narrowed(only))
}
