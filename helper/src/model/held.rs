//! A change that is proved, and waits for the user because it deletes a file or changes CI.

use serde::{Deserialize, Serialize};

use super::evidence::Evidence;

/// A part of a change that lands only on the user's word.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Withheld {
    /// The file was deleted, or emptied, which loses as much.
    Deletion(String),
    Ci(String),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Held {
    pub because: Vec<Withheld>,
    /// Of the whole change, with those parts in it.
    pub evidence: Evidence,
}
