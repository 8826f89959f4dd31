//! standup
