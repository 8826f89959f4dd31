//! The verbs that every run has, on a loop.

use serde_json::json;

use super::{STATE, begin, commits, land, looping, play};
use crate::support::{Folder, Sandbox};

/// A loop whose first round failed, and whose second landed something else with a doubt.
fn loop_with_two_decisions() -> Folder {
    let repo = looping(&Sandbox::new(), &[]);
    begin(&repo)
        .sh("echo worse > value; echo kept > notes")
        .ok();
    repo.json(&["yushio", "take", "Mend the value"]);
    land(&repo);
    repo.json(&["yushio", "end"]);
    repo.commit(
        "Mend it by hand",
        &[("check.sh", "grep -q -e good -e bad value\n")],
    );
    play(&repo, "other", "x\n");
    repo
}

#[test]
fn status_and_report_show_the_decisions() {
    let repo = loop_with_two_decisions();
    let status = repo.json(&["yushio", "status"]);
    assert_eq!(
        status["decisions"],
        repo.json(&["yushio", "report"])["decisions"]
    );
    assert_eq!(
        (
            &status["decisions"][0]["id"],
            &status["decisions"][1]["outcome"],
            &status["step"]
        ),
        (&json!("1"), &json!("confirm"), &json!("resting"))
    );
    let text = repo.tao(&["yushio", "status"]).ok().stdout;
    assert!(
        text.contains("decide (2)") && text.contains("⛔ 1 Mend the value"),
        "{text}"
    );

    repo.json(&["yushio", "answer", "2", "--accept"]);
    repo.json(&["yushio", "answer", "1", "--drop"]);
    let status = repo.json(&["yushio", "status"]);
    assert_eq!(status["decisions"], json!([]));
    // What was given up stays in the inbox, so that no round takes it again.
    let inbox = status["inbox"].as_array().unwrap();
    assert!(
        inbox.len() == 1 && inbox[0].to_string().contains("Mend the value"),
        "{status}"
    );
}

#[test]
fn an_answered_task_is_the_next_rounds_work_and_starts_from_its_draft() {
    let repo = loop_with_two_decisions();
    assert_eq!(
        repo.json(&["yushio", "answer", "1", "Write good"])["queued"],
        json!(["1"])
    );
    let begun = repo.json(&["yushio", "begin"]);
    assert_eq!(
        (&begun["step"], &begun["answered"]),
        (&json!("make"), &json!("Mend the value"))
    );
    assert!(
        !begun["inbox"].to_string().contains("Mend the value"),
        "{begun}"
    );
    assert!(repo.read(STATE).contains("In hand: Mend the value"));
    assert_eq!(
        repo.tao(&["yushio", "take", "Other work", "--json"]).json()["code"],
        "answered"
    );

    let brief = repo.json(&["yushio", "brief"]);
    let text = brief["text"].as_str().unwrap();
    // Triage ran on the branch, where the check passes, and not on the draft.
    assert!(
        text.contains("The user has decided: Write good") && !text.contains("before your work"),
        "{text}"
    );
    repo.write(
        &format!("{}/value", brief["worktree"].as_str().unwrap()),
        "good now\n",
    );
    repo.json(&["yushio", "review"]);
    repo.json(&[
        "yushio",
        "verdict",
        "pass",
        "--quote",
        "good now",
        "--why",
        "it is the word that was asked for",
    ]);
    land(&repo).ok();
    repo.json(&["yushio", "end"]);
    assert_eq!(
        repo.git(&["show", "tao/yushio:value", "tao/yushio:notes"]),
        "good now\nkept"
    );
    assert_eq!(repo.json(&["yushio", "begin"])["step"], "choose");
}

#[test]
fn a_reverted_round_is_not_applied() {
    let repo = looping(&Sandbox::new(), &[]);
    play(&repo, "value", "good\n");
    assert_eq!(repo.json(&["yushio", "revert", "1"])["unapplied"], 0);
    assert_eq!(
        (commits(&repo), begin(&repo).read("value")),
        ("2".into(), "bad\n".into())
    );
}
