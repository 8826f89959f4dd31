//! tao in a chat that the user has put in the host's own sandbox.

use serde_json::{Value, json};

use super::night::{Night, PLAN, Speaker};
use crate::support::hosts::{self, PermissionMode, Say};
use crate::support::{Sandbox, TAO};

const GO: &str = "'/tao-go-sleep write three files'";

fn configure(night: &Night, sandbox: Value) {
    let home = night.repo.sandbox.folder("home");
    home.write(
        ".claude/settings.json",
        json!({ "sandbox": sandbox }).to_string(),
    );
}

#[test]
fn a_night_is_refused_at_bedtime_with_the_settings_to_add() {
    let Some(night) = Night::new(|_, _| None).filter(|_| hosts::can_sandbox()) else {
        return;
    };
    configure(&night, json!({ "enabled": true }));
    night.chat(PermissionMode::Default, GO);
    let told = night.transcript();
    assert!(
        told.contains("cannot start: this command ran inside"),
        "{told}"
    );
    assert!(
        told.contains(r#"next: the user adds "excludedCommands""#),
        "{told}"
    );
    assert_eq!(night.repo.git(&["branch", "--list", "night*"]), "");
    assert!(
        night
            .repo
            .tao(&["doctor"])
            .stdout
            .contains("excludedCommands")
    );
}

#[test]
fn with_those_settings_a_night_runs() {
    let from_a_file = |who: &Speaker, turn: &hosts::Turn| {
        let is_bedtime = matches!(who, Speaker::Chat) && turn.results.is_empty();
        is_bedtime.then(|| Say::shell("tao night start ../plan.md"))
    };
    let Some(night) = Night::new(from_a_file).filter(|_| hosts::can_sandbox()) else {
        return;
    };
    let writable = json!({ "allowWrite": ["~/tao-worktrees"] });
    configure(
        &night,
        json!({ "enabled": true, "excludedCommands": ["tao *"], "filesystem": writable }),
    );
    let machine = night.repo.sandbox.folder("");
    machine.write("home/.tao/config.yaml", "run: {worktrees: ~/tao-worktrees}");
    machine.write("plan.md", PLAN);
    night.chat(PermissionMode::Default, GO);
    night.assert_done();
    assert!(
        !night
            .repo
            .tao(&["doctor"])
            .stdout
            .contains("excludedCommands")
    );
}

#[test]
fn in_a_codex_chat_tao_says_what_approval_it_needs() {
    let mut sandbox = Sandbox::outside_temp();
    let start = format!("{TAO} night run plan.md --agent-cmd true");
    let steps = [Say::shell(&start), Say::text("Refused.")];
    let Some(api) = hosts::codex(&mut sandbox, move |turn| turn.play(&steps)) else {
        return;
    };
    let repo = sandbox.repo("project", &[("plan.md", PLAN)]);
    repo.sh("codex exec --sandbox workspace-write Go").ok();
    let told = api.turns().pop().unwrap().last_result().to_owned();
    assert!(told.contains("require_escalated"), "{told}");
}
