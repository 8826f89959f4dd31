//! Checks, receipts and the audit of a diff.

pub mod discover;
