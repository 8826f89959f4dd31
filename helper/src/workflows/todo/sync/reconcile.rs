//! Deciding what each side must do to agree with the other. Nothing here reads or writes.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;

use super::remindctl::Reminder;
use super::state::{Link, SyncState, Values};
use crate::plan::PlanStatus;
use crate::sys::text::{Language, clip, one_line, say};
use crate::workflows::todo::item::{Priority, REMINDERS, Todo, TodoChange};

/// What both sides hold.
pub struct Sides<'a> {
    pub todos: &'a [Todo],
    /// The list's reminders, then any linked ones that were moved to other lists.
    pub reminders: &'a [Reminder],
    /// Reminders that are known to be gone. One that is merely absent is left alone.
    pub deleted: &'a HashSet<String>,
    /// Names this project in the notes of the reminders that it adds.
    pub project: &'a str,
    /// For the notes that say why a todo changed.
    pub language: Language,
    /// When the file was last saved, which dates every change that no command made.
    pub saved_at: Timestamp,
    pub edited_at: &'a dyn Fn(&Todo) -> Option<Timestamp>,
    /// When a todo that was closed and reopened since the last sync, or the reverse, came back to where it was.
    pub turned_back_at: &'a dyn Fn(&Todo) -> Option<Timestamp>,
}

#[derive(Default)]
pub struct SyncPlan<'a> {
    /// Changes to todos, by ID.
    pub pulls: Vec<(String, TodoChange)>,
    pub new_todos: Vec<(&'a Reminder, TodoChange)>,
    /// Links, by their place in the state, and what their reminders must come to say.
    pub pushes: Vec<(usize, Values)>,
    /// Reminders that an interrupted sync added twice.
    pub spares: Vec<&'a Reminder>,
}

impl Sides<'_> {
    /// An added reminder's notes. Their first line finds it again if the sync dies before saving its ID.
    pub fn notes_for(&self, id: &str) -> String {
        let todo = self.todos.iter().find(|todo| todo.id == id);
        let description = todo.map_or("", |todo| &todo.description).replace('\0', "");
        format!("tao: {} {id}\n\n{description}", self.project)
            .trim_end()
            .to_owned()
    }
}

fn marked(reminder: &Reminder) -> Option<(&str, &str)> {
    reminder
        .notes
        .lines()
        .find_map(|line| line.strip_prefix("tao: ")?.trim_end().rsplit_once(' '))
}

pub fn reconcile<'a>(state: &mut SyncState, sides: &Sides<'a>) -> SyncPlan<'a> {
    let mut work = SyncPlan::default();
    let todos: HashMap<_, _> = sides.todos.iter().map(|todo| (&*todo.id, todo)).collect();
    let reminders: HashMap<_, _> = sides
        .reminders
        .iter()
        .map(|reminder| (&*reminder.id, reminder))
        .collect();
    let linked: HashSet<_> = state
        .links
        .iter()
        .filter_map(|link| link.reminder.as_deref())
        .collect();
    let mut free: Vec<_> = sides
        .reminders
        .iter()
        .filter(|reminder| !linked.contains(&*reminder.id))
        .collect();
    for link in &mut state.links {
        recover(link, sides, &reminders, &mut free, &mut work.spares);
    }
    pair(state, sides, &mut free);

    let mut links = Vec::new();
    for mut link in std::mem::take(&mut state.links) {
        let todo = todos.get(&*link.todo).copied();
        let reminder = link
            .reminder
            .as_deref()
            .and_then(|id| reminders.get(id).copied());
        let is_deleted = link.reminder.iter().any(|id| sides.deleted.contains(id));
        if let Some(reminder) = reminder {
            settle(&mut link, reminder);
        }
        let wanted = match (todo, reminder) {
            (Some(todo), Some(reminder)) => merge(&mut link, todo, reminder, sides, &mut work),
            // Its line is gone. The reminder is let go if it is completed, or was changed after that.
            (None, Some(reminder))
                if reminder.is_completed
                    || (reminder.values() != link.agreed
                        && reminder.last_modified_date > Some(sides.saved_at)) =>
            {
                state.past.insert(reminder.id.clone());
                free.push(reminder);
                continue;
            }
            (None, Some(reminder)) => {
                link.agreed = reminder.values();
                Some(Values {
                    closed: true,
                    ..reminder.values()
                })
            }
            (Some(todo), None) if is_deleted && link.agreed.closed && !todo.status.is_closed() => {
                continue;
            }
            (Some(todo), None) if is_deleted => {
                if !todo.status.is_closed() {
                    let note = say!(
                        sides.language,
                        "its reminder was deleted",
                        "对应的提醒已被删除"
                    );
                    work.pulls.push((
                        todo.id.clone(),
                        TodoChange::to(PlanStatus::Cancelled, Some(note)),
                    ));
                }
                state.past.insert(todo.id.clone());
                continue;
            }
            (None, None) if is_deleted => continue,
            (_, None) if link.reminder.is_some() => None,
            // The add was cut short. A listing with anything in it shows that it never happened.
            (_, None) if !sides.reminders.is_empty() && link.retried.is_none() => continue,
            (Some(todo), None) => {
                link.retried = Some(link.agreed.clone());
                Some(Values::of(todo))
            }
            (None, None) if sides.reminders.is_empty() => None,
            (None, None) => continue,
        };
        if let Some(values) = wanted {
            work.pushes.push((links.len(), values));
        }
        links.push(link);
    }
    state.links = links;
    add_missing(state, sides, free, &mut work);
    work
}

/// Finds a link's reminder when its ID was never saved or has changed, and notices one that was added twice.
fn recover<'a>(
    link: &mut Link,
    sides: &Sides,
    reminders: &HashMap<&str, &'a Reminder>,
    free: &mut Vec<&'a Reminder>,
    spares: &mut Vec<&'a Reminder>,
) {
    let mut own = link
        .reminder
        .as_deref()
        .and_then(|id| reminders.get(id).copied());
    let is_ours = |reminder: &&Reminder| marked(reminder) == Some((sides.project, &link.todo));
    if own.is_none() {
        let is_alike =
            |reminder: &&Reminder| marked(reminder).is_none() && reminder.values() == link.agreed;
        own = free
            .iter()
            .position(is_ours)
            .or_else(|| free.iter().position(is_alike))
            .map(|at| free.remove(at));
    }
    while let (Some(kept), Some(added)) = (own, &link.retried)
        && let Some(at) = free.iter().position(is_ours)
    {
        if free[at].values() == *added {
            spares.push(free.remove(at));
        } else if kept.values() == link.agreed || link.sent.as_ref() == Some(&kept.values()) {
            // The user has worked with the other one, so that is the one to keep.
            spares.push(kept);
            (own, link.agreed, link.sent) = (Some(free.remove(at)), added.clone(), None);
        } else {
            break;
        }
    }
    if let Some(own) = own {
        link.reminder = Some(own.id.clone());
    }
}

/// Links the todos and reminders that are already each other's: by the todo's source, or else by title.
fn pair(state: &mut SyncState, sides: &Sides, free: &mut Vec<&Reminder>) {
    let linked: HashSet<_> = state.links.iter().map(|link| link.todo.clone()).collect();
    let mut titles: Vec<_> = free
        .iter()
        .map(|reminder| one_line(&reminder.title))
        .collect();
    for todo in sides.todos.iter().filter(|todo| !linked.contains(&todo.id)) {
        let (here, title) = (Values::of(todo), one_line(&todo.title));
        let by_source = free
            .iter()
            .position(|reminder| todo.origin.as_ref() == Some(&reminder.id));
        let by_title = || {
            free.iter().zip(&titles).position(|(reminder, theirs)| {
                *theirs == title
                    && match marked(reminder) {
                        Some(mark) if mark == (sides.project, &todo.id) => true,
                        _ => !reminder.is_completed && !here.closed,
                    }
            })
        };
        if let Some(at) = by_source.or_else(by_title) {
            let (reminder, _) = (free.remove(at), titles.remove(at));
            // With nothing to compare with, completion on either side holds, and so does a stated priority.
            let mut agreed = reminder.values();
            (agreed.closed, agreed.priority) = (false, Priority::Medium);
            state
                .links
                .push(Link::new(&todo.id, Some(&reminder.id), agreed));
        }
    }
}

/// Counts as agreed whatever part of an unconfirmed edit did arrive.
fn settle(link: &mut Link, reminder: &Reminder) {
    let (Some(sent), there) = (link.sent.take(), reminder.values()) else {
        return;
    };
    let agreed = &mut link.agreed;
    if there.has_title(&sent.title) {
        agreed.title = sent.title;
    }
    if there.priority == sent.priority {
        agreed.priority = sent.priority;
    }
    if there.closed == sent.closed {
        agreed.closed = sent.closed;
    }
}

/// Takes each field from the side that changed it, or from the later where both did. Returns what to push.
fn merge(
    link: &mut Link,
    todo: &Todo,
    reminder: &Reminder,
    sides: &Sides,
    work: &mut SyncPlan,
) -> Option<Values> {
    let (here, there, agreed) = (Values::of(todo), reminder.values(), &link.agreed);
    let theirs_wins = |changed_here: bool, changed_there: bool| {
        changed_there
            && (!changed_here
                || reminder.last_modified_date > (sides.edited_at)(todo).or(Some(sides.saved_at)))
    };
    let mut change = TodoChange::default();
    let mut merged = here.clone();
    let is_retitled = !there.has_title(&agreed.title)
        && !there.has_title(&here.title)
        && !there.title.trim().is_empty();
    if theirs_wins(!here.has_title(&agreed.title), is_retitled) {
        merged.title = there.title.trim().to_owned();
        change.title = Some(merged.title.clone());
    }
    if here.priority != there.priority
        && theirs_wins(
            here.priority != agreed.priority,
            there.priority != agreed.priority,
        )
    {
        (merged.priority, change.priority) = (there.priority, Some(there.priority));
    }
    let is_done_after_all =
        todo.status == PlanStatus::Cancelled && theirs_wins(true, there.closed && !agreed.closed);
    let is_turned_there = here.closed != there.closed && there.closed != agreed.closed;
    if is_done_after_all
        || (is_turned_there && (sides.turned_back_at)(todo) <= reminder.last_modified_date)
    {
        let (status, note) = if there.closed {
            (
                PlanStatus::Done,
                say!(
                    sides.language,
                    "completed in Reminders",
                    "已在提醒事项里完成"
                ),
            )
        } else {
            (
                PlanStatus::Pending,
                say!(
                    sides.language,
                    "reopened in Reminders",
                    "已在提醒事项里重新打开"
                ),
            )
        };
        merged.closed = there.closed;
        change.status = Some(status);
        change.note = Some(note);
    }
    if change != TodoChange::default() {
        work.pulls.push((todo.id.clone(), change));
    }
    link.agreed = there;
    (merged != link.agreed).then_some(merged)
}

/// Gives each side what only the other has. What was closed before the first sync stays where it is.
fn add_missing<'a>(
    state: &mut SyncState,
    sides: &Sides<'a>,
    free: Vec<&'a Reminder>,
    work: &mut SyncPlan<'a>,
) {
    let mut dealt_with: HashSet<_> = state.links.iter().map(|link| link.todo.clone()).collect();
    dealt_with.extend(work.pulls.iter().map(|(id, _)| id.clone()));
    for todo in sides
        .todos
        .iter()
        .filter(|todo| !dealt_with.contains(&todo.id))
    {
        let is_old = state.is_new || state.past.contains(&todo.id);
        if todo.status == PlanStatus::Cancelled || (todo.status == PlanStatus::Done && is_old) {
            state.past.insert(todo.id.clone());
        } else if todo.source != REMINDERS
            || !sides.reminders.is_empty()
            || state.past.contains(&todo.id)
        {
            state.past.remove(&todo.id);
            work.pushes.push((state.links.len(), Values::of(todo)));
            state.links.push(Link::new(
                &todo.id,
                None,
                Values {
                    closed: false,
                    ..Values::of(todo)
                },
            ));
        }
    }
    for reminder in free {
        let predates = reminder
            .creation_date
            .is_some_and(|created| created.as_second() < state.since.as_second());
        let is_foreign = marked(reminder).is_some_and(|(project, _)| project != sides.project);
        if reminder.is_completed && (state.is_new || predates || state.past.contains(&reminder.id))
        {
            if !predates {
                state.past.insert(reminder.id.clone());
            }
        } else if !is_foreign && !reminder.title.trim().is_empty() {
            state.past.remove(&reminder.id);
            let notes: Vec<_> = reminder
                .notes
                .lines()
                .filter(|line| !line.starts_with("tao: "))
                .collect();
            let change = TodoChange {
                title: Some(reminder.title.clone()),
                status: reminder.is_completed.then_some(PlanStatus::Done),
                priority: Some(reminder.values().priority),
                description: Some(clip(notes.join("\n").trim(), 4000).into_owned()),
                source: Some(format!("{REMINDERS} {}", reminder.id)),
                ..TodoChange::default()
            };
            work.new_todos.push((reminder, change));
        }
    }
}
