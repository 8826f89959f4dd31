//! Checkboxes that are criteria, steps or remarks, and no tasks.

use tao::plan::{self, Lists, WarningKind};

use super::{brief, read, reads_as};
use crate::support::Sandbox;

const STORY: &str = "# Story 2.3: Lend a tool

## Status
Approved

## Story
**As a** member, **I want** to borrow a tool.

## Acceptance Criteria
- [ ] A lent tool must show its due date

## Tasks / Subtasks
- [x] **Task 1 (AC: 1):** Store loans
  - [x] Subtask 1.1: Add the table
- [ ] Show the due date (AC: #1)
  - [x] Format it
  - [ ] 2.2 Colour it when late
    - [ ] Pick the colour

### Review Follow-ups
- [ ] Name the index

## Dev Notes
### Testing
- [ ] Unit tests
### Quality gate tasks
- [ ] Lint

## QA Results
- [ ] Consider a cache
";

#[test]
fn a_story_has_only_the_tasks_of_its_task_section() {
    reads_as(
        STORY,
        &[
            "1|Store loans|done",
            "|Show the due date|pending",
            "|Name the index|pending",
        ],
    );
    let plan = read(STORY);
    assert_eq!(
        plan.tasks[1].details,
        "AC: #1\n  - [x] Format it\n  - [ ] 2.2 Colour it when late\n    - [ ] Pick the colour"
    );
    assert_eq!(plan.numbered()[2].depends, ["2"]);
    assert_eq!(
        plan.context.goal,
        "**As a** member, **I want** to borrow a tool."
    );
    assert!(
        plan.context
            .background
            .starts_with("Acceptance Criteria:\n- [ ] A lent tool")
    );
    assert_eq!(plan.context.constraints, "");
}

#[test]
fn criteria_and_what_is_out_of_scope_are_no_tasks() {
    for name in [
        "Success criteria",
        "3. Definition of Done",
        "Out of scope (for now)",
        "Phase 1 Acceptance Criteria",
        "Non-Goals",
        "四、验收标准",
        "本期不做",
    ] {
        for entry in [
            "- [ ] x",
            "### More\n- [ ] x",
            "| Task | Status |\n|-|-|\n| x | todo |",
        ] {
            reads_as(
                &format!("## {name}\n{entry}\n## Work\n- [ ] a"),
                &["|a|pending"],
            );
        }
        reads_as(
            &format!("- [ ] a\n\n**{name}:**\n\n- [ ] x\n- [ ] y\n\n- [ ] b"),
            &["|a|pending", "|b|pending"],
        );
    }
    reads_as(
        "## Task 1: a\n## Out of scope\n### Task 2: x",
        &["1|a|pending"],
    );
    let listed = "## Goal\n- Speed\n## Tonight\n1. a\n\nConstraints:\n- Keep the API";
    let plan = plan::read(listed, "-", Lists::AsTasks).unwrap();
    assert_eq!(brief(&plan), ["1|a|pending"]);
    assert!(plan.context.constraints.ends_with("- Keep the API"));
}

#[test]
fn a_section_that_only_sounds_like_those_keeps_its_tasks() {
    for name in [
        "## Important",
        "## Critical",
        "## Acceptance tests",
        "## Phase 3: Verify acceptance criteria",
        "# Constraints",
        "## 重要",
    ] {
        reads_as(&format!("{name}\n- [ ] a"), &["|a|pending"]);
    }
    reads_as(
        "## Success criteria\n- [ ] x\n### Task 1: a\n### Task 2: b",
        &["1|a|pending", "2|b|pending"],
    );
    reads_as("Acceptance:\n- [ ] x\n- [ ] T2 b", &["T2|b|pending"]);
}

#[test]
fn an_items_own_steps_and_criteria_stay_with_it() {
    let text = "- [ ] Task 1: a\n  - [ ] x\n  - [ ] Task 2: b\n- [ ] c\n  - [ ] Step 1: x\n  - Acceptance:\n    - [ ] It opens\n  - [ ] d";
    reads_as(
        text,
        &["1|a|pending", "2|b|pending", "|c|pending", "|d|pending"],
    );
    assert_eq!(read(text).tasks[2].acceptance, "It opens");
}

#[test]
fn a_tick_does_not_hide_an_open_step() {
    let plan = read("- [x] Task 1: a\n  - [ ] x\n- [x] Task 2: b\n  - [-] x");
    assert_eq!(brief(&plan), ["1|a|running", "2|b|done"]);
    assert_eq!(plan.warnings[0].kind, WarningKind::ConflictingStatus);

    let text = "- [ ] Task 1: a\n  - [ ] x\n  - [-] y\n";
    let plan = read(text);
    assert_eq!(
        plan.set_statuses(text, [(&plan.tasks[0], plan::PlanStatus::Done)]),
        "- [x] Task 1: a\n  - [x] x\n  - [-] y\n"
    );
}

#[test]
fn a_file_with_no_task_is_refused() {
    let repo = Sandbox::new().repo("project", &[("README.md", "A project\n")]);
    for (name, text) in [
        ("notes.md", "# Notes\n## Out of scope\n- [ ] PDF\n"),
        (
            "package.json",
            r#"{"name": "app", "tasks": {"build": "make"}}"#,
        ),
        (
            "story.md",
            "# Story 1.1: Lend\n## Dev Agent Record\n- Read the code\n",
        ),
        ("prd.json", r#"{"userStories": []}"#),
        ("issues.jsonl", ""),
    ] {
        repo.write(name, text);
        for command in [
            &["plan", "show", name][..],
            &["night", "run", name, "--agent-cmd", "true"],
        ] {
            let ran = repo.tao(command);
            let is_named = ran
                .stderr
                .starts_with(&format!("error: {name} holds no tasks\nnext: "));
            assert!(ran.code == 1 && is_named, "{ran:?}");
        }
    }
}

#[test]
fn a_chinese_plan_is_shown_in_chinese() {
    let work = Sandbox::new().folder("work");
    let ran = work
        .tao_fed(
            &["plan", "show", "-"],
            "## 任务 1：建表 ✅\n## 任务 2：导出\n状态：酝酿\n",
        )
        .ok();
    assert_eq!(
        ran.stdout,
        "1  已完成  建表\n2  已阻塞  导出（在 1 之后）\n共 2 个任务，已完成 1 个\n"
    );
    assert_eq!(
        ran.stderr,
        "警告：plan:2：无法识别状态“酝酿”，按已阻塞处理\n"
    );
}
