//! The verbs that every run has, and `tao status`.

use serde_json::{Value, json};

use super::{Fleet, PLAN, plan};

#[test]
fn the_plan_follows_a_revert_and_an_answer() {
    let fleet = Fleet::new();
    let repo = fleet.repo("app", &plan(&["A1", "A2"]));
    fleet.work();
    assert_eq!(fleet.ok(&["report", "app"])["totals"]["verified"], 2);
    assert!(
        fleet
            .tao(&["loop", "report", "app"])
            .stdout
            .contains("Make A2")
    );

    assert_eq!(fleet.ok(&["revert", "app", "A2"])["unapplied"], 1);
    assert!(repo.read(PLAN).contains("made-A2` | coder | cancelled |"));
    assert!(!repo.git(&["ls-tree", "tao/loop"]).contains("made-A2"));
    let undo = fleet.ok(&["report", "app"])["tasks"][1]["actions"][0]["command"].take();
    let words: Vec<&str> = undo.as_str().unwrap().split(' ').skip(1).collect();
    fleet.tao(&words).ok();
    assert!(repo.read(PLAN).contains("made-A2` | coder | done |"));
    assert!(repo.git(&["ls-tree", "tao/loop"]).contains("made-A2"));

    let refused = fleet.run(&["answer", "app", "A1", "Again", "--check", "true"]);
    assert!(refused.stderr.contains("edit its row"), "{refused:?}");
    assert_eq!(
        fleet.ok(&["answer", "app", "A1", "Again"])["next"],
        "tao loop up"
    );
    assert!(repo.read(PLAN).contains("made-A1` | coder | pending |"));
}

#[test]
fn tao_status_lists_every_run_from_any_folder() {
    let fleet = Fleet::new();
    assert_eq!(fleet.json(&["status"]), json!({ "runs": [] }));
    let app = fleet.repo("app", &plan(&["A1"]));
    fleet.work();
    let files = [("tasks.md", "- [ ] Make it\n  - check: `test -f made`\n")];
    let shop = fleet.sandbox.repo("shop", &files);
    let worker = "touch made; echo 'STATUS: DONE'";
    shop.json(&["night", "run", "tasks.md", "--agent-cmd", worker]);
    shop.json(&["todo", "add", "Ask me"]);
    shop.json(&["todo", "run", "--agent-cmd", "echo 'STATUS: BLOCKED'"]);

    let runs = fleet.json(&["status"])["runs"].take();
    let row = |run: &Value| {
        json!(["workflow", "repository", "decisions", "unapplied"].map(|key| &run[key]))
    };
    let mut rows: Vec<Value> = runs.as_array().unwrap().iter().map(row).collect();
    rows.sort_by_key(Value::to_string);
    assert_eq!(
        rows,
        [
            json!(["loop", app.path, 0, 1]),
            json!(["night", shop.path, 0, 1]),
            json!(["todo", shop.path, 1, 0]),
        ]
    );

    app.tao(&["apply"]).ok();
    let text = app.tao(&["status"]).stdout;
    assert!(
        text.contains("tao/todo") && text.ends_with("1 run with nothing left to do\n"),
        "{text}"
    );
}
