//! Pausing, resuming and removing repositories, from the command line or the page alike.

use std::fs;
use std::time::Duration;

use anyhow::{Result, bail};
use jiff::Timestamp;
use serde::Serialize;

use super::card::{self, Card, RepoSummary};
use super::registry::{RegisteredRepo, Registry};
use super::{ingest, wording};
use crate::engine;
use crate::model::Halt;
use crate::sys::file::Lock;
use crate::sys::private;
use crate::sys::problem::Problem;
use crate::sys::text::{Language, Phrase, counted, phrase, say};

const TOKEN_LIFE: Duration = Duration::from_mins(5);

/// What a command did.
#[derive(Serialize)]
pub struct Done {
    pub message: Phrase,
}

/// Pauses or resumes one repository, or all. A pause ends the worker and keeps its work.
pub fn set_paused(name: Option<&str>, paused: bool) -> Result<Done> {
    Registry::edit(|registry| {
        let repos = registry.select(name)?;
        let by_name = &mut registry.paused_by_name;
        let mut stay_paused = Vec::new();
        match (name, by_name.as_mut()) {
            (Some(_), Some(paths)) if paused => paths.push(repos[0].path.clone()),
            (Some(_), Some(paths)) => paths.retain(|path| *path != repos[0].path),
            (None, None) if paused => {
                let already = repos.iter().filter(|repo| repo.paused);
                *by_name = Some(already.map(|repo| repo.path.clone()).collect());
            }
            // It undoes the pause of all. With none to undo, it resumes every one.
            (None, _) if !paused => stay_paused = by_name.take().unwrap_or_default(),
            _ => {}
        }
        let (others, mut repos): (Vec<_>, Vec<_>) = repos
            .into_iter()
            .partition(|repo| stay_paused.contains(&repo.path));
        if !paused {
            lift_halts(&repos)?;
        }
        for repo in &mut repos {
            repo.paused = paused;
            registry.update(repo);
        }
        let only = name.map(|_| repos[0].name.as_str());
        let message = Phrase::from_fn(|language| wording::paused(only, paused, &others, language));
        Ok(Done { message })
    })
}

pub(super) fn lift_halts(repos: &[RegisteredRepo]) -> Result<()> {
    for repo in repos {
        if Card::of(repo).is_ok_and(|card| card.halt.is_some())
            && let Ok(Some(run)) = repo.run()
        {
            engine::lift_halt(&run)?;
        }
    }
    Ok(())
}

/// The first step of a removal.
#[derive(Serialize)]
pub struct RemovalOffer {
    pub repo: String,
    pub goes: Vec<String>,
    pub stays: Vec<String>,
    pub token: String,
    pub expires_at: Timestamp,
    pub next: String,
}

pub fn offer_removal(name: &str, language: Language) -> Result<RemovalOffer> {
    let token = private::secret()?[..12].to_owned();
    let expires_at = Timestamp::now().checked_add(TOKEN_LIFE)?;
    let repo = Registry::edit(|registry| {
        let mut repo = registry.find(name)?;
        repo.removal = Some((token.clone(), expires_at));
        registry.update(&repo);
        Ok(repo)
    })?;
    let RepoSummary {
        branch, unapplied, ..
    } = Card::of(&repo).unwrap_or_default().summary;
    let (path, commits) = (repo.path.display(), counted(unapplied, "commit"));
    let mut stays = vec![
        say!(language, "the repository, {path}", "仓库本身：{path}"),
        say!(
            language,
            "its plan, with the statuses as they are",
            "计划文件及其当前状态"
        ),
    ];
    stays.extend(branch.map(|branch| match unapplied {
        0 => say!(language, "the branch {branch}", "分支 {branch}"),
        _ => say!(
            language,
            "the branch {branch}, with {commits} not yet applied; afterwards that takes `git merge {branch}`",
            "分支 {branch}，其中 {unapplied} 个提交尚未应用；移除后需用 `git merge {branch}` 合入"
        ),
    }));
    Ok(RemovalOffer {
        next: format!("{} --confirm {token}", repo.command("remove-plan")),
        repo: repo.name,
        goes: vec![
            say!(language, "its registration in the loop", "它在循环中的登记"),
            say!(
                language,
                "its state, prompts, results, logs and worktree",
                "它的状态、提示词、结果、日志和工作树"
            ),
        ],
        stays,
        token,
        expires_at,
    })
}

pub fn remove(name: &str, token: &str) -> Result<Done> {
    let mut repo = Registry::load()?.find(name)?;
    if !matches!(&repo.removal, Some((offered, expiry)) if offered == token && Timestamp::now() <= *expiry)
    {
        let message = phrase!(
            "that token is wrong or has expired; nothing was removed",
            "令牌不对或已过期，什么都没有移除"
        );
        bail!(Problem::new("bad_token", message).next(repo.command("remove-plan")));
    }
    // Out of the registry first, so that the loop does not make its run again.
    Registry::edit(|registry| {
        registry.repos.retain(|other| other.path != repo.path);
        Ok(())
    })?;
    let forgotten = forget(&repo);
    Registry::edit(|registry| {
        if let Ok(usd) = forgotten {
            let earlier = registry.spent_by_removed.map_or(0.0, card::spent_today);
            registry.spent_by_removed = Some((card::today(), earlier + usd));
        } else {
            // Whatever could not be cleared away stays in sight, to be removed again.
            repo.paused = true;
            registry.repos.push(repo.clone());
        }
        Ok(())
    })?;
    forgotten?;
    let _ = fs::remove_dir_all(repo.file(""));
    let name = repo.name;
    let message = phrase!(
        "{name} is removed from the loop; its files and branch stay",
        "已把 {name} 移出循环，它的文件和分支都还在"
    );
    Ok(Done { message })
}

/// Ends a repository's run and clears it away. Returns what it has spent today.
fn forget(repo: &RegisteredRepo) -> Result<f64> {
    if repo.project().is_err() {
        return Ok(0.0);
    }
    let Some(run) = repo.run()? else {
        return Ok(0.0);
    };
    engine::halt(&run, Halt::Stopped)?;
    let _not_working = Lock::wait(&repo.work_lock())?;
    engine::stop(&run)?;
    // A plan that cannot be read is no reason to keep the repository.
    let _ = ingest::refresh(repo, &run);
    let spent = card::spent_today(Card::of(repo)?.spent);
    let _plan = Lock::wait(&repo.plan_lock())?;
    engine::forget(run).map(|()| spent)
}
