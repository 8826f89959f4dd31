//! The chat driver's steps. Each answers with what to do next, in as few bytes as will do.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use jiff::Timestamp;
use serde::Serialize;

use super::options::NightOptions;
use super::{lookup, watcher};
use crate::engine::{
    self, Assignment, Backlog, Brief, Chat, ChatDriver, DefaultPolicy, Reviewer, Run, Subagents,
};
use crate::model::{Activity, Answer, Failure, Outcome, Phase, Setback, Stage, State, Task};
use crate::report::{self, Entry, Report};
use crate::sys::problem::Problem;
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
    /// In hand, and to be landed when their sub-agents have answered.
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
    /// The model that the settings name for the second agent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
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

/// What the second agent is told.
pub fn review(run: &Run, id: &str) -> Result<Brief> {
    let state = run.state()?;
    ensure!(
        state.awaits_review(state.task(id)?),
        Problem::new("no_draft", format!("task {id} is not waiting for a review"))
    );
    Reviewer::new(run, id).brief(&DefaultPolicy)
}

/// Lands a task, and hands out what is ready after it. `piped` reads its sub-agent's answer where no hook has recorded it.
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
    } else if task.is_under_review() && !state.has_live_sub_agent(task) {
        Reviewer::new(run, id).record_answer(&piped()?)?;
    }
    advance(run, Some(id))
}

/// The slow part of a step, which runs in the background: landing what is delivered, and ending the night if that is due.
pub fn settle(run: &Run) -> Result<()> {
    engine::review_and_land(run, &DefaultPolicy)?;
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

    for task in state
        .in_hand()
        .filter(|task| !is_landing(run, &state, task))
    {
        // Without hooks a started sub-agent is not seen until it asks for its brief, so `land` repeats only its own task.
        if needs_sub_agent(run, &state, task) && landed.is_none_or(|id| id == task.id()) {
            step.start.push(start(run, &state, task.id())?);
        } else {
            step.running.push(task.id().to_owned());
        }
    }
    let handed_out = Backlog::of(run).hand_out()?;
    // The landing queue may have sent a task back since the state was read.
    let state = run.state()?;
    for id in handed_out {
        step.start.push(start(run, &state, &id)?);
    }
    // Never beside a `start` line: `next` would name that task again.
    let has_landings = !is_settled || state.in_hand().any(|task| is_landing(run, &state, task));
    if step.start.is_empty() && (has_landings || step.running.is_empty()) {
        step.next = Some("tao night next".to_owned());
    }
    Ok(step)
}

/// Runs [`settle`] if it has anything to do. Returns false if it is still running when patience runs out.
fn settle_in_background(run: &Run) -> Result<bool> {
    let state = run.state()?;
    let has_landings = state.is_open() && state.in_hand().any(|task| is_landing(run, &state, task));
    if !has_landings && !engine::is_due_to_end(run)? {
        return Ok(true);
    }
    let mut patience = run.settings.patience;
    if !state.startable().is_empty()
        || state
            .in_hand()
            .any(|task| needs_sub_agent(run, &state, task))
    {
        patience = patience.min(LONGEST_IDLE_PLACE);
    }
    Ok(lookup::start_job(run, "settle")?.wait(patience))
}

/// Whether the task's next step is tao's, and not the chat's.
fn is_landing(run: &Run, state: &State, task: &Task) -> bool {
    task.is_delivered() && !Reviewer::is_for_the_chat(run, state, task)
}

/// Whether the task's worker or reviewer is yet to be started.
fn needs_sub_agent(run: &Run, state: &State, task: &Task) -> bool {
    let is_due = match task.stage {
        Stage::Assigned => !state.has_live_worker(task),
        _ => Reviewer::is_for_the_chat(run, state, task) && !task.is_under_review(),
    };
    is_due && !Subagents::of(run).is_dispatched(task)
}

/// The worker of a task, or once it is delivered its reviewer.
fn start(run: &Run, state: &State, id: &str) -> Result<TaskStart> {
    let task = state.task(id)?;
    let (verb, model) = if task.is_delivered() {
        ("review", run.settings.reviewer_model.clone())
    } else {
        ("brief", None)
    };
    Ok(TaskStart {
        id: id.to_owned(),
        title: task.spec.title.clone(),
        prompt: format!("Run `tao night {verb} {}` and follow it.", shell_word(id)),
        model,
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
        (Some(outcome), ..) if task.is_held() => format!("{}{why}", outcome.mark()),
        (Some(outcome), ..) => format!(
            "{} {}{why}",
            outcome.mark(),
            outcome.name(state.terms.language)
        ),
        _ if state.awaits_review(task) => "is with the second agent".to_owned(),
        (_, Stage::Queued | Stage::Assigned, Some(Setback::Failed(Failure::Doubted(_)))) => {
            "has findings, and gets one round to mend them".to_owned()
        }
        (_, Stage::Delivered, _) => "is still running its checks".to_owned(),
        (_, Stage::Queued | Stage::Assigned, Some(Setback::Failed(_))) => {
            "failed, and gets one retry".to_owned()
        }
        (_, Stage::Queued | Stage::Assigned, Some(Setback::Conflict(_))) => {
            "conflicts, and is redone on the new tip".to_owned()
        }
        (_, Stage::Queued | Stage::Assigned, Some(_)) => {
            "got no answer, and goes round again".to_owned()
        }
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
        for TaskStart {
            id, prompt, model, ..
        } in &self.start
        {
            match model {
                Some(model) => writeln!(f, "start {id} on model {model}: {prompt}")?,
                None => writeln!(f, "start {id}: {prompt}")?,
            }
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
