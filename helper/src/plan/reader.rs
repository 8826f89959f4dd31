//! The steps from a file's text to its [`Plan`].

use anyhow::{Result, bail};

use super::blocks::{self, Block, BlockKind};
use super::context::PlanContext;
use super::draft::Draft;
use super::outline::Outline;
use super::parsed::Plan;
use super::task::{Lists, Shape, TaskSpans};
use super::wording::{self, Limit};
use super::{depends, fields, phases, repeats};
use crate::sys::text::Language;

pub const MAX_TASKS: usize = 100_000;
/// The longest heading, list item or table row, in bytes.
pub const MAX_LINE: usize = 64 << 10;
/// The deepest indent of a list item, in columns.
pub const MAX_INDENT: usize = 400;

/// `name` stands for the file in messages. Only a file past the limits fails; other faults become warnings.
pub fn read(text: &str, name: &str, lists: Lists) -> Result<Plan> {
    let (mut blocks, unclosed) = blocks::scan(text);
    // Very long prose is an embedded picture or the like, and says nothing of tasks.
    blocks.retain(|block| {
        block.line.len() <= MAX_LINE || !matches!(block.kind, BlockKind::Text | BlockKind::Code)
    });
    for block in &blocks {
        if block.line.len() > MAX_LINE {
            bail!(Limit::LineBytes(MAX_LINE).passed(name, block.number));
        }
        if block.indent > MAX_INDENT && block.is_item() {
            bail!(Limit::Indent(MAX_INDENT).passed(name, block.number));
        }
    }

    let mut outline = Outline::of(text, &blocks, Lists::Ignore);
    if outline.drafts.is_empty() && lists == Lists::AsTasks {
        outline = Outline::of(text, &blocks, lists);
    }
    if let Some(draft) = outline.drafts.get(MAX_TASKS) {
        bail!(Limit::Tasks(MAX_TASKS).passed(name, draft.task.line));
    }
    let (mut dialect, mut warnings) = (outline.dialect, outline.warnings);
    dialect.is_kiro |= name.contains(".kiro") || opens_like_kiro(&blocks, &outline.drafts);
    let first_lines: String = blocks.iter().take(20).map(|block| block.text).collect();
    dialect.language = Language::of(&first_lines);

    let mut drafts = repeats::merge(outline.drafts);
    restore_quantity(&mut drafts, text);
    for draft in &mut drafts {
        fields::fill(draft, text, &mut dialect, &mut warnings);
    }
    phases::assign(&mut drafts, text);
    if let Err(line) = depends::resolve(&mut drafts, text, &mut warnings) {
        bail!(Limit::Dependencies(depends::MAX_DEPENDENCIES).passed(name, line));
    }

    warnings.extend(unclosed.map(wording::unclosed));
    warnings.sort_by_key(|warning| warning.line);
    for warning in &mut warnings {
        warning.file = name.to_owned();
    }
    // Most of a repository's Markdown holds no task, and is not worth sorting.
    if drafts.is_empty() {
        outline.loose_lines.clear();
    }
    Ok(Plan {
        context: PlanContext::of(&outline.loose_lines),
        tasks: drafts.into_iter().map(|draft| draft.task).collect(),
        warnings,
        dialect,
        new_item_place: outline.new_item_place,
    })
}

/// Kiro writes a numbered checklist under the title "Implementation Plan".
fn opens_like_kiro(blocks: &[Block], drafts: &[Draft]) -> bool {
    let ([title, ..], [first, ..]) = (blocks, drafts) else {
        return false;
    };
    title.text.starts_with("Implementation Plan")
        && first.task.shape == Shape::Checklist
        && first.is_numbered()
}

/// Where no other task is numbered, the 3.5 of "3.5 inch disk" is part of the title and not an ID.
fn restore_quantity(drafts: &mut [Draft], text: &str) {
    let mut numbered = drafts.iter_mut().filter(|draft| draft.is_numbered());
    let (Some(Draft { task, .. }), None) = (numbered.next(), numbered.next()) else {
        return;
    };
    let TaskSpans { id, title, .. } = &mut task.source;
    let number = &text[id.clone()];
    // An outline of one task can only be numbered 1.1.
    let is_decimal = number.contains('.') && number != "1.1";
    let runs_into_title = text
        .get(id.end..title.start)
        .is_some_and(|gap| gap.trim().is_empty());
    let is_labelled = text[..id.start]
        .trim_end()
        .ends_with(|c: char| c.is_alphabetic() || c == '#');
    if is_decimal && runs_into_title && !is_labelled && !task.title.is_empty() {
        task.title.insert_str(0, &text[id.start..title.start]);
        task.id = None;
        title.start = id.start;
        id.end = id.start;
    }
}
