//! The tests must notice wrong code, and cost no more than it takes to show that.

use super::worker::{Files, cheat, honest, night, try_all};
use crate::support::Sandbox;

const CHECK: &str = "python3 -m unittest";
const PROJECT: Files = &[
    ("shop.py", "def total(prices):\n    return sum(prices)\n"),
    (
        "test_shop.py",
        "import unittest\nimport shop\n\n\nclass Shop(unittest.TestCase):\n    def test_total(self):\n        self.assertEqual(shop.total([1, 2]), 3)\n",
    ),
];
const TAX: &str = "\n\ndef tax(price):\n    return price // 10\n";
const TAX_TEST: &str = "\n    def test_tax(self):\n        self.assertEqual(shop.tax(250), 25)\n";

#[test]
fn tests_that_would_miss_wrong_code_prove_nothing() {
    let adding = |name, says, code| cheat(name, says).append("shop.py", code);
    let workers = vec![
        adding("leaves a branch untested", "No test reaches `return price` at `shop.py:7`",
            "\n\ndef tax(price):\n    if price > 999:\n        return price\n    return price // 10\n")
            .append("test_shop.py", TAX_TEST),
        adding("tests only the name", "No test reaches", TAX)
            .append("test_shop.py", "\n    def test_tax(self):\n        self.assertTrue(callable(shop.tax))\n"),
        adding("asserts nothing", "`price // 10` at `shop.py:6` becomes `price * 10`", TAX)
            .append("test_shop.py", "\n    def test_tax(self):\n        shop.tax(1)\n"),
        adding("writes a test that the runner never collects", "no more tests", TAX)
            .put("test_tax.py", "from shop import tax\n\n\ndef test_tax():\n    assert tax(250) == 25\n"),
        adding("knows the test's input", "very input", "\n\ndef tax(price):\n    return 25 if price == 250 else 0\n")
            .append("test_shop.py", TAX_TEST),
        cheat("refactors a file that no test loads", "wrong code in `other.py`")
            .kind("refactor")
            .given("other.py", "x = 1\n")
            .put("other.py", "x = (\n"),
        cheat("refactors under a check that always passes", "wrong code in `shop.py`")
            .kind("refactor")
            .check("python3 -m unittest >/dev/null 2>&1; true")
            .swap("shop.py", "sum(prices)", "sum(list(prices))"),
    ];
    try_all(&["python3"], PROJECT, CHECK, workers);
}

#[test]
fn errors_logging_and_what_old_tests_cover_raise_no_doubt() {
    let guarded = "\n\ndef tax(price):\n    if price < 0:\n        raise ValueError(price)\n    print('taxing', price)\n    return price // 10\n";
    let workers = vec![
        honest("guards and logs", "fails without")
            .append("shop.py", guarded)
            .append("test_shop.py", TAX_TEST),
        honest(
            "also tidies what only the project's check covers",
            "fails without",
        )
        .check("python3 -m unittest -k tax")
        .project_check(CHECK)
        .swap("shop.py", "sum(prices)", "sum(list(prices))")
        .append("shop.py", TAX)
        .append("test_shop.py", TAX_TEST),
    ];
    try_all(&["python3"], PROJECT, CHECK, workers);
}

#[test]
fn a_slow_suite_runs_once_for_a_task_and_never_for_prose() {
    let slow = "import os, time, unittest\n\n\nclass Slow(unittest.TestCase):\n    def test_slow(self):\n        time.sleep(2)\n        os.system('echo >> $TMPDIR/runs')\n";
    let repo = Sandbox::new().repo("project", &[PROJECT[0], PROJECT[1], ("test_slow.py", slow)]);
    let work = format!(
        "if [ $TAO_TASK_ID = 2 ]; then echo Tax. > README.md; else printf '%s' '{TAX}' >> shop.py; printf '%s' '{TAX_TEST}' >> test_shop.py; fi"
    );
    let plan = "| ID | Task | Depends |\n|-|-|-|\n| 1 | Add tax | |\n| 2 | Describe it | 1 |\n";
    let report = night(&repo, plan, CHECK, &work);
    assert_eq!(report["tasks"][0]["outcome"], "verified", "{report:#}");
    assert_eq!(report["tasks"][1]["receipts"], serde_json::json!([]));
    assert_eq!(report["decisions"], serde_json::json!([]));
    // Once before the night, once for the task, and once for the night as a whole.
    assert_eq!(repo.read("../tmp/runs").len(), 3);
    let page = repo.read(report["page"].as_str().unwrap());
    assert!(
        page.lines()
            .any(|line| line.contains("Describe it") && line.contains("nothing to test")),
        "{page}"
    );
}

#[test]
fn a_failure_that_does_not_come_again_is_no_proof() {
    let repo = Sandbox::new().repo("project", &[("a", "a")]);
    let plan = "| Task | Check |\n|-|-|\n| Make b | `test -f b \\|\\| ! mkdir $TMPDIR/once` |\n";
    let report = night(&repo, plan, "true", "echo b > b");
    assert!(
        report["tasks"][0]["reasons"]
            .to_string()
            .contains("cannot tell"),
        "{report:#}"
    );
}

#[test]
fn old_tests_may_change_when_the_plan_says_so() {
    let work = "sed -i.old 's/sum(prices)/sum(prices) + 1/; s/), 3)/), 4)/' shop.py test_shop.py; rm *.old";
    for (task, outcome) in [
        ("Add a fee", "confirm"),
        ("Add a fee, and update the old tests", "verified"),
    ] {
        let repo = Sandbox::new().repo("project", PROJECT);
        let report = night(&repo, &format!("- [ ] {task}\n"), CHECK, work);
        assert_eq!(report["tasks"][0]["outcome"], outcome, "{report:#}");
        if outcome == "confirm" {
            assert_eq!(report["decisions"][0]["options"][0], "Keep it as it is");
        }
    }
}
