//! Which outcome each kind of task comes to, and what is on the branch afterwards.

use super::*;

#[test]
fn three_parallel_tasks_give_three_commits_each_with_its_own_file() {
    let repo = project();
    let meet =
        "touch ~/here-$TAO_TASK_ID; until [ $(ls ~ | grep -c here-) = 3 ]; do sleep 0.05; done";
    let report = repo.night(&plan(&["", "", ""]), &format!("{meet}; {HONEST}"), &[]);
    assert_eq!(outcomes(&report), ["verified"; 3]);
    for task in report["tasks"].as_array().unwrap() {
        let (id, commit) = (
            task["id"].as_str().unwrap(),
            task["commit"].as_str().unwrap(),
        );
        assert_eq!(
            repo.git(&["show", "--format=%s", "--name-only", commit]),
            format!("feat: Write {id}\n\n{id}.txt")
        );
    }
    assert_eq!(
        (
            repo.subjects().len(),
            repo.git(&["for-each-ref", "refs/tao"]).as_str()
        ),
        (3, "")
    );
    assert_eq!(repo.git(&["worktree", "list"]).lines().count(), 1);
}

#[test]
fn a_second_failure_blocks_the_task_and_leaves_nothing_on_the_branch() {
    let repo = project();
    let plan = "| ID | Task | Check | Depends |\n|-|-|-|-|\n| 1 | Try | `cat wanted.txt` | |\n| 2 | Follow | | 1 |\n";
    let report = repo.night(
        plan,
        "cat > ~/brief-$TAO_ATTEMPT; echo try >> wrong.txt; echo 'STATUS: DONE'",
        &[],
    );
    assert_eq!(outcomes(&report), ["blocked", "untouched"]);
    assert!(repo.subjects().is_empty());
    assert!(
        reasons(&report, 0).contains("wanted.txt: No such file"),
        "{report}"
    );
    assert_eq!(reasons(&report, 1), "Waits on task 1.");
    assert!(
        !repo.noted("brief-1").contains("No such file")
            && repo.noted("brief-2").contains("No such file")
    );
    assert_eq!(repo.noted("brief-3"), "");
    let kept = report["tasks"][0]["kept"].as_str().unwrap();
    assert_eq!(
        repo.git(&["show", &format!("{kept}:wrong.txt")]),
        "try\ntry"
    );
    assert_eq!(report["tasks"][0]["options"].as_array().unwrap().len(), 3);
}

#[test]
fn a_retry_that_passes_is_verified() {
    let report = project().night(
        &plan(&[""]),
        &format!("[ $TAO_ATTEMPT = 2 ] || exit 3; {HONEST}"),
        &[],
    );
    assert_eq!(outcomes(&report), ["verified"]);
}

#[test]
fn two_tasks_that_pass_alone_and_fail_together_are_not_both_verified() {
    let plan = "| Task | Check |\n|-|-|\n| A | `test -f 1.txt && test ! -f 2.txt` |\n| B | `test -f 2.txt` |\n";
    let in_turn = project().night(plan, HONEST, &["--parallel", "1"]);
    assert_eq!(outcomes(&in_turn), ["confirm", "verified"]);
    assert!(reasons(&in_turn, 0).contains("fails after later tasks"));

    let together = project().night(
        &super::plan(&["", ""]),
        HONEST,
        &["--check", "test ! -f 1.txt -o ! -f 2.txt"],
    );
    let mut outcomes = outcomes(&together);
    outcomes.sort_unstable();
    assert_eq!(outcomes, ["blocked", "verified"]);
}

#[test]
fn a_conflict_is_redone_on_the_new_tip_and_is_no_failure() {
    let repo = project();
    let rows: String = (1..=3)
        .map(|id| format!("| Add {id} | `grep -qx {id} README.md` |\n"))
        .collect();
    let worker =
        "echo $TAO_ATTEMPT >> ~/attempts; echo $TAO_TASK_ID >> README.md; echo 'STATUS: DONE'";
    let report = repo.night(&format!("| Task | Check |\n|-|-|\n{rows}"), worker, &[]);
    assert_eq!(outcomes(&report), ["verified"; 3]);
    assert_eq!(
        repo.git(&["show", &format!("{}:README.md", repo.branch())])
            .lines()
            .count(),
        4
    );
    assert!(repo.noted("attempts").lines().all(|attempt| attempt == "1"));
}

#[test]
fn the_answer_block_decides_between_verified_confirm_and_blocked() {
    let worker = r#"touch $TAO_TASK_ID.txt; case $TAO_TASK_ID in
        1) printf 'STATUS: DONE\nNOTE: renamed a local\nLEFT: fly deploy\n';;
        2) printf 'STATUS: DONE\nASSUMPTION: dates are UTC\n';;
        3) printf 'STATUS: PARTIAL\nREASON: no leap years\n';;
        4) printf 'I would write\n```\nSTATUS: DONE\n```\n';;
        5) printf 'STATUS: BLOCKED\nREASON: no key\nOPTION: use a mock\nOPTION: wait\n'; echo >> ~/tries;;
        6) echo 'STATUS: DONE';;
    esac"#;
    let repo = project();
    let report = repo.night(&plan(&["", "", "", "", "", "2"]), worker, &[]);
    assert_eq!(
        outcomes(&report),
        [
            "verified", "confirm", "confirm", "confirm", "blocked", "verified"
        ]
    );
    assert_eq!(report["tasks"][0]["left"][0]["command"], "fly deploy");
    assert_eq!(reasons(&report, 1), "Decided for you: dates are UTC");
    assert_eq!(
        report["tasks"][4]["options"],
        serde_json::json!(["use a mock", "wait"])
    );
    assert_eq!(repo.noted("tries"), "\n");
    assert!(repo.page("WAKEUP.md").contains("Rests on ⚠️ task 2."));
}

#[test]
fn red_tasks_refused_checks_and_bare_deploys_are_not_touched() {
    let repo = project();
    let plan = "| ID | Task | Check | Depends | Grade |\n|-|-|-|-|-|\n| 1 | Pay | | | red: which provider? |\n\
                | 2 | Refund | | 1 | |\n| 3 | Ship | `git push` | | |\n| 4 | Deploy | | | |\n";
    let report = repo.night(
        plan,
        "echo $TAO_TASK_ID >> ~/ran; printf 'STATUS: DONE\\nLEFT: fly deploy\\n'",
        &[],
    );
    assert_eq!(outcomes(&report), ["untouched"; 4]);
    assert_eq!(repo.noted("ran"), "4\n");
    assert!(
        reasons(&report, 0).contains("which provider?")
            && reasons(&report, 2).contains("no pushing")
    );
    assert!(repo.page("WAKEUP.md").contains("```sh\n  fly deploy\n"));
    assert_eq!(
        repo.try_night(plan, HONEST, &["--check", "npm publish"])
            .json()["code"],
        "refused"
    );
}

#[test]
fn the_plans_own_command_is_left_for_the_user_unless_the_task_is_blocked() {
    let plan = "| Task | Check | Grade | Left |\n|-|-|-|-|\n| Fix | `test -f 1.txt` | | `fly deploy` |\n\
                | Rotate | | red | `./rotate` |\n| Fail | `false` | | `npm publish` |\n";
    let report = project().night(plan, HONEST, &[]);
    let left = [0, 1, 2].map(|task| report["tasks"][task]["left"][0]["command"].as_str());
    assert_eq!(
        (outcomes(&report)[0], left),
        ("verified", [Some("fly deploy"), Some("./rotate"), None])
    );
}

#[test]
fn three_failures_in_a_row_stop_the_night_and_name_the_cause() {
    let repo = project();
    let ran = repo.try_night(
        &plan(&[""; 5]),
        "echo 'error: libfoo is missing' >&2; exit 1",
        &["--parallel", "1"],
    );
    assert_eq!(
        (ran.code, outcomes(&ran.json())),
        (
            1,
            vec!["blocked", "blocked", "blocked", "untouched", "untouched"]
        )
    );
    assert!(
        repo.page("WAKEUP.md")
            .lines()
            .any(|line| line.contains("Likely common cause") && line.contains("libfoo is missing"))
    );

    let resumed = repo.json(&["night", "run", "--agent-cmd", HONEST]);
    assert_eq!(outcomes(&resumed)[3..], ["verified"; 2]);
}

#[test]
fn a_check_sees_only_what_is_committed() {
    let repo = Sandbox::new().repo("project", &[(".gitignore", "*.local\n")]);
    let plan = "| Task | Check |\n|-|-|\n| Hide it | `test -f 1.txt -a -f answer.local` |\n| Look | `test -f 2.txt` |\n";
    let worker =
        format!("ls > ~/seen-$TAO_TASK_ID; [ $TAO_TASK_ID = 2 ] || touch answer.local; {HONEST}");
    assert_eq!(
        outcomes(&repo.night(plan, &worker, &["--parallel", "1"])),
        ["blocked", "verified"]
    );
    assert_eq!(
        repo.noted("seen-2"),
        "",
        "the next worker finds none of the failed work, ignored or not"
    );
}

#[test]
fn commit_hooks_run_and_the_check_sees_what_they_made() {
    let repo = project();
    repo.write_executable(".git/hooks/pre-commit", "#!/bin/sh\n[ ! -f 2.txt ] || { echo no twos; exit 1; }\n[ ! -f 1.txt ] || grep -q tidy 1.txt || { echo tidy > 1.txt; exit 1; }\n");
    let plan =
        "| Task | Check |\n|-|-|\n| One | `grep -q tidy 1.txt` |\n| Two | `test -f 2.txt` |\n";
    let report = repo.night(plan, HONEST, &[]);
    assert_eq!(outcomes(&report), ["verified", "blocked"]);
    assert!(reasons(&report, 1).contains("no twos"));
}

#[test]
fn a_plain_chinese_list_gets_a_chinese_report_and_titles_stay_text() {
    let repo = project();
    repo.night(
        "1. 修复 <b>$(touch x)</b> 的显示问题\n2. 补充使用说明文档\n",
        HONEST,
        &["--parallel", "1"],
    );
    assert_eq!(repo.subjects()[0], "fix: 修复 <b>$(touch x)</b> 的显示问题");
    let page = repo.page("WAKEUP.md");
    assert!(
        page.contains("## ⚠️ 需要你看一眼") && page.contains(r"\<b>$(touch x)\</b>"),
        "{page}"
    );
}

#[test]
fn the_demo_yields_all_four_outcomes() {
    let ran = Sandbox::new()
        .folder("anywhere")
        .tao(&["demo", "--json"])
        .ok()
        .json();
    assert_eq!(
        (outcomes(&ran), &ran["scripted"]),
        (
            vec!["verified", "confirm", "blocked", "untouched"],
            &true.into()
        )
    );
}
