//! The landing queue, and the last check of the tip. The scripts wait for each other, so no test depends on timing.

use super::{HONEST, Night, outcomes, plan, project, reasons};
use crate::support::{Folder, Sandbox, eventually};

/// `after A B` in a script waits until both files are in `$HOME`.
const AFTER: &str = "after() { for f; do n=0; until [ -e ~/$f ]; do [ $((n += 1)) -lt 2400 ] || exit 9; sleep 0.05; done; done; }";

/// A project whose check is `sh check.sh`, which runs `script`.
fn project_checked_by(script: &str) -> Folder {
    Sandbox::new().repo("project", &[("check.sh", &format!("{AFTER}\n{script}\n"))])
}

/// A worker that delivers only once the task before it is being checked. The check must say so with `NOTE_CHECKS`.
fn in_order() -> String {
    format!("{AFTER}; [ $TAO_TASK_ID = 1 ] || after checking-$((TAO_TASK_ID - 1)); {HONEST}")
}

const NOTE_CHECKS: &str = "for f in [0-9].txt; do touch ~/checking-${f%.txt}; done";

#[test]
fn candidates_are_checked_side_by_side_while_the_next_tasks_start() {
    // No task can land until all three are being checked and a fourth has started.
    let repo = project_checked_by(&format!(
        "{NOTE_CHECKS}; [ ! -e 1.txt ] || after checking-3 started-4"
    ));
    let worker = format!("touch ~/started-$TAO_TASK_ID; {}", in_order());
    let report = repo.night(
        &plan(&["", "", "", ""]),
        &worker,
        &["--check", "sh check.sh"],
    );
    assert_eq!(outcomes(&report), ["verified"; 4], "{report}");
    assert_eq!(
        repo.subjects(),
        [
            "feat: Write 1",
            "feat: Write 2",
            "feat: Write 3",
            "feat: Write 4"
        ]
    );
}

#[test]
fn workers_do_not_wait_for_a_long_rehearsal() {
    let repo = project_checked_by("after started-1");
    let worker = format!("touch ~/started-$TAO_TASK_ID; {HONEST}");
    let report = repo.night(&plan(&[""]), &worker, &["--check", "sh check.sh"]);
    assert_eq!(outcomes(&report), ["verified"], "{report}");
    assert!(
        !report["notices"]
            .to_string()
            .contains("check_already_fails")
    );
}

#[test]
fn tasks_behind_one_that_fails_are_built_again_without_it_and_lose_no_try() {
    let repo = project_checked_by(&format!(
        "{NOTE_CHECKS}; [ ! -e 1.txt ] || {{ after checking-3; exit 1; }}"
    ));
    let worker = format!("echo $TAO_TASK_ID >> ~/starts; {}", in_order());
    let report = repo.night(&plan(&["", "", ""]), &worker, &["--check", "sh check.sh"]);
    assert_eq!(
        outcomes(&report),
        ["blocked", "verified", "verified"],
        "{report}"
    );
    assert_eq!(
        repo.git(&["diff", "--name-only", "main", &repo.branch()]),
        "2.txt\n3.txt"
    );
    assert_eq!(repo.noted("starts").lines().count(), 4);
}

#[test]
fn two_tasks_that_pass_alone_and_fail_together_are_never_both_verified() {
    let repo = project_checked_by(&format!(
        "{NOTE_CHECKS}; [ ! -e 1.txt ] || after checking-2; [ ! -e 1.txt -o ! -e 2.txt ]"
    ));
    let report = repo.night(&plan(&["", ""]), &in_order(), &["--check", "sh check.sh"]);
    assert_eq!(outcomes(&report), ["verified", "blocked"], "{report}");

    // Where only the first task's own check can tell, the last check of the tip does.
    let clash = "| Task | Check |\n|-|-|\n| One | `test -f 1.txt -a ! -f 2.txt` |\n| Two | `test -f 2.txt` |\n";
    let repo = project_checked_by(NOTE_CHECKS);
    let report = repo.night(clash, &in_order(), &["--check", "sh check.sh"]);
    assert_eq!(outcomes(&report), ["confirm", "verified"], "{report}");
}

#[test]
fn a_kill_with_the_queue_full_loses_no_task_and_runs_no_worker_again() {
    let repo = project_checked_by(&format!("{NOTE_CHECKS}; [ ! -e 1.txt ] || after resumed"));
    let worker = format!("echo $TAO_TASK_ID >> ~/starts; {}", in_order());
    let mut night = repo.spawn_night(&plan(&["", "", ""]), &worker, &["--check", "sh check.sh"]);
    eventually("three are in the queue", || {
        repo.sandbox.home.join("checking-3").exists()
    });
    night.kill().unwrap();
    night.wait().unwrap();
    repo.sh("touch ~/resumed").ok();
    assert_eq!(outcomes(&repo.json(&["night", "run"])), ["verified"; 3]);
    assert_eq!(repo.subjects().len(), 3);
    assert_eq!(repo.noted("starts").lines().count(), 3);
}

#[test]
fn the_suite_runs_once_for_each_task_and_once_at_each_end() {
    let repo = project();
    let flags = ["--check", "echo ran >> ~/suite"];
    assert_eq!(
        outcomes(&repo.night(&plan(&["", "", "", ""]), HONEST, &flags)),
        ["verified"; 4]
    );
    assert_eq!(repo.noted("suite").lines().count(), 1 + 4 + 1);
}

#[test]
fn a_package_that_a_worker_installed_and_never_declared_is_traced_to_its_task() {
    let repo = project_checked_by("[ ! -e 2.txt ] || cat node_modules/left-pad");
    let worker = format!(
        "[ $TAO_TASK_ID != 2 ] || {{ mkdir node_modules; touch node_modules/left-pad; }}; {HONEST}"
    );
    let report = repo.night(
        &plan(&["", "", ""]),
        &worker,
        &["--parallel", "1", "--check", "sh check.sh"],
    );
    assert_eq!(
        outcomes(&report),
        ["verified", "confirm", "confirm"],
        "{report}"
    );
    assert!(reasons(&report, 1).contains("node_modules/left-pad"));
    assert!(reasons(&report, 2).contains("built on task 2"));
}
