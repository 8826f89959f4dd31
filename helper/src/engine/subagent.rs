//! A chat's sub-agents as a run's workers and reviewers: started once, bound to one task, and confined for as long as they exist.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail};

use super::assignment::Assignment;
use super::chat::RunPointer;
use super::left;
use super::review::Reviewer;
use super::run::{Run, slug};
use crate::model::{Answer, Event, Left, Setback, Stage, Task};
use crate::sys::home;
use crate::sys::problem::Problem;

/// A task whose workers die this often without answering is judged by what the last one left.
const INTERRUPTIONS_FORGIVEN: u32 = 3;
/// By default Claude Code deletes a sub-agent's transcript after 30 days, and then it cannot be woken.
const POINTER_LIFETIME: Duration = Duration::from_secs(30 * 24 * 60 * 60);

#[derive(Clone, Copy)]
pub struct Subagents<'a> {
    run: &'a Run,
}

impl<'a> Subagents<'a> {
    pub fn of(run: &'a Run) -> Self {
        Self { run }
    }

    /// The run that a sub-agent has worked for. It is found by the sub-agent's own id, whatever has become of its chat.
    pub fn run_of(agent: &str) -> Result<Option<Run>> {
        RunPointer::follow(&pointers_dir().join(slug(agent)))
    }

    /// Notes that the chat is starting a sub-agent for the task. Returns false if it has started one already.
    ///
    /// This covers the seconds before that sub-agent asks for its brief, in which the journal knows nothing of it.
    pub fn mark_dispatched(self, task: &Task) -> Result<bool> {
        fs::create_dir_all(self.run.dir.join("dispatched"))?;
        match File::create_new(self.dispatch_mark(task)) {
            Ok(_) => Ok(true),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
            Err(error) => Err(error.into()),
        }
    }

    pub fn is_dispatched(self, task: &Task) -> bool {
        self.dispatch_mark(task).exists()
    }

    /// Lets the chat start another sub-agent for the task.
    pub fn clear_dispatched(self, task: &Task) {
        let _ = fs::remove_file(self.dispatch_mark(task));
    }

    fn dispatch_mark(self, task: &Task) -> PathBuf {
        let mut name = format!("{}.{}", slug(task.id()), task.starts);
        if task.is_delivered() {
            name += ".review";
        }
        self.run.dir.join("dispatched").join(name)
    }

    /// Makes a sub-agent the task's worker. Returns false if another has the task, or has finished it.
    pub fn bind(self, id: &str, agent: &str) -> Result<bool> {
        remove_old_pointers();
        let mut is_bound = false;
        self.run.update(|state| {
            let task = state.task(id)?;
            if state.has_live_worker(task) || task.answer.is_some() {
                return Ok(Vec::new());
            }
            RunPointer::write(&pointers_dir().join(slug(agent)), self.run)?;
            is_bound = true;
            Ok(vec![Event::Bound {
                id: id.to_owned(),
                agent: agent.to_owned(),
            }])
        })?;
        Ok(is_bound)
    }

    /// Makes a sub-agent the task's reviewer. Returns false if another is at work on the task.
    pub fn bind_reviewer(self, id: &str, agent: &str) -> Result<bool> {
        let mut is_bound = false;
        self.run.update(|state| {
            if state.has_live_sub_agent(state.task(id)?) {
                return Ok(Vec::new());
            }
            RunPointer::write(&pointers_dir().join(slug(agent)), self.run)?;
            is_bound = true;
            Ok(vec![Event::ReviewBegan {
                id: id.to_owned(),
                sub_agent: Some(agent.to_owned()),
            }])
        })?;
        Ok(is_bound)
    }

    /// For a reviewer that has ended without a verdict, through no fault of the task. Another may start.
    pub fn lose_reviewer(self, task: &Task) -> Result<()> {
        self.clear_dispatched(task);
        let reviewer = Reviewer::new(self.run, task.id());
        if task.is_delivered() && task.interruptions >= INTERRUPTIONS_FORGIVEN {
            return reviewer.record_answer("It was cut short each time.");
        }
        reviewer.lose()
    }

    /// Records a worker's answer, unless its task has been taken from it.
    pub fn record_answer(self, agent: &str, answer: Answer) -> Result<()> {
        self.run.update(|state| match state.task_of(agent) {
            Some(task) if matches!(task.stage, Stage::Working { .. }) => {
                Ok(vec![Event::Answered {
                    id: task.id().to_owned(),
                    answer,
                }])
            }
            _ => Ok(Vec::new()),
        })
    }

    /// Ends a sub-agent's work on its task. If it is ever woken, all its calls are refused.
    pub fn unbind(self, agent: &str) -> Result<()> {
        if let Some(task) = self.run.state()?.task_of(agent) {
            self.clear_dispatched(task);
        }
        self.run.record(Event::Unbound {
            agent: agent.to_owned(),
        })
    }

    /// For a worker that has died without answering. A night queues its task again; a standing run judges what it left.
    pub fn lose(self, agent: &str) -> Result<()> {
        let state = self.run.state()?;
        if let Some(task) = state.task_of(agent)
            && matches!(task.stage, Stage::Working { .. })
            && task.answer.is_none()
            && task.interruptions < INTERRUPTIONS_FORGIVEN
            && !state.header.workflow.is_standing()
        {
            Assignment::new(self.run, task.id()).set_back(Setback::Interrupted)?;
        }
        self.unbind(agent)
    }

    /// Refuses a step that would take a task from under its worker.
    pub fn require_no_live_worker(self, id: &str) -> Result<()> {
        let state = self.run.state()?;
        if state.has_live_worker(state.task(id)?) {
            bail!(
                Problem::new("still_working", "the worker has not answered yet")
                    .next("end your turn: the worker wakes the chat when it returns")
            );
        }
        Ok(())
    }

    /// Keeps a refused command for the user's report. `task` is `None` for one of the chat's own.
    pub fn record_refusal(self, task: Option<&Task>, left: Left) -> Result<()> {
        self.run.record(match task {
            Some(task) => left::event(self.run, task, &left.command, left.why),
            None => Event::Left { id: None, left },
        })
    }
}

fn pointers_dir() -> PathBuf {
    home::tao().join("workers")
}

fn remove_old_pointers() {
    for pointer in fs::read_dir(pointers_dir()).into_iter().flatten().flatten() {
        if let Ok(written) = pointer.metadata().and_then(|file| file.modified())
            && written.elapsed().is_ok_and(|age| age > POINTER_LIFETIME)
        {
            let _ = fs::remove_file(pointer.path());
        }
    }
}
