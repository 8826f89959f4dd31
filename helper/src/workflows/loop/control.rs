//! Pausing, resuming and removing repositories, from the command line or the page alike.

use std::fs;
use std::time::Duration;

use anyhow::{Result, bail};
use jiff::Timestamp;
use serde::Serialize;

use super::card::{self, Card};
use super::registry::{RegisteredRepo, Registry};
use super::{ingest, wording};
use crate::engine;
use crate::model::Halt;
use crate::sys::file::Lock;
use crate::sys::private;
use crate::sys::problem::Problem;
use crate::sys::text::{Language, Phrase, phrase};

const TOKEN_LIFE: Duration = Duration::from_mins(5);

/// What a command did.
#[derive(Serialize)]
pub struct Done {
    pub message: Phrase,
}

/// Pauses or resumes one repository, or all. A pause ends the worker and keeps its work.
pub fn set_paused(name: Option<&str>, paused: bool) -> Result<Done> {
    Registry::edit(|registry| {
        let mut repos = registry.select(name)?;
        let by_name = &mut registry.paused_by_name;
        let mut still_paused = Vec::new();
        match (name, paused) {
            (Some(_), _) => {
                if let Some(paths) = by_name {
                    paths.retain(|path| *path != repos[0].path);
                    if paused {
                        paths.push(repos[0].path.clone());
                    }
                }
            }
            (None, true) => {
                let already = repos.iter().filter(|repo| repo.paused);
                by_name.get_or_insert(already.map(|repo| repo.path.clone()).collect());
            }
            // It undoes the pause of all. With none to undo, it resumes every one.
            (None, false) => {
                let paths = by_name.take().unwrap_or_default();
                (still_paused, repos) = repos
                    .into_iter()
                    .partition(|repo| paths.contains(&repo.path));
            }
        }
        if !paused {
            lift_halts(&repos)?;
        }
        for repo in &repos {
            registry.find_mut(&repo.name)?.paused = paused;
        }
        let only = name.map(|_| repos[0].name.as_str());
        let message = Phrase::from_fn(|language| {
            let mut lines = vec![wording::paused(only, paused, language)];
            for repo in &still_paused {
                lines.push(wording::stays_paused(
                    &repo.name,
                    &repo.command("resume"),
                    language,
                ));
            }
            lines.join("\n")
        });
        Ok(Done { message })
    })
}

pub(super) fn lift_halts(repos: &[RegisteredRepo]) -> Result<()> {
    for repo in repos {
        if Card::of(repo).is_ok_and(|card| card.activity.halt.is_some())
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
        let repo = registry.find_mut(name)?;
        repo.removal = Some((token.clone(), expires_at));
        Ok(repo.clone())
    })?;
    let progress = Card::of(&repo).unwrap_or_default().progress;
    let mut stays = wording::kept_by_removal(&repo.path, language);
    if let Some(branch) = &progress.branch {
        stays.push(wording::kept_branch(branch, progress.unapplied, language));
    }
    Ok(RemovalOffer {
        next: format!("{} --confirm {token}", repo.command("remove-plan")),
        repo: repo.name,
        goes: wording::deleted_by_removal(language),
        stays,
        token,
        expires_at,
    })
}

pub fn remove(name: &str, token: &str) -> Result<Done> {
    let repo = Registry::edit(|registry| {
        let repo = registry.find(name)?.clone();
        match &repo.removal {
            Some((offered, expiry)) if offered == token && Timestamp::now() <= *expiry => {}
            _ => {
                let message = phrase!(
                    "that token is wrong or has expired; nothing was removed",
                    "令牌不对或已过期，什么都没有移除"
                );
                bail!(Problem::new("bad_token", message).next(repo.command("remove-plan")));
            }
        }
        registry.repos.retain(|other| other.path != repo.path);
        Ok(repo)
    })?;
    let forgotten = forget(&repo);
    Registry::edit(|registry| {
        let today = card::today();
        match &forgotten {
            Ok(usd) => {
                registry.spent_by_removed = Some((today, registry.spent_by_removed_on(today) + usd))
            }
            // Whatever could not be cleared away stays in sight, to be removed again.
            Err(_) => registry.repos.push(RegisteredRepo {
                paused: true,
                ..repo.clone()
            }),
        }
        Ok(())
    })?;
    forgotten?;
    let _ = fs::remove_dir_all(repo.file(""));
    Ok(Done {
        message: wording::removed(&repo.name),
    })
}

/// Ends a repository's run and clears it away. Returns what it has spent today.
fn forget(repo: &RegisteredRepo) -> Result<f64> {
    if repo.project().is_err() {
        return Ok(0.0);
    }
    if let Some(run) = repo.run()? {
        engine::halt(&run, Halt::Stopped)?;
    }
    let _not_working = Lock::wait(&repo.work_lock())?;
    let Some(run) = repo.run()? else {
        return Ok(0.0);
    };
    engine::stop(&run)?;
    // A plan that cannot be read is no reason to keep the repository.
    let _ = ingest::refresh(repo, &run);
    let spent = Card::of(repo)?.spent_on(card::today());
    let _plan = Lock::wait(&repo.plan_lock())?;
    engine::forget(run).map(|()| spent)
}
