//! A task's commit message, in the project's own convention.

use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use crate::engine::run::Run;
use crate::model::Spec;
use crate::plan::TaskKind;
use crate::syntax::paths;
use crate::sys::git::{Change, Oid};
use crate::sys::text;

const TYPES: [&str; 11] = [
    "feat", "fix", "docs", "refactor", "test", "perf", "chore", "style", "build", "ci", "revert",
];
const FIXING: [&str; 9] = [
    "fix", "repair", "correct", "resolve", "修复", "修正", "解决", "修好", "修掉",
];

const DEFAULT_FORM: &str = "{type}: {title}";
/// The forms to try when a hook refuses the first, each with its longest subject.
const FALLBACKS: [(&str, usize); 6] = [
    ("{type}: {lower-title}", LINE_CHARS),
    ("{type}({area}): {lower-title}", LINE_CHARS),
    ("{type}: {upper-title}", 50),
    ("{upper-title}", 50),
    ("{area}: {lower-title}", 50),
    ("{type}: update {area}", 50),
];
const LINE_CHARS: usize = 72;
const PARAGRAPH_CHARS: usize = 600;
/// Fewer commits than this show no convention.
const MIN_HISTORY: usize = 5;

/// A subject's label, such as `fix(db)!` or `net/http`, and the rest of it.
static LABELLED: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^([^ :(!]+)(\([^)]*\))?!?: (.*)").unwrap());

/// The messages to offer to the project's hooks, best first. `summary` is the worker's account of the change.
pub fn candidates(
    run: &Run,
    parent: &Oid,
    spec: &Spec,
    summary: &str,
    changes: &[Change],
) -> Result<Vec<String>> {
    let form = match &run.settings.commit_subject {
        Some(form) => form.clone(),
        None => usual_form(&recent_subjects(run, parent)?),
    };
    let title = text::one_line(&spec.title);
    // The task's notes are the user's words to the worker, and were not written for the project's history.
    let accounts = [summary, &spec.details, &spec.acceptance];
    let account = accounts
        .into_iter()
        .find(|it| !it.is_empty())
        .unwrap_or_default();
    let trailer = format!("Tao-Task: {}\n", text::one_line(&spec.id));

    let whole = subject(&form, spec, changes);
    let mut messages = vec![[&whole, "\n\n", &body(&[account]), &trailer].concat()];
    for (form, limit) in [(form.as_str(), LINE_CHARS)].into_iter().chain(FALLBACKS) {
        let whole = subject(form, spec, changes);
        let short = first_line(&whole, limit).trim_end_matches(['.', '。', ' ']);
        // What the subject has lost goes in the body.
        let lost = if short == whole && form.contains("title}") {
            ""
        } else {
            &title
        };
        let message = [short, "\n\n", &body(&[lost, account]), &trailer].concat();
        if !messages.contains(&message) {
            messages.push(message);
        }
    }
    Ok(messages)
}

/// Of the commits that people wrote: neither tao's own nor a bot's say how they like them.
fn recent_subjects(run: &Run, parent: &Oid) -> Result<Vec<String>> {
    let log = run.git().run(&[
        "log",
        "--max-count=30",
        "--no-merges",
        "--no-show-signature",
        "--invert-grep",
        "--grep=^Tao-",
        "--format=%an%x00%s",
        parent,
    ])?;
    let mut subjects = Vec::new();
    for (author, subject) in log.lines().filter_map(|line| line.split_once('\0')) {
        if run.project.has_git() && !author.ends_with("[bot]") {
            subjects.push(subject.to_owned());
        }
    }
    Ok(subjects)
}

/// The form that most of these subjects have.
fn usual_form(subjects: &[String]) -> String {
    if subjects.len() < MIN_HISTORY {
        return DEFAULT_FORM.to_owned();
    }
    let (mut typed, mut scoped, mut by_area, mut lower, mut upper) = (0, 0, 0, 0, 0);
    for subject in subjects {
        let mut title = subject.as_str();
        if let Some(parts) = LABELLED.captures(subject) {
            title = parts.get(3).map_or("", |title| title.as_str());
            if TYPES.contains(&&parts[1]) {
                typed += 1;
                scoped += usize::from(parts.get(2).is_some());
            } else {
                by_area += 1;
            }
        }
        lower += usize::from(title.starts_with(char::is_lowercase));
        upper += usize::from(title.starts_with(char::is_uppercase));
    }
    let label = if 2 * (typed + by_area) <= subjects.len() {
        ""
    } else if by_area > typed {
        "{area}: "
    } else if scoped == typed {
        "{type}({area}): "
    } else {
        "{type}: "
    };
    let case = if lower > upper { "lower" } else { "upper" };
    format!("{label}{{{case}-title}}")
}

fn subject(form: &str, spec: &Spec, changes: &[Change]) -> String {
    let mut title = text::one_line(&spec.title);
    let (mut form, mut kind) = (form.to_owned(), kind_of(spec, changes).to_owned());
    // A title that brings its own type keeps it, with its scope.
    if let Some((label, rest)) = title.split_once(": ")
        && TYPES.contains(&label.split(['(', '!']).next().unwrap_or(label))
    {
        if !TYPES.contains(&label) {
            form = form.replace("({area})", "");
        }
        (kind, title) = (label.to_owned(), rest.to_owned());
    }
    // A name such as `API`, `iOS` or `parse_date` keeps its case.
    let word = title.split(' ').next().unwrap_or_default();
    let is_plain_word = word.chars().skip(1).all(|c| c.is_lowercase() || c == '-');
    let cased = title
        .chars()
        .next()
        .filter(|_| is_plain_word)
        .map_or(0, char::len_utf8);
    let (first, rest) = title.split_at(cased);
    form.replace("{type}", &kind)
        .replace("{area}", area_of(changes))
        .replace("{id}", &text::one_line(&spec.id))
        .replace("{lower-title}", &(first.to_lowercase() + rest))
        .replace("{upper-title}", &(first.to_uppercase() + rest))
        .replace("{title}", &title)
}

fn kind_of(spec: &Spec, changes: &[Change]) -> &'static str {
    let is_prose = |change: &Change| paths::is_prose(&change.path) || change.path.ends_with(".tex");
    let title = spec.title.trim_start().to_lowercase();
    match spec.kind {
        TaskKind::Refactor => "refactor",
        TaskKind::Tests => "test",
        _ if changes.iter().all(is_prose) => "docs",
        _ if FIXING.iter().any(|verb| title.starts_with(verb)) => "fix",
        _ => "feat",
    }
}

/// The folder of the first changed file of code, or that file's own name where the folder says nothing.
fn area_of(changes: &[Change]) -> &str {
    let paths = changes.iter().map(|change| change.path.as_str());
    let Some(path) = paths.min_by_key(|path| paths::is_test(path) || paths::is_prose(path)) else {
        return "all";
    };
    let mut folders = path.rsplit('/').skip(1);
    folders
        .find(|folder| !matches!(*folder, "src" | "lib"))
        .unwrap_or(paths::stem(path))
}

/// The first paragraph of each text, wrapped, and each followed by an empty line.
fn body(texts: &[&str]) -> String {
    let mut body = String::new();
    for text in texts {
        let paragraph = text::one_line(text.trim().split("\n\n").next().unwrap_or_default());
        let paragraph = text::clip(&paragraph, PARAGRAPH_CHARS);
        let mut rest = &*paragraph;
        while !rest.is_empty() {
            let line = first_line(rest, LINE_CHARS);
            rest = rest[line.len()..].trim_start();
            body.extend([line, if rest.is_empty() { "\n\n" } else { "\n" }]);
        }
    }
    body
}

/// As much as fits in `limit` characters, ending between words where there are any.
fn first_line(text: &str, limit: usize) -> &str {
    match text.char_indices().nth(limit) {
        Some((end, _)) => {
            &text[..text[..end]
                .rfind(' ')
                .filter(|&gap| gap > end / 3)
                .unwrap_or(end)]
        }
        None => text,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sys::git::ChangeKind;

    #[test]
    #[rustfmt::skip]
    fn the_subject_follows_the_task_and_the_history() {
        use TaskKind::{Change as Plain, Refactor};
        for (usual, title, kind, path, expected) in [
            (None, "Parse\nweeks", Plain, "a.rs", "feat: Parse weeks"),
            (None, "修复闰年", Plain, "a.rs", "fix: 修复闰年"),
            (None, "Fix a typo", Plain, "README.md", "docs: Fix a typo"),
            (None, "perf(db): batch", Refactor, "a.rs", "perf(db): batch"),
            (Some("fix: mend it"), "Parse weeks", Plain, "a.rs", "feat: parse weeks"),
            (Some("fix: mend it"), "API keys expire", Plain, "a.rs", "feat: API keys expire"),
            (Some("fix(ui): Mend it"), "parse weeks", Plain, "date/src/a.rs", "feat(date): Parse weeks"),
            (Some("fix(ui): mend it"), "perf(db)!: Batch", Plain, "a.rs", "perf(db)!: batch"),
            (Some("net/http: mend it"), "Parse weeks", Plain, "src/date.go", "date: parse weeks"),
            (Some("Mend it"), "fix: leap years", Plain, "a.rs", "Leap years"),
        ] {
            let history = usual.map_or(Vec::new(), |usual| vec![usual.to_owned(); MIN_HISTORY]);
            let spec = Spec { title: title.into(), kind, ..Spec::default() };
            let changes = [Change { path: path.into(), kind: ChangeKind::Added, entries: [None, None] }];
            assert_eq!(subject(&usual_form(&history), &spec, &changes), expected);
        }
    }
}
