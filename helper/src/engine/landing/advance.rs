//! Carrying out what was concluded about the task at the front of the queue: the branch moves, or the task goes back.

use anyhow::Result;

use super::delivery::{Delivery, Destination};
use crate::engine::branch::WorkBranch;
use crate::engine::{left, limits};
use crate::model::{Event, Halt, Landing, Left, LeftBecause, Reason, Setback};

/// The caller holds the landing lock.
pub fn advance(delivery: &Delivery, destination: Destination) -> Result<()> {
    let Delivery { run, task, .. } = delivery;
    let id = task.id().to_owned();
    let event = match destination {
        Destination::Back(setback) => run.state()?.after(task, setback),
        Destination::Aside(reason) => Event::SetAside { id, reason },
        Destination::Branch(_) if WorkBranch::of(run).is_checked_out()? => {
            return limits::halt(run, Halt::BranchInUse);
        }
        Destination::Branch(landing) => return land(delivery, landing),
    };
    let is_final = !matches!(event, Event::Returned { .. } | Event::FellBack { .. });
    let mut left_out = Vec::new();
    if is_final && !delivery.attempt.ignored.is_empty() {
        left_out.push(delivery.ignored_files());
    }
    record_with_commands(delivery, left_out, event)
}

fn land(delivery: &Delivery, landing: Landing) -> Result<()> {
    let Delivery {
        run, task, parent, ..
    } = delivery;
    let id = task.id().to_owned();
    let mut left_out = Vec::new();
    if landing
        .reasons
        .iter()
        .any(|reason| matches!(reason, Reason::Ignored(_)))
    {
        left_out.push(delivery.ignored_files());
    }
    if let Some(local) = &delivery.local {
        run.record(Event::LocalChangeMade(local.clone()))?;
    }
    let commit = landing.commit.clone();
    // The journal goes first, so that the next command can finish what a crash leaves half done.
    record_with_commands(
        delivery,
        left_out,
        Event::Advancing {
            id: id.clone(),
            from: parent.clone(),
            landing,
        },
    )?;
    if let Some(commit) = &commit
        && task.commit() != Some(commit)
        && let Err(error) = WorkBranch::of(run).move_tip(parent, commit)
    {
        return run.record(run.state()?.after(task, Setback::fault(&error)));
    }
    run.record(Event::Landed { id })?;
    if delivery.local.is_none() {
        // The branch now holds all that the attempt did.
        let _ = run.git().run(&["update-ref", "-d", &delivery.attempt.kept]);
    }
    Ok(())
}

/// Records `event`, and with it the commands that the task leaves for the user.
fn record_with_commands(delivery: &Delivery, left_out: Vec<Left>, event: Event) -> Result<()> {
    let Delivery { run, task, .. } = delivery;
    let mut events = Vec::new();
    for left in left_out {
        let id = Some(task.id().to_owned());
        events.push(Event::Left { id, left });
    }
    for command in &delivery.answer.left {
        events.push(left::event(run, task, command, LeftBecause::Prepared));
    }
    events.push(event);
    run.update(|_| Ok(events))
}
