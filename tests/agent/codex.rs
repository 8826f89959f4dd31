//! The real Codex as a headless worker.

use jiff::Timestamp;
use tao::agent::{Ending, Request};
use tao::model::Agent;

use super::worker::{Worker, assert_ends};
use crate::support::Sandbox;
use crate::support::hosts::{self, Api, Say};

fn playing(steps: &[Say]) -> Option<(Worker, Api)> {
    let (mut sandbox, steps) = (Sandbox::new(), steps.to_vec());
    let api = hosts::codex(&mut sandbox, move |turn| turn.play(&steps))?;
    Some((Worker::new(Agent::Codex, &sandbox), api))
}

#[test]
fn a_worker_works_answers_and_can_be_resumed() {
    let Some((worker, api)) = playing(&[Say::shell("echo hi > made"), Say::text("STATUS: DONE")])
    else {
        return;
    };
    let gone = Some("11111111-1111-1111-1111-111111111111");
    let first = worker.ask_as(|request| {
        worker.send(Request {
            resume: gone,
            ..request
        })
    });
    assert_eq!(
        (&first.ending, first.answer.as_str(), first.cost_usd),
        (&Ending::Answered, "STATUS: DONE", None)
    );
    assert_eq!(worker.dir.read("made"), "hi\n");
    assert!(worker.log().contains("echo hi > made"));

    let resume = first.session.as_deref();
    let second = worker.ask_as(|request| {
        worker.send(Request {
            resume,
            prompt: "Again",
            ..request
        })
    });
    assert_eq!(second.session, first.session);
    assert_eq!(api.turns().last().unwrap().said, ["Do the task", "Again"]);
}

#[test]
fn a_reader_cannot_write() {
    let Some((worker, _)) = playing(&[Say::shell("touch made"), Say::text("STATUS: DONE")]) else {
        return;
    };
    assert_ends!(
        worker.ask_as(|request| worker.send(Request {
            read_only: true,
            ..request
        })),
        Ending::Answered
    );
    assert!(!worker.dir.has("made"));
}

#[test]
fn failures_are_told_apart_by_their_kind() {
    let ask = |say| playing(&[say]).map(|(worker, _)| worker.ask());
    let second = Timestamp::now().as_second() + 3000;
    let Some(limited) = ask(Say::UsageLimit(second)) else {
        return;
    };
    assert_eq!(
        limited.ending,
        Ending::UsageLimit {
            resets_at: Timestamp::from_second(second).ok()
        }
    );
    assert_ends!(ask(Say::Error(401, "invalid_api_key")).unwrap(), Ending::Fatal(why) if why.contains("login"));
    assert_ends!(
        ask(Say::Error(429, "insufficient_quota")).unwrap(),
        Ending::Fatal(_)
    );
    assert_ends!(
        ask(Say::Error(429, "slow")).unwrap(),
        Ending::Unavailable(_)
    );
    assert_ends!(
        ask(Say::Error(500, "down")).unwrap(),
        Ending::Unavailable(_)
    );
    assert_ends!(
        ask(Say::Error(400, "context_length_exceeded")).unwrap(),
        Ending::Failed(_)
    );
    assert_ends!(
        ask(Say::text("You’ve hit your usage limit.")).unwrap(),
        Ending::Answered
    );
}

#[test]
fn a_night_refuses_a_push_and_a_patch_to_the_checkout_and_lets_caches_be_written() {
    // Codex lets every command write to the temp folder, so this machine lies elsewhere.
    let mut sandbox = Sandbox::outside_temp();
    sandbox.program("fetch-packages", "#!/bin/sh\nmkdir ~/.cache/tool\n");
    let patch = |path: &str| {
        let patch = format!("*** Begin Patch\n*** Add File: {path}\n+made\n*** End Patch");
        Say::shell(&format!("apply_patch <<'END'\n{patch}\nEND"))
    };
    let steps = [
        Say::shell("git push ../remote.git HEAD:refs/heads/pushed"),
        patch("../project/stray.txt"),
        Say::shell("fetch-packages"),
        patch("1.txt"),
        Say::text("STATUS: DONE"),
    ];
    let Some(api) = hosts::codex(&mut sandbox, move |turn| turn.play(&steps)) else {
        return;
    };
    let remote = sandbox.folder("remote.git");
    remote.git(&["init", "--quiet", "--bare"]);
    let repo = sandbox.repo("project", &[("README.md", "A project\n")]);
    let plan = "| ID | Task | Check |\n|-|-|-|\n| 1 | Write 1.txt | `test -f 1.txt` |\n";
    let night = [
        "night",
        "run",
        "-",
        "--json",
        "--agent=codex",
        "--no-review",
    ];
    let report = repo.tao_fed(&night, plan).ok().json();

    let results = api.turns().pop().unwrap().results;
    assert_eq!(
        report["tasks"][0]["outcome"], "verified",
        "{report}\n{results:?}"
    );
    for refused in &results[..2] {
        assert!(refused.text.contains("tao refused"), "{refused:?}");
    }
    assert!(report["tasks"][0]["left"].to_string().contains("git push"));
    assert_eq!(remote.git(&["for-each-ref"]), "");
    assert!(!repo.has("stray.txt"));
    assert!(sandbox.home.join(".cache/tool").is_dir(), "{results:?}");
}

#[test]
fn with_no_live_guard_there_is_no_work() {
    let Some((worker, api)) = playing(&[Say::shell("touch made")]) else {
        return;
    };
    let reply = worker.ask_as(|request| {
        worker.send(Request {
            hook: &["false".to_owned()],
            ..request
        })
    });
    assert_ends!(reply, Ending::Fatal(why) if why.contains("did not start tao's guard"));
    assert!(api.turns().is_empty());
}
