//! What `list`, `show`, `remind` and the commands that change a todo answer.

use std::collections::HashSet;

use jiff::ZonedDateTime;
use jiff::civil::Date;
use serde::Serialize;

use super::item::Todo;
use super::list::List;
use super::sync::refusal;
use crate::plan::{PlanStatus, Warning};
use crate::sys::text::Language;

/// How many lines a list shows when no status is asked for.
const USUAL_LINES: usize = 100;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Filter {
    All,
    /// Pending, running or blocked, or done and not yet applied
    Open,
    Pending,
    #[value(aliases = ["in_progress", "in-progress"])]
    Running,
    #[value(alias = "completed")]
    Done,
    Blocked,
    #[value(alias = "canceled")]
    Cancelled,
}

impl Filter {
    pub fn status(self) -> Option<PlanStatus> {
        match self {
            Self::All | Self::Open => None,
            Self::Pending => Some(PlanStatus::Pending),
            Self::Running => Some(PlanStatus::Running),
            Self::Done => Some(PlanStatus::Done),
            Self::Blocked => Some(PlanStatus::Blocked),
            Self::Cancelled => Some(PlanStatus::Cancelled),
        }
    }

    fn admits(self, todo: &Todo) -> bool {
        match self {
            Self::All => true,
            Self::Open => !todo.status.is_closed() || todo.unapplied,
            _ => self.status() == Some(todo.status),
        }
    }
}

#[derive(Serialize)]
pub struct Listing<'a> {
    /// In the file's order.
    pub tasks: Vec<&'a Todo>,
    pub file: String,
    /// How many todos have work that `tao apply` would bring in.
    pub unapplied: usize,
    pub next: Option<&'a str>,
    pub warnings: &'a [Warning],
    /// Why the scheduled sync is failing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sync_failure: Option<String>,
    #[serde(skip)]
    pub language: Language,
    #[serde(skip)]
    pub lines: usize,
    #[serde(skip)]
    pub total: usize,
}

impl<'a> Listing<'a> {
    pub fn new(list: &'a List, filter: Option<Filter>) -> Self {
        let unapplied = list.todos.iter().filter(|todo| todo.unapplied).count();
        Self {
            tasks: list
                .todos
                .iter()
                .filter(|todo| filter.unwrap_or(Filter::Open).admits(todo))
                .collect(),
            file: list.config.name(),
            unapplied,
            next: (unapplied > 0).then_some(&list.apply_command),
            warnings: &list.plan.warnings,
            sync_failure: refusal::last(list.config),
            language: list.language,
            lines: filter.map_or(USUAL_LINES, |_| usize::MAX),
            total: list.todos.len(),
        }
    }
}

pub(super) fn sort_by_urgency(todos: &mut [&Todo]) {
    todos.sort_by_key(|todo| {
        (
            todo.status.is_closed(),
            todo.status != PlanStatus::Running,
            todo.priority,
        )
    });
}

/// One todo: whole, or as the line that confirms a change.
#[derive(Serialize)]
pub struct Shown<'a> {
    #[serde(flatten)]
    pub todo: &'a Todo,
    #[serde(skip)]
    pub whole: bool,
    #[serde(skip)]
    pub language: Language,
}

/// Today's digest: short enough for a notification.
#[derive(Serialize)]
pub struct Digest<'a> {
    pub date: Date,
    pub open: usize,
    /// What to do first: open todos that nothing holds back.
    pub tasks: Vec<&'a Todo>,
    pub blocked: Vec<&'a str>,
    pub unconfirmed: Vec<&'a str>,
    pub unapplied: Vec<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sync_failure: Option<String>,
    #[serde(skip)]
    pub language: Language,
}

impl<'a> Digest<'a> {
    pub fn new(list: &'a List) -> Self {
        let open: Vec<&Todo> = list
            .todos
            .iter()
            .filter(|todo| !todo.status.is_closed())
            .collect();
        let open_ids: HashSet<_> = open.iter().map(|todo| &todo.id).collect();
        let mut tasks = open.clone();
        tasks.retain(|todo| {
            todo.status != PlanStatus::Blocked
                && !todo.unconfirmed
                && !todo.depends.iter().any(|id| open_ids.contains(id))
        });
        sort_by_urgency(&mut tasks);
        tasks.truncate(7);
        let ids = |is_wanted: fn(&Todo) -> bool| {
            let wanted = list.todos.iter().filter(|todo| is_wanted(todo));
            wanted.map(|todo| &*todo.id).collect()
        };
        Self {
            date: ZonedDateTime::now().date(),
            open: open.len(),
            tasks,
            blocked: ids(|todo| todo.status == PlanStatus::Blocked),
            unconfirmed: ids(|todo| todo.unconfirmed && !todo.status.is_closed()),
            unapplied: ids(|todo| todo.unapplied),
            sync_failure: refusal::last(list.config),
            language: list.language,
        }
    }
}
