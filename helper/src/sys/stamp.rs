//! Telling, without reading a file, whether it has changed and when.

use std::fs;
use std::path::Path;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::process;

const TIME_TO_SAVE: Duration = Duration::from_secs(1);

/// A file's size and time. A missing file has the default.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp(u64, Option<SystemTime>);

impl Stamp {
    pub fn of(path: &Path) -> Self {
        fs::metadata(path)
            .map(|file| Self(file.len(), file.modified().ok()))
            .unwrap_or_default()
    }

    /// An editor may save a file by moving it away or emptying it first, so such a file gets a moment to come back.
    pub fn wait_until_saved(path: &Path) {
        process::wait_until(TIME_TO_SAVE, || Self::of(path).0 > 0);
    }

    /// How long ago the file was written; `None` when it is missing.
    pub fn age(self) -> Option<Duration> {
        Some(self.1?.elapsed().unwrap_or_default())
    }
}
