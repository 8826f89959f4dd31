//! A task's log, read in pieces as it grows.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use serde::Serialize;

use crate::sys::text;

const PIECE_BYTES: u64 = 64 << 10;
const LAST_LINE_BYTES: u64 = 4 << 10;

/// Whole lines of a log, and where in the file they start and end.
#[derive(Default, Serialize)]
pub struct LogPiece {
    text: String,
    start: u64,
    end: u64,
}

/// What follows `from`. With no `from`, or one beyond a log that has since been emptied, it is the last part.
pub fn piece(path: &Path, from: Option<u64>) -> LogPiece {
    // A task that has not started has no log.
    read(path, from, PIECE_BYTES).unwrap_or_default()
}

pub fn last_line(path: &Path) -> Option<String> {
    let piece = read(path, None, LAST_LINE_BYTES).ok()?;
    let line = piece.text.lines().rfind(|line| !line.trim().is_empty())?;
    Some(text::clip(line, 200).into_owned())
}

fn read(path: &Path, from: Option<u64>, last_part: u64) -> io::Result<LogPiece> {
    let mut file = File::open(path)?;
    let length = file.metadata()?.len();
    let from = from.filter(|from| *from <= length);
    let offset = from.unwrap_or(length.saturating_sub(last_part));
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(offset))?;
    file.read_to_end(&mut bytes)?;

    // Part of a line may hold part of a character, or of an escape code.
    let after = |newline: Option<usize>| newline.map_or(0, |at| at + 1);
    let last = after(memchr::memrchr(b'\n', &bytes));
    let mut first = 0;
    if from.is_none() && offset > 0 {
        first = after(memchr::memchr(b'\n', &bytes));
    }
    let mut text = String::new();
    for line in text::without_colours(&String::from_utf8_lossy(&bytes[first..last])).lines() {
        // A progress bar redraws its line, and a terminal shows only the last drawing.
        let shown = line
            .rsplit('\r')
            .find(|it| !it.is_empty())
            .unwrap_or_default();
        text.extend(shown.chars().filter(|c| *c == '\t' || !c.is_control()));
        text.push('\n');
    }
    Ok(LogPiece {
        text,
        start: offset + first as u64,
        end: offset + last as u64,
    })
}
