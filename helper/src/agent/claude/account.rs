//! The account that headless Claude Code would use.

use std::env;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::agent::credentials::{self, CLAUDE_SWITCHES};
use crate::agent::interface::Payer;
use crate::agent::json::{self, string};
use crate::sys::{home, repo};

const API_KEYS: [&str; 2] = ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"];
/// Where an organisation puts the settings of all its users.
const MANAGED_SETTINGS: [&str; 3] = [
    "/etc/claude-code/managed-settings.json",
    "/Library/Application Support/ClaudeCode/managed-settings.json",
    r"C:\Program Files\ClaudeCode\managed-settings.json",
];

/// The settings files that Claude Code reads in a project, the one that wins last.
pub struct ClaudeSettings(Vec<(PathBuf, Value)>);

impl ClaudeSettings {
    pub fn read(project: &Path) -> Self {
        let mut paths = vec![
            home::claude().join("settings.json"),
            project.join(".claude/settings.json"),
            project.join(".claude/settings.local.json"),
        ];
        paths.extend(MANAGED_SETTINGS.map(Into::into));
        let read = |path: PathBuf| (path.clone(), json::read_file(&path));
        Self(paths.into_iter().map(read).collect())
    }

    pub fn of_this_project() -> Self {
        Self::read(&repo::project_root().unwrap_or_default())
    }

    pub(super) fn files(&self) -> impl Iterator<Item = &Value> {
        self.0.iter().map(|(_, file)| file)
    }

    /// The file that decides a switch, and what it says. `pointer` is as in `/sandbox/enabled`.
    pub fn switch(&self, pointer: &str) -> Option<(&Path, bool)> {
        let mut files = self.0.iter().rev();
        files.find_map(|(path, file)| Some((path.as_path(), file.pointer(pointer)?.as_bool()?)))
    }

    /// Whether a variable is set, by the environment or by one of the files.
    fn is_on(&self, name: &str) -> bool {
        let sets_it = |file: &Value| match &file["env"][name] {
            Value::Null => false,
            Value::String(value) => credentials::is_on(value),
            other => credentials::is_on(&other.to_string()),
        };
        credentials::is_on_in_environment(name) || self.files().any(sets_it)
    }
}

/// The cloud credentials that Claude Code needs when it is started in `dir`.
pub fn credentials(dir: &Path) -> Vec<String> {
    let settings = ClaudeSettings::read(dir);
    credentials::of_chosen(&CLAUDE_SWITCHES, |switch| settings.is_on(switch))
}

/// A key or a cloud from anywhere wins over a subscription, as it does in the host.
pub fn payer() -> Payer {
    let settings = ClaudeSettings::of_this_project();
    if API_KEYS.iter().any(|key| settings.is_on(key))
        || CLAUDE_SWITCHES
            .iter()
            .any(|(switch, _)| settings.is_on(switch))
        || settings
            .files()
            .any(|file| file["apiKeyHelper"].is_string())
    {
        return Payer::ApiKey;
    }
    if settings.is_on("CLAUDE_CODE_OAUTH_TOKEN") {
        return Payer::Subscription;
    }
    let config = home::claude();
    let state_file = match env::var_os("CLAUDE_CONFIG_DIR") {
        Some(_) => config.join(".claude.json"),
        None => home::user().join(".claude.json"),
    };
    of_login(
        &json::read_file(&state_file),
        config.join(".credentials.json").exists(),
    )
}

/// The tokens themselves are never read; on macOS they are in the keychain.
fn of_login(state: &Value, has_tokens: bool) -> Payer {
    match string(&state["oauthAccount"]["billingType"]) {
        _ if state["primaryApiKey"].is_string() => Payer::ApiKey,
        billing if billing.contains("subscription") => Payer::Subscription,
        "" if has_tokens && state["oauthAccount"].is_object() => Payer::Subscription,
        _ => Payer::Unknown,
    }
}
