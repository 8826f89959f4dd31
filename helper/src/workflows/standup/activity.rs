//! How long ago something happened, and whether that is recent enough.

use std::fmt;

use jiff::{Span, Timestamp, ZonedDateTime};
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

/// A stretch of time that ends now, by its start. The default has none.
#[derive(Debug, Clone, Copy, Default)]
pub struct Window(Option<Timestamp>);

impl Window {
    /// Reads `30m`, `4h`, `7d`, `2w` or `all`.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim().to_lowercase();
        if ["all", "any", "none", "*", ""].contains(&text.as_str()) {
            return Some(Self(None));
        }
        let length: Span = text.parse().ok()?;
        let start = ZonedDateTime::now().checked_sub(length.abs()).ok()?;
        Some(Self(Some(start.timestamp())))
    }

    /// An unknown moment is only in a window that has no start.
    pub(super) fn holds(self, moment: Option<Timestamp>) -> bool {
        moment >= self.0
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
