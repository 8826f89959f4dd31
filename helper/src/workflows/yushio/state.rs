//! A loop's state file, such as `.yushio/loop-state.md`. People edit it, so it is the truth for what it holds and is changed line by line.

use std::ops::Range;
use std::path::Path;
use std::str::FromStr;

use anyhow::{Result, bail};
use jiff::{Timestamp, ZonedDateTime};

use super::lines::{self, Field, IN_HAND, Section, is_stamped, item, labelled, open_item, rank};
use super::place::{FOLDER, LoopPlace};
use super::refusals;
use crate::syntax::scan::before;
use crate::sys::file::{Lock, Text};
use crate::sys::language;
use crate::sys::repo::Repo;
use crate::sys::text::{Language, Phrase, letters, one_line, phrase};

pub const PROPOSALS: &str = ".yushio/proposals";
const TIME: &str = "%Y-%m-%d %H:%M %:z";
/// What a person writes for a check or a budget that they do not want.
const NONE: [&str; 3] = ["", "none", "无"];

pub struct StateFile {
    pub place: LoopPlace,
    pub language: Language,
    /// As it was read, for its encoding and line end.
    text: Text,
    /// Each with its end.
    lines: Vec<String>,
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
        let Some(text) = Text::read_if_present(&place.root.join(place.state_file()))? else {
            return Ok(None);
        };
        let mut file = Self::new(place, text);
        let words = file.get(Field::Goal).unwrap_or(&file.text.body);
        file.language = language::choose(&place.root, words)?;
        Ok(Some(file))
    }

    fn new(place: &LoopPlace, mut text: Text) -> Self {
        // A line that a script has appended makes a file with bare CRs a mixed one.
        if !text.body.contains("\r\n") {
            text.body = text.body.replace('\r', "\n");
        }
        if !text.body.ends_with('\n') {
            text.body += text.newline();
        }
        Self {
            place: place.clone(),
            language: Language::default(),
            lines: text.body.split_inclusive('\n').map(str::to_owned).collect(),
            text,
        }
    }

    /// Where there is no file, one that has the sections and no loop yet, in the language of the user's `words`.
    pub fn read_or_start(place: &LoopPlace, words: &str) -> Result<Self> {
        if let Some(file) = Self::read(place)? {
            return Ok(file);
        }
        let language = language::choose(&place.root, words)?;
        let mut file = Self::new(
            place,
            Text::new(language.pick("# Yushio loop", "# 夕潮循环")),
        );
        file.language = language;
        for section in Section::ALL {
            file.add_heading(section);
        }
        Ok(file)
    }

    /// Refuses unless the file is there and describes a loop.
    pub fn require(place: &LoopPlace) -> Result<Self> {
        match Self::read(place)? {
            Some(file) if file.describes_a_loop() => Ok(file),
            file => bail!(refusals::no_loop(place, file.is_some())),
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

    pub fn write(&mut self) -> Result<()> {
        self.text.body = self.lines.concat();
        self.text
            .write(&self.place.root.join(self.place.state_file()))
    }

    // The header

    /// The line on which the first section starts.
    fn header_end(&self) -> usize {
        let is_in_header = |line: &&String| Section::headed_by(line).is_none();
        self.lines.iter().take_while(is_in_header).count()
    }

    /// Each line of the header that gives a field, with what follows its label.
    /// `BLOCKED:` counts further down too, but not a list item that merely starts with "blocked:".
    fn values(&self, field: Field) -> Vec<(usize, &str)> {
        let (header_end, mut values) = (self.header_end(), Vec::new());
        for (index, line) in self.lines.iter().enumerate() {
            let counts_anywhere =
                field == Field::Blocked && (item(line).is_none() || line.contains(field.label()));
            if index < header_end || counts_anywhere {
                values.extend(labelled(line, field).map(|value| (index, value)));
            }
        }
        values
    }

    pub fn get(&self, field: Field) -> Option<&str> {
        Some(self.values(field).first()?.1.trim())
    }

    /// Like `get`, but refuses lines that disagree, and gives nothing for one that is missing.
    fn only(&self, field: Field) -> Result<&str> {
        let first = self.get(field).unwrap_or_default();
        if self
            .values(field)
            .iter()
            .any(|(_, other)| other.trim() != first)
        {
            bail!(self.unreadable(field, phrase!("given once", "只出现一次")));
        }
        Ok(first)
    }

    pub fn goal(&self) -> &str {
        self.get(Field::Goal).unwrap_or_default()
    }

    pub fn check(&self) -> Result<Option<String>> {
        let Some(command) = lines::command(self.only(Field::Check)?) else {
            let expected = phrase!(
                "one command in one code span",
                "是写在一对反引号里的一条命令"
            );
            bail!(self.unreadable(Field::Check, expected));
        };
        Ok((!NONE.contains(&&*command.to_lowercase())).then_some(command))
    }

    pub fn last_run(&self) -> Option<Timestamp> {
        let text = self.get(Field::LastRun)?;
        Timestamp::strptime(TIME, text)
            .or_else(|_| text.parse())
            .ok()
    }

    /// The first words after `BLOCKED:`, on its line or before the next field, heading or item of tao's.
    pub fn blocked(&self) -> Option<String> {
        let is_under = |line: &&String| {
            !Field::is_given_on(line) && rank(line) == 0 && !item(line).is_some_and(is_stamped)
        };
        for (index, value) in self.values(Field::Blocked) {
            if !value.trim().is_empty() {
                return Some(one_line(value));
            }
            let mut under = self.lines[index + 1..].iter().take_while(is_under);
            if let Some(words) = under.find(|line| !letters(line).is_empty()) {
                return Some(one_line(words));
            }
        }
        None
    }

    pub fn count(&self, field: Field) -> Result<u32> {
        self.number(field, phrase!("a whole number", "是整数"))
    }

    /// `None` for a line that is empty or says "none".
    pub fn dollars(&self, field: Field) -> Result<Option<f64>> {
        let is_none = |value: &str| !value.starts_with('-') && NONE.contains(&&*letters(value));
        if self.get(field).is_some_and(is_none) {
            return Ok(None);
        }
        self.number(
            field,
            phrase!("dollars, such as $5.00", "是美元金额，如 $5.00"),
        )
        .map(Some)
    }

    fn number<T: FromStr>(&self, field: Field, expected: Phrase) -> Result<T> {
        let number = lines::leading_digits(self.only(field)?).parse();
        number.map_err(|_| self.unreadable(field, expected))
    }

    /// A limit that cannot be read stops the loop; it never lifts the limit.
    fn unreadable(&self, field: Field, expected: Phrase) -> anyhow::Error {
        let found = self
            .values(field)
            .pop()
            .map(|(index, value)| (index + 1, value.trim()));
        refusals::bad_state(&self.place.state_file(), field.label(), expected, found).into()
    }

    pub fn set(&mut self, field: Field, value: &str) {
        match self.values(field).first() {
            Some(&(index, old)) => {
                let label = before(&self.lines[index], old);
                self.lines[index] = self.line(&format!("{label} {value}"));
            }
            None => self.insert_above(self.header_end(), &format!("{}: {value}", field.label())),
        }
    }

    // The sections

    /// The lines from below a section's heading to the next heading of its rank. A section that is missing has `0..0`.
    fn section(&self, section: Section) -> Range<usize> {
        let is_heading = |line: &String| Section::headed_by(line) == Some(section);
        let Some(heading) = self.lines.iter().position(is_heading) else {
            return 0..0;
        };
        let is_inside = |line: &&String| {
            !(1..=rank(&self.lines[heading])).contains(&rank(line))
                && Section::headed_by(line).is_none_or(|other| other == section)
        };
        let start = heading + 1;
        start..start + self.lines[start..].iter().take_while(is_inside).count()
    }

    /// A section's list items, less those that the user has ticked.
    pub fn items(&self, section: Section) -> Vec<String> {
        let lines = self.lines[self.section(section)].iter();
        lines
            .filter_map(|line| Some(open_item(line)?.to_owned()))
            .collect()
    }

    /// Ticks one of the section's [`Self::items`].
    pub fn tick(&mut self, section: Section, item: &str) {
        for index in self.section(section) {
            if open_item(&self.lines[index]) == Some(item) {
                let bullet = &self.lines[index][..1];
                self.lines[index] = self.line(&format!("{bullet} [x] {item}"));
            }
        }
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
        self.remove(Section::Inbox, lines::is_in_hand);
        if let Some(work) = work.map(one_line) {
            let mark = self.language.pick(IN_HAND[0], IN_HAND[1]);
            self.append(Section::Inbox, &format!("{mark} {work}"));
        }
    }

    /// Drops the noise that an earlier round noted. What the user wrote there stays.
    pub fn forget_noise(&mut self) {
        self.remove(Section::Noise, is_stamped);
    }

    fn append(&mut self, section: Section, item: &str) {
        if self.section(section).end == 0 {
            self.add_heading(section);
        }
        self.insert_above(self.section(section).end, &format!("- {item}"));
    }

    fn remove(&mut self, section: Section, is_unwanted: fn(&str) -> bool) {
        let range = self.section(section);
        let mut kept = self.lines[range.clone()].to_vec();
        kept.retain(|line| !line.strip_prefix("- ").is_some_and(is_unwanted));
        // An emptied section keeps one blank line, not the two that stood around its list.
        if kept.concat().trim().is_empty() {
            kept.truncate(1);
        }
        self.lines.splice(range, kept);
    }

    fn add_heading(&mut self, section: Section) {
        let heading = format!("## {}", section.title(self.language));
        self.lines.extend([self.line(""), self.line(&heading)]);
    }

    /// Adds a line after the last one above `end` that is not blank. A heading gets a blank line below it.
    fn insert_above(&mut self, end: usize, text: &str) {
        let last = self.lines[..end]
            .iter()
            .rposition(|line| !line.trim().is_empty());
        let at = last.map_or(0, |last| last + 1);
        self.lines.insert(at, self.line(text));
        if last.is_some_and(|last| rank(&self.lines[last]) > 0) {
            self.lines.insert(at, self.line(""));
        }
    }

    fn line(&self, text: &str) -> String {
        text.trim_end().to_owned() + self.text.newline()
    }
}

/// Keeps fractions of a cent, since many cheap rounds add up.
pub fn format_dollars(amount: f64) -> String {
    let text = format!("${amount:.4}");
    text.strip_suffix("00").unwrap_or(&text).to_owned()
}
