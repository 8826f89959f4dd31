//! The credentials with which an agent CLI reaches its model.
//!
//! A cloud's credentials can also deploy, so they are taken out of a worktree's environment. A CLI whose model is
//! served by that cloud is given them back.

use std::env;

/// The variables that a cloud's own libraries log in with, among those that tao withholds.
type Cloud = &'static [&'static str];

const AWS: Cloud = &[
    "AWS_ACCESS_KEY_ID",
    "AWS_SECRET_ACCESS_KEY",
    "AWS_SESSION_TOKEN",
    "AWS_WEB_IDENTITY_TOKEN_FILE",
];
const GOOGLE: Cloud = &[
    "GOOGLE_APPLICATION_CREDENTIALS",
    "CLOUDSDK_AUTH_ACCESS_TOKEN",
];
const AZURE: Cloud = &["AZURE_CLIENT_SECRET"];

/// The settings that send Claude Code to a cloud.
pub const CLAUDE_SWITCHES: [(&str, Cloud); 6] = [
    ("CLAUDE_CODE_USE_BEDROCK", AWS),
    ("CLAUDE_CODE_USE_MANTLE", AWS),
    ("CLAUDE_CODE_USE_ANTHROPIC_AWS", AWS),
    ("CLAUDE_CODE_USE_VERTEX", GOOGLE),
    ("CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD", GOOGLE),
    ("CLAUDE_CODE_USE_FOUNDRY", AZURE),
];
pub const GEMINI_SWITCHES: [(&str, Cloud); 1] = [("GOOGLE_GENAI_USE_VERTEXAI", GOOGLE)];
/// How the other CLIs name a cloud, in a model's name or in their configuration.
const PROVIDER_NAMES: [(&str, Cloud); 3] = [
    ("amazon-bedrock", AWS),
    ("google-vertex", GOOGLE),
    ("vertex-ai", GOOGLE),
];

/// The credentials of each cloud whose name passes `is_chosen`.
pub fn of_chosen(clouds: &[(&str, Cloud)], is_chosen: impl Fn(&str) -> bool) -> Vec<String> {
    let mut names = Vec::new();
    for (name, cloud) in clouds {
        if is_chosen(name) {
            names.extend(cloud.iter().map(|&name| name.to_owned()));
        }
    }
    names
}

/// The credentials of each cloud that `text` names as a provider.
pub fn of_providers_in(text: &str) -> Vec<String> {
    of_chosen(&PROVIDER_NAMES, |provider| text.contains(provider))
}

pub fn is_on(value: &str) -> bool {
    !matches!(value, "" | "0" | "false")
}

pub fn is_on_in_environment(name: &str) -> bool {
    env::var(name).is_ok_and(|value| is_on(&value))
}
