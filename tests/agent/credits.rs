//! A subscription that is past its limit, and would go on with usage credits.

use std::sync::OnceLock;

use jiff::Timestamp;
use tao::agent::Ending;
use tao::model::Agent;

use super::night::{Night, PLAN, Speaker, work};
use super::worker::{Worker, assert_ends};
use crate::support::hosts::{self, Api, PermissionMode, Say};
use crate::support::{Folder, Sandbox, TAO, eventually};

fn in_an_hour() -> i64 {
    Timestamp::now().as_second() + 3600
}

/// A subscriber whose every request is paid with credits. The worker writes `1.txt`.
fn subscriber() -> Option<(Folder, Api)> {
    let mut sandbox = Sandbox::new();
    let api = hosts::claude(&mut sandbox, |turn| {
        Say::OnCredits(in_an_hour(), work("1", turn).into())
    })?;
    hosts::subscribe(&mut sandbox);
    let plan: Vec<_> = PLAN.lines().take(3).collect();
    let repo = sandbox.repo("project", &[("PLAN.md", &plan.join("\n"))]);
    repo.write(".claude/tao.yaml", "run: { sandbox: false }");
    Some((repo, api))
}

fn is_waiting(repo: &Folder) -> bool {
    repo.sh("grep -q usage_limit .git/tao/runs/*/journal.jsonl")
        .code
        == 0
}

#[test]
fn the_night_waits_for_the_reset_and_the_worker_goes_on_with_its_work() {
    let resets_at = OnceLock::new();
    let Some(night) = Night::with(hosts::subscribe, move |who, turn| {
        let now = Timestamp::now().as_second();
        match who {
            // The file is written by now, and never again.
            Speaker::Worker(id, 1) if id == "3" && resets_at.get().is_none() => {
                let resets_at = *resets_at.get_or_init(|| now + 4);
                Some(Say::OnCredits(resets_at, Say::shell("true").into()))
            }
            _ if resets_at.get().is_some_and(|&second| now < second) => Some(Say::Silence),
            Speaker::Worker(id, _) if id == "3" && turn.said.len() > 1 => {
                Some(Say::text("STATUS: DONE"))
            }
            _ => None,
        }
    }) else {
        return;
    };
    let ran = night.repo.tao_fed(&["night", "run", "-"], PLAN).ok();
    assert!(ran.stderr.contains("wait for the reset"), "{ran:?}");
    night.assert_done();
    assert!(is_waiting(&night.repo));
}

#[test]
fn a_budget_from_the_user_allows_credits() {
    let Some((repo, _api)) = subscriber() else {
        return;
    };
    let ran = repo
        .tao(&["night", "run", "PLAN.md", "--budget-usd", "5"])
        .ok();
    assert!(
        ran.stderr
            .contains("$5, and until then may spend usage credits"),
        "{ran:?}"
    );
    repo.tao(&["todo", "add", "Write 1.txt"]).ok();
    repo.tao(&[
        "todo",
        "run",
        "--check",
        "test -f 1.txt",
        "--budget-usd",
        "5",
    ])
    .ok();
    assert!(!is_waiting(&repo));
    for branch in [
        repo.json(&["night", "report"])["branch"].as_str().unwrap(),
        "tao/todo",
    ] {
        assert_eq!(repo.git(&["show", &format!("{branch}:1.txt")]), "1");
    }
}

#[test]
fn the_default_budget_does_not() {
    let Some((repo, _api)) = subscriber() else {
        return;
    };
    // With no word on who pays, a run gets the default budget.
    repo.sandbox.folder("home").write(".claude.json", "{}");
    repo.tao(&["todo", "add", "Write 1.txt"]).ok();
    let mut run = repo.command(TAO, &["todo", "run"]).spawn().unwrap();
    eventually("the run waits or ends", || {
        is_waiting(&repo) || run.try_wait().unwrap().is_some()
    });
    run.kill().unwrap();
    run.wait().unwrap();
    assert!(is_waiting(&repo));
    repo.sh(r#"grep -q '"budget_usd":25' .git/tao/runs/todo/journal.jsonl"#)
        .ok();
}

#[test]
fn the_loop_uses_credits_only_with_a_daily_budget() {
    for (settings, waits) in [
        ("daily_budget_usd: .inf", true),
        ("daily_budget_usd: 5", false),
    ] {
        let Some((repo, _api)) = subscriber() else {
            return;
        };
        repo.sandbox
            .folder("home/.tao")
            .write("loop.yaml", settings);
        repo.tao(&["loop", "discover", "--root", repo.path.to_str().unwrap()])
            .ok();
        repo.tao(&["loop", "up"]).ok();
        let has_landed = || repo.sh("git cat-file -e tao/loop:1.txt").code == 0;
        eventually("the loop waits or lands", || {
            is_waiting(&repo) || has_landed()
        });
        repo.tao(&["loop", "down"]).ok();
        assert_eq!((is_waiting(&repo), has_landed()), (waits, !waits));
    }
}

#[test]
fn a_worker_is_ended_at_once_also_inside_a_command() {
    let wrapped = "claude -p --output-format stream-json --verbose";
    for agent in [Agent::Claude, Agent::Command(wrapped.to_owned())] {
        let (mut sandbox, second) = (Sandbox::new(), in_an_hour());
        let script = move |_: &_| Say::OnCredits(second, Say::shell("sleep 1").into());
        let Some(api) = hosts::claude(&mut sandbox, script) else {
            return;
        };
        hosts::subscribe(&mut sandbox);
        let reply = Worker::new(agent, &sandbox).ask();
        assert_ends!(reply, Ending::UsageLimit { resets_at: Some(time) } if time.as_second() == second);
        assert_eq!(api.turns().len(), 1);
    }
}

#[test]
fn a_chat_is_told_at_bedtime_that_tao_cannot_hold_its_credits() {
    let Some(night) = Night::with(hosts::subscribe, |_, _| None) else {
        return;
    };
    night.chat(PermissionMode::Default, "/tao-go-sleep");
    let transcript = night.transcript();
    for said in [
        "it spends them past your usage limit",
        "workers wait for the reset",
    ] {
        assert!(transcript.contains(said), "{transcript}");
    }
}
