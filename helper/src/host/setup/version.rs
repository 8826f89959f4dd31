//! The command and the plugin are updated separately, and have to be of one version: both read the same runs.

use std::cmp::Ordering;

use super::folder::{self, VERSION, plugin_dir};
use super::marketplace;
use crate::sys::problem::Problem;
use crate::sys::text::phrase;

/// How the plugin that Claude Code loads differs from this command, and the step that makes them equal.
pub fn mismatch() -> Option<Problem> {
    let (plugin, update) = match marketplace::ours() {
        Some(market) => (market.version.clone(), market.update_command()),
        None => (folder::version(&plugin_dir())?, "tao install".to_owned()),
    };
    let next = match numbers(&plugin).cmp(&numbers(VERSION)) {
        Ordering::Equal => return None,
        Ordering::Less => update.into(),
        Ordering::Greater => phrase!(
            "update the tao command in the way that you installed it",
            "用当初的安装方式更新 tao 命令"
        ),
    };
    let message = phrase!(
        "the tao command is {VERSION}, but its Claude Code plugin is {plugin}",
        "tao 命令的版本是 {VERSION}，但它的 Claude Code 插件是 {plugin}"
    );
    Some(Problem::new("version_mismatch", message).next(next))
}

/// The first three numbers in a version line.
pub fn numbers(version: &str) -> [u32; 3] {
    let mut numbers = version
        .split(|c: char| !c.is_ascii_digit())
        .filter_map(|digits| digits.parse().ok());
    [(); 3].map(|()| numbers.next().unwrap_or(0))
}
