//! Plan files and runs, kept in step.

use serde_json::json;

use super::{Fleet, PLAN, plan};
use crate::support::eventually;

/// Each of app's tasks as "ID title: why it is not verified".
pub fn tasks(fleet: &Fleet) -> Vec<String> {
    let line = |task: &serde_json::Value| {
        let (id, title) = (
            task["id"].as_str().unwrap(),
            task["title"].as_str().unwrap(),
        );
        format!(
            "{id} {title}: {}",
            task["reasons"][0].as_str().unwrap_or("verified")
        )
    };
    fleet.ok(&["status", "app"])["tasks"]
        .as_array()
        .unwrap()
        .iter()
        .map(line)
        .collect()
}

pub fn with_status(plan: &str, id: &str, status: &str) -> String {
    let edit = |line: &str| match line.rsplit_once(" coder | ") {
        Some((start, _)) if line.starts_with(&format!("| {id} ")) => {
            format!("{start} coder | {status} |\n")
        }
        _ => format!("{line}\n"),
    };
    plan.lines().map(edit).collect()
}

#[test]
fn tables_count_everywhere_and_checklists_and_commands_only_in_plans() {
    let fleet = Fleet::new();
    let repo = fleet.repo("app", &plan(&["P1-01"]));
    let table =
        |row: &str| format!("| ID | Task | Acceptance | Status |\n|---|---|---|---|\n{row}\n");
    let readme = table(
        "| P1-01 | Make it, in other words | | pending |\n| R1 | From the README | `touch ran` | pending |",
    );
    repo.commit(
        "Documents",
        &[
            ("README.md", &format!("{readme}\n- [ ] A wish\n")),
            (".gitignore", "scratch/\n"),
        ],
    );
    repo.write("TODO.md", "- [ ] From a checklist\n- [ ] Make P1-01\n");
    repo.write(
        "docs/tasks.md",
        table("| P1-01 | Another of that ID | | pending |"),
    );
    repo.write("docs/old.md", b"\xc8\xce\xce\xf1");
    for path in [
        "scratch/plan.md",
        "vendor/x/plan.md",
        "docs/plan-template.md",
        "templates/a.md",
        ".github/plan.md",
    ] {
        repo.write(path, table("| X1 | Never | | pending |"));
    }
    let warnings = fleet.ok(&["ingest"])["repos"][0]["warnings"].to_string();
    assert!(
        warnings.contains("docs/old.md:1") && warnings.contains("P1-01 is worded differently"),
        "{warnings}"
    );
    let expected = [
        "P1-01 Make P1-01",
        "T1 From a checklist",
        "P1-01~2 Another of that ID",
        "R1 From the README",
    ];
    assert_eq!(
        tasks(&fleet),
        expected.map(|task| format!("{task}: Not reached."))
    );
    assert_eq!(
        fleet.ok(&["status", "app"])["tasks"][3]["check"],
        json!(null)
    );
}

#[test]
fn a_table_for_reference_holds_no_tasks() {
    let fleet = Fleet::new();
    let readme = "| Task | Description |\n|--|--|\n| build | Compiles it |\n| clean | Tidies up |\n\n\
        | Task | Accuracy |\n|--|--|\n| Parsing | 93 |\n| SST-2 sentiment | 91 |\n\n\
        | Task | Score |\n|--|--|\n| SST-2 | 93 |\n| CIFAR-10 | 91 |\n\n\
        | Task | Status |\n|--|--|\n| With a status | pending |\n| With an empty one | |\n\n\
        | ID | Task |\n|--|--|\n| R1 | With an ID |\n";
    fleet.repo("app", "").write("README.md", readme);
    fleet.ok(&["ingest"]);
    let expected = ["T1 With a status", "T2 With an empty one", "R1 With an ID"];
    assert_eq!(
        tasks(&fleet),
        expected.map(|task| format!("{task}: Not reached."))
    );
}

#[test]
fn a_row_rewritten_while_it_runs_is_queued_in_its_new_form() {
    let fleet = Fleet::new();
    let repo = fleet.repo("app", &plan(&["A1"]));
    fleet.write("hold-app", "");
    fleet.up(&[]);
    eventually("the cell says so", || !repo.read(PLAN).contains("pending"));
    fleet.worker("app", "A1");
    repo.write(
        PLAN,
        repo.read(PLAN)
            .replace("Make A1", "Remake it")
            .replace("test -f", "test -s"),
    );
    fleet.remove("hold-app");
    eventually("it is done", || repo.read(PLAN).contains("done"));
    assert_eq!(fleet.starts(), ["app A1", "app A1"]);
    assert!(fleet.read("brief-app-A1").contains("test -s made-A1"));
}

#[test]
fn a_row_can_stand_in_for_a_vague_task_elsewhere() {
    let fleet = Fleet::new();
    let repo = fleet.repo(
        "app",
        "| ID | Task | Notes |\n|--|--|--|\n| A1 | Quote the paths | Replaces: make it better |\n",
    );
    repo.write("TODO.md", "- [ ] Make it better\n");
    fleet.ok(&["ingest"]);
    assert_eq!(tasks(&fleet), ["A1 Quote the paths: Not reached."]);
}

#[test]
fn a_status_is_the_only_change_to_a_plan_however_it_was_saved() {
    let text = "\u{feff}# 推进计划\r\n\r\n| ID | 任务 | 验收 | 角色 | 状态 |\r\n|--|--|--|--|--|\r\n\
        | P1-01 |  建书目表  | `test -f made-P1-01` | worker | 待开始 |\r\n| P1-02 | 旧事 | | coder | 已完成（03-02） |\r\n";
    let utf16 = |text: &str| {
        text.encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<u8>>()
    };
    let fleet = Fleet::new();
    let repo = fleet.repo("app", "");
    repo.write("docs/推进计划.md", utf16(text));
    let before = repo.fingerprint();
    fleet.work();
    assert_eq!(
        std::fs::read(repo.path.join("docs/推进计划.md")).unwrap(),
        utf16(&text.replace("待开始", "已完成"))
    );
    repo.write("docs/推进计划.md", utf16(text));
    assert_eq!(repo.fingerprint(), before);
    assert_eq!(
        tasks(&fleet),
        ["P1-02 旧事: 由用户完成。", "P1-01 建书目表: verified"]
    );
}

#[test]
fn the_users_edits_count_and_taos_own_do_not() {
    let fleet = Fleet::new();
    let repo = fleet.repo("app", &plan(&["A1", "A2", "A3", "A4"]));
    fleet.ok(&["ingest"]);
    repo.write(
        PLAN,
        with_status(
            &with_status(&plan(&["A1", "A2", "A3"]), "A2", "done"),
            "A3",
            "blocked",
        ),
    );
    fleet.work();
    fleet.ok(&["ingest"]);
    let expected = [
        "verified",
        "Done by the user.",
        "The plan holds it back.",
        "Cancelled.",
    ];
    assert_eq!(
        tasks(&fleet),
        [1, 2, 3, 4].map(|n| format!("A{n} Make A{n}: {}", expected[n - 1]))
    );

    repo.write(PLAN, plan(&["A1", "A2", "A3", "A4"]));
    fleet.work();
    assert_eq!(fleet.starts(), ["app A1", "app A3", "app A4"]);
    fleet.ok(&["ingest"]);
    assert!(!repo.read(PLAN).contains("pending"));
}

#[test]
fn a_plan_that_git_puts_back_redoes_nothing() {
    let fleet = Fleet::new();
    let repo = fleet.repo("app", &plan(&["A1", "A2"]));
    fleet.work();
    let written = repo.read(PLAN);
    repo.git(&["stash", "--quiet"]);
    fleet.work();
    fleet.ok(&["ingest"]);
    assert_eq!(
        (fleet.starts().len(), repo.read(PLAN)),
        (2, written.clone())
    );

    repo.commit(
        "Do A2 again",
        &[(PLAN, &with_status(&written, "A2", "pending"))],
    );
    fleet.work();
    assert_eq!(fleet.starts(), ["app A1", "app A2"]);
}

#[test]
fn a_task_with_no_id_keeps_its_progress_when_others_move() {
    let fleet = Fleet::new();
    let repo = fleet.repo("app", "- [ ] First\n");
    fleet.work();
    repo.write(PLAN, format!("- [ ] Before it\n{}", repo.read(PLAN)));
    fleet.work();
    assert_eq!(fleet.starts(), ["app T1", "app T2"]);
    assert_eq!(repo.read(PLAN), "- [x] Before it\n- [x] First\n");

    repo.write(PLAN, "- [ ] Sweep up\n");
    repo.write(
        ".git/tao/runs/loop/plan.json",
        include_str!("samples/plan-1.json"),
    );
    fleet.ok(&["ingest"]);
    assert_eq!(tasks(&fleet)[2], "T7 Sweep up: Not reached.");
}

#[test]
fn a_faulty_plan_names_its_line_and_stops_only_its_repository() {
    let fleet = Fleet::new();
    let repo = fleet.repo(
        "app",
        "| ID | Task | Depends |\n|--|--|--|\n| A1 | One | A2 |\n| A2 | Two | A1 |\n",
    );
    fleet.repo("other", &plan(&["B1"]));
    let ingested = fleet.run(&["ingest"]);
    assert_eq!((ingested.code, &ingested.json()["open"]), (1, &json!(1)));
    assert!(
        fleet.card("app")["waiting"]
            .as_str()
            .unwrap()
            .starts_with("docs/loop-plan.md:3")
    );
    repo.write(PLAN, plan(&["A1"]));
    assert_eq!(fleet.work()["done"], 2);
}

#[test]
fn nothing_is_read_written_or_started_in_the_middle_of_a_merge() {
    let fleet = Fleet::new();
    let repo = fleet.repo("app", &plan(&["A1"]));
    fleet.ok(&["ingest"]);
    repo.sh("git switch -qc side && git rm -rq docs && git commit -qm Side && git switch -q main")
        .ok();
    repo.git(&["merge", "--no-ff", "--no-commit", "side"]);
    assert_eq!(
        fleet.run(&["dispatch", "app", "--agent-cmd", "true"]).code,
        1
    );
    assert!(
        fleet.card("app")["waiting"]
            .as_str()
            .unwrap()
            .starts_with("a git merge is under way")
    );
    assert_eq!(tasks(&fleet), ["A1 Make A1: Not reached."]);
}

#[test]
fn a_worker_cannot_tick_the_plan() {
    let fleet = Fleet::new();
    fleet.repo("app", &plan(&["A1"]));
    let worker = "touch made-A1; perl -pi -e s/pending/done/ docs/loop-plan.md; echo STATUS: DONE";
    assert_eq!(
        fleet.ok(&["dispatch", "app", "--agent-cmd", worker])["repos"][0]["totals"],
        json!({ "blocked": 1 })
    );
}

#[test]
fn the_todo_skills_list_is_no_plan_wherever_the_settings_put_it() {
    let fleet = Fleet::new();
    let repo = fleet.repo("app", &plan(&["A1"]));
    repo.write("contexts/todo/TODO.md", "- [ ] Call the bank\n");
    repo.write("contexts/todo/history/tasks.md", "- [ ] Book a room\n");
    repo.write("notes/todo.md", "- [ ] Buy milk\n");
    repo.write(".claude/tao.yaml", "todo:\n  file: ./notes/todo.md\n");
    assert_eq!(fleet.ok(&["ingest"])["repos"][0]["files"], json!([PLAN]));
}
