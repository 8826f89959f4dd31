//! A round: one task that a scheduled chat or script takes from triage to the branch.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::receipt::Receipt;

/// How far a round has come, beyond the stage of its task.
#[derive(Debug, Clone, Default)]
pub struct Round {
    pub task: String,
    pub is_open: bool,
    /// The project's check on the branch's tip, before any work.
    pub triage: Option<Receipt>,
    /// Its work has been chosen, by the chat or by the user's answer.
    pub is_taken: bool,
    /// A sub-agent makes the draft, so another must review it.
    pub is_briefed: bool,
    /// The draft has been passed on to the checks.
    pub is_submitted: bool,
    /// The process of the script that plays the round, where that is known.
    pub script: Option<u32>,
    pub last_step_at: Timestamp,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RoundEvent {
    Began {
        id: String,
    },
    /// The process whose death ends the round, or `None` if there is no such process after all.
    PlayedBy(Option<u32>),
    Triaged(Receipt),
    Taken,
    Briefed,
    Submitted,
    /// `stall` is `None` after an idle round, which says nothing about progress.
    Ended {
        stall: Option<Stall>,
    },
}

/// What a round that got nowhere would have in common with a repeat of it. It is empty after one that landed.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Stall {
    /// Of its failure and of its draft.
    pub digests: Vec<String>,
    /// The failure's words, since random names only show beside a second telling.
    pub failure: String,
}
