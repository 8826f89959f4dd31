//! Which run the user means, and which of its commits.

use anyhow::{Result, bail};

use super::wording;
use crate::engine::branch::WorkBranch;
use crate::engine::run::Run;
use crate::engine::taken::taken_by;
use crate::model::{State, Workflow};
use crate::sys::git::Oid;
use crate::workspace::Project;

/// Every standing run, of which yushio may have several, and the latest night.
fn current_runs(project: &Project) -> Result<Vec<Run>> {
    let current = |workflow: Workflow| {
        let most = if workflow.is_standing() {
            usize::MAX
        } else {
            1
        };
        Run::all(project, workflow).take(most)
    };
    Workflow::ALL.into_iter().flat_map(current).collect()
}

/// `None` when no run has what is asked for.
pub fn source(project: &Project, from: Option<&str>, ids: &[String]) -> Result<Option<Run>> {
    if let Some(branch) = from {
        let name = branch
            .strip_prefix("tao/")
            .or(branch.strip_prefix("tao-"))
            .unwrap_or(branch)
            .replace('/', "-");
        let run = Run::open(project, &name)?.ok_or_else(|| wording::no_run(branch))?;
        return Ok(Some(run));
    }
    let (mut runs, mut branches) = (Vec::new(), Vec::new());
    for run in current_runs(project)? {
        WorkBranch::of(&run).notice_merges()?;
        let state = run.state()?;
        let has_work = if ids.is_empty() {
            state.count_unapplied() > 0 || state.displaced().next().is_some()
        } else {
            ids.iter().any(|id| has_landed(&state, id))
        };
        if has_work {
            branches.push(state.header.branch.clone());
            runs.push(run);
        }
    }
    if runs.len() > 1 {
        bail!(wording::ambiguous(&branches));
    }
    Ok(runs.pop())
}

fn has_landed(state: &State, id: &str) -> bool {
    has_work_to_carry(state, id) || state.displaced().any(|task| task.id() == id)
}

fn has_work_to_carry(state: &State, id: &str) -> bool {
    let has_local_files = state
        .find(id)
        .is_some_and(|task| !task.local_files.is_empty());
    has_local_files || state.commits_of(id).next().is_some()
}

/// Those are applied only by name: the user may have left them on purpose.
pub fn earlier_nights(project: &Project) -> Vec<String> {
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

/// The commits to put on `head`, oldest first, each with its task.
/// A task that is named comes again if the user has applied it elsewhere, or has since thrown it away.
pub fn commits(run: &Run, head: &Oid, ids: &[String]) -> Result<Vec<(String, Oid)>> {
    WorkBranch::of(run).notice_merges()?;
    let state = run.state()?;
    if let Some(id) = ids.iter().find(|id| !has_landed(&state, id)) {
        bail!(wording::no_commit(id, Some(&state.header.branch)));
    }
    require_not_withdrawn(&state, ids)?;
    let mut chosen: Vec<(String, Oid)> = if ids.is_empty() {
        state.unapplied().cloned().collect()
    } else {
        let named = state.commits.iter().filter(|(id, _)| ids.contains(id));
        named.cloned().collect()
    };
    // The run's own checkout, which has just been looked at, may be another worktree than this one.
    if !ids.is_empty() || run.project.resolve("HEAD")?.as_ref() != Some(head) {
        let listed: Vec<&Oid> = chosen.iter().map(|(_, commit)| commit).collect();
        let taken = taken_by(run, head, &listed)?;
        chosen.retain(|(_, commit)| !taken.contains(commit));
    }
    require_not_rewritten(run, &state, &chosen)?;
    require_dependencies(&state, &chosen)?;
    Ok(chosen)
}

/// A task that was sent back or given up keeps its commits on the branch, but they are no longer wanted as they are.
pub fn require_not_withdrawn(state: &State, ids: &[String]) -> Result<()> {
    for id in ids {
        if state.is_withdrawn(id) && has_work_to_carry(state, id) {
            bail!(wording::withdrawn(id));
        }
    }
    Ok(())
}

fn require_not_rewritten(run: &Run, state: &State, chosen: &[(String, Oid)]) -> Result<()> {
    let branch = WorkBranch::of(run);
    if let Some((_, last)) = chosen.last()
        && branch.is_changed_by_hand()?
        && !run.git().is_ancestor(last, &branch.tip()?)?
    {
        bail!(wording::rewritten(state, &run.project.git_for_people()));
    }
    Ok(())
}

fn require_dependencies(state: &State, chosen: &[(String, Oid)]) -> Result<()> {
    let is_chosen = |id: &str| chosen.iter().any(|(owner, _)| owner == id);
    for (id, commit) in &state.commits {
        let is_left_out = !state.is_applied(commit)
            && !is_chosen(id)
            && state.find(id).is_some_and(|task| task.commit().is_some());
        if is_left_out
            && let Some(dependant) = state.dependants(id).iter().find(|it| is_chosen(it.id()))
        {
            bail!(wording::depends(dependant.id(), id));
        }
    }
    Ok(())
}
