//! The loop's own files: where they are, their format, and telling when one has changed.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Result, anyhow, bail};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

use crate::sys::file::{self, Text};
use crate::sys::home;
use crate::sys::problem::Problem;

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    format: u32,
    data: T,
}

/// `None` when there is no such file.
pub fn read<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let Some(text) = Text::read_if_present(path)? else {
        return Ok(None);
    };
    let stored = serde_json::from_str::<Stored<T>>(&text.body);
    let header = || {
        serde_json::from_str::<Stored<IgnoredAny>>(&text.body)
            .map_or(FORMAT, |stored| stored.format)
    };
    let format = stored
        .as_ref()
        .map_or_else(|_| header(), |stored| stored.format);
    if format > FORMAT {
        let message = format!(
            "{} has format {format}, and this tao reads up to {FORMAT}",
            path.display()
        );
        bail!(Problem::new("newer_format", message).next("update tao"));
    }
    let damaged =
        |error| Problem::new("damaged", format!("{} is damaged: {error}", path.display()));
    Ok(Some(stored.map_err(damaged)?.data))
}

pub fn encode(data: &impl Serialize) -> Result<Vec<u8>> {
    Ok(serde_json::to_vec(&Stored {
        format: FORMAT,
        data,
    })?)
}

/// A file in the loop's own folder.
pub fn path(name: impl AsRef<Path>) -> PathBuf {
    home::tao().join("loop").join(name)
}

/// The folder holds the dashboard's key and the names of the user's projects, so it is theirs alone.
pub fn make_folder() -> Result<()> {
    file::create_private_dir(&path(""))
}

/// 128 random bits, for a key or a token.
pub fn secret() -> Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(|error| anyhow!(error))?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}

/// Tells, without reading a file, whether it has changed. A missing file has the default.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp(u64, Option<SystemTime>);

impl Stamp {
    pub fn of(path: &Path) -> Self {
        fs::metadata(path)
            .map(|file| Self(file.len(), file.modified().ok()))
            .unwrap_or_default()
    }
}
