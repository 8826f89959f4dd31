//! One repository at a glance. A card is kept until its run or the user's branch moves, so showing a hundred of them
//! opens no journal and starts no git.

use std::path::PathBuf;

use anyhow::Result;
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use super::registry::RegisteredRepo;
use super::store;
use crate::engine::{Run, WorkBranch};
use crate::model::{Halt, Happening, Mode, Phase, State, TaskStatus, Totals, Wait, Workflow};
use crate::plan::WorkerRole;
use crate::report::{Decision, Progress, Report};
use crate::sys::file;
use crate::sys::stamp::Stamp;
use crate::sys::text::{Language, say, shell_word};
use crate::workspace::Project;

#[derive(Default, Serialize, Deserialize)]
pub struct Card {
    pub summary: RepoSummary,
    /// That of its plan. `None` until it has one.
    pub language: Option<Language>,
    pub has_work: bool,
    wait: Option<Wait>,
    pub halt: Option<Halt>,
    /// Why the first task that cannot go is held.
    pub held: Option<String>,
    /// The day on which it was drawn, and what had been spent on that day.
    pub spent: (Date, f64),
    /// Of the journal, and of the user's HEAD.
    stamps: (Stamp, [Stamp; 3]),
}

/// What every status shows.
#[derive(Default, Serialize, Deserialize)]
pub struct RepoSummary {
    pub branch: Option<String>,
    pub verify_mode: Mode,
    pub agent: Option<String>,
    #[serde(flatten)]
    pub progress: Progress,
    /// The counts of the report's four marks, and its line that gives them.
    pub outcomes: Totals,
    pub headline: Option<String>,
    /// How many commands are left for the user.
    pub left: usize,
    pub running: Option<RunningTask>,
    pub decisions: Vec<Decision>,
    /// Commits that are not on the user's branch yet, and the command that puts them there.
    pub unapplied: usize,
    pub apply: Option<String>,
    /// `None` when the agent reports no cost.
    pub cost_usd: Option<f64>,
    pub notices: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct RunningTask {
    pub id: String,
    pub title: String,
    pub role: WorkerRole,
    pub since: Option<Timestamp>,
    pub log: PathBuf,
}

pub fn today() -> Date {
    day_of(Timestamp::now())
}

fn day_of(time: Timestamp) -> Date {
    TimeZone::system().to_datetime(time).date()
}

/// What was spent today, given what was spent on some day.
pub fn spent_today((day, usd): (Date, f64)) -> f64 {
    if day == today() { usd } else { 0.0 }
}

pub fn journal_path(project: &Project) -> PathBuf {
    Run::journal_path(project, Workflow::Loop.name())
}

impl Card {
    pub fn of(repo: &RegisteredRepo) -> Result<Self> {
        Self::in_language(repo, Language::En)
    }

    pub fn in_language(repo: &RegisteredRepo, language: Language) -> Result<Self> {
        let project = repo.project()?;
        let path = repo.file(language.pick("card.en.json", "card.zh.json"));
        let stamps = (Stamp::of(&journal_path(&project)), project.head_stamps());
        let kept: Self = store::read(&path).unwrap_or_default();
        if kept.stamps == stamps {
            return Ok(kept);
        }
        let Some(run) = repo.run()? else {
            return Ok(Self::default());
        };
        if kept.stamps.1 != stamps.1 {
            WorkBranch::of(&run).notice_merges()?;
        }
        let card = Self::draw(&run, language, stamps)?;
        file::write_derived(&path, store::encode(&card)?)?;
        Ok(card)
    }

    fn draw(run: &Run, language: Language, stamps: (Stamp, [Stamp; 3])) -> Result<Self> {
        let (state, day) = (run.state()?, today());
        let report = run.report_on(&state, language);
        let root = run.project.root.to_string_lossy();
        let apply = format!("cd {} && {}", shell_word(&root), report.apply_command());
        let payments = state
            .spending
            .iter()
            .rev()
            .take_while(|(at, _)| day_of(*at) == day);
        Ok(Self {
            language: Some(state.terms.language),
            has_work: state.has_work(),
            wait: report.wait,
            halt: match &report.phase {
                Phase::Halted(halt) => Some(halt.clone()),
                _ => None,
            },
            held: held_tasks(&report).next(),
            spent: (day, payments.fold(0.0, |sum, (_, usd)| sum + usd)),
            stamps,
            summary: RepoSummary {
                verify_mode: state.terms.mode,
                agent: state.terms.agent.as_ref().map(ToString::to_string),
                progress: report.progress(),
                outcomes: report.totals,
                headline: Some(report.headline()),
                left: report.all_left().count(),
                running: running_task(run, &state),
                unapplied: report.unapplied,
                apply: (report.unapplied > 0).then_some(apply),
                cost_usd: report.cost_usd,
                notices: report.warnings(),
                branch: Some(report.branch.clone()),
                decisions: report.decisions.clone(),
            },
        })
    }

    /// The wait that is in force.
    pub fn wait(&self) -> Option<Wait> {
        self.wait.filter(|wait| wait.until > Timestamp::now())
    }
}

/// Each task that cannot go until the user acts, and why.
pub fn held_tasks(report: &Report) -> impl Iterator<Item = String> {
    let held = report
        .tasks
        .iter()
        .filter(|it| it.status == TaskStatus::Held);
    held.filter_map(|entry| {
        let (id, why) = (&entry.id, &entry.reasons.first()?.text);
        Some(say!(report.language, "{id}: {why}", "{id}：{why}"))
    })
}

fn running_task(run: &Run, state: &State) -> Option<RunningTask> {
    let task = state.in_hand().next()?;
    let start = state
        .timeline
        .iter()
        .rfind(|it| matches!(it.what, Happening::Started));
    Some(RunningTask {
        id: task.id().to_owned(),
        title: task.spec.title.clone(),
        role: task.spec.role,
        since: start.map(|moment| moment.at),
        log: run.log_path(task.id()),
    })
}
