//! The commands that GitHub Actions, GitLab CI and Travis run.

use std::path::Path;

use serde_yaml::Value;

use super::judge::{self, Fit};
use super::project::Project;
use super::{Candidate, listed, words};

pub fn candidates(root: &Path) -> Vec<Candidate> {
    let top = Project::at(root, "");
    let mut found = Vec::new();
    let mut workflows = top.list(".github/workflows");
    workflows.retain(|name| name.ends_with(".yml") || name.ends_with(".yaml"));
    workflows
        .sort_by_key(|name| !words::parts(name).any(|part| listed("ci test tests main", part)));
    for name in workflows {
        github(&top, &name, &mut found);
    }
    let gitlab = yaml(&top, ".gitlab-ci.yml");
    for (name, job) in entries(&gitlab).filter(|(name, _)| !name.starts_with('.')) {
        let inherited = |key: &str| {
            let parents = strings(&job["extends"])
                .into_iter()
                .rev()
                .map(|parent| &gitlab[parent]);
            let mut sources = [job]
                .into_iter()
                .chain(parents)
                .chain([&gitlab["default"], &gitlab]);
            sources
                .find_map(|source| source.get(key))
                .unwrap_or(&Value::Null)
        };
        let fit = if inherited("services").is_null() {
            judge::fit_of_name(name)
        } else {
            Fit::Special
        };
        let script = [
            strings(inherited("before_script")),
            strings(inherited("script")),
        ]
        .concat()
        .join("\n");
        read_script(Some(Project::at(root, "")), &script, fit, &mut found);
    }
    let travis = yaml(&top, ".travis.yml");
    let included = ["jobs", "matrix"]
        .into_iter()
        .filter_map(|key| travis[key]["include"].as_sequence())
        .flatten();
    for job in [&travis].into_iter().chain(included) {
        let script = [strings(&job["before_script"]), strings(&job["script"])]
            .concat()
            .join("\n");
        read_script(Some(Project::at(root, "")), &script, Fit::Whole, &mut found);
    }
    found
}

fn github(top: &Project, file: &str, found: &mut Vec<Candidate>) {
    let workflow = yaml(top, file);
    let mut triggers = strings(&workflow["on"]);
    triggers.extend(entries(&workflow["on"]).map(|(name, _)| name));
    let routine = triggers.is_empty()
        || triggers
            .iter()
            .any(|name| listed("push pull_request merge_group workflow_call", name));
    for (name, job) in entries(&workflow["jobs"]) {
        if job["runs-on"]
            .as_str()
            .is_some_and(|system| system.starts_with("windows"))
        {
            continue;
        }
        let usual = routine && job["services"].is_null();
        let fit = if usual {
            judge::fit_of_name(name).max(judge::fit_of_name(file))
        } else {
            Fit::Special
        };
        // Where the job has put another repository.
        let mut foreign: Vec<&str> = Vec::new();
        for step in job["steps"].as_sequence().into_iter().flatten() {
            if step["with"]["repository"]
                .as_str()
                .is_some_and(|name| !name.contains("github."))
                && step["uses"]
                    .as_str()
                    .is_some_and(|action| action.contains("/checkout"))
            {
                foreign.push(
                    step["with"]["path"]
                        .as_str()
                        .unwrap_or("")
                        .trim_start_matches(['.', '/']),
                );
            }
            let setting = |key: &str| {
                [step, &job["defaults"]["run"], &workflow["defaults"]["run"]]
                    .iter()
                    .find_map(|at| at[key].as_str())
            };
            let posix = setting("shell")
                .is_none_or(|shell| shell.starts_with("bash") || shell.starts_with("sh"));
            let Some(script) = step["run"]
                .as_str()
                .filter(|_| posix && step["if"] != false)
            else {
                continue;
            };
            let mut own = Vec::new();
            let fit = if step["if"].is_null() {
                fit
            } else {
                fit.max(Fit::Likely)
            };
            read_script(
                top.enter(setting("working-directory").unwrap_or("")),
                script,
                fit,
                &mut own,
            );
            own.retain(|check| {
                !foreign
                    .iter()
                    .any(|path| Path::new(&check.folder).starts_with(path))
            });
            found.extend(own);
        }
    }
}

/// Takes the checks that stand on their own. `place` is `None` once the script has left the repository.
fn read_script(mut place: Option<Project>, script: &str, fit: Fit, found: &mut Vec<Candidate>) {
    let script = script
        .split("\\\n")
        .map(str::trim)
        .collect::<Vec<_>>()
        .join(" ");
    let (mut depth, mut here_document) = (0_usize, None);
    for command in words::commands(&script) {
        let first = command.words[0].as_str();
        if let Some(end) = &here_document {
            here_document = here_document.clone().filter(|_| end != first);
        } else if let Some((_, end)) = command
            .text
            .split_once("<<")
            .filter(|(_, end)| !end.starts_with('<'))
        {
            here_document = words::parts(end).next().map(str::to_owned);
        } else if listed("if for while until case {", first)
            || first.starts_with('(') && !command.text.ends_with(')')
        {
            depth += 1;
        } else if listed("fi done esac }", first)
            || command.text.ends_with(')') && !command.text.contains('(')
        {
            depth = depth.saturating_sub(1);
        } else if depth == 0 && listed("cd pushd", first) {
            place = place.and_then(|place| place.enter(command.words.get(1)?));
        } else if let Some(place) = place
            .as_ref()
            .filter(|_| depth == 0 && !command.text.contains(['$', '`', '\n']))
        {
            let text = command.text.trim_end_matches("2>&1").trim_end();
            let fit = match command.masked {
                _ if text.contains("/tmp/") => fit.max(Fit::Partial),
                true => fit.max(Fit::Likely),
                false => fit,
            };
            found.extend(judge::candidate(place, text, fit).filter(|_| !text.contains('>')));
        }
    }
}

fn yaml(top: &Project, name: &str) -> Value {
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
fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Sequence(items) => items.iter().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}
