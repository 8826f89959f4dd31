//! `tao plan`.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Subcommand;

use super::out::{Exit, Out};
use crate::plan::{self, Lists};
use crate::sys::file::Text;

#[derive(Subcommand)]
pub enum PlanCommand {
    /// Show the tasks that tao reads in a file; exits 1 if their dependencies form a cycle
    Show {
        /// A Markdown file, or - for stdin
        file: PathBuf,
        /// Count a plain list as tasks, as a night does when the file has no other shape
        #[arg(long)]
        lists: bool,
    },
}

pub fn run(PlanCommand::Show { file, lists }: PlanCommand, out: Out) -> Result<Exit> {
    let name = file.display().to_string();
    let text = if file == Path::new("-") {
        Text::from_reader(io::stdin(), &name)?
    } else {
        Text::read(&file)?
    };
    let plan = plan::read(
        &text.body,
        &name,
        if lists { Lists::AsTasks } else { Lists::Ignore },
    )?;
    for warning in plan.warnings.iter().take(20) {
        eprintln!("warning: {warning}");
    }
    if plan.warnings.len() > 20 {
        eprintln!(
            "warning: {} more; --json lists them all",
            plan.warnings.len() - 20
        );
    }
    out.verdict(
        &plan,
        plan.warnings
            .iter()
            .all(|warning| warning.kind != plan::WarningKind::Cycle),
    )
}
