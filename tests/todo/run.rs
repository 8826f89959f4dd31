//! Running todos, with a shell script as the worker.

use std::process::{Child, Stdio};

use serde_json::{Value, json};

use super::extract::{said, transcript};
use super::{LIST, brief, edit_by_hand, today, todo};
use crate::support::{Folder, Sandbox, TAO, eventually};

/// Keeps its brief and its turn in the home folder, and writes a file named after its todo.
const HONEST: &str = r#"cat > ~/"$TAO_TASK_ID.brief"; echo "$TAO_TASK_ID" >> ~/order; echo work >> "$TAO_TASK_ID.txt""#;

pub(super) fn project() -> Folder {
    Sandbox::new().repo(
        "project",
        &[
            ("CLAUDE.md", "Be careful.\n"),
            ("docs/spec.md", "The spec.\n"),
        ],
    )
}

pub(super) fn home(project: &Folder) -> Folder {
    project.sandbox.folder("home")
}

pub(super) fn run(project: &Folder, ids: &[&str], ending: &str) -> Value {
    todo(
        project,
        &[&["run", "--agent-cmd", &format!("{HONEST}; {ending}")], ids].concat(),
    )
}

pub(super) fn results(summary: &Value) -> Vec<String> {
    let line = |line: &Value| {
        format!(
            "{} {}",
            line["id"].as_str().unwrap(),
            line["result"].as_str().unwrap()
        )
    };
    summary["tasks"]
        .as_array()
        .unwrap()
        .iter()
        .map(line)
        .collect()
}

pub(super) const DONE: &str = "echo 'STATUS: DONE'";

#[test]
fn todos_run_by_priority_then_dependency_and_wait_to_be_applied() {
    let project = project();
    todo(&project, &["add", "low", "--priority", "low"]);
    todo(&project, &["add", "medium", "--check", "test -f T002.txt"]);
    todo(
        &project,
        &[
            "add",
            "high but after",
            "--priority",
            "high",
            "--depends",
            "T002",
        ],
    );
    todo(&project, &["add", "high", "--priority", "high"]);
    project.commit("Track the list", &[]);
    let summary = run(&project, &[], DONE);
    assert_eq!(home(&project).read("order"), "T004\nT002\nT003\nT001\n");
    assert!(
        results(&summary)
            .iter()
            .all(|line| line.ends_with("succeeded")),
        "{summary}"
    );

    let done = todo(&project, &["show", "T002"]);
    let commit = project.git(&["rev-parse", "tao/todo~2"]);
    assert_eq!(
        (&done["status"], &done["unapplied"]),
        (&json!("done"), &json!(true))
    );
    assert_eq!(
        [&done["notes"], &done["commit"]],
        [&json!("✅ verified"), &json!(commit)]
    );
    let listed = project.tao(&["todo", "list"]).stdout;
    assert!(
        listed.matches("(not yet applied)").count() == 4
            && listed.ends_with("next: tao apply --from tao/todo\n"),
        "{listed}"
    );

    assert!(!project.has("T001.txt"));
    project.tao(&["apply"]).ok();
    assert!(project.has("T001.txt"));
    assert_eq!(todo(&project, &["list"])["tasks"], json!([]));
    assert_eq!(results(&run(&project, &[], DONE)), [""; 0]);
}

#[test]
fn only_whole_landed_work_is_done() {
    let project = project();
    let list = "- [ ] T001 partial\n- [ ] T002 after it (depends on T001)\n- [ ] T003 failing\n  - check: `false`\n\
        - [ ] T004 idle\n- [ ] T005 unconfirmed\n  - source: extracted log.md:1\n- [ ] T006 after it (depends on T005)\n\
        - [~] T007 mine\n- [ ] T008 fine\n";
    project.write(LIST, list);
    let ending = format!(
        "case $TAO_TASK_ID in T001) echo 'STATUS: PARTIAL';; T004) rm T004.txt; {DONE};; *) {DONE};; esac"
    );
    let summary = run(&project, &[], &ending);
    let expected = [
        "T001 failed",
        "T002 skipped",
        "T003 failed",
        "T004 failed",
        "T008 succeeded",
        "T005 skipped",
        "T007 skipped",
        "T006 skipped",
    ];
    assert_eq!(results(&summary), expected, "{summary}");
    let told = project.tao(&["todo", "wait"]).stdout;
    assert!(
        told.contains("⚠️ unfinished T001") && told.contains("⛔ failed T003"),
        "{told}"
    );
    let done: Vec<_> = brief(&project)
        .into_iter()
        .filter(|line| line.contains(" done "))
        .collect();
    assert_eq!(done, ["T008 done fine"]);
    assert_eq!(
        [&brief(&project)[0], &brief(&project)[2]],
        ["T001 pending partial", "T003 blocked failing"]
    );

    // Naming a todo confirms it or tries it again, and runs no other.
    todo(
        &project,
        &[
            "edit",
            "T003",
            "--check",
            "test -f T003.txt",
            "--notes",
            "Use the staging key",
        ],
    );
    let summary = run(&project, &["T001", "T003", "T005"], DONE);
    assert_eq!(
        results(&summary),
        ["T001 succeeded", "T003 succeeded", "T005 succeeded"],
        "{summary}"
    );
    assert!(
        home(&project)
            .read("T003.brief")
            .contains("Use the staging key")
            && !home(&project).has("T002.brief")
    );
}

#[test]
fn a_worker_cannot_mark_its_own_todo() {
    let project = project();
    project.commit("Track the list", &[(LIST, "- [ ] T001 a\n")]);
    let summary = run(&project, &[], &format!("'{TAO}' todo done T001; {DONE}"));
    assert_eq!(brief(&project), ["T001 blocked a"], "{summary}");
    assert_eq!(project.git(&["rev-list", "--count", "main..tao/todo"]), "0");
}

#[test]
fn a_todo_set_back_by_hand_runs_again() {
    let project = project();
    todo(&project, &["add", "a"]);
    run(&project, &[], DONE);
    edit_by_hand(&project, "[x]", "[ ]");
    assert_eq!(results(&run(&project, &[], DONE)), ["T001 succeeded"]);
    assert_eq!(project.git(&["show", "tao/todo:T001.txt"]), "work\nwork");

    todo(
        &project,
        &["add", "another list's T001", "--file", "other/list.md"],
    );
    assert_eq!(
        todo(&project, &["show", "T001", "--file", "other/list.md"])["unapplied"],
        false
    );
    let summary = todo(
        &project,
        &[
            "run",
            "--file",
            "other/list.md",
            "--agent-cmd",
            &format!("echo x > other.txt; {DONE}"),
        ],
    );
    assert_eq!(results(&summary), ["T001 succeeded"]);
}

#[test]
fn a_brief_holds_its_reading_and_leads() {
    let project = project();
    project.write(
        ".claude/tao.yaml",
        "todo:\n  required_reading: [rules/SOUL.md]\n",
    );
    project.write("rules/SOUL.md", "Not committed.");
    project.write("draft.sh", "Nor is this, which is code.");
    project.write(
        ".claude/skills/invoices/SKILL.md",
        "---\ndescription: Export invoices to the ledger\n---\nSteps",
    );
    project.write(
        ".claude/skills/plants/SKILL.md",
        "---\ndescription: Water plants\n---\nExport invoices",
    );
    project.write(
        "contexts/survey_sessions/2020-01-01-old.md",
        "Export invoices as CSV 导出发票: an old survey",
    );
    project.write(
        "contexts/survey_sessions/unrelated.md",
        "Nothing to export here",
    );
    project.write(
        "contexts/todo/history/2020-02-02.md",
        "- 09:00:00 done T000 Number the invoices for export\n",
    );
    let talk = transcript(
        &project,
        "talk",
        &[said("user", &today(), json!("发票要按月导出"))],
    );
    todo(
        &project,
        &[
            "add",
            "导出发票 export invoices",
            "--desc",
            "按月分组",
            "--context",
            "docs/spec.md,gone.md,draft.sh",
        ],
    );
    run(&project, &[], DONE);

    let text = home(&project).read("T001.brief");
    let parts = [
        "按月分组",
        "CLAUDE.md",
        "- `rules/SOUL.md`\n",
        "- `docs/spec.md`\n- `gone.md` (not found)",
        &format!("`{}/draft.sh` (read only)", project.path.display()),
        "skills/invoices/SKILL.md",
        &format!("{talk}:1"),
        "2020-01-01-old.md:1",
        "2020-02-02.md:1",
        "Change, check, adjust",
        "in Chinese, with where",
    ];
    let mut rest = &*text;
    for part in parts {
        rest = rest
            .split_once(part)
            .unwrap_or_else(|| panic!("no {part}, or out of order, in:\n{text}"))
            .1;
    }
    assert!(
        !text.contains("plants") && !text.contains("unrelated") && !text.contains("添加 T001"),
        "{text}"
    );
}

#[test]
fn a_run_in_the_background_heeds_the_list_and_can_be_waited_for() {
    let project = project();
    project.write(
        LIST,
        "- [ ] T001 cancelled under way\n- [ ] T002 ticked by hand\n- [ ] T003 c\n",
    );
    let worker = format!("{HONEST}; until [ -f ~/go ]; do sleep 0.05; done; {DONE}");
    assert_eq!(
        todo(&project, &["run", "--background", "--agent-cmd", &worker])["running"],
        true
    );
    eventually("the first worker starts", || home(&project).has("order"));
    assert_eq!(brief(&project)[0], "T001 running cancelled under way");
    assert!(
        project
            .tao(&["todo", "run", "--agent-cmd", "true"])
            .stderr
            .contains("already being run")
    );
    assert_eq!(
        todo(&project, &["wait", "--timeout", "0s"])["running"],
        true
    );
    edit_by_hand(&project, "[ ] T002", "[x] T002");
    todo(&project, &["cancel", "T001"]);
    eventually("its worker is ended", || home(&project).has("T003.brief"));
    home(&project).write("go", "");
    assert_eq!(
        results(&todo(&project, &["wait"])),
        ["T001 skipped", "T002 skipped", "T003 succeeded"]
    );
    assert_eq!(
        project.git(&["diff", "--name-only", "main", "tao/todo"]),
        "T003.txt"
    );

    let refused = project.tao(&["todo", "run", "T009", "--background"]);
    assert!(
        refused.code == 1 && refused.stderr.contains("has no todo T009"),
        "{refused:?}"
    );
}

/// Returns the driver without waiting for it.
fn start_run(project: &Folder, worker: &str) -> Child {
    project
        .command(TAO, &["todo", "run", "--agent-cmd", worker])
        .stdout(Stdio::null())
        .spawn()
        .unwrap()
}

#[test]
fn a_stopped_or_killed_run_is_taken_up_again() {
    for is_killed in [false, true] {
        let project = project();
        project.write(LIST, "- [ ] T001 a\n- [ ] T002 b\n");
        let worker = format!("{HONEST}; [ $TAO_TASK_ID = T001 ] || exec sleep 600; {DONE}");
        let mut driver = start_run(&project, &worker);
        eventually("the second worker starts", || {
            home(&project).has("T002.brief")
        });
        if is_killed {
            driver.kill().unwrap();
        } else {
            assert_eq!(
                results(&todo(&project, &["stop"])),
                ["T001 succeeded", "T002 skipped"]
            );
            assert_eq!(brief(&project), ["T001 done a", "T002 pending b"]);
        }
        driver.wait().unwrap();
        assert_eq!(results(&run(&project, &[], DONE)), ["T002 succeeded"]);
        assert_eq!(project.git(&["rev-list", "--count", "main..tao/todo"]), "2");
    }
}

#[test]
fn a_todo_that_the_user_blocks_after_a_crash_is_not_taken_up_again() {
    let project = project();
    project.write(LIST, "- [ ] T001 a\n");
    let worker = format!("{HONEST}; exec sleep 20");
    let mut driver = start_run(&project, &worker);
    eventually("the todo is marked as running", || {
        home(&project).has("order") && project.read(LIST).contains("[~] T001")
    });
    driver.kill().unwrap();
    driver.wait().unwrap();
    todo(&project, &["edit", "T001", "--status", "blocked"]);
    assert_eq!(results(&run(&project, &[], DONE)), ["T001 skipped"]);
    assert_eq!(brief(&project), ["T001 blocked a"]);
}

#[test]
fn an_edit_during_a_run_is_worked_or_else_not_ticked() {
    let project = project();
    let list = "- [ ] T001 in hand\n- [ ] T002 old\n  - check: `false`\n- [ ] T003 mine\n- [ ] T004 held\n\
        - [~] T005 not in the run\n- [ ] T006 after it (depends on T001)\n";
    project.write(LIST, list);
    let worker = format!("{HONEST}; until [ -f ~/go ]; do sleep 0.05; done; {DONE}");
    todo(&project, &["run", "--background", "--agent-cmd", &worker]);
    eventually("the first worker starts", || home(&project).has("order"));
    todo(&project, &["edit", "T001", "--desc", "and more"]);
    let edits = [
        "--title",
        "new",
        "--desc",
        "in blue",
        "--check",
        "test -f T002.txt",
        "--context",
        "docs/spec.md",
    ];
    todo(&project, &[&["edit", "T002"][..], &edits].concat());
    todo(&project, &["start", "T003"]);
    todo(&project, &["edit", "T004", "--depends", "T005"]);
    home(&project).write("go", "");
    let summary = todo(&project, &["wait"]);
    assert_eq!(
        results(&summary)[..2],
        ["T001 failed", "T002 succeeded"],
        "{summary}"
    );
    assert_eq!(home(&project).read("order"), "T001\nT002\n");
    assert_eq!(
        brief(&project)[..3],
        ["T001 pending in hand", "T002 done new", "T003 running mine"]
    );
    let told = home(&project).read("T002.brief");
    assert!(
        told.contains("in blue") && told.contains("docs/spec.md"),
        "{told}"
    );
    assert_eq!(
        project
            .read(LIST)
            .matches("edited after its worker began")
            .count(),
        1
    );

    assert_eq!(results(&run(&project, &["T001"], DONE)), ["T001 succeeded"]);
    assert!(home(&project).read("T001.brief").contains("and more"));
}

#[test]
fn a_cancelled_dependency_is_named() {
    let project = project();
    project.write(LIST, "- [-] T001 a\n- [ ] T002 b (depends on T001)\n");
    assert_eq!(
        run(&project, &[], DONE)["tasks"][0]["reasons"][0],
        "It depends on T001, which was cancelled."
    );
}

#[test]
fn an_extracted_todo_waits_however_its_source_is_spelled() {
    let project = project();
    let sources = ["Extracted log.md:1", "EXTRACTED", "extracted: log.md:1"];
    project.write(
        LIST,
        sources
            .map(|source| format!("- [ ] a\n  - source: {source}\n"))
            .concat(),
    );
    assert_eq!(
        results(&run(&project, &[], DONE)),
        ["T001 skipped", "T002 skipped", "T003 skipped"]
    );
    assert_eq!(
        todo(&project, &["edit", "T001", "--confirm"])["unconfirmed"],
        false
    );
}

#[test]
fn with_no_settings_the_usual_rules_and_records_are_used_where_they_exist() {
    let project = project();
    let rules = [
        "rules/SOUL.md",
        "rules/USER.md",
        "rules/COMMUNICATION.md",
        "rules/skills/INDEX.md",
    ];
    project.commit("Add the rules", &rules.map(|path| (path, "A rule\n")));
    let record = format!("contexts/daily_records/claude/{}.md", today());
    project.write(&record, "We should export the invoices later\n");
    project.write(
        "contexts/survey_sessions/csv.md",
        "How to export invoices\n",
    );
    todo(&project, &["add", "Export invoices"]);
    run(&project, &[], DONE);
    let text = home(&project).read("T001.brief");
    assert!(
        text.contains(&format!(
            "## Required reading\n\n- `{}`\n\n",
            rules.join("`\n- `")
        )),
        "{text}"
    );
    assert!(
        text.contains(&record) && text.contains("survey_sessions/csv.md:1"),
        "{text}"
    );
    let extracted = todo(
        &project,
        &["extract", "--agent-cmd", "echo 'TODO: 1 | low | Send them'"],
    );
    assert_eq!(extracted["tasks"][0]["origin"], format!("{record}:1"));
}
