//! What one line of a loop's state file says, however a person has dressed it.

use pulldown_cmark::{Event, Parser};
use serde::Serialize;

use crate::plan::half_width;
use crate::syntax::scan::split_while;
use crate::sys::text::{Language, letters};

/// Marks the item of the round under way, which shares the first section with the inbox.
pub const IN_HAND: [&str; 2] = ["In hand:", "进行中："];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Field {
    Goal,
    Check,
    LastRun,
    Budget,
    Spent,
    Blocked,
    MaxIter,
    Rounds,
    MaxStalls,
    NoProgress,
}

/// The header's lines, in order.
const FIELDS: [(Field, &str); 10] = [
    (Field::Goal, "Goal"),
    (Field::Check, "Check"),
    (Field::LastRun, "Last run"),
    (Field::Budget, "Budget"),
    (Field::Spent, "Spent (estimate)"),
    (Field::Blocked, "BLOCKED"),
    (Field::MaxIter, "MAX_ITER"),
    (Field::Rounds, "Rounds"),
    (Field::MaxStalls, "MAX_STALLS"),
    (Field::NoProgress, "No progress"),
];

impl Field {
    pub fn label(self) -> &'static str {
        FIELDS[self as usize].1
    }

    /// Whether a line gives any field.
    pub fn is_given_on(line: &str) -> bool {
        FIELDS
            .iter()
            .any(|(field, _)| labelled(line, *field).is_some())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Section {
    /// High priority: waiting for the user, and not retried
    Inbox,
    /// To look at again
    Watch,
    /// Ignored this round
    Noise,
    /// The run log
    Log,
}

impl Section {
    pub const ALL: [Self; 4] = [Self::Inbox, Self::Watch, Self::Noise, Self::Log];

    pub fn title(self, language: Language) -> &'static str {
        match self {
            Self::Inbox => language.pick("High priority", "高优先级"),
            Self::Watch => language.pick("Watch list", "观察列表"),
            Self::Noise => language.pick("Noise ignored this round", "本轮忽略的噪音"),
            Self::Log => language.pick("Run log", "运行日志"),
        }
    }

    /// The section that a line is the heading of, in either language.
    pub fn headed_by(line: &str) -> Option<Self> {
        let words = letters(line.strip_prefix('#')?);
        if words == "inbox" || words == "收件箱" {
            return Some(Self::Inbox);
        }
        Self::ALL.into_iter().find(|section| {
            let has_title = |language| words.starts_with(&letters(section.title(language)));
            has_title(Language::En) || has_title(Language::Zh)
        })
    }
}

/// The rest of the line, if it starts with the field's label: `MAX_ITER: 5`, `- **max iter：** 5` or `MAX_ITER = 5`.
pub fn labelled(line: &str, field: Field) -> Option<&str> {
    let name = |label: &str| label.split(['(', '（']).next().map(letters);
    let (label, value) = line.split_once([':', '：', '='])?;
    let after_bold = value
        .strip_prefix("**")
        .filter(|_| line.matches("**").count() == 2);
    (name(label) == name(field.label())).then_some(after_bold.unwrap_or(value))
}

/// The number that a value starts with, in ASCII. A remark may follow it.
pub fn leading_digits(value: &str) -> String {
    let value = half_width(value);
    let value = value.trim_start_matches(|c| "$`*~ US".contains(c));
    // A comma is kept, so that "1,5" is refused and not read as 1.
    let (digits, _) = split_while(value, |c| "0123456789.,".contains(c));
    digits.trim_end_matches(['.', ',']).to_owned()
}

/// A heading's level, or 0 for any other line.
pub fn rank(line: &str) -> usize {
    let title = line.trim_start_matches('#');
    if title.starts_with(char::is_whitespace) {
        line.len() - title.len()
    } else {
        0
    }
}

pub fn item(line: &str) -> Option<&str> {
    Some(
        line.strip_prefix(['-', '*', '+'])?
            .strip_prefix(' ')?
            .trim(),
    )
}

/// The words of a list item that nobody has ticked.
pub fn open_item(line: &str) -> Option<&str> {
    let item = item(line)?;
    let words = item.trim_start_matches("[ ]").trim_start();
    let is_open = !item.to_lowercase().starts_with("[x]") && !is_in_hand(item);
    Some(words).filter(|words| is_open && !words.is_empty())
}

/// Whether an item starts with the time, as those that tao writes do.
pub fn is_stamped(item: &str) -> bool {
    item.starts_with("20") && item.contains(" · ")
}

/// A command out of its code span, which `&&` and more, or a remark in brackets, may follow.
/// `None` when anything else does, since to drop that would weaken the check.
pub fn command(value: &str) -> Option<String> {
    if !value.starts_with('`') {
        return Some(value.to_owned());
    }
    let (Event::Code(code), span) = Parser::new(value).into_offset_iter().nth(1)? else {
        return None;
    };
    let rest = value[span.end..].trim();
    if let Some(more) = rest.strip_prefix("&&") {
        return Some(format!("{code} && {}", command(more.trim())?));
    }
    let is_remark =
        rest.starts_with(['(', '（']) && rest.ends_with([')', '）']) && !rest.contains('`');
    (rest.is_empty() || is_remark).then(|| code.to_string())
}

pub fn is_in_hand(item: &str) -> bool {
    IN_HAND.iter().any(|mark| item.starts_with(mark))
}
