//! The loop in the background.

use std::net::TcpListener;

use serde_json::json;

use super::{Fleet, PLAN, WORKER, plan};
use crate::support::eventually;

#[test]
fn four_repositories_get_through_a_failing_one_and_a_kill() {
    let fleet = Fleet::new();
    let ids = ["P1-01", "P1-02", "P2-01"];
    let repos = ["a", "b", "c"].map(|name| fleet.repo(name, &plan(&ids)));
    fleet.repo("failing", &plan(&ids));
    for switch in ["fail-failing", "hold-a-P1-02", "hold-b-P2-01"] {
        fleet.write(switch, "");
    }
    assert_eq!(fleet.ok(&["ingest"])["open"], 12);
    let first = fleet.up(&[]);
    let workers = [fleet.worker("a", "P1-02"), fleet.worker("b", "P2-01")];
    assert_eq!(fleet.card("a")["running"]["id"], "P1-02");
    eventually("their cells say so", || {
        repos[..2]
            .iter()
            .all(|repo| repo.read(PLAN).contains("| in progress |"))
    });
    fleet.wait_for("c", "done");

    fleet.sh(&format!("kill -9 {}", first["pid"])).ok();
    eventually("the workers end with the loop", || {
        !workers.iter().any(|worker| fleet.is_alive(worker))
    });
    assert_eq!(
        (
            &fleet.ok(&["status"])["running"],
            &fleet.card("a")["running"]
        ),
        (&json!(false), &json!(null))
    );

    fleet.remove("hold-a-P1-02");
    fleet.remove("hold-b-P2-01");
    assert_eq!(fleet.ok(&["up", "--port", "0"])["agent"], "command");
    for (name, repo) in ["a", "b", "c"].into_iter().zip(&repos) {
        fleet.wait_for(name, "done");
        assert_eq!(fleet.card(name)["totals"], json!({ "verified": 3 }));
        assert_eq!(repo.git(&["rev-list", "--count", "main..tao/loop"]), "3");
        assert_eq!(repo.read(PLAN), plan(&ids).replace("pending", "done"));
        assert_eq!(repo.git(&["status", "--porcelain"]), format!(" M {PLAN}"));
    }
    fleet.wait_for("failing", "needs_you");
    assert_eq!(
        fleet.card("failing")["totals"],
        json!({ "blocked": 2, "held": 1 })
    );
    assert_eq!(
        fleet
            .starts()
            .iter()
            .filter(|start| *start == "a P1-01")
            .count(),
        1
    );
}

#[test]
fn up_needs_tasks_takes_a_free_port_and_starts_once() {
    let fleet = Fleet::new();
    assert_eq!(fleet.run(&["up"]).json()["code"], "no_tasks");
    let repo = fleet.repo("app", &plan(&["A1"]).replace("pending", "done"));
    let refused = fleet.run(&["up", "--agent-cmd", "true"]);
    assert!(
        refused.code == 1 && refused.stderr.contains("next: write docs/loop-plan.md"),
        "{refused:?}"
    );

    repo.write(PLAN, plan(&["A2"]));
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port().to_string();
    let first = fleet.ok(&["up", "--port", &port, "--agent-cmd", "true"]);
    assert!(
        !first["dashboard_url"]
            .as_str()
            .unwrap()
            .contains(&format!(":{port}/"))
    );
    let second = fleet.ok(&["up"]);
    assert_eq!(
        (&second["already_running"], &second["pid"]),
        (&json!(true), &first["pid"])
    );
    assert_eq!(second["dashboard_url"], first["dashboard_url"]);
}

#[test]
fn down_and_pause_end_the_worker_and_keep_its_work() {
    let fleet = Fleet::new();
    let repo = fleet.repo("app", &plan(&["A1"]));
    fleet.write("hold-app", "");
    let up = fleet.up(&[]);
    let worker = fleet.worker("app", "A1");
    eventually("the cell says so", || {
        repo.read(PLAN).contains("| in progress |")
    });
    assert_eq!(fleet.run(&["dispatch", "app"]).json()["code"], "busy");

    fleet.ok(&["pause", "app"]);
    fleet.wait_for("app", "paused");
    assert!(!fleet.is_alive(worker));
    fleet.ok(&["resume"]);
    let worker = fleet.worker("app", "A1");

    assert_eq!(fleet.ok(&["down"])["was_running"], true);
    assert!(!fleet.is_alive(&up["pid"]) && !fleet.is_alive(worker));
    assert_eq!(
        repo.git(&["show", "refs/tao/loop/A1-2:begun-A1"]),
        "begun <b>A1</b>"
    );
    assert_eq!(repo.read(PLAN), plan(&["A1"]));
    assert_eq!(fleet.ok(&["down"])["was_running"], false);
}

#[test]
fn down_ends_a_loop_in_the_foreground_too() {
    let fleet = Fleet::new();
    fleet.repo("a", &plan(&["A1"]));
    fleet.repo("b", &plan(&["B1"]));
    fleet.write("hold-a", "");
    std::thread::scope(|scope| {
        scope.spawn(|| fleet.ok(&["loop", "--all", "--serial", "--agent-cmd", WORKER]));
        fleet.worker("a", "A1");
        fleet.ok(&["down"]);
    });
    assert_eq!(fleet.starts(), ["a A1"]);
}

#[test]
fn a_running_loop_takes_in_new_tasks_and_repositories() {
    let fleet = Fleet::new();
    let repo = fleet.repo("app", &plan(&["A1"]));
    let add = |id: &str| {
        repo.write(
            PLAN,
            repo.read(PLAN) + plan(&[id]).lines().last().unwrap() + "\n",
        )
    };
    let has_done = |count: usize| eventually("it lands", || fleet.ok(&["status"])["done"] == count);
    fleet.up(&[]);
    fleet.wait_for("app", "done");
    add("A2");
    fleet.ok(&["ingest"]);
    has_done(2);
    fleet.repo("late", &plan(&["B1"]));
    has_done(3);

    fleet.ok(&["down"]);
    fleet.up(&["--interval", "0.2"]);
    add("A3");
    has_done(4);
}

#[test]
fn no_more_repositories_work_at_once_than_was_asked() {
    let fleet = Fleet::new();
    for name in ["a", "b", "c"] {
        fleet.repo(name, &plan(&["A1"]));
        fleet.write(&format!("hold-{name}"), "");
    }
    fleet.up(&["--fleet-parallel-max", "2"]);
    fleet.worker("a", "A1");
    fleet.worker("b", "A1");
    assert_eq!(fleet.card("c")["waiting"], "Waiting for its turn.");
    fleet.remove("hold-a");
    fleet.worker("c", "A1");
}

#[test]
fn resuming_all_leaves_paused_what_was_paused_by_name() {
    let fleet = Fleet::new();
    fleet.repo("app", &plan(&["A1"]));
    fleet.repo("other", &plan(&["B1"]));
    let paused = || ["app", "other"].map(|name| fleet.card(name)["state"] == "paused");
    fleet.ok(&["pause", "app"]);
    fleet.ok(&["pause"]);
    fleet.ok(&["pause"]);
    assert_eq!(paused(), [true, true]);
    let said = fleet.ok(&["resume"])["message"].to_string();
    assert!(said.contains("tao loop resume app"), "{said}");
    assert_eq!(paused(), [true, false]);
    fleet.ok(&["resume"]);
    assert_eq!(paused(), [false, false]);
}
