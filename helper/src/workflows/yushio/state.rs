//! A loop's state file, such as `.yushio/loop-state.md`. People edit it, so it is the truth for what it holds and is changed line by line.

use std::ops::Range;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, bail};
use jiff::{Timestamp, ZonedDateTime};
use pulldown_cmark::{Event, Parser};
use serde::Serialize;

use super::place::{FOLDER, LoopPlace};
use super::refusals::{self, Expected};
use crate::sys::file::{Lock, Text};
use crate::sys::language;
use crate::sys::repo::Repo;
use crate::sys::text::{Language, letters, one_line};

pub const PROPOSALS: &str = ".yushio/proposals";
const TIME: &str = "%Y-%m-%d %H:%M %:z";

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
    const ALL: [Self; 4] = [Self::Inbox, Self::Watch, Self::Noise, Self::Log];

    /// In English and in Chinese.
    fn titles(self) -> [&'static str; 2] {
        match self {
            Self::Inbox => ["High priority", "高优先级"],
            Self::Watch => ["Watch list", "观察列表"],
            Self::Noise => ["Noise ignored this round", "本轮忽略的噪音"],
            Self::Log => ["Run log", "运行日志"],
        }
    }

    fn title(self, language: Language) -> &'static str {
        let [english, chinese] = self.titles();
        language.pick(english, chinese)
    }

    fn is_headed_by(self, line: &str) -> bool {
        let is_inbox = self == Self::Inbox && ["inbox", "收件箱"].contains(&&*letters(line));
        line.starts_with('#')
            && (is_inbox
                || self
                    .titles()
                    .iter()
                    .any(|title| letters(line).starts_with(&letters(title))))
    }
}

/// Marks the item of the round under way, which shares the first section with the inbox.
const IN_HAND: [&str; 2] = ["In hand:", "进行中："];

pub struct StateFile {
    pub place: LoopPlace,
    pub language: Language,
    text: Text,
}

/// Held from reading the state to writing it.
pub fn lock(root: &Path) -> Result<Lock> {
    if let Some(repo) = Repo::at(root) {
        repo.exclude(&format!("/{FOLDER}/"))?;
    }
    Lock::wait(&root.join(FOLDER).join("lock"))
}

/// The time as the state gives it: absolute, with its offset from UTC.
pub fn now() -> String {
    ZonedDateTime::now().strftime(TIME).to_string()
}

impl StateFile {
    pub fn read(place: &LoopPlace) -> Result<Option<Self>> {
        let Some(mut text) = Text::read_if_present(&place.root.join(place.state_file()))? else {
            return Ok(None);
        };
        if !text.body.contains("\r\n") {
            text.body = text.body.replace('\r', "\n");
        }
        let mut file = Self {
            place: place.clone(),
            language: Language::default(),
            text,
        };
        let words = file.get(Field::Goal).unwrap_or(&file.text.body);
        file.language = language::choose(&place.root, words)?;
        Ok(Some(file))
    }

    /// Refuses unless the file is there and describes a loop.
    pub fn require(place: &LoopPlace) -> Result<Self> {
        match Self::read(place)? {
            Some(file) if file.describes_a_loop() => Ok(file),
            file => bail!(refusals::no_loop(
                &place.command(),
                &place.state_file(),
                file.is_some(),
                &place.other_names()
            )),
        }
    }

    /// A file may hold nothing but a sweep's proposals.
    pub fn describes_a_loop(&self) -> bool {
        self.get(Field::Goal).is_some() || self.get(Field::MaxIter).is_some()
    }

    /// Changes the file under its lock. Nothing is written if `change` fails.
    pub fn edit<T>(place: &LoopPlace, change: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let _lock = lock(&place.root)?;
        let mut file = Self::require(place)?;
        let result = change(&mut file)?;
        file.write()?;
        Ok(result)
    }

    /// Where there is no file, one that has the sections and no loop yet, in the language of the user's `words`.
    pub fn read_or_start(place: &LoopPlace, words: &str) -> Result<Self> {
        if let Some(file) = Self::read(place)? {
            return Ok(file);
        }
        let language = language::choose(&place.root, words)?;
        let mut body = format!("# {}\n", language.pick("Yushio loop", "夕潮循环"));
        for section in Section::ALL {
            body += &format!("\n## {}\n", section.title(language));
        }
        Ok(Self {
            place: place.clone(),
            language,
            text: Text::new(body),
        })
    }

    pub fn write(&self) -> Result<()> {
        self.text
            .write(&self.place.root.join(self.place.state_file()))
    }

    pub fn goal(&self) -> &str {
        self.get(Field::Goal).unwrap_or_default()
    }

    /// Each line with its place, less its end.
    fn lines(&self) -> impl Iterator<Item = (usize, &str)> {
        let mut at = 0;
        self.text.body.split_inclusive('\n').map(move |line| {
            at += line.len();
            (at - line.len(), line.trim_end_matches(['\r', '\n']))
        })
    }

    /// Where the first section starts.
    fn header_end(&self) -> usize {
        let first = self.lines().find(|(_, line)| {
            Section::ALL
                .iter()
                .any(|section| section.is_headed_by(line))
        });
        first.map_or(self.text.body.len(), |(at, _)| at)
    }

    /// Where a field's value stands, on each line of the header that gives it.
    /// `BLOCKED:` counts further down too, but not a list item that merely starts with "blocked:".
    fn places(&self, field: Field) -> impl Iterator<Item = Range<usize>> {
        let end = self.header_end();
        let stops = move |line| {
            field == Field::Blocked && (item(line).is_none() || line.contains(field.label()))
        };
        self.lines()
            .filter(move |&(at, line)| at < end || stops(line))
            .filter_map(move |(at, line)| {
                let (_, value) = labelled(line).filter(|(given, _)| *given == field)?;
                Some(at + line.len() - value.len()..at + line.len())
            })
    }

    pub fn get(&self, field: Field) -> Option<&str> {
        self.places(field)
            .next()
            .map(|place| self.text.body[place].trim())
    }

    /// Like `get`, but refuses lines that disagree.
    fn only(&self, field: Field) -> Result<Option<&str>> {
        let mut values = self.places(field).map(|place| self.text.body[place].trim());
        let first = values.next();
        if values.all(|other| Some(other) == first) {
            Ok(first)
        } else {
            Err(self.unreadable(field, Expected::GivenOnce))
        }
    }

    pub fn check(&self) -> Result<Option<String>> {
        let command = command(self.only(Field::Check)?.unwrap_or_default())
            .ok_or_else(|| self.unreadable(Field::Check, Expected::Command))?;
        Ok((!["", "none", "无"].contains(&&*command.to_lowercase())).then_some(command))
    }

    pub fn since_last_run(&self) -> Option<Duration> {
        let text = self.get(Field::LastRun)?;
        let then = Timestamp::strptime(TIME, text)
            .or_else(|_| text.parse())
            .ok()?;
        Some(
            Timestamp::now()
                .duration_since(then)
                .try_into()
                .unwrap_or_default(),
        )
    }

    /// The first words after `BLOCKED:`, on its line or before the next field, heading or item of tao's.
    pub fn blocked(&self) -> Option<String> {
        self.places(Field::Blocked).find_map(|place| {
            let is_under = |line: &&str| {
                labelled(line).is_none() && rank(line) == 0 && !item(line).is_some_and(is_stamped)
            };
            let below = self.text.body[place.end..]
                .lines()
                .skip(1)
                .take_while(is_under);
            let words = below.filter(|line| !letters(line).is_empty());
            [&self.text.body[place]]
                .into_iter()
                .chain(words)
                .map(one_line)
                .find(|reason| !reason.is_empty())
        })
    }

    pub fn count(&self, field: Field) -> Result<u32> {
        self.number(field)?
            .parse()
            .map_err(|_| self.unreadable(field, Expected::WholeNumber))
    }

    /// `None` for a line that is empty or says "none".
    pub fn dollars(&self, field: Field) -> Result<Option<f64>> {
        if self.get(field).is_some_and(|value| {
            !value.starts_with('-') && ["", "none", "无"].contains(&&*letters(value))
        }) {
            return Ok(None);
        }
        let amount = self
            .number(field)?
            .parse()
            .map_err(|_| self.unreadable(field, Expected::Dollars))?;
        Ok(Some(amount))
    }

    /// The digits that a value starts with. A remark may follow them.
    fn number(&self, field: Field) -> Result<String> {
        let value = self
            .only(field)?
            .ok_or_else(|| self.unreadable(field, Expected::Number))?;
        let narrow = |c: char| {
            if ('！'..='～').contains(&c) {
                char::from((c as u32 - 0xfee0) as u8)
            } else {
                c
            }
        };
        let value = value
            .chars()
            .map(narrow)
            .skip_while(|c| "$`*~ US".contains(*c));
        // A comma is kept, so that "1,5" is refused and not read as 1.
        let digits: String = value
            .take_while(|c| c.is_ascii_digit() || ".,".contains(*c))
            .collect();
        Ok(digits.trim_end_matches(['.', ',']).to_owned())
    }

    /// A limit that cannot be read stops the loop; it never lifts the limit.
    fn unreadable(&self, field: Field, expected: Expected) -> anyhow::Error {
        let found = self.places(field).last().map(|place| {
            let line = self.text.body[..place.start].matches('\n').count() + 1;
            (line, self.text.body[place].trim())
        });
        refusals::bad_state(&self.place.state_file(), field.label(), expected, found).into()
    }

    pub fn set(&mut self, field: Field, value: &str) {
        let value = if value.is_empty() {
            String::new()
        } else {
            format!(" {value}")
        };
        let place = self.places(field).next();
        if let Some(place) = place {
            return self.text.body.replace_range(place, &value);
        }
        let newline = self.text.newline();
        let end = self.text.body[..self.header_end()].trim_end().len();
        let gap = if FIELDS.iter().any(|(other, _)| self.get(*other).is_some()) {
            ""
        } else {
            newline
        };
        self.text
            .body
            .insert_str(end, &format!("{newline}{gap}{}:{value}", field.label()));
    }

    /// From the end of a section's heading to the next heading of its rank.
    fn section(&self, section: Section) -> Option<Range<usize>> {
        let mut lines = self
            .lines()
            .skip_while(|(_, line)| !section.is_headed_by(line));
        let (at, heading) = lines.next()?;
        let ends = |line: &str| {
            (1..=rank(heading)).contains(&rank(line))
                || Section::ALL
                    .iter()
                    .any(|other| *other != section && other.is_headed_by(line))
        };
        Some(
            at + heading.len()
                ..lines
                    .find(|(_, line)| ends(line))
                    .map_or(self.text.body.len(), |(next, _)| next),
        )
    }

    /// A section's list items, less those that the user has ticked.
    pub fn items(&self, section: Section) -> Vec<String> {
        let range = self.section(section).unwrap_or_default();
        let open = self.text.body[range].lines().filter_map(open_item);
        open.map(str::to_owned).collect()
    }

    /// Ticks the section's open items whose words are chosen, and says whether there were any.
    pub fn tick(&mut self, section: Section, is_chosen: impl Fn(&str) -> bool) -> bool {
        let range = self.section(section).unwrap_or_default();
        let mut ticked = String::new();
        for line in self.text.body[range.clone()].split_inclusive('\n') {
            if open_item(line).is_some_and(&is_chosen) {
                let (bullet, rest) = line.split_at(2);
                let words = rest.trim_start().trim_start_matches("[ ]").trim_start();
                ticked += &format!("{bullet}[x] {words}");
            } else {
                ticked += line;
            }
        }
        let has_changed = ticked != self.text.body[range.clone()];
        self.text.body.replace_range(range, &ticked);
        has_changed
    }

    /// The inbox's item that is or quotes this title, whatever its case, spacing and punctuation.
    pub fn waiting(&self, title: &str) -> Option<String> {
        let parts = |text: &str| -> Vec<String> {
            text.split(['"', '·'])
                .map(letters)
                .filter(|part| !part.is_empty())
                .collect()
        };
        let title = parts(title);
        let is_it = |item: &String| {
            parts(item)
                .windows(title.len().max(1))
                .any(|run| run == title)
        };
        self.items(Section::Inbox).into_iter().find(is_it)
    }

    /// Adds an item with the time. Outside the log, one that is there already is not added again.
    pub fn add(&mut self, section: Section, text: &str) {
        let text = one_line(text);
        let is_there = |item: &String| {
            item.strip_suffix(&text)
                .is_some_and(|time| time.is_empty() || time.ends_with("· "))
        };
        if section == Section::Log || !self.items(section).iter().any(is_there) {
            let checkbox = if section == Section::Inbox {
                "[ ] "
            } else {
                ""
            };
            self.append(section, &format!("{checkbox}{} · {text}", now()));
        }
    }

    /// Names the work of the round under way, or with `None` takes that line away.
    pub fn hold(&mut self, work: Option<&str>) {
        self.remove(Section::Inbox, is_in_hand);
        if let Some(work) = work {
            self.append(
                Section::Inbox,
                &format!(
                    "{} {}",
                    self.language.pick(IN_HAND[0], IN_HAND[1]),
                    one_line(work)
                ),
            );
        }
    }

    /// Drops the noise that an earlier round noted. What the user wrote there stays.
    pub fn forget_noise(&mut self) {
        self.remove(Section::Noise, is_stamped);
    }

    fn append(&mut self, section: Section, item: &str) {
        let newline = self.text.newline();
        let range = self.section(section).unwrap_or_else(|| {
            let title = section.title(self.language);
            let start = self.text.body.len();
            self.text.body += &format!("{newline}## {title}{newline}");
            self.section(section).unwrap_or(start..start)
        });
        let filled = self.text.body[range.clone()]
            .trim_end_matches(['\r', '\n'])
            .len();
        let gap = if filled == 0 { newline } else { "" };
        self.text
            .body
            .insert_str(range.start + filled, &format!("{newline}{gap}- {item}"));
    }

    fn remove(&mut self, section: Section, unwanted: impl Fn(&str) -> bool) {
        let Some(range) = self.section(section) else {
            return;
        };
        let lines = self.text.body[range.clone()].split_inclusive('\n');
        let kept: String = lines
            .filter(|line| !line.strip_prefix("- ").is_some_and(&unwanted))
            .collect();
        // An emptied section keeps one blank line, not the two that stood around its list.
        let kept = if kept.trim().is_empty() {
            self.text.newline().repeat(2)
        } else {
            kept
        };
        self.text.body.replace_range(range, &kept);
    }
}

/// A heading's level, or 0 for any other line.
fn rank(line: &str) -> usize {
    let title = line.trim_start_matches('#');
    if title.starts_with(char::is_whitespace) {
        line.len() - title.len()
    } else {
        0
    }
}

fn item(line: &str) -> Option<&str> {
    Some(
        line.strip_prefix(['-', '*', '+'])?
            .strip_prefix(' ')?
            .trim(),
    )
}

/// The words of a list item that nobody has ticked.
fn open_item(line: &str) -> Option<&str> {
    let item = item(line)?;
    let words = item.trim_start_matches("[ ]").trim_start();
    let is_open = !item.to_lowercase().starts_with("[x]") && !is_in_hand(item);
    Some(words).filter(|words| is_open && !words.is_empty())
}

/// Whether an item starts with the time, as those that tao writes do.
fn is_stamped(item: &str) -> bool {
    item.starts_with("20") && item.contains(" · ")
}

/// A command out of its code span, which `&&` and more, or a remark in brackets, may follow.
/// `None` when anything else does, since to drop that would weaken the check.
fn command(value: &str) -> Option<String> {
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

fn is_in_hand(item: &str) -> bool {
    IN_HAND.iter().any(|mark| item.starts_with(mark))
}

/// A line of the header, however it is dressed: `MAX_ITER: 5`, `- **max iter：** 5` or `MAX_ITER = 5`.
fn labelled(line: &str) -> Option<(Field, &str)> {
    let (label, value) = line.split_once([':', '：', '='])?;
    let label = letters(label.split(['(', '（']).next()?);
    let named = |known: &str| {
        known
            .split('(')
            .next()
            .is_some_and(|known| letters(known) == label)
    };
    let (field, _) = FIELDS.iter().find(|(_, known)| named(known))?;
    Some((
        *field,
        value
            .strip_prefix("**")
            .filter(|_| line.matches("**").count() == 2)
            .unwrap_or(value),
    ))
}

/// Keeps fractions of a cent, since many cheap rounds add up.
pub fn format_dollars(amount: f64) -> String {
    let text = format!("${amount:.4}");
    text.strip_suffix("00").unwrap_or(&text).to_owned()
}
