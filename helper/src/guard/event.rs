//! `tao guard`: one PreToolUse event in, the host's form of a refusal out.

use std::io::Read;
use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Value, json};

use super::rule::Refusal;
use super::scope::Scope;
use super::tool_call::judge;
use crate::sys::file::MAX_TEXT_BYTES;
use crate::sys::marker;
use crate::sys::repo::Repo;

#[derive(Deserialize)]
struct PreToolUse {
    tool_name: String,
    tool_input: Value,
    cwd: Option<PathBuf>,
}

/// What to print for the host. An allowed call gets nothing, so the host's own prompt still applies.
pub fn answer(event: impl Read) -> Option<Value> {
    let reason = match decide(event) {
        Ok(verdict) => verdict.err()?.to_string(),
        Err(error) => {
            format!("tao refused this call, because it cannot read the PreToolUse event: {error}")
        }
    };
    Some(json!({ "hookSpecificOutput": {
        "hookEventName": "PreToolUse",
        "permissionDecision": "deny",
        "permissionDecisionReason": reason,
    }}))
}

fn decide(event: impl Read) -> anyhow::Result<Result<(), Refusal>> {
    let mut bytes = Vec::with_capacity(4096);
    event.take(MAX_TEXT_BYTES).read_to_end(&mut bytes)?;
    let event: PreToolUse = serde_json::from_slice(&bytes)?;
    let cwd = std::path::absolute(event.cwd.unwrap_or_else(|| ".".into()))?;
    let worktree = cwd
        .ancestors()
        .find(|folder| marker::is_tao_worktree(folder));
    let served = worktree.and_then(marker::checkout_served_by);
    let checkout = match &served {
        Some(checkout) => Some(checkout.as_path()),
        None => cwd.ancestors().find(|folder| Repo::at(folder).is_some()),
    };
    let scope = Scope {
        checkout: checkout.unwrap_or(&cwd),
        cwd: &cwd,
        worktree,
        trusted: &[],
    };
    Ok(judge(&event.tool_name, &event.tool_input, &scope))
}
