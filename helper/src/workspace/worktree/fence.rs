//! The second layer against pushes: git itself refuses them in tao's worktrees, whatever script asks.

use std::fs;

use anyhow::Result;

use crate::sys::file::{self, Lock};
use crate::sys::git::Git;
use crate::sys::repo::WORKTREE_PREFIX;
use crate::workspace::Project;

/// git has no such transport, and its error says the name.
const DEAD_END: &str = "tao-refuses-to-push://";
const CONFIG_FILE: &str = "tao/no-push.config";

pub fn lock(project: &Project) -> Result<Lock> {
    Lock::wait(&project.common_dir().join("tao/locks/worktrees.lock"))
}

fn section() -> String {
    format!("includeIf.gitdir:**/worktrees/{WORKTREE_PREFIX}*--*")
}

/// Sends every push from tao's worktrees to a dead end. The caller holds [`lock`].
pub fn raise(project: &Project) -> Result<()> {
    let git = project.git();
    let mut config = format!("[url \"{DEAD_END}\"]\n\tpushInsteadOf = \"\"\n");
    // The longest match wins, so each remote is named in full, and one with a push URL needs the stronger rule.
    let remotes = git
        .ask(&[
            "config",
            "--null",
            "--get-regexp",
            r"^remote\..*\.(push)?url$",
        ])?
        .unwrap_or_default();
    for (key, url) in remotes
        .split('\0')
        .filter_map(|entry| entry.split_once('\n'))
    {
        let rule = if key.ends_with(".pushurl") {
            "insteadOf"
        } else {
            "pushInsteadOf"
        };
        config += &format!(
            "\t{rule} = \"{}\"\n",
            url.replace('\\', r"\\").replace('"', "\\\"")
        );
    }
    file::write(&project.common_dir().join(CONFIG_FILE), config)?;
    git.run(&[
        "config",
        "--local",
        &format!("{}.path", section()),
        CONFIG_FILE,
    ])
    .map(drop)
}

/// Takes tao's line out of the repository's configuration once its last worktree is gone.
pub fn lift_if_unused(project: &Project) -> Result<()> {
    let _one_at_a_time = lock(project)?;
    let mut worktrees = fs::read_dir(project.common_dir().join("worktrees"))
        .into_iter()
        .flatten()
        .flatten();
    let in_use = worktrees.any(|entry| {
        entry
            .file_name()
            .to_string_lossy()
            .starts_with(WORKTREE_PREFIX)
    });
    if !in_use && fs::remove_file(project.common_dir().join(CONFIG_FILE)).is_ok() {
        let _ = project
            .git()
            .run(&["config", "--local", "--remove-section", &section()]);
    }
    Ok(())
}

/// A submodule has a configuration of its own.
pub fn raise_in_submodule(submodule: &Git) -> Result<()> {
    submodule
        .run(&["config", &format!("url.{DEAD_END}.pushInsteadOf"), ""])
        .map(drop)
}
