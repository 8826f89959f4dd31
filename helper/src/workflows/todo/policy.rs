//! Keeping the engine and the list in step while a run goes on.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use anyhow::Result;

use super::briefing::Briefing;
use super::item::Todo;
use super::list::List;
use super::run::{TodoRun, as_listed, is_complete, is_settled};
use super::{history, outputs, wording};
use crate::engine::{self, Candidate, ListEdit, ListSync, Policy, Run};
use crate::model::{Reason, Spec, Stage, State, Statuses, Task, TaskStatus};
use crate::plan::PlanStatus;
use crate::syntax::paths;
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

    /// All uncommitted prose, since "today's note" names no file; and the documents and tables that the todo names.
    fn uncommitted_notes(&self, task: &Task) -> Result<Vec<String>> {
        let TodoRun { run, config, .. } = self.todo_run;
        let list = List::read(config)?;
        let todo = self.todo_run.todo_of(&list, task.id());
        let mut named = todo.map(outputs::mentioned).unwrap_or_default();
        named.retain(|path| paths::is_document_or_data(path) && config.root.join(path).is_file());
        let mut notes = engine::uncommitted(&run.project)?;
        notes.retain(|path| paths::is_prose(path) || named.contains(path));
        if !named.is_empty() {
            // With no rule for what to ignore, this lists the ignored files too.
            let mut untracked = ["ls-files", "-z", "--others", "--"]
                .map(String::from)
                .to_vec();
            untracked.extend(named.iter().map(|path| format!(":(literal){path}")));
            notes.extend(run.git().list(&untracked)?);
        }
        notes.retain(|path| {
            let path = config.root.join(path);
            path != config.file && !path.starts_with(history::folder(config))
        });
        Ok(notes)
    }

    fn files_asked_for(&self, task: &Task, changed: &[String]) -> Result<Vec<String>> {
        let list = List::read(self.todo_run.config)?;
        let todo = self.todo_run.todo_of(&list, task.id());
        Ok(todo
            .map(|todo| outputs::asked_for(todo, changed))
            .unwrap_or_default())
    }

    fn objection(&self, candidate: &Candidate) -> Result<Option<String>> {
        let TodoRun { run, config, .. } = self.todo_run;
        // The attempt, and not its commit, which lacks the list if git ignores that.
        if let Some(attempt) = &candidate.task.attempt {
            for change in run.git().changes(&attempt.base, &attempt.commit)? {
                if config.root.join(&change.path) == config.file {
                    return Ok(Some(wording::changes_the_list(&change.path, self.language)));
                }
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
