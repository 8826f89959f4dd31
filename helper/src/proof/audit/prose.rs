//! Unfinished work that says so in words: notes in comments, and placeholders in documents.

use std::collections::HashSet;

use super::page::Page;
use crate::model::FindingKind;
use crate::syntax::fence::Fences;
use crate::syntax::paths;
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
/// A line this short can be a placeholder that stands in many places, so a copy of it may be new.
const MAX_BLANK_BYTES: usize = 24;
/// Documents whose job is to list what is still to do.
const LISTS: &[&str] = &["todo", "plan", "roadmap", "backlog", "tasks", "template"];

pub fn notes(page: &Page) -> Vec<(FindingKind, usize)> {
    let mut signs = Vec::new();
    for comment in &page.source.comments {
        let mut at = comment.start;
        for line in page.source.text[comment.clone()].split_inclusive('\n') {
            let words = line.trim_matches(|c: char| c.is_whitespace() || "/*#!-@".contains(c));
            // A comment within documentation belongs to an example, which may leave room for the reader's code.
            let is_example = line
                .trim_start()
                .split_once(" // ")
                .is_some_and(|(lead, _)| matches!(lead.trim_end(), "///" | "//!" | "*"));
            if is_note(words) {
                signs.push((FindingKind::Todo, at));
            } else if !is_example && !page.is_test_at(at) && admits_stub(&words.to_lowercase()) {
                signs.push((FindingKind::Stub, at));
            }
            at += line.len();
        }
    }
    signs
}

/// It opens with a marker, or has one with a colon further on. Otherwise it only speaks of one.
fn is_note(words: &str) -> bool {
    MARKERS.iter().any(|marker| {
        let opening = words
            .get(..marker.len())
            .filter(|word| word.eq_ignore_ascii_case(marker));
        let opens = opening.is_some_and(|word| match &words[marker.len()..] {
            rest if rest.is_empty() || rest.starts_with([':', '：']) => true,
            _ if word != *marker || *marker == "XXX" => false,
            rest => {
                rest.starts_with(|c: char| " (!-,".contains(c) || !c.is_ascii())
                    && !SUBJECTS.contains(&first_word(rest.trim_start()))
            }
        });
        let later = |(at, _): (usize, &str)| {
            let (before, rest) = (&words[..at], &words[at + marker.len()..]);
            rest.starts_with([':', '('])
                && before
                    .trim_end()
                    .ends_with(['.', ',', ';', '(', '#', '/', '-'])
                && !before.contains(['`', '"'])
        };
        opens || words.match_indices(marker).any(later)
    })
}

fn admits_stub(words: &str) -> bool {
    STUB_WORDS.contains(
        &words
            .split([':', ',', ';'])
            .next()
            .unwrap_or(words)
            .trim_end_matches('.'),
    ) || STUB_OPENINGS
        .iter()
        .any(|opening| words.starts_with(opening))
        || STUB_PHRASES.iter().any(|phrase| words.contains(phrase))
}

pub fn placeholders(page: &Page) -> Vec<(FindingKind, usize)> {
    let path = page.version.entry.path.to_lowercase();
    if paths::is_test(&path) || LISTS.iter().any(|word| path.contains(word)) {
        return Vec::new();
    }
    // Most of a long document is as it was, and the search is too slow to spend on that.
    let unchanged: HashSet<&str> = (page
        .file
        .versions()
        .filter(|other| !std::ptr::eq(*other, page.version)))
    .flat_map(|other| other.source.text.split_inclusive('\n'))
    .filter(|line| line.len() > MAX_BLANK_BYTES)
    .collect();
    let (mut signs, mut at, mut fences) = (Vec::new(), 0, Fences::in_file(&path));
    for line in page.source.text.split_inclusive('\n') {
        if !fences.hold(line)
            && !line.starts_with('#')
            && line.len() > 2
            && !unchanged.contains(line)
            && is_placeholder(&line.split('`').step_by(2).collect::<Vec<_>>().join("code"))
        {
            signs.push((FindingKind::Placeholder, at));
        }
        at += line.len();
    }
    signs
}

fn is_placeholder(line: &str) -> bool {
    let bare = |text: &'_ str| {
        text.trim_matches(|c: char| c.is_whitespace() || "<!->*_.()[]（）。…".contains(c))
            .to_owned()
    };
    let (whole, lower) = (bare(line), line.to_lowercase());
    let is_marked = ["TODO", "FIXME", "TBD"].iter().any(|marker| {
        whole.strip_prefix(marker).is_some_and(|rest| {
            rest.is_empty()
                || rest.trim_start_matches('*').starts_with([':', '：', '('])
                || rest.starts_with(" -")
        }) || whole
            .strip_suffix(marker)
            .is_some_and(|before| before.trim_end().ends_with([':', '：']))
    });
    let mut values = lower
        .split(['|', ':', '：'])
        .skip(usize::from(lower.contains([':', '：'])));
    let is_link = lower.contains("](");
    is_marked
        || values.any(|value| {
            BLANKS.contains(&bare(value).as_str())
                && !(value.contains("placeholder") && lower.contains('|'))
        })
        || (!is_link && FILLERS.iter().any(|filler| lower.contains(filler)))
}
