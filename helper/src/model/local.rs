//! The part of a task's work that belongs in no commit, because its files are uncommitted or ignored in the checkout.

use serde::{Deserialize, Serialize};

use crate::sys::git::Oid;

/// The difference between two commits, which are on no branch, at some paths.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct LocalChange {
    /// The task that made it.
    pub id: String,
    pub before: Oid,
    pub after: Oid,
    pub paths: Vec<String>,
}
