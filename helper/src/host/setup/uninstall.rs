//! `tao uninstall`.

use std::path::PathBuf;
use std::{fmt, fs};

use anyhow::Result;
use serde::Serialize;

use super::folder::{self, agents_dir, plugin_dir};
use super::marketplace::{self, MarketPlugin};
use super::package;
use crate::sys::process::binary;
use crate::sys::text::sayln;
use crate::sys::{home, language};

#[derive(Serialize)]
pub struct Uninstalled {
    removed: Vec<PathBuf>,
    /// Per-user state, which stays, as do runs and branches in each repository.
    kept: Option<PathBuf>,
    dry_run: bool,
    /// What removes the `tao` command too, if a package manager installed it.
    next: Option<String>,
}

pub fn uninstall(dry_run: bool) -> Result<Uninstalled> {
    let next = package::uninstall_command();
    let mut removed = Vec::new();

    // First, since it can fail, and a `tao` to try again with must then be left.
    let mut plugins = marketplace::named_tao();
    plugins.retain(MarketPlugin::is_ours);
    for plugin in plugins {
        if !dry_run {
            plugin.uninstall()?;
        }
        removed.push(plugin.install_path);
    }

    let mut folders = folder::ours_in(&agents_dir());
    if folder::is_ours(&plugin_dir()) {
        folders.push(plugin_dir());
    }
    for path in folders {
        if !dry_run {
            folder::remove(&path)?;
        }
        removed.push(path);
    }

    let launcher = binary::launcher();
    if launcher.exists() {
        if !dry_run {
            fs::remove_file(&launcher)?;
            let _ = fs::remove_dir(launcher.with_file_name(""));
        }
        removed.push(launcher);
    }
    if !dry_run {
        folder::forget();
    }
    Ok(Uninstalled {
        removed,
        kept: Some(home::tao()).filter(|state| state.exists()),
        dry_run,
        next,
    })
}

impl fmt::Display for Uninstalled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let language = language::of_the_command();
        let verb = if self.dry_run {
            language.pick("Would remove", "将会移除")
        } else {
            language.pick("Removed", "已移除")
        };
        for path in &self.removed {
            writeln!(f, "{verb} {}", path.display())?;
        }
        match self.kept.as_ref().map(|state| state.display()) {
            _ if self.removed.is_empty() => sayln!(
                f,
                language,
                "tao's plugin is not installed.",
                "没有安装 tao 的插件。"
            )?,
            Some(state) => sayln!(
                f,
                language,
                "Your runs and their branches stay, and so does {state}.",
                "你的运行记录和分支都保留，{state} 也保留。"
            )?,
            None => sayln!(
                f,
                language,
                "Your runs and their branches stay.",
                "你的运行记录和分支都保留。"
            )?,
        }
        if self.removed.contains(&binary::launcher()) {
            sayln!(
                f,
                language,
                "If you set up jobs from `tao todo schedule`, take them out of cron or launchd.",
                "如果你按 `tao todo schedule` 设置过定时任务，请把它们从 cron 或 launchd 中移除。"
            )?;
        }
        if let Some(next) = &self.next {
            sayln!(
                f,
                language,
                "To remove the command too: {next}",
                "如果连命令也要移除：{next}"
            )?;
        }
        Ok(())
    }
}
