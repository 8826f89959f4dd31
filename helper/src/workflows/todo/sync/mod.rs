//! Two-way sync with one list in Apple Reminders.
//!
//! It may die at any call. So the state says what is about to be sent before it is sent, an added reminder names its
//! todo, and an added todo names its reminder.

mod reconcile;
mod remindctl;
mod state;

use std::collections::HashSet;
use std::fmt;

use anyhow::{Result, bail};
use jiff::Timestamp;
use serde::Serialize;

use super::list::{self, List};
use super::{Place, Todo, history};
use crate::plan::{PlanStatus, WarningKind};
use crate::sys::problem::Problem;
use crate::sys::text::{clip, counted, one_line};
use reconcile::{Sides, Work, marker, reconcile};
use remindctl::{Remindctl, Reminder};
use state::{Link, State, Values};

pub const STATE: &str = ".sync_state.json";

#[derive(Debug, Clone, Copy)]
pub struct Options {
    /// Change nothing in Reminders.
    pub pull: bool,
    pub dry_run: bool,
}

#[derive(Debug, Default, Serialize)]
pub struct Synced {
    /// False where there is no `remindctl`.
    pub available: bool,
    pub list: String,
    pub dry_run: bool,
    pub pulled: Vec<Crossing>,
    pub pushed: Vec<Crossing>,
    pub warnings: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Crossing {
    pub id: String,
    pub title: String,
    pub change: Crossed,
}

#[derive(Debug, Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Crossed {
    Added,
    Edited,
    Completed,
    Reopened,
    Cancelled,
}

pub fn sync(place: &Place, options: Options) -> Result<Synced> {
    let name = &place.settings.reminders_list;
    let mut synced = Synced {
        list: name.clone(),
        dry_run: options.dry_run,
        ..Synced::default()
    };
    let Some(remindctl) = Remindctl::find(name) else {
        return Ok(synced);
    };
    synced.available = true;
    let _one_sync = (!options.dry_run)
        .then(|| list::take_lock(place, ".tao-todo-sync.lock"))
        .transpose()?;
    let mut state = State::load(place)?;
    let before = state.clone();
    let start_again = format!(
        "or delete {} to start again",
        place.short(&place.beside(STATE))
    );

    // Reminders is read first, so that the list is locked only for a moment.
    let listed = remindctl.reminders()?;
    let has_list = listed.is_some();
    if !has_list && state.links.iter().any(|link| link.reminder.is_some()) {
        let message =
            format!("Reminders no longer has the list \"{name}\", so nothing was changed");
        bail!(Problem::new("reminders_list", message).next(format!("restore it, {start_again}")));
    }
    let mut reminders = listed.unwrap_or_default();
    let deleted = account_for_absent(&remindctl, &state, &mut reminders, &mut synced.warnings)?;

    let saved_at = place
        .file
        .metadata()
        .and_then(|file| file.modified())
        .ok()
        .and_then(|time| Timestamp::try_from(time).ok());
    let mut list = if options.dry_run {
        List::rehearse(place)?
    } else {
        List::lock(place)?
    };
    if let Some(unclosed) = list
        .plan
        .warnings
        .iter()
        .find(|warning| warning.kind == WarningKind::Unclosed)
    {
        bail!(Problem::new("layout", unclosed.to_string()));
    }
    if list.is_blank() && !state.links.is_empty() {
        let message = format!(
            "{} is missing or empty, so nothing was changed",
            place.short(&place.file)
        );
        bail!(Problem::new("no_file", message).next(format!("restore it, {start_again}")));
    }
    let changed_at = |todo: Option<&Todo>| {
        let edited = todo.and_then(|todo| history::edited_at(place, todo, before.synced));
        edited.or(saved_at).unwrap_or_default()
    };
    let project = one_line(&place.root.file_name().unwrap_or_default().to_string_lossy());
    let todos = list.todos.clone();
    let sides = Sides {
        todos: &todos,
        reminders: &reminders,
        deleted: &deleted,
        project: &project,
        changed_at: &changed_at,
        turned_back_at: &|todo| history::turned_back_at(place, todo, before.synced),
    };
    let mut work = reconcile(&mut state, &sides);
    synced.pulled = pull(&mut list, &mut state, &work)?;
    drop(list);

    if options.pull {
        (work.pushes, work.spares) = Default::default();
    }
    for (link, values) in &work.pushes {
        let link = &mut state.links[*link];
        let change = match (link.reminder.is_some(), link.agreed.closed, values.closed) {
            (false, ..) => Crossed::Added,
            (_, false, true) => Crossed::Completed,
            (_, true, false) => Crossed::Reopened,
            _ => Crossed::Edited,
        };
        synced.pushed.push(Crossing {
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
        state.save(place)?;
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
        state.save(place)?;
        outcome?;
    }
    Ok(synced)
}

/// Whether this todo's ID was last synced with its title.
pub(super) fn knows(place: &Place, todo: &Todo) -> bool {
    let is_its = |link: &Link| link.todo == todo.id && link.agreed.has_title(&todo.title);
    State::load(place).is_ok_and(|state| state.links.iter().any(is_its))
}

/// Asks after each linked reminder that the listing lacks. Adds those that were moved, and returns those deleted.
fn account_for_absent(
    remindctl: &Remindctl,
    state: &State,
    reminders: &mut Vec<Reminder>,
    warnings: &mut Vec<String>,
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
            warnings.push(
                "Reminders listed nothing, which may be a fault, so no todo was cancelled"
                    .to_owned(),
            );
            break;
        }
        match remindctl.look_up(id)? {
            Some(moved) => reminders.push(moved),
            None => deleted.extend([id.clone()]),
        }
    }
    Ok(deleted)
}

fn pull(list: &mut List, state: &mut State, work: &Work) -> Result<Vec<Crossing>> {
    let edits = work
        .pulls
        .iter()
        .map(|(todo, change)| (Some(todo.id.clone()), change.clone()));
    let steps: Vec<_> = edits
        .chain(
            work.new_todos
                .iter()
                .map(|(_, change)| (None, change.clone())),
        )
        .collect();
    let ids = list.apply(steps.clone())?;
    for ((reminder, _), id) in work.new_todos.iter().zip(&ids[work.pulls.len()..]) {
        state
            .links
            .push(Link::new(id, Some(&reminder.id), reminder.values()));
    }
    let crossing = |((old, change), id): (list::Step, String)| {
        let change = match (old, change.status) {
            (None, _) => Crossed::Added,
            (_, Some(PlanStatus::Done)) => Crossed::Completed,
            (_, Some(PlanStatus::Cancelled)) => Crossed::Cancelled,
            (_, Some(_)) => Crossed::Reopened,
            (_, None) => Crossed::Edited,
        };
        Ok(Crossing {
            title: list.get(&id)?.title.clone(),
            id,
            change,
        })
    };
    steps.into_iter().zip(ids).map(crossing).collect()
}

fn push(
    remindctl: &Remindctl,
    state: &mut State,
    work: &Work,
    notes: &dyn Fn(&str) -> String,
) -> Result<()> {
    work.spares
        .iter()
        .try_for_each(|spare| remindctl.delete(&spare.id))?;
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

impl fmt::Display for Synced {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.available {
            return f.write_str("not synced: remindctl is not installed (macOS: brew install steipete/tap/remindctl)");
        }
        let verb = if self.dry_run { "would sync" } else { "synced" };
        writeln!(
            f,
            "{verb} with \"{}\": {} here, {} there",
            self.list,
            counted(self.pulled.len(), "change"),
            self.pushed.len()
        )?;
        for (side, crossings) in [("here", &self.pulled), ("there", &self.pushed)] {
            for Crossing { id, title, change } in crossings.iter().take(20) {
                writeln!(
                    f,
                    "{} {side}: {id} {}",
                    format!("{change:?}").to_lowercase(),
                    clip(&one_line(title), 80)
                )?;
            }
        }
        self.warnings
            .iter()
            .try_for_each(|warning| writeln!(f, "warning: {warning}"))
    }
}
