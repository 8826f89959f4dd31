//! A ✅ is about the commit: not the machine, an earlier result, or whatever else lay in the worktree.

use super::*;

fn task(check: &str) -> String {
    format!("| Task | Check |\n|-|-|\n| Do it | `{check}` |\n")
}

#[test]
fn a_failure_from_before_the_machine_was_mended_proves_nothing() {
    let report = project().night(
        "- Start the database\n",
        &format!("touch ~/database; {HONEST}"),
        &["--check", "ls ~/database"],
    );
    assert_eq!(outcomes(&report), ["confirm"]);
}

#[test]
fn a_redo_answers_for_the_first_commit_and_keeps_what_was_not_ruled_on() {
    let repo = project();
    let first = format!(
        "{HONEST}; case $TAO_TASK_ID in 1) printf 'def pay():\\n    raise NotImplementedError\\n' > pay.py;; 2) echo 'ASSUMPTION: dollars';; esac"
    );
    assert_eq!(
        outcomes(&repo.night(&plan(&["", "1"]), &first, &[])),
        ["confirm"; 2]
    );
    let redo = |worker: &str| {
        repo.tao(&["night", "answer", "1", "do it properly"]).ok();
        repo.json(&[
            "night",
            "run",
            "--agent-cmd",
            &format!("[ $TAO_TASK_ID = 2 ] || {worker}; echo 'STATUS: DONE'"),
        ])
    };
    let unmended = redo("echo more >> 1.txt");
    assert!(
        reasons(&unmended, 0).contains("pay.py") && reasons(&unmended, 1).contains("dollars"),
        "{unmended}"
    );
    assert_eq!(
        outcomes(&redo("printf 'def pay():\\n    return 1\\n' > pay.py")),
        ["verified", "confirm"]
    );
}

#[test]
fn a_version_that_was_sent_back_is_not_applied() {
    let repo = project();
    repo.night(&plan(&[""]), HONEST, &[]);
    repo.tao(&["night", "answer", "1", "that is wrong"]).ok();
    assert_eq!(
        outcomes(&repo.json(&["night", "run", "--agent-cmd", "echo 'STATUS: BLOCKED'"])),
        ["blocked"]
    );
    assert_eq!(repo.tao(&["apply"]).ok().stdout, "nothing to apply\n");
}

#[test]
fn a_scaffolded_repository_is_committed_as_files() {
    let repo = project();
    let worker = "git init -q app && cd app && touch main.py && git add . && git commit -qm start; echo 'STATUS: DONE'";
    assert_eq!(
        outcomes(&repo.night(&task("test -f app/main.py"), worker, &[])),
        ["verified"]
    );
    assert_eq!(
        repo.git(&["diff", "--name-only", "main", &repo.branch()]),
        "app/main.py"
    );
}

#[test]
fn work_beside_a_copied_file_or_outside_a_sparse_cone_is_committed_with_its_mode() {
    let repo = Sandbox::new().repo(
        "project",
        &[
            (".gitignore", "*.env\n"),
            (".worktreeinclude", "*.env\n"),
            ("far/a", ""),
        ],
    );
    repo.write("config/local.env", "");
    repo.sh("git sparse-checkout set config && git config core.fileMode false && git config core.autocrlf input && git config core.safecrlf true").ok();
    let worker = "printf 'a\\r\\n' > config/defaults; echo true > far/run; chmod +x far/run; echo 'STATUS: DONE'";
    let report = repo.night(
        &task("far/run && test -f config/defaults -a -f config/local.env"),
        worker,
        &[],
    );
    assert_eq!(outcomes(&report), ["verified"], "{report}");
    repo.tao(&["night", "recheck"]).ok();
}

#[test]
fn an_ignored_source_file_or_one_that_a_hook_makes_is_not_seen() {
    let repo = Sandbox::new().repo("project", &[(".gitignore", "target\n")]);
    let worker = format!("mkdir -p src/target; touch src/target/x.sh; {HONEST}");
    assert!(
        reasons(&repo.night(&task("sh src/target/x.sh"), &worker, &[]), 0)
            .contains("git ignores src/target/x.sh")
    );

    repo.write_executable(".git/hooks/pre-commit", "#!/bin/sh\ntouch generated\n");
    assert_eq!(
        outcomes(&repo.night(&task("test -f generated"), HONEST, &[])),
        ["blocked"]
    );
}

#[test]
fn what_a_blocked_task_ignored_is_not_committed_by_the_next() {
    let repo = project();
    let worker = format!(
        "[ $TAO_TASK_ID = 2 ] || {{ echo .env > .gitignore; echo KEY=1 > .env; echo 'STATUS: BLOCKED'; exit; }}; {HONEST}"
    );
    repo.night(&plan(&["", ""]), &worker, &["--parallel", "1"]);
    assert_eq!(
        repo.git(&["diff", "--name-only", "main", &repo.branch()]),
        "2.txt"
    );
}

#[test]
fn hooks_in_an_ignored_folder_still_run() {
    let repo = Sandbox::new().repo("project", &[(".gitignore", ".hooks\n")]);
    repo.write_executable(".hooks/pre-commit", "#!/bin/sh\nexit 1\n");
    repo.git(&["config", "core.hooksPath", ".hooks"]);
    assert_eq!(
        outcomes(&repo.night(&plan(&[""]), HONEST, &[])),
        ["blocked"]
    );
}

#[test]
fn a_task_goes_nowhere_without_what_it_depends_on() {
    let repo = project();
    repo.night(&plan(&["", "1"]), HONEST, &[]);
    assert_eq!(
        repo.tao(&["apply", "2", "--json"]).json()["code"],
        "depends"
    );
    assert_eq!(
        outcomes(&repo.json(&["night", "revert", "1"])),
        ["untouched", "confirm"]
    );
}

#[test]
fn a_night_that_halts_still_checks_its_tasks_together() {
    let rows = "| Write 1 | `test -f 1.txt -a ! -f 2.txt` |\n| Write 2 | `test -f 2.txt` |\n";
    let plan = format!(
        "| Task | Check |\n|-|-|\n{rows}{}",
        "| Fail | `false` |\n".repeat(4)
    );
    assert_eq!(
        outcomes(
            &project()
                .try_night(&plan, HONEST, &["--parallel", "1"])
                .json()
        )[..2],
        ["confirm", "verified"]
    );
}

#[test]
fn a_resumed_night_takes_a_new_project_check() {
    let repo = project();
    repo.tao_fed(&["night", "start", "-"], &plan(&[""])).ok();
    assert_eq!(
        outcomes(&repo.json(&[
            "night",
            "run",
            "--agent-cmd",
            HONEST,
            "--check",
            "test ! -f 1.txt"
        ])),
        ["blocked"]
    );
}

/// git takes these files for modified whenever it reads them again, since it would now store them otherwise.
fn project_with_unnormalised_files() -> Folder {
    let files = [
        ("a.bat", "a\r\n"),
        ("edited.bat", "a\r\n"),
        ("mixed.bat", "a\r\nb\n"),
        ("a.big", "raw\n"),
    ];
    let repo = Sandbox::new().repo("project", &files);
    repo.sh(
        "touch -t 202001010000 *.b* && git add . && git config filter.shout.clean 'tr a-z A-Z'",
    )
    .ok();
    repo.commit(
        "Attributes",
        &[(
            ".gitattributes",
            "*.bat text eol=crlf\n*.big filter=shout\n",
        )],
    );
    assert_eq!(
        repo.git(&["ls-files", "--eol", "*.bat"])
            .matches("i/lf")
            .count(),
        0
    );
    repo
}

#[test]
fn a_file_that_only_git_takes_for_modified_stays_out_of_every_commit() {
    for habit in ["true", "git add --all", "git commit -qam Mine"] {
        let repo = project_with_unnormalised_files();
        repo.sh("touch *.b*").ok();
        let worker = format!("touch *.b*; printf 'b\\r\\n' >> edited.bat; {habit}; {HONEST}");
        assert_eq!(
            outcomes(&repo.night(&plan(&[""]), &worker, &[])),
            ["verified"]
        );
        assert_eq!(
            repo.git(&["diff", "--name-only", "main", &repo.branch()]),
            "1.txt\nedited.bat",
            "{habit}"
        );
        assert_eq!(repo.subjects(), ["feat: Write 1"]);
        assert_eq!(repo.git(&["for-each-ref", "refs/tao"]), "");
    }
}

#[test]
fn line_ends_and_modes_that_a_worker_changes_on_purpose_are_committed() {
    let renormalise = "echo '*.sh text' >> .gitattributes; git add --renormalize a.bat";
    for (change, stored) in [
        ("echo a > a.bat", "100644 2"),
        (renormalise, "100644 2"),
        ("chmod +x a.bat", "100755 3"),
    ] {
        let repo = project_with_unnormalised_files();
        repo.night(&plan(&[""]), &format!("{change}; {HONEST}"), &[]);
        let format = "--format=%(objectmode) %(objectsize)";
        assert_eq!(
            repo.git(&["ls-tree", format, &repo.branch(), "a.bat"]),
            stored,
            "{change}"
        );
    }
}

#[test]
fn a_name_that_is_not_utf8_is_withheld_like_any_other_and_its_command_works() {
    let repo = project();
    let names = r#"one=$(printf 'it'\''s \310\316'); other=$(printf 'it'\''s \316\361'); ci=.github/workflows/$one.yml"#;
    if repo
        .sh(&format!(
            r#"{names}; echo one > "$one" && echo other > "$other""#
        ))
        .code
        != 0
    {
        return eprintln!("skipped: this file system takes only UTF-8 names");
    }
    repo.commit("Add names in GBK", &[]);
    let worker = format!(
        r#"{names}; rm "$one"; : > "$other"; mkdir -p .github/workflows; echo on: > "$ci"; {HONEST}"#
    );
    repo.night(&plan(&[""]), &worker, &[]);
    assert!(repo.subjects().is_empty());
    repo.tao(&["night", "answer", "1", "--take"]).ok();
    repo.tao(&["apply"]).ok();
    repo.sh(&format!(
        r#"{names}; test ! -e "$one" -a ! -s "$other" -a -f "$ci""#
    ))
    .ok();
}

#[test]
fn work_under_an_ignored_name_is_kept_and_named_and_build_output_is_not() {
    let ignored = ".env*\n*.csv\nlib/\ndist\n*.log\ngenerated\n";
    let repo = Sandbox::new().repo(
        "project",
        &[(".gitignore", ignored), ("package.json", "{}")],
    );
    repo.write(".env", "the user's");
    let worker = format!(
        "[ $TAO_TASK_ID = 2 ] || {{ mkdir -p web/lib dist; echo work | tee .env .env.example results.csv web/lib/api.js; }}
         mkdir -p dist; touch dist/bundle.js debug.log generated; {HONEST}"
    );
    let report = repo.night(
        &plan(&["", ""]),
        &worker,
        &["--parallel", "1", "--check", "touch generated"],
    );
    assert_eq!(outcomes(&report), ["confirm", "verified"]);
    let named = "`.env`, `.env.example`, `results.csv`, `web/lib/api.js`, which git ignores";
    assert!(reasons(&report, 0).contains(named), "{report}");

    repo.sh(report["tasks"][0]["left"][0]["command"].as_str().unwrap());
    for file in [".env.example", "results.csv", "web/lib/api.js"] {
        assert_eq!(repo.read(file), "work\n");
    }
    assert_eq!(repo.read(".env"), "the user's");
    assert!(!repo.has("dist"));
}

#[test]
fn a_retry_finds_the_ignored_files_and_keeps_the_assumptions_of_the_first_attempt() {
    let repo = Sandbox::new().repo("project", &[(".gitignore", "*.csv\n")]);
    let worker = "if [ -e first ]; then git add -f rows.csv && touch 1.txt;
        else touch first rows.csv forced.csv; git add -f forced.csv; echo 'ASSUMPTION: dollars'; fi; echo 'STATUS: DONE'";
    let report = repo.night(&plan(&[""]), worker, &[]);
    assert_eq!(reasons(&report, 0), "Decided for you: dollars");
    assert_eq!(
        repo.git(&["diff", "--name-only", "main", &repo.branch()]),
        "1.txt\nfirst\nforced.csv\nrows.csv"
    );
}
