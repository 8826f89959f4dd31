//! Reading a repository's plan files into its run, and keeping the two in step.

use std::path::Path;

use anyhow::Result;
use serde::Serialize;

use super::card::Card;
use super::cells::{self, CellsToWrite};
use super::documents::{self, Document, DocumentKind, PLAN};
use super::ledger::Ledger;
use super::registry::{RegisteredRepo, Registry, describe};
use super::running::is_up;
use super::settings::LoopSettings;
use super::{fixes, next_phase, wording};
use crate::engine::{self, Backlog, Run, list_status};
use crate::model::{Statuses, Workflow};
use crate::plan::PlanStatus;
use crate::sys::file::Lock;
use crate::sys::text::{Phrase, phrase};
use crate::sys::{language, parallel};

#[derive(Serialize)]
pub struct Ingested {
    pub repos: Vec<IngestedRepo>,
    pub tasks: usize,
    pub open: usize,
    pub warnings: Vec<Phrase>,
    pub next: Phrase,
}

/// What one repository's files hold.
#[derive(Default, Serialize)]
pub struct IngestedRepo {
    pub name: String,
    pub tasks: usize,
    /// Those that are neither done, cancelled nor blocked.
    pub open: usize,
    pub files: Vec<String>,
    pub warnings: Vec<Phrase>,
    pub problem: Option<Phrase>,
}

/// Ingests one repository, or all. A problem in one does not stop the others.
pub fn ingest(name: Option<&str>) -> Result<Ingested> {
    let (registry, settings) = (Registry::load()?, LoopSettings::load()?);
    let repos = parallel::map(&registry.select(name)?, |repo| {
        let result = read_all(repo, &settings, CellsToWrite::All);
        repo.note(&result);
        // Drawn now, so that the next status is as quick as any.
        let _ = Card::of(repo);
        IngestedRepo {
            name: repo.name.clone(),
            problem: result.as_ref().err().map(describe),
            ..result.map(|(_, read)| read).unwrap_or_default()
        }
    });
    // A loop that is up looks again at whatever it had given up on.
    Registry::edit(|_| Ok(()))?;
    let open = repos.iter().map(|repo| repo.open).sum();
    let next = match open {
        _ if repos.iter().any(|repo| repo.problem.is_some()) => phrase!(
            "mend each error that you can, then: tao loop up",
            "把能修的错误修好，再运行 tao loop up"
        ),
        0 => wording::write_a_plan(),
        _ if is_up() => "tao loop status".into(),
        _ => "tao loop up".into(),
    };
    Ok(Ingested {
        tasks: repos.iter().map(|repo| repo.tasks).sum(),
        repos,
        open,
        warnings: settings.strays(&registry),
        next,
    })
}

/// Reads all of a repository's Markdown into its run. One with no task gets no run.
pub(super) fn read_all(
    repo: &RegisteredRepo,
    settings: &LoopSettings,
    cells: CellsToWrite,
) -> Result<(Option<Run>, IngestedRepo)> {
    let project = repo.project()?;
    let _plan = Lock::wait(&repo.plan_lock())?;
    let mut ingested = IngestedRepo::default();
    let paths = documents::list(&project.git())?;
    if project.root.join(PLAN).exists() && paths.first().is_none_or(|first| first != PLAN) {
        ingested.warnings.push(phrase!(
            "{PLAN} is ignored by git or is a link, so it does not count; use PLAN.md",
            "{PLAN} 被 git 忽略或是个链接，不会被读取；请改用 PLAN.md"
        ));
    }
    let documents = read(&project.root, &paths, &mut ingested.warnings)?;
    let earlier = repo.run()?;
    let mut terms = match &earlier {
        Some(run) => run.state()?.terms.clone(),
        // The caller's copy of the registry may be from before a removal.
        None if documents.is_empty() || Registry::load()?.at(&repo.path).is_none() => {
            return Ok((None, ingested));
        }
        None => Default::default(),
    };
    if let Some(first) = documents.first() {
        let titles: String = first.plan.tasks.iter().map(|task| &*task.title).collect();
        terms.language = language::choose(&project.root, &titles)?;
    }
    settings.fill_in(&mut terms, repo, &project);
    let run = match earlier {
        Some(run) => run,
        None => engine::open_standing(&project, Workflow::Loop, terms.clone())?,
    };
    Backlog::of(&run).set_terms(terms)?;
    reconcile(repo, &run, documents, cells, &mut ingested)?;
    Ok((Some(run), ingested))
}

/// As [`read_all`], for only the files that are known to hold tasks.
pub(super) fn refresh(repo: &RegisteredRepo, run: &Run) -> Result<()> {
    let _plan = Lock::wait(&repo.plan_lock())?;
    let documents = read(
        &run.project.root,
        &Ledger::load(run)?.files,
        &mut Vec::new(),
    )?;
    reconcile(
        repo,
        run,
        documents,
        CellsToWrite::Changed,
        &mut IngestedRepo::default(),
    )
}

/// The documents that hold tasks. A fault in a plan file is an error; in any other it is a warning.
fn read(root: &Path, paths: &[String], warnings: &mut Vec<Phrase>) -> Result<Vec<Document>> {
    let mut documents = Vec::new();
    for path in paths {
        match Document::read(root, path) {
            Ok(Some(document)) => {
                for warning in &document.plan.warnings {
                    warnings.push(Phrase::from_fn(|language| warning.say(language)));
                }
                documents.push(document);
            }
            Ok(None) => {}
            Err(error) if DocumentKind::of(path) == DocumentKind::Other => {
                warnings.push(wording::file_left_out(&error))
            }
            Err(error) => return Err(error),
        }
    }
    Ok(documents)
}

fn reconcile(
    repo: &RegisteredRepo,
    run: &Run,
    mut documents: Vec<Document>,
    cells: CellsToWrite,
    ingested: &mut IngestedRepo,
) -> Result<()> {
    // In the middle of a merge or a rebase the plan is nobody's word, and a change to it would be in git's way.
    if let Some(problem) = run.project.obstacle()? {
        return Err(problem.into());
    }
    next_phase::add_accepted(run, &mut documents)?;
    let old = Ledger::load(run)?;
    let mut ledger = old.clone();
    let listed = ledger.merge(&documents, &mut ingested.warnings);
    cells::read(run, &listed, &mut ledger)?;
    fixes::follow_reviews(run)?;
    next_phase::ask_planner(run, &documents)?;
    // The cells go first: after a crash, one that agrees with the run is nobody's edit.
    let written = cells::write(run, &documents, &listed, &mut ledger, cells);
    if ledger != old {
        ledger.save(run)?;
    }
    let set_back = written?;
    if !set_back.is_empty() {
        ingested
            .warnings
            .insert(0, wording::not_redone(&set_back, &repo.command("answer")));
    }

    let state = run.state()?;
    let statuses = Statuses::new(&state);
    for task in &listed {
        let status = list_status(&statuses, state.task(&task.spec.id)?);
        ingested.open += usize::from(matches!(status, PlanStatus::Pending | PlanStatus::Running));
    }
    ingested.tasks = listed.len();
    ingested.files = ledger.files;
    Ok(())
}
