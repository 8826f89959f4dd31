//! How long ago something happened, and whether that is recent enough.

use std::fmt;

use jiff::Timestamp;
use serde::Serialize;

use crate::sys::text::{Phrase, phrase};

/// What was active within a window, a row to a line.
#[derive(Serialize)]
pub struct ActiveList<T>(pub Vec<T>);

impl<T> Default for ActiveList<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: fmt::Display> fmt::Display for ActiveList<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|row| writeln!(f, "{row}"))
    }
}

/// A stretch of time that ends now. The default has no start.
#[derive(Debug, Clone, Copy, Default)]
pub struct Window {
    seconds: Option<i64>,
}

impl Window {
    /// Reads `30m`, `4h`, `7d`, `2w` or `all`.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim().to_lowercase();
        if ["all", "any", "none", "*", ""].contains(&text.as_str()) {
            return Some(Self::default());
        }
        let units = [('m', 60), ('h', 3600), ('d', 86_400), ('w', 604_800)];
        let (count, unit) = units
            .into_iter()
            .find_map(|(letter, unit)| Some((text.strip_suffix(letter)?, unit)))?;
        Some(Self {
            seconds: Some(i64::from(count.trim().parse::<u32>().ok()?) * unit),
        })
    }

    pub(super) fn holds(self, moment: Option<Timestamp>) -> bool {
        self.seconds
            .is_none_or(|limit| moment.is_some_and(|moment| seconds_since(moment) <= limit))
    }
}

pub fn age(moment: Option<Timestamp>) -> Phrase {
    let (count, letter, unit) = match moment.map(seconds_since) {
        None => return phrase!("unknown", "未知"),
        Some(seconds @ ..60) => (seconds, 's', "秒"),
        Some(seconds @ ..3570) => ((seconds + 30) / 60, 'm', "分钟"),
        Some(seconds @ ..171_000) => ((seconds + 1800) / 3600, 'h', "小时"),
        Some(seconds) => ((seconds + 43_200) / 86_400, 'd', "天"),
    };
    phrase!("{count}{letter} ago", "{count} {unit}前")
}

/// In UTC, to the second.
pub fn iso(moment: Timestamp) -> String {
    format!("{moment:.0}")
}

pub fn milliseconds(moment: Option<Timestamp>) -> i64 {
    moment.map_or(0, Timestamp::as_millisecond)
}

fn seconds_since(moment: Timestamp) -> i64 {
    (Timestamp::now().as_second() - moment.as_second()).max(0)
}
