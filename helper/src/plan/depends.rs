//! Turning what a file says about dependencies into IDs, and finding what is wrong with them.

use std::collections::HashSet;

use super::draft::Draft;
use super::id_index::{IdIndex, half_width};
use super::ids::{self, is_number};
use super::markup::{bare, bracketed, unbracketed};
use super::task::{Shape, TaskField};
use super::warning::{Warning, WarningKind};
use super::{order, wording, words};

/// Ranges can multiply; no plan needs more than this in all.
pub const MAX_DEPENDENCIES: usize = 1_000_000;

enum Dependency {
    On(usize),
    Unknown(String),
}

/// Fills in each task's `depends` and `follows`. Fails with the line at which they pass [`MAX_DEPENDENCIES`].
pub fn resolve(drafts: &mut [Draft], file: &str, warnings: &mut Vec<Warning>) -> Result<(), usize> {
    let mut ids: Vec<_> = drafts
        .iter()
        .map(|draft| draft.task.id.clone().unwrap_or_default())
        .collect();
    // Where no task has an ID, a number means a place in the list.
    if ids.iter().all(String::is_empty) {
        ids = (1..=ids.len()).map(|place| place.to_string()).collect();
    }
    let index = IdIndex::new(&ids);

    let mut edges = vec![Vec::new(); ids.len()];
    // The last task that depends on each, by which a dependency that is stated twice is noticed.
    let mut last_dependent = vec![None; ids.len()];
    let mut total = 0;
    for (this, Draft { task, .. }) in drafts.iter_mut().enumerate() {
        let mut found = Vec::new();
        // A record comes with its IDs listed already.
        for id in std::mem::take(&mut task.depends) {
            found.push(
                index
                    .find(&id)
                    .map_or(Dependency::Unknown(id), Dependency::On),
            );
        }
        for span in task.spans_of(TaskField::Depends) {
            read_list(&index, bare(&half_width(span.written(file))), &mut found);
        }
        total += found.len();
        if total > MAX_DEPENDENCIES {
            return Err(task.line);
        }
        let mut unknown = HashSet::new();
        for dependency in found {
            match dependency {
                Dependency::On(other) if last_dependent[other] != Some(this) => {
                    last_dependent[other] = Some(this);
                    edges[this].push(other);
                    task.depends.push(ids[other].clone());
                }
                Dependency::Unknown(id) if unknown.insert(id.clone()) => {
                    warnings.push(wording::unknown_dependency(task.line, &id));
                    task.depends.push(id);
                }
                _ => {}
            }
        }
    }

    for &(first, later) in &index.duplicates {
        let (original, repeat) = (&drafts[first], &drafts[later]);
        let starts_again = repeat.is_numbered()
            && (original.group != repeat.group || repeat.task.shape == Shape::List);
        let kind = if starts_again && last_dependent[first].is_none() {
            WarningKind::RepeatedNumber
        } else {
            WarningKind::DuplicateId
        };
        warnings.push(kind.at(
            repeat.task.line,
            wording::duplicate_id(&ids[later], original.task.line),
        ));
    }
    if let Some(cycle) = first_cycle(&edges) {
        let names = cycle.iter().map(|&task| ids[task].as_str()).collect();
        warnings.push(wording::cycle(drafts[cycle[0]].task.line, names));
    }
    // Where a task depends on one below it, the file's order is not the order of work, and adding it could make a cycle.
    let mut places = edges.iter().enumerate();
    if places.any(|(this, others)| others.iter().any(|&other| other > this)) {
        return Ok(());
    }
    order::assign(drafts, MAX_DEPENDENCIES - total)
}

/// Adds the dependencies in a `list` such as "T1, T3–T5 (for the schema)".
fn read_list(index: &IdIndex, list: &str, found: &mut Vec<Dependency>) {
    let mut rest = unbracketed(list);
    if says_none(rest) {
        return;
    }
    let mut previous = None;
    // A dash or the word "to" has come since the previous task.
    let mut in_range = false;
    while let Some(c) = rest.chars().next()
        && found.len() <= MAX_DEPENDENCIES
    {
        if matches!(c, '(' | '（')
            && let Some((_, after_remark)) = bracketed(rest)
        {
            rest = after_remark;
        } else if let Some(after) = words::PHASE.after(rest) {
            // The 2 of "phase 2" is no task.
            rest = ids::token(after.trim_start()).1;
        } else if let Some(after) = words::RANGE.after(rest) {
            in_range = true;
            rest = after;
        } else if c.is_ascii_alphanumeric() || ids::is_chinese_numeral(c) {
            let word;
            (word, rest) = if c.is_ascii() {
                ids::token(rest)
            } else {
                rest.split_at(c.len_utf8())
            };
            if words::TASK.has(word) {
                continue;
            }
            let word = word
                .strip_prefix("Task")
                .filter(|number| is_number(number))
                .unwrap_or(word);
            let previous_id = previous.map_or("", |task: usize| &index.ids[task]);
            let task = if is_counted_noun(rest) {
                index.find(word)
            } else {
                index.find_after(word, previous_id)
            };
            if let Some(task) = task {
                match previous {
                    Some(first) if in_range => {
                        found.extend(index.range(first, task).map(Dependency::On))
                    }
                    _ => found.push(Dependency::On(task)),
                }
            } else if let Some(range) = hyphenated_range(index, word, previous_id) {
                found.extend(range);
            } else if c.is_ascii() && index.looks_like_id(word, list) {
                found.push(Dependency::Unknown(word.to_owned()));
            }
            if let Some(Dependency::On(task)) = found.last() {
                previous = Some(*task);
            }
            in_range = false;
        } else {
            // A comma or another word ends a range, but not the second 任务 of "任务1至任务3".
            if ",，、;；".contains(c) || (c.is_alphanumeric() && !"任务".contains(c)) {
                in_range = false;
            }
            rest = &rest[c.len_utf8()..];
        }
    }
}

/// "none" or a dash, with any remark. In "- T1" the dash is a bullet.
fn says_none(list: &str) -> bool {
    words::NOTHING.after(list).is_some_and(|after| {
        list.starts_with(char::is_alphabetic)
            || !after.starts_with(|c: char| c.is_ascii_alphanumeric() || c == ' ')
    })
}

/// Whether `rest` makes a count of the number before it. In "T1, and 2 keys" the 2 is not short for T2.
fn is_counted_noun(rest: &str) -> bool {
    rest.strip_prefix(' ').is_some_and(|next| {
        next.starts_with(char::is_lowercase) && !words::CONNECTIVES.has(ids::token(next).0)
    })
}

/// `T1-T3` or `G-01-05`. IDs have hyphens too, so each one is tried as the range's.
fn hyphenated_range(index: &IdIndex, word: &str, previous_id: &str) -> Option<Vec<Dependency>> {
    for (at, _) in word.match_indices('-').take(8) {
        let (from, to) = (&word[..at], &word[at + 1..]);
        if let Some(first) = index.find_after(from, previous_id) {
            return Some(match index.find_after(to, from) {
                Some(last) => index.range(first, last).map(Dependency::On).collect(),
                None => vec![Dependency::On(first), Dependency::Unknown(to.to_owned())],
            });
        }
    }
    None
}

/// A depth-first search without recursion, since a chain can be as long as the plan.
fn first_cycle(edges: &[Vec<usize>]) -> Option<Vec<usize>> {
    let mut next_edge = vec![0; edges.len()];
    let mut on_path = vec![false; edges.len()];
    let mut path = Vec::new();
    for start in 0..edges.len() {
        path.push(start);
        while let Some(&task) = path.last() {
            on_path[task] = true;
            match edges[task].get(next_edge[task]) {
                Some(other) if on_path[*other] => {
                    return Some(path.split_off(path.iter().position(|task| task == other)?));
                }
                Some(&other) => {
                    next_edge[task] += 1;
                    path.push(other);
                }
                None => {
                    on_path[task] = false;
                    path.pop();
                }
            }
        }
    }
    None
}
