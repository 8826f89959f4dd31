//! Carrying task commits onto the user's branch, all at once or not at all.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde::Serialize;

use super::branch::WorkBranch;
use super::chat::Chat;
use super::intent;
use super::run::Run;
use crate::model::{Event, State, Workflow};
use crate::report;
use crate::sys::git::{ChangeKind, FastForward, Git, Oid};
use crate::sys::name;
use crate::sys::problem::Problem;
use crate::sys::text::shell_word;
use crate::workspace::Project;

#[derive(Debug, Default, Serialize)]
pub struct Applied {
    pub branch: Option<String>,
    /// The tasks whose commits were carried, in order.
    pub applied: Vec<String>,
    pub unapplied: usize,
    /// Earlier nights that still have commits waiting.
    pub earlier: Vec<String>,
    /// Where the originals are, in a folder with no git.
    pub backups: Option<PathBuf>,
}

/// Applies the tasks named, or all that wait. `from` is the work branch, needed only when several have work.
pub fn apply(project: &Project, from: Option<&str>, ids: &[String]) -> Result<Applied> {
    Chat::require_the_user("applying")?;
    match source(project, from, ids)? {
        Some(run) => apply_to(&run, project, ids),
        None if ids.is_empty() => Ok(Applied {
            earlier: earlier_nights(project),
            ..Applied::default()
        }),
        None => bail!(Problem::new(
            "no_task",
            format!("no run has a commit for {}", ids.join(", "))
        )),
    }
}

/// Those are applied only by name: the user may have left them on purpose.
fn earlier_nights(project: &Project) -> Vec<String> {
    let waiting = |run: Run| {
        let state = WorkBranch::of(&run)
            .notice_merges()
            .and_then(|()| run.state())
            .ok()?;
        state
            .unapplied()
            .next()
            .map(|_| state.header.branch.clone())
    };
    Run::all(project, Workflow::Night)
        .skip(1)
        .take(10)
        .flatten()
        .filter_map(waiting)
        .collect()
}

fn source(project: &Project, from: Option<&str>, ids: &[String]) -> Result<Option<Run>> {
    if let Some(branch) = from {
        let name = branch
            .strip_prefix("tao/")
            .or(branch.strip_prefix("tao-"))
            .unwrap_or(branch)
            .replace('/', "-");
        return Run::open(project, &name)?
            .map(Some)
            .ok_or_else(|| Problem::new("no_run", format!("{branch} is no run's branch")).into());
    }
    let mut sources = Vec::new();
    for run in Workflow::ALL
        .into_iter()
        .filter_map(|workflow| Run::latest(project, workflow).transpose())
    {
        let run = run?;
        WorkBranch::of(&run).notice_merges()?;
        let state = run.state()?;
        let has_commit = |id: &String| state.commits.iter().any(|(owner, _)| owner == id);
        let has_work = if ids.is_empty() {
            state.unapplied().next().is_some()
        } else {
            ids.iter().any(has_commit)
        };
        if has_work {
            sources.push((state.header.branch.clone(), run));
        }
    }
    if sources.len() > 1 {
        let choices: Vec<String> = sources
            .iter()
            .map(|(branch, _)| format!("tao apply --from {}", shell_word(branch)))
            .collect();
        bail!(
            Problem::new("ambiguous", "several branches have work waiting")
                .next(choices.join(", or "))
        );
    }
    Ok(sources.pop().map(|(_, run)| run))
}

fn apply_to(run: &Run, project: &Project, ids: &[String]) -> Result<Applied> {
    let _one_at_a_time = intent::lock(project)?;
    intent::recover_locked(project)?;
    WorkBranch::of(run).notice_merges()?;
    let state = run.state()?;
    let branch = &state.header.branch;
    if let Some(problem) = project.obstacle()? {
        bail!(problem);
    }
    if project.git().branch()?.as_ref() == Some(branch) {
        bail!(
            Problem::new("branch_in_use", format!("you are on {branch} itself"))
                .next("git switch -")
        );
    }
    if let Some(id) = ids
        .iter()
        .find(|id| state.commits.iter().all(|(owner, _)| owner != *id))
    {
        bail!(Problem::new(
            "no_task",
            format!("{branch} has no commit for task {id}; nothing was changed")
        ));
    }
    let chosen: Vec<&(String, Oid)> = match ids {
        [] => state.unapplied().collect(),
        _ => state
            .commits
            .iter()
            .filter(|(id, _)| ids.contains(id))
            .collect(),
    };

    require_whole(run, &state, &chosen)?;

    let head = project.head()?;
    let (mut top, mut applied) = (head.clone(), Vec::new());
    for (id, commit) in &chosen {
        if let Some(next) = carry(project, &top, id, commit)? {
            top = next;
            applied.push(id.clone());
        }
    }
    let commits = chosen.iter().map(|(_, commit)| commit.clone()).collect();
    let mut backups = None;
    if top == head {
        run.record(Event::Applied(commits))?;
    } else {
        if !project.has_git() {
            let folder = project
                .root
                .join(report::pages_dir(&run.name))
                .join("backups");
            backups = back_up(&project.git(), &head, &top, &folder)?;
        }
        let checkout = FastForward::new(&project.git(), &head, &top)?;
        intent::move_checkout(project, &run.name, commits, checkout)?;
    }
    Ok(Applied {
        branch: Some(branch.clone()),
        applied,
        unapplied: run.state()?.unapplied().count(),
        backups,
        earlier: Vec::new(),
    })
}

/// Refuses commits that the user has since rewritten, and a task without the tasks that it depends on.
fn require_whole(run: &Run, state: &State, chosen: &[&(String, Oid)]) -> Result<()> {
    let (branch, base) = (&state.header.branch, state.header.base.short());
    if let Some((_, last)) = chosen.last()
        && !run.git().is_ancestor(last, &WorkBranch::of(run).tip()?)?
    {
        let problem = Problem::new(
            "rewritten",
            format!("{branch} has been changed by hand; nothing was applied"),
        );
        bail!(problem.next(format!(
            "{} cherry-pick {base}..{}",
            run.project.git_for_people(),
            shell_word(branch)
        )));
    }
    let carried: HashSet<&String> = chosen.iter().map(|(id, _)| id).collect();
    let left_out = state
        .commits
        .iter()
        .filter(|(id, commit)| !carried.contains(id) && !state.is_applied(commit));
    for (id, _) in
        left_out.filter(|(id, _)| state.find(id).is_some_and(|task| task.commit().is_some()))
    {
        if let Some(dependant) = state
            .dependants(id)
            .into_iter()
            .find(|task| carried.contains(&task.spec.id))
        {
            let problem = Problem::new(
                "depends",
                format!(
                    "task {} depends on task {id}; nothing was applied",
                    dependant.id()
                ),
            );
            bail!(problem.next(format!("name {id} too")));
        }
    }
    Ok(())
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

/// `commit`'s change on top of `onto`: the very commit where it fits as it is, and `None` where it is there already.
fn carry(project: &Project, onto: &Oid, id: &str, commit: &Oid) -> Result<Option<Oid>> {
    let git = project.git();
    let facts = git.run(&[
        "log",
        "-1",
        "--no-show-signature",
        "--date=raw",
        "--format=%P%x00%an%x00%ae%x00%ad%x00%B",
        commit,
        "--",
    ])?;
    let [parent, name, email, date, message] = facts.splitn(5, '\0').collect::<Vec<_>>()[..] else {
        bail!("cannot read {commit}")
    };
    if parent == &**onto {
        return Ok(Some(commit.clone()));
    }
    let merge = git.replay(onto, parent, commit)?;
    if !merge.conflicts.is_empty() {
        let message = format!(
            "task {id} conflicts with your branch in {}; nothing was changed",
            merge.conflicts.join(", ")
        );
        let by_hand = format!(
            "{} cherry-pick {}",
            project.git_for_people(),
            commit.short()
        );
        bail!(Problem::new("conflict", message).next(format!(
            "commit any work that it rests on and apply again, name other tasks, or: {by_hand}"
        )));
    }
    if merge.tree == git.tree_of(onto)? {
        return Ok(None);
    }
    let author = [
        ("GIT_AUTHOR_NAME", name),
        ("GIT_AUTHOR_EMAIL", email),
        ("GIT_AUTHOR_DATE", date),
    ];
    git.commit_tree_as(
        &[project.lent_identity(), &author].concat(),
        &merge.tree,
        &[onto],
        message,
    )
    .map(Some)
}
