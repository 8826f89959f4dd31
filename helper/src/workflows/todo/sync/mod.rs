//! Two-way sync with one list in Apple Reminders.
//!
//! It may die at any call. So the state says what is about to be sent before it is sent, an added reminder names its
//! todo, and an added todo names its reminder.

mod reconcile;
pub(super) mod refusal;
mod remindctl;
pub(super) mod state;

use std::collections::HashSet;
use std::time::UNIX_EPOCH;

use anyhow::{Result, bail};
use jiff::Timestamp;
use reconcile::{Sides, SyncPlan, reconcile};
use remindctl::{Remindctl, Reminder};
use serde::Serialize;
use state::{Link, STATE, SyncState};

use super::history;
use super::item::Todo;
use super::list::{self, List};
use super::settings::ListConfig;
use crate::plan::PlanStatus;
use crate::sys::problem::Problem;
use crate::sys::text::{Language, Phrase, one_line, phrase};

#[derive(Clone, Copy)]
pub struct SyncOptions {
    /// Change nothing in Reminders.
    pub pull: bool,
    pub dry_run: bool,
    /// Nobody is watching, so a failure is shown as a notice.
    pub is_scheduled: bool,
}

#[derive(Default, Serialize)]
pub struct Synced {
    /// False where there is no `remindctl`.
    pub available: bool,
    pub list: String,
    pub dry_run: bool,
    pub pulled: Vec<SyncedChange>,
    pub pushed: Vec<SyncedChange>,
    pub warnings: Vec<Phrase>,
    #[serde(skip)]
    pub language: Language,
}

#[derive(Serialize)]
pub struct SyncedChange {
    pub id: String,
    pub title: String,
    pub change: SyncedChangeKind,
}

#[derive(Clone, Copy, Serialize)]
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
            let message = phrase!("remindctl is not installed", "没有安装 remindctl");
            bail!(Problem::new("remindctl", message).next("brew install steipete/tap/remindctl"));
        }
        return Ok(synced);
    };
    synced.available = true;
    let take_lock = || list::take_lock(config, ".tao-todo-sync.lock");
    let _one_sync = (!options.dry_run).then(take_lock).transpose()?;
    let mut state = SyncState::load(config)?;
    let before = state.clone();

    // Reminders is read first, so that the list is locked only for a moment.
    let listed = remindctl.reminders()?;
    let has_list = listed.is_some();
    if !has_list && state.links.iter().any(|link| link.reminder.is_some()) {
        let message = phrase!(
            "Reminders no longer has the list \"{name}\", so nothing was changed",
            "提醒事项里找不到列表“{name}”了，这次没有做任何改动"
        );
        bail!(Problem::new("reminders_list", message).next(restore_or_start_again(config)));
    }
    let mut reminders = listed.unwrap_or_default();
    let deleted = account_for_absent(&remindctl, &state, &mut reminders, &mut synced.warnings)?;

    let modified = config.file.metadata().and_then(|file| file.modified());
    let saved_at = Timestamp::try_from(modified.unwrap_or(UNIX_EPOCH))?;
    let mut list = List::lock_unless(options.dry_run, config)?;
    list.require_whole()?;
    if list.is_blank() && !state.links.is_empty() {
        let file = config.name();
        let message = phrase!(
            "{file} is missing or empty, so nothing was changed",
            "{file} 不存在或是空的，这次没有做任何改动"
        );
        bail!(Problem::new("no_file", message).next(restore_or_start_again(config)));
    }
    let sides = Sides {
        todos: &list.todos.clone(),
        reminders: &reminders,
        deleted: &deleted,
        project: &one_line(
            &config
                .root
                .file_name()
                .unwrap_or_default()
                .to_string_lossy(),
        ),
        language: list.language,
        saved_at,
        edited_at: &|todo| history::edited_at(config, todo, before.synced),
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
        if !has_list {
            remindctl.create_list()?;
        }
        let outcome = push(&remindctl, &mut state, &work, &sides);
        state.save(config)?;
        outcome?;
    }
    Ok(synced)
}

fn restore_or_start_again(config: &ListConfig) -> Phrase {
    let file = config.short(&config.beside(STATE));
    phrase!(
        "restore it, or delete {file} to start again",
        "把它恢复回来，或者删除 {file} 重新开始同步"
    )
}

/// Asks after each linked reminder that the listing lacks. Adds those that were moved, and returns those deleted.
fn account_for_absent(
    remindctl: &Remindctl,
    state: &SyncState,
    reminders: &mut Vec<Reminder>,
    warnings: &mut Vec<Phrase>,
) -> Result<HashSet<String>> {
    let listed: HashSet<_> = reminders.iter().map(|it| it.id.clone()).collect();
    let mut deleted = HashSet::new();
    for id in state.links.iter().flat_map(|link| &link.reminder) {
        // A failed fetch is reported as an empty list.
        if listed.is_empty() {
            warnings.push(phrase!(
                "Reminders listed nothing, which may be a fault, so no todo was cancelled",
                "提醒事项返回了空列表，可能是读取出错，所以没有取消任何待办"
            ));
            break;
        }
        if !listed.contains(id) {
            match remindctl.look_up(id)? {
                Some(moved) => reminders.push(moved),
                None => deleted.extend([id.clone()]),
            }
        }
    }
    Ok(deleted)
}

fn pull(list: &mut List, state: &mut SyncState, work: &SyncPlan) -> Result<Vec<SyncedChange>> {
    let (reminders, additions): (Vec<&Reminder>, _) = work.new_todos.iter().cloned().unzip();
    let new_ids = list.apply(work.pulls.clone(), additions)?;
    let mut pulled = Vec::new();
    let mut note = |id: &str, change| {
        let Todo { id, title, .. } = list.get(id)?.clone();
        pulled.push(SyncedChange { id, title, change });
        anyhow::Ok(())
    };
    for (id, change) in &work.pulls {
        note(
            id,
            match change.status {
                Some(PlanStatus::Done) => SyncedChangeKind::Completed,
                Some(PlanStatus::Cancelled) => SyncedChangeKind::Cancelled,
                Some(_) => SyncedChangeKind::Reopened,
                None => SyncedChangeKind::Edited,
            },
        )?;
    }
    for (reminder, id) in reminders.into_iter().zip(&new_ids) {
        state
            .links
            .push(Link::new(id, Some(&reminder.id), reminder.values()));
        note(id, SyncedChangeKind::Added)?;
    }
    Ok(pulled)
}

fn push(
    remindctl: &Remindctl,
    state: &mut SyncState,
    work: &SyncPlan,
    sides: &Sides,
) -> Result<()> {
    for spare in &work.spares {
        remindctl.delete(&spare.id)?;
    }
    for (link, values) in &work.pushes {
        let link = &mut state.links[*link];
        let id = match &link.reminder {
            Some(id) => id,
            None => link.reminder.insert(
                remindctl
                    .add(&link.agreed, &sides.notes_for(&link.todo))?
                    .id,
            ),
        };
        if link.agreed != *values {
            remindctl.edit(id, &link.agreed, values)?;
        }
        (link.agreed, link.sent) = (values.clone(), None);
    }
    Ok(())
}
