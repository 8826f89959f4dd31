//! Making a commit with the project's hooks.

use std::fs;

use anyhow::{Result, bail};

use crate::engine::checker::Cancelled;
use crate::engine::run::Run;
use crate::model::{Event, Failure, Notice};
use crate::sys::git::{Git, Oid};
use crate::sys::process::{self, End, Watch};
use crate::sys::text;
use crate::workspace::Worktree;

/// Commits `tree` on `parent` as the user would, so the project's hooks may refuse or rewrite it.
/// It gets the first of `messages` that they accept. Only a refusal of the files is a failure.
pub fn with_hooks(
    run: &Run,
    worktree: &Worktree,
    parent: &Oid,
    tree: &Oid,
    messages: &[String],
    cancelled: &dyn Fn() -> bool,
) -> Result<Result<Oid, Failure>> {
    worktree.point_at(parent)?;
    worktree.lay(tree)?;
    // git writes this file only once the pre-commit hook has passed the files.
    let draft = Git::at(&worktree.path).git_path("COMMIT_EDITMSG")?;
    let try_with = |message| {
        let _ = fs::remove_file(&draft);
        let mut command = worktree.commit_command()?;
        let watch = Watch {
            input: message,
            total: Some(run.settings.hook_limit),
            cancelled: Some(cancelled),
            ..Watch::default()
        };
        process::supervise(&mut command, watch)
    };
    let mut finished = try_with(&messages[0])?;
    // Formatters fail the commit that they have just mended, and expect another try.
    if matches!(finished.end, End::Exit(1..)) && worktree.stage()? != *tree {
        finished = try_with(&messages[0])?;
    }
    for message in &messages[1..] {
        if matches!(finished.end, End::Exit(1..)) && draft.exists() {
            finished = try_with(message)?;
        }
    }
    if finished.end.is_success() {
        return Ok(Ok(worktree.head()?));
    }
    let staged = worktree.stage()?;
    worktree.switch_to(parent)?;
    if finished.end == End::Cancelled {
        bail!(Cancelled);
    }
    let output = text::last_part(&finished.tail, 2000).to_owned();
    if !draft.exists() {
        let end = finished.end;
        return Ok(Err(Failure::CommitHook { end, output }));
    }
    // The message is tao's, so no worker could mend it, and rewording a commit is easier than redoing its work.
    run.record(Event::Noticed(Notice::MessageRefused(output)))?;
    let commit = run.git().commit_tree_as(
        run.project.lent_identity(),
        &staged,
        &[parent],
        &messages[0],
    )?;
    worktree.switch_to(&commit)?;
    Ok(Ok(commit))
}
