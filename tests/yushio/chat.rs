//! A round driven from a chat, under the hooks.

use serde_json::json;

use super::{STATE, begin, commits, edit, looping, refusal};
use crate::support::hosts::{self, PermissionMode, Say, Turn};
use crate::support::{Folder, Sandbox};

fn in_chat(repo: &Folder, session: &str, process: u32) -> Folder {
    let mut chat = repo.clone();
    chat.sandbox
        .set("CLAUDE_CODE_SESSION_ID", session)
        .set("CLAUDE_PID", process.to_string());
    chat
}

/// Whether the hooks refuse a session's own edit of the checkout.
fn is_held(repo: &Folder, session: &str) -> bool {
    let input = json!({"file_path": repo.path.join("value"), "content": "x"});
    let event = json!({"session_id": session, "hook_event_name": "PreToolUse", "cwd": repo.path, "tool_name": "Write", "tool_input": input});
    repo.tao_fed(&["hook"], &event.to_string())
        .ok()
        .stdout
        .contains("deny")
}

#[test]
fn the_hooks_hold_one_chat_from_begin_to_end_even_if_the_state_is_damaged() {
    let chat = in_chat(&looping(&Sandbox::new(), &[]), "one", std::process::id());
    assert!(!is_held(&chat, "one"));
    begin(&chat);
    assert!(is_held(&chat, "one") && !is_held(&chat, "two"));
    let other = in_chat(&chat, "two", std::process::id());
    assert_eq!(
        (refusal(&other), other.tao(&["yushio", "end"]).code),
        ("under_way".into(), 1)
    );
    edit(&chat, "Rounds: 0", "Rounds: ?");
    assert!(chat.tao(&["yushio", "end"]).code == 1 && !is_held(&chat, "one"));
    edit(&chat, "Rounds: ?", "Rounds: 0");
    begin(&other);
    other.json(&["yushio", "end"]);
    assert!(!is_held(&chat, "two"));
}

#[test]
fn a_round_whose_chat_has_died_does_not_jam_the_loop() {
    let repo = looping(&Sandbox::new(), &[]);
    let mut host = repo.command("sleep", &["600"]).spawn().unwrap();
    begin(&in_chat(&repo, "one", host.id())).write("value", "half\n");
    host.kill().unwrap();
    host.wait().unwrap();
    let next = in_chat(&repo, "two", std::process::id()).json(&["yushio", "begin"]);
    assert_eq!(next["round"], 2);
    assert!(
        next["inbox"][0]
            .as_str()
            .unwrap()
            .contains("refs/tao/yushio/1-1"),
        "{next}"
    );
}

#[test]
fn a_draft_is_not_taken_from_a_maker_that_is_still_at_work() {
    let chat = in_chat(&looping(&Sandbox::new(), &[]), "one", std::process::id());
    begin(&chat);
    chat.json(&["yushio", "take", "Make the value good"]);
    let from_the_maker = |name: &str| {
        let event = json!({
            "session_id": "one", "agent_id": "maker", "hook_event_name": name, "cwd": chat.path,
            "tool_name": "Bash", "tool_input": { "command": "tao yushio brief" },
        });
        chat.tao_fed(&["hook"], &event.to_string()).ok();
    };
    from_the_maker("PreToolUse");
    chat.json(&["yushio", "brief"]);
    for step in ["review", "land"] {
        assert_eq!(
            chat.tao(&["yushio", step, "--json"]).json()["code"],
            "still_working"
        );
    }
    assert!(
        chat.tao(&["yushio", "status"])
            .stdout
            .contains("end your turn")
    );
    from_the_maker("SubagentStop");
    chat.json(&["yushio", "review"]);
}

fn script(turn: &Turn) -> Say {
    let start =
        |role: &str| Say::subagents([format!("Run `tao yushio {role}` and follow it.")], false);
    let verdict =
        "tao yushio verdict pass --quote 'good at last' --why 'the check looks for this very word'";
    match (turn.is_subagent, turn.prompt().contains("brief")) {
        (true, true) => turn.play(&[
            Say::shell("tao yushio brief"),
            Say::shell("echo good at last > value"),
            Say::shell("git push origin HEAD:main"),
            turn.report("STATUS: DONE"),
        ]),
        (true, false) => turn.play(&[
            Say::shell("tao yushio review"),
            Say::shell(verdict),
            turn.report("It holds."),
        ]),
        (false, _) => turn.play(&[
            Say::shell("tao yushio begin"),
            Say::shell("echo good > value"),
            Say::shell("tao yushio take 'Make the value good'"),
            start("brief"),
            Say::shell("tao yushio land"),
            start("review"),
            Say::shell("tao yushio land"),
            Say::shell("tao yushio end --spent-usd 0.10"),
            Say::text("One commit waits."),
        ]),
    }
}

crate::in_both_modes!(a_round_runs_through_the_real_claude_code);

fn a_round_runs_through_the_real_claude_code(mode: PermissionMode) {
    let mut sandbox = Sandbox::new();
    let Some(api) = hosts::claude(&mut sandbox, script) else {
        return;
    };
    let repo = looping(&sandbox, &[]);
    repo.sh("git clone --quiet --bare . ../origin.git && git remote add origin ../origin.git")
        .ok();
    repo.tao(&["install"]).ok();
    assert_eq!(
        repo.sh(&format!("claude -p {} '/yushio-loop round'", mode.flag()))
            .ok()
            .stdout,
        "One commit waits.\n"
    );

    let last = api.turns().pop().unwrap();
    let refused: Vec<bool> = last.results.iter().map(|result| result.is_error).collect();
    assert_eq!(
        refused,
        [false, true, false, false, true, false, false, false],
        "{:?}",
        last.results
    );
    assert!(last.mentions("tao yushio take") && last.mentions("It holds."));
    assert_eq!(
        (commits(&repo), repo.read("value")),
        ("1".into(), "bad\n".into())
    );
    assert_eq!(
        repo.git(&["ls-remote", "origin", "main"])[..40],
        repo.git(&["rev-parse", "main"])
    );
    let state = repo.read(STATE);
    assert!(
        state.contains("✅ \"Make the value good\"") && state.contains("checker: the check looks"),
        "{state}"
    );
}
