//! The sandbox that a user has put around their own chat, which keeps tao from its state and workers from their worktrees.

use std::env;

use anyhow::Result;

use crate::agent::ChatSandbox;
use crate::engine::Chat;
use crate::sys::home;
use crate::sys::problem::Problem;
use crate::sys::text::{Phrase, phrase};
use crate::workspace::{Project, RunSettings, Worktree, is_writable};

const CODE: &str = "sandboxed";

/// The problem, if this very command runs inside a chat's sandbox.
pub fn around_this_command() -> Option<Problem> {
    if env::var_os("SANDBOX_RUNTIME").is_some() && Chat::current().is_some() {
        let message = phrase!(
            "this command ran inside Claude Code's sandbox, where tao cannot keep its state",
            "这条命令运行在 Claude Code 的沙箱里，tao 无法在其中保存状态"
        );
        return Some(Problem::new(CODE, message).next(settings_to_add()));
    }
    // Codex names its thread for every command, sandboxed or not.
    env::var_os("CODEX_THREAD_ID")?;
    let state = home::tao();
    let nearest = state.ancestors().find(|folder| folder.exists())?;
    if !is_writable(nearest) {
        let message = phrase!(
            "this command ran inside Codex's sandbox, where tao cannot write to .git or its own state",
            "这条命令运行在 Codex 的沙箱里，tao 无法写入 .git 和自己的状态"
        );
        return Some(Problem::new(CODE, message).next(phrase!(
            "run it again with approval to leave the sandbox (sandbox_permissions: require_escalated), and offer the user the prefix rule [\"tao\"]. tao's workers get a sandbox and the guard of their own",
            "请申请在沙箱外重新运行（sandbox_permissions: require_escalated），并建议用户批准前缀规则 [\"tao\"]。tao 的执行者另有沙箱和守卫"
        )));
    }
    None
}

/// The problem, if Claude Code's settings would keep a chat in this project from driving a run.
pub fn in_the_settings(project: &Project) -> Result<Option<Problem>> {
    let Some(sandbox) = ChatSandbox::of(&project.root) else {
        return Ok(None);
    };
    let settings = RunSettings::load(&project.root)?;
    let worktree = Worktree::new(project, &settings, "night", 1).path;
    if sandbox.excludes_tao && sandbox.may_write(&worktree) {
        return Ok(None);
    }
    let message = phrase!(
        "Claude Code's sandbox is on, and keeps tao from its state or workers from their worktrees",
        "Claude Code 开启了沙箱，tao 无法保存状态，或执行者无法写入工作树"
    );
    Ok(Some(Problem::new(CODE, message).next(settings_to_add())))
}

/// Either problem, for a run that the calling chat is about to drive.
pub fn obstacle(project: &Project) -> Result<Option<Problem>> {
    match around_this_command() {
        None if Chat::current().is_some() => in_the_settings(project),
        problem => Ok(problem),
    }
}

fn settings_to_add() -> Phrase {
    let keys =
        r#""excludedCommands": ["tao *"], "filesystem": {"allowWrite": ["~/tao-worktrees"]}"#;
    let (theirs, ours) = (
        home::claude().join("settings.json"),
        home::tao().join("config.yaml"),
    );
    let (theirs, ours) = (theirs.display(), ours.display());
    phrase!(
        "the user adds {keys} under \"sandbox\" in {theirs}, adds `run: {{worktrees: ~/tao-worktrees}}` to {ours}, and restarts the chat. Each tao command must then stand alone, with no pipe or heredoc: write a plan to a file, and pass its path",
        "请用户在 {theirs} 的 \"sandbox\" 下加入 {keys}，在 {ours} 中加入 `run: {{worktrees: ~/tao-worktrees}}`，然后重启对话。之后每条 tao 命令都要单独运行，不能带管道或 heredoc：请把计划写进文件，再传入路径"
    )
}
