//! The loop and the sweep.

mod chat;
mod guardrails;
mod inbox;
mod kinds;
mod language;
mod named;
mod rounds;
mod scripts;
mod sweep;
mod tier2;
mod upgrade;
mod verbs;

use serde_json::Value;

use crate::support::{Folder, Ran, Sandbox};

const STATE: &str = ".yushio/loop-state.md";
const CHECK: &str = "sh check.sh";

/// A project whose check fails until `value` holds "good", with a loop on it.
fn looping(sandbox: &Sandbox, limits: &[&str]) -> Folder {
    let check = "grep -q good value || { echo \"value is $(cat value) after 0.$$s\"; exit 1; }\n";
    let repo = sandbox.repo("project", &[("check.sh", check), ("value", "bad\n")]);
    repo.json(
        &[
            &[
                "yushio",
                "init",
                "--goal",
                "Keep the check green",
                "--check",
                CHECK,
            ],
            limits,
        ]
        .concat(),
    );
    repo
}

/// Begins a round, and returns its worktree.
#[track_caller]
fn begin(repo: &Folder) -> Folder {
    Folder {
        path: repo.json(&["yushio", "begin"])["worktree"]
            .as_str()
            .unwrap()
            .into(),
        ..repo.clone()
    }
}

fn land(repo: &Folder) -> Ran {
    repo.tao_fed(&["yushio", "land", "--json"], "STATUS: DONE\n")
}

/// Plays a round whose draft is one file, and returns what `end` says.
#[track_caller]
fn play(repo: &Folder, file: &str, content: &str) -> Value {
    begin(repo).write(file, content);
    land(repo);
    repo.json(&["yushio", "end"])
}

/// Edits the state as a person would.
#[track_caller]
fn edit(repo: &Folder, old: &str, new: &str) {
    let state = repo.read(STATE);
    assert!(state.contains(old), "{state}");
    repo.write(STATE, state.replacen(old, new, 1));
}

/// The code with which `begin` refuses.
#[track_caller]
fn refusal(repo: &Folder) -> String {
    let ran = repo.tao(&["yushio", "begin", "--json"]);
    assert_eq!(ran.code, 1, "{ran:?}");
    ran.json()["code"].as_str().unwrap().to_owned()
}

fn commits(repo: &Folder) -> String {
    repo.git(&["rev-list", "--count", "--no-merges", "main..tao/yushio"])
}

/// Claude Code's memory folder for a project.
fn memory(repo: &Folder) -> Folder {
    let name = repo
        .path
        .to_str()
        .unwrap()
        .replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    repo.sandbox
        .folder(&format!("home/.claude/projects/{name}/memory"))
}
