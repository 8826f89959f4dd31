//! Keeping a run and its plan files in step: the user's edits go into the run, and its statuses into their cells.

use std::collections::HashSet;
use std::fmt;
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::card::Card;
use super::daemon::Record;
use super::documents::{self, Document, PLAN, Weight};
use super::history::History;
use super::ledger::{Ledger, Listed};
use super::registry::{Member, Registry, describe};
use super::settings::Settings;
use super::{list, store};
use crate::engine::{self, Backlog, Run};
use crate::model::{AgentOptions, Event, Reason, Spec, Stage, Task, Terms, Workflow};
use crate::plan::{self, Lists, PlanStatus};
use crate::sys::file::{self, Lock, Text};
use crate::sys::git::Git;
use crate::sys::parallel;
use crate::sys::text::{Language, counted};
use crate::workspace::Project;

const WARNINGS_SHOWN: usize = 5;

#[derive(Serialize)]
pub struct Ingested {
    pub repos: Vec<Intake>,
    pub tasks: usize,
    pub open: usize,
    pub warnings: Vec<String>,
    next: &'static str,
}

/// What one repository's files hold.
#[derive(Default, Serialize)]
pub struct Intake {
    pub name: String,
    tasks: usize,
    /// Those that are neither done, cancelled nor blocked.
    open: usize,
    files: Vec<String>,
    warnings: Vec<String>,
    pub problem: Option<String>,
}

/// Which statuses to write to the plan.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Cells {
    All,
    /// Those of tasks that have moved on. A file that git has put back stays clean, for its next command.
    Changed,
}

/// Ingests one repository, or all. A problem in one does not stop the others.
pub fn ingest(repo: Option<&str>) -> Result<Ingested> {
    let (registry, settings) = (Registry::load()?, Settings::load()?);
    let repos = parallel::map(&registry.select(repo)?, |member| {
        let intake = look(member, &settings, Cells::All).map(|(_, intake)| intake);
        member.note(&intake);
        // Drawn now, so that the next status is as quick as any.
        let _ = Card::of(member);
        let intake = intake.unwrap_or_else(|error| Intake {
            problem: Some(describe(&error)),
            ..Intake::default()
        });
        Intake {
            name: member.name.clone(),
            ..intake
        }
    });
    // A loop that is up looks again at whatever it had given up on.
    Registry::edit(|_| Ok(()))?;
    let (tasks, open) = repos.iter().fold((0, 0), |(tasks, open), repo| {
        (tasks + repo.tasks, open + repo.open)
    });
    let next = match open {
        _ if repos.iter().any(|repo| repo.problem.is_some()) => {
            "mend each error that you can, then: tao loop up"
        }
        0 => "write docs/loop-plan.md in a repository, then: tao loop ingest",
        _ if Record::current()?.is_some() => "tao loop status",
        _ => "tao loop up",
    };
    Ok(Ingested {
        repos,
        tasks,
        open,
        warnings: settings.strays(&registry),
        next,
    })
}

/// Reads all of a repository's Markdown into its run. One with no task gets no run.
pub(super) fn look(
    member: &Member,
    settings: &Settings,
    cells: Cells,
) -> Result<(Option<Run>, Intake)> {
    let project = member.project()?;
    let _plan = Lock::wait(&member.plan_lock())?;
    let mut intake = Intake::default();
    let paths = documents::list(&project.git())?;
    if project.root.join(PLAN).exists() && paths.first().is_none_or(|first| first != PLAN) {
        intake.warnings.push(format!(
            "{PLAN} is ignored by git or is a link, so it does not count; use PLAN.md"
        ));
    }
    let documents = read(&project.git(), &paths, &mut intake.warnings)?;
    let run = match member.run()? {
        Some(run) => {
            require_calm(&project)?;
            Backlog::of(&run).set_terms(terms(
                &project,
                member,
                settings,
                &documents,
                &run.state()?.terms,
            ))?;
            run
        }
        // The caller's copy of the registry may be from before a removal.
        None if documents.is_empty() || Registry::load()?.at(&member.path).is_none() => {
            return Ok((None, intake));
        }
        None => {
            let terms = terms(&project, member, settings, &documents, &Terms::default());
            engine::open_standing(&project, Workflow::Loop, terms)?
        }
    };
    reconcile(&run, &documents, load_ledger(&run)?, cells, &mut intake)?;
    Ok((Some(run), intake))
}

/// As [`look`], for only the files that are known to hold tasks.
pub(super) fn refresh(member: &Member, run: &Run) -> Result<()> {
    let _plan = Lock::wait(&member.plan_lock())?;
    require_calm(&run.project)?;
    let (ledger, mut intake) = (load_ledger(run)?, Intake::default());
    let documents = read(&run.git(), &ledger.files, &mut intake.warnings)?;
    reconcile(run, &documents, ledger, Cells::Changed, &mut intake)
}

/// In the middle of a merge or a rebase the plan is nobody's word, and a change to it would be in git's way.
fn require_calm(project: &Project) -> Result<()> {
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
fn read(git: &Git, paths: &[String], warnings: &mut Vec<String>) -> Result<Vec<Document>> {
    let sound = |path: &str| -> Result<Option<Document>> {
        let document = Document::read(git, path)?.filter(Document::has_tasks);
        document
            .iter()
            .try_for_each(|document| document.plan.runnable())?;
        Ok(document)
    };
    let mut documents = Vec::new();
    for path in paths {
        match sound(path) {
            Ok(document) => documents.extend(document),
            Err(error) if Weight::of(path) == Weight::Other => {
                warnings.push(format!("{error:#}; the file is left out"))
            }
            Err(error) => return Err(error),
        }
    }
    warnings.extend(
        documents
            .iter()
            .flat_map(|document| &document.plan.warnings)
            .map(ToString::to_string),
    );
    Ok(documents)
}

fn terms(
    project: &Project,
    member: &Member,
    settings: &Settings,
    documents: &[Document],
    old: &Terms,
) -> Terms {
    let policy = settings.policy(member);
    let titles = |document: &Document| {
        document
            .plan
            .tasks
            .iter()
            .map(|task| task.title.as_str())
            .collect::<String>()
    };
    Terms {
        language: documents
            .first()
            .map_or(old.language, |document| Language::of(&titles(document))),
        check: policy
            .check
            .or_else(|| project.checks().into_iter().next())
            .filter(|check| !check.trim().is_empty()),
        mode: policy.mode,
        options: AgentOptions {
            model: policy.model,
            may_use_credits: settings.has_own_budget(),
            ..AgentOptions::default()
        },
        ..old.clone()
    }
}

fn reconcile(
    run: &Run,
    documents: &[Document],
    old: Ledger,
    cells: Cells,
    intake: &mut Intake,
) -> Result<()> {
    let mut ledger = old.clone();
    let listed = ledger.merge(documents, &mut intake.warnings);
    let postponed = take_edits(run, documents, &listed, &mut ledger)?;

    let state = run.state()?;
    let mut stale: Vec<(&Listed, PlanStatus)> = Vec::new();
    for task in listed.iter().filter(|task| !postponed.contains(&task.row)) {
        let row = &mut ledger.rows[task.row];
        (row.seen, row.is_gone) = (task.status, false);
        let Some(known) = state.find(&task.spec.id) else {
            continue;
        };
        let status = status_of(known);
        // The user's "in progress", or their word for a task that is closed either way, is as good as tao's.
        let is_as_good = (task.status == PlanStatus::Running
            && status == PlanStatus::Pending
            && known.starts == 0)
            || (task.status.is_closed() && status.is_closed());
        if status == task.status || is_as_good {
            row.told = Some(status);
        } else if cells == Cells::All || row.told != Some(status) {
            stale.push((task, status));
        }
    }
    // The cells go first: after a crash, one that agrees with the run is nobody's edit.
    let written = write_back(run, documents, &stale, &mut ledger);
    if ledger != old {
        file::write(&ledger_path(run), store::encode(&ledger)?)?;
    }
    let is_open =
        |task: &Task| matches!(status_of(task), PlanStatus::Pending | PlanStatus::Running);
    intake.tasks = listed.len();
    intake.open = listed
        .iter()
        .filter(|task| state.find(&task.spec.id).is_some_and(is_open))
        .count();
    intake.files = ledger.files;
    written
}

/// What a task's cell should say.
fn status_of(task: &Task) -> PlanStatus {
    match &task.stage {
        Stage::Queued | Stage::Aside(Reason::Api(_)) => PlanStatus::Pending,
        Stage::Assigned | Stage::Working { .. } | Stage::Delivered => PlanStatus::Running,
        Stage::Landed | Stage::Aside(Reason::DoneByUser) => PlanStatus::Done,
        Stage::Aside(Reason::Cancelled | Reason::Dropped | Reason::Reverted) => {
            PlanStatus::Cancelled
        }
        Stage::Blocked | Stage::Aside(_) => PlanStatus::Blocked,
    }
}

/// Records what the user has changed. Returns the rows whose edit must wait, because a worker has the task.
fn take_edits(
    run: &Run,
    documents: &[Document],
    listed: &[Listed],
    ledger: &mut Ledger,
) -> Result<HashSet<usize>> {
    let mut postponed = HashSet::new();
    let is_first = run.state()?.tasks().len() == 0;
    let history = History::since(run.git(), ledger);
    let mut put_back = HashSet::new();
    for tasks in listed.chunk_by(|one, other| one.document == other.document) {
        let (changed, unchanged): (Vec<&Listed>, _) = tasks
            .iter()
            .partition(|task| task.status != ledger.rows[task.row].seen);
        if !changed.is_empty() && !is_first {
            let [changed, unchanged] = [changed, unchanged]
                .map(|tasks| Vec::from_iter(tasks.iter().map(|task| task.place)));
            let places = history.put_back(&documents[tasks[0].document], &changed, &unchanged)?;
            put_back.extend(
                tasks
                    .iter()
                    .filter(|task| places.contains(&task.place))
                    .map(|task| task.row),
            );
        }
    }
    run.update(|state| {
        let mut events = Vec::new();
        for Listed {
            spec,
            status,
            row: index,
            ..
        } in listed
        {
            let (id, known, row) = (
                spec.id.clone(),
                state.find(&spec.id),
                &mut ledger.rows[*index],
            );
            if let Some(task) = known {
                let is_back = row.is_gone && matches!(task.stage, Stage::Aside(Reason::Cancelled));
                let is_old = put_back.contains(index) && !is_back;
                if row.told == Some(PlanStatus::Running)
                    && set_aside_as(*status).is_none()
                    && differs(&task.spec, spec)
                {
                    // What the worker was given is not what the row asks for now.
                    if task.is_in_hand() {
                        postponed.insert(*index);
                    } else if matches!(task.stage, Stage::Landed | Stage::Blocked) {
                        events.push(Event::Requeued { id, word: None });
                    }
                    continue;
                } else if is_old || *status == row.seen || *status == status_of(task) {
                    continue;
                }
            }
            // An edit that changes nothing is written over.
            row.told.take_if(|told| *told != PlanStatus::Running);
            match (known.map(|task| &task.stage), set_aside_as(*status)) {
                // Its check comes with the next step, which vets it, once the task is open.
                (None, Some(reason)) => events.extend([
                    Event::Queued(Spec {
                        check: None,
                        ..spec.clone()
                    }),
                    Event::SetAside { id, reason },
                ]),
                (None | Some(Stage::Queued), None) | (Some(Stage::Landed), Some(_)) => {}
                (Some(Stage::Assigned | Stage::Working { .. } | Stage::Delivered), reason) => {
                    postponed.extend(reason.map(|_| *index))
                }
                (Some(_), Some(reason)) => events.push(Event::SetAside { id, reason }),
                (Some(Stage::Landed), None) if *status == PlanStatus::Running => {}
                (Some(Stage::Aside(Reason::CheckRefused { .. })), None) => {}
                (Some(_), None) => events.push(Event::Requeued { id, word: None }),
            }
        }
        let present: HashSet<usize> = listed.iter().map(|task| task.row).collect();
        for (_, row) in ledger
            .rows
            .iter_mut()
            .enumerate()
            .filter(|(index, _)| !present.contains(index))
        {
            // A decision outlasts a visit to a commit that lacks its row.
            let is_deleted = !std::mem::replace(&mut row.is_gone, true) && !history.has_moved();
            let status = state.find(&row.id).map(status_of);
            if status == Some(PlanStatus::Pending)
                || (status == Some(PlanStatus::Blocked) && is_deleted)
            {
                row.seen = PlanStatus::Cancelled;
                events.push(Event::SetAside {
                    id: row.id.clone(),
                    reason: Reason::Cancelled,
                });
            }
        }
        Ok(events)
    })?;
    let state = run.state()?;
    let revised = |task: &Listed| match state.find(&task.spec.id) {
        Some(known)
            if status_of(known).is_closed()
                || matches!(known.stage, Stage::Aside(Reason::HeldInPlan)) =>
        {
            None
        }
        // The user's answer has settled whatever the grade was waiting for.
        Some(known) if !known.words.is_empty() => Some(Spec {
            grade: known.spec.grade,
            ..task.spec.clone()
        }),
        _ => Some(task.spec.clone()),
    };
    Backlog::of(run).enqueue(listed.iter().filter_map(revised).collect())?;
    Ok(postponed)
}

fn set_aside_as(status: PlanStatus) -> Option<Reason> {
    match status {
        PlanStatus::Pending | PlanStatus::Running => None,
        PlanStatus::Done => Some(Reason::DoneByUser),
        PlanStatus::Blocked => Some(Reason::HeldInPlan),
        PlanStatus::Cancelled => Some(Reason::Cancelled),
    }
}

fn differs(old: &Spec, new: &Spec) -> bool {
    (&old.title, &old.check, &old.acceptance) != (&new.title, &new.check, &new.acceptance)
}

fn write_back(
    run: &Run,
    documents: &[Document],
    stale: &[(&Listed, PlanStatus)],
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
            (row.seen, row.told) = (
                reread
                    .tasks
                    .get(task.place)
                    .map_or(*status, |task| task.status),
                Some(*status),
            );
        }
    }
    Ok(())
}

impl fmt::Display for Ingested {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}, {} open", counted(self.tasks, "task"), self.open)?;
        let mut repos: Vec<&Intake> = self.repos.iter().collect();
        repos.sort_by_key(|repo| (repo.problem.is_none(), repo.warnings.is_empty()));
        list(
            f,
            &repos,
            |Intake {
                 name,
                 tasks,
                 open,
                 files,
                 warnings,
                 problem,
             }| {
                let mut line = match problem {
                    Some(problem) => format!("{name}: error: {problem}"),
                    None if *tasks == 0 => format!("{name}: no tasks"),
                    None => format!(
                        "{name}: {}, {open} open ({})",
                        counted(*tasks, "task"),
                        files.join(", ")
                    ),
                };
                line.extend(
                    warnings
                        .iter()
                        .take(WARNINGS_SHOWN)
                        .map(|warning| format!("\n  warning: {warning}")),
                );
                line
            },
        )?;
        list(f, &self.warnings, |warning| format!("warning: {warning}"))?;
        writeln!(f, "next: {}", self.next)
    }
}
