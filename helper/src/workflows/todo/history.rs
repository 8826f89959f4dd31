//! `history/<date>.md`: a line for each change. It is also how an ID outlives its todo.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};

use super::item::Todo;
use super::settings::ListConfig;
use crate::plan::{self, PlanStatus};
use crate::sys::file;
use crate::sys::problem::Cannot;
use crate::sys::text::Language;

/// Holds the highest number given out. Git ignores it, so a stash or a checkout cannot take it back as they do history.
const MARK: &str = ".tao-todo-highest";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HistoryVerb {
    Added,
    Edited,
    Marked(PlanStatus),
}

/// In English and Chinese. A line in either is read back, since the language can change from one day to the next.
const VERBS: [(HistoryVerb, &str, &str); 7] = [
    (HistoryVerb::Added, "added", "添加"),
    (HistoryVerb::Edited, "edited", "修改"),
    (HistoryVerb::Marked(PlanStatus::Pending), "reopened", "重开"),
    (HistoryVerb::Marked(PlanStatus::Running), "started", "开始"),
    (HistoryVerb::Marked(PlanStatus::Done), "done", "完成"),
    (HistoryVerb::Marked(PlanStatus::Blocked), "blocked", "阻塞"),
    (
        HistoryVerb::Marked(PlanStatus::Cancelled),
        "cancelled",
        "取消",
    ),
];

/// A line of the history, such as `- 08:15:02 done T001 Its title — a remark`.
struct HistoryLine<'a> {
    time: &'a str,
    verb: HistoryVerb,
    id: &'a str,
    /// The title, and any remark.
    rest: &'a str,
}

impl<'a> HistoryLine<'a> {
    fn read(line: &'a str) -> Option<Self> {
        let mut parts = line.strip_prefix("- ")?.splitn(4, ' ');
        let (time, word) = (parts.next()?, parts.next()?);
        let (verb, ..) = *VERBS
            .iter()
            .find(|(_, english, chinese)| word == *english || word == *chinese)?;
        Some(Self {
            time,
            verb,
            id: parts.next()?,
            rest: parts.next().unwrap_or_default(),
        })
    }
}

/// A line to append, without its time.
pub fn entry(verb: HistoryVerb, id: &str, title: &str, remark: &str, language: Language) -> String {
    let row = VERBS.iter().find(|row| row.0 == verb);
    let verb = row.map_or("", |(_, english, chinese)| language.pick(english, chinese));
    let dash = if remark.is_empty() { "" } else { " — " };
    format!(
        "{verb} {id} {}{dash}{}",
        plan::escape(title),
        plan::escape(remark)
    )
}

/// Whether a line only says that this todo was added or started, which tells its worker nothing.
pub fn announces(line: &str, todo: &Todo) -> bool {
    HistoryLine::read(line).is_some_and(|line| {
        line.id == todo.id
            && matches!(
                line.verb,
                HistoryVerb::Added | HistoryVerb::Marked(PlanStatus::Running)
            )
    })
}

pub fn folder(config: &ListConfig) -> PathBuf {
    config.beside("history")
}

pub fn append(config: &ListConfig, entries: &[String]) -> Result<()> {
    let now = ZonedDateTime::now();
    let path = folder(config).join(format!("{}.md", now.date()));
    let mut log = file::open_for_append(&path)?;
    let mut lines = String::new();
    if log.metadata()?.len() == 0 {
        lines = format!("# {}\n\n", now.date());
    }
    for entry in entries {
        lines += &format!("- {} {entry}\n", now.strftime("%T"));
    }
    log.write_all(lines.as_bytes())
        .with_context(|| Cannot::Write.at(&path))
}

/// Each day's file, newest first.
fn days(config: &ListConfig) -> impl Iterator<Item = (Date, String)> {
    let mut days = BTreeMap::new();
    for entry in fs::read_dir(folder(config)).into_iter().flatten().flatten() {
        let path = entry.path();
        if let Ok(date) = path
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .parse()
        {
            days.insert(date, path);
        }
    }
    let read = |path| String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned();
    days.into_iter()
        .rev()
        .map(move |(date, path)| (date, read(path)))
}

/// The number of an ID of tao's own form.
pub fn number(id: &str) -> Option<u32> {
    id.strip_prefix(['T', 't'])?.parse().ok()
}

pub fn mark(config: &ListConfig) -> u32 {
    let text = fs::read_to_string(config.beside(MARK)).unwrap_or_default();
    text.trim().parse().unwrap_or(0)
}

/// Only for the holder of the list's lock.
pub fn raise_mark(config: &ListConfig, number: u32) -> Result<()> {
    if number > mark(config) {
        file::write_derived(&config.beside(MARK), format!("{number}\n"))?;
    }
    Ok(())
}

/// The highest number that a todo has had. Numbers only rise, so the search ends at the last day that added one.
pub fn highest_number(config: &ListConfig) -> u32 {
    let mut highest = mark(config);
    for (_, text) in days(config) {
        let mut added = false;
        for line in text.lines().filter_map(HistoryLine::read) {
            highest = highest.max(number(line.id).unwrap_or(0));
            added |= line.verb == HistoryVerb::Added;
        }
        if added {
            break;
        }
    }
    highest
}

/// Something that was done to a todo's ID.
struct PastChange {
    at: Timestamp,
    verb: HistoryVerb,
    /// Whether it left the todo with the title that it has now.
    has_its_title: bool,
}

/// Those from `since` on, newest first.
fn changes(config: &ListConfig, todo: &Todo, since: Timestamp) -> Vec<PastChange> {
    let (zone, title) = (TimeZone::system(), plan::escape(&todo.title));
    let mut changes = Vec::new();
    for (date, text) in days(config).take_while(|(date, _)| *date >= zone.to_datetime(since).date())
    {
        for line in text.lines().rev().filter_map(HistoryLine::read) {
            if line.id.eq_ignore_ascii_case(&todo.id)
                && let Ok(at) = line
                    .time
                    .parse()
                    .and_then(|time| zone.to_timestamp(date.to_datetime(time)))
                && at.as_second() >= since.as_second()
            {
                changes.push(PastChange {
                    at,
                    verb: line.verb,
                    has_its_title: line.rest == title
                        || line.rest.starts_with(&format!("{title} — ")),
                });
            }
        }
    }
    changes
}

/// Whether the last line about this todo's ID gives its title.
pub fn knows(config: &ListConfig, todo: &Todo) -> bool {
    let changes = changes(config, todo, Timestamp::UNIX_EPOCH);
    changes.first().is_some_and(|last| last.has_its_title)
}

/// When a command last edited this todo, if that was after `since` and left it with its title.
pub fn edited_at(config: &ListConfig, todo: &Todo, since: Timestamp) -> Option<Timestamp> {
    let mut changes = changes(config, todo, since).into_iter();
    let last = changes.find(|change| change.verb == HistoryVerb::Edited)?;
    last.has_its_title.then_some(last.at)
}

/// When a command undid a closing or a reopening that was itself made after `since`.
pub fn turned_back_at(config: &ListConfig, todo: &Todo, since: Timestamp) -> Option<Timestamp> {
    let mut turned = None;
    for change in changes(config, todo, since) {
        if let HistoryVerb::Marked(status) = change.verb {
            if status.is_closed() != todo.status.is_closed() {
                return turned;
            }
            turned = Some(change.at);
        }
    }
    None
}
