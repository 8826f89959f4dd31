//! A trial as it is stored between its steps.

use std::collections::HashMap;
use std::path::PathBuf;
use std::{fs, slice};

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::history::HistoryEdit;
use crate::model::Receipt;
use crate::sys::file::{self, Lock};
use crate::sys::git::{Git, Oid};
use crate::sys::problem::Problem;
use crate::sys::text::{phrase, shell_word};
use crate::workflows::standup::work::BranchWork;
use crate::workflows::standup::{facts, store, wording};
use crate::workspace::Project;

pub const FORMAT: u32 = 1;

/// A trial. It is stored after each step, so that it can be continued, and at the end, so that it can be delivered.
#[derive(Serialize, Deserialize)]
pub struct MergeTrial {
    pub format: u32,
    /// The checkout that the scratch worktree serves.
    pub root: PathBuf,
    pub target: BranchWork,
    pub order: Vec<BranchWork>,
    pub check: Option<String>,
    /// The files and folders whose changes are left out.
    #[serde(default)]
    pub dropped: Vec<String>,
    /// The target and the members as their authors have them. In `target` and `order` they are without `dropped`.
    #[serde(default)]
    pub as_found: Vec<BranchWork>,
    /// The merges so far. A merge that conflicts is not yet part of it.
    pub tip: Oid,
    /// One for each of `order` that has been tried. Only the last can be a stop.
    pub steps: Vec<MergeStep>,
    /// The ref that holds the tip, once the trial has finished.
    pub kept: Option<String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct MergeStep {
    pub branch: String,
    pub result: MergeOutcome,
    /// The files that conflict, or did until they were resolved.
    pub paths: Vec<String>,
    /// Those of them that have no markers, and that nobody has rewritten.
    #[serde(rename = "held")]
    pub unmarked: Vec<UnmarkedConflict>,
    pub receipt: Option<Receipt>,
    /// It broke the check, and a fix was written.
    pub fixed: bool,
    /// The files that were resolved or fixed as in an earlier trial.
    pub remembered: Vec<String>,
}

/// A file that conflicted but has no markers, as when it is binary or one side deleted it.
#[derive(Clone, Serialize, Deserialize)]
pub struct UnmarkedConflict {
    pub path: String,
    /// The side that it is the same as, if either.
    pub side: Option<String>,
    pub deleted: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MergeOutcome {
    Passed,
    /// Merged, in a project that has no check.
    #[default]
    Unchecked,
    Conflict,
    Broken,
    /// The check fails, but it fails on the target alone too.
    TargetBroken,
}

impl MergeTrial {
    pub fn file(project: &Project) -> PathBuf {
        store::path(project.common_dir(), "trial.json")
    }

    /// One trial or delivery runs at a time in a repository.
    pub fn lock(project: &Project) -> Result<Lock> {
        let lock = Lock::try_take(&Self::file(project).with_extension("lock"))?;
        let busy = phrase!(
            "another trial is running in this repository",
            "这个仓库里已经有一次试合并在运行"
        );
        Ok(lock.ok_or(Problem::new("busy", busy))?)
    }

    /// The latest trial, unless it was aborted or delivered.
    pub fn load(project: &Project) -> Result<Option<Self>> {
        let path = Self::file(project);
        let Ok(bytes) = fs::read(&path) else {
            return Ok(None);
        };
        let mut trial = match serde_json::from_slice::<Self>(&bytes) {
            Ok(trial) if trial.format <= FORMAT => trial,
            _ => bail!(wording::unreadable(&path)),
        };
        // tao 0.1 dropped nothing.
        if trial.as_found.is_empty() {
            trial.as_found = [slice::from_ref(&trial.target), &trial.order].concat();
        }
        Ok(Some(trial))
    }

    pub fn store(&self, project: &Project) -> Result<()> {
        file::write(&Self::file(project), serde_json::to_vec(self)?)
    }

    /// The command that tries the same plan again, with this check.
    pub fn command(&self, check: Option<&str>) -> String {
        let order: Vec<String> = self.order.iter().map(|work| work.name.clone()).collect();
        let mut command = facts::trial_command(&self.target.name, &order);
        for path in &self.dropped {
            command += &format!(" --drop {}", shell_word(path));
        }
        if let Some(check) = check {
            command += &format!(" --check {}", shell_word(check));
        }
        command
    }

    /// Goes on with copies of the members' commits and of the merges, which lack `dropped` and have these `messages`.
    pub fn rewrite(
        &mut self,
        git: &Git,
        dropped: &[String],
        messages: HashMap<Oid, String>,
    ) -> Result<()> {
        let target = &self.target.head.clone();
        let mut commits = vec![&mut self.tip, &mut self.target.commit];
        for work in &mut self.order {
            commits.extend([&mut work.head, &mut work.commit]);
        }
        HistoryEdit {
            target,
            dropped,
            messages,
        }
        .apply(git, commits)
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
    /// Whether it took more than git's own merge.
    pub fn has_edits(&self) -> bool {
        self.fixed || !self.paths.is_empty() || !self.remembered.is_empty()
    }

    pub fn blames_the_target(&self) -> bool {
        self.result == MergeOutcome::TargetBroken
    }

    pub fn is_a_stop(&self) -> bool {
        !matches!(self.result, MergeOutcome::Passed | MergeOutcome::Unchecked)
    }
}
