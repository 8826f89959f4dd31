//! Which repositories join the loop, and how they leave it.

use serde_json::{Value, json};

use super::{Fleet, PLAN, plan};
use crate::support::Sandbox;

fn column(list: &Value, field: &str) -> Vec<String> {
    list.as_array()
        .unwrap()
        .iter()
        .map(|item| item[field].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn only_the_users_own_repositories_are_registered() {
    let fleet = Fleet::new();
    let upstream = fleet.sandbox.folder("upstream");
    upstream
        .sh("git init -q && git -c user.name='A Test' -c user.email=a@example.org commit -q --allow-empty -m One")
        .ok();
    let app = fleet.sandbox.repo("home/projects/app", &[]);
    app.git(&["worktree", "add", "--quiet", "../linked"]);
    for path in [
        "work/app",
        "app/nested",
        ".cache/hidden",
        "node_modules/package",
    ] {
        fleet.sandbox.repo(&format!("home/projects/{path}"), &[]);
    }
    fleet
        .sh("cd projects && git clone -q ../../upstream theirs && git clone -q ../../upstream fork")
        .ok();
    fleet
        .sandbox
        .folder("home/projects/fork")
        .commit("Mine", &[]);

    for _ in 0..2 {
        let found = fleet.ok(&["discover", "--root", "~/projects"]);
        assert_eq!(column(&found["repos"], "name"), ["app", "fork", "app-2"]);
        let reasons = [
            "a linked worktree of another checkout",
            "a clone that you have never committed to",
        ];
        assert_eq!(column(&found["left_out"], "reason"), reasons);
    }
    fleet.ok(&["discover", "--root", "projects/theirs"]);
    assert_eq!(
        column(&fleet.ok(&["status"])["repos"], "name"),
        ["app", "fork", "app-2", "theirs"]
    );
    assert_eq!(
        fleet.run(&["discover", "--root", "nowhere"]).json()["code"],
        "no_folder"
    );
    assert_eq!(fleet.sh("ls -ld .tao/loop").stdout[..10], *"drwx------");
}

#[test]
fn scan_lists_markdown_and_changes_nothing() {
    let fleet = Fleet::new();
    let repo = fleet.sandbox.repo(
        "home/app",
        &[
            (PLAN, &plan(&["A1", "A2"])),
            ("README.md", "- [ ] a wish\n"),
        ],
    );
    let files = &fleet.ok(&["scan", "--root", "app"])["repos"][0]["files"];
    assert_eq!(column(files, "path"), [PLAN, "README.md"]);
    assert_eq!(
        (&files[0]["open"], &files[1]["tasks"]),
        (&json!(2), &json!(0))
    );
    assert!(!fleet.has(".tao") && !repo.has(".git/tao"));
}

#[test]
fn an_agent_that_nothing_confines_is_never_chosen() {
    let mut sandbox = Sandbox::new();
    let bin = sandbox.folder("bin");
    bin.sh("for program in git sh; do ln -s \"$(command -v $program)\" .; done")
        .ok();
    bin.write_executable("gemini", "#!/bin/sh\necho 1.0\n");
    let repo = sandbox.repo("home/app", &[(PLAN, &plan(&["A1"]))]);
    let fleet = Fleet::on(sandbox.set("PATH", &bin.path));
    assert_eq!(fleet.run(&["doctor"]).code, 1);
    assert_eq!(fleet.ok(&["doctor", "gemini"])["agent"], "gemini");
    fleet.ok(&["discover", "--root", repo.path.to_str().unwrap()]);
    assert_eq!(fleet.run(&["up"]).json()["code"], "no_agent");
    assert_eq!(
        fleet.run(&["up", "--agent", "codex"]).json()["code"],
        "no_agent"
    );
}

#[test]
fn removal_takes_two_steps_and_leaves_the_plan_and_the_branch() {
    let fleet = Fleet::new();
    let repo = fleet.repo("app", &plan(&["A1", "A2"]));
    fleet.write("hold-app-A2", "");
    fleet.up(&[]);
    let worker = fleet.worker("app", "A2");

    let offer = fleet.ok(&["remove-plan", "projects/app"]);
    assert!(
        offer["stays"]
            .to_string()
            .contains("tao/loop, with 1 commit not yet applied"),
        "{offer}"
    );
    assert_eq!(
        fleet
            .run(&["remove-plan", "app", "--confirm", "wrong"])
            .json()["code"],
        "bad_token"
    );
    assert!(fleet.is_alive(&worker));

    fleet.ok(&[
        "remove-plan",
        "app",
        "--confirm",
        offer["token"].as_str().unwrap(),
    ]);
    assert!(!fleet.is_alive(&worker));
    assert_eq!(fleet.ok(&["status"])["repos"], json!([]));
    assert!(
        !repo.has(".git/tao/runs/loop")
            && !repo.has(".claude/tao/loop")
            && repo.sh("ls -d ../*-tao-loop--*").stdout.is_empty()
    );
    assert_eq!(repo.git(&["show", "tao/loop:made-A1"]), "made");
    assert_eq!(
        repo.read(PLAN),
        plan(&["A1", "A2"]).replacen("pending", "done", 1)
    );
}

#[test]
fn a_repository_that_is_gone_says_so_and_can_be_removed() {
    let fleet = Fleet::new();
    let repo = fleet.repo("app", &plan(&["A1"]));
    fleet.ok(&["ingest"]);
    std::fs::remove_dir_all(&repo.path).unwrap();
    assert!(
        fleet.card("app")["waiting"]
            .as_str()
            .unwrap()
            .ends_with("tao loop remove-plan app")
    );
    let offer = fleet.ok(&["remove-plan", "app"]);
    fleet.ok(&[
        "remove-plan",
        "app",
        "--confirm",
        offer["token"].as_str().unwrap(),
    ]);
    assert_eq!(fleet.ok(&["status"])["repos"], json!([]));
}

#[test]
fn a_stored_registry_is_read_and_its_old_token_refused() {
    let fleet = Fleet::new();
    fleet.write(".tao/loop/fleet.json", include_str!("samples/fleet-1.json"));
    assert_eq!(fleet.card("shop")["path"], "/projects/shop");
    assert_eq!(
        fleet
            .run(&["remove-plan", "shop", "--confirm", "0123456789ab"])
            .json()["code"],
        "bad_token"
    );

    fleet.write(".tao/loop/fleet.json", r#"{"format":2,"data":7}"#);
    assert_eq!(fleet.run(&["status"]).json()["code"], "newer_format");
}

#[test]
fn a_named_folder_of_nothing_but_clones_is_taken() {
    let fleet = Fleet::new();
    fleet
        .sandbox
        .folder("upstream")
        .sh("git init -q && git -c user.name='A Test' -c user.email=a@example.org commit -q --allow-empty -m One")
        .ok();
    fleet
        .sh("git clone -q ../upstream clones/one && git clone -q ../upstream clones/two")
        .ok();
    assert_eq!(fleet.ok(&["discover"])["repos"], json!([]));

    let found = fleet.ok(&["discover", "--root", "clones"]);
    assert_eq!(column(&found["repos"], "name"), ["one", "two"]);
    assert_eq!(found["left_out"], json!([]));
}
