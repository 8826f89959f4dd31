//! A task while it is being read.

use super::ids;
use super::task::PlanTask;

/// One place where the file describes a task. Its fields are located but not yet read.
#[derive(Default)]
pub struct Draft {
    pub task: PlanTask,
    /// The line of the table header or heading that it is under.
    pub group: usize,
    /// The number of the phase heading that it is under.
    pub phase: Option<u32>,
    /// How many checkboxes are under its heading.
    pub steps: usize,
    pub ticked_steps: usize,
    pub sequence: Sequence,
    /// Whether the checkboxes inside this checklist item are its steps, and not tasks.
    pub has_steps: bool,
}

impl Draft {
    /// Whether its ID is a plain number, such as `3` or `2.1`.
    pub fn is_numbered(&self) -> bool {
        self.task.id.as_deref().is_some_and(ids::is_number)
    }
}

/// How a task stands to those above it.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Sequence {
    /// Only the dependencies that it states hold it back.
    #[default]
    Free,
    AfterTheLast,
    /// It is marked as parallel.
    Alongside,
}
