//! Which of the inbox's items is about which task, and when it leaves by itself.

use super::state::{Section, StateFile};
use crate::model::{Outcome, State, Task};
use crate::sys::text::one_line;

/// Ticks the items whose task no longer waits, and says whether there were any.
/// One that was given up stays, so that no round tries it again.
pub fn tick_settled(file: &mut StateFile, state: &State) -> bool {
    let settled: Vec<&Task> = state
        .tasks()
        .filter(|task| is_settled(task, state))
        .collect();
    file.tick(Section::Inbox, |item| {
        settled.iter().any(|task| is_about(item, task, state))
    })
}

fn is_settled(task: &Task, state: &State) -> bool {
    let is_applied = task.commit().is_some_and(|commit| state.is_applied(commit));
    let is_verified = task.outcome() == Outcome::Verified;
    let is_over = task.is_landed() && (task.accepted || is_applied || is_verified);
    task.is_queued() || (is_over && task.left.is_empty())
}

/// Whether an item is the one that the task's round left.
pub fn is_about(item: &str, task: &Task, state: &State) -> bool {
    let title = &task.spec.title;
    if item.contains(&format!(" #{} \"", task.id())) {
        return true;
    }
    // tao 0.1 wrote the title straight after the mark. The commit that follows changes when the branch is rebuilt,
    // so it is only used to tell tasks of one title apart.
    let has_title = [Outcome::Confirm, Outcome::Blocked, Outcome::Verified]
        .iter()
        .any(|outcome| item.contains(&format!("{} \"{title}\"", outcome.mark())));
    let namesakes = state.tasks().filter(|other| other.spec.title == *title);
    has_title && (item.contains(&title_and_place(task)) || namesakes.count() == 1)
}

/// How the inbox and the log name a round's work: its title, and its commit or the ref that keeps it.
pub fn title_and_place(task: &Task) -> String {
    let place = match (task.kept_attempt(), task.commit()) {
        (Some(attempt), _) => &attempt.kept,
        (None, Some(commit)) => commit.short(),
        (None, None) => "",
    };
    one_line(&format!("\"{}\" {place}", task.spec.title))
}
