//! How an attempt failed.

use serde::{Deserialize, Serialize};

use super::evidence::Doubt;
use super::receipt::Receipt;
use crate::sys::process::End;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Failure {
    /// The first release had a second name for it.
    #[serde(alias = "needs_withheld")]
    Check(Box<Receipt>),
    CommitHook {
        end: End,
        output: String,
    },
    Conflict(Vec<String>),
    /// The task asks for these files, and they are not there or are empty.
    MissingFiles(Vec<String>),
    /// The worker said BLOCKED.
    GaveUp(String),
    /// The worker crashed or ran into a limit of its own.
    Worker(String),
    /// A reviewer, or a stricter mode, would not let it land.
    Objection(String),
    /// It could have landed with these doubts, and went back to be mended.
    Doubted(Vec<Doubt>),
    /// It is a verifier or a reviewer of the loop's, and has failed the work that it looked at.
    Verdict,
    /// tao itself could not go on with the task.
    Fault(String),
}

impl Failure {
    /// What the failing program or person said.
    pub fn evidence(&self) -> &str {
        match self {
            Self::Check(receipt) => &receipt.output,
            Self::CommitHook { output: text, .. }
            | Self::Worker(text)
            | Self::Objection(text)
            | Self::Fault(text) => text,
            Self::Conflict(_)
            | Self::MissingFiles(_)
            | Self::GaveUp(_)
            | Self::Doubted(_)
            | Self::Verdict => "",
        }
    }
}
