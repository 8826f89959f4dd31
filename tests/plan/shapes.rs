//! What is a task, and what its ID, title, status and dependencies are.

use tao::plan::{self, Lists, WarningKind};

use super::{brief, read, reads_as};

#[test]
fn status_words_and_marks() {
    let readings = [
        (
            "done",
            "[x];[X];✅;已完成;完成;done;Complete;**DONE** (2 formats);✅ 4be91c0;完成（03-02）;100%;✔️;- [x];🟢 Done",
        ),
        (
            "pending",
            "[ ];⬜;🔲;待开始;未开始;未完成;待做;todo;TBD;pending;ready;;-;❌;⏳;Not done;incomplete;❌ done",
        ),
        (
            "running",
            "[~];进行中;In progress;🚧;🔄;🔶;部分完成;部分已实现;🚧 代码完成，待联调;完成 80%;✅ 部分完成;⏳ 进行中;Done (partial)",
        ),
        (
            "blocked",
            "[!];已阻塞;Blocked;⛔;defer;暂缓;待Review;Ready for review;Pending review;❌ Blocked;⬜ 暂缓",
        ),
        (
            "cancelled",
            "[-];Cancelled;已取消;wontfix;superseded by T9;❌ Cancelled",
        ),
    ];
    for (status, cells) in readings {
        for cell in cells.split(';') {
            let plan = read(&format!("| Task | Status |\n|-|-|\n| a | {cell} |"));
            assert_eq!(
                (plan.tasks[0].status.name(), plan.warnings.len()),
                (status, 0),
                "{cell}"
            );
        }
    }
    for cell in [
        "brewing",
        "代码完成",
        "完成一半",
        "done?",
        "done-ish",
        "almost done",
        "undone",
        "🦄",
        "Complete the docs",
        "Complete by Friday",
        "Done when it builds",
        "完成 文档",
    ] {
        let plan = read(&format!("| Task | Status |\n|-|-|\n| a | {cell} |"));
        assert_eq!(
            (plan.tasks[0].status.name(), plan.warnings[0].kind),
            ("blocked", WarningKind::UnknownStatus),
            "{cell}"
        );
    }
}

#[test]
fn a_legend_wins_and_is_no_task() {
    reads_as(
        "Legend:\n- [x] done\n- [-] in progress\n- [ ] not started\n\n## Work\n- [-] a",
        &["|a|running"],
    );
    reads_as(
        "| Task | Status |\n|-|-|\n| a | ⏳ |\n| b | ❌ |\n\n⏳ 进行中 / ❌ 已取消",
        &["|a|running", "|b|cancelled"],
    );
    reads_as("> `[~]` = skipped\n\n- [~] a", &["|a|cancelled"]);
    reads_as(
        "- ❌ Blocked by the vendor\n\n| Task | Status |\n|-|-|\n| a | ❌ |",
        &["|a|pending"],
    );
}

#[test]
fn sections_steps_and_nesting() {
    reads_as(
        "## Completed\n- [ ] a\n## 🚧 In Progress (2)\n### UI\n- [ ] b\n- [x] c\n## Review\n- [ ] d",
        &["|a|pending", "|b|running", "|c|done", "|d|pending"],
    );
    reads_as(
        "- [x] a\n  - [ ] b\n- [ ] c\n\t- [x] d",
        &["|a|done", "|b|pending", "|c|pending", "|d|done"],
    );
    reads_as(
        "### Task 1: a\n- [x] **Step 1**\n- [x] two\n### Task 2: b\n- [x] one\n#### More\n- [ ] two",
        &["1|a|done", "2|b|pending"],
    );
    reads_as(
        "# 任务 001：甲\n## 任务二：乙（已完成）\n## [ ] Task 3: c\n- [x] step\n## Task 4: d — DONE",
        &["001|甲|pending", "二|乙|done", "3|c|pending", "4|d|done"],
    );
    reads_as(
        "## M1 Groundwork\n- [ ] T001 a\n## 2.1 Screens\n- [ ] b\n### AUTH-01 c\n**Status**: done",
        &["T001|a|pending", "|b|pending", "AUTH-01|c|done"],
    );
    reads_as(
        "### Task 1: a\n| Field | Value |\n|-|-|\n| 状态 | 进行中 |",
        &["1|a|running"],
    );
    reads_as(
        "- [ ] ~~a~~\n- [ ] ✅ b\n- [x] c\n  - status: pending",
        &["|a|cancelled", "|b|pending", "|c|done"],
    );
}

#[test]
fn ids_in_any_dressing() {
    for id in [
        "T001",
        "t001.1",
        "H00",
        "T0.3b",
        "P1-01",
        "P0.1-T1",
        "T-1806-doc-01",
        "TASK-some-slug",
        "1.1",
    ] {
        for dressed in [
            "ID", "**ID**", "`ID`", "**ID**:", "**ID:**", "ID：", "ID -", "[ID]",
        ] {
            reads_as(
                &format!("- [ ] {} a", dressed.replace("ID", id)),
                &[&format!("{id}|a|pending")],
            );
        }
        reads_as(
            &format!("| # | Task |\n|-|-|\n| **{id}** 🆕 | a |"),
            &[&format!("{id}|a|pending")],
        );
    }
    reads_as(
        "- [ ] **T1: a**\n- [ ] P0 T2 [P] b\n- [ ] [P1] c\n- [ ] A1 d\n- [ ] A2 e",
        &[
            "T1|a|pending",
            "T2|b|pending",
            "|c|pending",
            "A1|d|pending",
            "A2|e|pending",
        ],
    );
}

#[test]
fn a_title_keeps_what_only_looks_like_metadata() {
    let titles = [
        "S3 upload",
        "OAuth2 login",
        "UTF-8 names",
        "v2.0 release",
        "E2E tests",
        "2024 report",
        "Task queue rewrite",
        "Fix #123",
        "Send it to @sam",
        "Upgrade @types/node",
        "Run test:unit",
        "1.5x faster builds",
        "Done",
        "Parse due:friday in titles",
        "Match src/**/*.rs and lib/**/*.rs",
        "Pass **kwargs on",
        "Use `a ** b` and `~~`",
        "Wait ~5m",
        "[Guide](guide.md) needs a rewrite",
    ];
    for title in titles {
        reads_as(&format!("- [ ] {title}"), &[&format!("|{title}|pending")]);
    }
}

#[test]
fn dependencies_in_every_spelling() {
    let depends = |ids: &str, cell: &str| {
        let rows: String = ids
            .split(' ')
            .map(|id| format!("| {id} | a | |\n"))
            .collect();
        let plan = read(&format!(
            "| ID | Task | Depends on |\n|-|-|-|\n{rows}| Z9 | z | {cell} |"
        ));
        plan.tasks.last().unwrap().depends.join(" ")
    };
    assert_eq!(depends("T1 T2 T10 T11 T12", "T1-T11"), "T1 T2 T10 T11");
    assert_eq!(
        depends("T0.1 T0.2 T0.3 T0.4", "T0.1–T0.3"),
        "T0.1 T0.2 T0.3"
    );
    assert_eq!(depends("T022 T015 T020", "T015→T022"), "T015 T020 T022");
    assert_eq!(depends("WS-3 WS-4 WS-5 WS-6", "WS-3/4/6"), "WS-3 WS-4 WS-6");
    assert_eq!(
        depends("T1 T2 T3", "t1 `T3` and the design review"),
        "T1 T3"
    );
    assert_eq!(depends("1 2 3", "Task 1 to Task 3"), "1 2 3");
    assert_eq!(depends("1 2 3", "任务1、任务3"), "1 3");
    assert_eq!(depends("1 2 3", "Phase 2"), "");
    assert_eq!(depends("T1 Ｔ２", "Ｔ１，T2"), "T1 Ｔ２");
    assert_eq!(depends("T1 T2", "T1 - needs 2 keys"), "T1");
    assert_eq!(depends("parse render", "parse, render"), "parse render");
    for nothing in [
        "—",
        "-",
        "无",
        "none",
        "None (runs beside T1)",
        "无，可与 T1 并行",
        "",
    ] {
        assert_eq!(depends("T1", nothing), "", "{nothing}");
    }
    reads_as(
        "- [ ] T1 a\n- [ ] T2 b (depends on T1) in b.rs\n- [ ] T3 c（依赖 T1）\n- [ ] T4 d — depends: T2",
        &[
            "T1|a|pending",
            "T2|b in b.rs|pending|T1",
            "T3|c|pending|T1",
            "T4|d|pending|T2",
        ],
    );
}

#[test]
fn a_dependency_is_found_among_unknown_metadata() {
    let text = "- [ ] t1 a\n- [ ] t2 Route it #feat ~4h tier:deep blocked-by:t1 testing:none -> [brief.md]";
    reads_as(text, &["t1|a|pending", "t2|Route it|pending|t1"]);
    assert!(read(text).tasks[1].details.contains("[brief.md]"));
}

#[test]
fn tables_that_strict_markdown_misreads() {
    reads_as(
        "| ID | Task | Status |\n|-|-|-|\n| T1 | a | extra | 进行中 |\n| T2 | m|ft | ✅ |",
        &["T1|a|running", "T2|m|ft|done"],
    );
    reads_as(
        "| # | Task |\n|-|-|\n| 1 | Total |\n| | **Total** |",
        &["1|Total|pending"],
    );
    reads_as("| Task | Status |\n|-|-|-|-|\n| a | ✅ |", &["|a|done"]);
    reads_as(
        "Title above\n| STATUS | TASK |\n| done | a |\n| | |\n\n<!-- gap -->\n| todo | b |",
        &["|a|done", "|b|pending"],
    );
    reads_as(
        "｜编号｜任务｜状态｜\n｜－－｜－－｜－－｜\n｜1｜甲｜完成｜",
        &["1|甲|done"],
    );
    reads_as(
        "| | Task |\n|-|-|\n| [x] | a |\n\n| Task | Owner |\n|-|-|\n| [x] b | me |",
        &["|a|done", "|b|done"],
    );
    reads_as(
        "| Task | Description | Status |\n|-|-|-|\n| T1 | a | done |",
        &["T1|a|done"],
    );
    reads_as(
        "| ID | Task | Status |\n|-|-|-|\n| **Phase 1** | | |\n| 1 | it's a ` mark | `done` |",
        &["1|it's a ` mark|done"],
    );
}

#[test]
fn what_is_not_a_task() {
    let texts = [
        "~~~\n- [ ] a\n~~~\n````\n```\n- [ ] b\n```\n````",
        "```markdown\n```sh\nmake\n```\n- [ ] a\n```",
        "text <!-- aside\n- [ ] a\n-->",
        "---\nsteps:\n- [ ] a\n---",
        "- ✅ Fast\n- [x](link.md)\n- [1] a reference\n- [ ]",
        "## Task list\n## Tasks 1-3\n## 3.1 Terms\n## Step 1: Install\n### ADR-001 Use SQL\nStatus: done",
        "| ID | Risk | Status |\n|-|-|-|\n| 1 | fire | open |",
        "## Decisions\n| # | Title | Status |\n|-|-|-|\n| 1 | Use SQL | done |",
        "| Milestone | Description | Status |\n|-|-|-|\n| M1 | beta | done |",
        "| 姓名 | 角色 | 任务 |\n|-|-|-|\n| 甲 | 前端 | 页面 |",
        "| Task | Command |\n|-|-|\n| Build | `make` |",
        "| Item | Value |\n|-|-|\n| Status | Draft |",
        "| 版本 | 内容 | 状态 |\n|-|-|-|\n| 1 | 初稿 | 完成 |",
        "1. first\n2. second",
    ];
    texts.into_iter().for_each(|text| reads_as(text, &[]));
    assert_eq!(
        read("- [ ] a\n```\n- [ ] b").warnings[0]
            .to_string()
            .split(' ')
            .next(),
        Some("plan.md:2:")
    );
}

#[test]
fn a_repeated_id_is_the_same_task_only_in_details_or_a_summary() {
    reads_as(
        "## Task 1: a\n## Task 2: b\n## Task 3: c\n## Summary\n| Task | Component | Description |\n|-|-|-|\n| 1 | x.py | Do it |\n| 2-3 | y.py | Use it |",
        &["1|a|pending", "2|b|pending", "3|c|pending"],
    );
    reads_as(
        "| ID | Task | Status |\n|-|-|-|\n| T1 | a | 🚧 |\n### T1 Other words\nDepends: T2\n## Now\n- [ ] T2 b",
        &["T1|a|running|T2", "T2|b|pending"],
    );
    reads_as(
        "| Task | Status |\n|-|-|\n| 1 | done |\n### Task 1: a",
        &["1|a|done"],
    );
    reads_as(
        "### Task 1: a ✅\n## Summary\n| ID | Task | Status |\n|-|-|-|\n| 1 | a | todo |",
        &["1|a|pending"],
    );
    reads_as(
        "| # | Task |\n|-|-|\n| 1 | Add login |\n## B\n| # | Task |\n|-|-|\n| 1 | Add logout |",
        &["1|Add login|pending", "1|Add logout|pending"],
    );
}

#[test]
fn a_plain_list_counts_only_when_asked_and_alone() {
    let listed = |text| brief(&plan::read(text, "-", Lists::AsTasks).unwrap());
    assert_eq!(
        listed("Tonight:\n1. a\n   - detail\n2) b (depends on 1)\n3、丙\n\n## Notes\n- c"),
        ["1|a|pending", "2|b|pending|1", "3|丙|pending",]
    );
    assert_eq!(
        listed("- a\n- b\n  depends: 1"),
        ["|a|pending", "|b|pending|1"]
    );
    assert_eq!(listed("1. a\n\n- [ ] b"), ["|b|pending"]);
}

#[test]
fn done_may_say_when_where_or_by_whom() {
    for cell in [
        "Merged to main",
        "Done by Ana",
        "done a1b2c3d",
        "Completed Jan 5",
        "已完成 张三",
        "✅ Complete for now",
    ] {
        reads_as(
            &format!("| Task | Status |\n|-|-|\n| a | {cell} |"),
            &["|a|done"],
        );
    }
}

#[test]
fn a_lone_decimal_is_a_quantity() {
    reads_as(
        "- [ ] 3.5 inch disk\n- [ ] T1 b",
        &["|3.5 inch disk|pending", "T1|b|pending"],
    );
    reads_as(
        "| Task | Status |\n|-|-|\n| 3.5英寸软盘 | done |",
        &["|3.5英寸软盘|done"],
    );
    reads_as(
        "- [ ] 3.5 a\n- [ ] 3.6 b",
        &["3.5|a|pending", "3.6|b|pending"],
    );
    reads_as("- [ ] Task 3.5 a", &["3.5|a|pending"]);
    reads_as("- [ ] 3.5: a", &["3.5|a|pending"]);
}
