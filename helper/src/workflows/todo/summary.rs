//! What a run of todos came to.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::item::Todo;
use super::run::{is_complete, is_settled};
use crate::model::{Notice, Outcome, Phase, Reason, Stage, State, Task};
use crate::report::{Decision, Entry, Report};
use crate::sys::git::Oid;
use crate::sys::text::Language;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ResultKind {
    /// Its work has landed and is not partial, so the todo is done.
    Succeeded,
    Failed,
    Skipped,
}

impl ResultKind {
    fn of(task: &Task) -> Self {
        match task.stage {
            _ if is_complete(task) => Self::Succeeded,
            _ if is_settled(task) => Self::Failed,
            Stage::Aside(Reason::Api(_)) => Self::Failed,
            Stage::Queued if task.api_errors > 0 => Self::Failed,
            _ => Self::Skipped,
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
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
    #[serde(default)]
    pub answer: Option<String>,
    /// The files that it made or changed.
    #[serde(default)]
    pub made: Vec<String>,
}

impl TodoResult {
    pub fn skipped(todo: &Todo, why: String) -> Self {
        Self {
            id: todo.id.clone(),
            title: todo.title.clone(),
            result: ResultKind::Skipped,
            outcome: None,
            commit: None,
            session: None,
            reasons: vec![why],
            left: Vec::new(),
            summary: None,
            answer: None,
            made: Vec::new(),
        }
    }

    /// The task's own reasons follow those that are given.
    pub fn of(todo: &Todo, state: &State, task: &Task, mut reasons: Vec<String>) -> Self {
        let entry = Entry::new(state, task);
        reasons.extend(entry.reasons.into_iter().map(|reason| reason.text));
        Self {
            id: todo.id.clone(),
            title: todo.title.clone(),
            result: ResultKind::of(task),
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

#[derive(Debug, Default, Serialize, Deserialize)]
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
    /// How many commits and local changes wait, and the command that applies them.
    pub unapplied: usize,
    pub next: Option<String>,
}

impl TodoSummary {
    pub(super) fn add_ending(&mut self, report: &Report) {
        self.notices.extend(report.state());
        for notice in &report.notices {
            if !matches!(notice, Notice::NoCost) {
                self.notices.push(notice.remark(self.language).text);
            }
        }
        self.report = Some(report.page.clone());
        self.halted = report.phase != Phase::Finished;
        self.add_unapplied(report);
    }

    pub(super) fn add_unapplied(&mut self, report: &Report) {
        self.branch = Some(report.branch.clone());
        self.unapplied = report.unapplied;
        self.next = (report.unapplied > 0).then(|| report.apply_command());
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
