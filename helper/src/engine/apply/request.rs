//! What the user asks of `tao apply`.

#[derive(Debug, Default, clap::Args)]
pub struct ApplyRequest {
    /// Only these tasks
    pub ids: Vec<String>,
    /// The work branch, when more than one has commits waiting
    #[arg(long, value_name = "BRANCH")]
    pub from: Option<String>,
    /// Put the tasks on a new branch, ready for a pull request, and leave your checkout as it is
    #[arg(long, value_name = "NAME")]
    pub branch: Option<String>,
    /// Do not run the checks on the result first
    #[arg(long = "no-check")]
    pub skips_checks: bool,
}
