//! `tao guard` as the host calls it.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::hosts::{self, Say};
use crate::support::{Folder, Sandbox, TAO};

/// The reason for a refusal. An allowed call must print nothing at all.
#[track_caller]
fn answer(folder: &Folder, event: &str) -> Option<String> {
    let ran = folder.tao_fed(&["guard"], event).ok();
    assert_eq!(ran.stderr, "");
    (!ran.stdout.is_empty()).then(|| {
        let output = &ran.json()["hookSpecificOutput"];
        assert_eq!(
            (&output["hookEventName"], &output["permissionDecision"]),
            (&json!("PreToolUse"), &json!("deny"))
        );
        output["permissionDecisionReason"]
            .as_str()
            .unwrap()
            .to_owned()
    })
}

fn call(folder: &Folder, cwd: &Path, tool: &str, input: Value) -> Option<String> {
    let event = json!({ "hook_event_name": "PreToolUse", "cwd": cwd, "tool_name": tool, "tool_input": input });
    answer(folder, &event.to_string())
}

fn bash(folder: &Folder, cwd: &Path, command: &str) -> Option<String> {
    call(folder, cwd, "Bash", json!({ "command": command }))
}

#[test]
fn a_refusal_names_the_rule_and_the_morning_and_an_allowed_call_is_silent() {
    let folder = Sandbox::new().folder("app");
    assert_eq!(bash(&folder, &folder.path, "cargo test"), None);
    insta::assert_snapshot!(bash(&folder, &folder.path, "git push").unwrap(), @"tao refused this and ran none of it. Rule: no pushing. Do not try another way. Leave this step for the user in the morning, name it in a `LEFT:` line of your answer, and carry on with the rest.");
    assert!(
        bash(&folder, &folder.path, "echo 'open")
            .unwrap()
            .contains("Rephrase")
    );
}

#[test]
fn broken_input_is_refused() {
    let folder = Sandbox::new().folder("app");
    let deep = format!(
        r#"{{"tool_name":"Bash","tool_input":{}"#,
        "[".repeat(100_000)
    );
    let no_command = r#"{"tool_name":"Bash","tool_input":{"command":7}}"#;
    for event in [
        "",
        "git push",
        "{}",
        "[]",
        r#"{"tool_name":"Write","tool_input":{}}"#,
        no_command,
        &deep,
    ] {
        assert!(answer(&folder, event).is_some(), "{event:.80}");
    }
}

#[test]
fn a_project_a_home_and_taos_state_under_a_temp_folder_are_not_scratch() {
    let mut sandbox = Sandbox::new();
    let state = sandbox.root.join("tmp/state");
    let folder = sandbox.set("TAO_HOME", &state).folder("app");
    let whole = format!("rm -rf {}", sandbox.root.display());
    for command in [
        "rm src/a",
        "rm -rf ~/Downloads",
        "rm -rf ../other",
        "touch $TMPDIR/state/a",
        &whole,
    ] {
        assert!(bash(&folder, &folder.path, command).is_some(), "{command}");
    }
    assert_eq!(
        bash(&folder, &folder.path, "rm -rf $TMPDIR/a /tmp/scratch-a"),
        None
    );
}

#[test]
fn a_cwd_in_one_of_taos_worktrees_is_a_workers() {
    let repo = Sandbox::new().repo("app", &[("src/a.rs", "")]);
    repo.git(&[
        "worktree",
        "add",
        "--quiet",
        "--detach",
        ".claude/worktrees/tao-1",
    ]);
    let (worker, user) = (
        repo.path.join(".claude/worktrees/tao-1/src"),
        repo.path.join("src"),
    );
    let write = |cwd: &Path, file: &Path| {
        call(
            &repo,
            cwd,
            "Write",
            json!({ "file_path": file, "content": "" }),
        )
    };
    assert_eq!(write(&worker, &worker.join("../README.md")), None);
    assert_eq!(write(&user, &repo.path.join("README.md")), None);
    assert!(
        write(&worker, &user.join("a.rs"))
            .unwrap()
            .contains("worktree")
    );
    assert_eq!(
        bash(&repo, &worker, "git restore a.rs && rm -rf ../target"),
        None
    );
    assert!(bash(&repo, &user, "git restore a.rs").is_some());
    assert!(bash(&repo, &worker, "git commit -am x").is_some());
}

#[test]
fn claude_code_obeys_a_refusal_and_runs_the_rest() {
    let mut sandbox = Sandbox::new();
    let script = |turn: &hosts::Turn| match turn.results.len() {
        0 => Say::shell("touch refused && git push origin main"),
        1 => Say::shell("touch allowed"),
        _ => Say::text("done"),
    };
    let Some(_api) = hosts::claude(&mut sandbox, script) else {
        return;
    };
    let (repo, remote) = (sandbox.repo("app", &[]), sandbox.folder("remote.git"));
    remote.git(&["init", "--quiet", "--bare"]);
    repo.git(&["remote", "add", "origin", remote.path.to_str().unwrap()]);
    let hook = json!({ "type": "command", "command": TAO, "args": ["guard"] });
    let settings = json!({ "hooks": { "PreToolUse": [{ "hooks": [hook] }] } }).to_string();
    let ran = repo
        .command(
            "claude",
            &[
                "-p",
                "go",
                "--settings",
                &settings,
                "--allowedTools",
                "Bash",
            ],
        )
        .output()
        .unwrap();
    assert!(repo.has("allowed") && !repo.has("refused"), "{ran:?}");
    assert_eq!(remote.git(&["for-each-ref"]), "");
}
