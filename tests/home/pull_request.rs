//! `tao apply --branch`.

use serde_json::json;

use super::*;

#[test]
fn the_branch_has_only_the_tasks_named_and_its_commands_work_when_pasted() {
    let mut sandbox = Sandbox::new();
    sandbox.program("gh", "#!/bin/sh\nprintf '%s\\n' \"$@\" > ~/gh\n");
    let repo = project_on(&sandbox);
    repo.sh(
        "git init -q --bare ../remote && git remote add team ../remote && git push -qu team main",
    )
    .ok();
    repo.sh("git config push.followTags true && git tag -am Private private")
        .ok();
    repo.write("draft", "uncommitted\n");
    let proved = "echo 'echo hi' > greet.sh; echo 'sh greet.sh | grep -q hi' > tests/1.sh";
    let doubted = "echo c > c.md; echo 'ASSUMPTION: it is <b>UTC</b>'";
    let flags = ["--check", "sh test.sh", "--parallel", "1"];
    repo.night(&["echo a > a.md", proved, doubted], &flags);
    repo.git(&["commit", "-qm", "Not pushed", "--allow-empty"]);

    let before = (repo.fingerprint(), repo.git(&["rev-parse", "HEAD"]));
    let made = repo.json(&["apply", "--branch", "feat/it's", "2", "3"]);
    assert_eq!(
        (repo.fingerprint(), repo.git(&["rev-parse", "HEAD"])),
        before
    );
    assert_eq!(
        repo.git(&["diff", "--name-only", "main", "feat/it's"]),
        "c.md\ngreet.sh\ntests/1.sh"
    );
    let request = &made["pull_request"];
    assert_eq!(
        (&made["undecided"], &request["unpushed"]),
        (&json!(["3"]), &json!(1))
    );
    assert_eq!(
        repo.git(&["ls-remote", "--refs", "team"]).lines().count(),
        1
    );

    for command in request["commands"].as_array().unwrap() {
        repo.sh(command.as_str().unwrap()).ok();
    }
    let pushed = repo.git(&[
        "-C",
        "../remote",
        "for-each-ref",
        "--format=%(refname:short)",
    ]);
    assert_eq!(pushed, "feat/it's\nmain");
    let file = request["body_file"].as_str().unwrap();
    assert_eq!(
        repo.read("../home/gh"),
        format!(
            "pr\ncreate\n--head\nfeat/it's\n--title\nfeat: Do part 2 (and 1 more)\n--body-file\n{file}\n--base\nmain\n"
        )
    );
    let body = repo.read(file);
    for words in [
        "### Do part 2",
        "✅ 2",
        "`sh test.sh` → exit 0",
        "⚠️ 3",
        r"it is \<b>UTC",
        "### On this branch",
    ] {
        assert!(body.contains(words), "{words}: {body}");
    }
    assert!(!body.contains("part 1"), "{body}");

    // They wait until the request has been merged.
    assert_eq!(repo.unapplied("night"), 3);
    repo.sh(r#"git merge -q --squash "feat/it's" && git commit -qm 'Greet (#1)'"#)
        .ok();
    assert_eq!(repo.json(&["apply"])["applied"], json!(["1"]));
}

#[test]
fn a_name_that_cannot_be_used_is_refused() {
    let repo = project();
    repo.night(&["echo a > a.md"], &[]);
    for (name, code) in [
        ("main", "branch_exists"),
        ("main/more", "branch_exists"),
        ("night", "branch_exists"),
        ("two words", "usage"),
        ("+main", "usage"),
        ("HEAD", "usage"),
    ] {
        assert_eq!(repo.refusal(&["--branch", name])["code"], code, "{name}");
    }
    let said = repo.tao(&["apply", "--branch", "docs"]).ok().stdout;
    assert!(
        said.contains("\n  git push -u origin docs\n  gh pr create --head docs"),
        "{said}"
    );
}

#[test]
fn the_body_and_the_status_know_what_the_user_has_settled() {
    let repo = project_on(&Sandbox::new());
    let doubted = "echo c > c.md; echo 'It is all in UTC now.'; echo 'STATUS: DONE'; echo 'ASSUMPTION: nobody minds'; echo 'LEFT: gh pr create'";
    repo.night(&[doubted], &[]);
    repo.tao(&["night", "answer", "1", "--accept"]).ok();
    let made = repo.json(&["apply", "--branch", "utc"]);
    let body = repo.read(made["pull_request"]["body_file"].as_str().unwrap());
    assert!(
        body.contains("all in UTC now")
            && body.contains("accepted it")
            && !body.contains("nobody minds"),
        "{body}"
    );

    let status = repo.tao(&["night", "status"]).ok().stdout;
    assert!(
        status.contains("git push -u origin utc") && !status.contains("tao apply"),
        "{status}"
    );
    assert_eq!(status.matches("gh pr create").count(), 1, "{status}");
}

#[test]
fn a_branch_with_one_task_leaves_the_others_their_next_steps() {
    let repo = project_on(&Sandbox::new());
    repo.night(
        &[
            "echo a > a.md",
            "echo b > b.md; echo 'LEFT: gh pr create --draft'",
        ],
        &[],
    );
    repo.tao(&["apply", "--branch", "first", "1"]).ok();
    let status = repo.tao(&["night", "status"]).ok().stdout;
    assert!(
        status.contains("--draft") && status.contains("not yet applied"),
        "{status}"
    );

    repo.tao(&["apply", "--branch", "second", "2"]).ok();
    let status = repo.tao(&["night", "status"]).ok().stdout;
    assert!(
        status.contains("origin first")
            && status.contains("origin second")
            && !status.contains("--draft"),
        "{status}"
    );

    repo.tao(&["night", "revert", "1"]).ok();
    let status = repo.tao(&["night", "status"]).ok().stdout;
    assert!(
        !status.contains("origin first") && status.contains("origin second"),
        "{status}"
    );
}
