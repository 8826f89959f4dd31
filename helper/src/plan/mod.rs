//! Task lists: read, and edited in place.
//!
//! [`open`] takes a plan in any format. Those of other tools are in `records`, and [`read`] takes Markdown: `blocks`
//! classifies the lines, `outline` finds the tasks among them, `repeats` joins the entries that describe one task,
//! `fields`, `depends` and `order` read what is said of each, and `context` what is said of all. The words that the
//! reader recognises are in `words`, and the sentences that it prints are in `wording`.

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
mod order;
mod outline;
mod parsed;
mod phases;
mod reader;
mod records;
mod repeats;
mod source;
mod status;
mod table;
mod task;
mod title;
mod warning;
mod wording;
mod words;

pub use context::PlanContext;
pub use edit::PlanEdit;
pub use id_index::half_width;
pub use markup::{escape, plain};
pub use parsed::Plan;
pub use reader::{MAX_INDENT, MAX_LINE, MAX_TASKS, read};
pub use source::{name_of, open};
pub use task::{
    FieldForm, Grade, Lists, PlanStatus, PlanTask, Shape, TaskField, TaskKind, TaskSpans,
    WorkerRole,
};
pub use warning::{Warning, WarningKind};
pub use wording::{more_warnings, no_tasks, nothing_open};
