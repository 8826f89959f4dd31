//! What the loop prints is in one language, and its JSON does not change with the reader.

use super::{Fleet, PLAN, WORKER};
use crate::support::Sandbox;

const CHINESE_PLAN: &str = "| ID | 任务 | 验收 | 状态 |\n|--|--|--|--|\n\
    | A1 | 建书目表 | `test -f made-A1` | 待开始 |\n| A2 | 建借阅表 | `test -f made-A2` | 待开始 |\n";

/// The lines that have no Chinese in them, but for those that hold only a path or an address.
fn untranslated(text: &str) -> Vec<&str> {
    let is_chinese = |c: char| ('\u{4e00}'..='\u{9fff}').contains(&c);
    let is_a_place = |line: &str| line.split_whitespace().count() <= 2 && line.contains('/');
    text.lines()
        .filter(|line| !line.contains(is_chinese) && !is_a_place(line))
        .collect()
}

#[test]
fn chinese_plans_get_chinese_from_every_command() {
    let fleet = Fleet::new();
    let repo = fleet.repo("app", CHINESE_PLAN);
    repo.write("README.md", "| ID | Task |\n|--|--|\n| A1 | 别的说法 |\n");
    fleet.write("fail-app-A2", "");
    for command in [
        &["ingest"][..],
        &["discover", "--root", "projects"],
        &["scan", "--root", "projects"],
        &["doctor", "opencode"],
        &["dispatch", "app", "--agent-cmd", WORKER],
        &["status"],
        &["status", "app"],
        &["pause"],
        &["up", "--port", "0", "--agent-cmd", WORKER],
        &["down"],
        &["resume", "app"],
        &["remove-plan", "app"],
        &["remove-plan", "app", "--confirm", "wrong"],
        &["status", "nowhere"],
        &["discover", "--root", "nowhere"],
    ] {
        let ran = fleet.tao(&[&["loop"], command].concat());
        let printed = ran.stdout + &ran.stderr;
        assert!(!printed.is_empty(), "{command:?}");
        assert_eq!(untranslated(&printed), [""; 0], "{command:?}");
    }
    assert_eq!(
        fleet.ok(&["pause"])["message"],
        "every repository is paused"
    );
    assert_eq!(fleet.card("app")["state"], "paused");
    let warning = &fleet.ok(&["ingest"])["repos"][0]["warnings"][0];
    assert!(warning.as_str().unwrap().contains("worded differently"));
}

#[test]
fn the_setting_outranks_the_plans_and_the_plans_the_locale() {
    let mut sandbox = Sandbox::new();
    let fleet = Fleet::on(sandbox.set("LC_ALL", "zh_CN.UTF-8"));
    let status = || fleet.tao(&["loop", "status"]).stdout;
    assert!(status().starts_with("还没有登记仓库"));

    let repo = fleet.repo("app", &super::plan(&["A1"]));
    fleet.ok(&["ingest"]);
    assert!(status().starts_with("the loop is down"));

    repo.write(PLAN, super::plan(&["A1", "A2"]));
    fleet.write(".tao/config.yaml", "language: zh\n");
    assert_eq!(untranslated(&status()), [""; 0]);
    fleet.ok(&["ingest"]);
    assert_eq!(fleet.ok(&["status", "app"])["language"], "zh");
}
