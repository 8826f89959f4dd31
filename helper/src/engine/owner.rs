//! What the user can ask of any run, from a terminal, a chat or the page. It means the same in every workflow.

use anyhow::{Result, bail};
use serde::Serialize;

use super::branch::WorkBranch;
use super::decide::{self, Ruling};
use super::run::Run;
use crate::model::Outcome;
use crate::report::{Entry, Report};
use crate::sys::problem::Problem;

/// A workflow with its run open. It fills in the first two methods, and gets `status`, `answer` and `revert`.
pub trait RunOwner {
    fn run(&self) -> &Run;

    /// The command that gets queued tasks worked on; `None` when they will be without one.
    fn resume_command(&self) -> Option<String>;

    /// Called after the user has changed a task: the place to bring their own list up to date.
    fn after_change(&self) -> Result<()> {
        Ok(())
    }

    /// The run's ID for the task that the user calls `name`.
    fn task_id(&self, name: &str) -> Result<String> {
        Ok(name.to_owned())
    }

    /// How to change a task's check, where a list of the user's holds it and would undo an answer's `--check`.
    fn how_to_edit_check(&self, _name: &str) -> Option<String> {
        None
    }

    /// What an answer came to, in words. `queued` are the tasks that it queued again.
    fn answer_message(&self, entry: &Entry, ruling: &Ruling, queued: &[String]) -> Result<String> {
        let language = self.run().state()?.terms.language;
        Ok(match ruling {
            Ruling::Redo { .. } => format!("queued: {}", queued.join(", ")),
            Ruling::Accept => entry.after_answer(false, language),
            Ruling::Drop => entry.after_answer(true, language),
        })
    }

    /// The report as of now, with any work that the user has merged by hand counted as applied.
    fn status(&self) -> Result<Report> {
        // A sandbox may let this read the journal and not write it.
        let _ = WorkBranch::of(self.run()).notice_merges();
        self.run().report()
    }

    fn answer(&self, name: &str, ruling: Ruling) -> Result<Answered> {
        let id = self.task_id(name)?;
        if let Ruling::Redo { check: Some(_), .. } = ruling
            && let Some(how) = self.how_to_edit_check(name)
        {
            let message = "this task's check is kept in your list, so change it there";
            bail!(Problem::new(Problem::USAGE, message).next(how));
        }
        let queued = decide::rule(self.run(), &id, ruling.clone())?;
        self.after_change()?;
        let state = self.run().state()?;
        let entry = Entry::new(&state, state.task(&id)?);
        Ok(Answered {
            message: self.answer_message(&entry, &ruling, &queued)?,
            next: self.resume_command().filter(|_| !queued.is_empty()),
            id,
            outcome: entry.outcome,
            queued,
        })
    }

    fn revert(&self, name: &str) -> Result<Report> {
        decide::revert(self.run(), &self.task_id(name)?)?;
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
