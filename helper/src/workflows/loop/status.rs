//! The whole fleet at a glance, and why each repository is or is not moving.

use std::cell::LazyCell;
use std::fmt;
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::card::{Card, Face, Line};
use super::daemon::Record;
use super::documents::PLAN;
use super::list;
use super::purse::Accounts;
use super::registry::{Member, Registry, describe};
use super::settings::Settings;
use crate::agent;
use crate::model::{Agent, Halt, Outcome, TaskStatus};
use crate::report::Decision;
use crate::sys::file::Lock;
use crate::sys::parallel;
use crate::sys::text::{Language, clip, counted, one_line, say, shell_word};

#[derive(Serialize)]
pub struct Status {
    /// Whether the loop is up.
    pub running: bool,
    pid: Option<u32>,
    pub dashboard_url: Option<String>,
    tasks: usize,
    done: usize,
    decisions: usize,
    unapplied: usize,
    spent_today_usd: f64,
    daily_budget_usd: Option<f64>,
    pub repos: Vec<RepoStatus>,
}

#[derive(Serialize)]
pub struct RepoStatus {
    pub name: String,
    path: PathBuf,
    state: State,
    /// Why no worker is at work.
    waiting: Option<String>,
    #[serde(flatten)]
    pub face: Face,
    #[serde(skip)]
    pub timeline: Vec<Line>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
enum State {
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

pub fn status(language: Language) -> Result<Status> {
    let (registry, record) = (Registry::load()?, Record::current()?);
    let (cards, faults): (Vec<Card>, Vec<Option<String>>) =
        parallel::map(&registry.repos, |member| {
            match Card::in_language(member, language) {
                Ok(card) => (card, member.trouble()),
                Err(error) => (Card::default(), Some(describe(&error))),
            }
        })
        .into_iter()
        .unzip();
    // A fault in the settings shows as each repository's trouble, and the dashboard stays up.
    let settings = Settings::load();
    let misconfigured = settings.as_ref().err().map(describe);
    let (accounts, settings) = (
        Accounts::of(&registry, &cards),
        settings.unwrap_or_default(),
    );
    let named = record
        .as_ref()
        .and_then(|record| record.orders.agent.as_ref());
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
    for ((member, mut card), trouble) in registry.repos.iter().zip(cards).zip(faults) {
        let agent = settings
            .stated_agent(named, member, &registry)
            .or_else(|| installed.clone());
        let hold = agent.and_then(|agent| accounts.hold(&agent, budget_of(&agent)));
        let is_visited = Lock::is_held(&member.visit_lock());
        if !is_visited && card.face.running.take().is_some() {
            card.face.totals.remove(&TaskStatus::Running);
            *card.face.totals.entry(TaskStatus::Queued).or_default() += 1;
        }
        let wait = card
            .wait()
            .map(|wait| wait.say(language))
            .or_else(|| hold.map(|hold| hold.say(language)));
        let halt = card
            .back
            .halt
            .as_ref()
            .filter(|halt| **halt != Halt::Stopped);
        let trouble = misconfigured
            .clone()
            .or(trouble)
            .or_else(|| halt.map(|halt| halt.say(language)));
        let (state, waiting) = match (&card.face.running, trouble) {
            (Some(_), _) => (State::Working, None),
            _ if member.paused && !is_visited => (State::Paused, None),
            (_, Some(trouble)) => (State::Trouble, Some(trouble)),
            _ if card.back.has_work && wait.is_some() => (State::Waiting, wait),
            _ if is_visited => (State::Working, None),
            _ => at_rest(&card, record.is_some(), language),
        };
        let (name, path) = (member.name.clone(), member.path.clone());
        repos.push(RepoStatus {
            name,
            path,
            state,
            waiting,
            face: card.face,
            timeline: card.back.timeline,
        });
    }
    let status = Status {
        running: record.is_some(),
        pid: record.as_ref().map(|record| record.pid),
        dashboard_url: record.as_ref().map(Record::url),
        tasks: 0,
        done: 0,
        decisions: 0,
        unapplied: 0,
        spent_today_usd: accounts.spent_usd,
        daily_budget_usd: budgets.iter().find_map(|(_, usd)| *usd),
        repos,
    };
    Ok(status.narrowed(None))
}

fn at_rest(Card { face, back }: &Card, is_up: bool, language: Language) -> (State, Option<String>) {
    let (state, why) = match (back.has_work, face.decisions.first()) {
        (true, _) if is_up => (
            State::Waiting,
            say!(language, "Waiting for its turn.", "排队等候中。"),
        ),
        (true, _) => (
            State::Waiting,
            say!(language, "The loop is not up.", "循环未启动。"),
        ),
        (_, Some(Decision { id, .. })) => (
            State::NeedsYou,
            say!(
                language,
                "Waiting for your decision on {id}.",
                "等你对 {id} 做决定。"
            ),
        ),
        _ if face.tasks == 0 => (
            State::NoPlan,
            say!(
                language,
                "No tasks. Write {PLAN}.",
                "没有任务，请编写 {PLAN}。"
            ),
        ),
        _ if back.held.is_some() => return (State::NeedsYou, back.held.clone()),
        _ if face.done < face.tasks => (
            State::Done,
            say!(
                language,
                "Only skipped tasks are left.",
                "只剩下已跳过的任务。"
            ),
        ),
        _ => return (State::Done, None),
    };
    (state, Some(why))
}

impl Status {
    /// Keeps `only` one repository, if one is given, and adds up those that stay.
    pub(super) fn narrowed(mut self, only: Option<&Member>) -> Self {
        self.repos
            .retain(|repo| only.is_none_or(|only| only.path == repo.path));
        let sum = |part: fn(&Face) -> usize| self.repos.iter().map(|repo| part(&repo.face)).sum();
        (self.tasks, self.done, self.decisions, self.unapplied) = (
            sum(|it| it.tasks),
            sum(|it| it.done),
            sum(|it| it.decisions.len()),
            sum(|it| it.unapplied),
        );
        self
    }

    pub fn has_trouble(&self) -> bool {
        self.repos.iter().any(|repo| repo.state == State::Trouble)
    }

    /// Whether there is work to do, or work of the loop's to show.
    pub(super) fn has_tasks(&self) -> bool {
        let is_users_own = |standing: &TaskStatus| {
            matches!(standing, TaskStatus::DoneByUser | TaskStatus::Cancelled)
        };
        !self
            .repos
            .iter()
            .flat_map(|repo| repo.face.totals.keys())
            .all(is_users_own)
    }

    fn spending(&self) -> Option<String> {
        let spent = format!("${:.2} spent today", self.spent_today_usd);
        match self.daily_budget_usd {
            Some(budget) => Some(format!("{spent}, of ${budget} a day")),
            None => (self.spent_today_usd > 0.0).then_some(spent),
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.dashboard_url {
            Some(url) => writeln!(f, "the loop is up: {url}")?,
            None if self.repos.is_empty() => {
                return writeln!(f, "no repositories\nnext: tao loop discover --root DIR");
            }
            None => writeln!(f, "the loop is down; to start it: tao loop up")?,
        }
        let spending = self
            .spending()
            .map(|spending| format!("; {spending}"))
            .unwrap_or_default();
        let by_user: usize = self
            .repos
            .iter()
            .filter_map(|repo| repo.face.totals.get(&TaskStatus::DoneByUser))
            .sum();
        let by_user = if by_user > 0 {
            format!(" ({by_user} by the user)")
        } else {
            String::new()
        };
        writeln!(
            f,
            "{} of {} done{by_user}{spending}",
            self.done,
            counted(self.tasks, "task")
        )?;
        let mut repos: Vec<&RepoStatus> = self.repos.iter().collect();
        repos.sort_by_key(|repo| !matches!(repo.state, State::Trouble | State::NeedsYou));
        list(f, &repos, |repo| repo.line())?;
        if let Some(repo) = self
            .repos
            .iter()
            .find(|repo| !repo.face.decisions.is_empty())
        {
            let name = shell_word(&repo.name);
            writeln!(
                f,
                "{} waiting\nnext: tao loop status {name}",
                counted(self.decisions, "decision")
            )?;
        }
        Ok(())
    }
}

impl RepoStatus {
    fn line(&self) -> String {
        let Face {
            tasks,
            done,
            totals,
            running,
            decisions,
            unapplied,
            apply,
            ..
        } = &self.face;
        let mut line = format!("{}  {done}/{tasks}", self.name);
        let marks = [
            TaskStatus::Verified,
            TaskStatus::Confirm,
            TaskStatus::Blocked,
        ]
        .into_iter()
        .zip(Outcome::ALL);
        line.extend(marks.filter_map(|(it, outcome)| {
            Some(format!("  {} {}", outcome.mark(), totals.get(&it)?))
        }));
        let doing = running
            .as_ref()
            .map(|task| format!("running {}: {}", task.id, task.title));
        let doing = doing
            .or(self.waiting.clone())
            .or((self.state == State::Paused).then(|| "paused".to_owned()));
        line.extend(
            totals
                .get(&TaskStatus::Skipped)
                .map(|count| format!("  skipped {count}")),
        );
        line.extend(doing.map(|doing| format!("  {}", clip(&one_line(&doing), 300))));
        line.extend(decisions.first().map(|Decision { id, question, .. }| {
            let alike = decisions
                .iter()
                .filter(|other| other.question == *question)
                .count()
                - 1;
            let alike = if alike > 0 {
                format!(" and {alike} more alike")
            } else {
                String::new()
            };
            format!("\n  {id}{alike}: {}", clip(question, 160))
        }));
        line.extend(apply.iter().map(|apply| {
            format!(
                "\n  {} not yet applied: {apply}",
                counted(*unapplied, "commit")
            )
        }));
        line
    }
}
