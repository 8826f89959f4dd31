//! What a failure means, and what two runs of one check show side by side.

use super::diff::{Diff, File, Role};
use super::reach;
use crate::model::{Cause, Doubt, Proof, Receipt};
use crate::syntax::paths;
use crate::sys::process::End;

/// It failed, and not merely for want of tests to run.
pub fn is_red(receipt: &Receipt) -> bool {
    !receipt.passed() && receipt.end != End::Cancelled && receipt.cause != Some(Cause::NoTests)
}

pub fn red_to_green(without: &Receipt, with: &Receipt) -> Option<Proof> {
    let command = with.command.clone();
    is_red(without).then(|| match without.cause {
        Some(Cause::Build) if with.tests.is_some() => Proof::TestsDoNotBuild { command },
        _ if without.failures() > 0 => Proof::TestFails {
            command,
            test: without.failing.first().cloned(),
        },
        _ => Proof::CheckFails { command },
    })
}

/// Whether a run on a tree with the old tests failed by asking for the new ones, or may have.
pub fn lacks_new_tests(receipt: &Receipt, diff: &Diff) -> bool {
    if receipt.failures() > 0 && receipt.cause.is_none() {
        return false;
    } else if receipt.cause == Some(Cause::NoTests)
        || (receipt.command.contains("| grep")
            && receipt.tests.is_none()
            && diff.files.iter().any(File::changes_tests))
        || (receipt.tests.is_none() && selects_new_tests(&receipt.command, diff))
    {
        return true;
    }
    let words = |text| str::split(text, |c: char| c.is_whitespace() || "/'\":".contains(c));
    let is_asked_for = |path: &str| {
        let stem = Some(paths::stem(path))
            .filter(|stem| paths::is_named_as_test(path) && stem.len() > "tests".len());
        let mut said = words(&receipt.command).chain(words(&receipt.output));
        said.any(|word| word == paths::name(path) || word.split('.').any(|part| Some(part) == stem))
    };
    let in_named_folder = |path: &str| {
        path.rsplit('/')
            .skip(1)
            .any(|folder| words(&receipt.command).any(|word| word == folder))
    };
    let tests = diff.files.iter().filter(|file| file.role != Role::Product);
    let (old, new): (Vec<&File>, Vec<&File>) = tests.partition(|file| {
        file.old
            .as_ref()
            .is_some_and(|old| old.entry.path == file.path())
    });
    new.iter().any(|file| is_asked_for(file.path()))
        || (new.iter().any(|file| in_named_folder(file.path()))
            && !old.iter().any(|file| in_named_folder(file.path()))
            && receipt.tests.is_none())
        || old
            .iter()
            .any(|file| reach::looks_at(&receipt.command, file.path()))
}

/// Whether the check filters by a name that only the new tests hold. This needs no knowledge of the runner.
fn selects_new_tests(check: &str, diff: &Diff) -> bool {
    let tests: Vec<[String; 2]> = diff.files.iter().map(File::tests).collect();
    reach::filters(check).iter().any(|name| {
        tests.iter().any(|[_, new]| new.contains(name))
            && !tests.iter().any(|[old, _]| old.contains(name))
    })
}

/// Whether a failing run fails in a way that another did not. Of two that fail, only a runner's own account can show it.
pub fn is_worse(new: &Receipt, old: &Receipt) -> bool {
    if !is_red(new) || !is_red(old) {
        return is_red(new);
    }
    let [passed, had_passed] = [new, old].map(|run| run.tests.map_or(0, |tests| tests.passed));
    if old.cause == Some(Cause::Build) && had_passed == 0 {
        return false;
    }
    let stops_building =
        new.cause == Some(Cause::Build) && old.cause.is_none() && passed < had_passed.max(1);
    let all_named = old.failing.len() as u32 >= old.failures();
    stops_building
        || (old.tests.is_some() && new.tests.is_none())
        || new.failures() > old.failures()
        || (all_named
            && new.failures() > 0
            && new.failing.iter().any(|name| !old.failing.contains(name)))
}

/// Fewer tests run, or more skipped.
pub fn shrinkage(old: &Receipt, new: &Receipt) -> Option<Doubt> {
    let command = new.command.clone();
    let before = old.tests.filter(|_| old.cause.is_none() && new.passed())?;
    // A count that has vanished is none, unless the check is one of those that count only when a test fails.
    let after = new
        .tests
        .or((old.passed() || !old.failing.is_empty()).then(Default::default))?;
    if new.tests.is_some() && before.packages != after.packages {
        return None;
    }
    // A red run may stop early, and may count one test's failure several times.
    let at_least = before.passed + before.failed.min(1);
    // With a filter, some runners count every test that it leaves out as skipped.
    let is_filtered = command
        .split(' ')
        .any(|word| word == "-t" || word.contains("name-pattern") || word.contains("NamePattern"));
    if after.skipped > before.skipped
        && !is_filtered
        && (old.passed() || after.ran() < before.ran())
    {
        Some(Doubt::MoreSkipped {
            command,
            before: before.skipped,
            after: after.skipped,
        })
    } else {
        (after.ran() < at_least).then_some(Doubt::FewerTests {
            command,
            before: before.ran(),
            after: after.ran(),
        })
    }
}
