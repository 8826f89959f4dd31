//! A Markdown task list that agents work through.

mod extract;
mod history;
mod item;
mod list;
mod passages;
mod schedule;
mod settings;
pub mod sync;
mod views;

pub use extract::extract;
pub use item::{Change, Priority, Todo};
pub use list::List;
pub use schedule::{Schedule, Scheduler};
pub use settings::Place;
pub use views::{Digest, Filter, Listing, Shown};
