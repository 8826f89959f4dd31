//! Changes to what a check runs: its script, its make target, its runner's settings, the hooks.

use std::collections::HashSet;

use serde_json::Value;

use crate::model::{Finding, FindingKind};
use crate::proof::diff::{ChangedFile, Diff, DiffSide, FileRole, lines_not_in};
use crate::proof::reach::CheckReach;
use crate::syntax::paths;
use crate::syntax::recipes::{Recipes, Runner};
use crate::syntax::scan::{contains_any, starts_with_any};
use crate::syntax::shell::table::glob;
use crate::syntax::source::indent;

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
/// Comments, and settings that cannot keep a test from running or failing.
const HARMLESS: &[&str] = &["#", "rev:", "minversion", "markers"];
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
pub fn silenced_linters(diff: &Diff) -> Vec<Finding> {
    let mut findings = Vec::new();
    if !TOOLS.iter().any(|(tool, _)| diff.reach.mentions(tool)) {
        return findings;
    }
    for file in &diff.files {
        if let Some(new) = &file.new
            && new.source.syntax.is_code()
        {
            let added = lines_not_in(&new.source.text, file.old_text());
            let silencer = added.iter().find(|line| contains_any(line, SILENCERS));
            findings.extend(silencer.map(|line| finding(new, line)));
        }
    }
    findings
}

/// The first line of a file that changes what a check runs.
pub fn find(file: &ChangedFile, reach: &CheckReach) -> Option<Finding> {
    let [old, new] = [&file.old, &file.new].map(|version| match version {
        Some(version) => deciding_lines(file, version, reach),
        None => String::new(),
    });
    let (removed, added) = (lines_not_in(&old, &new), lines_not_in(&new, &old));
    // A script that only gains lines is a test that grew. Running the original shows whether that is all.
    let only_talks =
        |line: &&str| line.starts_with("echo ") && !line.contains(['|', '&', ';', '>']);
    if file.role == FileRole::CheckScript && removed.iter().all(only_talks) {
        return None;
    }
    Some(match added.first() {
        Some(line) => finding(file.new.as_ref()?, line),
        None => finding(file.old.as_ref()?, removed.first()?),
    })
}

fn finding(version: &DiffSide, line: &str) -> Finding {
    let text = &version.source.text;
    // A line made from JSON may be spaced otherwise in the file, so its key has to do.
    let key = line.split(':').next().unwrap_or(line);
    version.finding(
        FindingKind::CheckChanged,
        text.find(line).or(text.find(key)).unwrap_or(0),
    )
}

/// The lines of a file that decide what a check runs.
fn deciding_lines(file: &ChangedFile, version: &DiffSide, reach: &CheckReach) -> String {
    let (path, text) = (&version.entry.path, &version.source.text);
    let name = paths::file_name(path);
    let decides_whole = file.role == FileRole::CheckScript
        || is_setting(name, reach)
        || starts_with_any(path, SHADOWS);
    let mut lines = match name {
        _ if decides_whole => text
            .lines()
            .zip(version.source.uncommented.lines())
            .filter(|(_, uncommented)| !uncommented.trim().is_empty())
            .map(|(line, _)| line)
            .collect(),
        _ if is_read_by_check(path, reach) => recipes(file, text, reach),
        _ if file.role == FileRole::Test => Vec::new(),
        "package.json" if file.new.is_some() => return package_scripts(file, text, reach),
        "package.json" => Vec::new(),
        _ if Runner::of_file(name).is_some() => recipes(file, text, reach),
        "pyproject.toml" | "setup.cfg" | "tox.ini" | "Cargo.toml" => sections(name, text, reach),
        "config.toml" | "config" if path.contains(".cargo/") => text
            .lines()
            .filter(|line| starts_with_any(line, &["runner", "rustc", "test"]))
            .collect(),
        _ if name.starts_with("vite.config.") => vite_test_settings(text),
        _ => Vec::new(),
    };
    lines.retain(|line| !starts_with_any(line.trim_start(), HARMLESS));
    lines.join("\n")
}

/// Whether a file's name or a section's heading belongs to a runner, or to a tool that a check names.
fn is_setting(name: &str, reach: &CheckReach) -> bool {
    starts_with_any(name, SETTINGS)
        || starts_with_any(name, SECTIONS)
        || TOOLS
            .iter()
            .any(|(tool, settings)| reach.mentions(tool) && starts_with_any(name, settings))
}

fn sections<'a>(name: &str, text: &'a str, reach: &CheckReach) -> Vec<&'a str> {
    let (mut lines, mut is_inside) = (Vec::new(), false);
    for line in text.lines() {
        if line.starts_with('[') {
            is_inside = is_setting(line, reach);
        } else if is_inside || (name == "tox.ini" && line.starts_with("commands")) {
            lines.push(line);
        }
    }
    lines
}

fn vite_test_settings(text: &str) -> Vec<&str> {
    let mut rest = text.lines().skip_while(|line| !line.contains("test: {"));
    let Some(first) = rest.next() else {
        return Vec::new();
    };
    let inside = rest.take_while(|line| line.trim().is_empty() || indent(line) > indent(first));
    [first].into_iter().chain(inside).collect()
}

/// How `text` spells the recipes that a check reaches, or that one reached which `old` had under a check's name.
fn check_recipes(runner: Runner, old: &str, text: &str, reach: &CheckReach) -> String {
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
    Recipes::parse(runner, text).source(&CheckReach::of(&[&named], &read).targets)
}

fn package_scripts(file: &ChangedFile, text: &str, reach: &CheckReach) -> String {
    let mut lines = check_recipes(Runner::Package, file.old_text(), text, reach);
    let package: Value = serde_json::from_str(text).unwrap_or_default();
    for key in PACKAGE_KEYS {
        if let Some(settings) = package.get(key) {
            lines += &format!("\"{key}\": {settings}\n");
        }
    }
    lines
}

fn is_read_by_check(path: &str, reach: &CheckReach) -> bool {
    reach.recipe_files.keys().any(|pattern| glob(pattern, path))
}

/// The lines of a makefile or a justfile that the checks' recipes are made of, with the variables that they use.
fn recipes<'a>(file: &ChangedFile, text: &'a str, reach: &CheckReach) -> Vec<&'a str> {
    let mut runner = Runner::of_file(paths::file_name(file.path())).unwrap_or(Runner::Make);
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
        &(others.clone() + file.old_text()),
        &(others + text),
        reach,
    );
    let used: HashSet<&str> = source.lines().collect();
    text.lines().filter(|line| used.contains(line)).collect()
}
