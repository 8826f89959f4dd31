//! Repositories as people have them: each works, or is refused at bedtime with the fix.

use super::*;

#[track_caller]
fn assert_works(folder: &Folder, root: &Folder) {
    assert_eq!(
        outcomes(&folder.night(&plan(&[""]), HONEST, &[])),
        ["verified"]
    );
    folder.tao(&["apply"]).ok();
    assert!(root.has("1.txt"));
    assert_eq!(root.git(&["status", "--short"]), "");
}

#[track_caller]
fn assert_refused(repo: &Folder, fix: &str) {
    let before = repo.fingerprint();
    assert!(
        repo.json(&["night", "preflight"])["obstacle"]
            .as_str()
            .unwrap()
            .contains(fix)
    );
    let ran = repo.try_night(&plan(&[""]), HONEST, &[]);
    assert!(ran.code == 1 && ran.stderr.contains(fix), "{ran:?}");
    assert_eq!((repo.fingerprint(), repo.has(".claude")), (before, false));
}

#[test]
fn no_commits_yet() {
    let repo = Sandbox::new().folder("project");
    repo.git(&["init", "--quiet"]);
    assert_refused(&repo, "git commit");
}

#[test]
fn mid_rebase() {
    let repo = project();
    repo.sh("git switch -qc side && echo a > README.md && git commit -qam a && git switch -q main && echo b > README.md && git commit -qam b; git rebase side");
    assert_refused(&repo, "git rebase --continue");
}

#[test]
fn the_home_folder() {
    assert_refused(&Sandbox::new().folder("home"), "cd to the project");
}

#[test]
fn a_folder_of_repositories() {
    let sandbox = Sandbox::new();
    sandbox.repo("projects/one", &[]);
    assert_refused(&sandbox.folder("projects"), "cd to the project");
}

#[test]
fn refs_that_git_has_packed() {
    let repo = project();
    repo.git(&["pack-refs", "--all"]);
    assert_works(&repo, &repo);
}

#[test]
fn detached_head() {
    let repo = project();
    repo.git(&["switch", "--quiet", "--detach"]);
    assert_works(&repo, &repo);
}

#[test]
fn started_from_a_subfolder() {
    let repo = project();
    assert_works(&repo.sandbox.folder("project/docs/deep"), &repo);
}

#[test]
fn started_from_a_linked_worktree() {
    let repo = project();
    repo.git(&["worktree", "add", "--quiet", "-b", "side", "../side"]);
    let (side, before) = (repo.sandbox.folder("side"), repo.fingerprint());
    assert_works(&side, &side);
    assert_eq!(repo.fingerprint(), before);
}

#[test]
fn a_branch_named_night() {
    let repo = project();
    repo.git(&["branch", "night"]);
    assert_works(&repo, &repo);
    repo.tao(&["apply", "--from", &repo.branch()]).ok();
}

#[test]
fn no_git_identity() {
    let repo = project();
    repo.sandbox
        .folder("home")
        .write(".gitconfig", "[user]\nuseConfigOnly = true\n");
    assert_works(&repo, &repo);
}

#[test]
fn submodules_are_filled_from_the_users_copy() {
    let repo = project();
    let library = repo.sandbox.repo("library", &[("lib.txt", "shared\n")]);
    repo.git(&[
        "-c",
        "protocol.file.allow=always",
        "submodule",
        "--quiet",
        "add",
        library.path.to_str().unwrap(),
        "vendor/lib",
    ]);
    repo.commit("Add a submodule", &[]);
    std::fs::remove_dir_all(&library.path).unwrap();
    let (before, config) = (repo.fingerprint(), repo.read(".git/config"));
    let report = repo.night(
        &plan(&["", "1"]),
        HONEST,
        &["--check", "grep -q shared vendor/lib/lib.txt"],
    );
    assert_eq!(
        (
            outcomes(&report),
            report["tasks"][1]["receipts"][1]["end"]["exit"].as_i64()
        ),
        (vec!["verified"; 2], Some(0))
    );
    assert_eq!(
        (repo.fingerprint(), repo.read(".git/config")),
        (before, config)
    );
    assert_eq!(repo.git(&["status", "--short"]), "");

    repo.git(&["init", "--quiet", "scratch"]);
    let inside = repo.night(
        "| Task | Check |\n|-|-|\n| Edit | `test -f vendor/lib/new` |\n",
        &format!("echo new > vendor/lib/new; {HONEST}"),
        &[],
    );
    assert_eq!(outcomes(&inside), ["blocked"]);
    repo.sh(inside["tasks"][0]["left"][0]["command"].as_str().unwrap())
        .ok();
    assert_eq!(repo.read("vendor/lib/new"), "new\n");
}

#[test]
fn a_project_moved_in_the_middle_of_a_night() {
    let repo = project();
    repo.tao_fed(&["night", "start", "-"], &plan(&[""])).ok();
    std::fs::rename(&repo.path, repo.sandbox.root.join("moved")).unwrap();
    assert_eq!(
        outcomes(
            &repo
                .sandbox
                .folder("moved")
                .json(&["night", "run", "--agent-cmd", HONEST])
        ),
        ["verified"]
    );
}

#[test]
fn a_mistyped_setting_is_named() {
    let repo = project();
    repo.prefer("chek_limit: 1m");
    let error = repo.try_night(&plan(&[""]), HONEST, &[]).stderr;
    assert!(
        error.contains("config.yaml") && error.contains("chek_limit"),
        "{error}"
    );
}

#[test]
fn a_submodule_inside_a_submodule_is_filled_and_its_changes_are_kept() {
    let repo = project();
    repo.sandbox.repo("inner", &[("deep.txt", "deep\n")]);
    let submodule = "git -c protocol.file.allow=always submodule --quiet";
    let add = |name| format!("{submodule} add \"$PWD/../{name}\" {name} && git commit -qm Add");
    repo.sandbox.repo("outer", &[]).sh(&add("inner")).ok();
    repo.sh(&format!(
        "{} && {submodule} update --init --recursive && rm -rf ../inner ../outer",
        add("outer")
    ))
    .ok();
    let worker = format!("echo new > outer/inner/new; {HONEST}");
    let check = "test -f outer/inner/deep.txt -a ! -e outer/inner/new";
    let report = repo.night(&plan(&[""]), &worker, &["--check", check]);
    assert_eq!(repo.subjects().len(), 1, "{report}");
    assert!(!repo.page("WAKEUP.md").contains("already"));
    repo.sh(report["tasks"][0]["left"][0]["command"].as_str().unwrap())
        .ok();
    assert_eq!(repo.read("outer/inner/new"), "new\n");
}

#[test]
fn encrypted_files_are_plain_in_the_worktree_and_encrypted_in_the_commit() {
    let repo = project();
    // It finds its key where git-crypt does.
    let filter = r#"test -f "$(git rev-parse --git-dir)/git-crypt/keys/default" && tr a-z n-za-m"#;
    repo.write(".git/git-crypt/keys/default", "key");
    for (key, value) in [("clean", filter), ("smudge", filter), ("required", "true")] {
        repo.git(&["config", &format!("filter.git-crypt.{key}"), value]);
    }
    repo.commit(
        "Add a secret",
        &[
            (".gitattributes", "secret filter=git-crypt\n"),
            ("secret", "abc\n"),
        ],
    );
    let worker = format!("echo def >> secret; {HONEST}");
    let report = repo.night(&plan(&[""]), &worker, &["--check", "grep -q abc secret"]);
    assert_eq!(outcomes(&report), ["verified"], "{report}");
    assert_eq!(
        repo.git(&["show", &format!("{}:secret", repo.branch())]),
        "nop\nqrs"
    );
}
