//! Telling what somebody has changed from what git would only store differently.

use std::fs;

use anyhow::Result;

use super::command::Git;
use super::objects::Oid;
use crate::sys::name;

impl Git {
    /// The index's tree, once each file that is on the disk as `base` has it is so in the index too.
    ///
    /// A file that was committed before its `text` or `filter` attribute is converted by any `git add`, untouched or not.
    /// Only beside a change to the attributes is that taken as meant.
    pub fn write_tree_since(&self, base: &str) -> Result<Oid> {
        let fields = self.list(&[
            "diff-index",
            "--cached",
            "-z",
            "--diff-filter=AM",
            base,
            "--",
        ])?;
        let is_meant = fields
            .iter()
            .any(|path| path.rsplit('/').next() == Some(".gitattributes"));
        let modified = fields.chunks_exact(2).filter_map(|entry| {
            match entry[0].split(' ').collect::<Vec<_>>()[..] {
                [_, mode, old, new, "M"] if mode.starts_with("100") && !is_meant => {
                    Some((mode, [old, new], &entry[1]))
                }
                _ => None,
            }
        });
        let modified: Vec<_> = modified.collect();
        if !modified.is_empty() {
            let blobs = self.contents(
                &modified
                    .iter()
                    .flat_map(|(_, blobs, _)| *blobs)
                    .collect::<Vec<_>>(),
            )?;
            let mut untouched = String::new();
            for ((mode, [old, _], path), blobs) in modified.into_iter().zip(blobs.chunks(2)) {
                if matches!(blobs, [Some(old), Some(new)] if self.is_only_converted(path, old, new))
                {
                    untouched += &format!("{mode} {old}\t{path}\0");
                }
            }
            if !untouched.is_empty() {
                self.feed(
                    &["update-index", "-z", "--index-info"],
                    &name::to_bytes(&untouched),
                )?;
            }
        }
        self.run(&["write-tree"]).map(Oid::new)
    }

    /// A checkout may have added carriage returns, so those do not count.
    fn is_only_converted(&self, path: &str, old: &[u8], new: &[u8]) -> bool {
        let (file, counts) = (self.file(path), |byte: &&u8| **byte != b'\r');
        fs::metadata(&file).is_ok_and(|file| file.len() <= 2 * old.len() as u64)
            && fs::read(file).is_ok_and(|disk| {
                disk != new && disk.iter().filter(counts).eq(old.iter().filter(counts))
            })
    }
}
