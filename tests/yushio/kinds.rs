//! Rounds that are no change of behaviour.

use serde_json::json;

use super::{begin, commits, land};
use crate::support::{Folder, Sandbox};

/// A loop on a project whose one test passes.
fn green_loop() -> Folder {
    let check = "for test in tests/*.sh; do sh -e $test || exit 1; done\n\
                 echo \"=== $(ls tests | grep -c .) passed in 0.01s ===\"\n";
    let files = [
        ("check.sh", check),
        ("lib.sh", "greet() { echo hello; }\n"),
        (
            "tests/test_greet.sh",
            ". ./lib.sh\n[ \"$(greet)\" = hello ]\n",
        ),
    ];
    let repo = Sandbox::new().repo("project", &files);
    repo.json(&[
        "yushio",
        "init",
        "--goal",
        "Tend it",
        "--check",
        "sh check.sh",
    ]);
    repo
}

#[test]
fn adding_a_test_is_verified_whether_or_not_the_round_says_so() {
    let repo = green_loop();
    for (name, kind) in [("said", "tests"), ("unsaid", "change")] {
        let test = format!(". ./lib.sh\n[ \"$(greet {name})\" = hello ]\n");
        begin(&repo).write(&format!("tests/test_{name}.sh"), test);
        repo.json(&["yushio", "take", name, "--kind", kind]);
        let landed = land(&repo).ok().json();
        assert_eq!(landed["outcome"], "verified", "{landed}");
        repo.json(&["yushio", "end"]);
    }
    assert_eq!(repo.json(&["yushio", "status"])["inbox"], json!([]));
}

#[test]
fn a_refactor_is_verified_by_the_tests_that_still_pass() {
    let repo = green_loop();
    begin(&repo).write("lib.sh", "greet() { printf 'hello\\n'; }\n");
    repo.json(&["yushio", "take", "Use printf", "--kind", "refactor"]);
    let landed = land(&repo).ok().json();
    assert_eq!(landed["outcome"], "verified", "{landed}");
}

#[test]
fn a_review_commits_nothing_and_only_its_findings_go_to_the_inbox() {
    let repo = green_loop();
    let answers = [
        (
            "Read the tests",
            "Nothing is amiss.\nVERDICT: PASS\nSTATUS: DONE\n",
        ),
        (
            "Read the code",
            "greet ignores its argument.\nVERDICT: FAIL\nSTATUS: DONE\n",
        ),
    ];
    for (title, answer) in answers {
        begin(&repo);
        repo.json(&["yushio", "take", title, "--kind", "review"]);
        repo.json(&["yushio", "brief"]);
        assert_eq!(repo.json(&["yushio", "status"])["step"], "land");
        repo.tao_fed(&["yushio", "land"], answer).ok();
        repo.json(&["yushio", "end"]);
    }
    let inbox = repo.json(&["yushio", "status"])["inbox"].take();
    assert_eq!(
        (inbox.as_array().unwrap().len(), commits(&repo)),
        (1, "0".into())
    );
    assert!(
        inbox.to_string().contains("greet ignores its argument"),
        "{inbox}"
    );
}
