//! The plans of Ralph, Task Master, beads and Backlog.md.

use serde_json::{Value, json};

use crate::support::{Folder, Sandbox};

fn folder_with(name: &str, text: &str) -> Folder {
    let work = Sandbox::new().folder("work");
    work.write(name, text);
    work
}

fn prd() -> String {
    let stories = json!([
        {"id": "US-003", "title": "Mail reminders", "priority": 3, "passes": false, "status": "done"},
        {"id": "US-001", "title": "Store loans", "priority": 1, "passes": true},
        {"id": "US-002", "title": "Show due dates", "priority": 2, "passes": false, "notes": "Use UTC.",
         "description": "As a member", "acceptanceCriteria": ["`make deploy`", "Late ones are red"]},
    ]);
    format!(
        "{:#}",
        json!({"description": "A tool library", "userStories": stories})
    )
}

#[test]
fn ralphs_stories_go_in_order_of_priority() {
    let work = folder_with("prd.json", &prd());
    let shown = work.tao(&["plan", "show", "prd.json"]).ok().stdout;
    insta::assert_snapshot!(shown, @r"
    US-001  done       Store loans
    US-002  pending    Show due dates  (after US-001)
    US-003  pending    Mail reminders  (after US-002)
    3 tasks, 1 done
    ");
    let saved_on_windows = format!("\u{feff}{}", prd().replace('\n', "\r\n"));
    assert_eq!(
        work.tao_fed(&["plan", "show", "-"], &saved_on_windows)
            .stdout,
        shown
    );

    let plan = work.json(&["plan", "show", "prd.json"]);
    let task = &plan["tasks"][1];
    assert_eq!(plan["goal"], "A tool library");
    assert_eq!(task["details"], "As a member\n\nUse UTC.");
    assert_eq!(task["acceptance"], "- `make deploy`\n- Late ones are red");
    assert_eq!(task["check"], Value::Null);

    work.write("prd.json", prd().replace("true", "\"cancelled\""));
    let plan = work.json(&["plan", "show", "prd.json"]);
    assert_eq!(plan["tasks"][0]["status"], "cancelled");
}

#[test]
fn a_night_works_a_prd_and_leaves_the_file_alone() {
    let repo = Sandbox::new().repo("project", &[("prd.json", &prd())]);
    let worker = "cat > ~/$TAO_TASK_ID; echo x > $TAO_TASK_ID; echo 'STATUS: DONE'";
    let report = repo.json(&["night", "run", "prd.json", "--agent-cmd", worker]);
    let branch = report["branch"].as_str().unwrap();
    assert_eq!(
        repo.git(&["diff", "--name-only", "main", branch]),
        "US-002\nUS-003"
    );
    assert_eq!(repo.read("prd.json"), prd());
    let brief = repo.sandbox.folder("home").read("US-002");
    assert!(
        brief.contains("A tool library") && brief.contains("Late ones are red"),
        "{brief}"
    );
}

#[test]
fn task_masters_current_tag_is_read_and_subtasks_are_steps() {
    const FILE: &str = ".taskmaster/tasks/tasks.json";
    let master = json!({"tasks": [
        {"id": 1, "title": "Store loans", "status": "done", "subtasks": [
            {"id": 1, "title": "Add the table", "status": "done", "details": "Old news."},
            {"id": 2, "title": "Add the index", "status": "pending", "details": "On the due date."}]},
        {"id": "2", "title": "Show due dates", "status": "in-progress", "dependencies": ["1.2", 1.0], "testStrategy": "Open it."},
        {"id": 3.0, "title": "\x1b[32mMail reminders\x1b[0m", "status": "deferred", "priority": "high"},
        {"id": 4, "title": "Fax reminders", "status": "cancelled", "dependencies": [99]},
    ]});
    let fines = json!({"tasks": [{"id": 1, "title": "Charge fines", "status": "pending"}]});
    let work = folder_with(
        FILE,
        &format!("{:#}", json!({"fines": fines, "master": master})),
    );
    let show = || work.tao(&["plan", "show", FILE]);
    let ran = show().ok();
    insta::assert_snapshot!(ran.stdout, @r"
    3  blocked    Mail reminders
    1  running    Store loans
    2  running    Show due dates  (after 1)
    4  cancelled  Fax reminders
    4 tasks, 0 done
    ");
    assert!(ran.stderr.contains("only the tag master") && ran.stderr.contains("open steps"));
    assert_eq!(
        work.json(&["plan", "show", FILE])["tasks"][1]["details"],
        "Step (done): Add the table\n\nStep (pending): Add the index\n\nOn the due date."
    );

    work.write(".taskmaster/state.json", r#"{"currentTag": "fines"}"#);
    assert!(
        show()
            .ok()
            .stdout
            .starts_with("1  pending    Charge fines\n1 task,")
    );
    // Before it had tags, the file was one list.
    work.write(FILE, master.to_string());
    assert_eq!(show().ok().stdout, ran.stdout);
    work.write(FILE, json!({"master": master["tasks"]}).to_string());
    assert_eq!(show().ok().stdout, ran.stdout);
    work.write(FILE, json!({"a": fines, "b": master}).to_string());
    assert!(show().stderr.contains("none is the current one: a, b"));
}

#[test]
fn beads_issues_wait_as_they_do_in_beads() {
    let issue = |id: &str, kind: &str, status: &str, links: &[(&str, &str)]| {
        let link = |(how, other): &(&str, &str)| json!({"type": how, "depends_on_id": other});
        let links: Vec<_> = links.iter().map(link).collect();
        json!({"id": id, "title": id.to_uppercase(), "issue_type": kind, "status": status, "priority": 2, "dependencies": links})
    };
    let mut urgent = issue("urgent", "bug", "hooked", &[("related", "schema")]);
    urgent["priority"] = json!(0);
    let mut later = issue("later", "task", "open", &[]);
    later["defer_until"] = json!("2999-01-01T00:00:00Z");
    let lines = [
        issue("schema", "task", "open", &[]),
        issue(
            "loans",
            "epic",
            "open",
            &[("blocks", "schema"), ("blocks", "lend")],
        ),
        issue("lend", "task", "open", &[("parent-child", "loans")]),
        issue("return", "task", "closed", &[("parent-child", "loans")]),
        issue("launch", "chore", "open", &[("blocks", "loans")]),
        issue("gone", "task", "tombstone", &[]),
        issue("hello", "message", "open", &[]),
        json!({"_type": "memory", "key": "style", "value": "tabs"}),
        issue("odd", "task", "brewing", &[]),
        urgent,
        later,
    ];
    let work = folder_with(
        "issues.jsonl",
        &lines.map(|line| format!("{line}\n")).concat(),
    );
    let ran = work.tao(&["plan", "show", "issues.jsonl"]).ok();
    insta::assert_snapshot!(ran.stdout, @r"
    urgent  running    URGENT
    schema  pending    SCHEMA
    lend    pending    LEND  (after schema)
    return  done       RETURN
    launch  pending    LAUNCH  (after lend, return)
    odd     blocked    ODD
    later   blocked    LATER
    7 tasks, 1 done
    ");
    assert_eq!(
        ran.stderr,
        "warning: issues.jsonl:9: unknown status \"brewing\", read as blocked\n"
    );
}

const BACKLOG_TASK: &str = "---
id: LIB-10
title: >-
  Export loans:
  as CSV
status: To Do
assignee: @someone
created_date: '2026-03-01'
dependencies:
  - lib-2
---

## Description

<!-- SECTION:DESCRIPTION:BEGIN -->
One row a loan.
<!-- SECTION:DESCRIPTION:END -->

## Acceptance Criteria
- [x] #1 It has a header

## Definition of Done
- [ ] #1 Tests pass

## Implementation Plan
### Task 1: Write it
";

#[test]
fn a_backlog_file_is_one_task_and_its_folder_is_a_plan() {
    let work = folder_with("tasks/lib-10 - Export.md", BACKLOG_TASK);
    let plan = work.json(&["plan", "show", "tasks/lib-10 - Export.md"]);
    let [task] = &plan["tasks"].as_array().unwrap()[..] else {
        panic!("{plan}");
    };
    assert_eq!(
        task["acceptance"],
        "- [x] #1 It has a header\n- [ ] #1 Tests pass"
    );
    assert_eq!(
        task["details"],
        "## Description\n\nOne row a loan.\n\n## Implementation Plan\n### Task 1: Write it"
    );

    let earlier = "---\r\nid: LIB-2\r\ntitle: Store loans\r\nstatus: Done\r\ncreated_date: x\r\ndependencies: []\r\n---\r\n";
    work.write("tasks/lib-2 - Store.md", earlier);
    work.write("tasks/README.md", "- [ ] No task\n");
    insta::assert_snapshot!(work.tao(&["plan", "show", "tasks"]).ok().stdout, @r"
    LIB-2   done       Store loans
    LIB-10  pending    Export loans: as CSV  (after LIB-2)
    2 tasks, 1 done
    ");

    work.write(
        "plan.md",
        "---\nid: plan-1\ntitle: Loans\nstatus: draft\n---\n- [ ] a\n- [ ] b\n",
    );
    assert!(
        work.tao(&["plan", "show", "plan.md"])
            .stdout
            .ends_with("2 tasks, 0 done\n")
    );
}

#[test]
fn a_broken_record_is_refused_with_its_cause() {
    let good = r#"{"id": "a", "title": "A", "status": "open"}"#;
    for (name, text, cause) in [
        (
            "issues.jsonl",
            format!("{good}\n<<<<<<< HEAD\n"),
            "issues.jsonl:2: this is not valid JSON",
        ),
        (
            "prd.json",
            r#"{"userStories": [{"id": "US-1"}]}"#.to_owned(),
            r#"no "title": {"id":"US-1"}"#,
        ),
        (
            "a.md",
            "---\nid: task-1\ntitle: 'open\n---\n".to_owned(),
            "this is not valid YAML",
        ),
    ] {
        let ran = folder_with(name, &text).tao(&["plan", "show", name]);
        assert!(ran.code == 1 && ran.stderr.contains(cause), "{ran:?}");
    }
}
