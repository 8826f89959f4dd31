//! Order, roles, modes and money.

use serde_json::json;

use super::{Fleet, PLAN, WORKER, plan};

#[test]
fn phases_run_in_order_and_a_blocked_task_holds_the_next() {
    let fleet = Fleet::new();
    let repo = fleet.repo("app", &plan(&["P2-01", "P1-01", "P1-02"]));
    fleet.write("fail-app-P1-01", "");
    let card = &fleet.work()["repos"][0];
    assert_eq!(fleet.starts(), ["app P1-01", "app P1-01", "app P1-02"]);
    assert_eq!(
        (&card["state"], &card["totals"]),
        (
            &json!("needs_you"),
            &json!({"verified": 1, "blocked": 1, "held": 1})
        )
    );
    assert!(repo.read(PLAN).contains("made-P1-01` | coder | blocked |"));

    fleet.remove("fail-app-P1-01");
    fleet.ok(&["answer", "app", "P1-01", "Make the file"]);
    assert_eq!(repo.json(&["loop", "loop"])["repos"][0]["state"], "done");
    assert_eq!(fleet.starts()[3..], ["app P1-01", "app P2-01"]);
    assert!(
        fleet
            .read("brief-app-P1-01")
            .contains("The user has decided: Make the file")
    );
}

#[test]
fn a_review_waits_for_the_rows_above_it_until_they_are_skipped() {
    let fleet = Fleet::new();
    fleet.repo(
        "app",
        &(plan(&["P1-01"]) + "| P1-02 | Look it over | | reviewer | pending |\n"),
    );
    fleet.write("fail-app", "");
    assert_eq!(
        fleet.work()["repos"][0]["totals"],
        json!({ "blocked": 1, "held": 1 })
    );
    let answered = fleet.ok(&["answer", "app", "P1-01", "--accept"]);
    assert!(
        answered["message"]
            .as_str()
            .unwrap()
            .starts_with("⛔ P1-01: you left it undone")
    );
    assert_eq!(
        fleet.work()["repos"][0]["totals"],
        json!({ "skipped": 1, "confirm": 1 })
    );
}

#[test]
fn three_failures_in_a_row_halt_a_repository_until_the_user_speaks() {
    let fleet = Fleet::new();
    fleet.repo("app", &plan(&["A1", "A2", "A3", "A4"]));
    fleet.write("fail-app", "");
    fleet.up(&["--interval", "0.1"]);
    fleet.wait_for("app", "trouble");
    fleet.repo("other", &plan(&["B1"]));
    fleet.wait_for("other", "done");
    assert!(!fleet.starts().contains(&"app A4".to_owned()));

    fleet.remove("fail-app");
    fleet.ok(&["resume", "app"]);
    fleet.wait_for("app", "needs_you");
    assert_eq!(
        fleet.card("app")["totals"],
        json!({ "verified": 1, "blocked": 3 })
    );
}

#[test]
fn each_role_has_its_brief_and_a_review_with_no_verdict_asks_for_a_decision() {
    let roles = ["verifier", "reviewer", "architect", "wizard"];
    let rows = roles
        .map(|role| format!("| {role}1 | As {role} | {role} | pending |\n"))
        .concat();
    let fleet = Fleet::new();
    fleet.repo(
        "app",
        &format!("| ID | Task | Role | Status |\n|--|--|--|--|\n{rows}"),
    );
    fleet.write(
        ".tao/loop.yaml",
        "decisions:\n- Use tabs\nrepos:\n  app:\n    decisions:\n    - Dates: always UTC\n",
    );
    let worker = r#"cat > "$HOME/$TAO_TASK_ID"; case $TAO_TASK_ID in
        verifier1) echo "VERDICT: PASS";; reviewer1) echo "It leaks.";; *) echo "STATUS: BLOCKED"; exit;;
        esac; echo "STATUS: DONE""#;
    let card = &fleet.ok(&["dispatch", "projects/app/docs", "--agent-cmd", worker])["repos"][0];
    assert_eq!(
        card["totals"],
        json!({ "reviewed": 1, "confirm": 1, "blocked": 2 })
    );
    let asked = card["decisions"].to_string();
    assert!(
        asked.contains("It leaks.") && !asked.contains("verifier1"),
        "{asked}"
    );
    for (role, opening) in roles.into_iter().zip([
        "Find out",
        "Read the changes",
        "Settle the design",
        "Make the smallest",
    ]) {
        let brief = fleet.read(&format!("{role}1"));
        assert!(
            brief.contains(opening) && brief.contains("comes from docs/loop-plan.md"),
            "{brief}"
        );
        assert!(brief.contains("- Use tabs\n- Dates: always UTC"), "{brief}");
    }
}

#[test]
fn the_verify_mode_is_the_fleets_unless_a_repository_has_its_own() {
    let fleet = Fleet::new();
    for name in ["loose", "plain", "strict"] {
        fleet.repo(name, &plan(&["A1"]));
    }
    let own = "repos:\r\n  plain：\r\n    Verify-Mode：Tests\r\n  typo:\r\n  ~/projects/strict: { verify_mode: strict }\r\n";
    fleet.write(
        ".tao/loop.yaml",
        format!("\u{feff}VERIFY_MODE: dev_first\r\n{own}"),
    );
    let worker = format!(
        "[ $TAO_JOB = review ] && echo 'VERDICT: FAIL' && echo 'STATUS: DONE' && exit\n{WORKER}"
    );
    fleet.ok(&["loop", "--all", "--agent-cmd", &worker]);
    for (name, standing) in [
        ("loose", "confirm"),
        ("plain", "verified"),
        ("strict", "blocked"),
    ] {
        assert_eq!(fleet.card(name)["totals"], json!({ standing: 1 }), "{name}");
    }
    assert!(
        fleet.ok(&["ingest"])["warnings"][0]
            .as_str()
            .unwrap()
            .ends_with("has no repository typo")
    );
    fleet.write(".tao/loop.yaml", "\nverify_mode: careful\n");
    let refused = fleet.run(&["ingest"]).stderr;
    assert!(
        refused.contains("loop.yaml")
            && refused.contains("line 2")
            && refused.contains("dev-first"),
        "{refused}"
    );
    assert!(fleet.run(&["status"]).stdout.contains("loop.yaml"));
}

#[test]
fn one_daily_budget_holds_the_whole_fleet() {
    let fleet = Fleet::new();
    fleet.repo("one", &plan(&["A1", "A2"]));
    fleet.repo("two", &plan(&["B1", "B2"]));
    fleet.write(".tao/loop.yaml", "daily_budget_usd: 3\n");
    let result = json!({
        "type": "result", "subtype": "success", "is_error": false, "result": "STATUS: DONE", "total_cost_usd": 1.0
    });
    let worker = format!("touch made-$TAO_TASK_ID; echo '{result}'");
    let status = fleet.ok(&["loop", "--all", "--serial", "--agent-cmd", &worker]);
    assert_eq!(
        (&status["done"], &status["spent_today_usd"]),
        (&json!(3), &json!(3.0))
    );
    assert!(
        fleet.card("two")["waiting"]
            .as_str()
            .unwrap()
            .contains("budget of $3 is spent")
    );

    let offer = fleet.ok(&["remove-plan", "one"]);
    fleet.ok(&[
        "remove-plan",
        "one",
        "--confirm",
        offer["token"].as_str().unwrap(),
    ]);
    assert_eq!(fleet.ok(&["loop", "--all"])["done"], 1);
    fleet.write(".tao/loop.yaml", "daily_budget_usd: 4\n");
    assert_eq!(fleet.ok(&["loop", "--all"])["done"], 2);
}

#[test]
fn status_starts_git_only_when_the_users_branch_has_moved() {
    let fleet = Fleet::new();
    let repo = fleet.repo("app", &plan(&["A1", "A2"]));
    fleet.work();
    let mut sandbox = fleet.sandbox.clone();
    sandbox.program("git", "#!/bin/sh\nexit 9\n");
    assert_eq!(
        sandbox.folder("home").json(&["loop", "status"])["unapplied"],
        2
    );

    repo.json(&["apply", "A1"]);
    assert_eq!(fleet.card("app")["unapplied"], 1);
    repo.git(&["merge", "--quiet", "--no-edit", "tao/loop"]);
    assert_eq!(fleet.card("app")["unapplied"], 0);
}

#[test]
fn settings_and_a_plan_whose_lines_end_in_cr_read_like_any_other() {
    let fleet = Fleet::new();
    let plan = plan(&["A1"]).replace('\n', "\r");
    let repo = fleet.repo("app", &plan);
    fleet.write(
        ".tao/loop.yaml",
        "Verify-Mode: Tests\rdecisions:\r- Use tabs\r",
    );
    fleet.work();
    assert!(fleet.read("brief-app-A1").contains("Use tabs"));
    assert_eq!(repo.read(super::PLAN), plan.replace("pending", "done"));
}

#[test]
fn status_shows_each_trouble_of_the_report_with_its_count() {
    let fleet = Fleet::new();
    fleet.repo("app", &plan(&["P1-01", "P1-02", "P1-03", "P1-04", "P2-01"]));
    // It fails on the untouched code, which the report gives notice of.
    fleet.write(".tao/loop.yaml", "repos:\n  app:\n    check: ls made-*\n");
    let worker = "case $TAO_TASK_ID in
        P1-01) touch made-P1-01; echo 'LEFT: make deploy';;
        P1-02) touch made-P1-02; echo 'ASSUMPTION: UTC';;
        *) echo 'STATUS: BLOCKED'; exit;;
        esac; echo 'STATUS: DONE'";
    fleet.ok(&["dispatch", "app", "--agent-cmd", worker]);
    fleet.ok(&["answer", "app", "P1-02", "--accept"]);
    fleet.ok(&["answer", "app", "P1-03", "--accept"]);
    assert_eq!(
        fleet.card("app")["outcomes"],
        fleet.ok(&["report", "app"])["totals"]
    );

    let text = |command: &[&str]| fleet.tao(&[&["loop"], command].concat()).stdout;
    let counts = "✅ 1 verified · ☑️ 1 reviewed or accepted · ⚠️ 0 needs your eye · ⛔ 2 blocked · 🚫 1 not touched · 1 command left for you";
    let notice = fleet.card("app")["notices"][0].as_str().unwrap().to_owned();
    for command in [&["report", "app"][..], &["status", "app"], &["status"]] {
        let printed = text(command);
        assert!(
            printed.contains(counts) && printed.contains(&notice),
            "{printed}"
        );
    }
    assert!(text(&["status", "app"]).contains("P2-01: Waits on task P1-04."));
}

#[test]
fn the_second_agent_is_told_the_standing_decisions() {
    let fleet = Fleet::new();
    fleet.repo("app", &plan(&["A1"]));
    fleet.write(".tao/loop.yaml", "decisions:\n- Use tabs\n");
    let agent =
        r#"cat > "$HOME/$TAO_JOB"; touch made-A1; echo 'VERDICT: PASS'; echo 'STATUS: DONE'"#;
    fleet.ok(&["dispatch", "app", "--review", "--agent-cmd", agent]);
    for job in ["work", "review"] {
        assert!(fleet.read(job).contains("\n- Use tabs\n"), "{job}");
    }
}
