//! `tao plan`.

use std::env;
use std::path::PathBuf;

use anyhow::Result;
use clap::Subcommand;

use super::out::{Exit, Out};
use crate::plan::{self, Lists, WarningKind};
use crate::sys::language;

const MOST_WARNINGS: usize = 20;

#[derive(Subcommand)]
pub enum PlanCommand {
    /// Show the tasks that tao reads in a file; exits 1 if there are none, or if their dependencies form a cycle
    Show {
        /// Markdown, prd.json, tasks.json, issues.jsonl, a folder of Backlog.md tasks, or - for stdin
        file: PathBuf,
        /// Count a plain list as tasks, as a night does when the file has no other shape
        #[arg(long)]
        lists: bool,
    },
}

pub fn run(PlanCommand::Show { file, lists }: PlanCommand, out: Out) -> Result<Exit> {
    let lists = if lists { Lists::AsTasks } else { Lists::Ignore };
    let plan = plan::open(&file, lists)?;
    let language = language::choose(&env::current_dir()?, &plan.titles())?;
    let label = language.pick("warning: ", "警告：");
    for warning in plan.warnings.iter().take(MOST_WARNINGS) {
        eprintln!("{label}{}", warning.say(language));
    }
    if plan.warnings.len() > MOST_WARNINGS {
        let more = plan::more_warnings(plan.warnings.len() - MOST_WARNINGS, language);
        eprintln!("{label}{more}");
    }
    if plan.tasks.is_empty() {
        // Scripts still get the empty list on stdout, so the error goes only to stderr.
        out.show(&plan)?;
        let problem = plan::no_tasks(&plan::name_of(&file), lists);
        return Ok(Out { json: false }.error(&problem.into()));
    }
    let has_cycle = plan
        .warnings
        .iter()
        .any(|warning| warning.kind == WarningKind::Cycle);
    out.verdict(&plan, !has_cycle)
}
