//! Finding in a change what only the user may do: delete a tracked file, or change CI.

use anyhow::Result;

use crate::model::Withheld;
use crate::syntax::paths;
use crate::sys::git::{Change, Git, Oid, TreeEntry};

/// The hash of no bytes, under SHA-1 and SHA-256.
const EMPTY_BLOBS: [&str; 2] = [
    "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391",
    "473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7749120a303721813",
];

/// A file that was moved is no deletion.
pub fn withheld(git: &Git, before: &Oid, after: &Oid) -> Result<Vec<Withheld>> {
    let mut withheld = Vec::new();
    for Change { entries: pair, .. } in &git.changes(before, after)? {
        let mut touched = Vec::from_iter(pair.iter().flatten().map(|entry| &entry.path));
        touched.dedup();
        if touched.iter().any(|path| paths::is_ci(path)) {
            withheld.extend(touched.into_iter().cloned().map(Withheld::Ci));
        } else if let [Some(old), new] = pair
            && new.as_ref().is_none_or(|new| is_emptied(old, new))
        {
            withheld.push(Withheld::Deletion(old.path.clone()));
        }
    }
    Ok(withheld)
}

fn is_emptied(old: &TreeEntry, new: &TreeEntry) -> bool {
    let is_useful_empty = matches!(paths::file_name(&old.path), "__init__.py" | ".gitignore");
    EMPTY_BLOBS.contains(&&*new.blob) && new.blob != old.blob && !is_useful_empty
}
