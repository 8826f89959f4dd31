//! Deciding whether an ID that comes again is the same task or another.

use std::collections::HashMap;

use super::draft::{Draft, Sequence};
use super::task::{FieldForm, Shape, TaskField};
use super::{ids, words};

/// Folds details and summaries into the task that they repeat. A summary row that repeats nothing is dropped.
pub fn merge(drafts: Vec<Draft>) -> Vec<Draft> {
    let mut merged: Vec<Draft> = Vec::with_capacity(drafts.len());
    let mut by_id: HashMap<String, Vec<usize>> = HashMap::with_capacity(drafts.len());
    for draft in drafts {
        let Some(id) = &draft.task.id else {
            merged.push(draft);
            continue;
        };
        let earlier = by_id.entry(id.to_ascii_lowercase()).or_default();
        // Only the latest few, or a plan that repeats one ID throughout would take quadratic time.
        let candidates = || earlier.iter().rev().take(16).copied();
        let same = candidates()
            .find(|&index| {
                are_in_different_places(&merged[index], &draft)
                    && titles_match(&merged[index].task.title, &draft.task.title)
            })
            .or_else(|| candidates().find(|&index| elaborates(&merged[index], &draft)));
        match same {
            Some(index) => merge_into(&mut merged[index], draft),
            None => {
                earlier.push(merged.len());
                merged.push(draft);
            }
        }
    }
    merged.retain(|Draft { task, .. }| {
        let only_cites_tasks = task.id.is_none() && is_run_of_numbers(&task.title, &by_id);
        task.shape != Shape::Table || !(task.title.is_empty() || only_cites_tasks)
    });
    merged
}

/// `3`, `2-4` or `1, 5`, where each number is a task's ID.
fn is_run_of_numbers(title: &str, by_id: &HashMap<String, Vec<usize>>) -> bool {
    let mut parts = title.split(['-', '–', '～', ',', '、']).map(str::trim);
    parts.all(|part| ids::is_number(part) && by_id.contains_key(part))
}

fn are_in_different_places(first: &Draft, second: &Draft) -> bool {
    first.task.shape != second.task.shape || first.group != second.group
}

fn titles_match(first: &str, second: &str) -> bool {
    let (first, second) = (first.to_lowercase(), second.to_lowercase());
    first.starts_with(&second) || second.starts_with(&first)
}

/// Whether the second says more about the first, though under another title. A plain number is weak evidence of that.
fn elaborates(first: &Draft, second: &Draft) -> bool {
    match (first.task.shape, second.task.shape) {
        (Shape::Heading, Shape::Heading) => {
            second.task.title.is_empty() || words::REMARK_HEADINGS.has(&second.task.title)
        }
        (Shape::Heading, _) | (_, Shape::Heading) => true,
        _ if first.is_numbered() => false,
        (Shape::Table, Shape::Table) => {
            first.group != second.group && !columns(first).eq(columns(second))
        }
        (one, other) => one != other,
    }
}

fn columns(row: &Draft) -> impl Iterator<Item = TaskField> {
    let spans = row.task.source.fields.iter();
    spans
        .filter(|span| matches!(span.form, FieldForm::Cell { .. }))
        .map(|span| span.field)
}

fn merge_into(first: &mut Draft, second: Draft) {
    let (task, other) = (&mut first.task, second.task);
    // A task's own heading names it better than a row that gives only its ID.
    if task.title.is_empty() {
        task.title = other.title;
        task.line = other.line;
        task.shape = other.shape;
        task.source.title = other.source.title;
    }
    task.source.fields.extend(other.source.fields);
    task.source.new_field = task.source.new_field.or(other.source.new_field);
    first.phase = first.phase.or(second.phase);
    if first.sequence == Sequence::Free {
        first.sequence = second.sequence;
    }
    task.source.open_steps.extend(other.source.open_steps);
    first.steps += second.steps;
    first.ticked_steps += second.ticked_steps;
}
