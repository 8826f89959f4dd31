//! Finding the loop that is up, by the files that it keeps. `daemon.rs` starts and ends it.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::settings::LoopOptions;
use super::store;
use crate::sys::file::Lock;
use crate::sys::stamp::Stamp;

/// The loop runs for as long as this file is there, so removing it is how the loop is asked to end.
pub const RECORD: &str = "up.json";
/// Held by the loop, and freed by the system however it dies.
pub const ALIVE: &str = "up.lock";
/// Written anew by each `down`, for the loops that run in the foreground.
pub const DOWN: &str = "down";

#[derive(Serialize, Deserialize)]
pub struct RunningLoop {
    pub pid: u32,
    pub address: Address,
    #[serde(rename = "orders")]
    pub options: LoopOptions,
}

impl RunningLoop {
    /// `None` unless the loop is up.
    pub fn current() -> Result<Option<Self>> {
        if !is_alive() {
            return Ok(None);
        }
        store::read(&store::path(RECORD))
    }
}

/// The dashboard's.
#[derive(Clone, Serialize, Deserialize)]
pub struct Address {
    pub port: u16,
    pub key: String,
}

impl Address {
    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}/?key={}", self.port, self.key)
    }
}

pub fn last_down() -> Stamp {
    Stamp::of(&store::path(DOWN))
}

pub fn is_alive() -> bool {
    Lock::is_held(&store::path(ALIVE))
}
