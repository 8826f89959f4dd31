//! Telling what somebody has changed from what git would only store differently.

use std::fs;

use anyhow::Result;

use super::command::Git;
use super::objects::Oid;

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
        let (mut entries, mut blobs) = (Vec::new(), Vec::new());
        for entry in fields.chunks_exact(2) {
            if let [_, mode, old, new, "M"] = Vec::from_iter(entry[0].split(' '))[..]
                && mode.starts_with("100")
                && !is_meant
            {
                entries.push((mode, old, &entry[1]));
                blobs.extend([old, new]);
            }
        }
        let mut untouched = Vec::new();
        for ((mode, blob, path), sides) in entries.iter().zip(self.contents(&blobs)?.chunks(2)) {
            if let [Some(old), Some(new)] = sides
                && self.is_only_converted(path, old, new)
            {
                untouched.push(format!("{mode} {blob}\t{path}"));
            }
        }
        if !untouched.is_empty() {
            self.set_entries(&untouched)?;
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
