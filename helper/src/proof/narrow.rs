//! Running only the tests that bear on a change.
//!
//! The check stays as it is, and is given a tree without the other test files. That works for any runner that finds its
//! own tests, also behind make or npm. Where it does not work, the check fails on the change itself, and the whole is used.

use anyhow::Result;

use super::diff::{ChangedFile, Diff, FileRole};
use crate::syntax::paths;
use crate::syntax::scan::is_listed;
use crate::syntax::source::Syntax;
use crate::sys::git::{Git, Oid};

/// Files among the tests that a runner loads by their name.
const SUPPORT: &str = "conftest __init__ mod main index setup setupTests jest.setup vitest.setup";

/// The test files of `tree` that `check` can do without. Empty when it needs them all.
pub fn other_tests(git: &Git, tree: &Oid, diff: &Diff, check: &str) -> Result<Vec<String>> {
    let changed = Vec::from_iter(diff.files.iter().filter(|file| file.changes_tests()));
    let is_narrow_already = changed.iter().any(|file| check.contains(file.path()));
    if is_narrow_already || changed.iter().any(|file| may_affect_other_tests(file)) {
        return Ok(Vec::new());
    }
    let mut paths = git.list(&["ls-tree", "-r", "-z", "--name-only", tree])?;
    paths.retain(|path| is_test_file(path, &changed) && !is_needed(path, diff, check));
    Ok(paths)
}

/// A helper, a script of checks, or a snapshot or fixture that was there before.
fn may_affect_other_tests(file: &ChangedFile) -> bool {
    let source = &file.new.as_ref().unwrap_or(file.first()).source;
    let is_new_data = file.old.is_none() && !source.syntax.is_code();
    file.role != FileRole::Product && !is_new_data && !source.functions.iter().any(|it| it.is_test)
}

fn is_test_file(path: &str, changed: &[&ChangedFile]) -> bool {
    // Some runners take every file of a folder, such as `test/`.
    let is_in_such_a_folder = changed.iter().any(|file| {
        file.role == FileRole::Test
            && !paths::is_named_as_test(file.path())
            && is_beside(path, file.path())
    });
    (paths::is_named_as_test(path) || is_in_such_a_folder)
        && Syntax::of(path, "").is_code()
        && !paths::is_fixture(path)
        && !is_listed(paths::stem(path), SUPPORT)
        // Under `src`, a Rust file is one that another names with `mod`.
        && !(path.ends_with(".rs") && paths::is_in_folder(path, &["src"]))
}

/// It is changed, or named after a changed file, or the check or a changed test may load it.
fn is_needed(path: &str, diff: &Diff, check: &str) -> bool {
    let stem = paths::stem(path);
    let subject = stem
        .replace("Test", "")
        .replace("test", "")
        .replace("spec", "");
    let subject = subject.trim_matches(['_', '-', '.']);
    check.contains(stem)
        || diff.files.iter().any(|file| {
            // Go's test files share their helpers without naming each other.
            let shares_package = path.ends_with(".go") && is_beside(path, file.path());
            shares_package
                || [stem, subject].contains(&paths::stem(file.path()))
                || file.new_tests.contains(stem)
        })
}

fn is_beside(one: &str, other: &str) -> bool {
    let folder = |path: &str| path.strip_suffix(paths::file_name(path)).map(str::to_owned);
    folder(one) == folder(other) && paths::extension(one) == paths::extension(other)
}
