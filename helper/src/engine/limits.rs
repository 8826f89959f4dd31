//! When a run must stop: its deadline, its budget, the disk, and failure after failure.

use anyhow::Result;
use jiff::Timestamp;

use super::budget::SMALL_CHANGE_USD;
use super::policy::Policy;
use super::run::Run;
use crate::model::{Event, Halt, State, Task};
use crate::sys::{self, text};

const FAILURES_THAT_HALT: usize = 3;

/// The limit that the run has reached, if it has.
pub(super) fn reached(run: &Run, state: &State) -> Option<Halt> {
    if state.is_past_deadline(Timestamp::now()) {
        Some(Halt::Deadline)
    } else if state
        .budget_left_usd()
        .is_some_and(|left| left < SMALL_CHANGE_USD)
    {
        Some(Halt::Budget)
    } else if is_disk_full(run) {
        Some(Halt::Disk)
    } else if state.terms.halt_on_failures && state.failures_in_a_row.len() >= FAILURES_THAT_HALT {
        Some(Halt::failing(
            &state.failures_in_a_row,
            state.terms.language,
        ))
    } else {
        None
    }
}

/// Whether work in progress should be dropped now: the run was stopped, or its time is up.
pub(super) fn must_stop(run: &Run, policy: &dyn Policy) -> bool {
    policy.is_interrupted()
        || run
            .state()
            .is_ok_and(|state| !state.is_open() || state.is_past_deadline(Timestamp::now()))
}

/// As [`must_stop`], for the work on one task, which the user can also call off by itself.
pub(super) fn must_stop_task(run: &Run, policy: &dyn Policy, id: &str) -> bool {
    let is_recalled = |state: &State| state.find(id).is_some_and(Task::is_recalled);
    must_stop(run, policy) || run.state().is_ok_and(|state| is_recalled(&state))
}

/// Marks an open run as halted. Its driver, workers and checks notice within a moment.
pub fn halt(run: &Run, halt: Halt) -> Result<()> {
    if halt == Halt::Stopped {
        return run.record_if(State::is_open, Event::Halted(halt));
    }
    close_and_notify(run, State::is_open, Event::Halted(halt))
}

/// Records the event that closes the run, if it is still due. Whoever gets to do so tells the user how the run stands.
pub(super) fn close_and_notify(
    run: &Run,
    is_due: impl Fn(&State) -> bool,
    event: Event,
) -> Result<()> {
    let mut is_closed = false;
    run.update(|state| {
        is_closed = is_due(state);
        Ok(if is_closed { vec![event] } else { Vec::new() })
    })?;
    if is_closed {
        let (root, report) = (&run.project.root, run.report()?);
        let project = root.file_name().unwrap_or_default().display();
        let mut message = format!("{project}: {}", report.opening());
        if let Some(why) = report.state() {
            message += &format!(" {}", text::one_line(&why));
        }
        sys::notify::user(root, &message, run.settings.notify.as_deref());
    }
    Ok(())
}

pub(super) fn is_disk_full(run: &Run) -> bool {
    sys::free_bytes(&run.project.root).is_some_and(|free| free >> 20 < run.settings.min_free_mb)
}
