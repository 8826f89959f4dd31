//! Today's code, and finding words in code quickly. Parsing every file of every language would be far too slow here.

use std::collections::HashMap;
use std::fs;

use memchr::memmem;

use super::history::{CommitIndex, FileHistory};
use super::tree::{self, Tree};
use crate::syntax::paths::{is_data, is_inside};
use crate::syntax::scan::contains_any;
use crate::sys::parallel;

/// Larger files are data, or were made by a program.
pub const MAX_FILE_BYTES: u64 = 2 << 20;

/// On a line of code, these say that it makes the path which it names.
const WRITES: &[&str] = &[
    "write", "create", "dump", "save", "mkdir", "makedirs", "\"w\"", "'w'", " > ",
];

/// Every text file that is not a page.
pub struct Code(pub Vec<(String, Vec<u8>)>);

impl Code {
    pub fn read(tree: &Tree) -> Self {
        let wanted =
            |path: &&String| !tree::is_prose(path) && !is_data(path) && !is_inside(path, ".yushio");
        let paths: Vec<&String> = tree.files.iter().filter(wanted).collect();
        let read = |path: &&String| {
            let whole = tree.root.join(path);
            fs::metadata(&whole)
                .ok()
                .filter(|about| about.is_file() && about.len() <= MAX_FILE_BYTES)?;
            let bytes = fs::read(whole).ok()?;
            (!bytes[..bytes.len().min(1024)].contains(&0)).then(|| ((*path).clone(), bytes))
        };
        Self(
            parallel::compute(&paths, read)
                .into_iter()
                .flatten()
                .collect(),
        )
    }

    pub fn text(&self, path: &str) -> Option<String> {
        let index = self
            .0
            .binary_search_by(|(other, _)| other.as_str().cmp(path))
            .ok()?;
        Some(encoding_rs::UTF_8.decode(&self.0[index].1).0.into_owned())
    }

    /// Comments included.
    pub fn has_anywhere(&self, text: &str) -> bool {
        let finder = memmem::Finder::new(text);
        self.0
            .iter()
            .any(|(file, bytes)| !tree::is_test(file) && finder.find(bytes).is_some())
    }

    /// Whether the code treats a path as one made at run time: it writes there, or was edited after the file went
    /// and still names it. What a test writes is only its own fixture.
    pub fn makes(&self, path: &str, gone: CommitIndex, history: &FileHistory) -> bool {
        let finder = memmem::Finder::new(path);
        for (file, bytes) in &self.0 {
            if !tree::is_source(file) || tree::is_test(file) {
                continue;
            }
            for at in finder
                .find_iter(bytes)
                .filter(|&at| is_used(bytes, at, path.len()))
            {
                let (before, after) = line_around(bytes, at);
                let line = String::from_utf8_lossy(&[before, after].concat()).to_lowercase();
                if history.changed_at(file) > Some(gone) || contains_any(&line, WRITES) {
                    return true;
                }
            }
        }
        false
    }
}

/// Whether what stands at an offset is a whole word, outside a comment.
pub fn is_used(bytes: &[u8], at: usize, length: usize) -> bool {
    let apart = |at: Option<usize>| {
        at.and_then(|at| bytes.get(at))
            .is_none_or(|&byte| !is_word(byte))
    };
    apart(at.checked_sub(1)) && apart(Some(at + length)) && !is_comment(line_around(bytes, at).0)
}

pub fn is_word(byte: u8) -> bool {
    WORD[usize::from(byte)]
}

const WORD: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0u8);
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
        byte += 1;
    }
    table
};

/// A line's two halves, up to and from an offset, each cut short if it is long.
pub fn line_around(bytes: &[u8], at: usize) -> (&[u8], &[u8]) {
    let (before, after) = (
        &bytes[at.saturating_sub(200)..at],
        &bytes[at..bytes.len().min(at + 200)],
    );
    let start = memchr::memrchr(b'\n', before).map_or(0, |end| end + 1);
    (
        &before[start..],
        &after[..memchr::memchr(b'\n', after).unwrap_or(after.len())],
    )
}

pub fn is_comment(line: &[u8]) -> bool {
    ["//", "# ", "* ", "/*", "-- "]
        .iter()
        .any(|start| line.trim_ascii_start().starts_with(start.as_bytes()))
}

/// A set of words to look for in many megabytes.
pub struct Words<'a> {
    words: HashMap<&'a [u8], &'a str>,
    /// Turns most other words away before they are hashed.
    sieve: Vec<bool>,
}

impl<'a> Words<'a> {
    pub fn new(words: impl IntoIterator<Item = &'a str>) -> Self {
        let words: HashMap<_, _> = words
            .into_iter()
            .map(|word| (word.as_bytes(), word))
            .collect();
        let mut sieve = vec![false; 1 << 16];
        words.keys().for_each(|word| sieve[slot(word)] = true);
        Self { words, sieve }
    }

    /// Each whole word that is one of the set, with its offset.
    pub fn find(&self, bytes: &[u8], mut found: impl FnMut(&'a str, usize)) {
        let mut at = 0;
        for word in bytes.split(|&byte| !is_word(byte)) {
            if word.len() > 2
                && self.sieve[slot(word)]
                && let Some(word) = self.words.get(word)
            {
                found(word, at);
            }
            at += word.len() + 1;
        }
    }
}

fn slot(word: &[u8]) -> usize {
    let some = [word[0], word[word.len() / 2], word[word.len() - 1]];
    some.iter()
        .fold(word.len(), |slot, &byte| slot * 37 + usize::from(byte))
        & 0xffff
}
