//! What a trial reuses from earlier ones.

use serde_json::json;

use super::trial::{mend, stop, trial};
use super::{five_worktrees, worktree};
use crate::support::{Folder, Sandbox};

const ORDER: [&str; 2] = ["--order", "red"];

fn page(first: &str, last: &str) -> String {
    format!("{first}\n2\n3\n4\n5\n{last}\n")
}

/// `main` and `red` conflict in `a` and in a binary file, and a trial has resolved both and edited `notes`.
fn resolved_once() -> (Folder, Folder) {
    let files = [
        ("a", &*page("grey", "end")),
        ("b", "b\n"),
        ("logo", "\0old"),
        ("notes", ""),
    ];
    let repo = Sandbox::new().repo("repo", &files);
    let red = worktree(&repo, "red");
    red.commit(
        "Red",
        &[
            ("a", &page("red", "end")),
            ("b", "red\n"),
            ("logo", "\0red"),
        ],
    );
    repo.commit("Blue", &[("a", &page("blue", "end")), ("logo", "\0blue")]);
    let (_, conflict) = trial(&repo, &ORDER);
    mend(&conflict, "a", &page("purple", "end"));
    mend(&conflict, "logo", "\0red");
    mend(&conflict, "notes", "mixed\n");
    repo.json(&["standup", "trial", "--continue"]);
    (repo, red)
}

#[test]
fn a_resolution_is_reused_when_the_target_and_the_member_have_moved() {
    let (repo, red) = resolved_once();
    repo.commit("Go on", &[("a", &page("blue", "the end"))]);
    red.write("new", "new\n");
    let (code, report) = trial(&repo, &ORDER);
    assert_eq!(
        (code, &report["steps"][0]["remembered"]),
        (0, &json!(["a", "logo", "notes"]))
    );
    repo.git(&["merge", "--ff-only", report["ref"].as_str().unwrap()]);
    assert_eq!(
        ["a", "logo", "notes", "new"].map(|file| repo.read(file)),
        [&*page("purple", "the end"), "\0red", "mixed\n", "new\n"]
    );
}

#[test]
fn it_stops_only_at_what_is_new_or_has_changed_again_or_is_forgotten() {
    let (repo, _red) = resolved_once();
    let conflicts =
        |more: &[&str]| trial(&repo, &[&ORDER, more].concat()).1["failed"]["paths"].take();
    repo.commit("A new conflict", &[("b", "blue\n")]);
    let (_, conflict) = trial(&repo, &ORDER);
    assert_eq!(conflict["failed"]["paths"], json!(["b"]));
    mend(&conflict, "b", "purple\n");
    repo.json(&["standup", "trial", "--continue"]);

    repo.commit("The settled line again", &[("a", &page("teal", "end"))]);
    assert_eq!(conflicts(&[]), json!(["a"]));
    assert_eq!(conflicts(&["--forget", "red"]), json!(["a", "b", "logo"]));
}

#[test]
fn a_fix_is_reused_while_the_check_needs_it() {
    let (repo, [red, ..]) = five_worktrees();
    let order = ["--order", "red,rename"];
    let broken = trial(&repo, &order);
    mend(&broken.1, "tests/red.sh", "hullo\n");
    assert_eq!(
        stop(&trial(&repo, &["--continue"])),
        json!([1, "rename", "broken"])
    );
    mend(&broken.1, "tests/red.sh", "hello\n");
    repo.json(&["standup", "trial", "--continue"]);

    repo.commit("Go on", &[("more", "more\n")]);
    let (code, report) = trial(&repo, &order);
    assert_eq!(
        (code, &report["steps"][1]["remembered"]),
        (0, &json!(["tests/red.sh"]))
    );

    red.commit("Call nothing", &[("tests/red.sh", "true\n")]);
    let (code, report) = trial(&repo, &order);
    assert_eq!((code, &report["steps"][1]["fixed"]), (0, &json!(false)));
}
