//! The chat driver's steps. Each answers with what to do next, in as few bytes as will do.

use std::fmt;
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::{NightOptions, watcher};
use crate::engine::{Brief, DefaultPolicy, Run};
use crate::model::{Activity, Answer, Failure, Outcome, Phase, Setback, Stage, State, Task};
use crate::report::Report;
use crate::sys::text::{self, shell_word};

#[derive(Debug, Serialize)]
pub struct NightStep {
    /// What became of the task that was landed.
    pub landed: Option<LandedTask>,
    /// Each of these needs a sub-agent.
    pub start: Vec<TaskStart>,
    /// In hand, and to be landed when their workers have answered.
    pub running: Vec<String>,
    pub phase: Phase,
    /// How the night ended, once it has.
    pub summary: Option<String>,
    pub report: PathBuf,
    /// The command to run now, when there is nothing to start or wait for.
    pub next: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct LandedTask {
    pub id: String,
    /// `None` while it is still running, or goes round again.
    pub outcome: Option<Outcome>,
    pub text: String,
}

#[derive(Debug, Serialize)]
pub struct TaskStart {
    pub id: String,
    pub title: String,
    pub prompt: String,
}

/// Hands out what is ready. Only with `resume` does it reopen a night that was halted.
pub fn next(run: &Run, resume: bool) -> Result<NightStep> {
    run.require_no_other_driver()?;
    let state = run.state()?;
    let is_reopened = match state.phase {
        Phase::Open => resume && state.is_past_deadline(),
        Phase::Halted(_) => resume,
        Phase::Finished => state.has_work(),
    };
    if is_reopened {
        run.set_terms(NightOptions::default().amend(state.terms.clone())?)?;
    }
    if is_reopened || state.phase == Phase::Open {
        run.claim()?;
        watcher::ensure(run)?;
    }
    advance(run, None)
}

/// A worktree that cannot be made ready costs the task an attempt, or the chat would ask for ever.
pub fn brief(run: &Run, id: &str) -> Result<Brief> {
    let is_assigned = matches!(run.state()?.task(id)?.stage, Stage::Assigned);
    run.brief(id, &DefaultPolicy).inspect_err(|error| {
        if is_assigned {
            let _ = run.set_back(id, Setback::Failed(Failure::Fault(format!("{error:#}"))));
        }
    })
}

/// Lands a task, and hands out what is ready after it. `piped` reads the worker's answer where no hook has recorded it.
pub fn land(run: &Run, id: &str, piped: impl FnOnce() -> Result<String>) -> Result<NightStep> {
    run.require_no_other_driver()?;
    let state = run.state()?;
    // Claiming ends the user's turn, and the model may have called `land` before it saw what they typed.
    let is_users_turn = state.attended && state.is_driven_from_this_process();
    if state.phase == Phase::Open && !is_users_turn {
        run.claim()?;
    }
    let state = run.state()?;
    let task = state.task(id)?;
    // Whichever sub-agent has returned, it was not this task's worker if that one still lives.
    if matches!(task.stage, Stage::Working { .. }) && !state.has_live_worker(task) {
        let answer = match task.answer {
            Some(_) => None,
            None => Some(Answer::parse(&piped()?)),
        };
        run.deliver(id, answer)?;
    }
    advance(run, Some(id))
}

/// The slow part of a step, which runs in the background: landing what is delivered, and ending the night if that is due.
pub fn settle(run: &Run) -> Result<()> {
    for task in run.state()?.in_hand() {
        run.land(task.id(), &DefaultPolicy)?;
    }
    run.conclude(&DefaultPolicy)
}

/// Settles what is due and hands out what is ready. `landed` is the task that `land` was called for.
fn advance(run: &Run, landed: Option<&str>) -> Result<NightStep> {
    let is_settled = settle_in_background(run)?;
    let state = run.state()?;
    let mut step = NightStep {
        landed: None,
        start: Vec::new(),
        running: Vec::new(),
        phase: state.phase.clone(),
        summary: None,
        report: run.pages_dir(&state).join("WAKEUP.md"),
        next: None,
    };
    if let Some(id) = landed {
        step.landed = Some(describe_landing(run, &state, state.task(id)?)?);
    }
    if state.phase != Phase::Open {
        step.summary = Some(summary(&run.report()?));
        return Ok(step);
    }

    for task in state.in_hand().filter(|task| !is_delivered(task)) {
        let needs_worker = matches!(task.stage, Stage::Assigned)
            && !state.has_live_worker(task)
            && !run.is_dispatched(task);
        // Without hooks a started sub-agent is not seen until it asks for its brief, so `land` repeats only its own task.
        if needs_worker && landed.is_none_or(|id| id == task.id()) {
            step.start.push(start(&state, task.id())?);
        } else {
            step.running.push(task.id().to_owned());
        }
    }
    for id in run.hand_out()? {
        step.start.push(start(&state, &id)?);
    }
    // Never beside a `start` line: `next` would name that task again.
    let is_landing = !is_settled || state.in_hand().any(is_delivered);
    if step.start.is_empty() && (is_landing || step.running.is_empty()) {
        step.next = Some("tao night next".to_owned());
    }
    Ok(step)
}

/// Runs [`settle`] if it has anything to do. Returns false if it is still running when patience runs out.
fn settle_in_background(run: &Run) -> Result<bool> {
    let state = run.state()?;
    let has_landings = state.phase == Phase::Open && state.in_hand().any(is_delivered);
    if !has_landings && !run.is_due_to_end()? {
        return Ok(true);
    }
    super::behind(run, "settle", run.settings.patience)
}

fn is_delivered(task: &Task) -> bool {
    matches!(task.stage, Stage::Delivered)
}

fn start(state: &State, id: &str) -> Result<TaskStart> {
    let prompt = format!("Run `tao night brief {}` and follow it.", shell_word(id));
    Ok(TaskStart {
        id: id.to_owned(),
        title: state.task(id)?.spec.title.clone(),
        prompt,
    })
}

fn describe_landing(run: &Run, state: &State, task: &Task) -> Result<LandedTask> {
    let entry = run.entry(task.id())?;
    let why = match entry.reasons.first() {
        Some(reason) => format!(": {}", text::clip(&text::one_line(&reason.text), 160)),
        None => String::new(),
    };
    let outcome = (entry.activity == Activity::Settled).then_some(entry.outcome);
    let text = match (outcome, &task.stage, &task.setback) {
        (Some(outcome), ..) => format!(
            "{} {}{why}",
            outcome.mark(),
            outcome.name(state.terms.language)
        ),
        (_, Stage::Delivered, _) => "is still running its checks".to_owned(),
        (_, Stage::Queued, Some(Setback::Failed(_))) => "failed, and gets one retry".to_owned(),
        (_, Stage::Queued, Some(Setback::Conflict(_))) => {
            "conflicts, and is redone on the new tip".to_owned()
        }
        (_, Stage::Queued, Some(_)) => "got no answer, and goes round again".to_owned(),
        _ if state.has_live_worker(task) => "is still with its worker".to_owned(),
        _ => "has not been worked on yet".to_owned(),
    };
    Ok(LandedTask {
        id: entry.id,
        outcome,
        text,
    })
}

fn summary(report: &Report) -> String {
    report
        .state()
        .into_iter()
        .chain([report.headline()])
        .collect::<Vec<_>>()
        .join("\n")
}

impl fmt::Display for NightStep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(LandedTask { id, text, .. }) = &self.landed {
            writeln!(f, "{id} {text}")?;
        }
        for TaskStart { id, prompt, .. } in &self.start {
            writeln!(f, "start {id}: {prompt}")?;
        }
        if !self.running.is_empty() {
            writeln!(f, "land when answered: {}", self.running.join(", "))?;
        }
        if let Some(summary) = &self.summary {
            writeln!(
                f,
                "the night is over\n{summary}\nreport: {}",
                self.report.display()
            )?;
        }
        if let Some(next) = &self.next {
            writeln!(f, "next: {next}")?;
        }
        Ok(())
    }
}
