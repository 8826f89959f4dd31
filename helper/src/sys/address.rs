//! Where tao's page is served, as its server leaves it for other commands to find.

use std::fs;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::file::Lock;
use super::home;

/// The server runs for as long as this file is there, so removing it is how the server is asked to end.
pub const RECORD: &str = "server.json";
/// Held by the server, and freed by the system however it dies.
pub const ALIVE: &str = "server.lock";

#[derive(Serialize, Deserialize)]
pub struct PageAddress {
    pub port: u16,
    pub key: String,
    pub pid: u32,
    /// The port that was wanted, which may have been taken.
    pub wanted_port: u16,
    /// Of the tao that serves it.
    pub version: String,
}

impl PageAddress {
    /// `None` unless a server is up.
    pub fn current() -> Option<Self> {
        if !Lock::is_held(&page_file(ALIVE)) {
            return None;
        }
        serde_json::from_slice(&fs::read(page_file(RECORD)).ok()?).ok()
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}/?key={}", self.port, self.key)
    }
}

/// A file in the server's own folder, which only the user can enter.
pub fn page_file(name: &str) -> PathBuf {
    home::tao().join("page").join(name)
}
