//! A second agent, which did not make a change and sets out to refute it.

use anyhow::{Result, bail};

use super::budget::SMALL_CHANGE_USD;
use super::checker::Cancelled;
use super::limits;
use super::policy::{Candidate, Policy};
use super::run::Run;
use super::worker::{self, AgentCall, Job};
use crate::agent::Ending;
use crate::model::{Answer, Halt};
use crate::sys::text;

const RULES: &str = include_str!("../../../references/worker-reviewer.md");
const MOST_DIFF_CHARS: usize = 60_000;

/// A separate, read-only agent's objection to a commit. Whatever keeps it from answering leaves the task to land later.
pub(super) fn objection(
    run: &Run,
    candidate: &Candidate,
    policy: &dyn Policy,
) -> Result<Option<String>> {
    let state = run.state()?;
    let Candidate {
        task, tip, commit, ..
    } = candidate;
    let diff = run.git().run(&[
        "diff-tree",
        "--patch",
        "--stat",
        "--find-renames",
        tip,
        commit,
    ])?;
    let diff = text::code_block("diff", &text::clip(&diff, MOST_DIFF_CHARS));
    let budget_usd = state
        .budget_left_usd()
        .into_iter()
        .chain(policy.allowance_usd())
        .reduce(f64::min);
    let call = AgentCall {
        run,
        id: task.id(),
        agent: &worker::agent_of(&state)?,
        job: Job::Review,
        budget_usd: budget_usd.map(|usd| usd.max(SMALL_CHANGE_USD)),
        policy,
    };
    let reply = call.ask(&format!("{}\n{RULES}\n{diff}", task.spec.describe()))?;
    match reply.ending {
        Ending::Answered => {
            let answer = Answer::parse(&reply.answer);
            if answer.verdict == Some(true) {
                return Ok(None);
            }
            Ok(Some(format!(
                "{}\n{}",
                answer.text,
                answer.reasons.join("\n")
            )))
        }
        Ending::Failed(why) => bail!(why),
        Ending::TurnLimit => bail!("the reviewer reached the turn limit"),
        Ending::Budget => {
            limits::halt(run, Halt::Budget)?;
            bail!(Cancelled)
        }
        Ending::UsageLimit { .. }
        | Ending::Unavailable(_)
        | Ending::Fatal(_)
        | Ending::Cancelled => bail!(Cancelled),
    }
}
