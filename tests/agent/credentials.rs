//! A cloud's credentials reach the CLI that needs them, and nothing else.

use crate::support::Sandbox;
use crate::support::hosts::{self, Say};

const CREDENTIALS: [&str; 5] = [
    "AWS_ACCESS_KEY_ID",
    "AWS_SECRET_ACCESS_KEY",
    "GOOGLE_APPLICATION_CREDENTIALS",
    "AZURE_CLIENT_SECRET",
    "HF_TOKEN",
];
/// Writes the names of those that are set and not empty.
const LIST: &str = "env | grep '=Dummy-credential' | cut -d= -f1 | sort";

fn with_credentials() -> Sandbox {
    let mut sandbox = Sandbox::new();
    for name in CREDENTIALS {
        sandbox.set(name, "Dummy-credential");
    }
    sandbox
}

/// Runs a night whose set-up and check must see no credential, and returns the file `seen` that its worker wrote.
fn seen_in_a_night(sandbox: &Sandbox, flags: &[&str]) -> String {
    let list = format!("{LIST}\n");
    let files = [("list.sh", list.as_str())];
    let repo = sandbox.repo("project", &files);
    repo.write(
        ".claude/tao.yaml",
        "run: { setup: ['sh list.sh >> ~/leaked'] }",
    );
    let plan = "| Task | Check |\n|-|-|\n| Write seen | `sh list.sh >> ~/leaked; test -f seen` |\n";
    let report = repo
        .tao_fed(&[&["night", "run", "-", "--json"], flags].concat(), plan)
        .ok()
        .json();
    assert!(report["tasks"][0]["commit"].is_string(), "{report}");
    assert_eq!(sandbox.folder("home").read("leaked"), "");
    repo.git(&[
        "show",
        &format!("{}:seen", report["branch"].as_str().unwrap()),
    ])
}

fn script(turn: &hosts::Turn) -> Say {
    turn.play(&[Say::shell("sh list.sh > seen"), Say::text("STATUS: DONE")])
}

#[test]
fn claude_code_signs_in_to_bedrock_and_its_commands_cannot() {
    let mut sandbox = with_credentials();
    let Some(api) = hosts::claude(&mut sandbox, script) else {
        return;
    };
    // Bedrock's endpoint for the Messages API, which the host will not call without keys to sign with.
    sandbox
        .set("ANTHROPIC_API_KEY", "")
        .set("ANTHROPIC_BEDROCK_MANTLE_BASE_URL", &api.url)
        .set("AWS_ENDPOINT_URL", &api.url)
        .set("AWS_EC2_METADATA_DISABLED", "true")
        .set("AWS_REGION", "us-east-1");
    let settings = r#"{"env": {"CLAUDE_CODE_USE_MANTLE": "1"}}"#;
    sandbox
        .folder("home")
        .write(".claude/settings.json", settings);
    for sandboxed in [true, false] {
        let config = format!("run: {{ sandbox: {sandboxed} }}");
        sandbox.folder("home/.tao").write("config.yaml", config);
        assert_eq!(seen_in_a_night(&sandbox, &[]), "");
    }
}

#[test]
fn codex_gets_its_providers_key_and_its_commands_do_not() {
    let mut sandbox = with_credentials();
    let Some(_api) = hosts::codex(&mut sandbox, script) else {
        return;
    };
    let home = sandbox.folder("home");
    let config = home.read(".codex/config.toml");
    home.write(
        ".codex/config.toml",
        config.replace("SCRIPTED_KEY", "HF_TOKEN"),
    );
    assert_eq!(seen_in_a_night(&sandbox, &["--agent", "codex"]), "");
}

#[test]
fn each_cli_gets_only_the_credentials_of_the_cloud_that_it_is_set_to() {
    let worker = "sh list.sh > seen; echo 'STATUS: DONE'";
    let (aws, google) = (
        "AWS_ACCESS_KEY_ID\nAWS_SECRET_ACCESS_KEY",
        "GOOGLE_APPLICATION_CREDENTIALS",
    );
    let cases: [(&str, &[&str], &str); 7] = [
        ("NOTHING", &["--agent-cmd", worker], ""),
        ("CLAUDE_CODE_USE_BEDROCK", &["--agent-cmd", worker], aws),
        ("CLAUDE_CODE_USE_VERTEX", &["--agent-cmd", worker], google),
        (
            "CLAUDE_CODE_USE_FOUNDRY",
            &["--agent-cmd", worker],
            "AZURE_CLIENT_SECRET",
        ),
        ("GOOGLE_GENAI_USE_VERTEXAI", &["--agent", "gemini"], google),
        ("CLAUDE_CODE_USE_BEDROCK", &["--agent", "gemini"], ""),
        (
            "NOTHING",
            &["--agent", "opencode", "--model", "amazon-bedrock/some"],
            aws,
        ),
    ];
    for (switch, flags, expected) in cases {
        let mut sandbox = with_credentials();
        for name in ["gemini", "opencode"] {
            sandbox
                .set(switch, "1")
                .program(name, &format!("#!/bin/sh\n{worker}"));
        }
        assert_eq!(
            seen_in_a_night(&sandbox, flags),
            expected,
            "{switch} {flags:?}"
        );
    }
}
