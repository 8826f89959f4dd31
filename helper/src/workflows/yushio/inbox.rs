//! What a round leaves in the inbox, which item is about which task, and when it leaves by itself.

use super::lines::Section;
use super::state::StateFile;
use super::views::DraftResult;
use crate::model::{Outcome, State, Task};
use crate::sys::text::{clip, code_span, letters, one_line, say};

/// Adds an item for a task that needs the user's eye, and one for each command that it leaves them to run.
/// They are apart, since deciding the task does not run its commands.
pub fn add_items(file: &mut StateFile, state: &State, task: &Task) {
    let result = DraftResult::of(state, task);
    if !is_settled(task, state) && !task.is_passed_review() {
        let mut item = format!(
            "{} #{} {}",
            result.outcome.mark(),
            task.id(),
            title_and_place(task)
        );
        for reason in &result.reasons {
            item += &format!(" {}", clip(&one_line(reason), 300));
        }
        file.add(Section::Inbox, &item);
    }
    for command in &result.left {
        let (title, command) = (&task.spec.title, code_span(command));
        let item = say!(
            file.language,
            "\"{title}\" For you to run: {command}",
            "\"{title}\" 需要你来运行：{command}"
        );
        file.add(Section::Inbox, &item);
    }
}

/// Ticks the items whose task no longer waits, and says whether there were any.
/// One that was given up stays, so that no round tries it again.
pub fn tick_settled(file: &mut StateFile, state: &State) -> bool {
    let mut has_ticked = false;
    for item in file.items(Section::Inbox) {
        let Some(task) = task_of(&item, state) else {
            continue;
        };
        // An attempt that the user has taken may still have a doubt, which is then among the run's decisions.
        let was_taken = task.is_landed() && !item.contains(task.outcome().mark());
        if was_taken || is_settled(task, state) {
            file.tick(Section::Inbox, &item);
            has_ticked = true;
        }
    }
    has_ticked
}

fn is_settled(task: &Task, state: &State) -> bool {
    let is_applied = task.commit().is_some_and(|commit| state.is_applied(commit));
    let is_verified = task.outcome() == Outcome::Verified;
    task.is_queued() || (task.is_landed() && (task.accepted || is_applied || is_verified))
}

/// The task whose outcome an item tells.
pub fn task_of<'a>(item: &str, state: &'a State) -> Option<&'a Task> {
    state.tasks().find(|task| {
        if item.contains(&format!(" #{} \"", task.id())) {
            return true;
        }
        // tao 0.1 wrote the title straight after the mark, and the commands in the same item, which must then stay.
        // The commit changes when the branch is rebuilt, so it is only used to tell tasks of one title apart.
        let title = &task.spec.title;
        let has_title =
            |outcome: &Outcome| item.contains(&format!("{} \"{title}\"", outcome.mark()));
        let namesakes = state.tasks().filter(|other| other.spec.title == *title);
        task.left.is_empty()
            && Outcome::ALL.iter().any(has_title)
            && (item.contains(&title_and_place(task)) || namesakes.count() == 1)
    })
}

/// The item that is or quotes this title, whatever its case, spacing and punctuation.
pub fn waiting(file: &StateFile, title: &str) -> Option<String> {
    let parts = |text: &str| -> Vec<String> {
        let parts = text.split(['"', '·']).map(letters);
        parts.filter(|part| !part.is_empty()).collect()
    };
    let title = parts(title);
    let is_it = |item: &String| {
        parts(item)
            .windows(title.len().max(1))
            .any(|run| run == title)
    };
    file.items(Section::Inbox).into_iter().find(is_it)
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
