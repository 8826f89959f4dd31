//! The steps from a file's text to its [`Plan`].

use anyhow::{Result, bail};

use super::blocks::{self, Block, BlockKind};
use super::context::PlanContext;
use super::depends::{self, MAX_DEPENDENCIES};
use super::draft::Draft;
use super::outline::Outline;
use super::parsed::Plan;
use super::task::{Lists, Shape, TaskSpans};
use super::warning::Warning;
use super::{fields, phases, repeats, wording};
use crate::sys::text::{Language, phrase};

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
            let most = MAX_LINE >> 10;
            let limit = phrase!(
                "this line is over the limit of {most} KB",
                "这一行超过了 {most} KB 的上限"
            );
            bail!(wording::too_large(name, block.number, limit));
        }
        if block.indent > MAX_INDENT && block.is_item() {
            let limit = phrase!(
                "this item is nested past the limit of {MAX_INDENT} columns",
                "这一项的缩进超过了 {MAX_INDENT} 列的上限"
            );
            bail!(wording::too_large(name, block.number, limit));
        }
    }

    let mut outline = Outline::of(text, &blocks, Lists::Ignore);
    if outline.drafts.is_empty() && lists == Lists::AsTasks {
        outline = Outline::of(text, &blocks, lists);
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
    warnings.extend(unclosed.map(wording::unclosed));
    let mut plan = link(drafts, text, name, warnings)?;
    plan.warnings.sort_by_key(|warning| warning.line);
    // Most of a repository's Markdown holds no task, and is not worth sorting.
    if !plan.tasks.is_empty() {
        plan.context = PlanContext::of(&outline.loose_lines);
    }
    Ok(Plan {
        dialect,
        new_item_place: outline.new_item_place,
        ..plan
    })
}

/// The last step for every format: the dependencies are resolved, and each warning that has no file gets `name`.
pub(super) fn link(
    mut drafts: Vec<Draft>,
    text: &str,
    name: &str,
    mut warnings: Vec<Warning>,
) -> Result<Plan> {
    if let Some(draft) = drafts.get(MAX_TASKS) {
        let limit = phrase!(
            "the plan is over the limit of {MAX_TASKS} tasks",
            "计划最多只能有 {MAX_TASKS} 个任务"
        );
        bail!(wording::too_large(name, draft.task.line, limit));
    }
    if let Err(line) = depends::resolve(&mut drafts, text, &mut warnings) {
        let limit = phrase!(
            "the plan is over the limit of {MAX_DEPENDENCIES} dependencies",
            "计划最多只能有 {MAX_DEPENDENCIES} 条依赖"
        );
        bail!(wording::too_large(name, line, limit));
    }
    for warning in warnings.iter_mut().filter(|it| it.file.is_empty()) {
        warning.file = name.to_owned();
    }
    Ok(Plan {
        tasks: drafts.into_iter().map(|draft| draft.task).collect(),
        warnings,
        ..Plan::default()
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
