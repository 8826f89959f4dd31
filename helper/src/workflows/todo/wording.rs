//! The sentences that go into todos' notes and a run's summary. `display.rs` lays out each command's answer, and
//! `errors.rs` has the errors.

use jiff::civil::Date;

use super::errors::NO_ACCESS;
use super::item::Todo;
use crate::plan::PlanStatus;
use crate::report::Entry;
use crate::sys::problem::{self, Problem};
use crate::sys::text::{Language, clip, one_line, say};

/// A todo's line in a list.
pub fn line(todo: &Todo, language: Language) -> String {
    let (id, title) = (&todo.id, one_line(&todo.title));
    let (status, priority) = (status(todo.status, language), todo.priority.say(language));
    // The Chinese words of each column are all of one width.
    let mut line = say!(
        language,
        "{id}  {status:9} {priority:6}  {title}",
        "{id}  {status}  {priority}  {title}"
    );
    if !todo.depends.is_empty() && !todo.status.is_closed() {
        let ids = todo.depends.join(language.pick(", ", "、"));
        line += &say!(language, "  (after {ids})", "（排在 {ids} 之后）");
    }
    if todo.unconfirmed && !todo.status.is_closed() {
        line += language.pick("  (extracted, unconfirmed)", "（从对话提取，待确认）");
    }
    if todo.unapplied {
        line += language.pick("  (not yet applied)", "（尚未应用）");
    }
    line
}

fn status(status: PlanStatus, language: Language) -> &'static str {
    let chinese = match status {
        PlanStatus::Pending => "待开始",
        PlanStatus::Running => "进行中",
        PlanStatus::Done => "已完成",
        PlanStatus::Blocked => "已阻塞",
        PlanStatus::Cancelled => "已取消",
    };
    language.pick(status.name(), chinese)
}

pub fn scheduled_sync_failed(error: &anyhow::Error, day: Date, language: Language) -> String {
    let why = problem::say(error, language);
    let mut message = say!(
        language,
        "The scheduled sync with Reminders failed on {day}: {why}.",
        "{day} 定时同步提醒事项失败：{why}。"
    );
    let problem = error.downcast_ref::<Problem>();
    if problem.is_some_and(|problem| problem.code == NO_ACCESS) {
        // `remindctl authorize` would grant access only to the terminal in which it is typed.
        message += language.pick(
            " A scheduled job does not share your terminal's access. Allow it in System Settings > Privacy & Security > Reminders, or run `tao todo sync` yourself.",
            "定时任务用不了终端的授权。请在“系统设置 > 隐私与安全性 > 提醒事项”里允许它，或者自己运行 `tao todo sync`。",
        );
    } else if let Some(next) = problem.and_then(|problem| problem.next.as_ref()) {
        let next = next.say(language);
        message += &say!(language, " Next: {next}", "下一步：{next}");
    }
    message
}

/// Why a run leaves a todo out.
pub enum SkipReason {
    Closed,
    Unconfirmed,
    Blocked,
    StartedByHand,
}

impl SkipReason {
    pub fn say(self, Todo { id, .. }: &Todo, language: Language) -> String {
        match self {
            Self::Closed => say!(language, "It is already closed.", "已经关闭。"),
            Self::Unconfirmed => say!(
                language,
                "Extracted and not confirmed: tao todo run {id}",
                "这是从对话里提取的，你还没确认。要执行：tao todo run {id}"
            ),
            Self::Blocked => say!(
                language,
                "Blocked. To try again: tao todo run {id}",
                "已阻塞。重试：tao todo run {id}"
            ),
            Self::StartedByHand => say!(language, "Someone has started it.", "已有人在做。"),
        }
    }
}

pub fn cancelled_dependency(id: &str, language: Language) -> String {
    say!(
        language,
        "It depends on {id}, which was cancelled.",
        "它依赖的 {id} 已取消。"
    )
}

pub fn edited_under_way(language: Language) -> String {
    say!(
        language,
        "The todo was edited after its worker began.",
        "开工之后，这条待办又被修改过。"
    )
}

pub fn changes_the_list(path: &str, language: Language) -> String {
    say!(
        language,
        "It changes {path}. Undo that: only tao and the user mark todos.",
        "它改动了 {path}，请撤销这处改动：待办只能由 tao 和用户来标记。"
    )
}

/// The note that tells a todo what became of its task.
pub fn outcome_note(entry: &Entry, language: Language) -> String {
    let mut note = format!("{} {}", entry.outcome.mark(), entry.outcome.name(language));
    if let Some(commit) = &entry.commit {
        let commit = commit.short();
        note += &say!(language, ", commit {commit}", "，提交 {commit}");
    }
    if let Some(session) = &entry.session {
        note += &say!(language, ", session {session}", "，会话 {session}");
    }
    let mut remarks = Vec::new();
    for left in &entry.left {
        let command = &left.command;
        remarks.push(say!(
            language,
            "Left for you: {command}",
            "留给你：{command}"
        ));
    }
    remarks.extend(entry.reasons.iter().map(|reason| reason.text.clone()));
    if !remarks.is_empty() {
        note += language.pick(": ", "：");
        note += &clip(&one_line(&remarks.join(" · ")), 400);
    }
    note
}
