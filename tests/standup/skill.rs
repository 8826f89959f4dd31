//! The skill in the real Claude Code, with a scripted model.

use serde_json::json;

use super::worktree;
use crate::support::Sandbox;
use crate::support::hosts::{self, Say};

#[test]
fn the_skill_loads_and_its_commands_need_no_further_permission() {
    let mut sandbox = Sandbox::new();
    let brief = sandbox
        .home
        .join(".claude/skills/tao/references/standup-brief.md");
    let script = move |turn: &hosts::Turn| match turn.prompt().split_once("You speak for ") {
        Some((_, rest)) => {
            let name = rest.split('.').next().unwrap();
            let post = format!(
                "tao standup post --agent '{name}' --agree as-proposed --message - <<'EOF'\nIt's `done`.\nEOF"
            );
            turn.play(&[Say::shell(&post), Say::text("Posted")])
        }
        None => turn.play(&[
            Say::shell("tao standup open --agent host --force --goal 'One branch' --prompt Report"),
            Say::shell("tao standup facts api ui --post --agent host"),
            Say::call("Read", json!({ "file_path": brief })),
            Say::subagents(
                ["api", "ui"].map(|name| format!("You speak for {name}.")),
                false,
            ),
            Say::text("Never said: the second sub-agent's result takes this step"),
            Say::shell("tao standup summation --agent host --text - <<'EOF'\nBoth go in.\nEOF"),
            Say::text("Agreed"),
        ]),
    };
    let Some(api) = hosts::claude(&mut sandbox, script) else {
        return;
    };
    let repo = sandbox.repo("project", &[]);
    for name in ["api", "ui"] {
        worktree(&repo, name).write(name, name);
    }
    repo.tao(&["install"]).ok();

    let result = repo
        .sh("claude -p '/standup api ui' --output-format json")
        .ok()
        .json();
    assert_eq!(result["permission_denials"], json!([]));
    assert!(api.turns()[0].mentions("The request: api ui"));
    let status = repo.json(&["standup", "status"]);
    assert_eq!(
        status["votes"],
        json!({ "api": "as-proposed", "ui": "as-proposed" })
    );
    assert_eq!(
        (&status["consensus"], &status["status"]),
        (&json!(true), &json!("agreed"))
    );
}
