//! The iron rules, by which the guard names a refusal.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rule {
    Push,
    PullRequest,
    Ci,
    Deploy,
    Publish,
    DeleteFiles,
    DeleteRefs,
    Discard,
    Rewrite,
    RemoteServer,
    Database,
    Outbound,
    Machine,
    Protected,
    Outside,
    Commit,
    Steer,
    Kill,
    Rephrase,
    Crashed,
}

impl Rule {
    /// Whether a refusal is a step to list for the morning, rather than a slip for the agent to mend.
    pub fn is_for_the_user(self) -> bool {
        !matches!(
            self,
            Self::Protected
                | Self::Outside
                | Self::Commit
                | Self::Steer
                | Self::Kill
                | Self::Rephrase
                | Self::Crashed
        )
    }
}
