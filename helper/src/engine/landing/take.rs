//! Landing a kept attempt on the user's word. It is built and checked like any other, but at once and with no worker.

use anyhow::{Result, bail};

use super::advance::advance;
use super::build::build;
use super::check::check;
use super::delivery::{Delivery, Destination, Taken};
use crate::engine::branch::WorkBranch;
use crate::engine::policy::DefaultPolicy;
use crate::engine::run::Run;
use crate::model::{Failure, Ruling, Setback, State, Task};
use crate::report;
use crate::sys::problem::Problem;
use crate::sys::text::{self, Phrase, phrase, say};

/// How much of a failing check's output an error shows.
const EXCERPT_BYTES: usize = 600;

/// Changes nothing unless the attempt passes on the branch's tip. The caller holds the landing lock.
pub fn take(run: &Run, task: &Task, without_check: bool) -> Result<()> {
    let (state, branch) = (run.state()?, WorkBranch::of(run));
    branch.require_not_checked_out()?;
    let (mode, tip) = (state.terms.mode, branch.tip()?);
    let mut delivery = Delivery::new(run, &DefaultPolicy, mode, task, tip)?;
    delivery.taken = Some(Taken { without_check });

    let failure = match build_and_check(&delivery)? {
        landing @ Destination::Branch(_) => return advance(&delivery, landing),
        Destination::Back(Setback::Failed(failure)) => failure,
        Destination::Back(Setback::Conflict(paths)) => Failure::Conflict(paths),
        Destination::Back(_) | Destination::Aside(_) => bail!("the attempt changes nothing"),
    };
    bail!(refusal(&state, task, &failure))
}

fn build_and_check(delivery: &Delivery) -> Result<Destination> {
    let worktree = delivery.worktree();
    let lock = worktree.lock()?;
    let destination = build(delivery).and_then(|built| check(delivery, built));
    drop(lock);
    worktree.remove()?;
    destination
}

fn refusal(state: &State, task: &Task, failure: &Failure) -> Problem {
    let id = task.id();
    let output = text::last_part(failure.evidence().trim_end(), EXCERPT_BYTES);
    let message = Phrase::from_fn(|language| {
        let why = failure.remark(language).text;
        say!(
            language,
            "task {id} was not taken. {why}\n{output}",
            "没有采用任务 {id}。{why}\n{output}"
        )
    });
    let problem = Problem::new("not_taken", message);
    if let Failure::Check(receipt) = failure
        && task.is_own_check(&receipt.command)
    {
        let anyway = Ruling::Take {
            without_check: true,
        };
        let command = report::command(state, id, &anyway);
        return problem.next(phrase!(
            "to take it all the same: {command}",
            "仍要采用：{command}"
        ));
    }
    let command = report::command(state, id, &Ruling::RETRY);
    problem.next(phrase!(
        "to have a worker mend it: {command}",
        "让执行者来修：{command}"
    ))
}
