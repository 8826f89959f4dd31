//! The whole fleet at a glance, and why each repository is or is not moving.

use std::cell::LazyCell;
use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::budget::Spending;
use super::card::{Card, RepoProgress};
use super::registry::{RegisteredRepo, Registry};
use super::running::RunningLoop;
use super::settings::LoopSettings;
use super::wording::IdleReason;
use crate::agent;
use crate::engine::Chat;
use crate::model::{Halt, TaskStatus};
use crate::sys::address::PageAddress;
use crate::sys::file::Lock;
use crate::sys::text::Language;
use crate::sys::{parallel, problem};

#[derive(Default, Serialize)]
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
    #[serde(skip)]
    pub language: Language,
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

/// Of every repository, or `only` one. The spending is always that of all.
pub fn status(only: Option<&RegisteredRepo>, language: Language) -> Result<LoopStatus> {
    let (registry, running) = (Registry::load()?, RunningLoop::current()?);
    let read_card = |repo: &RegisteredRepo| match Card::in_language(repo, language) {
        Ok(card) => (card, repo.trouble(language)),
        Err(error) => (
            Card::default(),
            Some(problem::with_next_step(&error, language)),
        ),
    };
    let (cards, troubles): (Vec<_>, Vec<_>) = parallel::map(&registry.repos, read_card)
        .into_iter()
        .unzip();
    let spending = Spending::of(&registry, &cards);
    // A fault in the settings shows as each repository's trouble, and the page stays up.
    let (settings, misconfigured) = match LoopSettings::load() {
        Ok(settings) => (settings, None),
        Err(error) => (
            LoopSettings::default(),
            Some(problem::with_next_step(&error, language)),
        ),
    };
    let mut status = LoopStatus {
        spent_today_usd: spending.spent_usd,
        language,
        ..LoopStatus::default()
    };
    let mut named = None;
    if let Some(running) = running {
        status.running = true;
        status.pid = Some(running.pid);
        // Whoever has the address can decide and apply.
        if Chat::require_the_user("the page").is_ok() {
            status.dashboard_url = PageAddress::current().map(|address| address.url());
        }
        named = running.options.agent;
    }
    // Finding the installed agent, or who pays for one, is slow, so each is done once.
    let installed = LazyCell::new(|| agent::choose().ok());
    let mut budgets = HashMap::new();
    for ((repo, card), trouble) in registry.repos.iter().zip(cards).zip(troubles) {
        if only.is_some_and(|only| only.path != repo.path) {
            continue;
        }
        let mut hold = card.wait().map(IdleReason::Wait);
        let stated = settings.stated_agent(named.as_ref(), repo, &registry);
        if let Some(agent) = stated.or_else(|| installed.clone()) {
            let budget = *budgets
                .entry(agent.name())
                .or_insert_with(|| settings.daily_budget_usd(&agent));
            status.daily_budget_usd = status.daily_budget_usd.or(budget);
            hold = hold.or(spending.hold(&agent, budget));
        }
        let trouble = misconfigured.clone().or(trouble);
        status.add(repo_status(
            repo,
            card,
            trouble,
            hold,
            status.running,
            language,
        ));
    }
    Ok(status)
}

fn repo_status(
    repo: &RegisteredRepo,
    mut card: Card,
    trouble: Option<String>,
    hold: Option<IdleReason>,
    is_up: bool,
    language: Language,
) -> RepoStatus {
    let is_being_worked = Lock::is_held(&repo.work_lock());
    // A crash leaves a task in hand that nobody works on.
    if !is_being_worked && card.progress.running.take().is_some() {
        card.progress.totals.remove(&TaskStatus::Running);
        *card.progress.totals.entry(TaskStatus::Queued).or_default() += 1;
    }
    let (state, waiting) = match (&card.activity.halt, hold) {
        _ if card.progress.running.is_some() => (RepoState::Working, None),
        _ if repo.paused && !is_being_worked => (RepoState::Paused, None),
        _ if trouble.is_some() => (RepoState::Trouble, trouble),
        (Some(halt), _) if *halt != Halt::Stopped => (RepoState::Trouble, Some(halt.say(language))),
        (_, Some(hold)) if card.activity.has_work => (RepoState::Waiting, Some(hold.say(language))),
        _ if is_being_worked => (RepoState::Working, None),
        _ => at_rest(&card, is_up, language),
    };
    RepoStatus {
        name: repo.name.clone(),
        path: repo.path.clone(),
        state,
        waiting,
        progress: card.progress,
    }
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
    fn add(&mut self, repo: RepoStatus) {
        self.tasks += repo.progress.tasks;
        self.done += repo.progress.done;
        self.decisions += repo.progress.decisions.len();
        self.unapplied += repo.progress.unapplied;
        self.repos.push(repo);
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
