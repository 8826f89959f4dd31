//! A run as the page shows it: its report, corrected for a driver that has died without a word in the journal.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use serde::Serialize;

use super::timeline::{self, Stretch};
use crate::engine::{Run, RunLock};
use crate::model::{Driver, State, TaskStatus};
use crate::report::Report;
use crate::sys::file::Lock;
use crate::sys::git::ChangeSize;
use crate::sys::process;
use crate::sys::text::Language;

/// What shows that a run's driver still lives.
#[derive(Default)]
pub enum LifeSign {
    /// The run is closed, or its chat's process is not known.
    #[default]
    None,
    Lock(PathBuf),
    Process(u32),
}

impl LifeSign {
    pub fn has_ended(&self) -> bool {
        match self {
            Self::None => false,
            Self::Lock(path) => !Lock::is_held(path),
            Self::Process(id) => !process::is_alive(*id),
        }
    }
}

pub struct RunView {
    pub state: Arc<State>,
    pub report: Report,
    pub life_sign: LifeSign,
    /// The run is open, and its driver is gone.
    pub is_interrupted: bool,
}

#[derive(Serialize)]
pub struct TaskLine {
    pub id: String,
    pub title: String,
    pub status: TaskStatus,
    pub size: Option<ChangeSize>,
    pub cost_usd: Option<f64>,
    pub is_unapplied: bool,
    pub needs_decision: bool,
}

impl RunView {
    pub fn of(run: &Run, language: Language) -> Result<Self> {
        let state = run.state()?;
        let life_sign = match state.driver {
            _ if !state.is_open() => LifeSign::None,
            Some(Driver::Headless) => LifeSign::Lock(run.lock_path(RunLock::Driver)),
            _ => state
                .chat_process()
                .map_or(LifeSign::None, LifeSign::Process),
        };
        let is_interrupted = life_sign.has_ended();
        let mut report = run.report_on(&state, language);
        for entry in &mut report.tasks {
            // The next driver takes it up.
            if is_interrupted && entry.status == TaskStatus::Running {
                entry.status = TaskStatus::Queued;
            }
        }
        Ok(Self {
            state,
            report,
            life_sign,
            is_interrupted,
        })
    }

    /// In the order of the plan.
    pub fn task_lines(&self) -> Vec<TaskLine> {
        let unapplied = self.state.unapplied_tasks();
        let mut tasks: Vec<_> = self.state.tasks().zip(&self.report.tasks).collect();
        tasks.sort_by_key(|(task, _)| (task.spec.phase, task.spec.rank));
        let mut lines = Vec::new();
        for (task, entry) in tasks {
            lines.push(TaskLine {
                id: entry.id.clone(),
                title: entry.title.clone(),
                status: entry.status,
                size: entry.size,
                cost_usd: entry.cost_usd,
                is_unapplied: unapplied.contains(&entry.id),
                needs_decision: task.needs_a_decision(),
            });
        }
        lines
    }

    /// An attempt that was interrupted ends with the last thing that the run is known to have done.
    pub fn stretches(&self) -> Vec<Stretch> {
        let language = self.report.language;
        let mut stretches = timeline::stretches(&self.state, language);
        for stretch in &mut stretches {
            if self.is_interrupted && stretch.end.is_none() {
                stretch.end = self.state.timeline.last().map(|moment| moment.at);
                stretch.text = Some(language.pick("interrupted", "已中断").to_owned());
            }
        }
        stretches
    }
}
