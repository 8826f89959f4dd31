//! fleet

pub fn run() {}
