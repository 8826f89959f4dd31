//! `tao apply` checks a result that no check has seen.

use serde_json::json;

use super::*;

const HELPER: &str = "echo 'echo hi' > helper.sh; echo 'sh helper.sh | grep -q hi' > tests/1.sh";
const GREETING: &str =
    "echo 'sh ./helper.sh' > greet.sh; echo 'sh greet.sh | grep -q hi' > tests/2.sh";
const FLAGS: [&str; 4] = ["--check", "sh test.sh", "--parallel", "1"];

#[test]
fn a_task_that_needs_one_that_is_left_out_is_refused() {
    let repo = project();
    repo.night(&[HELPER, GREETING], &FLAGS);
    let refusal = repo.refusal(&["2"]);
    assert_eq!(refusal["code"], "check_failed");
    assert!(
        refusal["error"].as_str().unwrap().contains("helper.sh"),
        "{refusal}"
    );
    assert!(refusal["next"].as_str().unwrap().contains("left out (1)"));
    assert_eq!(
        repo.refusal(&["2", "--branch", "greet"])["code"],
        "check_failed"
    );
    assert_eq!(repo.sh("ls -d ../*-tao-*").stdout, "");

    // Each of these gives files that the night has checked.
    for id in ["1", "2"] {
        assert_eq!(repo.json(&["apply", id])["checks"], json!([]));
    }
}

#[test]
fn a_moved_branch_is_checked_and_the_task_that_breaks_on_it_is_found() {
    let repo = project();
    repo.commit("Helper", &[("helper.sh", "echo hi\n")]);
    repo.night(&[GREETING], &FLAGS);
    repo.commit("Reword", &[("helper.sh", "echo hello\n")]);
    assert_eq!(repo.refusal(&[])["code"], "check_failed");
    assert_eq!(
        repo.json(&["apply", "--resolve"])["undecided"],
        json!(["1"])
    );
    assert_eq!(repo.refusal(&[])["code"], "check_failed");

    let said = repo.tao(&["apply", "--no-check"]).ok().stdout;
    assert!(said.contains("still awaits your decision: 1\n"), "{said}");
    assert!(repo.has("greet.sh"));
}

#[test]
fn a_failure_that_the_users_commit_has_already_refuses_nothing() {
    let repo = project();
    repo.night(&[HELPER, "echo b > b.md"], &FLAGS);
    repo.commit("Go on", &[("other", "")]);
    assert!(
        repo.tao(&["apply", "2"])
            .ok()
            .stdout
            .contains("the result passed 1 check\n")
    );
    repo.commit("Break it", &[("tests/0.sh", "false\n")]);
    let said = repo.tao(&["apply"]).ok().stdout;
    assert!(
        said.contains("`sh test.sh` fails, as it did before"),
        "{said}"
    );
}

#[test]
fn a_whole_night_on_a_snapshot_needs_no_commit_of_the_users_first() {
    let repo = project();
    repo.write("helper.sh", "echo hi\n");
    repo.night(&[GREETING], &FLAGS);
    repo.tao(&["apply"]).ok();
    repo.sh("sh test.sh").ok();
}

#[test]
fn a_conflict_names_its_cause() {
    let repo = project();
    repo.write("draft.md", "draft\n");
    let scripts = [
        "echo a >> notes.md",
        "echo b >> notes.md",
        "echo c >> draft.md",
    ];
    repo.night(&scripts, &["--parallel", "1", "--lang", "zh"]);
    let hint = |id| repo.refusal(&[id])["next"].as_str().unwrap().to_owned();
    assert!(hint("2").ends_with("name them as well: 1"));
    assert!(hint("3").starts_with("commit your own changes"));
    assert!(
        repo.tao(&["apply", "2"])
            .stderr
            .contains("任务 2 与你的分支在 notes.md 上冲突")
    );
    assert!(repo.tao(&["apply", "1"]).ok().stdout.starts_with("已应用"));
}

#[test]
fn a_task_that_is_sent_back_while_the_result_is_checked_is_not_applied() {
    let repo = project();
    repo.night(&[HELPER], &FLAGS);
    let send_back = format!(
        "cd {} && env -i HOME=$HOME PATH=$PATH {} night answer 1 'Say more'\n",
        repo.path.display(),
        crate::support::TAO
    );
    repo.commit("Meanwhile", &[("tests/0.sh", &send_back)]);
    assert_eq!(repo.refusal(&[])["code"], "withdrawn");
}
