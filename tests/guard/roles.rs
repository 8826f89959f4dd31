//! What a worker and an orchestrator may each do.

use serde_json::json;
use tao::guard::{self, Scope, secrets};
use tao::model::Rule;
use tao::sys::text::Language;

use super::{expect, project};
use crate::support::{Folder, Sandbox};

fn as_worker(test: impl FnOnce(&Scope, &Folder)) {
    let files = [
        ("src/a.rs", ""),
        ("src/b.rs", ""),
        ("docs/notes.txt", ""),
        (".gitignore", "target/\n"),
    ];
    let repo = Sandbox::new().repo("my app", &files);
    repo.git(&[
        "worktree",
        "add",
        "--quiet",
        "--detach",
        ".claude/worktrees/tao-1",
    ]);
    let own = repo.sandbox.folder("my app/.claude/worktrees/tao-1");
    test(
        &Scope {
            checkout: &repo.path,
            cwd: &own.path,
            worktree: Some(&own.path),
            trusted: &[],
        },
        &own,
    );
}

#[test]
fn a_worker_removes_files_in_its_own_worktree_and_nothing_else() {
    as_worker(|scope, own| {
        own.write("src/new.rs", "");
        own.git(&["add", "src/new.rs"]);
        let own_files = [
            "rm src/new.rs",
            "git rm -f src/new.rs",
            "rm -rf target node_modules",
            "rm -f *.txt src/*.orig",
        ];
        expect(scope, None, &own_files);
        expect(
            scope,
            None,
            &[
                "find . -name __pycache__ -exec rm -rf {} +",
                "find . -name '*.pyc' -delete",
            ],
        );
        let committed = [
            "rm src/a.rs",
            "rm -r src",
            "rm src/*.rs",
            "rm src/{a,new}.rs",
            "rm src/[ab].rs",
            "rm SRC/A.rs",
            "git rm -r src",
            ": > .gitignore",
            "mv src /tmp/",
            "rm .github/workflows/ci.yml",
        ];
        expect(scope, None, &committed);
        expect(
            scope,
            Some(Rule::DeleteFiles),
            &[
                "rm -rf .g*",
                "rm -r s*/",
                "rm ../../../src/a.rs",
                &format!("git rm '{}/src/a.rs'", scope.checkout.display()),
                "grep -rl a . | xargs rm",
                "grep -l a src/a.rs | xargs rm",
            ],
        );
        expect(scope, None, &[": > src/__init__.py"]);
        let wide = [
            "rm -rf .",
            "rm -rf *",
            "rm -rf ../tao-2",
            "rm \"$x\"",
            "find . -name '*.rs' -delete",
        ];
        expect(scope, Some(Rule::DeleteFiles), &wide);
        let mixed = [
            "find . -name '*.pyc' -o -type f -delete",
            "find . -name '*.pyc' -print , -delete",
        ];
        expect(scope, Some(Rule::DeleteFiles), &mixed);
    });
}

#[test]
fn a_worker_moves_and_restores_its_files_and_leaves_git_to_tao() {
    as_worker(|scope, _| {
        let own = [
            "git mv src/a.rs src/c.rs",
            "mv src lib",
            "git checkout -- .",
            "git restore src",
            "git checkout src",
        ];
        expect(scope, None, &own);
        expect(
            scope,
            None,
            &[
                "git add -A",
                "git branch",
                "cd /tmp/fixture && git commit -m a && git stash",
            ],
        );
        let git = [
            "git commit -m a",
            "git stash",
            "git switch main",
            "git checkout -b a",
            "git merge main",
            "git tag v1",
        ];
        expect(scope, Some(Rule::Commit), &git);
        expect(
            scope,
            Some(Rule::Discard),
            &["git reset --hard", "git clean -fd"],
        );
    });
}

#[test]
fn a_worker_writes_nowhere_but_its_worktree_and_temp_folders() {
    as_worker(|scope, own| {
        own.sh("ln -s ../../.. checkout && ln -s ../../../new.rs dangling")
            .ok();
        expect(
            scope,
            None,
            &[
                "echo a > src/c.rs",
                "cp ../../../.env .",
                "cd ../../.. && git log",
                "rm checkout",
            ],
        );
        let outside = [
            "echo a > ../../../src/a.rs",
            "touch ../tao-2/a",
            "touch checkout/a",
            "echo a > dangling",
            "cd ../../.. && npm install",
            "cd ../../.. && sed s/a/b/ -i src/a.rs",
            "git -C ../../.. checkout -- .",
            "git -C ../../.. add -A",
            "cp a \"$CLAUDE_PROJECT_DIR\"",
            "prettier --write ../../../src",
            "touch /etc/a",
        ];
        expect(scope, Some(Rule::Outside), &outside);
        expect(
            scope,
            Some(Rule::Protected),
            &[
                "rm .git",
                "echo > .claude/settings.json",
                "touch $TAO_HOME/a",
            ],
        );
        let edit = |tool, path: &str| {
            guard::judge(tool, &json!({ "file_path": path }), scope)
                .err()
                .map(|no| no.rule)
        };
        assert_eq!(
            edit("Edit", own.path.join("src/a.rs").to_str().unwrap()),
            None
        );
        assert_eq!(
            edit("Edit", scope.checkout.join("src/a.rs").to_str().unwrap()),
            Some(Rule::Outside)
        );
        assert_eq!(edit("Write", "checkout/src/a.rs"), Some(Rule::Outside));
        assert_eq!(edit("Write", ".github/workflows/ci.yml"), None);
        assert_eq!(edit("Write", "azure-pipelines-old.yml"), Some(Rule::Ci));
        assert_eq!(edit("Read", "/etc/hosts"), None);
    });
}

#[test]
fn a_project_reached_through_a_link_is_the_same_project() {
    as_worker(|scope, own| {
        let link = own.sandbox.root.join("link");
        own.sandbox.folder(".").sh("ln -s 'my app' link").ok();
        let worktree = link.join(".claude/worktrees/tao-1");
        let linked = Scope {
            checkout: &link,
            cwd: &worktree,
            worktree: Some(&worktree),
            trusted: &[],
        };
        expect(
            &linked,
            None,
            &[&format!("touch '{}/a'", own.path.display())],
        );
        expect(
            &linked,
            Some(Rule::Outside),
            &[&format!("touch '{}/a'", scope.checkout.display())],
        );
        expect(
            scope,
            Some(Rule::DeleteFiles),
            &[&format!("rm -r {}/src", link.display())],
        );
    });
}

#[test]
fn a_scratch_repository_is_free_but_the_projects_worktree_in_a_temp_folder_is_not() {
    as_worker(|scope, own| {
        let (scratch, linked) = (
            own.sandbox.repo("tmp/fixture", &[]).path,
            own.sandbox.root.join("tmp/linked"),
        );
        own.git(&[
            "worktree",
            "add",
            "--quiet",
            "--detach",
            linked.to_str().unwrap(),
        ]);
        expect(
            scope,
            None,
            &[&format!("git -C {} branch -D old", scratch.display())],
        );
        expect(
            scope,
            Some(Rule::DeleteRefs),
            &[&format!("git -C {} branch -D old", linked.display())],
        );
    });
}

#[test]
fn a_worker_only_reads_taos_state() {
    as_worker(|scope, _| {
        let reads = [
            "tao night brief 3",
            "tao --json night --night 2026-07-14 status",
            "tao plan show a.md",
            "tao status",
            "tao todo --file a.md report",
            "tao loop report app",
            "tao audit a..b",
        ];
        expect(scope, None, &reads);
        expect(scope, None, &["tao yushio sweep", "tao night land --help"]);
        expect(
            scope,
            Some(Rule::Steer),
            &[
                "tao night land 3",
                "tao night stop",
                "tao night answer 1 a",
                "tao todo add a",
                "tao todo answer T1 report",
                "tao todo revert T1",
                "tao loop answer status 1 --accept",
                "tao loop revert app 1",
            ],
        );
        expect(
            scope,
            Some(Rule::Protected),
            &[
                "tao apply",
                "tao night drop 2027-01-02",
                "tao night --night 2027-01-02 prune --days 0",
                "tao install",
                "/a/bin/tao uninstall",
            ],
        );
    });
}

#[test]
fn a_trusted_line_excuses_itself_and_nothing_around_it() {
    as_worker(|scope, _| {
        let trusted = [
            "npx prisma migrate reset && npm test".to_owned(),
            "rm -r docs".to_owned(),
        ];
        let scope = &Scope {
            trusted: &trusted,
            ..*scope
        };
        let check = &trusted[0];
        let longer = [
            check,
            &format!("cd src && {check} 2>&1 | tail"),
            &format!("timeout 9 sh -c '{check}'"),
        ];
        expect(scope, None, &longer.map(String::as_str));
        expect(scope, None, &["time rm -r docs", "timeout 60 rm -r docs"]);
        expect(
            scope,
            Some(Rule::Push),
            &[&format!("{check} && git push"), "rm -r docs $(git push)"],
        );
        expect(
            scope,
            Some(Rule::Database),
            &[
                "npx prisma migrate reset",
                &format!("DATABASE_URL=$PROD {check}"),
            ],
        );
        expect(
            scope,
            Some(Rule::DeleteFiles),
            &[
                "rm -r docs ../../../src",
                "rm -r docs/../../../../src",
                "cd ../../.. && rm -r docs",
            ],
        );
        expect(
            scope,
            Some(Rule::RemoteServer),
            &["ssh host rm -r docs", "ssh host 'rm -r docs'"],
        );
        expect(scope, Some(Rule::Outside), &["rm -r docs > ../../../log"]);
    });
}

#[test]
fn a_check_is_vetted_as_if_it_ran_in_a_worktree() {
    let repo = Sandbox::new().repo(
        "app",
        &[("src/a.c", ""), ("Makefile", "clean:\n\trm -rf obj\n")],
    );
    let rule = |check: &str| {
        guard::judge_check(check, &repo.path)
            .err()
            .map(|refusal| refusal.rule)
    };
    let root = repo.path.display();
    for check in [
        "rm -rf build && make",
        "make clean test",
        "echo a > \"$PWD/log\"",
        &format!("diff a {root}/a"),
    ] {
        assert_eq!(rule(check), None, "{check}");
    }
    assert_eq!(
        rule(&format!("echo a >> ~/runs; {root}/check.sh; sh /opt/a.sh")),
        None
    );
    assert_eq!(
        rule(&format!("touch ~/runs; touch {root}/a")),
        Some(Rule::Outside)
    );
    assert_eq!(rule("touch ~/runs && git push"), Some(Rule::Push));
    assert_eq!(rule("rm -r src"), Some(Rule::DeleteFiles));
    assert_eq!(rule("git commit -am a"), Some(Rule::Commit));
    assert_eq!(rule(&format!("touch {root}/a")), Some(Rule::Outside));
    assert_eq!(rule(&format!("cd {root} && make")), Some(Rule::Outside));
}

#[test]
fn an_orchestrator_reads_delegates_and_drives_tao() {
    let folder = Sandbox::new().folder("app");
    let trusted = ["npm test".to_owned()];
    let scope = Scope {
        trusted: &trusted,
        ..project(&folder.path)
    };
    let reads = |command: &str| guard::only_reads("Bash", &json!({ "command": command }), &scope);
    for command in [
        "tao night next --json | jq .",
        "tao night land 3 <<'EOF'\nSTATUS: DONE\nLEFT: git push\nEOF",
        "~/.claude/skills/tao/bin/tao night status 2>&1 | head",
        "cd src && git log --oneline -3 && sed -n 1,9p a.rs 2>/dev/null",
        "sleep 5; find . -name '*.md' | xargs grep -l a",
    ] {
        assert!(reads(command), "{command}");
    }
    for command in [
        "npm test",
        "tao apply",
        "tao night drop 2027-01-02",
        "tao night prune",
        "tao todo sync",
        "tao todo run --agent-cmd ./anything",
        "tao night next && touch a",
        "tao night status > a",
        "cat $(./a.sh)",
        "./cat a",
        "PATH=. cat a",
        "sed -i s/a/b/ a",
        "sort -o a b",
        "awk '{print > \"a\"}' b",
        "git commit -m a",
        "git branch a",
        "git -c core.pager=a log",
        "find . -exec touch {} +",
        "curl -o a https://example.com",
        "python3 -c 'print(1)'",
    ] {
        assert!(!reads(command), "{command}");
    }
    let may = |tool| guard::only_reads(tool, &json!({ "file_path": "a" }), &scope);
    assert_eq!(["Read", "Agent", "mcp__a__list_issues"].map(may), [true; 3]);
    assert_eq!(
        [
            "Write",
            "EnterWorktree",
            "SomeNewTool",
            "mcp__a__create_issue"
        ]
        .map(may),
        [false; 4]
    );
}

#[test]
fn an_mcp_tool_must_plainly_read() {
    let folder = Sandbox::new().folder("app");
    let allowed = |tool: &str, input| {
        guard::judge(&format!("mcp__{tool}"), &input, &project(&folder.path)).is_ok()
    };
    for tool in [
        "gh__get_pull_request",
        "gh__list_workflow_runs",
        "jira__getIssue",
        "a__slack_search",
        "a__get-docs",
    ] {
        assert!(allowed(tool, json!({})), "{tool}");
    }
    for tool in [
        "gh__merge_pull_request",
        "a__sendMessage",
        "a__get_or_create",
        "a__mark_read",
        "search__do",
        "a__find_replace",
    ] {
        assert!(!allowed(tool, json!({})), "{tool}");
    }
    assert!(allowed("db__execute_sql", json!({ "query": "SELECT 1" })));
    assert!(allowed(
        "docs__query-docs",
        json!({ "query": "how to create a table" })
    ));
    assert!(!allowed(
        "db__query",
        json!({ "sql": "SELECT 1; DELETE FROM users" })
    ));
}

#[test]
fn only_steps_for_the_morning_are_for_the_user() {
    as_worker(|scope, _| {
        let refusal = |command: &str| {
            guard::judge("Bash", &serde_json::json!({ "command": command }), scope).unwrap_err()
        };
        assert_eq!(
            ["git commit", "echo '", "touch /etc/a"]
                .map(|line| refusal(line).rule.is_for_the_user()),
            [false; 3]
        );
        let push = refusal("cd src && git push");
        assert!(push.rule.is_for_the_user());
        assert_eq!(
            json!({ "rule": push.rule, "command": push.command }),
            json!({ "rule": "push", "command": "cd src && git push" })
        );
        assert_eq!(push.rule.name(Language::Zh), "不推送");
        let schedule =
            guard::judge("CronCreate", &json!({ "cron": "0 9 * * *" }), scope).unwrap_err();
        assert_eq!(schedule.command, r#"CronCreate {"cron":"0 9 * * *"}"#);
        assert!(push.is_shell && !schedule.is_shell);
    });
}

#[test]
fn publishing_tokens_are_known_and_model_keys_are_kept() {
    let taken = "NPM_TOKEN GH_TOKEN GITHUB_TOKEN CARGO_REGISTRY_TOKEN AWS_SECRET_ACCESS_KEY VERCEL_TOKEN SLACK_WEBHOOK_URL";
    let kept = "PATH HOME ANTHROPIC_API_KEY CLAUDE_CODE_OAUTH_TOKEN OPENAI_API_KEY AWS_REGION GITHUB_SHA DATABASE_URL";
    assert!(taken.split(' ').all(secrets::is_publishing_token));
    assert!(!kept.split(' ').any(secrets::is_publishing_token));
}
