//! The list on disk: read through the plan reader, and changed by byte range under a lock.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, bail};
use jiff::ZonedDateTime;

use super::history::{self, HistoryLine};
use super::item::{Priority, Todo, TodoChange};
use super::settings::ListConfig;
use super::sync::state;
use crate::plan::{self, Lists, Plan, PlanEdit, TaskField, WarningKind};
use crate::sys::file::{Lock, Text};
use crate::sys::problem::Problem;
use crate::sys::repo::Repo;
use crate::sys::text::{Language, clip, one_line};

const LOCK: &str = ".tao-todo.lock";

/// A change to the todo with this ID or, without one, a new todo.
pub type ListChange = (Option<String>, TodoChange);

pub struct List<'a> {
    pub config: &'a ListConfig,
    text: Text,
    pub plan: Plan,
    /// In step with the plan's tasks.
    pub todos: Vec<Todo>,
    /// How to bring in the work of the todos that are not yet applied.
    pub apply_command: String,
    /// Without it, changes stay in memory.
    lock: Option<Lock>,
}

impl<'a> List<'a> {
    /// For reading. It writes only when a line that a person added needs an ID, or brings a new one.
    pub fn read(config: &'a ListConfig) -> Result<Self> {
        let list = Self::load(config, None)?;
        if !list.unnamed().is_empty() {
            return Self::lock(config).map(|list| Self { lock: None, ..list });
        }
        if list.highest() > history::mark(config) {
            // A list that cannot be written can still be read.
            let _ = Self::lock(config);
        }
        Ok(list)
    }

    /// For changing. Other writers wait until this is dropped.
    pub fn lock(config: &'a ListConfig) -> Result<Self> {
        let list = Self::load(config, Some(take_lock(config, LOCK)?))?;
        history::raise_mark(config, list.highest())?;
        list.with_ids()
    }

    /// Nothing is ever written, as for a dry run.
    pub fn in_memory(config: &'a ListConfig) -> Result<Self> {
        Self::load(config, None)?.with_ids()
    }

    fn load(config: &'a ListConfig, lock: Option<Lock>) -> Result<Self> {
        let text = Text::read_if_present(&config.file)?.unwrap_or_default();
        let (plan, todos) = parse(config, &text.body)?;
        Ok(Self {
            config,
            text,
            plan,
            todos,
            apply_command: String::new(),
            lock,
        })
    }

    /// Whether there is no file, or nothing in it.
    pub fn is_blank(&self) -> bool {
        self.text.body.trim().is_empty()
    }

    pub fn language(&self) -> Language {
        self.config.settings.language.unwrap_or_else(|| {
            Language::of(
                &self
                    .todos
                    .iter()
                    .rev()
                    .take(50)
                    .map(|todo| &*todo.title)
                    .collect::<String>(),
            )
        })
    }

    /// `t1` and `1` both find T001.
    pub fn position(&self, id: &str) -> Result<usize> {
        let id = id.trim();
        let number = history::number(id).or(id.parse().ok());
        let exact = self
            .todos
            .iter()
            .position(|todo| todo.id.eq_ignore_ascii_case(id));
        exact
            .or_else(|| {
                self.todos
                    .iter()
                    .position(|todo| number.is_some() && history::number(&todo.id) == number)
            })
            .ok_or_else(|| {
                let message = format!(
                    "{} has no todo {}",
                    self.config.short(&self.config.file),
                    clip(id, 40)
                );
                Problem::new("no_todo", message)
                    .next("tao todo list --status all")
                    .into()
            })
    }

    pub fn get(&self, id: &str) -> Result<&Todo> {
        Ok(&self.todos[self.position(id)?])
    }

    /// The todos that have no ID, or one that is another line's. Between equal claims, the earlier line keeps it.
    fn unnamed(&self) -> Vec<usize> {
        let claim = |index: usize| {
            let todo = &self.todos[index];
            (
                history::knows(self.config, todo),
                state::knows(self.config, todo),
                todo.created.is_some(),
            )
        };
        let (mut owners, mut unnamed) = (HashMap::with_capacity(self.todos.len()), Vec::new());
        for (index, todo) in self.todos.iter().enumerate() {
            let owner = owners.entry(todo.id.to_ascii_lowercase()).or_insert(index);
            if todo.id.is_empty() {
                unnamed.push(index);
            } else if *owner != index {
                unnamed.push(if claim(index) > claim(*owner) {
                    std::mem::replace(owner, index)
                } else {
                    index
                });
            }
        }
        unnamed.sort_unstable();
        unnamed
    }

    /// The highest number that the list names.
    fn highest(&self) -> u64 {
        let named = self
            .todos
            .iter()
            .flat_map(|todo| todo.depends.iter().chain([&todo.id]));
        named
            .filter_map(|id| history::number(id))
            .max()
            .unwrap_or(0)
    }

    fn new_ids(&self) -> impl Iterator<Item = String> + use<> {
        (self.highest().max(history::highest_number(self.config)) + 1..)
            .map(|number| format!("T{number:03}"))
    }

    fn with_ids(mut self) -> Result<Self> {
        let unnamed = self.unnamed();
        if unnamed.is_empty() {
            return Ok(self);
        }
        let mut edit = PlanEdit::new(&self.text.body, &self.plan);
        let mut entries = Vec::new();
        for (index, id) in unnamed.into_iter().zip(self.new_ids()) {
            edit.id(&self.plan.tasks[index], &id);
            let title = self.todos[index].title.clone();
            entries.push(HistoryLine {
                verb: history::ADDED,
                id,
                title,
                remark: "by hand".to_owned(),
            });
        }
        let body = edit.finish();
        let (plan, todos) = parse(self.config, &body)?;
        self.save(body, plan, todos, &entries)?;
        Ok(self)
    }

    /// Adds one todo. Where it can, it reads back only the new lines, which halves the time on a long list.
    pub fn add_one(mut self, change: TodoChange) -> Result<Todo> {
        let (change, id) = (
            self.checked(change)?,
            self.new_ids().next().unwrap_or_default(),
        );
        let mut edit = PlanEdit::new(&self.text.body, &self.plan);
        let entry = write_new(&mut edit, &id, &change);
        let read_back = edit.lone_item().and_then(|(line, lines)| {
            let todo = parse(self.config, lines).ok()?.1.pop()?;
            Some(Todo {
                line: todo.line + line - 1,
                ..todo
            })
            .filter(|todo| change.is_met_by(todo))
        });
        let Some(todo) = read_back else {
            self.apply(vec![(None, change)])?;
            return self.get(&id).cloned();
        };
        self.text.body = edit.finish();
        self.write(&[entry]).map(|()| todo)
    }

    /// Takes all the changes in one write, or none of them. Returns the ID that each one touched.
    pub fn apply(&mut self, changes: Vec<ListChange>) -> Result<Vec<String>> {
        if self.is_blank()
            && let Some((
                None,
                TodoChange {
                    title: Some(title), ..
                },
            )) = changes.first()
        {
            let language = self.config.settings.language.unwrap_or(Language::of(title));
            self.text.body = language.pick("# TODO\n", "# 待办\n").to_owned();
            (self.plan, self.todos) = parse(self.config, &self.text.body)?;
        }
        // Finding the next ID reads the history, so it waits until one is needed.
        let mut new_ids = None;
        let mut edit = PlanEdit::new(&self.text.body, &self.plan);
        let (mut ids, mut entries, mut wanted, mut added) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (id, change) in changes {
            let change = self.checked(change)?;
            let Some(id) = id else {
                let id = new_ids
                    .get_or_insert_with(|| self.new_ids())
                    .next()
                    .unwrap_or_default();
                ids.push(id.clone());
                added.push((id, change));
                continue;
            };
            let index = self.position(&id)?;
            let (task, todo) = (&self.plan.tasks[index], &self.todos[index]);
            ids.push(todo.id.clone());
            let change = change.against(todo);
            if change != TodoChange::default() {
                entries.push(rewrite(&mut edit, task, todo, &change));
                wanted.push((todo.id.clone(), change));
            }
        }
        // New items come last, after any line added to the item that they follow.
        let count = self.todos.len() + added.len();
        for (id, change) in added {
            entries.push(write_new(&mut edit, &id, &change));
            wanted.push((id, change));
        }
        if !entries.is_empty() {
            let body = edit.finish();
            let (plan, todos) = parse(self.config, &body)?;
            self.verify(&plan, &todos, count, wanted)?;
            self.save(body, plan, todos, &entries)?;
        }
        Ok(ids)
    }

    /// Refuses what cannot be kept, and spells each dependency as its todo does.
    fn checked(&self, mut change: TodoChange) -> Result<TodoChange> {
        if change
            .title
            .as_ref()
            .is_some_and(|title| title.trim().is_empty())
        {
            bail!(Problem::new(Problem::USAGE, "a todo needs a title"));
        }
        if change
            .check
            .as_ref()
            .is_some_and(|check| check.trim().contains(['\n', '\r']))
        {
            bail!(
                Problem::new(Problem::USAGE, "a check is one line")
                    .next("join its commands with &&")
            );
        }
        if let Some(depends) = &mut change.depends {
            let mut seen = HashSet::new();
            *depends = depends
                .iter()
                .map(|id| Ok(self.get(id)?.id.clone()))
                .collect::<Result<_>>()?;
            depends.retain(|id| seen.insert(id.clone()));
        }
        Ok(change)
    }

    /// The file is somebody's own, in any layout, so a change is read back before it is saved.
    fn verify(
        &self,
        plan: &Plan,
        todos: &[Todo],
        count: usize,
        wanted: Vec<(String, TodoChange)>,
    ) -> Result<()> {
        let cycle = |plan: &Plan| {
            plan.warnings
                .iter()
                .find(|warning| warning.kind == WarningKind::Cycle)
                .cloned()
        };
        if let (None, Some(cycle)) = (cycle(&self.plan), cycle(plan)) {
            bail!(Problem::new(
                "cycle",
                format!("that would make a {}", cycle.message)
            ));
        }
        for (id, change) in wanted {
            let todo = todos.iter().rfind(|todo| todo.id == id);
            if todos.len() != count || todo.is_none_or(|todo| !change.is_met_by(todo)) {
                let name = self.config.short(&self.config.file);
                let unclosed = plan
                    .warnings
                    .iter()
                    .find(|warning| warning.kind == WarningKind::Unclosed);
                let message = unclosed.map_or(
                    format!("{name}: its layout has no place for this change to {id}"),
                    ToString::to_string,
                );
                bail!(Problem::new("layout", message).next(format!("edit {name} by hand")));
            }
        }
        Ok(())
    }

    fn save(
        &mut self,
        body: String,
        plan: Plan,
        todos: Vec<Todo>,
        entries: &[HistoryLine],
    ) -> Result<()> {
        (self.text.body, self.plan, self.todos) = (body, plan, todos);
        self.write(entries)
    }

    fn write(&self, entries: &[HistoryLine]) -> Result<()> {
        if self.lock.is_some() {
            let highest = entries
                .iter()
                .filter_map(|entry| history::number(&entry.id))
                .max();
            history::raise_mark(self.config, highest.unwrap_or(0))?;
            self.text.write(&self.config.file)?;
            history::append(self.config, &ZonedDateTime::now(), entries)?;
        }
        Ok(())
    }
}

fn parse(config: &ListConfig, text: &str) -> Result<(Plan, Vec<Todo>)> {
    let plan = plan::read(text, &config.short(&config.file), Lists::Ignore)?;
    let todos = plan.tasks.iter().map(|task| Todo::of(task, text)).collect();
    Ok((plan, todos))
}

fn write_new(edit: &mut PlanEdit, id: &str, change: &TodoChange) -> HistoryLine {
    let title = change.title.clone().unwrap_or_default();
    let mut fields = change.fields();
    fields.retain(|(field, _)| {
        *field != TaskField::Priority || change.priority != Some(Priority::Medium)
    });
    fields.push((TaskField::Created, ZonedDateTime::now().date().to_string()));
    if let Some(note) = &change.note {
        fields.push((TaskField::Notes, note.clone()));
    }
    edit.item(id, &title, change.status.unwrap_or_default(), &fields);
    HistoryLine {
        verb: history::ADDED,
        id: id.to_owned(),
        title,
        remark: change.source.clone().unwrap_or_default(),
    }
}

fn rewrite(
    edit: &mut PlanEdit,
    task: &plan::PlanTask,
    todo: &Todo,
    change: &TodoChange,
) -> HistoryLine {
    let mut remarks = Vec::new();
    if let Some(title) = &change.title {
        edit.title(task, title);
        remarks.push(format!("was: {}", todo.title));
    }
    for (field, value) in change.fields() {
        edit.set(task, field, &value);
        remarks.push(format!(
            "{}: {}",
            field.key(),
            if value.is_empty() { "none" } else { &value }
        ));
    }
    let verb = match change.status {
        None => history::EDITED,
        Some(status) => {
            if !edit.status(task, status) {
                edit.add(task, TaskField::Status, status.name());
            }
            history::verb(status)
        }
    };
    if let Some(note) = &change.note {
        edit.add(task, TaskField::Notes, note);
        remarks.push(note.clone());
    }
    let title = change.title.as_ref().unwrap_or(&todo.title).clone();
    HistoryLine {
        verb,
        id: todo.id.clone(),
        title,
        remark: clip(&one_line(&remarks.join("; ")), 2000).into_owned(),
    }
}

/// Waits for a lock beside the list. The first one hides tao's side files from git.
pub fn take_lock(config: &ListConfig, name: &str) -> Result<Lock> {
    let path = config.beside(name);
    let is_first = !path.exists();
    let lock = Lock::wait(&path)?;
    if is_first && let Some(repo) = path.parent().and_then(Repo::find) {
        // A sandbox may forbid this, and the list works without it.
        let _ = repo.exclude(".tao-todo*");
        let _ = repo.exclude(state::STATE);
    }
    Ok(lock)
}
