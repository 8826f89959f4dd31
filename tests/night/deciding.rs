//! Every choice that a report offers does what it says.

use std::path::Path;

use serde_json::json;

use super::*;

const EVERY_OUTCOME: &str = "\
| ID | Task | Check | Depends | Grade | Kind | Left |
|-|-|-|-|-|-|-|
| ok | Write it | `test -f ok.txt` | | | | `touch deployed` |
| assumed | Guess | `test -f assumed.txt` | | | | |
| partial | Do half | `test -f partial.txt` | | | | |
| gaveup | Need a key | `test -f gaveup.txt` | | | | |
| failed | Miss the mark | `test -f missing.txt` | | | | |
| red | Pay | `test -f red.txt` | | red: which provider? | | |
| held | Remove old | `test ! -f old` | | | | |
| waits | Follow | `test -f waits.txt` | held | | | |
| refused | Ship | `git push` | | | | |
| review | Look | | | | review | |
";

const WORKER: &str = r#"cat > ~/brief-$TAO_TASK_ID; echo $TAO_TASK_ID >> ~/workers
    [ $TAO_TASK_ID = review ] || echo x >> $TAO_TASK_ID.txt
    case $TAO_TASK_ID in
        assumed) printf 'STATUS: DONE\nASSUMPTION: UTC\n';;
        partial) printf 'STATUS: PARTIAL\nREASON: no leap years\n';;
        gaveup) printf "STATUS: BLOCKED\nREASON: no key\nOPTION: keep the work as it is\nOPTION: use Bob's \$mock\nOPTION: Drop it\n";;
        held) rm old; echo 'STATUS: DONE';;
        review) printf 'Looks wrong.\nVERDICT: FAIL\nSTATUS: DONE\n';;
        *) echo 'STATUS: DONE';;
    esac"#;

/// A finished night, with tao on the PATH of the shell that commands are pasted into.
fn morning(plan: &str) -> Folder {
    let mut sandbox = Sandbox::new();
    sandbox.prefer(Path::new(TAO).parent().unwrap());
    let repo = sandbox.repo("my project", &[("old", "Old\n")]);
    repo.night(plan, WORKER, &[]);
    repo
}

/// The rows of [`EVERY_OUTCOME`] with these IDs.
fn only(ids: &[&str]) -> String {
    let is_wanted = |row: &&str| ids.iter().any(|id| row.starts_with(&format!("| {id} |")));
    let rows = EVERY_OUTCOME.lines().filter(is_wanted);
    let lines: Vec<&str> = EVERY_OUTCOME.lines().take(2).chain(rows).collect();
    lines.join("\n")
}

fn entry(report: &Value, id: &str) -> Value {
    let mut tasks = report["tasks"].as_array().unwrap().iter();
    tasks.find(|task| task["id"] == id).unwrap().clone()
}

fn kinds(task: &Value) -> String {
    let actions = task["actions"].as_array().unwrap().iter();
    let kinds: Vec<&str> = actions.map(|it| it["kind"].as_str().unwrap()).collect();
    kinds.join(" ")
}

fn is_on_branch(repo: &Folder, path: &str) -> bool {
    let files = repo.git(&["ls-tree", "--name-only", &repo.branch()]);
    files.lines().any(|file| file == path)
}

/// Runs `act` and then puts the run back as it was, so that one night serves for every choice.
fn and_back(repo: &Folder, act: impl FnOnce()) {
    repo.sh("cp -Rp .git ../saved").ok();
    act();
    repo.sh("rm -rf .git && mv ../saved .git && git reset -q --hard && git clean -qfd")
        .ok();
}

#[test]
fn every_option_and_every_printed_command_does_what_it_says() {
    let repo = morning(EVERY_OUTCOME);
    let (report, page) = (repo.report(), repo.page("WAKEUP.md"));
    let status = repo.tao(&["night", "status"]).ok().stdout;
    let mut offered = Vec::new();
    for task in report["tasks"].as_array().unwrap() {
        offered.push(format!("{}: {}", task["id"].as_str().unwrap(), kinds(task)));
    }
    assert_eq!(
        offered,
        [
            "ok: redo revert",
            "assumed: accept redo revert",
            "partial: redo accept redo revert",
            "gaveup: redo redo take accept drop",
            "failed: redo take accept drop",
            "red: redo accept drop",
            "held: take redo accept drop",
            "waits: redo accept drop",
            "refused: redo accept drop",
            "review: accept redo drop",
        ]
    );
    for decision in report["decisions"].as_array().unwrap() {
        for (place, action) in decision["actions"].as_array().unwrap().iter().enumerate() {
            let command = action["command"].as_str().unwrap();
            assert!(
                page.contains(command) && status.contains(command),
                "{command}"
            );
            assert_eq!(decision["options"][place], action["label"]);
        }
    }

    let workers = repo.noted("workers");
    for task in report["tasks"].as_array().unwrap() {
        for action in task["actions"].as_array().unwrap() {
            and_back(&repo, || carry_out(&repo, task, action));
        }
    }
    assert_eq!(repo.noted("workers"), workers, "an answer starts no worker");

    let spans = page.split('`').skip(1).step_by(2);
    let is_command = |span: &&str| span.starts_with("tao ") || span.starts_with("git ");
    let mut others: Vec<&str> = spans.filter(is_command).collect();
    others.retain(|span| !span.contains(" answer ") && *span != "git push");
    assert!(others.len() >= 7, "{page}");
    for command in others {
        and_back(&repo, || drop(repo.sh(command).ok()));
    }
    assert!(page.contains("```sh\n  touch deployed\n"), "{page}");
}

/// Pastes an action's command, checks what became of the task, and undoes it where that is offered.
fn carry_out(repo: &Folder, before: &Value, action: &Value) {
    let (id, pasted) = (
        before["id"].as_str().unwrap(),
        action["command"].as_str().unwrap(),
    );
    if !action["needs"].is_null() {
        assert_eq!(repo.sh(pasted).code, 2, "{pasted}");
    }
    repo.sh(&pasted
        .replace("YOUR WORDS", "use tabs")
        .replace("NEW CHECK", "true"))
        .ok();
    let after = entry(&repo.report(), id);
    let (status, file) = (after["status"].as_str().unwrap(), format!("{id}.txt"));
    assert_ne!(after["revision"], before["revision"], "{pasted}");
    match action["kind"].as_str().unwrap() {
        "redo" => {
            let expected = if id == "waits" { "held" } else { "queued" };
            return assert_eq!(status, expected, "{pasted}");
        }
        "take" => {
            let expected = if id == "held" { "verified" } else { "accepted" };
            assert_eq!(status, expected, "{pasted}");
            return assert!(is_on_branch(repo, &file), "{pasted}");
        }
        "accept" => assert_eq!(
            (&after["accepted"], &after["commit"]),
            (&json!(true), &before["commit"])
        ),
        _ => assert!(
            status == "cancelled" && !is_on_branch(repo, &file),
            "{pasted}"
        ),
    }

    let mut actions = after["actions"].as_array().unwrap().iter();
    let undo = actions.find(|it| it["kind"] == "undo").expect(pasted);
    repo.sh(undo["command"].as_str().unwrap()).ok();
    let restored = entry(&repo.report(), id);
    for field in ["status", "reasons", "actions", "size"] {
        assert_eq!(restored[field], before[field], "{pasted}");
    }
    assert_eq!(is_on_branch(repo, &file), !before["commit"].is_null());
}

#[test]
fn a_worker_gets_the_chosen_words_or_the_fault_and_never_the_name_of_a_choice() {
    let repo = morning(&only(&["partial", "gaveup"]));
    for choice in ["Drop it", "keep the work as it is", "放弃这个任务", " "] {
        assert_eq!(repo.tao(&["night", "answer", "gaveup", choice]).code, 2);
    }
    for decision in repo.report()["decisions"].as_array().unwrap() {
        let recommended = decision["actions"][0]["command"].as_str().unwrap();
        let printed = repo.sh(recommended).ok().stdout;
        assert!(printed.trim_end().ends_with(" run"), "{printed}");
    }
    repo.tao(&["night", "run"]).ok();
    assert!(
        repo.noted("brief-gaveup")
            .contains("decided: use Bob's $mock\n")
    );
    assert!(repo.noted("brief-partial").contains("no leap years"));
}

#[test]
fn a_deletion_is_proved_once_and_held_until_it_is_taken() {
    let repo = morning(&only(&["held", "waits"]));
    let report = repo.report();
    assert_eq!(outcomes(&report), ["untouched"; 2]);
    assert_eq!(repo.noted("workers"), "held\n");
    assert!(reasons(&report, 0).contains("it deletes `old`"));
    assert!(report["tasks"][0]["proof"].is_string());
    assert_eq!(report["decisions"][0]["unblocks"], 1);
    assert!(repo.subjects().is_empty());

    let taken = repo.json(&["night", "answer", "held", "--take"]);
    assert_eq!(
        (&taken["outcome"], &taken["queued"]),
        (&json!("verified"), &json!(["waits"]))
    );
    repo.sh(taken["next"].as_str().unwrap()).ok();
    assert_eq!(repo.noted("workers"), "held\nwaits\n");
    repo.tao(&["apply"]).ok();
    assert!(!repo.has("old") && repo.has("waits.txt"));
    assert_eq!(repo.git(&["worktree", "list"]).lines().count(), 1);
}

#[test]
fn an_attempt_that_fails_on_the_tip_is_not_taken() {
    let repo = project();
    let worker = "echo x > $TAO_TASK_ID.txt; [ $TAO_TASK_ID = 1 ] && echo 'STATUS: BLOCKED' || echo 'STATUS: DONE'";
    let flags = [
        "--parallel",
        "1",
        "--check",
        "test ! -f 1.txt -o ! -f 2.txt",
    ];
    let before = repo.night(&plan(&["", ""]), worker, &flags);
    for flags in [&["--take"][..], &["--take", "--without-check"]] {
        let ran = repo.tao(&[&["night", "answer", "1", "--json"], flags].concat());
        assert_eq!((ran.code, &ran.json()["code"]), (1, &json!("not_taken")));
    }
    assert_eq!(repo.report()["tasks"], before["tasks"]);
    assert!(!is_on_branch(&repo, "1.txt"));
}

#[test]
fn an_answer_to_a_task_that_has_changed_since_is_refused() {
    let repo = morning(&only(&["assumed"]));
    let seen = repo.report()["decisions"][0]["revision"].to_string();
    let answer = |flag| {
        repo.tao(&[
            "night",
            "answer",
            "assumed",
            flag,
            "--revision",
            &seen,
            "--json",
        ])
    };
    answer("--accept").ok();
    for flag in ["--drop", "--retry", "--undo"] {
        assert_eq!(answer(flag).json()["code"], "stale");
    }
    assert_eq!(repo.report()["tasks"][0]["status"], "accepted");
}

#[test]
fn undoing_a_revert_restores_the_tasks_that_were_built_on_it() {
    let repo = project();
    repo.night(&plan(&["", "1"]), HONEST, &[]);
    let reverted = repo.json(&["night", "revert", "1"]);
    assert_eq!(outcomes(&reverted), ["untouched", "confirm"]);
    repo.tao(&["night", "answer", "1", "--undo"]).ok();
    assert_eq!(outcomes(&repo.report()), ["verified"; 2]);
    repo.tao(&["apply"]).ok();
    assert_eq!(repo.read("1.txt"), "1\n");
}

#[test]
fn bedtime_names_the_tasks_that_may_be_held() {
    let plan = "1. Delete scripts/old.sh\n2. Remove the extra space\n3. 给 CI 加上缓存\n4. Fix the precision\n";
    let said = project().tao_fed(&["night", "start", "-", "--lang", "en"], plan);
    let said = said.ok().stdout;
    assert!(said.contains("That may be task 1, 3, and"), "{said}");
}

#[test]
fn commands_are_left_once_and_work_after_the_worktrees_are_gone() {
    let mut sandbox = Sandbox::new();
    sandbox.prefer(Path::new(TAO).parent().unwrap());
    let repo = sandbox.repo("my project", &[("ship.sh", "touch shipped\n")]);
    let worker = format!(
        r#"{HONEST}; echo "LEFT: cd '$PWD' && sh '$PWD/ship.sh'"
        [ $TAO_TASK_ID != 2 ] || echo 'LEFT: git add -A && git push origin HEAD:main'"#
    );
    repo.night(&plan(&["", "1", ""]), &worker, &[]);
    let status = repo.tao(&["night", "status"]).ok().stdout;
    let left: Vec<&str> = status
        .lines()
        .filter_map(|line| line.strip_prefix("left for you: "))
        .collect();
    let [ship, push] = left[..] else {
        panic!("{status}")
    };
    repo.sh(ship).ok();
    assert!(repo.has("shipped"));
    repo.sh(push).ok();
    let branch = format!("{}-task-2", repo.branch());
    assert_eq!(
        repo.git(&["diff", "--name-only", "main", &branch]),
        "1.txt\n2.txt"
    );
}

#[test]
fn tasks_are_added_to_a_night_under_way_and_to_one_that_is_over() {
    let repo = project();
    let worker = format!("touch ~/began; until [ -f ~/go ]; do sleep 0.05; done; {HONEST}");
    let mut night = repo.spawn_night(&plan(&[""]), &worker, &[]);
    repo.sh("until [ -f ~/began ]; do sleep 0.05; done").ok();
    let add = |plan: &str| repo.tao_fed(&["night", "add", "-", "--json"], plan).json();
    let table = |row| format!("| ID | Task | Check | Depends |\n|-|-|-|-|\n{row}\n");

    let added = add(&table("| 2 | Follow | `test -f 1.txt -a -f 2.txt` | 1 |"));
    let clash = add(&table("| 1 | Another | | |"));
    let unknown = add(&table("| 3 | Lost | | 9 |"));
    let again = add(&plan(&[""]));
    repo.sh("touch ~/go").ok();
    assert!(night.wait().unwrap().success());
    assert_eq!(
        (&added["added"], &added["next"]),
        (&json!(["2"]), &json!(null))
    );
    assert_eq!([&clash["code"], &unknown["code"]], ["id_in_use", "no_task"]);
    assert_eq!(again["added"], json!([]));
    assert_eq!(outcomes(&repo.report()), ["verified"; 2]);

    assert_eq!(
        add("1. Write three\n2. Write four\n")["added"],
        json!(["3", "4"])
    );
    assert_eq!(
        add("- [ ] Write four\n- [ ] Write five\n")["added"],
        json!(["5"])
    );
    repo.tao(&["night", "run"]).ok();
    assert_eq!(repo.subjects().len(), 5);
}
