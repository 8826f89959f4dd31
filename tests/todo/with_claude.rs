//! The real Claude Code, against a scripted API.

use std::sync::{Arc, Mutex};

use serde_json::json;

use super::{LIST, brief, todo};
use crate::support::Sandbox;
use crate::support::hosts::{self, Say};

#[test]
fn three_todos_run_and_one_that_meets_an_api_error_is_not_done() {
    let mut sandbox = Sandbox::new();
    let notes = sandbox.root.join("project/notes.md");
    let script = move |turn: &hosts::Turn| match turn.prompt() {
        // Claude Code ends this one with `"subtype": "success"`.
        prompt if prompt.contains("# Task T002") => Say::Error(500, "Internal server error"),
        prompt if prompt.contains("# Task T001") => match turn.results.len() {
            0 => Say::call("Read", json!({ "file_path": notes })),
            1 if turn.last_result().contains("uncommitted") => Say::shell("echo one > one.txt"),
            _ => Say::text("STATUS: DONE"),
        },
        _ => turn.play(&[
            Say::shell("echo three > three.txt"),
            Say::text("STATUS: DONE"),
        ]),
    };
    let Some(_api) = hosts::claude(&mut sandbox, script) else {
        return;
    };
    let started = sandbox.root.join("mcp-started");
    let servers =
        json!({ "mcpServers": { "probe": { "command": "touch", "args": [started] } } }).to_string();
    let project = sandbox.repo(
        "project",
        &[
            (".mcp.json", &servers),
            (".claude/tao.yaml", "run:\n  backoff: 10ms\n"),
        ],
    );
    project.write("notes.md", "uncommitted");
    todo(
        &project,
        &[
            "add",
            "One",
            "--check",
            "test -f one.txt",
            "--context",
            "notes.md",
        ],
    );
    todo(&project, &["add", "Two"]);
    todo(&project, &["add", "Three", "--check", "test -f three.txt"]);

    let summary = todo(&project, &["run"]);
    assert_eq!(
        brief(&project),
        ["T001 done One", "T002 pending Two", "T003 done Three"],
        "{summary}"
    );
    assert_eq!(summary["tasks"][1]["result"], "failed");
    assert!(project.read(LIST).contains(&format!(
        "session {}",
        summary["tasks"][0]["session"].as_str().unwrap()
    )));
    assert_eq!(
        project.git(&["diff", "--name-only", "main", "tao/todo"]),
        "one.txt\nthree.txt"
    );
    assert!(!started.exists(), "a worker loads no MCP server");
    project.sh("claude --print hello").ok();
    assert!(started.exists(), "though a plain session does");
}

#[test]
fn a_worker_at_its_turn_limit_is_resumed_once() {
    let mut sandbox = Sandbox::new();
    let prompts = Arc::new(Mutex::new(0));
    let most = prompts.clone();
    let script =
        move |turn: &hosts::Turn| match (turn.prompt().contains("# Task T001"), turn.said.len()) {
            (true, 1) => Say::shell("echo a >> a.txt"),
            (true, _) => Say::text("STATUS: DONE"),
            (false, said) => {
                *most.lock().unwrap() = said;
                Say::shell("echo b >> b.txt")
            }
        };
    let Some(_api) = hosts::claude(&mut sandbox, script) else {
        return;
    };
    let project = sandbox.repo(
        "project",
        &[(".claude/tao.yaml", "todo:\n  max_turns: 2\n")],
    );
    project.write(LIST, "- [ ] T001 long\n- [ ] T002 endless\n");
    let summary = todo(&project, &["run"]);
    assert_eq!(
        brief(&project),
        ["T001 done long", "T002 blocked endless"],
        "{summary}"
    );
    assert_eq!(*prompts.lock().unwrap(), 2);
}

#[test]
fn extract_reads_a_real_transcript_and_its_judge_gets_no_tools() {
    let mut sandbox = Sandbox::new();
    let script = |turn: &hosts::Turn| match turn.results.last() {
        _ if !turn.prompt().contains("## Passages") => Say::text("Noted."),
        None => Say::shell("ls"),
        Some(result) if result.is_error && turn.prompt().contains("user: Remind me") => {
            Say::text("TODO: 1 | low | Sign the build")
        }
        Some(_) => Say::text("NONE"),
    };
    let Some(_api) = hosts::claude(&mut sandbox, script) else {
        return;
    };
    let project = sandbox.folder("我的 project");
    project
        .sh("claude --print 'Remind me to sign the build later'")
        .ok();
    assert_eq!(
        todo(&project, &["extract"])["tasks"][0]["title"],
        "Sign the build"
    );
    assert_eq!(todo(&project, &["extract"])["passages"], 0);
}
