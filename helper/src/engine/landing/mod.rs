//! Landing delivered tasks: `build` each one's commit, `check` exactly that commit, and only then `advance` the branch.
//! The `queue` takes several tasks through those steps at once.

mod advance;
mod build;
mod check;
mod delivery;
mod queue;

pub use queue::land_delivered;
