//! Which files differ between two commits or trees, and by how many lines.

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::command::Git;

/// One file's difference between two trees.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Change {
    pub path: String,
    pub kind: ChangeKind,
    /// Before and after, such as `100644`; `None` on the side that has no such file.
    pub modes: [Option<String>; 2],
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

impl Git {
    /// Renames are found.
    pub fn changes(&self, from: &str, to: &str) -> Result<Vec<Change>> {
        let fields = self.list(&["diff-tree", "-r", "-z", "--find-renames", from, to])?;
        let mut fields = fields.into_iter();
        let mut changes = Vec::new();
        while let (Some(record), Some(path)) = (fields.next(), fields.next()) {
            let [old_mode, new_mode, _, _, status] = Vec::from_iter(record[1..].split(' '))[..]
            else {
                bail!("git diff-tree printed {record}");
            };
            let (path, kind) = match &status[..1] {
                "A" => (path, ChangeKind::Added),
                "D" => (path, ChangeKind::Deleted),
                "R" => (
                    fields.next().unwrap_or_default(),
                    ChangeKind::Renamed { from: path },
                ),
                _ => (path, ChangeKind::Modified),
            };
            let modes =
                [old_mode, new_mode].map(|mode| (mode != "000000").then(|| mode.to_owned()));
            changes.push(Change { path, kind, modes });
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
