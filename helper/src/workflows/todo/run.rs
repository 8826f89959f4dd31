//! The project's todo run, as one list sees it: which task is which todo, and keeping the two in step.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use anyhow::{Result, bail};

use super::item::Todo;
use super::list::List;
use super::settings::ListConfig;
use super::{news, wording};
use crate::engine::{self, ListEdit, Run, RunLock, RunOwner, WorkBranch};
use crate::model::{Spec, State, Task, Terms, Workflow};
use crate::plan::PlanStatus;
use crate::sys::file::{self, Text};
use crate::sys::home;
use crate::sys::problem::Problem;
use crate::sys::text::{phrase, say};
use crate::workspace::Project;

pub struct TodoRun<'a> {
    pub(super) run: Run,
    pub(super) config: &'a ListConfig,
    /// A project's lists share one run. The first keeps its IDs there, and the others' get this prefix.
    prefix: String,
}

/// The file that names the first list to use the run.
fn first_list_file(project: &Project) -> PathBuf {
    Run::journal_path(project, Workflow::Todo.name()).with_file_name("first-list")
}

fn first_list(project: &Project) -> Result<Option<String>> {
    Ok(Text::read_if_present(&first_list_file(project))?.map(|text| text.body))
}

/// The list that one of the run's tasks came from.
pub fn list_of(run: &Run, id: &str) -> Result<ListConfig> {
    let named = id.rsplit_once(':').map(|(list, _)| list.to_owned());
    let root = &run.project.root;
    let file = named
        .or(first_list(&run.project)?)
        .map(|name| root.join(home::expand(name)));
    ListConfig::at(root.clone(), file.as_deref())
}

impl<'a> TodoRun<'a> {
    /// For the user's questions and answers.
    pub fn open(config: &'a ListConfig) -> Result<Self> {
        let Some(todo_run) = Self::find(config)? else {
            let message = phrase!("no todo has been run yet", "还没有执行过待办");
            bail!(Problem::new("no_run", message).next("tao todo run"));
        };
        Ok(todo_run)
    }

    /// Also catches up with what has happened since the last command, such as a conflict that `tao apply` has queued.
    pub(super) fn find(config: &'a ListConfig) -> Result<Option<Self>> {
        let Some(run) = Run::open(&Project::find(&config.root), Workflow::Todo.name())? else {
            return Ok(None);
        };
        let todo_run = Self::new(run, config)?;
        // A sandbox may let this read the journal and not write it.
        let _ = WorkBranch::of(&todo_run.run).notice_merges();
        // A driver does this itself, and another checkout's copy of the list is not the one that the run follows.
        if !todo_run.run.is_locked(RunLock::Driver) && todo_run.run.project.root == config.root {
            let _ = todo_run
                .write_news()
                .and_then(|()| todo_run.notice_closed_todos());
        }
        Ok(Some(todo_run))
    }

    /// Opens the run under `terms`, making it the first time.
    pub(super) fn with_terms(config: &'a ListConfig, mut terms: Terms) -> Result<Self> {
        let project = Project::find(&config.root);
        let first = first_list(&project)?.unwrap_or(config.name());
        let usual = config.short(&config.resolve(&config.settings.file));
        terms.first_list = (first != usual).then(|| first.clone());
        let run = engine::open_standing(&project, Workflow::Todo, terms)?;
        file::write(&first_list_file(&project), first)?;
        Self::new(run, config)
    }

    fn new(run: Run, config: &'a ListConfig) -> Result<Self> {
        let prefix = match first_list(&run.project)? {
            Some(first) if first != config.name() => config.name() + ":",
            _ => String::new(),
        };
        Ok(Self {
            run,
            config,
            prefix,
        })
    }

    /// A todo's ID in the run.
    pub(super) fn id(&self, todo: &str) -> String {
        format!("{}{todo}", self.prefix)
    }

    /// A task's ID in the list; `None` if it is another list's.
    fn own_id<'t>(&self, id: &'t str) -> Option<&'t str> {
        id.strip_prefix(&self.prefix).filter(|id| !id.contains(':'))
    }

    fn own_tasks<'s>(&self, state: &'s State) -> impl Iterator<Item = &'s Task> {
        state
            .tasks()
            .filter(|task| self.own_id(task.id()).is_some())
    }

    /// `None` for a task of another list, or one whose line is gone.
    pub(super) fn todo_of<'l>(&self, list: &'l List, task: &Task) -> Option<&'l Todo> {
        list.get(self.own_id(task.id())?).ok()
    }

    /// What the list says of a todo now.
    pub(super) fn spec_of(&self, list: &List, todo: &Todo, rank: usize) -> Result<Spec> {
        let state = self.run.state()?;
        let mut depends = Vec::new();
        for other in &todo.depends {
            let id = self.id(other);
            // One that the user has closed holds nothing back, and has no work to build on.
            if list.is_open(other) || state.find(&id).is_some_and(Task::is_landed) {
                depends.push(id);
            }
        }
        Ok(Spec {
            depends,
            rank,
            // Context files are for reading, and say nothing of what will be touched.
            files: Vec::new(),
            ..Spec::new(
                self.id(&todo.id),
                &list.plan.tasks[list.position(&todo.id)?],
            )
        })
    }

    /// Tells each todo what has become of its task since it was last told.
    pub(super) fn write_news(&self) -> Result<()> {
        if !self.own_tasks(&*self.run.state()?).any(news::has_news) {
            return Ok(());
        }
        let mut list = List::lock(self.config)?;
        self.demote_edited(&list)?;
        let state = self.run.state()?;
        let (mut changes, mut filed, mut marked) = (Vec::new(), Vec::new(), Vec::new());
        for task in self.own_tasks(&state).filter(|task| news::has_news(task)) {
            filed.push((task, news::status(task)));
            if let Some(todo) = self.todo_of(&list, task) {
                let change = news::change(&self.run, &state, task, todo)?;
                if change.status.is_some_and(|status| status != todo.status) {
                    marked.push(todo.id.clone());
                }
                changes.push((todo.id.clone(), change));
            }
        }
        list.apply(changes, Vec::new())?;
        // Progress, for a person who watches a run. A closed terminal must not end it.
        if io::stderr().is_terminal() && self.run.is_locked(RunLock::Driver) {
            for id in marked {
                let _ = writeln!(
                    io::stderr(),
                    "{}",
                    wording::line(list.get(&id)?, list.language)
                );
            }
        }
        self.run.mark_filed(&filed)
    }

    /// Work that has just landed is only part of its todo, if that was edited after its worker began.
    fn demote_edited(&self, list: &List) -> Result<()> {
        let state = self.run.state()?;
        for task in state.tasks() {
            if task.filed_as == Some(PlanStatus::Running)
                && news::is_complete(task)
                && task.conflicts.is_none()
                && let Some(todo) = self.todo_of(list, task)
                && !todo.status.is_closed()
            {
                let listed = Spec {
                    depends: task.spec.depends.clone(),
                    ..self.spec_of(list, todo, task.spec.rank)?
                };
                let why = say!(
                    state.terms.language,
                    "The todo was edited after its worker began.",
                    "开工之后，这条待办又被修改过。"
                );
                self.run.demote_if_edited(task, listed, why)?;
            }
        }
        Ok(())
    }

    /// A todo that the user has closed leaves the queue and is no decision any more. Cancelling one also ends its worker.
    pub(super) fn notice_closed_todos(&self) -> Result<()> {
        let state = self.run.state()?;
        let is_open = |task: &&Task| !task.is_landed() && !news::status(task).is_closed();
        let open: Vec<&Task> = self.own_tasks(&state).filter(is_open).collect();
        if open.is_empty() {
            return Ok(());
        }
        let list = List::in_memory(self.config)?;
        let mut edits = Vec::new();
        for task in open {
            let mark = match self.todo_of(&list, task).map(|todo| todo.status) {
                // An answer has just opened it again.
                _ if task.is_queued() && news::has_news(task) => continue,
                Some(PlanStatus::Done) if !task.is_in_hand() => PlanStatus::Done,
                Some(PlanStatus::Cancelled) => PlanStatus::Cancelled,
                None if !task.needs_a_decision() => PlanStatus::Cancelled,
                _ => continue,
            };
            edits.push((task.id().to_owned(), ListEdit::Marked(mark)));
        }
        self.run.take_edits(edits)
    }
}

impl RunOwner for TodoRun<'_> {
    fn run(&self) -> &Run {
        &self.run
    }

    fn resume_command(&self) -> Option<String> {
        Some(self.config.command("run"))
    }

    fn task_id(&self, name: &str) -> Result<String> {
        let name = self.own_id(name).unwrap_or(name);
        // A task outlives its line. But one of another list needs that `--file`, so that its list can follow.
        if !name.contains(':') && self.run.state()?.find(&self.id(name)).is_some() {
            return Ok(self.id(name));
        }
        Ok(self.id(&List::read(self.config)?.get(name)?.id))
    }

    fn how_to_edit_check(&self, name: &str) -> Option<String> {
        Some(self.config.command(&format!("edit {name} --check CMD")))
    }

    fn after_change(&self) -> Result<()> {
        self.write_news()
    }
}

/// Reads the list, with each todo's commit and whether its work waits on the work branch.
pub fn read_with_unapplied(config: &ListConfig) -> Result<List<'_>> {
    let todo_run = TodoRun::find(config)?;
    let mut list = List::read(config)?;
    if let Some(todo_run) = todo_run {
        let state = todo_run.run.state()?;
        let waiting = state.unapplied_tasks();
        for todo in &mut list.todos {
            let id = todo_run.id(&todo.id);
            todo.unapplied = waiting.contains(&id);
            todo.commit = state.find(&id).and_then(Task::commit).cloned();
        }
        list.apply_command = format!("tao apply --from {}", state.header.branch);
    }
    Ok(list)
}
