//! Where a task stands, as people are told it.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Verified,
    Confirm,
    Blocked,
    Untouched,
}

impl Outcome {
    pub const ALL: [Self; 4] = [
        Self::Verified,
        Self::Confirm,
        Self::Blocked,
        Self::Untouched,
    ];
}

/// Whether a task's outcome can still change without the user.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Activity {
    Queued,
    Running,
    Settled,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Totals {
    pub verified: usize,
    pub confirm: usize,
    pub blocked: usize,
    pub untouched: usize,
    /// Of the untouched, those that are queued or running.
    pub open: usize,
}

impl Totals {
    pub fn add(&mut self, outcome: Outcome, activity: Activity) {
        *match outcome {
            Outcome::Verified => &mut self.verified,
            Outcome::Confirm => &mut self.confirm,
            Outcome::Blocked => &mut self.blocked,
            Outcome::Untouched => &mut self.untouched,
        } += 1;
        self.open += usize::from(activity != Activity::Settled);
    }
}
