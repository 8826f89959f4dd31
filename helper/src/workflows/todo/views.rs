//! What `list`, `show`, `remind` and the commands that change a todo answer.

use std::fmt;

use jiff::ZonedDateTime;
use jiff::civil::Date;
use serde::Serialize;

use super::{List, Todo};
use crate::plan::{PlanStatus, Warning};
use crate::sys::text::{Language, clip, counted, one_line};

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
    tasks: Vec<&'a Todo>,
    file: String,
    /// How many todos have work that `tao apply` would bring in.
    unapplied: usize,
    next: Option<&'a str>,
    warnings: &'a [Warning],
    #[serde(skip)]
    lines: usize,
    #[serde(skip)]
    total: usize,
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
            file: list.place.short(&list.place.file),
            unapplied,
            next: (unapplied > 0).then_some(&list.apply_command),
            warnings: &list.plan.warnings,
            lines: filter.map_or(USUAL_LINES, |_| usize::MAX),
            total: list.todos.len(),
        }
    }
}

fn by_urgency<'a>(todos: impl IntoIterator<Item = &'a Todo>) -> Vec<&'a Todo> {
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

impl fmt::Display for Listing<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let todos = by_urgency(self.tasks.iter().copied());
        todos
            .iter()
            .take(self.lines)
            .try_for_each(|todo| writeln!(f, "{todo}"))?;
        let shown = todos.len().min(self.lines);
        match self.total {
            total if total == shown => writeln!(f, "{} in {}", counted(total, "todo"), self.file)?,
            total => writeln!(
                f,
                "{shown} of {} in {}; --status all shows every one",
                counted(total, "todo"),
                self.file
            )?,
        }
        self.warnings
            .iter()
            .take(10)
            .try_for_each(|warning| writeln!(f, "warning: {warning}"))?;
        if let Some(apply) = self.next {
            writeln!(
                f,
                "the work of {} is not yet applied\nnext: {apply}",
                counted(self.unapplied, "todo")
            )?;
        }
        Ok(())
    }
}

/// One todo: whole, or as the line that confirms a change.
#[derive(Debug, Serialize)]
pub struct Shown<'a> {
    #[serde(flatten)]
    pub todo: &'a Todo,
    #[serde(skip)]
    pub whole: bool,
}

impl fmt::Display for Shown<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let todo = self.todo;
        writeln!(f, "{todo}")?;
        let fields = [
            (
                "title",
                Some(todo.title.clone()).filter(|title| *title != one_line(title)),
            ),
            ("description", Some(todo.description.clone())),
            ("context", Some(todo.context.join(", "))),
            ("check", todo.check.clone()),
            (
                "source",
                Some(format!(
                    "{} {}",
                    todo.source,
                    todo.origin.as_deref().unwrap_or_default()
                )),
            ),
            ("created", todo.created.map(|date| date.to_string())),
            ("notes", Some(todo.notes.clone())),
        ];
        for (name, value) in fields.into_iter().filter(|_| self.whole) {
            if let Some(value) = value.filter(|value| !value.is_empty()) {
                writeln!(
                    f,
                    "{name}: {}",
                    value
                        .trim_end()
                        .replace(|c: char| c.is_control() && c != '\n', " ")
                )?;
            }
        }
        Ok(())
    }
}

/// Today's digest: short enough for a notification.
#[derive(Debug, Serialize)]
pub struct Digest<'a> {
    date: Date,
    open: usize,
    /// What to do first: open todos that nothing holds back.
    tasks: Vec<&'a Todo>,
    blocked: Vec<&'a str>,
    unconfirmed: Vec<&'a str>,
    unapplied: Vec<&'a str>,
    #[serde(skip)]
    language: Language,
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

impl fmt::Display for Digest<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            date,
            open,
            language,
            ..
        } = self;
        writeln!(
            f,
            "{}",
            language.pick(
                format!("{date}: {} open", counted(*open, "todo")),
                format!("{date}：{open} 项待办")
            )
        )?;
        for todo in &self.tasks {
            let urgent = if todo.priority == super::Priority::High {
                language.pick(" (high)", "（高）")
            } else {
                ""
            };
            writeln!(
                f,
                "- {} {}{urgent}",
                todo.id,
                clip(&one_line(&todo.title), 80)
            )?;
        }
        let groups = [
            (language.pick("Blocked: ", "已阻塞："), &self.blocked),
            (
                language.pick("Extracted, to confirm: ", "已提取，待确认："),
                &self.unconfirmed,
            ),
            (
                language.pick("Waiting for `tao apply`: ", "等待 `tao apply`："),
                &self.unapplied,
            ),
        ];
        let mut groups = groups.into_iter().filter(|(_, ids)| !ids.is_empty());
        groups.try_for_each(|(label, ids)| writeln!(f, "{label}{}", clip(&ids.join(", "), 58)))
    }
}
