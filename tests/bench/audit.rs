//! audit

pub fn run() {}
