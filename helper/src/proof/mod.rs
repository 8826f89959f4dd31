//! Checks, receipts, the audit of a diff, and the verdict that rests on them. `docs/proof.md` has the rules.

pub mod audit;
mod compare;
mod diff;
mod graft;
mod judge;
mod reach;
mod withhold;

pub use judge::{Bench, Claim, Reuse, Rigour, Verdict, judge};
pub use withhold::{Withheld, withhold};
