//! The credentials with which an agent CLI reaches its model.
//!
//! A cloud's credentials can also deploy, so they are taken out of a worktree's environment. A CLI whose model is
//! served by that cloud is given them back.

use std::env;

#[derive(Clone, Copy)]
pub enum Cloud {
    Aws,
    Google,
    Azure,
}

impl Cloud {
    /// The variables that the cloud's own libraries log in with, among those that tao withholds.
    fn credentials(self) -> &'static [&'static str] {
        match self {
            Self::Aws => &[
                "AWS_ACCESS_KEY_ID",
                "AWS_SECRET_ACCESS_KEY",
                "AWS_SESSION_TOKEN",
                "AWS_WEB_IDENTITY_TOKEN_FILE",
            ],
            Self::Google => &[
                "GOOGLE_APPLICATION_CREDENTIALS",
                "CLOUDSDK_AUTH_ACCESS_TOKEN",
            ],
            Self::Azure => &["AZURE_CLIENT_SECRET"],
        }
    }
}

/// The settings that send Claude Code to a cloud.
pub const CLAUDE_SWITCHES: [(&str, Cloud); 6] = [
    ("CLAUDE_CODE_USE_BEDROCK", Cloud::Aws),
    ("CLAUDE_CODE_USE_MANTLE", Cloud::Aws),
    ("CLAUDE_CODE_USE_ANTHROPIC_AWS", Cloud::Aws),
    ("CLAUDE_CODE_USE_VERTEX", Cloud::Google),
    ("CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD", Cloud::Google),
    ("CLAUDE_CODE_USE_FOUNDRY", Cloud::Azure),
];
pub const GEMINI_SWITCHES: [(&str, Cloud); 1] = [("GOOGLE_GENAI_USE_VERTEXAI", Cloud::Google)];
/// How the other CLIs name a cloud, in a model's name or in their configuration.
const PROVIDER_NAMES: [(&str, Cloud); 3] = [
    ("amazon-bedrock", Cloud::Aws),
    ("google-vertex", Cloud::Google),
    ("vertex-ai", Cloud::Google),
];

/// The credentials of each cloud whose name passes `is_chosen`.
pub fn of_chosen(clouds: &[(&str, Cloud)], is_chosen: impl Fn(&str) -> bool) -> Vec<String> {
    let mut names = Vec::new();
    for (name, cloud) in clouds {
        if is_chosen(name) {
            names.extend(cloud.credentials().iter().map(|&name| name.to_owned()));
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
