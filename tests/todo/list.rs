//! The list, as commands and people change it.

use std::collections::BTreeSet;
use std::process::Stdio;
use std::{fs, thread};

use serde_json::json;

use super::{LIST, brief, edit_by_hand, today, todo, todos};
use crate::support::{Folder, Sandbox, TAO};

fn project() -> Folder {
    Sandbox::new().repo("project", &[])
}

#[test]
fn a_todo_from_adding_to_done() {
    let project = project();
    assert_eq!(todos(&project).len(), 0);
    assert!(!project.has("contexts"));
    todo(&project, &["add", "Parse ISO weeks"]);
    let options = [
        "--priority",
        "high",
        "--desc",
        "Two\nlines",
        "--context",
        "a.md, b c.md",
        "--depends",
        "t1",
    ];
    let added = todo(
        &project,
        &[
            &[
                "add",
                "Print them",
                "--check",
                "make | tee log",
                "--source",
                "dispatch",
            ][..],
            &options,
        ]
        .concat(),
    );
    assert_eq!(
        added,
        json!({
            "id": "T002", "title": "Print them", "status": "pending", "priority": "high", "description": "Two\nlines",
            "context": ["a.md", "b c.md"], "depends": ["T001"], "check": "make | tee log", "source": "dispatch",
            "created": today(), "notes": "", "line": 5, "unconfirmed": false, "unapplied": false,
        })
    );
    todo(&project, &["start", "T001"]);
    for _ in 0..2 {
        todo(&project, &["done", "1", "--notes", "--all good"]);
    }
    todo(
        &project,
        &[
            "edit",
            "T002",
            "--title",
            "Print weeks",
            "--context",
            "",
            "--priority",
            "low",
        ],
    );
    insta::assert_snapshot!(project.read(LIST).replace(&today(), "TODAY"), @r"
    # TODO

    - [x] T001 Parse ISO weeks
      - created: TODAY
      - note: --all good
    - [ ] T002 Print weeks
      - priority: low
      - description: Two<br>lines
      - depends: T001
      - check: `make | tee log`
      - source: dispatch
      - created: TODAY
    ");
    let history = project.read(&format!("contexts/todo/history/{}.md", today()));
    insta::assert_snapshot!(history.lines().skip(2).map(|line| &line[11..]).collect::<Vec<_>>().join("\n"), @r"
    added T001 Parse ISO weeks
    added T002 Print them — dispatch
    started T001 Parse ISO weeks
    done T001 Parse ISO weeks — --all good
    edited T002 Print weeks — was: Print them; priority: low; context: none
    ");
    insta::assert_snapshot!(project.tao(&["todo", "list"]).stdout, @r"
    T002  pending   low     Print weeks  (after T001)
    1 of 2 todos in contexts/todo/TODO.md; --status all shows every one
    ");
    assert_eq!(
        todo(&project, &["list", "--status", "done"])["tasks"][0]["id"],
        "T001"
    );
    assert_eq!(
        project.git(&["status", "--short", "-uall"]).lines().count(),
        2,
        "only the list and its history show"
    );
}

#[test]
fn titles_come_back_unchanged() {
    let project = project();
    let titles = [
        "a | b",
        "two\nlines\r\n- [x] T999 forged",
        "- a dash",
        "--force it",
        "**bold** `code` ~~gone~~ [link](x)",
        "整理发票｜（依赖 T001）",
        "<!-- hidden",
        "<script>x</script> &amp; <br>",
        "  padded  ",
        "✅ P0 [P] tagged #tag @me ~2h",
        "x (depends on T001)",
        "```",
        r"C:\dir\*.md\",
        "done",
    ];
    for title in titles {
        let id = todo(&project, &["add", title, "--desc", title])["id"].clone();
        let shown = todo(&project, &["show", id.as_str().unwrap()]);
        assert_eq!(
            [
                &shown["title"],
                &shown["description"],
                &shown["status"],
                &shown["depends"]
            ],
            [&json!(title), &json!(title), &json!("pending"), &json!([])]
        );
        assert_eq!(
            todo(&project, &["edit", "T001", "--title", title])["title"],
            title
        );
    }
    assert_eq!(todos(&project).len(), titles.len());
    let piped = project
        .tao_fed(
            &["todo", "add", "--stdin", "--json"],
            "it's $(x)\n\nmore\ntext\n",
        )
        .ok()
        .json();
    assert_eq!(
        [&piped["title"], &piped["description"]],
        ["it's $(x)", "more\ntext"]
    );
}

#[test]
fn a_persons_lines_count_and_their_layout_survives() {
    let project = project();
    let text = "\u{feff}# 我的清单\r\n\r\n先做急的。\r\n\r\n## 待办\r\n\r\n* [ ] 买纸 #home\r\n  记得开发票\r\n  * [x] 问价\r\n\r\n## 已完成\r\n\r\n* [x] T007 旧事\r\n\r\n尾注";
    project.write(LIST, text);
    assert_eq!(
        brief(&project),
        ["T008 pending 买纸", "T009 done 问价", "T007 done 旧事"]
    );
    todo(&project, &["add", "新事"]);
    todo(&project, &["cancel", "T008", "--notes", "不用了"]);
    let expected = text
        .replace(
            "[ ] 买纸 #home\r\n  记得开发票",
            "[-] T008 买纸 #home\r\n  记得开发票\r\n  - 备注：不用了",
        )
        .replace(
            "问价",
            &format!("T009 问价\r\n- [ ] T010 新事\r\n  - 创建：{}", today()),
        );
    assert_eq!(project.read(LIST), expected);

    edit_by_hand(&project, "[ ] T010", "[x] T010");
    edit_by_hand(
        &project,
        "* [x] T007 旧事",
        "* [x] T007 旧事\r\n* [ ] T007 抄来的一行",
    );
    assert_eq!(
        brief(&project)[2..],
        [
            "T010 done 新事",
            "T007 done 旧事",
            "T011 pending 抄来的一行"
        ]
    );
}

#[test]
fn any_shape_of_list_takes_every_command() {
    let lists = [
        "| ID | Task | Status |\n|-|-|-|\n| | mine | todo |\n",
        "| Task |\n|-|\n| mine |",
        "# Plan\n### Task 1: mine\n\n- [ ] a step\n",
        "## Blocked\n1. [ ] mine\n",
    ];
    for text in lists {
        let project = project();
        project.write(LIST, text);
        let id = todos(&project)[0]["id"].as_str().unwrap().to_owned();
        let added = todo(&project, &["add", "new"]);
        todo(
            &project,
            &[
                "edit",
                &id,
                "--priority",
                "high",
                "--title",
                "a | b",
                "--check",
                "x | y",
                "--status",
                "pending",
            ],
        );
        todo(&project, &["start", &id]);
        let done = todo(&project, &["done", &id, "--notes", "ok"]);
        assert_eq!(
            [
                &done["title"],
                &done["priority"],
                &done["check"],
                &done["status"]
            ],
            ["a | b", "high", "x | y", "done"]
        );
        assert_eq!(
            (todos(&project).len(), &added["status"]),
            (2, &json!("pending")),
            "{}",
            project.read(LIST)
        );
    }
}

#[test]
fn an_id_is_never_used_again() {
    let project = project();
    todo(&project, &["add", "a"]);
    todo(&project, &["add", "b"]);
    project.write(LIST, "# TODO\n");
    let history = project.path.join("contexts/todo/history");
    fs::rename(
        history.join(format!("{}.md", today())),
        history.join("2020-01-01.md"),
    )
    .unwrap();
    project.write(
        "contexts/todo/history/2020-01-02.md",
        "- 09:00:00 done T001 a\n",
    );
    assert_eq!(todo(&project, &["add", "c"])["id"], "T003");
}

#[test]
fn the_list_is_found_from_a_subfolder_a_flag_or_the_settings() {
    let project = project();
    let inner = project.sandbox.folder("project/src");
    todo(&inner, &["add", "a"]);
    todo(&inner, &["--file", "mine.md", "add", "b"]);
    project.write(".claude/tao.yaml", "todo:\n  file: src/mine.md\n");
    todo(&project, &["add", "c", "--file", LIST]);
    assert_eq!(brief(&project), ["T001 pending b"]);
    assert!(project.read(LIST).contains("T002 c") && project.has("src/history"));
}

#[test]
fn a_refused_change_names_its_cause_and_changes_nothing() {
    let project = project();
    todo(&project, &["add", "a"]);
    todo(&project, &["add", "b", "--depends", "T001"]);
    let (before, long) = (project.read(LIST), "x".repeat(70_000));
    let refusals: [(&[&str], i32, &str); 6] = [
        (&["done", "T009"], 1, "has no todo T009"),
        (&["add", "c", "--depends", "T009"], 1, "has no todo T009"),
        (
            &["edit", "T001", "--depends", "T002"],
            1,
            "cycle: T001 → T002 → T001",
        ),
        (&["add", " "], 2, "needs a title"),
        (&["add", "c", "--check", "a\nb"], 2, "one line"),
        (&["add", &long], 1, "over the limit"),
    ];
    for (args, code, cause) in refusals {
        let ran = project.tao(&[&["todo"], args].concat());
        assert!(ran.code == code && ran.stderr.contains(cause), "{ran:?}");
    }
    assert_eq!(project.read(LIST), before);
}

#[test]
fn thirty_two_writers_lose_nothing() {
    let project = project();
    thread::scope(|scope| {
        for writer in 0..32 {
            let project = &project;
            scope.spawn(move || {
                let id = todo(project, &["add", &format!("from {writer}")])["id"].clone();
                todo(
                    project,
                    &[
                        "done",
                        id.as_str().unwrap(),
                        "--notes",
                        &format!("from {writer}"),
                    ],
                );
            });
        }
    });
    let todos = todos(&project);
    let ids: Vec<_> = todos
        .iter()
        .map(|todo| todo["id"].as_str().unwrap().to_owned())
        .collect();
    assert_eq!(
        ids,
        (1..=32)
            .map(|number| format!("T{number:03}"))
            .collect::<Vec<_>>()
    );
    assert!(
        todos
            .iter()
            .all(|todo| todo["status"] == "done" && todo["notes"] == todo["title"])
    );
    assert_eq!(
        project
            .read(&format!("contexts/todo/history/{}.md", today()))
            .lines()
            .count(),
        2 + 64
    );
}

#[test]
fn a_writer_killed_mid_write_loses_nothing() {
    let project = project();
    let text: String = (1..=300)
        .map(|id| format!("- [ ] T{id:03} a\n  {}\n", "note ".repeat(400)))
        .collect();
    project.write(LIST, &text);
    // The system ends a process that writes past this limit, so this one dies with half a file written.
    let ran = project.sh(&format!(
        "ulimit -c 0; ulimit -f 200; exec '{TAO}' todo add killed"
    ));
    assert!(ran.code != 0 && project.read(LIST) == text, "{ran:?}");

    let mut acknowledged = BTreeSet::new();
    for round in 0..12 {
        let mut writer = project
            .command(TAO, &["todo", "add", "maybe"])
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        thread::sleep(std::time::Duration::from_millis(round * 12));
        writer.kill().unwrap();
        writer.wait().unwrap();
        assert!(acknowledged.insert(todo(&project, &["add", "sure"])["id"].to_string()));
    }
    let todos = todos(&project);
    let ids: BTreeSet<_> = todos.iter().map(|todo| todo["id"].to_string()).collect();
    assert!(
        ids.len() == todos.len()
            && ids.is_superset(&acknowledged)
            && project.read(LIST).starts_with(&text)
    );
}

#[test]
fn the_digest_says_what_to_do_today() {
    let project = project();
    project.write(LIST, include_str!("samples/TODO.md"));
    insta::assert_snapshot!(project.tao(&["todo", "remind"]).stdout.replace(&today(), "TODAY"), @r"
    TODAY: 5 todos open
    - T003 Renew the certificate
    - T002 Export a | b as CSV (high)
    Blocked: T005
    Extracted, to confirm: T006
    ");
    project.write(LIST, "- [ ] T001 整理发票\n");
    assert_eq!(
        project.tao(&["todo", "remind"]).stdout,
        format!("{}：1 项待办\n- T001 整理发票\n", today())
    );
}

#[test]
fn an_id_stays_used_when_git_or_a_person_takes_its_line_away() {
    let project = project();
    todo(&project, &["add", "a"]);
    project.commit("Track the list", &[]);
    todo(&project, &["add", "b"]);
    project.git(&["stash", "--include-untracked"]);
    assert_eq!(todo(&project, &["add", "c"])["id"], "T003");

    let before = project.read(LIST);
    project.write(LIST, format!("{before}- [ ] T004 by hand\n"));
    todos(&project);
    project.write(LIST, before);
    assert_eq!(todo(&project, &["add", "d"])["id"], "T005");
}

#[test]
fn a_copied_line_does_not_take_the_originals_id() {
    let project = project();
    todo(&project, &["add", "Real thing"]);
    edit_by_hand(
        &project,
        "- [ ] T001 Real thing\n",
        "- [ ] T001 Real\n- [ ] T001 Real thing\n- [ ] t001 Lower\n",
    );
    assert_eq!(
        brief(&project),
        [
            "T002 pending Real",
            "T001 pending Real thing",
            "T003 pending Lower"
        ]
    );
}

#[test]
fn with_no_git_a_subfolder_uses_the_list_above_it() {
    let notes = Sandbox::new().folder("notes");
    todo(&notes, &["add", "a"]);
    let inner = notes.sandbox.folder("notes/2027/january");
    assert_eq!(todo(&inner, &["add", "b"])["id"], "T002");
    assert!(!inner.has("contexts"));

    // A folder that has a list of its own keeps it.
    inner.write(LIST, "- [ ] T001 c\n");
    assert_eq!(brief(&inner), ["T001 pending c"]);

    let work = notes.sandbox.folder("work");
    work.write(".claude/tao.yaml", "todo:\n  file: tasks.md\n");
    todo(&notes.sandbox.folder("work/src"), &["add", "d"]);
    assert!(work.read("tasks.md").contains("T001 d"));
}

#[test]
fn no_command_writes_a_list_too_large_to_read_back() {
    let project = Sandbox::new().folder("project");
    let picture = "x".repeat((32 << 20) - 30);
    let too_many: String = (1..=100_000).map(|id| format!("- [ ] T{id} a\n")).collect();
    for (list, command) in [
        (
            format!("{picture}\n\n- [ ] T001 a\n"),
            &["add", "one more"][..],
        ),
        (
            format!("{picture}\n\n- [ ] T001 a\n"),
            &["done", "1", "--notes", "a few more words"],
        ),
        (too_many, &["add", "one more"]),
    ] {
        project.write(LIST, &list);
        let ran = project.tao(&[&["--json", "todo"], command].concat());
        assert_eq!(ran.json()["code"], "too_large", "{ran:?}");
        assert!(project.read(LIST) == list);
    }
}

#[test]
fn the_files_asked_for_are_kept_on_the_todo() {
    let project = project();
    let inside = project.path.join("out/b c.md");
    let outputs = format!("./a.md,{}", inside.display());
    assert_eq!(
        todo(&project, &["add", "a", "--output", &outputs])["outputs"],
        json!(["a.md", "out/b c.md"])
    );
    assert_eq!(
        todo(&project, &["edit", "1", "--output", "d.md"])["outputs"],
        json!(["d.md"])
    );
    todo(&project, &["edit", "1", "--output", ""]);
    assert!(!project.read(LIST).contains("output"));
    assert_eq!(
        project
            .tao(&["todo", "add", "b", "--output", "../e.md"])
            .code,
        2
    );

    project.write(
        LIST,
        "- [ ] T001 a\n  - **产出**：调研/a.md、b.csv\n- [ ] T002 b\n  - output: a short table\n",
    );
    let todos = todos(&project);
    assert_eq!(todos[0]["outputs"], json!(["调研/a.md", "b.csv"]));
    assert_eq!(todos[1]["notes"], "- output: a short table");
}
