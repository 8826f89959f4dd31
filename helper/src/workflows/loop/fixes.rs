//! The task that mends what a verifier or a reviewer found, before that one looks again.
//!
//! A fix is in the run alone, and has no row in the plan: findings are too long for a cell, and the review's own row
//! stays open until they are dealt with.

use anyhow::Result;

use super::wording;
use crate::engine::{ListEdit, ListSync, Run};
use crate::model::{Spec, State, Task};

/// Queues a fix for each review that has just failed, and cancels those of reviews that the user has closed.
pub fn follow_reviews(run: &Run) -> Result<()> {
    let state = run.state()?;
    let (mut wanted, mut unwanted) = (Vec::new(), Vec::new());
    for review in state.tasks().filter(|task| task.fixes_asked > 0) {
        let is_waiting = review.is_queued() && !review.accepted;
        match latest_fix(&state, review) {
            None if is_waiting => wanted.push(placed_before(review, new_fix(&state, review))),
            // The user may have moved the review's row since.
            Some(fix) if is_waiting => wanted.push(placed_before(review, fix.spec.clone())),
            Some(fix) if !review.is_in_hand() && !review.is_landed() => {
                unwanted.push((fix.id().to_owned(), ListEdit::Removed { by_hand: true }));
            }
            _ => {}
        }
    }
    if !unwanted.is_empty() {
        ListSync::of(run).take_edits(unwanted)?;
    }
    if !wanted.is_empty() {
        ListSync::of(run).take_specs(wanted)?;
    }
    Ok(())
}

pub fn latest_fix<'a>(state: &'a State, review: &Task) -> Option<&'a Task> {
    state.find(&latest_fix_id(review))
}

fn latest_fix_id(review: &Task) -> String {
    format!("{}-fix{}", review.id(), review.fixes_asked)
}

fn new_fix(state: &State, review: &Task) -> Spec {
    let mut fix = Spec {
        id: latest_fix_id(review),
        title: wording::fix_title(&review.spec, state.terms.language),
        details: wording::findings_to_fix(review),
        plan: review.spec.plan.clone(),
        ..Spec::default()
    };
    // The fix's own test is proved through the project's check. Where there is none, the review's is all that there is.
    if state.terms.check.is_none() {
        fix.check = review.spec.check.clone();
    }
    fix
}

/// An earlier phase holds the review back, as a dependency would, but lets it go on when the fix is skipped or dropped.
fn placed_before(review: &Task, fix: Spec) -> Spec {
    Spec {
        phase: review.spec.phase.saturating_sub(1),
        rank: review.spec.rank,
        ..fix
    }
}
