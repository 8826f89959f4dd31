//! The commands that a report leaves for the user: each once, and none that pushes more than was meant.

use crate::model::{Left, LeftBecause, Notice, Reason, Stage, State, Task};
use crate::syntax::shell::{self, UNKNOWN};
use crate::sys::text::{Language, code_span, say, shell_word};

/// Those of the chat that drove the run, and those that send each branch which the user has had made.
pub fn of_the_run(state: &State) -> Vec<Left> {
    let mut left = vetted(state, None, &state.left);
    for notice in &state.notices {
        if let Notice::BranchMade {
            tasks, commands, ..
        } = notice
            && state.unapplied().any(|(id, _)| tasks.contains(id))
        {
            for command in commands {
                left.push(Left {
                    command: command.clone(),
                    why: LeftBecause::PullRequest,
                });
            }
        }
    }
    left
}

/// Whether `tao apply --branch` has put the task on a branch.
pub fn is_on_a_branch(state: &State, id: &str) -> bool {
    let mut notices = state.notices.iter();
    notices.any(|notice| notice.is_branch_with(id))
}

fn makes_a_branch(command: &str) -> bool {
    command.starts_with("tao apply") && command.contains("--branch")
}

/// `is_settled` says that the task will not change without the user.
pub fn of_a_task(state: &State, task: &Task, is_settled: bool) -> Vec<Left> {
    if matches!(task.stage, Stage::Aside(Reason::Dropped | Reason::Reverted)) {
        return Vec::new();
    }
    let mut commands = vetted(state, Some(task), &task.left);
    // The plan's own command comes last, and not while the work that it follows is missing.
    if let Some(command) = &task.spec.left
        && is_settled
        && !matches!(task.stage, Stage::Blocked)
        && commands.iter().all(|left| left.command != *command)
    {
        commands.push(Left {
            command: command.clone(),
            why: if makes_a_branch(command) {
                LeftBecause::PullRequest
            } else {
                LeftBecause::Prepared
            },
        });
    }
    // The branch comes with its own commands.
    if is_on_a_branch(state, &task.spec.id) {
        commands.retain(|left| {
            !makes_a_branch(&left.command) && !left.command.starts_with("gh pr create")
        });
    }
    commands
}

/// The refused calls of other tools than the shell, each as a sentence.
pub fn refused_tools(task: &Task, language: Language) -> Vec<String> {
    let mut notes = Vec::new();
    for left in &task.left {
        if is_a_tool_call(left) && left.is_for_the_user() {
            let (call, why) = (code_span(&left.command), left.why.say(language));
            notes.push(say!(
                language,
                "A tool call was {why}: {call}",
                "一次工具调用{why}：{call}"
            ));
        }
    }
    notes
}

fn is_a_tool_call(left: &Left) -> bool {
    matches!(left.why, LeftBecause::ToolRefused(_))
}

fn vetted(state: &State, task: Option<&Task>, recorded: &[Left]) -> Vec<Left> {
    let mut commands: Vec<Left> = Vec::new();
    for left in recorded {
        if is_a_tool_call(left) || !left.is_for_the_user() {
            continue;
        }
        let written = Some(&left.command);
        let is_the_plans = task.is_some_and(|task| {
            task.spec.left.as_ref() == written || task.spec.check.as_ref() == written
        });
        let mut left = left.clone();
        if !is_the_plans && may_push_too_much(&left.command, &state.header.branch) {
            left = Left {
                command: branch_for_a_push(state, task),
                why: LeftBecause::InPlaceOf(left.command),
            };
        }
        if commands.iter().all(|old| old.command != left.command) {
            commands.push(left);
        }
    }
    commands
}

/// An agent wrote the line for its worktree. In the checkout, `HEAD` is the user's own branch and `git add` takes
/// their files, and tao's branch holds other tasks and perhaps a snapshot of uncommitted work.
/// So a push stands only if it is the line's one use of git, and names the branch or tag that it sends.
fn may_push_too_much(line: &str, work_branch: &str) -> bool {
    let mut git_calls = shell::commands(line);
    git_calls.retain(|words| words.iter().any(|word| word == "git"));
    let mut pushes = git_calls.iter().filter_map(|words| {
        let verb = words.iter().position(|word| word == "push")?;
        Some(&words[verb + 1..])
    });
    let Some(arguments) = pushes.next() else {
        return false;
    };
    let is_tag = |words: &Vec<String>| words.iter().any(|word| word == "tag");
    let is_alone = git_calls.iter().filter(|words| !is_tag(words)).count() == 1;
    let (options, names): (Vec<&String>, Vec<&String>) =
        arguments.iter().partition(|word| word.starts_with('-'));
    let is_harmless = |option: &&String| matches!(option.as_str(), "-u" | "--set-upstream");
    let is_named = |refspec: &&String| {
        let source = refspec.split(':').next().unwrap_or_default();
        !source.is_empty()
            && !source.starts_with("HEAD")
            && !source.ends_with(work_branch)
            && !source.contains(['@', '*', '+'])
            && !source.contains(UNKNOWN)
    };
    // The first name is the remote's.
    let refspecs = names.get(1..).unwrap_or_default();
    let is_exact =
        !refspecs.is_empty() && refspecs.iter().all(is_named) && options.iter().all(is_harmless);
    !(is_alone && is_exact)
}

/// The command that puts the task and what it depends on, or else all the work, on a branch of its own.
fn branch_for_a_push(state: &State, task: Option<&Task>) -> String {
    let from = &state.header.branch;
    let (mut name, mut ids) = (format!("{from}-ready"), String::new());
    if let Some(task) = task.filter(|task| task.commit().is_some() || task.is_held()) {
        name = format!(
            "{from}-task-{}",
            task.id().replace(|c: char| !c.is_alphanumeric(), "-")
        );
        let mut needed = state.dependencies(task);
        needed.retain(|earlier| earlier.commit().is_some_and(|it| !state.is_applied(it)));
        for each in needed.into_iter().rev().chain([task]) {
            ids += &format!(" {}", shell_word(each.id()));
        }
    }
    let (from, name) = (shell_word(from), shell_word(&name));
    format!("tao apply --from {from} --branch {name}{ids}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_push_that_names_what_it_sends_stands() {
        for line in [
            "git push origin main",
            "git push -u origin fix && gh pr create",
            "git tag v1 && git push origin v1",
            "docker push app",
        ] {
            assert!(!may_push_too_much(line, "night/1"), "{line}");
        }
        for line in [
            "git push",
            "git -C . push origin",
            "git push origin HEAD:main",
            "git push -u origin night/1",
            "git push --force origin main",
            "git push origin +main",
            "git push --all origin",
            "git push origin $(git branch --show-current)",
            "git add -A && git commit -m x && git push origin main",
        ] {
            assert!(may_push_too_much(line, "night/1"), "{line}");
        }
    }
}
