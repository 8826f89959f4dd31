//! `tao doctor`, on a machine with nothing but the programs that each test gives it.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::support::{Folder, Sandbox, TAO};

const VERSION: &str = env!("CARGO_PKG_VERSION");

fn machine(programs: &[(&str, &str)]) -> Sandbox {
    let mut sandbox = Sandbox::new();
    let bin = sandbox.folder("bin");
    for (name, version) in programs {
        bin.write_executable(name, &format!("#!/bin/sh\necho '{version}'"));
    }
    sandbox.set("PATH", &bin.path);
    sandbox
}

const GOOD: [(&str, &str); 2] = [
    ("git", "git version 2.50.1 (Apple Git-155)"),
    ("claude", "2.1.358 (Claude Code)"),
];

/// The fix for each check that fails, by name.
fn fixes(folder: &Folder) -> Value {
    let ran = folder.tao(&["doctor", "--json"]);
    let diagnosis = ran.json();
    let missing = diagnosis["checks"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|check| check["state"] == "missing");
    let fixes = Value::from_iter(
        missing.map(|check| (check["name"].as_str().unwrap(), check["fix"].clone())),
    );
    assert_eq!(ran.code == 0, fixes == json!({}));
    fixes
}

#[test]
fn a_bare_machine_is_told_each_fix() {
    let expected = json!({
        "git": "install git 2.39 or later",
        "plugin": "tao install",
        "claude": "npm install --global @anthropic-ai/claude-code",
    });
    assert_eq!(fixes(&machine(&[]).folder("home")), expected);

    let old = machine(&[
        ("git", "git version 2.34.1"),
        ("claude", "2.1.63 (Claude Code)"),
    ])
    .folder("home");
    old.tao(&["install"]).ok();
    assert_eq!(
        fixes(&old),
        json!({ "git": "install git 2.39 or later", "claude": "claude update" })
    );
}

#[test]
fn damage_and_switched_off_hooks_are_found() {
    let home = machine(&GOOD).folder("home");
    home.tao(&["install"]).ok();
    assert_eq!(fixes(&home), json!({}));

    home.write(".claude/skills/tao/.claude-plugin/plugin.json", "{}");
    assert_eq!(fixes(&home), json!({ "plugin": "tao install" }));
    home.tao(&["install"]).ok();
    home.write(".claude/settings.json", r#"{"disableAllHooks": true}"#);
    assert!(
        fixes(&home)["hooks"]
            .as_str()
            .unwrap()
            .contains("disableAllHooks")
    );
}

#[test]
fn one_confined_agent_is_enough_and_an_unconfined_one_is_not() {
    for (agent, is_enough) in [("codex", true), ("gemini", false)] {
        let home = machine(&[GOOD[0], (agent, "1.0")]).folder("home");
        home.tao(&["install"]).ok();
        assert_eq!(fixes(&home) == json!({}), is_enough, "{agent}");
    }
}

#[test]
fn a_key_from_anywhere_pays_before_a_subscription() {
    let mut sandbox = machine(&GOOD);
    let payer = |sandbox: &Sandbox| {
        sandbox.folder("work").tao(&["doctor", "--json"]).json()["agents"][0]["payer"].take()
    };
    assert_eq!(payer(&sandbox), "unknown");
    sandbox.folder("home").write(
        ".claude.json",
        r#"{"oauthAccount": {"billingType": "stripe_subscription"}}"#,
    );
    assert_eq!(payer(&sandbox), "subscription");
    assert_eq!(
        payer(sandbox.clone().set("ANTHROPIC_API_KEY", "inherited")),
        "api_key"
    );
    sandbox
        .folder("home")
        .write(".claude/settings.json", r#"{"apiKeyHelper": "print-key"}"#);
    assert_eq!(
        payer(sandbox.set("CLAUDE_CODE_OAUTH_TOKEN", "token")),
        "api_key"
    );
}

/// Makes Claude Code's list say that these plugins, each an id and a version, came from marketplaces.
fn list_as_installed(home: &Folder, plugins: &[(&str, &str)]) {
    let mut list = json!({ "version": 2, "plugins": {} });
    for (id, version) in plugins {
        let folder = home.sandbox.folder(id);
        folder.write("skills/tao-go-sleep/SKILL.md", "");
        fs::create_dir_all(folder.path.join("bin")).unwrap();
        let _ = symlink(TAO, folder.path.join("bin/tao"));
        list["plugins"][id] =
            json!([{ "scope": "user", "installPath": folder.path, "version": version }]);
    }
    home.write(".claude/plugins/installed_plugins.json", list.to_string());
}

#[test]
fn a_plugin_from_a_marketplace_is_enough_but_two_are_too_many() {
    let home = machine(&GOOD).folder("home");
    list_as_installed(&home, &[("tao@one", VERSION)]);
    assert_eq!(fixes(&home), json!({}));
    assert_eq!(home.json(&["install"])["marketplace"], "tao@one");
    assert!(!home.has(".claude/skills/tao"));

    list_as_installed(&home, &[("tao@one", VERSION), ("tao@two", VERSION)]);
    assert_eq!(
        fixes(&home),
        json!({ "plugin": "claude plugin uninstall tao@two" })
    );
}

#[test]
fn somebody_elses_plugin_named_tao_is_reported_and_never_removed() {
    let home = machine(&GOOD).folder("home");
    list_as_installed(&home, &[("tao@poems", "3.0.0")]);
    fs::remove_dir_all(home.sandbox.root.join("tao@poems/skills")).unwrap();
    assert_eq!(home.json(&["uninstall"])["removed"], json!([]));
    home.tao(&["install"]).ok();
    assert_eq!(
        fixes(&home),
        json!({ "plugin": "claude plugin uninstall tao@poems" })
    );
}

#[test]
fn half_an_update_is_told_with_its_other_half() {
    let home = machine(&GOOD).folder("home");
    let told = || home.tao(&["status"]).ok().stderr;
    home.tao(&["install"]).ok();
    assert_eq!(told(), "");

    let marker = r#"{"format": 1, "version": "0.0.9"}"#;
    home.write(".claude/skills/tao/.tao-install.json", marker);
    assert!(told().contains("plugin is 0.0.9 → tao install"));

    list_as_installed(&home, &[("tao@tao", "0.0.9")]);
    assert_eq!(
        fixes(&home),
        json!({ "plugin": "claude plugin marketplace update tao && claude plugin update tao@tao" })
    );
    list_as_installed(&home, &[("tao@tao", "99.0.0")]);
    assert!(told().contains("update the tao command"));
}

#[test]
fn the_doctor_speaks_chinese_but_its_json_does_not() {
    let home = machine(&GOOD).set("LANG", "zh_CN.UTF-8").folder("home");
    let text = home.tao(&["doctor"]).stdout;
    assert!(text.contains("解决：tao install") && text.contains("尚未就绪"));
    assert!(home.tao(&["doctor", "--json"]).stdout.is_ascii());
}
