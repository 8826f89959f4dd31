//! Journals that released versions wrote must still open. A sample is never edited: a new format gets a new one.

use super::*;

const FORMAT_1: &str = include_str!("samples/journal-1.jsonl");
const PLACE: &str = ".git/tao/runs/night-2027-01-02/journal.jsonl";

#[test]
fn a_journal_of_format_1_opens_whole() {
    let repo = project();
    repo.write(PLACE, FORMAT_1);
    let report = repo.report();
    assert_eq!(
        outcomes(&report),
        [
            "verified",
            "confirm",
            "blocked",
            "untouched",
            "untouched",
            "blocked",
            "untouched"
        ]
    );
    assert_eq!(
        (
            &report["cost_usd"],
            &report["tasks"][0]["left"][1]["command"]
        ),
        (&0.25.into(), &"fly deploy".into())
    );
    assert!(
        reasons(&report, 1).contains("用 UTC")
            && reasons(&report, 2).contains("3.txt: No such file")
    );
    assert_eq!(
        (
            reasons(&report, 6).as_str(),
            &report["tasks"][1]["accepted"]
        ),
        ("You reverted it.", &true.into())
    );
}

#[test]
fn a_journal_from_a_later_tao_is_refused_and_left_alone() {
    let repo = project();
    let later = FORMAT_1.replacen(r#""format":1"#, r#""format":2"#, 1);
    repo.write(PLACE, &later);
    assert_eq!(
        repo.tao(&["night", "run", "--json"]).json()["code"],
        "newer_format"
    );
    assert_eq!(repo.read(PLACE), later);
}
