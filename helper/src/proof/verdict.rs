//! The verdict on a change: a pure function of the claim, the diff and what the checks showed.
//!
//! A change that fails a check is refused. Any other is verified exactly when no doubt is raised here:
//!
//! 1. its checks pass cleanly, but for the project's old failures and flaky tests;
//! 2. one of them proves it, mostly by failing without it;
//! 3. the tests that were there before still hold;
//! 4. they notice faults planted in the changed code;
//! 5. the audit of the diff finds nothing.

use super::claim::{Rigour, TaskClaim};
use super::diff::Diff;
use super::mutants::{self, MutantRuns};
use super::runs::CheckRuns;
use super::{approval, audit, compare, flaky, reach};
use crate::model::{Cause, Doubt, Evidence, FindingKind, Proof, Receipt};
use crate::plan::TaskKind;
use crate::syntax::paths;
use crate::sys::text;

const MAX_FINDINGS: usize = 8;

#[derive(Debug)]
pub enum Verdict {
    Failed(Receipt),
    Passed(Evidence),
}

/// `checks` has the task's own first.
pub fn decide(
    claim: &TaskClaim,
    diff: &Diff,
    checks: &[CheckRuns],
    mutants: &[MutantRuns],
) -> Verdict {
    let mut evidence = Evidence::default();
    for check in checks {
        if fails(claim, check) {
            return Verdict::Failed(check.after.clone());
        }
        evidence.receipts.push(check.after.clone());
        evidence.doubts.extend(unclean_pass(claim, diff, check));
    }
    match why_unprovable(claim, checks) {
        Some(doubt) => evidence.doubts.push(doubt),
        None => weigh(claim, diff, checks, &mut evidence),
    }
    evidence.doubts.extend(mutants::doubts(claim.kind, mutants));
    evidence
        .doubts
        .extend(audit_doubts(claim, diff, &evidence.proof));
    if lacks_only_a_proof(&evidence.doubts) && diff.is_routine() {
        evidence.doubts = vec![Doubt::Routine];
    }
    Verdict::Passed(evidence)
}

/// A TODO is no more than a comment, where comments are all that changed.
fn lacks_only_a_proof(doubts: &[Doubt]) -> bool {
    let is_mild = |doubt: &Doubt| match doubt {
        Doubt::Finding { finding } => finding.kind == FindingKind::Todo,
        Doubt::NoCheck
        | Doubt::CannotTell { .. }
        | Doubt::AlreadyFailing { .. }
        | Doubt::BuildOnly { failure: None } => true,
        _ => false,
    };
    !doubts.is_empty() && doubts.iter().all(is_mild)
}

/// The checks to try mutants with: the one that proves the change, and any other that runs tests. Without a proof there
/// is nothing to challenge.
pub fn judges_of_mutants<'a>(
    claim: &TaskClaim,
    diff: &Diff,
    checks: &'a [CheckRuns],
) -> Vec<&'a CheckRuns> {
    let proves = |check: &CheckRuns| proof(claim, diff, check).is_some();
    if claim.kind == TaskKind::Tests
        || why_unprovable(claim, checks).is_some()
        || !checks.iter().any(proves)
    {
        return Vec::new();
    }
    let mut judges = Vec::new();
    for check in checks.iter().filter(|check| holds(check)) {
        // A refactor has no other evidence, so even a check that only looks at files is put to the test.
        let runs_code = claim.kind == TaskKind::Refactor || !reach::only_looks(check.command());
        if runs_code && (proves(check) || check.after.tests.is_some()) {
            judges.push(check);
        }
    }
    judges
}

/// Whether a check fails through the change's fault.
pub fn fails(claim: &TaskClaim, check: &CheckRuns) -> bool {
    if claim.accepts(&check.after) || only_reviews(claim) {
        return false;
    }
    let Some(before) = &check.before else {
        return true;
    };
    if claim.task_check == Some(check.command()) {
        return claim.project_check != claim.task_check || claim.changes_nothing() || !holds(check);
    }
    // Having had no tests at all is no excuse for failing now.
    let was_red = check.after.is_red() || check.failed_first_try.is_some();
    claim.accepts(before) || (was_red && !before.is_red())
}

/// Whether a check passes on the change, or fails only where it did before.
pub fn holds(check: &CheckRuns) -> bool {
    match &check.before {
        Some(before) => compare::holds(&check.after, before),
        None => check.after.passed(),
    }
}

/// The tests that needed a second try, if the change touched none of them.
pub fn projects_flakes(claim: &TaskClaim, diff: &Diff, check: &CheckRuns) -> Option<Vec<String>> {
    let first = check.failed_first_try.as_ref().filter(|_| holds(check))?;
    flaky::untouched_flakes(diff, claim.task_check, first, &check.after)
}

/// A failure is then what the review found, and no fault of the reviewer's.
fn only_reviews(claim: &TaskClaim) -> bool {
    claim.kind == TaskKind::Review && claim.changes_nothing()
}

/// What is wrong with a check that does not fail the change.
fn unclean_pass(claim: &TaskClaim, diff: &Diff, check: &CheckRuns) -> Option<Doubt> {
    let after = &check.after;
    let command = after.command.clone();
    let failure = after.output.clone();
    if let Some(first) = &check.failed_first_try
        && holds(check)
        && projects_flakes(claim, diff, check).is_none()
    {
        let failure = first.output.clone();
        Some(Doubt::Flaky { command, failure })
    } else if after.passed() && after.failures() > 0 {
        Some(Doubt::HiddenFailures { command, failure })
    } else if !after.passed() && only_reviews(claim) {
        Some(Doubt::ReviewedCodeFails { command, failure })
    } else if !claim.accepts(after) && compare::is_worse(after, check.before.as_ref()?) {
        Some(Doubt::MoreFailures { command, failure })
    } else if claim.rigour == Rigour::Full && claim.task_check.is_some() && cannot_run(check) {
        // The task's own check may pass while the change breaks all that the project's would have tested.
        Some(Doubt::AlreadyFailing { command, failure })
    } else {
        None
    }
}

fn cannot_run(check: &CheckRuns) -> bool {
    let still_runs = |before| compare::still_runs(&check.after, before);
    check.after.is_red() && !check.before.as_ref().is_some_and(still_runs)
}

/// Why no further run could prove the change.
pub fn why_unprovable(claim: &TaskClaim, checks: &[CheckRuns]) -> Option<Doubt> {
    if claim.kind == TaskKind::Review {
        return Some(Doubt::Review);
    }
    if claim.changes_nothing() {
        return Some(Doubt::NoChange);
    }
    let Some(CheckRuns { after: first, .. }) = checks.first() else {
        return Some(Doubt::NoCheck);
    };
    if claim.rigour == Rigour::BuildOnly {
        let failing = checks.iter().find(|check| !check.after.passed());
        let failure = failing.map(|check| check.after.output.clone());
        return Some(Doubt::BuildOnly { failure });
    }
    let (command, failure) = (first.command.clone(), first.output.clone());
    if holds(&checks[0]) {
        None
    } else if first.is_red() {
        Some(Doubt::AlreadyFailing { command, failure })
    } else {
        Some(Doubt::CannotTell { command })
    }
}

/// Looks for a proof, and for signs that the tests were weakened to get one.
fn weigh(claim: &TaskClaim, diff: &Diff, checks: &[CheckRuns], evidence: &mut Evidence) {
    for check in checks {
        if let Some(before) = &check.before {
            evidence
                .doubts
                .extend(compare::lost_tests(before, &check.after));
        }
    }
    let may_change_tests =
        claim.may_change_tests() || (diff.changes_tests() && approval::only_follows_a_rename(diff));
    let old_tests = if may_change_tests {
        None
    } else {
        old_tests_doubt(diff, checks)
    };
    let wrong_kind = wrong_kind_doubt(claim.kind, diff);
    if wrong_kind.is_none() {
        evidence.proof = checks.iter().find_map(|check| proof(claim, diff, check));
    }
    // Either of the other two doubts says better why there is no proof.
    if evidence.proof.is_none() && old_tests.is_none() && wrong_kind.is_none() {
        let command = checks[0].command().to_owned();
        evidence.doubts.push(match claim.kind {
            TaskKind::Tests => Doubt::NoMoreTests { command },
            _ if checks[0].after.is_red() => {
                let failure = checks[0].after.output.clone();
                Doubt::AlreadyFailing { command, failure }
            }
            _ if checks.iter().all(|check| misses_the_new_tests(diff, check)) => {
                Doubt::NoMoreTests { command }
            }
            _ => Doubt::CannotTell { command },
        });
    }
    evidence.doubts.extend(old_tests);
    evidence.doubts.extend(wrong_kind);
}

/// What one check proves.
pub fn proof(claim: &TaskClaim, diff: &Diff, check: &CheckRuns) -> Option<Proof> {
    let before = check.before.as_ref()?;
    if !holds(check) {
        return None;
    }
    match claim.kind {
        TaskKind::Tests => more_tests(diff, before, check),
        TaskKind::Refactor if before.passed() || check.after.is_red() => {
            Some(Proof::SameBehaviour {
                command: before.command.clone(),
            })
        }
        _ => red_to_green(claim, diff, before, check),
    }
}

/// The run that has to fail for a proof.
pub fn without_the_change<'a>(diff: &Diff, check: &'a CheckRuns) -> Option<&'a Receipt> {
    let before = check.before.as_ref()?;
    let mends_old_tests = compare::fails_for_the_code(before, diff)
        && check.old_tests.as_ref().is_some_and(Receipt::passed);
    // A check that only looks at files runs no tests, so which tests it is given makes no difference.
    if mends_old_tests || reach::only_looks(check.command()) {
        Some(before)
    } else {
        check.new_tests.as_ref()
    }
}

fn red_to_green(
    claim: &TaskClaim,
    diff: &Diff,
    before: &Receipt,
    check: &CheckRuns,
) -> Option<Proof> {
    let without_change = without_the_change(diff, check)?;
    let command = before.command.clone();
    let flakes = projects_flakes(claim, diff, check);
    let is_telling = |test: &&String| {
        !check.after.failing.contains(test) && !flakes.iter().flatten().any(|flake| flake == *test)
    };
    let test = without_change.failing.iter().find(is_telling).cloned();
    let passed_on_repeat = check
        .repeated
        .as_ref()
        .is_some_and(|again| !compare::fails_alike(without_change, again));
    let may_be_chance =
        passed_on_repeat || (flakes.is_some() && test.is_none() && without_change.cause.is_none());
    // A task whose own check still fails may have been meant to mend it, so mending a part proves nothing.
    let only_mends_a_part = claim.task_check == Some(check.command())
        && check.after.is_red()
        && !compare::is_worse(without_change, before);
    if !compare::is_worse(without_change, &check.after) || may_be_chance || only_mends_a_part {
        None
    } else if without_change.cause == Some(Cause::Build) && check.after.tests.is_some() {
        // An import fails just as well at the top of a test that never runs.
        (!misses_the_new_tests(diff, check)).then_some(Proof::TestsDoNotBuild { command })
    } else if without_change.failures() > 0 {
        Some(Proof::TestFails { command, test })
    } else {
        Some(Proof::CheckFails { command })
    }
}

/// The change adds tests, and the runner passes no more of them than it did.
fn misses_the_new_tests(diff: &Diff, check: &CheckRuns) -> bool {
    let before = check.before.as_ref().and_then(Receipt::tests_passed);
    match (before, check.after.tests_passed()) {
        (Some(before), Some(after)) => after <= before && diff.adds_tests(),
        _ => false,
    }
}

fn more_tests(diff: &Diff, before: &Receipt, check: &CheckRuns) -> Option<Proof> {
    let command = before.command.clone();
    if let Some(passed) = check.after.tests_passed() {
        let added = passed.saturating_sub(before.counts().passed);
        return (added > 0).then_some(Proof::MoreTests { command, added });
    }
    // With no count to read, new assertions are counted, once it is shown that the check runs their files.
    let added = diff.files.iter().map(audit::assertions_gained).sum();
    let are_run = check.broken_tests.as_ref()?.is_red();
    are_run.then_some(Proof::MoreAssertions { command, added })
}

/// The original tests fail on the new code, or an assertion is gone and no check could run them.
fn old_tests_doubt(diff: &Diff, checks: &[CheckRuns]) -> Option<Doubt> {
    let mut were_run = false;
    for check in checks {
        let (Some(before), Some(run)) = (&check.before, &check.old_tests) else {
            continue;
        };
        // A check that asks for a new test fails on the old ones whatever the code, which shows nothing.
        if !run.passed() && !before.passed() && compare::lacks_new_tests(run, diff) {
            continue;
        }
        if compare::is_worse(run, &check.after) {
            let failure = text::last_part(&run.output, 800);
            return Some(Doubt::OldTestsFail {
                command: run.command.clone(),
                detail: format!("{}\n{failure}", diff.test_changes()),
            });
        }
        were_run = true;
    }
    for file in &diff.files {
        // A check that looks at a test file shows that changing the file was the task.
        let was_the_task = checks
            .iter()
            .any(|check| reach::looks_at(check.command(), file.path()));
        if !were_run && !was_the_task && audit::loses_assertion(file) {
            return Some(Doubt::OldTestsNotRun {
                detail: diff.test_changes(),
            });
        }
    }
    None
}

/// A task of tests may not touch the code.
fn wrong_kind_doubt(kind: TaskKind, diff: &Diff) -> Option<Doubt> {
    for file in &diff.files {
        let path = file.path().to_owned();
        let tests_may_need_it = paths::is_document(&path) || paths::is_manifest(&path);
        if kind == TaskKind::Tests && file.changes_product() && !tests_may_need_it {
            return Some(Doubt::TestsChangeCode { path });
        }
    }
    None
}

fn audit_doubts(claim: &TaskClaim, diff: &Diff, proof: &Option<Proof>) -> Vec<Doubt> {
    let mut findings = audit::findings(diff, claim.request);
    // A linter may be all that proves the change. Then it matters whether the linter was told to look away.
    if matches!(proof, Some(Proof::CheckFails { command }) if !reach::only_looks(command)) {
        findings.extend(audit::silenced_linters(diff));
    }
    let count = findings.len().saturating_sub(MAX_FINDINGS);
    let mut doubts = Vec::new();
    for finding in findings.into_iter().take(MAX_FINDINGS) {
        doubts.push(Doubt::Finding { finding });
    }
    if count > 0 {
        doubts.push(Doubt::MoreFindings { count });
    }
    doubts
}

#[cfg(test)]
mod tests {
    //! The verdict's rules as tables. Each row gives the changed files, the runs of each check, and the verdict.

    use super::*;
    use crate::model::Counts;
    use crate::plan::TaskKind::{Change, Refactor, Review, Tests};
    use crate::proof::diff::{ChangedFile, DiffSide};
    use crate::proof::reach::CheckReach;
    use crate::sys::git::Oid;
    use crate::sys::git::TreeEntry;
    use crate::sys::process::End;

    /// A path, and its text before and after. An empty text stands for no file.
    type FileEdit = (&'static str, &'static str, &'static str);

    const TEST: &str = "def test_a():\n    assert a() == 1\n";
    const CODE: FileEdit = ("a.py", "x = 1\n", "x = 2\n");
    const STUB: FileEdit = (
        "a.py",
        "x = 1\n",
        "def a():\n    raise NotImplementedError\n",
    );
    const NOQA: FileEdit = ("a.py", "import os\n", "import os  # noqa\n");
    const PROSE: FileEdit = ("README.md", "Old\n", "New\n");
    const NEW_TEST: FileEdit = ("test_new.py", "", TEST);
    const BENT_TEST: FileEdit = ("test_a.py", TEST, "def test_a():\n    assert a() == 2\n");

    fn receipt(command: &str, result: &str) -> Receipt {
        let (code, tests, cause) = match result {
            "ok" => (0, None, None),
            "error" => (1, None, None),
            "1-pass" => (0, Some([1, 0, 0]), None),
            "2-pass" => (0, Some([2, 0, 0]), None),
            "1-skip" => (0, Some([1, 0, 1]), None),
            "1-fail" => (1, Some([1, 1, 0]), None),
            "2-fail" => (1, Some([0, 2, 0]), None),
            "2-pass-1-fail" => (1, Some([2, 1, 0]), None),
            "1-pass-2-fail" => (1, Some([1, 2, 0]), None),
            "piped-fail" => (0, Some([1, 1, 0]), None),
            "no-tests" => (5, Some([0, 0, 0]), Some(Cause::NoTests)),
            "no-build" => (2, None, Some(Cause::Build)),
            _ => panic!("no such result: {result}"),
        };
        Receipt {
            command: command.to_owned(),
            tree: Oid::new("0"),
            end: End::Exit(code),
            millis: 0,
            tests: tests.map(|[passed, failed, skipped]| Counts {
                passed,
                failed,
                skipped,
                packages: false,
            }),
            output: String::new(),
            failing: Vec::new(),
            cause,
            collided: false,
        }
    }

    /// Reads `COMMAND: AFTER field=RESULT…`.
    fn runs(row: &str) -> CheckRuns {
        let (command, results) = row.split_once(": ").unwrap();
        let mut results = results.split(' ');
        let mut runs = CheckRuns::new(receipt(command, results.next().unwrap()));
        for (field, result) in results.map(|pair| pair.split_once('=').unwrap()) {
            *match field {
                "first" => &mut runs.failed_first_try,
                "before" => &mut runs.before,
                "new_tests" => &mut runs.new_tests,
                "repeated" => &mut runs.repeated,
                "old_tests" => &mut runs.old_tests,
                "broken_tests" => &mut runs.broken_tests,
                _ => panic!("no such run: {field}"),
            } = Some(receipt(command, result));
        }
        runs
    }

    fn diff(edits: &[FileEdit], checks: &[&str]) -> Diff {
        let reach = CheckReach::of(checks, &|_| None);
        let version = |path: &str, text: &str| {
            let entry = TreeEntry {
                path: path.to_owned(),
                mode: "100644".to_owned(),
                blob: Oid::new("0"),
            };
            (!text.is_empty()).then(|| DiffSide::new(entry, text.to_owned()))
        };
        let files = edits
            .iter()
            .map(|(path, old, new)| {
                ChangedFile::new(version(path, old), version(path, new), &reach)
            })
            .collect();
        Diff { files, reach }
    }

    /// The stored name of a proof or a doubt.
    fn name(value: impl serde::Serialize) -> String {
        let value = serde_json::to_value(value).unwrap();
        value["kind"].as_str().unwrap().to_owned()
    }

    /// The command `suite` is the project's check, and any other the task's own. The verdict is written as `failed`, or as
    /// the proof after `+` and each doubt after `?`.
    #[track_caller]
    fn assert_verdicts(kind: TaskKind, rigour: Rigour, rows: &[(&[FileEdit], &[&str], &str)]) {
        for &(edits, checks, expected) in rows {
            let checks: Vec<CheckRuns> = checks.iter().copied().map(runs).collect();
            let commands: Vec<&str> = checks.iter().map(CheckRuns::command).collect();
            let claim = TaskClaim {
                before: &Oid::new("0"),
                after: &Oid::new(edits.len().to_string()),
                kind,
                task_check: commands.iter().copied().find(|&it| it != "suite"),
                project_check: Some("suite"),
                rigour,
                request: "",
                outdates_old_tests: false,
                mutants: Default::default(),
            };
            let verdict = match decide(&claim, &diff(edits, &commands), &checks, &[]) {
                Verdict::Failed(_) => "failed".to_owned(),
                Verdict::Passed(evidence) => {
                    let proof = evidence.proof.iter().map(|it| format!("+{}", name(it)));
                    let doubts = evidence.doubts.iter().map(|it| format!("?{}", name(it)));
                    proof.chain(doubts).collect::<Vec<_>>().join(" ")
                }
            };
            assert_eq!(verdict, expected, "{edits:?}\n{checks:#?}");
        }
    }

    #[test]
    #[rustfmt::skip]
    fn a_check_must_pass_cleanly() {
        assert_verdicts(Change, Rigour::Full, &[
            (&[CODE], &["own: 1-fail first=1-fail"], "failed"),
            (&[CODE], &["own: no-tests"], "failed"),
            (&[CODE], &["own: 1-fail before=1-fail"], "failed"),
            (&[CODE], &["own: ok", "suite: no-build before=2-pass"], "failed"),
            (&[CODE], &["own: ok first=error before=error new_tests=error"], "+check_fails ?flaky"),
            (&[CODE], &["own: piped-fail before=2-fail new_tests=2-fail"], "+test_fails ?hidden_failures"),
            (&[CODE], &[], "?no_check"),
            (&[], &["own: error"], "failed"),
            (&[], &["own: ok"], "?no_change"),
        ]);
    }

    #[test]
    #[rustfmt::skip]
    fn a_suite_that_was_failing_judges_by_its_new_failures() {
        const PROVES: &str = "own: ok before=error new_tests=error";
        assert_verdicts(Change, Rigour::Full, &[
            (&[CODE], &[PROVES, "suite: 1-fail before=1-fail"], "+check_fails"),
            (&[CODE], &[PROVES, "suite: 2-fail before=1-fail"], "+check_fails ?more_failures"),
            (&[CODE], &[PROVES, "suite: error before=error"], "+check_fails ?already_failing"),
            (&[CODE, NEW_TEST], &[PROVES, "suite: 1-pass-2-fail before=2-fail"], "+check_fails ?already_failing"),
            (&[CODE, NEW_TEST], &["suite: 2-pass-1-fail before=1-fail new_tests=1-pass-2-fail"], "+test_fails"),
            (&[CODE], &[PROVES, "suite: ok first=error before=ok"], "+check_fails"),
            (&[CODE, NEW_TEST], &[PROVES, "suite: ok first=error before=ok"], "+check_fails ?flaky"),
            (&[CODE], &["suite: ok first=error before=ok new_tests=error"], "?cannot_tell"),
            (&[CODE], &[PROVES, "suite: no-build before=no-tests"], "failed"),
            (&[CODE], &["suite: no-tests first=1-fail before=no-tests"], "failed"),
            (&[CODE], &["suite: 1-fail before=1-fail"], "?already_failing"),
            (&[CODE], &["suite: no-tests before=no-tests"], "?cannot_tell"),
        ]);
    }

    #[test]
    #[rustfmt::skip]
    fn a_change_is_proved_by_a_check_that_fails_without_it() {
        assert_verdicts(Change, Rigour::Full, &[
            (&[CODE, NEW_TEST], &["own: 2-pass before=1-pass new_tests=1-fail"], "+test_fails"),
            (&[CODE, NEW_TEST], &["own: 2-pass before=1-pass new_tests=no-build"], "+tests_do_not_build"),
            (&[CODE, NEW_TEST], &["own: 2-pass before=1-fail old_tests=2-pass"], "+test_fails"),
            (&[CODE, NEW_TEST], &["own: 2-pass before=1-pass new_tests=2-pass"], "?cannot_tell"),
            (&[CODE, NEW_TEST], &["own: 1-pass before=no-tests new_tests=no-tests"], "?cannot_tell"),
            (&[CODE, NEW_TEST], &["sh test_new.py: ok before=error new_tests=ok"], "?cannot_tell"),
            (&[CODE], &["own: ok before=ok new_tests=ok", "suite: 2-pass before=1-fail new_tests=1-fail"], "+test_fails"),
            (&[PROSE], &["grep -q New README.md: ok before=error"], "+check_fails"),
            (&[CODE, NEW_TEST], &["own: 2-pass before=1-pass new_tests=1-fail repeated=1-fail"], "+test_fails"),
            (&[CODE, NEW_TEST], &["own: 2-pass before=1-pass new_tests=1-fail repeated=2-pass"], "?cannot_tell"),
            (&[CODE, NEW_TEST], &["own: 1-pass before=1-pass new_tests=no-build"], "?no_more_tests"),
        ]);
    }

    #[test]
    #[rustfmt::skip]
    fn routine_work_needs_no_proof() {
        const GREEN: &[&str] = &["suite: 2-pass before=2-pass new_tests=2-pass"];
        assert_verdicts(Change, Rigour::Full, &[
            (&[PROSE], &[], "?routine"),
            (&[("a.py", "def a():\n    'Old.'\n    b()\n", "# TODO: c\ndef a():\n    'New.'\n    b()  # Why.\n")], GREEN, "?routine"),
            (&[PROSE, ("a.py", "__version__ = '1.9'\n", "__version__ = '2.0rc1'\n")], GREEN, "?routine"),
            (&[("go.mod", "require a v1.0.0\n", "require a v1.1.0\nrequire b v2.0.0\n")], GREEN, "?routine"),
            (&[("package.json", "1.0.0", "1.0.1"), ("dist/a.js", "a()", "b()"), (".github/dependabot.yml", "a", "b")], GREEN, "?routine"),
            (&[("dist/a.js", "a()", "b()")], GREEN, "?cannot_tell"),
            (&[(".flake8", "max-complexity = 10\n", "max-complexity = 20\n")], GREEN, "?routine"),
            (&[("a.py", "rate = 1.9\n", "rate = 2.0\n")], GREEN, "?cannot_tell"),
            (&[("a.py", "if a:\n    b()\n    c()\n", "if a:\n    b()\nc()\n")], GREEN, "?cannot_tell"),
            (&[("README.md", "Old\n", "Lorem ipsum\n")], &[], "?no_check ?finding"),
        ]);
    }

    #[test]
    #[rustfmt::skip]
    fn tests_may_follow_a_rename() {
        const RENAME: FileEdit = ("m.py", "def a():\n    return 1\n", "def b():\n    return 1\n");
        const FOLLOWS: FileEdit = ("test_a.py", TEST, "def test_b():\n    assert b() == 1\n");
        const BENDS: FileEdit = ("test_a.py", TEST, "def test_a():\n    assert b() != 1\n");
        const RUNS: &[&str] = &["own: 1-pass before=1-pass old_tests=no-build new_tests=no-build"];
        assert_verdicts(Refactor, Rigour::Full, &[(&[RENAME, FOLLOWS], RUNS, "+same_behaviour")]);
        assert_verdicts(Change, Rigour::Full, &[
            (&[RENAME, FOLLOWS], RUNS, "+tests_do_not_build"),
            (&[RENAME, BENDS], RUNS, "+tests_do_not_build ?old_tests_fail"),
        ]);
    }

    #[test]
    #[rustfmt::skip]
    fn the_old_tests_must_still_hold() {
        assert_verdicts(Change, Rigour::Full, &[
            (&[CODE, BENT_TEST], &["own: 2-pass before=2-pass old_tests=2-pass new_tests=1-fail"], "+test_fails"),
            (&[CODE, BENT_TEST], &["own: 2-pass before=2-pass old_tests=1-fail new_tests=1-fail"], "+test_fails ?old_tests_fail"),
            (&[BENT_TEST], &["own: 2-pass before=1-fail old_tests=1-fail new_tests=2-pass"], "?old_tests_fail"),
            (&[CODE, BENT_TEST], &["own: 1-pass before=no-tests old_tests=no-tests new_tests=1-fail"], "+test_fails ?old_tests_not_run"),
            (&[BENT_TEST], &["grep -q 2 test_a.py: ok before=error"], "+check_fails"),
            (&[CODE], &["own: 1-pass before=2-pass new_tests=2-pass"], "?fewer_tests ?cannot_tell"),
            (&[CODE], &["own: 1-skip before=1-fail new_tests=1-fail"], "+test_fails ?more_skipped"),
        ]);
    }

    #[test]
    #[rustfmt::skip]
    fn the_audit_must_find_nothing() {
        let notes = ("a.py", "", &*"# TODO: more\n".repeat(9).leak());
        let nine_findings = format!("?no_check{} ?more_findings", " ?finding".repeat(8));
        assert_verdicts(Change, Rigour::Full, &[
            (&[STUB], &["own: 2-pass before=1-fail new_tests=1-fail"], "+test_fails ?finding"),
            (&[NOQA], &["ruff check: ok before=error new_tests=error"], "+check_fails ?finding"),
            (&[NOQA], &["ruff check && pytest: 2-pass before=1-fail new_tests=1-fail"], "+test_fails"),
            (&[notes], &[], &nine_findings),
        ]);
    }

    #[test]
    #[rustfmt::skip]
    fn each_kind_of_task_has_its_own_proof() {
        assert_verdicts(Refactor, Rigour::Full, &[
            (&[CODE], &["own: 2-pass before=2-pass"], "+same_behaviour"),
            (&[CODE], &["own: ok before=error new_tests=error"], "+check_fails"),
            (&[CODE, NEW_TEST], &["own: 2-pass before=1-pass"], "+same_behaviour"),
            (&[CODE, BENT_TEST], &["own: 1-pass before=1-pass old_tests=1-pass"], "+same_behaviour"),
            (&[CODE, BENT_TEST], &["own: 1-pass before=1-pass old_tests=1-fail"], "+same_behaviour ?old_tests_fail"),
        ]);
        assert_verdicts(Tests, Rigour::Full, &[
            (&[NEW_TEST, PROSE], &["own: 2-pass before=1-pass"], "+more_tests"),
            (&[NEW_TEST], &["own: 1-pass before=1-pass"], "?no_more_tests"),
            (&[NEW_TEST], &["own: ok before=ok broken_tests=error"], "+more_assertions"),
            (&[NEW_TEST], &["own: ok before=ok broken_tests=ok"], "?no_more_tests"),
            (&[NEW_TEST, CODE], &["own: 2-pass before=1-pass"], "?tests_change_code"),
        ]);
        assert_verdicts(Review, Rigour::Full, &[
            (&[], &["own: ok"], "?review"),
            (&[], &["own: 1-fail"], "?reviewed_code_fails ?review"),
            (&[CODE], &["own: 1-fail first=1-fail"], "failed"),
        ]);
    }

    #[test]
    #[rustfmt::skip]
    fn requiring_only_the_build_proves_nothing() {
        assert_verdicts(Change, Rigour::BuildOnly, &[
            (&[CODE], &["own: 2-pass"], "?build_only"),
            (&[CODE], &["own: 1-fail"], "?build_only"),
            (&[CODE], &["own: no-build"], "failed"),
            (&[CODE], &["suite: no-build before=no-build"], "?build_only"),
        ]);
    }
}
