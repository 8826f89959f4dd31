//! The verbs that every kind of run has. A verb that is added here is a verb of night, loop, todo and yushio.

use std::fmt;

use anyhow::Result;
use clap::{ArgGroup, Args, Subcommand};
use serde::Serialize;

use super::options;
use super::out::{Exit, Out};
use crate::engine::RunOwner;
use crate::model::Ruling;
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
#[command(group(ArgGroup::new("choice").required(true)))]
pub struct AnswerArgs {
    /// What the worker should know, or - for stdin
    #[arg(allow_hyphen_values = true, group = "choice")]
    text: Option<String>,
    /// Queue it again with no words; its worker is told what was found
    #[arg(long, group = "choice")]
    retry: bool,
    /// Give the task another check
    #[arg(long, value_name = "CMD", conflicts_with_all = ["take", "accept", "drop", "undo"])]
    check: Option<String>,
    /// Land its kept attempt, or its held deletion or CI change, after checking it on the tip. No worker runs
    #[arg(long, group = "choice")]
    take: bool,
    /// With --take: leave out the task's own check. The project's must still pass
    #[arg(long, conflicts_with_all = ["text", "retry", "accept", "drop", "undo"])]
    without_check: bool,
    /// Leave it as it is: a commit stays, and a task without one stays undone
    #[arg(long, group = "choice")]
    accept: bool,
    /// Give it up; a commit is reverted
    #[arg(long, group = "choice")]
    drop: bool,
    /// Take back an accept, a drop or a revert
    #[arg(long, group = "choice")]
    undo: bool,
    /// In the loop: keep TEXT, or with --accept the worker's assumptions, as a standing decision
    #[arg(long, conflicts_with_all = ["retry", "take", "drop", "undo"])]
    always: bool,
    /// Refuse if the task has changed since a report gave it this revision
    #[arg(long, value_name = "N")]
    revision: Option<u64>,
}

impl AnswerArgs {
    fn into_ruling(self) -> Result<Ruling> {
        Ok(if self.take {
            Ruling::Take {
                without_check: self.without_check,
            }
        } else if self.accept {
            Ruling::Accept
        } else if self.drop {
            Ruling::Drop
        } else if self.undo {
            Ruling::Undo
        } else {
            Ruling::Redo {
                word: self.text.map(options::text_or_stdin).transpose()?,
                check: self.check,
            }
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
            let (owner, revision) = (open(which)?, answer.revision);
            out.show(&if answer.always {
                owner.answer_for_always(&id, answer.into_ruling()?, revision)?
            } else {
                owner.answer(&id, answer.into_ruling()?, revision)?
            })
        }
        Verb::Revert { which, id } => {
            let owner = open(which)?;
            owner.answer(&id, Ruling::Revert, None)?;
            out.show(&owner.status()?)
        }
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
