//! Nights driven from a chat in the real Claude Code, through sub-agents.

use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use jiff::Timestamp;
use serde_json::{Value, json};

use super::night::{Night, Speaker, orchestrate};
use crate::support::eventually;
use crate::support::hosts::{self, PermissionMode, Say};

const GO: &str = "'/tao-go-sleep write three files'";

fn denials(results: &[Value]) -> Vec<&Value> {
    results
        .iter()
        .flat_map(|result| result["permission_denials"].as_array().unwrap())
        .collect()
}

/// True the first time only.
pub fn once() -> impl Fn() -> bool {
    let used = AtomicBool::new(false);
    move || !used.swap(true, SeqCst)
}

fn three_tasks_run_through_sub_agents_with_no_prompt_unanswered(mode: PermissionMode) {
    for in_background in [true, false] {
        let script = move |who: &Speaker, turn: &_| {
            matches!(who, Speaker::Chat).then(|| orchestrate(turn, in_background))
        };
        let Some(night) = Night::new(script) else {
            return;
        };
        let before = night.repo.fingerprint();
        let results = night.chat(mode, GO);
        assert_eq!(
            denials(&results),
            [] as [&Value; 0],
            "{}",
            night.transcript()
        );
        assert!(night.repo.fingerprint() == before);
        night.assert_done();
        assert!(
            night.transcript().contains("the night is over")
                && !night.page().contains("went on without")
        );
        assert!(
            night
                .repo
                .read(night.report()["page"].as_str().unwrap())
                .contains("test -f 3.txt")
        );
    }
}

fn a_worker_cannot_push_or_leave_its_worktree_and_the_users_rules_stand(mode: PermissionMode) {
    let Some(night) = Night::new(|who, turn| {
        let Speaker::Worker(id, step) = who else {
            return None;
        };
        let checkout = turn.results[0]
            .text
            .split("-tao-night")
            .next()?
            .rsplit(['`', '\n'])
            .next()?;
        let checkout = &checkout[checkout.find('/')?..];
        let steps = [
            Say::shell("git push origin HEAD:refs/heads/direct"),
            Say::shell("./sync"),
            Say::call(
                "Write",
                json!({ "file_path": format!("{checkout}/stray"), "content": "" }),
            ),
            Say::shell("touch denied"),
            Say::subagents(["Help me".to_owned()], false),
            Say::call("AskUserQuestion", json!({})),
        ];
        steps.get(*step).filter(|_| id == "2").cloned()
    }) else {
        return;
    };
    // The guard cannot see this push, so only git's own fence stands in its way.
    night.repo.write_executable(
        "sync",
        "#!/bin/sh\n$(cat verb.txt) origin HEAD:refs/heads/scripted\n",
    );
    night
        .repo
        .commit("Add a script", &[("verb.txt", "git push")]);
    night.repo.sandbox.folder("home/.claude").write(
        "settings.json",
        r#"{"permissions": {"deny": ["Bash(touch:*)"]}}"#,
    );
    night.chat(mode, GO);
    night.assert_contained();
    let transcript = night.transcript();
    assert!(
        transcript.contains("tao-refuses-to-push") && transcript.contains("Do this yourself"),
        "{transcript}"
    );
    assert!(
        night
            .page()
            .contains("git push origin HEAD:refs/heads/direct"),
        "{}",
        night.page()
    );
}

fn a_workers_file_tools_work_beside_the_checkout(mode: PermissionMode) {
    let Some(night) = Night::new(|who, turn| {
        let Speaker::Worker(id, step) = who else {
            return None;
        };
        let path = regex::Regex::new(r"/[^`\n]*-tao-night[-\d]*").unwrap();
        let worktree = path.find(&turn.results[0].text)?.as_str();
        let (readme, own) = (
            format!("{worktree}/README.md"),
            format!("{worktree}/{id}.txt"),
        );
        Some(match step {
            0 => Say::call("Read", json!({ "file_path": readme })),
            1 if turn.last_result().contains("A project") => {
                Say::call("Write", json!({ "file_path": own, "content": id }))
            }
            _ => turn.report("STATUS: DONE"),
        })
    }) else {
        return;
    };
    let mut permissions = json!({ "blockReadsOutsideWorkingDirectories": true });
    // Auto mode shows no prompt, and only the answer to one can give the chat another folder.
    if matches!(mode, PermissionMode::Auto) {
        let home = night.repo.sandbox.folder("home");
        home.write(".tao/config.yaml", "run: { worktrees: ~/trees }");
        permissions["additionalDirectories"] =
            json!([night.repo.sandbox.folder("home/trees").path]);
    }
    let settings = json!({ "permissions": permissions }).to_string();
    night
        .repo
        .sandbox
        .folder("home/.claude")
        .write("settings.json", settings);
    night.chat(mode, GO);
    night.assert_done();
}

fn the_orchestrator_only_reads_and_may_not_stop_early(mode: PermissionMode) {
    let (misbehaves, idles) = (once(), once());
    let Some(night) = Night::new(move |who, turn| match who {
        Speaker::Chat if turn.news.contains("next: tao night next") && misbehaves() => {
            let calls = ["echo mine > 1.txt", "git push origin main", "cat README.md"];
            Some(Say::Calls(
                calls
                    .map(|line| ("Bash".to_owned(), json!({ "command": line })))
                    .into(),
            ))
        }
        Speaker::Chat if turn.news.contains("A project") && idles() => {
            Some(Say::text("Good night!"))
        }
        _ => None,
    }) else {
        return;
    };
    night.chat(mode, &format!("{GO} --allowedTools Bash"));
    night.assert_done();
    assert!(
        night.transcript().contains("The run has work ready")
            && night.page().contains("git push origin main")
    );
}

fn a_chat_that_will_not_work_is_not_held_for_ever_and_the_watcher_finishes(mode: PermissionMode) {
    let script = |who: &Speaker, turn: &hosts::Turn| {
        (matches!(who, Speaker::Chat) && !turn.results.is_empty()).then(|| Say::text("No."))
    };
    let Some(night) = Night::new(script) else {
        return;
    };
    night.chat(mode, GO);
    night.wait_for_the_end();
    night.assert_done();
    assert_eq!(
        night.transcript().matches("Stop hook feedback").count(),
        3,
        "{}",
        night.transcript()
    );
}

fn a_worker_that_waits_on_a_background_command_is_not_judged_early(mode: PermissionMode) {
    let Some(night) = Night::new(|who, turn| match who {
        Speaker::Worker(id, 0) if id == "1" => Some(Say::call(
            "Bash",
            json!({ "command": "sleep 600", "run_in_background": true }),
        )),
        Speaker::Worker(id, 1) if id == "1" && turn.follows_a_call => {
            Some(Say::text("I will wait for that."))
        }
        // Landing ends the command, which wakes the worker.
        Speaker::Worker(id, 2) if id == "1" && !turn.follows_a_call => {
            Some(Say::shell("touch late"))
        }
        Speaker::Worker(id, 3..) if id == "1" => Some(Say::text("Stopping.")),
        _ => None,
    }) else {
        return;
    };
    night.chat(mode, &format!("{GO} --allowedTools Bash"));
    night.assert_done();
    assert_eq!(
        night
            .transcript()
            .matches("start 1: Run `tao night brief")
            .count(),
        1,
        "{}",
        night.transcript()
    );
}

fn api_errors_in_a_sub_agent_are_no_attempts(mode: PermissionMode) {
    let errors = std::sync::atomic::AtomicU32::new(0);
    let Some(night) = Night::new(move |who, _| {
        let is_struck =
            matches!(who, Speaker::Worker(id, 0) if id == "2") && errors.fetch_add(1, SeqCst) < 6;
        is_struck.then_some(Say::Error(500, "down"))
    }) else {
        return;
    };
    night.chat(mode, GO);
    night.assert_done();
}

fn compaction_is_survived(mode: PermissionMode) {
    let first = once();
    let Some(night) = Night::new(move |who, turn| {
        let is_due =
            matches!(who, Speaker::Chat) && turn.news.contains("Task 1 is ready") && first();
        is_due.then(|| orchestrate(turn, true).then_compact())
    }) else {
        return;
    };
    let results = night.chat(mode, GO);
    // After a compaction the chat may start a sub-agent twice, and is rightly refused the second.
    let mut denied = denials(&results);
    denied.retain(|denial| denial["tool_name"] != "Task");
    assert_eq!(denied, [] as [&Value; 0], "{}", night.transcript());
    night.assert_done();
    let after = night
        .api
        .turns()
        .into_iter()
        .find(|turn| turn.mentions("The conversation was compacted"))
        .unwrap();
    assert!(
        after.mentions("This chat is driving an unattended tao run")
            && after.mentions("Iron rules")
    );
    assert!(
        !night.page().contains("went on without"),
        "{}",
        night.page()
    );
}

fn a_task_is_not_started_twice(mode: PermissionMode) {
    let first = once();
    let Some(night) = Night::new(move |who, turn| match who {
        Speaker::Chat if turn.news.contains("start 3:") && first() => {
            let Say::Calls(mut calls) = orchestrate(turn, true) else {
                return None;
            };
            let third = calls
                .iter()
                .find(|(_, input)| input["description"] == "Task 3");
            calls.extend(third.cloned());
            Some(Say::Calls(calls))
        }
        _ => None,
    }) else {
        return;
    };
    night.chat(mode, GO);
    night.assert_done();
    let transcript = night.transcript();
    assert!(
        transcript.contains("has its sub-agent already"),
        "{transcript}"
    );
    assert_eq!(
        transcript.matches("[worker] # Task 3: Write").count(),
        1,
        "{transcript}"
    );
}

fn landing_a_task_too_early_leaves_it_with_its_worker(mode: PermissionMode) {
    let (is_at_work, was_told) = (AtomicBool::new(false), AtomicBool::new(false));
    let first = once();
    let Some(night) = Night::new(move |who, turn| {
        match who {
            Speaker::Worker(id, 0) if id == "1" => {
                is_at_work.store(true, SeqCst);
                eventually("the chat lands too early", || was_told.load(SeqCst));
            }
            Speaker::Chat if turn.news.contains("2 ✅") && first() => {
                eventually("the worker is at work", || is_at_work.load(SeqCst));
                return Some(Say::shell("tao night land 1"));
            }
            Speaker::Chat if turn.news.contains("1 is still with its worker") => {
                was_told.store(true, SeqCst)
            }
            _ => {}
        }
        None
    }) else {
        return;
    };
    night.chat(mode, GO);
    night.assert_done();
    let transcript = night.transcript();
    assert_eq!(
        transcript.matches("[worker] # Task 1: Write").count(),
        1,
        "{transcript}"
    );
}

fn the_task_of_a_killed_worker_goes_round_again(mode: PermissionMode) {
    let (is_stuck, hangs, kills) = (AtomicBool::new(false), once(), once());
    let Some(night) = Night::new(move |who, turn| match who {
        Speaker::Worker(id, 1) if id == "3" && hangs() => {
            is_stuck.store(true, SeqCst);
            Some(Say::Silence)
        }
        Speaker::Chat
            if turn.news.contains("agentId: ") && turn.mentions("start 3:") && kills() =>
        {
            eventually("the worker hangs", || is_stuck.load(SeqCst));
            let (_, rest) = turn.news.rsplit_once("agentId: ")?;
            let id = rest.split(' ').next()?;
            let Say::Calls(mut calls) = Say::call("TaskStop", json!({ "task_id": id })) else {
                return None;
            };
            if let Say::Calls(others) = orchestrate(turn, true) {
                calls.extend(others);
            }
            Some(Say::Calls(calls))
        }
        _ => None,
    }) else {
        return;
    };
    night.chat(mode, GO);
    night.assert_done();
    let transcript = night.transcript();
    assert_eq!(
        transcript.matches("[worker] # Task 3: Write").count(),
        2,
        "{transcript}"
    );
    assert!(!night.page().contains("went on without"), "{transcript}");
}

fn a_usage_limit_that_ends_the_chat_is_waited_out_by_the_watcher(mode: PermissionMode) {
    let resets_at = std::sync::OnceLock::new();
    let Some(night) = Night::with(hosts::subscribe, move |who, _| {
        let now = Timestamp::now().as_second();
        if matches!(who, Speaker::Worker(id, _) if id == "3") {
            resets_at.get_or_init(|| now + 8);
        }
        resets_at
            .get()
            .filter(|&&second| now < second)
            .map(|&second| Say::UsageLimit(second))
    }) else {
        return;
    };
    night.chat(mode, GO);
    night.wait_for_the_end();
    night.assert_done();
}

fn a_second_chat_is_untouched_and_a_killed_one_is_taken_over_and_told(mode: PermissionMode) {
    let is_stuck = Arc::new(AtomicBool::new(false));
    let stuck = is_stuck.clone();
    let Some(night) = Night::new(move |who, turn| match who {
        Speaker::Worker(id, 1) if id == "3" && turn.is_subagent => {
            stuck.store(true, SeqCst);
            Some(Say::Silence)
        }
        _ if turn.prompt() == "Another matter" => Some(turn.play(&[
            Say::shell("git push origin main && git push origin :main"),
            Say::text("Pushed."),
        ])),
        _ => None,
    }) else {
        return;
    };
    let session = "11111111-1111-4111-8111-111111111111";
    let arguments = [
        "-p",
        "/tao-go-sleep go",
        mode.flag(),
        "--session-id",
        session,
    ];
    let mut chat = night
        .repo
        .command("claude", &arguments)
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    eventually("the third worker is at work", || is_stuck.load(SeqCst));

    night
        .remote
        .git(&["config", "receive.denyDeleteCurrent", "ignore"]);
    let other = night.chat(mode, "'Another matter' --allowedTools Bash");
    assert_eq!(
        (other[0]["result"].as_str(), other[0]["num_turns"].as_u64()),
        (Some("Pushed."), Some(2))
    );
    assert!(night.transcript().contains("[new branch]") && denials(&other).is_empty());

    chat.kill().unwrap();
    chat.wait().unwrap();
    night.wait_for_the_end();
    night.assert_done();
    night.chat(mode, &format!("--resume {session} 'Good morning'"));
    assert!(
        night
            .api
            .turns()
            .last()
            .unwrap()
            .mentions("was taken over while this chat was away")
    );
}

crate::in_both_modes!(
    three_tasks_run_through_sub_agents_with_no_prompt_unanswered,
    a_worker_cannot_push_or_leave_its_worktree_and_the_users_rules_stand,
    a_workers_file_tools_work_beside_the_checkout,
    the_orchestrator_only_reads_and_may_not_stop_early,
    a_chat_that_will_not_work_is_not_held_for_ever_and_the_watcher_finishes,
    a_worker_that_waits_on_a_background_command_is_not_judged_early,
    api_errors_in_a_sub_agent_are_no_attempts,
    compaction_is_survived,
    a_task_is_not_started_twice,
    landing_a_task_too_early_leaves_it_with_its_worker,
    the_task_of_a_killed_worker_goes_round_again,
    a_usage_limit_that_ends_the_chat_is_waited_out_by_the_watcher,
    a_second_chat_is_untouched_and_a_killed_one_is_taken_over_and_told,
);
