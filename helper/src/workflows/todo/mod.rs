//! A Markdown task list that agents work through.

mod briefing;
mod extract;
mod history;
mod item;
mod leads;
mod list;
mod passages;
mod schedule;
mod settings;
mod summary;
pub mod sync;
mod views;
mod work;

pub use extract::extract;
pub use item::{Change, Priority, Todo};
pub use list::List;
pub use schedule::{Schedule, Scheduler};
pub use settings::Place;
pub use summary::{detach, wait};
pub use views::{Digest, Filter, Listing, Shown};
pub use work::{Wishes, mark_unapplied, run, stop};
