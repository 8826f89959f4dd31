//! What `list`, `show`, `remind` and the commands that change a todo answer.

use jiff::ZonedDateTime;
use jiff::civil::Date;
use serde::Serialize;

use super::item::Todo;
use super::list::List;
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
        self == Self::All
            || self
                .status()
                .map_or(!todo.status.is_closed() || todo.unapplied, |status| {
                    status == todo.status
                })
    }
}

#[derive(Debug, Serialize)]
pub struct Listing<'a> {
    /// In the file's order.
    pub tasks: Vec<&'a Todo>,
    pub file: String,
    /// How many todos have work that `tao apply` would bring in.
    pub unapplied: usize,
    pub next: Option<&'a str>,
    pub warnings: &'a [Warning],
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
            file: list.config.short(&list.config.file),
            unapplied,
            next: (unapplied > 0).then_some(&list.apply_command),
            warnings: &list.plan.warnings,
            lines: filter.map_or(USUAL_LINES, |_| usize::MAX),
            total: list.todos.len(),
        }
    }
}

pub(super) fn by_urgency<'a>(todos: impl IntoIterator<Item = &'a Todo>) -> Vec<&'a Todo> {
    let mut todos: Vec<_> = todos.into_iter().collect();
    todos.sort_by_key(|todo| {
        (
            todo.status.is_closed(),
            todo.status != PlanStatus::Running,
            todo.priority,
        )
    });
    todos
}

/// One todo: whole, or as the line that confirms a change.
#[derive(Debug, Serialize)]
pub struct Shown<'a> {
    #[serde(flatten)]
    pub todo: &'a Todo,
    #[serde(skip)]
    pub whole: bool,
}

/// Today's digest: short enough for a notification.
#[derive(Debug, Serialize)]
pub struct Digest<'a> {
    pub date: Date,
    pub open: usize,
    /// What to do first: open todos that nothing holds back.
    pub tasks: Vec<&'a Todo>,
    pub blocked: Vec<&'a str>,
    pub unconfirmed: Vec<&'a str>,
    pub unapplied: Vec<&'a str>,
    #[serde(skip)]
    pub language: Language,
}

impl<'a> Digest<'a> {
    pub fn new(list: &'a List) -> Self {
        let open = || list.todos.iter().filter(|todo| !todo.status.is_closed());
        let open_ids: std::collections::HashSet<_> = open().map(|todo| &todo.id).collect();
        let is_ready = |todo: &&Todo| {
            todo.status != PlanStatus::Blocked
                && !todo.unconfirmed
                && !todo.depends.iter().any(|id| open_ids.contains(id))
        };
        let mut tasks = by_urgency(open().filter(is_ready));
        tasks.truncate(7);
        Self {
            date: ZonedDateTime::now().date(),
            open: open_ids.len(),
            tasks,
            blocked: open()
                .filter(|todo| todo.status == PlanStatus::Blocked)
                .map(|todo| &*todo.id)
                .collect(),
            unconfirmed: open()
                .filter(|todo| todo.unconfirmed)
                .map(|todo| &*todo.id)
                .collect(),
            unapplied: list
                .todos
                .iter()
                .filter(|todo| todo.unapplied)
                .map(|todo| &*todo.id)
                .collect(),
            language: list.language(),
        }
    }
}
