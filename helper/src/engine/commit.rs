//! A task's commit: its message, and making it with the project's hooks.

use anyhow::{Result, bail};

use super::checker::Cancelled;
use super::run::Run;
use crate::model::{Failure, Spec};
use crate::plan::TaskKind;
use crate::syntax::paths;
use crate::sys::git::{Change, Oid};
use crate::sys::process::{self, End, Watch};
use crate::sys::text;
use crate::workspace::Worktree;

const TYPES: [&str; 10] = [
    "feat", "fix", "docs", "refactor", "test", "perf", "chore", "style", "build", "ci",
];
const FIXING: [&str; 9] = [
    "fix", "repair", "correct", "resolve", "修复", "修正", "解决", "修好", "修掉",
];

/// `<type>: <title>`, with the task's ID as a trailer.
pub fn message(spec: &Spec, changes: &[Change]) -> String {
    let title = text::one_line(&spec.title);
    let is_prose = |change: &Change| paths::is_prose(&change.path) || change.path.ends_with(".tex");
    let kind = match spec.kind {
        _ if title.split_once(": ").is_some_and(|(label, _)| {
            TYPES.contains(&label.split(['(', '!']).next().unwrap_or(label))
        }) =>
        {
            ""
        }
        TaskKind::Refactor => "refactor: ",
        TaskKind::Tests => "test: ",
        _ if changes.iter().all(is_prose) => "docs: ",
        _ if FIXING
            .iter()
            .any(|verb| title.to_lowercase().starts_with(verb)) =>
        {
            "fix: "
        }
        _ => "feat: ",
    };
    format!("{kind}{title}\n\nTao-Task: {}\n", text::one_line(&spec.id))
}

/// Commits `tree` on `parent` as the user would, so the project's hooks may refuse or rewrite it.
pub fn with_hooks(
    run: &Run,
    worktree: &Worktree,
    parent: &Oid,
    tree: &Oid,
    message: &str,
    cancelled: &dyn Fn() -> bool,
) -> Result<Result<Oid, Failure>> {
    worktree.point_at(parent)?;
    worktree.lay(tree)?;
    let try_once = || {
        let mut command = worktree.commit_command()?;
        let watch = Watch {
            input: message,
            total: Some(run.settings.hook_limit),
            cancelled: Some(cancelled),
            ..Watch::default()
        };
        process::supervise(&mut command, watch)
    };
    let mut finished = try_once()?;
    // Formatters fail the commit that they have just mended, and expect another try.
    if matches!(finished.end, End::Exit(1..)) && worktree.stage()? != *tree {
        finished = try_once()?;
    }
    if finished.end.is_success() {
        return Ok(Ok(worktree.head()?));
    }
    worktree.stage()?;
    worktree.switch_to(parent)?;
    if finished.end == End::Cancelled {
        bail!(Cancelled);
    }
    Ok(Err(Failure::CommitHook {
        end: finished.end,
        output: text::last_part(&finished.tail, 2000).to_owned(),
    }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sys::git::ChangeKind;

    #[test]
    fn the_type_follows_the_task() {
        let subject = |title: &str, kind, path: &str| {
            let spec = Spec {
                id: "1".into(),
                title: title.into(),
                kind,
                ..Spec::default()
            };
            message(
                &spec,
                &[Change {
                    path: path.into(),
                    kind: ChangeKind::Added,
                }],
            )
            .lines()
            .next()
            .unwrap()
            .to_owned()
        };
        assert_eq!(
            subject("Parse\nweeks", TaskKind::Change, "a.rs"),
            "feat: Parse weeks"
        );
        assert_eq!(
            subject("修复闰年", TaskKind::Change, "a.rs"),
            "fix: 修复闰年"
        );
        assert_eq!(
            subject("Fix a typo", TaskKind::Change, "README.md"),
            "docs: Fix a typo"
        );
        assert_eq!(
            subject("perf(db): batch", TaskKind::Refactor, "a.rs"),
            "perf(db): batch"
        );
    }
}
