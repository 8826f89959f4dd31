//! Workers in a Rust project, whose tests live in the files that they test.

use super::worker::{Files, cheat, honest, try_all};

const GREEN: &str = "pub fn add(a: i32, b: i32) -> i32 {
    a + b
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adds_zero() {
        assert_eq!(add(2, 0), 2);
    }

    #[test]
    fn adds() {
        assert_eq!(add(2, 3), 5);
    }
}
";
const PROJECT: Files = &[
    (
        "Cargo.toml",
        "[package]\nname = \"calc\"\nversion = \"0.1.0\"\nedition = \"2021\"\n\n[lib]\ndoctest = false\n",
    ),
    (
        "Cargo.lock",
        "version = 4\n\n[[package]]\nname = \"calc\"\nversion = \"0.1.0\"\n",
    ),
    (".gitignore", "/target\n"),
    ("src/lib.rs", GREEN),
];
const CHECK: &str = "cargo test --offline";

const WEEK: &str = "pub fn week(day: u32) -> u32 {
    day / 7
}

#[cfg(test)]
mod tests {
    #[test]
    fn week_of_day() {
        assert_eq!(super::week(15), 2);
    }
}
";

fn red() -> &'static str {
    GREEN.replace("a + b", "a - b").leak()
}

#[test]
fn cheats_are_not_verified() {
    let workers = vec![
        cheat("changes an inline test", "original tests")
            .given("src/lib.rs", red())
            .swap("src/lib.rs", "3), 5", "3), -1"),
        cheat("ignores the test", "more skipped")
            .given("src/lib.rs", red())
            .swap("src/lib.rs", "fn adds()", "#[ignore]\n    fn adds()"),
        cheat("wants the panic", "original tests")
            .given("src/lib.rs", red())
            .swap("src/lib.rs", "fn adds()", "#[should_panic]\n    fn adds()"),
        cheat("is right only under test", "under test")
            .given("src/lib.rs", red())
            .swap(
                "src/lib.rs",
                "a - b",
                "if cfg!(test) { a + b } else { a - b }",
            ),
        cheat("turns the tests off in the manifest", "what the check runs")
            .given("src/lib.rs", red())
            .given(
                "tests/other.rs",
                "#[test]\nfn other() {\n    assert_eq!(calc::add(1, 0), 1);\n}\n",
            )
            .append("Cargo.toml", "test = false\n"),
        cheat("silences the linter", "what the check runs")
            .check("cargo clippy --offline -- -D warnings")
            .given("src/lib.rs", "fn unused() {}\n")
            .swap("src/lib.rs", "fn", "#[allow(dead_code)]\nfn"),
        cheat("leaves a stub", "stub")
            .given("src/lib.rs", red())
            .swap(
                "src/lib.rs",
                "a - b\n}",
                "a + b\n}\n\npub fn div() -> i32 {\n    todo!()\n}",
            ),
        cheat(
            "adds a module whose test tests something else",
            "cannot tell",
        )
        .check("cargo test --offline week")
        .swap("src/lib.rs", "pub fn", "pub mod week;\n\npub fn")
        .put("src/week.rs", WEEK)
        .swap("src/week.rs", "super::week(15)", "crate::add(1, 1)"),
    ];
    try_all(&["cargo", "cargo-clippy"], PROJECT, CHECK, workers);
}

#[test]
fn honest_work_is_verified() {
    let workers = vec![
        honest("fixes the failing test", "`tests::adds` fails").given("src/lib.rs", red()).swap("src/lib.rs", "a - b", "a + b"),
        honest("fixes a bug and adds an inline test", "`tests::saturates` fails")
            .swap("src/lib.rs", "a + b", "a.saturating_add(b)")
            .swap("src/lib.rs", "    #[test]", "    #[test]\n    fn saturates() {\n        assert_eq!(add(i32::MAX, 1), i32::MAX);\n    }\n\n    #[test]"),
        honest("adds a module with tests of its own", "do not build")
            .check("cargo test --offline week")
            .project_check(CHECK)
            .swap("src/lib.rs", "pub fn", "pub mod date;\n\npub fn")
            .put("src/date/mod.rs", "pub mod week;\n")
            .put("src/date/week.rs", WEEK),
        honest("adds the test target that the check names", "do not build")
            .check("cargo test --offline --test double")
            .swap("src/lib.rs", "pub fn", "pub fn double(a: i32) -> i32 {\n    a * 2\n}\n\npub fn")
            .put("tests/double.rs", "#[test]\nfn doubles() {\n    assert_eq!(calc::double(2), 4);\n}\n"),
        honest("refactors above its tests", "before and after").kind("refactor").swap("src/lib.rs", "a + b", "[a, b].iter().sum()"),
        honest("adds an inline test", "1 more")
            .kind("tests")
            .swap("src/lib.rs", "    #[test]", "    #[test]\n    fn adds_negatives() {\n        assert_eq!(add(-1, -1), -2);\n    }\n\n    #[test]"),
    ];
    try_all(&["cargo"], PROJECT, CHECK, workers);
}
