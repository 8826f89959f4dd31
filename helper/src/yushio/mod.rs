//! Recurring work with guardrails, and the sweep for drift.
