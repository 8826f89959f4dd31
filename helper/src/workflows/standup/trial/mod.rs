//! Trying a merge plan in a scratch worktree, with the project's check after each merge, and delivering the result.

mod delivery;
mod dropping;
mod history;
mod memory;
mod state;
mod steps;

use std::fs;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use serde::Serialize;

use super::work::{BranchWork, WorkFinder};
use super::{store, wording};
use crate::sys::git::Git;
use crate::sys::problem::Problem;
use crate::sys::text::{Phrase, phrase};
use crate::workspace::{Project, RunSettings, Worktree};
pub use delivery::{StandupDelivery, deliver};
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

/// Merges and checks until the plan is through or a step stops it. A new trial replaces the last.
pub fn run(project: &Project, request: TrialRequest) -> Result<TrialReport> {
    let _lock = MergeTrial::lock(project)?;
    let mut trial = match request {
        TrialRequest::Start(plan) => {
            let trial = start(project, plan)?;
            discard_unfinished(project)?;
            trial.store(project)?;
            trial
        }
        TrialRequest::Continue => unfinished(project)?.ok_or_else(wording::no_trial)?,
    };
    let project = &project.sibling(&trial.root);
    let (git, settings) = (project.git(), RunSettings::load(&project.root)?);
    let scratch = Worktree::new(project, &settings, OWNER, 1);
    match trial.steps.pop_if(|step| step.is_a_stop()) {
        Some(stop) if scratch.exists() => trial.take_edits(stop, &scratch)?,
        Some(_) => bail!(wording::no_trial()),
        None => scratch.start_at(&trial.tip)?,
    }
    trial.store(project)?;
    while trial.stop().is_none() && trial.steps.len() < trial.order.len() {
        trial.merge_next(&scratch)?;
        trial.store(project)?;
    }
    if trial.stop().is_some() {
        return report(trial, &git, Some(scratch.path));
    }
    scratch.remove()?;
    trial.drop_deleted_by_hand(&git)?;
    let name = format!("trial-{}", trial.tip.short());
    trial.kept = Some(store::keep(&git, &name, &trial.tip)?);
    trial.store(project)?;
    report(trial, &git, None)
}

/// Removes a stopped trial. Edits in its worktree are saved under a ref first.
pub fn abort(project: &Project) -> Result<Phrase> {
    let _lock = MergeTrial::lock(project)?;
    Ok(if discard_unfinished(project)? {
        phrase!(
            "the trial and its worktree are gone",
            "试合并已放弃，临时工作树已删除"
        )
    } else {
        phrase!("there is no trial under way", "现在没有进行中的试合并")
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
    let as_found = finder.find_all(&names)?;
    let (target, order) = (as_found[0].clone(), as_found[1..].to_vec());
    ensure!(!order.is_empty(), wording::empty_order());
    for name in &plan.forget {
        ensure!(
            order.iter().any(|work| work.name == *name),
            Problem::usage(phrase!(
                "\"{name}\" is not in --order",
                "--order 里没有“{name}”"
            ))
        );
    }
    let check = plan.check.filter(|check| !check.trim().is_empty());
    let mut trial = MergeTrial {
        format: FORMAT,
        root: project.root.clone(),
        check: check.or_else(|| find_check(project, &target, &order)),
        dropped: Vec::new(),
        as_found,
        tip: target.commit.clone(),
        target,
        order,
        steps: Vec::new(),
        kept: None,
    };
    trial.drop_named(&git, &plan.drop)?;
    for name in &plan.forget {
        memory::forget(&git, name)?;
    }
    Ok(trial)
}

/// The target's own check, or else this checkout's, or else one that a branch brings.
fn find_check(project: &Project, target: &BranchWork, order: &[BranchWork]) -> Option<String> {
    let branches = order.iter().flat_map(|work| &work.path);
    let mut places = target.path.iter().chain([&project.root]).chain(branches);
    places.find_map(|place| Project::find(place).checks().into_iter().next())
}

/// `worktree` is that of a trial which has stopped.
fn report(trial: MergeTrial, git: &Git, worktree: Option<PathBuf>) -> Result<TrialReport> {
    let names_where = |test: fn(&BranchWork) -> bool| {
        let works = trial.tried().filter(|work| test(work));
        works.map(|work| work.name.clone()).collect()
    };
    let mut rewritten = Vec::new();
    for work in &trial.as_found {
        if trial.kept.is_some() && !git.is_ancestor(&work.head, &trial.tip)? {
            rewritten.push(work.name.clone());
        }
    }
    let failed = trial.stop().cloned();
    let next = match (&trial.kept, &failed) {
        (Some(kept), _) => format!("git branch NAME {kept}"),
        (_, Some(stop)) if stop.blames_the_target() => trial.command(Some("CMD")),
        _ => "tao standup trial --continue".into(),
    };
    Ok(TrialReport {
        ok: failed.is_none(),
        failed,
        uncommitted: names_where(BranchWork::has_uncommitted),
        midway: names_where(|work| work.midway),
        secrets: trial
            .tried()
            .flat_map(|work| work.secrets.clone())
            .collect(),
        dropped: trial.dropped,
        target: trial.target.name,
        check: trial.check,
        steps: trial.steps,
        kept: trial.kept,
        rewritten,
        worktree,
        next,
    })
}

fn unfinished(project: &Project) -> Result<Option<MergeTrial>> {
    Ok(MergeTrial::load(project)?.filter(|trial| trial.kept.is_none()))
}

/// Removes such a trial and its worktree, and says whether there was one.
fn discard_unfinished(project: &Project) -> Result<bool> {
    let Some(trial) = unfinished(project)? else {
        return Ok(false);
    };
    let owner = project.sibling(&trial.root);
    Worktree::new(&owner, &RunSettings::load(&owner.root)?, OWNER, 1).remove()?;
    fs::remove_file(MergeTrial::file(project))?;
    Ok(true)
}
