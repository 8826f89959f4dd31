//! `tao install`, `uninstall` and `doctor`.

use anyhow::Result;
use clap::Subcommand;

use super::out::{Exit, Out};
use crate::host::setup;

#[derive(Subcommand)]
pub enum SetupCommand {
    /// Install or update the Claude Code plugin, this binary included
    Install {
        /// Also put the skills in ~/.agents/skills, for Codex, Gemini CLI and opencode
        #[arg(long)]
        agents: bool,
    },
    /// Remove what `tao install` put in place; runs and branches stay
    Uninstall {
        /// Only say what would be removed
        #[arg(long)]
        dry_run: bool,
    },
    /// Say what is missing on this machine, and how to fix it
    Doctor,
}

pub fn run(command: SetupCommand, out: Out) -> Result<Exit> {
    match command {
        SetupCommand::Install { agents } => {
            let installed = setup::install(agents)?;
            out.verdict(&installed, installed.left_alone.is_empty())
        }
        SetupCommand::Uninstall { dry_run } => out.show(&setup::uninstall(dry_run)?),
        SetupCommand::Doctor => {
            let diagnosis = setup::doctor()?;
            out.verdict(&diagnosis, diagnosis.ok)
        }
    }
}
