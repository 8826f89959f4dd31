//! What every command has in common.

use crate::support::Sandbox;

#[test]
fn wrong_usage_exits_2_and_is_json_when_asked() {
    let sandbox = Sandbox::new();
    let ran = sandbox.folder("work").tao(&["frobnicate", "--json"]);
    assert_eq!((ran.code, ran.json()["code"].as_str()), (2, Some("usage")));
}

#[test]
fn completions_cover_the_commands() {
    let sandbox = Sandbox::new();
    assert!(
        sandbox
            .folder("work")
            .tao(&["completions", "zsh"])
            .ok()
            .stdout
            .contains("completions:")
    );
}
