//! Whose fault it is when a check fails, and then passes on the same code.

use anyhow::Result;

use super::diff::{ChangedFile, Diff};
use crate::model::Receipt;
use crate::syntax::paths;
use crate::sys::git::{Git, Oid};

/// What failed on the `first` try only, provided that the change touched none of it. It is then the project's own flakiness.
pub fn untouched_flakes(
    diff: &Diff,
    task_check: Option<&str>,
    first: &Receipt,
    second: &Receipt,
) -> Option<Vec<String>> {
    let mut tests = first.failing.clone();
    tests.retain(|test| !second.failing.contains(test));
    if !tests.is_empty() {
        let is_touched = |test: &String| diff.files.iter().any(|file| touches(file, test));
        return (!tests.iter().any(is_touched)).then_some(tests);
    }
    // With no names to go by, the task's own check is taken for its own, and another's output may name a test's file.
    if task_check == Some(&first.command) {
        return None;
    }
    let mut words = first
        .output
        .split(|c: char| c.is_whitespace() || "'\":".contains(c));
    let names_a_test = words.any(|word| word.contains('.') && paths::is_test(word));
    let is_suspect = |file: &ChangedFile| {
        file.changes_tests()
            && (!names_a_test || first.output.contains(paths::file_name(file.path())))
    };
    (!diff.files.iter().any(is_suspect)).then(|| vec![first.command.clone()])
}

/// The same, for a task that has landed as `commit`.
pub fn untouched_flakes_of(
    git: &Git,
    commit: &Oid,
    task_check: Option<&str>,
    first: &Receipt,
    second: &Receipt,
) -> Result<Option<Vec<String>>> {
    let diff = Diff::read(git, &format!("{commit}^"), commit, &[&first.command])?;
    Ok(untouched_flakes(&diff, task_check, first, second))
}

/// Whether the change added this test, or edited the old tests of its file. Adding another test beside it is neither.
fn touches(file: &ChangedFile, test: &str) -> bool {
    if !file.changes_tests() {
        return false;
    }
    let edits_old_tests = file.loses_test_lines();
    let is_whole_file = test.ends_with(file.path());
    // Runners put files, suites and parameters around the name that the source has.
    let name = test.split('[').next().unwrap_or(test);
    let name = name.rsplit([':', '>', '›']).next().unwrap_or(name).trim();
    let name = name.split('/').next().unwrap_or(name);
    let is_in_file = file.new_tests.contains(name) || test.contains(file.path());
    let is_new = !file.old_tests.contains(name)
        || file.new_tests.matches(name).count() > file.old_tests.matches(name).count();
    is_whole_file || (is_in_file && (is_new || edits_old_tests))
}
