//! The guard. Every command here is text to classify, and none is ever run.

mod cases;
mod hook;
mod limits;
mod processes;
mod recipes;
mod roles;

use std::path::Path;

use tao::guard::{self, Scope};
use tao::model::Rule;

fn project(root: &Path) -> Scope<'_> {
    Scope {
        checkout: root,
        cwd: root,
        worktree: None,
        trusted: &[],
    }
}

fn rule(command: &str, scope: &Scope) -> Option<Rule> {
    guard::judge("Bash", &serde_json::json!({ "command": command }), scope)
        .err()
        .map(|refusal| refusal.rule)
}

/// Asserts that each command is refused by that rule or, for `None`, allowed.
#[track_caller]
fn expect(scope: &Scope, expected: Option<Rule>, commands: &[&str]) {
    let verdicts = commands
        .iter()
        .map(|command| (command, rule(command, scope)));
    let wrong: Vec<_> = verdicts.filter(|(_, rule)| *rule != expected).collect();
    assert!(wrong.is_empty(), "expected {expected:?}: {wrong:#?}");
}
