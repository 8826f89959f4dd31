//! Reading real runners' output. Each sample in `runners/` is of two passing tests, a failing one and a skipped one, of
//! a run that selects none, or of a suite that does not build.

use std::path::Path;

use tao::model::Receipt;
use tao::sys::git::Oid;
use tao::sys::process::{self, Watch};
use tao::sys::text::Language;
use tao::workspace::check;

fn receipt(line: &str) -> Receipt {
    let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/proof/runners");
    check::run(
        &mut process::shell(line, &samples),
        line,
        Oid::new("0"),
        Watch::default(),
    )
    .unwrap()
}

#[test]
fn counts_and_causes_are_read() {
    const MIXED: &str = "1 failed, 2 passed, 1 skipped";
    let samples = [
        ("cargo-mixed", 101, MIXED, "bad"),
        ("cargo-quiet", 101, MIXED, ""),
        ("nextest-mixed", 100, "1 failed, 2 passed", "bad"),
        ("pytest-mixed", 1, MIXED, "test_m.py::T::test_bad"),
        ("pytest-quiet", 1, MIXED, "test_m.py::T::test_bad"),
        ("unittest-mixed", 1, MIXED, "test_bad"),
        ("jest-mixed", 1, MIXED, "bad"),
        ("vitest-mixed", 1, MIXED, "m.test.js > bad"),
        ("node-mixed", 1, MIXED, "bad"),
        ("node-spec", 1, MIXED, "bad"),
        ("mocha-mixed", 1, MIXED, ""),
        ("ava-mixed", 1, "1 failed, 1 skipped", ""),
        ("go-mixed", 1, MIXED, "TestBad"),
        (
            "go-plain",
            1,
            "1 package failed, 1 package passed",
            "TestBad",
        ),
        ("go-cover", 0, "1 package passed", ""),
        ("rspec-mixed", 1, MIXED, ""),
        ("phpunit-mixed", 1, MIXED, ""),
        ("phpunit-passed", 0, "2 passed", ""),
        ("junit-mixed", 1, "1 failed, 2 passed", ""),
        ("junit-passed", 0, "3 passed", ""),
    ];
    for (name, code, summary, failing) in samples {
        let receipt = receipt(&format!("cat {name}.txt; exit {code}"));
        assert_eq!(
            (&*receipt.summary(Language::En), &*receipt.failing.join(",")),
            (summary, failing),
            "{name}"
        );
        assert!(!receipt.output.contains('\x1b'), "{name}");
    }
    for runner in [
        "cargo", "pytest", "unittest", "jest", "vitest", "node", "go",
    ] {
        assert_eq!(
            receipt(&format!("cat {runner}-build.txt; exit 1")).summary(Language::En),
            "does not build",
            "{runner}"
        );
    }
}

#[test]
fn a_run_of_no_tests_is_no_pass() {
    let none = [
        "cargo", "nextest", "pytest", "unittest", "jest", "vitest", "mocha", "ava", "rspec",
        "phpunit", "go",
    ]
    .map(|runner| format!("{runner}-none"));
    let others = [
        "pytest-missing",
        "unittest-missing",
        "node-missing",
        "jest-filter",
        "node-filter",
    ];
    for name in none.iter().map(String::as_str).chain(others) {
        let receipt = receipt(&format!("cat {name}.txt"));
        assert_eq!(
            (receipt.passed(), &*receipt.summary(Language::En)),
            (false, "no test ran"),
            "{name}"
        );
    }
}

#[test]
fn an_example_that_is_only_to_be_read_is_no_skipped_test() {
    let receipt = receipt(
        "echo 'test src/lib.rs - add (line 3) ... ignored'; echo 'test result: ok. 1 passed; 0 failed; 1 ignored'",
    );
    assert_eq!(receipt.summary(Language::En), "1 passed");
}

#[test]
fn other_tools_are_not_taken_for_runners() {
    let receipt = receipt(
        "echo '0 errors in 0.3s'; echo 'Tests: 0 failed'; echo '12 files in 1.5s'; echo 'SyntaxError is caught'",
    );
    assert_eq!(
        (receipt.passed(), &*receipt.summary(Language::En)),
        (true, "exit 0")
    );
}

#[test]
fn a_long_run_keeps_its_first_failure_and_its_end() {
    let receipt = receipt("cat cargo-mixed.txt cargo-mixed.txt; seq 50000; exit 1");
    assert_eq!(
        receipt.summary(Language::Zh),
        "2 个失败，4 个通过，2 个跳过"
    );
    assert!(
        receipt.output.len() < 2500
            && receipt.output.contains("left: 1")
            && receipt.output.ends_with("50000\n")
    );
}

#[test]
fn a_wide_table_loses_its_padding() {
    assert_eq!(
        receipt("printf '%-900s%-900s\\n' 'bad type' rule; exit 1").output,
        "bad type  rule\n"
    );
}

#[test]
fn a_parameter_with_spaces_is_part_of_the_name() {
    let receipt = receipt("echo 'FAILED test_m.py::test_size[1.0 MB] - assert 1 == 2'; exit 1");
    assert_eq!(receipt.failing, ["test_m.py::test_size[1.0 MB]"]);
}

#[test]
fn a_workspace_runners_labels_and_colours_are_seen_through() {
    for label in [
        "packages/a test: ",
        r"packages/a \033[96mtest\033[39m: ",
        "@app/a:test:unit: ",
        "[a]: ",
        "[0] ",
    ] {
        for runner in ["vitest", "jest", "node"] {
            let receipt = receipt(&format!(
                r#"while IFS= read -r line; do printf '{label}\033[1m%s\033[22m\n' "$line"; done < {runner}-mixed.txt; exit 1"#
            ));
            assert_eq!(
                receipt.summary(Language::En),
                "1 failed, 2 passed, 1 skipped",
                "{label}{runner}"
            );
            assert_eq!(receipt.failing.len(), 1, "{label}{runner}");
        }
    }
}

#[test]
fn a_tally_is_found_in_the_middle_of_a_flood() {
    let receipt = receipt("seq 99999; cat pytest-mixed.txt; seq 99999; exit 1");
    assert_eq!(receipt.failing, ["test_m.py::T::test_bad"]);
    assert_eq!(receipt.counts().passed, 2);
}
