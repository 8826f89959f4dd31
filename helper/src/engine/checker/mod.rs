//! Running a run's checks: on exact trees, beside its other work, and with the project's gates.

pub mod gates;
mod runner;
mod sharing;

pub use runner::{Cancelled, Checker, forget_receipts, note_flaky};
