//! plan

pub fn run() {}
