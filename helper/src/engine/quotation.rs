//! Whether an agent's quotation is true.

use crate::model::Task;
use crate::sys::git::Git;
use crate::sys::text::{letters, one_line};

/// Shorter quotations are found by chance. A Han character counts as three.
pub const LEAST_QUOTE_BYTES: usize = 6;

/// Whether the task, its plan's constraints or the user's answers say this. Case, spacing and punctuation may differ.
pub fn is_of_task(task: &Task, quote: &str) -> bool {
    let asked =
        letters(&(task.spec.describe() + &task.spec.plan.constraints + &task.words.concat()));
    let quote = letters(quote);
    quote.len() >= LEAST_QUOTE_BYTES && asked.contains(&quote)
}

/// Whether a text says this, but for its spacing.
pub fn is_of_text(text: &str, quote: &str) -> bool {
    let (text, quote) = (one_line(text), one_line(quote));
    text == quote || (quote.len() >= LEAST_QUOTE_BYTES && text.contains(&quote))
}

/// Whether any file of a commit says this.
pub fn is_of_file(git: &Git, commit: &str, quote: &str) -> bool {
    let search = ["grep", "--quiet", "--fixed-strings", "-e", quote, commit];
    quote.len() >= LEAST_QUOTE_BYTES && git.ask(&search).is_ok_and(|found| found.is_some())
}

/// Whether a quotation is of changed lines, or of one with its neighbours. Their `+` and `-` may be left off.
pub fn is_of_change(diff: &str, quote: &str) -> bool {
    if quote.len() < LEAST_QUOTE_BYTES {
        return false;
    }
    let hunks = diff
        .split("\ndiff --git ")
        .flat_map(|file| file.split("\n@@").skip(1));
    let lines: Vec<&str> = hunks.flat_map(|hunk| hunk.lines().skip(1)).collect();
    if lines.is_empty() {
        // A rename, a mode or a binary file has only git's own lines to show.
        return diff.lines().any(|line| one_line(line) == quote);
    }
    let changed: Vec<&str> = lines
        .iter()
        .copied()
        .filter(|line| line.starts_with(['+', '-']))
        .collect();
    let says = |lines: &[&str]| {
        let unmarked: Vec<&str> = lines.iter().filter_map(|line| line.get(1..)).collect();
        [lines, &unmarked]
            .iter()
            .any(|lines| one_line(&lines.join(" ")).contains(quote))
    };
    let is_quoted =
        |line: &&str| !line[1..].trim().is_empty() && quote.contains(&one_line(&line[1..]));
    says(&changed) || (says(&lines) && changed.iter().any(is_quoted))
}
