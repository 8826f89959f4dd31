//! One repository at a glance. A card is kept until its run or the user's branch moves, so showing a hundred of them
//! opens no journal and starts no git.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use super::registry::RegisteredRepo;
use super::store;
use crate::engine::{Run, WorkBranch};
use crate::model::{
    Halt, Happening, Mode, Notice, Phase, State, TaskStatus, Totals, Wait, Workflow,
};
use crate::plan::WorkerRole;
use crate::report::{Decision, Report};
use crate::sys::file;
use crate::sys::stamp::Stamp;
use crate::sys::text::{Language, say, shell_word};
use crate::workspace::Project;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Card {
    pub progress: RepoProgress,
    pub activity: RepoActivity,
}

/// What every status shows.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct RepoProgress {
    pub branch: Option<String>,
    pub verify_mode: Mode,
    pub agent: Option<String>,
    /// All but the cancelled.
    pub tasks: usize,
    pub done: usize,
    /// How many tasks stand where. A standing that no task has is left out.
    pub totals: BTreeMap<TaskStatus, usize>,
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

/// What the loop works out the rest from.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct RepoActivity {
    /// That of its plan. `None` until it has one.
    pub language: Option<Language>,
    pub has_work: bool,
    pub wait: Option<Wait>,
    pub halt: Option<Halt>,
    /// Why the first task that cannot go is held.
    pub held: Option<String>,
    /// The last day on which it spent, and how much.
    spent: Option<(Date, f64)>,
    /// Of the journal, and of the user's HEAD.
    stamps: (Stamp, [Stamp; 3]),
}

#[derive(Debug, Serialize, Deserialize)]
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
    time.to_zoned_datetime(TimeZone::system()).date()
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
        let (journal, head) = (Stamp::of(&journal_path(&project)), project.head_stamps());
        let has_head_moved = match store::read::<Self>(&path).ok().flatten() {
            Some(card) if card.activity.stamps == (journal, head) => return Ok(card),
            kept => kept.is_none_or(|card| card.activity.stamps.1 != head),
        };
        let Some(run) = repo.run()? else {
            return Ok(Self::default());
        };
        if has_head_moved {
            WorkBranch::of(&run).notice_merges()?;
        }
        let mut card = Self::draw(&run, language)?;
        card.activity.stamps = (journal, head);
        file::write_derived(&path, store::encode(&card)?)?;
        Ok(card)
    }

    fn draw(run: &Run, language: Language) -> Result<Self> {
        let state = run.state()?;
        let report = run.report_on(&state, language);
        let mut progress = RepoProgress {
            verify_mode: state.terms.mode,
            agent: state.terms.agent.as_ref().map(ToString::to_string),
            outcomes: report.totals,
            headline: Some(report.headline()),
            left: report.all_left().count(),
            notices: notices(&report),
            running: running_task(run, &state),
            unapplied: report.unapplied,
            cost_usd: report.cost_usd,
            ..RepoProgress::default()
        };
        let mut activity = RepoActivity {
            language: Some(state.terms.language),
            has_work: state.has_work(),
            wait: report.wait,
            held: held_tasks(&report).next(),
            spent: last_days_spending(&state),
            ..RepoActivity::default()
        };
        for entry in &report.tasks {
            *progress.totals.entry(entry.status).or_default() += 1;
            progress.tasks += usize::from(entry.status != TaskStatus::Cancelled);
            progress.done += usize::from(entry.status.is_done());
        }
        if report.unapplied > 0 {
            let root = run.project.root.to_string_lossy();
            progress.apply = Some(format!(
                "cd {} && {}",
                shell_word(&root),
                report.apply_command()
            ));
        }
        if let Phase::Halted(halt) = report.phase {
            activity.halt = Some(halt);
        }
        progress.branch = Some(report.branch);
        progress.decisions = report.decisions;
        Ok(Self { progress, activity })
    }

    pub fn spent_on(&self, day: Date) -> f64 {
        self.activity
            .spent
            .filter(|(last, _)| *last == day)
            .map_or(0.0, |(_, usd)| usd)
    }

    /// The wait that is in force.
    pub fn wait(&self) -> Option<Wait> {
        self.activity
            .wait
            .filter(|wait| wait.until > Timestamp::now())
    }
}

/// What the report says of the run as a whole. That an agent reports no cost is said once, by `up`.
pub fn notices(report: &Report) -> Vec<String> {
    let notices = report.notices.iter();
    notices
        .filter(|notice| !matches!(notice, Notice::NoCost))
        .map(|notice| notice.remark(report.language).text)
        .collect()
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

fn last_days_spending(state: &State) -> Option<(Date, f64)> {
    let day = day_of(state.spending.last()?.0);
    let payments = state
        .spending
        .iter()
        .rev()
        .take_while(|(at, _)| day_of(*at) == day);
    Some((day, payments.map(|(_, usd)| usd).sum()))
}
