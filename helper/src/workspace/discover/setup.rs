//! The commands that prepare a fresh worktree.

use std::path::Path;

use super::project::{Subproject, within};
use super::{checks, node, python};
use crate::syntax::paths;
use crate::syntax::scan::is_listed;

const SETUP_INPUTS: &str = "package.json package-lock.json npm-shrinkwrap.json pnpm-lock.yaml pnpm-workspace.yaml \
    yarn.lock .yarnrc.yml bun.lock bun.lockb pyproject.toml setup.py setup.cfg uv.lock poetry.lock composer.json \
    composer.lock mix.exs mix.lock";

/// The lockfiles of the tools, other than Node's and Python's, that keep dependencies inside the project.
const INSTALLS: [(&str, &str); 2] = [
    ("composer.lock", "composer install --no-interaction"),
    ("mix.lock", "mix deps.get"),
];

/// The commands that make a fresh worktree ready for its checks, in order. Each runs from the root.
pub fn setup(root: &Path) -> Vec<String> {
    let mut folders = checks::folders(root);
    let checks = checks::best(root, &folders);
    if let Some(best) = checks.first()
        && !folders.contains(&best.folder)
    {
        folders.push(best.folder.clone());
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

/// Whether a change to this file means that set-up must run again.
pub fn is_setup_input(path: &str) -> bool {
    is_listed(paths::file_name(path), SETUP_INPUTS) || python::is_requirements(path)
}
