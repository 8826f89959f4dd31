//! Building a task's commit: its work merged onto the commit ahead of it, less what only the user may do.

use anyhow::Result;

use super::delivery::{Delivery, Destination};
use crate::engine::commit::{self, message};
use crate::model::{Answer, AnswerStatus, Failure, Left, LeftBecause, Reason, Setback};
use crate::plan::TaskKind;
use crate::proof::{self, Withheld};
use crate::sys::git::Oid;
use crate::sys::text::shell_word;

pub struct Build {
    /// The commit, which is `None` when the task changes nothing; or why there is nothing to check.
    pub commit: Result<Option<Oid>, Destination>,
    /// Commands for the deletions and CI changes that the commit lacks.
    pub withheld: Vec<Left>,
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
    if delivery.answer.status == Some(AnswerStatus::Blocked) {
        return Ok(Build::ended(given_up(delivery)));
    }

    let merged = if attempt.base == *parent {
        git.tree_of(&attempt.commit)?
    } else {
        let merge = git.replay(parent, &attempt.base, &attempt.commit)?;
        if !merge.conflicts.is_empty() {
            return Ok(Build::ended(Destination::Back(Setback::Conflict(
                merge.conflicts,
            ))));
        }
        merge.tree
    };

    let before = git.tree_of(parent)?;
    let (allowed, withheld) = proof::withhold(&git, &before, &merged)?;
    let withheld: Vec<Left> = withheld
        .iter()
        .map(|change| command_for(delivery, change))
        .collect();
    let commit = if allowed != before {
        let (spec, summary) = (&delivery.task.spec, &delivery.answer.text);
        let messages =
            message::candidates(run, parent, spec, summary, &git.changes(&before, &allowed)?)?;
        match commit::with_hooks(run, &worktree, parent, &allowed, &messages, &|| {
            delivery.is_cancelled()
        })? {
            Ok(commit) => Ok(Some(commit)),
            Err(failure) => Err(Destination::failed(failure)),
        }
    } else if is_only_for_the_user(delivery, &withheld) {
        Err(Destination::Aside(Reason::OnlyForbidden))
    } else {
        Ok(None)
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
fn is_only_for_the_user(delivery: &Delivery, withheld: &[Left]) -> bool {
    let task = &delivery.task;
    if task.landing.is_some() || task.spec.kind == TaskKind::Review {
        return false;
    }
    let was_refused = task
        .left
        .iter()
        .any(|left| matches!(left.why, LeftBecause::Refused(_)) && left.is_for_the_user());
    !withheld.is_empty() || !delivery.answer.left.is_empty() || was_refused
}

fn command_for(delivery: &Delivery, change: &Withheld) -> Left {
    let project = &delivery.run.project;
    match change {
        Withheld::Deletion(path) => {
            // To git, these characters would make the name a pattern.
            let is_for_git = project.has_git() && !path.contains(['*', '?', '[', ':']);
            let remove = if is_for_git { "git rm" } else { "rm" };
            Left {
                command: format!("{remove} -- {}", shell_word(path)),
                why: LeftBecause::Deletion,
            }
        }
        Withheld::Ci(path) => {
            let (git, kept) = (project.git_for_people(), &delivery.attempt.kept);
            Left {
                command: format!("{git} restore --source={kept} -- {}", shell_word(path)),
                why: LeftBecause::Ci,
            }
        }
    }
}
