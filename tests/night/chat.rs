//! The chat driver's steps, called as a model with no hooks would call them.

use super::*;
use crate::support::eventually;

fn started(step: &Value) -> Vec<&str> {
    step["start"]
        .as_array()
        .unwrap()
        .iter()
        .map(|start| start["id"].as_str().unwrap())
        .collect()
}

/// Does a task as its sub-agent would, and lands it.
fn work(repo: &Folder, id: &str, flags: &[&str]) -> Ran {
    let brief = repo.json(&["night", "brief", id]);
    repo.write(
        &format!("{}/{id}.txt", brief["worktree"].as_str().unwrap()),
        id,
    );
    repo.tao_fed(
        &[&["night", "land", id], flags].concat(),
        "Wrote the file.\nSTATUS: DONE\n",
    )
    .ok()
}

#[test]
fn tasks_go_three_at_a_time_in_dependency_order_and_never_two_on_one_file() {
    let repo = project();
    let plan = "| ID | Task | Depends | Files |\n|-|-|-|-|\n| 1 | a | | src |\n| 2 | b | | ./src/b.rs |\n| 3 | c | 1 | |\n\
                | 4 | d | | src2 |\n| 5 | e | | |\n| 6 | f | | |\n";
    repo.tao_fed(&["night", "start", "-", "--no-review"], plan)
        .ok();
    assert_eq!(started(&repo.json(&["night", "next"])), ["1", "4", "5"]);
    assert_eq!(started(&work(&repo, "4", &["--json"]).json()), ["6"]);
    assert_eq!(started(&work(&repo, "1", &["--json"]).json()), ["2"]);
    assert_eq!(started(&work(&repo, "5", &["--json"]).json()), ["3"]);
    let brief = repo.tao(&["night", "brief", "3"]).ok().stdout;
    for wanted in [
        "# Task 3: c",
        "Task 1: a",
        "1.txt",
        "Wrote the file.",
        "Never stop to ask",
        "STATUS: DONE | PARTIAL | BLOCKED",
    ] {
        assert!(brief.contains(wanted), "{wanted} in {brief}");
    }
}

#[test]
fn a_task_that_passes_costs_one_short_answer_and_landing_twice_is_harmless() {
    let repo = project();
    let good_night = repo
        .tao_fed(
            &["night", "start", "-", "--no-review", "--check", "true"],
            &plan(&[""; 4]),
        )
        .ok()
        .stdout;
    assert!(
        good_night.contains("Good night. 4 tasks on night/")
            && good_night.contains("a check can prove it: task 1, 2, 3, 4")
    );
    repo.tao(&["night", "next"]).ok();
    let answer = work(&repo, "1", &[]).stdout;
    assert_eq!(
        answer,
        "1 ✅ verified\nstart 4: Run `tao night brief 4` and follow it.\nland when answered: 2, 3\n"
    );
    assert!(
        repo.page("WAKEUP.md").contains("✅ 1 verified")
            && repo.page("PROGRESS.md").contains("1: ✅ verified")
    );
    assert!(
        repo.tao(&["night", "land", "1"])
            .ok()
            .stdout
            .starts_with("1 ✅ verified\n")
    );
    work(&repo, "2", &[]);
    work(&repo, "3", &[]);
    let last = work(&repo, "4", &[]).stdout;
    assert!(
        last.contains("the night is over") && last.len() <= 600,
        "{last}"
    );
    assert_eq!(repo.subjects().len(), 4);
}

#[test]
fn landings_at_once_lose_no_update() {
    let repo = project();
    repo.tao_fed(
        &["night", "start", "-", "--no-review", "--parallel", "6"],
        &plan(&[""; 6]),
    )
    .ok();
    repo.tao(&["night", "next"]).ok();
    std::thread::scope(|scope| {
        ["1", "2", "3", "4", "5", "6"]
            .map(|id| scope.spawn(|| work(&repo, id, &[])))
            .map(|thread| thread.join().unwrap())
    });
    let report = repo.report();
    assert_eq!(
        (outcomes(&report), repo.subjects().len(), &report["phase"]),
        (vec!["verified"; 6], 6, &"finished".into())
    );
}

#[test]
fn a_slow_landing_goes_on_behind() {
    let repo = project();
    repo.tao_fed(
        &["night", "start", "-", "--no-review"],
        "| Task | Check |\n|-|-|\n| Slow | `until [ -f ~/go ]; do sleep 0.05; done; test -f 1.txt` |\n",
    )
    .ok();
    repo.tao(&["night", "next"]).ok();
    repo.prefer("patience: 200ms");
    assert_eq!(
        work(&repo, "1", &[]).stdout,
        "1 is still running its checks\nnext: tao night next\n"
    );
    repo.sh("touch ~/go").ok();
    eventually("the night ends", || {
        repo.page("WAKEUP.md").contains("as you left them")
    });
    assert_eq!(outcomes(&repo.report()), ["verified"]);
}

#[test]
fn bedtime_tells_of_a_failing_check_a_hanging_hook_and_signing() {
    let repo = project();
    repo.prefer("hook_limit: 300ms");
    repo.write_executable(".git/hooks/pre-commit", "#!/bin/sh\nsleep 600\n");
    repo.git(&["config", "commit.gpgSign", "true"]);
    let message = repo
        .tao_fed(
            &[
                "night",
                "start",
                "-",
                "--no-review",
                "--check",
                "cat missing",
            ],
            &plan(&[""]),
        )
        .ok()
        .stdout;
    for wanted in [
        "already fails",
        "missing: No such file",
        "commit hook did not finish",
        "not signed",
    ] {
        assert!(message.contains(wanted), "{wanted} in {message}");
    }
}

#[test]
fn editing_the_pages_turns_nothing_green() {
    let repo = project();
    repo.tao_fed(&["night", "start", "-", "--no-review"], &plan(&[""]))
        .ok();
    let folder = repo.report()["page"]
        .as_str()
        .unwrap()
        .replace("WAKEUP.md", "");
    repo.write(
        &format!("{folder}PLAN.md"),
        repo.page("PLAN.md").replace("queued", "✅"),
    );
    assert_eq!(started(&repo.json(&["night", "next"])), ["1"]);
    assert!(repo.page("PLAN.md").contains("| running |"));
}

#[test]
fn a_second_night_gets_a_suffix_and_a_stopped_one_waits_to_be_resumed() {
    let repo = project();
    let first = repo
        .tao_fed(
            &["night", "start", "-", "--no-review", "--json"],
            &plan(&[""]),
        )
        .ok()
        .json();
    assert_eq!(
        repo.json(&["night", "preflight"])["last_night"]["unfinished"],
        true
    );
    let second = repo
        .tao_fed(
            &["night", "start", "-", "--no-review", "--json"],
            &plan(&["", ""]),
        )
        .ok()
        .json();
    assert_ne!(first["branch"], second["branch"]);
    assert!(
        second["warnings"][0]
            .as_str()
            .unwrap()
            .contains("was unfinished")
    );

    repo.tao(&["night", "stop"]).ok();
    assert!(
        repo.tao(&["night", "next"])
            .ok()
            .stdout
            .contains("Stopped on request.")
    );
    assert_eq!(
        started(&repo.json(&["night", "next", "--resume"])),
        ["1", "2"]
    );
    let earlier = repo.json(&[
        "night",
        "--night",
        first["branch"].as_str().unwrap(),
        "report",
    ]);
    assert_eq!(outcomes(&earlier), ["untouched"]);
}

#[test]
fn a_plan_that_cannot_run_is_refused_with_its_line_and_starts_nothing() {
    let repo = project();
    let cycle = repo.tao_fed(&["night", "start", "-", "--no-review"], &plan(&["2", "1"]));
    assert!(
        cycle.code == 1 && cycle.stderr.contains("plan:3"),
        "{cycle:?}"
    );
    assert!(
        repo.tao_fed(&["night", "start", "-", "--no-review"], "Just some words.")
            .stderr
            .contains("holds no tasks")
    );
    assert_eq!(repo.git(&["branch", "--list", "night*"]), "");
    assert_eq!(
        repo.tao(&["night", "next", "--json"]).json()["code"],
        "no_night"
    );
}

#[test]
fn bedtime_names_the_uncommitted_files_that_will_be_in_the_way() {
    let repo = project();
    repo.write("README.md", "A draft\n");
    let message = repo
        .tao_fed(
            &["night", "start", "-", "--no-review"],
            "| Task | Files |\n|-|-|\n| Reword | README.md |\n",
        )
        .ok()
        .stdout;
    assert!(
        message.contains("! Tasks touch README.md, where you have uncommitted changes"),
        "{message}"
    );
}

#[test]
fn what_a_late_worker_writes_after_a_stop_is_kept_and_blocks_nothing() {
    let repo = project();
    repo.tao_fed(&["night", "start", "-", "--no-review"], &plan(&[""]))
        .ok();
    repo.tao(&["night", "next"]).ok();
    let worktree = repo.json(&["night", "brief", "1"])["worktree"]
        .as_str()
        .unwrap()
        .to_owned();
    repo.tao(&["night", "stop"]).ok();
    repo.write(&format!("{worktree}/late.txt"), "late");
    repo.tao(&["night", "next", "--resume"]).ok();
    assert!(work(&repo, "1", &[]).stdout.starts_with("1 ✅"));
    assert_eq!(repo.sh("cat ../project-tao-kept/*/late.txt").stdout, "late");
}

#[test]
fn a_step_that_starts_a_task_does_not_also_say_to_run_next() {
    let repo = project();
    let plan = "| Task | Check |\n|-|-|\n| Slow | `until [ -f ~/go ]; do sleep 0.05; done; test -f 1.txt` |\n| b | |\n";
    repo.tao_fed(&["night", "start", "-", "--no-review"], plan)
        .ok();
    repo.prefer("patience: 200ms");
    repo.tao(&["night", "next"]).ok();
    assert!(
        work(&repo, "1", &[])
            .stdout
            .ends_with("next: tao night next\n")
    );
    let step = repo.json(&["night", "next"]);
    repo.sh("touch ~/go").ok();
    assert_eq!((started(&step), &step["next"]), (vec!["2"], &Value::Null));
    repo.tao(&["night", "stop"]).ok();
}
