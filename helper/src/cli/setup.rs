//! `tao install`, `uninstall` and `doctor`.

use anyhow::Result;
use clap::Subcommand;

use super::out::{self, Exit, Out};
use crate::host::setup;
use crate::sys::problem;

#[derive(Subcommand)]
pub enum SetupCommand {
    /// Install or update the Claude Code plugin, this binary included
    Install {
        /// Also put the skills in ~/.agents/skills, for Codex, Gemini CLI and opencode
        #[arg(long)]
        agents: bool,
    },
    /// Remove the plugin, whichever way it was installed; runs and branches stay
    Uninstall {
        /// Only say what would be removed
        #[arg(long)]
        dry_run: bool,
    },
    /// Say what is missing on this machine, and how to fix it
    Doctor,
}

/// A package manager updates the command alone, and a marketplace the plugin alone.
pub fn warn_of_half_an_update() {
    if let Some(mismatch) = setup::version::mismatch() {
        out::tell(|language| format!("⚠️ {}", problem::with_next_step(&mismatch.into(), language)));
    }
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
