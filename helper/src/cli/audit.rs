use anyhow::Result;
use clap::Subcommand;

use super::out::{Exit, Out};
use crate::proof::audit::Audit;
use crate::sys::repo::Repo;

#[derive(Subcommand)]
pub enum AuditCommand {
    /// Read a branch's diff for stubs, weakened tests and a changed check; runs nothing
    Audit {
        /// What HEAD has changed since it left BASE, such as main..HEAD
        #[arg(value_name = "BASE..HEAD")]
        range: String,
    },
}

pub fn run(AuditCommand::Audit { range }: AuditCommand, out: Out) -> Result<Exit> {
    let audit = Audit::of(&Repo::current()?.git(), &range)?;
    out.verdict(&audit, audit.findings.is_empty())
}
