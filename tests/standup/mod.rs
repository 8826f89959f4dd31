//! `tao standup`.

mod delivery;
mod dropping;
mod facts;
mod language;
mod listing;
mod memory;
mod room;
mod skill;
mod trial;

use crate::support::{Folder, Sandbox};

/// Adds a worktree beside `repo`, on a new branch from its HEAD.
fn worktree(repo: &Folder, branch: &str) -> Folder {
    let folder = repo
        .sandbox
        .folder(&format!("树 {}", branch.replace('/', "-")));
    repo.git(&[
        "worktree",
        "add",
        "--quiet",
        "-b",
        branch,
        folder.path.to_str().unwrap(),
    ]);
    folder
}

/// `red` and `blue` conflict, `blue` only through an edit that is not committed. `rename` and `red` each pass the
/// tests and merge cleanly, but `red` calls what `rename` renames.
fn five_worktrees() -> (Folder, [Folder; 5]) {
    let files = [
        ("Makefile", "test:\n\tsh -e test.sh\n"),
        (
            "test.sh",
            ". ./lib.sh\nfor test in tests/*.sh; do . ./$test; done\n",
        ),
        ("lib.sh", "greet() { echo hello; }\n"),
        ("tests/greet.sh", "greet\n"),
        ("colour.cfg", "grey\n"),
    ];
    let repo = Sandbox::new().repo("repo", &files);
    let [red, blue, docs, idle, rename] =
        ["red", "blue", "docs", "idle", "rename"].map(|name| worktree(&repo, name));
    red.commit(
        "Go red",
        &[("colour.cfg", "red\n"), ("tests/red.sh", "greet\n")],
    );
    blue.write("staged.sh", "true\n");
    blue.git(&["add", "staged.sh"]);
    blue.write("colour.cfg", "blue\n");
    blue.write("untracked.sh", "true\n");
    docs.commit(
        "Explain",
        &[("README.md", "# Colours\n"), ("docs/shot.png", "")],
    );
    rename.commit(
        "Rename",
        &[
            ("lib.sh", "hello() { echo hello; }\n"),
            ("tests/greet.sh", "hello\n"),
        ],
    );
    (repo, [red, blue, docs, idle, rename])
}

/// Runs `action`, and asserts that no file, index, stash or branch is other than it was.
fn untouched<T>(repo: &Folder, others: &[Folder], action: impl FnOnce() -> T) -> T {
    let state = || {
        let files: Vec<_> = others
            .iter()
            .chain([repo])
            .map(Folder::fingerprint)
            .collect();
        (
            files,
            repo.git(&["for-each-ref", "refs/heads", "refs/remotes", "refs/tags"]),
        )
    };
    let before = state();
    let result = action();
    assert!(before == state(), "a worktree or a branch changed");
    result
}
