//! What was written to get a member past a stop, kept so that a later trial need not ask for it again.
//!
//! It is a ref for each member: to the merge that resolved its conflict, and to the commit that fixed what it broke.

use anyhow::Result;

use crate::sys::git::{Git, Merge, Oid};
use crate::sys::text::digest;
use crate::workflows::standup::store;
use crate::workflows::standup::work::BranchWork;

pub const RESOLUTION: &str = "resolution";
pub const FIX: &str = "fix";

/// The ref for a member's [`RESOLUTION`] or [`FIX`]. A worktree's name need not be fit for a ref.
pub fn reference(member: &str, edit: &str) -> String {
    format!("{}/remembered/{}-{edit}", store::REFS, digest(member))
}

pub fn forget(git: &Git, member: &str) -> Result<()> {
    for edit in [RESOLUTION, FIX] {
        git.run(&["update-ref", "-d", &reference(member, edit)])?;
    }
    Ok(())
}

/// Resolves in `merge`, which is that of `tip` and `member`, what was resolved before. Returns the files.
///
/// What each side has gained since is merged into the earlier resolution. Where that conflicts, the side has changed
/// the very lines that were settled, and the file is left for somebody to resolve again.
pub fn resolve(
    git: &Git,
    merge: &mut Merge,
    tip: &Oid,
    member: &BranchWork,
) -> Result<Vec<String>> {
    let Some(resolved) = git.resolve(&reference(&member.name, RESOLUTION))? else {
        return Ok(Vec::new());
    };
    let (tip_then, member_then) = (format!("{resolved}^1"), format!("{resolved}^2"));
    let with_tip = git.replay(&resolved, &tip_then, tip)?;
    let updated = git.replay(&with_tip.tree, &member_then, &member.commit)?;
    let still_fits =
        |path: &String| !with_tip.conflicts.contains(path) && !updated.conflicts.contains(path);

    let then = git.merge(&tip_then, &member_then)?;
    let mut paths = then.conflicts.clone();
    paths.retain(|path| merge.conflicts.contains(path) && still_fits(path));
    if paths.is_empty() {
        return Ok(paths);
    }
    // A resolution may have needed edits in files that did not conflict.
    for path in git.changed_paths(&then.tree, &resolved, "ADMT")? {
        if !then.conflicts.contains(&path) && still_fits(&path) {
            paths.push(path);
        }
    }
    paths.sort();
    merge.tree = git.overlay(&merge.tree, &updated.tree, &paths)?;
    merge.conflicts.retain(|path| !paths.contains(path));
    Ok(paths)
}

/// The tree of `tip` with the member's remembered fix, if there is one and it fits and changes something.
pub fn fixed_tree(git: &Git, tip: &Oid, member: &str) -> Result<Option<Oid>> {
    let Some(fix) = git.resolve(&reference(member, FIX))? else {
        return Ok(None);
    };
    let fixed = git.replay(tip, &format!("{fix}^"), &fix)?;
    let is_of_use = fixed.conflicts.is_empty() && fixed.tree != git.tree_of(tip)?;
    Ok(is_of_use.then_some(fixed.tree))
}
