//! The real Claude Code and Codex, talking to a scripted API on loopback.
//!
//! ```ignore
//! let mut sandbox = Sandbox::new();
//! let Some(api) = hosts::claude(&mut sandbox, |turn| match turn.results.len() {
//!     0 => Say::shell("echo hello > greeting"),
//!     _ => Say::text("STATUS: DONE"),
//! }) else { return };
//! let repo = sandbox.repo("project", &[]); // folders made from here on reach the API
//! ```

mod messages;
mod responses;
mod script;
mod server;

use std::io::Write;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs, io, thread};

use serde_json::json;

use super::Sandbox;
#[allow(unused_imports)]
pub use script::{Say, ToolResult, Turn};
pub use server::Api;

pub const DUMMY_KEY: &str = "dummy-key-for-a-scripted-api";

/// A permission mode of Claude Code. Its terminal starts in auto mode, and `-p` in default mode.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum PermissionMode {
    Default,
    Auto,
}

impl PermissionMode {
    pub fn flag(self) -> &'static str {
        match self {
            Self::Default => "--permission-mode=default",
            Self::Auto => "--permission-mode=auto",
        }
    }
}

/// Makes two tests of each function that takes a [`PermissionMode`].
#[macro_export]
macro_rules! in_both_modes {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            use $crate::support::hosts::PermissionMode;

            #[test]
            fn default_mode() {
                super::$test(PermissionMode::Default);
            }

            #[test]
            fn auto_mode() {
                super::$test(PermissionMode::Auto);
            }
        }
    )*};
}

/// Finds a program that a test needs. Without it the test is skipped, and says so; in CI it fails.
pub fn require(program: &str) -> Option<PathBuf> {
    let found = which::which(program).ok();
    if found.is_none() {
        skip(&format!("{program} is not on PATH"));
    }
    found
}

/// Whether the hosts' sandboxes can start here. Many containers forbid the namespaces that they need on Linux, and no
/// install mends that, so this is the one reason for which CI skips a test.
pub fn can_sandbox() -> bool {
    if env::consts::OS != "linux" {
        return true;
    }
    let Some(bwrap) = require("socat").and(require("bwrap")) else {
        return false;
    };
    let trial = Command::new(bwrap)
        .args([
            "--ro-bind",
            "/",
            "/",
            "--proc",
            "/proc",
            "--unshare-all",
            "true",
        ])
        .output();
    let works = trial.is_ok_and(|trial| trial.status.success());
    if !works {
        announce_skip("this machine does not let bubblewrap make a sandbox");
    }
    works
}

pub fn skip(why: &str) {
    assert!(
        !env::var("CI").is_ok_and(|ci| ci == "true"),
        "{why}, and CI must not skip this"
    );
    announce_skip(why);
}

fn announce_skip(why: &str) {
    // Not `eprintln!`, which the test runner would hide.
    let _ = writeln!(
        io::stderr(),
        "SKIPPED {}: {why}",
        thread::current().name().unwrap_or("a test")
    );
}

/// Points the sandbox's Claude Code at `script`, with an API key. `None` means that the test is skipped.
pub fn claude(
    sandbox: &mut Sandbox,
    script: impl Fn(&Turn) -> Say + Send + Sync + 'static,
) -> Option<Api> {
    require("claude")?;
    let api = Api::serve(messages::read, messages::write, script);
    sandbox
        .set("ANTHROPIC_BASE_URL", &api.url)
        .set("ANTHROPIC_API_KEY", DUMMY_KEY);
    sandbox
        .set("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")
        .set("DISABLE_AUTOUPDATER", "1");
    sandbox.set("CLAUDE_CODE_MAX_RETRIES", "0");
    // Auto mode then puts its questions to the scripted API.
    sandbox.set("CLAUDE_CODE_AUTO_MODE_SERVER", "0");
    Some(api)
}

/// After [`claude`]: a subscription pays in place of the key, as [`Say::UsageLimit`] needs.
pub fn subscribe(sandbox: &mut Sandbox) {
    let login = json!({ "accessToken": DUMMY_KEY, "scopes": ["user:inference"], "subscriptionType": "max" });
    let home = sandbox.set("ANTHROPIC_API_KEY", "").folder("home");
    home.write(
        ".claude/.credentials.json",
        json!({ "claudeAiOauth": login }).to_string(),
    );
    home.write(
        ".claude.json",
        json!({ "oauthAccount": { "billingType": "stripe_subscription" } }).to_string(),
    );
}

/// Points the sandbox's Codex at `script`. `None` means that the test is skipped.
pub fn codex(
    sandbox: &mut Sandbox,
    script: impl Fn(&Turn) -> Say + Send + Sync + 'static,
) -> Option<Api> {
    require("codex").filter(|_| can_sandbox())?;
    let api = Api::serve(responses::read, responses::write, script);
    let config = format!(
        r#"
        model = "scripted"
        model_provider = "scripted"
        check_for_update_on_startup = false
        allow_login_shell = false
        analytics.enabled = false
        features = {{ plugins = false, apps = false, shell_snapshot = false }}

        [model_providers.scripted]
        name = "scripted"
        base_url = "{}/v1"
        env_key = "SCRIPTED_KEY"
        wire_api = "responses"
        request_max_retries = 0
        stream_max_retries = 0
        "#,
        api.url
    );
    fs::create_dir_all(sandbox.home.join(".codex")).unwrap();
    fs::write(sandbox.home.join(".codex/config.toml"), config).unwrap();
    sandbox.set("SCRIPTED_KEY", DUMMY_KEY);
    Some(api)
}
