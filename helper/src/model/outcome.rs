//! The four marks of a report.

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
