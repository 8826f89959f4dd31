//! Two-way sync with one list in Apple Reminders.
//!
//! It may die at any call. So the state says what is about to be sent before it is sent, an added reminder names its
//! todo, and an added todo names its reminder.

mod reconcile;
pub(super) mod refusal;
mod remindctl;
pub(super) mod state;

use std::collections::HashSet;

use anyhow::{Result, bail};
use jiff::Timestamp;
use reconcile::{Sides, SyncPlan, marker, reconcile};
use remindctl::{Remindctl, Reminder};
use serde::{Serialize, Serializer};
use state::{Link, STATE, SyncState, Values};

use super::item::Todo;
use super::list::{self, List};
use super::settings::ListConfig;
use super::{errors, history};
use crate::plan::PlanStatus;
use crate::sys::text::{Language, Phrase, one_line, phrase};

#[derive(Debug, Clone, Copy)]
pub struct SyncOptions {
    /// Change nothing in Reminders.
    pub pull: bool,
    pub dry_run: bool,
    /// Nobody is watching, so a failure is shown as a notice.
    pub is_scheduled: bool,
}

#[derive(Debug, Default, Serialize)]
pub struct Synced {
    /// False where there is no `remindctl`.
    pub available: bool,
    pub list: String,
    pub dry_run: bool,
    pub pulled: Vec<SyncedChange>,
    pub pushed: Vec<SyncedChange>,
    #[serde(serialize_with = "in_english")]
    pub warnings: Vec<Phrase>,
    #[serde(skip)]
    pub language: Language,
}

fn in_english<S: Serializer>(phrases: &[Phrase], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(phrases.iter().map(|phrase| &phrase.english))
}

#[derive(Debug, Serialize)]
pub struct SyncedChange {
    pub id: String,
    pub title: String,
    pub change: SyncedChangeKind,
}

#[derive(Debug, Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum SyncedChangeKind {
    Added,
    Edited,
    Completed,
    Reopened,
    Cancelled,
}

pub fn sync(config: &ListConfig, options: SyncOptions) -> Result<Synced> {
    let outcome = exchange(config, options);
    // A sync by hand says nothing of the scheduled one, which has its own access to Reminders.
    if options.is_scheduled {
        match &outcome {
            Ok(_) => refusal::clear(config),
            Err(error) => refusal::report(config, error)?,
        }
    }
    outcome
}

fn exchange(config: &ListConfig, options: SyncOptions) -> Result<Synced> {
    let name = &config.settings.reminders_list;
    let mut synced = Synced {
        list: name.clone(),
        dry_run: options.dry_run,
        language: List::in_memory(config)?.language,
        ..Synced::default()
    };
    let Some(remindctl) = Remindctl::find(name) else {
        // Where the list has never been synced, there is no sync to miss.
        if options.is_scheduled && config.beside(STATE).exists() {
            bail!(errors::no_remindctl());
        }
        return Ok(synced);
    };
    synced.available = true;
    let _one_sync = if options.dry_run {
        None
    } else {
        Some(list::take_lock(config, ".tao-todo-sync.lock")?)
    };
    let mut state = SyncState::load(config)?;
    let before = state.clone();
    let state_file = config.short(&config.beside(STATE));

    // Reminders is read first, so that the list is locked only for a moment.
    let listed = remindctl.reminders()?;
    let has_list = listed.is_some();
    if !has_list && state.links.iter().any(|link| link.reminder.is_some()) {
        bail!(errors::reminders_list_is_gone(name, &state_file));
    }
    let mut reminders = listed.unwrap_or_default();
    let deleted = account_for_absent(&remindctl, &state, &mut reminders, &mut synced.warnings)?;

    let saved_at = config
        .file
        .metadata()
        .and_then(|file| file.modified())
        .ok()
        .and_then(|time| Timestamp::try_from(time).ok());
    let mut list = if options.dry_run {
        List::in_memory(config)?
    } else {
        List::lock(config)?
    };
    list.require_whole()?;
    if list.is_blank() && !state.links.is_empty() {
        bail!(errors::list_is_gone(&list.name(), &state_file));
    }
    let changed_at = |todo: Option<&Todo>| {
        let edited = todo.and_then(|todo| history::edited_at(config, todo, before.synced));
        edited.or(saved_at).unwrap_or_default()
    };
    let project = one_line(
        &config
            .root
            .file_name()
            .unwrap_or_default()
            .to_string_lossy(),
    );
    let todos = list.todos.clone();
    let sides = Sides {
        todos: &todos,
        reminders: &reminders,
        deleted: &deleted,
        project: &project,
        language: list.language,
        changed_at: &changed_at,
        turned_back_at: &|todo| history::turned_back_at(config, todo, before.synced),
    };
    let mut work = reconcile(&mut state, &sides);
    synced.pulled = pull(&mut list, &mut state, &work)?;
    synced.language = list.language;
    drop(list);

    if options.pull {
        (work.pushes, work.spares) = Default::default();
    }
    for (link, values) in &work.pushes {
        let link = &mut state.links[*link];
        let change = match (link.reminder.is_some(), link.agreed.closed, values.closed) {
            (false, ..) => SyncedChangeKind::Added,
            (_, false, true) => SyncedChangeKind::Completed,
            (_, true, false) => SyncedChangeKind::Reopened,
            _ => SyncedChangeKind::Edited,
        };
        synced.pushed.push(SyncedChange {
            id: link.todo.clone(),
            title: values.title.clone(),
            change,
        });
        link.sent = Some(values.clone());
    }
    if options.dry_run {
        return Ok(synced);
    }
    if state != before || state.is_new {
        state.synced = Timestamp::now();
        state.save(config)?;
    }
    if !work.pushes.is_empty() || !work.spares.is_empty() {
        let notes = |id: &str| {
            let description = todos
                .iter()
                .find(|todo| todo.id == id)
                .map_or("", |todo| &todo.description);
            format!(
                "{}\n\n{}",
                marker(&project, id),
                description.replace('\0', "")
            )
            .trim_end()
            .to_owned()
        };
        let outcome = if has_list {
            Ok(())
        } else {
            remindctl.create_list()
        };
        let outcome = outcome.and_then(|()| push(&remindctl, &mut state, &work, &notes));
        state.save(config)?;
        outcome?;
    }
    Ok(synced)
}

/// Asks after each linked reminder that the listing lacks. Adds those that were moved, and returns those deleted.
fn account_for_absent(
    remindctl: &Remindctl,
    state: &SyncState,
    reminders: &mut Vec<Reminder>,
    warnings: &mut Vec<Phrase>,
) -> Result<HashSet<String>> {
    let listed: HashSet<_> = reminders
        .iter()
        .map(|reminder| reminder.id.clone())
        .collect();
    let absent = state
        .links
        .iter()
        .filter_map(|link| link.reminder.as_ref())
        .filter(|id| !listed.contains(*id));
    let mut deleted = HashSet::new();
    for id in absent {
        // A failed fetch is reported as an empty list.
        if listed.is_empty() {
            warnings.push(phrase!(
                "Reminders listed nothing, which may be a fault, so no todo was cancelled",
                "提醒事项返回了空列表，可能是读取出错，所以没有取消任何待办"
            ));
            break;
        }
        match remindctl.look_up(id)? {
            Some(moved) => reminders.push(moved),
            None => deleted.extend([id.clone()]),
        }
    }
    Ok(deleted)
}

fn pull(list: &mut List, state: &mut SyncState, work: &SyncPlan) -> Result<Vec<SyncedChange>> {
    let (mut changes, mut kinds) = (Vec::new(), Vec::new());
    for (todo, change) in &work.pulls {
        changes.push((Some(todo.id.clone()), change.clone()));
        kinds.push(match change.status {
            Some(PlanStatus::Done) => SyncedChangeKind::Completed,
            Some(PlanStatus::Cancelled) => SyncedChangeKind::Cancelled,
            Some(_) => SyncedChangeKind::Reopened,
            None => SyncedChangeKind::Edited,
        });
    }
    for (_, change) in &work.new_todos {
        changes.push((None, change.clone()));
        kinds.push(SyncedChangeKind::Added);
    }
    let ids = list.apply(changes)?;
    for ((reminder, _), id) in work.new_todos.iter().zip(&ids[work.pulls.len()..]) {
        state
            .links
            .push(Link::new(id, Some(&reminder.id), reminder.values()));
    }
    let mut pulled = Vec::new();
    for (id, change) in ids.into_iter().zip(kinds) {
        let title = list.get(&id)?.title.clone();
        pulled.push(SyncedChange { id, title, change });
    }
    Ok(pulled)
}

fn push(
    remindctl: &Remindctl,
    state: &mut SyncState,
    work: &SyncPlan,
    notes: &dyn Fn(&str) -> String,
) -> Result<()> {
    for spare in &work.spares {
        remindctl.delete(&spare.id)?;
    }
    for (link, values) in &work.pushes {
        let link = &mut state.links[*link];
        let id = match &link.reminder {
            Some(id) => id,
            None => link
                .reminder
                .insert(remindctl.add(&link.agreed, &notes(&link.todo))?.id),
        };
        if link.agreed != *values {
            remindctl.edit(id, &link.agreed, values)?;
        }
        (link.agreed, link.sent) = (Values::clone(values), None);
    }
    Ok(())
}
