//! Telling a task's heading from a section's.

use super::blocks::{Block, BlockKind, split_before};
use super::draft::Draft;
use super::ids::{self, IdStyle};
use super::markup;
use super::status::Dialect;
use super::table::Columns;
use super::task::TaskField;
use super::title::TitleLine;

/// What a heading is judged by, apart from its own words.
pub struct HeadingContext<'a> {
    pub level: usize,
    /// The rest of the file.
    pub following: &'a [Block<'a>],
    pub earlier_tasks: &'a [Draft],
    /// False under another task's heading, and in a section about risks, decisions or the like.
    pub expects_tasks: bool,
    pub dialect: &'a Dialect,
}

impl HeadingContext<'_> {
    /// The less certain a heading's ID, the more it takes to make the heading a task.
    pub fn is_task_heading(&self, heading: &TitleLine) -> bool {
        let Some(found) = heading.id else {
            return false;
        };
        if found.style == IdStyle::Labelled {
            return true;
        }
        let (body, _) = split_before(
            self.following,
            |block| matches!(block.kind, BlockKind::Heading(level) if level <= self.level),
        );
        if body.iter().any(starts_a_task) {
            // It groups other tasks, unless it is `T1` or the like and the list under it is its steps.
            return ids::is_task_id(found.id) && body.iter().any(Block::is_item);
        }
        if ids::is_task_id(found.id) {
            return true;
        }
        if found.style == IdStyle::Number {
            return self.expects_tasks && self.is_numbered_task(body);
        }
        if self.repeats_an_earlier_task(found.id) {
            return true;
        }
        let has_status = heading
            .fields
            .iter()
            .any(|(field, _)| *field == TaskField::Status);
        self.expects_tasks
            && !ids::is_other_id(found.id)
            && (has_status || body.iter().any(|block| self.describes_work(block)))
    }

    /// Most numbered headings are sections. One needs a status line, and no checkboxes, which would be the tasks.
    fn is_numbered_task(&self, body: &[Block]) -> bool {
        let (own, _) = split_before(body, Block::is_heading);
        let states_status = |block| matches!(field_of(block), Some((TaskField::Status, value)) if self.dialect.status(value).is_some());
        own.iter().any(states_status) && !own.iter().any(Block::has_checkbox)
    }

    /// Looks back only so far, or a huge plan would take quadratic time.
    fn repeats_an_earlier_task(&self, id: &str) -> bool {
        let mut recent = self.earlier_tasks.iter().rev().take(2000);
        recent.any(|draft| draft.task.id.as_deref() == Some(id))
    }

    /// A status, a dependency, a check or a step.
    fn describes_work(&self, block: &Block) -> bool {
        match field_of(block) {
            Some((TaskField::Status, value)) => self.dialect.status(value).is_some(),
            Some((TaskField::Depends | TaskField::Acceptance | TaskField::Check, _)) => true,
            _ => block.has_checkbox(),
        }
    }
}

/// A table of tasks, or a heading or checkbox with a task's ID.
fn starts_a_task(block: &Block) -> bool {
    if block.kind == BlockKind::TableHeader {
        return Columns::of(block, &[], false).is_some_and(|columns| columns.has_task_column);
    }
    (block.is_heading() || block.has_checkbox())
        && ids::certain_id(block.text).is_some_and(|id| !ids::is_other_id(id))
}

fn field_of<'a>(block: &Block<'a>) -> Option<(TaskField, &'a str)> {
    markup::field(markup::unquoted(block.text)).filter(|_| block.kind != BlockKind::Code)
}
