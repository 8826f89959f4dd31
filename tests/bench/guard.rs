//! guard

pub fn run() {}
