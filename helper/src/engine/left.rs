//! Recording a command for the user so that it still works once the worktree that it was written in is gone.

use super::run::Run;
use crate::model::{Event, Left, LeftBecause, Task};
use crate::sys::text::shell_word;

/// The event that leaves a command of this task's for the user, who will paste it at the checkout's root.
pub(super) fn event(run: &Run, task: &Task, command: &str, why: LeftBecause) -> Event {
    let worktree = run.worktree_of(task).path;
    let command = in_the_checkout(
        command,
        &worktree.to_string_lossy(),
        &run.project.root.to_string_lossy(),
    );
    Event::Left {
        id: Some(task.id().to_owned()),
        left: Left { command, why },
    }
}

fn in_the_checkout(command: &str, worktree: &str, checkout: &str) -> String {
    let escaped = worktree.replace(' ', r"\ ");
    let mut command = command.trim();
    for spelling in [
        &format!("'{worktree}'"),
        &format!("\"{worktree}\""),
        &escaped,
    ] {
        if let Some(rest) = command.strip_prefix(&format!("cd {spelling}")) {
            let rest = rest.trim_start_matches(' ');
            let next = ["&&", ";", "\n"]
                .iter()
                .find_map(|it| rest.strip_prefix(it));
            command = next.map_or(command, str::trim_start);
        }
    }
    // The path may stand inside quotes or outside them, so what replaces it must need none.
    let needs_quotes = shell_word(checkout) != checkout;
    let place = if needs_quotes { "." } else { checkout };
    command.replace(worktree, place).replace(&escaped, place)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_spelling_of_the_worktree_is_left_in_a_command() {
        for (written, pasted) in [
            ("cd '/my app-1' && fly deploy", "fly deploy"),
            (r"cd /my\ app-1; fly deploy", "fly deploy"),
            (r#"cd "/my app-1/api" && make"#, r#"cd "./api" && make"#),
            (r"sh /my\ app-1/ship.sh", "sh ./ship.sh"),
        ] {
            assert_eq!(in_the_checkout(written, "/my app-1", "/my app"), pasted);
        }
        assert_eq!(
            in_the_checkout("cd api && /app-1/ship", "/app-1", "/app"),
            "cd api && /app/ship"
        );
    }
}
