//! Opening and closing a run: who drives it, when it is over, and what is cleared away.

use std::fs;

use anyhow::Result;

use super::checker::Cancelled;
use super::{Policy, Run, checkout};
use crate::model::{Driver, Event, Halt, Notice, Phase, Reason, Stage};
use crate::sys::file::Lock;
use crate::workspace::Worktree;

impl Run {
    /// Opens the run under a new driver. Whatever the last one had in hand goes back to the queue, work kept.
    pub(super) fn take(&self, driver: Driver) -> Result<()> {
        let _landing = Lock::wait(&self.lock_path("landing"))?;
        self.restore_branch()?;
        self.tip()?;
        self.require_branch_free()?;
        self.mend()?;
        self.forget_receipts();
        let state = self.state()?;
        let mut events = vec![Event::Driven(driver)];
        if !state.header.workflow.is_standing()
            && (state.phase != Phase::Open || state.bedtime.is_none())
        {
            events.push(Event::Bedtime(checkout::fingerprint(
                &self.project,
                &state.header.branch,
            )?));
        }
        let shelved = state
            .tasks
            .iter()
            .filter(|task| matches!(task.stage, Stage::Aside(Reason::Api(_))));
        events.extend(shelved.map(|task| Event::Requeued {
            id: task.id().to_owned(),
            word: None,
        }));
        self.update(|_| Ok(events))?;
        self.reclaim()
    }

    /// Marks an open run as halted. Its driver, workers and checks notice within a moment.
    pub fn halt(&self, halt: Halt) -> Result<()> {
        self.update(|state| {
            Ok((state.phase == Phase::Open)
                .then_some(Event::Halted(halt))
                .into_iter()
                .collect())
        })
    }

    /// Halts the run, waits for its driver to let go, and tidies up. Nothing is lost, and it can be resumed.
    pub fn stop(&self) -> Result<()> {
        self.halt(Halt::Stopped)?;
        let _driver = Lock::wait(&self.lock_path("driver"))?;
        self.tidy()
    }

    /// Whether [`Self::conclude`] would end the run now.
    pub fn is_due_to_end(&self) -> Result<bool> {
        let state = self.state()?;
        Ok(state.phase == Phase::Open && (!state.has_work() || self.halt_due(&state).is_some()))
    }

    /// Work in hand may finish, except at the deadline.
    fn halt_due(&self, state: &super::State) -> Option<Halt> {
        self.limit_reached(state)
            .filter(|halt| *halt == Halt::Deadline || state.in_hand().next().is_none())
    }

    /// Finishes the run if its queue is empty, halts it if it has reached a limit, and tidies up after either.
    pub fn conclude(&self, policy: &dyn Policy) -> Result<()> {
        let state = self.state()?;
        if state.has_work() {
            self.halt_due(&state)
                .map_or(Ok(()), |halt| self.halt_in_good_order(halt, policy))?;
        } else {
            self.finish(policy)?;
        }
        self.tidy()
    }

    /// Checks the tasks together first, where there is still time and room for that.
    fn halt_in_good_order(&self, halt: Halt, policy: &dyn Policy) -> Result<()> {
        if matches!(halt, Halt::Budget | Halt::Failing(_)) {
            let _landing = Lock::wait(&self.lock_path("landing"))?;
            // If this is cut short, the report says that it was not done.
            let _ = self.check_the_whole(&|| self.must_stop(policy));
        }
        self.halt(halt)
    }

    fn finish(&self, policy: &dyn Policy) -> Result<()> {
        let _landing = Lock::wait(&self.lock_path("landing"))?;
        let is_due = |state: &super::State| state.phase == Phase::Open && !state.has_work();
        if !is_due(&*self.state()?) {
            return Ok(());
        }
        let is_stopped = || {
            policy.is_interrupted() || self.state().is_ok_and(|state| state.phase != Phase::Open)
        };
        match self.check_the_whole(&is_stopped) {
            Err(error) if error.is::<Cancelled>() => Ok(()),
            Err(error) => Err(error),
            Ok(()) => self.update(|state| {
                Ok(is_due(state)
                    .then_some(Event::Finished)
                    .into_iter()
                    .collect())
            }),
        }
    }

    /// After a run has ended: saves what was in hand, and for a night removes the worktrees and compares the checkout.
    pub(super) fn tidy(&self) -> Result<()> {
        if self.state()?.phase == Phase::Open {
            return Ok(());
        }
        let _landing = Lock::wait(&self.lock_path("landing"))?;
        let state = self.state()?;
        if state.phase == Phase::Open {
            return Ok(());
        }
        self.reclaim()?;
        if state.header.workflow.is_standing() {
            return Ok(());
        }
        self.remove_worktrees()?;
        match &state.bedtime {
            Some(bedtime)
                if !state
                    .notices
                    .iter()
                    .any(|notice| matches!(notice, Notice::Compared(_))) =>
            {
                let now = checkout::fingerprint(&self.project, &state.header.branch)?;
                self.record(Event::Noticed(Notice::Compared(checkout::differences(
                    bedtime, &now,
                ))))
            }
            _ => Ok(()),
        }
    }

    fn remove_worktrees(&self) -> Result<()> {
        Worktree::remove_all(&self.project, &self.settings, &self.name)
    }

    /// Removes the run's journal, logs, pages and worktrees. Its branch and refs stay.
    pub fn forget(self) -> Result<()> {
        self.stop()?;
        self.remove_worktrees()?;
        let pages = self.project.root.join(self.pages_dir(&*self.state()?));
        let _ = fs::remove_dir_all(pages);
        Ok(fs::remove_dir_all(&self.dir)?)
    }
}
