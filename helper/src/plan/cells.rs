//! Splitting a table's row into cells.

use super::markup;
use crate::syntax::scan::{contains_any, span};

/// A row's cells, trimmed. A bar inside code is text, unless the row would then have fewer cells than `expected`.
pub fn split(row: &str, expected: usize) -> Vec<&str> {
    let bar = if row.starts_with('｜') || !row.contains('|') {
        '｜'
    } else {
        '|'
    };
    let outside_code = split_at_bars(row, bar, markup::symbols(row));
    if outside_code.len() >= expected {
        return outside_code;
    }
    let at_every_bar = split_at_bars(row, bar, row.char_indices());
    let has_stray_backtick = row.matches('`').count() % 2 == 1
        || outside_code
            .iter()
            .any(|cell| contains_any(cell, &["` |", "| `"]));
    if at_every_bar.len() == expected && (has_stray_backtick || outside_code.len() + 1 < expected) {
        at_every_bar
    } else {
        outside_code
    }
}

/// As [`split`], and mends a row that comes out longer than its header where that can be done.
pub fn split_to_fit(row: &str, expected: usize) -> Vec<&str> {
    let mut cells = split(row, expected);
    // In a row that pads its bars, one with no space on either side is part of a word, as in `m|ft`.
    let touch = |pair: &[&str]| span(row, pair[0]).end + 1 == span(row, pair[1]).start;
    while (expected + 1..expected + 16).contains(&cells.len())
        && row.contains(" | ")
        && let Some(index) = cells.windows(2).position(touch)
    {
        let second = cells.remove(index + 1);
        cells[index] = &row[span(row, cells[index]).start..span(row, second).end];
    }
    while cells.len() > expected && cells.last() == Some(&"") {
        cells.pop();
    }
    cells
}

/// Splits at each unescaped `bar` among `candidates`, which are characters of the row with their offsets.
fn split_at_bars(
    row: &str,
    bar: char,
    candidates: impl Iterator<Item = (usize, char)>,
) -> Vec<&str> {
    let mut cells = Vec::with_capacity(8);
    let mut from = 0;
    for (at, c) in candidates {
        if c == bar && !row[..at].ends_with('\\') {
            if at > 0 {
                cells.push(trimmed(&row[from..at]));
            }
            from = at + bar.len_utf8();
        }
    }
    if from < row.len() {
        cells.push(trimmed(&row[from..]));
    }
    cells
}

/// An empty cell is placed one space in, so that what an edit writes there is padded.
fn trimmed(cell: &str) -> &str {
    match markup::trim(cell) {
        "" if cell.starts_with('\x1b') => &cell[..0],
        "" => cell.get(1..1).unwrap_or(&cell[..0]),
        text => text,
    }
}
