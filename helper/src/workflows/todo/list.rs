//! The list on disk: read through the plan reader, and changed by byte range under a lock.

use std::collections::HashMap;

use anyhow::{Result, bail};
use jiff::ZonedDateTime;

use super::history::{self, HistoryVerb};
use super::item::{Priority, Todo, TodoChange};
use super::outputs;
use super::settings::ListConfig;
use super::sync::state;
use crate::plan::{self, Lists, Plan, PlanEdit, PlanTask, TaskField, Warning, WarningKind};
use crate::sys::file::{Lock, Text};
use crate::sys::problem::Problem;
use crate::sys::repo::Repo;
use crate::sys::text::{Language, Phrase, clip, one_line, phrase, say};

const LOCK: &str = ".tao-todo.lock";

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

    /// For a command that changes it, unless this is a dry run.
    pub fn lock_unless(is_dry_run: bool, config: &'a ListConfig) -> Result<Self> {
        if is_dry_run {
            Self::in_memory(config)
        } else {
            Self::lock(config)
        }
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
        let Some(Warning { line, .. }) = self.warning(WarningKind::Unclosed) else {
            return Ok(());
        };
        let list = self.config.name();
        bail!(self.bad_layout(phrase!(
            "{list}:{line}: this code fence or comment is never closed, so nothing after it was read",
            "{list}:{line}：这里的代码块或注释没有闭合，后面的内容都没有读到"
        )))
    }

    fn warning(&self, kind: WarningKind) -> Option<&Warning> {
        self.plan
            .warnings
            .iter()
            .find(|warning| warning.kind == kind)
    }

    fn bad_layout(&self, message: Phrase) -> Problem {
        let list = self.config.name();
        Problem::new("layout", message).next(phrase!("edit {list} by hand", "手动编辑 {list}"))
    }

    /// `t1` and `1` both find T001.
    pub fn position(&self, id: &str) -> Result<usize> {
        let id = id.trim();
        let by_number = || {
            let number = history::number(id).or(id.parse().ok())?;
            self.todos
                .iter()
                .position(|todo| history::number(&todo.id) == Some(number))
        };
        let exact = self
            .todos
            .iter()
            .position(|todo| todo.id.eq_ignore_ascii_case(id));
        let Some(position) = exact.or_else(by_number) else {
            let (list, id) = (self.config.name(), clip(id, 40));
            let message = phrase!("{list} has no todo {id}", "{list} 里没有待办 {id}");
            bail!(Problem::new("no_todo", message).next("tao todo list --status all"));
        };
        Ok(position)
    }

    pub fn is_open(&self, id: &str) -> bool {
        self.get(id).is_ok_and(|todo| !todo.status.is_closed())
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
            } else if *owner != index && claim(index) > claim(*owner) {
                unnamed.push(std::mem::replace(owner, index));
            } else if *owner != index {
                unnamed.push(index);
            }
        }
        unnamed.sort_unstable();
        unnamed
    }

    /// The highest number that the list names.
    fn highest(&self) -> u32 {
        let named = self
            .todos
            .iter()
            .flat_map(|todo| todo.depends.iter().chain([&todo.id]));
        named
            .filter_map(|id| history::number(id))
            .max()
            .unwrap_or(0)
    }

    fn new_ids(&self, count: usize) -> Vec<String> {
        // Finding them reads the history.
        if count == 0 {
            return Vec::new();
        }
        let last = self.highest().max(history::highest_number(self.config)) as usize;
        (last + 1..=last + count)
            .map(|number| format!("T{number:03}"))
            .collect()
    }

    fn with_ids(mut self) -> Result<Self> {
        let unnamed = self.unnamed();
        if unnamed.is_empty() {
            return Ok(self);
        }
        let ids = self.new_ids(unnamed.len());
        let mut edit = PlanEdit::new(&self.text.body, &self.plan);
        let (mut entries, by_hand) = (Vec::new(), self.language.pick("by hand", "手动"));
        for (index, id) in unnamed.into_iter().zip(&ids) {
            edit.id(&self.plan.tasks[index], id);
            let title = &self.todos[index].title;
            entries.push(history::entry(
                HistoryVerb::Added,
                id,
                title,
                by_hand,
                self.language,
            ));
        }
        self.read_back(edit.finish())?;
        self.save(&ids, &entries)?;
        Ok(self)
    }

    /// Adds one todo, and returns it with the list's language, which a first todo decides.
    /// Where it can, it reads back only the new lines, which halves the time on a long list.
    pub fn add_one(mut self, change: TodoChange) -> Result<(Todo, Language)> {
        let (change, ids) = (self.checked(change)?, self.new_ids(1));
        let mut edit = PlanEdit::new(&self.text.body, &self.plan);
        let entry = write_new(&mut edit, &ids[0], &change, self.language);
        // Only reading the whole list shows whether it is still within the reader's limits.
        if (1..plan::MAX_TASKS).contains(&self.todos.len())
            && change.depends.is_none()
            && let Some((line, lines)) = edit.lone_item()
            && let Ok((_, mut todos)) = parse(self.config, lines)
            && let Some(mut todo) = todos.pop_if(|todo| change.is_met_by(todo))
        {
            todo.line += line - 1;
            self.text.body = edit.finish();
            self.save(&ids, &[entry])?;
            return Ok((todo, self.language));
        }
        self.apply(Vec::new(), vec![change])?;
        Ok((self.get(&ids[0])?.clone(), self.language))
    }

    /// Changes todos by their IDs and adds new ones, all in one write or not at all. Returns the new IDs.
    pub fn apply(
        &mut self,
        changes: Vec<(String, TodoChange)>,
        additions: Vec<TodoChange>,
    ) -> Result<Vec<String>> {
        if self.todos.is_empty()
            && let Some(title) = additions.first().and_then(|first| first.title.as_ref())
        {
            self.language = self.config.language(title)?;
            if self.is_blank() {
                self.read_back(self.language.pick("# TODO\n", "# 待办\n").to_owned())?;
            }
        }
        let mut edit = PlanEdit::new(&self.text.body, &self.plan);
        let (mut entries, mut wanted) = (Vec::new(), Vec::new());
        for (id, change) in changes {
            let (change, index) = (self.checked(change)?, self.position(&id)?);
            let (task, todo) = (&self.plan.tasks[index], &self.todos[index]);
            let change = change.against(todo);
            if change != TodoChange::default() {
                entries.push(rewrite(&mut edit, task, todo, &change, self.language));
                wanted.push((todo.id.clone(), change));
            }
        }
        // New items come last, after any line added to the item that they follow.
        let ids = self.new_ids(additions.len());
        for (id, change) in ids.iter().zip(additions) {
            let change = self.checked(change)?;
            entries.push(write_new(&mut edit, id, &change, self.language));
            wanted.push((id.clone(), change));
        }
        if entries.is_empty() {
            return Ok(ids);
        }
        // The file is somebody's own, in any layout, so a change is read back before it is saved.
        let count = self.todos.len() + ids.len();
        let had_cycle = self.warning(WarningKind::Cycle).is_some();
        self.read_back(edit.finish())?;
        if !had_cycle {
            self.require_no_cycle()?;
        }
        for (id, change) in wanted {
            if self.todos.len() != count || !self.get(&id).is_ok_and(|todo| change.is_met_by(todo))
            {
                self.require_whole()?;
                let list = self.config.name();
                bail!(self.bad_layout(phrase!(
                    "{list}: its layout has no place for this change to {id}",
                    "{list}：按它现在的格式，无法写入对 {id} 的这项修改"
                )));
            }
        }
        self.save(&ids, &entries)?;
        Ok(ids)
    }

    /// Refuses what cannot be kept, and spells each dependency as its todo does.
    fn checked(&self, mut change: TodoChange) -> Result<TodoChange> {
        if change
            .title
            .as_ref()
            .is_some_and(|title| title.trim().is_empty())
        {
            bail!(Problem::usage(phrase!(
                "a todo needs a title",
                "待办需要一个标题"
            )));
        }
        if let Some(check) = &mut change.check {
            *check = check.trim().to_owned();
            if check.contains(['\n', '\r']) {
                let next = phrase!("join its commands with &&", "用 && 把几条命令连起来");
                bail!(
                    Problem::usage(phrase!("a check is one line", "检查命令只能写一行")).next(next)
                );
            }
        }
        for path in change.outputs.iter_mut().flatten() {
            let Some(inner) = outputs::in_project(&self.config.short(path.as_ref())) else {
                let message = phrase!(
                    "{path} is outside the project, where no worker may write",
                    "{path} 在项目之外，执行者不能写到那里"
                );
                let next = phrase!(
                    "give a path from the project's root",
                    "改用相对于项目根目录的路径"
                );
                bail!(Problem::usage(message).next(next));
            };
            *path = inner;
        }
        if let Some(depends) = &mut change.depends {
            for id in std::mem::take(depends) {
                let id = &self.get(&id)?.id;
                if !depends.contains(id) {
                    depends.push(id.clone());
                }
            }
        }
        Ok(change)
    }

    fn require_no_cycle(&self) -> Result<()> {
        let Some(warning) = self.warning(WarningKind::Cycle) else {
            return Ok(());
        };
        let (_, ids) = warning.message.split_once(": ").unwrap_or_default();
        let message = phrase!(
            "that would make a dependency cycle: {ids}",
            "这样会形成循环依赖：{ids}"
        );
        bail!(Problem::new("cycle", message))
    }

    fn read_back(&mut self, body: String) -> Result<()> {
        (self.plan, self.todos) = parse(self.config, &body)?;
        self.text.body = body;
        Ok(())
    }

    fn save(&self, new_ids: &[String], entries: &[String]) -> Result<()> {
        if self.lock.is_some() {
            if let Some(number) = new_ids.last().and_then(|id| history::number(id)) {
                history::raise_mark(self.config, number)?;
            }
            self.text.write(&self.config.file)?;
            history::append(self.config, entries)?;
        }
        Ok(())
    }
}

fn parse(config: &ListConfig, text: &str) -> Result<(Plan, Vec<Todo>)> {
    let plan = plan::read(text, &config.name(), Lists::Ignore)?;
    let todos = plan.tasks.iter().map(|task| Todo::of(task, text)).collect();
    Ok((plan, todos))
}

/// Returns its entry in the history.
fn write_new(edit: &mut PlanEdit, id: &str, change: &TodoChange, language: Language) -> String {
    let mut change = change.clone();
    change
        .priority
        .take_if(|priority| *priority == Priority::Medium);
    let mut fields = Vec::from_iter(change.fields(edit.language()));
    for (kind, value) in change.own_lines().filter(|(_, value)| !value.is_empty()) {
        fields.push((TaskField::Other, kind.markup(edit.language(), &value)));
    }
    fields.push((TaskField::Created, ZonedDateTime::now().date().to_string()));
    fields.push((TaskField::Notes, change.note.unwrap_or_default()));
    let (title, source) = (
        change.title.unwrap_or_default(),
        change.source.unwrap_or_default(),
    );
    edit.item(id, &title, change.status.unwrap_or_default(), &fields);
    history::entry(HistoryVerb::Added, id, &title, &source, language)
}

/// Returns its entry in the history.
fn rewrite(
    edit: &mut PlanEdit,
    task: &PlanTask,
    todo: &Todo,
    change: &TodoChange,
    language: Language,
) -> String {
    let mut remarks = Vec::new();
    let mut remark_on = |key: &str, value: &str| {
        let value = if value.is_empty() {
            language.pick("none", "无")
        } else {
            value
        };
        remarks.push(say!(language, "{key}: {value}", "{key}：{value}"));
    };
    if let Some(title) = &change.title {
        edit.title(task, title);
        remark_on(language.pick("was", "原标题"), &todo.title);
    }
    for (field, value) in change.fields(edit.language()) {
        edit.set(task, field, &value);
        remark_on(field.key(language), &value);
    }
    for (kind, value) in change.own_lines() {
        kind.set(edit, task, &value);
        remark_on(kind.key(language), &clip(&value, 400));
    }
    if let Some(status) = change.status
        && !edit.status(task, status)
    {
        edit.add(task, TaskField::Status, status.name());
    }
    if let Some(note) = &change.note {
        edit.add(task, TaskField::Notes, note);
        remarks.push(note.clone());
    }
    let verb = change
        .status
        .map_or(HistoryVerb::Edited, HistoryVerb::Marked);
    let title = change.title.as_ref().unwrap_or(&todo.title);
    let remark = one_line(&remarks.join(language.pick("; ", "；")));
    history::entry(verb, &todo.id, title, &clip(&remark, 2000), language)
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
