//! `trial`.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use super::{five_worktrees, untouched, worktree};
use crate::support::{Folder, Sandbox, TAO};

/// The exit code and the answer.
pub fn trial(repo: &Folder, args: &[&str]) -> (i32, Value) {
    let ran = repo.tao(&[&["standup", "trial", "--json"], args].concat());
    (ran.code, ran.json())
}

pub fn stop((code, report): &(i32, Value)) -> Value {
    json!([code, report["failed"]["branch"], report["failed"]["result"]])
}

pub fn mend(report: &Value, file: &str, content: &str) {
    fs::write(
        Path::new(report["worktree"].as_str().unwrap()).join(file),
        content,
    )
    .unwrap();
}

#[test]
fn it_stops_at_a_break_and_at_a_conflict_and_goes_on_when_each_is_mended() {
    let (repo, others) = five_worktrees();
    let report = untouched(&repo, &others, || {
        let broken = trial(
            &repo,
            &["--target", "main", "--order", "docs,idle,red,rename,blue"],
        );
        assert_eq!(stop(&broken), json!([1, "rename", "broken"]));
        assert!(
            broken.1["failed"]["receipt"]["output"]
                .as_str()
                .unwrap()
                .contains("greet")
        );
        assert_eq!(
            stop(&trial(&repo, &["--continue"])),
            json!([1, "rename", "broken"])
        );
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
    assert_eq!(
        (&report["check"], &report["uncommitted"]),
        (&json!("make test"), &json!(["blue"]))
    );
    assert_eq!(repo.git(&["worktree", "list"]).lines().count(), 6);

    repo.sh(&format!(
        "{} && git switch NAME && make test",
        report["next"].as_str().unwrap()
    ))
    .ok();
    assert!(
        repo.read("colour.cfg") == "purple\n" && repo.has("untracked.sh") && repo.has("README.md")
    );
    assert_eq!(repo.git(&["branch", "--no-merged"]), "");
}

#[test]
fn a_new_trial_replaces_a_stopped_one_and_loses_no_edit() {
    let (repo, _others) = five_worktrees();
    let conflict = trial(&repo, &["--order", "red,blue"]);
    mend(&conflict.1, "colour.cfg", "half done\n");
    assert_eq!(trial(&repo, &["--order", "docs,rename,blue"]).0, 0);
    let saved = repo.git(&[
        "for-each-ref",
        "--format=%(refname)",
        "refs/tao/standup/found",
    ]);
    assert_eq!(
        repo.git(&["show", &format!("{saved}:colour.cfg")]),
        "half done"
    );

    trial(&repo, &["--order", "red,blue"]);
    assert_eq!(trial(&repo, &["--abort"]).0, 0);
    assert_eq!(trial(&repo, &["--continue"]).1["code"], "no_trial");
    assert_eq!(repo.git(&["worktree", "list"]).lines().count(), 6);
}

#[test]
fn a_failing_target_is_not_blamed_on_a_branch_and_no_check_is_not_a_pass() {
    let repo = Sandbox::new().repo("repo", &[("a", "a")]);
    worktree(&repo, "one").commit("b", &[("b", "b")]);
    assert_eq!(
        stop(&trial(&repo, &["--order", "one", "--check", "false"])),
        json!([1, "one", "target_broken"])
    );
    assert_eq!(
        stop(&trial(&repo, &["--order", "one", "--check", "test ! -e b"])),
        json!([1, "one", "broken"])
    );
    assert!(
        repo.tao(&["standup", "trial", "--order", "one"])
            .ok()
            .stdout
            .contains("NOT CHECKED")
    );
}

#[test]
fn what_a_check_writes_is_never_kept() {
    let (repo, _others) = five_worktrees();
    let check = "test ! -e litter && touch litter && echo more >> lib.sh && test -e mended";
    mend(
        &trial(&repo, &["--order", "docs,idle", "--check", check]).1,
        "mended",
        "",
    );
    let kept = repo.json(&["standup", "trial", "--continue"])["ref"].clone();
    assert_eq!(
        repo.git(&["diff", "--name-only", "docs", kept.as_str().unwrap()]),
        "mended"
    );
}

#[test]
fn a_trial_that_was_cut_short_in_format_1_continues() {
    let (repo, _others) = five_worktrees();
    let hashes =
        ["MAIN", "DOCS", "RED"].map(|name| (name, repo.git(&["rev-parse", &name.to_lowercase()])));
    let sample = hashes.iter().fold(
        include_str!("samples/trial-1.json").to_owned(),
        |text, (name, hash)| text.replace(name, hash),
    );
    repo.write(
        ".git/tao/standup/trial.json",
        sample.replace("ROOT", repo.path.to_str().unwrap()),
    );
    assert_eq!(
        repo.json(&["standup", "trial", "--continue"])["steps"][1]["result"],
        "passed"
    );
}

#[test]
fn a_worktree_that_git_stopped_midway_counts_as_committed() {
    let stash =
        "echo mine > a && git stash && echo other > a && git commit -am other && git stash pop";
    for stop in [
        "git merge red",
        "git rebase red",
        "git rebase --apply red",
        "git cherry-pick red",
        stash,
    ] {
        let repo = Sandbox::new().repo("repo", &[("a", "grey\n")]);
        let [red, blue] = ["red", "blue"].map(|name| worktree(&repo, name));
        red.commit("Red", &[("a", "red\n")]);
        blue.commit("Blue", &[("a", "blue\n")]);
        assert_ne!(blue.sh(stop).code, 0);

        let facts = repo.json(&["standup", "facts"]);
        assert_eq!(
            facts["conflicts"],
            json!([{ "a": "blue", "b": "red", "paths": ["a"] }]),
            "{stop}"
        );
        assert!(
            repo.tao(&["standup", "facts"])
                .stdout
                .contains("blue (in the middle of a merge"),
            "{stop}"
        );
        let (_, report) = trial(&repo, &["--order", "blue"]);
        assert_eq!(report["midway"], json!(["blue"]));
        assert_eq!(
            repo.git(&["diff", "blue", report["ref"].as_str().unwrap()]),
            "",
            "{stop}"
        );
    }
}

#[test]
fn a_conflict_without_markers_says_which_side_is_there_and_which_was_kept() {
    let repo = Sandbox::new().repo(
        "repo",
        &[("logo", "\0old"), ("gone", "old\n"), ("text", "old\n")],
    );
    let one = worktree(&repo, "one");
    one.commit(
        "Change",
        &[("logo", "\0one"), ("gone", "one\n"), ("text", "one\n")],
    );
    repo.git(&["rm", "--quiet", "gone"]);
    repo.commit("Change", &[("logo", "\0main"), ("text", "main\n")]);
    let stop = repo.tao(&["standup", "trial", "--order", "one"]).stdout;
    let sides = "   gone has no markers, and stands as in one\n   logo has no markers, and stands as in main\nto mend";
    assert!(stop.contains(sides), "{stop}");

    let scratch = repo.path.join("../repo-tao-standup--1");
    fs::write(scratch.join("text"), "both\n").unwrap();
    fs::remove_file(scratch.join("gone")).unwrap();
    let report = repo.tao(&["standup", "trial", "--continue"]).ok().stdout;
    assert!(
        report
            .contains("   gone was kept as in main: deleted\n   logo was kept as in main\nkept as"),
        "{report}"
    );
}

#[test]
fn the_trial_that_facts_proposes_runs_with_a_comma_in_a_name() {
    let repo = Sandbox::new().repo("repo", &[("a", "a")]);
    worktree(&repo, "x,y").commit("b", &[("b", "b")]);
    worktree(&repo, "x").commit("c", &[("c", "c")]);
    let next = repo.json(&["standup", "facts"])["next"]
        .as_str()
        .unwrap()
        .replacen("tao", &format!("'{TAO}'"), 1);
    assert!(repo.sh(&next).ok().stdout.contains(". x,y: merges cleanly"));
}

#[test]
fn conflict_markers_name_the_members() {
    let (repo, _others) = five_worktrees();
    let conflict = |order| {
        trial(&repo, &["--order", order]);
        repo.read("../repo-tao-standup--1/colour.cfg")
    };
    assert_eq!(
        conflict("docs,red,blue"),
        "<<<<<<< main + docs + red\nred\n=======\nblue\n>>>>>>> blue\n"
    );
    repo.commit("Go green", &[("colour.cfg", "green\n")]);
    assert_eq!(
        conflict("red"),
        "<<<<<<< main\ngreen\n=======\nred\n>>>>>>> red\n"
    );
}

#[test]
fn a_file_that_only_git_takes_for_modified_is_nobodys_work() {
    let repo = Sandbox::new().repo("repo", &[("a.bat", "a\r\n")]);
    let one = worktree(&repo, "one");
    one.commit("b", &[("b", "b")]);
    repo.write(".git/info/attributes", "*.bat text eol=crlf\n");
    one.sh("touch -t 202001010000 a.bat").ok();
    let (_, report) = trial(&repo, &["--order", "one"]);
    assert_eq!(report["uncommitted"], json!([]));
    assert_eq!(
        repo.git(&[
            "diff",
            "--name-only",
            "main",
            report["ref"].as_str().unwrap()
        ]),
        "b"
    );
}

#[test]
fn a_resolution_converts_no_line_ends_of_a_file_that_the_member_brings() {
    let repo = Sandbox::new().repo("repo", &[("a", "old\n")]);
    worktree(&repo, "one").commit("Change", &[("a", "one\n"), ("a.bat", "a\r\n")]);
    repo.commit("Change", &[("a", "main\n")]);
    repo.write(".git/info/attributes", "*.bat text eol=crlf\n");
    let (_, conflict) = trial(&repo, &["--order", "one"]);
    mend(&conflict, "a", "both\n");
    mend(&conflict, "a.bat", "a\r\n");
    let kept = repo.json(&["standup", "trial", "--continue"])["ref"].take();
    assert_eq!(
        repo.git(&["diff", "--name-only", "one", kept.as_str().unwrap()]),
        "a"
    );
}

#[test]
fn a_check_that_already_fails_on_the_target_asks_for_another_and_a_fix_blames_no_member() {
    let repo = Sandbox::new().repo("repo", &[("a", "a")]);
    worktree(&repo, "one").commit("b", &[("b", "b")]);
    let args = ["--order", "one", "--check", "test -e mended"];
    let text = repo
        .tao(&[&["standup", "trial"], &args[..]].concat())
        .stdout;
    let again = "tao standup trial --target main --order one --check CMD";
    assert!(
        text.contains("no member is to blame")
            && !text.contains("to mend it")
            && text.ends_with(&format!("next: {again}\n")),
        "{text}"
    );

    let (_, report) = trial(&repo, &args);
    assert_eq!(report["next"], again);
    mend(&report, "mended", "");
    let kept = repo.json(&["standup", "trial", "--continue"])["ref"].take();
    assert_eq!(
        repo.git(&["log", "-1", "--format=%s", kept.as_str().unwrap()]),
        "Fix the check, which failed on main"
    );
}
