//! A Chinese user reads Chinese throughout, and scripts read the same JSON as ever.

use crate::support::{Sandbox, assert_chinese};

#[test]
fn a_loop_with_a_chinese_goal_speaks_chinese() {
    let repo = Sandbox::new().repo("project", &[("值", "坏\n")]);
    let steps: [&[&str]; 13] = [
        &["init", "--goal", "保持检查通过", "--check", "grep -q 好 值"],
        &["init", "--goal", "另一个目标"],
        &["land"],
        &["begin"],
        &["begin"],
        &["take", "修正取值"],
        &["note", "导出很慢"],
        &["land"],
        &["end"],
        &["status"],
        &["close", "导出"],
        &["close", "导入"],
        &["compared"],
    ];
    for step in steps {
        assert_chinese(&repo.tao(&[&["yushio"], step].concat()));
    }
    let refused = repo.tao(&["yushio", "land", "--json"]).json();
    assert_eq!(refused["error"], "no round is under way");
}

#[test]
fn a_sweep_speaks_the_language_of_the_instructions_unless_a_setting_says_otherwise() {
    let files = [
        ("CLAUDE.md", "启动脚本在 `bin/run.sh`，链接一天后失效。\n"),
        ("docs/立项书.md", "链接一小时后失效。\n"),
        ("bin/run.sh", "true\n"),
    ];
    let repo = Sandbox::new().repo("project", &files);
    repo.git(&["mv", "bin/run.sh", "bin/start.sh"]);
    repo.commit("改名", &[]);
    let swept = repo.tao(&["yushio", "sweep"]).ok();
    assert_chinese(&swept);
    assert!(swept.stdout.contains("现在位于 bin/start.sh"), "{swept:?}");
    let evidence = repo.json(&["yushio", "sweep"])["findings"][0]["evidence"].to_string();
    assert!(evidence.contains("now bin/start.sh"), "{evidence}");

    repo.write(".claude/tao.yaml", "language: en\n");
    assert!(
        repo.tao(&["yushio", "sweep"])
            .stdout
            .starts_with("1 stale reference")
    );
}
