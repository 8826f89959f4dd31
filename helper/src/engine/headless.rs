//! The headless driver: the helper starts a worker for each task, and lands what it brings.

use std::collections::HashMap;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use anyhow::{Result, bail};

use super::{Policy, Run};
use crate::agent::{self, Payer};
use crate::model::{Agent, Driver, Event, Halt, Notice, Phase, Stage, State, Task};
use crate::sys::awake::Awake;
use crate::sys::file::Lock;
use crate::sys::problem::Problem;

const TICK: Duration = Duration::from_millis(200);

/// What a headless run may spend when the user has not said, and the money may come from an API key.
pub fn default_budget_usd(agent: &Agent) -> Option<f64> {
    (agent.reports_cost() && agent.payer() != Payer::Subscription).then_some(25.0)
}

impl State {
    pub fn agent(&self) -> Result<Agent> {
        self.terms.agent.clone().map_or_else(agent::choose, Ok)
    }
}

impl Run {
    pub fn is_driven_headless(&self) -> bool {
        Lock::is_held(&self.lock_path("driver"))
    }

    /// Works the run until its queue is empty, it reaches a limit, or the policy calls it off.
    pub fn drive(&self, policy: &dyn Policy) -> Result<()> {
        let _driver = self.take_driver_lock()?;
        let agent = self.state()?.agent()?;
        self.take(Driver::Headless)?;
        let _awake = Awake::hold();
        if !agent.reports_cost() && self.state()?.spending.is_empty() {
            self.record(Event::Noticed(Notice::NoCost))?;
        }
        if self.state()?.has_work() {
            self.rehearse(policy)?;
            self.rehearse_sandbox(&agent, policy)?;
        }
        policy.observe(self)?;
        self.dispatch(&agent, policy)?;
        self.conclude(policy)?;
        policy.observe(self)
    }

    /// Someone who only asks whether the lock is held has it for an instant, hence the second look.
    fn take_driver_lock(&self) -> Result<Lock> {
        for _ in 0..5 {
            if let Some(lock) = Lock::try_take(&self.lock_path("driver"))? {
                return Ok(lock);
            }
            thread::sleep(Duration::from_millis(20));
        }
        bail!(self.busy("another tao process"))
    }

    pub(super) fn busy(&self, holder: &str) -> Problem {
        Problem::new("busy", format!("{holder} is driving {}", self.name))
    }

    fn dispatch(&self, agent: &Agent, policy: &dyn Policy) -> Result<()> {
        let (sender, finished) = mpsc::channel();
        // Each task that has a thread, with the money set aside for it.
        let mut running: HashMap<String, Option<f64>> = HashMap::new();
        let mut first_error = None;
        thread::scope(|scope| {
            loop {
                let mut starts = None;
                if first_error.is_none() {
                    match self.next_starts(policy, &running) {
                        Ok(next) => starts = next,
                        Err(error) => first_error = Some(error),
                    }
                }
                if starts.is_none() && running.is_empty() {
                    break;
                }
                for id in starts.unwrap_or_default() {
                    let (budget, sender) = (self.share_of_budget(policy, &running), sender.clone());
                    running.insert(id.clone(), budget);
                    scope.spawn(move || {
                        let result = self
                            .work(&id, agent, budget, policy)
                            .and_then(|()| self.land(&id, policy));
                        sender.send((id, result))
                    });
                }
                let mut result = Ok(());
                if let Ok((id, outcome)) = finished.recv_timeout(TICK) {
                    running.remove(&id);
                    result = outcome;
                }
                if let Err(error) = result.and_then(|()| policy.observe(self)) {
                    first_error.get_or_insert(error);
                }
            }
        });
        match first_error {
            Some(_) if self.is_disk_full() => self.halt(Halt::Disk),
            Some(error) => Err(error),
            None => Ok(()),
        }
    }

    /// The tasks to give a thread now; `None` when there will be no more unless a running one brings some.
    fn next_starts(
        &self,
        policy: &dyn Policy,
        running: &HashMap<String, Option<f64>>,
    ) -> Result<Option<Vec<String>>> {
        let state = self.state()?;
        if state.phase != Phase::Open || self.must_stop(policy) {
            return Ok(None);
        }
        if state.wait().is_some() || running.len() >= state.terms.parallel {
            return Ok(state.has_work().then(Vec::new));
        }
        let is_unlanded = |task: &&Task| {
            matches!(task.stage, Stage::Delivered) && !running.contains_key(task.id())
        };
        let mut starts: Vec<String> = state
            .in_hand()
            .filter(is_unlanded)
            .map(|task| task.id().to_owned())
            .collect();
        // A worker started with almost no budget would pay for a whole request, and overspend.
        let is_all_set_aside = !running.is_empty()
            && state
                .budget_left_usd()
                .is_some_and(|left| left <= running.values().flatten().sum::<f64>() + 0.01);
        if starts.is_empty()
            && !is_all_set_aside
            && policy.may_start(self)?
            && policy.allowance_usd().is_none_or(|usd| usd > 0.0)
        {
            if state.header.workflow.is_standing() && !self.state()?.startable().is_empty() {
                self.take_in()?;
            }
            starts = self.hand_out_except(&|id| running.contains_key(id))?;
        }
        Ok((!starts.is_empty() || self.state()?.wait().is_some()).then_some(starts))
    }

    /// An even share of what is neither spent nor set aside, so that workers side by side cannot overspend together.
    fn share_of_budget(
        &self,
        policy: &dyn Policy,
        running: &HashMap<String, Option<f64>>,
    ) -> Option<f64> {
        let own = self.state().ok().and_then(|state| {
            let free = state.budget_left_usd()? - running.values().flatten().sum::<f64>();
            let sharers =
                state.in_hand().count().saturating_sub(running.len()) + state.startable().len();
            Some((free / sharers.max(1) as f64).max(0.01))
        });
        own.into_iter()
            .chain(policy.allowance_usd())
            .reduce(f64::min)
    }
}
