//! Unfinished work that says so in words: notes in comments, and placeholders in documents.

use super::audited_file::AuditedFile;
use crate::model::FindingKind;
use crate::syntax::fence::Fences;
use crate::syntax::paths;
use crate::syntax::scan::{contains_any, starts_with_any};
use crate::syntax::source::first_word;

const MARKERS: &[&str] = &["TODO", "FIXME", "XXX"];
/// After a marker, these make it the subject of a sentence.
const SUBJECTS: &[&str] = &[
    "list", "lists", "item", "items", "comment", "comments", "marker", "markers", "app", "and",
    "or", "is",
];

/// A comment that starts with one of these admits to a stub.
const STUB_OPENINGS: &[&str] = &[
    "placeholder implementation",
    "placeholder for now",
    "stub implementation",
    "stubbed",
    "dummy implementation",
    "fake implementation",
    "mock implementation",
    "temporary implementation",
    "not implemented yet",
    "not yet implemented",
    "implement me",
    "implement this",
    "implement later",
    "to be implemented",
    "hardcoded for now",
    "hard-coded for now",
    "for now, just return",
    "for now just return",
    "暂未实现",
    "待实现",
    "占位实现",
];
const STUB_PHRASES: &[&str] = &[
    "in a real implementation",
    "real implementation would",
    "implementation goes here",
    "logic goes here",
    "your code here",
    "... existing code",
    "... rest of",
    "to make the test pass",
    "to pass the test",
    "to make the tests pass",
];
const STUB_WORDS: &[&str] = &["stub", "placeholder", "not implemented", "unimplemented"];

/// A line, cell or value of a document that is only one of these is a placeholder.
const BLANKS: &[&str] = &[
    "tbd",
    "to be written",
    "to be done",
    "to be filled in",
    "to be documented",
    "coming soon",
    "placeholder",
    "待补充",
    "待填写",
    "待完善",
    "此处省略",
];
const FILLERS: &[&str] = &[
    "lorem ipsum",
    "[todo]",
    "[todo:",
    "[tbd]",
    "<todo>",
    "[placeholder]",
    "[insert ",
    "<insert ",
    "goes here]",
    "goes here>",
];
/// Documents whose job is to list what is still to do.
const LISTS: &[&str] = &["todo", "plan", "roadmap", "backlog", "tasks", "template"];
/// In the path of a document or in a heading, these say that what is not known yet is part of its subject.
const INQUIRIES: &[&str] = &[
    "research",
    "notes",
    "investigation",
    "spike",
    "proposal",
    "rfc",
    "question",
    "unknown",
    "unresolved",
    "调研",
    "笔记",
    "待定",
    "待确认",
    "问题",
];

pub fn notes(file: &AuditedFile) -> Vec<(FindingKind, usize)> {
    let mut signs = Vec::new();
    for comment in &file.source.comments {
        let mut at = comment.start;
        for line in file.source.text[comment.clone()].split_inclusive('\n') {
            let words = line.trim_matches(|c: char| c.is_whitespace() || "/*#!-@".contains(c));
            if is_note(words) {
                signs.push((FindingKind::Todo, at));
            } else if !is_example(line, words)
                && !file.is_test_at(at)
                && admits_stub(&words.to_lowercase())
            {
                signs.push((FindingKind::Stub, at));
            }
            at += line.len();
        }
    }
    signs
}

/// Code within a comment, which may leave room for the reader's own, or set an option named `placeholder`.
fn is_example(line: &str, words: &str) -> bool {
    let is_documentation = starts_with_any(line.trim_start(), &["///", "//!", "*", "/**"]);
    match words.strip_prefix("placeholder:") {
        Some(value) => {
            is_documentation
                || value.trim_start().starts_with(['"', '\'', '`'])
                || value.ends_with(',')
        }
        None => is_documentation && line.trim_start().contains(" // "),
    }
}

/// It opens with a marker, or has one with a colon further on. Otherwise it only speaks of one.
fn is_note(words: &str) -> bool {
    MARKERS
        .iter()
        .any(|marker| opens_with(words, marker) || has_later(words, marker))
}

fn opens_with(words: &str, marker: &str) -> bool {
    let Some((word, rest)) = words.split_at_checked(marker.len()) else {
        return false;
    };
    if rest.is_empty() || rest.starts_with([':', '：']) {
        return word.eq_ignore_ascii_case(marker);
    }
    word == marker
        && marker != "XXX"
        && rest.starts_with(|c: char| " (!-,".contains(c) || !c.is_ascii())
        && !SUBJECTS.contains(&first_word(rest.trim_start()))
}

fn has_later(words: &str, marker: &str) -> bool {
    words.split_once(marker).is_some_and(|(before, rest)| {
        rest.starts_with([':', '('])
            && before
                .trim_end()
                .ends_with(['.', ',', ';', '(', '#', '/', '-'])
            && !before.contains(['`', '"'])
    })
}

fn admits_stub(words: &str) -> bool {
    let first_clause = words.split([':', ',', ';']).next().unwrap_or(words);
    STUB_WORDS.contains(&first_clause.trim_end_matches('.'))
        || starts_with_any(words, STUB_OPENINGS)
        || contains_any(words, STUB_PHRASES)
}

pub fn placeholders(file: &AuditedFile) -> Vec<(FindingKind, usize)> {
    let path = file.version.entry.path.to_lowercase();
    if paths::is_test(&path) || contains_any(&path, LISTS) {
        return Vec::new();
    }
    let (mut signs, mut at, mut fences) = (Vec::new(), 0, Fences::in_file(&path));
    let mut heading = String::new();
    for line in file.source.text.split_inclusive('\n') {
        let is_text = !fences.hold(line);
        let words = Vec::from_iter(line.split('`').step_by(2)).join("code");
        let may_be_open = contains_any(&path, INQUIRIES)
            || contains_any(&heading, INQUIRIES)
            || words.contains(['?', '？']);
        if is_text && line.starts_with('#') {
            heading = line.to_lowercase();
        } else if is_text && (is_filler(&words) || (is_blank(&words) && !may_be_open)) {
            signs.push((FindingKind::Placeholder, at));
        }
        at += line.len();
    }
    signs
}

fn is_blank(line: &str) -> bool {
    let whole = undecorated(line);
    for marker in ["TODO", "FIXME", "TBD"] {
        if let Some(rest) = whole.strip_prefix(marker)
            && (rest.is_empty()
                || starts_with_any(rest.trim_start_matches('*'), &[":", "：", "(", " -"]))
        {
            return true;
        }
        if let Some(label) = whole.strip_suffix(marker)
            && label.trim_end().ends_with([':', '：'])
        {
            return true;
        }
    }
    let line = line.to_lowercase();
    let has_label = line.contains([':', '：']);
    for value in line.split(['|', ':', '：']).skip(usize::from(has_label)) {
        // In a table, `placeholder` is more likely the name of an option.
        let is_option = value.contains("placeholder") && line.contains('|');
        if BLANKS.contains(&undecorated(value)) && !is_option {
            return true;
        }
    }
    false
}

fn is_filler(line: &str) -> bool {
    let is_link = line.contains("](");
    !is_link && contains_any(&line.to_lowercase(), FILLERS)
}

fn undecorated(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || "<!->*_.()[]（）。…".contains(c))
}
