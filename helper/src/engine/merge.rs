//! Making one change again on other code. Two kinds of conflict that git finds are settled here, since nobody disagrees
//! in them: entries at the same place in a changelog, and lines beside the status cells that tao has written in a plan.

use std::collections::HashMap;
use std::{fs, mem};

use anyhow::Result;

use crate::plan::{self, Lists, Plan, PlanStatus, PlanTask};
use crate::syntax::{changelog, paths};
use crate::sys::file::Text;
use crate::sys::git::{Git, Merge, MergeSides, Oid};
use crate::sys::name;

/// `onto` with the difference between `from` and `to` made again on it, whatever their history.
pub(super) fn replay(git: &Git, onto: &str, from: &str, to: &str) -> Result<Merge> {
    let mut merge = git.replay(onto, from, to)?;
    for path in mem::take(&mut merge.conflicts) {
        match settle(git, &path, [from, onto, to])? {
            Some(text) => merge.tree = git.with_file(&merge.tree, &path, &text.bytes())?,
            None => merge.conflicts.push(path),
        }
    }
    Ok(merge)
}

/// What a plan in the checkout should hold once that has moved from one commit to the other, if it has statuses that
/// are not committed. `None` for any other file, and where the user's own edits conflict.
pub(super) fn plan_in_checkout(
    git: &Git,
    path: &str,
    from: &Oid,
    to: &Oid,
) -> Result<Option<Vec<u8>>> {
    // As a checkout would write them, line ends included.
    let committed = |commit: &Oid| {
        let object = name::to_path(&format!("{commit}:{path}"));
        git.feed(&["cat-file".into(), "--filters".into(), object], b"")
    };
    let place = git.file(path);
    if !paths::is_document(path) || place.is_symlink() || !place.is_file() {
        return Ok(None);
    }
    let on_disk = fs::read(place)?;
    let Some(texts) = decode(path, [committed(from)?, on_disk, committed(to)?]) else {
        return Ok(None);
    };
    Ok(merge_plan(git, path, texts)?.map(|text| text.bytes().into_owned()))
}

/// `trees` are the base, ours and theirs.
fn settle(git: &Git, path: &str, trees: [&str; 3]) -> Result<Option<Text>> {
    let is_changelog = changelog::is_changelog(path);
    if !is_changelog && !paths::is_document(path) {
        return Ok(None);
    }
    let contents = git.contents(&trees.map(|tree| format!("{tree}:{path}")))?;
    let Ok([base, ours, Some(theirs)]) = <[_; 3]>::try_from(contents) else {
        return Ok(None);
    };
    // Another task may have made the file, or both sides.
    let Some(texts) = decode(
        path,
        [base.unwrap_or_default(), ours.unwrap_or_default(), theirs],
    ) else {
        return Ok(None);
    };
    if is_changelog {
        git.merge_text(&texts, changelog::merge_entries)
    } else {
        merge_plan(git, path, texts)
    }
}

/// `None` unless all three are text.
fn decode(path: &str, versions: [Vec<u8>; 3]) -> Option<MergeSides<Text>> {
    let [base, ours, theirs] = versions.map(|bytes| Text::from_reader(&*bytes, path).ok());
    Some(MergeSides {
        base: base?,
        ours: ours?,
        theirs: theirs?,
    })
}

/// Writes the statuses that our side has changed into the other two, where they then stand in nothing's way.
/// `None` if it has changed none, or the rest conflicts.
fn merge_plan(git: &Git, path: &str, mut texts: MergeSides<Text>) -> Result<Option<Text>> {
    let read = |text: &Text| plan::read(&text.body, path, Lists::Ignore).unwrap_or_default();
    let (base, ours, theirs) = (read(&texts.base), read(&texts.ours), read(&texts.theirs));
    let old = statuses(&base);
    let mut changed = statuses(&ours);
    changed.retain(|task, status| old.get(task).is_some_and(|old| old != status));
    if changed.is_empty() {
        return Ok(None);
    }
    for (plan, text) in [(&base, &mut texts.base), (&theirs, &mut texts.theirs)] {
        let tasks = plan.tasks.iter();
        let news = tasks.filter_map(|task| Some((task, *changed.get(name_of(task))?)));
        text.body = plan.set_statuses(&text.body, news);
    }
    git.merge_text(&texts, |_| None)
}

fn statuses(plan: &Plan) -> HashMap<&str, PlanStatus> {
    let tasks = plan.tasks.iter();
    tasks.map(|task| (name_of(task), task.status)).collect()
}

fn name_of(task: &PlanTask) -> &str {
    task.id.as_deref().unwrap_or(&task.title)
}
