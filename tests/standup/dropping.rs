//! Files that the room leaves out.

use serde_json::{Value, json};

use super::trial::{mend, trial};
use super::{untouched, worktree};
use crate::support::{Folder, Sandbox};

/// Every path that any commit of a finished trial has.
fn paths_in_history(repo: &Folder, report: &Value) -> Vec<String> {
    let objects = repo.git(&["rev-list", "--objects", report["ref"].as_str().unwrap()]);
    let paths = objects.lines().filter_map(|line| line.split_once(' '));
    let mut paths: Vec<String> = paths.map(|(_, path)| path.to_owned()).collect();
    paths.retain(|path| !path.is_empty());
    paths.sort();
    paths.dedup();
    paths
}

#[test]
fn a_dropped_file_is_in_no_commit_of_the_result() {
    let repo = Sandbox::new().repo("repo", &[("config", "old\n")]);
    let [api, ui, docs] = ["api", "ui", "docs"].map(|name| worktree(&repo, name));
    api.sh("echo a > api; mkdir dumps; echo d > dumps/1.sql; git add .")
        .ok();
    api.git(&[
        "commit",
        "-m",
        "Add the API\n\nIn full.",
        "--author",
        "Other <other@example.com>",
    ]);
    api.commit("Dump again", &[("dumps/2.sql", "e\n")]);
    ui.sh("echo u > ui; echo log > 调试.log; echo mine > config")
        .ok();
    docs.commit("Explain", &[("README", "r\n")]);
    repo.commit("Configure", &[("config", "new\n")]);

    let order = ["--order", "api,ui,docs", "--check", "test ! -e dumps"];
    let drops = [
        "--drop",
        "./dumps/",
        "--drop",
        "调试.log",
        "--drop",
        "config",
    ];
    let (code, report) = untouched(&repo, &[api, ui], || {
        trial(&repo, &[&order[..], &drops].concat())
    });
    assert_eq!((code, &report["rewritten"]), (0, &json!(["api"])));
    assert_eq!(
        paths_in_history(&repo, &report),
        ["README", "api", "config", "ui"]
    );
    let kept = report["ref"].as_str().unwrap();
    assert_eq!(repo.git(&["show", &format!("{kept}:config")]), "new");
    assert_eq!(
        repo.git(&["branch", "--no-merged", kept, "--format=%(refname:short)"]),
        "api"
    );
    let log = repo.git(&["log", "--format=%an: %B", kept]);
    assert!(
        log.contains("Other: Add the API\n\nIn full.") && !log.contains("Dump again"),
        "{log}"
    );

    let into_api = repo.tao(&["standup", "deliver", "--into", "api", "--json"]);
    assert_eq!(into_api.json()["code"], "diverged");
    let mistyped = trial(&repo, &["--order", "api", "--drop", "dump"]);
    assert_eq!(mistyped.1["code"], "no_file");
}

#[test]
fn so_is_a_new_file_that_is_deleted_in_the_scratch_worktree_and_it_stays_with_its_author() {
    let repo = Sandbox::new().repo("repo", &[("colour", "grey\n"), ("old", "old\n")]);
    let red = worktree(&repo, "red");
    red.sh("echo red > colour; echo log > debug.log").ok();
    repo.commit("Blue", &[("colour", "blue\n")]);
    let (_, conflict) = trial(&repo, &["--order", "red"]);
    mend(&conflict, "colour", "purple\n");
    repo.sh("cd ../repo-tao-standup--1 && rm debug.log old")
        .ok();
    let report = repo.json(&["standup", "trial", "--continue"]);
    assert_eq!(report["dropped"], json!(["debug.log"]));
    assert_eq!(paths_in_history(&repo, &report), ["colour", "old"]);

    repo.commit("Go on", &[("more", "more\n")]);
    let (_, again) = trial(&repo, &["--order", "red"]);
    assert_eq!(paths_in_history(&repo, &again), ["colour", "more", "old"]);
    repo.json(&["standup", "deliver", "--into", "red"]);
    assert_eq!(red.git(&["status", "--porcelain"]), "?? debug.log");
    assert_eq!(red.read("colour"), "purple\n");
}
