//! What a run of todos came to.

use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::item::Todo;
use super::list::List;
use super::news;
use super::run::TodoRun;
use crate::model::{Outcome, Phase, State, Task};
use crate::plan::PlanStatus;
use crate::report::{Decision, Entry, Report};
use crate::sys::git::Oid;
use crate::sys::text::{Language, say};

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ResultKind {
    /// Its work has landed and is not partial, so the todo is done.
    Succeeded,
    Failed,
    #[default]
    Skipped,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct TodoResult {
    pub id: String,
    pub title: String,
    pub result: ResultKind,
    pub outcome: Option<Outcome>,
    pub commit: Option<Oid>,
    pub session: Option<String>,
    pub reasons: Vec<String>,
    /// Commands that only the user may run.
    pub left: Vec<String>,
    /// What the worker says that it did.
    pub summary: Option<String>,
    /// The whole of its words, where they are the result.
    pub answer: Option<String>,
    /// The files that it made or changed.
    pub made: Vec<String>,
}

impl TodoResult {
    pub fn skipped(todo: &Todo, why: String) -> Self {
        Self {
            id: todo.id.clone(),
            title: todo.title.clone(),
            reasons: vec![why],
            ..Self::default()
        }
    }

    pub fn of(list: &List, todo: &Todo, state: &State, task: &Task) -> Self {
        let entry = Entry::new(state, task);
        let mut reasons = Vec::new();
        for id in &todo.depends {
            if list
                .get(id)
                .is_ok_and(|it| it.status == PlanStatus::Cancelled)
            {
                reasons.push(say!(
                    list.language,
                    "It depends on {id}, which was cancelled.",
                    "它依赖的 {id} 已取消。"
                ));
            }
        }
        reasons.extend(entry.reasons.into_iter().map(|reason| reason.text));
        let result = if news::is_complete(task) {
            ResultKind::Succeeded
        } else if news::has_an_outcome(task) || (task.is_queued() && task.api_errors > 0) {
            ResultKind::Failed
        } else {
            ResultKind::Skipped
        };
        Self {
            id: todo.id.clone(),
            title: todo.title.clone(),
            result,
            outcome: Some(entry.outcome),
            commit: entry.commit,
            session: entry.session,
            reasons,
            left: entry.left.into_iter().map(|left| left.command).collect(),
            summary: entry.summary,
            answer: (task.is_landed() && task.is_answer()).then(|| todo.result.clone()),
            made: if task.is_landed() {
                todo.made.clone()
            } else {
                Vec::new()
            },
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct TodoSummary {
    /// It goes on in the background, and nothing else here is known yet.
    pub running: bool,
    /// It was stopped, or reached a limit, before its queue was empty.
    pub halted: bool,
    pub language: Language,
    pub tasks: Vec<TodoResult>,
    /// Why the run ended early, and whatever else the user should know.
    pub notices: Vec<String>,
    pub branch: Option<String>,
    pub report: Option<PathBuf>,
    /// How many commits and local changes wait to be applied.
    pub unapplied: usize,
    pub next: Option<String>,
}

impl TodoSummary {
    pub(super) fn add_ending(&mut self, report: &Report) {
        self.notices.extend(report.state());
        self.notices.extend(report.warnings());
        self.report = Some(report.page.clone());
        self.halted = report.phase != Phase::Finished;
    }

    /// Fills in what changes after a run: the branch is rebuilt and applied, and its work may come to conflict.
    pub(super) fn bring_up_to_date(&mut self, todo_run: &TodoRun) -> Result<()> {
        let (state, report) = (todo_run.run.state()?, todo_run.run.report()?);
        for result in self
            .tasks
            .iter_mut()
            .filter(|result| result.commit.is_some())
        {
            result.commit = state
                .find(&todo_run.id(&result.id))
                .and_then(Task::commit)
                .cloned();
        }
        if state.displaced().any(Task::is_queued) {
            self.next = Some(todo_run.config.command("run"));
        } else if report.unapplied > 0 {
            self.next = Some(report.apply_command());
        }
        (self.branch, self.unapplied) = (Some(report.branch), report.unapplied);
        Ok(())
    }
}

/// The last run's summary, and what waits for the user now.
#[derive(Serialize)]
pub struct TodoStatus {
    #[serde(flatten)]
    pub summary: TodoSummary,
    pub decisions: Vec<Decision>,
    #[serde(skip)]
    pub answer_command: String,
}
