//! Reading a status as one file means it, and spelling one as that file would.

use super::marks::{checkbox, leading_mark, split_mark};
use super::markup::{self, bare, bracketed, is_emoji, is_padding};
use super::task::PlanStatus::{self, Blocked, Cancelled, Done, Pending, Running};
use super::{ids, words};
use crate::syntax::scan::{before, is_digit, split_while};
use crate::sys::text::{Language, is_han};

/// How one file writes statuses.
#[derive(Debug, Clone, Default)]
pub struct Dialect {
    /// The marks that the file defines for itself, each as [`symbol_of`] gives it.
    legend: Vec<(String, PlanStatus)>,
    /// In the task lists of the Kiro editor, `[-]` is running and not cancelled.
    pub is_kiro: bool,
    /// The first spelling that the file uses for each status in a cell or field.
    spellings: Vec<(PlanStatus, String)>,
    pub language: Language,
}

#[derive(Clone, Copy, PartialEq)]
pub enum StatusReading<'a> {
    /// Nothing, a dash or an empty box.
    Blank,
    /// With the mark and word that say so, less any remark.
    Known(PlanStatus, &'a str),
    Unknown,
}

impl Dialect {
    pub fn read<'a>(&self, text: &'a str) -> StatusReading<'a> {
        let text = bare(text.strip_prefix("- ").unwrap_or(text)).trim_start_matches('~');
        if text.is_empty() || (words::NOTHING.has(text) && !words::STATUS.has(text)) {
            return StatusReading::Blank;
        }
        let (mark, after_mark) = split_mark(text);
        let words =
            after_mark.trim_start_matches(|c| is_padding(c) || (mark.is_empty() && c == '['));
        let (by_word, rest) = leading_word(words).unzip();
        let status = match symbol_of(mark) {
            _ if mark.is_empty() => by_word,
            "" => return StatusReading::Blank,
            symbol => self.weigh(symbol, by_word, words),
        };
        match status {
            Some(status) => StatusReading::Known(status, before(text, rest.unwrap_or(after_mark))),
            None => StatusReading::Unknown,
        }
    }

    /// The status that `text` gives, if it is neither blank nor unknown.
    pub fn status(&self, text: &str) -> Option<PlanStatus> {
        match self.read(text) {
            StatusReading::Known(status, _) => Some(status),
            _ => None,
        }
    }

    /// Decides between a mark and the `words` after it, which by themselves mean `by_word`.
    fn weigh(&self, symbol: &str, by_word: Option<PlanStatus>, words: &str) -> Option<PlanStatus> {
        match (self.meaning_of(symbol), by_word) {
            (Some(Done), _) if words::PARTLY.starts(words) => Some(Running),
            // An open mark must not start work that the word holds back.
            (Some(Pending), Some(Blocked | Cancelled)) => by_word,
            (Some(by_mark), _) => Some(by_mark),
            // "❌ done" is not done.
            (None, Some(Done) | None) => words::AMBIGUOUS_MARKS.whole(symbol).or(by_word),
            (None, _) => by_word,
        }
    }

    fn meaning_of(&self, symbol: &str) -> Option<PlanStatus> {
        for (defined, status) in &self.legend {
            if defined.eq_ignore_ascii_case(symbol) {
                return Some(*status);
            }
        }
        if self.is_kiro && symbol == "-" {
            return Some(Running);
        }
        [&words::BOXES, &words::MARKS, &words::STATUS]
            .iter()
            .find_map(|lexicon| lexicon.whole(symbol))
    }

    /// Learns from a line that is no task, if it explains marks. `in_legend` says that a legend is expected here.
    pub fn learn(&mut self, line: &str, in_legend: bool) {
        if line.len() > 1000 || !line.contains(|c| c == '[' || is_emoji(c)) {
            return;
        }
        let is_filler =
            |c| is_padding(c) || markup::is_separator(c) || "-|｜=＝→()（）".contains(c);
        let mut is_legend = in_legend || words::LEGEND.within(line);
        let mut pairs = Vec::new();
        for (at, _) in line.char_indices() {
            let Some((mark, rest)) = leading_mark(&line[at..]) else {
                continue;
            };
            let after_means = words::MEANS.after(rest.trim_start_matches(is_padding));
            let meaning = after_means.unwrap_or(rest).trim_start_matches(is_filler);
            if let Some((status, rest)) = leading_word(meaning) {
                let fills_the_line =
                    line[..at].chars().all(is_filler) && rest.chars().all(is_filler);
                is_legend |= after_means.is_some() || fills_the_line;
                pairs.push((symbol_of(mark), status));
            }
        }
        if !is_legend && pairs.len() < 2 {
            return;
        }
        for (symbol, status) in pairs {
            if !symbol.is_empty() && self.legend.iter().all(|(defined, _)| defined != symbol) {
                self.legend.push((symbol.to_owned(), status));
            }
        }
    }

    /// Remembers how the file spells a status, if that is plain enough to write again for another task.
    pub fn note_spelling(&mut self, status: PlanStatus, spelling: &str) {
        if self.spellings.iter().any(|(known, _)| *known == status) {
            return;
        }
        let word = leading_mark(spelling).map_or(spelling, |(_, rest)| rest.trim_start());
        if word.is_empty() || words::COMMON_STATUSES.has(word) {
            self.spellings.push((status, spelling.to_owned()));
        }
    }

    /// A checkbox that this file would read as `status`.
    pub fn spell_box(&self, status: PlanStatus) -> Option<String> {
        if status == Pending {
            return Some("[ ]".to_owned());
        }
        let defined = self
            .legend_symbols()
            .filter(|symbol| !symbol.starts_with(is_emoji));
        defined
            .chain(self.is_kiro.then_some("-"))
            .chain(words::spelling(status).boxes.split('|'))
            .map(|symbol| format!("[{symbol}]"))
            .find(|mark| self.status(mark) == Some(status))
    }

    fn spell_emoji(&self, status: PlanStatus) -> Option<String> {
        let defined = self
            .legend_symbols()
            .filter(|symbol| symbol.starts_with(is_emoji));
        defined
            .chain(words::spelling(status).emoji.split('|'))
            .find(|mark| self.status(mark) == Some(status))
            .map(str::to_owned)
    }

    fn legend_symbols(&self) -> impl Iterator<Item = &str> {
        self.legend.iter().map(|(symbol, _)| symbol.as_str())
    }

    /// What to write in place of the spelling `old`, in the same style. With none, in the style of the file's first.
    pub fn spell(&self, status: PlanStatus, old: &str) -> String {
        let model = match self.spellings.first() {
            Some((_, first)) if old.is_empty() => first,
            _ => old,
        };
        for (known, spelling) in &self.spellings {
            if *known == status && style_of(spelling) == style_of(model) {
                return spelling.clone();
            }
        }
        let (old_mark, old_word) = split_mark(model);
        let word = self.spell_word(status, bare(old_word));
        let mark = match old_mark {
            "" => None,
            _ if checkbox(old_mark).is_some() => self.spell_box(status),
            _ => self.spell_emoji(status),
        };
        match mark {
            Some(mark) if bare(old_word).is_empty() => mark,
            Some(mark) => format!("{mark} {word}"),
            None => word,
        }
    }

    /// In the language and letter case of `old`.
    fn spell_word(&self, status: PlanStatus, old: &str) -> String {
        let words::StatusSpelling {
            english, chinese, ..
        } = words::spelling(status);
        match old.chars().find(|c| c.is_alphabetic()) {
            None => self.language.pick(english, chinese).to_owned(),
            Some(_) if old.contains(is_han) => chinese.to_owned(),
            Some(_) if !old.contains(char::is_lowercase) => english.to_uppercase(),
            Some(first) if first.is_uppercase() => english[..1].to_uppercase() + &english[1..],
            Some(_) => english.to_owned(),
        }
    }
}

/// Equal for two spellings with the same kind of mark, and a word in the same language or none.
fn style_of(spelling: &str) -> [bool; 4] {
    let (mark, word) = split_mark(spelling);
    [
        mark.is_empty(),
        checkbox(mark).is_some(),
        word.is_empty(),
        word.contains(is_han),
    ]
}

/// What tells one mark from another: the inside of a box, or the emoji.
fn symbol_of(mark: &str) -> &str {
    let inside = bracketed(mark).map_or(mark, |(inside, _)| inside);
    inside.trim().trim_end_matches('\u{fe0f}')
}

/// The status word or percentage that `text` starts with, and what follows it.
fn leading_word(text: &str) -> Option<(PlanStatus, &str)> {
    let (status, rest) = words::STATUS.leading(text).unzip();
    let rest = rest.unwrap_or(text);
    let remark = rest.trim_start_matches([' ', '(', '（', ':', '：']);
    let (digits, after_digits) = split_while(remark, is_digit);
    if let Some(after) = after_digits.strip_prefix(['%', '％']) {
        let by_percentage = match digits.parse::<u32>().ok()? {
            0 => Pending,
            100 => Done,
            _ => Running,
        };
        return Some((
            status
                .filter(|&status| status != Done)
                .unwrap_or(by_percentage),
            after,
        ));
    }
    if status? != Done {
        return Some((status?, rest));
    }
    if let Some(after) = words::PARTLY.after(remark) {
        return Some((Running, after));
    }
    means_done(before(text, rest), rest).then_some((Done, rest))
}

/// A word for "done" may only open a longer word, a question or a sentence: "done-ish", "Done?", "Complete the docs".
fn means_done(word: &str, rest: &str) -> bool {
    let next = rest.trim_start();
    // "完成于 3 月" says when.
    if next.starts_with('于') {
        return true;
    }
    let is_hyphenated = rest
        .strip_prefix('-')
        .is_some_and(|rest| rest.starts_with(char::is_alphabetic));
    if is_hyphenated || rest.starts_with(|c| is_han(c) || c == '?' || c == '？') {
        return false;
    }
    let words_follow =
        next.starts_with(char::is_alphabetic) && !ids::token(next).0.contains(is_digit);
    let says_when_or_how =
        !next.starts_with(|c: char| c.is_ascii()) || words::AFTER_DONE.starts(next);
    !words_follow || (says_when_or_how && !words::IMPERATIVES.has(word))
}

/// The status that a heading such as "Blocked" or "Done tasks" names.
pub fn of_section(heading: &str) -> Option<PlanStatus> {
    let name = markup::section_name(heading);
    let (status, rest) = words::STATUS.leading(name)?;
    let is_activity = words::ACTIVITIES.has(before(name, rest));
    let rest = rest.trim();
    let is_whole =
        rest.is_empty() || rest.starts_with(['/', '—', '&']) || words::SECTION_NOUNS.has(rest);
    (is_whole && !is_activity).then_some(status)
}
