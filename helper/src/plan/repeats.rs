//! Deciding whether an ID that comes again is the same task or another.

use std::collections::HashMap;

use super::outline::Draft;
use super::task::{FieldForm, Shape, TaskField};
use super::{title, words};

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
        let candidates = || earlier.iter().rev().take(16).copied();
        let same = candidates()
            .find(|&index| {
                is_apart(&merged[index], &draft)
                    && resemble(&merged[index].task.title, &draft.task.title)
            })
            .or_else(|| candidates().find(|&index| elaborates(&merged[index], &draft)));
        match same {
            Some(index) => absorb(&mut merged[index], draft),
            None => {
                earlier.push(merged.len());
                merged.push(draft);
            }
        }
    }
    merged.retain(|draft| !draft.task.title.is_empty() || draft.task.shape != Shape::Table);
    merged
}

fn is_apart(first: &Draft, second: &Draft) -> bool {
    first.task.shape != second.task.shape || first.group != second.group
}

fn resemble(first: &str, second: &str) -> bool {
    let (first, second) = (first.to_lowercase(), second.to_lowercase());
    first.starts_with(&second) || second.starts_with(&first)
}

/// Whether the second says more about the first, though in other words.
fn elaborates(first: &Draft, second: &Draft) -> bool {
    let shapes = [first.task.shape, second.task.shape];
    let is_number = first.task.id.as_deref().is_some_and(title::is_number);
    let columns = |draft: &Draft| -> Vec<TaskField> {
        let cells = draft
            .task
            .source
            .fields
            .iter()
            .filter(|stated| matches!(stated.form, FieldForm::Cell { .. }));
        cells.map(|stated| stated.field).collect()
    };
    match shapes {
        [Shape::Heading, Shape::Heading] => {
            second.task.title.is_empty() || words::ASIDES.has(&second.task.title)
        }
        [Shape::Table, Shape::Table] => {
            !is_number && is_apart(first, second) && columns(first) != columns(second)
        }
        [first, second] if first == second => false,
        _ => !is_number || shapes.contains(&Shape::Heading),
    }
}

fn absorb(first: &mut Draft, second: Draft) {
    let (task, other) = (&mut first.task, second.task);
    // A task's own heading names it better than a row that sums it up by number.
    if task.title.is_empty() {
        (task.title, task.line, task.shape, task.source.title) =
            (other.title, other.line, other.shape, other.source.title);
    }
    task.source.fields.extend(other.source.fields);
    task.source.foot = task.source.foot.or(other.source.foot);
    first.phase = first.phase.or(second.phase);
    first.steps = (
        first.steps.0 + second.steps.0,
        first.steps.1 + second.steps.1,
    );
}
