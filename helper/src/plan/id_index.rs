//! Finding the task that an ID in a list of dependencies means.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use super::ids::{self, is_number, prefix};
use crate::syntax::scan::{is_digit, split_while};

/// Tasks are referred to by their place in the plan, from 0.
#[derive(Default)]
pub struct IdIndex<'a> {
    /// Each task's ID, which is empty if it has none.
    pub ids: &'a [String],
    /// The first task with each ID.
    exact: HashMap<&'a str, usize>,
    /// By [`sort_key`]. Computed only for a range or an inexact ID.
    sorted: OnceCell<Vec<(Vec<u8>, usize)>>,
    prefixes: HashSet<&'a str>,
    /// For each ID that comes again: the first task that has it, and the later one.
    pub duplicates: Vec<(usize, usize)>,
}

impl<'a> IdIndex<'a> {
    pub fn new(ids: &'a [String]) -> Self {
        let mut index = Self {
            ids,
            ..Self::default()
        };
        index.exact.reserve(ids.len());
        for (task, id) in ids.iter().enumerate().filter(|(_, id)| !id.is_empty()) {
            let first = *index.exact.entry(id).or_insert(task);
            if first != task {
                index.duplicates.push((first, task));
            }
            index.prefixes.insert(prefix(id));
        }
        index
    }

    fn sorted(&self) -> &[(Vec<u8>, usize)] {
        self.sorted.get_or_init(|| {
            let mut sorted: Vec<_> = self
                .exact
                .iter()
                .map(|(id, &task)| (sort_key(id), task))
                .collect();
            sorted.sort();
            sorted
        })
    }

    /// Letter case and leading zeros may differ.
    pub fn find(&self, id: &str) -> Option<usize> {
        if let Some(&task) = self.exact.get(id) {
            return Some(task);
        }
        let wanted = sort_key(id);
        let at = self.sorted().binary_search_by(|(key, _)| key.cmp(&wanted));
        Some(self.sorted()[at.ok()?].1)
    }

    /// As [`Self::find`], but a number may also be short for an ID like the `previous` one: the `05` of "G-01, 05".
    pub fn find_after(&self, id: &str, previous: &str) -> Option<usize> {
        let found = self.find(id);
        if found.is_some() || !is_number(id) {
            return found;
        }
        let stem = previous
            .trim_end_matches(char::is_alphabetic)
            .trim_end_matches(is_digit);
        [stem, prefix(previous), "T"]
            .iter()
            .find_map(|stem| self.find(&format!("{stem}{id}")))
    }

    /// Both tasks, and those whose IDs sort between them.
    pub fn range(&self, first: usize, last: usize) -> impl Iterator<Item = usize> {
        let place = |task: usize| {
            let wanted = sort_key(&self.ids[task]);
            self.sorted().partition_point(|(key, _)| *key < wanted)
        };
        let between = self
            .sorted()
            .get(place(first)..place(last))
            .unwrap_or_default();
        [first]
            .into_iter()
            .chain(between.iter().map(|&(_, task)| task))
            .chain([last])
    }

    /// Whether a word of `list` that names no task was meant to, and so deserves a warning.
    pub fn looks_like_id(&self, word: &str, list: &str) -> bool {
        let letters = prefix(word);
        if letters.is_empty() {
            return self.prefixes.contains("") || !list.contains(char::is_alphabetic);
        }
        ids::certain_id(word).is_some()
            || (letters.len() < word.len() && self.prefixes.contains(letters))
    }
}

/// Puts `T2` before `T10`, and is the same for `T2` and `t02`.
pub fn sort_key(id: &str) -> Vec<u8> {
    let mut key = Vec::new();
    let id = half_width(id);
    let mut rest = &*id;
    while !rest.is_empty() {
        let (letters, after_letters) = split_while(rest, |c| !is_digit(c));
        let (digits, after_digits) = split_while(after_letters, is_digit);
        key.extend(letters.bytes().map(|byte| byte.to_ascii_lowercase()));
        key.push(0);
        key.extend(digits.parse::<u64>().unwrap_or(0).to_be_bytes());
        rest = after_digits;
    }
    key
}

/// A Chinese keyboard can type `Ｔ１` for `T1`.
pub fn half_width(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        return text.into();
    }
    let narrow = |c| match c {
        '！'..='～' => char::from((c as u32 - 0xfee0) as u8),
        _ => c,
    };
    text.chars().map(narrow).collect()
}
