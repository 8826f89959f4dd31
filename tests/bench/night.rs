//! night

pub fn run() {}
