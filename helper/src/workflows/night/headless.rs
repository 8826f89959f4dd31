//! A night with no chat.

use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use anyhow::{Result, bail};
use jiff::Timestamp;

use super::bedtime::{RehearsalFaults, begin, limits};
use super::lookup;
use super::options::{NightOptions, set_headless_terms};
use crate::agent;
use crate::engine::{self, Backlog, ChatDriver, Policy, Run};
use crate::host::sandbox;
use crate::model::Phase;
use crate::report::{self, Report};
use crate::sys::problem::Problem;
use crate::sys::text::{self, phrase, say};
use crate::workspace::Project;

/// Starts a night from `plan`, or resumes one without, and drives it to its end.
pub fn run(
    project: &Project,
    night: Option<&str>,
    plan: Option<&Path>,
    options: &NightOptions,
) -> Result<Report> {
    if let Some(problem) = sandbox::around_this_command() {
        bail!(problem);
    }
    let (run, alone) = match plan {
        Some(plan) => {
            if options.agent.is_none() {
                agent::choose()?;
            }
            let (run, warnings, alone) = begin(project, plan, options)?;
            let language = run.state()?.terms.language;
            for warning in warnings {
                narrate(&say!(language, "warning: {warning}", "警告：{warning}"));
            }
            (run, alone)
        }
        None => (lookup::open(project, night)?, lookup::alone(project)?),
    };
    ChatDriver::of(&run).require_no_other()?;
    let state = run.state()?;
    if state.phase == Phase::Finished && !state.has_work() {
        engine::stop(&run)?;
        return run.report();
    }
    let mut terms = options.amend(state.terms.clone())?;
    if state.phase == Phase::Open
        && options.length.is_none()
        && !state.is_past_deadline(Timestamp::now())
    {
        terms.deadline = state.terms.deadline;
    }
    set_headless_terms(&run, terms)?;
    Backlog::of(&run).enqueue(state.tasks().map(|task| task.spec.clone()).collect())?;
    let state = run.state()?;
    if state.budget_left_usd().is_some_and(|left| left <= 0.0) && state.has_work() && plan.is_none()
    {
        let spent = state.spent_usd();
        let message = phrase!(
            "the night has spent its budget: ${spent:.2}",
            "这次夜跑的预算已用完，共花费 ${spent:.2}"
        );
        let next = phrase!(
            "tao night run --budget-usd LARGER_TOTAL",
            "tao night run --budget-usd 更高的总额"
        );
        bail!(Problem::new("budget", message).next(next));
    }
    let (agent, branch) = (engine::agent_of(&state)?, &state.header.branch);
    let terms = format!(
        "{} {}",
        limits(&state.terms, agent.payer()),
        agent.say_bound(&state.terms)
    );
    narrate(&match plan {
        Some(_) => report::good_night(&run.report()?, &[terms]),
        None => say!(
            state.terms.language,
            "Going on with {branch}. {terms}",
            "继续 {branch}。{terms}"
        ),
    });
    let narrator = Narrator {
        told: state.timeline.len().into(),
        has_told_of_rehearsal: false.into(),
    };
    loop {
        let known = run.state()?.tasks().len();
        engine::drive(&run, &narrator)?;
        // Tasks may have been added while the tip had its last check.
        let state = run.state()?;
        if !state.is_open() || state.tasks().len() == known {
            break;
        }
    }
    // Whoever has stopped this night may start the next at once.
    drop(alone);
    run.report()
}

/// Prints the rehearsal's faults, and the timeline as it grows to a person at a terminal.
struct Narrator {
    told: AtomicUsize,
    has_told_of_rehearsal: AtomicBool,
}

impl Policy for Narrator {
    fn observe(&self, run: &Run) -> Result<()> {
        // As soon as they are known: in time to stop and mend things.
        if run.state()?.rehearsed && !self.has_told_of_rehearsal.swap(true, Ordering::Relaxed) {
            for fault in RehearsalFaults::of(run)?.faults {
                narrate(&format!("! {fault}"));
            }
        }
        if io::stderr().is_terminal() {
            let state = run.state()?;
            for moment in &state.timeline[self.told.swap(state.timeline.len(), Ordering::Relaxed)..]
            {
                let task = moment.task.as_deref().and_then(|id| state.find(id));
                let task = task.map(|task| {
                    format!(
                        "{} {}: ",
                        task.id(),
                        text::clip(&text::one_line(&task.spec.title), 50)
                    )
                });
                narrate(&format!(
                    "{}  {}{}",
                    report::clock(moment.at),
                    task.unwrap_or_default(),
                    moment.what.say(state.terms.language)
                ));
            }
        }
        Ok(())
    }
}

/// A closed terminal must not end the night.
fn narrate(line: &str) {
    let _ = writeln!(io::stderr(), "{line}");
}
