//! What the plan reader says to people.

use std::fmt;

use super::task::{PlanStatus, PlanTask};
use super::warning::{Warning, WarningKind};
use crate::sys::problem::Problem;
use crate::sys::text::{clip, counted, one_line};

/// A limit on a plan's size, with its value.
pub enum Limit {
    LineBytes(usize),
    Indent(usize),
    Tasks(usize),
    Dependencies(usize),
}

impl Limit {
    pub fn passed(self, file: &str, line: usize) -> Problem {
        let what = match self {
            Self::LineBytes(most) => format!("this line is over the limit of {} KB", most >> 10),
            Self::Indent(most) => format!("this item is nested past the limit of {most} columns"),
            Self::Tasks(most) => format!("the plan is over the limit of {most} tasks"),
            Self::Dependencies(most) => {
                format!("the plan is over the limit of {most} dependencies")
            }
        };
        Problem::new("too_large", format!("{file}:{line}: {what}"))
    }
}

/// `faults` must not be empty.
pub fn not_runnable(faults: &[&Warning]) -> Problem {
    let (code, next) = match faults[0].kind {
        WarningKind::Cycle => ("cycle", "remove one of those dependencies"),
        _ => ("duplicate_id", "give each task an ID of its own"),
    };
    let lines: Vec<_> = faults.iter().take(10).map(ToString::to_string).collect();
    Problem::new(code, lines.join("\n")).next(next)
}

pub fn unclosed(line: usize) -> Warning {
    let message = "this code fence or comment is never closed, so nothing after it was read";
    WarningKind::Unclosed.at(line, message)
}

pub fn extra_cell(line: usize) -> Warning {
    WarningKind::ExtraCell.at(line, "this row has more cells than its header")
}

pub fn unknown_status(line: usize, word: &str) -> Warning {
    let message = format!("unknown status \"{}\", read as blocked", clip(word, 40));
    WarningKind::UnknownStatus.at(line, message)
}

pub fn unknown_kind(line: usize, word: &str) -> Warning {
    let message = format!(
        "unknown kind \"{}\", proved as a change; use change, refactor, tests or review",
        clip(word, 40)
    );
    WarningKind::UnknownKind.at(line, message)
}

pub fn unknown_grade(line: usize, word: &str) -> Warning {
    let message = format!(
        "unknown grade \"{}\", read as red; use green, yellow or red",
        clip(word, 40)
    );
    WarningKind::UnknownGrade.at(line, message)
}

pub fn conflicting_status(line: usize, one: PlanStatus, other: PlanStatus) -> Warning {
    let message = format!(
        "this task is given as both {} and {}",
        one.name(),
        other.name()
    );
    WarningKind::ConflictingStatus.at(line, message)
}

pub fn unknown_dependency(line: usize, id: &str) -> Warning {
    let message = format!("unknown dependency {id}: no task in this file has that ID");
    WarningKind::UnknownDependency.at(line, message)
}

pub fn duplicate_id(id: &str, first_line: usize) -> String {
    format!("duplicate ID {id}: another task has it on line {first_line}")
}

pub fn cycle(line: usize, mut ids: Vec<&str>) -> Warning {
    if ids.len() > 20 {
        ids.truncate(20);
        ids.push("…");
    }
    let message = format!("dependency cycle: {} → {}", ids.join(" → "), ids[0]);
    WarningKind::Cycle.at(line, message)
}

/// A line for each task, and a count.
pub fn list_tasks(f: &mut fmt::Formatter, tasks: &[PlanTask]) -> fmt::Result {
    let ids = tasks.iter().map(|task| task.id.as_deref().unwrap_or("-"));
    let width = ids.clone().map(str::len).max().unwrap_or(0).min(24);
    let mut done = 0;
    for (task, id) in tasks.iter().zip(ids) {
        write!(
            f,
            "{id:width$}  {:9}  {}",
            task.status.name(),
            one_line(&task.title)
        )?;
        if !task.depends.is_empty() {
            write!(f, "  (after {})", task.depends.join(", "))?;
        }
        writeln!(f)?;
        done += usize::from(task.status == PlanStatus::Done);
    }
    writeln!(f, "{}, {done} done", counted(tasks.len(), "task"))
}
