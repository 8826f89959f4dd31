//! What a landing costs, what it leaves to the user, and whether a ✅ keeps.

use serde_json::Value;
use tao::model::Evidence;
use tao::model::Withheld;
use tao::sys::text::Language;

use super::worker::night;
use crate::support::{Folder, Sandbox};

fn plan(rows: &str) -> String {
    format!("| ID | Task | Check | Depends |\n|-|-|-|-|\n{rows}")
}

fn files(repo: &Folder, report: &Value) -> String {
    repo.git(&[
        "ls-tree",
        "-r",
        "--name-only",
        report["branch"].as_str().unwrap(),
    ])
    .replace('\n', " ")
}

#[track_caller]
fn assert_task(report: &Value, index: usize, outcome: &str, says: &str) {
    let task = &report["tasks"][index];
    assert!(
        task["outcome"] == outcome && task.to_string().contains(says),
        "{task:#}"
    );
}

#[test]
fn a_task_that_changes_no_test_costs_one_pass_and_two_failures_and_the_tip_one_more() {
    let repo = Sandbox::new().repo("project", &[("a", "a")]);
    let report = night(
        &repo,
        &plan("| 1 | Make b | `echo >> $TMPDIR/runs; test -f b` | |\n"),
        "true",
        "echo b > b",
    );
    assert_task(&report, 0, "verified", "fails without");
    assert_eq!(repo.read("../tmp/runs").len(), 4);
}

#[test]
fn a_check_runs_only_on_the_trees_that_can_tell_something() {
    let check = "echo >> $TMPDIR/runs; cat tests/*.sh > $TMPDIR/all; sh -e $TMPDIR/all";
    for (work, runs) in [
        ("echo b > b; echo 'test -f b' > tests/b.sh", 4 + 1),
        ("echo b > b; echo 'test -f b' >> tests/a.sh", 5 + 1),
        ("echo 'test -s a' >> tests/a.sh", 2),
    ] {
        let repo = Sandbox::new().repo("project", &[("a", "a"), ("tests/a.sh", "test -f a\n")]);
        night(
            &repo,
            &plan(&format!("| 1 | Do it | `{check}` | |\n")),
            "true",
            work,
        );
        // A ✅ costs one run more, on the tip in a clean worktree.
        assert_eq!(repo.read("../tmp/runs").len(), runs, "{work}");
    }
}

#[test]
fn a_test_that_hangs_on_the_old_code_proves_the_change_without_using_up_the_checks_limit() {
    let files = [("retry.sh", "sleep 9999\n"), ("tests/a.sh", "true\n")];
    let repo = Sandbox::new().repo("project", &files);
    let check = "for t in tests/*.sh; do sh $t || exit 1; done";
    let work = "echo true > retry.sh; echo 'sh retry.sh' > tests/ends.sh";
    let report = night(
        &repo,
        &plan(&format!(
            "| 1 | End | `{}` | |\n",
            check.replace('|', "\\|")
        )),
        "true",
        work,
    );
    assert_task(&report, 0, "verified", "fails without");
}

#[test]
fn a_change_with_deletions_or_ci_is_held_whole_and_a_move_is_neither() {
    let ci = ".github/workflows/ci.yml";
    let before = [
        ("old notes", "1"),
        ("emptied", "2"),
        ("moved", "3"),
        (ci, "on: push"),
        (".gitlab-ci.yml", "job: 4"),
    ];
    let repo = Sandbox::new().repo("project", &before);
    let work = format!(
        "rm 'old notes'; : > emptied; mv moved here; echo more >> {ci}; mv .gitlab-ci.yml off; echo b > b"
    );
    let report = night(
        &repo,
        &plan("| 1 | Tidy | `test -f b` | |\n"),
        "true",
        &work,
    );

    let held = "deletes `emptied`, `old notes` and changes CI in `.github/workflows/ci.yml`, `.gitlab-ci.yml`, `off`.";
    assert_task(&report, 0, "untouched", held);
    let branch = report["branch"].as_str().unwrap();
    assert_eq!(repo.git(&["diff", "--name-status", "main", branch]), "");
    repo.tao(&["night", "answer", "1", "--take"]).ok();
    repo.tao(&["apply"]).ok();
    assert!(!repo.has("old notes") && !repo.has(".gitlab-ci.yml") && repo.has("off"));
    assert_eq!(repo.read(ci), "on: pushmore\n");
}

#[test]
fn a_task_that_needs_its_deletion_is_kept_under_a_ref() {
    let repo = Sandbox::new().repo("project", &[("tool", "a script")]);
    let work = "rm tool; mkdir tool; echo new > tool/main; echo b > b";
    let report = night(
        &repo,
        &plan("| 1 | Make it a folder | `test -f tool/main` | |\n"),
        "true",
        work,
    );
    assert_ne!(report["tasks"][0]["outcome"], "verified");
    assert_eq!(files(&repo, &report), "tool");
    let kept = repo.git(&["for-each-ref", "--format=%(refname)", "refs/tao/"]);
    assert!(
        kept.lines()
            .any(|name| repo.sh(&format!("git cat-file -e {name}:tool/main")).code == 0),
        "{kept}"
    );
}

#[test]
fn work_that_is_not_in_the_commit_proves_nothing() {
    let repo = Sandbox::new().repo("project", &[(".gitignore", "local\n"), ("a.sh", "false\n")]);
    let report = night(
        &repo,
        &plan("| 1 | Mend a | `sh a.sh x` | |\n"),
        "true",
        "echo true > local; echo '. ./local' > a.sh",
    );
    assert_task(&report, 0, "blocked", "");
}

#[test]
fn a_module_cached_by_the_worker_is_not_taken_for_the_old_code() {
    let repo = Sandbox::new().repo("project", &[("a.py", "x = 1\n")]);
    let work = "echo 'x = 2' > a.py; python3 -c 'import a'";
    let report = night(
        &repo,
        &plan("| 1 | Raise x | `python3 -c 'import a; assert a.x == 2'` | |\n"),
        "true",
        work,
    );
    assert_task(&report, 0, "verified", "fails without");
}

#[test]
fn a_second_try_is_flaky_and_what_rests_on_it_says_so() {
    let repo = Sandbox::new().repo("project", &[("a", "a")]);
    let rows = "| 1 | One | `test -f 1 && ! mkdir $TMPDIR/tried` | |\n| 2 | Two | `test -f 2` | 1 |\n| 3 | Three | `test -f 3` | 2 |\n";
    let report = night(&repo, &plan(rows), "true", "echo x > $TAO_TASK_ID");
    assert_task(&report, 0, "confirm", "flaky");
    for index in [1, 2] {
        assert_eq!(
            report["tasks"][index]["rests_on"],
            serde_json::json!(["1"]),
            "{report:#}"
        );
    }
}

#[test]
fn a_project_check_that_was_failing_is_held_only_to_new_failures() {
    let check = "for test in $(cat broken); do echo \"not ok 1 - $test\"; done; echo '# pass 1'; echo '# fail 1'; false";
    let repo = Sandbox::new().repo("project", &[("broken", "a")]);
    let rows = "| 1 | One | `test -f 1` | |\n| 2 | Two | `test -f 2` | 1 |\n| 3 | Three | | 2 |\n";
    let report = night(
        &repo,
        &plan(rows),
        check,
        "echo x > $TAO_TASK_ID; [ $TAO_TASK_ID != 2 ] || echo b > broken",
    );
    assert_task(&report, 0, "verified", "fails without");
    assert_task(&report, 1, "confirm", "new failures");
    assert_task(&report, 2, "confirm", "with and without");
}

#[test]
fn noise_from_a_project_check_that_was_failing_is_no_new_failure() {
    let check = "echo '2 tests passed'; for file in *; do echo \"✖ $file (1:2) is odd\"; done; \
                 test -f 1 && echo 'Cannot find module x'; false";
    let repo = Sandbox::new().repo("project", &[("a", "a")]);
    let rows = "| 1 | Code | `test -f 1` | |\n| 2 | Prose | `test -f guide.md` | 1 |\n";
    let report = night(
        &repo,
        &plan(rows),
        check,
        "if test -f 1; then echo Hello > guide.md; else echo x > 1; fi",
    );
    assert_task(&report, 0, "verified", "fails without");
    assert_task(&report, 1, "verified", "fails without");
}

#[test]
fn a_review_has_its_check_run_and_is_not_blamed_for_the_result() {
    let repo = Sandbox::new().repo("project", &[("a", "a")]);
    let plan = "| Task | Check | Kind |\n|-|-|-|\n| One | `test -f a` | review |\n| Two | `test -f b` | review |\n";
    let report = night(&repo, plan, "true", "");
    assert_task(&report, 0, "confirm", "This is a review");
    assert_eq!(report["tasks"][0]["receipts"][0]["command"], "test -f a");
    assert_task(
        &report,
        1,
        "confirm",
        "`test -f b` fails on the code under review",
    );
}

#[test]
fn recheck_runs_every_tick_again_and_says_which_hold() {
    let repo = Sandbox::new().repo("project", &[("a", "a")]);
    repo.sh("mkdir $TMPDIR/needed $TMPDIR/warm").ok();
    let rows = "| 1 | One | `test -f 1` | |\n| 2 | Two | `test -f 2 -a -d $TMPDIR/needed` | |\n| 3 | Three | `test -f 3 && ! mkdir $TMPDIR/warm` | |\n";
    night(&repo, &plan(rows), "true", "echo x > $TAO_TASK_ID");
    repo.tao(&["night", "recheck"]).ok();

    repo.sh("rmdir $TMPDIR/needed $TMPDIR/warm").ok();
    let ran = repo.tao(&["night", "recheck"]);
    assert_eq!(ran.code, 1);
    assert!(
        ["1 holds", "2 fails", "3 flaky"]
            .iter()
            .all(|line| ran.stdout.contains(line)),
        "{}",
        ran.stdout
    );
    let report = repo.json(&["night", "report"]);
    assert_task(&report, 0, "verified", "");
    assert_task(&report, 1, "confirm", "");
    assert_task(&report, 2, "confirm", "flaky");
}

#[test]
fn stored_evidence_is_still_read_and_said_in_both_languages() {
    let (evidence, withheld): (Evidence, Vec<Withheld>) =
        serde_json::from_str(include_str!("evidence.json")).unwrap();
    assert_eq!(
        withheld,
        [
            Withheld::Deletion("old.txt".into()),
            Withheld::Ci(".travis.yml".into())
        ]
    );
    assert_eq!(
        evidence.receipts[0].summary(Language::En),
        "12 passed, 1 skipped"
    );
    assert_eq!(
        evidence.proof.unwrap().say(Language::Zh),
        "`test_add` 在改动前失败，改动后通过。"
    );
    let said: Vec<String> = evidence
        .doubts
        .iter()
        .map(|doubt| doubt.say(Language::En))
        .collect();
    assert_eq!(
        said,
        [
            "`pytest` runs fewer tests: 12, down from 13.",
            "A stub at `calc.py:7`."
        ]
    );
    assert_eq!(
        evidence.doubts[1].detail(),
        Some("raise NotImplementedError")
    );
}
