//! Reading what a process prints, and keeping a bounded part of it.
//!
//! Output travels in pieces of whole lines, each as much as one read gave, so a flood costs no call for each line.

use std::fs::File;
use std::io::{ErrorKind, Read, Write};
use std::path::Path;

use anyhow::Result;

use crate::sys::{file, text};

const READ_BYTES: usize = 64 << 10;
/// A longer line is broken in two.
const MAX_LINE_BYTES: usize = 4 << 20;
pub(super) const MAX_LOG_BYTES: usize = 2 << 20;
/// Only a very long line makes a piece this large, and that must not push all else out of a log.
const MAX_LOG_PIECE_BYTES: usize = 4 * READ_BYTES;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    Out,
    Err,
}

/// The pieces of a pipe. Each holds whole lines, and each line ends in a bare `\n`.
pub(super) struct Pieces<R> {
    pipe: R,
    buffer: Vec<u8>,
    unfinished_line: Vec<u8>,
}

impl<R> Pieces<R> {
    pub fn new(pipe: R) -> Self {
        Self {
            pipe,
            buffer: vec![0; READ_BYTES],
            unfinished_line: Vec::new(),
        }
    }

    fn take_until(&mut self, end: usize) -> String {
        let rest = self.unfinished_line.split_off(end);
        let bytes = std::mem::replace(&mut self.unfinished_line, rest);
        let mut piece = String::from_utf8(bytes)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
        if !piece.ends_with('\n') {
            piece.push('\n');
        }
        if piece.contains('\r') {
            piece = piece.replace("\r\n", "\n");
        }
        piece
    }
}

impl<R: Read> Iterator for Pieces<R> {
    type Item = String;

    fn next(&mut self) -> Option<String> {
        loop {
            let held = self.unfinished_line.len();
            let fresh = match self.pipe.read(&mut self.buffer) {
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                Ok(0) | Err(_) if held == 0 => return None,
                Ok(0) | Err(_) => return Some(self.take_until(held)),
                Ok(count) => &self.buffer[..count],
            };
            self.unfinished_line.extend_from_slice(fresh);
            if let Some(at) = memchr::memrchr(b'\n', fresh) {
                return Some(self.take_until(held + at + 1));
            }
            if self.unfinished_line.len() >= MAX_LINE_BYTES {
                // Between words where possible: a secret that is cut in two cannot be masked.
                let gap = memchr::memrchr3(b' ', b',', b'\r', &self.unfinished_line);
                let end = gap.map_or(self.unfinished_line.len(), |at| at + 1);
                return Some(self.take_until(end));
            }
        }
    }
}

/// The end of a stream of lines, in bounded memory.
#[derive(Debug)]
pub struct Tail {
    text: String,
    limit: usize,
}

impl Tail {
    pub fn new(limit: usize) -> Self {
        Self {
            text: String::new(),
            limit,
        }
    }

    pub fn push(&mut self, lines: &str) {
        self.text.push_str(lines);
        if self.text.len() > 4 * self.limit {
            let dropped = self.text.len() - text::last_part(&self.text, self.limit).len();
            self.text.drain(..dropped);
        }
    }

    pub fn push_line(&mut self, line: &str) {
        self.text.push_str(line);
        self.push("\n");
    }

    pub fn into_string(self) -> String {
        text::last_part(&self.text, self.limit).to_owned()
    }
}

/// A log that cannot fill the disk. Failing to write it never fails the work.
pub struct Log {
    file: File,
    size: usize,
}

impl Log {
    pub fn open(path: &Path) -> Result<Self> {
        let file = file::open_for_append(path)?;
        Ok(Self {
            size: file.metadata()?.len() as usize,
            file,
        })
    }

    pub fn push(&mut self, lines: &str) {
        let lines = text::last_part(lines, MAX_LOG_PIECE_BYTES);
        if self.size + lines.len() > MAX_LOG_BYTES && self.file.set_len(0).is_ok() {
            self.size = 0;
            self.push("[earlier output dropped]\n");
        }
        self.size += lines.len();
        let _ = self.file.write_all(lines.as_bytes());
    }

    pub fn push_line(&mut self, line: &str) {
        self.push(&format!("{line}\n"));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_whole_however_the_reads_fall() {
        let pipe = b"one\r\ntw"
            .chain(&b"o \xe4\xbb"[..])
            .chain(&b"\xbb\nend"[..]);
        let pieces: Vec<String> = Pieces::new(pipe).collect();
        assert_eq!(pieces, ["one\n", "two 任\n", "end\n"]);
    }
}
