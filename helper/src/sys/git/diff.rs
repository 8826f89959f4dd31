//! Which files differ between two commits or trees, and by how many lines.

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::command::Git;
use super::objects::Oid;

/// One file's difference between two trees.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Change {
    pub path: String,
    pub kind: ChangeKind,
    /// Before and after; `None` on the side that has no such file.
    pub entries: [Option<TreeEntry>; 2],
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TreeEntry {
    pub path: String,
    /// Such as `100644`.
    pub mode: String,
    pub blob: Oid,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ChangeKind {
    Added,
    Modified,
    Deleted,
    Renamed { from: String },
}

/// A binary file counts as a file, and as no lines.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ChangeSize {
    pub files: usize,
    pub added: usize,
    pub removed: usize,
}

impl TreeEntry {
    /// `None` for the mode by which git says that there is no file.
    fn new(path: &str, mode: &str, blob: &str) -> Option<Self> {
        if mode == "000000" {
            return None;
        }
        Some(Self {
            path: path.to_owned(),
            mode: mode.to_owned(),
            blob: Oid::new(blob),
        })
    }
}

impl Git {
    /// Renames are found.
    pub fn changes(&self, from: &str, to: &str) -> Result<Vec<Change>> {
        let fields = self.list(&["diff-tree", "-r", "-z", "--find-renames", from, to])?;
        let mut fields = fields.into_iter();
        let mut changes = Vec::new();
        while let (Some(record), Some(old_path)) = (fields.next(), fields.next()) {
            let [old_mode, new_mode, old_blob, new_blob, status] =
                Vec::from_iter(record[1..].split(' '))[..]
            else {
                bail!("git diff-tree printed {record}");
            };
            let mut path = old_path.clone();
            let kind = match &status[..1] {
                "A" => ChangeKind::Added,
                "D" => ChangeKind::Deleted,
                "R" => {
                    path = fields.next().unwrap_or_default();
                    ChangeKind::Renamed {
                        from: old_path.clone(),
                    }
                }
                _ => ChangeKind::Modified,
            };
            let entries = [
                TreeEntry::new(&old_path, old_mode, old_blob),
                TreeEntry::new(&path, new_mode, new_blob),
            ];
            changes.push(Change {
                path,
                kind,
                entries,
            });
        }
        Ok(changes)
    }

    /// The lines added and removed in each of the [`Self::changes`], in the same order; `None` for a binary file.
    pub fn line_counts(&self, from: &str, to: &str) -> Result<Vec<Option<(usize, usize)>>> {
        let listing = self.run(&["diff-tree", "-r", "--numstat", "--find-renames", from, to])?;
        let counts = |line: &str| {
            let mut fields = line.split('\t');
            Some((fields.next()?.parse().ok()?, fields.next()?.parse().ok()?))
        };
        Ok(listing.lines().map(counts).collect())
    }

    pub fn change_size(&self, from: &str, to: &str) -> Result<ChangeSize> {
        let mut size = ChangeSize::default();
        for counts in self.line_counts(from, to)? {
            let (added, removed) = counts.unwrap_or_default();
            size.files += 1;
            size.added += added;
            size.removed += removed;
        }
        Ok(size)
    }

    /// The paths whose change is of one of git's `kinds`, such as `AM`. A rename counts as `D` and `A`.
    pub fn changed_paths(&self, from: &str, to: &str, kinds: &str) -> Result<Vec<String>> {
        let filter = format!("--diff-filter={kinds}");
        self.list(&[
            "diff-tree",
            "-r",
            "-z",
            "--name-only",
            &filter,
            from,
            to,
            "--",
        ])
    }
}
