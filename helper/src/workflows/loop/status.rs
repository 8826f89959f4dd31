//! The whole fleet at a glance, and why each repository is or is not moving.

use std::cell::LazyCell;
use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::budget::Spending;
use super::card::{Card, RepoSummary};
use super::documents::PLAN;
use super::registry::{RegisteredRepo, Registry};
use super::running::RunningLoop;
use super::settings::LoopSettings;
use crate::agent;
use crate::engine::Chat;
use crate::model::{Halt, TaskStatus};
use crate::sys::address::PageAddress;
use crate::sys::file::Lock;
use crate::sys::text::{Language, say};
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
    pub summary: RepoSummary,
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
    let cards = parallel::map(&registry.repos, |repo| Card::in_language(repo, language));
    let spending = Spending::of(&registry, &cards);
    let mut status = LoopStatus {
        running: running.is_some(),
        pid: running.as_ref().map(|it| it.pid),
        spent_today_usd: spending.spent_usd,
        language,
        ..LoopStatus::default()
    };
    // Whoever has the address can decide and apply.
    if status.running && Chat::require_the_user("the page").is_ok() {
        status.dashboard_url = PageAddress::current().map(|address| address.url());
    }
    let named = running.and_then(|it| it.options.agent);
    // A fault in the settings shows as each repository's trouble, and the page stays up.
    let settings = LoopSettings::load();
    // Finding the installed agent, or who pays for one, is slow, so each is done once.
    let installed = LazyCell::new(|| agent::choose().ok());
    let mut budgets = HashMap::new();
    for (repo, card) in registry.repos.iter().zip(cards) {
        if only.is_some_and(|only| only.path != repo.path) {
            continue;
        }
        let trouble = match settings.as_ref().and(card.as_ref()) {
            Ok(_) => repo.trouble(language),
            Err(error) => Some(problem::with_next_step(error, language)),
        };
        let card = card.unwrap_or_default();
        let mut hold = card.wait().map(|wait| wait.say(language));
        if let Ok(settings) = &settings
            && let Some(agent) = settings
                .stated_agent(named.as_ref(), repo, &registry)
                .or_else(|| installed.clone())
        {
            let budget = *budgets
                .entry(agent.name())
                .or_insert_with(|| settings.daily_budget_usd(&agent));
            status.daily_budget_usd = status.daily_budget_usd.or(budget);
            hold = hold.or(spending
                .hold(&agent, budget)
                .map(|why| why.say(language).to_owned()));
        }
        status.add(repo, card, trouble, hold);
    }
    Ok(status)
}

impl LoopStatus {
    fn add(
        &mut self,
        repo: &RegisteredRepo,
        mut card: Card,
        trouble: Option<String>,
        hold: Option<String>,
    ) {
        let is_being_worked = Lock::is_held(&repo.work_lock());
        let RepoSummary {
            running, progress, ..
        } = &mut card.summary;
        // A crash leaves a task in hand that nobody works on.
        if !is_being_worked && running.take().is_some() {
            progress.totals.remove(&TaskStatus::Running);
            *progress.totals.entry(TaskStatus::Queued).or_default() += 1;
        }
        let (state, waiting) = match &card.halt {
            _ if running.is_some() => (RepoState::Working, None),
            _ if repo.paused && !is_being_worked => (RepoState::Paused, None),
            _ if trouble.is_some() => (RepoState::Trouble, trouble),
            Some(halt) if *halt != Halt::Stopped => {
                (RepoState::Trouble, Some(halt.say(self.language)))
            }
            _ if hold.is_some() && card.has_work => (RepoState::Waiting, hold),
            _ if is_being_worked => (RepoState::Working, None),
            _ => self.at_rest(&card),
        };
        let summary = card.summary;
        self.tasks += summary.progress.tasks;
        self.done += summary.progress.done;
        self.decisions += summary.decisions.len();
        self.unapplied += summary.unapplied;
        self.repos.push(RepoStatus {
            name: repo.name.clone(),
            path: repo.path.clone(),
            state,
            waiting,
            summary,
        });
    }

    fn at_rest(&self, card: &Card) -> (RepoState, Option<String>) {
        use RepoState::{Done, NeedsYou, NoPlan, Waiting};
        let (language, progress) = (self.language, &card.summary.progress);
        let (state, why) = match card.summary.decisions.first().map(|it| &it.id) {
            _ if card.has_work && self.running => (
                Waiting,
                say!(language, "Waiting for its turn.", "排队等候中。"),
            ),
            _ if card.has_work => (
                Waiting,
                say!(language, "The loop is not up.", "循环未启动。"),
            ),
            Some(id) => (
                NeedsYou,
                say!(
                    language,
                    "Waiting for your decision on {id}.",
                    "等你对 {id} 做决定。"
                ),
            ),
            None if progress.tasks == 0 => (
                NoPlan,
                say!(
                    language,
                    "No tasks. Write {PLAN}.",
                    "没有任务，请编写 {PLAN}。"
                ),
            ),
            None if card.held.is_some() => return (NeedsYou, card.held.clone()),
            None if progress.done < progress.tasks => (
                Done,
                say!(
                    language,
                    "Only skipped tasks are left.",
                    "只剩下已跳过的任务。"
                ),
            ),
            None => return (Done, None),
        };
        (state, Some(why))
    }

    pub fn has_trouble(&self) -> bool {
        self.repos
            .iter()
            .any(|repo| repo.state == RepoState::Trouble)
    }

    pub(super) fn done_by_user(&self) -> usize {
        let totals = self.repos.iter().map(|repo| &repo.summary.progress.totals);
        totals
            .filter_map(|it| it.get(&TaskStatus::DoneByUser))
            .sum()
    }
}
