//! A trial as it is stored between its steps.

use std::fs;
use std::path::PathBuf;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use crate::model::Receipt;
use crate::sys::file;
use crate::sys::git::Oid;
use crate::workflows::standup::work::BranchWork;
use crate::workflows::standup::{wording, worktrees};
use crate::workspace::Project;

pub const FORMAT: u32 = 1;

/// A trial under way. It is stored after each step, so that it can be continued.
#[derive(Serialize, Deserialize)]
pub struct MergeTrial {
    pub format: u32,
    /// The checkout that the scratch worktree serves.
    pub root: PathBuf,
    pub target: BranchWork,
    pub order: Vec<BranchWork>,
    pub check: Option<String>,
    /// The merges so far. A merge that conflicts is not yet part of it.
    pub tip: Oid,
    /// One for each of `order` that has been tried. Only the last can be a stop.
    pub steps: Vec<MergeStep>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct MergeStep {
    pub branch: String,
    pub result: MergeOutcome,
    /// The files that conflict, or did until they were resolved.
    pub paths: Vec<String>,
    /// Those of them that have no markers, and that nobody has rewritten.
    #[serde(default, rename = "held")]
    pub unmarked: Vec<UnmarkedConflict>,
    pub receipt: Option<Receipt>,
    /// It broke the check, and a fix was written.
    #[serde(default)]
    pub fixed: bool,
}

/// A file that conflicted but has no markers, as when it is binary or one side deleted it.
#[derive(Clone, Serialize, Deserialize)]
pub struct UnmarkedConflict {
    pub path: String,
    /// The side that it is the same as, if either.
    pub side: Option<String>,
    pub deleted: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MergeOutcome {
    Passed,
    /// Merged, in a project that has no check.
    Unchecked,
    Conflict,
    Broken,
    /// The check fails, but it fails on the target alone too.
    TargetBroken,
}

impl MergeTrial {
    pub fn file(project: &Project) -> PathBuf {
        worktrees::state_folder(project.common_dir()).join("trial.json")
    }

    pub fn load(project: &Project) -> Result<Option<Self>> {
        let path = Self::file(project);
        let Ok(bytes) = fs::read(&path) else {
            return Ok(None);
        };
        match serde_json::from_slice::<Self>(&bytes) {
            Ok(trial) if trial.format <= FORMAT => Ok(Some(trial)),
            _ => bail!(wording::unreadable_trial(&path)),
        }
    }

    pub fn store(&self, project: &Project) -> Result<()> {
        file::write(&Self::file(project), serde_json::to_vec(self)?)
    }

    /// The step at which it has stopped.
    pub fn stop(&self) -> Option<&MergeStep> {
        self.steps.last().filter(|step| step.is_a_stop())
    }

    /// The branch that the next step merges.
    pub fn next_work(&self) -> &BranchWork {
        &self.order[self.steps.len()]
    }

    /// The target, and the branches that have a step.
    pub fn tried(&self) -> impl Iterator<Item = &BranchWork> {
        [&self.target]
            .into_iter()
            .chain(&self.order[..self.steps.len()])
    }
}

impl MergeStep {
    pub fn is_a_stop(&self) -> bool {
        !matches!(self.result, MergeOutcome::Passed | MergeOutcome::Unchecked)
    }
}
