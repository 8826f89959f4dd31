//! Merging three versions of one text.

use std::fs;

use anyhow::Result;

use super::command::Git;
use crate::sys::file::Text;

/// Longer than any rule or underline that a text has of its own.
const MARKER_SIZE: usize = 197;

/// Three versions of something: both sides of a merge, and what they started from.
#[derive(Debug, Default)]
pub struct MergeSides<T> {
    pub base: T,
    pub ours: T,
    pub theirs: T,
}

impl Git {
    /// `None` if there is a conflict that `settle`, which is given its lines, has no answer to. The result has their encoding.
    pub fn merge_text(
        &self,
        texts: &MergeSides<Text>,
        settle: impl Fn(&MergeSides<Vec<&str>>) -> Option<String>,
    ) -> Result<Option<Text>> {
        let scratch = tempfile::tempdir()?;
        let size = format!("--marker-size={MARKER_SIZE}");
        let mut args = ["merge-file", "--stdout", "--diff3", &size]
            .map(Into::into)
            .to_vec();
        for (number, text) in [&texts.ours, &texts.base, &texts.theirs].iter().enumerate() {
            let path = scratch.path().join(number.to_string());
            fs::write(&path, &text.body)?;
            args.push(path);
        }
        // git exits with the number of conflicts.
        let output = self.output(&args, b"", 127)?;
        let marked = String::from_utf8(output.stdout)?;

        let mut lines = marked.split_inclusive('\n');
        let mut lines_before = |sign: &str| -> Vec<&str> {
            let marker = sign.repeat(MARKER_SIZE);
            let taken = lines.by_ref().take_while(|line| !line.starts_with(&marker));
            taken.collect()
        };
        let mut merged = texts.theirs.clone();
        merged.body = lines_before("<").concat();
        loop {
            let conflict = MergeSides {
                ours: lines_before("|"),
                base: lines_before("="),
                theirs: lines_before(">"),
            };
            if conflict.ours.is_empty() && conflict.theirs.is_empty() {
                return Ok(Some(merged));
            }
            match settle(&conflict) {
                Some(settled) => merged.body += &settled,
                None => return Ok(None),
            }
            merged.body += &lines_before("<").concat();
        }
    }
}
