//! Decisions, applying, and the commands at the end of the report.

use super::*;

#[test]
fn decisions_that_unblock_most_come_first_and_an_answer_requeues_on_the_same_branch() {
    let repo = project();
    let worker = format!(
        "cat > ~/brief-$TAO_TASK_ID; case $TAO_TASK_ID in 2|3) grep -q 'use SQLite' ~/brief-$TAO_TASK_ID || {{ echo 'STATUS: BLOCKED'; exit; }};; esac; {HONEST}; \
         [ $TAO_TASK_ID != 1 ] || echo 'ASSUMPTION: UTC'"
    );
    let report = repo.night(&plan(&["", "", "", "3", "4"]), &worker, &[]);
    let queue = |report: &Value| {
        report["decisions"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["id"].as_str().unwrap())
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(
        (queue(&report).as_str(), &report["decisions"][0]["unblocks"]),
        ("3 2 1", &2.into())
    );

    assert_eq!(
        repo.json(&["night", "answer", "3", "--- use SQLite"])["queued"],
        serde_json::json!(["3", "4", "5"])
    );
    repo.tao(&["night", "answer", "2", "--drop"]).ok();
    repo.tao(&["night", "answer", "1", "--accept"]).ok();
    let after = repo.json(&["night", "run"]);
    assert_eq!(
        outcomes(&after),
        ["confirm", "untouched", "verified", "verified", "verified"]
    );
    assert_eq!(
        (&after["branch"], queue(&after).as_str()),
        (&report["branch"], "")
    );
}

#[test]
fn an_answer_lets_a_red_task_run_and_a_landed_one_be_corrected() {
    let repo = project();
    let plan = "| ID | Task | Check | Grade | Depends |\n|-|-|-|-|-|\n| 1 | Pay | `test -f 1.txt` | red | |\n\
                | 2 | Date | `test -f 2.txt` | yellow: assumes UTC | |\n| 3 | Use it | `test -f 3.txt` | | 2 |\n";
    let worker =
        "grep -o 'decided: .*' > $TAO_TASK_ID.txt; echo . >> $TAO_TASK_ID.txt; echo 'STATUS: DONE'";
    assert_eq!(
        outcomes(&repo.night(plan, worker, &[])),
        ["untouched", "confirm", "verified"]
    );
    repo.tao(&["night", "answer", "1", "Stripe"]).ok();
    repo.tao(&[
        "night",
        "answer",
        "2",
        "local time",
        "--check",
        "grep -q local 2.txt",
    ])
    .ok();
    assert_eq!(outcomes(&repo.json(&["night", "run"])), ["verified"; 3]);
    assert_eq!(
        repo.subjects().len(),
        4,
        "the dependant had nothing to change"
    );
    repo.tao(&["apply"]).ok();
    assert_eq!(repo.read("2.txt"), "decided: local time\n.\n");
}

#[test]
fn apply_carries_all_or_some_and_is_harmless_twice() {
    let repo = project();
    repo.night(&plan(&["", "", ""]), HONEST, &["--parallel", "1"]);
    repo.commit("Meanwhile", &[("other", "")]);
    assert_eq!(repo.json(&["apply", "2"])["unapplied"], 2);
    assert!(repo.has("2.txt") && !repo.has("1.txt"));
    assert!(
        repo.tao(&["night", "status"])
            .stdout
            .contains("2 commits not yet applied: tao apply")
    );
    assert_eq!(
        repo.json(&["apply"])["applied"],
        serde_json::json!(["1", "3"])
    );
    assert_eq!(repo.tao(&["apply"]).ok().stdout, "nothing to apply\n");
    assert_eq!(
        repo.git(&["log", "--format=%an %s"]),
        "Test feat: Write 3\nTest feat: Write 1\nTest feat: Write 2\nTest Meanwhile\nTest Start"
    );
    assert_eq!(repo.tao(&["apply", "9"]).code, 1);
}

#[test]
fn apply_changes_nothing_unless_it_can_do_so_cleanly() {
    let repo = project();
    repo.night(&plan(&["", ""]), HONEST, &["--parallel", "1"]);
    let refuses = |code: &str| {
        let before = (repo.fingerprint(), repo.git(&["rev-parse", "HEAD"]));
        assert_eq!(repo.tao(&["apply", "--json"]).json()["code"], code);
        assert_eq!(
            (repo.fingerprint(), repo.git(&["rev-parse", "HEAD"])),
            before
        );
    };
    repo.write("2.txt", "my own\n");
    refuses("dirty");
    repo.write(".gitignore", "2.txt\n");
    refuses("dirty");
    repo.commit("My own", &[(".gitignore", "")]);
    refuses("conflict");
}

#[test]
fn work_merged_by_hand_no_longer_waits() {
    let repo = project();
    repo.night(&plan(&[""]), HONEST, &[]);
    repo.git(&["merge", "--quiet", &repo.branch()]);
    assert_eq!(repo.report()["unapplied"], 0);
}

#[test]
fn the_reports_commands_work_when_pasted() {
    let mut sandbox = Sandbox::new();
    sandbox.prefer(std::path::Path::new(TAO).parent().unwrap());
    for has_git in [true, false] {
        let name = format!("my 项目 {has_git}");
        let repo = if has_git {
            sandbox.repo(&name, &[])
        } else {
            sandbox.folder(&name)
        };
        repo.night(&plan(&["", ""]), HONEST, &["--parallel", "1"]);
        let page = repo.page("WAKEUP.md");
        let commands: Vec<&str> = page
            .split("## What next")
            .nth(1)
            .unwrap()
            .split('`')
            .skip(1)
            .step_by(2)
            .collect();
        let [review, apply, revert, drop] = commands[..] else {
            panic!("{page}")
        };
        assert!(repo.sh(review).ok().stdout.contains("+++ b/2.txt"));
        repo.sh(revert).ok();
        repo.sh(apply).ok();
        assert!(repo.has("1.txt") && !repo.has("2.txt"));
        assert_eq!(outcomes(&repo.report()), ["verified", "untouched"]);
        assert!(repo.sh(drop).ok().stdout.starts_with("dropped night/"));
        assert!(repo.has("1.txt"));
    }
}

#[test]
fn a_task_reverted_after_applying_is_undone_by_the_next_apply() {
    let repo = project();
    repo.night(&plan(&["", ""]), HONEST, &[]);
    for command in [&["apply"][..], &["night", "revert", "1"], &["apply"]] {
        repo.tao(command).ok();
    }
    assert!(!repo.has("1.txt") && repo.has("2.txt"));
}

#[test]
fn a_branch_that_the_user_has_checked_out_is_not_moved() {
    let repo = project();
    repo.night(&plan(&[""]), "echo 'STATUS: BLOCKED'", &[]);
    repo.git(&["switch", "--quiet", &repo.branch()]);
    repo.tao(&["night", "answer", "1", "go"]).ok();
    assert_eq!(
        repo.tao(&["night", "run", "--json", "--agent-cmd", HONEST])
            .json()["code"],
        "branch_in_use"
    );
}

#[test]
fn looking_at_the_night_applies_nothing_and_a_rewritten_one_is_left_to_git() {
    let repo = project();
    repo.night(&plan(&[""]), HONEST, &[]);
    let branch = repo.branch();
    repo.git(&["switch", "--quiet", "--create", "look", &branch]);
    assert_eq!(repo.report()["unapplied"], 0);
    repo.git(&["switch", "--quiet", "main"]);
    assert_eq!(repo.report()["unapplied"], 1);

    repo.sh(&format!(
        "git switch -q {branch} && git commit -q --amend -m Mine && git switch -q main"
    ))
    .ok();
    repo.sh(repo.tao(&["apply", "--json"]).json()["next"]
        .as_str()
        .unwrap())
        .ok();
    assert!(repo.has("1.txt"));
}

#[test]
fn an_earlier_nights_work_is_named_and_applied_only_by_name() {
    let repo = project();
    repo.git(&["config", "branch.main.mergeOptions", "--squash"]);
    let first = repo.night(&plan(&[""]), HONEST, &[])["branch"]
        .as_str()
        .unwrap()
        .to_owned();
    repo.night(&plan(&[""]), "echo 'STATUS: BLOCKED'", &[]);
    assert!(
        repo.tao(&["apply"])
            .ok()
            .stdout
            .ends_with(&format!("tao apply --from {first}\n"))
    );
    repo.tao(&["apply", "--from", &first]).ok();
    assert_eq!(repo.git(&["log", "-1", "--format=%s"]), "feat: Write 1");
}

#[test]
fn a_queued_task_that_is_accepted_is_skipped() {
    let repo = project();
    repo.tao_fed(&["night", "start", "-"], &plan(&["", ""]))
        .ok();
    repo.tao(&["night", "answer", "2", "--accept"]).ok();
    let report = repo.json(&["night", "run", "--agent-cmd", HONEST]);
    assert_eq!(
        (outcomes(&report), reasons(&report, 1).as_str()),
        (vec!["verified", "untouched"], "You skipped it.")
    );
}

#[test]
fn a_standing_branch_that_outlives_its_run_is_still_applied_whole() {
    let repo = project();
    let todo = |title| {
        repo.tao(&["todo", "add", title]).ok();
        repo.tao(&["todo", "run", "--agent-cmd", HONEST]).ok();
    };
    todo("First");
    repo.sh("rm -r .git/tao/runs/todo").ok();
    todo("Second");
    repo.tao(&["apply"]).ok();
    assert!(repo.has("T001.txt") && repo.has("T002.txt"));
}

#[test]
fn accepting_a_task_that_did_not_land_says_that_it_stays_undone() {
    let plan = "| ID | Task | Grade |\n|-|-|-|\n| 1 | Try | |\n| 2 | Pay | red |\n| 3 | Guess | yellow |\n";
    let worker = format!("{HONEST}; [ $TAO_TASK_ID != 1 ] || echo 'STATUS: BLOCKED'");
    for (language, undone, accepted) in [
        ("en", "nothing has landed", "you accepted it"),
        ("zh", "没有任何提交", "你已接受"),
    ] {
        let repo = project();
        let report = repo.night(plan, &worker, &["--lang", language]);
        let accept = |id| repo.tao(&["night", "answer", id, "--accept"]).ok().stdout;
        let (blocked, red) = (accept("1"), accept("2"));
        assert!(
            blocked.starts_with("⛔ 1") && blocked.contains(undone),
            "{blocked}"
        );
        assert!(blocked.contains(report["tasks"][0]["kept"].as_str().unwrap()));
        assert!(red.starts_with("🚫 2") && red.contains(undone), "{red}");
        assert!(accept("3").contains(accepted));
        let page = repo.page("WAKEUP.md");
        let count = |words| page.matches(words).count();
        assert_eq!((count(undone), count(accepted)), (2, 1), "{page}");
    }
}

#[test]
fn a_mistyped_flag_is_never_taken_for_text() {
    let repo = project();
    repo.night(&plan(&[""]), "echo 'STATUS: BLOCKED'", &[]);
    for command in [
        "night answer 1 --acept",
        "night answer 1 -accept",
        "night answer 1 —drop",
        "night answer 1 --chek=true",
        "loop answer project 1 --acept",
        "todo add --stdn",
        "yushio take --detials",
        "yushio note --too",
    ] {
        let ran = repo.tao(&command.split(' ').collect::<Vec<_>>());
        assert!(
            ran.code == 2 && ran.stderr.contains("looks like a flag"),
            "{command}: {ran:?}"
        );
    }
    assert_eq!(outcomes(&repo.report()), ["blocked"]);
    for text in [&["--", "--force"][..], &["--force is fine here"], &["-1"]] {
        let answered = repo.json(&[&["night", "answer", "1"], text].concat());
        assert_eq!(answered["queued"][0], "1");
    }
}
