//! Reading a diff for the signs of work that only looks done. It runs nothing.

mod audited_file;
mod branch;
mod check_changes;
mod findings;
mod hollow;
mod lost_tests;
mod pairing;
mod pattern;
mod prose;
mod rules;
mod site;
mod test_aware;

pub use branch::Audit;
pub(super) use check_changes::silenced_linters;
pub(super) use findings::findings;
pub use findings::findings_between;
pub(super) use lost_tests::{assertions_gained, loses_assertion};
