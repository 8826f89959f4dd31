//! `tao install`.

use std::fmt;
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::folder::{self, VERSION, agents_dir, plugin_dir};
use super::marketplace::{self, MarketPlugin};
use super::{bundle, launcher};
use crate::sys::language;
use crate::sys::process::binary;
use crate::sys::text::sayln;

#[derive(Serialize)]
pub struct Installed {
    version: &'static str,
    plugin: PathBuf,
    /// The id of the plugin from a marketplace that Claude Code loads here, if there is one.
    marketplace: Option<String>,
    skills: Vec<&'static str>,
    /// The skills placed for other hosts.
    agents: Vec<PathBuf>,
    /// Folders of the same name that are somebody else's.
    pub left_alone: Vec<PathBuf>,
}

/// Installs or updates the plugin. The skills for other hosts are placed when asked for, and updated once they are there.
pub fn install(for_agents: bool) -> Result<Installed> {
    let market = marketplace::ours();
    let would_never_load = market
        .as_ref()
        .is_some_and(MarketPlugin::is_for_every_project);
    if !would_never_load || folder::is_ours(&plugin_dir()) {
        folder::place(&plugin_dir(), &bundle::plugin()?)?;
    }
    launcher::refresh()?;
    let (plugin, tao) = match &market {
        Some(market) => (market.install_path.clone(), binary::launcher()),
        None => (plugin_dir(), plugin_dir().join(bundle::binary())),
    };

    let (mut agents, mut left_alone) = (Vec::new(), Vec::new());
    let earlier = folder::ours_in(&agents_dir());
    for skill in bundle::skills() {
        let path = agents_dir().join(skill);
        if for_agents && folder::is_foreign(&path) {
            left_alone.push(path);
        } else if for_agents || earlier.contains(&path) {
            folder::place(&path, &bundle::portable(skill, &tao))?;
            agents.push(path);
        }
    }
    for path in &earlier {
        let is_retired = !agents.contains(path) && *path != plugin_dir();
        if is_retired {
            folder::remove(path)?;
        }
    }
    Ok(Installed {
        version: VERSION,
        plugin,
        marketplace: market.map(|market| market.id),
        skills: bundle::skills(),
        agents,
        left_alone,
    })
}

impl fmt::Display for Installed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let language = language::of_the_command();
        let (version, plugin) = (self.version, self.plugin.display());
        match &self.marketplace {
            Some(id) => sayln!(
                f,
                language,
                "Claude Code already has the plugin {id} from a marketplace, and loads only that one.",
                "Claude Code 已经从插件市场安装了 {id}，只会加载那一份。"
            ),
            None => sayln!(
                f,
                language,
                "tao {version} is installed in {plugin}",
                "tao {version} 已安装到 {plugin}"
            ),
        }?;
        if !self.agents.is_empty() {
            let folder = agents_dir().display().to_string();
            sayln!(
                f,
                language,
                "Skills for other agents are in {folder}",
                "供其他 agent 使用的技能在 {folder}"
            )?;
        }
        for path in &self.left_alone {
            let path = path.display();
            sayln!(
                f,
                language,
                "Not installed: {path} is not tao's. Move it, then run: tao install --agents",
                "未安装：{path} 不是 tao 的。请先把它移走，再运行：tao install --agents"
            )?;
        }
        let skills = self.skills.join(", /");
        sayln!(
            f,
            language,
            "A new Claude Code chat will have /{skills}\nnext: tao doctor",
            "新开的 Claude Code 对话里可以使用 /{skills}\n下一步：tao doctor"
        )?;
        Ok(())
    }
}
