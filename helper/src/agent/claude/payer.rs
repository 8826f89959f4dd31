//! Whose money headless Claude Code would spend. A key from anywhere wins over a subscription, as it does in the host.

use std::env;

use serde_json::Value;

use crate::agent::Payer;
use crate::agent::launch::{json_file, words};
use crate::sys::{home, repo};

const METERED: [&str; 5] = [
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "CLAUDE_CODE_USE_BEDROCK",
    "CLAUDE_CODE_USE_VERTEX",
    "CLAUDE_CODE_USE_FOUNDRY",
];

pub fn payer() -> Payer {
    let (config, project) = (
        home::claude(),
        repo::project_root().unwrap_or_default().join(".claude"),
    );
    let settings = [
        config.join("settings.json"),
        project.join("settings.json"),
        project.join("settings.local.json"),
    ];
    let settings = settings.map(|path| json_file(&path));
    let is_set = |name: &str| {
        let in_settings = settings
            .iter()
            .map(|settings| words(&settings["env"][name]).to_owned());
        in_settings
            .chain(env::var(name))
            .any(|value| !matches!(value.as_str(), "" | "0" | "false"))
    };
    if METERED.into_iter().any(is_set)
        || settings
            .iter()
            .any(|settings| settings["apiKeyHelper"].is_string())
    {
        return Payer::ApiKey;
    }
    if is_set("CLAUDE_CODE_OAUTH_TOKEN") {
        return Payer::Subscription;
    }
    let folder = if env::var_os("CLAUDE_CONFIG_DIR").is_some() {
        config.clone()
    } else {
        home::user()
    };
    of_login(
        &json_file(&folder.join(".claude.json")),
        config.join(".credentials.json").exists(),
    )
}

/// The tokens themselves are never read; on macOS they are in the keychain.
fn of_login(state: &Value, has_tokens: bool) -> Payer {
    match words(&state["oauthAccount"]["billingType"]) {
        _ if state["primaryApiKey"].is_string() => Payer::ApiKey,
        billing if billing.contains("subscription") => Payer::Subscription,
        "" if has_tokens && state["oauthAccount"].is_object() => Payer::Subscription,
        _ => Payer::Unknown,
    }
}
