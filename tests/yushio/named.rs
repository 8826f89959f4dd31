//! Several loops in one project.

use serde_json::{Value, json};

use super::{CHECK, STATE, begin, commits, land, looping};
use crate::support::{Folder, Sandbox};

fn docs(repo: &Folder, args: &[&str]) -> Value {
    repo.json(&[&["yushio", "--loop", "文档"], args].concat())
}

fn set_up_docs(repo: &Folder) {
    docs(
        repo,
        &["init", "--goal", "Keep a guide", "--check", "test -e guide"],
    );
}

fn begin_docs(repo: &Folder) -> Folder {
    Folder {
        path: docs(repo, &["begin"])["worktree"].as_str().unwrap().into(),
        ..repo.clone()
    }
}

#[test]
fn a_second_init_does_not_replace_the_goal_unless_told_to() {
    let repo = looping(&Sandbox::new(), &[]);
    let before = repo.read(STATE);
    let other = ["yushio", "init", "--goal", "Ship", "--check", "true"];
    let refused = repo.tao(&other);
    assert!(
        refused.code == 1 && refused.stderr.contains("--loop NAME") && repo.read(STATE) == before,
        "{refused:?}"
    );
    let limited = repo.json(&["yushio", "init", "--max-iter", "7"]);
    assert_eq!(
        json!([limited["goal"], limited["check"], limited["max_iter"]]),
        json!(["Keep the check green", CHECK, 7])
    );
    assert_eq!(
        repo.json(&[&other[..], &["--replace"]].concat())["goal"],
        "Ship"
    );
}

#[test]
fn two_loops_play_their_rounds_at_once_and_share_nothing() {
    let repo = looping(&Sandbox::new(), &[]);
    set_up_docs(&repo);
    let (unnamed, named) = (begin(&repo), begin_docs(&repo));
    unnamed.write("value", "good\n");
    named.write("guide", "Read me\n");
    // Inside a loop's worktree its name goes without saying.
    assert_eq!(land(&named).ok().json()["branch"], "tao/yushio-文档");
    assert_eq!(commits(&repo), "0");
    land(&repo).ok();
    docs(&repo, &["end", "--spent-usd", "1"]);
    assert_eq!(repo.json(&["yushio", "end"])["spent_usd_estimate"], 0.0);
    assert!(
        repo.read(".yushio/loops/文档.md")
            .contains("Spent (estimate): $1.00")
    );

    assert_eq!(
        repo.json(&["yushio", "status"])["other_loops"],
        json!(["文档"])
    );
    assert_eq!(repo.json(&["status"])["runs"].as_array().unwrap().len(), 2);
    assert_eq!(repo.tao(&["apply", "--json"]).json()["code"], "ambiguous");
    repo.json(&["apply", "--from", "tao/yushio-文档"]);
    assert!(repo.has("guide") && repo.read("value") == "bad\n");
    repo.json(&["apply"]);
    assert_eq!(repo.read("value"), "good\n");
}

#[test]
fn a_chat_in_a_named_loops_round_means_that_loop_and_gives_no_verdict_itself() {
    let mut chat = looping(&Sandbox::new(), &[]);
    set_up_docs(&chat);
    chat.sandbox.set("CLAUDE_CODE_SESSION_ID", "one");
    begin_docs(&chat);
    let taken = chat.json(&["yushio", "take", "Write the guide"]);
    let next = taken["next"].as_str().unwrap();
    assert!(next.contains("`tao yushio --loop 文档 brief`"), "{next}");

    let answer = |command: &str| {
        let event = json!({
            "session_id": "one", "hook_event_name": "PreToolUse", "cwd": chat.path,
            "tool_name": "Bash", "tool_input": { "command": command },
        });
        chat.tao_fed(&["hook"], &event.to_string()).ok().stdout
    };
    assert_eq!(answer("tao yushio --loop 文档 land"), "");
    let verdict = answer("tao yushio --loop 文档 verdict pass --quote a --why b");
    assert!(
        verdict.contains("Only the checker gives a verdict"),
        "{verdict}"
    );
}

#[test]
fn a_named_loops_decision_is_answered_by_a_command_that_names_it() {
    let repo = looping(&Sandbox::new(), &[]);
    set_up_docs(&repo);
    let worktree = begin_docs(&repo);
    worktree.write("no-guide", "x\n");
    land(&worktree);
    docs(&repo, &["end"]);
    let decisions = docs(&repo, &["status"])["decisions"].to_string();
    assert!(
        decisions.contains("tao yushio --loop 文档 answer 1 --drop"),
        "{decisions}"
    );
}

#[test]
fn a_name_that_is_missing_or_unfit_is_refused() {
    let repo = Sandbox::new().repo("project", &[]);
    set_up_docs(&repo);
    for args in [
        &["yushio", "begin"][..],
        &["yushio", "begin", "--loop", "doc"],
    ] {
        let ran = repo.tao(args);
        assert!(
            ran.code == 1 && ran.stderr.contains("loops are: 文档"),
            "{ran:?}"
        );
    }
    for name in ["a/b", "a b", "a--1", ""] {
        let ran = repo.tao(&["yushio", "init", "--goal", "Ship", "--loop", name]);
        assert_eq!(ran.code, 2, "{name}");
    }
}

#[test]
fn the_base_skill_is_suggested_once_and_only_where_it_is_absent() {
    let is_suggested = |repo: &Folder| {
        let ran = repo.tao(&["yushio", "init", "--goal", "Ship"]).ok();
        ran.stdout.contains("base Yushio (夕潮) skill")
    };
    let sandbox = Sandbox::new();
    let with_the_skill = sandbox.repo("one", &[(".claude/skills/yushio/SKILL.md", "")]);
    assert!(!is_suggested(&with_the_skill));
    assert!(is_suggested(&sandbox.repo("two", &[])));
    assert!(!is_suggested(&sandbox.repo("three", &[])));
}
