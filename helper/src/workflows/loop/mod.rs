//! Keeping a folder of repositories moving. Each is one standing run of the engine, on `tao/loop`.
//!
//! `discover` fills the `registry`. `ingest` keeps a run and its plan files in step. The `scheduler` gives each run that
//! has work a `visit`, within what the `purse` allows. `status` and the `dashboard` show each repository's `card`.

mod card;
mod control;
mod daemon;
mod dashboard;
mod discover;
mod doctor;
mod documents;
mod history;
mod ingest;
mod ledger;
mod purse;
mod registry;
mod scheduler;
mod settings;
mod status;
mod store;
mod visit;

use std::fmt;

pub use control::{answer, offer_removal, remove, report, set_paused};
pub use daemon::{down, serve, up};
pub use discover::{discover, scan};
pub use doctor::doctor;
pub use ingest::ingest;
pub use registry::projects;
pub use scheduler::{Orders, dispatch};
pub use status::status;

/// Lists in an answer stop here, since an agent keeps all that it reads.
const LISTED: usize = 40;

/// Writes one line for each item, and says how many were left off.
fn list<T>(f: &mut fmt::Formatter<'_>, items: &[T], line: impl Fn(&T) -> String) -> fmt::Result {
    items
        .iter()
        .take(LISTED)
        .try_for_each(|item| writeln!(f, "{}", line(item)))?;
    match items.len().saturating_sub(LISTED) {
        0 => Ok(()),
        more => writeln!(f, "… and {more} more; --json lists all"),
    }
}
