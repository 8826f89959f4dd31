//! Trying a merge plan in a scratch worktree, with the project's check after each merge, and delivering the result.

mod delivery;
mod dropping;
mod history;
mod memory;
mod state;
mod steps;

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use serde::Serialize;

use super::wording;
use super::work::{BranchWork, WorkFinder};
use crate::sys::text::Phrase;
use crate::workspace::{Project, RunSettings, Worktree};
pub use delivery::{StandupDelivery, deliver};
use memory::MemberMemory;
use state::{FORMAT, MergeTrial};
pub use state::{MergeOutcome, MergeStep};

const OWNER: &str = "standup";

pub enum TrialRequest {
    Start(MergePlan),
    Continue,
}

pub struct MergePlan {
    pub target: Option<String>,
    pub order: Vec<String>,
    pub check: Option<String>,
    /// Paths from the repository's root.
    pub drop: Vec<String>,
    /// The members whose earlier resolutions and fixes are not to be used.
    pub forget: Vec<String>,
}

#[derive(Serialize)]
pub struct TrialReport {
    pub ok: bool,
    pub target: String,
    pub check: Option<String>,
    pub steps: Vec<MergeStep>,
    /// The step at which it stopped.
    pub failed: Option<MergeStep>,
    /// Those whose uncommitted files are part of the merges.
    pub uncommitted: Vec<String>,
    pub midway: Vec<String>,
    /// The new files that look like secrets, and are in no merge.
    pub secrets: Vec<String>,
    /// The paths that are in neither the result nor its history.
    pub dropped: Vec<String>,
    /// The members whose commits held such a path, so that the result has copies of them.
    pub rewritten: Vec<String>,
    pub worktree: Option<PathBuf>,
    #[serde(rename = "ref")]
    pub kept: Option<String>,
    pub next: String,
}

/// Merges and checks until the plan is through or a step stops it. A new trial replaces one that had stopped.
pub fn run(project: &Project, request: TrialRequest) -> Result<TrialReport> {
    let _lock = MergeTrial::lock(project)?;
    let mut trial = match request {
        TrialRequest::Start(plan) => {
            let trial = start(project, plan)?;
            MergeTrial::forget_finished(project)?;
            discard(project)?;
            trial
        }
        TrialRequest::Continue => MergeTrial::load(project)?.ok_or_else(wording::no_trial)?,
    };
    let project = Project::find(&trial.root);
    let settings = RunSettings::load(&project.root)?;
    let scratch = Worktree::new(&project, &settings, OWNER, 1);
    trial.store(&project)?;
    match trial.steps.pop_if(|step| step.is_a_stop()) {
        Some(stop) if scratch.exists() => trial.take_edits(stop, &scratch)?,
        Some(_) => bail!(wording::no_trial()),
        None => scratch.start_at(&trial.tip)?,
    }
    trial.store(&project)?;
    while trial.stop().is_none() && trial.steps.len() < trial.order.len() {
        trial.merge_next(&scratch)?;
        trial.store(&project)?;
    }
    if trial.stop().is_some() {
        return Ok(report(trial, Some(scratch.path), None));
    }
    finish(trial, &project)
}

fn finish(trial: MergeTrial, project: &Project) -> Result<TrialReport> {
    let git = project.git();
    let result = trial.result(&git, HashMap::new())?;
    let kept = format!("refs/tao/{OWNER}/trial-{}", result.commit.short());
    git.run(&["update-ref", &kept, &result.commit])?;
    // A delivery starts from the merges themselves, which the result may hold only copies of.
    git.run(&[
        "update-ref",
        &format!("refs/tao/{OWNER}/merges"),
        &trial.tip,
    ])?;
    trial.store_finished(project)?;
    discard(project)?;

    let mut rewritten = Vec::new();
    for work in &trial.as_found {
        if !result.dropped.is_empty() && !git.is_ancestor(&work.head, &result.commit)? {
            rewritten.push(work.name.clone());
        }
    }
    Ok(TrialReport {
        dropped: result.dropped,
        rewritten,
        ..report(trial, None, Some(kept))
    })
}

/// Removes a stopped trial. Edits in its worktree are saved under a ref first.
pub fn abort(project: &Project) -> Result<Phrase> {
    let _lock = MergeTrial::lock(project)?;
    Ok(if discard(project)? {
        wording::trial_aborted()
    } else {
        wording::nothing_to_abort()
    })
}

fn start(project: &Project, plan: MergePlan) -> Result<MergeTrial> {
    let git = project.git();
    let finder = WorkFinder::new(git.clone())?;
    let mut names = vec![finder.target(plan.target)?];
    // A name's own comma comes as `\,`, and no name holds a NUL.
    for name in plan.order.join(",").replace(r"\,", "\0").split(',') {
        if !name.trim().is_empty() {
            names.push(name.replace('\0', ","));
        }
    }
    let mut order = finder.find_all(&names)?;
    let target = order.remove(0);
    order.retain(|work| work.name != target.name);
    if order.is_empty() {
        bail!(wording::empty_order());
    }
    for name in &plan.forget {
        ensure!(
            order.iter().any(|work| work.name == *name),
            wording::not_a_member(name)
        );
    }
    let check = plan.check.filter(|check| !check.trim().is_empty());
    let mut trial = MergeTrial {
        format: FORMAT,
        root: project.root.clone(),
        check: check.or_else(|| find_check(project, &target, &order)),
        dropped: plan.drop.iter().map(|path| as_git_names_it(path)).collect(),
        as_found: [&target].into_iter().chain(&order).cloned().collect(),
        tip: target.commit.clone(),
        target,
        order,
        steps: Vec::new(),
    };
    trial.drop_from_members(&git)?;
    for name in &plan.forget {
        MemberMemory::of(&git, name).forget()?;
    }
    Ok(trial)
}

fn as_git_names_it(path: &str) -> String {
    let path = path.replace(std::path::MAIN_SEPARATOR, "/");
    path.trim_start_matches("./")
        .trim_end_matches('/')
        .to_owned()
}

/// The target's own check, or else this checkout's, or else one that a branch brings.
fn find_check(project: &Project, target: &BranchWork, order: &[BranchWork]) -> Option<String> {
    let branches = order.iter().flat_map(|work| &work.path);
    let mut places = target.path.iter().chain([&project.root]).chain(branches);
    places.find_map(|place| Project::find(place).checks().into_iter().next())
}

fn report(trial: MergeTrial, worktree: Option<PathBuf>, kept: Option<String>) -> TrialReport {
    let names_where = |test: fn(&BranchWork) -> bool| {
        trial
            .tried()
            .filter(|work| test(work))
            .map(|work| work.name.clone())
            .collect()
    };
    TrialReport {
        ok: trial.stop().is_none(),
        failed: trial.stop().cloned(),
        uncommitted: names_where(BranchWork::has_uncommitted),
        midway: names_where(|work| work.midway),
        secrets: trial
            .tried()
            .flat_map(|work| work.secrets.clone())
            .collect(),
        next: match &kept {
            Some(kept) => format!("git branch NAME {kept}"),
            None => "tao standup trial --continue".into(),
        },
        dropped: trial.dropped,
        rewritten: Vec::new(),
        target: trial.target.name,
        check: trial.check,
        steps: trial.steps,
        worktree,
        kept,
    }
}

/// Removes the stored trial and its worktree, and says whether there was a trial.
fn discard(project: &Project) -> Result<bool> {
    let Some(trial) = MergeTrial::load(project)? else {
        return Ok(false);
    };
    let owner = if trial.root.exists() {
        Project::find(&trial.root)
    } else {
        project.clone()
    };
    Worktree::new(&owner, &RunSettings::load(&owner.root)?, OWNER, 1).remove()?;
    fs::remove_file(MergeTrial::file(project))?;
    Ok(true)
}
