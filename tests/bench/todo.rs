//! todo

pub fn run() {}
