//! `tao apply`.

use anyhow::Result;
use clap::Args;

use super::out::{Exit, Out};
use crate::engine::{self, ApplyRequest};
use crate::workspace::Project;

#[derive(Args)]
pub struct ApplyCommand {
    /// Only these tasks
    ids: Vec<String>,
    /// The work branch, when more than one has commits waiting
    #[arg(long, value_name = "BRANCH")]
    from: Option<String>,
    /// Put the tasks on a new branch, ready for a pull request, and leave your checkout as it is
    #[arg(long, value_name = "NAME")]
    branch: Option<String>,
    /// Do not run the checks on the result first
    #[arg(long)]
    no_check: bool,
    /// Apply nothing yet: rebuild the work branch on your commit, and queue what conflicts for a worker
    #[arg(long, conflicts_with_all = ["ids", "branch", "no_check"])]
    resolve: bool,
}

pub fn run(command: ApplyCommand, out: Out) -> Result<Exit> {
    let project = Project::current()?;
    if command.resolve {
        return out.show(&engine::resolve(&project, command.from)?);
    }
    let request = ApplyRequest {
        from: command.from,
        ids: command.ids,
        branch: command.branch,
        skips_checks: command.no_check,
    };
    out.show(&engine::apply(&project, &request)?)
}
