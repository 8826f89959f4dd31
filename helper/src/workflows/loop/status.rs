//! The whole fleet at a glance, and why each repository is or is not moving.

use std::cell::LazyCell;
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::budget::Spending;
use super::card::{Card, RepoProgress, TimelineEntry};
use super::registry::{RegisteredRepo, Registry, describe};
use super::running::RunningLoop;
use super::settings::LoopSettings;
use super::wording::IdleReason;
use crate::agent;
use crate::model::{Agent, Halt, TaskStatus};
use crate::sys::file::Lock;
use crate::sys::parallel;
use crate::sys::text::Language;

#[derive(Serialize)]
pub struct LoopStatus {
    /// Whether the loop is up.
    pub running: bool,
    pub pid: Option<u32>,
    pub dashboard_url: Option<String>,
    pub tasks: usize,
    pub done: usize,
    pub decisions: usize,
    pub unapplied: usize,
    pub spent_today_usd: f64,
    pub daily_budget_usd: Option<f64>,
    pub repos: Vec<RepoStatus>,
}

#[derive(Serialize)]
pub struct RepoStatus {
    pub name: String,
    pub path: PathBuf,
    pub state: RepoState,
    /// Why no worker is at work.
    pub waiting: Option<String>,
    #[serde(flatten)]
    pub progress: RepoProgress,
    #[serde(skip)]
    pub timeline: Vec<TimelineEntry>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RepoState {
    Working,
    /// It will go on by itself.
    Waiting,
    NeedsYou,
    Paused,
    /// It cannot be read or worked.
    Trouble,
    Done,
    NoPlan,
}

pub fn status(language: Language) -> Result<LoopStatus> {
    let (registry, record) = (Registry::load()?, RunningLoop::current()?);
    let (cards, faults): (Vec<Card>, Vec<Option<String>>) =
        parallel::map(&registry.repos, |repo| {
            match Card::in_language(repo, language) {
                Ok(card) => (card, repo.trouble()),
                Err(error) => (Card::default(), Some(describe(&error))),
            }
        })
        .into_iter()
        .unzip();
    // A fault in the settings shows as each repository's trouble, and the dashboard stays up.
    let settings = LoopSettings::load();
    let misconfigured = settings.as_ref().err().map(describe);
    let (spending, settings) = (
        Spending::of(&registry, &cards),
        settings.unwrap_or_default(),
    );
    let named = record
        .as_ref()
        .and_then(|record| record.options.agent.as_ref());
    let mut budgets: Vec<(Agent, Option<f64>)> = Vec::new();
    let mut budget_of = |agent: &Agent| {
        let known = budgets
            .iter()
            .find(|(other, _)| other == agent)
            .map(|(_, usd)| *usd);
        known.unwrap_or_else(|| {
            budgets.push((agent.clone(), settings.daily_budget_usd(agent)));
            budgets[budgets.len() - 1].1
        })
    };
    let (installed, mut repos) = (LazyCell::new(|| agent::choose().ok()), Vec::new());
    for ((repo, mut card), trouble) in registry.repos.iter().zip(cards).zip(faults) {
        let agent = settings
            .stated_agent(named, repo, &registry)
            .or_else(|| installed.clone());
        let hold = agent.and_then(|agent| spending.hold(&agent, budget_of(&agent)));
        let is_being_worked = Lock::is_held(&repo.work_lock());
        if !is_being_worked && card.progress.running.take().is_some() {
            card.progress.totals.remove(&TaskStatus::Running);
            *card.progress.totals.entry(TaskStatus::Queued).or_default() += 1;
        }
        let wait = card
            .wait()
            .map(|wait| wait.say(language))
            .or_else(|| hold.map(|hold| hold.say(language)));
        let halt = card
            .activity
            .halt
            .as_ref()
            .filter(|halt| **halt != Halt::Stopped);
        let trouble = misconfigured
            .clone()
            .or(trouble)
            .or_else(|| halt.map(|halt| halt.say(language)));
        let (state, waiting) = match (&card.progress.running, trouble) {
            (Some(_), _) => (RepoState::Working, None),
            _ if repo.paused && !is_being_worked => (RepoState::Paused, None),
            (_, Some(trouble)) => (RepoState::Trouble, Some(trouble)),
            _ if card.activity.has_work && wait.is_some() => (RepoState::Waiting, wait),
            _ if is_being_worked => (RepoState::Working, None),
            _ => at_rest(&card, record.is_some(), language),
        };
        let (name, path) = (repo.name.clone(), repo.path.clone());
        repos.push(RepoStatus {
            name,
            path,
            state,
            waiting,
            progress: card.progress,
            timeline: card.activity.timeline,
        });
    }
    let status = LoopStatus {
        running: record.is_some(),
        pid: record.as_ref().map(|record| record.pid),
        dashboard_url: record.as_ref().map(|record| record.address.url()),
        tasks: 0,
        done: 0,
        decisions: 0,
        unapplied: 0,
        spent_today_usd: spending.spent_usd,
        daily_budget_usd: budgets.iter().find_map(|(_, usd)| *usd),
        repos,
    };
    Ok(status.narrowed(None))
}

fn at_rest(card: &Card, is_up: bool, language: Language) -> (RepoState, Option<String>) {
    let Card { progress, activity } = card;
    let (state, why) = match progress.decisions.first() {
        _ if activity.has_work && is_up => (RepoState::Waiting, IdleReason::NotItsTurn),
        _ if activity.has_work => (RepoState::Waiting, IdleReason::LoopIsDown),
        Some(decision) => (RepoState::NeedsYou, IdleReason::Decision(&decision.id)),
        None if progress.tasks == 0 => (RepoState::NoPlan, IdleReason::NoTasks),
        None if activity.held.is_some() => return (RepoState::NeedsYou, activity.held.clone()),
        None if progress.done < progress.tasks => (RepoState::Done, IdleReason::OnlySkipped),
        None => return (RepoState::Done, None),
    };
    (state, Some(why.say(language)))
}

impl LoopStatus {
    /// Keeps `only` one repository, if one is given, and adds up those that stay.
    pub(super) fn narrowed(mut self, only: Option<&RegisteredRepo>) -> Self {
        self.repos
            .retain(|repo| only.is_none_or(|only| only.path == repo.path));
        let sum = |part: fn(&RepoProgress) -> usize| {
            self.repos.iter().map(|repo| part(&repo.progress)).sum()
        };
        (self.tasks, self.done, self.decisions, self.unapplied) = (
            sum(|it| it.tasks),
            sum(|it| it.done),
            sum(|it| it.decisions.len()),
            sum(|it| it.unapplied),
        );
        self
    }

    pub fn has_trouble(&self) -> bool {
        self.repos
            .iter()
            .any(|repo| repo.state == RepoState::Trouble)
    }

    /// Whether there is work to do, or work of the loop's to show.
    pub(super) fn has_tasks(&self) -> bool {
        let is_users_own = |standing: &TaskStatus| {
            matches!(standing, TaskStatus::DoneByUser | TaskStatus::Cancelled)
        };
        !self
            .repos
            .iter()
            .flat_map(|repo| repo.progress.totals.keys())
            .all(is_users_own)
    }
}
