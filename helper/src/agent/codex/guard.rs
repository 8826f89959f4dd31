//! Putting Codex under the guard, and seeing the guard answer before Codex gets any work.
//!
//! Codex silently skips a hook that it has not been told to trust, and its one switch for that would trust the
//! repository's hooks too. So tao asks it for the hashes of its own hooks, and trusts those alone.

use std::cell::OnceCell;
use std::fs;

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::agent::interface::{GUARD_IS_LIVE, Request};
use crate::agent::json::{items, string};
use crate::agent::launcher::Launcher;
use crate::sys::process::{self, Watch};
use crate::sys::text::{self, shell_word};

const START_LIMIT: Duration = Duration::from_mins(1);
const LISTING_ID: u32 = 2;

/// The flags that make Codex ask the guard about each tool call. An error says why it would not.
pub fn flags(launcher: &Launcher, request: &Request) -> Result<Vec<String>> {
    let guard = request.hook_line();
    // A hook that fails lets the tool run, unless it exits 2.
    let mut flags = vec!["-c".to_owned(), "features.hooks=true".to_owned()];
    flags.extend(hook("PreToolUse", &format!("{guard} || exit 2")));

    // A trial session has the guard answer into a file, and is then stopped before any model is called.
    let answer = tempfile::NamedTempFile::new()?;
    let file = answer.path().to_string_lossy();
    let stop = r#"echo '{"continue":false}'"#;
    let start = hook(
        "SessionStart",
        &format!("{guard} >{} 2>&1; {stop}", shell_word(&file)),
    );
    let listed = [&flags[..], &start].concat();
    flags.extend(trust(&list_hooks(launcher, request, &listed)?)?);

    let mut trial = launcher.command();
    trial.args(["exec", "--ephemeral", "--skip-git-repo-check"]);
    trial.args(&flags).args(start);
    // Should Codex skip the hook, there is no such model to pay for.
    trial.args(["--model", "none-for-a-rehearsal", "Say nothing."]);
    let finished = process::supervise(&mut trial, watch(request))?;
    let said = fs::read_to_string(answer.path())?;
    ensure!(
        said.contains(GUARD_IS_LIVE),
        "{said}{}",
        text::last_part(&finished.tail, 300)
    );
    Ok(flags)
}

/// A JSON string is a TOML string too.
fn hook(event: &str, line: &str) -> [String; 2] {
    let handler = format!(r#"{{type="command",command={},timeout=60}}"#, json!(line));
    [
        "-c".to_owned(),
        format!("hooks.{event}=[{{hooks=[{handler}]}}]"),
    ]
}

fn list_hooks(launcher: &Launcher, request: &Request, flags: &[String]) -> Result<Value> {
    let client = json!({ "name": "tao", "version": env!("CARGO_PKG_VERSION") });
    let input = format!(
        "{}\n{}\n{}\n",
        json!({ "id": 1, "method": "initialize", "params": { "clientInfo": client } }),
        json!({ "method": "initialized" }),
        json!({ "id": LISTING_ID, "method": "hooks/list", "params": { "cwds": [request.dir] } }),
    );
    let listing = OnceCell::new();
    let mut on_output = |_, lines: &str| {
        for line in lines.lines() {
            if let Ok(message) = serde_json::from_str::<Value>(line)
                && message["id"] == LISTING_ID
            {
                let _ = listing.set(message);
            }
        }
    };
    let mut server = launcher.command();
    server.args(flags).arg("app-server");
    let watch = Watch {
        input: &input,
        keeps_input_open: true,
        unmasked: true,
        on_output: Some(&mut on_output),
        is_done: Some(&|| listing.get().is_some()),
        ..watch(request)
    };
    let finished = process::supervise(&mut server, watch)?;
    let why = text::last_part(&finished.tail, 300).to_owned();
    listing.into_inner().context(why)
}

/// The flag that trusts the hooks from tao's command line, and no others.
fn trust(listing: &Value) -> Result<[String; 2]> {
    let mut trusted = Vec::new();
    for hook in items(&listing["result"]["data"][0]["hooks"]) {
        if string(&hook["source"]) == "sessionFlags" && hook["enabled"] == true {
            let (key, hash) = (&hook["key"], &hook["currentHash"]);
            trusted.push(format!("{key}={{trusted_hash={hash}}}"));
        }
    }
    ensure!(
        trusted.len() == 2,
        "it does not take hooks from its command line; update it, or ask whoever manages its settings"
    );
    Ok([
        "-c".to_owned(),
        format!("hooks.state={{{}}}", trusted.join(",")),
    ])
}

fn watch<'a>(request: &Request<'a>) -> Watch<'a> {
    Watch {
        total: Some(START_LIMIT),
        cancelled: Some(request.cancelled),
        end_strays: true,
        ..Watch::default()
    }
}
