//! Turning what a file says about dependencies into IDs, and finding what is wrong with them.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use super::markup::{bare, bracketed};
use super::task::{PlanTask, TaskField};
use super::title::{self, is_number, prefix};
use super::warning::{Warning, WarningKind};
use super::words;

/// Ranges can multiply; no plan needs more than this in all.
pub const MAX_LINKS: usize = 1_000_000;

/// An ID as it sorts: `T2` before `T10`.
type Key = Vec<u8>;

fn key(id: &str) -> Key {
    let mut key = Key::new();
    let id = half_width(id);
    let mut rest = &*id;
    while !rest.is_empty() {
        let (letters, after) = rest.split_at(
            rest.find(|c: char| c.is_ascii_digit())
                .unwrap_or(rest.len()),
        );
        let digits;
        (digits, rest) = after.split_at(after.bytes().take_while(u8::is_ascii_digit).count());
        key.extend(
            letters
                .bytes()
                .map(|byte| byte.to_ascii_lowercase())
                .chain([0]),
        );
        key.extend(digits.parse::<u64>().unwrap_or(0).to_be_bytes());
    }
    key
}

/// A Chinese keyboard can type `Ｔ１` for `T1`.
fn half_width(text: &str) -> Cow<'_, str> {
    let narrow = |c: char| {
        if matches!(c, '！'..='～') {
            char::from((c as u32 - 0xfee0) as u8)
        } else {
            c
        }
    };
    if text.is_ascii() {
        text.into()
    } else {
        text.chars().map(narrow).collect()
    }
}

struct Index<'a> {
    ids: &'a [Option<String>],
    exact: HashMap<&'a str, usize>,
    sorted: OnceCell<Vec<(Key, usize)>>,
    prefixes: HashSet<&'a str>,
}

enum Link {
    To(usize),
    Unknown(String),
}

impl Index<'_> {
    fn sorted(&self) -> &[(Key, usize)] {
        self.sorted.get_or_init(|| {
            let mut sorted: Vec<_> = self
                .exact
                .iter()
                .map(|(id, &task)| (key(id), task))
                .collect();
            sorted.sort();
            sorted
        })
    }

    /// Letter case and leading zeros may differ.
    fn find(&self, id: &str) -> Option<usize> {
        self.exact.get(id).copied().or_else(|| {
            let wanted = key(id);
            self.sorted()
                .binary_search_by(|(key, _)| key.cmp(&wanted))
                .ok()
                .map(|at| self.sorted()[at].1)
        })
    }

    /// As [`Self::find`], or as the short form that `05` is after `G-01`.
    fn find_after(&self, id: &str, previous: &str) -> Option<usize> {
        let stem = previous
            .trim_end_matches(char::is_alphabetic)
            .trim_end_matches(|c: char| c.is_ascii_digit());
        let completed = |stem: &str| self.find(&format!("{stem}{id}"));
        let short = || {
            completed(stem)
                .or_else(|| completed(prefix(previous)))
                .or_else(|| completed("T"))
        };
        self.find(id).or_else(|| is_number(id).then(short)?)
    }

    fn between(&self, first: usize, last: usize) -> impl Iterator<Item = usize> {
        let place = |task: usize| {
            let wanted = key(self.ids[task].as_deref().unwrap_or_default());
            self.sorted().partition_point(|(key, _)| *key < wanted)
        };
        let (from, to) = (place(first), place(last));
        let inner = self
            .sorted()
            .get(from..to)
            .unwrap_or_default()
            .iter()
            .map(|&(_, task)| task);
        [first].into_iter().chain(inner).chain([last])
    }

    fn looks_like_id(&self, word: &str, whole: &str) -> bool {
        let letters = prefix(word);
        if letters.is_empty() {
            return self.prefixes.contains("") || !whole.contains(char::is_alphabetic);
        }
        let is_coded =
            title::leading_id(word).is_some_and(|found| found.sureness >= title::Sureness::Coded);
        is_coded || (letters.len() < word.len() && self.prefixes.contains(letters))
    }

    fn links(&self, text: &str, links: &mut Vec<Link>) {
        let whole = bare(text);
        let mut rest = bracketed(whole)
            .filter(|(_, after)| after.is_empty())
            .map_or(whole, |(inside, _)| inside);
        if words::NOTHING.after(rest).is_some_and(|after| {
            !after.starts_with(|c: char| c.is_ascii_alphanumeric() || c == ' ')
                || rest.starts_with(char::is_alphabetic)
        }) {
            return;
        }
        let mut previous: Option<usize> = None;
        let mut ranging = false;
        while let Some(c) = rest.chars().next() {
            if let Some((_, after)) = bracketed(rest).filter(|_| matches!(c, '(' | '（')) {
                rest = after;
            } else if let Some(after) = words::PHASE.after(rest) {
                rest = title::token(after.trim_start()).1;
            } else if let Some(after) = words::RANGE.after(rest) {
                (ranging, rest) = (previous.is_some(), after);
            } else if c.is_ascii_alphanumeric() || words::NUMERALS.contains(&c) {
                let (word, after) = if c.is_ascii() {
                    title::token(rest)
                } else {
                    rest.split_at(c.len_utf8())
                };
                rest = after;
                if words::TASK.has(word) {
                    continue;
                }
                let before = previous
                    .and_then(|task| self.ids[task].as_deref())
                    .unwrap_or_default();
                let word = word
                    .strip_prefix("Task")
                    .filter(|number| is_number(number))
                    .unwrap_or(word);
                let range = || {
                    word.match_indices('-').take(8).find_map(|(at, _)| {
                        let first = self.find_after(&word[..at], before)?;
                        Some((
                            first,
                            self.find_after(&word[at + 1..], &word[..at])
                                .ok_or(&word[at + 1..]),
                        ))
                    })
                };
                // In "T1, and 2 keys" the number is no short form.
                let counts = rest.starts_with(' ')
                    && rest[1..].starts_with(char::is_lowercase)
                    && !words::LEADS_ON.has(title::token(&rest[1..]).0);
                let found = if counts {
                    self.find(word)
                } else {
                    self.find_after(word, before)
                };
                match (found, previous.filter(|_| ranging)) {
                    (Some(last), Some(first)) => {
                        links.extend(self.between(first, last).map(Link::To))
                    }
                    (Some(task), None) => links.push(Link::To(task)),

                    (None, _) => match range() {
                        Some((first, Ok(last))) => {
                            links.extend(self.between(first, last).map(Link::To))
                        }
                        Some((first, Err(last))) => {
                            links.extend([Link::To(first), Link::Unknown(last.to_owned())])
                        }
                        None if c.is_ascii() && self.looks_like_id(word, whole) => {
                            links.push(Link::Unknown(word.to_owned()))
                        }
                        None => {}
                    },
                }
                if let Some(Link::To(task)) = links.last() {
                    previous = Some(*task);
                }
                ranging = false;
            } else {
                ranging &= c.is_whitespace()
                    || !c.is_alphanumeric() && !",，、;；".contains(c)
                    || "任务".contains(c);
                rest = &rest[c.len_utf8()..];
            }
            if links.len() > MAX_LINKS {
                return;
            }
        }
    }
}

/// Fills in each task's `depends`. `groups` has each task's table or section. Fails with the line that passes the limit.
pub fn resolve(
    tasks: &mut [PlanTask],
    groups: &[usize],
    file: &str,
    warnings: &mut Vec<Warning>,
) -> Result<(), usize> {
    // Where no task has an ID, a number means a place in the list.
    let by_place = tasks.iter().all(|task| task.id.is_none());
    let name = |(place, task): (usize, &PlanTask)| {
        if by_place {
            Some((place + 1).to_string())
        } else {
            task.id.clone()
        }
    };
    let ids: Vec<_> = tasks.iter().enumerate().map(name).collect();
    let mut index = Index {
        ids: &ids,
        exact: HashMap::with_capacity(ids.len()),
        sorted: OnceCell::new(),
        prefixes: HashSet::new(),
    };
    let mut repeats = Vec::new();
    for (task, id) in ids
        .iter()
        .enumerate()
        .filter_map(|(task, id)| Some((task, id.as_deref()?)))
    {
        let first = *index.exact.entry(id).or_insert(task);
        repeats.extend((first != task).then_some((first, task)));
        index.prefixes.insert(prefix(id));
    }

    let mut edges = vec![Vec::new(); tasks.len()];
    let mut wanted_by = vec![None; tasks.len()];
    let (mut links, mut total) = (Vec::new(), 0);
    for (this, task) in tasks.iter_mut().enumerate() {
        for stated in task
            .source
            .fields
            .iter()
            .filter(|stated| stated.field == TaskField::Depends)
        {
            index.links(&half_width(&file[stated.value.clone()]), &mut links);
        }
        total += links.len();
        if total > MAX_LINKS {
            return Err(task.line);
        }
        let mut unknown = HashSet::new();
        for link in links.drain(..) {
            match link {
                Link::To(other) if wanted_by[other].replace(this) != Some(this) => {
                    edges[this].push(other);
                    task.depends.extend(ids[other].clone());
                }
                Link::Unknown(id) if unknown.insert(id.clone()) => {
                    let message =
                        format!("unknown dependency {id}: no task in this file has that ID");
                    warnings.push(Warning::new(
                        WarningKind::UnknownDependency,
                        task.line,
                        message,
                    ));
                    task.depends.push(id);
                }
                _ => {}
            }
        }
    }

    for (first, again) in repeats {
        let id = ids[again].as_deref().unwrap_or_default();
        let restarts = is_number(id)
            && (groups[first] != groups[again] || tasks[again].shape == super::Shape::List);
        let kind = if restarts && wanted_by[first].is_none() {
            WarningKind::RepeatedNumber
        } else {
            WarningKind::DuplicateId
        };
        let message = format!(
            "duplicate ID {id}: another task has it on line {}",
            tasks[first].line
        );
        warnings.push(Warning::new(kind, tasks[again].line, message));
    }
    if let Some(cycle) = cycle(&edges) {
        let mut names: Vec<_> = cycle
            .iter()
            .take(20)
            .filter_map(|&task| ids[task].as_deref())
            .collect();
        names.extend((cycle.len() > 20).then_some("…"));
        let message = format!("dependency cycle: {} → {}", names.join(" → "), names[0]);
        warnings.push(Warning::new(
            WarningKind::Cycle,
            tasks[cycle[0]].line,
            message,
        ));
    }
    Ok(())
}

/// The first cycle, found without recursion since a chain can be as long as the plan.
fn cycle(edges: &[Vec<usize>]) -> Option<Vec<usize>> {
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
