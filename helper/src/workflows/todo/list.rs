//! The list on disk: read through the plan reader, and changed by byte range under a lock.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, bail};
use jiff::ZonedDateTime;

use super::history::{self, HistoryLine, HistoryVerb};
use super::item::{Priority, Todo, TodoChange};
use super::settings::ListConfig;
use super::sync::state;
use super::{errors, outputs};
use crate::plan::{self, Lists, Plan, PlanEdit, TaskField, Warning, WarningKind};
use crate::sys::file::{Lock, Text};
use crate::sys::repo::Repo;
use crate::sys::text::{Language, clip, one_line, say};

const LOCK: &str = ".tao-todo.lock";

/// A change to the todo with this ID or, without one, a new todo.
pub type ListChange = (Option<String>, TodoChange);

pub struct List<'a> {
    pub config: &'a ListConfig,
    text: Text,
    pub plan: Plan,
    /// In step with the plan's tasks.
    pub todos: Vec<Todo>,
    pub language: Language,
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
        let latest_titles: String = todos
            .iter()
            .rev()
            .take(50)
            .map(|todo| &*todo.title)
            .collect();
        Ok(Self {
            language: config.language(&latest_titles)?,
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

    /// A code fence or comment that is never closed hides the rest of the list.
    pub fn require_whole(&self) -> Result<()> {
        self.require_closed_fences(&self.plan)
    }

    fn require_closed_fences(&self, plan: &Plan) -> Result<()> {
        match warning(plan, WarningKind::Unclosed) {
            Some(fence) => bail!(errors::unclosed_fence(&self.name(), fence.line)),
            None => Ok(()),
        }
    }

    pub fn name(&self) -> String {
        self.config.short(&self.config.file)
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
            .ok_or_else(|| errors::no_todo(&self.name(), id).into())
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
                verb: HistoryVerb::Added,
                id,
                title,
                remark: self.language.pick("by hand", "手动").to_owned(),
            });
        }
        let body = edit.finish();
        let (plan, todos) = parse(self.config, &body)?;
        self.save(body, plan, todos, &entries)?;
        Ok(self)
    }

    /// Adds one todo, and returns it with the list's language, which a first todo decides.
    /// Where it can, it reads back only the new lines, which halves the time on a long list.
    pub fn add_one(mut self, change: TodoChange) -> Result<(Todo, Language)> {
        let (change, id) = (
            self.checked(change)?,
            self.new_ids().next().unwrap_or_default(),
        );
        let mut edit = PlanEdit::new(&self.text.body, &self.plan);
        let entry = write_new(&mut edit, &id, &change);
        // Only reading the whole list shows whether it is still within the reader's limits.
        let is_ordinary =
            (1..plan::MAX_TASKS).contains(&self.todos.len()) && change.depends.is_none();
        let read_back = edit
            .lone_item()
            .filter(|_| is_ordinary)
            .and_then(|(line, lines)| {
                let todo = parse(self.config, lines).ok()?.1.pop()?;
                Some(Todo {
                    line: todo.line + line - 1,
                    ..todo
                })
                .filter(|todo| change.is_met_by(todo))
            });
        let Some(todo) = read_back else {
            self.apply(vec![(None, change)])?;
            return Ok((self.get(&id)?.clone(), self.language));
        };
        self.text.body = edit.finish();
        self.write(&[entry]).map(|()| (todo, self.language))
    }

    /// Takes all the changes in one write, or none of them. Returns the ID that each one touched.
    pub fn apply(&mut self, changes: Vec<ListChange>) -> Result<Vec<String>> {
        if self.todos.is_empty()
            && let Some((
                None,
                TodoChange {
                    title: Some(title), ..
                },
            )) = changes.first()
        {
            self.language = self.config.language(title)?;
            if self.is_blank() {
                self.text.body = self.language.pick("# TODO\n", "# 待办\n").to_owned();
                (self.plan, self.todos) = parse(self.config, &self.text.body)?;
            }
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
                entries.push(rewrite(&mut edit, task, todo, &change, self.language));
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
            bail!(errors::no_title());
        }
        if change
            .check
            .as_ref()
            .is_some_and(|check| check.trim().contains(['\n', '\r']))
        {
            bail!(errors::check_of_several_lines());
        }
        for path in change.outputs.iter_mut().flatten() {
            let short = self.config.short(path.as_ref());
            *path = outputs::in_project(&short)
                .ok_or_else(|| errors::output_outside_the_project(path))?;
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
        if let Some(cycle) = warning(plan, WarningKind::Cycle)
            && warning(&self.plan, WarningKind::Cycle).is_none()
        {
            bail!(errors::cycle(cycle));
        }
        for (id, change) in wanted {
            let todo = todos.iter().rfind(|todo| todo.id == id);
            if todos.len() != count || todo.is_none_or(|todo| !change.is_met_by(todo)) {
                self.require_closed_fences(plan)?;
                bail!(errors::no_place_for_change(&self.name(), &id));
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
            history::append(self.config, self.language, entries)?;
        }
        Ok(())
    }
}

fn parse(config: &ListConfig, text: &str) -> Result<(Plan, Vec<Todo>)> {
    let plan = plan::read(text, &config.short(&config.file), Lists::Ignore)?;
    let todos = plan.tasks.iter().map(|task| Todo::of(task, text)).collect();
    Ok((plan, todos))
}

fn warning(plan: &Plan, kind: WarningKind) -> Option<&Warning> {
    plan.warnings.iter().find(|warning| warning.kind == kind)
}

fn write_new(edit: &mut PlanEdit, id: &str, change: &TodoChange) -> HistoryLine {
    let title = change.title.clone().unwrap_or_default();
    let mut fields = change.fields(edit.language());
    fields.retain(|(field, _)| {
        *field != TaskField::Priority || change.priority != Some(Priority::Medium)
    });
    for (kind, value) in change.own_lines() {
        if !value.is_empty() {
            fields.push((TaskField::Other, kind.markup(edit, &value)));
        }
    }
    fields.push((TaskField::Created, ZonedDateTime::now().date().to_string()));
    if let Some(note) = &change.note {
        fields.push((TaskField::Notes, note.clone()));
    }
    edit.item(id, &title, change.status.unwrap_or_default(), &fields);
    HistoryLine {
        verb: HistoryVerb::Added,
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
    language: Language,
) -> HistoryLine {
    let mut remarks = Vec::new();
    if let Some(title) = &change.title {
        edit.title(task, title);
        let old = &todo.title;
        remarks.push(say!(language, "was: {old}", "原标题：{old}"));
    }
    let mut remark_on = |key: &str, value: &str| {
        let value = if value.is_empty() {
            language.pick("none", "无")
        } else {
            value
        };
        remarks.push(say!(language, "{key}: {value}", "{key}：{value}"));
    };
    for (field, value) in change.fields(edit.language()) {
        edit.set(task, field, &value);
        remark_on(field.key(language), &value);
    }
    for (kind, value) in change.own_lines() {
        kind.set(edit, task, &value);
        remark_on(kind.key(language), &clip(&value, 400));
    }
    let verb = match change.status {
        None => HistoryVerb::Edited,
        Some(status) => {
            if !edit.status(task, status) {
                edit.add(task, TaskField::Status, status.name());
            }
            HistoryVerb::Marked(status)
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
        remark: clip(&one_line(&remarks.join(language.pick("; ", "；"))), 2000).into_owned(),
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
