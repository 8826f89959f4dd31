//! The headless driver: a thread for each task's worker or reviewer, and one for the landing queue.

use std::collections::HashSet;
use std::panic;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, Scope};
use std::time::Duration;

use anyhow::{Result, bail};
use jiff::Timestamp;

use super::backlog::Backlog;
use super::budget::{BudgetShares, SMALL_CHANGE_USD, default_budget_usd};
use super::policy::Policy;
use super::rehearsal::{self, Rehearsal};
use super::review::Reviewer;
use super::run::{Run, RunLock};
use super::{landing, lifecycle, limits, rebase, worker};
use crate::model::{Agent, Driver, Event, Halt, Notice, State};
use crate::sys::awake::Awake;
use crate::sys::file::Lock;
use crate::sys::problem::Problem;
use crate::sys::text::phrase;

/// How often the driver looks at the run when no thread has ended.
const TICK: Duration = Duration::from_millis(200);

/// Works the run until its queue is empty, it reaches a limit, or the policy calls it off.
pub fn drive(run: &Run, policy: &dyn Policy) -> Result<()> {
    let _driver = become_the_driver(run)?;
    let agent = worker::agent_of(&*run.state()?)?;
    lifecycle::open_under(run, Driver::Headless)?;
    // Already now, so that the rehearsal is of the user's commit too.
    if run.state()?.header.workflow.is_standing() {
        rebase::rebase(run)?;
    }
    let _awake = Awake::hold();
    if !agent.reports_cost() && run.state()?.spending.is_empty() {
        run.record(Event::Noticed(Notice::NoCost))?;
    }
    match thread::scope(|scope| Dispatcher::new(run, policy, &agent, scope).dispatch()) {
        Err(_) if limits::is_disk_full(run) => limits::halt(run, Halt::Disk)?,
        result => result?,
    }
    lifecycle::conclude(run, policy)?;
    lifecycle::release_worktrees(run)?;
    policy.observe(run)
}

/// Lands what a chat has delivered. Where the settings name a CLI for the second agent, that reviews it first.
pub fn review_and_land(run: &Run, policy: &dyn Policy) -> Result<()> {
    let state = run.state()?;
    thread::scope(|scope| {
        let mut reviews = Vec::new();
        if let Some(agent) = &run.settings.reviewer {
            let budget_usd = state.budget_left_usd().or(default_budget_usd(agent));
            for task in state.in_hand().filter(|task| state.awaits_review(task)) {
                reviews.push(scope.spawn(move || {
                    Reviewer::new(run, task.id()).run_headless(budget_usd, policy)?;
                    landing::land_delivered(run, policy)
                }));
            }
        }
        landing::land_delivered(run, policy)?;
        for review in reviews {
            review
                .join()
                .unwrap_or_else(|panic| panic::resume_unwind(panic))?;
        }
        Ok(())
    })
}

/// Someone who only asks whether the lock is held has it for an instant, hence the second look.
fn become_the_driver(run: &Run) -> Result<Lock> {
    for _ in 0..5 {
        if let Some(lock) = run.try_lock(RunLock::Driver)? {
            return Ok(lock);
        }
        thread::sleep(Duration::from_millis(20));
    }
    let name = &run.name;
    let message = phrase!(
        "another tao process is driving {name}",
        "{name} 正由另一个 tao 进程执行"
    );
    bail!(Problem::new("busy", message))
}

/// What a thread is doing.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Duty {
    Rehearse,
    /// A task's worker or its reviewer.
    Agent(String),
    Land,
}

struct Dispatcher<'scope, 'run> {
    run: &'run Run,
    policy: &'run dyn Policy,
    agent: &'run Agent,
    scope: &'scope Scope<'scope, 'run>,
    running: HashSet<Duty>,
    shares: BudgetShares,
    sender: Sender<(Duty, Result<()>)>,
    ended: Receiver<(Duty, Result<()>)>,
}

impl<'scope, 'run> Dispatcher<'scope, 'run> {
    fn new(
        run: &'run Run,
        policy: &'run dyn Policy,
        agent: &'run Agent,
        scope: &'scope Scope<'scope, 'run>,
    ) -> Self {
        let (sender, ended) = mpsc::channel();
        Self {
            run,
            policy,
            agent,
            scope,
            running: HashSet::new(),
            shares: BudgetShares::default(),
            sender,
            ended,
        }
    }

    /// After an error nothing more starts, and the threads that are running may finish.
    fn dispatch(&mut self) -> Result<()> {
        if self.run.state()?.has_work() {
            self.rehearse()?;
        }
        let mut result = self.policy.observe(self.run);
        loop {
            let mut is_waiting = false;
            if result.is_ok() {
                result = self.start_what_is_due().map(|waits| is_waiting = waits);
            }
            if self.running.is_empty() && !is_waiting {
                return result;
            }
            if let Ok((duty, outcome)) = self.ended.recv_timeout(TICK) {
                self.running.remove(&duty);
                if let Duty::Agent(id) = &duty {
                    self.shares.release(id);
                }
                result = result.and(outcome);
            }
            result = result.and(self.policy.observe(self.run));
        }
    }

    /// Returns when workers can start, which is before the rehearsal ends unless they must be alone or depend on it.
    fn rehearse(&mut self) -> Result<()> {
        let Self {
            run, policy, agent, ..
        } = *self;
        let state = run.state()?;
        if state.terms.parallel == 1 || rehearsal::is_sandbox_undecided(run, &state, agent) {
            rehearsal::rehearse(run, policy)?;
            return rehearsal::rehearse_sandbox(run, agent, policy);
        }
        if let Some(rehearsal) = Rehearsal::begin_if_due(run)? {
            self.spawn(Duty::Rehearse, move || rehearsal.finish(policy));
        }
        Ok(())
    }

    /// Returns whether there is work that must first sit out a usage limit or a failing API.
    fn start_what_is_due(&mut self) -> Result<bool> {
        let Self { run, policy, .. } = *self;
        if limits::must_stop(run, policy) {
            return Ok(false);
        }
        let state = run.state()?;
        if state.wait(Timestamp::now()).is_some() {
            return Ok(state.has_work());
        }
        let has_landings = state.in_hand().any(|task| state.is_ready_to_land(task));
        // Landing goes by what the rehearsal finds of the project's gates.
        if has_landings
            && !self.running.contains(&Duty::Land)
            && !self.running.contains(&Duty::Rehearse)
        {
            self.spawn(Duty::Land, move || landing::land_delivered(run, policy));
        }
        self.start_reviewers(&state);
        if self.may_start_workers(&state)? {
            self.start_workers()?;
        }
        Ok(false)
    }

    fn may_start_workers(&self, state: &State) -> Result<bool> {
        // With one worker, the last task's thread must have ended, so that the policy has seen what came of it.
        let is_full =
            state.free_places() == 0 || (state.terms.parallel == 1 && !self.running.is_empty());
        if is_full || self.is_all_set_aside(state) {
            return Ok(false);
        }
        Ok(self.policy.may_start(self.run)?
            && self.policy.allowance_usd().is_none_or(|usd| usd > 0.0))
    }

    fn start_workers(&mut self) -> Result<()> {
        let Self {
            run, policy, agent, ..
        } = *self;
        let state = run.state()?;
        if state.header.workflow.is_standing() && !state.startable().is_empty() {
            rebase::rebase(run)?;
        }
        let ids = Backlog::of(run)
            .hand_out_except(|id| self.running.contains(&Duty::Agent(id.to_owned())))?;
        let state = run.state()?;
        let mut sharers = ids.len() + state.startable().len();
        for id in ids {
            let budget_usd = self.reserve_share(&state, &id, sharers);
            sharers -= 1;
            self.spawn(Duty::Agent(id.clone()), move || {
                worker::work(run, &id, agent, budget_usd, policy)
            });
        }
        Ok(())
    }

    fn start_reviewers(&mut self, state: &State) {
        let Self { run, policy, .. } = *self;
        for task in state.in_hand().filter(|task| state.awaits_review(task)) {
            let id = task.id().to_owned();
            let duty = Duty::Agent(id.clone());
            if self.running.contains(&duty) || self.is_all_set_aside(state) {
                continue;
            }
            let budget_usd = self.reserve_share(state, &id, 1 + state.startable().len());
            self.spawn(duty, move || {
                Reviewer::new(run, &id).run_headless(budget_usd, policy)
            });
        }
    }

    /// An agent started on small change would pay for a whole request, and overspend.
    fn is_all_set_aside(&self, state: &State) -> bool {
        !self.running.is_empty()
            && self
                .free_usd(state)
                .is_some_and(|free| free <= SMALL_CHANGE_USD)
    }

    /// Sets aside what a task's next agent may spend, as one of `sharers` that start now.
    fn reserve_share(&mut self, state: &State, id: &str, sharers: usize) -> Option<f64> {
        let share = self.free_usd(state).map(|free| free / sharers as f64);
        let least = share
            .into_iter()
            .chain(self.policy.allowance_usd())
            .reduce(f64::min)?;
        let usd = least.max(SMALL_CHANGE_USD);
        self.shares.reserve(id, spent_by(state, id), usd);
        Some(usd)
    }

    /// What of the run's budget is neither spent nor set aside; `None` when it has none.
    fn free_usd(&self, state: &State) -> Option<f64> {
        Some(
            self.shares
                .free_usd(state.budget_left_usd()?, |id| spent_by(state, id)),
        )
    }

    fn spawn(&mut self, duty: Duty, work: impl FnOnce() -> Result<()> + Send + 'scope) {
        self.running.insert(duty.clone());
        let sender = self.sender.clone();
        self.scope.spawn(move || sender.send((duty, work())));
    }
}

fn spent_by(state: &State, id: &str) -> f64 {
    state.find(id).and_then(|task| task.cost_usd).unwrap_or(0.0)
}
