//! The commands that GitHub Actions, GitLab CI and Travis run.

use std::path::Path;

use serde_yaml::Value;

use super::classify;
use super::project::Subproject;
use super::rating::{Fit, FoundCheck, Purpose, fit_of_name};
use super::words::mentions;
use crate::syntax::scan::is_listed;
use crate::syntax::shell::{self, CommandKind};

/// GitHub actions that only run a linter, each with the command that it runs.
const ACTIONS: [(&str, &str); 3] = [
    ("astral-sh/ruff-action", "ruff check"),
    ("golangci/golangci-lint-action", "golangci-lint run"),
    ("psf/black", "black --check ."),
];

pub fn checks(root: &Path) -> Vec<FoundCheck> {
    let top = Subproject::at(root, "");
    let mut found = Vec::new();
    let mut workflows = top.list(&[".github/workflows"]);
    workflows.retain(|name| name.ends_with(".yml") || name.ends_with(".yaml"));
    workflows.sort_by_key(|name| !mentions(name, "ci test tests main"));
    for name in workflows {
        found.extend(github(&top, &name));
    }
    let gitlab = yaml(&top, ".gitlab-ci.yml");
    for (name, job) in entries(&gitlab).filter(|(name, _)| !name.starts_with('.')) {
        let mut sources = vec![job];
        sources.extend(
            strings(&job["extends"])
                .iter()
                .rev()
                .map(|parent| &gitlab[parent]),
        );
        sources.extend([&gitlab["default"], &gitlab]);
        let may_fail = *setting(&sources, "allow_failure") == true;
        let fit = if setting(&sources, "services").is_null() && !may_fail {
            fit_of_name(name)
        } else {
            Fit::Special
        };
        found.extend(in_job(&top, &sources, fit));
    }
    let travis = yaml(&top, ".travis.yml");
    let included = ["jobs", "matrix"]
        .into_iter()
        .flat_map(|key| items(&travis[key]["include"]));
    for job in [&travis].into_iter().chain(included) {
        found.extend(in_job(&top, &[job], Fit::Whole));
    }
    found
}

/// A job of GitLab's or Travis's, given with those that it inherits from.
fn in_job(top: &Subproject, sources: &[&Value], fit: Fit) -> Vec<FoundCheck> {
    let script = ["before_script", "script"].map(|key| strings(setting(sources, key)));
    in_script(top.enter(""), &script.concat().join("\n"), fit)
}

fn github(top: &Subproject, file: &str) -> Vec<FoundCheck> {
    let workflow = yaml(top, file);
    let mut triggers = strings(&workflow["on"]);
    triggers.extend(entries(&workflow["on"]).map(|(name, _)| name));
    let routine = triggers.is_empty()
        || triggers
            .iter()
            .any(|name| is_listed(name, "push pull_request merge_group workflow_call"));
    let mut found = Vec::new();
    for (name, job) in entries(&workflow["jobs"]) {
        if text(&job["runs-on"]).starts_with("windows") {
            continue;
        }
        let fit = if routine && job["services"].is_null() {
            fit_of_name(name).max(fit_of_name(file))
        } else {
            Fit::Special
        };
        // Where the job has put another repository.
        let mut foreign = Vec::new();
        for step in items(&job["steps"]) {
            let repository = text(&step["with"]["repository"]);
            if text(&step["uses"]).contains("/checkout")
                && !repository.is_empty()
                && !repository.contains("github.")
            {
                foreign.push(text(&step["with"]["path"]).trim_start_matches(['.', '/']));
            }
            let sources = [step, &job["defaults"]["run"], &workflow["defaults"]["run"]];
            let shell = text(setting(&sources, "shell"));
            let is_posix = shell.is_empty() || shell.starts_with("bash") || shell.starts_with("sh");
            if !is_posix || step["if"] == false {
                continue;
            }
            let fit = if step["continue-on-error"] == true || job["continue-on-error"] == true {
                Fit::Special
            } else if step["if"].is_null() {
                fit
            } else {
                fit.max(Fit::Likely)
            };
            let place = top.enter(text(setting(&sources, "working-directory")));
            for check in in_script(place, &script_of(step), fit) {
                if !foreign
                    .iter()
                    .any(|path| Path::new(&check.folder).starts_with(path))
                {
                    found.push(check);
                }
            }
        }
    }
    found
}

/// What a step runs, itself or through one of the [`ACTIONS`].
fn script_of(step: &Value) -> String {
    let action = text(&step["uses"]).split('@').next();
    let Some((_, command)) = ACTIONS.iter().find(|(name, _)| action == Some(name)) else {
        return text(&step["run"]).to_owned();
    };
    match (*command, text(&step["with"]["args"])) {
        // Here the arguments replace the verb too.
        ("ruff check", arguments) if !arguments.is_empty() => format!("ruff {arguments}"),
        (_, arguments) => format!("{command} {arguments}"),
    }
}

/// The checks that stand on their own, outside any branch or loop. `place` is `None` once the script has left the repository.
fn in_script(mut place: Option<Subproject>, script: &str, fit: Fit) -> Vec<FoundCheck> {
    let script = script
        .split("\\\n")
        .map(str::trim)
        .collect::<Vec<_>>()
        .join(" ");
    let mut found = Vec::new();
    for command in shell::parse(&script, &[]).iter().flatten().flatten() {
        let (CommandKind::Simple { span, .. }, Some(project)) = (&command.kind, &place) else {
            continue;
        };
        let line = script[span.clone()].trim_end_matches("2>&1").trim_end();
        if let Some([program, folder, ..]) = shell::commands(line).pop().as_deref()
            && is_listed(program, "cd pushd")
        {
            place = project.enter(folder);
            continue;
        }
        if line.contains(['$', '`', '\n', '>']) || line.contains("<<") {
            continue;
        }
        // A pipe, `||` or `&` hides the command's failure.
        let next = script[span.end..].trim_start();
        let at_best = if line.contains("/tmp/") {
            Fit::Partial
        } else if next.starts_with(['|', '&']) && !next.starts_with("&&") {
            Fit::Likely
        } else {
            Fit::Whole
        };
        let Some(mut check) = classify::as_check(project, line, fit.max(at_best)) else {
            continue;
        };
        // A linter whose failure CI shrugs off is no gate.
        if check.purpose == Purpose::Static && next.starts_with("||") && !next.contains("exit") {
            check.fit = Fit::Special;
        }
        found.push(check);
    }
    found
}

/// The value of `key` in the first of `sources` that has it.
fn setting<'a>(sources: &[&'a Value], key: &str) -> &'a Value {
    sources
        .iter()
        .find_map(|source| source.get(key))
        .unwrap_or(&Value::Null)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_sequence().into_iter().flatten()
}

pub fn yaml(top: &Subproject, name: &str) -> Value {
    let mut value: Value = serde_yaml::from_str(&top.text(name)).unwrap_or_default();
    value.apply_merge().map(|()| value).unwrap_or_default()
}

fn entries(value: &Value) -> impl Iterator<Item = (&str, &Value)> {
    value
        .as_mapping()
        .into_iter()
        .flatten()
        .filter_map(|(key, value)| Some((key.as_str()?, value)))
}

/// A string, or the strings of a list at any depth.
pub fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Sequence(items) => items.iter().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}
