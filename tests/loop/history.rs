//! Plans that git rewrites under the loop.

use super::plans::{tasks, with_status};
use super::{Fleet, PLAN, plan};
use crate::support::Folder;

/// Both tasks have landed. Of two older branches, `feat` has a remark in the plan and `team` a third row.
fn landed() -> (Fleet, Folder) {
    let fleet = Fleet::new();
    let repo = fleet.repo("app", &plan(&["A1", "A2"]));
    for (branch, text) in [
        ("feat", plan(&["A1", "A2"]) + "\nA remark.\n"),
        ("team", plan(&["A1", "A2", "A3"])),
    ] {
        repo.git(&["switch", "-qc", branch]);
        repo.commit("Edit the plan", &[(PLAN, &text)]);
        repo.git(&["switch", "-q", "main"]);
    }
    fleet.work();
    (fleet, repo)
}

fn later_starts(fleet: &Fleet) -> Vec<String> {
    fleet.work();
    fleet.starts().split_off(2)
}

#[test]
fn a_switch_of_branch_redoes_nothing_and_leaves_the_way_back_clear() {
    let (fleet, repo) = landed();
    for step in [
        "git commit -qam Statuses && git switch -q feat",
        "git switch -q main",
    ] {
        repo.sh(step).ok();
        assert_eq!(later_starts(&fleet), [""; 0]);
        repo.sh("git diff --quiet").ok();
    }
}

#[test]
fn a_checkout_that_is_halfway_is_no_edit() {
    let (fleet, repo) = landed();
    repo.sh("touch .git/index.lock && git show feat:docs/loop-plan.md > docs/loop-plan.md")
        .ok();
    assert_eq!(later_starts(&fleet), [""; 0]);
    repo.sh("rm .git/index.lock && git switch -qf feat").ok();
    assert_eq!(later_starts(&fleet), [""; 0]);
}

#[test]
fn a_stash_can_be_popped_and_a_restore_redoes_nothing() {
    let (fleet, repo) = landed();
    for step in ["git stash -q", "git stash pop -q", "git restore docs"] {
        repo.sh(step).ok();
        assert_eq!(later_starts(&fleet), [""; 0]);
    }
}

#[test]
fn a_row_that_comes_after_a_stash_is_all_that_runs() {
    for step in [
        "git merge -q team",
        "git show team:docs/loop-plan.md > docs/loop-plan.md",
    ] {
        let (fleet, repo) = landed();
        repo.sh(&format!("git stash -q && {step}")).ok();
        assert_eq!(later_starts(&fleet), ["app A3"]);
    }
}

#[test]
fn a_tick_by_hand_counts_and_outlasts_a_restore() {
    let (fleet, repo) = landed();
    repo.sh("git stash -q && git merge -q team").ok();
    repo.write(PLAN, with_status(&repo.read(PLAN), "A3", "done"));
    for step in ["true", "git restore docs"] {
        repo.sh(step).ok();
        assert_eq!(later_starts(&fleet), [""; 0]);
        assert!(tasks(&fleet).contains(&"A3 Make A3: Done by the user.".to_owned()));
    }
}

#[test]
fn a_row_that_is_set_back_is_not_redone_and_ingest_says_what_redoes_it() {
    for then in ["true", "git add docs", "git commit -qam 'Set it back'"] {
        let (fleet, repo) = landed();
        let written = repo.read(PLAN);
        repo.write(PLAN, with_status(&written, "A2", "pending"));
        repo.sh(then).ok();
        assert_eq!(later_starts(&fleet), [""; 0], "{then}");

        let warning = fleet.ok(&["ingest"])["repos"][0]["warnings"][0].to_string();
        assert!(
            warning.contains("A2: ") && warning.contains("tao loop answer app ID --retry"),
            "{warning}"
        );
        assert_eq!(repo.read(PLAN), written);
        fleet.ok(&["answer", "app", "A2", "--retry"]);
        assert_eq!(later_starts(&fleet), ["app A2"], "{then}");
    }
}

#[test]
fn a_restore_takes_back_no_answer() {
    let (fleet, repo) = landed();
    fleet.ok(&["revert", "app", "A1"]);
    repo.sh("git restore docs").ok();
    assert_eq!(later_starts(&fleet), [""; 0]);

    fleet.ok(&["ingest"]);
    repo.sh("git commit -qam Statuses").ok();
    fleet.ok(&["answer", "app", "A2", "--retry"]);
    repo.sh("git restore docs").ok();
    assert_eq!(later_starts(&fleet), ["app A2"]);
}

#[test]
fn decisions_outlast_a_commit_from_before_the_plan() {
    for put_away in ["git commit -qam Statuses", "git stash -q"] {
        let fleet = Fleet::new();
        let repo = fleet
            .sandbox
            .repo("home/projects/app", &[("README.md", "App\n")]);
        repo.sh("git branch old").ok();
        repo.commit("Plan", &[(PLAN, &plan(&["P1-01", "P2-01"]))]);
        fleet.ok(&["discover", "--root", "projects"]);
        fleet.write("fail-app", "");
        fleet.work();
        // A task's revision counts its leaving the plan and coming back.
        let standing = || {
            let mut decisions = fleet.card("app")["decisions"].take();
            decisions[0]["revision"].take();
            (tasks(&fleet), decisions)
        };
        let before = standing();
        assert_eq!(before.1.as_array().unwrap().len(), 1);
        for step in [put_away, "git switch -q old", "true", "git switch -q main"] {
            repo.sh(step).ok();
            fleet.ok(&["ingest"]);
            repo.sh("git restore .").ok();
        }
        assert_eq!(standing(), before);
    }
}

#[test]
fn a_restore_redoes_nothing_whatever_follows_it_before_the_next_look() {
    let add_a_row = "git show team:docs/loop-plan.md | tail -1 >> docs/loop-plan.md";
    let tick_one = "sed '/A1/s/pending/done/' docs/loop-plan.md > ~/edited && cat ~/edited > docs/loop-plan.md";
    for (steps, starts) in [
        (format!("git restore docs && {add_a_row}"), &["app A3"][..]),
        (
            format!("git checkout -q HEAD docs && {add_a_row} && git commit -qam More"),
            &["app A3"],
        ),
        (format!("git restore docs && {tick_one}"), &[]),
        (
            "git restore docs && git commit -q --allow-empty -m Other".to_owned(),
            &[],
        ),
    ] {
        let (fleet, repo) = landed();
        repo.sh(&steps).ok();
        assert_eq!(later_starts(&fleet), starts, "{steps}");
    }
}

#[test]
fn a_restore_of_a_plan_that_is_only_staged_redoes_nothing() {
    let fleet = Fleet::new();
    let repo = fleet.repo("app", "To come.\n");
    repo.write(PLAN, plan(&["A1"]));
    repo.git(&["add", PLAN]);
    fleet.work();
    repo.sh("git restore docs && echo 'A remark.' >> docs/loop-plan.md")
        .ok();
    fleet.work();
    assert_eq!(fleet.starts(), ["app A1"]);
}
