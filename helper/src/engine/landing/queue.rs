//! The landing queue. Each task is built on the one ahead of it, as if that will land, and all are checked side by side.
//!
//! A conclusion takes effect only at the front, when all that it assumed has come true. If the task there does not
//! land, those behind it are built again. The queue lives in memory alone: after a crash, its tasks are still delivered.

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::panic;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::thread::{self, Scope, ScopedJoinHandle};
use std::time::Duration;

use anyhow::Result;

use super::advance::advance;
use super::build::{Build, build};
use super::check::check;
use super::delivery::{Delivery, Destination};
use crate::engine::branch::WorkBranch;
use crate::engine::checker::Cancelled;
use crate::engine::policy::Policy;
use crate::engine::run::{Run, RunLock};
use crate::engine::{limits, recheck};
use crate::model::{Halt, Setback, State, Task};
use crate::sys::git::Oid;

/// How often the queue looks for new deliveries while checks run.
const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// Lands every delivered task, and any that is delivered meanwhile. Asking twice is harmless.
pub fn land_delivered(run: &Run, policy: &dyn Policy) -> Result<()> {
    let _landing = run.lock(RunLock::Landing)?;
    WorkBranch::of(run).finish_advance()?;
    thread::scope(|scope| {
        let mut queue = Queue {
            run,
            policy,
            scope,
            places: VecDeque::new(),
            has_begun_last_check: false,
        };
        let result = queue.drain();
        queue.discard_all();
        result
    })
}

struct Queue<'scope, 'run> {
    run: &'run Run,
    policy: &'run dyn Policy,
    scope: &'scope Scope<'scope, 'run>,
    places: VecDeque<Place<'scope, 'run>>,
    has_begun_last_check: bool,
}

struct Place<'scope, 'run> {
    delivery: Arc<Delivery<'run>>,
    /// Where the branch will be once this task has landed.
    tip_after: Oid,
    check: ScopedJoinHandle<'scope, Result<Destination>>,
}

impl<'scope, 'run> Queue<'scope, 'run> {
    fn drain(&mut self) -> Result<()> {
        loop {
            let state = self.run.state()?;
            if !state.is_open() {
                return Ok(());
            }
            if let Some(front) = self.places.pop_front_if(|front| front.check.is_finished()) {
                if self.settle(front)?.is_break() {
                    return Ok(());
                }
            } else if let Some(task) = self.next_delivered(&state) {
                self.admit(&state, task)?;
            } else if self.places.is_empty() {
                return Ok(());
            } else {
                self.begin_last_check_if_due(&state);
                thread::sleep(POLL_INTERVAL);
            }
        }
    }

    /// The next task to join the queue, which is as wide as the run's workers.
    fn next_delivered<'a>(&self, state: &'a State) -> Option<&'a Task> {
        if self.places.len() >= state.terms.parallel {
            return None;
        }
        state
            .tasks()
            .find(|task| state.is_ready_to_land(task) && !self.holds(task))
    }

    fn holds(&self, task: &Task) -> bool {
        self.places
            .iter()
            .any(|place| place.delivery.task.id() == task.id())
    }

    /// Builds a task's commit at the back of the queue, and starts its check.
    fn admit(&mut self, state: &State, task: &Task) -> Result<()> {
        let parent = match self.places.back() {
            Some(ahead) => ahead.tip_after.clone(),
            None => WorkBranch::of(self.run).tip()?,
        };
        let delivery = Arc::new(Delivery::new(
            self.run,
            self.policy,
            state.terms.mode,
            task,
            parent,
        )?);
        let worktree_lock = delivery.worktree().lock()?;
        let built = build(&delivery);
        let tip_after = match &built {
            Ok(Build {
                commit: Ok(Some(commit)),
                withheld,
            }) if withheld.is_empty() => commit.clone(),
            _ => delivery.parent.clone(),
        };
        let checked = Arc::clone(&delivery);
        let check = self.scope.spawn(move || {
            let _worktree_lock = worktree_lock;
            check(&checked, built?)
        });
        self.places.push_back(Place {
            delivery,
            tip_after,
            check,
        });
        Ok(())
    }

    /// Gives effect to the front task's conclusion. It breaks when landing must wait for the run to go on.
    fn settle(&mut self, front: Place) -> Result<ControlFlow<()>> {
        let checked = front
            .check
            .join()
            .unwrap_or_else(|panic| panic::resume_unwind(panic));
        let state = self.run.state()?;
        let conclusion = match checked {
            _ if state.task(front.delivery.task.id())?.is_recalled() => {
                Destination::Back(Setback::Interrupted)
            }
            Ok(conclusion) => conclusion,
            Err(error) if error.is::<Cancelled>() => return Ok(ControlFlow::Break(())),
            Err(_) if limits::is_disk_full(self.run) => {
                limits::halt(self.run, Halt::Disk)?;
                return Ok(ControlFlow::Break(()));
            }
            Err(error) => Destination::Back(Setback::fault(&error)),
        };
        advance(&front.delivery, conclusion)?;
        if WorkBranch::of(self.run).tip()? != front.tip_after {
            self.discard_all();
        }
        Ok(ControlFlow::Continue(()))
    }

    /// Empties the queue. Its tasks stay delivered.
    fn discard_all(&mut self) {
        for place in &self.places {
            place.delivery.is_discarded.store(true, Ordering::Relaxed);
        }
        for place in self.places.drain(..) {
            let _ = place.check.join();
        }
        self.has_begun_last_check = false;
    }

    /// Once all of the run's remaining work is in the queue, the branch's final tip is known unless a task fails.
    /// Checking it now, beside the tasks, saves the length of a whole suite at the end.
    fn begin_last_check_if_due(&mut self, state: &State) {
        let is_all_here = state
            .tasks()
            .all(|task| self.holds(task) || !(task.is_in_hand() || task.is_queued()));
        // With one worker, the user has asked that nothing runs side by side.
        if self.has_begun_last_check || !is_all_here || state.terms.parallel == 1 {
            return;
        }
        let Some(last) = self.places.back() else {
            return;
        };
        let (delivery, tip) = (Arc::clone(&last.delivery), last.tip_after.clone());
        self.has_begun_last_check = true;
        self.scope.spawn(move || {
            // Only a pass is remembered. Whatever else happens here, the last check runs the command again.
            let check = delivery.task.project_check.as_deref();
            let _ = recheck::run_in_advance(delivery.run, check, &tip, &|| delivery.is_cancelled());
        });
    }
}
