//! Where worktrees lie, how they are known, and when they go.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};

use super::*;

/// The names in the folder that holds the project, less the sandbox's own.
fn neighbours(repo: &Folder) -> String {
    repo.sh("ls -A .. | grep -vx -e home -e tmp").stdout
}

fn worktree_in(repo: &Folder, answer: &Value) -> Folder {
    Folder {
        path: answer["worktree"].as_str().unwrap().into(),
        ..repo.clone()
    }
}

/// Starts a night of one task, and returns that task's worktree.
fn hand_out(repo: &Folder) -> Folder {
    repo.tao_fed(&["night", "start", "-", "--no-review"], &plan(&[""]))
        .ok();
    repo.tao(&["night", "next"]).ok();
    worktree_in(repo, &repo.json(&["night", "brief", "1"]))
}

fn begin_a_round(repo: &Folder) -> Folder {
    repo.json(&[
        "yushio",
        "init",
        "--goal",
        "Write 1",
        "--check",
        "test -f 1.txt",
    ]);
    worktree_in(repo, &repo.json(&["yushio", "begin"]))
}

#[test]
fn a_check_finds_the_checkouts_siblings_and_nothing_of_the_checkout() {
    let repo = Sandbox::new().repo("project", &[(".gitignore", "secret\n")]);
    repo.write("secret", "");
    repo.write("../shared/lib", "");
    let check = r#"test -f ../shared/lib && while [ "$PWD" != / ]; do test ! -e secret || exit 1; cd ..; done"#;
    let report = repo.night(&plan(&[""]), HONEST, &["--check", check]);
    assert_eq!(outcomes(&report), ["verified"], "{report}");
    assert_eq!(neighbours(&repo), "project\nshared\n");
}

#[test]
fn a_worktree_is_as_private_as_the_checkout_and_is_known_by_its_marker() {
    let repo = project();
    repo.sh("chmod 700 .").ok();
    let worktree = hand_out(&repo);
    assert_eq!(worktree.path.parent(), repo.path.parent());
    assert_eq!(worktree.path.metadata().unwrap().mode() & 0o777, 0o700);
    assert_eq!(worktree.report()["branch"], repo.report()["branch"]);

    let write = serde_json::json!({ "cwd": worktree.path, "tool_name": "Write",
        "tool_input": { "file_path": repo.path.join("README.md") } });
    assert!(
        repo.tao_fed(&["guard"], &write.to_string())
            .stdout
            .contains("deny")
    );

    let other = repo.sandbox.folder("tmp/other");
    other.write(".git/tao-checkout", repo.path.to_str().unwrap());
    let write = serde_json::json!({ "cwd": worktree.path, "tool_name": "Write",
        "tool_input": { "file_path": other.path.join("README.md") } });
    assert!(
        repo.tao_fed(&["guard"], &write.to_string())
            .stdout
            .contains("deny")
    );

    let found = repo
        .sandbox
        .folder(".")
        .json(&["loop", "discover"])
        .to_string();
    assert!(
        found.contains("project") && !found.contains("-tao-"),
        "{found}"
    );
    repo.tao(&["night", "stop"]).ok();
}

#[test]
fn the_setting_moves_new_worktrees_and_leaves_one_that_is_in_use() {
    for place in ["~/trees", "../trees", "inner/trees"] {
        let repo = project();
        repo.prefer(&format!("worktrees: {place}"));
        let worktree = hand_out(&repo);
        assert_eq!(
            worktree.path.parent().unwrap().to_str(),
            Some(repo.sh(&format!("cd {place} && pwd")).stdout.trim())
        );
        assert_eq!(repo.git(&["status", "--short"]), "");
        worktree.write("1.txt", "");
        repo.prefer("");
        repo.tao_fed(&["night", "land", "1"], "STATUS: DONE").ok();
        assert_eq!(outcomes(&repo.report()), ["verified"]);
        assert!(!worktree.has(".") && !repo.has("inner"));
    }
}

#[test]
fn a_place_that_cannot_be_written_is_refused_at_bedtime() {
    let repo = project();
    repo.prefer("worktrees: README.md/trees");
    let refusal = repo.try_night(&plan(&[""]), HONEST, &[]).json();
    assert_eq!(refusal["code"], "no_worktree_folder");
    assert_eq!(repo.git(&["branch", "--list", "night*"]), "");
}

#[test]
fn under_a_parent_that_cannot_be_written_worktrees_go_to_the_home_folder() {
    let repo = Sandbox::new().repo("fixed/project", &[("README.md", "")]);
    repo.write("../plan.md", plan(&[""]));
    let set_mode =
        |mode| fs::set_permissions(repo.path.join(".."), fs::Permissions::from_mode(mode));
    // Permissions bind root only in a user namespace of its own.
    let is_root = repo.path.metadata().unwrap().uid() == 0;
    let launcher = if is_root { "unshare --user" } else { "" };
    if repo.sh(&format!("{launcher} true")).code != 0 {
        return;
    }
    set_mode(0o555).unwrap();
    let worker = r#""pwd > ~/seen; touch 1.txt; echo STATUS: DONE""#;
    let ran = repo.sh(&format!(
        "{launcher} '{TAO}' night run ../plan.md --json --agent-cmd {worker}"
    ));
    set_mode(0o755).unwrap();
    assert_eq!(outcomes(&ran.ok().json()), ["verified"]);
    assert!(repo.noted("seen").contains("/home/tao-worktrees/project-"));
}

#[test]
fn a_checkout_inside_the_main_one_has_its_worktrees_outside_both() {
    let main = project();
    main.git(&["worktree", "add", "--quiet", ".claude/worktrees/mine"]);
    let mine = main.sandbox.folder("project/.claude/worktrees/mine");
    assert_eq!(hand_out(&mine).path.parent(), main.path.parent());
    mine.tao(&["night", "stop"]).ok();
}

#[test]
fn standing_runs_leave_no_worktree_when_they_are_idle() {
    let repo = project();
    repo.tao(&["todo", "add", "Write it"]).ok();
    repo.tao(&["todo", "run", "--check", "true", "--agent-cmd", HONEST])
        .ok();
    assert_eq!(neighbours(&repo), "project\n");

    begin_a_round(&repo).write("1.txt", "");
    repo.tao_fed(&["yushio", "land"], "STATUS: DONE").ok();
    repo.tao(&["yushio", "end"]).ok();
    assert_eq!(neighbours(&repo), "project\n");
}

/// Puts in place of a worktree the linked one that tao 0.1 had made instead, with the same files.
fn as_first_release(repo: &Folder, worktree: &Folder) -> Folder {
    let head = worktree.git(&["rev-parse", "HEAD"]);
    let name = repo.sh("ls .git/tao/worktrees").stdout.trim().to_owned();
    let new = worktree.path.display();
    repo.sh(&format!(
        "set -e; git worktree add --quiet --detach .claude/worktrees/{name} {head}
         rm -rf .git/tao/worktrees '{new}/.git'; cp -R '{new}/.' .claude/worktrees/{name}; rm -r '{new}'
         echo '/.claude/worktrees/tao-*' >> .git/info/exclude
         echo /installed > .git/worktrees/{name}/tao-ignore; touch .claude/worktrees/{name}/installed
         touch .git/tao/no-push.config
         git config 'includeIf.gitdir:**/worktrees/tao-*--*.path' tao/no-push.config"
    ))
    .ok();
    Folder {
        path: repo.path.join(".claude/worktrees").join(name),
        ..repo.clone()
    }
}

#[track_caller]
fn assert_nothing_of_the_first_release_is_left(repo: &Folder) {
    assert!(!repo.has(".claude/worktrees") && !repo.read(".git/config").contains("tao"));
    assert_eq!(repo.git(&["worktree", "list"]).lines().count(), 1);
    repo.git(&["fsck", "--no-dangling"]);
}

#[test]
fn a_night_that_crashed_under_the_first_release_resumes_with_its_unsaved_work() {
    let repo = project();
    repo.sandbox.repo("home/lib", &[("lib.txt", "lib")]);
    let submodule = "git -c protocol.file.allow=always submodule --quiet";
    repo.sh(&format!("{submodule} add ~/lib lib && git commit -qm Lib"))
        .ok();
    let mut night = repo.spawn_night(
        &plan(&[""]),
        "pwd > ~/seen; sleep 600",
        &["--parallel", "1"],
    );
    crate::support::eventually("the worker starts", || repo.noted("seen").ends_with('\n'));
    night.kill().unwrap();
    night.wait().unwrap();
    let worktree = Folder {
        path: repo.noted("seen").trim().into(),
        ..repo.clone()
    };
    worktree.sh("rm -r lib").ok();
    let old = as_first_release(&repo, &worktree);
    old.sh(&format!("{submodule} update && echo half > 1.txt"))
        .ok();

    let report = repo.json(&[
        "night",
        "run",
        "--agent-cmd",
        &format!("test -f lib/lib.txt || exit 1; {HONEST}"),
    ]);
    assert_eq!(outcomes(&report), ["verified"], "{report}");
    let kept = format!("refs/tao/{}/1-1:1.txt", repo.branch().replace('/', "-"));
    assert_eq!(repo.git(&["show", &kept]), "half");
    assert_eq!(
        repo.git(&["diff", "--name-only", "main", &repo.branch()]),
        "1.txt"
    );
    assert_nothing_of_the_first_release_is_left(&repo);
}

#[test]
fn a_round_begun_by_the_first_release_lands_its_draft() {
    let repo = project();
    let old = as_first_release(&repo, &begin_a_round(&repo));
    old.write("1.txt", "draft");
    old.tao_fed(&["yushio", "land"], "STATUS: DONE").ok();
    repo.tao(&["yushio", "end"]).ok();
    repo.tao(&["apply"]).ok();
    assert_eq!(
        (repo.read("1.txt").as_str(), repo.has("installed")),
        ("draft", false)
    );
    assert_nothing_of_the_first_release_is_left(&repo);
}

#[test]
fn a_trial_that_the_first_release_stopped_goes_on_with_the_users_resolution() {
    let repo = project();
    repo.git(&["switch", "--quiet", "--create", "one"]);
    repo.commit("One", &[("README.md", "one\n")]);
    repo.git(&["switch", "--quiet", "main"]);
    repo.commit("Main", &[("README.md", "main\n")]);
    let stop = repo
        .tao(&["standup", "trial", "--json", "--order", "one"])
        .json();
    as_first_release(&repo, &worktree_in(&repo, &stop)).write("README.md", "both\n");
    let done = repo.json(&["standup", "trial", "--continue"]);
    let kept = done["ref"].as_str().unwrap();
    assert_eq!(repo.git(&["show", &format!("{kept}:README.md")]), "both");
    assert_nothing_of_the_first_release_is_left(&repo);
}
