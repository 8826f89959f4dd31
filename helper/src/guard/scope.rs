//! What the guard is asked, and what it answers.

use std::path::Path;

use crate::model::Rule;

/// Who is asking, and from where.
#[derive(Debug, Clone, Copy)]
pub struct Scope<'a> {
    /// The user's checkout.
    pub checkout: &'a Path,
    /// Where the command starts. A worker may only read while this is in the checkout.
    pub cwd: &'a Path,
    /// A worker's worktree: apart from temp folders, the only place where it may write.
    pub worktree: Option<&'a Path>,
    /// The plan's checks and set-up commands, which are allowed as written.
    pub trusted: &'a [String],
}

/// The error is the rule that refuses.
pub type Allowed<T = ()> = Result<T, Rule>;

/// How far an allowed call goes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Impact {
    Reads,
    Changes,
    /// It runs something that the tables do not know.
    Unknown,
}
