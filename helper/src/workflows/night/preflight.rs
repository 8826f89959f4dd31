//! What the model needs to know at bedtime, in one call that changes nothing.

use std::fmt;
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use crate::agent::Payer;
use crate::engine::{Run, WorkBranch};
use crate::host::sandbox;
use crate::model::{Agent, Totals, Workflow};
use crate::sys::text::{self, Language};
use crate::workspace::{Project, discover};

const LISTED: usize = 10;

#[derive(Debug, Serialize)]
pub struct Preflight {
    pub root: PathBuf,
    pub git: bool,
    pub branch: Option<String>,
    /// The first few lines of `git status --short`.
    pub uncommitted: Vec<String>,
    pub uncommitted_count: usize,
    pub last_night: Option<LastNight>,
    pub rules: Vec<String>,
    pub checks: Vec<String>,
    /// Ignored files of local settings, such as `.env`, that worktrees will lack.
    pub not_copied: Vec<String>,
    pub payer: Payer,
    /// Why no night can start, and the fix.
    pub obstacle: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct LastNight {
    pub branch: String,
    pub unfinished: bool,
    pub totals: Totals,
    pub decisions: usize,
    pub unapplied: usize,
}

pub fn preflight(project: &Project) -> Result<Preflight> {
    let git = project.git();
    let status = if project.has_git() {
        git.run(&["status", "--porcelain", "--untracked-files=normal"])?
    } else {
        String::new()
    };
    Ok(Preflight {
        root: project.root.clone(),
        git: project.has_git(),
        branch: if project.has_git() {
            git.branch()?
        } else {
            None
        },
        uncommitted: status.lines().take(LISTED).map(str::to_owned).collect(),
        uncommitted_count: status.lines().count(),
        last_night: last_night(project)?,
        rules: discover::rule_files(&project.root),
        checks: project.checks(),
        not_copied: project.uncopied_inputs("")?,
        payer: Agent::Claude.payer(),
        obstacle: sandbox::obstacle(project)?
            .or(project.obstacle()?)
            .map(|problem| {
                format!(
                    "{problem}. Fix: {}",
                    problem.next.as_ref().map_or("", |next| &next.english)
                )
            }),
    })
}

fn last_night(project: &Project) -> Result<Option<LastNight>> {
    let Some(run) = Run::latest(project, Workflow::Night)? else {
        return Ok(None);
    };
    let report = run.report()?;
    Ok(Some(LastNight {
        unfinished: run.state()?.has_work() && WorkBranch::of(&run).tip().is_ok(),
        totals: report.totals,
        decisions: report.decisions.len(),
        unapplied: report.unapplied,
        branch: report.branch,
    }))
}

impl fmt::Display for Preflight {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = match (&self.branch, self.git) {
            (Some(branch), _) => format!("on {branch}"),
            (None, true) => "on a detached HEAD".to_owned(),
            (None, false) => "no git; tao keeps a private history".to_owned(),
        };
        writeln!(f, "project: {} ({place})", self.root.display())?;
        if let Some(obstacle) = &self.obstacle {
            writeln!(f, "cannot start: {obstacle}")?;
        }
        let changes: Vec<&str> = self
            .uncommitted
            .iter()
            .map(|line| line.trim_start())
            .collect();
        match self.uncommitted_count {
            0 => writeln!(f, "uncommitted: none")?,
            count => writeln!(f, "uncommitted ({count}): {}", changes.join(", "))?,
        }
        if let Some(LastNight {
            branch,
            unfinished,
            totals,
            decisions,
            unapplied,
        }) = &self.last_night
        {
            let state = if *unfinished {
                "unfinished"
            } else {
                "finished"
            };
            writeln!(
                f,
                "last night: {branch}, {state}; {}; {decisions} to decide, {unapplied} not yet applied",
                totals.say(Language::En)
            )?;
        }
        if self.rules.is_empty() {
            writeln!(f, "rules: none")?;
        } else {
            writeln!(f, "rules: {}", self.rules.join(", "))?;
        }
        let none = if self.checks.is_empty() { " none" } else { "" };
        writeln!(f, "checks, best first:{none}")?;
        for check in &self.checks {
            writeln!(f, "  {check}")?;
        }
        if !self.not_copied.is_empty() {
            let paths = text::first_few(&self.not_copied);
            writeln!(
                f,
                "ignored, and not in .worktreeinclude, so checks will lack: {paths}"
            )?;
        }
        writeln!(f, "paid by: {}", self.payer.say(Language::En))
    }
}
