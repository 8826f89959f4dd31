//! A Markdown task list that agents work through.
//!
//! `list` reads and changes the file. `work` hands todos to the engine under a `policy`, and `news` writes what became
//! of them back. `sync` keeps the list in step with Apple Reminders, and `extract` proposes new todos.

mod background;
mod briefing;
mod display;
mod extract;
mod history;
mod item;
mod leads;
mod list;
mod news;
mod outputs;
mod own_lines;
mod passages;
mod policy;
mod run;
mod schedule;
mod settings;
mod summary;
pub mod sync;
mod views;
mod wording;
mod work;

pub use background::{detach, status, wait};
pub use extract::extract;
pub use item::{Priority, TodoChange};
pub use list::List;
pub use run::{TodoRun, list_of, read_with_unapplied};
pub use schedule::{Schedule, SystemScheduler};
pub use settings::ListConfig;
pub use views::{Digest, Filter, Listing, Shown};
pub use work::{TodoRunOptions, run, stop};
