//! Telling whether a round that got nowhere only repeats the one before it.

use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use crate::engine::{self, Run};
use crate::model::{Failure, Stall, Task};
use crate::sys::text::{Language, digest};

/// What the task's round would have in common with a repeat of it.
pub fn left_by(run: &Run, task: &Task) -> Result<Stall> {
    if task.is_landed() {
        return Ok(Stall::default());
    }
    let failure = match task.failures.last() {
        None => String::new(),
        Some(Failure::Check(receipt)) if !receipt.failing.is_empty() => receipt.failing.join(" "),
        Some(failure) => format!(
            "{} {}",
            failure.remark(Language::En).text,
            failure.evidence()
        ),
    };
    let mut digests = vec![digest(&gist(&failure))];
    if let Some(attempt) = task.kept_attempt() {
        let diff = engine::attempt_diff(run, attempt)?;
        // "B" starts git's line for a binary file.
        let changed: String = diff
            .lines()
            .filter(|line| line.starts_with(['+', '-', 'B']))
            .collect();
        digests.push(digest(&changed));
    }
    Ok(Stall { digests, failure })
}

pub fn is_repeat(stall: &Stall, earlier: &Stall) -> bool {
    stall
        .digests
        .iter()
        .any(|one| earlier.digests.contains(one))
        || differs_only_by_chance(&stall.failure, &earlier.failure)
}

/// A failure's words, less those that differ each time it comes: times, process ids, addresses, temporary files.
fn gist(failure: &str) -> String {
    static VARIES: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?x)
              ([0-9].*){4}             # an id or an address
            | [0-9].*s[^\pL\pN]*$      # a duration
            | [0-9][.:][0-9]           # a time or a fraction
            | /tmp | /var/folders/";
        Regex::new(pattern).unwrap()
    });
    let is_unit = |word: &&str| {
        matches!(
            word.trim_end_matches([')', ',', '.']),
            "ms" | "s" | "seconds"
        )
    };
    let (mut words, mut kept) = (failure.split_whitespace().peekable(), Vec::new());
    while let Some(word) = words.next() {
        if !VARIES.is_match(word) && !words.peek().is_some_and(is_unit) {
            kept.push(word);
        }
    }
    kept.join(" ")
}

/// Whether two failures have the same gist, once the names drawn at random for each are taken as one.
fn differs_only_by_chance(one: &str, other: &str) -> bool {
    let [words, others] = [one, other].map(|failure| Vec::from_iter(failure.split_whitespace()));
    let kept = words
        .iter()
        .zip(&others)
        .filter(|(word, other)| !are_draws(word, other));
    let (one, other): (Vec<&str>, Vec<&str>) = kept.unzip();
    words.len() == others.len() && gist(&one.join(" ")) == gist(&other.join(" "))
}

/// Two draws of a name are as long as each other, and differ in several places by a jumble of cases and digits.
fn are_draws(one: &str, other: &str) -> bool {
    let changed: Vec<u8> = one
        .bytes()
        .zip(other.bytes())
        .filter(|(a, b)| a != b)
        .flat_map(<[u8; 2]>::from)
        .collect();
    let kinds = [
        u8::is_ascii_lowercase,
        u8::is_ascii_uppercase,
        u8::is_ascii_digit,
    ];
    // The first pair is passed over, since any word may start with a capital.
    let is_jumble = kinds
        .iter()
        .filter(|kind| changed.iter().skip(2).any(kind))
        .count()
        > 1;
    one.len() == other.len() && changed.len() / 2 >= 4 && is_jumble
}

#[cfg(test)]
mod tests {
    use super::{differs_only_by_chance, gist};

    #[test]
    fn random_names_are_told_from_words() {
        let is_same = |one, other| {
            differs_only_by_chance(
                &format!("FAIL {one} in 1.5s"),
                &format!("FAIL {other} in 2s"),
            )
        };
        for (one, other) in [
            ("id=qwerty", "id=Zk3Pxa"),
            ("id=a1b2cs", "id=HHbnTe"),
            ("job-fe0ab", "job-1cd9e"),
        ] {
            assert!(is_same(one, other), "{one} {other}");
        }
        for (one, other) in [
            ("Alpha", "Bravo"),
            ("testLoad", "testSave"),
            ("ERROR", "PANIC"),
            ("a", "a b"),
            ("3", "4"),
        ] {
            assert!(!is_same(one, other), "{one} {other}");
        }
    }

    #[test]
    fn a_failure_is_the_same_whenever_it_comes() {
        assert_eq!(
            gist("1 failed in 0.31s (12 ms) at 08:15:02 /tmp/a"),
            gist("1 failed in 2.5s (7 ms) at 09:00:00 /tmp/b")
        );
        assert_ne!(gist("expected 3, got 4"), gist("expected 3, got 5"));
    }
}
