//! Whether a change does its task. `docs/proof.md` has the rules.
//!
//! `gather` runs the checks and records what they showed in `runs`. `verdict` is a pure function of that and of the diff.

mod approval;
pub mod audit;
mod claim;
mod compare;
mod diff;
mod flaky;
mod gather;
mod mixed_tree;
mod mutants;
mod narrow;
mod reach;
mod runs;
mod verdict;
mod withhold;

pub use approval::rewrites_tests;
pub use claim::{MutantBudget, Rigour, TaskClaim};
pub use compare::{holds, is_worse};
pub use flaky::untouched_flakes_of;
pub use gather::{CheckRunner, Reuse, judge};
pub use verdict::Verdict;
pub use withhold::withheld;
