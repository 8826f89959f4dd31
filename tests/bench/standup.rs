//! standup

pub fn run() {}
