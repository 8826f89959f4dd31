//! What standup says outside the room: errors and notices. Its reports are in `display`.

use std::path::Path;

use crate::sys::problem::Problem;
use crate::sys::text::{last_part, one_line};

pub const TRIAL_ABORTED: &str = "the trial and its worktree are gone";
pub const NOTHING_TO_ABORT: &str = "there is no trial under way";
pub const EARLIER_MERGES: &str = "the merges before it";
pub const WATCH_TIMED_OUT: &str = "TIMEOUT: nobody else posted";

pub fn no_worktrees(window: &str) -> String {
    format!("no worktree was active within {window}; widen the window, or use --since all")
}

pub fn no_pull_requests(window: &str) -> String {
    format!("no open pull request was updated within {window}")
}

pub fn bad_window(window: &str) -> String {
    format!("\"{window}\" is not a window such as 30m, 4h, 7d or 2w; showing all")
}

pub fn set_up_failed(command: &str, output: &str) -> String {
    format!("\nset-up had failed: {command}\n{}", last_part(output, 400))
}

/// `subject` is the repository, or one of its worktrees.
pub fn no_commits(subject: &str) -> Problem {
    Problem::new("no_commits", format!("{subject} has no commits yet"))
}

pub fn unknown_name(name: &str) -> Problem {
    Problem::new(
        "no_branch",
        format!("no worktree, branch or pull request is named \"{name}\""),
    )
    .next("tao standup worktrees")
}

pub fn fetch_failed(number: u64, remote: &str, output: &str) -> Problem {
    Problem::new(
        "no_pull_request",
        format!(
            "cannot fetch pull request {number} from {remote}: {}",
            one_line(output)
        ),
    )
    .next("leave it out, or fetch it into a branch and name that")
}

pub fn empty_order() -> Problem {
    Problem::new(Problem::USAGE, "--order names nothing to merge").next("tao standup facts")
}

pub fn unresolved(file: &Path) -> Problem {
    Problem::new(
        "unresolved",
        format!("{} still has conflict markers", file.display()),
    )
    .next("resolve it, then run: tao standup trial --continue")
}

pub fn unreadable_trial(file: &Path) -> Problem {
    Problem::new(
        "format",
        format!("this version of tao cannot read {}", file.display()),
    )
    .next("update tao, or delete that file")
}

pub fn trial_is_busy() -> Problem {
    Problem::new("busy", "another trial is running in this repository")
}

pub fn no_trial() -> Problem {
    Problem::new("no_trial", "there is no stopped trial to continue")
        .next("tao standup trial --target T --order A,B")
}
