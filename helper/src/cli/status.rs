//! `tao status`: every run on this machine.

use std::fmt;
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::out::{Exit, Out};
use crate::engine::{Run, WorkBranch};
use crate::model::{Phase, Workflow};
use crate::sys::{parallel, text};
use crate::workflows;
use crate::workspace::Project;

#[derive(Serialize)]
pub struct AllRuns {
    runs: Vec<RunSummary>,
    /// Why a run could not be read.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    problems: Vec<String>,
}

#[derive(Serialize)]
struct RunSummary {
    workflow: Workflow,
    repository: PathBuf,
    branch: String,
    decisions: usize,
    unapplied: usize,
    phase: Phase,
    #[serde(skip)]
    headline: String,
    #[serde(skip)]
    has_work: bool,
}

pub fn run(out: Out) -> Result<Exit> {
    let projects = workflows::known_projects();
    let mut all = AllRuns {
        runs: Vec::new(),
        problems: Vec::new(),
    };
    for summary in parallel::map(&projects, summaries).into_iter().flatten() {
        match summary {
            Ok(summary) => all.runs.push(summary),
            Err(error) => all.problems.push(format!("{error:#}")),
        }
    }
    out.verdict(&all, all.problems.is_empty())
}

fn summaries(project: &Project) -> Vec<Result<RunSummary>> {
    let runs = Workflow::ALL
        .into_iter()
        .flat_map(|workflow| Run::all(project, workflow));
    runs.map(|run| summarise(&run?)).collect()
}

fn summarise(run: &Run) -> Result<RunSummary> {
    if run.state()?.unapplied().next().is_some() {
        WorkBranch::of(run).notice_merges()?;
    }
    let (state, report) = (run.state()?, run.report()?);
    Ok(RunSummary {
        workflow: state.header.workflow,
        repository: run.project.root.clone(),
        decisions: report.decisions.len(),
        unapplied: report.unapplied,
        headline: report.one_line(),
        has_work: state.has_work(),
        branch: report.branch,
        phase: report.phase,
    })
}

impl fmt::Display for AllRuns {
    /// Old nights pile up, so a run that has nothing left for anyone is only counted.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut finished = 0;
        for run in &self.runs {
            if run.decisions == 0 && run.unapplied == 0 && !run.has_work {
                finished += 1;
            } else {
                writeln!(f, "{}  {}", run.repository.display(), run.headline)?;
            }
        }
        for problem in &self.problems {
            writeln!(f, "error: {problem}")?;
        }
        match finished {
            0 if self.runs.is_empty() => writeln!(f, "no runs"),
            0 => Ok(()),
            count => writeln!(f, "{} with nothing left to do", text::counted(count, "run")),
        }
    }
}
