//! Setting a status in place.

use tao::plan::PlanStatus::{self, *};

use super::read;

fn set_first(text: &str, status: PlanStatus) -> String {
    let plan = read(text);
    plan.set_statuses(text, [(&plan.tasks[0], status)])
}

#[test]
fn a_cell_is_rewritten_in_its_own_manner() {
    let edits = [
        ("pending", Done, "done"),
        ("TODO", Blocked, "BLOCKED"),
        ("`Not started`", Running, "`In progress`"),
        ("**待开始**", Done, "**已完成**"),
        ("⬜ 待开始", Done, "✅ 已完成"),
        ("✅ **Done** (v2)", Pending, "⬜ **Pending** (v2)"),
        ("🔲", Running, "🚧"),
        ("[ ] ask first", Done, "[x] ask first"),
        ("已阻塞：缺签名", Pending, "待开始：缺签名"),
        ("进行中 80%", Done, "已完成"),
        ("brewing", Done, "done"),
    ];
    let table = |cell| format!("| Task | Status |\r\n|-|-|\r\n| a | {cell} |\r\n");
    for (old, status, new) in edits {
        assert_eq!(set_first(&table(old), status), table(new));
    }
}

#[test]
fn the_files_own_words_and_legend_come_first() {
    let table =
        |cell| format!("❌ = blocked\n\n| 任务 | 状态 |\n|-|-|\n| 甲 |{cell}|\n| 乙 | 完成 |\n");
    assert_eq!(set_first(&table(" "), Done), table(" 完成 "));
    assert_eq!(set_first(&table("⬜"), Blocked), table("❌"));
    assert_eq!(
        set_first("- [ ] 1. a\n  - _Requirements: 1.1_", Running),
        "- [-] 1. a\n  - _Requirements: 1.1_"
    );
}

#[test]
fn a_task_with_no_mark_gets_a_line_or_is_left() {
    assert_eq!(
        set_first("## Task 1: a\n\nWhy.\n", Done),
        "## Task 1: a\n- status: done\n\nWhy.\n"
    );
    assert_eq!(
        set_first("## Blocked\n- [ ] a\n", Pending),
        "## Blocked\n- [ ] a\n  - status: pending\n"
    );
    assert_eq!(
        set_first("| Task |\n|-|\n| a |\n", Done),
        "| Task |\n|-|\n| a |\n"
    );
}
