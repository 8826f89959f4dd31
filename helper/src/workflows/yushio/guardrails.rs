//! The reasons for which a loop must stop.

use anyhow::Result;
use serde::Serialize;

use super::place::FOLDER;
use super::state::{Field, StateFile};

#[derive(Debug, Clone, Copy, Serialize)]
pub struct LoopCounts {
    pub rounds: u32,
    pub max_iter: u32,
    pub no_progress: u32,
    pub max_stalls: u32,
    /// As the model has reported it.
    pub spent_usd_estimate: f64,
    pub budget_usd: Option<f64>,
}

#[derive(Debug, Clone)]
pub enum Guardrail {
    StopFile,
    Blocked(String),
    MaxIter(u32),
    Budget(f64),
    Stalled(u32),
}

impl LoopCounts {
    pub fn of(file: &StateFile) -> Result<Self> {
        Ok(Self {
            rounds: file.count(Field::Rounds)?,
            max_iter: file.count(Field::MaxIter)?,
            no_progress: file.count(Field::NoProgress)?,
            max_stalls: file.count(Field::MaxStalls)?,
            spent_usd_estimate: file.dollars(Field::Spent)?.unwrap_or(0.0),
            budget_usd: file.dollars(Field::Budget)?,
        })
    }

    pub fn reached_limit(&self) -> Option<Guardrail> {
        if self.rounds >= self.max_iter {
            Some(Guardrail::MaxIter(self.max_iter))
        } else if let Some(budget) = self.budget_usd
            && self.spent_usd_estimate >= budget
        {
            Some(Guardrail::Budget(budget))
        } else if self.no_progress >= self.max_stalls.max(1) {
            Some(Guardrail::Stalled(self.no_progress))
        } else {
            None
        }
    }
}

impl Guardrail {
    /// The user's own word to stop, which holds in the middle of a round too.
    pub fn set_by_user(file: &StateFile) -> Option<Self> {
        let stop_file = file.place.root.join(FOLDER).join("STOP");
        if stop_file.symlink_metadata().is_ok() {
            return Some(Self::StopFile);
        }
        file.blocked().map(Self::Blocked)
    }
}
