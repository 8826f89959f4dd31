//! Checks run side by side, and beside workers. A fixed port or a shared database must not decide what they show.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::engine::run::Run;
use crate::model::{Event, Notice, Receipt, Stage, State, Terms};
use crate::sys::file::Lock;

const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// A worker may have let go of the port long before it ends, so a check does not wait longer than this to try again.
const RETRY_INTERVAL: Duration = Duration::from_mins(1);

/// Whether other checks may run at the same time.
#[derive(Clone, Copy)]
pub enum Company {
    Allowed,
    None,
}

/// Waits until a check may start. It holds the lock while it runs.
pub fn take_turn(run: &Run, company: Company) -> Result<Lock> {
    // Newcomers queue here, or they could keep a check that wants to be alone waiting for ever.
    let _in_line = Lock::wait(&run.dir.join("checks-line.lock"))?;
    let path = run.dir.join("checks.lock");
    match company {
        Company::Allowed => Lock::wait_shared(&path),
        Company::None => Lock::wait(&path),
    }
}

/// If a check collided, runs it again with nothing beside it. If that helps, the run goes on one task at a time.
pub fn settle_collision(
    run: &Run,
    first: Receipt,
    cancelled: &dyn Fn() -> bool,
    run_again: &mut dyn FnMut() -> Result<Receipt>,
) -> Result<Receipt> {
    if !first.collided {
        return Ok(first);
    }
    let _alone = take_turn(run, Company::None)?;
    let state = run.state()?;
    // The rehearsal ran alone, so whatever was in its way is not the run's.
    if state
        .failing_project_check()
        .is_some_and(|old| old.collided && old.command == first.command)
    {
        return Ok(first);
    }
    // Narrowing comes first, so that no new worker starts while this waits for the others to end.
    let width = state.terms.parallel;
    set_width(run, 1)?;
    let last = loop {
        let began_alone = wait_for_workers(run, cancelled)?;
        match run_again() {
            Ok(receipt) if receipt.collided && (!began_alone || has_workers(&*run.state()?)) => {}
            result => break result,
        }
    };
    if !last.as_ref().is_ok_and(|last| !last.collided) {
        set_width(run, width)?;
    } else if width > 1 {
        run.record(Event::Noticed(Notice::Narrowed(first.into())))?;
    }
    last
}

fn set_width(run: &Run, parallel: usize) -> Result<()> {
    run.update(|state| {
        let terms = state.terms.clone();
        Ok(vec![Event::Terms(Terms { parallel, ..terms })])
    })
}

/// Returns whether they have all ended.
fn wait_for_workers(run: &Run, cancelled: &dyn Fn() -> bool) -> Result<bool> {
    let started = Instant::now();
    while has_workers(&*run.state()?) {
        if cancelled() || started.elapsed() > RETRY_INTERVAL {
            return Ok(false);
        }
        thread::sleep(POLL_INTERVAL);
    }
    Ok(true)
}

/// A second agent runs the tests too.
fn has_workers(state: &State) -> bool {
    state.in_hand().any(|task| match task.stage {
        Stage::Working { .. } => task.answer.is_none(),
        _ => task.is_delivered() && state.awaits_review(task),
    })
}
