//! The loop with the real Claude Code and Codex as its workers.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use jiff::Timestamp;
use serde_json::json;

use super::{Fleet, plan};
use crate::support::hosts::{self, Say, Turn};
use crate::support::{Sandbox, eventually};

fn make_the_file(turn: &Turn) -> Say {
    turn.play(&[Say::shell("echo made > made-A1"), Say::text("STATUS: DONE")])
}

#[test]
fn claude_code_lands_a_task_and_resumes_its_session_after_a_restart() {
    let (mut sandbox, is_stuck) = (Sandbox::new(), Arc::new(AtomicBool::new(true)));
    let stuck = Arc::clone(&is_stuck);
    let script = move |turn: &Turn| {
        if turn.follows_a_call && stuck.load(Ordering::SeqCst) {
            Say::Silence
        } else {
            make_the_file(turn)
        }
    };
    let Some(api) = hosts::claude(&mut sandbox, script) else {
        return;
    };
    let fleet = Fleet::on(&sandbox);
    let repo = fleet.repo("app", &plan(&["A1"]));
    let up = fleet.ok(&["up", "--port", "0"]);
    assert_eq!(
        (&up["agent"], &up["payer"], &up["daily_budget_usd"]),
        (&json!("claude"), &json!("api_key"), &json!(25.0))
    );
    eventually("the worker has made the file", || {
        api.turns().iter().any(|turn| turn.follows_a_call)
    });
    fleet.ok(&["down"]);
    let session = fleet.ok(&["status", "app"])["tasks"][0]["session"].clone();

    is_stuck.store(false, Ordering::SeqCst);
    let status = fleet.ok(&["dispatch", "app"]);
    assert_eq!(status["repos"][0]["totals"], json!({ "verified": 1 }));
    assert!(status["spent_today_usd"].as_f64().unwrap() > 0.0);
    assert!(session.is_string() && fleet.ok(&["status", "app"])["tasks"][0]["session"] == session);
    assert_eq!(repo.git(&["show", "tao/loop:made-A1"]), "made");
}

#[test]
fn codex_lands_a_task() {
    let mut sandbox = Sandbox::new();
    let Some(api) = hosts::codex(&mut sandbox, make_the_file) else {
        return;
    };
    let fleet = Fleet::on(&sandbox);
    fleet.repo("app", &plan(&["A1"]));
    fleet.ok(&["up", "--port", "0", "--agent", "codex"]);
    fleet.wait_for("app", "done");
    assert_eq!(fleet.card("app")["totals"], json!({ "verified": 1 }));
    assert!(api.turns()[0].mentions("Your role: coder"));
}

#[test]
fn a_usage_limit_holds_every_repository_that_shares_the_agent() {
    let mut sandbox = Sandbox::new();
    let Some(api) = hosts::claude(&mut sandbox, |_| {
        Say::UsageLimit(Timestamp::now().as_second() + 3000)
    }) else {
        return;
    };
    hosts::subscribe(&mut sandbox);
    let fleet = Fleet::on(&sandbox);
    let is_held = |name| {
        fleet.card(name)["waiting"]
            .as_str()
            .is_some_and(|why| why.contains("usage limit"))
    };
    fleet.repo("first", &plan(&["A1"]));
    fleet.ok(&["up", "--port", "0"]);
    eventually("the first meets the limit", || is_held("first"));
    fleet.repo("second", &plan(&["B1"]));
    eventually("the second is held", || is_held("second"));
    assert_eq!(fleet.ok(&["dispatch", "second"])["done"], 0);
    assert!(!api.turns().iter().any(|turn| turn.mentions("Make B1")));
}
