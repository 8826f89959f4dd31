//! yushio

pub fn run() {}
