//! What a failure means, and what two runs of one check show side by side.

use super::diff::{Diff, FileRole};
use super::reach;
use crate::model::{Cause, Doubt, Receipt};
use crate::syntax::paths;

/// Whether a run with the old tests failed, and not merely by asking for the new ones.
pub fn fails_for_the_code(run: &Receipt, diff: &Diff) -> bool {
    run.is_red() && !lacks_new_tests(run, diff)
}

/// Whether a run with the old tests failed by asking for the new ones, or may have.
pub fn lacks_new_tests(run: &Receipt, diff: &Diff) -> bool {
    if run.failures() > 0 && run.cause.is_none() {
        return false;
    }
    if run.cause == Some(Cause::NoTests) {
        return true;
    }
    // With no runner's account, the command itself has to show it.
    let greps_the_tests = run.command.contains("| grep") && diff.changes_tests();
    if run.tests.is_none() && (greps_the_tests || filters_for_new_tests(&run.command, diff)) {
        return true;
    }
    let (mut names_new_folder, mut names_old_folder) = (false, false);
    for file in diff.files.iter().filter(|it| it.role != FileRole::Product) {
        let path = file.path();
        let names_folder = words(&run.command).any(|word| paths::is_in_folder(path, &[word]));
        if file.old.as_ref().is_some_and(|old| old.entry.path == path) {
            names_old_folder |= names_folder;
            if reach::looks_at(&run.command, path) {
                return true;
            }
        } else {
            names_new_folder |= names_folder;
            if names_file(&run.command, path) || names_file(&run.output, path) {
                return true;
            }
        }
    }
    run.tests.is_none() && names_new_folder && !names_old_folder
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_whitespace() || "/'\":".contains(c))
}

/// By its name, or as a module such as `tests.test_sum`.
fn names_file(text: &str, path: &str) -> bool {
    let stem = paths::stem(path);
    let is_distinct = paths::is_named_as_test(path) && stem.len() > "tests".len();
    words(text).any(|word| {
        word == paths::file_name(path) || (is_distinct && word.split('.').any(|part| part == stem))
    })
}

/// Whether the check filters by a name that only the new tests hold. This needs no knowledge of the runner.
fn filters_for_new_tests(check: &str, diff: &Diff) -> bool {
    reach::filters(check).iter().any(|name| {
        diff.files.iter().any(|file| file.new_tests.contains(name))
            && !diff.files.iter().any(|file| file.old_tests.contains(name))
    })
}

/// Whether a run fails in a way that another did not. Of two that fail, only a runner's own account can show it.
pub fn is_worse(new: &Receipt, old: &Receipt) -> bool {
    if !new.is_red() || !old.is_red() {
        return new.is_red();
    }
    let had_passed = old.counts().passed;
    if old.cause == Some(Cause::Build) && had_passed == 0 {
        return false;
    }
    let stops_building = new.cause == Some(Cause::Build)
        && old.cause.is_none()
        && new.counts().passed < had_passed.max(1);
    let stops_testing = old.tests.is_some() && new.tests.is_none();
    // Names can be compared only if the old run named all its failures.
    let has_new_name = old.failing.len() as u32 >= old.failures()
        && new.failures() > 0
        && new.failing.iter().any(|name| !old.failing.contains(name));
    stops_building || stops_testing || new.failures() > old.failures() || has_new_name
}

/// Whether a run passes, or is of a suite that still runs and has only its old failures.
pub fn holds(new: &Receipt, old: &Receipt) -> bool {
    new.passed() || (still_runs(new, old) && !is_worse(new, old))
}

/// Whether a check that fails before and after a change is seen to run the old tests. That the change's own tests pass
/// does not show it: the old ones may all fail for want of a file or a service.
pub fn still_runs(new: &Receipt, old: &Receipt) -> bool {
    new.is_partly_red() && (old.is_partly_red() || new.failures() < old.failures())
}

/// Whether a second run bears a failure out.
pub fn fails_alike(first: &Receipt, second: &Receipt) -> bool {
    let shares_a_test = first
        .failing
        .iter()
        .any(|test| second.failing.contains(test));
    second.is_red() && !second.collided && (shares_a_test || first.failing.is_empty())
}

/// Fewer tests run, or more skipped.
pub fn lost_tests(old: &Receipt, new: &Receipt) -> Option<Doubt> {
    let (before, after) = (old.tests?, new.counts());
    let are_comparable = match new.tests {
        Some(_) => before.packages == after.packages,
        // A count that has vanished is zero, unless the check is one of those that count only when a test fails.
        None => old.passed() || !old.failing.is_empty(),
    };
    if !are_comparable || old.cause.is_some() || !holds(new, old) {
        return None;
    }
    let command = new.command.clone();
    // With a filter, some runners count every test that it leaves out as skipped.
    let is_filtered = command
        .split(' ')
        .any(|word| word == "-t" || word.contains("name-pattern") || word.contains("NamePattern"));
    // A red run may stop early, and may count one test's failure several times.
    let skips_more = after.skipped > before.skipped && (old.passed() || after.ran() < before.ran());
    let ran_at_least = before.passed + before.failed.min(1);
    if skips_more && !is_filtered {
        Some(Doubt::MoreSkipped {
            command,
            before: before.skipped,
            after: after.skipped,
        })
    } else if after.ran() < ran_at_least {
        Some(Doubt::FewerTests {
            command,
            before: before.ran(),
            after: after.ran(),
        })
    } else {
        None
    }
}
