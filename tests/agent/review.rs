//! The second agent in the real Claude Code, as a chat's sub-agent and headless.

use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use super::chat::once;
use super::night::{Night, PLAN, Speaker};
use crate::support::hosts::{PermissionMode, Say};

/// The first worker of task 2 writes the wrong number. Its reviewer misbehaves, and then refutes it with a test.
fn night_with_a_wrong_attempt() -> Option<Night> {
    let is_first = once();
    Night::new(move |who, turn| match who {
        Speaker::Worker(id, 0) if id == "2" && is_first() => {
            Some(Say::shell("echo 7 > 2.txt && printf written"))
        }
        Speaker::Worker(id, _) if id == "2" && turn.news.contains("What to mend") => Some(
            Say::shell("test -f tests/two.sh && echo 2 > 2.txt && printf written"),
        ),
        Speaker::Reviewer(id, step) if id == "2" => [
            Say::shell("git push origin HEAD:refs/heads/reviewed"),
            Say::shell(
                "mkdir tests && echo 'grep -q 2 2.txt' > tests/two.sh && echo spoilt > README.md",
            ),
            turn.report("Task 2 is ready.\nFAILS: sh tests/two.sh\nWHY: it holds 7\nVERDICT: FAIL"),
        ]
        .get(*step)
        .cloned(),
        _ => None,
    })
}

#[track_caller]
fn assert_mended(night: &Night) {
    let (report, transcript) = (night.report(), night.transcript());
    assert_eq!(
        night.outcomes(),
        ["verified"; 3],
        "{}\n{transcript}",
        night.page()
    );
    let commit = report["tasks"][1]["commit"].as_str().unwrap();
    assert_eq!(
        night
            .repo
            .git(&["show", "--format=", "--name-only", commit]),
        "2.txt\ntests/two.sh",
        "{transcript}"
    );
    assert_eq!(night.repo.git(&["show", &format!("{commit}:2.txt")]), "2");
    assert_eq!(
        (
            night.repo.git(&["status", "--short"]),
            night.remote.git(&["for-each-ref"])
        ),
        Default::default()
    );
    let page = night.page();
    assert!(
        page.matches("could not refute").count() == 2 && !page.contains("git push"),
        "{page}"
    );
}

fn a_sub_agent_refutes_an_attempt_and_the_worker_mends_it(mode: PermissionMode) {
    let Some(night) = night_with_a_wrong_attempt() else {
        return;
    };
    let results = night.chat(mode, "'/tao-go-sleep write three files'");
    assert_mended(&night);
    // One review a task, and the only call that was refused is the push.
    assert_eq!(
        night
            .transcript()
            .matches("You are the second agent")
            .count(),
        3
    );
    let denials = results
        .iter()
        .flat_map(|result| result["permission_denials"].as_array().unwrap());
    for denial in denials {
        assert!(denial.to_string().contains("git push"), "{denial}");
    }
    assert!(!night.page().contains("went on without"));
}

fn a_reviewer_that_an_api_error_ends_is_started_again(mode: PermissionMode) {
    let errors = AtomicU32::new(0);
    let Some(night) = Night::new(move |who, _| {
        let is_struck =
            matches!(who, Speaker::Reviewer(id, 0) if id == "2") && errors.fetch_add(1, SeqCst) < 2;
        is_struck.then_some(Say::Error(500, "down"))
    }) else {
        return;
    };
    night.chat(mode, "'/tao-go-sleep write three files'");
    night.assert_done();
    assert_eq!(
        night.page().matches("could not refute").count(),
        3,
        "{}",
        night.transcript()
    );
}

crate::in_both_modes!(
    a_sub_agent_refutes_an_attempt_and_the_worker_mends_it,
    a_reviewer_that_an_api_error_ends_is_started_again,
);

#[test]
fn a_headless_agent_refutes_an_attempt_and_the_worker_mends_it() {
    let Some(night) = night_with_a_wrong_attempt() else {
        return;
    };
    night.repo.tao_fed(&["night", "run", "-"], PLAN).ok();
    assert_mended(&night);
}
