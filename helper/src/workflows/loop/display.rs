//! How each command's answer reads as text.

use std::fmt::{Display, Formatter, Result};

use super::control::{Done, RemovalOffer};
use super::daemon::{Down, Up};
use super::discover::{Discovered, Scan, ScannedRepo};
use super::doctor::AgentDiagnosis;
use super::documents::PLAN;
use super::ingest::{Ingested, IngestedRepo};
use super::run::RepoReport;
use super::status::{LoopStatus, RepoState, RepoStatus};
use crate::agent::Payer;
use crate::model::{Outcome, TaskStatus};
use crate::sys::text::{clip, counted, one_line, shell_word};

/// Lists in an answer stop here, since an agent keeps all that it reads.
const LISTED: usize = 40;
/// How many of a repository's files with tasks `scan` names, and how many without.
const FILES_NAMED: usize = 12;
const WARNINGS_SHOWN: usize = 5;

/// Writes one line for each item, and says how many were left off.
fn list(f: &mut Formatter, items: impl IntoIterator<Item = impl Display>) -> Result {
    let mut items = items.into_iter();
    for item in items.by_ref().take(LISTED) {
        writeln!(f, "{item}")?;
    }
    match items.count() {
        0 => Ok(()),
        more => writeln!(f, "… and {more} more; --json lists all"),
    }
}

fn list_warnings(f: &mut Formatter, warnings: &[String]) -> Result {
    list(f, warnings.iter().map(|text| format!("warning: {text}")))
}

impl Display for AgentDiagnosis {
    fn fmt(&self, f: &mut Formatter) -> Result {
        for agent in &self.agents {
            if !agent.works {
                writeln!(f, "✗ {:9}{}", agent.name, agent.detail)?;
                continue;
            }
            write!(f, "✓ {:9}{}", agent.name, agent.detail)?;
            match agent.payer {
                Payer::Subscription => write!(f, "; a subscription pays")?,
                Payer::ApiKey => write!(f, "; an API key pays")?,
                Payer::Unknown => {}
            }
            if !agent.confined {
                write!(f, "; unguarded, so used only when named with --agent")?;
            }
            writeln!(f)?;
        }
        if let Some(agent) = self.agent {
            return writeln!(f, "ready, with {agent}\nnext: tao loop discover --root DIR");
        }
        let fix = self.agents.iter().find_map(|agent| agent.fix);
        writeln!(f, "no agent is ready\nnext: {}", fix.unwrap_or_default())
    }
}

impl Display for Discovered {
    fn fmt(&self, f: &mut Formatter) -> Result {
        writeln!(f, "{} registered", self.repos.len())?;
        let (repos, left_out) = (self.repos.iter(), self.left_out.iter());
        list(
            f,
            repos.map(|it| format!("{}  {}", it.name, it.path.display())),
        )?;
        list(
            f,
            left_out.map(|it| format!("left out: {} ({})", it.path, it.reason)),
        )?;
        if !self.left_out.is_empty() {
            writeln!(f, "to take a clone in, name it as --root")?;
        }
        writeln!(f, "next: {}", self.next)
    }
}

impl Display for Scan {
    fn fmt(&self, f: &mut Formatter) -> Result {
        list(f, &self.repos)?;
        writeln!(f, "next: write the plans, then tao loop ingest")
    }
}

impl Display for ScannedRepo {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let check = self.check.as_deref().unwrap_or("none found");
        write!(f, "{}\n  check: {check}", self.path.display())?;
        if let Some(problem) = &self.problem {
            write!(f, "\n  problem: {problem}")?;
        }
        let (plans, others): (Vec<_>, Vec<_>) = self
            .files
            .iter()
            .partition(|file| file.tasks > 0 || file.problem.is_some());
        for file in plans.iter().take(FILES_NAMED) {
            let tasks = counted(file.tasks, "task");
            match &file.problem {
                Some(problem) => write!(f, "\n  unreadable: {problem}")?,
                None => write!(f, "\n  {}: {tasks}, {} open", file.path, file.open)?,
            }
        }
        if plans.iter().all(|file| file.open == 0) {
            write!(f, "\n  no open task: write {PLAN}")?;
        }
        if others.is_empty() {
            return Ok(());
        }
        let mut names: Vec<&str> = others.iter().map(|file| file.path.as_str()).collect();
        names.sort_by_key(|name| name.matches('/').count());
        names.truncate(FILES_NAMED);
        write!(f, "\n  other Markdown: {}", names.join(", "))?;
        match self.files.len() - names.len() - plans.len().min(FILES_NAMED) {
            0 => Ok(()),
            more => write!(f, " (+{more})"),
        }
    }
}

impl Display for Ingested {
    fn fmt(&self, f: &mut Formatter) -> Result {
        writeln!(f, "{}, {} open", counted(self.tasks, "task"), self.open)?;
        let mut repos: Vec<&IngestedRepo> = self.repos.iter().collect();
        repos.sort_by_key(|repo| (repo.problem.is_none(), repo.warnings.is_empty()));
        list(f, repos)?;
        list_warnings(f, &self.warnings)?;
        writeln!(f, "next: {}", self.next)
    }
}

impl Display for IngestedRepo {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let (name, tasks) = (&self.name, counted(self.tasks, "task"));
        match &self.problem {
            Some(problem) => write!(f, "{name}: error: {problem}")?,
            None if self.tasks == 0 => write!(f, "{name}: no tasks")?,
            None => write!(
                f,
                "{name}: {tasks}, {} open ({})",
                self.open,
                self.files.join(", ")
            )?,
        }
        for warning in self.warnings.iter().take(WARNINGS_SHOWN) {
            write!(f, "\n  warning: {warning}")?;
        }
        Ok(())
    }
}

impl Display for Up {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let already = if self.already_running { "already " } else { "" };
        let (tasks, agent) = (counted(self.open, "open task"), self.agent);
        writeln!(f, "the loop is {already}up: {tasks}, worked by {agent}")?;
        let payer = match self.payer {
            Payer::Subscription => "your subscription",
            Payer::ApiKey => "your API key",
            Payer::Unknown => "the account that the agent is signed in to",
        };
        write!(f, "paid by {payer}")?;
        match (self.daily_budget_usd, self.reports_cost) {
            (Some(usd), true) => writeln!(f, ", up to ${usd} a day")?,
            (None, true) => writeln!(f, "; at its usage limit the loop waits for the reset")?,
            (_, false) => writeln!(
                f,
                "; unless the agent reports its cost, no budget can hold it"
            )?,
        }
        list_warnings(f, &self.warnings)?;
        writeln!(f, "dashboard_url: {}", self.dashboard_url)?;
        writeln!(f, "to stop: tao loop down")
    }
}

impl Display for Down {
    fn fmt(&self, f: &mut Formatter) -> Result {
        list_warnings(f, &self.warnings)?;
        if self.was_running {
            writeln!(f, "the loop is down; all work is kept")
        } else {
            writeln!(f, "the loop was not up")
        }
    }
}

impl Display for LoopStatus {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match &self.dashboard_url {
            Some(url) => writeln!(f, "the loop is up: {url}")?,
            None if self.repos.is_empty() => {
                return writeln!(f, "no repositories\nnext: tao loop discover --root DIR");
            }
            None => writeln!(f, "the loop is down; to start it: tao loop up")?,
        }
        write!(f, "{} of {} done", self.done, counted(self.tasks, "task"))?;
        let totals = self.repos.iter().map(|repo| &repo.progress.totals);
        let by_user: usize = totals
            .filter_map(|it| it.get(&TaskStatus::DoneByUser))
            .sum();
        if by_user > 0 {
            write!(f, " ({by_user} by the user)")?;
        }
        let spent = self.spent_today_usd;
        match self.daily_budget_usd {
            Some(budget) => writeln!(f, "; ${spent:.2} spent today, of ${budget} a day")?,
            None if spent > 0.0 => writeln!(f, "; ${spent:.2} spent today")?,
            None => writeln!(f)?,
        }
        let mut repos: Vec<&RepoStatus> = self.repos.iter().collect();
        repos.sort_by_key(|repo| !matches!(repo.state, RepoState::Trouble | RepoState::NeedsYou));
        list(f, repos)?;
        let has_decisions = |repo: &&RepoStatus| !repo.progress.decisions.is_empty();
        if let Some(repo) = self.repos.iter().find(has_decisions) {
            writeln!(f, "{} waiting", counted(self.decisions, "decision"))?;
            writeln!(f, "next: tao loop status {}", shell_word(&repo.name))?;
        }
        Ok(())
    }
}

impl Display for RepoStatus {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let progress = &self.progress;
        write!(f, "{}  {}/{}", self.name, progress.done, progress.tasks)?;
        for (status, mark) in [
            (TaskStatus::Verified, Outcome::Verified.mark()),
            (TaskStatus::Confirm, Outcome::Confirm.mark()),
            (TaskStatus::Blocked, Outcome::Blocked.mark()),
            (TaskStatus::Skipped, "skipped"),
        ] {
            if let Some(count) = progress.totals.get(&status) {
                write!(f, "  {mark} {count}")?;
            }
        }
        if let Some(task) = &progress.running {
            write!(
                f,
                "  running {}: {}",
                task.id,
                clip(&one_line(&task.title), 300)
            )?;
        } else if let Some(why) = &self.waiting {
            write!(f, "  {}", clip(&one_line(why), 300))?;
        } else if self.state == RepoState::Paused {
            write!(f, "  paused")?;
        }
        if let [first, others @ ..] = &progress.decisions[..] {
            write!(f, "\n  {}", first.id)?;
            let alike = others.iter().filter(|it| it.question == first.question);
            if let count @ 1.. = alike.count() {
                write!(f, " and {count} more alike")?;
            }
            write!(f, ": {}", clip(&first.question, 160))?;
        }
        if let Some(apply) = &progress.apply {
            let commits = counted(progress.unapplied, "commit");
            write!(f, "\n  {commits} not yet applied: {apply}")?;
        }
        Ok(())
    }
}

impl Display for RepoReport {
    fn fmt(&self, f: &mut Formatter) -> Result {
        self.report.fmt(f)?;
        if let Some(next) = &self.next {
            writeln!(f, "to answer: {next}")?;
        }
        Ok(())
    }
}

impl Display for Done {
    fn fmt(&self, f: &mut Formatter) -> Result {
        f.write_str(&self.message)
    }
}

impl Display for RemovalOffer {
    fn fmt(&self, f: &mut Formatter) -> Result {
        writeln!(
            f,
            "nothing is removed yet. Removing {} would mean:",
            self.repo
        )?;
        writeln!(f, "goes: {}", self.goes.join("; "))?;
        writeln!(f, "stays: {}", self.stays.join("; "))?;
        writeln!(f, "if the user agrees, within five minutes: {}", self.next)
    }
}
