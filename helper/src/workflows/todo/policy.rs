//! The list's say in the engine's steps.

use std::collections::HashSet;
use std::sync::{Mutex, PoisonError};

use anyhow::Result;

use super::item::Todo;
use super::list::List;
use super::run::TodoRun;
use super::{briefing, history, outputs};
use crate::engine::{self, Candidate, ListEdit, Policy, Run};
use crate::model::Task;
use crate::plan::PlanStatus;
use crate::syntax::paths;
use crate::sys::git::Change;
use crate::sys::stamp::Stamp;
use crate::sys::text::say;

pub struct TodoPolicy<'a> {
    pub todo_run: &'a TodoRun<'a>,
    /// The IDs in the run of the todos that it is to do.
    pub chosen: HashSet<String>,
    /// The list's, when it was last looked at.
    pub stamp: Mutex<Stamp>,
}

impl TodoPolicy<'_> {
    fn todo_of(&self, task: &Task) -> Result<Option<Todo>> {
        let list = List::read(self.todo_run.config)?;
        Ok(self.todo_run.todo_of(&list, task).cloned())
    }

    /// A conflict needs nobody to choose it. A todo that the user has started or blocked meanwhile is theirs.
    fn is_to_run(&self, list: &List, task: &Task) -> bool {
        let todo = self.todo_run.todo_of(list, task);
        task.is_queued()
            && (self.chosen.contains(task.id()) || task.displaced.is_some())
            && todo.is_none_or(|todo| todo.status == PlanStatus::Pending)
    }
}

impl Policy for TodoPolicy<'_> {
    /// Takes in whatever has been edited since the todos were queued.
    fn may_start(&self, run: &Run) -> Result<bool> {
        self.observe(run)?;
        let (list, state) = (List::read(self.todo_run.config)?, run.state()?);
        let stays_open = |other: &&String| {
            let task = state.find(&self.todo_run.id(other));
            list.is_open(other) && !task.is_some_and(|task| self.is_to_run(&list, task))
        };
        let (mut specs, mut edits) = (Vec::new(), Vec::new());
        for task in state.tasks().filter(|task| task.is_queued()) {
            let id = task.id().to_owned();
            if !self.is_to_run(&list, task) {
                edits.push((id, ListEdit::Marked(PlanStatus::Blocked)));
            } else if let Some(todo) = self.todo_run.todo_of(&list, task) {
                specs.push(self.todo_run.spec_of(&list, todo, task.spec.rank)?);
                if let Some(other) = todo.depends.iter().find(stays_open) {
                    edits.push((id, ListEdit::WaitsOn(self.todo_run.id(other))));
                }
            }
        }
        run.take_specs(specs)?;
        run.take_edits(edits)?;
        Ok(true)
    }

    fn guidance(&self, task: &Task) -> Result<String> {
        let TodoRun { run, config, .. } = self.todo_run;
        // However quick its worker is, the todo is seen to start.
        self.observe(run)?;
        let (language, worktree) = (run.state()?.terms.language, run.worktree_of(task).path);
        let todo = self.todo_of(task)?;
        Ok(todo
            .map(|todo| briefing::text(config, &todo, &worktree, language))
            .unwrap_or_default())
    }

    /// All uncommitted prose, since "today's note" names no file; and the documents and tables that the todo names.
    fn uncommitted_notes(&self, task: &Task) -> Result<Vec<String>> {
        let TodoRun { run, config, .. } = self.todo_run;
        let mut named = outputs::mentioned(&self.todo_of(task)?.unwrap_or_default());
        named.retain(|path| paths::is_document_or_data(path) && config.root.join(path).is_file());
        let mut notes = engine::uncommitted(&run.project)?;
        notes.retain(|path| paths::is_prose(path) || named.contains(path));
        if !named.is_empty() {
            // With no rule for what to ignore, this lists the ignored files too.
            let mut untracked = vec!["--literal-pathspecs", "ls-files", "-z", "--others", "--"];
            untracked.extend(named.iter().map(String::as_str));
            notes.extend(run.git().list(&untracked)?);
        }
        notes.retain(|path| {
            let path = config.root.join(path);
            path != config.file && !path.starts_with(history::folder(config))
        });
        Ok(notes)
    }

    fn files_asked_for(&self, task: &Task, changed: &[String]) -> Result<Vec<String>> {
        Ok(outputs::asked_for(
            &self.todo_of(task)?.unwrap_or_default(),
            changed,
        ))
    }

    fn objection(&self, candidate: &Candidate) -> Result<Option<String>> {
        let TodoRun { run, config, .. } = self.todo_run;
        // The user may have cancelled it a moment ago.
        self.observe(run)?;
        // The attempt, and not its commit, which lacks the list if git ignores that.
        if let Some(attempt) = &candidate.task.attempt {
            for Change { path, .. } in run.git().changes(&attempt.base, &attempt.commit)? {
                if config.root.join(&path) == config.file {
                    return Ok(Some(say!(
                        run.state()?.terms.language,
                        "It changes {path}. Undo that: only tao and the user mark todos.",
                        "它改动了 {path}，请撤销这处改动：待办只能由 tao 和用户来标记。"
                    )));
                }
            }
        }
        Ok(None)
    }

    fn observe(&self, _: &Run) -> Result<()> {
        let mut last = self.stamp.lock().unwrap_or_else(PoisonError::into_inner);
        self.todo_run.write_news()?;
        let file = &self.todo_run.config.file;
        if Stamp::of(file) != *last {
            Stamp::wait_until_saved(file);
            *last = Stamp::of(file);
            self.todo_run.notice_closed_todos()?;
        }
        Ok(())
    }
}
