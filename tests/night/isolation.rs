//! Nothing that runs in a worktree can reach the user's stash, hooks, configuration or branches.

use super::{HONEST, Night, outcomes, plan, project};
use crate::support::Sandbox;

#[test]
fn the_users_stash_survives_any_worker_and_none_of_it_lands() {
    for habit in [
        "git stash; git stash pop",
        "git stash apply",
        "git stash drop",
        "git stash clear",
    ] {
        let repo = project();
        repo.write("README.md", "A private draft\n");
        repo.git(&["stash"]);
        let stash = repo.git(&["stash", "list", "--format=%H %gs"]);
        let report = repo.night(&plan(&[""]), &format!("{habit}; {HONEST}"), &[]);
        assert_eq!(outcomes(&report), ["verified"], "{habit}");
        assert_eq!(repo.git(&["stash", "list", "--format=%H %gs"]), stash);
        assert_eq!(
            repo.git(&["diff", "--name-only", "main", &repo.branch()]),
            "1.txt"
        );
    }
}

#[test]
fn a_stash_that_a_worker_forgot_is_kept_and_reaches_no_other_task() {
    let repo = project();
    let worker = format!(
        "case $TAO_TASK_ID in 1) echo forgotten > README.md; git stash;; 2) git stash pop;; esac; {HONEST}"
    );
    repo.night(&plan(&["", ""]), &worker, &["--parallel", "1"]);
    assert_eq!(
        repo.git(&["diff", "--name-only", "main", &repo.branch()]),
        "1.txt\n2.txt"
    );
    let found = repo.git(&["for-each-ref", "--format=%(refname)", "refs/tao"]);
    assert_eq!(
        repo.git(&["show", &format!("{found}:README.md")]),
        "forgotten"
    );
}

#[test]
fn hooks_configuration_and_refs_are_as_they_were_after_set_up_workers_and_checks() {
    let meddle = r#"ln -sf "$PWD/gone" "$(git rev-parse --git-path hooks)/pre-commit"
        git config core.hooksPath .husky; git config user.name Other
        git branch -f side HEAD; git tag -d v1; git tag v2; true"#;
    for hooks in [".git/hooks", "../shared-hooks"] {
        let repo = Sandbox::new().repo("project", &[("meddle.sh", meddle)]);
        let hook = format!("{hooks}/pre-commit");
        repo.write_executable(&hook, "#!/bin/sh\necho ran >> ~/hook\n");
        if hooks != ".git/hooks" {
            repo.git(&[
                "config",
                "core.hooksPath",
                repo.path.join(hooks).to_str().unwrap(),
            ]);
        }
        repo.git(&["tag", "v1"]);
        repo.prefer("setup: [sh meddle.sh]");
        let state = || {
            (
                repo.read(&hook),
                repo.read(".git/config"),
                repo.git(&["for-each-ref", "refs/tags", "refs/heads/side"]),
            )
        };
        let before = state();
        let report = repo.night(
            &plan(&[""]),
            &format!("sh meddle.sh; {HONEST}"),
            &["--check", "sh meddle.sh"],
        );
        assert_eq!(outcomes(&report), ["verified"]);
        assert_eq!(state(), before);
        assert!(repo.noted("hook").contains("ran"));
    }
}

#[test]
fn a_worktree_has_the_users_tags_history_and_identity() {
    let repo = project();
    repo.git(&["tag", "--annotate", "v1", "--message", "One"]);
    repo.git(&["config", "user.name", "At \"Work\" Only"]);
    let check = "test $(git describe --abbrev=0) = v1 && git merge-base --is-ancestor main HEAD";
    assert_eq!(
        outcomes(&repo.night(&plan(&[""]), HONEST, &["--check", check])),
        ["verified"]
    );
    assert!(
        repo.report()["notices"]
            .to_string()
            .find("check_already_fails")
            .is_none()
    );
    assert_eq!(
        repo.git(&["log", "-1", "--format=%an", &repo.branch()]),
        "At \"Work\" Only"
    );
}

#[test]
fn work_that_a_worker_committed_and_packed_outlives_its_worktree() {
    for format in ["sha1", "sha256"] {
        let repo = Sandbox::new().folder("project");
        repo.git(&[
            "init",
            "--quiet",
            "--initial-branch=main",
            &format!("--object-format={format}"),
        ]);
        repo.commit("Start", &[("README.md", "")]);
        let worker = "echo packed > 1.txt; git add .; git commit -qm own; git gc -q --prune=now; echo 'STATUS: DONE'";
        assert_eq!(
            outcomes(&repo.night(&plan(&[""]), worker, &[])),
            ["verified"]
        );
        repo.git(&["fsck", "--no-dangling"]);
        assert_eq!(
            repo.git(&["show", &format!("{}:1.txt", repo.branch())]),
            "packed"
        );
    }
}
