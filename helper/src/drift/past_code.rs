//! Searching the old versions of source files for names.

use std::collections::HashMap;
use std::ops::Range;

use anyhow::Result;

use super::code::{self, Words};
use super::definition::{Ownership, ownership};
use super::history::{CommitIndex, Content, FileHistory};
use super::project::SweptProject;
use super::tree;
use crate::syntax::paths::file_name;
use crate::syntax::scan::starts_with_any;
use crate::sys::parallel;

/// How much old code is read. A history with more is read at evenly spaced commits.
const MOST_BYTES: usize = 96 << 20;

/// An old version of a file in which a name was seen.
#[derive(Clone, Copy)]
pub struct Sighting<'a> {
    pub ownership: Ownership,
    pub path: &'a str,
    pub version: usize,
    replaced_at: CommitIndex,
}

/// A version of a source file that has been replaced.
struct OldSource<'a> {
    path: &'a str,
    version: usize,
    blob: &'a str,
    /// The commits in which it was current.
    lifetime: Range<CommitIndex>,
    /// A deleted file's last version, or one that was replaced lately.
    always_read: bool,
    bytes: usize,
}

/// For each of the names that old code owned, its surest sighting, and of those the latest.
pub fn search<'a>(
    project: &'a SweptProject,
    names: &Words<'a>,
) -> Result<HashMap<&'a str, Sighting<'a>>> {
    let sources = within_budget(&project.history, old_sources(&project.history))?;
    let batches: Vec<_> = sources
        .chunks(sources.len().div_ceil(16).max(200))
        .collect();
    let mut best = HashMap::new();
    for batch in parallel::compute(&batches, |batch| {
        search_batch(&project.history, batch, names)
    }) {
        for (name, seen) in batch? {
            let best = best.entry(name).or_insert(seen);
            if (seen.ownership, seen.replaced_at) > (best.ownership, best.replaced_at) {
                *best = seen;
            }
        }
    }
    Ok(best)
}

fn search_batch<'a>(
    history: &FileHistory,
    batch: &[OldSource<'a>],
    names: &Words<'a>,
) -> Result<Vec<(&'a str, Sighting<'a>)>> {
    let mut seen = Vec::new();
    let blobs: Vec<&str> = batch.iter().map(|old| old.blob).collect();
    for (old, bytes) in batch.iter().zip(history.git.contents(&blobs)?) {
        let bytes = bytes.unwrap_or_default();
        // What a test, a sample, the site or an `.env` file defines is seldom what a page means.
        let is_peripheral = tree::is_sample(old.path)
            || !tree::is_source(old.path)
            || starts_with_any(old.path, &["docs/", "site/", "sites/", "website/"]);
        names.find(&bytes, |name, at| {
            let ownership = match ownership(&bytes, at, name) {
                Some(ownership) if !is_peripheral => ownership,
                Some(Ownership::Defined) => Ownership::Weak,
                _ => return,
            };
            seen.push((
                name,
                Sighting {
                    ownership,
                    path: old.path,
                    version: old.version,
                    replaced_at: old.lifetime.end,
                },
            ));
        });
    }
    Ok(seen)
}

fn old_sources(history: &FileHistory) -> Vec<OldSource<'_>> {
    let mut sources = Vec::new();
    for (path, versions) in &history.files {
        let has_names = tree::is_source(path) || file_name(path).starts_with(".env");
        if !has_names || tree::is_foreign(path) || path.contains(".min.") {
            continue;
        }
        for (version, pair) in versions.windows(2).enumerate().rev() {
            let (old, next) = (&pair[0], &pair[1]);
            if let Some(blob) = old.blob() {
                sources.push(OldSource {
                    path,
                    version,
                    blob,
                    lifetime: old.at..next.at,
                    always_read: next.content == Content::Gone || history.is_recent(next.at),
                    bytes: 0,
                });
            }
        }
    }
    sources
}

/// Drops huge files. Then keeps only what was current at every second commit, every fourth and so on, until the rest fit.
fn within_budget<'a>(
    history: &FileHistory,
    mut sources: Vec<OldSource<'a>>,
) -> Result<Vec<OldSource<'a>>> {
    if sources.is_empty() {
        return Ok(sources);
    }
    let request: String = sources.iter().flat_map(|old| [old.blob, "\n"]).collect();
    let sizes = history.git.feed(
        &["cat-file", "--buffer", "--batch-check=%(objectsize)"],
        request.as_bytes(),
    )?;
    for (old, size) in sources
        .iter_mut()
        .zip(String::from_utf8_lossy(&sizes).lines())
    {
        old.bytes = size.parse().unwrap_or(usize::MAX);
    }
    sources.retain(|old| old.bytes as u64 <= code::MAX_FILE_BYTES / 4);
    let mut stride = 1;
    while stride < history.now() / 8
        && sources.iter().map(|old| old.bytes).sum::<usize>() > MOST_BYTES
    {
        stride *= 2;
        sources.retain(|old| {
            old.always_read || old.lifetime.start.next_multiple_of(stride) < old.lifetime.end
        });
    }
    Ok(sources)
}
