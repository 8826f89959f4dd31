//! Judging one call of a host's tool, or a check.

use std::panic::{self, AssertUnwindSafe};
use std::path::Path;

use serde_json::Value;

use super::places::Places;
use super::rule::Refusal;
use super::scope::{Allowed, Impact, Scope};
use super::table::{self, Effect};
use super::{statements, walk};
use crate::model::Rule;
use crate::sys::{home, text};

/// Whether the rules allow a call of one of the host's tools.
pub fn judge(tool: &str, input: &Value, scope: &Scope) -> Result<(), Refusal> {
    let Err(rule) = refusing_on_panic(|| follow(tool, input, scope)) else {
        return Ok(());
    };
    let is_shell = table::effect_of_name("(tool)", tool) == Some(Effect::Line);
    let command = match (input["command"].as_str(), path_of(input)) {
        (Some(patch), _) if tool == "apply_patch" => {
            let paths: Vec<&str> = patched_files(patch).map(|(_, path)| path).collect();
            format!("{tool} {}", paths.join(" "))
        }
        (Some(command), _) if is_shell => command.to_owned(),
        (_, Some(path)) => format!("{tool} {path}"),
        _ => format!("{tool} {}", text::clip(&input.to_string(), 300)),
    };
    Err(Refusal {
        rule,
        command,
        is_shell,
    })
}

/// Whether a check or a set-up command may run in a worktree, before there is one. The user wrote it, so it may also
/// write outside the project and end processes by name.
///
/// The checkout stands in for the worktree, so a path that spells the checkout out is first pointed at a twin.
pub fn judge_check(text: &str, checkout: &Path) -> Result<(), Refusal> {
    let path = checkout.display().to_string();
    let in_home = checkout
        .strip_prefix(home::user())
        .unwrap_or(checkout)
        .display();
    let twin = format!("{path}.checkout");
    let mut line = text.to_owned();
    for spelling in [path, format!("~/{in_home}"), format!("$HOME/{in_home}")] {
        line = line.replace(&spelling, &format!("{spelling}.checkout"));
    }
    let scope = Scope {
        checkout: Path::new(&twin),
        cwd: checkout,
        worktree: Some(checkout),
        trusted: &[],
    };
    let mut places = Places::new(&scope);
    places.is_users_line = true;
    let verdict = refusing_on_panic(|| walk::follow(&line, places));
    verdict.map(drop).map_err(|rule| Refusal {
        rule,
        command: text.to_owned(),
        is_shell: true,
    })
}

/// Whether an orchestrator may make this call: it only reads, starts a sub-agent or drives tao.
pub fn only_reads(tool: &str, input: &Value, scope: &Scope) -> bool {
    let untrusting = Scope {
        trusted: &[],
        ..*scope
    };
    refusing_on_panic(|| follow(tool, input, &untrusting)) == Ok(Impact::Reads)
}

/// Whether the guard has a rule for one of the host's tools.
pub fn knows_tool(tool: &str) -> bool {
    tool.starts_with("mcp__") || table::effect_of_name("(tool)", tool).is_some()
}

fn follow(tool: &str, input: &Value, scope: &Scope) -> Allowed<Impact> {
    if let Some(name) = tool.strip_prefix("mcp__") {
        return judge_mcp(
            name.split_once("__")
                .map_or(name, |(_server, action)| action),
            input,
        );
    }
    match table::effect_of("(tool)", &[tool.to_owned(), destination(input).to_owned()]) {
        Some(Effect::Line) => walk::follow(
            input["command"].as_str().ok_or(Rule::Rephrase)?,
            Places::new(scope),
        ),
        Some(Effect::Write) => {
            let path = home::expand(path_of(input).ok_or(Rule::Rephrase)?);
            Places::new(scope)
                .write(Some(scope.cwd), &path.to_string_lossy())
                .map(|()| Impact::Changes)
        }
        Some(Effect::Patch) => {
            let places = Places::new(scope);
            for (verb, path) in patched_files(input["command"].as_str().ok_or(Rule::Rephrase)?) {
                match verb {
                    "Delete File" => places.remove(Some(scope.cwd), path, false)?,
                    _ => places.write(Some(scope.cwd), path)?,
                }
            }
            Ok(Impact::Changes)
        }
        Some(Effect::Refuse(rule)) => Err(rule),
        Some(Effect::Read) => Ok(Impact::Reads),
        _ => Ok(Impact::Unknown),
    }
}

/// The headings of one of Codex's patches, such as `*** Add File: notes.md`, as what is done and to which path.
fn patched_files(patch: &str) -> impl Iterator<Item = (&str, &str)> {
    let headings = patch
        .lines()
        .filter_map(|line| line.trim().strip_prefix("*** "));
    headings.filter_map(|heading| heading.split_once(": "))
}

/// Where a message or a new sub-agent goes: `here` for this chat and its sub-agents, or else `elsewhere`.
fn destination(input: &Value) -> &'static str {
    // Other chats go by names, which cannot be told from a sub-agent's. Only an id is sure to be a sub-agent.
    let is_agent_id = |to: &str| {
        to.len() == 17 && to.starts_with('a') && to.bytes().all(|byte| byte.is_ascii_hexdigit())
    };
    let is_here = match input["to"].as_str() {
        Some(to) => to == "main" || is_agent_id(to),
        None => input["isolation"] != "remote" && input["recipient"].is_null(),
    };
    if is_here { "here" } else { "elsewhere" }
}

/// An MCP tool must be a read by its name or, if it runs statements, by those.
fn judge_mcp(action: &str, input: &Value) -> Allowed<Impact> {
    let words = table::words(action);
    let runs_statements = words
        .last()
        .is_some_and(|word| word == "sql" || word == "query");
    let statement = ["sql", "query", "statement"]
        .iter()
        .find_map(|key| input[key].as_str());
    match statement.filter(|_| runs_statements) {
        Some(statement) if statements::only_queries(statement) => Ok(Impact::Reads),
        Some(statement) if statements::changes_data(statement) => Err(Rule::Database),
        _ if table::effect_of("(mcp)", &words) == Some(Effect::Read) => Ok(Impact::Reads),
        _ => Err(Rule::Outbound),
    }
}

fn path_of(input: &Value) -> Option<&str> {
    ["file_path", "notebook_path", "path"]
        .iter()
        .find_map(|key| input[key].as_str())
}

/// The host runs a tool whose hook has crashed, so a fault here has to come out as a refusal.
fn refusing_on_panic<T>(decide: impl FnOnce() -> Allowed<T>) -> Allowed<T> {
    panic::catch_unwind(AssertUnwindSafe(decide)).unwrap_or(Err(Rule::Crashed))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_is_a_refusal() {
        assert_eq!(
            refusing_on_panic::<()>(|| panic!("a fault in the guard")),
            Err(Rule::Crashed)
        );
    }
}
