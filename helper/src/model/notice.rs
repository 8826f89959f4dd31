//! What there is to know about a run as a whole.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::failure::Failure;
use super::receipt::Receipt;

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    Open,
    /// Stopped with work to do. Only the user resumes it.
    Halted(Halt),
    Finished,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Halt {
    Stopped,
    Deadline,
    Budget,
    Disk,
    /// Three tasks failed in a row, with their likely common cause.
    Failing(String),
    /// No worker can run until a person acts.
    Agent(String),
    BranchInUse,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Wait {
    pub until: Timestamp,
    pub cause: WaitCause,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WaitCause {
    UsageLimit,
    Overload,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Notice {
    Snapshot,
    /// The files in which the snapshot differs from the user's last commit.
    SnapshotTook(Vec<String>),
    /// The user's new files that look like secrets, and are in no commit.
    SecretsLeftOut(Vec<String>),
    Unsigned,
    NoProjectCheck,
    SetUpFailed(Box<Receipt>),
    CheckAlreadyFails(Box<Receipt>),
    /// Ignored files of the checkout's that a worktree lacks, and that a failing rehearsal seems to need.
    IgnoredMissing(Vec<String>),
    /// The gates that cannot run, or that fail on the untouched code.
    GatesSkipped(Vec<Receipt>),
    TrialCommitFailed(Failure),
    /// What the project's hook said to the last of the messages that tao can write.
    MessageRefused(String),
    /// Tests that no task touched, and that failed and then passed on the same code.
    Flaky(Vec<String>),
    /// A check collided with other work, so the run now takes one task at a time.
    Narrowed(Box<Receipt>),
    NotSandboxed,
    NoCost,
    TakenOver,
    NotCheckedTogether,
    /// The user's uncommitted files that tasks name.
    InTheWay(Vec<String>),
    /// The files in which the user's branch conflicts with unapplied work that no worker can resolve.
    Diverged(Vec<String>),
    /// The ref that keeps what the user had committed on a work branch that has been rebuilt.
    ChangedByHand(String),
    /// `tao apply --branch` has made this branch. These commands push it and open its pull request.
    BranchMade {
        branch: String,
        tasks: Vec<String>,
        commands: Vec<String>,
    },
    /// What differs from bedtime in the user's refs, stash and checkout.
    Compared(Vec<String>),
}

impl Notice {
    /// Whether it tells of a branch for a pull request that holds this task.
    pub fn is_branch_with(&self, id: &str) -> bool {
        matches!(self, Self::BranchMade { tasks, .. } if tasks.iter().any(|task| task == id))
    }

    /// Whether it is a fault that a rehearsal finds, and that the next one may find mended.
    pub fn is_from_rehearsal(&self) -> bool {
        matches!(
            self,
            Self::SetUpFailed(_)
                | Self::CheckAlreadyFails(_)
                | Self::IgnoredMissing(_)
                | Self::GatesSkipped(_)
                | Self::TrialCommitFailed(_)
                | Self::MessageRefused(_)
        )
    }
}
