//! A standup speaks the language of its goal, or with no room, of the locale.

use super::worktree;
use crate::support::{Sandbox, assert_chinese};

#[test]
fn a_standup_with_a_chinese_goal_speaks_chinese_and_its_json_does_not() {
    let repo = Sandbox::new().repo("repo", &[("颜色", "灰\n")]);
    worktree(&repo, "红").commit("改成红色", &[("颜色", "红\n")]);
    worktree(&repo, "蓝").write("颜色", "蓝\n");
    let steps: [&[&str]; 14] = [
        &["open", "--goal", "合成一个分支", "--prompt", "各自汇报"],
        &["worktrees"],
        &["facts", "--post"],
        &["facts", "绿"],
        &["join"],
        &["agree", "--deliverable", "先红后蓝"],
        &["absent", "蓝"],
        &["status"],
        &["trial", "--order", "红,蓝"],
        &["trial", "--continue"],
        &["deliver"],
        &["trial", "--order", "红,蓝", "--drop", "颜色"],
        &["deliver"],
        &["summation", "--text", "都合入"],
    ];
    for step in steps {
        assert_chinese(&repo.tao(&[&["standup", "--agent", "主持"], step].concat()));
    }
    assert_eq!(
        repo.json(&["standup", "join", "--agent", "红"])["result"],
        "joined as \"红\""
    );
    assert!(
        repo.json(&["standup", "worktrees"])[0]["age"]
            .as_str()
            .unwrap()
            .ends_with(" ago")
    );
}

#[test]
fn before_there_is_a_room_the_locale_decides() {
    let mut sandbox = Sandbox::new();
    sandbox.set("LANG", "zh_CN.UTF-8");
    let repo = sandbox.repo("repo", &[]);
    assert!(
        repo.tao(&["standup", "worktrees"])
            .stdout
            .contains("（当前）")
    );
    assert_chinese(&repo.tao(&["standup", "status"]));
}
