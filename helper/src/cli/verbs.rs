//! The verbs that every kind of run has. A verb that is added here is a verb of night, loop, todo and yushio.

use std::fmt;

use anyhow::Result;
use clap::{Args, Subcommand};
use serde::Serialize;

use super::options;
use super::out::{Exit, Out};
use crate::engine::{Ruling, RunOwner};
use crate::report::{self, Report};

/// `WhichRun` says which run is meant, where the current folder does not.
#[derive(Subcommand)]
pub enum Verb<WhichRun: Args> {
    /// The whole report
    Report {
        #[command(flatten)]
        which: WhichRun,
    },
    /// Answer a decision. TEXT queues the task and its dependants again
    Answer {
        #[command(flatten)]
        which: WhichRun,
        id: String,
        #[command(flatten)]
        answer: AnswerArgs,
    },
    /// Undo one task on the work branch
    Revert {
        #[command(flatten)]
        which: WhichRun,
        id: String,
    },
}

/// For a workflow whose run is that of the current folder.
#[derive(Args)]
pub struct Here {}

#[derive(Args)]
pub struct AnswerArgs {
    /// What the worker should know, or - for stdin
    #[arg(allow_hyphen_values = true, required_unless_present_any = ["accept", "drop"])]
    text: Option<String>,
    /// Give the task another check
    #[arg(long, value_name = "CMD", requires = "text")]
    check: Option<String>,
    /// Leave it as it is: a commit stays, and a task without one stays undone
    #[arg(long, conflicts_with_all = ["text", "drop"])]
    accept: bool,
    /// Give it up; a commit is reverted
    #[arg(long, conflicts_with = "text")]
    drop: bool,
}

impl AnswerArgs {
    fn into_ruling(self) -> Result<Ruling> {
        Ok(match self.text {
            Some(text) => Ruling::Redo {
                word: options::text_or_stdin(text)?,
                check: self.check,
            },
            None if self.drop => Ruling::Drop,
            None => Ruling::Accept,
        })
    }
}

/// `open` finds the workflow's run.
pub fn run<WhichRun: Args, Owner: RunOwner>(
    verb: Verb<WhichRun>,
    open: impl FnOnce(WhichRun) -> Result<Owner>,
    out: Out,
) -> Result<Exit> {
    match verb {
        Verb::Report { which } => out.show(&WholeReport(open(which)?.status()?)),
        Verb::Answer { which, id, answer } => {
            out.show(&open(which)?.answer(&id, answer.into_ruling()?)?)
        }
        Verb::Revert { which, id } => out.show(&open(which)?.revert(&id)?),
    }
}

/// A report that prints as WAKEUP.md does.
#[derive(Serialize)]
struct WholeReport(Report);

impl fmt::Display for WholeReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&report::wakeup_page(&self.0))
    }
}
