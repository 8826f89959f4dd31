//! Which phase of the plan each task is in.

use super::draft::Draft;
use super::ids::{self, is_chinese_numeral};
use super::task::{PlanTask, TaskField};
use super::words;
use crate::syntax::scan::is_digit;

/// The number of the phase that a heading opens. "Phase B" has no number, so it follows the `previous` phase.
pub fn opened_by(heading: &str, previous: u32) -> Option<u32> {
    let next = previous.saturating_add(1);
    let heading = heading.trim_start_matches(|c: char| !c.is_alphabetic());
    if let Some(rest) = heading.strip_prefix('第') {
        let noun = rest.trim_start_matches(|c| is_digit(c) || is_chinese_numeral(c) || c == ' ');
        let number = ids::leading_number(rest.trim_start()).unwrap_or(next);
        return words::PHASE.starts(noun).then_some(number);
    }
    let rest = words::PHASE.after(heading)?.trim_start();
    let is_lettered = ids::token(rest).0.len() == 1;
    ids::leading_number(rest).or(is_lettered.then_some(next))
}

/// Counts the phases from 0, in the order of their numbers. A task that states none is in the phase of the one before.
pub fn assign(drafts: &mut [Draft], text: &str) {
    let mut last = None;
    for draft in drafts.iter_mut() {
        let stated = in_id(&draft.task).or(in_field(&draft.task, text));
        last = stated.or(draft.phase).or(last);
        draft.phase = last;
    }
    let mut numbers: Vec<_> = drafts.iter().map(|draft| draft.phase).collect();
    numbers.sort_unstable();
    numbers.dedup();
    for draft in drafts {
        draft.task.phase = numbers.partition_point(|&number| number < draft.phase);
    }
}

/// The 1 of `P1-01`.
fn in_id(task: &PlanTask) -> Option<u32> {
    let (phase, _) = task
        .id
        .as_ref()?
        .strip_prefix(['P', 'p'])?
        .split_once('-')?;
    ids::leading_number(phase)
}

fn in_field(task: &PlanTask, text: &str) -> Option<u32> {
    let value = task.spans_of(TaskField::Phase).next()?.written(text);
    ids::leading_number(value.trim_start_matches(|c| !is_digit(c) && !is_chinese_numeral(c)))
}
