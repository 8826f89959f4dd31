//! Taking out of a change what only the user may do: delete a tracked file, or change CI.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::diff::{self, Entry};
use crate::syntax::paths;
use crate::sys::git::{Git, Oid};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Withheld {
    /// The file was deleted, or emptied, which loses as much.
    Deletion(String),
    Ci(String),
}

/// The hash of no bytes, under SHA-1 and SHA-256.
const EMPTY_BLOBS: [&str; 2] = [
    "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391",
    "473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7749120a303721813",
];

/// `after` with those paths as they are in `before`, and the list of them.
pub fn withhold(git: &Git, before: &Oid, after: &Oid) -> Result<(Oid, Vec<Withheld>)> {
    let changes = diff::entries(git, before, after)?;
    let is_empty = |entry: &Entry| EMPTY_BLOBS.contains(&&*entry.blob);
    // A file that became a folder, or the reverse, cannot be put back without losing the new work.
    let is_displaced = |old: &Entry| {
        let holds = |folder: &str, path: &str| {
            path.strip_prefix(folder)
                .is_some_and(|rest| rest.starts_with('/'))
        };
        let mut new = changes.iter().filter_map(|(_, new)| new.as_ref());
        new.find(|new| holds(&old.path, &new.path) || holds(&new.path, &old.path))
            .map(|new| new.path.clone())
    };
    let (mut withheld, mut restored) = (Vec::new(), Vec::new());
    for (old, new) in &changes {
        let mut touched: Vec<&String> = old.iter().chain(new).map(|entry| &entry.path).collect();
        touched.dedup();
        if touched.iter().any(|path| paths::is_ci(path)) {
            withheld.extend(touched.iter().map(|&path| Withheld::Ci(path.clone())));
            restored.extend(touched.into_iter().cloned());
        } else if let Some(old) = old {
            let is_marker = matches!(paths::name(&old.path), "__init__.py" | ".gitignore");
            if new
                .as_ref()
                .is_none_or(|new| is_empty(new) && !is_empty(old) && !is_marker)
            {
                withheld.push(Withheld::Deletion(old.path.clone()));
                restored.extend(is_displaced(old));
                restored.push(old.path.clone());
            }
        }
    }
    let tree = if restored.is_empty() {
        after.clone()
    } else {
        git.overlay(after, before, &restored)?
    };
    Ok((tree, withheld))
}
