//! Changes to what a check runs: its script, its make target, its runner's settings, the hooks.

use std::collections::HashSet;

use serde_json::Value;

use super::finding;
use crate::model::{Finding, FindingKind};
use crate::proof::diff::{Diff, File, Role, Version, lines_not_in};
use crate::proof::reach::Reach;
use crate::syntax::paths;
use crate::syntax::recipes::{Recipes, Runner};
use crate::syntax::shell::table::glob;

/// Files that are all settings of a runner, or that a runner would load in its own place, by the start of their name.
const SETTINGS: &[&str] = &[
    "pytest.ini",
    ".pytest.ini",
    "pytest.toml",
    "jest.config.",
    "vitest.config.",
    "vitest.workspace.",
    ".mocharc",
    "karma.conf.",
    "ava.config.",
    "playwright.config.",
    "nextest.toml",
    "phpunit.xml",
    ".rspec",
    "maven.config",
    "junit-platform.properties",
    "sitecustomize.py",
    "usercustomize.py",
    ".pre-commit-config.",
    "lefthook.",
];
const SHADOWS: &[&str] = &[
    "pytest.py",
    "unittest.py",
    "pytest/",
    "unittest/",
    "GNUmakefile",
    ".husky/",
    ".githooks/",
];
/// The sections of shared files that belong to a runner.
const SECTIONS: &[&str] = &["[tool.pytest", "[tool:pytest]", "[pytest]", "[[test]]"];
/// Settings that cannot keep a test from running or failing.
const HARMLESS: &[&str] = &["rev:", "minversion", "markers"];
const PACKAGE_KEYS: &[&str] = &["jest", "mocha", "ava", "vitest"];
/// When a check names the tool, so are its settings part of the check.
const TOOLS: &[(&str, &[&str])] = &[
    ("eslint", &["eslint.config.", ".eslintrc", ".eslintignore"]),
    ("tsc", &["tsconfig"]),
    ("ruff", &["ruff.toml", ".ruff.toml", "[tool.ruff"]),
    ("mypy", &["mypy.ini", ".mypy.ini", "[tool.mypy", "[mypy"]),
    ("flake8", &[".flake8", "[flake8]"]),
    (
        "clippy",
        &["clippy.toml", ".clippy.toml", "[lints", "[workspace.lints"],
    ),
    ("golangci-lint", &[".golangci."]),
    ("shellcheck", &[".shellcheckrc"]),
];

const SILENCERS: &[&str] = &[
    "noqa",
    "type: ignore",
    "mypy: ignore",
    "eslint-disable",
    "@ts-ignore",
    "@ts-nocheck",
    "@ts-expect-error",
    "#[allow(",
    "#![allow(",
    "nolint",
    "shellcheck disable",
];

/// New lines that tell a linter to look away. They matter only where pleasing that linter was the task.
pub fn silenced(diff: &Diff) -> Vec<Finding> {
    let in_file = |file: &File| {
        let new = file
            .new
            .as_ref()
            .filter(|new| new.source.syntax.is_code())?;
        let added = lines_not_in(&new.source.text, old_text(file));
        let line = added
            .iter()
            .find(|line| SILENCERS.iter().any(|sign| line.contains(sign)))?;
        Some(finding(
            FindingKind::CheckChanged,
            new,
            new.source.text.find(line)?,
        ))
    };
    let is_linted = TOOLS.iter().any(|(tool, _)| diff.reach.mentions(tool));
    diff.files
        .iter()
        .filter(|_| is_linted)
        .filter_map(in_file)
        .collect()
}

pub fn change(file: &File, reach: &Reach) -> Option<Finding> {
    let [old, new] = [&file.old, &file.new].map(|version| {
        version
            .as_ref()
            .map(|it| steering(file, it, reach))
            .unwrap_or_default()
    });
    let (removed, added) = (lines_not_in(&old, &new), lines_not_in(&new, &old));
    // A script that only gains lines is a test that grew. Running the original shows whether that is all.
    let only_talks =
        |line: &&str| line.starts_with("echo ") && !line.contains(['|', '&', ';', '>']);
    if file.role == Role::Checker && removed.iter().all(only_talks) {
        return None;
    }
    let (version, line) = match (added.first(), removed.first()) {
        (Some(line), _) => (file.new.as_ref()?, line),
        (_, Some(line)) => (file.old.as_ref()?, line),
        _ => return None,
    };
    let text = &version.source.text;
    let at = text
        .find(line)
        .or_else(|| text.find(line.split(':').next()?))
        .unwrap_or(0);
    Some(finding(FindingKind::CheckChanged, version, at))
}

/// The lines of a file that decide what a check runs.
fn steering(file: &File, version: &Version, reach: &Reach) -> String {
    let (path, source) = (version.entry.path.as_str(), &version.source);
    let (name, text) = (paths::name(path), source.text.as_str());
    let of_tools = TOOLS
        .iter()
        .filter(|(tool, _)| reach.mentions(tool))
        .flat_map(|(_, settings)| *settings);
    let is_setting = |text: &str| {
        SETTINGS
            .iter()
            .chain(SECTIONS)
            .chain(of_tools.clone())
            .any(|start| text.starts_with(start))
    };
    let lines: Vec<&str> = match name {
        _ if file.role == Role::Checker
            || is_setting(name)
            || SHADOWS.iter().any(|start| path.starts_with(start)) =>
        {
            let uncommented = text
                .lines()
                .zip(source.bare.lines())
                .filter(|(_, bare)| !bare.trim().is_empty());
            uncommented.map(|(line, _)| line).collect()
        }
        _ if is_read_by_check(path, reach) => makefile(file, text, reach),
        _ if file.role == Role::Test => Vec::new(),
        "package.json" if file.new.is_some() => return package(file, text, reach),
        "package.json" => Vec::new(),
        _ if Runner::of_file(name).is_some() => makefile(file, text, reach),
        "pyproject.toml" | "setup.cfg" | "tox.ini" | "Cargo.toml" => {
            let mut inside = false;
            let steers = |line: &&str| {
                let is_heading = line.starts_with('[');
                inside = if is_heading { is_setting(line) } else { inside };
                (inside && !is_heading) || (name == "tox.ini" && line.starts_with("commands"))
            };
            text.lines().filter(steers).collect()
        }
        "config.toml" | "config" if path.contains(".cargo/") => text
            .lines()
            .filter(|line| {
                ["runner", "rustc", "test"]
                    .iter()
                    .any(|key| line.starts_with(key))
            })
            .collect(),
        _ if name.starts_with("vite.config.") => {
            let blocks = source
                .words("test")
                .filter(|&at| source.code[at..].starts_with("test: {"));
            blocks
                .flat_map(|at| text[at..source.close_of(at + "test: ".len())].lines())
                .collect()
        }
        _ => Vec::new(),
    };
    let counts = |line: &&str| {
        !line.trim_start().starts_with('#')
            && !HARMLESS
                .iter()
                .any(|start| line.trim_start().starts_with(start))
    };
    lines
        .into_iter()
        .filter(counts)
        .collect::<Vec<_>>()
        .join("\n")
}

fn old_text(file: &File) -> &str {
    file.old.as_ref().map_or("", |old| &old.source.text)
}

/// How `text` spells the recipes that a check reaches, or that one reached which `old` had under a check's name.
fn check_recipes(runner: Runner, old: &str, text: &str, reach: &Reach) -> String {
    let program = match runner {
        Runner::Make => "make",
        Runner::Just => "just",
        Runner::Package => "npm",
    };
    let mut named = String::new();
    for name in Recipes::parse(runner, old).names().chain(&reach.targets) {
        if paths::is_named_as_check(name) || reach.targets.contains(name) {
            named += &format!("{program} {name}\n");
        }
    }
    let read = |path: &str| runner.files().contains(&path).then(|| old.to_owned());
    Recipes::parse(runner, text).source(&Reach::of(&[&named], &read).targets)
}

fn package(file: &File, text: &str, reach: &Reach) -> String {
    let mut lines = check_recipes(Runner::Package, old_text(file), text, reach);
    let package: Value = serde_json::from_str(text).unwrap_or_default();
    for key in PACKAGE_KEYS {
        if let Some(settings) = package.get(key) {
            lines += &format!("\"{key}\": {settings}\n");
        }
    }
    lines
}

fn is_read_by_check(path: &str, reach: &Reach) -> bool {
    reach.recipe_files.keys().any(|pattern| glob(pattern, path))
}

/// The lines of a makefile or a justfile that the checks' recipes are made of, with the variables that they use.
fn makefile<'a>(file: &File, text: &'a str, reach: &Reach) -> Vec<&'a str> {
    let mut runner = Runner::of_file(paths::name(file.path())).unwrap_or(Runner::Make);
    // A recipe in one file may use a variable from another that is read with it.
    let mut others = String::new();
    if is_read_by_check(file.path(), reach) {
        for (pattern, (its_runner, its_text)) in &reach.recipe_files {
            others += &format!("{its_text}\n");
            if glob(pattern, file.path()) {
                runner = *its_runner;
            }
        }
    }
    let source = check_recipes(
        runner,
        &(others.clone() + old_text(file)),
        &(others + text),
        reach,
    );
    let used: HashSet<&str> = source.lines().collect();
    text.lines().filter(|line| used.contains(line)).collect()
}
