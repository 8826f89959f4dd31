//! Noticing what the user has changed in the plan files since tao last read them.

use std::collections::HashSet;

use anyhow::Result;

use super::documents::Document;
use super::history::History;
use super::ledger::{Ledger, ListedTask, Row};
use crate::engine::{ListEdit, ListSync, Run, list_status};
use crate::model::{Reason, Spec, Stage, State, Statuses, Task};
use crate::plan::PlanStatus;

/// Brings the user's edits into the run. Returns the IDs whose edit must wait, because a worker has the task.
pub fn take(
    run: &Run,
    documents: &[Document],
    listed: &[ListedTask],
    ledger: &mut Ledger,
) -> Result<HashSet<String>> {
    let history = History::since(run.git(), ledger);
    let mut put_back = HashSet::new();
    if run.state()?.tasks().len() > 0 {
        put_back = rows_put_back(&history, documents, listed, ledger)?;
    }
    let before = run.state()?;
    let statuses = Statuses::new(&before);
    let mut edits = Vec::new();
    for task in listed {
        let row = &mut ledger.rows[task.row];
        let edit = match before.find(&row.id) {
            None => ListEdit::Added(Box::new(task.spec.clone()), task.status),
            Some(known) if is_reworded(task, row, known) => ListEdit::Reworded,
            Some(known) => {
                let has_returned = row.is_gone && is_cancelled(&before, &row.id);
                if (put_back.contains(&task.row) && !has_returned)
                    || task.status == row.seen
                    || task.status == list_status(&statuses, known)
                {
                    continue;
                }
                // If the edit turns out to change nothing, its cell is written over.
                row.told.take_if(|told| *told != PlanStatus::Running);
                ListEdit::Marked(task.status)
            }
        };
        edits.push((row.id.clone(), edit));
    }
    let present: HashSet<usize> = listed.iter().map(|task| task.row).collect();
    for (index, row) in ledger.rows.iter_mut().enumerate() {
        if !present.contains(&index) {
            let by_hand = !row.is_gone && !history.has_moved();
            edits.push((row.id.clone(), ListEdit::Removed { by_hand }));
            row.is_gone = true;
        }
    }

    let postponed = ListSync::of(run).take_edits(edits)?;
    ListSync::of(run).take_specs(listed.iter().map(|task| task.spec.clone()).collect())?;
    let after = run.state()?;
    for row in &mut ledger.rows {
        // If the row comes back open, that is then an edit, and queues the task again.
        if row.is_gone && is_cancelled(&after, &row.id) && !is_cancelled(&before, &row.id) {
            row.seen = PlanStatus::Cancelled;
        }
    }
    Ok(postponed)
}

/// The rows whose cell has changed only because git has put an old version back.
fn rows_put_back(
    history: &History,
    documents: &[Document],
    listed: &[ListedTask],
    ledger: &Ledger,
) -> Result<HashSet<usize>> {
    let mut rows = HashSet::new();
    for tasks in listed.chunk_by(|one, other| one.document == other.document) {
        let (mut changed, mut unchanged) = (Vec::new(), Vec::new());
        for task in tasks {
            if task.status == ledger.rows[task.row].seen {
                unchanged.push(task.place);
            } else {
                changed.push(task.place);
            }
        }
        if changed.is_empty() {
            continue;
        }
        let places = history.put_back(&documents[tasks[0].document], &changed, &unchanged)?;
        for task in tasks {
            if places.contains(&task.place) {
                rows.insert(task.row);
            }
        }
    }
    Ok(rows)
}

/// Whether an open row no longer asks for what its worker was given.
fn is_reworded(task: &ListedTask, row: &Row, known: &Task) -> bool {
    fn demands(spec: &Spec) -> (&str, &Option<String>, &str) {
        (&spec.title, &spec.check, &spec.acceptance)
    }
    row.told == Some(PlanStatus::Running)
        && matches!(task.status, PlanStatus::Pending | PlanStatus::Running)
        && demands(&task.spec) != demands(&known.spec)
}

fn is_cancelled(state: &State, id: &str) -> bool {
    let task = state.find(id);
    task.is_some_and(|task| matches!(task.stage, Stage::Aside(Reason::Cancelled)))
}
