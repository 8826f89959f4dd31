//! Where a file or folder that is gone has moved to.

use std::collections::{BTreeMap, HashMap};
use std::sync::Mutex;

use anyhow::Result;

use super::history::{CommitIndex, FileHistory, UNPOISONED};
use super::tree::{Tree, extension, is_prose, is_source};
use crate::syntax::paths::{file_name, is_inside};

/// The renames that git finds in each commit that has been asked about, as old and new paths.
#[derive(Default)]
pub struct Moves(Mutex<HashMap<CommitIndex, Vec<(String, String)>>>);

impl Moves {
    /// Today's place of a path that went in that commit, through any number of moves.
    pub fn follow(
        &self,
        history: &FileHistory,
        tree: &Tree,
        path: &str,
        gone: CommitIndex,
    ) -> Option<String> {
        let new = with_new_extension(history, path, gone)
            .or_else(|| self.by_content(history, path, gone))
            .or_else(|| by_name(history, path, gone))?;
        if tree.has(&new) {
            return Some(new);
        }
        let gone_again = history.gone_at(&new).filter(|&again| again > gone)?;
        self.follow(history, tree, &new, gone_again)
    }

    /// A folder has moved if at least half of its files went to one place.
    fn by_content(&self, history: &FileHistory, path: &str, gone: CommitIndex) -> Option<String> {
        let mut cache = self.0.lock().expect(UNPOISONED);
        let renames = cache
            .entry(gone)
            .or_insert_with(|| renames_in(history, gone).unwrap_or_default());
        let mut moved_into: BTreeMap<&str, usize> = BTreeMap::new();
        for (old, new) in renames.iter() {
            if (old == path || is_inside(old, path))
                && let Some(place) = new.strip_suffix(&old[path.len()..])
            {
                *moved_into.entry(place).or_default() += 1;
            }
        }
        let (place, moved) = moved_into.into_iter().max_by_key(|(_, moved)| *moved)?;
        let removed = history
            .last_versions(path)
            .filter(|last| last.at == gone)
            .count();
        (moved * 2 >= removed).then(|| place.to_owned())
    }
}

/// `a.js` to `a.ts`. git would rather pair the file with an exact copy elsewhere.
fn with_new_extension(history: &FileHistory, path: &str, gone: CommitIndex) -> Option<String> {
    let stem = path.strip_suffix(extension(path))?;
    for (new, versions) in history.files.range(stem.to_owned()..) {
        let ending = new.strip_prefix(stem)?;
        let is_alike = (is_prose(path) && is_prose(new)) || (is_source(path) && is_source(new));
        if versions[0].at == gone && ending == extension(new) && is_alike {
            return Some(new.clone());
        }
    }
    None
}

/// The one file of the same name that the commit added. git sees no rename when a file is rewritten as it moves.
fn by_name(history: &FileHistory, path: &str, gone: CommitIndex) -> Option<String> {
    let mut added = history
        .files
        .iter()
        .filter(|(new, versions)| versions[0].at == gone && file_name(new) == file_name(path));
    let (new, _) = added.next()?;
    added.next().is_none().then(|| new.clone())
}

fn renames_in(history: &FileHistory, at: CommitIndex) -> Result<Vec<(String, String)>> {
    let Some(parent) = history.commits[..at].last() else {
        return Ok(Vec::new());
    };
    let [command, old, new] = match history.commits.get(at) {
        Some(commit) => ["diff-tree", &parent.id, &commit.id],
        None => ["diff-index", "--cached", &parent.id],
    };
    let fields = history.git.list(&[
        command,
        "-r",
        "-z",
        "--find-renames",
        "--name-status",
        "--diff-filter=R",
        old,
        new,
        "--",
    ])?;
    Ok(fields
        .chunks_exact(3)
        .map(|row| (row[1].clone(), row[2].clone()))
        .collect())
}
