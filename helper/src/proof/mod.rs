//! Checks, receipts, the audit of a diff, and the verdict that rests on them. `docs/proof.md` has the rules.

pub mod audit;
pub mod check;
mod compare;
mod diff;
pub mod discover;
mod evidence;
mod graft;
mod judge;
mod output;
mod paths;
mod reach;
mod receipt;
mod source;
mod withhold;

pub use evidence::{Doubt, Evidence, Proof};
pub use judge::{Bench, Claim, Reuse, Rigour, Verdict, judge};
pub use receipt::{Cause, Counts, Receipt};
pub use withhold::{Withheld, withhold};
