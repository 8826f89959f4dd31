//! Telling a table of tasks from any other, and matching its cells to its columns.

use super::blocks::{BARS, Block, checkbox};
use super::markup::{self, bare};
use super::status::{Dialect, Reading, leading_mark};
use super::task::{PlanStatus, TaskField};
use super::title::{self, leading_id};
use super::words;

/// A row's cells, trimmed. A bar inside code is text, unless the row would then come short of `expected`.
pub fn cells(row: &str, expected: usize) -> Vec<&str> {
    let bar = if row.starts_with('｜') || !row.contains('|') {
        BARS[1]
    } else {
        BARS[0]
    };
    let split = |bars: &mut dyn Iterator<Item = usize>| {
        let mut cells = Vec::with_capacity(expected + 1);
        let mut from = 0;
        for at in bars {
            cells.extend((at > 0).then(|| trimmed(&row[from..at])));
            from = at + bar.len_utf8();
        }
        cells.extend((from < row.len()).then(|| trimmed(&row[from..])));
        cells
    };
    let every_bar = || {
        row.match_indices(bar)
            .map(|(at, _)| at)
            .filter(|&at| !row[..at].ends_with('\\'))
    };

    let careful = split(
        &mut markup::signs(row)
            .filter(|&(at, c)| c == bar && !row[..at].ends_with('\\'))
            .map(|(at, _)| at),
    );
    if careful.len() >= expected {
        return careful;
    }
    let simple = split(&mut every_bar());
    let has_stray_backtick = || {
        careful
            .iter()
            .any(|cell| cell.contains("` |") || cell.contains("| `"))
    };
    let is_unbalanced = row.matches('`').count() % 2 == 1;
    if simple.len() == expected
        && (is_unbalanced || has_stray_backtick() || careful.len() + 1 < expected)
    {
        simple
    } else {
        careful
    }
}

/// An empty cell keeps a place one space in, so that what is written there is padded.
fn trimmed(cell: &str) -> &str {
    match markup::trim(cell) {
        "" => cell
            .get(1..1)
            .filter(|_| !cell.starts_with('\x1b'))
            .unwrap_or(&cell[..0]),
        text => text,
    }
}

pub struct Columns<'a> {
    pub names: Vec<&'a str>,
    pub fields: Vec<TaskField>,
    /// A column is called Task, or the like.
    pub says_task: bool,
}

impl<'a> Columns<'a> {
    /// `None` when the rows are not tasks. `aside` says that the section is about something other than work.
    pub fn of(header: &Block<'a>, rows: &[Block], aside: bool) -> Option<Self> {
        let names = cells(header.text, 0);
        let sample: Vec<_> = rows
            .iter()
            .take(12)
            .map(|row| cells(row.text, names.len()))
            .collect();
        let column = |index: usize| {
            sample
                .iter()
                .filter_map(move |row| row.get(index).copied())
                .filter(|cell| !cell.is_empty())
        };
        let all = |index, test: &dyn Fn(&str) -> bool| {
            column(index).next().is_some() && column(index).all(test)
        };
        let named = |list: &super::lexicon::Lexicon<()>| {
            names.iter().position(|name| list.has(markup::name(name)))
        };
        let mut fields: Vec<_> = names
            .iter()
            .map(|name| {
                words::FIELDS
                    .whole(markup::name(name))
                    .unwrap_or(TaskField::Other)
            })
            .collect();
        let find = |fields: &[TaskField], wanted| fields.iter().position(|&field| field == wanted);

        let says_task = fields.contains(&TaskField::Title)
            || names.iter().any(|name| {
                words::TASK.leading(bare(name)).is_some() && words::FIELDS.has(bare(name))
            });
        if let Some(index) =
            find(&fields, TaskField::Title).filter(|&index| all(index, &is_only_id))
        {
            fields[index] = TaskField::Id;
            if find(&fields, TaskField::Id) != Some(index) {
                return None;
            }
        }
        if !fields.contains(&TaskField::Status) {
            let is_ticks = |index| {
                all(index, &|cell| {
                    leading_mark(cell.trim_start_matches("- ")).is_some()
                })
            };
            let unnamed =
                (0..names.len()).find(|&index| names[index].is_empty() && is_ticks(index));
            named(&words::TICK_COLUMNS)
                .or(unnamed)
                .into_iter()
                .for_each(|index| fields[index] = TaskField::Status);
        }
        let has = |field| fields.contains(&field);
        let (has_id, has_status) = (has(TaskField::Id), has(TaskField::Status));
        let has_work =
            has(TaskField::Acceptance) || has(TaskField::Check) || has(TaskField::Depends);
        let has_task_ids = find(&fields, TaskField::Id)
            .is_some_and(|index| all(index, &|id| is_task_id(bare(id))));
        let boxed = |index: &usize| {
            all(*index, &|cell| {
                checkbox(cell.trim_start_matches("- ")).is_some_and(|(_, title)| !title.is_empty())
            })
        };
        let title = find(&fields, TaskField::Title)
            .or(named(&words::LIKELY_TITLES)
                .filter(|_| has_status || has_work || says_task || has_task_ids))
            .or(named(&words::POSSIBLE_TITLES)
                .filter(|_| says_task || has_task_ids || (has_id && has_status)))
            .or((0..names.len()).find(|index| fields[*index] != TaskField::Status && boxed(index)));

        let is_field_list = names.len() == 2
            && column(0)
                .any(|key| words::FIELDS.whole(markup::name(key)) == Some(TaskField::Status));
        let other = named(&words::OTHER_THINGS);
        let has_other_ids = find(&fields, TaskField::Id)
            .is_some_and(|index| all(index, &|id| words::OTHER_IDS.has(title::prefix(bare(id)))));
        let is_other = match other {
            _ if has_task_ids => false,
            _ if !says_task => aside || other.is_some() || (has_other_ids && !has_work),
            Some(index) => !has_id && !has_work && (Some(index) < title || !has_status),
            None => false,
        };
        if is_field_list || is_other || (title.is_none() && !(says_task && has_id)) {
            return None;
        }
        for (index, field) in fields.iter_mut().enumerate() {
            if Some(index) == title {
                *field = TaskField::Title;
            } else if *field == TaskField::Title {
                *field = TaskField::Details;
            }
        }
        Some(Self {
            names,
            fields,
            says_task,
        })
    }

    /// Each cell with its field and its column's name, and whether the row has more cells than the header.
    pub fn read(&self, row: &'a str) -> (Vec<(TaskField, &'a str, &'a str)>, bool) {
        let mut cells = cells(row, self.names.len());
        // A bar with no space on either side is part of a word, as in `m|ft`.
        while cells.len() > self.names.len()
            && let Some(index) = cells
                .windows(2)
                .position(|pair| {
                    markup::span(row, pair[0]).end + 1 == markup::span(row, pair[1]).start
                })
                .filter(|_| row.contains(" | ") && cells.len() < self.names.len() + 16)
        {
            let second = cells.remove(index + 1);
            cells[index] =
                &row[markup::span(row, cells[index]).start..markup::span(row, second).end];
        }
        while cells.len() > self.names.len() && cells.last().is_some_and(|cell| cell.is_empty()) {
            cells.pop();
        }
        let column = |index: usize| {
            self.fields
                .get(index)
                .map_or((TaskField::Other, &row[..0]), |&field| {
                    (field, self.names[index])
                })
        };
        let mut read: Vec<_> = cells
            .iter()
            .enumerate()
            .map(|(index, &cell)| (column(index).0, cell, column(index).1))
            .collect();
        let surplus = cells.len().saturating_sub(self.names.len());
        if surplus > 0 {
            let status = |index: usize| match Dialect::default().read(cells[index]) {
                Reading::Known(status, _) => Some(status),
                _ => None,
            };
            let own = self
                .fields
                .iter()
                .position(|&field| field == TaskField::Status);
            let shifted = own.map_or(cells.len() - 1, |own| own + surplus);
            if status(shifted).is_some()
                && own
                    .and_then(status)
                    .is_none_or(|own| own == PlanStatus::Done)
            {
                own.into_iter()
                    .for_each(|own| read[own].0 = TaskField::Other);
                read[shifted].0 = TaskField::Status;
            }
        }
        (read, surplus > 0)
    }
}

fn is_only_id(cell: &str) -> bool {
    let (token, rest) = title::token(bare(cell));
    (rest.is_empty() && token.parse::<u32>().is_ok())
        || leading_id(cell).is_some_and(|found| bare(found.rest).is_empty())
}

/// `T1`, `T-03` or `TASK-slug`.
pub fn is_task_id(id: &str) -> bool {
    let letters = title::prefix(id);
    letters.len() < id.len()
        && (letters.eq_ignore_ascii_case("t") || letters.eq_ignore_ascii_case("task"))
}

/// The ID in a cell of the ID column, without its dressing or a badge after it.
pub fn id_in(cell: &str) -> Option<&str> {
    let text = cell
        .trim_start_matches(|c| markup::is_dressing(c) || markup::is_emoji(c) || "~[#".contains(c));
    if let Some(found) = leading_id(text).filter(|found| found.sureness == title::Sureness::Named) {
        return Some(found.id);
    }
    let end = text
        .find(|c: char| !c.is_alphanumeric() && !".-_/".contains(c))
        .unwrap_or(text.len());
    Some(text[..end].trim_end_matches(['.', '_']))
        .filter(|id| !id.is_empty() && !words::NOTHING.has(id))
}
