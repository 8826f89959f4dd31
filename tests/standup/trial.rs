//! `trial`.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use super::{five_worktrees, untouched, worktree};
use crate::support::{Folder, Sandbox};

/// The exit code and the answer.
fn trial(repo: &Folder, args: &[&str]) -> (i32, Value) {
    let ran = repo.tao(&[&["standup", "trial", "--json"], args].concat());
    (ran.code, ran.json())
}

fn stop((code, report): &(i32, Value)) -> Value {
    json!([code, report["failed"]["branch"], report["failed"]["result"]])
}

fn mend(report: &Value, file: &str, content: &str) {
    fs::write(Path::new(report["worktree"].as_str().unwrap()).join(file), content).unwrap();
}

#[test]
fn it_stops_at_a_break_and_at_a_conflict_and_goes_on_when_each_is_mended() {
    let (repo, others) = five_worktrees();
    let report = untouched(&repo, &others, || {
        let broken = trial(&repo, &["--target", "main", "--order", "docs,idle,red,rename,blue"]);
        assert_eq!(stop(&broken), json!([1, "rename", "broken"]));
        assert!(broken.1["failed"]["receipt"]["output"].as_str().unwrap().contains("greet"));
        assert_eq!(stop(&trial(&repo, &["--continue"])), json!([1, "rename", "broken"]));
        mend(&broken.1, "tests/red.sh", "hello\n");

        let conflict = trial(&others[0], &["--continue"]);
        assert_eq!(
            (stop(&conflict), &conflict.1["failed"]["paths"]),
            (json!([1, "blue", "conflict"]), &json!(["colour.cfg"]))
        );
        assert_eq!(trial(&repo, &["--continue"]).1["code"], "unresolved");
        mend(&conflict.1, "colour.cfg", "purple\n");
        repo.json(&["standup", "trial", "--continue"])
    });
    assert_eq!((&report["check"], &report["uncommitted"]), (&json!("make test"), &json!(["blue"])));
    assert_eq!(repo.git(&["worktree", "list"]).lines().count(), 6);

    repo.sh(&format!("{} && git switch NAME && make test", report["next"].as_str().unwrap())).ok();
    assert!(repo.read("colour.cfg") == "purple\n" && repo.has("untracked.sh") && repo.has("README.md"));
    assert_eq!(repo.git(&["branch", "--no-merged"]), "");
}

#[test]
fn a_new_trial_replaces_a_stopped_one_and_loses_no_edit() {
    let (repo, _others) = five_worktrees();
    let conflict = trial(&repo, &["--order", "red,blue"]);
    mend(&conflict.1, "colour.cfg", "half done\n");
    assert_eq!(trial(&repo, &["--order", "docs,rename,blue"]).0, 0);
    let saved = repo.git(&["for-each-ref", "--format=%(refname)", "refs/tao/standup/found"]);
    assert_eq!(repo.git(&["show", &format!("{saved}:colour.cfg")]), "half done");

    trial(&repo, &["--order", "red,blue"]);
    assert_eq!(trial(&repo, &["--abort"]).0, 0);
    assert_eq!(trial(&repo, &["--continue"]).1["code"], "no_trial");
    assert_eq!(repo.git(&["worktree", "list"]).lines().count(), 6);
}

#[test]
fn a_failing_target_is_not_blamed_on_a_branch_and_no_check_is_not_a_pass() {
    let repo = Sandbox::new().repo("repo", &[("a", "a")]);
    worktree(&repo, "one").commit("b", &[("b", "b")]);
    assert_eq!(stop(&trial(&repo, &["--order", "one", "--check", "false"])), json!([1, "one", "target_broken"]));
    assert_eq!(stop(&trial(&repo, &["--order", "one", "--check", "test ! -e b"])), json!([1, "one", "broken"]));
    assert!(repo.tao(&["standup", "trial", "--order", "one"]).ok().stdout.contains("NOT CHECKED"));
}

#[test]
fn what_a_check_writes_is_never_kept() {
    let (repo, _others) = five_worktrees();
    let check = "test ! -e litter && touch litter && echo more >> lib.sh && test -e mended";
    mend(&trial(&repo, &["--order", "docs,idle", "--check", check]).1, "mended", "");
    let kept = repo.json(&["standup", "trial", "--continue"])["ref"].clone();
    assert_eq!(repo.git(&["diff", "--name-only", "docs", kept.as_str().unwrap()]), "mended");
}

#[test]
fn a_trial_that_was_cut_short_in_format_1_continues() {
    let (repo, _others) = five_worktrees();
    let hashes = ["MAIN", "DOCS", "RED"].map(|name| (name, repo.git(&["rev-parse", &name.to_lowercase()])));
    let sample = hashes
        .iter()
        .fold(include_str!("samples/trial-1.json").to_owned(), |text, (name, hash)| text.replace(name, hash));
    repo.write(".git/tao/standup/trial.json", sample.replace("ROOT", repo.path.to_str().unwrap()));
    assert_eq!(repo.json(&["standup", "trial", "--continue"])["steps"][1]["result"], "passed");
}
