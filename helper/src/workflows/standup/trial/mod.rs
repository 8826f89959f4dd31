//! Trying a merge plan in a scratch worktree, with the project's check after each merge.

mod state;
mod steps;

use std::fs;
use std::path::PathBuf;

use anyhow::{Result, bail};
use serde::Serialize;

use super::wording;
use super::work::{BranchWork, WorkFinder};
use crate::sys::file::Lock;
use crate::workspace::{Project, RunSettings, Worktree};
use state::{FORMAT, MergeTrial};
pub use state::{MergeOutcome, MergeStep};

const OWNER: &str = "standup";

pub enum TrialRequest {
    Start {
        target: Option<String>,
        order: Vec<String>,
        check: Option<String>,
    },
    Continue,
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
    pub worktree: Option<PathBuf>,
    #[serde(rename = "ref")]
    pub kept: Option<String>,
    pub next: String,
}

/// Merges and checks until the plan is through or a step stops it. A new trial replaces one that had stopped.
pub fn run(project: &Project, request: TrialRequest) -> Result<TrialReport> {
    let _lock = lock(project)?;
    let mut trial = match request {
        TrialRequest::Start {
            target,
            order,
            check,
        } => {
            let trial = plan(project, target, &order, check)?;
            discard(project)?;
            trial
        }
        TrialRequest::Continue => MergeTrial::load(project)?.ok_or_else(wording::no_trial)?,
    };
    let git = project.git();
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
    let kept = format!("refs/tao/{OWNER}/trial-{}", trial.tip.short());
    git.run(&["update-ref", &kept, &trial.tip])?;
    discard(&project)?;
    Ok(report(trial, None, Some(kept)))
}

/// Removes a stopped trial. Edits in its worktree are saved under a ref first.
pub fn abort(project: &Project) -> Result<&'static str> {
    let _lock = lock(project)?;
    Ok(if discard(project)? {
        wording::TRIAL_ABORTED
    } else {
        wording::NOTHING_TO_ABORT
    })
}

fn plan(
    project: &Project,
    target: Option<String>,
    order: &[String],
    check: Option<String>,
) -> Result<MergeTrial> {
    let finder = WorkFinder::new(project.git())?;
    let mut names = vec![finder.target(target)?];
    // A name's own comma comes as `\,`, and no name holds a NUL.
    for name in order.join(",").replace(r"\,", "\0").split(',') {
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
    let check = check.filter(|check| !check.trim().is_empty());
    Ok(MergeTrial {
        format: FORMAT,
        root: project.root.clone(),
        check: check.or_else(|| find_check(project, &target, &order)),
        tip: target.commit.clone(),
        target,
        order,
        steps: Vec::new(),
    })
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

fn lock(project: &Project) -> Result<Lock> {
    let lock = Lock::try_take(&MergeTrial::file(project).with_extension("lock"))?;
    Ok(lock.ok_or_else(wording::trial_is_busy)?)
}
