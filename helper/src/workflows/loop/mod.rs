//! Keeping a folder of repositories moving. Each is one standing run of the engine, on `tao/loop`.
//!
//! `discover` fills the `registry`. `ingest` keeps a run and its plan files in step. The `scheduler` starts the `work`
//! on each run that has some, within the `budget`. A failing review leads to `fixes`, and a finished plan to a
//! `next_phase`. `status` shows each repository's `card`.

mod budget;
mod card;
mod cells;
mod control;
mod daemon;
mod discover;
mod display;
mod doctor;
mod documents;
mod fixes;
mod ingest;
mod language;
mod ledger;
mod next_phase;
mod registry;
mod run;
mod running;
mod scheduler;
mod settings;
mod standing;
mod status;
mod store;
mod wording;
mod work;

pub use control::{offer_removal, remove, set_paused};
pub use daemon::{down, serve, up};
pub use discover::{discover, scan};
pub use doctor::doctor;
pub use ingest::ingest;
pub use language::fleet_language;
pub use registry::projects;
pub use run::RepoRun;
pub use running::{is_frozen, is_up};
pub use scheduler::dispatch;
pub use settings::LoopOptions;
pub use status::{RepoState, RepoStatus, status};
