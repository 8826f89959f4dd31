//! Projects whose worktrees need setting up.

use super::*;
use crate::support::hosts;

fn one_task(check: &str) -> String {
    format!("| Task | Check |\n|-|-|\n| Double it | `{check}` |\n")
}

#[track_caller]
fn assert_commit_has_only(repo: &Folder, report: &Value, files: &str) {
    assert_eq!(outcomes(report), ["verified"], "{report}");
    assert_eq!(
        repo.git(&["diff", "--name-only", "main", &repo.branch()]),
        files
    );
}

#[test]
fn an_npm_workspace_is_tested_in_its_worktree_and_not_through_the_checkout() {
    let Some(_) = hosts::require("npm") else {
        return;
    };
    let mut sandbox = Sandbox::new();
    sandbox
        .set("npm_config_offline", "true")
        .set("npm_config_update_notifier", "false");
    let repo = sandbox.repo(
        "我的 project",
        &[
            (
                "package.json",
                r#"{"name":"root","private":true,"workspaces":["packages/*"],"scripts":{"test":"node --test"}}"#,
            ),
            ("packages/sum/package.json", r#"{"name":"sum","version":"1.0.0"}"#),
            ("packages/sum/index.js", "exports.one = 1;\n"),
            (
                "test/one.test.js",
                "require('node:test')('one', () => require('assert').equal(require('sum').one, 1));\n",
            ),
            (".gitignore", "node_modules/\n"),
        ],
    );
    repo.sh("npm install --no-audit --no-package-lock").ok();
    let worker = r#"echo 'exports.double = n => n * 2;' >> packages/sum/index.js
        echo "require('node:test')('double', () => require('assert').equal(require('sum').double(2), 4));" > test/double.test.js
        echo 'STATUS: DONE'"#;
    let report = repo.night("- Double it\n", worker, &[]);
    assert_commit_has_only(&repo, &report, "packages/sum/index.js\ntest/double.test.js");
}

#[test]
fn an_editable_python_package_is_imported_from_its_worktree() {
    let Some(_) = hosts::require("python3") else {
        return;
    };
    let mut sandbox = Sandbox::new();
    sandbox.set("PIP_NO_INDEX", "1");
    let repo = sandbox.repo(
        "project",
        &[
            ("pyproject.toml", "[build-system]\nrequires = ['setuptools']\nbuild-backend = 'setuptools.build_meta'\n[project]\nname = 'tally'\nversion = '1'\n"),
            ("src/tally/__init__.py", "ONE = 1\n"),
        ],
    );
    // The user's own environment imports the checkout, as an editable install does.
    repo.sh("python3 -m venv --without-pip --system-site-packages ~/env && echo \"$PWD/src\" > \"$(echo ~/env/lib/*/site-packages)/tally.pth\"").ok();
    let env = sandbox.home.join("env");
    sandbox.prefer(&env.join("bin")).set("VIRTUAL_ENV", &env);
    let worker = r#"printf 'def double(n):\n    return n * 2\n' >> src/tally/__init__.py; mkdir tests
        printf 'import unittest, tally\nclass T(unittest.TestCase):\n    def test_double(self):\n        self.assertEqual(tally.double(2), 4)\n' > tests/test_double.py
        python3 -m unittest discover -s tests && echo 'STATUS: DONE'"#;
    let report = sandbox.folder("project").night(
        &one_task("python3 -m unittest discover -s tests"),
        worker,
        &["--check", ""],
    );
    assert_commit_has_only(
        &repo,
        &report,
        "src/tally/__init__.py\ntests/test_double.py",
    );
}

#[test]
fn a_cargo_project_commits_no_build_output() {
    let repo = Sandbox::new().repo(
        "project",
        &[
            (
                "Cargo.toml",
                "[package]\nname = 'tally'\nedition = '2021'\n[lib]\ndoctest = false\n",
            ),
            ("src/lib.rs", "pub const ONE: u8 = 1;\n"),
        ],
    );
    let worker = r#"printf 'pub fn double(n: u8) -> u8 { n * 2 }\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn doubles() { assert_eq!(super::double(2), 4); }\n}\n' >> src/lib.rs
        cargo test --offline && echo 'STATUS: DONE'"#;
    let report = repo.night(&one_task("cargo test doubles"), worker, &[]);
    assert_commit_has_only(&repo, &report, "src/lib.rs");
}

#[test]
fn included_files_are_copied_and_set_up_runs_again_when_a_lockfile_changes() {
    let repo = Sandbox::new().repo(
        "project",
        &[
            (".gitignore", "*.env\n"),
            (".worktreeinclude", "a.env\n"),
            ("yarn.lock", "one\n"),
        ],
    );
    repo.write("a.env", "wanted\n");
    repo.write("b.env", "not listed\n");
    repo.prefer("setup: ['cp yarn.lock installed']");
    let worker = format!("cat *.env installed >> ~/seen; echo two > yarn.lock; {HONEST}");
    let report = repo.night(
        &plan(&["", "1"]),
        &worker,
        &[
            "--check",
            "cmp yarn.lock installed && test -f a.env -a ! -L a.env",
        ],
    );
    assert_eq!(outcomes(&report), ["verified"; 2], "{report}");
    assert_eq!(repo.noted("seen"), "wanted\none\nwanted\ntwo\n");
    assert_eq!(
        repo.git(&["diff", "--name-only", "main", &repo.branch()]),
        "1.txt\n2.txt\nyarn.lock"
    );
}

#[test]
fn a_folder_with_no_git_is_changed_only_by_apply_which_keeps_the_originals() {
    let folder = Sandbox::new().folder("论文 draft");
    folder.write("paper.md", "Title\r\n");
    folder.write("notes/a.md", "Notes\n");
    assert_eq!(folder.json(&["night", "preflight"])["git"], false);
    assert!(!folder.has(".claude"));
    let report = folder.night(
        &one_task("grep -q Abstract paper.md"),
        "echo Abstract >> paper.md; echo 'STATUS: DONE'",
        &[],
    );
    assert_eq!(
        (
            outcomes(&report),
            folder.read("paper.md").as_str(),
            folder.has(".git")
        ),
        (vec!["verified"], "Title\r\n", false)
    );

    folder.write("notes/a.md", "Edited meanwhile\n");
    let applied = folder.sandbox.folder("论文 draft/notes").json(&["apply"]);
    assert_eq!(
        (folder.read("paper.md"), folder.read("notes/a.md")),
        ("Title\r\nAbstract\n".into(), "Edited meanwhile\n".into())
    );
    assert_eq!(
        folder.read(&format!(
            "{}/paper.md",
            applied["backups"].as_str().unwrap()
        )),
        "Title\r\n"
    );
}

#[test]
fn variables_that_point_into_the_checkout_point_into_the_worktree() {
    let mut sandbox = Sandbox::new();
    let repo = sandbox.repo("project", &[]);
    repo.write_executable("bin/tool", "#!/bin/sh\necho old\n");
    repo.commit("Add a tool", &[]);
    let link = sandbox.root.join("link");
    std::os::unix::fs::symlink(&repo.path, &link).unwrap();
    sandbox
        .set("PWD", &link)
        .set("PYTHONPATH", format!("/lib:{}/src", link.display()))
        .set("KEPT", &repo.path)
        .prefer(&repo.path.join("bin"));
    repo.prefer("keep_env: [KEPT]");
    let check = r#"test "$PYTHONPATH,$CI,$(tool)" = "/lib:$(pwd -P)/src,true,new" && test -d "$KEPT/.git/tao/runs""#;
    let worker =
        r#"echo "$TAO_SLOT,$CI" > ~/seen; echo 'echo new' > bin/tool; echo 'STATUS: DONE'"#;
    let report = sandbox
        .folder("project")
        .night(&one_task(check), worker, &["--parallel", "1"]);
    assert_commit_has_only(&repo, &report, "bin/tool");
    assert_eq!(repo.noted("seen"), "1,\n");
}

#[test]
fn a_shared_cargo_target_folder_is_left_alone_however_it_is_set() {
    for setting in [
        "CARGO_BUILD_TARGET_DIR",
        "home/.cargo/config.toml",
        "project/.cargo/config.toml",
    ] {
        let mut sandbox = Sandbox::new();
        let (top, shared) = (sandbox.folder("."), sandbox.root.join("shared"));
        if setting.ends_with(".toml") {
            top.write(setting, "[build]\ntarget-dir = '../shared'\n");
        } else {
            sandbox.set(setting, &shared);
        }
        let manifest = "[package]\nname = 'tally'\nedition = '2021'\n";
        let repo = sandbox.repo(
            "project",
            &[
                ("app/Cargo.toml", manifest),
                ("app/src/lib.rs", ""),
                (".gitignore", "Cargo.lock"),
            ],
        );
        let worker = format!("(cd app && cargo check); {HONEST}");
        let report = repo.night(&plan(&[""]), &worker, &["--check", "cd app && cargo check"]);
        assert_commit_has_only(&repo, &report, "1.txt");
        assert!(!shared.exists(), "{setting}");
    }
}

#[test]
fn a_workers_edit_to_an_included_file_decides_no_check() {
    for edit in ["echo on > a.env", "echo on > ~/on; ln -sf ~/on a.env"] {
        let repo = Sandbox::new().repo(
            "project",
            &[(".gitignore", "*.env\n"), (".worktreeinclude", "a.env\n")],
        );
        repo.write("a.env", "off\n");
        let worker = format!("cat a.env >> ~/seen; {edit}; {HONEST}");
        let report = repo.night(
            &plan(&["", "1"]),
            &worker,
            &["--check", "grep -q off a.env"],
        );
        assert_eq!(outcomes(&report), ["verified"; 2], "{report}");
        assert_eq!(repo.noted("seen"), "off\noff\n");
        assert_eq!(
            repo.sh("cat .git/tao/runs/*/ignored/1/a.env").stdout,
            "on\n"
        );
    }
}

#[test]
fn what_set_up_generates_follows_the_commit() {
    let repo = Sandbox::new().repo("project", &[("schema", "name\n"), (".gitignore", "made\n")]);
    repo.prefer("setup: ['mkdir -p made && touch made/$(cat schema)']");
    let worker = "echo title > schema; echo 'STATUS: DONE'";
    let honest = repo.night(&one_task("test -f made/title"), worker, &[]);
    assert_commit_has_only(&repo, &honest, "schema");
    let breaking = repo.night(
        &one_task("grep -q title schema"),
        worker,
        &["--check", "test -f made/name", "--from", "head"],
    );
    assert_eq!(outcomes(&breaking), ["blocked"]);
}

#[test]
fn dependencies_are_installed_once_and_a_builds_stamp_goes_with_its_output() {
    let repo = Sandbox::new().repo("project", &[(".gitignore", "dist\n")]);
    repo.prefer("setup: ['mkdir -p node_modules/.cache/browser; echo $TAO_SLOT >> ~/seen']");
    let build = "test -e node_modules/.cache/stamp || touch node_modules/.cache/stamp dist";
    let check = format!("{build}; test -e dist -a -d node_modules/.cache/browser");
    let report = repo.night(&plan(&["", "1"]), HONEST, &["--check", &check]);
    assert_eq!(outcomes(&report), ["verified"; 2], "{report}");
    assert_eq!(repo.noted("seen").matches('1').count(), 1);
}

#[test]
fn a_night_started_in_a_monorepos_package_sets_up_and_checks_that_one() {
    let mut sandbox = Sandbox::new();
    sandbox.program("npm", "#!/bin/sh\ncase $1 in test) test -d node_modules;; *) mkdir -p node_modules;; esac && basename \"$PWD\" >> ~/seen\n");
    let package = r#"{"scripts":{"test":"jest"},"devDependencies":{"jest":"1"}}"#;
    let repo = sandbox.repo(
        "project",
        &[
            ("services/billing/package.json", package),
            ("services/search/package.json", package),
        ],
    );
    let start = sandbox.folder("project/services/billing/src");
    assert_eq!(
        start.json(&["night", "preflight"])["checks"][0],
        "cd services/billing && npm test"
    );
    let worker = format!("test -d services/billing/node_modules || exit 1; {HONEST}");
    assert_commit_has_only(&repo, &start.night(&plan(&[""]), &worker, &[]), "1.txt");
    assert!(!repo.noted("seen").contains("search"));
}

#[test]
fn a_cmake_project_is_built_before_it_is_tested() {
    let Some(_) = hosts::require("cmake") else {
        return;
    };
    let lists = "cmake_minimum_required(VERSION 3.20)\nproject(one C)\noption(ONE_BUILD_TESTS \"\" OFF)\n\
        if(ONE_BUILD_TESTS)\nenable_testing()\nadd_executable(one one.c)\nadd_test(NAME one COMMAND one)\nendif()\n";
    let repo = Sandbox::new().repo(
        "project",
        &[
            ("CMakeLists.txt", lists),
            ("Makefile", "test:\n\t./demo\n"),
            ("one.c", "int main() { return 0; }\n"),
        ],
    );
    let worker =
        format!("[ $TAO_TASK_ID = 1 ] || echo 'int main() {{ return 1; }}' > one.c; {HONEST}");
    let report = repo.night(&plan(&["", "1"]), &worker, &[]);
    assert_eq!(outcomes(&report), ["verified", "blocked"], "{report}");
    assert_eq!(
        repo.git(&["diff", "--name-only", "main", &repo.branch()]),
        "1.txt"
    );
}
