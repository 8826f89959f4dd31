//! The commands that a run leaves for the user.

use serde::{Deserialize, Serialize};

use super::rule::Rule;

/// A command that only the user may run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Left {
    pub command: String,
    pub why: LeftBecause,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LeftBecause {
    Prepared,
    Refused(Rule),
    /// A call of a tool other than the shell. Its `command` only describes it, so nobody can paste it.
    ToolRefused(Rule),
    /// The host or the hooks would have had to ask.
    NotPermitted,
    /// It stands for this push of an agent's, which could have sent more than was meant.
    InPlaceOf(String),
    /// It pushes the branch that `tao apply --branch` made, or opens its pull request.
    PullRequest,
    /// Only the first release left these two. Such a change is now held whole.
    Deletion,
    Ci,
    Submodule,
    /// Work that was saved under a name that git ignores.
    Ignored,
}

impl Left {
    /// A refusal such as "stay in your worktree" leaves the user nothing to do.
    pub fn is_for_the_user(&self) -> bool {
        match self.why {
            LeftBecause::Refused(rule) | LeftBecause::ToolRefused(rule) => rule.is_for_the_user(),
            _ => true,
        }
    }
}
