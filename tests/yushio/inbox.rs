//! How an item leaves the inbox.

use serde_json::{Value, json};

use super::{STATE, begin, edit, looping, play};
use crate::support::{Folder, Sandbox};

/// A loop with one commit that its check cannot tell from no change.
fn loop_with_a_doubt() -> Folder {
    let repo = looping(&Sandbox::new(), &[]);
    repo.commit("Mend it", &[("value", "good\n")]);
    play(&repo, "other", "x\n");
    assert!(inbox(&repo).to_string().contains("⚠️ #1"));
    repo
}

fn inbox(repo: &Folder) -> Value {
    repo.json(&["yushio", "status"])["inbox"].take()
}

#[test]
fn applied_work_leaves_the_inbox() {
    let repo = loop_with_a_doubt();
    repo.commit("The user goes on", &[("mine", "y\n")]);
    repo.json(&["apply"]);
    assert_eq!(repo.json(&["yushio", "sweep"])["inbox"], json!([]));
    assert_eq!(inbox(&repo), json!([]));
    assert!(repo.read(STATE).contains("- [x] "));
}

#[test]
fn so_does_work_that_was_merged_by_hand_and_whose_item_has_no_id() {
    let repo = loop_with_a_doubt();
    edit(&repo, " #1 ", " ");
    repo.git(&["merge", "--quiet", "tao/yushio"]);
    assert_eq!(inbox(&repo), json!([]));
}

#[test]
fn the_chat_closes_one_item_by_its_words() {
    let repo = loop_with_a_doubt();
    edit(
        &repo,
        "## Watch list",
        "## Watch list\n\n* Exports are slow",
    );
    repo.json(&["yushio", "note", "--to", "inbox", "Delete the old exports?"]);
    let code = |words| repo.tao(&["yushio", "close", words, "--json"]).json()["code"].take();
    assert_eq!(
        [code("exports"), code("imports"), code("")],
        ["ambiguous", "no_item", "no_item"]
    );
    for words in ["are slow", "delete the old", "#1"] {
        repo.json(&["yushio", "close", words]);
    }
    let status = repo.json(&["yushio", "status"]);
    assert_eq!(
        json!([status["inbox"], status["watch"], status["decisions"]]),
        json!([[], [], []])
    );
    assert!(repo.read(STATE).contains("\n* [x] Exports are slow\n"));
}

#[test]
fn a_round_may_close_a_watch_item_and_not_what_waits_for_the_user() {
    let mut chat = looping(&Sandbox::new(), &[]);
    chat.sandbox.set("CLAUDE_CODE_SESSION_ID", "one");
    chat.json(&["yushio", "begin"]);
    chat.json(&["yushio", "note", "--to", "inbox", "Drop the flag?"]);
    chat.json(&["yushio", "note", "Exports are slow"]);
    chat.json(&["yushio", "close", "exports"]);
    let refused = chat.tao(&["yushio", "close", "the flag", "--json"]);
    assert_eq!(refused.json()["code"], "unattended");
}

#[test]
fn taking_held_work_ticks_its_item_and_keeps_the_command_that_it_left() {
    let repo = looping(&Sandbox::new(), &[]);
    repo.commit("Add a file", &[("old.txt", "x\n")]);
    begin(&repo).sh("echo good > value; rm old.txt").ok();
    repo.tao_fed(&["yushio", "land"], "STATUS: DONE\nLEFT: fly deploy\n");
    repo.json(&["yushio", "end"]);
    assert_eq!(inbox(&repo).as_array().unwrap().len(), 2);

    repo.json(&["yushio", "answer", "1", "--take"]);
    let state = repo.read(STATE);
    let line = |words| state.lines().find(|line| line.contains(words)).unwrap();
    assert!(
        line("held until you take it").starts_with("- [x] "),
        "{state}"
    );
    assert!(line("`fly deploy`").starts_with("- [ ] "), "{state}");
    repo.json(&["apply"]);
    assert_eq!(inbox(&repo).as_array().unwrap().len(), 1);
}
