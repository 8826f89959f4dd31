//! `history/<date>.md`: a line for each change. It is also how an ID outlives its todo.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use jiff::civil::{Date, Time};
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

/// Written as `- 08:15:02 done T001 Its title — a remark`.
#[derive(Debug)]
pub struct HistoryLine {
    pub verb: HistoryVerb,
    pub id: String,
    pub title: String,
    pub remark: String,
}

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

impl HistoryVerb {
    fn read(word: &str) -> Option<Self> {
        let row = VERBS
            .iter()
            .find(|(_, english, chinese)| word == *english || word == *chinese);
        row.map(|(verb, ..)| *verb)
    }

    fn say(self, language: Language) -> &'static str {
        let row = VERBS.iter().find(|(verb, ..)| *verb == self);
        row.map_or("", |(_, english, chinese)| language.pick(english, chinese))
    }
}

/// Whether a line only says that this todo was added or started, which tells its worker nothing.
pub fn announces(line: &str, todo: &Todo) -> bool {
    parts(line).is_some_and(|[_, verb, id, _]| {
        id == todo.id
            && matches!(
                HistoryVerb::read(verb),
                Some(HistoryVerb::Added | HistoryVerb::Marked(PlanStatus::Running))
            )
    })
}

pub fn folder(config: &ListConfig) -> PathBuf {
    config.beside("history")
}

pub fn append(config: &ListConfig, language: Language, entries: &[HistoryLine]) -> Result<()> {
    let now = ZonedDateTime::now();
    let path = folder(config).join(format!("{}.md", now.date()));
    let mut log = file::open_for_append(&path)?;
    let mut lines = if log.metadata()?.len() == 0 {
        format!("# {}\n\n", now.date())
    } else {
        String::new()
    };
    for HistoryLine {
        verb,
        id,
        title,
        remark,
    } in entries
    {
        let verb = verb.say(language);
        let dash = if remark.is_empty() { "" } else { " — " };
        lines += &format!(
            "- {} {verb} {id} {}{dash}{}\n",
            now.strftime("%T"),
            plan::escape(title),
            plan::escape(remark)
        );
    }
    log.write_all(lines.as_bytes())
        .with_context(|| Cannot::Write.at(&path))
}

/// Each day's file, newest first.
fn days(config: &ListConfig) -> impl Iterator<Item = (Date, String)> {
    let dated = |path: PathBuf| Some((path.file_stem()?.to_str()?.parse::<Date>().ok()?, path));
    let mut days: Vec<_> = fs::read_dir(folder(config))
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|entry| dated(entry.path()))
        .collect();
    days.sort_unstable();
    let read =
        |path: &Path| String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned();
    days.into_iter()
        .rev()
        .map(move |(date, path)| (date, read(&path)))
}

/// A line's time, verb, ID and the rest.
fn parts(line: &str) -> Option<[&str; 4]> {
    let mut parts = line.strip_prefix("- ")?.splitn(4, ' ');
    Some([
        parts.next()?,
        parts.next()?,
        parts.next()?,
        parts.next().unwrap_or_default(),
    ])
}

/// The number of an ID of tao's own form.
pub fn number(id: &str) -> Option<u64> {
    id.strip_prefix(['T', 't'])?
        .parse::<u32>()
        .ok()
        .map(u64::from)
}

pub fn mark(config: &ListConfig) -> u64 {
    fs::read_to_string(config.beside(MARK))
        .ok()
        .and_then(|text| text.trim().parse::<u32>().ok())
        .map_or(0, u64::from)
}

/// Only for the holder of the list's lock.
pub fn raise_mark(config: &ListConfig, number: u64) -> Result<()> {
    if number > mark(config) {
        file::write_derived(&config.beside(MARK), format!("{number}\n"))
    } else {
        Ok(())
    }
}

/// The highest number that a todo has had. Numbers only rise, so the search ends at the last day that added one.
pub fn highest_number(config: &ListConfig) -> u64 {
    let mut highest = mark(config);
    for (_, text) in days(config) {
        let mut added = false;
        for [_, verb, id, _] in text.lines().filter_map(parts) {
            highest = highest.max(number(id).unwrap_or(0));
            added |= HistoryVerb::read(verb) == Some(HistoryVerb::Added);
        }
        if added {
            break;
        }
    }
    highest
}

/// What was done to a todo from `since` on, newest first: the time, the verb and the rest of the line.
fn changes(
    config: &ListConfig,
    id: &str,
    since: Timestamp,
) -> impl Iterator<Item = (Timestamp, HistoryVerb, String)> {
    let zone = TimeZone::system();
    let first_day = zone.to_datetime(since).date();
    let of_day = move |(date, text): (Date, String)| {
        let read = |[time, verb, _, rest]: [&str; 4]| {
            let at = zone
                .to_timestamp(date.to_datetime(time.parse::<Time>().ok()?))
                .ok()?;
            let verb = HistoryVerb::read(verb)?;
            (at.as_second() >= since.as_second()).then(|| (at, verb, rest.to_owned()))
        };
        let own = text
            .lines()
            .rev()
            .filter_map(parts)
            .filter(|[_, _, named, _]| named.eq_ignore_ascii_case(id));
        own.filter_map(read).collect::<Vec<_>>()
    };
    days(config)
        .take_while(move |(date, _)| *date >= first_day)
        .flat_map(of_day)
}

fn names(rest: &str, title: &str) -> bool {
    rest.strip_prefix(&plan::escape(title))
        .is_some_and(|remark| remark.is_empty() || remark.starts_with(" — "))
}

/// Whether the last line about this todo's ID gives its title.
pub fn knows(config: &ListConfig, todo: &Todo) -> bool {
    changes(config, &todo.id, Timestamp::UNIX_EPOCH)
        .next()
        .is_some_and(|(_, _, rest)| names(&rest, &todo.title))
}

/// When a command last edited this todo, if that was after `since` and left it with its title.
pub fn edited_at(config: &ListConfig, todo: &Todo, since: Timestamp) -> Option<Timestamp> {
    let (at, _, rest) =
        changes(config, &todo.id, since).find(|(_, verb, _)| *verb == HistoryVerb::Edited)?;
    names(&rest, &todo.title).then_some(at)
}

/// When a command undid a closing or a reopening that was itself made after `since`.
pub fn turned_back_at(config: &ListConfig, todo: &Todo, since: Timestamp) -> Option<Timestamp> {
    let mut turned = None;
    for (at, verb, _) in changes(config, &todo.id, since) {
        let HistoryVerb::Marked(status) = verb else {
            continue;
        };
        if status.is_closed() != todo.status.is_closed() {
            return turned;
        }
        turned = Some(at);
    }
    None
}
