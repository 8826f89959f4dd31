//! The local web page, on which the user reviews and decides the work of every run on this machine.
//!
//! One background `process` runs the `server`. It sends the files in `web/`, which draw what they ask of the `api`:
//! the `overview`, one run's `summary`, or a `task` with its `diff` and `log`. What the user does goes through `actions`.

mod actions;
mod api;
mod diff;
mod log;
mod markdown;
mod overview;
mod patch;
mod place;
mod process;
mod server;
mod summary;
mod task;
mod timeline;
mod view;

pub use process::{ensure_served, open, serve, stop, stop_unless_in_use};
