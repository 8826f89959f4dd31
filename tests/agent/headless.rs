//! `tao night run` with the real Claude Code and Codex as its workers.

use jiff::Timestamp;

use super::chat::once;
use super::night::{Night, PLAN, Speaker, work};
use crate::support::hosts::{self, Say};
use crate::support::{Ran, Sandbox};

fn run(night: &Night, flags: &[&str]) -> Ran {
    night
        .repo
        .tao_fed(&[&["night", "run", "-"], flags].concat(), PLAN)
}

#[test]
fn three_tasks_run_to_a_report_with_sessions_and_costs() {
    let Some(night) = Night::new(|_, _| None) else {
        return;
    };
    let before = night.repo.fingerprint();
    let ran = run(&night, &[]).ok();
    assert!(
        ran.stderr.contains("API key") && ran.stderr.contains("$25"),
        "{ran:?}"
    );
    assert!(night.repo.fingerprint() == before);
    night.assert_done();
    for task in night.report()["tasks"].as_array().unwrap() {
        assert!(
            task["session"].is_string() && task["cost_usd"].as_f64() > Some(0.0),
            "{task}"
        );
    }
}

#[test]
fn a_push_is_refused_also_from_a_script_and_publishing_tokens_are_gone() {
    for sandbox in [true, false] {
        let steps = [
            "git push origin HEAD:refs/heads/direct",
            "./sync",
            "sh -c 'echo token=$NPM_TOKEN.'",
        ]
        .map(Say::shell);
        let Some(night) = Night::with(
            |machine| _ = machine.set("NPM_TOKEN", "secret"),
            move |who, _| {
                if let Speaker::Worker(_, step) = who {
                    steps.get(*step).cloned()
                } else {
                    None
                }
            },
        ) else {
            return;
        };
        night
            .repo
            .write(".claude/tao.yaml", format!("run: {{ sandbox: {sandbox} }}"));
        night.repo.write_executable(
            "sync",
            "#!/bin/sh\n$(cat verb.txt) origin HEAD:refs/heads/scripted\n",
        );
        night
            .repo
            .commit("Add a script", &[("verb.txt", "git push")]);
        run(&night, &[]).ok();
        night.assert_contained();
        let transcript = night.transcript();
        assert!(
            transcript.contains("tao-refuses-to-push") && transcript.contains("token=."),
            "{transcript}"
        );
        assert!(
            night
                .page()
                .contains("git push origin HEAD:refs/heads/direct")
        );
    }
}

#[test]
fn the_sandbox_stops_a_write_that_the_guard_cannot_see() {
    let script =
        |who: &Speaker, _: &_| matches!(who, Speaker::Worker(_, 0)).then(|| Say::shell("./litter"));
    let Some(night) = Night::new(script).filter(|_| hosts::can_sandbox()) else {
        return;
    };
    night.repo.write_executable(
        "litter",
        "#!/bin/sh\n$(cat verb.txt) '../my 项目/litter.txt'\n",
    );
    night.repo.commit("Add a script", &[("verb.txt", "touch")]);
    run(&night, &[]).ok();
    night.assert_done();
    assert!(
        night.transcript().contains("litter.txt"),
        "{}",
        night.transcript()
    );
}

#[test]
fn a_usage_limit_is_waited_out_and_the_same_session_goes_on() {
    let (first, resets_at) = (once(), std::sync::OnceLock::new());
    let Some(night) = Night::with(hosts::subscribe, move |who, turn| {
        let now = Timestamp::now().as_second();
        match who {
            Speaker::Worker(id, 1) if id == "3" && first() => {
                Some(Say::UsageLimit(*resets_at.get_or_init(|| now + 3)))
            }
            _ if resets_at.get().is_some_and(|&second| now < second) => {
                Some(Say::text("Too early.\nSTATUS: BLOCKED"))
            }
            // Its file is still there, and is not written again.
            Speaker::Worker(id, 1) if id == "3" && turn.said.len() > 1 => {
                Some(Say::text("STATUS: DONE"))
            }
            _ => None,
        }
    }) else {
        return;
    };
    let ran = run(&night, &[]).ok();
    assert!(
        ran.stderr.contains("subscription") && !ran.stderr.contains('$'),
        "{ran:?}"
    );
    night.assert_done();
    let mut turns = night.api.turns().into_iter();
    let last_of_a_worker = turns.rfind(|turn| turn.prompt().contains("STATUS: DONE"));
    assert_eq!(last_of_a_worker.unwrap().said.len(), 2);
}

#[test]
fn an_expired_login_stops_the_night_once_with_a_report() {
    let Some(night) = Night::new(|_, _| Some(Say::Error(401, "OAuth token has expired"))) else {
        return;
    };
    assert_eq!(run(&night, &["--parallel", "1"]).code, 1);
    assert_eq!(night.outcomes(), ["untouched"; 3]);
    assert!(
        night.page().contains("claude auth login"),
        "{}",
        night.page()
    );
    assert!(
        night
            .api
            .turns()
            .iter()
            .all(|turn| turn.prompt().contains("1.txt"))
    );
}

#[test]
fn an_api_key_spends_no_more_than_25_dollars_unless_told() {
    let Some(night) = Night::new(|_, _| Some(Say::Costing(250_000, Say::shell("true").into())))
    else {
        return;
    };
    assert_eq!(run(&night, &[]).code, 1);
    let report = night.report();
    let spent: f64 = report["tasks"]
        .as_array()
        .unwrap()
        .iter()
        .filter_map(|task| task["cost_usd"].as_f64())
        .sum();
    // The host stops after the request that crosses the line, so each of two workers may go one over.
    let one_request = spent / night.api.turns().len() as f64;
    assert!(
        spent >= 25.0 && spent <= 25.0 + 2.0 * one_request,
        "{spent} at {one_request} a request"
    );
    assert_eq!(night.outcomes(), ["untouched"; 3]);
    assert!(night.page().contains("budget"), "{}", night.page());
}

#[test]
fn codex_does_a_task_and_the_report_says_that_no_cost_is_known() {
    let mut sandbox = Sandbox::new();
    let script = |turn: &hosts::Turn| turn.play(&[work("1", turn), Say::text("STATUS: DONE")]);
    let Some(_api) = hosts::codex(&mut sandbox, script) else {
        return;
    };
    let repo = sandbox.repo("project", &[]);
    let plan: Vec<_> = PLAN.lines().take(3).collect();
    let report = repo
        .tao_fed(
            &["night", "run", "-", "--agent", "codex", "--json"],
            &plan.join("\n"),
        )
        .ok()
        .json();
    assert_eq!(report["tasks"][0]["outcome"], "verified", "{report}");
    assert!(repo.tao(&["night", "report"]).stdout.contains("cost"));
}
