//! Finding the loop that is up, by the files that it keeps. `daemon.rs` starts and ends it.

use std::fs::File;
use std::thread;
use std::time::{Duration, SystemTime};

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
const HEARTBEAT: Duration = Duration::from_secs(2);
const FROZEN_AFTER: Duration = Duration::from_secs(10);

#[derive(Serialize, Deserialize)]
pub struct RunningLoop {
    pub pid: u32,
    #[serde(rename = "orders")]
    pub options: LoopOptions,
}

impl RunningLoop {
    /// `None` unless the loop is up.
    pub fn current() -> Result<Option<Self>> {
        if !is_up() {
            return Ok(None);
        }
        store::read(&store::path(RECORD))
    }
}

pub fn last_down() -> Stamp {
    Stamp::of(&store::path(DOWN))
}

pub fn is_up() -> bool {
    Lock::is_held(&store::path(ALIVE))
}

/// A process that is frozen still holds its lock, so the loop also keeps its record's time fresh.
pub fn keep_beating() {
    while let Ok(record) = File::options().write(true).open(store::path(RECORD)) {
        let _ = record.set_modified(SystemTime::now());
        drop(record);
        thread::sleep(HEARTBEAT);
    }
}

pub fn is_frozen() -> bool {
    let silent_for = Stamp::of(&store::path(RECORD)).age();
    is_up() && silent_for.is_some_and(|time| time > FROZEN_AFTER)
}
