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

/// A worker that dies this often without a word is judged by what it left.
const INTERRUPTIONS_FORGIVEN: u32 = 3;

#[derive(Debug, Serialize)]
pub struct Step {
    /// What became of the task that was landed.
    pub landed: Option<Landed>,
    /// Each of these needs a sub-agent.
    pub start: Vec<Start>,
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
pub struct Landed {
    pub id: String,
    /// `None` while it is still running, or goes round again.
    pub outcome: Option<Outcome>,
    pub text: String,
}

#[derive(Debug, Serialize)]
pub struct Start {
    pub id: String,
    pub title: String,
    pub prompt: String,
}

/// Hands out what is ready. Only with `resume` does it reopen a night that was halted.
pub fn next(run: &Run, resume: bool) -> Result<Step> {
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
    // Those handed out before, which no worker has taken up, are named again.
    advance(run, None, |task| matches!(task.stage, Stage::Assigned))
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
pub fn land(run: &Run, id: &str, piped: impl FnOnce() -> Result<String>) -> Result<Step> {
    run.require_no_other_driver()?;
    if run.state()?.phase == Phase::Open {
        run.claim()?;
    }
    let state = run.state()?;
    let task = state.task(id)?;
    if matches!(task.stage, Stage::Working { .. }) {
        let answer = if task.answer.is_some() {
            None
        } else {
            Some(Answer::parse(&piped()?))
        };
        let is_unheard = state.has_worker(task)
            && answer
                .as_ref()
                .is_some_and(|answer| answer.status.is_none());
        if is_unheard && task.interruptions < INTERRUPTIONS_FORGIVEN {
            run.set_back(id, Setback::Interrupted)?;
        } else {
            run.deliver(id, answer)?;
        }
    }
    advance(run, Some(id), |task| {
        task.id() == id && matches!(task.stage, Stage::Assigned)
    })
}

/// The slow part of a step, which runs behind it: landing what is delivered, and ending the night if that is due.
pub fn settle(run: &Run) -> Result<()> {
    for task in run.state()?.in_hand() {
        run.land(task.id(), &DefaultPolicy)?;
    }
    run.conclude(&DefaultPolicy)
}

fn advance(run: &Run, landed: Option<&str>, is_overdue: impl Fn(&Task) -> bool) -> Result<Step> {
    let is_delivered = |task: &Task| matches!(task.stage, Stage::Delivered);
    let state = run.state()?;
    let has_slow_work =
        run.is_due_to_end()? || (state.phase == Phase::Open && state.in_hand().any(is_delivered));
    let is_settled = !has_slow_work || super::behind(run, "settle", run.settings.patience)?;

    let state = run.state()?;
    let landed = landed
        .map(|id| state.task(id).and_then(|task| fate(run, task)))
        .transpose()?;
    let overdue = state
        .in_hand()
        .filter(|task| state.phase == Phase::Open && is_overdue(task) && !state.has_worker(task));
    let ids: Vec<String> = overdue
        .map(|task| task.id().to_owned())
        .chain(run.hand_out()?)
        .collect();
    let start = ids
        .iter()
        .map(|id| start(&state, id))
        .collect::<Result<Vec<_>>>()?;
    let running = state.in_hand().filter(|task| {
        state.phase == Phase::Open && !is_delivered(task) && !ids.iter().any(|id| id == task.id())
    });
    let running: Vec<String> = running.map(|task| task.id().to_owned()).collect();

    let is_open = state.phase == Phase::Open;
    let is_pending = !is_settled
        || (start.is_empty() && running.is_empty())
        || state.in_hand().any(is_delivered);
    let summary = if is_open {
        None
    } else {
        Some(summary(&run.report()?))
    };
    let next = (is_open && is_pending).then(|| "tao night next".to_owned());
    Ok(Step {
        landed,
        start,
        running,
        phase: state.phase.clone(),
        summary,
        report: run.pages_dir(&state).join("WAKEUP.md"),
        next,
    })
}

fn start(state: &State, id: &str) -> Result<Start> {
    let prompt = format!("Run `tao night brief {}` and follow it.", shell_word(id));
    Ok(Start {
        id: id.to_owned(),
        title: state.task(id)?.spec.title.clone(),
        prompt,
    })
}

fn fate(run: &Run, task: &Task) -> Result<Landed> {
    let entry = run.entry(task.id())?;
    let why = entry
        .reasons
        .first()
        .map(|reason| format!(": {}", text::clip(&text::one_line(&reason.text), 160)))
        .unwrap_or_default();
    let outcome = (entry.activity == Activity::Settled).then_some(entry.outcome);
    let text = match (outcome, &task.stage, &task.setback) {
        (Some(outcome), ..) => format!(
            "{} {}{why}",
            outcome.mark(),
            outcome.name(run.state()?.terms.language)
        ),
        (_, Stage::Delivered, _) => "is still running its checks".to_owned(),
        (_, Stage::Queued, Some(Setback::Failed(_))) => "failed, and gets one retry".to_owned(),
        (_, Stage::Queued, Some(Setback::Conflict(_))) => {
            "conflicts, and is redone on the new tip".to_owned()
        }
        (_, Stage::Queued, Some(_)) => "got no answer, and goes round again".to_owned(),
        _ => "has not been worked on yet".to_owned(),
    };
    Ok(Landed {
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

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(Landed { id, text, .. }) = &self.landed {
            writeln!(f, "{id} {text}")?;
        }
        for Start { id, prompt, .. } in &self.start {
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
        self.next
            .iter()
            .try_for_each(|next| writeln!(f, "next: {next}"))
    }
}
