//! Code that left the project for a package that it depends on, where its names live on.

use std::collections::HashSet;

use anyhow::Result;

use super::definition::is_compound;
use super::history::CommitIndex;
use super::project::SweptProject;
use super::tree;
use crate::syntax::paths::{file_name, join};

const MANIFESTS: [&str; 7] = [
    "package.json",
    "Cargo.toml",
    "go.mod",
    "pyproject.toml",
    "requirements.txt",
    "Gemfile",
    "pom.xml",
];

/// The packages that the manifests around a file began to name at that moment.
pub fn added(project: &SweptProject, path: &str, at: CommitIndex) -> Result<Vec<String>> {
    let history = &project.history;
    let packages = |text: &str| -> HashSet<String> {
        let versioned = text.lines().filter(|line| {
            line.contains(|c: char| c.is_ascii_digit()) || !line.contains(['=', ':'])
        });
        let words = versioned
            .flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && !"-_./@".contains(c)));
        let names = words.filter(|word| {
            word.trim_start_matches(['v', '@'])
                .starts_with(char::is_alphabetic)
        });
        names.map(|name| name.replace('_', "-")).collect()
    };
    let mut added = Vec::new();
    for manifest in tree::folders(path)
        .flat_map(|folder| MANIFESTS.map(|name| join(folder, name)))
        .flatten()
    {
        if let Some((old, new)) = history.edit_at(&manifest, at) {
            added.extend(&packages(&history.text(new)?) - &packages(&history.text(old)?));
        }
    }
    Ok(added)
}

/// Whether a file lay in a package of this project that has left it, and that it still depends on.
pub fn was_split_off(project: &SweptProject, path: &str) -> bool {
    let had_manifest = |folder: &&str| {
        MANIFESTS
            .iter()
            .any(|name| project.tree.had(&format!("{folder}/{name}")))
    };
    let package = tree::folders(path)
        .find(had_manifest)
        .map(file_name)
        .filter(|name| is_compound(&name.replace('-', "_")));
    package.is_some_and(|name| {
        MANIFESTS
            .iter()
            .filter_map(|manifest| project.code.text(manifest))
            .any(|text| text.contains(name))
    })
}

/// Whether a package is named like a file, or like its folder.
pub fn is_named_after(package: &str, path: &str) -> bool {
    [tree::stem(path), file_name(tree::folder(path))]
        .iter()
        .any(|name| name.len() > 3 && package.contains(&name.replace('_', "-")))
}
