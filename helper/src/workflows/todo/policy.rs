//! Keeping the engine and the list in step while a run goes on.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use anyhow::Result;

use super::briefing::Briefing;
use super::item::Todo;
use super::list::List;
use super::run::{TodoRun, as_listed, is_complete, is_settled};
use super::wording;
use crate::engine::{Candidate, ListEdit, ListSync, Policy, Run};
use crate::model::{Reason, Spec, Stage, State, Statuses, Task, TaskStatus};
use crate::plan::PlanStatus;
use crate::sys::text::Language;

pub struct TodoPolicy<'a> {
    todo_run: &'a TodoRun<'a>,
    /// As they were when the run began, by their ID in the run.
    chosen: HashMap<String, &'a Todo>,
    language: Language,
    briefing: Briefing<'a>,
    /// Each task's status when its todo was last written, and whether it was set aside.
    written: Mutex<HashMap<String, (TaskStatus, bool)>>,
}

impl<'a> TodoPolicy<'a> {
    pub fn new(todo_run: &'a TodoRun, language: Language, chosen: &[&'a Todo]) -> Self {
        Self {
            todo_run,
            chosen: chosen
                .iter()
                .map(|&todo| (todo_run.id(&todo.id), todo))
                .collect(),
            language,
            briefing: Briefing::new(todo_run.config, language, chosen),
            written: Mutex::default(),
        }
    }

    /// The status by which the list, as it now stands, takes a task out of this run.
    fn withdrawal(&self, list: &List, id: &str) -> Option<PlanStatus> {
        let Some(chosen) = self.chosen.get(id) else {
            return Some(PlanStatus::Blocked);
        };
        let Ok(todo) = list.get(&chosen.id) else {
            return Some(PlanStatus::Cancelled);
        };
        match todo.status {
            PlanStatus::Done | PlanStatus::Cancelled => Some(todo.status),
            // One that the user has started meanwhile is theirs.
            PlanStatus::Blocked | PlanStatus::Running if todo.status != chosen.status => {
                Some(PlanStatus::Blocked)
            }
            _ => None,
        }
    }

    /// A queued task, with whatever has been edited since it was queued.
    fn revised(&self, list: &List, todo: &Todo, task: &Task) -> Result<Spec> {
        let mut spec = as_listed(list, todo, &task.spec)?;
        spec.depends.clear();
        for other in &todo.depends {
            let id = self.todo_run.id(other);
            let is_open = list.get(other).is_ok_and(|it| !it.status.is_closed());
            if is_open || self.chosen.contains_key(&id) {
                spec.depends.push(id);
            }
        }
        Ok(spec)
    }

    fn stays_unfinished(&self, state: &State, id: &str) -> bool {
        let has_failed = |task| is_settled(task) && !is_complete(task);
        !self.chosen.contains_key(id) || state.find(id).is_some_and(has_failed)
    }
}

impl Policy for TodoPolicy<'_> {
    fn may_start(&self, run: &Run) -> Result<bool> {
        let (list, state) = (List::read(self.todo_run.config)?, run.state()?);
        let (mut specs, mut edits) = (Vec::new(), Vec::new());
        // Resolving a conflict is no new work, so it needs nobody to choose it, and its todo stays ticked meanwhile.
        let is_new_work = |task: &&Task| task.is_queued() && task.displaced.is_none();
        for task in state.tasks().filter(is_new_work) {
            let id = task.id().to_owned();
            if let Some(status) = self.withdrawal(&list, &id) {
                edits.push((id, ListEdit::Marked(status)));
            } else if let Some(todo) = self.todo_run.todo_of(&list, &id) {
                let spec = self.revised(&list, todo, task)?;
                if let Some(other) = spec
                    .depends
                    .iter()
                    .find(|id| self.stays_unfinished(&state, id))
                {
                    edits.push((id, ListEdit::WaitsOn(other.clone())));
                }
                specs.push(spec);
            }
        }
        ListSync::of(run).take_specs(specs)?;
        ListSync::of(run).take_edits(edits)?;
        Ok(true)
    }

    fn guidance(&self, task: &Task) -> Result<String> {
        let run = &self.todo_run.run;
        self.observe(run)?;
        let list = List::read(self.todo_run.config)?;
        let chosen = self.chosen.get(task.id()).copied();
        let Some(todo) = self.todo_run.todo_of(&list, task.id()).or(chosen) else {
            return Ok(String::new());
        };
        Ok(self.briefing.text(todo, &run.worktree_of(task).path))
    }

    fn objection(&self, candidate: &Candidate) -> Result<Option<String>> {
        let config = self.todo_run.config;
        for change in self
            .todo_run
            .run
            .git()
            .changes(candidate.tip, candidate.commit)?
        {
            if config.root.join(&change.path) == config.file {
                return Ok(Some(wording::changes_the_list(&change.path, self.language)));
            }
        }
        if self.withdrawal(&List::read(config)?, candidate.task.id()) == Some(PlanStatus::Cancelled)
        {
            return Ok(Some(Reason::Cancelled.remark(self.language).text));
        }
        Ok(None)
    }

    fn observe(&self, run: &Run) -> Result<()> {
        let mut written = self.written.lock().unwrap_or_else(PoisonError::into_inner);
        let state = run.state()?;
        let statuses = Statuses::new(&state);
        let mut changed = Vec::new();
        for task in state.tasks() {
            let is_unfiled = is_settled(task) && !task.filed;
            if is_unfiled || self.chosen.contains_key(task.id()) {
                let now = (statuses.of(task), matches!(task.stage, Stage::Aside(_)));
                if written.insert(task.id().to_owned(), now) != Some(now) {
                    changed.push(task);
                }
            }
        }
        self.todo_run.write_back(changed)
    }
}
