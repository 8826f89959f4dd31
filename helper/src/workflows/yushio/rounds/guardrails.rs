//! The reasons for which a loop must stop.

use std::path::Path;

use anyhow::Result;
use serde::Serialize;

use crate::sys::problem::Problem;
use crate::sys::text::{Language, say};
use crate::workflows::yushio::state::{self, Field, State};

pub const CANCEL: &str = "cancel the schedule that starts this loop, and tell the user why";

#[derive(Debug, Clone, Copy, Serialize)]
pub struct Counts {
    pub rounds: u32,
    pub max_iter: u32,
    pub no_progress: u32,
    pub max_stalls: u32,
    /// As the model has reported it.
    pub spent_usd_estimate: f64,
    pub budget_usd: Option<f64>,
}

#[derive(Debug, Clone)]
pub enum Stop {
    File,
    Blocked(String),
    MaxIter(u32),
    Budget(f64),
    Stalled(u32),
}

impl Counts {
    pub fn of(state: &State) -> Result<Self> {
        Ok(Self {
            rounds: state.count(Field::Rounds)?,
            max_iter: state.count(Field::MaxIter)?,
            no_progress: state.count(Field::NoProgress)?,
            max_stalls: state.count(Field::MaxStalls)?,
            spent_usd_estimate: state.dollars(Field::Spent)?.unwrap_or(0.0),
            budget_usd: state.dollars(Field::Budget)?,
        })
    }

    /// The limit that is spent, if one is.
    pub fn limit(&self) -> Option<Stop> {
        let limits = [
            (self.rounds >= self.max_iter).then_some(Stop::MaxIter(self.max_iter)),
            self.budget_usd
                .filter(|&budget| self.spent_usd_estimate >= budget)
                .map(Stop::Budget),
            (self.no_progress >= self.max_stalls.max(1)).then_some(Stop::Stalled(self.no_progress)),
        ];
        limits.into_iter().flatten().next()
    }
}

impl Stop {
    /// The user's own word to stop, which holds in the middle of a round too.
    pub fn by_user(root: &Path, state: &State) -> Option<Self> {
        let file = root
            .join(state::FOLDER)
            .join("STOP")
            .symlink_metadata()
            .is_ok();
        file.then_some(Self::File)
            .or_else(|| state.blocked().map(Self::Blocked))
    }

    pub fn say(&self, language: Language) -> String {
        match self {
            Self::File => {
                say!(
                    language,
                    ".yushio/STOP exists. Delete it to go on.",
                    "存在 .yushio/STOP。删除它即可继续。"
                )
            }
            Self::Blocked(why) => say!(
                language,
                "The loop is BLOCKED: {why}",
                "循环被 BLOCKED：{why}"
            ),
            Self::MaxIter(limit) => say!(
                language,
                "The round limit of {limit} is reached. Raise MAX_ITER to go on.",
                "已达到 {limit} 轮的上限。调高 MAX_ITER 即可继续。"
            ),
            Self::Budget(budget) => {
                let budget = dollars(*budget);
                say!(
                    language,
                    "The budget of {budget} is spent, by the model's estimate. Raise Budget to go on.",
                    "按模型的估算，{budget} 的预算已用完。调高 Budget 即可继续。"
                )
            }
            Self::Stalled(times) => say!(
                language,
                "Stalled: the same failure or draft came {times} times running. Mend the cause, then set No progress to 0.",
                "没有进展：同样的失败或草稿连续出现 {times} 次。排除原因后，把 No progress 改为 0。"
            ),
        }
    }

    pub fn problem(&self, language: Language) -> Problem {
        let code = match self {
            Self::File => "stopped",
            Self::Blocked(_) => "blocked",
            Self::MaxIter(_) => "max_iter",
            Self::Budget(_) => "budget",
            Self::Stalled(_) => "stalled",
        };
        Problem::new(code, self.say(language)).next(CANCEL)
    }
}

/// Keeps fractions of a cent, since many cheap rounds add up.
pub fn dollars(amount: f64) -> String {
    let text = format!("${amount:.4}");
    text.strip_suffix("00").unwrap_or(&text).to_owned()
}

/// A failure's words, less those that differ each time it comes: times, process ids, addresses, temporary files.
pub fn gist(failure: &str) -> String {
    let varies = |word: &&str| {
        let digits = word.bytes().filter(u8::is_ascii_digit).count();
        let timed = word
            .trim_end_matches(|c: char| !c.is_alphanumeric())
            .ends_with('s');
        let joined = word
            .as_bytes()
            .windows(3)
            .any(|three| matches!(three, [b'0'..=b'9', b'.' | b':', b'0'..=b'9']));
        digits >= 4
            || (digits > 0 && timed)
            || joined
            || word.contains("/tmp")
            || word.contains("/var/folders/")
    };
    let words: Vec<&str> = failure.split_whitespace().collect();
    let before_a_unit = |index: usize| {
        words.get(index + 1).is_some_and(|unit| {
            matches!(
                unit.trim_end_matches([')', ',', '.']),
                "ms" | "s" | "seconds"
            )
        })
    };
    let kept = words
        .iter()
        .enumerate()
        .filter(|(index, word)| !varies(word) && !before_a_unit(*index));
    kept.map(|(_, word)| *word).collect::<Vec<_>>().join(" ")
}

/// Whether two failures have the same gist, once the names drawn at random for each are taken as one.
pub fn differs_only_by_chance(one: &str, other: &str) -> bool {
    let (words, others) = (one.split_whitespace(), other.split_whitespace());
    let (words, others): (Vec<_>, Vec<_>) = (words.collect(), others.collect());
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
