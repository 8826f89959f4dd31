//! What the sweep says to people: the evidence for a finding, and notes on what it could not see.

use crate::sys::git::Oid;
use crate::sys::text::{clip, counted};

pub const NO_HISTORY: &str = "no git history here, so paths and identifiers were not checked";
pub const SHALLOW_CLONE: &str =
    "this clone is shallow, so what went before its first commit is not found";
pub const NOT_IN_MEMORY: &str = "the index lists it, and memory has no such file";
pub const RELATIVE_DATE: &str = "relative to a day that the reader cannot know; write the date";

pub fn unreadable(error: &anyhow::Error) -> String {
    format!("not read: {error:#}")
}

pub fn never_existed(path: &str) -> String {
    format!("there is no {path}")
}

pub fn too_short(file: &str, lines: usize) -> String {
    format!("{file} has only {}", counted(lines, "line"))
}

// The rest are events, which `in_commit` or `uncommitted` completes.

/// `written` is the path as the page has it.
pub fn path_removed(path: &str, written: &str, moved: bool) -> String {
    let subject = if path == written { "it" } else { path };
    let verb = if moved { "moved" } else { "was deleted" };
    format!("{subject} {verb}")
}

pub fn heading_lost(page: &str) -> String {
    format!("{page} lost that heading")
}

pub fn source_changed(source: &str) -> String {
    format!("{source} has changed since, last")
}

pub fn name_removed(file: &str) -> String {
    format!("no code has it; it left {file}")
}

pub fn in_commit(event: &str, commit: &Oid, subject: &str) -> String {
    format!("{event} in {} \"{}\"", commit.short(), clip(subject, 50))
}

pub fn uncommitted(event: &str) -> String {
    format!("{event} in the working tree, not yet committed")
}

pub fn now_at(path: &str) -> String {
    format!("; now {path}")
}
