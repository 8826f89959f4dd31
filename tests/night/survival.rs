//! Crashes, hangs, floods and limits.

use std::time::Duration;

use super::*;
use crate::support::eventually;

/// Resumes a killed night, which must then have each task once and no more.
#[track_caller]
fn assert_recovers(repo: &Folder, tasks: usize) {
    let report = repo.json(&["night", "run"]);
    assert_eq!(outcomes(&report), vec!["verified"; tasks], "{report}");
    let mut subjects = repo.subjects();
    subjects.sort();
    assert_eq!(
        subjects,
        (1..=tasks)
            .map(|id| format!("feat: Write {id}"))
            .collect::<Vec<_>>()
    );
    assert_eq!(
        repo.git(&["diff", "--shortstat", "main", &repo.branch()])
            .split(", ")
            .nth(1)
            .map(|it| it.split(' ').next().unwrap()),
        Some(&*tasks.to_string())
    );
    assert_eq!(repo.git(&["worktree", "list"]).lines().count(), 1);
}

/// A stand-in for git kills tao just after the Nth call, for every N that a night reaches.
/// Calls side by side may both count past N, so the first to make a folder does it.
#[test]
fn a_kill_after_any_call_to_git_loses_and_repeats_nothing() {
    let git = which::which("git").unwrap();
    let killer = format!(
        "#!/bin/sh\n'{}' \"$@\"; code=$?\nif [ -n \"$KILL_AT\" ]; then echo >> ~/calls; [ $(wc -l < ~/calls) -ge $KILL_AT ] && mkdir ~/killed 2>/dev/null && kill -9 $PPID; fi\nexit $code\n",
        git.display()
    );
    let mut kills = 0;
    for call in 1.. {
        let mut sandbox = Sandbox::new();
        let repo = sandbox.repo("project", &[]);
        sandbox.program("git", &killer);
        sandbox.set("KILL_AT", call.to_string());
        if sandbox
            .folder("project")
            .try_night(&plan(&[""]), HONEST, &["--check", "true"])
            .code
            == 0
        {
            break;
        }
        if repo.tao(&["night", "status"]).code == 0 {
            assert_recovers(&repo, 1);
            kills += 1;
        }
    }
    assert!(kills > 20);
}

#[test]
fn kills_at_any_moment_of_a_parallel_night_lose_and_repeat_nothing() {
    let repo = project();
    let mut night = repo.spawn_night(&plan(&["", "", "", "1", "2", "4", "", ""]), HONEST, &[]);
    eventually("the night begins", || repo.has(".claude/night"));
    for round in 0..12 {
        std::thread::sleep(Duration::from_millis(20 + 17 * round));
        night.kill().unwrap();
        night.wait().unwrap();
        night = repo
            .command(TAO, &["night", "run"])
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
    }
    night.wait().unwrap();
    assert_recovers(&repo, 8);
}

#[test]
fn a_worktree_whose_repository_is_half_removed_is_made_again() {
    for part in ["refs", "HEAD"] {
        let repo = project();
        repo.tao_fed(&["night", "start", "-"], &plan(&[""])).ok();
        repo.sh(&format!("rm -r ../project-tao-night-*--1/.git/{part}"))
            .ok();
        let report = repo.json(&["night", "run", "--agent-cmd", HONEST]);
        assert_eq!(outcomes(&report), ["verified"], "{report}");
    }
}

#[test]
fn a_killed_driver_takes_its_workers_with_it_and_their_work_is_kept() {
    let repo = project();
    let worker = format!(
        "[ -f ~/pid ] || {{ echo half > half.txt; trap '' TERM; echo $$ > ~/pid; sleep 600; }}; cat > ~/brief; {HONEST}"
    );
    let mut night = repo.spawn_night(&plan(&[""]), &worker, &[]);
    eventually("the worker starts", || repo.noted("pid").ends_with('\n'));
    assert_eq!(repo.tao(&["night", "run", "--json"]).json()["code"], "busy");
    assert_eq!(
        repo.try_night(&plan(&[""]), HONEST, &[]).json()["code"],
        "busy"
    );
    night.kill().unwrap();
    night.wait().unwrap();
    eventually("the worker ends", || !is_running(&repo, &repo.noted("pid")));
    assert!(
        repo.tao(&["night", "status"])
            .stdout
            .contains("Interrupted. To go on: tao night run")
    );
    assert_recovers(&repo, 1);
    let kept = repo.noted("brief").split("`git show ").nth(1).unwrap()[..8].to_owned();
    assert_eq!(repo.git(&["show", &format!("{kept}:half.txt")]), "half");
}

#[test]
fn a_line_cut_off_by_a_crash_is_dropped_and_a_damaged_one_is_named() {
    let repo = project();
    repo.tao_fed(&["night", "start", "-"], &plan(&[""])).ok();
    repo.sh(r#"printf '{"at":"20' >> "$(ls .git/tao/runs/*/journal.jsonl)""#)
        .ok();
    assert_eq!(
        outcomes(&repo.json(&["night", "run", "--agent-cmd", HONEST])),
        ["verified"]
    );
    repo.sh(
        r#"journal=$(ls .git/tao/runs/*/journal.jsonl); sed '3s/^/x/' "$journal" > ~/copy && cp ~/copy "$journal""#,
    )
    .ok();
    assert!(
        repo.tao(&["night", "report"])
            .stderr
            .contains("journal.jsonl:3: this line of the journal is damaged")
    );
}

#[test]
fn a_hang_costs_one_task_and_leaves_no_process() {
    let repo = project();
    repo.prefer("worker_limit: 3s, check_limit: 3s");
    let plan = "| Task | Check |\n|-|-|\n| Hang | `true` |\n| Slow check | `sleep 600` |\n| Litter | `test -f 3.txt` |\n| Linger | `test -f 4.txt` |\n";
    let daemon = r#"perl -MPOSIX -e 'setsid; $SIG{TERM} = "IGNORE"; open F, ">$ENV{HOME}/pid"; print F $$; close F; sleep 600' & until [ -s ~/pid ]; do sleep 0.05; done"#;
    let worker = format!(
        "case $TAO_TASK_ID in 1) touch kept.txt; sleep 600;; 3) {daemon};; esac; {HONEST}; [ $TAO_TASK_ID != 4 ] || sleep 600"
    );
    let report = repo.night(plan, &worker, &["--parallel", "4"]);
    assert_eq!(
        outcomes(&report),
        ["blocked", "blocked", "verified", "verified"],
        "{report}"
    );
    assert!(reasons(&report, 1).contains("timed out"));
    repo.git(&[
        "show",
        &format!("{}:kept.txt", report["tasks"][0]["kept"].as_str().unwrap()),
    ]);
    assert!(!is_running(&repo, &repo.noted("pid")));
}

#[test]
fn a_hanging_hook_and_a_signing_prompt_cost_no_work() {
    let repo = project();
    repo.prefer("hook_limit: 2s");
    repo.write_executable(
        ".git/hooks/pre-commit",
        "#!/bin/sh\n[ ! -f 1.txt ] || sleep 600\n",
    );
    repo.write_executable(".git/gpg", "#!/bin/sh\nsleep 600\n");
    repo.sh("git config commit.gpgSign true && git config gpg.program \"$PWD/.git/gpg\"")
        .ok();
    let report = repo.night(&plan(&["", ""]), HONEST, &[]);
    assert_eq!(outcomes(&report), ["blocked", "verified"]);
    repo.git(&[
        "show",
        &format!("{}:1.txt", report["tasks"][0]["kept"].as_str().unwrap()),
    ]);
}

#[test]
fn a_flood_of_output_fills_no_disk() {
    let repo = project();
    let report = repo.night(
        &plan(&[""]),
        &format!("yes $(printf %0999d 0) | head -n 20000; {HONEST}"),
        &[],
    );
    assert_eq!(outcomes(&report), ["verified"]);
    let kilobytes: u32 = repo
        .sh("du -sk .git/tao | cut -f1")
        .stdout
        .trim()
        .parse()
        .unwrap();
    assert!(kilobytes < 2500, "{kilobytes}");
}

#[test]
fn stop_and_the_deadline_end_the_workers_and_the_night_can_go_on() {
    let worker = format!("[ -f ~/pid ] || {{ echo $$ > ~/pid; sleep 600; }}; {HONEST}");
    let repo = project();
    let mut night = repo.spawn_night(&plan(&[""]), &worker, &[]);
    eventually("the worker starts", || repo.noted("pid").ends_with('\n'));
    assert_eq!(repo.json(&["night", "stop"])["phase"]["halted"], "stopped");
    assert_eq!(night.wait().unwrap().code(), Some(1));
    assert!(!is_running(&repo, &repo.noted("pid")));
    assert_recovers(&repo, 1);

    let repo = project();
    assert_eq!(
        repo.try_night(&plan(&[""]), "sleep 600", &["--deadline", "1s"])
            .json()["phase"]["halted"],
        "deadline"
    );
    assert_eq!(
        outcomes(&repo.json(&["night", "run", "--agent-cmd", HONEST])),
        ["verified"]
    );
}

/// What `claude -p --output-format json` prints.
fn result(fields: &str) -> String {
    format!(r#"echo '{{"type":"result","subtype":"success",{fields}}}'"#)
}

#[test]
fn an_api_error_is_no_attempt_and_stop_works_during_the_wait() {
    let overloaded = result(r#""is_error":true,"api_error_status":529,"result":"Overloaded""#);
    let repo = project();
    repo.prefer("backoff: 10ms");
    let worker = format!(
        "echo $TAO_ATTEMPT >> ~/calls; [ $(wc -l < ~/calls) = 4 ] || {{ {overloaded}; exit 1; }}; {HONEST}"
    );
    assert_eq!(
        outcomes(&repo.night(&plan(&[""]), &worker, &[])),
        ["verified"]
    );
    assert_eq!(repo.noted("calls"), "1\n1\n1\n1\n");

    repo.prefer("backoff: 10m");
    let mut night = repo.spawn_night(&plan(&[""]), &overloaded, &[]);
    eventually("the wait begins", || {
        repo.report()["wait"]["cause"] == "overload"
    });
    repo.tao(&["night", "stop"]).ok();
    assert_eq!(night.wait().unwrap().code(), Some(1));
    assert_eq!(
        repo.try_night(&plan(&[""]), &overloaded, &["--deadline", "2s"])
            .json()["phase"]["halted"],
        "deadline"
    );
}

#[test]
fn the_budget_stops_the_night_until_it_is_raised() {
    let repo = project();
    let worker = format!(
        "touch $TAO_TASK_ID.txt; {}",
        result(r#""is_error":false,"total_cost_usd":2,"result":"STATUS: DONE""#)
    );
    let report = repo
        .try_night(
            &plan(&[""; 3]),
            &worker,
            &["--parallel", "1", "--budget-usd", "3"],
        )
        .json();
    assert_eq!(
        (outcomes(&report), &report["cost_usd"]),
        (vec!["verified", "verified", "untouched"], &4.0.into())
    );
    assert_eq!(
        repo.tao(&["night", "run", "--json"]).json()["code"],
        "budget"
    );
    assert!(repo.page("WAKEUP.md").contains("run --budget-usd 8`"));
    assert_eq!(
        outcomes(&repo.json(&["night", "run", "--budget-usd", "8"])),
        ["verified"; 3]
    );
}

#[test]
fn a_disk_under_the_floor_refuses_a_night_and_stops_one() {
    let repo = project();
    repo.tao_fed(&["night", "start", "-"], &plan(&[""])).ok();
    repo.prefer("min_free_mb: 999999999999");
    assert_eq!(
        repo.try_night(&plan(&[""]), HONEST, &[]).json()["code"],
        "disk_full"
    );
    assert_eq!(
        repo.tao(&["night", "run", "--json", "--agent-cmd", HONEST])
            .json()["phase"]["halted"],
        "disk"
    );
}

#[test]
fn one_inhibitor_is_held_for_the_night_and_released() {
    let mut sandbox = Sandbox::new();
    for inhibitor in ["caffeinate", "systemd-inhibit"] {
        sandbox.program(inhibitor, "#!/bin/sh\necho $$ >> ~/held\nexec cat\n");
    }
    let repo = sandbox.repo("project", &[]);
    let worker = format!(
        "until [ -s ~/held ]; do sleep 0.05; done; kill -0 $(cat ~/held) && {{ {HONEST}; }}"
    );
    assert_eq!(
        outcomes(&repo.night(&plan(&["", "1"]), &worker, &[])),
        ["verified"; 2]
    );
    assert_eq!(repo.noted("held").lines().count(), 1);
    assert!(!is_running(&repo, &repo.noted("held")));
}

#[test]
fn the_watcher_takes_over_a_chat_that_dies_or_falls_silent() {
    for dies in [true, false] {
        let mut sandbox = Sandbox::new();
        let outside = sandbox.repo("project", &[]);
        let mut host = outside.command("sleep", &["600"]).spawn().unwrap();
        sandbox
            .set("CLAUDE_CODE_SESSION_ID", "chat-1")
            .set("CLAUDE_PID", host.id().to_string());
        let chat = sandbox.folder("project");
        chat.prefer(if dies { "" } else { "chat_silence: 2s" });
        let good_night = chat
            .tao_fed(
                &["night", "start", "-", "--agent-cmd", HONEST],
                &plan(&["", "1"]),
            )
            .ok()
            .stdout;
        assert!(good_night.contains("watcher") && good_night.contains("permission prompts"));
        if dies {
            chat.tao(&["night", "next"]).ok();
            assert_eq!(
                outside.tao(&["night", "next", "--json"]).json()["code"],
                "busy"
            );
            assert_eq!(chat.tao(&["apply", "--json"]).json()["code"], "unattended");
            host.kill().unwrap();
            host.wait().unwrap();
        }
        eventually("the night ends", || {
            outside.page("WAKEUP.md").contains("as you left them")
        });
        assert_eq!(outcomes(&outside.report()), ["verified"; 2]);
        assert!(outside.page("WAKEUP.md").contains("tao went on without it"));
        let _ = host.kill();
        host.wait().unwrap();
    }
}

#[test]
fn of_nights_that_start_at_once_one_wins() {
    let worker = format!("until [ -f ~/go ]; do sleep 0.05; done; {HONEST}");
    for (verb, has_git) in [("run", true), ("start", true), ("run", false)] {
        let repo = if has_git {
            project()
        } else {
            Sandbox::new().folder("project")
        };
        repo.write("plan.md", plan(&[""]));
        // The rehearsal's check keeps a `start` from ending before the others have begun.
        let args = [
            "night",
            verb,
            "plan.md",
            "--json",
            "--agent-cmd",
            &worker,
            "--check",
            &worker,
        ];
        let nights = std::thread::scope(|scope| {
            let nights = [(); 3].map(|()| scope.spawn(|| repo.tao(&args)));
            let ended = || nights.iter().filter(|night| night.is_finished()).count();
            let runs = repo.path.join(if has_git {
                ".git/tao/runs"
            } else {
                ".claude/tao/git/tao/runs"
            });
            eventually("the others give up", || {
                ended() >= 2 || runs.read_dir().is_ok_and(|runs| runs.count() > 1)
            });
            repo.sandbox.folder("home").write("go", "");
            nights.map(|night| night.join().unwrap())
        });
        let losers: Vec<_> = nights
            .iter()
            .filter(|night| night.code != 0)
            .map(|night| night.json()["code"].take())
            .collect();
        assert_eq!(losers, ["busy"; 2], "{verb}: {nights:?}");
    }
}

#[test]
fn no_night_starts_beside_an_earlier_one_that_was_resumed() {
    let repo = project();
    let [earlier, _] = [(); 2].map(|()| {
        repo.tao_fed(&["night", "start", "-", "--json"], &plan(&[""]))
            .ok()
            .json()
    });
    let worker = format!("echo yes > ~/begun; until [ -f ~/go ]; do sleep 0.05; done; {HONEST}");
    let resume = [
        "night",
        "--night",
        earlier["branch"].as_str().unwrap(),
        "run",
        "--agent-cmd",
        &worker,
    ];
    let second = std::thread::scope(|scope| {
        scope.spawn(|| repo.tao(&resume).ok());
        eventually("the worker starts", || !repo.noted("begun").is_empty());
        let second = repo.try_night(&plan(&[""]), HONEST, &[]);
        repo.sandbox.folder("home").write("go", "");
        second
    });
    assert_eq!(second.json()["code"], "busy");
}
