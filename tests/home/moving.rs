//! A work branch follows the user's, and sees what they have taken by hand.

use serde_json::json;

use super::*;

const ADD_A_LINE: &str = "echo task >> notes.md";

fn commit_a_conflict(repo: &Folder) {
    repo.sh("echo mine >> notes.md && git commit -qam Mine")
        .ok();
}

fn subjects(repo: &Folder, range: &str) -> String {
    repo.git(&["log", "--reverse", "--format=%s", range])
}

#[test]
fn a_standing_branch_is_the_users_commit_and_the_unapplied_tasks() {
    let repo = project();
    repo.git(&["switch", "-qc", "experiment"]);
    repo.commit("Experiment", &[("helper.sh", "echo hi\n")]);
    repo.todo("T001", "echo a > a.md");
    repo.sh("git switch -q main && git branch -qD experiment")
        .ok();
    repo.commit("Go on", &[("other", "")]);
    repo.todo("T002", "ls > seen.md");

    assert_eq!(
        subjects(&repo, "main...tao/todo"),
        "docs: Do T001\ndocs: Do T002"
    );
    let seen = repo.git(&["show", "tao/todo:seen.md"]);
    assert!(seen.contains("other") && !seen.contains("helper"), "{seen}");
    let report = repo.json(&["todo", "report"]);
    assert_eq!(
        report["tasks"][0]["commit"],
        repo.git(&["rev-parse", "tao/todo^"])
    );
    assert_eq!(report["base"], repo.git(&["rev-parse", "main"]));
}

#[test]
fn applied_work_that_the_user_threw_away_comes_back_only_by_name() {
    let repo = project();
    repo.todo("T001", "echo a > a.md");
    repo.sh(&format!(
        "{} apply && git reset -q --hard HEAD^",
        crate::support::TAO
    ))
    .ok();
    repo.todo("T002", "echo b > b.md");
    repo.sh("git reflog expire --expire=now --all && git gc -q --prune=now")
        .ok();
    assert_eq!(repo.json(&["apply"])["applied"], json!(["T002"]));
    assert_eq!(repo.json(&["apply", "T001"])["applied"], json!(["T001"]));
    repo.commit("Reword it", &[("a.md", "better\n")]);
    assert_eq!(repo.json(&["apply", "T001"])["applied"], json!([]));
}

#[test]
fn a_worker_resolves_a_todo_that_conflicts_and_then_those_that_rest_on_it() {
    let repo = project();
    repo.todo("T001", ADD_A_LINE);
    repo.todo("T002", "echo second >> notes.md");
    repo.todo("T003", "echo c > c.md");
    commit_a_conflict(&repo);
    let summary = repo.run_todos();

    assert_eq!(repo.starts(), "T001 T002 T003 T001 T002", "{summary}");
    assert_eq!(summary["tasks"].as_array().unwrap().len(), 2, "{summary}");
    let brief = repo.read("../home/brief-T001");
    assert!(brief.contains("conflict with it in notes.md"), "{brief}");
    assert_eq!(
        repo.json(&["apply"])["applied"],
        json!(["T003", "T001", "T002"])
    );
    assert_eq!(repo.read("notes.md"), "one\nmine\ntask\nsecond\n");
}

#[test]
fn a_todo_that_the_first_release_ticked_is_redone_after_a_conflict() {
    const JOURNAL: &str = ".git/tao/runs/todo/journal.jsonl";
    let repo = project();
    repo.todo("T001", ADD_A_LINE);
    // It filed only an outcome, and with no status.
    let journal = repo.read(JOURNAL);
    let mut lines: Vec<&str> = journal.split_inclusive('\n').collect();
    lines.retain(|line| !line.contains(r#""filed""#) || line.contains(r#""status":"done""#));
    repo.write(
        JOURNAL,
        lines
            .concat()
            .replace(r#""T001","status":"done""#, r#""T001""#),
    );
    commit_a_conflict(&repo);
    repo.tao(&["apply", "--resolve"]);
    repo.run_todos();
    assert_eq!(repo.json(&["apply"])["applied"], json!(["T001"]));
    assert_eq!(repo.read("notes.md"), "one\nmine\ntask\n");
}

#[test]
fn a_list_that_is_moved_away_to_be_saved_cancels_nothing() {
    let repo = project();
    let list = repo
        .path
        .join("contexts/todo/TODO.md")
        .display()
        .to_string();
    let saves = format!("sleep 1; mv {list} ~/saved && sleep 0.3 && mv ~/saved {list}");
    repo.todo("T001", &format!("{saves} && sleep 1 && echo b > b.md"));
    assert_eq!(repo.unapplied("todo"), 1);
}

#[test]
fn a_conflict_that_comes_up_during_a_run_is_resolved_in_it() {
    let repo = project();
    let user = format!(
        "cd {}; echo mine >> notes.md; git commit -qam Mine",
        repo.path.display()
    );
    repo.teach("T001", ADD_A_LINE);
    repo.teach(
        "T002",
        &format!("echo b > b.md; (env -i HOME=$HOME PATH=$PATH sh -c '{user}')"),
    );
    repo.tao(&["todo", "add", "First"]).ok();
    repo.tao(&["todo", "add", "Second"]).ok();
    repo.todo("T003", "echo c > c.md");
    assert_eq!(repo.starts(), "T001 T002 T001 T003");
    repo.tao(&["apply"]).ok();
    assert_eq!(repo.read("notes.md"), "one\nmine\ntask\n");
}

#[test]
fn a_conflict_that_no_worker_resolves_is_a_decision_and_the_work_is_kept() {
    let repo = project();
    repo.todo("T001", ADD_A_LINE);
    let landed = repo.git(&["rev-parse", "tao/todo"]);
    commit_a_conflict(&repo);
    repo.teach("T001", "echo 'STATUS: BLOCKED'");
    repo.run_todos();

    assert_eq!(repo.json(&["todo", "show", "T001"])["status"], "blocked");
    assert_eq!(
        repo.json(&["apply"])["resolving"]["undecided"],
        json!(["T001"])
    );
    assert!(repo.git(&["for-each-ref", "refs/tao"]).contains(&landed));
    repo.teach("T001", ADD_A_LINE);
    repo.tao(&["todo", "answer", "T001", "Keep both lines"])
        .ok();
    repo.run_todos();
    assert!(repo.read("../home/brief-T001").contains(&landed[..8]));
    repo.tao(&["apply"]).ok();
    assert_eq!(repo.read("notes.md"), "one\nmine\ntask\n");
}

#[test]
fn the_loop_resolves_a_conflict_and_its_cell_ends_as_done() {
    let repo = project();
    let plan = "| ID | Task | Status |\n|-|-|-|\n| A1 | Add a line | pending |\n";
    repo.commit("Plan", &[("docs/loop-plan.md", plan)]);
    repo.teach("A1", ADD_A_LINE);
    repo.tao(&["loop", "discover", "--root", "."]).ok();
    let work = || {
        repo.tao(&["loop", "loop", "--all", "--agent-cmd", WORKER])
            .ok()
    };
    work();
    commit_a_conflict(&repo);
    assert_eq!(repo.json(&["apply", "--resolve"])["next"], "tao loop up");
    work();
    repo.tao(&["apply"]).ok();
    assert_eq!(repo.read("notes.md"), "one\nmine\ntask\n");
    assert_eq!(
        repo.read("docs/loop-plan.md"),
        plan.replace("pending", "done")
    );
}

#[test]
fn a_night_offers_a_worker_for_a_conflict_and_proves_the_task_again() {
    let repo = project_on(&with_tao_on_path());
    let proved = "echo 'echo task' >> greet.sh; echo 'sh greet.sh | grep -q task' > tests/1.sh";
    let flags = ["--check", "sh test.sh", "--parallel", "1"];
    repo.night(&[proved, "echo b > b.md"], &flags);
    repo.commit("Mine", &[("greet.sh", "echo mine\n")]);

    let refusal = repo.refusal(&[]);
    let offer = refusal["next"].as_str().unwrap().split('`').nth(1).unwrap();
    let queued = repo.sh(&format!("{offer} --json")).ok().json();
    assert_eq!(queued["queued"], json!(["1"]));
    let report = repo
        .sh(&format!("{} --json", queued["next"].as_str().unwrap()))
        .ok()
        .json();
    assert_eq!(report["tasks"][0]["outcome"], "verified", "{report}");
    assert_eq!(repo.starts(), "1 2 1");
    assert_eq!(repo.json(&["apply"])["applied"], json!(["2", "1"]));
    assert_eq!(repo.read("greet.sh"), "echo mine\necho task\n");
}

#[test]
fn following_the_hint_to_resolve_by_hand_gets_the_work_home() {
    for (resolution, finish) in [
        (
            "one mine task",
            "GIT_EDITOR=true git cherry-pick --continue",
        ),
        ("both-in-other-words", "git commit -qm 'Take it in'"),
    ] {
        let repo = project_on(&with_tao_on_path());
        repo.night(
            &["echo a > a.md", ADD_A_LINE, "echo c > c.md"],
            &ONE_AT_A_TIME,
        );
        commit_a_conflict(&repo);
        let refusal = repo.refusal(&[]);
        let hint = refusal["next"].as_str().unwrap();
        assert_eq!(repo.sh(hint.split_once("yourself: ").unwrap().1).code, 1);
        repo.sh(&format!(
            "printf '%s\\n' {resolution} > notes.md && git add . && {finish}"
        ))
        .ok();
        assert_eq!(repo.json(&["apply"])["applied"], json!(["3"]), "{finish}");
        assert_eq!(repo.unapplied("night"), 0);
    }
}

#[test]
fn work_counts_as_applied_however_the_user_took_it() {
    let start = project();
    let rewrite = "printf 'one\\nrewritten\\n' > notes.md";
    let report = start.night(&[ADD_A_LINE, rewrite, "echo c > c.md"], &ONE_AT_A_TIME);
    start.commit("Meanwhile", &[("other", "")]);
    start.sh("cp -a . ../saved").ok();
    let edit = "echo edited > notes.md && git commit -qam Edit";
    for (how, left) in [
        ("git cherry-pick ..$B".to_owned(), 0),
        (format!("git cherry-pick $B~2 && {edit}"), 2),
        (
            format!("git merge --squash $B && git commit -qm All && {edit}"),
            0,
        ),
        (
            "git merge --squash $B^ && git commit -qm Some".to_owned(),
            1,
        ),
        (
            "git checkout $B c.md && git commit -q --amend -m Both".to_owned(),
            2,
        ),
        (
            "printf 'one\\nmine\\ntask\\n' > notes.md && git commit -qam Typed".to_owned(),
            2,
        ),
        // The same words in another place are another change.
        (
            "printf 'task\\none\\n' > notes.md && git commit -qam Elsewhere".to_owned(),
            3,
        ),
        (
            "git cherry-pick $B && git reset -q --hard HEAD^".to_owned(),
            3,
        ),
    ] {
        start
            .sh("find . -mindepth 1 -delete; cp -a ../saved/. .")
            .ok();
        start.sh(&format!("B={}; {how}", report["branch"])).ok();
        assert_eq!(start.unapplied("night"), left, "{how}");
    }
}

#[test]
fn a_branch_from_before_a_mistake_has_not_taken_its_correction() {
    let repo = project();
    repo.git(&["branch", "old"]);
    repo.commit("Slip", &[("notes.md", "one\nslip\n")]);
    repo.todo("T001", "echo one > notes.md");
    repo.git(&["switch", "-q", "old"]);
    repo.commit("Top", &[("notes.md", "top\none\n")]);
    repo.todo("T002", "echo b > b.md");
    repo.git(&["merge", "-q", "--no-edit", "main"]);
    repo.tao(&["apply"]).ok();
    assert_eq!(repo.read("notes.md"), "top\none\n");
}

#[test]
fn a_commit_made_by_hand_on_a_standing_branch_is_kept_and_named() {
    let repo = project();
    repo.todo("T001", "echo a > a.md");
    repo.git(&["switch", "-q", "tao/todo"]);
    repo.commit("By hand", &[("mine", "")]);
    repo.git(&["switch", "-q", "main"]);
    repo.todo("T002", "echo b > b.md");
    let kept = repo.git(&[
        "for-each-ref",
        "--format=%(refname)",
        "refs/tao/todo/by-hand*",
    ]);
    assert_eq!(subjects(&repo, &format!("tao/todo..{kept}")), "By hand");
    assert!(repo.tao(&["todo", "report"]).stdout.contains(&kept));
}

#[test]
fn a_rebuild_that_was_cut_short_before_the_branch_moved_is_finished() {
    let repo = project();
    repo.todo("T001", "echo a > a.md");
    let old = repo.git(&["rev-parse", "tao/todo"]);
    repo.commit("Go on", &[("other", "")]);
    repo.tao(&["apply", "--resolve"]).ok();
    repo.git(&["update-ref", "refs/heads/tao/todo", &old]);
    repo.todo("T002", "echo b > b.md");
    assert_eq!(
        subjects(&repo, "main...tao/todo"),
        "docs: Do T001\ndocs: Do T002"
    );
    assert!(!repo.git(&["for-each-ref"]).contains("by-hand"));
}

/// tao 0.1.0 merged the user's commits into a standing branch, and noted each in the journal.
#[test]
fn a_standing_branch_that_holds_the_releases_merges_resumes_and_applies() {
    for resumes in [false, true] {
        let repo = project();
        repo.todo("T001", "echo a > a.md");
        repo.commit("Abandoned", &[("abandoned", "")]);
        repo.sh(r#"tree=$(git merge-tree --write-tree tao/todo main)
            git branch -f tao/todo $(git commit-tree $tree -p tao/todo -p main -m "tao: take in the user's branch")
            echo '{"at":"2027-01-02T00:00:00Z","event":{"took_in":"'$(git rev-parse main)'"}}' >> .git/tao/runs/todo/journal.jsonl
            git reset -q --hard HEAD^"#)
            .ok();
        if resumes {
            repo.todo("T002", "echo b > b.md");
            assert_eq!(
                subjects(&repo, "main...tao/todo"),
                "docs: Do T001\ndocs: Do T002"
            );
            assert!(!repo.git(&["for-each-ref"]).contains("by-hand"));
        }
        repo.tao(&["apply"]).ok();
        assert!(repo.has("a.md") && repo.has("b.md") == resumes && !repo.has("abandoned"));
    }
}

#[test]
fn one_ref_keeps_the_applied_commits_of_every_rebuild() {
    let repo = project();
    for id in ["T001", "T002", "T003"] {
        repo.todo(id, &format!("echo {id} > {id}.md"));
        repo.tao(&["apply"]).ok();
        repo.git(&["reset", "-q", "--hard", "HEAD^"]);
    }
    repo.todo("T004", "echo d > d.md");
    assert_eq!(
        repo.git(&["for-each-ref", "--format=%(refname)", "refs/tao"]),
        "refs/tao/todo/archive"
    );
    repo.sh("git reflog expire --expire=now --all && git gc -q --prune=now")
        .ok();
    let applied = repo.json(&["apply", "T001", "T002", "T003"]);
    assert_eq!(applied["applied"], json!(["T001", "T002", "T003"]));
}

#[test]
fn a_task_that_was_sent_back_or_reverted_is_not_applied_by_name() {
    let repo = project();
    repo.night(
        &["echo a > a.md", "echo b > b.md", "echo c > c.md"],
        &ONE_AT_A_TIME,
    );
    repo.tao(&["night", "answer", "1", "Write more"]).ok();
    repo.tao(&["night", "revert", "2"]).ok();
    for named in [&["1"][..], &["2"], &["3", "1"], &["1", "--branch", "new"]] {
        assert_eq!(repo.refusal(named)["code"], "withdrawn", "{named:?}");
    }
    repo.teach("1", "echo more >> a.md");
    repo.tao(&["night", "run"]).ok();
    repo.tao(&["apply", "1"]).ok();
    assert_eq!(repo.read("a.md"), "a\nmore\n");
}
