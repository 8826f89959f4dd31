//! `history/<date>.md`: a line for each change. It is also how an ID outlives its todo.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use jiff::civil::{Date, Time};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};

use super::Place;
use crate::plan;
use crate::sys::file;

pub const ADDED: &str = "added";
pub const EDITED: &str = "edited";

/// Written as `- 08:15:02 done T001 Its title — a remark`.
#[derive(Debug)]
pub struct Entry {
    pub verb: &'static str,
    pub id: String,
    pub title: String,
    pub remark: String,
}

pub fn folder(place: &Place) -> PathBuf {
    place.beside("history")
}

pub fn append(place: &Place, now: &ZonedDateTime, entries: &[Entry]) -> Result<()> {
    let path = folder(place).join(format!("{}.md", now.date()));
    let mut log = file::open_for_append(&path)?;
    let mut lines = if log.metadata()?.len() == 0 { format!("# {}\n\n", now.date()) } else { String::new() };
    for Entry { verb, id, title, remark } in entries {
        let dash = if remark.is_empty() { "" } else { " — " };
        lines +=
            &format!("- {} {verb} {id} {}{dash}{}\n", now.strftime("%T"), plan::escape(title), plan::escape(remark));
    }
    log.write_all(lines.as_bytes()).with_context(|| format!("cannot write {}", path.display()))
}

/// Each day's file, newest first.
fn days(place: &Place) -> impl Iterator<Item = (Date, String)> {
    let dated = |path: PathBuf| Some((path.file_stem()?.to_str()?.parse::<Date>().ok()?, path));
    let mut days: Vec<_> =
        fs::read_dir(folder(place)).into_iter().flatten().flatten().filter_map(|entry| dated(entry.path())).collect();
    days.sort_unstable();
    let read = |path: &Path| String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned();
    days.into_iter().rev().map(move |(date, path)| (date, read(&path)))
}

/// A line's time, verb, ID and the rest.
fn parts(line: &str) -> Option<[&str; 4]> {
    let mut parts = line.strip_prefix("- ")?.splitn(4, ' ');
    Some([parts.next()?, parts.next()?, parts.next()?, parts.next().unwrap_or_default()])
}

/// The number of an ID of tao's own form.
pub fn number(id: &str) -> Option<u64> {
    id.strip_prefix(['T', 't'])?.parse::<u32>().ok().map(u64::from)
}

/// The highest number that a todo has had. Numbers only rise, so the search ends at the last day that added one.
pub fn highest_number(place: &Place) -> u64 {
    let mut highest = 0;
    for (_, text) in days(place) {
        let mut added = false;
        for [_, verb, id, _] in text.lines().filter_map(parts) {
            highest = highest.max(number(id).unwrap_or(0));
            added |= verb == ADDED;
        }
        if added {
            break;
        }
    }
    highest
}

/// When a command last edited this todo, if that was after `since` and left it with this title.
pub fn edited_at(place: &Place, id: &str, title: &str, since: Timestamp) -> Option<Timestamp> {
    let zone = TimeZone::system();
    days(place).take_while(|(date, _)| *date >= zone.to_datetime(since).date()).find_map(|(date, text)| {
        let [time, _, _, rest] =
            text.lines().rev().filter_map(parts).find(|[_, verb, edited, _]| *verb == EDITED && *edited == id)?;
        let at = zone.to_timestamp(date.to_datetime(time.parse::<Time>().ok()?)).ok()?;
        Some((at.as_second() >= since.as_second() && rest.starts_with(&plan::escape(title))).then_some(at))
    })?
}
