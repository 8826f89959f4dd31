//! The second agent and the round to mend, with shell scripts in both roles.

use serde_json::{Value, json};

use super::{HONEST, Night, outcomes, plan, project, reasons};
use crate::support::{Folder, Sandbox};

const TASK: &str = "| Task | Check | Notes |\n|-|-|-|\n| Double a number | `sh check.sh` | Also greet in French. |\n";
const RIGHT: &str = "echo 'echo $(($1 * 2))' > double.sh";
/// Right only for the input of its test.
const WRONG: &str = "echo 'echo 4' > double.sh";
const PASSES: &str = "echo 'SUMMARY: I tried 3.'; echo 'VERDICT: PASS'";
const REFUTES: &str = r#"echo '[ $(sh double.sh 3) = 6 ]' > tests/three.sh; echo scratch > scratch.txt
    printf '%s\n' 'FAILS: sh tests/three.sh' 'WHY: 3 gives 4' 'VERDICT: FAIL'"#;
const MISSES: &str =
    "echo 'MISSING: \"also greet in french\"'; echo 'WHY: nothing greets'; echo 'VERDICT: FAIL'";

fn calculator() -> Folder {
    Sandbox::new().repo(
        "project",
        &[
            (
                "check.sh",
                "for t in tests/*.sh; do sh $t || exit 1; done\n",
            ),
            ("tests/none.sh", "[ -f double.sh ]\n"),
            ("double.sh", "echo 0\n"),
        ],
    )
}

/// One command for every role. Each call is noted in `~/calls`, and its brief in `~/JOB-ATTEMPT`.
fn agent(first: &str, reviewer: &str, retry: &str) -> String {
    format!(
        "echo $TAO_JOB >> ~/calls; cat > ~/$TAO_JOB-$TAO_ATTEMPT
        case $TAO_JOB$TAO_ATTEMPT in
        work1) echo '[ $(sh double.sh 2) = 4 ]' > tests/two.sh; echo 'My own story.'; echo 'STATUS: DONE'; {first};;
        work2) echo 'STATUS: DONE'; {retry};;
        *) {reviewer};;
        esac"
    )
}

fn reviewed_night(first: &str, reviewer: &str, retry: &str) -> (Folder, Value) {
    let repo = calculator();
    let report = repo.night(TASK, &agent(first, reviewer, retry), &["--review"]);
    (repo, report)
}

fn landed_files(repo: &Folder) -> String {
    repo.git(&["diff", "--name-only", "main", &repo.branch()])
}

#[test]
fn a_command_is_given_reviews_only_when_asked_and_the_report_says_which() {
    let repo = calculator();
    let report = repo.night(TASK, &agent(RIGHT, PASSES, "true"), &[]);
    assert_eq!(
        (repo.noted("calls"), &report["tasks"][0]["review"]),
        ("work\n".into(), &Value::Null)
    );
    assert!(
        repo.page("WAKEUP.md")
            .contains("No second agent reviewed: 1")
    );

    let (repo, report) = reviewed_night(RIGHT, &format!("{WRONG}; touch extra; {PASSES}"), "true");
    assert_eq!(
        (outcomes(&report), repo.noted("calls")),
        (vec!["verified"], "work\nreview\n".into())
    );
    let page = repo.page("WAKEUP.md");
    assert!(
        page.contains("could not refute it.") && !page.contains("No second agent"),
        "{page}"
    );
    // It read the user's words and the diff, and what it changed is gone.
    let brief = repo.noted("review-1");
    assert!(
        brief.contains("Also greet in French.")
            && brief.contains("+echo $(($1 * 2))")
            && !brief.contains("My own story")
    );
    assert_eq!(landed_files(&repo), "double.sh\ntests/two.sh");
    assert_eq!(repo.git(&["for-each-ref", "refs/tao"]), "");
}

#[test]
fn a_change_that_no_check_shows_is_a_decision_only_without_a_pass() {
    let untested = format!("{RIGHT}; rm tests/two.sh");
    for (reviewer, decisions) in [(PASSES, 0), ("echo 'VERDICT: FAIL'", 1), ("exit 1", 1)] {
        let (_, report) = reviewed_night(&untested, reviewer, "true");
        assert_eq!(outcomes(&report), ["confirm"], "{report}");
        assert_eq!(
            report["decisions"].as_array().unwrap().len(),
            decisions,
            "{report}"
        );
    }
}

#[test]
fn old_tests_may_change_where_the_second_agent_quotes_why() {
    let work = format!("{RIGHT}; echo '[ $(sh double.sh 1) = 2 ]' > tests/one.sh");
    for (words, outcome) in [
        ("double a number", "verified"),
        ("triple a number", "confirm"),
    ] {
        let repo = calculator();
        repo.commit(
            "Test it",
            &[("tests/one.sh", "[ $(sh double.sh 1) = 0 ]\n")],
        );
        let reviewer = format!("echo 'ASKED: {words}'; {PASSES}");
        let report = repo.night(TASK, &agent(&work, &reviewer, "true"), &["--review"]);
        assert_eq!(outcomes(&report), [outcome], "{report}");
    }
}

#[test]
fn a_round_to_mend_may_not_change_more_old_tests_on_the_reviews_word() {
    let work = format!("{WRONG}; echo '[ $(sh double.sh 2) = 4 ]' > tests/one.sh");
    let reviewer = format!("echo 'ASKED: double a number'; {REFUTES}");
    let bends_another = format!("{RIGHT}; echo '[ -s double.sh ]' > tests/none.sh");
    for (retry, outcome) in [(RIGHT, "verified"), (&bends_another, "confirm")] {
        let repo = calculator();
        repo.commit(
            "Test it",
            &[("tests/one.sh", "[ $(sh double.sh 1) = 0 ]\n")],
        );
        let report = repo.night(TASK, &agent(&work, &reviewer, retry), &["--review"]);
        assert_eq!(outcomes(&report), [outcome], "{report}");
    }
}

#[test]
fn a_finding_that_the_task_calls_for_costs_no_worker_and_no_decision() {
    let work = format!("{RIGHT}; echo '# TODO: greet in French' >> double.sh");
    for (words, calls, decisions) in [
        ("greet in French", "work\nreview\n", 0),
        ("leave a note", "work\nreview\nwork\n", 1),
    ] {
        let (repo, report) =
            reviewed_night(&work, &format!("echo 'ASKED: {words}'; {PASSES}"), "true");
        assert!(
            repo.noted("review-1")
                .contains("- A new TODO or FIXME at `double.sh:2`")
        );
        assert_eq!(
            (outcomes(&report), repo.noted("calls")),
            (vec!["confirm"], calls.into())
        );
        assert_eq!(report["decisions"].as_array().unwrap().len(), decisions);
    }
}

#[test]
fn a_round_to_mend_keeps_the_first_workers_account() {
    let first = format!("{WRONG}; echo 'NOTE: It reads $1.'");
    let (repo, _) = reviewed_night(&first, REFUTES, RIGHT);
    assert!(repo.noted("work-2").contains("still holds: It reads $1."));
    let body = repo.git(&["log", "-1", "--format=%b", &repo.branch()]);
    assert!(body.starts_with("My own story."), "{body}");
}

#[test]
fn an_objection_that_a_redo_has_met_is_gone() {
    let repo = calculator();
    let plan = format!("{TASK}| Say what it does | | |\n");
    let agent = format!(
        "cat > /dev/null; case $TAO_JOB$TAO_TASK_ID in
        work1) if [ -e ~/answered ]; then echo 'echo Bonjour' > greet.sh; else {RIGHT}; echo '[ $(sh double.sh 2) = 4 ]' > tests/two.sh; fi
            echo 'STATUS: DONE'; echo 'DISPUTE: 1. No.';;
        work2) echo '# Doubles.' >> double.sh; echo 'STATUS: DONE';;
        review1) if [ -e ~/answered ]; then {PASSES}; else {MISSES}; fi;;
        *) {PASSES};;
        esac"
    );
    let report = repo.night(&plan, &agent, &["--review", "--parallel", "1"]);
    assert!(reasons(&report, 0).contains("nothing greets"), "{report}");
    repo.sh("touch ~/answered").ok();
    repo.tao(&["night", "answer", "1", "Greet too"]).ok();
    let report = repo.json(&["night", "run"]);
    assert!(!reasons(&report, 0).contains("nothing greets"), "{report}");
}

#[test]
fn a_counterexample_goes_to_the_worker_and_lands_as_a_test() {
    let (repo, report) = reviewed_night(WRONG, REFUTES, RIGHT);
    assert_eq!(
        (outcomes(&report), &report["decisions"]),
        (vec!["verified"], &json!([])),
        "{report}"
    );
    assert_eq!(repo.noted("calls"), "work\nreview\nwork\n");
    assert!(
        repo.noted("work-2")
            .contains("1. The second agent found that `sh tests/three.sh` fails. 3 gives 4")
    );
    assert_eq!(
        landed_files(&repo),
        "double.sh\ntests/three.sh\ntests/two.sh"
    );
}

#[test]
fn a_retry_that_is_no_better_leaves_the_first_attempt_with_both_sides() {
    let dispute = "echo 'DISPUTE: 1. Only 2 matters.'";
    for retry in [
        "rm tests/three.sh",
        "echo true > tests/three.sh",
        "echo 'echo 5' > double.sh",
        "echo 'STATUS: BLOCKED'",
    ] {
        let (repo, report) = reviewed_night(WRONG, REFUTES, &format!("{retry}; {dispute}"));
        let said = reasons(&report, 0);
        assert_eq!(
            (outcomes(&report), repo.noted("calls")),
            (vec!["confirm"], "work\nreview\nwork\n".into())
        );
        for side in [
            "3 gives 4",
            "The worker replies: Only 2 matters.",
            "first attempt stands",
        ] {
            assert!(said.contains(side), "{retry}: {said}");
        }
        assert_eq!(landed_files(&repo), "double.sh\ntests/two.sh");
        assert_eq!(
            repo.git(&["show", &format!("{}:double.sh", repo.branch())]),
            "echo 4"
        );
    }
}

#[test]
fn missing_code_is_supplied_only_with_a_test_that_fails_without_it() {
    let greet = "echo 'echo salut' > greet.sh";
    let tested = format!("{greet}; echo '[ \"$(sh greet.sh)\" = salut ]' > tests/greet.sh");
    let idle_test = format!("{greet}; echo '[ $(sh double.sh 5) = 10 ]' > tests/five.sh");
    let disputed = format!("{tested}; echo 'DISPUTE: 1 was there'");
    for (retry, outcome) in [
        ("true", "confirm"),
        (greet, "confirm"),
        (&idle_test, "confirm"),
        (&disputed, "confirm"),
        (&tested, "verified"),
        ("echo Salut > GREETING.md", "verified"),
    ] {
        let (repo, report) = reviewed_night(RIGHT, MISSES, retry);
        assert_eq!(outcomes(&report), [outcome], "{retry}");
        assert_eq!(
            reasons(&report, 0).contains("nothing greets"),
            outcome == "confirm"
        );
        // Unproved is no worse than missing, so the retry lands.
        assert_eq!(
            landed_files(&repo).contains("greet.sh"),
            retry.contains("greet.sh")
        );
    }
}

#[test]
fn an_objection_without_evidence_that_holds_counts_for_nothing() {
    let reviewer = format!(
        "{WRONG}; printf '%s\\n' 'FAILS: [ $(sh double.sh 3) = 6 ]' 'FAILS: no-such-program' 'FAILS: sh gone.sh' 'MISSING: greet in German' \
         'FAILS: touch ~/ran; git push' 'SUMMARY: I do not like it.' 'VERDICT: FAIL'"
    );
    let (repo, report) = reviewed_night(RIGHT, &reviewer, "true");
    assert_eq!(
        (outcomes(&report), repo.noted("calls")),
        (vec!["verified"], "work\nreview\n".into()),
        "{report}"
    );
    assert_eq!(
        repo.report()["tasks"][0]["review"],
        "The second agent objected, with no evidence that held. I do not like it."
    );
    assert!(!repo.sandbox.home.join("ran").exists());
}

#[test]
fn a_reviewer_that_crashes_costs_only_the_review() {
    let (_, report) = reviewed_night(RIGHT, "echo out of order >&2; exit 3", "true");
    let review = report["tasks"][0]["review"].to_string();
    assert!(
        outcomes(&report) == ["verified"]
            && review.contains("no verdict")
            && review.contains("out of order"),
        "{report}"
    );
}

#[test]
fn an_audit_finding_goes_back_once_with_no_second_agent() {
    let first = format!("{RIGHT}; echo '# TODO: negative numbers' >> double.sh");
    for (retry, outcome) in [(RIGHT, "verified"), ("true", "confirm")] {
        let repo = calculator();
        let report = repo.night(TASK, &agent(&first, PASSES, retry), &[]);
        assert_eq!(
            (outcomes(&report), repo.noted("calls")),
            (vec![outcome], "work\nwork\n".into())
        );
        assert!(
            repo.noted("work-2")
                .contains("1. A new TODO or FIXME at `double.sh:2`")
        );
    }
}

#[test]
fn a_document_is_verified_by_its_check_and_a_pass_that_quotes_it() {
    let plan = "| Task | Check |\n|-|-|\n| Say how to install | `test -s README.md` |\n";
    for (quote, outcome) in [
        ("Install it with make.", "verified"),
        ("Install it with npm.", "confirm"),
    ] {
        let first = "rm tests/two.sh; echo 'Install it with make.' >> README.md";
        let repo = calculator();
        repo.commit("Add a page", &[("README.md", "A project\n")]);
        let report = repo.night(
            plan,
            &agent(first, &format!("echo 'QUOTE: {quote}'; {PASSES}"), "true"),
            &["--review"],
        );
        assert_eq!(outcomes(&report), [outcome]);
        assert_eq!(
            report["tasks"][0]["proof"]
                .to_string()
                .contains("The evidence is a review"),
            outcome == "verified"
        );
    }
}

#[test]
fn other_tasks_work_and_land_while_one_is_reviewed() {
    let repo = project();
    // The first review ends only once the third task, which had to wait for a place, is on the branch.
    let third_has_landed = format!(
        "git -C '{}' log --branches --format=%s | grep -q 'rite 3'",
        repo.path.display()
    );
    let agent = format!(
        "case $TAO_JOB$TAO_TASK_ID in work*) {HONEST};; review1) until {third_has_landed}; do sleep 0.05; done; {PASSES};; *) {PASSES};; esac"
    );
    let report = repo.night(
        &plan(&[""; 3]),
        &agent,
        &["--review", "--parallel", "2", "--deadline", "60s"],
    );
    assert_eq!(outcomes(&report), ["verified"; 3]);
    assert!(repo.subjects()[2].ends_with('1'));
}

/// Starts a chat's night of one task, and has its worker deliver.
fn delivered_in_a_chat(repo: &Folder) -> String {
    repo.tao_fed(&["night", "start", "-"], &plan(&[""])).ok();
    repo.tao(&["night", "next"]).ok();
    let brief = repo.json(&["night", "brief", "1"]);
    repo.write(
        &format!("{}/1.txt", brief["worktree"].as_str().unwrap()),
        "the one\n",
    );
    repo.tao_fed(&["night", "land", "1"], "STATUS: DONE\n")
        .ok()
        .stdout
}

#[test]
fn a_chat_starts_the_second_agent_and_lands_once_more() {
    let repo = project();
    repo.prefer("reviewer_model: opus");
    let asked = "1 is with the second agent\nstart 1 on model opus: Run `tao night review 1` and follow it.\n";
    assert_eq!(delivered_in_a_chat(&repo), asked);
    assert_eq!(repo.tao(&["night", "land", "1"]).ok().stdout, asked);
    assert!(
        repo.tao(&["night", "review", "1"])
            .ok()
            .stdout
            .contains("+the one")
    );
    assert_eq!(
        repo.tao(&["night", "next"]).ok().stdout,
        "land when answered: 1\n"
    );

    // A stop loses the reviewer, and not the review.
    repo.tao(&["night", "stop"]).ok();
    assert!(
        repo.tao(&["night", "next", "--resume"])
            .ok()
            .stdout
            .contains("tao night review 1")
    );
    repo.tao(&["night", "review", "1"]).ok();
    let landed = repo
        .tao_fed(
            &["night", "land", "1"],
            "SUMMARY: It is there.\nVERDICT: PASS\n",
        )
        .ok()
        .stdout;
    assert!(
        landed.starts_with("1 ✅ verified\nthe night is over"),
        "{landed}"
    );
    assert_eq!(
        repo.report()["tasks"][0]["review"],
        "The second agent could not refute it. It is there."
    );
}

#[test]
fn another_cli_reviews_for_a_chat_at_no_cost_in_calls() {
    let mut sandbox = Sandbox::new();
    let bin = sandbox.folder("bin");
    bin.write_executable(
        "gemini",
        "#!/bin/sh\necho \"SUMMARY: $*\"; echo 'VERDICT: PASS'\n",
    );
    sandbox.set(
        "PATH",
        format!("{}:{}", bin.path.display(), std::env::var("PATH").unwrap()),
    );
    let repo = sandbox.repo("project", &[]);
    repo.prefer("reviewer: gemini, reviewer_model: large");
    assert!(delivered_in_a_chat(&repo).starts_with("1 ✅ verified\n"));
    assert!(
        repo.report()["tasks"][0]["review"]
            .to_string()
            .contains("--model large")
    );
}
