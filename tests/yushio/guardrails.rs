//! Each reason for which `begin` refuses, and the state as people edit it.

use super::{STATE, begin, commits, edit, land, looping, play, refusal};
use crate::support::Sandbox;

#[test]
fn blocked_and_the_stop_file_stop_it_until_they_are_lifted() {
    let repo = looping(&Sandbox::new(), &[]);
    let clean = repo.read(STATE);
    for blocked in [
        "BLOCKED: ask Ops",
        "- **Blocked：** 等运维",
        "BLOCKED:\n  ask Ops",
        "BLOCKED:\nBLOCKED: ask Ops",
    ] {
        repo.write(STATE, clean.replace("BLOCKED:", blocked));
        assert_eq!(refusal(&repo), "blocked", "{blocked}");
    }
    repo.write(STATE, &clean);
    repo.write(".yushio/STOP", "");
    let ran = repo.tao(&["yushio", "begin"]);
    assert!(
        ran.code == 1
            && ran.stderr.contains("STOP exists")
            && ran.stderr.contains("cancel the schedule"),
        "{ran:?}"
    );
    repo.sh("rm .yushio/STOP").ok();
    begin(&repo);
}

#[test]
fn a_stop_in_the_middle_of_a_round_keeps_the_draft_off_the_branch() {
    let repo = looping(&Sandbox::new(), &[]);
    begin(&repo).write("value", "good\n");
    repo.write(".yushio/STOP", "");
    assert_eq!(land(&repo).json()["code"], "stopped");
    repo.json(&["yushio", "end"]);
    assert_eq!(
        (
            commits(&repo),
            repo.git(&["show", "refs/tao/yushio/1-1:value"])
        ),
        ("0".into(), "good".into())
    );
}

#[test]
fn the_round_limit_is_written_to_the_inbox_once_and_follows_the_file() {
    let repo = looping(&Sandbox::new(), &["--max-iter", "5"]);
    play(&repo, "value", "good\n");
    edit(&repo, "MAX_ITER: 5", "max_iter：２ (lowered)");
    assert!(play(&repo, "more", "x\n")["stop"].is_string());
    repo.json(&["yushio", "init", "--goal", "Keep the check green"]);
    assert_eq!([refusal(&repo), refusal(&repo)], ["max_iter"; 2]);
    assert_eq!(repo.read(STATE).matches("round limit of 2").count(), 1);
    edit(&repo, "Rounds: 2", "Rounds: 0");
    begin(&repo);
}

#[test]
fn the_budget_counts_idle_rounds_too() {
    let repo = looping(&Sandbox::new(), &["--budget-usd", "1"]);
    for _ in 0..2 {
        begin(&repo);
        repo.json(&["yushio", "end", "--spent-usd", "0.5"]);
    }
    assert_eq!(
        repo.json(&["yushio", "end", "--spent-usd", "0.5"])["spent_usd_estimate"],
        1.0
    );
    assert_eq!(refusal(&repo), "budget");
    edit(&repo, "Budget: $1.00", "Budget: 3");
    begin(&repo);
    repo.json(&["yushio", "end"]);
    edit(&repo, "Spent (estimate): $1.00", "Spent: $3.10");
    assert_eq!(refusal(&repo), "budget");
}

#[test]
fn the_same_failure_stalls_it_whatever_the_draft_and_idle_rounds_between() {
    let repo = looping(&Sandbox::new(), &[]);
    assert_eq!(play(&repo, "value", "worse\n")["no_progress"], 1);
    assert_eq!(play(&repo, "a", "x\n")["no_progress"], 1);
    assert_eq!(play(&repo, "b", "x\n")["no_progress"], 2);
    begin(&repo);
    assert_eq!(repo.json(&["yushio", "end"])["no_progress"], 2);
    edit(&repo, "## Watch list", "## Watch list\n\nMy own words.");
    play(&repo, "c", "x\n");
    assert_eq!(
        (refusal(&repo), commits(&repo)),
        ("stalled".into(), "0".into())
    );
    edit(&repo, "No progress: 3", "No progress: 2");
    assert_eq!(play(&repo, "value", "good\n")["no_progress"], 0);
}

#[test]
fn the_same_draft_stalls_it_whatever_the_failure() {
    let repo = looping(&Sandbox::new(), &["--max-stalls", "2"]);
    for value in ["one\n", "two\n"] {
        repo.commit("Change the value", &[("value", value)]);
        play(&repo, "a", "x\n");
    }
    assert_eq!(refusal(&repo), "stalled");
}

#[test]
fn idle_rounds_count_toward_neither_limit_and_leave_no_trail() {
    let repo = looping(&Sandbox::new(), &["--max-iter", "1", "--max-stalls", "1"]);
    repo.commit("Mend it", &[("value", "good\n")]);
    for lands in [false, true, false] {
        begin(&repo);
        assert!(!lands || land(&repo).code == 0);
        let ended = repo.json(&["yushio", "end"]);
        assert_eq!(
            (&ended["idle"], &ended["rounds"], &ended["no_progress"]),
            (&true.into(), &0.into(), &0.into())
        );
    }
    assert_eq!(
        repo.json(&["yushio", "status"])["inbox"],
        serde_json::json!([])
    );
    assert_eq!(repo.read(STATE).matches("· idle").count(), 3);
}

#[test]
fn a_round_under_way_refuses_another_until_it_is_long_dead() {
    let repo = looping(&Sandbox::new(), &[]);
    begin(&repo).write("value", "half\n");
    assert_eq!(refusal(&repo), "under_way");
    edit(&repo, "Last run: 20", "Last run: 19");
    assert_eq!(begin(&repo).read("value"), "bad\n");
    assert_eq!(repo.git(&["show", "refs/tao/yushio/1-1:value"]), "half");
    assert!(repo.read(STATE).contains("cut short"));
}

#[test]
fn a_limit_that_cannot_be_read_stops_it() {
    let repo = looping(&Sandbox::new(), &[]);
    let clean = repo.read(STATE);
    let faults = [
        ("MAX_ITER: 20", "MAX_ITER: lots"),
        ("MAX_ITER: 20\n", ""),
        ("Budget: none", "Budget: 1,5"),
        ("Rounds: 0", "Rounds: -1"),
    ];
    for (old, new) in faults {
        repo.write(STATE, clean.replace(old, new));
        assert_eq!(refusal(&repo), "bad_state", "{new}");
    }
    assert!(
        repo.tao(&["yushio", "begin"])
            .stderr
            .contains("loop-state.md:10: Rounds must be a whole number")
    );
}

#[test]
fn a_stored_state_is_read_and_keeps_its_own_words_and_line_ends() {
    let repo = Sandbox::new().repo("project", &[("value", "bad\n")]);
    let saved = include_str!("samples/loop-state.md").replace('\n', "\r\n");
    repo.write(STATE, format!("\u{feff}{saved}"));
    assert_eq!(
        repo.json(&["yushio", "status"])["inbox"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
    repo.write(
        ".git/tao/runs/yushio/round.json",
        include_str!("samples/round.json"),
    );
    assert_eq!(play(&repo, "other", "x\n")["no_progress"], 2);
    let state = repo.read(STATE);
    assert!(
        state.starts_with('\u{feff}') && !state.replace("\r\n", "").contains('\n'),
        "{state:?}"
    );
    let changed: Vec<&str> = saved
        .lines()
        .filter(|line| !state.contains(&format!("{line}\r\n")))
        .collect();
    assert_eq!(
        changed,
        [
            "Last run: 2026-03-02 09:30 +08:00",
            "Rounds: 2",
            "No progress: 1",
            "- 2026-03-02 09:30 +08:00 · 机器人提的依赖升级"
        ]
    );
}

#[test]
fn blocked_takes_whatever_stands_under_it_and_counts_at_the_end_of_the_file() {
    let repo = looping(&Sandbox::new(), &[]);
    let clean = repo.read(STATE);
    let under = [
        "\n- wait for me",
        "`main` is frozen",
        "#123 must merge first",
        "```\nwait\n```",
    ];
    let under = under.map(|text| clean.replace("BLOCKED:", &format!("BLOCKED:\n{text}")));
    let appended = ["blocked: wait", "- BLOCKED: wait", "BLOCKED:\n\nwait"]
        .map(|text| format!("{clean}{text}"));
    for state in under.iter().chain(&appended) {
        repo.write(STATE, state);
        assert_eq!(refusal(&repo), "blocked", "{state}");
    }
    repo.write(STATE, format!("{clean}BLOCKED:\n"));
    begin(&repo);
    assert!(repo.json(&["yushio", "end"])["stop"].is_null());
}

#[test]
fn the_check_is_read_whole_or_refused() {
    let repo = looping(&Sandbox::new(), &[]);
    let clean = repo.read(STATE);
    let follow = |rest: &str| {
        repo.write(
            STATE,
            clean.replace("`sh check.sh`", &format!("`sh check.sh`{rest}")),
        )
    };
    for rest in [
        " and `false`",
        " | false",
        " (then `false`)",
        "\nCheck: false",
    ] {
        follow(rest);
        assert_eq!(refusal(&repo), "bad_state", "{rest}");
    }
    follow(" (quick)");
    assert_eq!(repo.json(&["yushio", "status"])["check"], "sh check.sh");
    follow(" && `false`");
    assert_eq!(
        repo.json(&["yushio", "status"])["check"],
        "sh check.sh && false"
    );
    play(&repo, "value", "good\n");
    assert_eq!(commits(&repo), "0");
}

#[test]
fn a_sections_items_are_not_fields() {
    let repo = looping(&Sandbox::new(), &[]);
    edit(&repo, "Check: `sh check.sh`\n", "");
    edit(
        &repo,
        "## Watch list",
        "## Watch list\n- check: touch x\n#1 too\n- budget: watch it\n- blocked: the export",
    );
    let begun = repo.json(&["yushio", "begin"]);
    assert!(
        begun["check"].is_null() && begun["triage"].is_null(),
        "{begun}"
    );
    assert_eq!(begun["watch"].as_array().unwrap().len(), 3);
}

#[test]
fn a_state_with_bare_carriage_returns_is_read_and_an_empty_one_is_named() {
    let repo = looping(&Sandbox::new(), &[]);
    repo.write(STATE, repo.read(STATE).replace('\n', "\r"));
    assert_eq!(play(&repo, "value", "good\n")["rounds"], 1);
    repo.write(STATE, "");
    assert!(
        repo.tao(&["yushio", "begin"])
            .stderr
            .contains("loop-state.md is empty")
    );
    repo.json(&["yushio", "init", "--goal", "Again"]);
    begin(&repo);
}

#[test]
fn a_random_name_does_not_make_a_failure_new() {
    let repo = looping(&Sandbox::new(), &[]);
    let name = repo.sandbox.root.join("name");
    repo.commit(
        "Fail",
        &[(
            "check.sh",
            &format!("echo \"FAIL id=$(cat '{}')\"; exit 1\n", name.display()),
        )],
    );
    for drawn in ["xKqpZt", "b7Rmws", "uvnaoe"] {
        std::fs::write(&name, drawn).unwrap();
        play(&repo, drawn, "x\n");
    }
    assert_eq!(refusal(&repo), "stalled");
}

#[test]
fn an_unreadable_limit_loses_neither_the_round_nor_its_spend() {
    let repo = looping(&Sandbox::new(), &[]);
    begin(&repo).write("value", "half\n");
    edit(&repo, "MAX_ITER: 20", "MAX_ITER: ten");
    let end = || {
        repo.tao(&["yushio", "end", "--spent-usd", "3", "--json"])
            .json()
    };
    assert_eq!(end()["code"], "bad_state");
    edit(&repo, "MAX_ITER: ten", "MAX_ITER: 10");
    let ended = end();
    assert!(
        ended["logged"].is_null() && ended["spent_usd_estimate"] == 3.0 && ended["rounds"] == 1,
        "{ended}"
    );
}

#[test]
fn a_silent_round_is_closed_early_only_if_it_has_nothing_to_lose() {
    let repo = looping(&Sandbox::new(), &[]);
    let worktree = begin(&repo);
    assert!(
        repo.tao(&["yushio", "begin"])
            .stderr
            .contains("tao yushio end")
    );
    let journal = ".git/tao/runs/yushio/journal.jsonl";
    repo.write(
        journal,
        repo.read(journal).replace(r#"{"at":"20"#, r#"{"at":"19"#),
    );
    for work in ["echo x > new", "rm new; echo half > value"] {
        worktree.sh(work).ok();
        assert_eq!(refusal(&repo), "under_way", "{work}");
    }
    worktree.write("value", "bad\n");
    begin(&repo);
    assert!(repo.read(STATE).contains("idle; cut short"));
}
