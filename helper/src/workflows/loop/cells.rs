//! A plan's status cells: what the user has changed in them goes into the run, and the run's statuses go into them.
//!
//! A stash, a restore or a checkout looks like an edit, and is taken for one. That is safe, since no edit has a task
//! done again.

use std::collections::HashSet;

use anyhow::Result;

use super::documents::Document;
use super::ledger::{Ledger, ListedTask, Row};
use crate::engine::{ListEdit, Run, list_status};
use crate::model::{Statuses, Task};
use crate::plan::{PlanEdit, PlanStatus};
use crate::sys::file::Text;

/// Which statuses to write to the plan.
#[derive(Clone, Copy, PartialEq)]
pub enum CellsToWrite {
    All,
    /// Those of tasks that have moved on. A file that git has put back stays clean, for its next command.
    Changed,
}

pub fn read(run: &Run, listed: &[ListedTask], ledger: &mut Ledger) -> Result<()> {
    let state = run.state()?;
    let mut edits = Vec::new();
    for task in listed {
        let row = &mut ledger.rows[task.row];
        let edit = match state.find(&row.id) {
            None => Some(ListEdit::Added(Box::new(task.spec.clone()), task.status)),
            // What its cell says once the work has ended is the next edit.
            Some(known) if known.is_recalled() => continue,
            Some(known) if task.status == PlanStatus::Done && is_being_redone(known) => None,
            Some(_) if task.status == row.seen => None,
            Some(_) => Some(ListEdit::Marked(task.status)),
        };
        edits.extend(edit.map(|edit| (row.id.clone(), edit)));
        row.seen = task.status;
    }
    // A row that is gone counts as cancelled, until it is back.
    let present: HashSet<usize> = listed.iter().map(|task| task.row).collect();
    for (index, row) in ledger.rows.iter_mut().enumerate() {
        if !present.contains(&index) && row.seen != PlanStatus::Cancelled {
            row.seen = PlanStatus::Cancelled;
            edits.push((row.id.clone(), ListEdit::Marked(row.seen)));
        }
    }
    run.take_edits(edits)?;
    run.take_specs(listed.iter().map(|task| task.spec.clone()).collect())
}

/// The "done" of such a task is tao's own, from an older copy of the plan.
fn is_being_redone(task: &Task) -> bool {
    (task.landing.is_some() || task.displaced.is_some()) && (task.is_queued() || task.is_in_hand())
}

/// Returns the IDs whose cell had been set back to pending, and has its status again.
pub fn write(
    run: &Run,
    documents: &[Document],
    listed: &[ListedTask],
    ledger: &mut Ledger,
    cells: CellsToWrite,
) -> Result<Vec<String>> {
    let state = run.state()?;
    let statuses = Statuses::new(&state);
    let mut set_back = Vec::new();
    for tasks in listed.chunk_by(|one, other| one.document == other.document) {
        let Document {
            path, text, plan, ..
        } = &documents[tasks[0].document];
        let (mut edit, mut rows) = (PlanEdit::new(&text.body, plan), ledger.rows.clone());
        for task in tasks {
            let row = &mut rows[task.row];
            let known = state.task(&row.id)?;
            if known.is_recalled() {
                continue;
            }
            let status = list_status(&statuses, known);
            let has_moved = row.told != Some(status);
            if (has_moved || cells == CellsToWrite::All)
                && !is_as_good(row, status, known)
                && edit.status(&plan.tasks[task.place], status)
            {
                if !has_moved && row.seen == PlanStatus::Pending {
                    set_back.push(row.id.clone());
                }
                row.seen = status;
            }
            row.told = Some(status);
        }
        let (mut new, place) = (text.clone(), run.project.root.join(path));
        new.body = edit.finish();
        if new.body != text.body {
            // An editor takes no lock, so the file gets a last look.
            if Text::read(&place)?.body != text.body {
                continue;
            }
            new.write(&place)?;
        }
        ledger.rows = rows;
    }
    Ok(set_back)
}

/// Whether a cell may stay as it is, although the task has this status.
fn is_as_good(row: &Row, status: PlanStatus, task: &Task) -> bool {
    match (row.seen, status) {
        (PlanStatus::Running, PlanStatus::Pending) => task.starts == 0,
        // The user's "cancelled" on work that has landed. tao's own is out of date once the revert has been undone.
        (PlanStatus::Cancelled, PlanStatus::Done) => row.told != Some(PlanStatus::Cancelled),
        (seen, status) => seen == status,
    }
}
