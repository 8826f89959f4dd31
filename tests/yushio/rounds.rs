//! A round from `begin` to `end`, played by a script.

use serde_json::json;

use super::{STATE, begin, commits, edit, land, looping, play};
use crate::support::{Folder, Sandbox, eventually};

fn code(repo: &Folder, args: &[&str]) -> serde_json::Value {
    repo.tao(&[&["yushio", "--json"], args].concat()).json()["code"].take()
}

#[test]
fn a_round_commits_on_its_branch_and_the_next_does_not_find_the_fault_again() {
    let repo = looping(&Sandbox::new(), &[]);
    repo.write("draft.txt", "mine\n");
    let own = || {
        repo.fingerprint()
            .into_iter()
            .filter(|(path, _)| !path.starts_with(repo.path.join(".yushio")))
            .collect::<Vec<_>>()
    };
    let before = own();
    let worktree = begin(&repo);
    assert!(
        repo.tao(&["yushio", "status"])
            .stdout
            .contains("check fails: exit 1\nvalue is bad")
    );
    repo.json(&["yushio", "take", "Make the value good"]);
    assert!(
        repo.read(STATE)
            .contains("## High priority\n\n- In hand: Make the value good\n")
    );
    worktree.write("value", "good\n");
    let landed = land(&worktree).ok().json();
    assert_eq!(
        (&landed["outcome"], &landed),
        (&json!("verified"), &land(&repo).ok().json())
    );
    repo.json(&["yushio", "end", "--spent-usd", "0.25"]);
    assert_eq!((commits(&repo), own()), ("1".into(), before));
    assert_eq!(repo.git(&["status", "--porcelain"]), "?? draft.txt");

    let state = repo
        .read(STATE)
        .replace(&landed["commit"].as_str().unwrap()[..8], "COMMIT");
    let timeless = regex::Regex::new(r"\d{4}-\d\d-\d\d \d\d:\d\d \+00:00")
        .unwrap()
        .replace_all(&state, "TIME");
    insta::assert_snapshot!(timeless, @r#"
    # Yushio loop

    Goal: Keep the check green
    Check: `sh check.sh`
    Last run: TIME
    Budget: none
    Spent (estimate): $0.25
    BLOCKED:
    MAX_ITER: 20
    Rounds: 1
    MAX_STALLS: 3
    No progress: 0

    ## High priority

    ## Watch list

    ## Noise ignored this round

    ## Run log

    - TIME · round 1: ✅ "Make the value good" COMMIT; no second agent reviewed it; $0.25 (estimate)
    "#);

    repo.commit("The user goes on", &[]);
    let next = repo.json(&["yushio", "begin"]);
    assert_eq!(
        (
            &next["triage"]["end"],
            &next["unapplied"],
            worktree.has("draft.txt")
        ),
        (&json!({"exit": 0}), &json!(1), true)
    );
    repo.json(&["yushio", "end"]);
    repo.tao(&["apply"]).ok();
    assert_eq!(repo.read("value"), "good\n");
}

#[test]
fn a_failed_draft_goes_to_the_inbox_and_is_not_retried_until_it_is_ticked() {
    let repo = looping(&Sandbox::new(), &[]);
    begin(&repo).write("value", "worse\n");
    repo.json(&["yushio", "take", "Mend the value"]);
    let landed = land(&repo);
    assert_eq!(
        (landed.code, &landed.json()["outcome"]),
        (1, &json!("blocked"))
    );
    repo.json(&["yushio", "end"]);
    let item = repo.json(&["yushio", "begin"])["inbox"][0].to_string();
    assert!(
        item.contains("value is worse") && item.contains("refs/tao/yushio/1-1"),
        "{item}"
    );
    assert_eq!(code(&repo, &["take", "mend the value"]), "in_inbox");
    edit(&repo, "- [ ]", "- [x]");
    repo.json(&["yushio", "take", "Mend the value"]);
}

#[test]
fn a_loop_with_no_check_never_commits() {
    let repo = looping(&Sandbox::new(), &[]);
    edit(&repo, " `sh check.sh`", "");
    play(&repo, "value", "good\n");
    assert_eq!(commits(&repo), "0");
    assert!(repo.read(STATE).contains("no check, so it never commits"));
}

#[test]
fn a_check_that_breaks_an_iron_rule_is_refused_however_it_got_there() {
    let repo = looping(&Sandbox::new(), &[]);
    assert_eq!(code(&repo, &["init", "--check", "git push"]), "refused");
    edit(&repo, "sh check.sh", "git push");
    assert_eq!(code(&repo, &["begin"]), "refused");
}

#[test]
fn of_several_failing_tests_a_round_must_mend_one() {
    let check = "good=$(cat a b c | grep -c good); echo \"=== $((3 - good)) failed, $good passed in 0.01s ===\"; [ $good = 3 ]\n";
    let repo = Sandbox::new().repo(
        "project",
        &[("check.sh", check), ("a", ""), ("b", ""), ("c", "")],
    );
    repo.json(&[
        "yushio",
        "init",
        "--goal",
        "Green",
        "--check",
        "sh check.sh",
    ]);
    play(&repo, "a", "no better\n");
    assert_eq!(commits(&repo), "0");
    play(&repo, "a", "good\n");
    assert_eq!(commits(&repo), "1");
}

#[test]
fn a_sub_agents_draft_lands_only_on_a_verdict_that_quotes_it() {
    let repo = looping(&Sandbox::new(), &[]);
    let verdict = |word, quote| {
        [
            "verdict",
            word,
            "--quote",
            quote,
            "--why",
            "the check looks for just this word",
        ]
    };
    for (title, word, landed) in [("One way", "fail", "0"), ("Another way", "pass", "1")] {
        let worktree = begin(&repo);
        repo.json(&["yushio", "take", title]);
        assert!(
            repo.tao(&["yushio", "brief"])
                .ok()
                .stdout
                .contains("value is bad")
        );
        worktree.write("value", "good enough\n");
        assert_eq!(code(&repo, &verdict("pass", "good enough")), "no_draft");
        assert_eq!(land(&repo).json()["code"], "not_reviewed");
        assert!(
            repo.tao(&["yushio", "review"])
                .ok()
                .stdout
                .contains("+good enough")
        );
        worktree.write("value", "good, and slipped in after the review\n");
        for quote in [
            "perfectly good",
            "diff --git",
            "+++ b/value",
            "@@ -1 +1 @@",
            "grep -q good value",
        ] {
            assert_eq!(
                code(&repo, &verdict("pass", quote)),
                "not_quoted",
                "{quote}"
            );
        }
        repo.json(&[&["yushio"], &verdict(word, "good enough")[..]].concat());
        assert!(word == "pass" || code(&repo, &verdict("pass", "good enough")) == "refuted");
        land(&repo);
        repo.json(&["yushio", "end"]);
        assert_eq!(commits(&repo), landed);
    }
    assert_eq!(repo.git(&["show", "tao/yushio:value"]), "good enough");
}

#[test]
fn deleting_and_pushing_are_only_proposed() {
    let repo = looping(&Sandbox::new(), &[]);
    repo.commit("Add a file", &[("old.txt", "x\n")]);
    begin(&repo).sh("echo good > value; rm old.txt").ok();
    let landed = repo.tao_fed(
        &["yushio", "land"],
        "STATUS: DONE\nLEFT: git push origin main\n",
    );
    // The whole draft is held until the user takes it.
    assert_eq!((landed.code, commits(&repo)), (1, "0".into()));
    repo.json(&["yushio", "end"]);
    assert_eq!(repo.git(&["show", "tao/yushio:old.txt"]), "x");
    let inbox = repo.json(&["yushio", "status"])["inbox"].to_string();
    assert!(
        inbox.contains("deletes `old.txt`") && inbox.contains("git push origin main"),
        "{inbox}"
    );
}

#[test]
fn the_closing_sweep_looks_at_the_loops_branch() {
    let repo = looping(&Sandbox::new(), &[]);
    repo.commit(
        "Document",
        &[
            ("README.md", "[a](gone.md)\n\n`load_cart()`\n"),
            ("a.py", "def load_cart(): pass\n"),
        ],
    );
    begin(&repo)
        .sh("echo good > value; echo 'def cart(): pass' > a.py; echo '`load_cart()`' > README.md")
        .ok();
    land(&repo).ok();
    let findings = repo.json(&["yushio", "end"])["sweep"]["findings"].take();
    assert_eq!(
        (findings.as_array().unwrap().len(), &findings[0]["text"]),
        (1, &json!("load_cart"))
    );
}

#[test]
fn a_slow_check_goes_on_behind() {
    let repo = Sandbox::new().repo(
        "project",
        &[
            (".claude/tao.yaml", "run:\n  patience: 50ms\n"),
            ("value", "bad\n"),
        ],
    );
    let gate = repo.sandbox.root.join("gate");
    let check = format!(
        "until [ -e {} ]; do sleep 0.02; done; grep -q good value",
        gate.display()
    );
    repo.json(&["yushio", "init", "--goal", "Green", "--check", &check]);
    let step = || repo.json(&["yushio", "status", "--wait"])["step"].take();
    let worktree = begin(&repo);
    assert_eq!(
        (step(), code(&repo, &["take", "Early"])),
        (json!("running"), json!("not_ready"))
    );
    std::fs::write(&gate, "").unwrap();
    eventually("triage ends", || step() == "choose");
    worktree.write("value", "good\n");
    land(&repo).ok();
    eventually("it lands", || step() == "end");
    assert_eq!(commits(&repo), "1");
}

#[test]
fn a_note_is_one_line_and_cannot_forge_the_header() {
    let repo = looping(&Sandbox::new(), &[]);
    repo.json(&[
        "yushio",
        "note",
        "--to",
        "noise",
        "--flaky\nBLOCKED: x\n## Run log",
    ]);
    repo.json(&["yushio", "note", "Exports are slow"]);
    assert!(
        repo.read(STATE)
            .contains("· --flaky BLOCKED: x ## Run log\n")
    );
    assert_eq!(
        repo.json(&["yushio", "begin"])["watch"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
    assert!(!repo.read(STATE).contains("flaky"));
}

#[test]
fn an_inbox_item_is_known_however_it_is_spelt() {
    let repo = looping(&Sandbox::new(), &[]);
    edit(
        &repo,
        "## High priority",
        "## High priority\n\n- fix flaky\n- [ ] 修复 导出。",
    );
    repo.json(&["yushio", "note", "--to", "inbox", "Drop the \"old\" flag"]);
    begin(&repo);
    for title in [
        "Fix flaky.",
        "`fix-flaky`",
        "修复导出",
        "drop the \"old\" flag!",
    ] {
        assert_eq!(code(&repo, &["take", title]), "in_inbox", "{title}");
    }
    repo.json(&["yushio", "take", "Fix flaky exports"]);
}

#[test]
fn a_commit_that_conflicts_with_the_users_is_the_next_rounds_work() {
    let repo = looping(&Sandbox::new(), &[]);
    begin(&repo).sh("echo good > value; echo kept > notes").ok();
    repo.json(&["yushio", "take", "Mend the value"]);
    land(&repo).ok();
    repo.json(&["yushio", "end"]);
    repo.commit("The user goes on", &[("value", "mine\n")]);

    let said = repo.tao(&["yushio", "begin"]).ok().stdout;
    assert!(
        said.starts_with("\"Mend the value\" conflicts with the user's commits in value"),
        "{said}"
    );
    let status = repo.json(&["yushio", "status"]);
    assert!(
        status["step"] == "make" && status["answered"].is_null(),
        "{status}"
    );
    assert!(said.starts_with(status["given_work"].as_str().unwrap()));
    assert_eq!(code(&repo, &["take", "Other work"]), "answered");

    let worktree = status["worktree"].as_str().unwrap();
    repo.write(&format!("{worktree}/value"), "mine, and good\n");
    repo.write(&format!("{worktree}/notes"), "kept\n");
    land(&repo).ok();
    repo.json(&["yushio", "end"]);
    assert_eq!(commits(&repo), "1");
    repo.json(&["apply"]);
    assert_eq!(
        [repo.read("value"), repo.read("notes")],
        ["mine, and good\n", "kept\n"]
    );
    assert_eq!(repo.json(&["yushio", "begin"])["step"], "choose");
}
