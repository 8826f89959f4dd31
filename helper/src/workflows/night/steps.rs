//! The chat driver's steps. Each answers with what to do next, in as few bytes as will do.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;
use serde::Serialize;

use super::options::NightOptions;
use super::{lookup, watcher};
use crate::engine::{
    self, Assignment, Backlog, Brief, Chat, ChatDriver, DefaultPolicy, Run, Subagents,
};
use crate::model::{Activity, Answer, Outcome, Phase, Setback, Stage, State, Task};
use crate::report::{self, Entry, Report};
use crate::sys::text::{self, shell_word};

/// How long a step waits for a landing while another task could start. Quick checks are answered at once,
/// which saves the chat a call, and slow ones keep no worker's place empty.
const LONGEST_IDLE_PLACE: Duration = Duration::from_secs(10);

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
    ChatDriver::of(run).require_no_other()?;
    let state = run.state()?;
    let is_reopened = match state.phase {
        Phase::Open => resume && state.is_past_deadline(Timestamp::now()),
        Phase::Halted(_) => resume,
        Phase::Finished => state.has_work(),
    };
    if is_reopened {
        Backlog::of(run).set_terms(NightOptions::default().amend(state.terms.clone())?)?;
    }
    if is_reopened || state.phase == Phase::Open {
        ChatDriver::of(run).claim()?;
        watcher::ensure(run)?;
    }
    advance(run, None)
}

/// A worktree that cannot be made ready costs the task an attempt, or the chat would ask for ever.
pub fn brief(run: &Run, id: &str) -> Result<Brief> {
    let is_assigned = matches!(run.state()?.task(id)?.stage, Stage::Assigned);
    engine::brief(run, id, &DefaultPolicy).inspect_err(|error| {
        if is_assigned {
            let _ = Assignment::new(run, id).set_back(Setback::fault(error));
        }
    })
}

/// Lands a task, and hands out what is ready after it. `piped` reads the worker's answer where no hook has recorded it.
pub fn land(run: &Run, id: &str, piped: impl FnOnce() -> Result<String>) -> Result<NightStep> {
    ChatDriver::of(run).require_no_other()?;
    let state = run.state()?;
    // Claiming ends the user's turn, and the model may have called `land` before it saw what they typed.
    let is_users_turn = state.attended && Chat::is_driver_this_host(&state);
    if state.phase == Phase::Open && !is_users_turn {
        ChatDriver::of(run).claim()?;
    }
    let state = run.state()?;
    let task = state.task(id)?;
    // Whichever sub-agent has returned, it was not this task's worker if that one still lives.
    if matches!(task.stage, Stage::Working { .. }) && !state.has_live_worker(task) {
        let answer = match task.answer {
            Some(_) => None,
            None => Some(Answer::parse(&piped()?)),
        };
        Assignment::new(run, id).deliver(answer)?;
    }
    advance(run, Some(id))
}

/// The slow part of a step, which runs in the background: landing what is delivered, and ending the night if that is due.
pub fn settle(run: &Run) -> Result<()> {
    engine::land_delivered(run, &DefaultPolicy)?;
    engine::conclude(run, &DefaultPolicy)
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
        report: report::pages_dir(&run.name).join("WAKEUP.md"),
        next: None,
    };
    if let Some(id) = landed {
        step.landed = Some(describe_landing(&state, state.task(id)?));
    }
    if state.phase != Phase::Open {
        step.summary = Some(summary(&run.report()?));
        return Ok(step);
    }

    for task in state.in_hand().filter(|task| !task.is_delivered()) {
        let needs_worker = matches!(task.stage, Stage::Assigned)
            && !state.has_live_worker(task)
            && !Subagents::of(run).is_dispatched(task);
        // Without hooks a started sub-agent is not seen until it asks for its brief, so `land` repeats only its own task.
        if needs_worker && landed.is_none_or(|id| id == task.id()) {
            step.start.push(start(&state, task.id())?);
        } else {
            step.running.push(task.id().to_owned());
        }
    }
    for id in Backlog::of(run).hand_out()? {
        step.start.push(start(&state, &id)?);
    }
    // Never beside a `start` line: `next` would name that task again.
    let is_landing = !is_settled || state.in_hand().any(Task::is_delivered);
    if step.start.is_empty() && (is_landing || step.running.is_empty()) {
        step.next = Some("tao night next".to_owned());
    }
    Ok(step)
}

/// Runs [`settle`] if it has anything to do. Returns false if it is still running when patience runs out.
fn settle_in_background(run: &Run) -> Result<bool> {
    let state = run.state()?;
    let has_landings = state.is_open() && state.in_hand().any(Task::is_delivered);
    if !has_landings && !engine::is_due_to_end(run)? {
        return Ok(true);
    }
    let mut patience = run.settings.patience;
    if !state.startable().is_empty() {
        patience = patience.min(LONGEST_IDLE_PLACE);
    }
    Ok(lookup::start_job(run, "settle")?.wait(patience))
}

fn start(state: &State, id: &str) -> Result<TaskStart> {
    let prompt = format!("Run `tao night brief {}` and follow it.", shell_word(id));
    Ok(TaskStart {
        id: id.to_owned(),
        title: state.task(id)?.spec.title.clone(),
        prompt,
    })
}

fn describe_landing(state: &State, task: &Task) -> LandedTask {
    let entry = Entry::new(state, task);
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
    LandedTask {
        id: entry.id,
        outcome,
        text,
    }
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
