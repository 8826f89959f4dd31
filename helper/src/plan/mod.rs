//! Markdown task lists: read, and edit in place.

mod task;

pub use task::{Grade, Kind, Role, Status, Task};
