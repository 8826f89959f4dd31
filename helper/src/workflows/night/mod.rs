//! A night of tasks: one run on `night/<date>`, driven by a chat or headless.

mod add;
mod bedtime;
pub mod demo;
mod headless;
mod lookup;
mod options;
mod preflight;
mod steps;
mod watcher;

pub use add::add;
pub use bedtime::{rehearse, start};
pub use headless::run;
pub use lookup::{Night, open};
pub use options::NightOptions;
pub use preflight::preflight;
pub use steps::{brief, land, next, review, settle};
pub use watcher::watch;
