//! The commands that prepare a fresh worktree.

use std::path::Path;

use super::project::{Subproject, within};
use super::{checks, manifests, node, python};
use crate::syntax::scan::is_listed;
use crate::syntax::{paths, shell};

const SETUP_INPUTS: &str = "package.json package-lock.json npm-shrinkwrap.json pnpm-lock.yaml pnpm-workspace.yaml \
    yarn.lock .yarnrc.yml bun.lock bun.lockb pyproject.toml setup.py setup.cfg uv.lock poetry.lock composer.json \
    composer.lock mix.exs mix.lock";

/// The lockfiles of the tools, other than Node's and Python's, that keep dependencies inside the project.
const INSTALLS: [(&str, &str); 2] = [
    ("composer.lock", "composer install --no-interaction"),
    ("mix.lock", "mix deps.get"),
];

/// The commands that make a fresh worktree ready for its checks, in order. Each runs from the root.
/// `wanted` are the packages that are set up besides those that tao finds.
pub fn setup(root: &Path, wanted: &[String]) -> Vec<String> {
    let mut folders = checks::folders(root);
    let mut checks = checks::best(root, &folders);
    if let Some(best) = checks.first()
        && !folders.contains(&best.folder)
    {
        folders.push(best.folder.clone());
    }
    for folder in wanted {
        if !folders.contains(folder) {
            folders.push(folder.clone());
            checks.extend(manifests::checks(&Subproject::at(root, folder)));
        }
    }
    let mut commands = Vec::new();
    for folder in folders {
        let project = Subproject::at(root, &folder);
        commands.extend(node::install(&project).map(|command| within(&folder, command)));
        for (lockfile, command) in INSTALLS {
            if project.has(lockfile) {
                commands.push(within(&folder, command));
            }
        }
        let own: Vec<&str> = checks
            .iter()
            .filter(|check| check.folder == folder)
            .map(|check| &*check.command)
            .collect();
        for command in python::install(&project, &own) {
            if !commands.contains(&command) {
                commands.push(command);
            }
        }
    }
    commands
}

/// The packages that a check changes into, relative to the root.
pub fn folders_entered(root: &Path, check: &str) -> Vec<String> {
    let top = Subproject::at(root, "");
    let mut folders = Vec::new();
    for words in shell::commands(check) {
        if let [cd, path] = &words[..]
            && cd == "cd"
            && let Some(package) = top.enter(path).filter(Subproject::has_manifest)
        {
            folders.push(package.folder);
        }
    }
    folders
}

/// Whether a change to this file means that set-up must run again.
pub fn is_setup_input(path: &str) -> bool {
    // Prisma generates its client inside `node_modules`.
    is_listed(paths::file_name(path), SETUP_INPUTS)
        || path.ends_with(".prisma")
        || python::is_requirements(path)
}
