//! `tao apply` is all or nothing, wherever it is cut short.

use std::collections::BTreeMap;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;

use super::*;

/// Stands in for git. Each call is logged, and `~/fault` is then run with the call's number in `$call`.
const GIT: &str = r#"#!/bin/sh
PATH=${PATH#*:}
if [ -e ~/fault ]; then
    echo "$*" >> ~/calls; call=$(($(wc -l < ~/calls)))
    ctrl_c() { rm ~/fault; kill -INT 0; }
    kill_tree() { rm ~/fault; kill -KILL $(pgrep -P $PPID | grep -vx $$) 0; }
    . ~/fault
fi
exec git "$@"
"#;

/// The last step: the files and the index are new, and the branch is not.
const MOVING_THE_BRANCH: &str = "*'tao apply HEAD'*";

/// A night that edits and adds files, beside uncommitted work of the user's.
fn waiting_night() -> Folder {
    let mut sandbox = Sandbox::new();
    sandbox.program("git", GIT);
    let files = ["a", "b", "mine"].map(|name| (name, "old\n"));
    let repo = sandbox.repo("project", &files);
    let worker = format!("echo new | tee a b; chmod +x b; mkdir d; ln -s ../a d/link; {HONEST}");
    repo.night(&plan(&[""]), &worker, &[]);
    repo.sh("echo staged > mine && git add mine && echo unstaged > mine")
        .ok();
    repo
}

/// Runs `tao apply` in a process group of its own, as a terminal does.
fn apply_with_fault(repo: &Folder, fault: &str) -> Ran {
    let home = repo.sandbox.folder("home");
    home.write("calls", "");
    home.write("fault", fault);
    // A suite that a shell runs in the background ignores SIGINT, and tao would inherit that.
    let with_ctrl_c = ["-e", "$SIG{INT} = 'DEFAULT'; exec @ARGV", TAO, "apply"];
    let ran = Ran::of(repo.command("perl", &with_ctrl_c).process_group(0), "");
    home.sh("rm -f fault").ok();
    ran
}

fn kill_at(repo: &Folder, call: &str, first: &str) {
    let fault = format!("case $* in {call}) {first} kill_tree;; esac");
    assert_eq!(apply_with_fault(repo, &fault).code, -1);
}

/// The files, the index's entries, HEAD, and whatever locks or scratch files are left.
fn checkout(repo: &Folder) -> (BTreeMap<PathBuf, u64>, String) {
    let mut files = repo.fingerprint();
    files.retain(|path, _| !path.ends_with(".git/index"));
    let rest = "git ls-files --stage; git status --short; git rev-parse HEAD; ls -A . .claude/tao/apply; \
                ls .git/*.lock .git/tao-* .git/refs/heads/*.lock";
    (files, repo.sh(rest).stdout)
}

#[test]
fn cut_short_at_any_call_of_git_it_leaves_the_checkout_wholly_old_or_wholly_new() {
    let repo = waiting_night();
    let old = checkout(&repo);
    repo.sh("cp -a . ../saved").ok();
    let restore = || {
        repo.sh("find . -mindepth 1 -delete; cp -a ../saved/. .")
            .ok()
    };
    apply_with_fault(&repo, "").ok();
    let (new, calls) = (checkout(&repo), repo.noted("calls"));
    let writing = calls.lines().position(|it| it.contains("checkout-index"));
    let moving = calls.lines().position(|it| it.contains("tao apply HEAD"));
    let (writing, moving) = (writing.unwrap(), moving.unwrap());

    for fault in ["ctrl_c", "kill_tree"] {
        for call in writing..=moving + 1 {
            restore();
            let ran = apply_with_fault(&repo, &format!("[ $call != {} ] || {fault}", call + 1));
            assert_eq!(ran.code, -1, "{ran:?}");
            // Ctrl-C needs no further command.
            let said = match fault {
                "ctrl_c" => ran.stderr,
                _ => repo.tao(&["night", "status"]).ok().stderr,
            };
            let (expected, words, unapplied) = if call <= moving {
                (&old, "undone: nothing was changed", 1)
            } else {
                (&new, "all its commits are on your branch", 0)
            };
            assert_eq!(&checkout(&repo), expected, "{fault} at call {call}");
            assert!(said.contains(words), "{fault} at call {call}: {said}");
            assert_eq!(repo.report()["unapplied"], unapplied);
        }
    }
}

#[test]
fn the_next_apply_clears_a_killed_gits_locks_and_does_the_job() {
    let repo = waiting_night();
    let locks = "touch .git/HEAD.lock .git/refs/heads/main.lock;";
    kill_at(&repo, MOVING_THE_BRANCH, locks);
    assert!(repo.tao(&["apply"]).ok().stdout.starts_with("applied 1"));
    assert_eq!(repo.git(&["status", "--short"]), "MM mine");
    assert_eq!(repo.read("d/link"), "new\n");
}

#[test]
fn what_the_user_has_edited_since_is_left_alone_and_named() {
    let repo = waiting_night();
    kill_at(&repo, MOVING_THE_BRANCH, "");
    repo.write("a", "my edit\n");
    let said = repo.tao(&["night", "status"]).ok().stderr;
    assert!(said.contains("part of the work: a)"), "{said}");
    assert_eq!(repo.read("a"), "my edit\n");
    assert_eq!(repo.git(&["status", "--short"]), " M a\nMM mine");
}

#[test]
fn what_the_user_has_committed_since_stays_and_the_rest_is_applied() {
    let repo = waiting_night();
    kill_at(&repo, MOVING_THE_BRANCH, "");
    repo.sh("rm .git/index.lock && git commit -qm Half a").ok();
    repo.tao(&["apply"]).ok();
    assert_eq!(repo.read("a") + &repo.read("b"), "new\nnew\n");
    assert_eq!(repo.git(&["status", "--short"]), "MM mine");
}

#[test]
fn a_write_that_fails_or_an_edit_meanwhile_changes_nothing() {
    let repo = waiting_night();
    let old = checkout(&repo);
    for call in ["*checkout-index*", MOVING_THE_BRANCH] {
        let no_room = format!("case $* in {call}) trap '' XFSZ; ulimit -f 0;; esac");
        let ran = apply_with_fault(&repo, &no_room);
        assert!(ran.stderr.contains("nothing was changed: git"), "{ran:?}");
        assert!(!ran.stderr.contains("commit"), "{ran:?}");
        assert_eq!(checkout(&repo), old);
    }
    // By the time that `b` is reached, `a` has been replaced.
    let ran = apply_with_fault(&repo, "case $* in *checkout-index*) echo mine > b;; esac");
    assert!(ran.stderr.contains("b changed meanwhile"), "{ran:?}");
    assert_eq!(repo.git(&["status", "--short"]), " M b\nMM mine");
}

#[test]
fn another_gits_lock_on_the_index_is_respected() {
    let repo = waiting_night();
    repo.write(".git/index.lock", "");
    let old = checkout(&repo);
    assert_eq!(repo.tao(&["apply", "--json"]).json()["code"], "busy");
    assert_eq!(checkout(&repo), old);
}

#[test]
fn files_and_folders_trade_places_and_trade_back() {
    let mut sandbox = Sandbox::new();
    sandbox.program("git", GIT);
    let repo = sandbox.repo("project", &[("x", "file\n"), ("y/z", "nested\n")]);
    repo.night(&plan(&[""]), HONEST, &[]);
    // No worker may delete, so the task's commit is replaced with one that does.
    let (branch, commit) = (repo.branch(), repo.git(&["rev-parse", &repo.branch()]));
    repo.sh(&format!(
        "git switch -q {branch} && git rm -qr x y && mkdir x && echo 1 > x/z && ln -s x y && echo 2 > w.txt && \
         echo '*.txt eol=crlf' > .gitattributes && git add . && git commit -q --amend --no-edit && \
         sed -i.old s/{commit}/$(git rev-parse HEAD)/g .git/tao/runs/*/journal.jsonl && git switch -q main"
    ))
    .ok();
    let old = checkout(&repo);
    kill_at(&repo, MOVING_THE_BRANCH, "");
    assert!(repo.has("x/z"));
    repo.tao(&["night", "status"]).ok();
    assert_eq!(checkout(&repo), old);

    repo.write("y/untracked", "");
    assert_eq!(repo.tao(&["apply", "--json"]).json()["code"], "dirty");
    repo.sh("rm y/untracked").ok();
    repo.tao(&["apply"]).ok();
    assert_eq!(repo.read("y/z") + &repo.read("w.txt"), "1\n2\r\n");
    assert_eq!(repo.git(&["status", "--short"]), "");
}

#[test]
fn a_sparse_checkout_stays_sparse() {
    let repo = Sandbox::new().repo("project", &[("in/a", "old\n"), ("out/a", "old\n")]);
    let worker = format!("echo new | tee in/a in/b out/a out/b; {HONEST}");
    repo.night(&plan(&[""]), &worker, &[]);
    repo.git(&["sparse-checkout", "set", "in"]);
    repo.tao(&["apply"]).ok();
    assert_eq!(repo.read("in/a") + &repo.read("in/b"), "new\nnew\n");
    assert!(!repo.has("out/a") && !repo.has("out/b"));
    assert_eq!(repo.git(&["status", "--short"]), "");
}

#[test]
fn a_record_of_format_1_is_undone() {
    let repo = project();
    repo.sh("mkdir -p .claude/tao/apply/old && mv README.md .claude/tao/apply/old")
        .ok();
    let record = include_str!("samples/apply-1.json");
    let head = repo.git(&["rev-parse", "HEAD"]);
    repo.write(
        ".git/tao-apply.json",
        record.replace(&"a".repeat(40), &head),
    );
    repo.tao(&["apply"]).ok();
    assert_eq!(repo.read("README.md"), "A project\n");
}
