//! What a plan says of all its tasks, and who is told.

use super::read;
use crate::support::Sandbox;

const EXPORTS: &str = "# Export plan

**Goal:** monthly exports
for accountants.
**Architecture:** one module, `export`.

Leave the billing/ folder untouched.

### Task 1: Add the exporter
- [ ] write it

## Out of scope
- PDF output
";

#[test]
fn the_goal_the_constraints_and_the_rest_are_told_apart() {
    let context = read(EXPORTS).context;
    assert_eq!(context.goal, "monthly exports\nfor accountants.");
    assert_eq!(
        context.constraints,
        "Out of scope:\n- PDF output\n\nLeave the billing/ folder untouched."
    );
    assert_eq!(
        context.background,
        "**Architecture:** one module, `export`."
    );

    let context = read(
        "# 计划\n## 一、目标\n按月导出。\n\n**注意**：\n- 金额用分\n- 时区用 UTC\n\n沿用现有模块。\n\
         ## 阶段 1\n目标：先跑通。\n- [ ] 写导出\n  - 不要用浮点数\n",
    )
    .context;
    assert_eq!(context.goal, "按月导出。\n沿用现有模块。");
    assert_eq!(
        context.constraints,
        "一、目标:\n**注意**：\n- 金额用分\n- 时区用 UTC"
    );
    assert_eq!(context.background, "阶段 1:\n目标：先跑通。");
}

#[test]
fn an_overview_stands_in_for_a_goal_and_nothing_else_does() {
    let goal = |above: &str| read(&format!("{above}\n## Tasks\n- [ ] a")).context.goal;
    assert_eq!(goal("## Overview\nA faster import."), "A faster import.");
    assert_eq!(goal("## Overview\nSlow.\n## Goal: be fast"), "be fast");
    assert_eq!(goal("# Imports\nSome prose.\n## Goal tracker\nA page."), "");
}

#[test]
fn both_agents_of_a_night_get_the_constraints_and_one_can_be_quoted() {
    let repo = Sandbox::new().repo("project", &[("README.md", "A project\n")]);
    repo.write("docs/exports.md", EXPORTS);
    let agent = "cat > ~/$TAO_JOB-$TAO_ATTEMPT
        case $TAO_JOB$TAO_ATTEMPT in
        work*) echo $TAO_ATTEMPT > billing.txt; echo 'STATUS: DONE';;
        review1) printf '%s\\n' 'MISSING: monthly exports for accountants' 'WHY: the goal is not met' \
            'MISSING: leave the billing/ folder untouched' 'WHY: it edits billing' 'VERDICT: FAIL';;
        *) echo 'VERDICT: PASS';;
        esac";
    repo.json(&[
        "night",
        "run",
        "docs/exports.md",
        "--review",
        "--agent-cmd",
        agent,
    ]);

    let home = repo.sandbox.folder("home");
    let (worker, reviewer) = (home.read("work-1"), home.read("review-1"));
    for words in ["monthly exports", "billing/ folder untouched", "PDF output"] {
        assert!(worker.contains(words), "{worker}");
        assert!(reviewer.contains(words), "{reviewer}");
    }
    let path = repo.path.join("docs/exports.md");
    assert!(worker.contains(path.to_str().unwrap()) && worker.contains("one module"));
    // The goal is the whole plan's, so no one task can be held to it.
    let retry = home.read("work-2");
    assert!(
        retry.contains("it edits billing") && !retry.contains("the goal is not met"),
        "{retry}"
    );
}

#[test]
fn a_worker_of_the_loop_gets_its_own_plans_words() {
    let readme = "Never mind the logo.\n\n| ID | Task |\n|-|-|\n| R1 | Draw a logo |\n";
    let sandbox = Sandbox::new();
    sandbox.repo(
        "home/projects/app",
        &[("PLAN.md", EXPORTS), ("README.md", readme)],
    );
    let home = sandbox.folder("home");
    home.json(&["loop", "discover", "--root", "projects"]);
    home.json(&["loop", "ingest"]);
    let worker = "cat > ~/brief-$TAO_TASK_ID; echo x > $TAO_TASK_ID; echo 'STATUS: DONE'";
    home.json(&["loop", "loop", "--all", "--agent-cmd", worker]);

    let (planned, other) = (home.read("brief-1"), home.read("brief-R1"));
    for words in [
        "monthly exports",
        "billing/ folder untouched",
        "app/PLAN.md",
    ] {
        assert!(planned.contains(words), "{planned}");
        assert!(!other.contains(words), "{other}");
    }
    assert!(other.contains("app/README.md") && !other.contains("Never mind"));
}
