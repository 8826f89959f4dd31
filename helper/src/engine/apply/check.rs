//! Checking what the user is about to get. Tasks were proved together and on the commit of their day, which says
//! little about some of them alone, or about today's.

use anyhow::{Result, bail};

use super::request::ApplyRequest;
use super::wording;
use crate::engine::branch::WorkBranch;
use crate::engine::checker::Checker;
use crate::engine::recheck::grounds;
use crate::engine::replay::Replay;
use crate::engine::run::Run;
use crate::model::{Mode, Notice, Receipt, State, Task};
use crate::proof::{self, CheckRunner, Reuse};
use crate::sys::git::Oid;
use crate::workspace::Worktree;

/// Names the worktree and the log. The run's own worktrees will not do, since a driver may clear them at any time.
const OWNER: &str = "apply";

struct DueCheck<'a> {
    command: &'a str,
    /// For a task's own check, what it showed when the task landed. The project's are compared with the user's commit.
    landed: Option<&'a Receipt>,
}

/// Runs the checks in a worktree that is set up from nothing, and refuses a result that breaks one.
/// The caller holds the lock on applying, which guards that worktree too.
pub fn result(
    run: &Run,
    head: &Oid,
    replayed: &Replay,
    request: &ApplyRequest,
) -> Result<Vec<Receipt>> {
    let state = run.state()?;
    let tasks = replayed.tasks(&state);
    let due = due_checks(&state, &tasks);
    if due.is_empty() || is_checked_already(run, head, replayed, &tasks)? {
        return Ok(Vec::new());
    }
    let worktree = Worktree::new(&run.project, &run.settings, OWNER, 0);
    worktree.remove()?;
    worktree.start_at(&replayed.top)?;
    let receipts = run_all(run, &worktree, &due, head, &replayed.top, request);
    worktree.remove()?;
    receipts
}

fn run_all(
    run: &Run,
    worktree: &Worktree,
    due: &[DueCheck],
    head: &Oid,
    top: &Oid,
    request: &ApplyRequest,
) -> Result<Vec<Receipt>> {
    let mut checker = Checker::new(run, worktree, OWNER, &|| false).trusting_only_clean_runs();
    let (before, after) = (checker.tree_of(head)?, checker.tree_of(top)?);
    let mut receipts = Vec::new();
    for check in due {
        let receipt = checker.run_steadily(check.command, &after)?;
        let is_broken = match check.landed {
            _ if receipt.passed() => false,
            Some(landed) => !proof::holds(&receipt, landed),
            None => {
                let without_tasks = checker.run(check.command, &before, Reuse::Allowed)?;
                without_tasks.passed() || proof::is_worse(&receipt, &without_tasks)
            }
        };
        if is_broken {
            bail!(wording::check_fails(
                &*run.state()?,
                request,
                &receipt,
                &run.log_path(OWNER)
            ));
        }
        receipts.push(receipt);
    }
    Ok(receipts)
}

/// The project's check, and whatever let each task land.
fn due_checks<'a>(state: &'a State, tasks: &[&'a Task]) -> Vec<DueCheck<'a>> {
    let mut due = Vec::new();
    if let Some(command) = &state.terms.check
        && state.terms.mode != Mode::DevFirst
    {
        due.push(DueCheck {
            command,
            landed: None,
        });
    }
    for task in tasks {
        for receipt in grounds(task) {
            let is_own = task.is_own_check(&receipt.command);
            // The report has said already that something is wrong with such a task.
            let is_known = is_own && task.is_suspect();
            if !is_known && due.iter().all(|it| it.command != receipt.command) {
                due.push(DueCheck {
                    command: &receipt.command,
                    landed: is_own.then_some(receipt),
                });
            }
        }
    }
    due
}

/// Whether the user gets the very files that the run has checked.
fn is_checked_already(run: &Run, head: &Oid, replayed: &Replay, tasks: &[&Task]) -> Result<bool> {
    let (state, git) = (run.state()?, run.git());
    let mut tree = git.tree_of(&replayed.top)?;
    let tip = WorkBranch::of(run).tip()?;
    // A snapshot is the user's commit with their uncommitted work, which stays in their checkout beside the tasks.
    if state
        .notices
        .iter()
        .any(|it| matches!(it, Notice::Snapshot))
        && git.resolve(&format!("{}^", state.took_in))?.as_ref() == Some(head)
        && replayed.steps.len() == state.commits.len()
    {
        tree = git.tree_of(&tip)?;
    }
    let mut receipts = tasks.iter().flat_map(|task| grounds(task));
    if receipts.any(|receipt| receipt.tree == tree) {
        return Ok(true);
    }
    // A failure on the tip leaves its mark on a task.
    let tip_has_passed = state.is_checked_whole && !tasks.iter().any(|task| task.is_suspect());
    Ok(tip_has_passed && tree == git.tree_of(&tip)?)
}
