//! What `tao doctor` checks of tao's own install, whichever way it was made.

use anyhow::Result;

use super::folder::{self, VERSION, plugin_dir};
use super::marketplace::{self, MarketPlugin};
use super::requirement::{Requirement, version_of};
use super::{bundle, version};
use crate::agent::ClaudeSettings;
use crate::sys::text::{Phrase, phrase};

pub fn all() -> Result<Vec<Requirement>> {
    let from_markets = marketplace::named_tao();
    let (plugin, id) = match from_markets.first() {
        Some(first) => (from_a_marketplace(first, &from_markets), first.id.as_str()),
        None => (from_tao_install()?, "tao@skills-dir"),
    };
    let mut checks = vec![plugin];
    checks.extend(hooks_switched_off(id));
    checks.extend(another_tao());
    Ok(checks)
}

fn missing(detail: Phrase, fix: impl Into<Phrase>) -> Requirement {
    Requirement::missing("plugin", detail, fix)
}

fn of_another_version() -> Option<Requirement> {
    let mismatch = version::mismatch()?;
    Some(missing(mismatch.message, mismatch.next?))
}

fn from_a_marketplace(plugin: &MarketPlugin, all: &[MarketPlugin]) -> Requirement {
    if let Some(other) = all.iter().find(|other| !other.is_ours()) {
        let id = &other.id;
        let detail = phrase!(
            "{id} takes the name tao, but is another plugin or has lost its files",
            "{id} 占用了 tao 这个名字，但它是别的插件，或者文件已经丢失"
        );
        return missing(detail, other.command("uninstall"));
    }
    let id = &plugin.id;
    if let Some(second) = all.iter().find(|other| other.id != *id) {
        let second_id = &second.id;
        let detail = phrase!(
            "installed twice, as {id} and as {second_id}",
            "安装了两份：{id} 和 {second_id}"
        );
        return missing(detail, second.command("uninstall"));
    }
    if let Some(check) = of_another_version() {
        return check;
    }
    if version_of(plugin.binary()).is_none() {
        let detail = phrase!(
            "{id} has no binary that starts here",
            "{id} 里没有能在本机启动的程序"
        );
        let commands = ["uninstall", "install"].map(|verb| plugin.command(verb));
        return missing(detail, commands.join(" && "));
    }
    if folder::is_ours(&plugin_dir()) {
        let dir = plugin_dir().display().to_string();
        let detail = phrase!(
            "{VERSION} as {id}, which Claude Code loads in place of {dir}",
            "{VERSION}，即 {id}；Claude Code 加载的是它，而不是 {dir}"
        );
        return Requirement::ok("plugin", detail);
    }
    Requirement::ok("plugin", phrase!("{VERSION} as {id}", "{VERSION}，即 {id}"))
}

fn from_tao_install() -> Result<Requirement> {
    let path = plugin_dir();
    let dir = path.display();
    if folder::is_foreign(&path) {
        return Ok(missing(
            phrase!("{dir} was not installed by tao", "{dir} 不是 tao 安装的"),
            folder::move_it_away(),
        ));
    }
    if let Some(check) = of_another_version() {
        return Ok(check);
    }
    let files = bundle::plugin()?;
    let fault = if !folder::is_ours(&path) {
        phrase!("{dir} is not there", "{dir} 不存在")
    } else if let Some(name) = folder::first_difference(&path, &files) {
        let name = name.display();
        phrase!(
            "{dir} is out of date or damaged: {name} differs",
            "{dir} 已过期或损坏：{name} 不一致"
        )
    } else if version_of(path.join(bundle::binary())).is_none() {
        phrase!(
            "{dir} has a binary that does not start",
            "{dir} 里的程序无法启动"
        )
    } else {
        let detail = phrase!("{VERSION} in {dir}", "{VERSION}，位于 {dir}");
        return Ok(Requirement::ok("plugin", detail));
    };
    Ok(missing(fault, "tao install"))
}

fn hooks_switched_off(plugin_id: &str) -> Option<Requirement> {
    let settings = ClaudeSettings::of_this_project();
    let fix = if let Some((path, true)) = settings.switch("/disableAllHooks") {
        let path = path.display();
        phrase!(
            "remove \"disableAllHooks\" from {path}",
            "从 {path} 中删除 \"disableAllHooks\""
        )
    } else if let Some((path, false)) = settings.switch(&format!("/enabledPlugins/{plugin_id}")) {
        let path = path.display();
        phrase!(
            "set \"{plugin_id}\" to true in {path}",
            "在 {path} 中把 \"{plugin_id}\" 设为 true"
        )
    } else {
        return None;
    };
    let detail = phrase!(
        "switched off, so a run in a chat would have no guard",
        "已被关闭，在对话里运行时将没有守卫"
    );
    Some(Requirement::missing("hooks", detail, fix))
}

/// The plugin's own binary comes last on a chat's PATH, so any other `tao` there is the one that skills run.
/// That one may be a script that starts the binary, so it is known by what it says.
fn another_tao() -> Option<Requirement> {
    let found = which::which("tao").ok()?;
    if version_of(&found) == Some(format!("tao {VERSION}")) {
        return None;
    }
    let found = found.display();
    let detail = phrase!(
        "skills will run {found}, which is another program or version",
        "技能会运行 {found}，但它是别的程序或别的版本"
    );
    let fix = phrase!(
        "update or remove it, then run: tao install",
        "更新或移除它，再运行：tao install"
    );
    Some(Requirement::missing("PATH", detail, fix).optional())
}
