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

fn tier2(repo: &Folder, more: &[&str]) -> Value {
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
        json!({"due": false, "reasons": [], "pairs": []})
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
