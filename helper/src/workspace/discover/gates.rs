//! The gates: what the project's CI demands of a change, besides the project's check.

use std::path::Path;

use serde_yaml::Value;

use super::project::{Subproject, within};
use super::rating::{Fit, FoundCheck, Purpose};
use super::{checks, ci, classify};
use crate::sys::text::shell_word;

/// pre-commit's hooks, each with the command that checks the same and rewrites nothing.
const HOOKS: [(&str, &str); 9] = [
    ("ruff", "ruff check --no-fix"),
    ("ruff-check", "ruff check --no-fix"),
    ("ruff-format", "ruff format --check"),
    ("black", "black --check ."),
    ("isort", "isort --check-only ."),
    ("flake8", "flake8 --extend-exclude=.venv"),
    ("mypy", "mypy"),
    ("prettier", "prettier --check ."),
    ("eslint", "eslint ."),
];

/// The lint, format and type checks of every workflow, and the tests of each further project in the repository.
pub fn gates(root: &Path) -> Vec<String> {
    let top = Subproject::at(root, "");
    let mut found = ci::checks(root);
    found.extend(pre_commit_hooks(&top));
    found.retain(|check| check.purpose == Purpose::Static && check.fit < Fit::Special);

    let mut tested = Vec::new();
    for check in checks::best(root, &checks::folders(root)) {
        if check.purpose == Purpose::Test
            && check.fit <= Fit::Likely
            && !tested.contains(&check.folder)
        {
            tested.push(check.folder.clone());
            // The first is the project's check, and one at the root may well run all the others.
            if tested.len() > 1 && !tested.contains(&String::new()) {
                found.push(check);
            }
        }
    }
    let mut gates = Vec::new();
    for check in found {
        let gate = within(&check.folder, &check.command);
        if !gates.contains(&gate) {
            gates.push(gate);
        }
    }
    gates
}

/// pre-commit itself is not run: it fetches its hooks, and they rewrite files.
fn pre_commit_hooks(top: &Subproject) -> Vec<FoundCheck> {
    let config = ci::yaml(top, ".pre-commit-config.yaml");
    let mut found = Vec::new();
    for hook in ci::items(&config["repos"]).flat_map(|repo| ci::items(&repo["hooks"])) {
        if ci::strings(&hook["stages"]) != ["manual"]
            && let Some(command) = command_of(hook)
        {
            found.extend(classify::as_check(top, &command, Fit::Whole));
        }
    }
    found
}

fn command_of(hook: &Value) -> Option<String> {
    let mut command = match hook["entry"].as_str() {
        Some(entry) if hook["pass_filenames"] == false => entry.to_owned(),
        _ => HOOKS.iter().find(|(id, _)| hook["id"] == *id)?.1.to_owned(),
    };
    for argument in ci::strings(&hook["args"]) {
        let rewrites =
            argument.starts_with('-') && (argument.contains("fix") || argument == "--write");
        if !rewrites {
            command += &format!(" {}", shell_word(argument));
        }
    }
    Some(command)
}
