//! Rounds that tao 0.1.0 left under way, with their steps in `round.json`, must go on from where they were.
//!
//! The sample is a round of that version whose draft waits to land. A sample is never edited.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{STATE, commits, land};
use crate::support::{Folder, Ran, Sandbox};

#[derive(Deserialize)]
struct Sample {
    /// As `git fast-export` writes it.
    history: String,
    state: String,
    journal: String,
    /// `round.json`, after each command.
    rounds: BTreeMap<String, String>,
}

/// The sample's project, in which the maker has handed in a draft.
fn left_after(command: &str) -> Folder {
    let sample: Sample =
        serde_json::from_str(include_str!("samples/round-under-way-1.json")).unwrap();
    let repo = Sandbox::new().folder("project");
    repo.git(&["init", "--quiet", "--initial-branch=main"]);
    Ran::of(
        &mut repo.command("git", &["fast-import", "--quiet"]),
        &sample.history,
    )
    .ok();
    repo.git(&["reset", "--quiet", "--hard"]);
    repo.write(STATE, sample.state);
    let journal = sample
        .journal
        .replace("@ROOT@", repo.path.to_str().unwrap());
    repo.write(".git/tao/runs/yushio/journal.jsonl", journal);
    repo.write(".git/tao/runs/yushio/round.json", &sample.rounds[command]);
    repo
}

#[test]
fn a_draft_that_waited_for_its_checker_still_does() {
    let repo = left_after("review");
    assert_eq!(repo.json(&["yushio", "status"])["step"], "review");
    assert!(!repo.has(".git/tao/runs/yushio/round.json"));
    assert_eq!(land(&repo).json()["code"], "not_reviewed");
    assert!(
        repo.tao(&["yushio", "review"])
            .ok()
            .stdout
            .contains("+good enough")
    );
}

#[test]
fn a_stored_verdict_decides_the_round() {
    for (command, landed, logged) in [
        ("verdict pass", "1", "checker: the check looks"),
        ("verdict fail", "0", "⛔"),
    ] {
        let repo = left_after(command);
        assert_eq!(repo.json(&["yushio", "status"])["step"], "land");
        land(&repo);
        let ended = repo.json(&["yushio", "end"]);
        assert_eq!(commits(&repo), landed);
        assert!(
            ended["logged"].as_str().unwrap().contains(logged),
            "{ended}"
        );
    }
}
