//! Reading a status as one file means it, and spelling one as that file would.

use super::blocks::checkbox;
use super::markup::{self, bare, bracketed, is_dressing, is_emoji};
use super::task::PlanStatus;
use super::{title, words};
use crate::sys::text::{Language, is_han};

/// What one file means by its marks.
#[derive(Debug, Clone, Default)]
pub struct Dialect {
    legend: Vec<(String, PlanStatus)>,
    pub kiro: bool,
    /// The first wording that the file uses for each status in a cell or field.
    wordings: Vec<(PlanStatus, String)>,
    pub language: Language,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Reading<'a> {
    /// Nothing, a dash or an empty box.
    Blank,
    /// With the mark and word that say so, less any remark.
    Known(PlanStatus, &'a str),
    Unknown,
}

/// The checkbox or emoji that `text` starts with, and what follows it.
pub fn leading_mark(text: &str) -> Option<(&str, &str)> {
    let emoji = text.chars().next().filter(|&c| is_emoji(c) || c == '√');
    let length = emoji
        .map(char::len_utf8)
        .or_else(|| checkbox(text).map(|(tick, _)| tick.len()))?;
    let rest = text[length..].trim_start_matches('\u{fe0f}');
    Some(text.split_at(text.len() - rest.len()))
}

/// What tells one mark from another: the inside of a box, or the emoji.
fn essence(mark: &str) -> &str {
    bracketed(mark)
        .map_or(mark, |(inside, _)| inside)
        .trim()
        .trim_end_matches('\u{fe0f}')
}

/// The status word that `text` starts with, and what follows it. A word for "done" must not be qualified.
fn leading_word(text: &str) -> Option<(PlanStatus, &str)> {
    let (status, rest) = match words::STATUS.leading(text) {
        Some((status, length)) => (Some(status), &text[length..]),
        None => (None, text),
    };
    let remark = rest.trim_start_matches([' ', '(', '（', ':', '：']);
    let after_digits = remark.trim_start_matches(|c: char| c.is_ascii_digit());
    if let Some(after) = after_digits.strip_prefix(['%', '％']) {
        return match remark[..remark.len() - after_digits.len()]
            .parse::<u32>()
            .ok()?
        {
            _ if status.is_some_and(|status| status != PlanStatus::Done) => Some((status?, after)),
            0 => Some((PlanStatus::Pending, after)),
            100 => Some((PlanStatus::Done, after)),
            _ => Some((PlanStatus::Running, after)),
        };
    }
    match status? {
        PlanStatus::Done if words::PARTLY.leading(remark).is_some() => {
            Some((PlanStatus::Running, words::PARTLY.after(remark)?))
        }
        PlanStatus::Done
            if rest
                .strip_prefix('-')
                .is_some_and(|rest| rest.starts_with(char::is_alphabetic)) =>
        {
            None
        }
        PlanStatus::Done
            if rest.starts_with(|c| is_han(c) || c == '?' || c == '？')
                && !rest.starts_with('于') =>
        {
            None
        }
        PlanStatus::Done if is_sentence(&text[..text.len() - rest.len()], rest) => None,
        status => Some((status, rest)),
    }
}

/// Whether a word for "done" only opens a sentence, as in "Complete the docs" or "Done when it builds".
fn is_sentence(word: &str, rest: &str) -> bool {
    let next = rest.trim_start();
    let is_prose = next.starts_with(char::is_alphabetic)
        && !title::token(next).0.contains(|c: char| c.is_ascii_digit());
    let is_record =
        || !next.starts_with(|c: char| c.is_ascii()) || words::RECORDS.leading(next).is_some();
    is_prose && !next.starts_with('于') && (words::ORDERS.has(word) || !is_record())
}

impl Dialect {
    pub fn read<'a>(&self, text: &'a str) -> Reading<'a> {
        let text = bare(text.strip_prefix("- ").unwrap_or(text)).trim_start_matches('~');
        if text.is_empty() || (words::NOTHING.has(text) && !words::STATUS.has(text)) {
            return Reading::Blank;
        }
        let (mark, after_mark) =
            leading_mark(text).map_or((None, text), |(mark, rest)| (Some(essence(mark)), rest));
        let worded =
            after_mark.trim_start_matches(|c| is_dressing(c) || (mark.is_none() && c == '['));
        let word = leading_word(worded);
        let said = word.map(|(status, _)| status);
        let status = match mark {
            None => said,
            Some("") => return Reading::Blank,
            Some(mark) => match (self.firm(mark), words::LOOSE_MARKS.whole(mark)) {
                (Some(PlanStatus::Done), _) if words::PARTLY.leading(worded).is_some() => {
                    Some(PlanStatus::Running)
                }
                // An open mark does not send out work that the word holds back.
                (Some(PlanStatus::Pending), _) => said
                    .filter(|said| HELD.contains(said))
                    .or(Some(PlanStatus::Pending)),
                (Some(status), _) => Some(status),
                (None, Some(loose)) => said
                    .filter(|&said| said != PlanStatus::Done)
                    .or(Some(loose)),
                (None, None) => said,
            },
        };
        let rest = word.map_or(after_mark, |(_, rest)| rest);
        status.map_or(Reading::Unknown, |status| {
            Reading::Known(status, &text[..text.len() - rest.len()])
        })
    }

    fn firm(&self, mark: &str) -> Option<PlanStatus> {
        let defined = self
            .legend
            .iter()
            .find(|(known, _)| known.eq_ignore_ascii_case(mark));
        (defined.map(|&(_, status)| status))
            .or((self.kiro && mark == "-").then_some(PlanStatus::Running))
            .or_else(|| words::BOXES.whole(mark))
            .or_else(|| words::MARKS.whole(mark))
            .or_else(|| words::STATUS.whole(mark))
    }

    /// Learns from a line that is no task, if it explains marks. `announced` says that a legend is expected here.
    pub fn learn(&mut self, line: &str, announced: bool) {
        if line.len() > 1000 || !line.contains(|c| c == '[' || is_emoji(c)) {
            return;
        }
        let is_filler = |c| is_dressing(c) || markup::is_joiner(c) || "-|｜=＝→()（）".contains(c);
        let mut sure = announced || words::LEGEND.within(line);
        let mut pairs = Vec::new();
        for (at, _) in line.char_indices() {
            let Some((mark, rest)) = leading_mark(&line[at..]) else {
                continue;
            };
            let explained = words::MEANS.after(rest.trim_start_matches(is_dressing));
            let Some((status, rest)) =
                leading_word(explained.unwrap_or(rest).trim_start_matches(is_filler))
            else {
                continue;
            };
            let alone = line[..at].chars().all(is_filler) && rest.chars().all(is_filler);
            sure |= explained.is_some() || alone;
            pairs.push((essence(mark).to_owned(), status));
        }
        if sure || pairs.len() > 1 {
            for pair in pairs {
                if !pair.0.is_empty() && self.legend.iter().all(|(mark, _)| *mark != pair.0) {
                    self.legend.push(pair);
                }
            }
        }
    }

    pub fn note_wording(&mut self, status: PlanStatus, wording: &str) {
        let is_plain = || {
            let word = leading_mark(wording).map_or(wording, |(_, rest)| rest.trim_start());
            word.is_empty() || words::USUAL.has(word)
        };
        if self.wordings.iter().all(|(known, _)| *known != status) && is_plain() {
            self.wordings.push((status, wording.to_owned()));
        }
    }

    /// The box or emoji for a status, in the manner of `like`.
    fn mark(&self, status: PlanStatus, like: &str) -> Option<String> {
        let (boxes, emoji, ..) = words::spellings(status);
        let boxed = checkbox(like).is_some();
        let defined = self
            .legend
            .iter()
            .filter(|(mark, _)| mark.starts_with(is_emoji) != boxed);
        (defined.map(|(mark, _)| {
            if boxed {
                format!("[{mark}]")
            } else {
                mark.clone()
            }
        }))
        .chain((boxed && self.kiro).then(|| "[-]".to_owned()))
        .chain(
            if boxed { boxes } else { emoji }
                .iter()
                .map(|&mark| mark.to_owned()),
        )
        .find(|mark| match self.read(mark) {
            Reading::Known(read, _) => read == status && !(boxed && status == PlanStatus::Pending),
            reading => reading == Reading::Blank && status == PlanStatus::Pending,
        })
    }

    pub fn spell_box(&self, status: PlanStatus) -> Option<String> {
        self.mark(status, "[ ]")
    }

    /// What to write in place of the wording `old`, which may be empty.
    pub fn spell(&self, status: PlanStatus, old: &str) -> String {
        let like = self
            .wordings
            .first()
            .filter(|_| old.is_empty())
            .map_or(old, |(_, wording)| wording);
        let manner = |wording: &str| {
            let (mark, word) = leading_mark(wording).unwrap_or(("", wording));
            (
                mark.is_empty(),
                checkbox(mark).is_some(),
                word.is_empty(),
                word.contains(is_han),
            )
        };
        if let Some((_, own)) = self
            .wordings
            .iter()
            .find(|(known, own)| *known == status && manner(own) == manner(like))
        {
            return own.clone();
        }
        let (mark, old_word) = leading_mark(like).unwrap_or(("", like));
        let old_word = bare(old_word);
        let (.., english, chinese) = words::spellings(status);
        let word = match old_word.chars().find(|c| c.is_alphabetic()) {
            None => self.language.pick(english, chinese).to_owned(),
            Some(_) if old_word.contains(is_han) => chinese.to_owned(),
            Some(_) if !old_word.contains(char::is_lowercase) => english.to_uppercase(),
            Some(first) if first.is_uppercase() => english[..1].to_uppercase() + &english[1..],
            Some(_) => english.to_owned(),
        };
        match self.mark(status, mark).filter(|_| !mark.is_empty()) {
            Some(mark) if old_word.is_empty() => mark,
            Some(mark) => format!("{mark} {word}"),
            None => word,
        }
    }
}

const HELD: [PlanStatus; 2] = [PlanStatus::Blocked, PlanStatus::Cancelled];

/// The status that a heading gives to the unmarked tasks under it, or done, which it cannot give.
pub fn of_section(heading: &str) -> Option<PlanStatus> {
    let name = markup::name(heading)
        .trim_start_matches(|c: char| c.is_ascii_digit() || ". 、".contains(c));
    let (status, length) = words::STATUS.leading(name)?;
    let rest = name[length..].trim();
    let is_whole =
        rest.is_empty() || rest.starts_with(['/', '—', '&']) || words::SECTION_NOUNS.has(rest);
    let is_activity = words::ACTIVITIES.has(&name[..length]);
    (is_whole && !is_activity).then_some(status)
}
