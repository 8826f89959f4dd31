//! Opening and closing a run: who drives it, when it is over, and what is cleared away.

use std::fs;

use anyhow::Result;

use super::assignment::Assignment;
use super::branch::WorkBranch;
use super::checker::{self, Cancelled};
use super::policy::Policy;
use super::review::Reviewer;
use super::run::{Run, RunLock};
use super::{checkout, limits, lookup, recheck};
use crate::model::{Driver, Event, Halt, Notice, Reason, Setback, Stage, State};
use crate::report;
use crate::workspace::Worktree;

/// Opens the run under a new driver. Whatever the last one had in hand goes back to the queue, work kept.
pub(super) fn open_under(run: &Run, driver: Driver) -> Result<()> {
    let _landing = run.lock(RunLock::Landing)?;
    let branch = WorkBranch::of(run);
    branch.restore()?;
    branch.tip()?;
    branch.require_not_checked_out()?;
    branch.finish_advance()?;
    checker::forget_receipts(run);
    lookup::register(&run.project);

    let state = run.state()?;
    let mut events = vec![Event::Driven(driver)];
    let is_bedtime = !state.is_open() || state.bedtime.is_none();
    if is_bedtime && !state.header.workflow.is_standing() {
        events.push(Event::Bedtime(checkout::fingerprint(
            &run.project,
            &state.header.branch,
        )?));
    }
    for task in state.tasks() {
        if matches!(task.stage, Stage::Aside(Reason::Api(_))) {
            events.push(Event::Requeued {
                id: task.id().to_owned(),
                word: None,
            });
        }
    }
    run.update(|_| Ok(events))?;
    reclaim_tasks(run)
}

/// Halts the run, waits for its driver to let go, and tidies up. Nothing is lost, and it can be resumed.
pub fn stop(run: &Run) -> Result<()> {
    limits::halt(run, Halt::Stopped)?;
    let _driver = run.lock(RunLock::Driver)?;
    tidy(run)
}

/// Closes a standing run until its next round, which makes the hooks silent, and tidies up.
pub fn pause(run: &Run) -> Result<()> {
    run.record_if(State::is_open, Event::Finished)?;
    tidy(run)
}

/// The user has asked for more, so a halt that waited for them becomes a plain stop, which any driver resumes.
pub fn lift_halt(run: &Run) -> Result<()> {
    run.record_if(State::awaits_the_user, Event::Halted(Halt::Stopped))
}

/// Whether [`conclude`] would end the run now.
pub fn is_due_to_end(run: &Run) -> Result<bool> {
    let state = run.state()?;
    Ok(state.is_open() && (!state.has_work() || due_halt(run, &state).is_some()))
}

/// Finishes the run if its queue is empty, halts it if it has reached a limit, and tidies up after either.
pub fn conclude(run: &Run, policy: &dyn Policy) -> Result<()> {
    let state = run.state()?;
    if !state.has_work() {
        finish(run, policy)?;
    } else if let Some(halt) = due_halt(run, &state) {
        // After the other halts there is no time, or no room, to check the tasks together.
        if matches!(halt, Halt::Budget | Halt::Failing(_)) {
            let _landing = run.lock(RunLock::Landing)?;
            // If this is cut short, the report says that it was not done.
            let _ = recheck::check_tip(run, &|| limits::must_stop(run, policy));
        }
        limits::halt(run, halt)?;
    }
    tidy(run)
}

/// For a headless driver that leaves a run open, as when the day's money is spent. The next may be hours away.
pub(super) fn release_worktrees(run: &Run) -> Result<()> {
    if run.state()?.in_hand().next().is_none() {
        Worktree::remove_all(&run.project, &run.settings, &run.name)?;
    }
    Ok(())
}

/// Removes the run's journal, logs, pages and worktrees. Its branch and refs stay.
pub fn forget(run: Run) -> Result<()> {
    stop(&run)?;
    Worktree::remove_all(&run.project, &run.settings, &run.name)?;
    let _ = fs::remove_dir_all(run.project.root.join(report::pages_dir(&run.name)));
    Ok(fs::remove_dir_all(&run.dir)?)
}

/// After a run has ended: saves what was in hand, removes the worktrees, and for a night compares the checkout.
pub(super) fn tidy(run: &Run) -> Result<()> {
    // An open run's landing lock may be held for long, so it is not waited for in vain.
    if run.state()?.is_open() {
        return Ok(());
    }
    let _landing = run.lock(RunLock::Landing)?;
    let state = run.state()?;
    if state.is_open() {
        return Ok(());
    }
    reclaim_tasks(run)?;
    Worktree::remove_all(&run.project, &run.settings, &run.name)?;
    let is_compared = state
        .notices
        .iter()
        .any(|notice| matches!(notice, Notice::Compared(_)));
    if let Some(bedtime) = &state.bedtime
        && !is_compared
    {
        let now = checkout::fingerprint(&run.project, &state.header.branch)?;
        run.record(Event::Noticed(Notice::Compared(checkout::differences(
            bedtime, &now,
        ))))?;
    }
    Ok(())
}

/// Work in hand may finish, except at the deadline.
fn due_halt(run: &Run, state: &State) -> Option<Halt> {
    limits::reached(run, state)
        .filter(|halt| *halt == Halt::Deadline || state.in_hand().next().is_none())
}

fn finish(run: &Run, policy: &dyn Policy) -> Result<()> {
    let _landing = run.lock(RunLock::Landing)?;
    let is_due = |state: &State| state.is_open() && !state.has_work();
    if !is_due(&*run.state()?) {
        return Ok(());
    }
    // The work is done, so the deadline no longer counts.
    let is_stopped = || policy.is_interrupted() || run.state().is_ok_and(|state| !state.is_open());
    match recheck::check_tip(run, &is_stopped) {
        Ok(()) => limits::close_and_notify(run, is_due, Event::Finished),
        Err(error) if error.is::<Cancelled>() => Ok(()),
        Err(error) => Err(error),
    }
}

/// Takes back every task whose worker or reviewer is gone, or is about to be.
fn reclaim_tasks(run: &Run) -> Result<()> {
    for task in run.state()?.in_hand() {
        if task.is_under_review() {
            Reviewer::new(run, task.id()).lose()?;
        }
        if task.is_delivered() {
            continue;
        }
        let assignment = Assignment::new(run, task.id());
        let is_delivered = task.answer.is_some() && assignment.deliver(None).is_ok();
        if !is_delivered {
            assignment.set_back(Setback::Interrupted)?;
        }
    }
    Ok(())
}
