//! A shell command as the worker, and the presets.

use std::time::Duration;

use tao::agent::{Ending, Reply, Request};
use tao::model::{Agent, AgentOptions};
use tao::sys::file::Lock;

use super::worker::{Worker, assert_ends};
use crate::support::{Sandbox, eventually};

fn worker(line: &str) -> Worker {
    Worker::new(Agent::Command(line.to_owned()), &Sandbox::new())
}

fn impatiently(line: &str) -> Reply {
    let worker = worker(line);
    let limit = Duration::from_secs(2);
    worker.ask_as(|request| {
        worker.send(Request {
            idle: limit,
            total: 2 * limit,
            ..request
        })
    })
}

#[test]
fn the_brief_goes_in_and_only_stdout_is_the_answer() {
    let worker = worker("cat; echo; echo noise >&2");
    let reply = worker.ask();
    assert_eq!(
        (reply.ending, reply.answer.as_str()),
        (Ending::Answered, "Do the task\n")
    );
    assert!(worker.log().contains("noise"));
}

#[test]
fn a_failing_exit_is_an_answer_only_with_a_status() {
    assert_ends!(worker("echo boom >&2; exit 3").ask(), Ending::Failed(why) if why.ends_with("exited 3 with no answer: boom"));
    assert_ends!(
        worker("echo 'STATUS: DONE | PARTIAL | BLOCKED'; exit 1").ask(),
        Ending::Failed(_)
    );
    assert_ends!(
        worker("echo '**STATUS**：BLOCKED'; exit 1").ask(),
        Ending::Answered
    );
}

#[test]
fn an_error_labelled_success_is_no_answer() {
    let json = r#"{"type":"result","subtype":"success","is_error":true,"result":"API Error: 529\nSTATUS: DONE"}"#;
    for json in [json.to_owned(), json.replace(",\"", ",\n  \"")] {
        let reply = worker(&format!("printf %s '{json}'")).ask();
        assert_ends!(reply, Ending::Unavailable(_));
        assert_eq!(reply.answer, "");
    }
}

#[test]
fn hangs_end_and_keep_what_was_answered() {
    assert_ends!(impatiently("sleep 600"), Ending::Failed(why) if why.contains("silent"));
    assert_ends!(
        impatiently("echo 'STATUS: DONE'; sleep 600"),
        Ending::Answered
    );
    let flood = impatiently("yes $(printf %0999d 0)");
    assert_ends!(flood, Ending::Failed(why) if why.contains("time limit"));
    assert!(flood.answer.len() <= 256 << 10);
}

#[test]
fn a_command_that_hangs_after_its_block_does_not_get_the_whole_idle_limit() {
    let worker = worker("printf 'STATUS: DONE\\nNOTE: easy\\n'; sleep 90; echo late");
    let reply = worker.ask();
    assert_eq!(
        (reply.ending, reply.answer.as_str()),
        (Ending::Answered, "STATUS: DONE\nNOTE: easy\n")
    );
}

#[test]
fn a_child_that_leaves_the_group_and_ignores_term_is_ended_too() {
    let daemon = "perl -MPOSIX -e '$SIG{TERM} = q(IGNORE); setsid; open F, q(>held); flock F, 2; open G, q(>up); sleep 600'";
    let worker = worker(&format!("{daemon} & until [ -e up ]; do sleep 0.05; done"));
    assert_ends!(worker.ask(), Ending::Answered);
    eventually("the daemon ends", || {
        !Lock::is_held(&worker.dir.path.join("held"))
    });
}

#[test]
fn presets_pass_their_rights_and_model_and_a_missing_one_is_fatal() {
    let mut sandbox = Sandbox::new();
    for name in ["gemini", "opencode"] {
        sandbox.program(name, "#!/bin/sh\necho \"$*\"; cat");
    }
    let worker = Worker::new(Agent::Gemini, &sandbox);
    let options = AgentOptions {
        model: Some("small".to_owned()),
        ..AgentOptions::default()
    };
    let answer = |name: &str, read_only| {
        let agent: Agent = name.parse().unwrap();
        worker
            .ask_as(|request| {
                agent
                    .ask(Request {
                        read_only,
                        options: &options,
                        ..request
                    })
                    .unwrap()
            })
            .answer
    };
    assert!(answer("gemini", false).contains("yolo") && !answer("Gemini", true).contains("yolo"));
    assert_eq!(
        answer("opencode", false),
        "run --auto --model small\nDo the task\n"
    );

    sandbox.program(
        "opencode",
        "#!/bin/sh\n[ $2 = --help ] && echo --standalone || echo \"$*\"",
    );
    assert_eq!(
        answer("opencode", false),
        "run --auto --standalone --model small\n"
    );

    sandbox.program("gemini", "#!/bin/sh\nexit $((401 % 256))");
    assert_ends!(worker.ask(), Ending::Fatal(why) if why.contains("login"));

    let bare =
        |command: &mut std::process::Command| _ = command.env_clear().env("PATH", &sandbox.home);
    let reply = worker.ask_as(|request| {
        worker.send(Request {
            prepare: &bare,
            ..request
        })
    });
    assert_ends!(reply, Ending::Fatal(why) if why.contains("not installed"));
}
