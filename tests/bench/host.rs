//! `tao hook`, idle and during a night, and the install.

use serde_json::json;

use crate::support::{Sandbox, TAO};
use crate::timing;

pub fn run() {
    let mut sandbox = Sandbox::new();
    sandbox.set("CLAUDE_CODE_SESSION_ID", "chat");
    let call =
        |repo: &crate::support::Folder, session: &str, agent: Option<&str>, command: &str| {
            let input = json!({ "command": command });
            json!({
                "session_id": session, "agent_id": agent, "cwd": repo.path,
                "hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": input,
            })
            .to_string()
        };
    for tasks in [10, 100] {
        let repo = sandbox.repo(&format!("of-{tasks}"), &[]);
        let hook = |event: &str| timing::median(|| repo.command(TAO, &["hook"]), event);
        if tasks == 10 {
            let (event, nothing) = (
                call(&repo, "chat", None, "cargo test"),
                which::which("true").unwrap(),
            );
            let empty = timing::median(|| repo.command(&nothing, &[]), &event);
            timing::row(
                "hook",
                "no run",
                hook(&event),
                &[("an empty process", empty)],
            );
        }
        let plan: String = (1..=tasks)
            .map(|id| format!("- [ ] Write part {id}\n"))
            .collect();
        repo.tao_fed(&["night", "start", "-"], &plan).ok();
        repo.tao(&["night", "next"]).ok();
        repo.tao_fed(
            &["hook"],
            &call(&repo, "chat", Some("worker"), "tao night brief 1"),
        )
        .ok();
        repo.tao(&["night", "brief", "1"]).ok();
        for (who, agent, command) in [
            ("the chat", None, "tao night land 1"),
            ("a worker", Some("worker"), "cargo test"),
        ] {
            let time = hook(&call(&repo, "chat", agent, command));
            timing::row(
                "hook",
                &format!("{who}'s command, in a night of {tasks} tasks"),
                time,
                &[],
            );
        }
        repo.tao(&["night", "stop"]).ok();
    }
    let home = sandbox.folder("home");
    for command in ["install", "doctor"] {
        timing::row(
            command,
            "",
            timing::median(|| home.command(TAO, &[command]), ""),
            &[],
        );
    }
}
