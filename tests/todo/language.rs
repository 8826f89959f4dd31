//! One language for all that `tao todo` says to people.

use super::reminders::Reminders;
use super::{LIST, brief, today, todo};
use crate::support::{Folder, Sandbox};

fn said(project: &Folder, args: &[&str]) -> String {
    let ran = project.tao(&[&["todo"], args].concat());
    (ran.stdout + &ran.stderr).replace(&today(), "TODAY")
}

#[test]
fn a_chinese_list_is_told_of_in_chinese() {
    let mut sandbox = Sandbox::new();
    let reminders = Reminders::install(&mut sandbox);
    let project = sandbox.folder("project");
    let mut chat = said(&project, &["add", "整理发票", "--priority", "high"]);
    chat += &said(
        &project,
        &["add", "报销", "--depends", "1", "--output", "报销单.md"],
    );
    chat += &said(&project, &["sync"]);
    reminders.phone().touch("整理发票").completed = true;
    for args in [
        &["sync"][..],
        &["edit", "2", "--title", "月底报销", "--priority", "low"],
        &["list"],
        &["show", "1"],
        &["extract"],
        &["done", "9"],
        &["edit", "1", "--depends", "2"],
        &["wait"],
        &["report"],
    ] {
        chat += &said(&project, args);
    }
    insta::assert_snapshot!(chat, @r"
    T001  待开始  高  整理发票
    T002  待开始  中  报销（排在 T001 之后）
    已与“项目待办”同步：清单改动 0 项，提醒事项改动 2 项
    在提醒事项里添加：T001 整理发票
    在提醒事项里添加：T002 报销
    已与“项目待办”同步：清单改动 1 项，提醒事项改动 0 项
    在清单里完成：T001 整理发票
    T002  待开始  低  月底报销（排在 T001 之后）
    T002  待开始  低  月底报销（排在 T001 之后）
    contexts/todo/TODO.md 共 2 项待办，这里列出 1 项；加 --status all 可查看全部
    T001  已完成  高  整理发票
    来源：手动添加
    创建：TODAY
    备注：已在提醒事项里完成
    读了 0 段新对话，添加了 0 项待办
    错误：contexts/todo/TODO.md 里没有待办 9
    下一步：tao todo list --status all
    错误：这样会形成循环依赖：T001 → T002 → T001
    错误：还没有执行结果
    下一步：tao todo run
    错误：还没有执行过待办
    下一步：tao todo run
    ");
    let history = project.read(&format!("contexts/todo/history/{}.md", today()));
    let changes: Vec<&str> = history.lines().skip(2).map(|line| &line[11..]).collect();
    assert_eq!(
        changes,
        [
            "添加 T001 整理发票",
            "添加 T002 报销",
            "完成 T001 整理发票 — 已在提醒事项里完成",
            "修改 T002 月底报销 — 原标题：报销；优先级：低",
        ]
    );
    assert!(project.read(LIST).contains("  - 优先级：高\n"));

    let error = project.tao(&["--json", "todo", "done", "9"]).json();
    assert_eq!(error["error"], "contexts/todo/TODO.md has no todo 9");
    assert_eq!(todo(&project, &["show", "1"])["priority"], "high");
}

#[test]
fn the_setting_comes_before_the_titles_and_the_locale_after_them() {
    let project = Sandbox::new().set("LANG", "zh_CN.UTF-8").folder("project");
    assert_eq!(
        said(&project, &["list"]),
        "contexts/todo/TODO.md 共 0 项待办\n"
    );
    assert!(said(&project, &["add", "Water the plants"]).contains("pending"));
    project.write(".claude/tao.yaml", "language: zh\n");
    assert!(said(&project, &["start", "1"]).contains("进行中"));
    project.write(".claude/tao.yaml", "language: zh\ntodo:\n  language: en\n");
    assert!(said(&project, &["done", "9"]).starts_with("error: "));
}

#[test]
fn a_chinese_history_is_read_back() {
    let project = Sandbox::new().folder("project");
    todo(&project, &["add", "真正的那条"]);
    project.write(LIST, "- [ ] T001 抄来的\n- [ ] T001 真正的那条\n");
    assert_eq!(
        brief(&project),
        ["T002 pending 抄来的", "T001 pending 真正的那条"]
    );
}
