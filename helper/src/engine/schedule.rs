//! Which tasks go next, and when a run must stop.

use anyhow::Result;

use super::Run;
use crate::model::{Event, Failure, Halt, Phase, State};
use crate::sys::{self, text};

const FAILURES_THAT_HALT: usize = 3;
/// Less than this buys no work.
const SMALL_CHANGE_USD: f64 = 0.01;

impl Run {
    /// The limit that the run has reached, if it has.
    pub fn limit_reached(&self, state: &State) -> Option<Halt> {
        if state.is_past_deadline() {
            Some(Halt::Deadline)
        } else if state
            .budget_left_usd()
            .is_some_and(|left| left < SMALL_CHANGE_USD)
        {
            Some(Halt::Budget)
        } else if self.is_disk_full() {
            Some(Halt::Disk)
        } else if state.terms.halt_on_failures
            && state.failures_in_a_row.len() >= FAILURES_THAT_HALT
        {
            Some(Halt::Failing(common_cause(
                &state.failures_in_a_row,
                state.terms.language,
            )))
        } else {
            None
        }
    }

    pub(super) fn is_disk_full(&self) -> bool {
        sys::free_bytes(&self.project.root)
            .is_some_and(|free| free >> 20 < self.settings.min_free_mb)
    }

    /// Gives each task that may start now a worktree, and returns their IDs.
    pub fn hand_out(&self) -> Result<Vec<String>> {
        self.hand_out_except(&|_| false)
    }

    /// A task that was just set back keeps its thread for a moment, and must not get a second.
    pub(super) fn hand_out_except(&self, is_busy: &dyn Fn(&str) -> bool) -> Result<Vec<String>> {
        let mut ids = Vec::new();
        self.update(|state| {
            if state.phase != Phase::Open
                || state.wait().is_some()
                || self.limit_reached(state).is_some()
            {
                return Ok(Vec::new());
            }
            let mut starts = state.startable();
            starts.retain(|(task, _)| !is_busy(task.id()));
            ids = starts
                .iter()
                .map(|(task, _)| task.id().to_owned())
                .collect();
            Ok(starts
                .into_iter()
                .map(|(task, slot)| Event::Assigned {
                    id: task.id().to_owned(),
                    slot,
                })
                .collect())
        })?;
        Ok(ids)
    }
}

/// The line that all the failures printed, or else what is likely of the last.
fn common_cause(failures: &[Failure], language: text::Language) -> String {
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
