//! Finding a project's check and set-up commands. Files are read; nothing is started or written.

mod ci;
mod judge;
mod manifests;
mod node;
mod project;
mod python;
mod recipes;
mod words;

use std::path::Path;

use judge::{Fit, Role};
use project::Project;

use crate::sys::text::shell_word;

/// The most commands to propose for each role.
const PER_ROLE: usize = 3;

const RULE_FILES: &str = "CLAUDE.md .claude/CLAUDE.md CLAUDE.local.md AGENTS.md GEMINI.md .cursorrules \
    .github/copilot-instructions.md CONTRIBUTING.md CONTRIBUTING.rst .github/CONTRIBUTING.md docs/CONTRIBUTING.md";

const SETUP_INPUTS: &str = "package.json package-lock.json npm-shrinkwrap.json pnpm-lock.yaml pnpm-workspace.yaml \
    yarn.lock .yarnrc.yml bun.lock bun.lockb pyproject.toml setup.py setup.cfg uv.lock poetry.lock composer.json \
    composer.lock mix.exs mix.lock";

/// A command that could be a check, run from `folder`, which is relative to the root.
struct Candidate {
    command: String,
    folder: String,
    role: Role,
    fit: Fit,
}

/// The project's check commands, best first: tests, then static checks, then builds. Each runs from the root.
pub fn checks(root: &Path) -> Vec<String> {
    candidates(root)
        .iter()
        .map(|found| within(&found.folder, &found.command))
        .collect()
}

/// The commands that make a fresh worktree ready for its checks, in order. Each runs from the root.
pub fn setup(root: &Path) -> Vec<String> {
    let checks = candidates(root);
    let mut folders = folders(root);
    if let Some(best) = checks
        .first()
        .filter(|best| !folders.contains(&best.folder))
    {
        folders.push(best.folder.clone());
    }
    let mut commands = Vec::new();
    for folder in folders {
        let project = Project::at(root, &folder);
        let own: Vec<&str> = checks
            .iter()
            .filter(|check| check.folder == folder)
            .map(|c| &*c.command)
            .collect();
        let installs = node::install(&project)
            .into_iter()
            .chain(manifests::install(&project));
        commands.extend(installs.map(|command| within(&folder, &command)));
        for command in python::install(&project, &own) {
            if !commands.contains(&command) {
                commands.push(command);
            }
        }
    }
    commands
}

/// Whether a change to this file means that set-up must run again.
pub fn is_setup_input(path: &str) -> bool {
    listed(SETUP_INPUTS, path.rsplit('/').next().unwrap_or(path)) || python::is_requirements(path)
}

/// The files in which the project tells contributors how to work.
pub fn rule_files(root: &Path) -> Vec<String> {
    let project = Project::at(root, "");
    let named = RULE_FILES
        .split_whitespace()
        .filter(|name| project.has(name))
        .map(str::to_owned);
    named
        .chain(
            [".claude/rules", ".cursor/rules"]
                .iter()
                .flat_map(|folder| project.list(folder)),
        )
        .collect()
}

/// Where the projects are: the root, and unless that is a project with tests, the folders in it.
fn folders(root: &Path) -> Vec<String> {
    let top = Project::at(root, "");
    let is_test = |found: &Candidate| found.role == Role::Test && found.fit < Fit::Special;
    let enough = top.has_manifest() && manifests::candidates(&top).iter().any(is_test);
    let inner = if enough {
        Vec::new()
    } else {
        top.inner().map(|project| project.folder).collect()
    };
    [vec![String::new()], inner].concat()
}

fn candidates(root: &Path) -> Vec<Candidate> {
    let folders = folders(root);
    let mut found = ci::candidates(root);
    for aside in found
        .iter_mut()
        .filter(|candidate| !folders.contains(&candidate.folder))
    {
        aside.fit = aside.fit.max(Fit::Corner);
    }
    found.extend(
        folders
            .iter()
            .flat_map(|folder| manifests::candidates(&Project::at(root, folder))),
    );
    // The sort is stable, so between equals CI stays ahead of the manifests.
    found.sort_by_key(|candidate| (candidate.role, candidate.fit));
    let is_build =
        |found: &&Candidate| found.role == Role::Build && found.command.ends_with(" build");
    // A fresh worktree has nothing built.
    if let Some(best) = found
        .first()
        .filter(|best| best.role == Role::Test && node::is_script(&best.command))
        && let Some(build) = found
            .iter()
            .filter(is_build)
            .find(|build| build.folder == best.folder && node::is_script(&build.command))
        && node::needs_a_build(&Project::at(root, &best.folder), &best.command)
    {
        let command = format!("{} && {}", build.command, best.command);
        found.insert(
            0,
            Candidate {
                command,
                folder: best.folder.clone(),
                ..*best
            },
        );
    }
    let mut kept: Vec<Candidate> = Vec::new();
    for candidate in found {
        let known = kept
            .iter()
            .any(|other| other.command == candidate.command && other.folder == candidate.folder);
        // A doubtful command is worth its place only where there is nothing better.
        let doubtful = candidate.fit
            > if candidate.role == Role::Test {
                Fit::Corner
            } else {
                Fit::Likely
            };
        let bettered = doubtful && kept.iter().any(|other| other.fit < candidate.fit);
        if !known
            && !bettered
            && kept
                .iter()
                .filter(|other| other.role == candidate.role)
                .count()
                < PER_ROLE
        {
            kept.push(candidate);
        }
    }
    kept
}

fn within(folder: &str, command: &str) -> String {
    match folder {
        "" => command.to_owned(),
        _ if command.contains("||") => format!("cd {} && ({command})", shell_word(folder)),
        _ => format!("cd {} && {command}", shell_word(folder)),
    }
}

/// Whether `word` is in a list that is written as one string.
fn listed(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|entry| entry == word)
}
