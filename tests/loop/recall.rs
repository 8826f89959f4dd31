//! Calling off a task that is being worked on.

use serde_json::json;

use super::plans::with_status;
use super::{Fleet, PLAN, plan};
use crate::support::eventually;

#[test]
fn a_row_that_is_closed_under_way_ends_its_worker_and_does_not_land() {
    for (mark, status) in [
        ("cancelled", "cancelled"),
        ("blocked", "held"),
        ("done", "done_by_user"),
    ] {
        let fleet = Fleet::new();
        let repo = fleet.repo("app", &plan(&["A1", "A2"]));
        fleet.write("hold-app-A1", "");
        fleet.up(&[]);
        let worker = fleet.worker("app", "A1");
        eventually("the cell says so", || {
            repo.read(PLAN).contains("in progress")
        });
        let edited = with_status(&repo.read(PLAN), "A1", mark);
        repo.write(PLAN, &edited);

        eventually("the next task is done", || {
            repo.read(PLAN) == with_status(&edited, "A2", "done")
        });
        assert!(!fleet.is_alive(worker));
        assert_eq!(
            fleet.card("app")["totals"],
            json!({ status: 1, "verified": 1 })
        );
        assert!(!repo.git(&["ls-tree", "tao/loop"]).contains("A1"));
        assert_eq!(
            repo.git(&["show", "refs/tao/loop/A1-1:begun-A1"]),
            "begun <b>A1</b>"
        );
    }
}

#[test]
fn a_task_can_be_dropped_while_its_check_hangs_and_brought_back() {
    let fleet = Fleet::new();
    let check =
        "test -f made-A1 && echo $$ > ~/pid-app-check && until test -f ~/go; do sleep 0.05; done";
    let repo = fleet.repo(
        "app",
        &plan(&["A1", "A2"]).replace("test -f made-A1", check),
    );
    fleet.up(&[]);
    let hanging = fleet.worker("app", "check");

    fleet.ok(&["answer", "app", "A1", "--drop"]);
    assert!(!fleet.is_alive(hanging));
    fleet.wait_for("app", "done");
    assert_eq!(
        fleet.card("app")["totals"],
        json!({ "cancelled": 1, "verified": 1 })
    );
    assert!(repo.read(PLAN).contains("| coder | cancelled |"));

    fleet.write("go", "");
    fleet.ok(&["answer", "app", "A1", "--undo"]);
    eventually("it lands", || fleet.card("app")["done"] == 2);
}

#[test]
fn a_task_that_a_crash_left_in_hand_can_be_dropped() {
    let fleet = Fleet::new();
    fleet.repo("app", &plan(&["A1"]));
    fleet.write("hold-app", "");
    let up = fleet.up(&[]);
    let worker = fleet.worker("app", "A1");
    fleet.sh(&format!("kill -9 {}", up["pid"])).ok();
    eventually("the worker ends", || !fleet.is_alive(&worker));
    fleet.ok(&["answer", "app", "A1", "--drop"]);
    assert_eq!(fleet.card("app")["totals"], json!({ "cancelled": 1 }));
}
