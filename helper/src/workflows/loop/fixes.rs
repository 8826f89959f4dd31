//! The task that mends what a verifier or a reviewer found, before that one looks again.
//!
//! A fix is in the run alone, and has no row in the plan: findings are too long for a cell, and the review's own row
//! stays open until they are dealt with.

use anyhow::Result;

use crate::engine::{ListEdit, Run};
use crate::model::{Spec, State, Task};
use crate::plan::PlanStatus;
use crate::sys::text::{code_block, say};

/// Queues a fix for each review that has just failed. It is cancelled for as long as the user has closed the review.
pub fn follow_reviews(run: &Run) -> Result<()> {
    let state = run.state()?;
    let (mut specs, mut edits) = (Vec::new(), Vec::new());
    for review in state.tasks().filter(|task| task.fixes_asked > 0) {
        let id = latest_fix_id(review);
        if review.is_queued() && !review.accepted {
            let fix = state.find(&id).map(|fix| fix.spec.clone());
            specs.push(Spec {
                // An earlier phase holds the review back, as a dependency would, but lets it go on when the fix is
                // skipped or dropped.
                phase: review.spec.phase.saturating_sub(1),
                rank: review.spec.rank,
                ..fix.unwrap_or_else(|| new_fix(&state, review))
            });
            edits.push((id, ListEdit::Marked(PlanStatus::Pending)));
        } else if !review.is_in_hand() && !review.is_landed() {
            edits.push((id, ListEdit::Marked(PlanStatus::Cancelled)));
        }
    }
    run.take_edits(edits)?;
    run.take_specs(specs)
}

fn latest_fix_id(review: &Task) -> String {
    format!("{}-fix{}", review.id(), review.fixes_asked)
}

fn new_fix(state: &State, review: &Task) -> Spec {
    let Spec {
        id,
        title,
        acceptance,
        check,
        plan,
        ..
    } = &review.spec;
    let answer = review.answer.clone().unwrap_or_default();
    // The first paragraph goes into the commit, so that is the review's and in its language.
    let summary = answer.summary().unwrap_or(title.clone());
    let findings = [vec![answer.text], answer.reasons, answer.notes].concat();
    let findings = code_block("text", &findings.join("\n"));
    let mut details = format!(
        "{summary}\n\nTask {id} failed the work so far, and will look again after you. Mend each of its findings:\n\n{findings}"
    );
    if !acceptance.is_empty() {
        details += &format!("\nIt holds the work to this: {acceptance}\n");
    }
    for word in &review.words {
        details += &format!("\nThe user has decided: {word}\n");
    }
    Spec {
        id: latest_fix_id(review),
        title: say!(
            state.terms.language,
            "Fix what {id} found: {title}",
            "修复 {id} 发现的问题：{title}"
        ),
        details,
        // The fix's own test is proved through the project's check. Where there is none, the review's is all that there is.
        check: check.clone().filter(|_| state.terms.check.is_none()),
        plan: plan.clone(),
        is_extra: true,
        ..Spec::default()
    }
}

/// The part of a review's brief that tells it of its fix. It is empty where there was none.
pub fn since_the_last_verdict(state: &State, review: &Task) -> String {
    let Some(fix) = state.find(&latest_fix_id(review)) else {
        return String::new();
    };
    let result = match fix.commit() {
        Some(commit) => format!("Its commit is {}.", commit.short()),
        None => "It changed nothing.".to_owned(),
    };
    format!(
        "## Since your last verdict\n\nTask {} was given the words below. {result} Try each finding again, and \
        whatever the fix may have broken.\n\n{}",
        fix.id(),
        code_block("text", &fix.spec.details)
    )
}
