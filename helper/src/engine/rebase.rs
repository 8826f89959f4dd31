//! Rebuilding a work branch as the user's current commit, the tasks that are not yet applied, and nothing else.

use anyhow::Result;

use super::branch::WorkBranch;
use super::merge;
use super::replay::{Misfit, Replay, replay};
use super::run::{Run, RunLock, slug};
use crate::model::{Attempt, CommitCopy, DisplacedWork, Event, Notice, Rebase, State, Task};
use crate::sys::git::Oid;

/// Rebuilds the branch if the user has moved. A task that no longer fits leaves it, for a worker to resolve.
pub fn rebase(run: &Run) -> Result<()> {
    // In the middle of a rebase or a merge of the user's own, HEAD is only passing by.
    if run.project.has_git() && run.project.obstacle()?.is_some() {
        return Ok(());
    }
    let _landing = run.lock(RunLock::Landing)?;
    let branch = WorkBranch::of(run);
    branch.finish_advance()?;
    branch.notice_merges()?;
    let (state, tip, head) = (run.state()?, branch.tip()?, run.project.head()?);
    // A version that was sent back stays too, since its next worker goes on from it.
    let mut waiting = state.commits.clone();
    waiting.retain(|(_, commit)| !state.is_applied(commit));
    let replayed = replay(run, &head, &waiting)?;
    let (displaced, stuck) = sort_misfits(run, &state, &replayed)?;
    if replayed.top == tip && state.took_in == head && displaced.is_empty() {
        return Ok(());
    }
    branch.require_not_checked_out()?;

    keep_what_leaves(run, &state, &tip, &replayed)?;
    let mut notices = Vec::new();
    if branch.is_changed_by_hand()? && !run.git().is_ancestor(&tip, &head)? {
        notices.push(Notice::ChangedByHand(keep(run, "by-hand", &tip)?));
    }
    if !stuck.is_empty() {
        notices.push(Notice::Diverged(stuck));
    }
    let mut moved = Vec::new();
    for step in replayed.steps {
        if step.original != step.replayed {
            moved.push(CommitCopy {
                original: step.original,
                copy: step.replayed,
            });
        }
    }
    let mut events = vec![Event::Rebased(Rebase {
        onto: head,
        from: tip.clone(),
        moved,
        displaced,
    })];
    events.extend(notices.into_iter().map(Event::Noticed));
    // The journal goes first. After a crash between the two, the next rebase finds only the branch left to move.
    run.update(|_| Ok(events))?;
    branch.move_tip(&tip, &replayed.top)
}

/// Returns the misfits that a worker can resolve, and the files in which the others conflict.
/// Those go on waiting, off the branch: the undoing of applied work, say, or work from before this run.
fn sort_misfits(
    run: &Run,
    state: &State,
    replayed: &Replay,
) -> Result<(Vec<DisplacedWork>, Vec<String>)> {
    let (mut displaced, mut stuck) = (Vec::new(), Vec::new());
    for misfit in &replayed.misfits {
        let can_be_displaced = |task: &&Task| {
            let is_given_up = state.is_withdrawn(task.id()) && !task.is_in_hand();
            task.is_landed() || task.is_queued() || is_given_up
        };
        match state.find(&misfit.id).filter(can_be_displaced) {
            Some(task) => displaced.push(displace(run, state, task, misfit)?),
            None => {
                archive(run, &misfit.commit)?;
                stuck.extend_from_slice(&misfit.paths);
            }
        }
    }
    Ok((displaced, stuck))
}

/// Saves a task's unapplied commits as one attempt.
fn displace(run: &Run, state: &State, task: &Task, misfit: &Misfit) -> Result<DisplacedWork> {
    let git = run.git();
    let own = state.commits_of(task.id());
    let own = git.commits(own.filter(|commit| !state.is_applied(commit)))?;
    let (base, mut commit) = (Oid::new(&own[0].parent), own[0].id.clone());
    for later in &own[1..] {
        // Where other tasks came in between, this has conflict markers, which still show a worker what was meant.
        let both = merge::replay(&git, &commit, &later.parent, &later.id)?;
        commit = git.commit_tree(&both.tree, &[&base], &own[0].message)?;
    }
    let size = git.change_size(&base, &commit)?;
    Ok(DisplacedWork {
        id: task.id().to_owned(),
        paths: misfit.paths.clone(),
        commits: own.into_iter().map(|commit| commit.id).collect(),
        attempt: Attempt {
            kept: keep(run, &slug(task.id()), &commit)?,
            base,
            commit,
            is_empty: size.files == 0,
            size: Some(size),
            ignored: Vec::new(),
        },
    })
}

/// An applied commit is still needed: to revert its task, or to apply it again after the user has thrown it away.
/// Keeping the newest that leaves the branch keeps the older ones too.
fn keep_what_leaves(run: &Run, state: &State, tip: &Oid, replayed: &Replay) -> Result<()> {
    for commit in run.git().commits_since(&state.took_in, tip)? {
        let stays = replayed.steps.iter().any(|step| step.original == commit.id);
        if !stays && state.commits.iter().any(|(_, it)| *it == commit.id) {
            return archive(run, &commit.id);
        }
    }
    Ok(())
}

/// Keeps a commit from git's garbage collection. One ref holds them all, as the parents of a chain of merges.
fn archive(run: &Run, commit: &Oid) -> Result<()> {
    let (git, name) = (run.git(), format!("refs/tao/{}/archive", run.name));
    let top = match git.resolve(&name)? {
        None => commit.clone(),
        Some(old) if git.is_ancestor(commit, &old)? => return Ok(()),
        Some(old) => git.commit_tree(
            &git.tree_of(commit)?,
            &[&old, commit],
            "tao: keep earlier commits",
        )?,
    };
    git.run(&["update-ref", &name, &top]).map(drop)
}

/// Puts a commit under a ref of its own, which the report can name, and returns that.
fn keep(run: &Run, label: &str, commit: &Oid) -> Result<String> {
    let kept = format!("refs/tao/{}/{label}-{}", run.name, commit.short());
    run.git().run(&["update-ref", &kept, commit])?;
    Ok(kept)
}
