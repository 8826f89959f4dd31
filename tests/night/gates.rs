//! The project's own checks: its gates, its old failures, its flaky tests and its fixed ports.

use super::*;

/// Runs each `tests/*.sh`, and reports as node:test does.
const SUITE: &str = r#"pass=0 fail=0
for test in tests/*.sh; do
    if sh $test; then pass=$((pass + 1)); else fail=$((fail + 1)); echo "not ok 1 - $test"; fi
done
printf '# pass %s\n# fail %s\n' $pass $fail; [ $fail = 0 ]
"#;
const WITH_A_TEST: &str = "echo \"test -f $TAO_TASK_ID.txt\" > tests/$TAO_TASK_ID.sh";
const CHECK: [&str; 2] = ["--check", "sh suite.sh"];

fn project_with(test: &str) -> Folder {
    let files = [
        ("suite.sh", SUITE),
        ("tests/sound.sh", "true\n"),
        ("tests/other.sh", test),
    ];
    Sandbox::new().repo("project", &files)
}

fn mentions(repo: &Folder, words: &str) -> usize {
    repo.page("WAKEUP.md").matches(words).count()
}

#[test]
fn nothing_is_verified_while_the_projects_check_cannot_run() {
    let repo = Sandbox::new().repo("project", &[(".gitignore", ".env\n")]);
    repo.write(".env", "");
    assert_eq!(repo.json(&["night", "preflight"])["not_copied"][0], ".env");
    let ran = repo.try_night(&plan(&[""]), HONEST, &["--check", "test -f .env"]);
    assert!(
        ran.stderr
            .contains("lack: .env. List that in `.worktreeinclude`"),
        "{}",
        ran.stderr
    );
    assert_eq!(outcomes(&ran.json()), ["confirm"]);
}

#[test]
fn a_mended_environment_is_rehearsed_again() {
    let repo = Sandbox::new().repo("project", &[(".gitignore", "keys.json\n")]);
    repo.write("keys.json", "");
    let start = ["night", "start", "-", "--check", "cat keys.json"];
    let said = repo.tao_fed(&start, &plan(&[""])).ok().stdout;
    assert!(
        said.contains("no task can be ✅") && said.contains("lack: keys.json"),
        "{said}"
    );

    repo.write(".worktreeinclude", "keys.json\n");
    assert_eq!(
        repo.tao(&["night", "rehearse"]).ok().stdout,
        "no fault found\n"
    );
    assert_eq!(
        outcomes(&repo.json(&["night", "run", "--agent-cmd", HONEST])),
        ["verified"]
    );
}

#[test]
fn a_second_rehearsal_sets_up_again_although_the_first_set_up_did_not_fail() {
    let repo = project();
    repo.prefer("setup: ['cp ~/package installed || true']");
    let start = ["night", "start", "-", "--check", "test -f installed"];
    let said = repo.tao_fed(&start, &plan(&[""])).ok().stdout;
    assert!(said.contains("rehearsal.log"), "{said}");
    repo.sh("touch ~/package").ok();
    assert_eq!(
        repo.tao(&["night", "rehearse"]).ok().stdout,
        "no fault found\n"
    );
}

#[test]
fn a_suite_with_old_failures_judges_by_its_new_ones_also_as_the_tasks_own_check() {
    let plan = "| Task | Check |\n|-|-|\n| Own | `sh suite.sh` |\n| Unchecked | |\n| Breaks | `sh suite.sh` |\n";
    let worker =
        format!("{WITH_A_TEST}; [ $TAO_TASK_ID = 3 ] && echo 'STATUS: DONE' && exit; {HONEST}");
    let repo = project_with("false\n");
    assert_eq!(
        outcomes(&repo.night(plan, &worker, &CHECK)),
        ["verified", "verified", "blocked"]
    );
    assert_eq!(mentions(&repo, "only new failures count"), 1);
    repo.tao(&["night", "recheck"]).ok();
}

#[test]
fn the_last_check_finds_a_new_failure_among_old_ones() {
    let repo = project_with("false\n");
    // This one passes only where an install has left its mark, as the worker's did.
    repo.commit(
        "Add a test",
        &[("tests/installed.sh", "[ ! -f 1.txt -o -d node_modules ]\n")],
    );
    let report = repo.night(
        &plan(&[""]),
        &format!("mkdir node_modules; touch node_modules/a; {HONEST}"),
        &CHECK,
    );
    assert!(
        reasons(&report, 0).contains("fails on a recheck"),
        "{report}"
    );
}

#[test]
fn a_flaky_test_is_the_projects_unless_the_task_touched_it() {
    // It fails the first time that it meets each set of files.
    let flaky = "! mkdir ~/seen-$(ls -R | cksum | cut -d' ' -f1) 2>/dev/null\n";
    let repo = project_with(flaky);
    let worker = format!("{WITH_A_TEST}; {HONEST}");
    assert_eq!(
        outcomes(&repo.night(&plan(&["", "1"]), &worker, &CHECK)),
        ["verified"; 2]
    );
    assert_eq!(
        (
            mentions(&repo, "tests/other.sh"),
            mentions(&repo, "already fails")
        ),
        (1, 0)
    );

    let worker = format!("echo '! mkdir ~/seen' > tests/new.sh; {HONEST}");
    // One at a time, or the last check of the tip could be the one that meets the failure.
    let flags = [&CHECK[..], &["--parallel", "1"]].concat();
    let report = project_with("true\n").night(&plan(&[""]), &worker, &flags);
    assert!(reasons(&report, 0).contains("flaky"), "{report}");
}

#[test]
fn a_port_that_a_worker_holds_decides_no_verdict_and_narrows_the_run() {
    let repo = project();
    let check = "[ ! -e ~/port ] || { touch ~/collided; echo 'Address already in use'; false; }";
    let worker = format!(
        "echo $TAO_ATTEMPT >> ~/attempts; case $TAO_TASK_ID in
            1) until [ -e ~/port ]; do sleep 0.05; done;;
            2) touch ~/port; until [ -e ~/collided ]; do sleep 0.05; done; sleep 1; mv ~/port ~/freed;;
        esac; {HONEST}"
    );
    assert_eq!(
        outcomes(&repo.night(&plan(&["", ""]), &worker, &["--check", check])),
        ["verified"; 2]
    );
    assert_eq!(repo.noted("attempts"), "1\n1\n");
    assert_eq!(mentions(&repo, "one at a time"), 1);
}

#[test]
fn a_change_that_collides_with_itself_fails_and_narrows_nothing() {
    let repo = project();
    let check = "[ ! -e 1.txt ] || { echo EADDRINUSE; false; }";
    assert_eq!(
        outcomes(&repo.night(&plan(&[""]), HONEST, &["--check", check])),
        ["blocked"]
    );
    assert_eq!(mentions(&repo, "one at a time"), 0);
}

#[test]
fn a_gate_sends_work_back_and_one_that_cannot_run_is_only_named() {
    let ci = "on: push\njobs:\n  style:\n    steps: [{ run: sh lint.sh }, { run: swiftlint }]\n";
    let files = [
        (".github/workflows/style.yml", ci),
        ("lint.sh", "! grep -s untidy *.txt /dev/null | grep .\n"),
    ];
    let repo = Sandbox::new().repo("project", &files);
    let worker = "cat > ~/brief; echo untidy > $TAO_TASK_ID.txt
        [ $TAO_TASK_ID$TAO_ATTEMPT != 12 ] || echo tidy > 1.txt; echo 'STATUS: DONE'";
    let report = repo.night(&plan(&["", "1"]), worker, &["--check", "true"]);
    assert_eq!(outcomes(&report), ["verified", "blocked"]);
    assert!(reasons(&report, 1).contains("2.txt:untidy"), "{report}");
    assert_eq!(mentions(&repo, "swiftlint"), 1);
    let brief = repo.noted("brief");
    assert!(brief.contains("must pass too: `sh lint.sh`") && !brief.contains("swiftlint"));

    repo.prefer("gates: []");
    assert_eq!(
        outcomes(&repo.night(
            &plan(&[""]),
            "echo untidy > 1.txt; echo 'STATUS: DONE'",
            &["--check", "true"]
        )),
        ["verified"]
    );
}
