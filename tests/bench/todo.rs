//! The todo commands, beside taskwarrior with the same tasks.

#[path = "../todo/reminders.rs"]
#[allow(dead_code)]
mod reminders;

use std::fs;
use std::time::Instant;

use serde_json::json;

use crate::support::{Folder, Sandbox, TAO, hosts};
use crate::timing::{median, row};

const LIST: &str = "contexts/todo/TODO.md";

fn title(number: usize) -> String {
    format!("Move report {number} to the new exporter 整理报表")
}

/// A list and its history, as adding this many todos leaves them.
fn fill(project: &Folder, count: usize) -> String {
    let item = |n| {
        format!(
            "- [ ] T{n:03} {}\n  - priority: {}\n  - created: 2027-01-02\n",
            title(n),
            ["high", "low"][n % 2]
        )
    };
    let list = "# TODO\n\n".to_owned() + &(1..=count).map(item).collect::<String>();
    project.write(LIST, &list);
    let history: String = (1..=count)
        .map(|n| format!("- 09:00:00 added T{n:03} {}\n", title(n)))
        .collect();
    project.write("contexts/todo/history/2020-01-01.md", history);
    list
}

pub fn run() {
    for count in [1000, 10_000] {
        commands(count);
    }
    for count in [100, 1000] {
        sync(count);
    }
    for megabytes in [10, 100] {
        with_transcripts(megabytes);
    }
}

fn commands(count: usize) {
    let project = Sandbox::new().repo("project", &[]);
    let list = fill(&project, count);
    let home = project.sandbox.folder("home");
    let stored = hosts::require("task").map(|_| {
        home.write(".taskrc", "data.location=~/.task\nconfirmation=off\nhooks=off\n");
        let task = |n| json!({ "description": title(n), "priority": (["H", "L"][n % 2]), "status": "pending" });
        home.write("tasks.json", (1..=count).map(|n| format!("{}\n", task(n))).collect::<String>());
        home.sh("mkdir .task && task import tasks.json").ok();
        ["pending", "undo", "backlog"].map(|name| format!(".task/{name}.data")).map(|name| (home.read(&name), name))
    });
    let pairs: [(&[&str], &[&str]); 10] = [
        (&["list", "--status", "all"], &["list"]),
        (&["list", "--json"], &["export"]),
        (&["add", "One more"], &["add", "One more"]),
        (&["show", "T500"], &["500", "info"]),
        (&["start", "T500"], &["500", "start"]),
        (&["done", "T500"], &["500", "done"]),
        (&["cancel", "T500"], &["500", "delete"]),
        (
            &["edit", "T500", "--title", "New"],
            &["500", "modify", "New"],
        ),
        (&["remind"], &[]),
        (&["schedule"], &[]),
    ];
    for (ours, theirs) in pairs {
        // Each run starts from the same tasks.
        let tao = || {
            project.write(LIST, &list);
            project.command(TAO, &[&["todo"], ours].concat())
        };
        let task = || {
            stored
                .iter()
                .flatten()
                .for_each(|(data, name)| home.write(name, data));
            home.command("task", theirs)
        };
        let name = format!("task {}", theirs.join(" "));
        let peer = (stored.is_some() && !theirs.is_empty()).then(|| (&*name, median(task, "")));
        row(
            &format!("todo {}", ours.join(" ")),
            &format!("{count} todos"),
            median(tao, ""),
            peer.as_slice(),
        );
    }
}

fn sync(count: usize) {
    let mut sandbox = Sandbox::new();
    let reminders = reminders::Reminders::install(&mut sandbox);
    let project = sandbox.folder("project");
    fill(&project, count);
    (1..=count).for_each(|n| _ = reminders.phone().add(&title(n)));
    let time = median(|| project.command(TAO, &["todo", "sync"]), "");
    row(
        "todo sync",
        &format!("{count} todos, no change, the stand-in's time included"),
        time,
        &[],
    );
}

fn with_transcripts(megabytes: usize) {
    let project = Sandbox::new().repo(
        "project",
        &[(".claude/tao.yaml", "todo:\n  conversations: [../logs]\n")],
    );
    let logs = project.sandbox.folder("logs");
    let record = |speaker, content| {
        format!(
            "{}\n",
            json!({ "type": speaker, "message": { "content": [content] } })
        )
    };
    let turn = record(
        "assistant",
        json!({ "type": "text", "text": "The exporter now reads each report. 已经改好。\n".repeat(10) }),
    ) + &record(
        "user",
        json!({ "type": "tool_result", "tool_use_id": "1", "content": "fn main() {}\n".repeat(600) }),
    );
    (0..megabytes).for_each(|file| {
        logs.write(
            &format!("{file}.jsonl"),
            turn.repeat((1 << 20) / turn.len()),
        )
    });
    let input = format!("{megabytes} MB of transcripts");
    row(
        "todo extract",
        &input,
        median(|| project.command(TAO, &["todo", "extract"]), ""),
        &[],
    );

    fill(&project, 10);
    let started = Instant::now();
    project
        .tao(&[
            "todo",
            "run",
            "--agent-cmd",
            "echo x > $TAO_TASK_ID; echo 'STATUS: DONE'",
        ])
        .ok();
    row(
        "todo run",
        &format!("for each of 10 todos, with {input}"),
        started.elapsed() / 10,
        &[],
    );
    assert!(
        !fs::read_to_string(project.path.join(LIST))
            .unwrap()
            .contains("[ ]")
    );
    row(
        "todo status",
        "after that run",
        median(|| project.command(TAO, &["todo", "status"]), ""),
        &[],
    );
    row(
        "todo list",
        "after that run, nothing applied",
        median(|| project.command(TAO, &["todo", "list"]), ""),
        &[],
    );
}
