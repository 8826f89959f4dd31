//! When a run must stop: its deadline, its budget, the disk, and failure after failure.

use anyhow::Result;
use jiff::Timestamp;

use super::budget::SMALL_CHANGE_USD;
use super::policy::Policy;
use super::run::Run;
use crate::model::{Event, Failure, Halt, State};
use crate::sys;
use crate::sys::text::{self, Language};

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
        Some(Halt::Failing(common_cause(
            &state.failures_in_a_row,
            state.terms.language,
        )))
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

/// The line that all the failures printed, or else what is likely of the last.
fn common_cause(failures: &[Failure], language: Language) -> String {
    const ALARMS: [&str; 8] = [
        "error",
        "not found",
        "no such",
        "cannot",
        "denied",
        "refused",
        "missing",
        "fail",
    ];
    let Some((last, earlier)) = failures.split_last() else {
        return String::new();
    };
    let is_shared = |line: &&str| {
        line.len() > 5
            && earlier
                .iter()
                .all(|failure| failure.evidence().contains(line))
    };
    let shared: Vec<&str> = last
        .evidence()
        .lines()
        .map(str::trim)
        .filter(is_shared)
        .collect();
    let alarming = ALARMS.iter().find_map(|alarm| {
        shared
            .iter()
            .find(|line| line.to_lowercase().contains(alarm))
    });
    match alarming.or(shared.last()) {
        Some(line) => text::code_span(&text::clip(line, 200)),
        None => format!(
            "{} {}",
            last.remark(language).text,
            last.likely_cause(language)
        ),
    }
}
