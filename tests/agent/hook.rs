//! `tao hook`, fed by hand with the events that the real host is slow or hard to bring to.

use serde_json::{Value, json};

use super::night::PLAN;
use crate::support::{Folder, Sandbox};

const SESSION: &str = "the-chat";

/// A night whose first task is with the sub-agent `worker`.
struct Chat(Folder);

impl Chat {
    fn new() -> Self {
        let chat = Self(
            Sandbox::new()
                .set("CLAUDE_CODE_SESSION_ID", SESSION)
                .set("CLAUDE_PID", std::process::id().to_string())
                .repo("project", &[]),
        );
        chat.0.tao_fed(&["night", "start", "-"], PLAN).ok();
        chat.0.tao(&["night", "next"]).ok();
        chat.call(
            Some("worker"),
            "Bash",
            json!({ "command": "tao night brief 1" }),
        );
        chat.0.tao(&["night", "brief", "1"]).ok();
        chat
    }

    fn send(&self, name: &str, mut event: Value) -> Value {
        event["hook_event_name"] = name.into();
        event["cwd"] = json!(self.0.path);
        event
            .as_object_mut()
            .unwrap()
            .entry("session_id")
            .or_insert(SESSION.into());
        let ran = self.0.tao_fed(&["hook"], &event.to_string()).ok();
        if ran.stdout.is_empty() {
            Value::Null
        } else {
            ran.json()
        }
    }

    fn call(&self, agent: Option<&str>, tool: &str, input: Value) -> Value {
        self.send(
            "PreToolUse",
            json!({ "agent_id": agent, "tool_name": tool, "tool_input": input }),
        )["hookSpecificOutput"]
            .take()
    }

    fn refuses_a_push(&self, agent: Option<&str>) -> bool {
        self.call(agent, "Bash", json!({ "command": "git push" }))["permissionDecision"] == "deny"
    }

    fn prompt(&self, prompt: &str) {
        self.send("UserPromptSubmit", json!({ "prompt": prompt }));
    }
}

impl Drop for Chat {
    fn drop(&mut self) {
        self.0.tao(&["night", "stop"]);
    }
}

#[test]
fn other_chats_and_broken_events_get_silence() {
    let chat = Chat::new();
    for session in ["", "another", "../chats/the-chat"] {
        let push = json!({ "session_id": session, "tool_name": "Bash", "tool_input": { "command": "git push" } });
        assert_eq!(chat.send("PreToolUse", push), Value::Null);
        assert_eq!(
            chat.send("Stop", json!({ "session_id": session })),
            Value::Null
        );
    }
    for event in [
        "",
        "{",
        "[]",
        r#"{"session_id":"the-chat"}"#,
        r#"{"session_id":"the-chat","hook_event_name":"New"}"#,
    ] {
        assert_eq!(chat.0.tao_fed(&["hook"], event).ok().stdout, "");
    }
}

#[test]
fn a_field_of_an_unexpected_shape_does_not_open_the_guard() {
    let chat = Chat::new();
    let push = json!({ "tool_name": "Bash", "tool_input": { "command": "git push" }, "source": {}, "error": null, "prompt": 1 });
    assert_eq!(
        chat.send("PreToolUse", push)["hookSpecificOutput"]["permissionDecision"],
        "deny"
    );
    let half_a_character = r#"{"session_id":"the-chat","hook_event_name":"PreToolUse","tool_input":{"command":"\ud83d"}}"#;
    assert_eq!(
        chat.0.tao_fed(&["hook"], half_a_character).json()["hookSpecificOutput"]["permissionDecision"],
        "deny"
    );
}

#[test]
fn only_the_user_pauses_the_hold_and_never_on_a_worker() {
    let chat = Chat::new();
    let long = "Look at the queue. ".repeat(100);
    chat.send(
        "Stop",
        json!({ "session_crons": [{ "prompt": format!("{}…", &long[..1000]) }] }),
    );
    for prompt in [
        &long,
        "Your claude.ai usage limit has reset. Continue the task",
        "<task-notification>\n",
    ] {
        chat.prompt(prompt);
        assert_eq!(
            chat.call(None, "AskUserQuestion", json!({}))["permissionDecision"],
            "deny"
        );
    }
    chat.prompt("Look at the queue.");
    assert!(!chat.refuses_a_push(None) && chat.refuses_a_push(Some("worker")));
    chat.0.tao(&["night", "next"]).ok();
    assert!(chat.refuses_a_push(None));
}

#[test]
fn a_worker_that_may_wake_again_stays_confined_after_the_night() {
    let chat = Chat::new();
    let server = json!([{ "id": "b1", "type": "shell" }]);
    let stop = json!({ "agent_id": "worker", "last_assistant_message": "STATUS: DONE", "background_tasks": server });
    assert_eq!(chat.send("SubagentStop", stop), Value::Null);
    chat.0.tao(&["night", "stop"]).ok();
    chat.send("Stop", json!({ "background_tasks": server }));
    chat.prompt("Good morning");
    assert!(
        chat.refuses_a_push(Some("worker"))
            && !chat.refuses_a_push(None)
            && !chat.refuses_a_push(Some("new"))
    );

    chat.send("Stop", json!({ "background_tasks": [] }));
    chat.prompt("Thanks");
    assert!(
        !chat
            .0
            .sandbox
            .home
            .join(".tao/chats")
            .join(SESSION)
            .exists()
    );
}

#[test]
fn the_run_follows_its_process_into_another_session_and_back() {
    let chat = Chat::new();
    for (session, source) in [("cleared", "clear"), (SESSION, "resume")] {
        let start = chat.send(
            "SessionStart",
            json!({ "session_id": session, "source": source }),
        );
        assert!(
            start.to_string().contains("This chat is driving"),
            "{start}"
        );
    }
    assert_eq!(
        chat.send(
            "SessionStart",
            json!({ "session_id": "nested", "source": "startup" })
        ),
        Value::Null
    );
    assert!(chat.refuses_a_push(Some("worker")));
}

#[test]
fn stop_waits_for_workers_and_not_for_a_leftover_server() {
    let chat = Chat::new();
    let stop =
        |tasks: Value| chat.send("Stop", json!({ "background_tasks": tasks }))["reason"].take();
    let agent = |id| json!({ "id": id, "type": "subagent" });
    assert_eq!(
        stop(json!([agent("worker"), agent("starting")])),
        Value::Null
    );
    assert_eq!(
        stop(json!([agent("worker")])),
        "The run has work ready. Run `tao night next`."
    );
    assert_eq!(
        stop(json!([{ "id": "b1", "type": "shell" }])),
        "The run has work ready. Run `tao night land 1`."
    );
}

#[test]
fn a_workers_search_looks_in_its_worktree() {
    let chat = Chat::new();
    let searched = |input| {
        chat.call(Some("worker"), "Grep", input)["updatedInput"]["path"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    assert!(searched(json!({ "pattern": "x" })).contains("/.claude/worktrees/tao-"));
    assert!(searched(json!({ "pattern": "x", "path": "src" })).ends_with("--1/src"));
    assert_eq!(
        searched(json!({ "pattern": "x", "path": "/usr/include" })),
        "/usr/include"
    );
}

#[test]
fn with_the_run_unreadable_sub_agents_are_held_and_the_user_is_not() {
    let chat = Chat::new();
    chat.0.write(".claude/tao.yaml", "run: [");
    let read = json!({ "file_path": "README.md" });
    assert_eq!(
        chat.call(Some("worker"), "Read", read.clone())["permissionDecision"],
        "deny"
    );
    assert_eq!(chat.call(None, "Read", read), Value::Null);
    chat.0.write(".claude/tao.yaml", "");
}

#[test]
fn neither_the_chat_nor_the_maker_gives_the_checkers_verdict() {
    let chat = Chat::new();
    chat.send(
        "SubagentStop",
        json!({ "agent_id": "worker", "last_assistant_message": "STATUS: DONE" }),
    );
    let verdict = |agent| {
        chat.call(
            agent,
            "Bash",
            json!({ "command": "tao yushio --json verdict pass" }),
        )
    };
    for agent in [None, Some("worker")] {
        assert!(
            verdict(agent)["permissionDecisionReason"]
                .as_str()
                .unwrap()
                .contains("Only the checker")
        );
    }
    assert_eq!(verdict(Some("checker")), Value::Null);
}

#[test]
fn a_worker_is_bound_however_it_spells_its_first_command() {
    let chat = Chat::new();
    chat.call(
        Some("second"),
        "Bash",
        json!({ "command": "cd . && tao --json night brief '2' 2>&1 | head" }),
    );
    chat.prompt("I am back");
    assert!(chat.refuses_a_push(Some("second")));
}

#[test]
fn an_unattended_chat_cannot_answer_for_the_user() {
    let chat = Chat::new();
    chat.0.tao(&["night", "brief", "2"]).ok();
    chat.0
        .tao_fed(&["night", "land", "2"], "STATUS: BLOCKED")
        .ok();
    let answer = || {
        chat.0
            .tao(&["night", "answer", "2", "go", "--check", "true", "--json"])
    };
    assert_eq!(answer().json()["code"], "unattended");
    chat.prompt("continue");
    answer().ok();
}
