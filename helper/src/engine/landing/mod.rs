//! Landing delivered tasks: `build` each one's commit, `check` exactly that commit, and only then `advance` the branch.
//! A commit with doubts may first go back for its worker to `mend`. The `queue` takes several tasks through those steps at once,
//! and the user may `take` a kept attempt through them.

mod advance;
mod build;
mod check;
mod delivery;
mod mend;
mod queue;
mod results;
mod take;

pub use queue::land_delivered;
pub use take::take;
