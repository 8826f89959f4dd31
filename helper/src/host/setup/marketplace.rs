//! The plugin as Claude Code installs it from a marketplace.
//!
//! Claude Code loads such a plugin in place of the folder that `tao install` writes, even while it is disabled.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Output;
use std::{env, fs};

use anyhow::{Result, bail};
use serde::Deserialize;

use super::bundle;
use crate::sys::problem::Problem;
use crate::sys::text::{self, phrase, shell_word};
use crate::sys::{home, process};

/// Claude Code's list of what it has installed, by plugin id.
#[derive(Deserialize)]
struct InstalledPlugins {
    plugins: BTreeMap<String, Vec<MarketPlugin>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct MarketPlugin {
    /// `tao@` and the marketplace's name.
    #[serde(skip)]
    pub id: String,
    #[serde(default)]
    pub version: String,
    pub install_path: PathBuf,
    /// Only ever passed back to Claude Code.
    scope: String,
    /// The one project that it is installed for, if it is not for all.
    project_path: Option<PathBuf>,
}

/// Every plugin named tao that a chat in this folder would have. It may be somebody else's.
pub fn named_tao() -> Vec<MarketPlugin> {
    let list = fs::read(home::claude().join("plugins/installed_plugins.json")).unwrap_or_default();
    let Ok(InstalledPlugins { plugins }) = serde_json::from_slice(&list) else {
        return Vec::new();
    };
    let here = env::current_dir().unwrap_or_default();
    let mut found = Vec::new();
    for (id, installs) in plugins {
        if !id.starts_with("tao@") {
            continue;
        }
        for mut plugin in installs {
            let project = plugin.project_path.as_ref();
            if project.is_none_or(|project| here.starts_with(project)) {
                plugin.id = id.clone();
                found.push(plugin);
            }
        }
    }
    found
}

pub fn ours() -> Option<MarketPlugin> {
    named_tao().into_iter().find(MarketPlugin::is_ours)
}

impl MarketPlugin {
    pub fn is_ours(&self) -> bool {
        self.install_path.join("skills/tao-go-sleep").is_dir()
    }

    pub fn is_for_every_project(&self) -> bool {
        self.project_path.is_none()
    }

    pub fn binary(&self) -> PathBuf {
        self.install_path.join(bundle::binary())
    }

    /// The `claude plugin` command that does `verb` to this install, for the user to paste.
    pub fn command(&self, verb: &str) -> String {
        let command = format!("claude plugin {verb} {}", shell_word(&self.id));
        if self.is_for_every_project() {
            return command;
        }
        format!("{command} --scope {}", shell_word(&self.scope))
    }

    /// Claude Code looks for an update only in its own copy of the marketplace, so that is updated first.
    pub fn update_command(&self) -> String {
        let marketplace = shell_word(self.id.trim_start_matches("tao@"));
        let update = self.command("update");
        format!("claude plugin marketplace update {marketplace} && {update}")
    }

    /// Asks Claude Code to do it, since the list and the settings that name the plugin are its own.
    pub fn uninstall(&self) -> Result<()> {
        let complaint = match self.run_uninstall() {
            Ok(output) if output.status.success() => return Ok(()),
            Ok(output) => text::one_line(&String::from_utf8_lossy(&output.stderr)),
            Err(error) => format!("claude: {error:#}"),
        };
        let id = &self.id;
        let message = phrase!(
            "cannot remove the plugin {id}: {complaint}",
            "无法移除插件 {id}：{complaint}"
        );
        bail!(Problem::new("plugin_stays", message).next(self.command("uninstall")))
    }

    fn run_uninstall(&self) -> Result<Output> {
        let mut claude = process::command(which::which("claude")?);
        claude.args(["plugin", "uninstall", &self.id, "--scope", &self.scope]);
        if let Some(project) = &self.project_path {
            claude.current_dir(project);
        }
        process::capture(&mut claude, b"")
    }
}
