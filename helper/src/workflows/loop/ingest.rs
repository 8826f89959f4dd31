//! Keeping a run and its plan files in step: the user's edits go into the run, and its statuses into their cells.

use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::card::Card;
use super::documents::{self, Document, DocumentKind, PLAN};
use super::ledger::{Ledger, ListedTask};
use super::registry::{RegisteredRepo, Registry, describe};
use super::running::RunningLoop;
use super::settings::LoopSettings;
use super::{edits, fixes, next_phase, store, wording};
use crate::engine::{self, Backlog, Run, list_status};
use crate::model::{Statuses, Terms, Workflow};
use crate::plan::{self, Lists, PlanStatus};
use crate::sys::file::{self, Lock, Text};
use crate::sys::git::Git;
use crate::sys::text::{Phrase, phrase};
use crate::sys::{language, parallel};
use crate::workspace::Project;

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

/// Which statuses to write to the plan.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum CellsToWrite {
    All,
    /// Those of tasks that have moved on. A file that git has put back stays clean, for its next command.
    Changed,
}

/// Ingests one repository, or all. A problem in one does not stop the others.
pub fn ingest(name: Option<&str>) -> Result<Ingested> {
    let (registry, settings) = (Registry::load()?, LoopSettings::load()?);
    let repos = parallel::map(&registry.select(name)?, |repo| {
        let result = read_all(repo, &settings, CellsToWrite::All);
        repo.note(&result);
        // Drawn now, so that the next status is as quick as any.
        let _ = Card::of(repo);
        let mut ingested = IngestedRepo::default();
        match result {
            Ok((_, read)) => ingested = read,
            Err(error) => ingested.problem = Some(describe(&error)),
        }
        ingested.name = repo.name.clone();
        ingested
    });
    // A loop that is up looks again at whatever it had given up on.
    Registry::edit(|_| Ok(()))?;
    let open = repos.iter().map(|repo| repo.open).sum();
    let next = match open {
        _ if repos.iter().any(|repo| repo.problem.is_some()) => phrase!(
            "mend each error that you can, then: tao loop up",
            "把能修的错误修好，再运行 tao loop up"
        ),
        0 => phrase!(
            "write {PLAN} in a repository, then: tao loop ingest",
            "在仓库里写好 {PLAN}，再运行 tao loop ingest"
        ),
        _ if RunningLoop::current()?.is_some() => "tao loop status".into(),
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
        ingested.warnings.push(wording::plan_is_ignored());
    }
    let documents = read(&project.git(), &paths, &mut ingested.warnings)?;
    let run = match repo.run()? {
        Some(run) => {
            require_no_merge(&project)?;
            let terms = terms(&project, repo, settings, &documents, &run.state()?.terms)?;
            Backlog::of(&run).set_terms(terms)?;
            run
        }
        // The caller's copy of the registry may be from before a removal.
        None if documents.is_empty() || Registry::load()?.at(&repo.path).is_none() => {
            return Ok((None, ingested));
        }
        None => {
            let terms = terms(&project, repo, settings, &documents, &Terms::default())?;
            engine::open_standing(&project, Workflow::Loop, terms)?
        }
    };
    reconcile(&run, documents, load_ledger(&run)?, cells, &mut ingested)?;
    Ok((Some(run), ingested))
}

/// As [`read_all`], for only the files that are known to hold tasks.
pub(super) fn refresh(repo: &RegisteredRepo, run: &Run) -> Result<()> {
    let _plan = Lock::wait(&repo.plan_lock())?;
    require_no_merge(&run.project)?;
    let (ledger, mut ingested) = (load_ledger(run)?, IngestedRepo::default());
    let documents = read(&run.git(), &ledger.files, &mut ingested.warnings)?;
    reconcile(run, documents, ledger, CellsToWrite::Changed, &mut ingested)
}

/// In the middle of a merge or a rebase the plan is nobody's word, and a change to it would be in git's way.
fn require_no_merge(project: &Project) -> Result<()> {
    project
        .obstacle()?
        .map_or(Ok(()), |problem| Err(problem.into()))
}

pub(super) fn load_ledger(run: &Run) -> Result<Ledger> {
    Ok(store::read(&ledger_path(run))?.unwrap_or_default())
}

fn ledger_path(run: &Run) -> PathBuf {
    run.dir.join("plan.json")
}

/// The documents that hold tasks. A fault in a plan file is an error; in any other it is a warning.
fn read(git: &Git, paths: &[String], warnings: &mut Vec<Phrase>) -> Result<Vec<Document>> {
    let mut documents = Vec::new();
    for path in paths {
        match read_runnable(git, path) {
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

fn read_runnable(git: &Git, path: &str) -> Result<Option<Document>> {
    let document = Document::read(git, path)?.filter(Document::has_tasks);
    if let Some(document) = &document {
        document.plan.runnable()?;
    }
    Ok(document)
}

fn terms(
    project: &Project,
    repo: &RegisteredRepo,
    settings: &LoopSettings,
    documents: &[Document],
    old: &Terms,
) -> Result<Terms> {
    let own = settings.for_repo(repo);
    let mut terms = old.clone();
    if let Some(first) = documents.first() {
        let titles = first.plan.tasks.iter().map(|task| task.title.as_str());
        terms.language = language::choose(&project.root, &titles.collect::<String>())?;
    }
    let check = own.check.or_else(|| project.checks().into_iter().next());
    terms.check = check.filter(|check| !check.trim().is_empty());
    terms.mode = own.mode;
    terms.options.model = own.model;
    terms.options.may_use_credits = settings.has_own_budget();
    Ok(terms)
}

fn reconcile(
    run: &Run,
    mut documents: Vec<Document>,
    old: Ledger,
    cells: CellsToWrite,
    ingested: &mut IngestedRepo,
) -> Result<()> {
    next_phase::add_accepted(run, &mut documents)?;
    let documents = documents.as_slice();
    let mut ledger = old.clone();
    let listed = ledger.merge(documents, &mut ingested.warnings);
    let postponed = edits::take(run, documents, &listed, &mut ledger)?;
    fixes::follow_reviews(run)?;
    next_phase::ask_planner(run, documents)?;

    let state = run.state()?;
    let statuses = Statuses::new(&state);
    let mut stale: Vec<(&ListedTask, PlanStatus)> = Vec::new();
    for task in &listed {
        let known = state.task(&task.spec.id)?;
        let status = list_status(&statuses, known);
        if matches!(status, PlanStatus::Pending | PlanStatus::Running) {
            ingested.open += 1;
        }
        if postponed.contains(known.id()) {
            continue;
        }
        let row = &mut ledger.rows[task.row];
        row.seen = task.status;
        row.is_gone = false;
        // The user's "in progress", or their "cancelled" on work that has landed, is as good as tao's word.
        // tao's own "cancelled" is not, once the revert has been undone.
        let is_as_good = (task.status == PlanStatus::Running
            && status == PlanStatus::Pending
            && known.starts == 0)
            || (task.status == PlanStatus::Cancelled
                && status == PlanStatus::Done
                && row.told != Some(PlanStatus::Cancelled));
        if status == task.status || is_as_good {
            row.told = Some(status);
        } else if cells == CellsToWrite::All || row.told != Some(status) {
            stale.push((task, status));
        }
    }
    // The cells go first: after a crash, one that agrees with the run is nobody's edit.
    let written = write_back(run, documents, &stale, &mut ledger);
    if ledger != old {
        file::write(&ledger_path(run), store::encode(&ledger)?)?;
    }
    ingested.tasks = listed.len();
    ingested.files = ledger.files;
    written
}

fn write_back(
    run: &Run,
    documents: &[Document],
    stale: &[(&ListedTask, PlanStatus)],
    ledger: &mut Ledger,
) -> Result<()> {
    for changes in stale.chunk_by(|(one, _), (other, _)| one.document == other.document) {
        let Document {
            path, text, plan, ..
        } = &documents[changes[0].0.document];
        let mut new = text.clone();
        new.body = plan.set_statuses(
            &text.body,
            changes
                .iter()
                .map(|(task, status)| (&plan.tasks[task.place], *status)),
        );
        let place = run.project.root.join(path);
        let reread = plan::read(&new.body, path, Lists::Ignore)?;
        if new.body != text.body {
            // An editor takes no lock, so the file gets a last look.
            if Text::read(&place)?.body != text.body {
                continue;
            }
            new.write(&place)?;
        }
        for (task, status) in changes {
            let row = &mut ledger.rows[task.row];
            row.seen = reread
                .tasks
                .get(task.place)
                .map_or(*status, |task| task.status);
            row.told = Some(*status);
        }
    }
    Ok(())
}
