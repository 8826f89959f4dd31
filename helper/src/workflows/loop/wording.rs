//! The sentences that the loop's answers and briefs are made of. `display.rs` lays out each command's answer.

use std::path::Path;

use super::documents::PLAN;
use crate::engine::Ruling;
use crate::model::{Agent, Outcome, TaskStatus, Wait};
use crate::report::Entry;
use crate::sys::text::{Language, counted, say};

pub const KEEPS_ITS_OPTIONS: &str =
    "it keeps the options that it was started with; to change them: tao loop down";
pub const STANDING_DECISIONS: &str =
    "## Standing decisions\n\nThe user has settled these. Following one is no ASSUMPTION.\n";

/// Why no worker is at work in a repository.
#[derive(Clone, Copy)]
pub enum IdleReason<'a> {
    BudgetSpent(f64),
    Wait(Wait),
    NotItsTurn,
    LoopIsDown,
    Decision(&'a str),
    NoTasks,
    OnlySkipped,
}

impl IdleReason<'_> {
    pub fn say(self, language: Language) -> String {
        match self {
            Self::BudgetSpent(usd) => say!(
                language,
                "Today's budget of ${usd} is spent. Work goes on tomorrow.",
                "今天的 ${usd} 预算已用完，明天继续。"
            ),
            Self::Wait(wait) => wait.say(language),
            Self::NotItsTurn => say!(language, "Waiting for its turn.", "排队等候中。"),
            Self::LoopIsDown => say!(language, "The loop is not up.", "循环未启动。"),
            Self::Decision(id) => say!(
                language,
                "Waiting for your decision on {id}.",
                "等你对 {id} 做决定。"
            ),
            Self::NoTasks => say!(
                language,
                "No tasks. Write {PLAN}.",
                "没有任务，请编写 {PLAN}。"
            ),
            Self::OnlySkipped => say!(
                language,
                "Only skipped tasks are left.",
                "只剩下已跳过的任务。"
            ),
        }
    }
}

pub fn settled(outcome: Outcome, status: TaskStatus, language: Language) -> &'static str {
    match status {
        TaskStatus::Reviewed => language.pick("review passed", "审查通过"),
        _ => outcome.name(language),
    }
}

pub fn sets_a_status(file: &str) -> String {
    format!("The change sets a task's status in {file}. Undo that: tao keeps the statuses.")
}

pub fn unconfined(agent: &Agent) -> String {
    format!(
        "this agent ({agent}) runs under neither tao's guard nor a sandbox: tao checks its work and refuses its git pushes, \
        but nothing stops its other commands"
    )
}

pub fn how_to_answer(command: &str) -> String {
    format!("{command} ID \"words for the worker\" | --accept (keep it, or skip it) | --drop")
}

pub fn answered(
    entry: &Entry,
    ruling: &Ruling,
    has_commits: bool,
    left: usize,
    repo: &str,
) -> String {
    let result = match ruling {
        Ruling::Redo { .. } => "is queued again",
        Ruling::Accept if entry.status.is_done() => "is kept as it is",
        Ruling::Accept => "is skipped: it stays undone, and holds no later phase",
        Ruling::Drop if has_commits => "is cancelled, and any commit of its reverted",
        Ruling::Drop => "is cancelled",
    };
    format!(
        "{} {result}; {} left in {repo}",
        entry.id,
        counted(left, "decision")
    )
}

/// `None` stands for every repository.
pub fn paused(repo: Option<&str>, is_paused: bool) -> String {
    let state = if is_paused { "is paused" } else { "goes on" };
    format!("{} {state}", repo.unwrap_or("every repository"))
}

pub fn deleted_by_removal(language: Language) -> Vec<String> {
    vec![
        say!(language, "its registration in the loop", "它在循环中的登记"),
        say!(
            language,
            "its state, prompts, results, logs and worktree",
            "它的状态、提示词、结果、日志和工作树"
        ),
    ]
}

pub fn kept_by_removal(path: &Path, language: Language) -> Vec<String> {
    let path = path.display();
    vec![
        say!(language, "the repository, {path}", "仓库本身：{path}"),
        say!(
            language,
            "its plan, with the statuses as they are",
            "计划文件及其当前状态"
        ),
    ]
}

pub fn kept_branch(branch: &str, unapplied: usize, language: Language) -> String {
    if unapplied == 0 {
        return say!(language, "the branch {branch}", "分支 {branch}");
    }
    let commits = counted(unapplied, "commit");
    say!(
        language,
        "the branch {branch}, with {commits} not yet applied; afterwards that takes `git merge {branch}`",
        "分支 {branch}，其中 {unapplied} 个提交尚未应用；移除后需用 `git merge {branch}` 合入"
    )
}

pub fn removed(repo: &str) -> String {
    format!("{repo} is removed from the loop; its files and branch stay")
}
