//! The project's todo run, as one list sees it: which task is which todo, and writing what became of each to the list.

use std::io::{self, IsTerminal, Write};
use std::sync::Arc;

use anyhow::Result;

use super::item::{Todo, TodoChange};
use super::list::List;
use super::settings::ListConfig;
use super::{errors, wording};
use crate::engine::{self, ListEdit, ListSync, Run, RunOwner, WorkBranch, list_status};
use crate::model::{Reason, Spec, Stage, State, Statuses, Task, Terms, Workflow};
use crate::plan::PlanStatus;
use crate::report::Entry;
use crate::sys::file::{self, Text};
use crate::sys::git::ChangeKind;
use crate::sys::home;
use crate::workspace::Project;

/// The most paths that are written on a todo.
const MOST_FILES_LISTED: usize = 20;

/// The file in the run's folder that names the first list to use the run.
const FIRST_LIST: &str = "first-list";

pub struct TodoRun<'a> {
    pub(super) run: Run,
    pub(super) config: &'a ListConfig,
    /// A project's lists share one run. The first keeps its IDs there, and the others' get this prefix.
    prefix: String,
    /// The state when this was opened, by which to tell what an answer or a revert has changed.
    pub(super) opened: Arc<State>,
}

/// The list that one of the run's tasks came from.
pub fn list_of(run: &Run, id: &str) -> Result<ListConfig> {
    let name = match id.rsplit_once(':') {
        Some((list, _)) => Some(list.to_owned()),
        None => Text::read_if_present(&run.dir.join(FIRST_LIST))?.map(|first| first.body),
    };
    let root = &run.project.root;
    let file = name.map(|name| root.join(home::expand(name)));
    ListConfig::at(root.clone(), file.as_deref())
}

impl<'a> TodoRun<'a> {
    /// For the user's questions and answers.
    pub fn open(config: &'a ListConfig) -> Result<Self> {
        let mut todo_run = Self::find(config)?.ok_or_else(errors::never_run)?;
        // A sandbox may let this read the journal and not write it.
        let _ = todo_run.notice_closed_todos();
        todo_run.opened = todo_run.run.state()?;
        Ok(todo_run)
    }

    pub(super) fn find(config: &'a ListConfig) -> Result<Option<Self>> {
        match Run::open(&Project::find(&config.root), Workflow::Todo.name())? {
            Some(run) => Self::new(run, config).map(Some),
            None => Ok(None),
        }
    }

    /// Opens the run under `terms`, making it the first time.
    pub(super) fn with_terms(config: &'a ListConfig, mut terms: Terms) -> Result<Self> {
        let project = Project::find(&config.root);
        let first_list =
            Run::journal_path(&project, Workflow::Todo.name()).with_file_name(FIRST_LIST);
        let first = match Text::read_if_present(&first_list)? {
            Some(first) => first.body,
            None => config.short(&config.file),
        };
        let usual = config.short(&config.resolve(&config.settings.file));
        terms.first_list = Some(first).filter(|first| *first != usual);
        let run = engine::open_standing(&project, Workflow::Todo, terms)?;
        if !first_list.exists() {
            file::write(&first_list, config.short(&config.file))?;
        }
        Self::new(run, config)
    }

    fn new(run: Run, config: &'a ListConfig) -> Result<Self> {
        let name = config.short(&config.file);
        let prefix = match Text::read_if_present(&run.dir.join(FIRST_LIST))? {
            Some(first) if first.body != name => format!("{name}:"),
            _ => String::new(),
        };
        Ok(Self {
            opened: run.state()?,
            run,
            config,
            prefix,
        })
    }

    /// A todo's ID in the run.
    pub(super) fn id(&self, todo: &str) -> String {
        format!("{}{todo}", self.prefix)
    }

    /// `None` for a task of another list, or one whose line is gone.
    pub(super) fn todo_of<'l>(&self, list: &'l List, id: &str) -> Option<&'l Todo> {
        list.get(id.strip_prefix(&self.prefix)?).ok()
    }

    /// Gives each task's todo its status and a note.
    pub(super) fn write_back(&self, mut tasks: Vec<&Task>) -> Result<()> {
        tasks.retain(|task| task.id().starts_with(&self.prefix));
        if tasks.is_empty() {
            return Ok(());
        }
        let mut list = List::lock(self.config)?;
        let (mut changes, mut filed) = (Vec::new(), Vec::new());
        for task in tasks {
            if is_settled(task) {
                filed.push(task.id().to_owned());
            }
            if let Some(todo) = self.todo_of(&list, task.id()) {
                changes.push((Some(todo.id.clone()), self.news_for(&list, todo, task)?));
            }
        }
        let before: Vec<_> = list.todos.iter().map(|todo| todo.status).collect();
        list.apply(changes)?;
        for (todo, old_status) in list.todos.iter().zip(before) {
            // Progress, for a person who watches. A closed terminal must not end the run.
            if todo.status != old_status && io::stderr().is_terminal() {
                let _ = writeln!(io::stderr(), "{}", wording::line(todo, list.language));
            }
        }
        ListSync::of(&self.run).mark_filed(filed)
    }

    fn news_for(&self, list: &List, todo: &Todo, task: &Task) -> Result<TodoChange> {
        let language = self.run.state()?.terms.language;
        if is_complete(task) && !task.filed && !todo.status.is_closed() {
            let (listed, why) = (
                as_listed(list, todo, &task.spec)?,
                wording::edited_under_way(language),
            );
            ListSync::of(&self.run).demote_if_edited(task, listed, why)?;
        }
        let state = self.run.state()?;
        let task = if task.is_landed() {
            state.task(task.id())?
        } else {
            task
        };
        let mut change = TodoChange::default();
        if is_settled(task) || matches!(task.stage, Stage::Aside(Reason::Api(_))) {
            change.note = Some(wording::outcome_note(&Entry::new(&state, task), language));
        }
        // A ticked todo whose conflict no worker could resolve is not done any more.
        let is_undone = task.displaced.is_some() && task.needs_a_decision();
        if is_undone && todo.status == PlanStatus::Done {
            change.status = Some(PlanStatus::Blocked);
        }
        // Resolving a conflict lands a finished todo again, and says nothing new of its result.
        let is_told = todo.status.is_closed() && !todo.result.is_empty();
        if task.is_landed() && has_a_result(task) && !is_told {
            let mut made = self.files_made(&state, task)?;
            made.truncate(MOST_FILES_LISTED);
            change.made = Some(made);
            change.result = task.answer.as_ref().map(|answer| {
                if task.is_answer() {
                    answer.text.clone()
                } else {
                    answer.summary().unwrap_or_default()
                }
            });
        }
        // What the user has closed or held meanwhile stays as they left it.
        if todo.status.is_closed() || matches!(task.stage, Stage::Aside(Reason::HeldInPlan)) {
            return Ok(change);
        }
        if task.is_in_hand() || is_complete(task) || (is_settled(task) && !task.is_landed()) {
            change.status = Some(list_status(&Statuses::new(&state), task));
        } else if todo.status == PlanStatus::Running && task.starts > 0 {
            change.status = Some(PlanStatus::Pending);
        }
        Ok(change)
    }

    /// The files that a task has added or changed, in its commits and outside them.
    fn files_made(&self, state: &State, task: &Task) -> Result<Vec<String>> {
        let mut made = task.local_files.clone();
        // A redone task's earlier commits count for as long as they wait to be applied with the last.
        let waiting = state.unapplied().filter(|(id, _)| id == task.id());
        for commit in waiting.map(|(_, commit)| commit).chain(task.commit()) {
            for change in self.run.git().changes(&format!("{commit}^"), commit)? {
                match change.kind {
                    ChangeKind::Deleted => made.remove(&change.path),
                    _ => made.insert(change.path),
                };
            }
        }
        Ok(made.into_iter().collect())
    }

    /// A blocked todo that the user has since ticked or cancelled is no decision any more.
    pub(super) fn notice_closed_todos(&self) -> Result<()> {
        let list = List::in_memory(self.config)?;
        let mut edits = Vec::new();
        for task in self
            .run
            .state()?
            .tasks()
            .filter(|task| task.needs_a_decision())
        {
            if let Some(todo) = self.todo_of(&list, task.id())
                && todo.status.is_closed()
            {
                edits.push((task.id().to_owned(), ListEdit::Marked(todo.status)));
            }
        }
        ListSync::of(&self.run).take_edits(edits).map(drop)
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
        let name = name.strip_prefix(&self.prefix).unwrap_or(name);
        match List::read(self.config)?.get(name) {
            Ok(todo) => Ok(self.id(&todo.id)),
            // A task outlives its line. But one of another list needs that `--file`, so that its list can follow.
            Err(_) if !name.contains(':') && self.opened.find(&self.id(name)).is_some() => {
                Ok(self.id(name))
            }
            Err(error) => Err(error),
        }
    }

    fn how_to_edit_check(&self, name: &str) -> Option<String> {
        Some(self.config.command(&format!("edit {name} --check CMD")))
    }

    fn after_change(&self) -> Result<()> {
        let mut list = List::lock(self.config)?;
        let state = self.run.state()?;
        let (statuses, old_statuses) = (Statuses::new(&state), Statuses::new(&self.opened));
        let mut changes = Vec::new();
        for (old, task) in self.opened.tasks().zip(state.tasks()) {
            let Some(todo) = self.todo_of(&list, task.id()) else {
                continue;
            };
            let (was, is) = (
                list_status(&old_statuses, old),
                list_status(&statuses, task),
            );
            let is_answered = task.words.len() > old.words.len();
            // A dependant goes with the task that was answered, unless the user has marked it themselves.
            let has_moved = was != is && todo.status == was;
            let status = match is {
                PlanStatus::Pending if is_answered || has_moved => is,
                PlanStatus::Blocked if has_moved && was == PlanStatus::Cancelled => is,
                PlanStatus::Cancelled if was != is => is,
                PlanStatus::Done if is_complete(task) && !is_complete(old) => is,
                // Partial work is done only for as long as it is accepted.
                PlanStatus::Done if !is_complete(task) && (is_complete(old) || has_moved) => {
                    PlanStatus::Pending
                }
                _ => continue,
            };
            changes.push((Some(todo.id.clone()), TodoChange::to(status, None)));
        }
        list.apply(changes).map(drop)
    }
}

/// Reads the list, and flags the todos whose work waits on the work branch.
pub fn read_with_unapplied(config: &ListConfig) -> Result<List<'_>> {
    let mut list = List::read(config)?;
    let Some(todo_run) = TodoRun::find(config)? else {
        return Ok(list);
    };
    // A sandbox may let this read the journal and not write it.
    let _ = WorkBranch::of(&todo_run.run).notice_merges();
    let state = todo_run.run.state()?;
    let mut waiting = state.unapplied_tasks();
    waiting.extend(state.displaced().map(|task| &task.spec.id));
    for todo in &mut list.todos {
        todo.unapplied = waiting.contains(&todo_run.id(&todo.id));
    }
    list.apply_command = format!("tao apply --from {}", state.header.branch);
    Ok(list)
}

/// What the list says of a todo now, in the place that `queued` has in the run.
pub(super) fn as_listed(list: &List, todo: &Todo, queued: &Spec) -> Result<Spec> {
    let spec = Spec::new(
        queued.id.clone(),
        &list.plan.tasks[list.position(&todo.id)?],
    );
    Ok(Spec {
        depends: queued.depends.clone(),
        rank: queued.rank,
        // Context files are for reading, and say nothing of what will be touched.
        files: Vec::new(),
        ..spec
    })
}

pub(super) fn is_settled(task: &Task) -> bool {
    matches!(task.stage, Stage::Landed | Stage::Blocked) || task.is_held()
}

fn has_a_result(task: &Task) -> bool {
    task.commit().is_some() || !task.local_files.is_empty() || task.is_answer()
}

/// Whether a task's todo is done: a result has landed, and it is the whole work or the user has accepted it.
pub(super) fn is_complete(task: &Task) -> bool {
    let (Stage::Landed, Some(landing)) = (&task.stage, &task.landing) else {
        return false;
    };
    let is_partial = landing
        .reasons
        .iter()
        .any(|reason| matches!(reason, Reason::Partial(_)));
    has_a_result(task) && (task.accepted || !is_partial)
}
