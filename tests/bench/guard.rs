//! One decision of `tao guard`, beside cc-safety-net where that is on PATH.

use serde_json::json;

use crate::support::{Sandbox, TAO};
use crate::timing;

pub fn run() {
    let scripts = r#"{"scripts":{"test":"npm run lint && vitest run","lint":"eslint ."}}"#;
    let repo = Sandbox::new().repo("app", &[("package.json", scripts)]);
    let peer = which::which("cc-safety-net")
        .inspect_err(|_| eprintln!("skipped cc-safety-net: it is not on PATH"))
        .ok();
    let usual =
        "cd src && cargo test --workspace 2>&1 | tail -40 > /tmp/test.log; git status --short";
    let commands = [
        ("a usual line, allowed", usual.to_owned()),
        (
            "a push, refused",
            "git add -A && git push origin HEAD".to_owned(),
        ),
        ("a package script, followed", "npm test".to_owned()),
        ("ten usual lines", [usual; 10].join("\n")),
        (
            "a heredoc of 1,000 lines",
            format!(
                "cat > notes.md <<'EOF'\n{}EOF",
                "Some words of prose.\n".repeat(1000)
            ),
        ),
    ];
    for (name, command) in commands {
        let event = json!({
            "session_id": "bench",
            "hook_event_name": "PreToolUse",
            "cwd": repo.path,
            "tool_name": "Bash",
            "tool_input": { "command": command },
        });
        let time = |program: &std::path::Path, args| {
            timing::median(|| repo.command(program, args), &event.to_string())
        };
        let beside = peer
            .as_ref()
            .map(|peer| ("cc-safety-net", time(peer, &["hook", "--claude-code"])));
        timing::row(
            "guard",
            name,
            time(TAO.as_ref(), &["guard"]),
            beside.as_slice(),
        );
    }
}
