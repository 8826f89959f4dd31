//! The steps of `tao apply`: choose the commits, replay them on the user's commit, check the result, and hand it over.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::choice;
use super::request::ApplyRequest;
use super::result::{Applied, Resolving};
use super::{check, pull_request, wording};
use crate::engine::chat::Chat;
use crate::engine::replay::{Misfit, replay};
use crate::engine::run::{Run, RunLock};
use crate::engine::{checkout, intent, lifecycle, local_files, rebase, recheck};
use crate::model::{Event, State};
use crate::report;
use crate::sys::git::{ChangeKind, FastForward, Git, Oid};
use crate::sys::text::{Phrase, phrase};
use crate::sys::{language, name};
use crate::workspace::Project;

/// Applies the tasks named, or all that wait. A result that no check has seen yet is checked first, which can take minutes.
pub fn apply(project: &Project, request: &ApplyRequest) -> Result<Applied> {
    Chat::require_the_user(phrase!("applying", "是否应用"))?;
    if let Some(name) = &request.branch {
        pull_request::require_free_name(project, name)?;
    }
    match choice::source(project, request.from.as_deref(), &request.ids)? {
        Some(run) => apply_from(&run, project, request),
        None if request.ids.is_empty() => Ok(Applied {
            earlier: choice::earlier_nights(project),
            language: language::of_the_command(),
            ..Applied::default()
        }),
        None => bail!(wording::no_commit(&request.ids.join(", "), None)),
    }
}

/// Rebuilds a work branch on the user's commit, and queues the tasks that conflict with it. It starts no worker.
pub fn resolve(project: &Project, from: Option<&str>) -> Result<Resolving> {
    Chat::require_the_user(phrase!("applying", "是否应用"))?;
    let Some(run) = choice::source(project, from, &[])? else {
        bail!(wording::no_work());
    };
    require_settled_checkout(&run, &run.project)?;
    rebase::rebase(&run)?;
    let state = run.state()?;
    // Otherwise the driver checks the tip when it has done.
    if !state.is_open() && !state.has_work() {
        let _landing = run.lock(RunLock::Landing)?;
        recheck::check_tip(&run, &|| false)?;
    }
    lifecycle::lift_halt(&run)?;
    Ok(Resolving::of(&run.name, &*run.state()?))
}

fn apply_from(run: &Run, project: &Project, request: &ApplyRequest) -> Result<Applied> {
    let _one_at_a_time = intent::lock(project)?;
    intent::recover_locked(project)?;
    require_settled_checkout(run, project)?;
    let head = project.head()?;
    let chosen = choice::commits(run, &head, &request.ids)?;
    let replayed = replay(run, &head, &chosen)?;
    let state = run.state()?;
    if let Some(misfit) = replayed.misfits.first() {
        bail!(wording::conflict(misfit).next(way_out(project, &state, &chosen, misfit)?));
    }

    let mut applied = Applied::of(&state, &replayed);
    if !request.skips_checks && replayed.top != head {
        applied.checks = check::result(run, &head, &replayed, request)?;
        if project.head()? != head {
            bail!(wording::moved_meanwhile());
        }
        choice::require_not_withdrawn(&*run.state()?, &applied.applied)?;
    }
    let commits = chosen.into_iter().map(|(_, commit)| commit).collect();
    if replayed.top == head {
        run.record(Event::Applied(commits))?;
    } else if let Some(name) = &request.branch {
        let prepared = pull_request::prepare(run, project, name, &replayed, &applied.checks)?;
        applied.pull_request = Some(prepared);
    } else {
        if !project.has_git() {
            let folder = project.root.join(report::pages_dir(&run.name));
            let folder = folder.join("backups");
            applied.backups = back_up(&project.git(), &head, &replayed.top, &folder)?;
        }
        let checkout = FastForward::new(&project.git(), &head, &replayed.top)?;
        intent::move_checkout(project, &run.name, commits, checkout)?;
    }
    if request.branch.is_none() {
        applied.files = local_files::apply(run, &project.git(), &request.ids)?;
    }
    let state = run.state()?;
    applied.unapplied = state.count_unapplied();
    if state.displaced().next().is_some() {
        applied.resolving = Some(Resolving::of(&run.name, &state));
    }
    Ok(applied)
}

fn require_settled_checkout(run: &Run, project: &Project) -> Result<()> {
    if let Some(problem) = project.obstacle()? {
        bail!(problem);
    }
    let branch = &run.state()?.header.branch;
    if project.git().branch()?.as_ref() == Some(branch) {
        bail!(wording::on_the_work_branch(branch));
    }
    Ok(())
}

/// The way out of a conflict that suits its cause.
fn way_out(
    project: &Project,
    state: &State,
    chosen: &[(String, Oid)],
    misfit: &Misfit,
) -> Result<Phrase> {
    let is_in_conflict = |path: &String| misfit.paths.contains(path);

    // A night may have started from a snapshot that had the user's uncommitted work.
    if !state.header.workflow.is_standing()
        && checkout::uncommitted(project)?.iter().any(is_in_conflict)
    {
        return Ok(wording::commit_first());
    }
    let mut needed = Vec::new();
    for waiting in state.unapplied().take_while(|(_, it)| *it != misfit.commit) {
        let (id, commit) = waiting;
        if !chosen.contains(waiting) && !needed.contains(id) {
            let read = project.git().commits([commit])?;
            if read.iter().any(|it| it.files.iter().any(is_in_conflict)) {
                needed.push(id.clone());
            }
        }
    }
    if !needed.is_empty() {
        return Ok(wording::name_too(&needed));
    }
    let ahead = chosen.iter().take_while(|(id, _)| *id != misfit.id);
    let mut ahead: Vec<String> = ahead.map(|(id, _)| id.clone()).collect();
    ahead.dedup();
    let own = chosen.iter().filter(|(id, _)| *id == misfit.id);
    let own: Vec<&str> = own.map(|(_, commit)| commit.short()).collect();
    let pick = format!("{} cherry-pick {}", project.git_for_people(), own.join(" "));
    Ok(wording::ways_to_resolve(state, &misfit.id, &ahead, &pick))
}

/// Copies each file that the change replaces or deletes to `backups`, or to a new folder in it, and returns where.
fn back_up(git: &Git, from: &Oid, to: &Oid, backups: &Path) -> Result<Option<PathBuf>> {
    let mut folder = backups.to_owned();
    let mut number = 1;
    while folder.exists() {
        number += 1;
        folder = backups.join(format!("apply-{number}"));
    }
    for change in git.changes(from, to)? {
        let original = match change.kind {
            ChangeKind::Added => continue,
            ChangeKind::Renamed { from } => from,
            ChangeKind::Modified | ChangeKind::Deleted => change.path,
        };
        let copy = folder.join(name::to_path(&original));
        fs::create_dir_all(copy.parent().unwrap_or(&folder))?;
        fs::copy(git.file(&original), copy)?;
    }
    Ok(folder.exists().then_some(folder))
}
