//! A todo's line in a list, and the note of its outcome. `display.rs` lays out each command's answer.

use super::item::Todo;
use crate::plan::PlanStatus;
use crate::report::Entry;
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

/// The note that tells a todo what became of its task. It names no commit, since rebuilding the branch changes those.
pub fn outcome_note(entry: &Entry, language: Language) -> String {
    let mut note = format!("{} {}", entry.outcome.mark(), entry.outcome.name(language));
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
