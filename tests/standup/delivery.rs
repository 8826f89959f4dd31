//! `deliver`.

use serde_json::{Value, json};

use super::facts::kinds;
use super::trial::{mend, trial};
use super::{untouched, worktree};
use crate::support::{Folder, Sandbox, TAO};

/// `api` has a commit, and `ui` work that is not committed.
fn two_members() -> (Folder, [Folder; 2]) {
    let repo = Sandbox::new().repo("repo", &[("lib", "1\n2\n3\n4\n5\n"), ("notes", "old\n")]);
    let [api, ui] = ["api", "ui"].map(|name| worktree(&repo, name));
    api.commit(
        "Add the API",
        &[("api", "a\n"), ("lib", "one\n2\n3\n4\n5\n")],
    );
    ui.write("ui", "u\n");
    (repo, [api, ui])
}

fn try_both(repo: &Folder) {
    assert_eq!(trial(repo, &["--order", "api,ui", "--check", "true"]).0, 0);
}

fn deliver(repo: &Folder, args: &[&str]) -> Value {
    repo.tao(&[&["standup", "deliver", "--json"], args].concat())
        .json()
}

#[test]
fn it_delivers_into_the_targets_worktree_with_commits_in_the_users_name() {
    let (repo, members) = two_members();
    try_both(&repo);
    repo.write("notes", "written since\n");
    members[0].write("later", "l\n");
    let before = members.each_ref().map(Folder::fingerprint);

    let delivered = deliver(&members[1], &["--message", "ui", "Add the UI"]);
    assert_eq!(
        json!([delivered["worktree"], delivered["newer"]]),
        json!([repo.path, ["api"]])
    );
    assert!(repo.has("api") && repo.has("ui") && !repo.has("later") && !repo.has(".claude"));
    assert_eq!(repo.git(&["status", "--porcelain"]).trim(), "M notes");
    assert_eq!(members.each_ref().map(Folder::fingerprint), before);
    let user = repo.git(&["config", "user.name"]);
    let mut log: Vec<String> = repo
        .git(&["log", "--format=%an %cn %s"])
        .lines()
        .map(Into::into)
        .collect();
    log.sort();
    let subjects = [
        "Add the API",
        "Add the UI",
        "Merge api",
        "Merge ui",
        "Start",
    ];
    assert_eq!(
        log,
        subjects.map(|subject| format!("{user} {user} {subject}"))
    );
    assert_eq!(deliver(&repo, &[])["code"], "no_trial");
}

/// Staged, staged and edited again, edited where a member edits too, and untracked.
const OWN_WORK: &str = "echo staged > notes; echo new > added; git add .; echo edited > notes; \
                        echo 6 >> lib; echo loose > loose";

#[test]
fn uncommitted_work_that_the_trial_took_in_is_committed_and_none_is_lost() {
    let (repo, _members) = two_members();
    repo.sh(OWN_WORK).ok();
    try_both(&repo);
    let delivered = deliver(&repo, &[]);
    assert_eq!(repo.git(&["status", "--porcelain"]), "", "{delivered}");
    assert_eq!(
        ["notes", "added", "lib", "loose"].map(|file| repo.read(file)),
        ["edited\n", "new\n", "one\n2\n3\n4\n5\n6\n", "loose\n"]
    );
    let staged = delivered["staged"].as_str().unwrap();
    assert_eq!(repo.git(&["show", &format!("{staged}:notes")]), "staged");
}

#[test]
fn a_delivery_that_fails_at_its_last_step_leaves_the_files_and_the_index_as_they_were() {
    let (mut repo, _members) = two_members();
    repo.sh(OWN_WORK).ok();
    try_both(&repo);
    let state = |repo: &Folder| {
        let status = repo.sh(
            "git status --porcelain; git diff --cached; git diff; cat loose; git rev-parse HEAD",
        );
        status.ok().stdout
    };
    let before = state(&repo);
    let git = repo.sh("command -v git").stdout;
    let refuses_to_move_head = format!(
        "#!/bin/sh\ncase \"$*\" in *'update-ref -m'*) exit 1;; esac\nexec {} \"$@\"\n",
        git.trim()
    );
    repo.sandbox.program("git", &refuses_to_move_head);
    let error = deliver(&repo, &[])["error"].to_string();
    assert!(error.contains("update-ref"), "{error}");
    assert_eq!(state(&repo), before);
}

#[test]
fn it_refuses_whatever_would_lose_or_skip_work_and_changes_nothing() {
    let (repo, members) = two_members();
    let refusal = |args: &[&str]| untouched(&repo, &members, || deliver(&repo, args));
    assert_eq!(refusal(&[])["code"], "no_trial");
    try_both(&repo);
    assert_eq!(trial(&repo, &["--order", "api", "--check", "false"]).0, 1);
    assert_eq!(refusal(&[])["code"], "no_trial");

    try_both(&repo);
    assert_eq!(
        refusal(&["--message", "api", "It has its own"])["code"],
        "usage"
    );
    repo.write("ui", "mine\n");
    assert_eq!(refusal(&[])["code"], "dirty");
    members[1].write("ui", "edited since\n");
    assert_eq!(refusal(&["--into", "ui"])["code"], "stale");
    let mut worker = repo.clone();
    worker.sandbox.set("TAO_TASK_ID", "1");
    assert_eq!(deliver(&worker, &["--into", "new"])["code"], "unattended");

    repo.sh("mv ui mine").ok();
    repo.commit("The user goes on", &[]);
    let stale = refusal(&[]);
    assert_eq!(stale["code"], "stale");
    let again = stale["next"].as_str().unwrap();
    repo.sh(&again.replacen("tao", &format!("'{TAO}'"), 1)).ok();
    deliver(&repo, &[]);
    assert_eq!(
        [repo.read("ui"), repo.read("mine")],
        ["edited since\n", "mine\n"]
    );
}

#[test]
fn a_new_name_gets_a_branch_and_a_worktree_and_a_plain_branch_only_moves() {
    let (repo, members) = two_members();
    let before = repo.fingerprint();
    try_both(&repo);
    let delivered = deliver(&members[0], &["--into", "standup/今天"]);
    let new = repo.sandbox.folder("repo-standup-今天");
    assert_eq!(delivered["worktree"], json!(new.path));
    assert_eq!(
        new.git(&["status", "--short", "--branch"]),
        "## standup/今天"
    );
    assert!(new.has("api") && new.has("ui"));

    repo.git(&["branch", "release"]);
    try_both(&repo);
    assert_eq!(
        deliver(&repo, &["--into", "release"])["worktree"],
        json!(null)
    );
    assert_eq!(repo.git(&["show", "release:ui"]), "u");
    assert_eq!(repo.fingerprint(), before);
}

#[test]
fn delivered_work_is_contained_although_it_was_resolved_copied_or_never_committed() {
    for into in ["main", "today"] {
        let (repo, [api, ui]) = two_members();
        api.commit("Debug", &[("debug.log", "d\n")]);
        ui.write("lib", "uno\n2\n3\n4\n5\n");
        let (_, conflict) = trial(&repo, &["--order", "api,ui", "--drop", "debug.log"]);
        mend(&conflict, "lib", "both\n");
        repo.json(&["standup", "trial", "--continue"]);
        deliver(&repo, &["--into", into, "--message", "ui", "Add the UI"]);

        let facts = repo.json(&["standup", "facts"]);
        let members = kinds(&facts);
        assert_eq!(
            json!([members["api"], members["ui"], facts["conflicts"]]),
            json!([{ "in": into }, { "in": into }, []])
        );
        let waiting = if into == "main" {
            json!([])
        } else {
            json!([into])
        };
        assert_eq!(facts["order"], waiting);
        ui.write("later", "l\n");
        assert_eq!(kinds(&repo.json(&["standup", "facts"]))["ui"], "code");
    }
}

#[test]
fn work_is_pending_again_once_its_delivery_is_undone() {
    let (repo, _members) = two_members();
    let before = repo.git(&["rev-parse", "HEAD"]);
    try_both(&repo);
    assert_eq!(trial(&repo, &["--continue"]).1["code"], "no_trial");
    trial(&repo, &["--abort"]);
    assert_eq!(deliver(&repo, &[])["branch"], "main");
    repo.git(&["reset", "--hard", &before]);
    assert_eq!(
        repo.json(&["standup", "facts"])["order"],
        json!(["api", "ui"])
    );
}
