//! The plan reader.

mod context;
mod editing;
mod fields;
mod order;
mod properties;
mod records;
mod shapes;
mod steps;

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use tao::plan::{self, Lists, Plan};

use crate::support::Sandbox;

/// Invented plans, each with its model-labelled reading: name, text and tasks.
fn samples() -> Vec<(String, String, Value)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/plan/samples");
    let paths = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let read = |path: &Path| fs::read_to_string(path).unwrap();
    let sample = |path: std::path::PathBuf| {
        let reading: Value = serde_json::from_str(&read(&path.with_extension("json"))).unwrap();
        (
            path.file_name().unwrap().to_str().unwrap().to_owned(),
            read(&path),
            reading["tasks"].clone(),
        )
    };
    let samples: Vec<_> = paths
        .filter(|path| path.extension().unwrap() == "md")
        .map(sample)
        .collect();
    assert!(samples.len() >= 12);
    samples
}

fn read(text: &str) -> Plan {
    plan::read(text, "plan.md", Lists::Ignore).unwrap()
}

/// Each task as `id|title|status`, with `|depends` if it has any.
fn brief(plan: &Plan) -> Vec<String> {
    let line = |task: &plan::PlanTask| {
        let depends = if task.depends.is_empty() {
            String::new()
        } else {
            format!("|{}", task.depends.join(","))
        };
        format!(
            "{}|{}|{}{depends}",
            task.id.as_deref().unwrap_or(""),
            task.title,
            task.status.name()
        )
    };
    plan.tasks.iter().map(line).collect()
}

#[track_caller]
fn reads_as(text: &str, tasks: &[&str]) {
    assert_eq!(brief(&read(text)), tasks, "in:\n{text}");
}

fn fixed_fields(shown: &Value) -> Value {
    let task = |task: &Value| json!({"id": task["id"], "title": task["title"], "status": task["status"], "depends": task["depends"]});
    shown["tasks"]
        .as_array()
        .unwrap()
        .iter()
        .map(task)
        .collect()
}

#[test]
fn each_sample_reads_as_labelled() {
    let work = Sandbox::new().folder("work");
    for (name, text, tasks) in samples() {
        work.write(&name, text);
        let ran = work.tao(&["plan", "show", &name, "--json"]);
        assert_eq!(ran.code, i32::from(tasks == json!([])), "{name}");
        let shown = ran.json();
        assert_eq!(fixed_fields(&shown), tasks, "{name}");
        assert_eq!(shown["warnings"], json!([]), "{name}");
    }
}

#[test]
fn a_file_as_people_save_it_reads_like_a_clean_one() {
    let work = Sandbox::new().folder("work");
    for (name, text, tasks) in samples() {
        let text = text.replace("\r\n", "\n");
        let utf16 = |bytes: fn(u16) -> [u8; 2]| {
            format!("\u{feff}{text}")
                .encode_utf16()
                .flat_map(bytes)
                .collect()
        };
        let saved: [(&str, Vec<u8>); 8] = [
            ("a byte-order mark", format!("\u{feff}{text}").into()),
            ("CRLF", text.replace('\n', "\r\n").into()),
            ("CR", text.replace('\n', "\r").into()),
            ("UTF-16LE", utf16(u16::to_le_bytes)),
            ("UTF-16BE", utf16(u16::to_be_bytes)),
            ("blank rows", text.replace("|\n|", "|\n\n|").into()),
            ("trailing spaces", text.replace('\n', "  \n").into()),
            (
                "full-width colons",
                text.replace(": ", "：").replace(":**", "：**").into(),
            ),
        ];
        for (how, bytes) in saved {
            work.write(&name, bytes);
            assert_eq!(
                fixed_fields(&work.tao(&["plan", "show", &name, "--json"]).json()),
                tasks,
                "{name} with {how}"
            );
        }
    }
}

#[test]
fn faults_are_named_with_file_and_line() {
    let work = Sandbox::new().folder("work");
    let show = |rows: &str| {
        work.write(
            "plan.md",
            format!("| ID | Task | Depends | Status |\n|-|-|-|-|\n{rows}"),
        );
        work.tao(&["plan", "show", "plan.md", "--json"])
    };
    let ran = show("| A1 | a | A2 | |\n| A2 | b | A1 | |\n");
    assert_eq!(
        (ran.code, &*ran.stderr),
        (1, "warning: plan.md:3: dependency cycle: A1 → A2 → A1\n")
    );

    let ran = show("| A1 | a | A9 | |\n| A1 | b | | brewing |\n").ok();
    assert_eq!(ran.json()["tasks"][1]["status"], "blocked");
    insta::assert_snapshot!(ran.stderr, @r#"
    warning: plan.md:3: unknown dependency A9: no task in this file has that ID
    warning: plan.md:4: unknown status "brewing", read as blocked
    warning: plan.md:4: duplicate ID A1: another task has it on line 3
    "#);
    assert_eq!(
        work.tao(&["plan", "show", "absent.md"]).stderr,
        "error: absent.md does not exist\n"
    );
}

#[test]
fn a_run_gets_unique_ids_or_a_refusal() {
    let refusal = |text: &str| read(text).runnable().unwrap_err().to_string();
    assert!(refusal("- [ ] T1 a (depends on T1)").starts_with("plan.md:1: dependency cycle"));
    assert!(refusal("- [ ] 1. a\n- [ ] 1. b").starts_with("plan.md:2: duplicate ID 1"));
    assert!(
        refusal("# A\n- [ ] 1. a\n# B\n- [ ] 1. b\n- [ ] 2. c (depends on 1)")
            .contains("duplicate ID 1")
    );

    let plan = read(
        "# A\n- [ ] 1. a\n- [ ] no ID\n# B\n- [ ] 1. b\n- [ ] 2. c (depends on 9)\n- [ ] last",
    );
    plan.runnable().unwrap();
    let ids: Vec<_> = plan
        .numbered()
        .into_iter()
        .map(|task| (task.id.unwrap(), task.depends.len()))
        .collect();
    assert_eq!(
        ids,
        ["1", "2-2", "1-2", "2", "5"].map(|id| (id.to_owned(), 0))
    );
}

#[test]
fn a_file_past_a_limit_is_refused_with_its_line() {
    let refusal = |text: String| {
        plan::read(&text, "plan.md", Lists::Ignore)
            .unwrap_err()
            .to_string()
    };
    assert_eq!(
        refusal("- [ ] a\n".repeat(100_001)),
        "plan.md:100001: the plan is over the limit of 100000 tasks"
    );
    assert_eq!(
        refusal(format!("\n- [ ] {}", "a".repeat(70_000))),
        "plan.md:2: this line is over the limit of 64 KB"
    );
    let nested = (0..300)
        .map(|depth| format!("{}- [ ] a\n", "  ".repeat(depth)))
        .collect();
    assert_eq!(
        refusal(nested),
        "plan.md:202: this item is nested past the limit of 400 columns"
    );
    let ranges = (1..=2000)
        .map(|id| format!("- [ ] T{id} a (depends on T1-T2000)\n"))
        .collect();
    assert!(refusal(ranges).ends_with("over the limit of 1000000 dependencies"));

    let chain: String = (1..=20_000)
        .map(|id| format!("- [ ] T{id} a (depends on T{})\n", id % 20_000 + 1))
        .collect();
    assert!(read(&chain).runnable().is_err());
    assert_eq!(
        read(&format!("![](data:{})\n- [ ] a", "A".repeat(1 << 20)))
            .tasks
            .len(),
        1
    );
}

#[test]
fn terminal_colours_change_nothing_and_stay_in_the_file() {
    let clean = "| ID | Task | Depends | Status |\n|-|-|-|-|\n| 1 | Read it | | done |\n| 2 | Write it | 1 | pending |\n";
    let repo = Sandbox::new().repo("project", &[]);
    let shown = |text: &str| {
        repo.write("plan.md", text);
        repo.json(&["plan", "show", "plan.md"])
    };
    let cells = [
        "ID", "Task", "Depends", "Status", "Read it", "Write", "done", "pending", "2", "1", "|",
    ];
    for part in clean.lines().chain(cells) {
        for (on, off) in [
            ("\x1b[1;32m", "\x1b[0m"),
            ("\x1b[01m\x1b[K", "\x1b[m\x1b[K"),
        ] {
            let text = clean.replace(part, &format!("{on}{part}{off}"));
            assert_eq!(shown(&text), shown(clean), "{text:?}");
            let plan = read(&text);
            let edited = plan.set_statuses(&text, [(&plan.tasks[1], plan::PlanStatus::Done)]);
            assert_eq!(edited, text.replace("pending", "done"));
        }
    }
}
