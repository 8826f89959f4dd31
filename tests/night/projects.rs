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
