//! Installing the plugin, removing it, and saying what is missing.

mod bundle;
mod doctor;
mod folder;

use std::fmt;
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use crate::sys::home;
pub use doctor::doctor;
use folder::{VERSION, agents_dir, plugin_dir};

#[derive(Serialize)]
pub struct Installed {
    version: &'static str,
    plugin: PathBuf,
    skills: Vec<&'static str>,
    /// The skills placed for other hosts.
    agents: Vec<PathBuf>,
    /// Folders of the same name that are somebody else's.
    pub left_alone: Vec<PathBuf>,
}

/// Installs or updates the plugin. The skills for other hosts are placed when asked for, and updated once they are there.
pub fn install(for_agents: bool) -> Result<Installed> {
    let plugin = plugin_dir();
    folder::place(&plugin, &bundle::plugin()?)?;

    let (mut agents, mut left_alone) = (Vec::new(), Vec::new());
    let earlier = folder::ours_in(&agents_dir());
    for skill in bundle::skills() {
        let path = agents_dir().join(skill);
        if for_agents && folder::is_foreign(&path) {
            left_alone.push(path);
        } else if for_agents || earlier.contains(&path) {
            folder::place(
                &path,
                &bundle::portable(skill, &plugin.join(bundle::binary())),
            )?;
            agents.push(path);
        }
    }
    for retired in earlier
        .iter()
        .filter(|path| !agents.contains(path) && **path != plugin)
    {
        folder::remove(retired)?;
    }
    Ok(Installed {
        version: VERSION,
        plugin,
        skills: bundle::skills(),
        agents,
        left_alone,
    })
}

impl fmt::Display for Installed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "tao {} is installed in {}",
            self.version,
            self.plugin.display()
        )?;
        if !self.agents.is_empty() {
            writeln!(
                f,
                "Skills for other agents are in {}",
                agents_dir().display()
            )?;
        }
        for path in &self.left_alone {
            writeln!(
                f,
                "Not installed: {} is not tao's. Move it, then run: tao install --agents",
                path.display()
            )?;
        }
        writeln!(
            f,
            "A new Claude Code chat will have /{}",
            self.skills.join(", /")
        )?;
        writeln!(f, "next: tao doctor")
    }
}

#[derive(Serialize)]
pub struct Uninstalled {
    removed: Vec<PathBuf>,
    /// Per-user state, which stays, as do runs and branches in each repository.
    kept: Option<PathBuf>,
    dry_run: bool,
}

pub fn uninstall(dry_run: bool) -> Result<Uninstalled> {
    let mut removed = folder::ours_in(&agents_dir());
    removed.extend(Some(plugin_dir()).filter(|plugin| folder::is_ours(plugin)));
    if !dry_run {
        removed.iter().try_for_each(|path| folder::remove(path))?;
        folder::forget();
    }
    Ok(Uninstalled {
        removed,
        kept: Some(home::tao()).filter(|state| state.exists()),
        dry_run,
    })
}

impl fmt::Display for Uninstalled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.removed.is_empty() {
            return writeln!(f, "tao is not installed in {}", plugin_dir().display());
        }
        for path in &self.removed {
            writeln!(
                f,
                "{} {}",
                if self.dry_run {
                    "Would remove"
                } else {
                    "Removed"
                },
                path.display()
            )?;
        }
        let state = self
            .kept
            .as_ref()
            .map(|state| format!(", and so does {}", state.display()));
        writeln!(
            f,
            "Your runs and their branches stay{}.",
            state.unwrap_or_default()
        )?;
        writeln!(
            f,
            "To remove the command too: cargo uninstall {}",
            env!("CARGO_PKG_NAME")
        )
    }
}
