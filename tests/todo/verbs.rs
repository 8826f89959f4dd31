//! `status`, `report`, `answer` and `revert`, and how the list follows them.

use serde_json::json;

use super::run::{DONE, home, project, results, run};
use super::{LIST, brief, todo};

const BLOCKED: &str = "echo 'STATUS: BLOCKED'";

#[test]
fn an_answered_todo_runs_next_time_with_the_answer() {
    let project = project();
    project.write(LIST, "- [ ] T001 a\n");
    assert_eq!(
        project.tao(&["--json", "todo", "report"]).json()["code"],
        "no_run"
    );
    run(&project, &[], BLOCKED);
    let status = todo(&project, &["status"]);
    assert_eq!(results(&status), ["T001 failed"]);
    assert_eq!(status["decisions"][0]["id"], "T001");
    assert_eq!(
        status["decisions"],
        todo(&project, &["report"])["decisions"]
    );
    let text = project.tao(&["todo", "status"]).stdout;
    assert!(
        text.contains("to decide (1)") && text.contains("tao todo answer ID"),
        "{text}"
    );

    let refused = project.tao(&["todo", "answer", "1", "Go", "--check", "true"]);
    assert!(
        refused.stderr.contains("tao todo edit 1 --check"),
        "{refused:?}"
    );
    assert_eq!(brief(&project), ["T001 blocked a"]);

    assert_eq!(
        todo(&project, &["answer", "1", "Use blue"])["next"],
        "tao todo run"
    );
    assert_eq!(brief(&project), ["T001 pending a"]);
    assert_eq!(todo(&project, &["status"])["decisions"], json!([]));
    assert_eq!(results(&run(&project, &[], DONE)), ["T001 succeeded"]);
    assert!(home(&project).read("T001.brief").contains("Use blue"));
}

#[test]
fn an_answer_lets_a_red_todo_run() {
    let project = project();
    project.write(LIST, "- [ ] T001 a\n  - grade: red\n");
    assert_eq!(results(&run(&project, &[], DONE)), ["T001 skipped"]);
    todo(&project, &["answer", "T001", "Go ahead"]);
    assert_eq!(results(&run(&project, &[], DONE)), ["T001 succeeded"]);
}

#[test]
fn the_list_follows_a_redo_and_a_revert() {
    let project = project();
    project.write(
        LIST,
        "- [ ] T001 a\n- [ ] T002 b (depends on T001)\n- [ ] T003 c\n",
    );
    run(&project, &[], DONE);
    todo(&project, &["revert", "T003"]);
    assert_eq!(todo(&project, &["status"])["unapplied"], 2);
    assert_eq!(
        todo(&project, &["answer", "T001", "Again"])["queued"],
        json!(["T001", "T002"])
    );
    assert_eq!(
        brief(&project),
        ["T001 pending a", "T002 pending b", "T003 cancelled c"]
    );
    assert_eq!(
        results(&run(&project, &[], DONE)),
        ["T001 succeeded", "T002 succeeded"]
    );
    assert_eq!(
        project.git(&["diff", "--name-only", "main", "tao/todo"]),
        "T001.txt\nT002.txt"
    );
}

#[test]
fn accepting_dropping_or_ticking_settles_a_decision() {
    let project = project();
    project.write(
        LIST,
        "- [ ] T001 a\n- [ ] T002 b\n- [ ] T003 c\n- [ ] T004 d\n",
    );
    let ending =
        format!("if [ $TAO_TASK_ID = T001 ]; then echo 'STATUS: PARTIAL'; else {BLOCKED}; fi");
    run(&project, &[], &ending);
    todo(&project, &["answer", "T001", "--accept"]);
    todo(&project, &["answer", "T002", "--accept"]);
    todo(&project, &["answer", "T003", "--drop"]);
    todo(&project, &["done", "T004"]);
    assert_eq!(
        brief(&project),
        [
            "T001 done a",
            "T002 blocked b",
            "T003 cancelled c",
            "T004 done d"
        ]
    );
    assert_eq!(todo(&project, &["status"])["decisions"], json!([]));
}

#[test]
fn an_answer_goes_to_the_list_that_is_named() {
    let project = project();
    project.write(LIST, "- [ ] T001 a\n");
    project.write("other/list.md", "- [ ] T001 b\n");
    run(&project, &[], BLOCKED);
    todo(
        &project,
        &["run", "--file", "other/list.md", "--agent-cmd", BLOCKED],
    );
    assert_eq!(
        project
            .tao(&["todo", "answer", "other/list.md:T001", "Go"])
            .code,
        1
    );
    let answered = todo(
        &project,
        &["answer", "T001", "Go", "--file", "other/list.md"],
    );
    assert!(
        answered["next"]
            .as_str()
            .unwrap()
            .ends_with("other/list.md")
    );
    assert!(project.read("other/list.md").starts_with("- [ ] T001 b"));
    assert_eq!(brief(&project), ["T001 blocked a"]);
}

#[test]
fn the_printed_commands_reach_their_own_list_which_follows_a_take_and_an_undo() {
    let project = project();
    project.commit("Add a file", &[("old", "Old\n")]);
    project.write("other.md", "- [ ] T001 a\n");
    project.write(LIST, "- [ ] T001 b\n");
    let deletes = "rm old; echo 'STATUS: DONE'";
    todo(
        &project,
        &["run", "--file", "other.md", "--agent-cmd", deletes],
    );
    run(&project, &[], BLOCKED);
    assert!(project.read("other.md").starts_with("- [!] T001"));
    for (kind, mark) in [
        ("drop", '-'),
        ("undo", '!'),
        ("take", 'x'),
        ("revert", '-'),
        ("undo", 'x'),
    ] {
        let report = todo(&project, &["report"]);
        let mut actions = report["tasks"][0]["actions"].as_array().unwrap().iter();
        let command = &actions.find(|it| it["kind"] == kind).expect(kind)["command"];
        let words: Vec<&str> = command.as_str().unwrap().split(' ').skip(1).collect();
        project.tao(&words).ok();
        assert!(
            project
                .read("other.md")
                .starts_with(&format!("- [{mark}] T001")),
            "{kind}"
        );
    }
    assert_eq!(brief(&project), ["T001 blocked b"]);
}

#[test]
fn an_answer_reopens_a_todo_that_was_ticked_and_a_look_reopens_none() {
    let project = project();
    project.write(LIST, "- [ ] T001 a\n");
    run(&project, &[], "echo 'STATUS: PARTIAL'");
    todo(&project, &["done", "T001"]);
    todo(&project, &["status"]);
    assert_eq!(brief(&project), ["T001 done a"]);
    todo(&project, &["answer", "T001", "Finish it"]);
    assert_eq!(brief(&project), ["T001 pending a"]);
    todo(&project, &["cancel", "T001"]);
    assert_eq!(brief(&project), ["T001 cancelled a"]);
    todo(&project, &["edit", "T001", "--status", "pending"]);
    assert_eq!(results(&run(&project, &[], DONE)), ["T001 succeeded"]);
}

#[test]
fn a_journal_that_records_no_statuses_changes_no_mark_of_the_users() {
    const JOURNAL: &str = ".git/tao/runs/todo/journal.jsonl";
    let project = project();
    project.write(LIST, "- [ ] T001 a\n- [ ] T002 b\n  - grade: red\n");
    run(&project, &[], DONE);
    // As tao 0.1.0 wrote it: only an outcome was filed, and with no status.
    let journal = project.read(JOURNAL);
    let mut lines: Vec<&str> = journal.split_inclusive('\n').collect();
    lines.retain(|line| !line.contains(r#""filed""#) || line.contains(r#""status":"done""#));
    let old = lines
        .concat()
        .replace(r#""T001","status":"done""#, r#""T001""#);
    assert_eq!(old.matches(r#""filed":{"id":"T001"}"#).count(), 1, "{old}");
    project.write(JOURNAL, old);

    todo(&project, &["edit", "T001", "--status", "pending"]);
    todo(&project, &["start", "T002"]);
    assert_eq!(brief(&project), ["T001 pending a", "T002 running b"]);
}
