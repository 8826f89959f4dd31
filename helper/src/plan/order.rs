//! The order that a plan implies without stating it: "Task 3: verify" comes after tasks 1 and 2.

use super::draft::{Draft, Sequence};
use super::markup::{self, bare, bracketed};
use super::{ids, words};

/// Whether an ID counts steps, as `3`, `T3` and `三` do. `BUG-3` names a ticket, and tickets have no order.
pub fn counts_steps(id: &str) -> bool {
    ids::leading_number(id).is_some()
        || (ids::is_task_id(id) && id.ends_with(|c: char| c.is_ascii_digit()))
}

/// Whether a task's first line has `[P]`, `(parallel)` or the like.
pub fn has_parallel_mark(line: &str) -> bool {
    markup::symbols(line).any(|(at, _)| {
        bracketed(&line[at..]).is_some_and(|(inside, _)| inside == "P" || says_parallel(inside))
    })
}

/// "Can run in parallel with Task 2" or "**Parallel:** yes", but not "Parallel: no" or "Parallel downloads".
pub fn says_parallel(line: &str) -> bool {
    let line = bare(line.trim_start_matches(['-', '>', ' ']));
    words::PARALLEL.after(line).is_some_and(|rest| {
        let rest = bare(markup::after_separator(bare(rest)));
        rest.is_empty() || words::PARALLEL_TAILS.starts(rest)
    })
}

/// Fills in each task's `follows`. Fails with the line at which there are more than `most` in all.
///
/// The tasks are cut into stages, and each stage waits for the one before. Neighbours that are marked as parallel make
/// one stage. A task that is marked alone, or that states its own dependencies, joins the stage above it.
pub fn assign(drafts: &mut [Draft], most: usize) -> Result<(), usize> {
    let sequences: Vec<Sequence> = drafts.iter().map(|draft| draft.sequence).collect();
    let is_marked = |place: usize| sequences.get(place) == Some(&Sequence::Alongside);
    let (mut awaited, mut stage): (Vec<usize>, Vec<usize>) = Default::default();
    let mut total = 0;
    for (place, &sequence) in sequences.iter().enumerate() {
        let opens_stage = match sequence {
            Sequence::Free => false,
            Sequence::AfterTheLast => true,
            Sequence::Alongside => is_marked(place + 1) && !is_marked(place.wrapping_sub(1)),
        };
        if opens_stage {
            let is_open = |other: &usize| !drafts[*other].task.status.is_closed();
            // A finished task waits for nothing, so it cannot stand for the open ones before it.
            if stage
                .iter()
                .any(|other| is_open(other) && sequences[*other] != Sequence::Free)
            {
                awaited.clear();
            }
            awaited.retain(is_open);
            awaited.append(&mut stage);
        }
        stage.push(place);
        if sequence != Sequence::Free {
            total += awaited.len();
            if total > most {
                return Err(drafts[place].task.line);
            }
            drafts[place].task.follows.clone_from(&awaited);
        }
    }
    Ok(())
}
