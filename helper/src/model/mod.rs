//! A run as data: its events, the state that they add up to, and what goes next. Nothing here does I/O.

mod agent;
mod answer;
mod event;
mod evidence;
mod failure;
mod finding;
mod held;
mod left;
mod local;
mod mend;
mod notice;
mod outcome;
mod reason;
mod receipt;
mod reducer;
mod review;
mod round;
mod rule;
mod ruling;
mod schedule;
mod state;
mod status;
mod task;
#[cfg(test)]
mod tests;
mod timeline;

pub use agent::{Agent, AgentOptions};
pub use answer::{Answer, AnswerStatus};
pub use event::{
    Attempt, CommitCopy, DisplacedWork, Driver, Event, Fingerprint, Importance, Landing, Mode,
    Rebase, RunHeader, Setback, Spec, Terms, Workflow,
};
pub use evidence::{Doubt, Evidence, Mutant, Proof};
pub use failure::Failure;
pub use finding::{Finding, FindingKind};
pub use held::{Held, Withheld, is_likely_held};
pub use left::{Left, LeftBecause};
pub use local::LocalChange;
pub use mend::Mend;
pub use notice::{Halt, Notice, Phase, Wait, WaitCause};
pub use outcome::Outcome;
pub use reason::Reason;
pub use receipt::{Cause, Counts, Receipt};
pub use review::{Ground, Objection, Review, ReviewStage};
pub use round::{Round, RoundEvent, Stall};
pub use rule::Rule;
pub use ruling::Ruling;
pub use state::{Advance, State};
pub use status::{Activity, Statuses, TaskStatus, Totals};
pub use task::{Stage, Task};
pub use timeline::{Happening, Moment};
