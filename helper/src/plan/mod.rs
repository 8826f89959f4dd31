//! Markdown task lists: read, and edited in place.
//!
//! [`read`] is the place to start. `blocks` classifies the lines, `outline` finds the tasks among them, `repeats` joins
//! the entries that describe one task, and `fields` and `depends` read what is said of each. The words that the reader
//! recognises are in `words`, and the sentences that it prints are in `wording`.

mod blocks;
mod cells;
mod context;
mod depends;
mod draft;
mod edit;
mod fields;
mod heading;
mod id_index;
mod ids;
mod lexicon;
mod marks;
mod markup;
mod outline;
mod parsed;
mod phases;
mod reader;
mod repeats;
mod status;
mod table;
mod task;
mod title;
mod warning;
mod wording;
mod words;

pub use context::PlanContext;
pub use edit::PlanEdit;
pub use markup::{escape, plain};
pub use outline::Lists;
pub use parsed::Plan;
pub use reader::{MAX_INDENT, MAX_LINE, MAX_TASKS, read};
pub use task::{
    FieldForm, Grade, PlanStatus, PlanTask, Shape, TaskField, TaskKind, TaskSpans, WorkerRole,
};
pub use warning::{Warning, WarningKind};
