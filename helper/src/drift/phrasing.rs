//! Telling from its words whether a page, or a part of one, speaks of this project as it is today.

use regex::regex;

use super::cues::{self, Cues};
use super::tree::{folder, is_source, stem};
use crate::syntax::paths::file_name;
use crate::syntax::scan::{contains_any, is_digit, split_while, starts_with_any};

/// Lower case, with one space for each run of anything but letters and digits, around Han characters and at each end.
fn normalised(text: &str) -> String {
    let mut plain = String::from(" ");
    for c in text.chars() {
        let last = plain.chars().next_back().unwrap_or(' ');
        if last != ' ' && (!c.is_alphanumeric() || c.is_ascii() != last.is_ascii()) {
            plain.push(' ');
        }
        plain.extend(c.to_lowercase().filter(|c| c.is_alphanumeric()));
    }
    plain + " "
}

/// Whether one of the cues is anywhere in `text`.
pub fn says(text: &str, cues: Cues) -> bool {
    let text = normalised(text);
    let is_whole = |(at, cue): (usize, &str)| {
        !cue.is_ascii() || (text[..at].ends_with(' ') && text[at + cue.len()..].starts_with(' '))
    };
    cues.split('|')
        .any(|cue| text.match_indices(cue).any(is_whole))
}

/// Whether `text` is one of the cues and no more.
fn is_just(text: &str, cues: Cues) -> bool {
    let text = normalised(text);
    cues.split('|').any(|cue| cue == text.trim())
}

/// Holds a date such as 2026-03-14 or 2026年3月.
pub fn is_dated(text: &str) -> bool {
    regex!("20( *[0-9]){2} *[-/._年] *[0-9]").is_match(text)
}

/// Starts with a version, as "v2.1" or "[1.4.0] - 2026-03-14" does. "2.1 Setup" is a numbered heading.
fn is_version(text: &str) -> bool {
    let text = text.trim_start_matches(['#', '[', ' ']).to_lowercase();
    let unlabelled = text
        .trim_start_matches("version ")
        .trim_start_matches("version-")
        .trim_start_matches('v');
    let (number, rest) = split_while(unlabelled, |c| is_digit(c) || c == '.');
    number.split_terminator('.').count() >= 2
        && (unlabelled != text || is_dated(rest) || !rest.contains(char::is_alphabetic))
}

fn is_three_part_version(word: &str) -> bool {
    word.matches('.').count() == 2 && is_version(word)
}

/// An item such as "- **0.1.27:** Added…", "- [2024.07.23] Added…" or "- **July 23, 2024** Added…".
pub fn logs_a_release(item: &str) -> bool {
    let mut words = item
        .trim_start_matches(['-', '*', '+', ' ', '\\', '['])
        .split([' ', '*', ':', '：', '\\', ']']);
    let first = words.next().unwrap_or_default();
    (first.starts_with("20") && is_dated(first))
        || (words
            .take(2)
            .any(|word| matches!(word.parse(), Ok(2000..2100)))
            && is_just(first, cues::MONTHS))
        || (is_three_part_version(first) && item.contains("**"))
}

/// Whether a heading or a file's name introduces history: a changelog, a migration guide, finished work.
pub fn is_history_title(title: &str) -> bool {
    (says(title, cues::MIGRATION) && says(title, cues::BETWEEN_VERSIONS))
        || (says(title, cues::RECORD_NAMES) && !says(title, cues::EDITING))
        || is_journal_entry(title)
        || contains_any(&title.to_lowercase(), &[" (completed)", "（已完成）"])
        || is_just(title, cues::RECORD_ALONE)
        || is_version(title)
}

/// "[2026-03-14] Faster sums" in a journal, or "shop 2.1.0" in a list of releases.
fn is_journal_entry(heading: &str) -> bool {
    let first_line = heading.lines().next().unwrap_or_default();
    let words: Vec<&str> = first_line
        .trim_start_matches('#')
        .split_whitespace()
        .collect();
    match words[..] {
        [first, ..] if is_dated(first) => true,
        [_, number] => is_three_part_version(number),
        _ => false,
    }
}

/// Whether a section of instructions only sounds like history: "Changelog entries", with no dates or versions below.
pub fn is_how_to_heading(heading: &str, below: &str) -> bool {
    let mut lines = below.lines().take_while(|line| !line.starts_with('#'));
    says(heading, cues::ROUTINES)
        && !says(heading, cues::UPGRADE_GUIDE)
        && !heading.contains(is_digit)
        && !lines.any(|line| is_dated(line) || is_version(line.trim_start_matches(['-', '*', ' '])))
}

/// A changelog, a migration guide, a decision record or a finished plan. `dormant` says that nobody has edited it lately.
pub fn is_record(path: &str, body: &str, dormant: bool) -> bool {
    let is_plan = is_plan(path, body);
    let is_work = is_plan || says(path, cues::TASK_LIST);
    let all_ticked = body.contains("- [x]") && !body.contains("- [ ]");
    is_named_as_record(path)
        || field_values(body, "title|description|tags").any(|value| says(value, "release notes"))
        || is_closed(body)
        || (is_work && (all_ticked || says(title(body), cues::FINISHED)))
        || (is_plan && dormant)
}

fn is_named_as_record(path: &str) -> bool {
    let stem = stem(path);
    let in_record_folder = folder(path)
        .split('/')
        .any(|part| is_just(part, cues::RECORD_FOLDERS) || is_version(part));
    // `API_CHANGES.md`
    let has_capital_cue = stem
        .split(['-', '_'])
        .any(|word| word == word.to_uppercase() && is_just(word, cues::RECORD_ALONE));
    // `release_v1.2.0.md`
    let has_version = file_name(path)
        .split(['-', '_'])
        .any(|part| is_version(part.rsplit_once('.').unwrap_or_default().0));
    // `sep/sep-014.rst`, in a series of proposals.
    let series = file_name(folder(path)).trim_end_matches('s');
    let is_in_series = stem.starts_with(&format!("{series}-0"));
    in_record_folder
        || has_capital_cue
        || has_version
        || is_in_series
        || is_history_title(stem)
        || is_dated(path)
}

/// Has a status that says it is over, or the headings of a decision record.
fn is_closed(body: &str) -> bool {
    for status in field_values(body, "status|状态") {
        let is_finished = says(status, cues::FINISHED) && !says(status, cues::UNFINISHED);
        if is_finished || (says(status, cues::ACCEPTED) && says(body, cues::DECISION)) {
            return true;
        }
    }
    let has_heading = |titles: &[&str]| {
        let mut headings = body.lines().filter_map(|line| line.strip_prefix("## "));
        headings.any(|heading| titles.contains(&heading.trim()))
    };
    has_heading(&["Decision", "决策", "决定"])
        && has_heading(&["Consequences", "Status", "后果", "状态"])
}

/// Lies where notes for the next changelog are gathered.
pub fn is_changelog_fragment(path: &str) -> bool {
    !is_source(path) && is_just(file_name(folder(path)), cues::FRAGMENT_FOLDERS)
}

pub fn is_plan(path: &str, body: &str) -> bool {
    // The word must end the name, since "Plan mode" is not a plan.
    let names_a_plan = |name: &str| {
        cues::PLAN
            .split('|')
            .any(|cue| normalised(name).trim_end().ends_with(cue))
    };
    says(folder(path), cues::PLAN)
        || names_a_plan(stem(path))
        || title(body).split([':', '：']).any(names_a_plan)
}

pub fn is_in_the_manual(path: &str) -> bool {
    !path.contains('/') || says(path, cues::MANUAL)
}

/// Where each piece of work gets pages of its own: `design/cart.md`, or `specs/cart/design.md`.
pub fn is_in_design_notes(path: &str) -> bool {
    says(folder(path), cues::DESIGN_NOTES) || is_just(file_name(folder(folder(path))), "specs")
}

/// May have been written for one piece of work.
pub fn may_be_work_notes(path: &str, body: &str) -> bool {
    field_values(body, cues::DAY_FIELDS).any(is_dated) || says(path, cues::WORK_NOTES)
}

/// A proposal, or an account of the code as it stood: such pages cite it line by line.
pub fn is_a_study(path: &str, body: &str) -> bool {
    if path.starts_with("README") || is_just(stem(path), cues::LASTING_PAGES) {
        return false;
    }
    if says(title(body), cues::STUDY_TITLES) {
        return true;
    }
    let is_proposal_heading =
        |line: &str| line.starts_with("##") && says(line, cues::PROPOSAL_HEADINGS);
    let citations = body
        .split_whitespace()
        .filter_map(|word| word.split_once(':'))
        .filter(|(file, line)| is_source(file) && line.starts_with(is_digit));
    !file_name(path).starts_with("README")
        && (body.lines().any(is_proposal_heading) || citations.count() >= 10)
}

/// The values of the `key: value` lines at the top of a page that have one of these keys.
fn field_values(body: &str, keys: Cues) -> impl Iterator<Item = &str> {
    body.lines().take(20).filter_map(move |line| {
        let (key, value) = line.split_once([':', '：', '='])?;
        is_just(key, keys).then_some(value)
    })
}

fn title(body: &str) -> &str {
    body.lines()
        .take(12)
        .find(|line| starts_with_any(line, &["# ", "title:"]))
        .unwrap_or_default()
}
