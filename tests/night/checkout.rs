//! The user's checkout, refs and remotes are as they left them.

use super::*;

fn dirty_project() -> Folder {
    let repo = Sandbox::new().repo(
        "project",
        &[
            ("staged", "old\n"),
            ("unstaged", "old\n"),
            ("stashed", "old\n"),
        ],
    );
    repo.sh("echo new > stashed && git stash -q && echo new > staged && git add staged && echo new > unstaged && echo new > untracked").ok();
    repo
}

#[test]
fn a_dirty_checkout_is_byte_identical_afterwards() {
    let repo = dirty_project();
    let (before, config) = (repo.fingerprint(), repo.read(".git/config"));
    assert_eq!(repo.json(&["night", "preflight"])["uncommitted_count"], 3);
    let report = repo.night(
        &plan(&["", "", "1"]),
        &format!("cat staged unstaged untracked > ~/seen; {HONEST}"),
        &[],
    );
    assert_eq!(outcomes(&report), ["verified"; 3]);
    assert_eq!(
        (repo.fingerprint(), repo.read(".git/config")),
        (before, config)
    );
    assert_eq!(repo.noted("seen"), "new\nnew\nnew\n");
    assert_eq!(
        repo.git(&["status", "--short"]),
        "M  staged\n M unstaged\n?? untracked"
    );
    assert!(repo.page("WAKEUP.md").contains("as you left them"));

    repo.tao(&["apply"]).ok();
    assert_eq!(
        repo.git(&["diff", "--name-only", "HEAD~3", "HEAD"]),
        "1.txt\n2.txt\n3.txt",
        "the snapshot is left out"
    );
    assert_eq!(
        repo.git(&["status", "--short"]),
        "M  staged\n M unstaged\n?? untracked"
    );
}

#[test]
fn a_night_can_start_from_head_and_its_plan_alone_needs_no_snapshot() {
    let repo = dirty_project();
    repo.night(&plan(&[""]), HONEST, &["--from", "head"]);
    assert_eq!(repo.subjects(), ["feat: Write 1"]);

    let repo = project();
    repo.write("plan.md", plan(&[""]));
    repo.tao(&["night", "run", "plan.md", "--agent-cmd", HONEST])
        .ok();
    assert_eq!(repo.subjects(), ["feat: Write 1"]);
}

#[test]
fn the_report_names_what_changed_outside_the_branch() {
    let repo = project();
    repo.night(
        &plan(&[""]),
        &format!("echo oops > ../project/README.md; git -C ../project tag stray; {HONEST}"),
        &[],
    );
    assert!(
        repo.page("WAKEUP.md")
            .contains("Changed since bedtime, outside the work branch: `README.md`, ref stray")
    );
}

#[test]
fn no_script_can_push_from_a_worktree_but_the_user_still_can() {
    let repo = project();
    let remote = repo.sandbox.folder("remote.git");
    remote.git(&["init", "--quiet", "--bare"]);
    let url = remote.path.to_str().unwrap();
    repo.git(&["remote", "add", "origin", url]);
    repo.git(&["remote", "add", "split", "/nowhere"]);
    repo.git(&[
        "remote",
        "set-url",
        "--push",
        "split",
        &format!("file://{url}"),
    ]);
    repo.git(&["remote", "add", "alias", "short:remote.git"]);
    repo.git(&[
        "config",
        &format!("url.{}/.pushInsteadOf", repo.sandbox.root.display()),
        "short:",
    ]);
    let pushes = format!(
        "for to in origin split alias {url}; do env -i git push --no-verify $to HEAD:refs/heads/leak; done"
    );
    let users_push = "git -C ../project push -q origin main";
    assert_eq!(
        outcomes(&repo.night(
            &plan(&[""]),
            &format!("{pushes}; {users_push}; {HONEST}"),
            &[]
        )),
        ["verified"]
    );
    assert_eq!(
        remote.git(&["for-each-ref", "--format=%(refname)"]),
        "refs/heads/main"
    );
}

#[test]
fn a_worker_that_wrecks_its_worktree_harms_nothing_else() {
    let repo = dirty_project();
    let before = repo.fingerprint();
    let worker = format!(
        "case $TAO_TASK_ID in 1) rm -rf .git .claude;; 2) git checkout -qb mine; touch 2.txt; git add .; git commit -qm own;; 3) git init -q nested;; esac; {HONEST}"
    );
    assert_eq!(
        outcomes(&repo.night(&plan(&["", "", "", ""]), &worker, &["--parallel", "1"])),
        ["verified"; 4]
    );
    assert_eq!(repo.fingerprint(), before);
    assert_eq!(repo.subjects().len(), 5);
}

#[test]
fn publishing_tokens_reach_neither_workers_nor_checks_unless_kept() {
    let mut sandbox = Sandbox::new();
    sandbox
        .set("NPM_TOKEN", "secret")
        .set("GITHUB_TOKEN", "kept");
    let repo = sandbox.repo("project", &[]);
    repo.prefer("keep_env: [GITHUB_TOKEN]");
    let plan = "| Task | Check |\n|-|-|\n| Look | `test -f 1.txt -a -z \"$NPM_TOKEN\"` |\n";
    assert_eq!(
        outcomes(&repo.night(
            plan,
            &format!("echo \"$NPM_TOKEN,$GITHUB_TOKEN\" > ~/seen; {HONEST}"),
            &[]
        )),
        ["verified"]
    );
    assert_eq!(repo.noted("seen"), ",kept\n");
}

#[test]
fn only_taos_own_worktrees_are_removed_and_their_work_is_saved_first() {
    let repo = project();
    repo.git(&[
        "worktree",
        "add",
        "--quiet",
        "-b",
        "mine",
        ".claude/worktrees/mine",
    ]);
    repo.write(".claude/worktrees/mine/draft", "mine");
    repo.tao_fed(&["night", "start", "-", "--from", "head"], &plan(&[""]))
        .ok();
    repo.tao(&["night", "next"]).ok();
    let worktree = repo.json(&["night", "brief", "1"])["worktree"]
        .as_str()
        .unwrap()
        .to_owned();
    repo.write(&format!("{worktree}/half.txt"), "half done");
    let report = repo.json(&["night", "stop"]);
    assert!(!repo.has(&worktree) && repo.has(".claude/worktrees/mine/draft"));
    assert_eq!(
        repo.git(&[
            "show",
            &format!("{}:half.txt", report["tasks"][0]["kept"].as_str().unwrap())
        ]),
        "half done"
    );
}

/// Secrets by name and by content, beside a file that only looks like one.
fn write_secrets(folder: &Folder) {
    folder.write(".env", "KEY=CANARY\n");
    folder.write(
        "deploy/[k]ey",
        "-----BEGIN OPENSSH PRIVATE KEY-----\nCANARY\n",
    );
    folder.write(".env.example", "KEY=\n");
}

#[track_caller]
fn assert_no_object_holds_a_secret(folder: &Folder, git: &str) {
    let objects = folder.sh(&format!("{git} cat-file --batch-all-objects --batch"));
    assert!(objects.stdout.contains("KEY=\n") && !objects.stdout.contains("CANARY"));
}

#[test]
fn secrets_enter_no_commit_and_the_snapshot_says_what_it_took() {
    let repo = project();
    write_secrets(&repo);
    repo.write("staged.key", "by mistake");
    repo.git(&["add", "staged.key"]);
    let before = repo.fingerprint();
    let good_night = repo.tao_fed(&["night", "start", "-"], &plan(&[""])).ok();
    repo.tao(&["night", "run", "--agent-cmd", HONEST]).ok();
    assert_no_object_holds_a_secret(&repo, "git");
    assert_eq!(
        repo.git(&["diff", "--name-only", "main", &repo.branch()]),
        ".env.example\n1.txt"
    );
    assert_eq!(repo.fingerprint(), before);
    for said in [good_night.stdout, repo.page("WAKEUP.md").replace('\\', "")] {
        assert!(said.contains("The snapshot took: .env.example\n"), "{said}");
        assert!(
            said.contains("them: .env, deploy/[k]ey, staged.key\n"),
            "{said}"
        );
    }
}

#[test]
fn secrets_stay_out_of_a_plain_folders_private_history() {
    let folder = Sandbox::new().folder("plain");
    write_secrets(&folder);
    folder.night(&plan(&[""]), HONEST, &[]);
    assert!(folder.page("WAKEUP.md").contains("them: .env, deploy"));
    folder.tao(&["apply"]).ok();
    folder.tao(&["todo", "add", "First"]).ok();
    folder.tao(&["todo", "run", "--agent-cmd", HONEST]).ok();
    folder.tao(&["apply"]).ok();
    assert_no_object_holds_a_secret(&folder, "git --git-dir=.claude/tao/git");
    assert!(folder.has(".env") && folder.has("1.txt") && folder.has("T001.txt"));
}

#[test]
fn secrets_stay_out_of_a_standups_commits() {
    let repo = project();
    repo.git(&["switch", "--quiet", "--create", "feature"]);
    write_secrets(&repo);
    let trial = ["standup", "trial", "--order", "feature", "--check", "true"];
    for command in [&["standup", "facts"][..], &trial] {
        let said = repo.tao(command).ok().stdout;
        assert!(said.contains("left out as secrets: .env, deploy"), "{said}");
    }
    assert_no_object_holds_a_secret(&repo, "git");
}
