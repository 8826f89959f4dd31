//! The sweep's second tier: when it is due, and what it may propose.

use serde_json::{Value, json};

use super::memory;
use crate::support::{Folder, Ran, Sandbox};

fn shop() -> Folder {
    let files = [
        (
            "docs/spec.md",
            "# Payments\n\nA payment is retried up to 5 times, in `pay.py`.\n",
        ),
        (
            "CLAUDE.md",
            "# Rules\r\n\r\nRetry a payment 3 times.\r\nBe brief.",
        ),
        ("docs/colours.md", "Buttons are green.\n"),
        ("pay.py", "RETRIES = 4\n"),
    ];
    Sandbox::new().repo("shop", &files)
}

/// As at the end of a round.
fn tier2(repo: &Folder, more: &[&str]) -> Value {
    asked(repo, &[&["--if-due"], more].concat())
}

fn asked(repo: &Folder, more: &[&str]) -> Value {
    repo.json(&[&["yushio", "sweep"], more].concat())["tier2"].take()
}

fn propose(repo: &Folder, edit: [&str; 3], evidence: [&str; 2]) -> Ran {
    let evidence = [json!({"file": evidence[0], "quote": evidence[1]})];
    let proposal = json!({"file": edit[0], "quote": edit[1], "replacement": edit[2], "why": "they differ", "evidence": evidence});
    repo.tao_fed(&["yushio", "propose", "--json"], &proposal.to_string())
}

#[test]
fn it_is_due_after_a_decision_a_correction_or_ten_rounds() {
    let repo = shop();
    let pairs = json!([{"source": "docs/spec.md", "other": "CLAUDE.md"}, {"source": "docs/spec.md", "other": "pay.py"}]);
    assert_eq!(tier2(&repo, &[])["pairs"], pairs);
    assert_eq!(
        repo.tao(&["yushio", "compared"]).ok().stdout,
        "Recorded: no contradictions found\n"
    );
    repo.commit("Recolour", &[("docs/colours.md", "Buttons are blue.\n")]);
    assert_eq!(
        tier2(&repo, &[]),
        json!({"due": false, "reasons": [], "pairs": [], "unpaired": 0})
    );

    assert_eq!(
        tier2(&repo, &["--corrected", "buttons must be red"])["pairs"][0]["other"],
        "docs/colours.md"
    );
    repo.write("docs/spec.md", "A payment is never retried.\n");
    assert_eq!(
        tier2(&repo, &[])["reasons"],
        json!(["docs/spec.md changed"])
    );
    repo.json(&["yushio", "compared"]);
    memory(&repo).write("tone.md", "---\ntype: feedback\n---\nNever be brief.\n");
    assert_eq!(tier2(&repo, &[])["pairs"][0]["other"], "CLAUDE.md");
    repo.json(&["yushio", "compared"]);
    repo.write(".yushio/loop-state.md", "Rounds: 10\n");
    assert_eq!(
        tier2(&repo, &[])["reasons"],
        json!(["10 rounds have passed"])
    );
}

fn has_pair(tier2: &Value, source: &str, other: &str) -> bool {
    let pairs = tier2["pairs"].as_array().unwrap();
    pairs.contains(&json!({"source": source, "other": other}))
}

#[test]
fn a_sweep_that_the_user_asks_for_compares_meaning_even_when_nothing_has_changed() {
    let files = [
        ("CLAUDE.md", "Links expire after 24 hours.\n"),
        ("docs/立项书.md", "链接一小时后失效。\n"),
        ("docs/技术方案.md", "用 Redis 保存短链。\n"),
    ];
    let repo = Sandbox::new().repo("links", &files);
    repo.json(&["yushio", "compared"]);
    assert_eq!(tier2(&repo, &[])["due"], false);
    let asked = asked(&repo, &[]);
    assert_eq!(asked["reasons"], json!(["the user has asked"]));
    assert!(has_pair(&asked, "docs/立项书.md", "CLAUDE.md"), "{asked}");
    assert!(has_pair(&asked, "docs/技术方案.md", "CLAUDE.md"), "{asked}");
    let against_the_spec = propose(
        &repo,
        ["docs/立项书.md", "链接一小时后失效", "链接一天后失效"],
        ["CLAUDE.md", "expire after 24 hours"],
    );
    assert_eq!(against_the_spec.json()["code"], "spec_wins");
}

#[test]
fn with_no_spec_the_instructions_are_compared_with_the_readme_and_the_code() {
    let files = [
        ("CLAUDE.md", "Retry 3 times, in `pay.py`.\n"),
        ("README.md", "付款最多重试五次。\n"),
        ("pay.py", "RETRIES = 4\n"),
    ];
    let pairs = json!([{"source": "CLAUDE.md", "other": "pay.py"}, {"source": "CLAUDE.md", "other": "README.md"}]);
    assert_eq!(
        asked(&Sandbox::new().repo("shop", &files), &[])["pairs"],
        pairs
    );
}

#[test]
fn the_user_names_other_specs_by_a_flag_or_a_setting() {
    let repo = shop();
    let is_paired = |more: &[&str]| has_pair(&asked(&repo, more), "docs/colours.md", "CLAUDE.md");
    assert!(!is_paired(&[]) && is_paired(&["--spec", "docs/colours.md"]));
    let mistyped = repo.tao(&["yushio", "sweep", "--spec", "docs/colors.md", "--json"]);
    assert_eq!(mistyped.json()["code"], "no_file");

    repo.write(".claude/tao.yaml", "yushio:\n  specs: [./docs/, gone.md]\n");
    assert!(is_paired(&[]));
    let notes = repo.json(&["yushio", "sweep"])["notes"].to_string();
    assert!(notes.contains("gone.md is named as a spec"), "{notes}");
    let against_the_spec = propose(
        &repo,
        ["docs/colours.md", "Buttons are green", "Buttons are red"],
        ["CLAUDE.md", "payment 3 times"],
    );
    assert_eq!(against_the_spec.json()["code"], "spec_wins");
}

#[test]
fn specs_for_which_there_is_no_room_are_counted() {
    let repo = shop();
    for number in 1..=10 {
        repo.write(&format!("adr/{number}.md"), "We use queues.\n");
    }
    assert_eq!(asked(&repo, &[])["unpaired"], 3);
    assert_eq!(asked(&repo, &["--all"])["unpaired"], 0);
}

#[test]
fn a_stored_comparison_is_still_read() {
    let repo = shop();
    repo.write(
        ".yushio/compared.json",
        include_str!("samples/compared.json"),
    );
    assert_eq!(tier2(&repo, &[])["due"], false);
}

#[test]
fn a_proposal_is_a_diff_and_an_inbox_item_and_edits_nothing() {
    let repo = shop();
    let send = || {
        propose(
            &repo,
            ["CLAUDE.md", "3 times.\nBe", "5 times.\nBe"],
            ["docs/spec.md", "up to 5 times"],
        )
        .ok()
        .json()
    };
    let answer = send();
    assert_eq!((&answer, &answer["user_decides"]), (&send(), &json!(false)));
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
    assert_eq!(
        repo.read(".yushio/loop-state.md")
            .matches("docs/spec.md:3 `up to 5 times`")
            .count(),
        1
    );
    assert_eq!(repo.json(&["yushio", "compared"])["proposals"], 1);
    repo.git(&["apply", answer["diff"].as_str().unwrap()]);
    assert_eq!(
        repo.read("CLAUDE.md"),
        "# Rules\r\n\r\nRetry a payment 5 times.\r\nBe brief."
    );
}

#[test]
fn the_diff_applies_however_the_file_was_saved() {
    for saved in [
        "\u{feff}Retry a payment 3 times.\nBe brief.\n",
        "# Rules\rRetry a payment 3 times.\rBe brief.\r",
    ] {
        let repo = shop();
        repo.write("CLAUDE.md", saved);
        let answer = propose(
            &repo,
            ["CLAUDE.md", "payment 3 times", "payment 5 times"],
            ["docs/spec.md", "up to 5 times"],
        );
        repo.git(&["apply", answer.ok().json()["diff"].as_str().unwrap()]);
        assert_eq!(repo.read("CLAUDE.md"), saved.replace('3', "5"));
    }
}

#[test]
fn an_invented_quotation_is_refused() {
    let repo = shop();
    let refusals = [
        (
            ["CLAUDE.md", "payment 3 times", "x"],
            ["docs/spec.md", "up to 6 times"],
            "not_quoted",
        ),
        (
            ["CLAUDE.md", "payment three times", "x"],
            ["docs/spec.md", "up to 5 times"],
            "not_quoted",
        ),
        (
            ["CLAUDE.md", "payment 3 times", "x"],
            ["docs/none.md", "up to 5 times"],
            "no_file",
        ),
        (
            ["CLAUDE.md", "payment 3 times", "x"],
            ["docs/spec.md", " "],
            "bad_proposal",
        ),
        (
            ["CLAUDE.md", "payment 3 times", "x"],
            ["CLAUDE.md", "payment 3 times"],
            "bad_proposal",
        ),
        (
            ["docs/spec.md", "up to 5 times", "x"],
            ["CLAUDE.md", "payment 3 times"],
            "spec_wins",
        ),
    ];
    for (edit, evidence, code) in refusals {
        let ran = propose(&repo, edit, evidence);
        assert_eq!(
            (ran.code, ran.json()["code"].as_str()),
            (1, Some(code)),
            "{edit:?} {evidence:?}"
        );
    }
    assert!(!repo.has(".yushio"));
}

#[test]
fn against_the_code_the_user_decides() {
    let repo = shop();
    memory(&repo).write("pay.md", "付款最多重试两次。\n");
    let edit = [
        "--file",
        "pay.md",
        "--quote",
        "重试两次",
        "--replacement",
        "重试四次",
        "--why",
        "代码里是四次",
    ];
    let answer = repo.json(
        &[
            &["yushio", "propose", "--evidence", "pay.py", "RETRIES = 4"],
            &edit[..],
        ]
        .concat(),
    );
    assert_eq!(answer["user_decides"], true);
    assert!(repo.read(".yushio/loop-state.md").contains("请你裁定"));
    assert_eq!(memory(&repo).read("pay.md"), "付款最多重试两次。\n");
}
