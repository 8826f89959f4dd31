//! The sentences that go into todos' notes and a run's summary. `display.rs` lays out each command's answer.

use super::item::Todo;
use crate::report::Entry;
use crate::sys::text::{Language, clip, one_line, say};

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
                "提取而来，尚未确认：tao todo run {id}"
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

pub fn changes_the_list(path: &str) -> String {
    format!("It changes {path}. Undo that: only tao and the user mark todos.")
}

/// The note that tells a todo what became of its task.
pub fn outcome_note(entry: &Entry, language: Language) -> String {
    let mut note = format!("{} {}", entry.outcome.mark(), entry.outcome.name(language));
    if let Some(commit) = &entry.commit {
        note += &format!(", commit {}", commit.short());
    }
    if let Some(session) = &entry.session {
        note += &format!(", session {session}");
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
        note += &format!(": {}", clip(&one_line(&remarks.join(" · ")), 400));
    }
    note
}
