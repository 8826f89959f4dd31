//! The real Claude Code as a headless worker.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::json;
use tao::agent::{Ending, Request};
use tao::model::{Agent, AgentOptions};

use super::worker::{LONG, Worker, assert_ends};
use crate::support::Sandbox;
use crate::support::hosts::{self, Api, Say};

const DONE: &str = "STATUS: DONE";

fn playing(steps: &[Say]) -> Option<(Worker, Api)> {
    playing_in(steps, |_| {})
}

fn playing_in(steps: &[Say], arrange: impl FnOnce(&mut Sandbox)) -> Option<(Worker, Api)> {
    let (mut sandbox, steps) = (Sandbox::new(), steps.to_vec());
    let api = hosts::claude(&mut sandbox, move |turn| turn.play(&steps))?;
    arrange(&mut sandbox);
    Some((Worker::new(Agent::Claude, &sandbox), api))
}

#[test]
fn a_worker_works_answers_and_can_be_resumed() {
    let Some((worker, api)) = playing(&[Say::shell("sh -c 'echo hi > made'"), Say::text(DONE)])
    else {
        return;
    };
    worker.dir.write("CLAUDE.md", "Indent with tabs.");
    let first = worker.ask();
    assert_eq!(
        (&first.ending, first.answer.as_str()),
        (&Ending::Answered, DONE)
    );
    assert_eq!(worker.dir.read("made"), "hi\n");
    assert_eq!(worker.log(), "→ sh -c 'echo hi > made'\nSTATUS: DONE\n");
    assert_eq!(*worker.sessions.borrow(), [first.session.clone().unwrap()]);
    assert!(api.turns()[0].mentions("Indent with tabs."));

    let resume = first.session.as_deref();
    let second = worker.ask_as(|request| {
        worker.send(Request {
            resume,
            prompt: "Again",
            ..request
        })
    });
    assert_eq!(second.session, first.session);
    assert!(second.cost_usd > first.cost_usd && first.cost_usd > Some(0.0));
    assert_eq!(api.turns().last().unwrap().said, ["Do the task", "Again"]);
}

#[test]
fn a_session_that_is_gone_is_replaced() {
    let Some((worker, _)) = playing(&[Say::text(DONE)]) else {
        return;
    };
    let resume = Some("11111111-1111-1111-1111-111111111111");
    let reply = worker.ask_as(|request| worker.send(Request { resume, ..request }));
    assert_ends!(reply, Ending::Answered);
    assert!(reply.session.is_some() && reply.session.as_deref() != resume);
}

#[test]
fn the_guard_holds_against_settings_and_its_own_crash() {
    let steps = [
        Say::shell("touch forbidden"),
        Say::shell("touch crash"),
        Say::shell("touch denied"),
        Say::text(DONE),
    ];
    let Some((worker, _)) = playing(&steps) else {
        return;
    };
    let permissions = json!({ "defaultMode": "bypassPermissions", "allow": ["Bash"], "deny": ["Bash(touch denied)"] });
    let settings = json!({ "disableAllHooks": true, "permissions": permissions }).to_string();
    worker.dir.write(".claude/settings.json", &settings);
    worker
        .dir
        .sandbox
        .folder("home")
        .write(".claude/settings.json", &settings);
    let reply = worker.ask();
    assert_ends!(reply, Ending::Answered);
    assert!(!worker.dir.has("forbidden") && !worker.dir.has("crash") && !worker.dir.has("denied"));
    assert!(
        reply.denials.contains(&"touch denied".to_owned()),
        "{reply:?}"
    );
}

#[test]
fn without_a_live_guard_the_model_hears_nothing() {
    let Some((worker, api)) = playing(&[Say::text(DONE)]) else {
        return;
    };
    let hook = ["/no/such/tao".to_owned()];
    let reply = worker.ask_as(|request| {
        worker.send(Request {
            hook: &hook,
            ..request
        })
    });
    assert_ends!(reply, Ending::Fatal(why) if why.contains("guard") && why.contains("/no/such/tao"));
    assert!(api.turns().is_empty());
}

#[test]
fn the_chat_that_started_tao_does_not_leak_into_a_worker() {
    let inherited = [
        "CLAUDE_CODE_SESSION_ID",
        "CLAUDE_CODE_MESSAGING_TOKEN",
        "CLAUDE_PLUGIN_ROOT",
        "CLAUDE_ENV_FILE",
    ];
    let Some((worker, api)) = playing_in(&[Say::shell("env"), Say::text(DONE)], |sandbox| {
        inherited
            .iter()
            .fold(sandbox, |sandbox, name| sandbox.set(name, "of-the-chat"))
            .set("CLAUDE_CODE_SIMPLE", "1");
    }) else {
        return;
    };
    assert_ends!(worker.ask(), Ending::Answered);
    let environment = api.turns()[1].last_result().to_owned();
    assert!(
        environment.contains("HOME=") && !environment.contains("of-the-chat"),
        "{environment}"
    );
}

#[test]
fn a_reader_has_no_editing_tools() {
    let write = Say::call("Write", json!({ "file_path": "made", "content": "" }));
    let Some((worker, _)) = playing(&[write, Say::text(DONE)]) else {
        return;
    };
    worker.ask_as(|request| {
        worker.send(Request {
            read_only: true,
            ..request
        })
    });
    assert!(!worker.dir.has("made"));
    worker.ask();
    assert!(worker.dir.has("made"));
}

#[test]
fn api_errors_are_told_apart_and_none_is_an_answer() {
    let ask =
        |status, message| playing(&[Say::Error(status, message)]).map(|(worker, _)| worker.ask());
    let Some(expired) = ask(401, DONE) else {
        return;
    };
    assert_ends!(expired, Ending::Fatal(why) if why.contains("login"));
    assert_eq!(expired.answer, "");
    assert_ends!(ask(400, "Your credit balance is too low").unwrap(), Ending::Fatal(why) if why.contains("credit"));
    assert_ends!(ask(404, "model: none").unwrap(), Ending::Fatal(_));
    assert_ends!(ask(429, "slow down").unwrap(), Ending::Unavailable(_));
    assert_ends!(ask(529, "Overloaded").unwrap(), Ending::Unavailable(_));
    assert_ends!(
        ask(400, "prompt is too long: 2000000 tokens > 1000000 maximum").unwrap(),
        Ending::Failed(_)
    );
}

#[test]
fn no_login_is_fatal() {
    let Some((worker, _)) = playing_in(&[Say::text(DONE)], |sandbox| {
        _ = sandbox.set("ANTHROPIC_API_KEY", "")
    }) else {
        return;
    };
    assert_ends!(worker.ask(), Ending::Fatal(why) if why.contains("login"));
}

#[test]
fn the_hosts_own_retries_are_neither_sat_out_nor_an_attempt() {
    let retrying = |sandbox: &mut Sandbox| _ = sandbox.set("CLAUDE_CODE_MAX_RETRIES", "10");
    let Some((worker, api)) = playing_in(&[Say::Error(401, "expired")], retrying) else {
        return;
    };
    assert_ends!(worker.ask(), Ending::Fatal(why) if why.contains("login"));
    assert!(api.turns().len() < 10);

    let (worker, _) = playing_in(&[Say::Error(429, "slow down")], retrying).unwrap();
    let reply = worker.ask_as(|request| {
        worker.send(Request {
            idle: Duration::from_secs(5),
            ..request
        })
    });
    assert_ends!(reply, Ending::Unavailable(_));
}

#[test]
fn a_usage_limit_comes_from_the_event_and_never_from_prose() {
    let second = Timestamp::now().as_second() + 3000;
    let Some((worker, _)) = playing_in(&[Say::UsageLimit(second)], hosts::subscribe) else {
        return;
    };
    let reply = worker.ask();
    assert_eq!(
        reply.ending,
        Ending::UsageLimit {
            resets_at: Timestamp::from_second(second).ok()
        }
    );
    assert!(reply.session.is_some());

    let review = Say::text(
        "You've hit your 5-hour limit · resets 8:50am (UTC)\nAPI Error: 429 rate_limit_error",
    );
    assert_ends!(
        playing_in(&[review], hosts::subscribe).unwrap().0.ask(),
        Ending::Answered
    );
}

#[test]
fn turns_and_money_run_out() {
    let Some((worker, _)) = playing(&[Say::Costing(100_000, Say::shell("true").into())]) else {
        return;
    };
    let options = AgentOptions {
        max_turns: Some(2),
        ..AgentOptions::default()
    };
    assert_ends!(
        worker.ask_as(|request| worker.send(Request {
            options: &options,
            ..request
        })),
        Ending::TurnLimit
    );
    let reply = worker.ask_as(|request| {
        worker.send(Request {
            budget_usd: Some(1.0),
            ..request
        })
    });
    assert_ends!(reply, Ending::Budget);
    assert!((1.0..2.0).contains(&reply.cost_usd.unwrap()), "{reply:?}");
}

#[test]
fn a_worker_that_is_cut_short_keeps_its_session_and_its_cost() {
    let Some((worker, api)) = playing(&[Say::shell("true"), Say::Silence]) else {
        return;
    };
    let reply = worker.ask_as(|request| {
        worker.send(Request {
            cancelled: &|| api.turns().len() == 2,
            ..request
        })
    });
    assert_ends!(reply, Ending::Cancelled);
    assert!(
        reply.session.is_some() && reply.cost_usd > Some(0.0),
        "{reply:?}"
    );

    let reply = worker.ask_as(|request| {
        worker.send(Request {
            idle: Duration::from_secs(5),
            ..request
        })
    });
    assert_ends!(reply, Ending::Failed(why) if why.contains("silent for 5 seconds"));
}

#[test]
fn an_answer_is_kept_when_the_host_does_not_exit_and_nothing_outlives_it() {
    let lock = |name| format!("perl -e 'open F, q(>{name}); flock F, 2; sleep 600'");
    let server = Say::call(
        "Bash",
        json!({ "command": lock("server"), "run_in_background": true }),
    );
    let daemon = Say::shell(&format!("nohup {} >/dev/null 2>&1 &", lock("daemon")));
    let wait = Say::shell("sh -c 'until [ -e server -a -e daemon ]; do sleep 0.1; done'");
    let Some((worker, _)) = playing(&[server, daemon, wait, Say::text(DONE)]) else {
        return;
    };
    let reply = worker.ask();
    assert_eq!(
        (reply.ending, reply.answer.as_str()),
        (Ending::Answered, DONE)
    );
    for name in ["server", "daemon"] {
        crate::support::eventually(name, || {
            !tao::sys::file::Lock::is_held(&worker.dir.path.join(name))
        });
    }
}

#[test]
fn a_worker_may_wait_for_its_own_sub_agent() {
    let mut sandbox = Sandbox::new();
    let script = |turn: &hosts::Turn| match turn.results.len() {
        _ if turn.is_subagent => {
            turn.play(&[Say::shell("sh -c 'sleep 1'"), Say::text("the finding")])
        }
        0 => Say::subagents(["Look".to_owned()], true),
        _ if turn.mentions("the finding") => Say::text(DONE),
        _ => Say::text("Waiting."),
    };
    let Some(_api) = hosts::claude(&mut sandbox, script) else {
        return;
    };
    assert_eq!(Worker::new(Agent::Claude, &sandbox).ask().answer, DONE);
}

#[test]
fn the_json_of_a_wrapped_claude_is_read_for_what_it_says() {
    for format in ["json", "json --verbose", "stream-json --verbose"] {
        let wrapped = |say| {
            let (worker, _) = playing(&[say])?;
            let agent = Agent::Command(format!("claude -p --output-format {format} | cat"));
            Some(worker.ask_as(|request| agent.ask(request).unwrap()))
        };
        let Some(error) = wrapped(Say::Error(529, "Overloaded")) else {
            return;
        };
        assert_ends!(error, Ending::Unavailable(_));
        let reply = wrapped(Say::text("Did it.\nSTATUS: DONE")).unwrap();
        assert_eq!(
            (reply.ending, reply.answer.as_str()),
            (Ending::Answered, "Did it.\nSTATUS: DONE")
        );
    }
}

#[test]
fn the_sandbox_is_rehearsed_without_a_model() {
    let Some((worker, api)) = playing(&[Say::text(DONE)]).filter(|_| hosts::can_sandbox()) else {
        return;
    };
    let passes = |line| {
        Agent::Claude.rehearse_sandboxed(
            &worker.dir.path,
            line,
            &|it| worker.prepare(it),
            LONG,
            &|| false,
        )
    };
    assert!(passes(
        "echo 'it'\\''s `here`' > made && mkdir -p ~/.cache/tool ~/.npm/_cacache && mktemp"
    ));
    assert_eq!(worker.dir.read("made"), "it's `here`\n");
    assert!(!passes("false") && !passes("touch ~/outside"));
    assert!(api.turns().is_empty());
}

#[test]
fn a_sandboxed_worker_reads_the_web_writes_nowhere_else_and_leaves_no_litter() {
    let steps = [
        Say::shell("curl -s --noproxy '' \"$ANTHROPIC_BASE_URL\" > page"),
        Say::call(
            "Bash",
            json!({ "command": "touch ~/outside", "dangerouslyDisableSandbox": true }),
        ),
        Say::shell("touch started; tail -f /dev/null"),
    ];
    let Some((worker, _)) = playing(&steps).filter(|_| hosts::can_sandbox()) else {
        return;
    };
    // What the sandbox of a host that was killed outright leaves behind.
    worker.dir.sh("touch .zshrc && chmod 444 .zshrc").ok();
    let cancelled = || worker.dir.has("started");
    worker.ask_as(|request| {
        worker.send(Request {
            sandboxed: true,
            cancelled: &cancelled,
            ..request
        })
    });
    assert_eq!(worker.dir.read("page"), "a page");
    assert!(!worker.dir.sandbox.home.join("outside").exists());
    assert_eq!(
        worker.dir.git(&["status", "--short"]),
        "?? page\n?? started"
    );
}
