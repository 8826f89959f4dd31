//! Taking out of a change what only the user may do: delete a tracked file, or change CI.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::diff::{self, TreeEntry};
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
    let (mut withheld, mut restored) = (Vec::new(), Vec::new());
    for pair in &changes {
        let mut touched = Vec::from_iter(pair.iter().flatten().map(|entry| &entry.path));
        touched.dedup();
        if touched.iter().any(|path| paths::is_ci(path)) {
            withheld.extend(touched.iter().map(|&path| Withheld::Ci(path.clone())));
            restored.extend(touched);
        } else if let [Some(old), new] = pair
            && new.as_ref().is_none_or(|new| is_emptied(old, new))
        {
            withheld.push(Withheld::Deletion(old.path.clone()));
            // Where a file became a folder, or the reverse, the new work has to make way for the old file.
            let in_the_way = changes.iter().flat_map(|[_, new]| new).find(|new| {
                paths::is_inside(&new.path, &old.path) || paths::is_inside(&old.path, &new.path)
            });
            restored.extend(in_the_way.map(|new| &new.path));
            restored.push(&old.path);
        }
    }
    if restored.is_empty() {
        return Ok((after.clone(), withheld));
    }
    Ok((git.overlay(after, before, &restored)?, withheld))
}

fn is_emptied(old: &TreeEntry, new: &TreeEntry) -> bool {
    let is_useful_empty = matches!(paths::file_name(&old.path), "__init__.py" | ".gitignore");
    EMPTY_BLOBS.contains(&&*new.blob) && new.blob != old.blob && !is_useful_empty
}
