//! What the user can ask of any run, from a terminal, a chat or the page. It means the same in every workflow.

use anyhow::Result;
use serde::Serialize;

use super::branch::WorkBranch;
use super::decide::{self, Ruling};
use super::run::Run;
use crate::model::Outcome;
use crate::report::{Entry, Report};

/// A workflow with its run open. It fills in the first three methods, and gets the rest.
pub trait RunOwner {
    fn run(&self) -> &Run;

    /// The command that gets queued tasks worked on; `None` when they will be without one.
    fn resume_command(&self) -> Option<String>;

    /// Called after the user has changed a task: the place to bring their own list up to date.
    fn after_change(&self) -> Result<()> {
        Ok(())
    }

    /// The report as of now, with any work that the user has merged by hand counted as applied.
    fn status(&self) -> Result<Report> {
        // A sandbox may let this read the journal and not write it.
        let _ = WorkBranch::of(self.run()).notice_merges();
        self.run().report()
    }

    fn answer(&self, id: &str, ruling: Ruling) -> Result<Answered> {
        let is_dropped = matches!(ruling, Ruling::Drop);
        let queued = decide::rule(self.run(), id, ruling)?;
        self.after_change()?;
        let state = self.run().state()?;
        let entry = Entry::new(&state, state.task(id)?);
        let (message, next) = if queued.is_empty() {
            (entry.after_answer(is_dropped, state.terms.language), None)
        } else {
            (
                format!("queued: {}", queued.join(", ")),
                self.resume_command(),
            )
        };
        Ok(Answered {
            id: entry.id,
            outcome: entry.outcome,
            message,
            queued,
            next,
        })
    }

    fn revert(&self, id: &str) -> Result<Report> {
        decide::revert(self.run(), id)?;
        self.after_change()?;
        self.status()
    }
}

/// What an answer came to.
#[derive(Serialize)]
pub struct Answered {
    pub id: String,
    pub outcome: Outcome,
    pub message: String,
    /// The task and its dependants, if the answer queued them again.
    pub queued: Vec<String>,
    pub next: Option<String>,
}
