//! What the user can do to one repository, from the command line or the dashboard alike.

use std::time::Duration;
use std::{fmt, fs};

use anyhow::{Result, bail};
use jiff::Timestamp;
use serde::Serialize;

use super::card::{self, Card};
use super::registry::{Member, Registry};
use super::{ingest, store};
use crate::engine::{self, Ruling, Run, RunOwner, WorkBranch};
use crate::model::{Halt, Stage};
use crate::report::Report;
use crate::sys::file::Lock;
use crate::sys::problem::Problem;
use crate::sys::text::{Language, counted, say, shell_word};

const TOKEN_LIFE: Duration = Duration::from_mins(5);

pub(super) fn open(repo: &str) -> Result<(Member, Run)> {
    let member = Registry::load()?.find(repo)?.clone();
    let no_run = || {
        Problem::new("no_tasks", format!("{} has no tasks yet", member.name))
            .next(member.command("ingest"))
    };
    let run = member.run()?.ok_or_else(no_run)?;
    Ok((member, run))
}

/// One repository's whole report, and how to answer its decisions.
#[derive(Serialize)]
pub struct Detail {
    #[serde(flatten)]
    report: Report,
    next: Option<String>,
}

pub fn report(repo: &str) -> Result<Detail> {
    let (member, run) = open(repo)?;
    WorkBranch::of(&run).notice_merges()?;
    let mut report = run.report()?;
    report.page = member.path.join(&report.page);
    let next = format!(
        "{} ID \"words for the worker\" | --accept (keep it, or skip it) | --drop",
        member.command("answer")
    );
    Ok(Detail {
        next: (!report.decisions.is_empty()).then_some(next),
        report,
    })
}

/// What a command did.
#[derive(Serialize)]
pub struct Done {
    message: String,
}

/// Answers a decision. A loop that is up goes on at once.
pub fn answer(repo: &str, id: &str, ruling: Ruling) -> Result<Done> {
    let (member, run) = open(repo)?;
    let has_landed = matches!(run.state()?.task(id)?.stage, Stage::Landed);
    let result = match (&ruling, has_landed) {
        (Ruling::Redo { .. }, _) => "is queued again",
        (Ruling::Accept, true) => "is kept as it is",
        (Ruling::Accept, false) => "is skipped: it stays undone, and holds no later phase",
        (Ruling::Drop, true) => "is cancelled, and any commit of its reverted",
        (Ruling::Drop, false) => "is cancelled",
    };
    Repository(&run).answer(id, ruling)?;
    member.note(&ingest::refresh(&member, &run));
    engine::lift_halt(&run)?;
    let left = counted(Card::of(&member)?.face.decisions.len(), "decision");
    Ok(Done {
        message: format!("{id} {result}; {left} left in {}", member.name),
    })
}

/// Pauses or resumes one repository, or all. A pause ends the worker and keeps its work.
pub fn set_paused(repo: Option<&str>, paused: bool) -> Result<Done> {
    Registry::edit(|registry| {
        let members = registry.select(repo)?;
        if !paused {
            lift_halts(&members)?;
        }
        for member in &members {
            registry.find_mut(&member.name)?.paused = paused;
        }
        let whom = repo
            .and(members.first())
            .map_or("every repository", |member| &member.name);
        Ok(Done {
            message: format!("{whom} {}", if paused { "is paused" } else { "goes on" }),
        })
    })
}

pub(super) fn lift_halts(members: &[Member]) -> Result<()> {
    let halted = members
        .iter()
        .filter(|member| Card::of(member).is_ok_and(|card| card.back.halt.is_some()));
    halted
        .filter_map(|member| member.run().ok()?)
        .try_for_each(|run| engine::lift_halt(&run))
}

/// The first step of a removal.
#[derive(Serialize)]
pub struct Offer {
    repo: String,
    goes: Vec<String>,
    stays: Vec<String>,
    token: String,
    expires_at: Timestamp,
    next: String,
}

pub fn offer_removal(repo: &str, language: Language) -> Result<Offer> {
    let (token, expires_at) = (
        store::secret()?[..12].to_owned(),
        Timestamp::now().checked_add(TOKEN_LIFE)?,
    );
    let member = Registry::edit(|registry| {
        let member = registry.find_mut(repo)?;
        member.removal = Some((token.clone(), expires_at));
        Ok(member.clone())
    })?;
    let (face, path) = (
        Card::of(&member).unwrap_or_default().face,
        member.path.display(),
    );
    let goes = vec![
        say!(language, "its registration in the loop", "它在循环中的登记"),
        say!(
            language,
            "its state, prompts, results, logs and worktree",
            "它的状态、提示词、结果、日志和工作树"
        ),
    ];
    let mut stays = vec![
        say!(language, "the repository, {path}", "仓库本身：{path}"),
        say!(
            language,
            "its plan, with the statuses as they are",
            "计划文件及其当前状态"
        ),
    ];
    stays.extend(face.branch.map(|branch| match (face.unapplied, counted(face.unapplied, "commit")) {
        (0, _) => say!(language, "the branch {branch}", "分支 {branch}"),
        (count, commits) => say!(
            language,
            "the branch {branch}, with {commits} not yet applied; afterwards that takes `git merge {branch}`",
            "分支 {branch}，其中 {count} 个提交尚未应用；移除后需用 `git merge {branch}` 合入"
        ),
    }));
    let next = format!(
        "tao loop remove-plan {} --confirm {token}",
        shell_word(&member.name)
    );
    Ok(Offer {
        repo: member.name,
        goes,
        stays,
        token,
        expires_at,
        next,
    })
}

pub fn remove(repo: &str, token: &str) -> Result<Done> {
    let member = Registry::edit(|registry| {
        let member = registry.find(repo)?.clone();
        if !member
            .removal
            .as_ref()
            .is_some_and(|(offered, expiry)| offered == token && Timestamp::now() <= *expiry)
        {
            let message = "that token is wrong or has expired; nothing was removed";
            bail!(Problem::new("bad_token", message).next(member.command("remove-plan")));
        }
        registry.repos.retain(|other| other.path != member.path);
        Ok(member)
    })?;
    let forgotten = forget(&member);
    let (today, spent) = (card::today(), *forgotten.as_ref().unwrap_or(&0.0));
    Registry::edit(|registry| {
        let earlier = registry
            .spent_by_removed
            .filter(|(day, _)| *day == today)
            .map_or(0.0, |(_, usd)| usd);
        registry.spent_by_removed = Some((today, earlier + spent));
        // Whatever could not be cleared away stays in sight, to be removed again.
        registry.repos.extend(forgotten.is_err().then(|| Member {
            paused: true,
            ..member.clone()
        }));
        Ok(())
    })?;
    forgotten?;
    let _ = fs::remove_dir_all(member.file(""));
    Ok(Done {
        message: format!(
            "{} is removed from the loop; its files and branch stay",
            member.name
        ),
    })
}

/// Ends a repository's run and clears it away. Returns what it has spent today.
fn forget(member: &Member) -> Result<f64> {
    if member.project().is_err() {
        return Ok(0.0);
    }
    member
        .run()?
        .map_or(Ok(()), |run| engine::halt(&run, Halt::Stopped))?;
    let _visit = Lock::wait(&member.visit_lock())?;
    let Some(run) = member.run()? else {
        return Ok(0.0);
    };
    engine::stop(&run)?;
    // A plan that cannot be read is no reason to keep the repository.
    let _ = ingest::refresh(member, &run);
    let spent = Card::of(member)?.spent_on(card::today());
    let _plan = Lock::wait(&member.plan_lock())?;
    engine::forget(run).map(|()| spent)
}

impl fmt::Display for Detail {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.report.fmt(f)?;
        self.next
            .iter()
            .try_for_each(|next| writeln!(f, "to answer: {next}"))
    }
}

impl fmt::Display for Done {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl fmt::Display for Offer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "nothing is removed yet. Removing {} would mean:",
            self.repo
        )?;
        writeln!(
            f,
            "goes: {}\nstays: {}",
            self.goes.join("; "),
            self.stays.join("; ")
        )?;
        writeln!(f, "if the user agrees, within five minutes: {}", self.next)
    }
}

struct Repository<'a>(&'a Run);

impl RunOwner for Repository<'_> {
    fn run(&self) -> &Run {
        self.0
    }

    fn resume_command(&self) -> Option<String> {
        None
    }
}
