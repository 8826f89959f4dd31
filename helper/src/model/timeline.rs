//! What has happened in a run, in order.

use jiff::Timestamp;
use serde::Serialize;

use super::notice::{Halt, Wait};
use super::outcome::Outcome;

/// One line of a run's timeline.
#[derive(Debug, Clone, Serialize)]
pub struct Moment {
    pub at: Timestamp,
    pub task: Option<String>,
    pub what: Happening,
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Happening {
    Began,
    Resumed,
    Started,
    Failed,
    SentToMend,
    AskedForFix,
    Conflicted,
    Interrupted,
    Settled(Outcome),
    Answered,
    Waiting(Wait),
    Halted(Halt),
    Finished,
}
