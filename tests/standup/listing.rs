//! `worktrees` and `prs`.

use serde_json::{Value, json};

use super::{untouched, worktree};
use crate::support::Sandbox;

fn column(rows: &Value, field: &str) -> Value {
    rows.as_array()
        .unwrap()
        .iter()
        .map(|row| row[field].clone())
        .collect()
}

#[test]
fn a_commit_or_any_uncommitted_change_makes_a_worktree_active() {
    let mut sandbox = Sandbox::new();
    sandbox.set("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z");
    let repo = sandbox.repo("repo", &[("src/a", "a"), ("src/b", "b")]);
    let [deleted, nested, old, gone] =
        ["deleted", "nested", "old", "gone"].map(|name| worktree(&repo, name));
    deleted.sh("rm src/a").ok();
    nested
        .sh("mkdir new && echo x > 'new/笔 记' && touch -t 202001010000 new")
        .ok();
    old.sh("echo x > src/a && touch -t 202101010000 src/a").ok();
    std::fs::remove_dir_all(&gone.path).unwrap();
    for path in [".claude/worktrees/tao-night-w1", ".claude/worktrees/loose"] {
        repo.git(&["worktree", "add", "--quiet", "--detach", path]);
    }

    let all = untouched(&repo, &[deleted, nested, old.clone()], || {
        old.json(&["standup", "worktrees"])
    });
    let names = column(&all, "branch");
    assert_eq!(names.as_array().unwrap()[2..], ["old", "main", "loose"]);
    assert_eq!(
        column(&all, "current"),
        json!([false, false, true, false, false])
    );
    assert_eq!(
        (&all[2]["lastActivity"], &all[2]["path"]),
        (&json!("2021-01-01T00:00:00Z"), &json!(old.path))
    );
    assert_eq!(all[4]["detached"], true);
    let active = repo.json(&["standup", "worktrees", "--since", "4h"]);
    assert_eq!(
        column(&active, "branch").as_array().unwrap()[..],
        names.as_array().unwrap()[..2]
    );
}

#[test]
fn every_open_pull_request_is_listed_newest_first() {
    let pull = |number: u32| {
        let updated = if number == 7 {
            jiff::Timestamp::now().to_string()
        } else {
            "2020-01-01T00:00:00Z".into()
        };
        json!({ "number": number, "title": "Fix", "headRefName": "fix", "updatedAt": updated, "author": null })
    };
    let mut sandbox = Sandbox::new();
    sandbox.folder("home").write(
        "pulls",
        (1..=250)
            .map(|number| format!("{}\n", pull(number)))
            .collect::<String>(),
    );
    let gh = "#!/bin/sh\nlimit=30\nwhile [ $# -gt 0 ]; do [ $1 = --limit ] && limit=$2; shift; done\n\
              echo \"[$(head -n $limit ~/pulls | paste -s -d, -)]\"";
    sandbox.program("gh", gh);
    let repo = sandbox.repo("repo", &[]);
    let all = repo.json(&["standup", "prs"]);
    assert_eq!(
        (all.as_array().unwrap().len(), &all[0]["number"]),
        (250, &json!(7))
    );
    assert_eq!(
        column(&repo.json(&["standup", "prs", "--since", "1d"]), "number"),
        json!([7])
    );
}

#[test]
fn without_gh_or_github_one_line_says_so() {
    let mut sandbox = Sandbox::new();
    sandbox.program(
        "gh",
        "#!/bin/sh\nprintf 'not logged in\\nrun gh auth login\\n' >&2; exit 4",
    );
    let logged_out = sandbox.folder("work");
    let without = sandbox.set("PATH", "/nowhere").folder("work");
    for (folder, why) in [
        (logged_out, "gh says: not logged in"),
        (without, "gh is not installed"),
    ] {
        let ran = folder.tao(&["standup", "prs", "--json"]).ok();
        assert_eq!(
            (ran.json(), ran.stderr),
            (
                json!([]),
                format!("going on without pull requests: {why}\n")
            )
        );
    }
}
