//! Why a task that did not fail is not ✅ either.

use serde::{Deserialize, Serialize};

use super::held::Held;
use super::receipt::Receipt;
use super::rule::Rule;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    // Landed, for a person to look at. The proof's own doubts come on top of these.
    Assumption(String),
    Yellow(String),
    Partial(String),
    NoAnswer,
    FailingVerdict,
    NotSetUp,
    /// Files of the work that git ignores, and that the commit therefore lacks.
    Ignored(Vec<String>),
    BrokenLater(Box<Receipt>),
    /// In a clean worktree, a check that it passed fails from this earlier task on.
    BrokenSince(String),
    /// A recheck's last try: a failure, or a pass after one.
    Rechecked(Box<Receipt>),
    RestsOnReverted(String),
    /// The user took it without this check of its own.
    CheckWaived(String),
    /// A task that the user sent back is now blocked.
    EarlierStays,
    /// A blocked task's worker, in its own words.
    Tried(String),
    // Not touched.
    Red(String),
    WaitsOn(String),
    NotReached,
    CutShort,
    UnderWay,
    CheckRefused {
        rule: Rule,
        command: String,
    },
    OnlyForbidden,
    Held(Box<Held>),
    Api(String),
    HeldInPlan,
    DoneByUser,
    Cancelled,
    Skipped,
    Dropped,
    Reverted,
}

impl Reason {
    /// Whether it suggests that landed work is wrong, and not merely unproved.
    pub fn is_fault(&self) -> bool {
        matches!(
            self,
            Self::BrokenLater(_)
                | Self::BrokenSince(_)
                | Self::RestsOnReverted(_)
                | Self::Rechecked(_)
                | Self::Partial(_)
        )
    }
}
