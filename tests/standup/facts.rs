//! `facts`.

use serde_json::{Value, json};

use super::{five_worktrees, untouched, worktree};
use crate::support::Sandbox;

/// Each branch's kind, or the name of the one that contains it.
pub fn kinds(facts: &Value) -> Value {
    let kind = |branch: &Value| {
        branch["containedIn"]
            .as_str()
            .map_or(branch["kind"].clone(), |name| json!({ "in": name }))
    };
    facts["branches"]
        .as_array()
        .unwrap()
        .iter()
        .map(|branch| (branch["name"].as_str().unwrap(), kind(branch)))
        .collect()
}

#[test]
fn five_worktrees_are_each_told_right_and_left_alone() {
    let (repo, others) = five_worktrees();
    let facts = untouched(&repo, &others, || repo.json(&["standup", "facts"]));
    let expected = json!({ "main": "empty", "red": "code", "blue": "code", "docs": "documents", "idle": "empty", "rename": "code" });
    assert_eq!(kinds(&facts), expected);
    assert_eq!(
        facts["conflicts"],
        json!([{ "a": "blue", "b": "red", "paths": ["colour.cfg"] }])
    );
    assert_eq!(
        (&facts["target"], &facts["order"]),
        (&json!("main"), &json!(["docs", "rename", "red", "blue"]))
    );
    assert_eq!(
        facts["branches"][1]["files"],
        json!(["colour.cfg", "staged.sh", "untracked.sh"])
    );

    repo.tao(&["standup", "open", "--goal", "g", "--prompt", "p"])
        .ok();
    repo.tao(&["standup", "facts", "red", "blue", "--post"])
        .ok();
    assert!(
        repo.tao(&["standup", "read", "--tail", "1"])
            .stdout
            .contains("conflicts:\n- red and blue: colour.cfg\n")
    );
}

#[test]
fn work_that_is_merged_squashed_stacked_or_copied_is_contained() {
    let repo = Sandbox::new().repo("repo", &[("a", "a")]);
    let [merged, squashed, lower, twin, _idle] =
        ["merged", "squashed", "lower", "twin", "idle"].map(|name| worktree(&repo, name));
    merged.commit("m", &[("m", "m")]);
    squashed.commit("s", &[("s", "s")]);
    lower.commit("l", &[("l", "1")]);
    worktree(&lower, "upper").commit("u", &[("l", "2")]);
    twin.write("t", "t");
    worktree(&repo, "twin2").commit("t", &[("t", "t")]);
    repo.sh("git merge merged && git merge --squash squashed && git commit -m Squash")
        .ok();
    repo.sh("git branch pages $(git commit-tree -m Pages $(git mktree))")
        .ok();

    let facts = repo.json(&[
        "standup", "facts", "merged", "squashed", "lower", "upper", "twin", "twin2", "idle",
        "pages",
    ]);
    let expected = json!({
        "merged": { "in": "main" }, "squashed": { "in": "main" }, "lower": { "in": "upper" }, "upper": "code",
        "twin": "code", "twin2": { "in": "twin" }, "idle": "empty", "pages": "unrelated",
    });
    assert_eq!(
        (kinds(&facts), &facts["order"]),
        (expected, &json!(["upper", "twin"]))
    );
}

#[test]
fn an_overlap_is_not_a_conflict_and_a_conflict_needs_no_overlap() {
    let repo = Sandbox::new().repo("repo", &[("list", "1\n2\n3\n4\n5\n"), ("version", "1")]);
    worktree(&repo, "top").commit("top", &[("list", "one\n2\n3\n4\n5\n"), ("tool", "a file")]);
    worktree(&repo, "end").commit("end", &[("list", "1\n2\n3\n4\nfive\n")]);
    worktree(&repo, "folder").commit("folder", &[("tool/main", "in a folder"), ("version", "2")]);
    repo.commit("Move on", &[("version", "3")]);

    let facts = repo.json(&["standup", "facts", "top", "end", "folder"]);
    assert_eq!(
        facts["overlaps"],
        json!([{ "a": "top", "b": "end", "paths": ["list"] }])
    );
    let pairs: Value = facts["conflicts"]
        .as_array()
        .unwrap()
        .iter()
        .map(|pair| json!([pair["a"], pair["b"]]))
        .collect();
    assert_eq!(pairs, json!([["main", "folder"], ["top", "folder"]]));
}

#[test]
fn a_worktree_inside_another_is_not_its_work_and_a_detached_one_counts() {
    let repo = Sandbox::new().repo("repo", &[("a", "a")]);
    repo.git(&[
        "worktree",
        "add",
        "--quiet",
        "--detach",
        ".claude/worktrees/loose",
    ]);
    repo.write(".claude/worktrees/loose/a", "changed");
    repo.write("NOTES.md", "");
    assert_eq!(
        kinds(&repo.json(&["standup", "facts"])),
        json!({ "main": "documents", "loose": "code" })
    );
    assert_eq!(
        repo.tao(&["standup", "facts", "nonesuch", "--json"]).json()["code"],
        "no_branch"
    );
}

#[test]
fn a_pull_request_is_fetched_and_a_main_line_that_lags_is_allowed_for() {
    let mut sandbox = Sandbox::new();
    sandbox.program("gh", "#!/bin/sh\nexit 1");
    let origin = sandbox.repo("origin", &[("a", "a")]);
    origin.git(&["clone", "--quiet", ".", "../repo"]);
    let repo = sandbox.folder("repo");
    origin.commit("Move on", &[("b", "b")]);
    repo.sh("git fetch && git branch fresh origin/main").ok();
    origin
        .sh("git checkout --detach && echo pr > a && git commit -am Change && git update-ref refs/pull/12/head HEAD")
        .ok();
    let mine = worktree(&repo, "mine");
    mine.write("a", "mine");

    let facts = untouched(&repo, &[mine], || {
        repo.json(&["standup", "facts", "mine", "#12", "fresh"])
    });
    assert_eq!(
        kinds(&facts),
        json!({ "mine": "code", "pr-12": "code", "fresh": "empty" })
    );
    assert_eq!(
        facts["conflicts"],
        json!([{ "a": "mine", "b": "pr-12", "paths": ["a"] }])
    );
    assert_eq!(
        repo.tao(&["standup", "facts", "pr-13", "--json"]).json()["code"],
        "no_pull_request"
    );
}
