//! Building a task's commit: its work merged onto the commit ahead of it.

use anyhow::Result;

use super::delivery::{Delivery, Destination};
use crate::engine::commit::{self, message};
use crate::engine::merge;
use crate::model::{Answer, AnswerStatus, Failure, LeftBecause, Reason, Setback, Withheld};
use crate::plan::TaskKind;
use crate::proof;
use crate::sys::git::Oid;

pub struct Build {
    /// The commit, which is `None` when the task changes nothing; or why there is nothing to check.
    pub commit: Result<Option<Oid>, Destination>,
    /// The commit's deletions and CI changes. With any, it is checked whole and then held for the user.
    pub withheld: Vec<Withheld>,
}

impl Build {
    fn ended(destination: Destination) -> Self {
        Self {
            commit: Err(destination),
            withheld: Vec::new(),
        }
    }
}

/// The caller holds the lock of the task's worktree.
pub fn build(delivery: &Delivery) -> Result<Build> {
    let Delivery {
        run,
        attempt,
        parent,
        ..
    } = delivery;
    let (git, worktree) = (run.git(), delivery.worktree());
    if !worktree.exists() {
        worktree.start_at(&attempt.commit)?;
    }
    // The worker's tree is saved, so from here on the worktree is only a place to commit and check in.
    worktree.switch_to(&attempt.commit)?;
    if delivery.answer.status == Some(AnswerStatus::Blocked) && delivery.taken.is_none() {
        return Ok(Build::ended(given_up(delivery)));
    }

    let work = match &delivery.local {
        Some(local) => {
            let tree = git.overlay(&attempt.commit, &local.before, &local.paths)?;
            git.commit_tree(
                &tree,
                &[&attempt.base],
                "The attempt, less its local change",
            )?
        }
        None => attempt.commit.clone(),
    };
    let merged = if attempt.base == *parent {
        git.tree_of(&work)?
    } else {
        let merge = merge::replay(&git, parent, &attempt.base, &work)?;
        if !merge.conflicts.is_empty() {
            return Ok(Build::ended(Destination::Back(Setback::Conflict(
                merge.conflicts,
            ))));
        }
        merge.tree
    };

    let before = git.tree_of(parent)?;
    let commit = if merged != before {
        let (spec, summary) = (&delivery.task.spec, &delivery.answer.text);
        let messages =
            message::candidates(run, parent, spec, summary, &git.changes(&before, &merged)?)?;
        match commit::with_hooks(run, &worktree, parent, &merged, &messages, &|| {
            delivery.is_cancelled()
        })? {
            Ok(commit) => Ok(Some(commit)),
            Err(failure) => Err(Destination::failed(failure)),
        }
    } else if is_only_for_the_user(delivery) {
        Err(Destination::Aside(Reason::OnlyForbidden))
    } else {
        Ok(None)
    };
    // The commit, and not the attempt: a hook may have removed a file too.
    let withheld = match &commit {
        Ok(Some(commit)) if delivery.taken.is_none() => {
            proof::withheld(&git, &before, &git.tree_of(commit)?)?
        }
        _ => Vec::new(),
    };
    Ok(Build { commit, withheld })
}

/// A worker that stopped only because the whole task is against the rules has not failed.
fn given_up(delivery: &Delivery) -> Destination {
    let Answer {
        left,
        options,
        reasons,
        ..
    } = &delivery.answer;
    let is_forbidden = left
        .iter()
        .any(|command| !delivery.run.project.allows(command));
    if delivery.attempt.is_empty && is_forbidden && options.is_empty() {
        return Destination::Aside(Reason::OnlyForbidden);
    }
    Destination::failed(Failure::GaveUp(reasons.join(" ")))
}

/// Whether a task with nothing to commit consists of steps that only the user may take.
fn is_only_for_the_user(delivery: &Delivery) -> bool {
    let task = &delivery.task;
    if task.landing.is_some() || delivery.local.is_some() || task.spec.kind == TaskKind::Review {
        return false;
    }
    let was_refused = task.left.iter().any(|left| {
        matches!(
            left.why,
            LeftBecause::Refused(_) | LeftBecause::ToolRefused(_)
        ) && left.is_for_the_user()
    });
    !delivery.answer.left.is_empty() || was_refused
}
