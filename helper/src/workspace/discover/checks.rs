//! Choosing the checks to propose, among those that CI runs and that the manifests imply.

use std::path::Path;

use super::project::{Subproject, within};
use super::rating::{Fit, FoundCheck, Purpose};
use super::{ci, manifests, node};

/// The most commands to propose for each purpose.
const PER_PURPOSE: usize = 3;

/// The project's check commands, best first: tests, then static checks, then builds. Each runs from the root.
pub fn checks(root: &Path) -> Vec<String> {
    best(root, &folders(root))
        .iter()
        .map(|found| within(&found.folder, &found.command))
        .collect()
}

/// The checks of the package that holds `start`, in a monorepo whose root has no tests of its own.
pub fn checks_around(root: &Path, start: &Path) -> Vec<String> {
    let inside = start.strip_prefix(root).unwrap_or(Path::new(""));
    if inside.as_os_str().is_empty() || has_own_tests(&Subproject::at(root, "")) {
        return Vec::new();
    }
    for folder in inside.ancestors() {
        let folder = folder
            .to_string_lossy()
            .replace(std::path::MAIN_SEPARATOR, "/");
        if has_own_tests(&Subproject::at(root, &folder)) {
            let mut found = best(root, std::slice::from_ref(&folder));
            found.retain(|check| check.folder == folder);
            return found
                .iter()
                .map(|check| within(&folder, &check.command))
                .collect();
        }
    }
    Vec::new()
}

fn has_own_tests(project: &Subproject) -> bool {
    let is_test = |found: &FoundCheck| found.purpose == Purpose::Test && found.fit < Fit::Special;
    project.has_manifest() && manifests::checks(project).iter().any(is_test)
}

/// Where the projects are: the root, and unless that is a project with tests, the folders in it.
pub fn folders(root: &Path) -> Vec<String> {
    let top = Subproject::at(root, "");
    let mut folders = vec![String::new()];
    if !has_own_tests(&top) {
        folders.extend(top.inner().map(|project| project.folder));
    }
    folders
}

pub fn best(root: &Path, folders: &[String]) -> Vec<FoundCheck> {
    let mut found = ci::checks(root);
    for check in &mut found {
        if !folders.contains(&check.folder) {
            check.fit = check.fit.max(Fit::OneSuite);
        }
    }
    for folder in folders {
        found.extend(manifests::checks(&Subproject::at(root, folder)));
    }
    // The sort is stable, so between equals CI stays ahead of the manifests.
    found.sort_by_key(|check| (check.purpose, check.fit));
    let mut kept = Vec::from_iter(after_a_build(root, &found));
    for check in found {
        let is_known = kept
            .iter()
            .any(|other| other.command == check.command && other.folder == check.folder);
        // A doubtful command is worth its place only where there is nothing better.
        let worst_sure = if check.purpose == Purpose::Test {
            Fit::OneSuite
        } else {
            Fit::Likely
        };
        let is_bettered = check.fit > worst_sure && kept.iter().any(|other| other.fit < check.fit);
        let alike = kept.iter().filter(|other| other.purpose == check.purpose);
        if !is_known && !is_bettered && alike.count() < PER_PURPOSE {
            kept.push(check);
        }
    }
    kept
}

/// The best test after the build script, where it loads built files: a fresh worktree has none.
fn after_a_build(root: &Path, found: &[FoundCheck]) -> Option<FoundCheck> {
    let test = found.first()?;
    let build = found.iter().find(|build| {
        build.purpose == Purpose::Build
            && build.folder == test.folder
            && build.command.ends_with(" build")
            && node::is_script(&build.command)
    })?;
    if test.purpose != Purpose::Test
        || !node::is_script(&test.command)
        || !node::needs_a_build(&Subproject::at(root, &test.folder), &test.command)
    {
        return None;
    }
    Some(FoundCheck {
        command: format!("{} && {}", build.command, test.command),
        folder: test.folder.clone(),
        ..*test
    })
}
