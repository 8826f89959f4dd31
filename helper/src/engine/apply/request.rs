//! What the user asks of `tao apply`.

/// The default applies all that waits to the user's branch.
#[derive(Debug, Default)]
pub struct ApplyRequest {
    /// The work branch, needed only when several have work.
    pub from: Option<String>,
    /// Empty for every task that waits.
    pub ids: Vec<String>,
    /// A new branch to put the tasks on, in place of the user's.
    pub branch: Option<String>,
    pub skips_checks: bool,
}
