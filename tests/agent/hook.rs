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
        chat.0
            .tao_fed(&["night", "start", "-", "--no-review"], PLAN)
            .ok();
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

    fn is_approved(&self, session: &str, agent: Option<&str>, tool: &str, input: Value) -> bool {
        let request = json!({ "session_id": session, "agent_id": agent, "tool_name": tool, "tool_input": input });
        self.send("PermissionRequest", request)["hookSpecificOutput"]["decision"]["behavior"]
            == "allow"
    }

    /// The tasks that a step says to start.
    fn starts(&self, step: &[&str]) -> Vec<Value> {
        let step = self.0.json(step);
        step["start"]
            .as_array()
            .unwrap()
            .iter()
            .map(|start| start["id"].clone())
            .collect()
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
        "<agent-message from=\"a1\">\nSTATUS: DONE",
        "<a-kind-not-yet-invented>",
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
        "The run has work ready. Run `tao night next`."
    );
    // The worker was not in the list, so it is dead.
    assert_eq!(chat.starts(&["night", "next"]), ["2", "1"]);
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
    assert!(searched(json!({ "pattern": "x" })).contains("-tao-night-"));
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

#[test]
fn a_worker_is_confined_in_any_session_and_after_it_has_stopped() {
    let chat = Chat::new();
    let write = json!({
        "session_id": "unheard-of", "agent_id": "worker", "tool_name": "Bash", "tool_input": { "command": "touch x" },
    });
    let answer = || chat.send("PreToolUse", write.clone()).to_string();
    assert!(answer().contains("|| exit; "), "{}", answer());
    chat.send(
        "SubagentStop",
        json!({ "agent_id": "worker", "last_assistant_message": "STATUS: DONE" }),
    );
    chat.prompt("I am back");
    assert!(answer().contains("no longer yours"), "{}", answer());
}

#[test]
fn read_only_commands_need_no_permission_in_any_chat() {
    let chat = Chat::new();
    let is_approved =
        |command| chat.is_approved("another", None, "Bash", json!({ "command": command }));
    for command in [
        "tao night status",
        "tao --json night --night 2027-01-02 report 2>&1 | head -n 40",
        "tao yushio status",
        "tao todo list",
        "tao loop status",
    ] {
        assert!(is_approved(command), "{command}");
    }
    for command in [
        "tao apply",
        "tao night next",
        "tao night brief 1",
        "tao night answer 1 --drop",
        "tao night status > notes",
        "tao night status; cat notes",
        "tao night status | head notes",
        "tao night status $(cat notes)",
        "./tao night status",
    ] {
        assert!(!is_approved(command), "{command}");
    }
}

#[test]
fn the_users_word_counts_for_one_turn_in_which_no_step_waits_for_them() {
    let chat = Chat::new();
    chat.prompt("off to bed");
    let is_approved =
        |command| chat.is_approved(SESSION, None, "Bash", json!({ "command": command }));
    assert!(is_approved("tao night land 1") && is_approved("tao night status && git log -3"));
    assert!(!is_approved("tao night answer 1 --drop") && !is_approved("touch x"));
    assert!(!chat.refuses_a_push(None));
    assert_eq!(chat.send("Stop", json!({}))["decision"], "block");
    assert!(chat.refuses_a_push(None));
}

#[test]
fn a_spare_worker_is_turned_away_and_its_return_evicts_nobody() {
    let chat = Chat::new();
    let brief = json!({ "command": "tao night brief 1" });
    assert_eq!(
        chat.call(Some("spare"), "Bash", brief)["permissionDecision"],
        "deny"
    );
    for answer in ["", "STATUS: BLOCKED"] {
        let landed = chat.0.tao_fed(&["night", "land", "1"], answer).ok().stdout;
        assert_eq!(
            landed,
            "1 is still with its worker\nland when answered: 1, 2\n"
        );
    }
    // A host that does not list its background tasks has not said that the worker is dead.
    chat.send("Stop", json!({}));
    assert!(chat.is_approved(
        SESSION,
        Some("worker"),
        "Bash",
        json!({ "command": "touch 1.txt" })
    ));
}

#[test]
fn a_task_is_named_again_only_when_no_sub_agent_is_on_its_way() {
    let chat = Chat::new();
    let start = || {
        chat.call(
            None,
            "Agent",
            json!({ "prompt": "Run `tao night brief 2` and follow it." }),
        )
    };
    let stop = |agents: &[&str]| {
        let tasks = agents
            .iter()
            .map(|id| json!({ "id": id, "type": "subagent" }));
        chat.send(
            "Stop",
            json!({ "background_tasks": Value::from_iter(tasks) }),
        );
    };
    assert_eq!(chat.starts(&["night", "next"]), ["2"]);
    assert_eq!(start(), Value::Null);
    stop(&["worker", "on-its-way"]);
    assert!(
        chat.starts(&["night", "next"]).is_empty()
            && chat.starts(&["night", "land", "2"]).is_empty()
    );
    assert_eq!(start()["permissionDecision"], "deny");
    stop(&["worker"]);
    assert_eq!(chat.starts(&["night", "next"]), ["2"]);
    assert_eq!(start(), Value::Null);
}

#[test]
fn host_tools_reach_nobody_outside_the_chat() {
    let chat = Chat::new();
    for agent in [None, Some("checker"), Some("worker")] {
        let is_approved = |tool, input| chat.is_approved(SESSION, agent, tool, input);
        assert!(is_approved(
            "SubagentHandback",
            json!({ "message": "It holds." })
        ));
        assert!(is_approved("SendMessage", json!({ "to": "main" })));
        assert!(is_approved(
            "SendMessage",
            json!({ "to": "a0123456789abcdef" })
        ));
        for (tool, input) in [
            ("SendMessage", json!({ "to": "another chat" })),
            ("SendMessage", json!({ "to": "@parent" })),
            ("Agent", json!({ "prompt": "Go", "isolation": "remote" })),
            ("Projects", json!({ "method": "project_write" })),
            ("SendToTheWorld", json!({})),
        ] {
            assert_eq!(
                chat.call(agent, tool, input)["permissionDecision"],
                "deny",
                "{tool}"
            );
        }
        assert!(!is_approved("ToolOfALaterHost", json!({})));
    }
}

#[test]
fn a_refused_tool_call_is_a_note_and_no_command_to_paste() {
    let chat = Chat::new();
    for agent in [Some("worker"), None] {
        let answer = chat.call(
            agent,
            "mcp__tracker__create_issue",
            json!({ "command": "open" }),
        );
        assert_eq!(answer["permissionDecision"], "deny");
        assert!(!answer.to_string().contains("LEFT"), "{answer}");
    }
    chat.call(Some("worker"), "Bash", json!({ "command": "fly deploy" }));

    let report = chat.0.json(&["night", "report"]);
    let task = &report["tasks"][0];
    assert_eq!(report["left"], json!([]));
    assert_eq!(task["left"].as_array().unwrap().len(), 1, "{task}");
    assert_eq!(task["left"][0]["command"], "fly deploy");
    assert_eq!(
        task["notes"],
        json!([
            r#"A tool call was refused (no writing to outside systems): `mcp__tracker__create_issue {"command":"open"}`"#
        ])
    );
}
