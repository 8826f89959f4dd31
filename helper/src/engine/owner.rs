//! What the user can ask of any run, from a terminal, a chat or the page. It means the same in every workflow.

use anyhow::{Result, bail};
use serde::Serialize;

use super::branch::WorkBranch;
use super::decide::Decider;
use super::run::Run;
use crate::model::{Outcome, Ruling, State, Statuses, Task, TaskStatus};
use crate::report::{Action, Entry, Report};
use crate::sys::problem::Problem;
use crate::sys::text::{Language, phrase, say};

/// A workflow with its run open. It fills in the first two methods, and gets `status` and `answer`.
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

    /// The report as of now, with any work that the user has merged by hand counted as applied.
    fn status(&self) -> Result<Report> {
        // A sandbox may let this read the journal and not write it.
        let _ = WorkBranch::of(self.run()).notice_merges();
        self.run().report()
    }

    /// As [`Self::answer`], and keeps the answer as a standing decision, for later workers to follow.
    fn answer_for_always(
        &self,
        _name: &str,
        _: Ruling,
        _revision: Option<u64>,
    ) -> Result<Answered> {
        let message = phrase!(
            "only the loop keeps standing decisions",
            "只有循环（tao loop）能把答复记为长期规则"
        );
        let step = phrase!(
            "answer without --always, and write the rule in CLAUDE.md or AGENTS.md",
            "去掉 --always 再答复，并把这条规则写进 CLAUDE.md 或 AGENTS.md"
        );
        bail!(Problem::usage(message).next(step))
    }

    /// Carries out a ruling. With `revision`, it is refused if the task has changed since the user saw that one.
    fn answer(&self, name: &str, ruling: Ruling, revision: Option<u64>) -> Result<Answered> {
        let (run, id) = (self.run(), self.task_id(name)?);
        if let Ruling::Redo { check: Some(_), .. } = ruling
            && let Some(how) = self.how_to_edit_check(name)
        {
            let message = phrase!(
                "this task's check is kept in your list, so change it there",
                "这个任务的检查写在你的清单里，请在那里修改"
            );
            bail!(Problem::usage(message).next(how));
        }
        let decider = Decider {
            run,
            id: &id,
            seen: revision,
        };
        decider.carry_out(&ruling)?;
        self.after_change()?;

        let state = run.state()?;
        let (task, language) = (state.task(&id)?, state.terms.language);
        let entry = Entry::new(&state, task);
        let queued = queued_by(&ruling, &state, task);
        let mut lines = Vec::new();
        if !matches!(ruling, Ruling::Redo { .. }) {
            lines.push(entry.after_answer(&ruling, language));
        }
        if !queued.is_empty() {
            let ids = queued.join(", ");
            lines.push(say!(language, "queued: {ids}", "已排队：{ids}"));
        }
        Ok(Answered {
            message: lines.join("\n"),
            next: self.resume_command().filter(|_| !queued.is_empty()),
            id,
            outcome: entry.outcome,
            revision: entry.revision,
            actions: entry.actions,
            queued,
            language,
        })
    }
}

/// The tasks that a ruling has put in the queue, or let go on.
fn queued_by(ruling: &Ruling, state: &State, task: &Task) -> Vec<String> {
    let statuses = Statuses::new(state);
    let is_queued = |task: &&Task| match ruling {
        Ruling::Redo { .. } => task.is_queued() || task.is_in_hand(),
        Ruling::Take { .. } | Ruling::Undo => statuses.of(task) == TaskStatus::Queued,
        Ruling::Accept | Ruling::Drop | Ruling::Revert => false,
    };
    let tasks = [task].into_iter().chain(state.dependants(task.id()));
    tasks
        .filter(is_queued)
        .map(|task| task.id().to_owned())
        .collect()
}

/// What an answer came to.
#[derive(Serialize)]
pub struct Answered {
    pub id: String,
    pub outcome: Outcome,
    pub message: String,
    pub revision: u64,
    /// What can be done about the task now. An `undo` among them takes this answer back.
    pub actions: Vec<Action>,
    /// The task and its dependants, if the answer queued them or let them go on.
    pub queued: Vec<String>,
    pub next: Option<String>,
    #[serde(skip)]
    pub language: Language,
}
