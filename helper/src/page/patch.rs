//! One changed file's lines, numbered and in colour.

use std::ffi::OsString;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use crate::syntax::source::{ColouredLine, coloured_lines};
use crate::sys::git::{Git, Oid};
use crate::sys::name;

/// git's own rule: a file is binary when a NUL is among its first bytes.
const BINARY_PROBE_BYTES: usize = 8000;

#[derive(Deserialize)]
pub struct PatchRequest {
    before: Oid,
    after: Oid,
    path: String,
    old_path: Option<String>,
    /// With every unchanged line too.
    #[serde(default)]
    whole: bool,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum FilePatch {
    Binary {
        old_bytes: Option<usize>,
        new_bytes: Option<usize>,
    },
    Text {
        lines: Vec<PatchLine>,
    },
}

#[derive(Serialize)]
pub struct PatchLine {
    kind: PatchLineKind,
    old: Option<usize>,
    new: Option<usize>,
    spans: ColouredLine,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
enum PatchLineKind {
    /// The start of a hunk.
    Hunk,
    Same,
    Added,
    Removed,
    /// The line before it is the last, and has no line end.
    NoNewline,
}

pub fn read(git: &Git, request: &PatchRequest) -> Result<FilePatch> {
    let PatchRequest {
        before,
        after,
        path,
        ..
    } = request;
    for hash in [before, after] {
        let is_hash = !hash.is_empty() && hash.bytes().all(|byte| byte.is_ascii_hexdigit());
        ensure!(is_hash, "{hash} is no object's hash");
    }
    let old_path = request.old_path.as_ref().unwrap_or(path);
    let sides = git.contents(&[format!("{before}:{old_path}"), format!("{after}:{path}")])?;
    let side = |index: usize| sides.get(index).and_then(Option::as_deref);
    let (old, new) = (side(0), side(1));
    // The content decides, so that a `-diff` attribute hides no text from a review.
    let is_binary = |bytes: &[u8]| bytes.iter().take(BINARY_PROBE_BYTES).any(|byte| *byte == 0);
    if old.is_some_and(is_binary) || new.is_some_and(is_binary) {
        return Ok(FilePatch::Binary {
            old_bytes: old.map(<[u8]>::len),
            new_bytes: new.map(<[u8]>::len),
        });
    }

    let context = if request.whole { "-U1000000" } else { "-U3" };
    let options = [
        "diff-tree",
        "-r",
        "--text",
        "--find-renames",
        "--histogram",
        context,
    ];
    let mut arguments = Vec::from(options.map(OsString::from));
    arguments.extend([before, after, "--"].map(OsString::from));
    for path in [old_path, path] {
        arguments.push(name::to_path(&format!(":(top,literal){path}")).into());
    }
    let patch = git.feed(&arguments, b"")?;
    let colour = |path, bytes: Option<&[u8]>| {
        coloured_lines(path, &String::from_utf8_lossy(bytes.unwrap_or_default()))
    };
    let (old, new) = (colour(old_path, old), colour(path, new));
    Ok(FilePatch::Text {
        lines: lines(&String::from_utf8_lossy(&patch), &old, &new),
    })
}

/// `old` and `new` are the file's two sides, each coloured whole, since a string or a comment may begin above a hunk.
fn lines(patch: &str, old: &[ColouredLine], new: &[ColouredLine]) -> Vec<PatchLine> {
    let mut lines = Vec::new();
    let (mut is_in_hunk, mut next_old, mut next_new) = (false, 0, 0);
    for line in patch.split_terminator('\n') {
        let (kind, old_number, new_number) = match line.chars().next() {
            Some('@') => {
                (is_in_hunk, next_old, next_new) =
                    (true, hunk_start(line, '-'), hunk_start(line, '+'));
                (PatchLineKind::Hunk, None, None)
            }
            _ if !is_in_hunk || line.starts_with("diff ") => {
                is_in_hunk = false;
                continue;
            }
            Some('+') => (PatchLineKind::Added, None, Some(next_new)),
            Some('-') => (PatchLineKind::Removed, Some(next_old), None),
            Some('\\') => (PatchLineKind::NoNewline, None, None),
            _ => (PatchLineKind::Same, Some(next_old), Some(next_new)),
        };
        next_old += usize::from(old_number.is_some());
        next_new += usize::from(new_number.is_some());

        let text = line.strip_prefix(['+', '-', '\\', ' ']).unwrap_or(line);
        let coloured = |side: &[ColouredLine], number: Option<usize>| {
            side.get(number?.checked_sub(1)?).cloned()
        };
        let spans = coloured(new, new_number).or(coloured(old, old_number));
        lines.push(PatchLine {
            kind,
            old: old_number,
            new: new_number,
            // A submodule's line is in no file.
            spans: spans
                .filter(|it| String::from_iter(it.iter().map(|(_, piece)| piece.as_str())) == text)
                .unwrap_or(vec![(None, text.to_owned())]),
        });
    }
    lines
}

/// The number after `sign` in a line such as `@@ -12,7 +12,9 @@`.
fn hunk_start(header: &str, sign: char) -> usize {
    let (_, rest) = header.split_once(sign).unwrap_or_default();
    let digits = rest.split([',', ' ']).next().unwrap_or_default();
    digits.parse().unwrap_or_default()
}
