//! `tao status`: every run on this machine.

use std::fmt;
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::out::{Exit, Out};
use crate::engine::{Run, WorkBranch};
use crate::model::{Phase, Workflow};
use crate::sys::text::{Language, Phrase, counted, sayln};
use crate::sys::{language, parallel, problem};
use crate::workflows;
use crate::workspace::Project;

#[derive(Serialize)]
pub struct AllRuns {
    #[serde(skip)]
    language: Language,
    runs: Vec<RunSummary>,
    /// Why a run could not be read.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    problems: Vec<Phrase>,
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
    // Chosen before any run is opened, since each may have a language of its own.
    let language = language::of_the_command();
    let projects = workflows::known_projects();
    let mut all = AllRuns {
        language,
        runs: Vec::new(),
        problems: Vec::new(),
    };
    for summary in parallel::map(&projects, summaries).into_iter().flatten() {
        match summary {
            Ok(summary) => all.runs.push(summary),
            Err(error) => all
                .problems
                .push(Phrase::from_fn(|language| problem::say(&error, language))),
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
        let language = self.language;
        let mut finished = 0;
        for run in &self.runs {
            if run.decisions == 0 && run.unapplied == 0 && !run.has_work {
                finished += 1;
            } else {
                writeln!(f, "{}  {}", run.repository.display(), run.headline)?;
            }
        }
        for problem in &self.problems {
            let problem = problem.say(language);
            sayln!(f, language, "error: {problem}", "错误：{problem}")?;
        }
        match finished {
            0 if self.runs.is_empty() => sayln!(f, language, "no runs", "还没有运行记录"),
            0 => Ok(()),
            count => {
                let runs = counted(count, "run");
                sayln!(
                    f,
                    language,
                    "{runs} with nothing left to do",
                    "{count} 次运行已全部处理完"
                )
            }
        }
    }
}
